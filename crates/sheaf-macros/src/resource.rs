//! `#[derive(Resource)]`.

use proc_macro2::TokenStream;
use quote::quote;
use syn::DeriveInput;

use crate::hygiene::enclose;
use crate::options::{CommonOptions, parse_options};
use crate::shared::{self_type, storable_generics};

pub fn expand(input: &DeriveInput) -> syn::Result<TokenStream> {
    let mut options = CommonOptions::default();
    let known =
        "`name`, `transient`, `single_version`, `no_checksum`, `clone`, `default` and `data`";
    parse_options(&input.attrs, "resource", known, |option| options.parse(option))?;
    let mut generics = storable_generics(input)?;
    options.bound(input, &mut generics);
    let (parameters, _, bounds) = generics.split_for_impl();
    let this = self_type(input);
    let abilities = options.abilities(input);
    let registration = input.generics.params.is_empty().then(|| {
        let register = quote!(__sheaf::World::register_resource::<#this>);
        quote!(__plumbing::inventory::submit!(__plumbing::Registration(#register));)
    });
    let items = quote! {
        #[automatically_derived]
        impl #parameters __sheaf::Resource for #this #bounds {
            #abilities
        }

        #registration
    };
    enclose(input, items)
}
