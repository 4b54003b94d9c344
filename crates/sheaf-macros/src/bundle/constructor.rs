//! A bundle's `new` and `with_` methods.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::{DeriveInput, Field, Fields, Member};

use crate::shared::{
    allow_parameters, inherent_impl, is_named, label, members, option_of, parameter_name,
};

pub fn expand(input: &DeriveInput, fields: &Fields, with_new: bool) -> TokenStream {
    let new = with_new.then(|| new(input, fields));
    let named = fields.iter().zip(members(fields));
    let setters = named.filter_map(|(field, member)| setter(input, field, &member));
    inherent_impl(input, fields, quote!(#new #(#setters)*))
}

fn new(input: &DeriveInput, fields: &Fields) -> TokenStream {
    let mut parameters = Vec::new();
    let mut values = Vec::new();
    for (Field { ty, .. }, member) in fields.iter().zip(members(fields)) {
        if option_of(ty).is_some() {
            values.push(quote!(#member: ::core::option::Option::None));
        } else if is_named(ty, "PhantomData") {
            values.push(quote!(#member: ::core::marker::PhantomData));
        } else {
            let name = parameter_name(&member);
            values.push(quote!(#member: #name));
            parameters.push(quote!(#name: #ty));
        }
    }
    let visibility = &input.vis;
    let allowed = allow_parameters(parameters.len());
    quote! {
        /// Makes the bundle from its required parts. Optional ones start as `None`.
        #[inline(always)]
        #allowed
        #visibility fn new(#(#parameters),*) -> Self {
            Self { #(#values),* }
        }
    }
}

fn setter(input: &DeriveInput, field: &Field, member: &Member) -> Option<TokenStream> {
    let ty = option_of(&field.ty)?;
    let visibility = &input.vis;
    let label = label(member);
    let value = parameter_name(member);
    let name = format_ident!("with_{label}", span = value.span());
    let doc = format!("Sets the optional part `{label}`.");
    Some(quote! {
        #[doc = #doc]
        #[inline(always)]
        #[must_use]
        #visibility fn #name(mut self, #value: #ty) -> Self {
            self.#member = ::core::option::Option::Some(#value);
            self
        }
    })
}
