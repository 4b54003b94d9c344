//! `#[derive(Event)]` and `#[derive(Local)]`.

use proc_macro2::TokenStream;
use quote::quote;
use syn::meta::ParseNestedMeta;
use syn::{DeriveInput, Ident, LitInt, Type};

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
    let mut lifetime = None;
    let mut bubbles = None::<Type>;
    let is_event = attribute == "event";
    let known = if is_event {
        "`name`, `transient`, `lifetime` and `bubbles`"
    } else {
        "`name` and `transient`"
    };
    parse_options(&input.attrs, attribute, known, |option| {
        if is_event && option.path.is_ident("lifetime") {
            return parse_lifetime(option, &mut lifetime).map(|()| true);
        }
        if is_event && option.path.is_ident("bubbles") {
            return match bubbles.replace(option.value()?.parse()?) {
                Some(_) => Err(option.error("`bubbles` is given twice")),
                None => Ok(true),
            };
        }
        let applies = option.path.is_ident("name") || option.path.is_ident("transient");
        Ok(applies && options.parse(option)?)
    })?;
    let name = &input.ident;
    let abilities = options.abilities(input);
    let event_options = is_event.then(|| event_options(name, lifetime));
    let bubbling = bubbles.map(|relation| {
        quote!(__plumbing::inventory::submit!(__plumbing::Bubbling::along::<#name, #relation>());)
    });
    let items = quote! {
        trait __Described: ::core::marker::Sized {
            const ABILITIES: __plumbing::Abilities<Self>;
        }
        impl __Described for #name {
            #abilities
        }
        __plumbing::inventory::submit!(__plumbing::Derived(&<#name as __Described>::ABILITIES));
        #event_options
        #bubbling
    };
    enclose(input, items)
}

fn parse_lifetime(option: &ParseNestedMeta, lifetime: &mut Option<u32>) -> syn::Result<()> {
    let literal: LitInt = option.value()?.parse()?;
    let Some(steps) = literal.base10_parse().ok().filter(|steps| *steps > 0) else {
        let message = "a lifetime is a number of steps, and at least 1\n\
                       help: with 1, an event can be read in its own step and in the next";
        return Err(syn::Error::new(literal.span(), message));
    };
    match lifetime.replace(steps) {
        Some(_) => Err(option.error("`lifetime` is given twice")),
        None => Ok(()),
    }
}

fn event_options(name: &Ident, lifetime: Option<u32>) -> TokenStream {
    let lifetime = match lifetime {
        Some(steps) => quote!(::core::option::Option::Some(#steps)),
        None => quote!(::core::option::Option::None),
    };
    quote! {
        __plumbing::inventory::submit!({
            use __plumbing::LacksHash as _;
            __plumbing::EventOptions {
                subject: ::core::any::TypeId::of::<#name>,
                lifetime: #lifetime,
                hash: __plumbing::HashProbe::<#name>::HASH,
            }
        });
    }
}
