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
    let mut one_to_one = None;
    let mut symmetric = None;
    let known = "`exclusive`, `one_to_one`, `symmetric`, `acyclic`, `cascade`, `single_version`, `no_checksum`, `name`, `clone`, `default` and `data`";
    parse_options(&input.attrs, "relation", known, |option| {
        let flags = [
            ("exclusive", &mut exclusive),
            ("one_to_one", &mut one_to_one),
            ("symmetric", &mut symmetric),
            ("acyclic", &mut acyclic),
            ("cascade", &mut cascade),
        ];
        Ok(parse_flag(option, flags)? || options.parse(option)?)
    })?;
    if let Some(acyclic) = symmetric.and(acyclic) {
        let message = "every link of a `symmetric` relation leads back, so it cannot be `acyclic`\n\
                       help: keep one of the options";
        return Err(syn::Error::new(acyclic, message));
    }
    if let Some(transient) = options.transient {
        let message = "a relation is part of the world's state, so it cannot be `transient`\n\
                       help: keep the target in a `transient` component instead";
        return Err(syn::Error::new(transient, message));
    }
    let exclusive = exclusive.or(one_to_one).is_some();
    let [acyclic, cascade, symmetric] = [acyclic, cascade, symmetric].map(|flag| flag.is_some());
    let one_to_one = one_to_one.is_some() || (exclusive && symmetric);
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
            const RULES: __plumbing::Rules = __plumbing::Rules {
                exclusive: #exclusive,
                acyclic: #acyclic,
                cascade: #cascade,
                one_to_one: #one_to_one,
                symmetric: #symmetric,
            };
        }

        #tree
        #registration
    };
    enclose(input, items)
}
