//! The options that components and resources have in common.

use proc_macro2::{Span, TokenStream};
use quote::quote;
use syn::meta::ParseNestedMeta;
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::{DeriveInput, Expr, ExprLit, Generics, Lit, LitStr, Meta, Token, parse_quote};

use crate::shared::{private, self_type};

#[derive(Default)]
pub struct CommonOptions {
    name: Option<LitStr>,
    pub transient: Option<Span>,
    single_version: Option<Span>,
    clone: Option<Span>,
    default: Option<Span>,
    data: Option<Span>,
}

impl CommonOptions {
    /// Takes the option if it is one of these, and says whether it was.
    pub fn parse(&mut self, option: &ParseNestedMeta) -> syn::Result<bool> {
        if !option.path.is_ident("name") {
            let flags = [
                ("transient", &mut self.transient),
                ("single_version", &mut self.single_version),
                ("clone", &mut self.clone),
                ("default", &mut self.default),
                ("data", &mut self.data),
            ];
            return parse_flag(option, flags);
        }
        let name: LitStr = option.value()?.parse()?;
        if name.value().trim().is_empty() {
            return Err(syn::Error::new(name.span(), "a name cannot be empty"));
        }
        refuse_reserved(&name)?;
        match self.name.replace(name) {
            Some(_) => Err(option.error("`name` is given twice")),
            None => Ok(true),
        }
    }

    /// Adds the bounds that `clone`, `default` and `data` claim.
    pub fn bound(&self, input: &DeriveInput, generics: &mut Generics) {
        let this = self_type(input);
        let predicates = &mut generics.make_where_clause().predicates;
        predicates.extend(
            self.clone
                .map(|_| -> syn::WherePredicate { parse_quote!(#this: ::core::clone::Clone) }),
        );
        predicates.extend(
            self.default
                .map(|_| -> syn::WherePredicate { parse_quote!(#this: ::core::default::Default) }),
        );
        predicates.extend(
            self.data.map(|_| -> syn::WherePredicate { parse_quote!(#this: ::sheaf_ecs::Data) }),
        );
    }

    /// The `ABILITIES` constant.
    pub fn abilities(&self, input: &DeriveInput) -> TokenStream {
        let (private, ident, transient) =
            (private(), input.ident.to_string(), self.transient.is_some());
        let single_version = self.single_version.is_some();
        let name = match self.name.clone().or_else(|| data_name(input)) {
            Some(name) => quote!(::core::option::Option::Some(#name)),
            None => quote!(::core::option::Option::None),
        };
        quote! {
            const ABILITIES: #private::Abilities<Self> = {
                #[allow(unused_imports)]
                use #private::Lacks as _;
                #private::Abilities {
                    name: #name,
                    origin: ::core::concat!(::core::module_path!(), "::", #ident),
                    transient: #transient,
                    single_version: #single_version,
                    default: #private::Probe::<Self>::DEFAULT,
                    clone: #private::Probe::<Self>::CLONE,
                    copy: #private::Probe::<Self>::COPY,
                    data: #private::Probe::<Self>::DATA,
                }
            };
        }
    }
}

/// The name in `#[data(name = "..")]`, so that a type and its schema never differ in name.
fn data_name(input: &DeriveInput) -> Option<LitStr> {
    let lists = input.attrs.iter().filter(|list| list.path().is_ident("data"));
    // The `Data` derive reports its own syntax errors.
    let parsed =
        lists.map(|list| list.parse_args_with(Punctuated::<Meta, Token![,]>::parse_terminated));
    parsed.flatten().flatten().find_map(|option| match option {
        Meta::NameValue(option) if option.path.is_ident("name") => match option.value {
            Expr::Lit(ExprLit { lit: Lit::Str(name), .. }) => Some(name),
            _ => None,
        },
        _ => None,
    })
}

/// Keeps users' names and aliases apart from those of the library's own types.
pub fn refuse_reserved(name: &LitStr) -> syn::Result<()> {
    let in_library = || std::env::var("CARGO_CRATE_NAME").is_ok_and(|name| name == "sheaf_ecs");
    if name.value().starts_with("sheaf::") && !in_library() {
        let message = "names that start with `sheaf::` are the library's own\nhelp: choose another";
        return Err(syn::Error::new(name.span(), message));
    }
    Ok(())
}

/// Sets the flag that `option` names, and says whether there is one.
pub fn parse_flag<const N: usize>(
    option: &ParseNestedMeta,
    flags: [(&str, &mut Option<Span>); N],
) -> syn::Result<bool> {
    let Some((name, flag)) = flags.into_iter().find(|(name, _)| option.path.is_ident(name)) else {
        return Ok(false);
    };
    match flag.replace(option.path.span()) {
        Some(_) => Err(option.error(format!("`{name}` is given twice"))),
        None => Ok(true),
    }
}

/// Calls `parse` on each option of every `#[attribute(..)]`. It says whether it knew the option.
pub fn parse_options(
    attributes: &[syn::Attribute],
    attribute: &str,
    known: &str,
    mut parse: impl FnMut(&ParseNestedMeta) -> syn::Result<bool>,
) -> syn::Result<()> {
    for list in attributes.iter().filter(|list| list.path().is_ident(attribute)) {
        list.parse_nested_meta(|option| match parse(&option)? {
            true => Ok(()),
            false => {
                Err(option
                    .error(format!("unknown `{attribute}` option\nhelp: here it takes {known}")))
            }
        })?;
    }
    Ok(())
}
