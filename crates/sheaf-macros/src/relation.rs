//! `#[derive(Relation)]`.

use proc_macro2::TokenStream;
use quote::quote;
use syn::DeriveInput;

use crate::hygiene::enclose;
use crate::options::{CommonOptions, parse_flag, parse_options};
use crate::shared::{self_type, storable_generics};

pub fn expand(input: &DeriveInput) -> syn::Result<TokenStream> {
    let mut options = CommonOptions::default();
    let mut exclusive = None;
    let mut acyclic = None;
    let mut cascade = None;
    let known = "`exclusive`, `acyclic`, `cascade`, `single_version`, `no_checksum`, `name`, `clone`, `default` and `data`";
    parse_options(&input.attrs, "relation", known, |option| {
        let flags =
            [("exclusive", &mut exclusive), ("acyclic", &mut acyclic), ("cascade", &mut cascade)];
        Ok(parse_flag(option, flags)? || options.parse(option)?)
    })?;
    if let Some(transient) = options.transient {
        let message = "a relation is part of the world's state, so it cannot be `transient`\n\
                       help: keep the target in a `transient` component instead";
        return Err(syn::Error::new(transient, message));
    }
    let [exclusive, acyclic, cascade] = [exclusive, acyclic, cascade].map(|flag| flag.is_some());
    let mut generics = storable_generics(input)?;
    options.bound(input, &mut generics);
    let (parameters, _, bounds) = generics.split_for_impl();
    let this = self_type(input);
    let abilities = options.abilities(input);
    let tree = (exclusive && acyclic).then(|| {
        quote! {
            #[doc(hidden)]
            impl #parameters __plumbing::FormsTrees for #this #bounds {}
        }
    });
    let registration = input.generics.params.is_empty().then(|| {
        let register = quote!(__sheaf::World::register_relation::<#this>);
        quote!(__plumbing::inventory::submit!(__plumbing::Registration(#register));)
    });
    let items = quote! {
        #[automatically_derived]
        impl #parameters __sheaf::Relation for #this #bounds {
            #abilities
            const RULES: __plumbing::Rules =
                __plumbing::Rules { exclusive: #exclusive, acyclic: #acyclic, cascade: #cascade };
        }

        #tree
        #registration
    };
    enclose(input, items)
}
