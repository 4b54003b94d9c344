//! Pasting one struct's fields into another, for `#[mixin]` and `#[archetype]`.
//!
//! A macro sees only the item that it is on, so this takes three steps:
//!
//! 1. Each source has a `macro_rules!` of its own name, which holds its [`Offer`].
//! 2. The attribute passes a [`Request`] through each source's macro in turn. That appends the
//!    offer and calls [`resume`].
//! 3. The flat struct is emitted with a hidden derive, which adds the impls. Unlike an attribute, a
//!    derive sees the fields after `#[cfg]` has been applied.

pub mod archetype;
pub mod mixin;
mod offer;
mod request;

use proc_macro2::TokenStream;
use quote::quote;
use syn::{DeriveInput, Field, Fields, Ident};

use crate::shared::allow_parameters;

pub use offer::Offer;
pub use request::{Request, Role, resume, start};

/// The named fields of the struct that a hidden derive is on.
fn flat_fields(input: &DeriveInput) -> syn::Result<&Fields> {
    match &input.data {
        syn::Data::Struct(data) if matches!(data.fields, Fields::Named(_)) => Ok(&data.fields),
        _ => Err(syn::Error::new(input.ident.span(), "expected a struct with named fields")),
    }
}

fn name_of(field: &Field) -> &Ident {
    field.ident.as_ref().expect("only named fields are composed")
}

/// `new`, which takes every field in order.
fn constructor(input: &DeriveInput, fields: &Fields) -> TokenStream {
    let visibility = &input.vis;
    let names: Vec<_> = fields.iter().map(name_of).collect();
    let types = fields.iter().map(|field| &field.ty);
    let allowed = allow_parameters(names.len());
    quote! {
        /// Takes every field, in order.
        #[inline(always)]
        #allowed
        #visibility const fn new(#(#names: #types),*) -> Self {
            Self { #(#names),* }
        }
    }
}
