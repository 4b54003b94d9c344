//! The cursor and the view that stand for a derived bundle or term in a query.

use proc_macro2::TokenStream;
use quote::quote;
use syn::ext::IdentExt;
use syn::{Fields, Generics, Ident, parse_quote};

use crate::shared::{label, members};

/// Nests any number of types into pairs, and lists the path to each, starting from `root`.
pub fn pair_up(
    types: &[TokenStream],
    root: TokenStream,
    paths: &mut Vec<TokenStream>,
) -> TokenStream {
    if let [only] = types {
        paths.push(root);
        return only.clone();
    }
    let (left, right) = types.split_at(types.len() / 2);
    let left = pair_up(left, quote!(#root.0), paths);
    let right = pair_up(right, quote!(#root.1), paths);
    quote!((#left, #right))
}

/// A cursor of the struct's own, so that a public struct can have private components. It forwards
/// what a bundle needs, and `more` has any other items.
pub fn wrap_cursor(
    visibility: &syn::Visibility,
    name: &Ident,
    inner: &TokenStream,
    generics: &Generics,
    more: &TokenStream,
) -> TokenStream {
    let (parameters, arguments, bounds) = generics.split_for_impl();
    let bool = quote!(::core::primitive::bool);
    let u64 = quote!(::core::primitive::u64);
    let cursor = quote!(<#inner as __plumbing::Cursor>);
    quote! {
        #visibility struct #name #parameters (#inner) #bounds;

        impl #parameters ::core::marker::Copy for #name #arguments #bounds {}

        #[automatically_derived]
        impl #parameters ::core::clone::Clone for #name #arguments #bounds {
            #[inline(always)]
            fn clone(&self) -> Self {
                *self
            }
        }

        #[automatically_derived]
        unsafe impl #parameters __plumbing::Cursor for #name #arguments #bounds {
            const SPARSE: #bool = #cursor::SPARSE;
            const SCREENS_DISABLED: #bool = #cursor::SCREENS_DISABLED;
            #more

            #[inline(always)]
            fn resolve(__storage: &__plumbing::Storage) -> Self {
                Self(#cursor::resolve(__storage))
            }

            #[inline(always)]
            fn bind(&mut self, __table: &__plumbing::Table) -> #bool {
                #cursor::bind(&mut self.0, __table)
            }

            #[inline(always)]
            fn bind_enabled(&mut self, __listed: __plumbing::Listed<'_>) -> #bool {
                #cursor::bind_enabled(&mut self.0, __listed)
            }

            #[inline(always)]
            unsafe fn lighten(&mut self) {
                unsafe { #cursor::lighten(&mut self.0) }
            }

            #[inline(always)]
            unsafe fn at_lanes(__table: &__plumbing::Table, __lanes: &mut &[::core::primitive::u16]) -> Self {
                Self(unsafe { #cursor::at_lanes(__table, __lanes) })
            }

            fn frozen(__row: &__plumbing::FrozenRow<'_>) -> (Self, #bool) {
                let (__inner, __matches) = #cursor::frozen(__row);
                (Self(__inner), __matches)
            }

            #[inline(always)]
            fn bind_parts(&mut self, __table: &__plumbing::Table) -> #bool {
                #cursor::bind_parts(&mut self.0, __table)
            }

            #[inline(always)]
            unsafe fn select<const __TICKS: #bool>(&self, __window: __plumbing::Window, __candidates: #u64) -> #u64 {
                unsafe { #cursor::select::<__TICKS>(&self.0, __window, __candidates) }
            }

            #[inline(always)]
            unsafe fn stamp(&self, __rows: ::core::ops::Range<::core::primitive::usize>, __now: __plumbing::Now) {
                unsafe { #cursor::stamp(&self.0, __rows, __now) }
            }

            #[inline(always)]
            fn each_lane(&mut self, __bound: #bool, __visit: &mut impl __plumbing::LaneVisitor) {
                #cursor::each_lane(&mut self.0, __bound, __visit)
            }
        }
    }
}

/// Shows a view as the struct itself would be shown.
pub fn debug_view(
    name: &Ident,
    view: &Ident,
    fields: &Fields,
    types: &[TokenStream],
    generics: &Generics,
) -> TokenStream {
    let mut generics = generics.clone();
    for ty in types {
        let shown = parse_quote!(#ty: ::core::fmt::Debug);
        generics.make_where_clause().predicates.push(shown);
    }
    let title = name.unraw().to_string();
    let names = members(fields);
    let labels = members(fields).map(|member| label(&member));
    let (parameters, arguments, bounds) = generics.split_for_impl();
    quote! {
        #[automatically_derived]
        impl #parameters ::core::fmt::Debug for #view #arguments #bounds {
            fn fmt(&self, __f: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
                __f.debug_struct(#title) #(.field(#labels, &self.#names))* .finish()
            }
        }
    }
}
