//! The options that components and resources have in common.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote};
use syn::meta::ParseNestedMeta;
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::{Attribute, DeriveInput, Generics, LitStr, Meta, Token, parse_quote};

use crate::library;
use crate::shared::self_type;

#[derive(Default)]
pub struct CommonOptions {
    name: Option<LitStr>,
    pub transient: Option<Span>,
    single_version: Option<Span>,
    no_checksum: Option<Span>,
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
                ("no_checksum", &mut self.no_checksum),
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
        let claims = [
            (self.clone, quote!(::core::clone::Clone)),
            (self.default, quote!(::core::default::Default)),
            (self.data, quote!(__sheaf::Data)),
        ];
        for (_, claimed) in claims.iter().filter(|(option, _)| option.is_some()) {
            generics.make_where_clause().predicates.push(parse_quote!(#this: #claimed));
        }
    }

    /// The `ABILITIES` constant.
    pub fn abilities(&self, input: &DeriveInput) -> TokenStream {
        let ident = input.ident.to_string();
        let transient = self.transient.is_some();
        let single_version = self.single_version.is_some();
        let no_checksum = self.no_checksum.is_some();
        // A type and its schema never differ in name.
        let data_name = || options_of_another(&input.attrs, "data").find_map(|one| name_in(&one));
        let name = match self.name.clone().or_else(data_name) {
            Some(name) => quote!(::core::option::Option::Some(#name)),
            None => quote!(::core::option::Option::None),
        };
        quote! {
            const ABILITIES: __plumbing::Abilities<Self> = {
                use __plumbing::Lacks as _;
                __plumbing::Abilities {
                    name: #name,
                    origin: ::core::concat!(::core::module_path!(), "::", #ident),
                    transient: #transient,
                    single_version: #single_version,
                    no_checksum: #no_checksum,
                    default: __plumbing::Probe::<Self>::DEFAULT,
                    clone: __plumbing::Probe::<Self>::CLONE,
                    copy: __plumbing::Probe::<Self>::COPY,
                    data: __plumbing::Probe::<Self>::DATA,
                }
            };
        }
    }
}

/// The options in another derive's `#[attribute(..)]`. That derive reports their syntax errors.
pub fn options_of_another(attributes: &[Attribute], attribute: &str) -> impl Iterator<Item = Meta> {
    let lists = attributes.iter().filter(move |list| list.path().is_ident(attribute));
    let parse = Punctuated::<Meta, Token![,]>::parse_terminated;
    lists.flat_map(move |list| list.parse_args_with(parse)).flatten()
}

/// The name, if the option is `name = ".."`.
pub fn name_in(option: &Meta) -> Option<LitStr> {
    let option = option.require_name_value().ok().filter(|option| option.path.is_ident("name"))?;
    // Parsing it again looks through the group that a macro puts around its argument.
    syn::parse2(option.value.to_token_stream()).ok()
}

/// Keeps users' names and aliases apart from those of the library's own types.
pub fn refuse_reserved(name: &LitStr) -> syn::Result<()> {
    if name.value().starts_with("sheaf::") && !library::is_being_compiled() {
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
    attributes: &[Attribute],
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
