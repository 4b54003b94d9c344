//! `#[derive(Event)]` and `#[derive(Local)]`.

use proc_macro2::TokenStream;
use quote::quote;
use syn::DeriveInput;

use crate::hygiene::enclose;
use crate::options::{CommonOptions, parse_options};

pub fn expand(input: &DeriveInput, attribute: &str) -> syn::Result<TokenStream> {
    if !input.generics.params.is_empty() {
        let message = "this derive cannot describe a generic type\n\
                       help: leave it out, and call `World::register_clone` or \
                       `World::register_transient` with the arguments filled in";
        return Err(syn::Error::new_spanned(&input.generics, message));
    }
    let mut options = CommonOptions::default();
    parse_options(&input.attrs, attribute, "`name` and `transient`", |option| {
        let applies = option.path.is_ident("name") || option.path.is_ident("transient");
        Ok(applies && options.parse(option)?)
    })?;
    let name = &input.ident;
    let abilities = options.abilities(input);
    let items = quote! {
        trait __Described: ::core::marker::Sized {
            const ABILITIES: __plumbing::Abilities<Self>;
        }
        impl __Described for #name {
            #abilities
        }
        __plumbing::inventory::submit!(__plumbing::Derived(&<#name as __Described>::ABILITIES));
    };
    enclose(input, items)
}
