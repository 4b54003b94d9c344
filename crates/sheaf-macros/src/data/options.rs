//! Parses `#[data(...)]` and doc comments, and words the errors for their misuse.

use proc_macro2::Span;
use syn::meta::ParseNestedMeta;
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::{
    Attribute, Error, Expr, ExprRange, LitInt, LitStr, Meta, RangeLimits, Result, Token,
    WherePredicate, parse_quote_spanned,
};

use crate::hygiene::at;
use crate::options::{name_in, options_of_another};

/// What an attribute is on.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Site {
    Type,
    Variant,
    Field,
}

/// Every option, how it is written, and where it may stand.
const OPTIONS: &[(&str, &str, &[Site])] = &[
    ("name", "name = \"Beacon\"", &[Site::Type]),
    ("category", "category = \"Signals\"", &[Site::Type]),
    ("version", "version = 2", &[Site::Type]),
    ("migrate", "migrate = function", &[Site::Type]),
    ("bound", "bound(T: Data)", &[Site::Type]),
    ("alias", "alias = \"old_name\"", &[Site::Type, Site::Variant, Site::Field]),
    ("default", "default = expression", &[Site::Type, Site::Field]),
    ("range", "range = 0.0..=1.0", &[Site::Field]),
    ("skip", "skip", &[Site::Field]),
    ("serde", "serde", &[Site::Field]),
    ("no_shared_writes", "serde, no_shared_writes", &[Site::Field]),
];

#[derive(Default)]
pub(super) struct Options {
    /// The pieces of the doc comment, which may be macro calls.
    pub(super) doc: Vec<Expr>,
    pub(super) name: Option<LitStr>,
    pub(super) category: Option<LitStr>,
    pub(super) version: Option<u32>,
    pub(super) migrate: Option<Expr>,
    pub(super) bound: Option<Punctuated<WherePredicate, Token![,]>>,
    pub(super) aliases: Vec<LitStr>,
    pub(super) default: Option<Expr>,
    /// Whether `default` has no expression, and so stands for the `Default` trait.
    pub(super) uses_default_trait: bool,
    pub(super) range: Option<ExprRange>,
    pub(super) skip: bool,
    pub(super) serde: bool,
    /// Where the option of this name stands, if it is given.
    pub(super) no_shared_writes: Option<Span>,
}

impl Options {
    pub(super) fn parse(attributes: &[Attribute], site: Site) -> Result<Self> {
        let (mut options, mut seen) = (Self::default(), Vec::new());
        for attribute in attributes {
            match &attribute.meta {
                Meta::NameValue(doc) if doc.path.is_ident("doc") => {
                    options.doc.push(doc.value.clone())
                }
                meta if meta.path().is_ident("data") => {
                    attribute.parse_nested_meta(|meta| options.option(&meta, site, &mut seen))?;
                }
                _ => {}
            }
        }
        if let Some(migrate) = options.migrate.as_ref().filter(|_| options.version.unwrap_or(1) < 2)
        {
            let message =
                "`migrate` never runs, since types start at version 1\nhelp: add `version = 2`";
            return Err(Error::new_spanned(migrate, message));
        }
        if let Some(span) = options.no_shared_writes.filter(|_| !options.serde) {
            let message = "`no_shared_writes` has no effect without `serde`\nhelp: remove it";
            return Err(Error::new(span, message));
        }
        if site == Site::Type {
            options.adopt(attributes)?;
        }
        Ok(options)
    }

    fn option(&mut self, meta: &ParseNestedMeta, site: Site, seen: &mut Vec<&str>) -> Result<()> {
        let (name, usage) = look_up(meta, site)?;
        if name != "alias" && seen.contains(&name) {
            return Err(meta.error(format!("`{name}` is given twice\nhelp: remove one")));
        }
        seen.push(name);
        for (a, b) in [("skip", "range"), ("skip", "serde"), ("skip", "alias"), ("serde", "range")]
        {
            if seen.contains(&a) && seen.contains(&b) {
                return Err(meta.error(format!("`{b}` has no effect with `{a}`\nhelp: remove one")));
            }
        }
        self.value(meta, name).map_err(|error| {
            if error.to_string().contains("help:") {
                return error;
            }
            Error::new(error.span(), format!("{error}\nhelp: write `#[data({usage})]`"))
        })
    }

    fn value(&mut self, meta: &ParseNestedMeta, name: &str) -> Result<()> {
        match name {
            "name" => self.name = Some(label(meta)?),
            "category" => self.category = Some(label(meta)?),
            "alias" => self.aliases.push(label(meta)?),
            "version" => {
                let version: LitInt = meta.value()?.parse()?;
                self.version = Some(version.base10_parse()?);
                if self.version == Some(0) {
                    return Err(Error::new(version.span(), "versions start at 1"));
                }
            }
            "migrate" => self.migrate = Some(meta.value()?.parse()?),
            "bound" => {
                let inside;
                syn::parenthesized!(inside in meta.input);
                self.bound = Some(Punctuated::parse_terminated(&inside)?);
            }
            "default" if ends(meta) => self.use_default_trait(meta.path.span()),
            "default" => self.default = Some(meta.value()?.parse()?),
            "range" => match ungrouped(meta.value()?.parse()?) {
                Expr::Range(range) => {
                    if range.end.is_some() && matches!(range.limits, RangeLimits::HalfOpen(_)) {
                        let message = "a range includes its upper end\nhelp: write `..=`";
                        return Err(Error::new_spanned(range.limits, message));
                    }
                    if let (Some(min), Some(max)) = (literal(&range.start), literal(&range.end))
                        && min > max
                    {
                        let message = "this range is empty\nhelp: put the lower end first";
                        return Err(Error::new_spanned(range, message));
                    }
                    self.range = Some(range);
                }
                other => return Err(Error::new_spanned(other, "expected a range")),
            },
            _ if !ends(meta) => return Err(meta.error(format!("`{name}` takes no value"))),
            "skip" => self.skip = true,
            "no_shared_writes" => self.no_shared_writes = Some(meta.path.span()),
            _ if cfg!(feature = "serde") => self.serde = true,
            _ => {
                return Err(meta.error(
                    "`#[data(serde)]` needs a feature\n\
                     help: add `features = [\"serde\"]` to sheaf-ecs in Cargo.toml",
                ));
            }
        }
        Ok(())
    }

    fn use_default_trait(&mut self, span: Span) {
        self.default = Some(parse_quote_spanned!(at(&span)=> ::core::default::Default::default()));
        self.uses_default_trait = true;
    }

    /// Takes `name` and `default` from the type's other derives, so that neither is stated twice.
    fn adopt(&mut self, attributes: &[Attribute]) -> Result<()> {
        for derive in ["component", "resource", "relation"] {
            for option in options_of_another(attributes, derive) {
                if option.path().is_ident("default") && self.default.is_none() {
                    self.use_default_trait(option.span());
                }
                if let Some(name) = name_in(&option)
                    && let Some(own) = self.name.replace(name.clone())
                    && own.value() != name.value()
                {
                    let message =
                        format!("a type has one name\nhelp: keep the one in `#[{derive}]`");
                    return Err(Error::new(own.span(), message));
                }
            }
        }
        Ok(())
    }
}

impl Site {
    fn noun(self) -> &'static str {
        match self {
            Self::Type => "a type",
            Self::Variant => "a variant",
            Self::Field => "a field",
        }
    }
}

/// The option's name and usage, if it may stand on `site`.
fn look_up(meta: &ParseNestedMeta, site: Site) -> Result<(&'static str, &'static str)> {
    match OPTIONS.iter().find(|(name, ..)| meta.path.is_ident(name)) {
        Some(&(name, usage, sites)) if sites.contains(&site) => Ok((name, usage)),
        Some((name, _, sites)) => {
            let (here, there) = (site.noun(), sites[0].noun());
            Err(meta.error(format!("`{name}` does not apply to {here}\nhelp: put it on {there}")))
        }
        None => {
            let allowed = OPTIONS.iter().filter(|(.., sites)| sites.contains(&site));
            let names = allowed.map(|(name, ..)| *name).collect::<Vec<_>>().join("`, `");
            let site = site.noun();
            Err(meta.error(format!("unknown `data` option\nhelp: {site} takes `{names}`")))
        }
    }
}

/// The expression without the invisible group that a macro puts around its argument.
fn ungrouped(expression: Expr) -> Expr {
    match expression {
        Expr::Group(group) => ungrouped(*group.expr),
        other => other,
    }
}

fn ends(meta: &ParseNestedMeta) -> bool {
    meta.input.is_empty() || meta.input.peek(Token![,])
}

fn label(meta: &ParseNestedMeta) -> Result<LitStr> {
    let text: LitStr = meta.value()?.parse()?;
    crate::options::refuse_reserved(&text)?;
    if text.value().is_empty() { Err(Error::new(text.span(), "this is empty")) } else { Ok(text) }
}

/// The end of a range, if it is a plain number.
fn literal(end: &Option<Box<Expr>>) -> Option<f64> {
    let end = end.as_ref()?;
    quote::quote!(#end).to_string().replace([' ', '_'], "").parse().ok()
}
