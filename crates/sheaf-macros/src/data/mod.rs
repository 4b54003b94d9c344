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

use model::Model;

pub fn expand(input: &DeriveInput) -> syn::Result<TokenStream> {
    let model = Model::parse(input)?;
    let generics = bounds::generics(input, &model);
    let (parameters, arguments, bounds) = generics.split_for_impl();
    let name = &input.ident;
    let (describe, codec) = (describe::method(&model), codec::methods(&model));
    Ok(quote! {
        const _: () = {
            use ::core::option::Option as __Option;
            use ::sheaf_ecs::__private::data as __data;

            #[automatically_derived]
            #[allow(deprecated)]
            impl #parameters __data::Codec for #name #arguments #bounds {
                #describe
                #codec
            }
        };
    })
}
