//! The mistakes in a bundle that only the compiler can find, since they involve other items.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{DeriveInput, Fields, Type};

use super::option_of;
use crate::shared::{private, self_type};

/// The fields' types, with `Option`s and tuples opened up.
pub fn parts(fields: &Fields) -> Vec<&Type> {
    fn open(ty: &Type) -> Vec<&Type> {
        match (option_of(ty), ty) {
            (Some(inner), _) => open(inner),
            (None, Type::Tuple(tuple)) => tuple.elems.iter().flat_map(open).collect(),
            (None, _) => vec![ty],
        }
    }
    fields.iter().flat_map(|field| open(&field.ty)).collect()
}

/// Refuses cycles and too many levels. A generic bundle's depth is checked where it is attached.
pub fn nesting(input: &DeriveInput, fields: &Fields) -> Option<TokenStream> {
    let (name, private) = (&input.ident, private());
    let followed = parts(fields).into_iter().map(
        |ty| quote_spanned!(ty.span()=> <#ty>::BUNDLES_CONTAIN_EACH_OTHER_SO_REMOVE_THIS_FIELD),
    );
    let message = format!(
        "`{name}` nests bundles more than five levels deep; move the fields of one level into its parent"
    );
    let depth = quote!(#private::Probe::<#name>::DEPTH);
    let depth_check = quote_spanned!(name.span()=> ::core::assert!(#depth <= 5, #message));
    input.generics.params.is_empty().then(|| {
        quote! {
            #[allow(unused_imports)]
            use #private::NotDerived as _;

            impl #name {
                #[doc(hidden)]
                pub const BUNDLES_CONTAIN_EACH_OTHER_SO_REMOVE_THIS_FIELD: usize = 0 #(| #followed)*;
            }

            // As an array length, it is evaluated before a cycle makes the impl's bounds overflow.
            struct __NoCycle([(); #name::BUNDLES_CONTAIN_EACH_OTHER_SO_REMOVE_THIS_FIELD]);
            const _: () = #depth_check;
        }
    })
}

/// Makes an `impl Drop` for the bundle an error. With `Copy` fields it would otherwise compile, and
/// run inside `put`, where a panic leaves a row half written.
pub fn no_drop(input: &DeriveInput) -> TokenStream {
    let (this, (parameters, _, bounds)) = (self_type(input), input.generics.split_for_impl());
    quote_spanned! {input.ident.span()=>
        trait BundlesCannotHaveDropSoMoveItToAComponent {}
        #[allow(drop_bounds)]
        impl<__T: ::core::ops::Drop> BundlesCannotHaveDropSoMoveItToAComponent for __T {}
        impl #parameters BundlesCannotHaveDropSoMoveItToAComponent for #this #bounds {}
    }
}
