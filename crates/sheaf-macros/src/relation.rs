//! `#[derive(Relation)]`.

use proc_macro2::TokenStream;
use quote::quote;
use syn::DeriveInput;

use crate::options::{CommonOptions, parse_flag, parse_options};
use crate::shared::{private, self_type, storable_generics};

pub fn expand(input: &DeriveInput) -> syn::Result<TokenStream> {
    let mut options = CommonOptions::default();
    let (mut exclusive, mut acyclic, mut cascade) = (None, None, None);
    let known = "`exclusive`, `acyclic`, `cascade`, `single_version`, `name`, `clone`, `default` and `data`";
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
    let (private, this, abilities) = (private(), self_type(input), options.abilities(input));
    let tree = (exclusive && acyclic).then(|| {
        quote! {
            #[automatically_derived]
            #[diagnostic::do_not_recommend]
            impl #parameters ::sheaf_ecs::TreeRelation for #this #bounds {
                const FROM_MACRO: () = ();
            }
        }
    });
    let registration = input.generics.params.is_empty().then(|| {
        let register = quote!(::sheaf_ecs::World::register_relation::<#this>);
        quote!(#private::inventory::submit!(#private::Registration(#register));)
    });
    Ok(quote! {
        #[automatically_derived]
        impl #parameters ::sheaf_ecs::Relation for #this #bounds {
            #abilities
            const RULES: #private::Rules =
                #private::Rules { exclusive: #exclusive, acyclic: #acyclic, cascade: #cascade };
        }

        #tree
        #registration
    })
}
