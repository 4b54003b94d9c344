//! `#[derive(Resource)]`.

use proc_macro2::TokenStream;
use quote::quote;
use syn::DeriveInput;

use crate::options::{CommonOptions, parse_options};
use crate::shared::{private, self_type, storable_generics};

pub fn expand(input: &DeriveInput) -> syn::Result<TokenStream> {
    let mut options = CommonOptions::default();
    let known = "`name`, `transient`, `single_version`, `clone`, `default` and `data`";
    parse_options(&input.attrs, "resource", known, |option| options.parse(option))?;
    let mut generics = storable_generics(input)?;
    options.bound(input, &mut generics);
    let (parameters, _, bounds) = generics.split_for_impl();
    let (this, abilities) = (self_type(input), options.abilities(input));
    let registration = input.generics.params.is_empty().then(|| {
        let (private, register) =
            (private(), quote!(::sheaf_ecs::World::register_resource::<#this>));
        quote!(#private::inventory::submit!(#private::Registration(#register));)
    });
    Ok(quote! {
        #[automatically_derived]
        impl #parameters ::sheaf_ecs::Resource for #this #bounds {
            #abilities
        }

        #registration
    })
}
