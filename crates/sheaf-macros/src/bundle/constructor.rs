//! A bundle's `new` and `with_` methods.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::{DeriveInput, Field, Fields, Member};

use super::option_of;
use crate::shared::self_type;

pub fn expand(input: &DeriveInput, fields: &Fields, with_new: bool) -> TokenStream {
    let new = with_new.then(|| new(input, fields));
    let setters = fields
        .iter()
        .zip(fields.members())
        .filter_map(|(field, member)| setter(input, field, &member));
    let (this, (parameters, _, bounds)) = (self_type(input), input.generics.split_for_impl());
    quote! {
        #[allow(dead_code, private_interfaces, clippy::too_many_arguments, clippy::new_without_default)]
        impl #parameters #this #bounds {
            #new
            #(#setters)*
        }
    }
}

fn new(input: &DeriveInput, fields: &Fields) -> TokenStream {
    let (mut parameters, mut values) = (Vec::new(), Vec::new());
    for (position, (field, member)) in fields.iter().zip(fields.members()).enumerate() {
        let (name, ty) =
            (field.ident.clone().unwrap_or_else(|| format_ident!("field_{position}")), &field.ty);
        if option_of(ty).is_some() {
            values.push(quote!(#member: ::core::option::Option::None));
        } else {
            values.push(if field.ident.is_some() { quote!(#name) } else { quote!(#member: #name) });
            parameters.push(quote!(#name: #ty));
        }
    }
    let visibility = &input.vis;
    quote! {
        /// Makes the bundle from its required parts. Optional ones start as `None`.
        #[inline(always)]
        #visibility fn new(#(#parameters),*) -> Self {
            Self { #(#values),* }
        }
    }
}

fn setter(input: &DeriveInput, field: &Field, member: &Member) -> Option<TokenStream> {
    let (visibility, ty, name) =
        (&input.vis, option_of(&field.ty)?, format_ident!("with_{}", member));
    let doc = format!("Sets the optional part `{}`.", quote!(#member));
    Some(quote! {
        #[doc = #doc]
        #[inline(always)]
        #[must_use]
        #visibility fn #name(mut self, value: #ty) -> Self {
            self.#member = ::core::option::Option::Some(value);
            self
        }
    })
}
