//! The `Bundle` impl of a struct, with its view and its cursor.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::ext::IdentExt;
use syn::{DeriveInput, Fields, Generics, Ident, parse_quote};

use super::{Options, checks, prefab};
use crate::shared::{
    arguments, label, members, mirror, prefixed, self_type, storable_generics, unchanged,
};

/// Implements `Bundle` for a struct with `fields`.
///
/// A spawn adds hidden tags: the types in `tags`, which matching needs, and the shapes in `marks`.
pub fn implement(
    input: &DeriveInput,
    fields: &Fields,
    tags: &[TokenStream],
    marks: &[TokenStream],
) -> syn::Result<TokenStream> {
    let this = self_type(input);
    let visibility = &input.vis;
    let mut generics = storable_generics(input)?;
    let mut checked = generics.clone();
    generics.make_where_clause().predicates.extend(checks::bounds(fields, |ty| quote!(#ty)));
    let after_nesting = checks::bounds(fields, |ty| checks::after_nesting(input, ty));
    checked.make_where_clause().predicates.extend(after_nesting);
    let view = format_ident!("__{}View", input.ident);
    let cursor = format_ident!("__{}Cursor", input.ident);
    let view_generics =
        prefixed(&generics, parse_quote!('__w), parse_quote!(__M: __plumbing::Mode));
    // An archetype may have no fields, and its view must still use its parameters.
    let filler = fields.is_empty().then(|| quote!(_mode: ::core::marker::PhantomData));
    let view_body = match &filler {
        Some(filler) => quote!({ #filler<&'__w __M> }),
        None => mirror(
            fields,
            &view_generics,
            fields
                .iter()
                .map(|syn::Field { ty, .. }| quote!(<#ty as __sheaf::Bundle>::View<'__w, __M>)),
        ),
    };
    let debug = debug_view(&input.ident, &view, fields, &view_generics);

    let names: Vec<_> = members(fields).collect();
    let as_bundle = |ty: &dyn quote::ToTokens| quote!(<#ty as __sheaf::Bundle>);
    let parts: Vec<_> = fields.iter().map(|field| as_bundle(&field.ty)).collect();
    let bundles = parts.iter().cloned().chain(tags.iter().map(|tag| as_bundle(tag)));
    let cursors: Vec<_> = bundles.map(|bundle| quote!(#bundle::Cursor)).collect();
    let mut paths = Vec::new();
    let tree = pair_up(&cursors, quote!(__cursor.0), &mut paths);
    paths.truncate(parts.len());
    let cursor_items = wrap_cursor(visibility, &cursor, &tree, &generics);

    let prefab = Options::parse(input)?.prefab.map(|name| prefab::declare(input, &name));
    let list_own = prefab.is_some().then(|| quote!(__list.push(&__PREFAB);));
    let nesting_checks = checks::nesting(input, fields);
    let drop_check = checks::no_drop(input);
    let unchanged = unchanged(input, fields);
    let arguments = arguments(&generics);
    let (parameters, _, bounds) = checked.split_for_impl();
    Ok(quote! {
        #nesting_checks
        #drop_check
        #unchanged
        #visibility struct #view #view_generics #view_body
        #debug
        #cursor_items
        #prefab

        #[automatically_derived]
        unsafe impl #parameters __sheaf::Bundle for #this #bounds {
            const SHAPE: &'static __plumbing::Shape = &__plumbing::Shape::nested(const {
                &__plumbing::Shape::all(&[
                    #(#parts::SHAPE,)*
                    #(const { &__plumbing::Shape::member::<#tags>() },)*
                    #(#marks,)*
                ])
            });
            type Cursor = #cursor<#arguments>;
            type View<'__w, __M: __plumbing::Mode> = #view<'__w, __M, #arguments>;

            #[inline(always)]
            unsafe fn view<'__w, __M: __plumbing::Fetch>(__cursor: &Self::Cursor, __at: &__plumbing::At) -> Self::View<'__w, __M> {
                unsafe { #view { #(#names: #parts::view::<__M>(&#paths, __at)),* #filler } }
            }

            #[inline(always)]
            fn lend<'__a, __M: __plumbing::Lend>(__view: &'__a mut Self::View<'_, __M>) -> Self::View<'__a, __M::Lent> {
                #view { #(#names: #parts::lend::<__M>(&mut __view.#names)),* #filler }
            }

            #[inline(always)]
            fn presence(__this: &Self) -> ::core::primitive::u64 {
                let mut __bits = 0;
                let mut __used = 0;
                #(
                    __bits |= #parts::presence(&__this.#names).unbounded_shl(__used);
                    __used += const { #parts::SHAPE.options() };
                )*
                __bits
            }

            #[inline(always)]
            fn put(__this: Self, __sink: &mut impl __plumbing::Sink) {
                #(#parts::put(__this.#names, __sink);)*
            }

            #[inline(always)]
            unsafe fn take(__cursor: &Self::Cursor, __at: &__plumbing::At, __taken: &mut __plumbing::Taken) -> Self {
                unsafe { Self { #(#names: #parts::take(&#paths, __at, __taken)),* } }
            }

            fn prefabs(__list: &mut __plumbing::vec::Vec<&'static dyn ::core::any::Any>) {
                #list_own
                #(#parts::prefabs(__list);)*
            }
        }
    })
}

/// Nests any number of types into pairs, and lists the path to each, starting from `root`.
fn pair_up(types: &[TokenStream], root: TokenStream, paths: &mut Vec<TokenStream>) -> TokenStream {
    if let [only] = types {
        paths.push(root);
        return only.clone();
    }
    let (left, right) = types.split_at(types.len() / 2);
    let left = pair_up(left, quote!(#root.0), paths);
    let right = pair_up(right, quote!(#root.1), paths);
    quote!((#left, #right))
}

/// A cursor of the bundle's own, so that a public bundle can have private components.
fn wrap_cursor(
    visibility: &syn::Visibility,
    name: &Ident,
    inner: &TokenStream,
    generics: &Generics,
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

/// Shows a view as the bundle itself would be shown.
fn debug_view(bundle: &Ident, view: &Ident, fields: &Fields, generics: &Generics) -> TokenStream {
    let mut generics = generics.clone();
    for ty in fields.iter().map(|field| &field.ty) {
        let shown = parse_quote!(<#ty as __sheaf::Bundle>::View<'__w, __M>: ::core::fmt::Debug);
        generics.make_where_clause().predicates.push(shown);
    }
    let title = bundle.unraw().to_string();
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
