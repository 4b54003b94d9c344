//! The options that components and resources have in common.

use proc_macro2::{Span, TokenStream};
use quote::quote;
use syn::meta::ParseNestedMeta;
use syn::spanned::Spanned;
use syn::{DeriveInput, Generics, LitStr, parse_quote};

use crate::shared::{private, self_type};

#[derive(Default)]
pub struct CommonOptions {
    name: Option<LitStr>,
    pub transient: Option<Span>,
    clone: Option<Span>,
    default: Option<Span>,
}

impl CommonOptions {
    /// Takes the option if it is one of these, and says whether it was.
    pub fn parse(&mut self, option: &ParseNestedMeta) -> syn::Result<bool> {
        if !option.path.is_ident("name") {
            let flags = [
                ("transient", &mut self.transient),
                ("clone", &mut self.clone),
                ("default", &mut self.default),
            ];
            return parse_flag(option, flags);
        }
        let name: LitStr = option.value()?.parse()?;
        if name.value().trim().is_empty() {
            return Err(syn::Error::new(name.span(), "a name cannot be empty"));
        }
        match self.name.replace(name) {
            Some(_) => Err(option.error("`name` is given twice")),
            None => Ok(true),
        }
    }

    /// Adds the bounds that `clone` and `default` claim.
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
    }

    /// The `ABILITIES` constant.
    pub fn abilities(&self, input: &DeriveInput) -> TokenStream {
        let (private, ident, transient) =
            (private(), input.ident.to_string(), self.transient.is_some());
        let name = match &self.name {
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
                    default: #private::Probe::<Self>::DEFAULT,
                    clone: #private::Probe::<Self>::CLONE,
                }
            };
        }
    }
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
