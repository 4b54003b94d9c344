//! The mistakes in a bundle that only the compiler can find, since they involve other items.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::{DeriveInput, Fields, Type, WherePredicate, parse_quote_spanned};

use crate::hygiene::at;
use crate::shared::{is_generic, parts_of, self_type};

/// The fields' types, with `Option`s and tuples opened up.
fn parts(fields: &Fields) -> Vec<&Type> {
    fields.iter().flat_map(|field| parts_of(&field.ty)).collect()
}

/// Refuses a field that is no bundle. One that is generic only limits the arguments.
pub fn attachable(input: &DeriveInput, fields: &Fields) -> TokenStream {
    let concrete = parts(fields).into_iter().filter(|ty| !is_generic(input, ty));
    let checks = concrete
        .map(|ty| quote_spanned!(at(ty)=> const _: () = <#ty as __plumbing::Attachable>::CHECK;));
    checks.collect()
}

/// That each field is a bundle, which keeps one that is not from failing every item below.
///
/// With `for`, a bound that does not hold is no error itself, so [`attachable`] can word that.
pub fn bounds(fields: &Fields, name: impl Fn(&Type) -> TokenStream) -> Vec<WherePredicate> {
    let bound = |ty: &Type| {
        let part = name(ty);
        parse_quote_spanned!(at(ty)=> for<'__any> #part: __sheaf::Bundle)
    };
    parts(fields).into_iter().map(bound).collect()
}

/// Names `ty` by way of the check in [`nesting`]. Otherwise a cycle would also overflow the bounds
/// of the `Bundle` impl, with an error for every item.
pub fn after_nesting(input: &DeriveInput, ty: &Type) -> TokenStream {
    let name = &input.ident;
    if !input.generics.params.is_empty() {
        return quote!(#ty);
    }
    quote!(<#ty as __plumbing::After<{ #name::BUNDLES_CONTAIN_EACH_OTHER_SO_REMOVE_THIS_FIELD }>>::Type)
}

/// Refuses cycles and too many levels. A generic bundle's depth is checked where it is attached.
pub fn nesting(input: &DeriveInput, fields: &Fields) -> Option<TokenStream> {
    let name = &input.ident;
    let followed = parts(fields)
        .into_iter()
        .map(|ty| quote_spanned!(at(ty)=> <#ty>::BUNDLES_CONTAIN_EACH_OTHER_SO_REMOVE_THIS_FIELD));
    let message = format!(
        "`{name}` nests bundles more than five levels deep; move the fields of one level into its parent"
    );
    let depth = quote!(__plumbing::Probe::<#name>::DEPTH);
    let depth_check = quote_spanned!(at(name)=> ::core::assert!(#depth <= 5, #message));
    input.generics.params.is_empty().then(|| {
        quote! {
            use __plumbing::NotDerived as _;

            impl #name {
                #[doc(hidden)]
                pub const BUNDLES_CONTAIN_EACH_OTHER_SO_REMOVE_THIS_FIELD: ::core::primitive::usize = 0 #(| #followed)*;
            }

            const _: () = #depth_check;
        }
    })
}

/// Makes an `impl Drop` for the bundle an error. With `Copy` fields it would otherwise compile, and
/// run inside `put`, where a panic leaves a row half written.
pub fn no_drop(input: &DeriveInput) -> TokenStream {
    let this = self_type(input);
    let (parameters, _, bounds) = input.generics.split_for_impl();
    quote_spanned! {at(&input.ident)=>
        trait BundlesCannotHaveDropSoMoveItToAComponent {}
        impl<__T: ::core::ops::Drop> BundlesCannotHaveDropSoMoveItToAComponent for __T {}
        impl #parameters BundlesCannotHaveDropSoMoveItToAComponent for #this #bounds {}
    }
}
