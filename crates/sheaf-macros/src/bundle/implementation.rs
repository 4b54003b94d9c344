//! The `Bundle` impl of a struct, with its view and its cursor.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::{DeriveInput, Fields, parse_quote};

use super::{Options, checks, prefab};
use crate::shared::{
    arguments, members, mirror, prefixed, self_type, storable_generics, unchanged,
};
use crate::view::{debug_view, pair_up, wrap_cursor};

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
    let view_type = |syn::Field { ty, .. }: &_| quote!(<#ty as __sheaf::Bundle>::View<'__w, __M>);
    let view_types: Vec<_> = fields.iter().map(view_type).collect();
    let view_body = match &filler {
        Some(filler) => quote!({ #filler<&'__w __M> }),
        None => mirror(fields, &view_generics, view_types.iter().cloned()),
    };
    let debug = debug_view(&input.ident, &view, fields, &view_types, &view_generics);

    let names: Vec<_> = members(fields).collect();
    let as_bundle = |ty: &dyn quote::ToTokens| quote!(<#ty as __sheaf::Bundle>);
    let parts: Vec<_> = fields.iter().map(|field| as_bundle(&field.ty)).collect();
    let bundles = parts.iter().cloned().chain(tags.iter().map(|tag| as_bundle(tag)));
    let cursors: Vec<_> = bundles.map(|bundle| quote!(#bundle::Cursor)).collect();
    let mut paths = Vec::new();
    let tree = pair_up(&cursors, quote!(__cursor.0), &mut paths);
    paths.truncate(parts.len());
    let cursor_items = wrap_cursor(visibility, &cursor, &tree, &generics, &quote!());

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
            fn __holds_entity(__this: &Self, __is_wanted: fn(__sheaf::Entity) -> ::core::primitive::bool) -> ::core::primitive::bool {
                #(if #parts::__holds_entity(&__this.#names, __is_wanted) { return true; })*
                false
            }

            #[inline(always)]
            fn put(__this: __plumbing::Handed<'_, Self>, __sink: &mut impl __plumbing::Sink) {
                let __this = __this.into_raw();
                unsafe { #(#parts::put(__plumbing::Handed::from_raw(&raw mut (*__this).#names), __sink);)* }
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
