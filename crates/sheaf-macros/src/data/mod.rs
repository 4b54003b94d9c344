//! `#[derive(Data)]`.

mod bounds;
mod codec;
mod describe;
mod model;
mod options;
#[cfg(test)]
mod tests;

use proc_macro2::TokenStream;
use quote::quote;
use syn::DeriveInput;

use crate::hygiene::enclose;
use model::Model;

pub fn expand(input: &DeriveInput) -> syn::Result<TokenStream> {
    let model = Model::parse(input)?;
    let generics = bounds::generics(input, &model);
    let (parameters, arguments, bounds) = generics.split_for_impl();
    let name = &input.ident;
    let describe = describe::method(&model);
    let codec = codec::methods(&model);
    let items = quote! {
        use ::core::option::Option as __Option;
        use __plumbing::data as __data;

        #[automatically_derived]
        impl #parameters __data::Codec for #name #arguments #bounds {
            #describe
            #codec
        }
    };
    enclose(input, items)
}
