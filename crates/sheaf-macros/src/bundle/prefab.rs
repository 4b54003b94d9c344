//! A bundle's `prefab` option.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::meta::ParseNestedMeta;
use syn::{DeriveInput, LitStr};

use crate::hygiene::at;

/// Takes the option if it is `prefab`, and says whether it was.
pub fn parse(
    input: &DeriveInput,
    option: &ParseNestedMeta,
    prefab: &mut Option<LitStr>,
) -> syn::Result<bool> {
    if !option.path.is_ident("prefab") {
        return Ok(false);
    }
    let name: LitStr = option.value()?.parse()?;
    let problem = if name.value().trim().is_empty() {
        "a prefab's name cannot be empty"
    } else if !input.generics.params.is_empty() {
        "a generic bundle has no one default value to make a prefab from\n\
         help: pass a value of it to `world.define_prefab(..).with(..)`"
    } else if prefab.is_some() {
        "`prefab` is given twice"
    } else {
        *prefab = Some(name);
        return Ok(true);
    };
    Err(syn::Error::new(name.span(), problem))
}

/// The constant that describes the prefab, and lets `register_all` find it.
pub fn declare(input: &DeriveInput, name: &LitStr) -> TokenStream {
    let bundle = &input.ident;
    let described = quote_spanned!(at(bundle)=> __plumbing::BundlePrefab::of::<#bundle>(#name));
    quote! {
        const __PREFAB: __plumbing::BundlePrefab = #described;
        __plumbing::inventory::submit!(__PREFAB);
    }
}
