//! The `Bundle` impl of a struct, with its view and its cursor.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::{DeriveInput, Fields, Generics, Ident, parse_quote};

use super::{Options, checks, prefab};
use crate::shared::{
    arguments, mirror, prefixed, private, self_type, storable_generics, unchanged,
};

/// Implements `Bundle` for a struct with `fields`.
///
/// A spawn adds hidden tags: the types in `members`, which matching needs, and the shapes in `marks`.
pub fn implement(
    input: &DeriveInput,
    fields: &Fields,
    members: &[TokenStream],
    marks: &[TokenStream],
) -> syn::Result<TokenStream> {
    let (private, this, visibility) = (private(), self_type(input), &input.vis);
    let mut generics = storable_generics(input)?;
    let mut checked = generics.clone();
    generics.make_where_clause().predicates.extend(checks::bounds(fields, |ty| quote!(#ty)));
    let after_nesting = checks::bounds(fields, |ty| checks::after_nesting(input, ty));
    checked.make_where_clause().predicates.extend(after_nesting);
    let (view, cursor) =
        (format_ident!("__{}View", input.ident), format_ident!("__{}Cursor", input.ident));
    let view_generics = prefixed(&generics, parse_quote!('__w), parse_quote!(__M: #private::Mode));
    // An archetype may have no fields, and its view must still use its parameters.
    let filler = fields.is_empty().then(|| quote!(_mode: ::core::marker::PhantomData));
    let view_body = match &filler {
        Some(filler) => quote!({ #filler<&'__w __M> }),
        None => mirror(
            fields,
            &view_generics,
            fields
                .iter()
                .map(|syn::Field { ty, .. }| quote!(<#ty as ::sheaf_ecs::Bundle>::View<'__w, __M>)),
        ),
    };
    let debug = debug_view(&input.ident, &view, fields, &view_generics);

    let names: Vec<_> = fields.members().collect();
    let as_bundle = |ty: &dyn quote::ToTokens| quote!(<#ty as ::sheaf_ecs::Bundle>);
    let parts: Vec<_> = fields.iter().map(|field| as_bundle(&field.ty)).collect();
    let bundles = parts.iter().cloned().chain(members.iter().map(|tag| as_bundle(tag)));
    let cursors: Vec<_> = bundles.map(|bundle| quote!(#bundle::Cursor)).collect();
    let mut paths = Vec::new();
    let tree = pair_up(&cursors, quote!(cursor.0), &mut paths);
    paths.truncate(parts.len());
    let cursor_items = wrap_cursor(visibility, &cursor, &tree, &generics);

    let prefab = Options::parse(input)?.prefab.map(|name| prefab::declare(input, &name));
    let list_own = prefab.is_some().then(|| quote!(list.push(__PREFAB);));
    let (nesting_checks, drop_check) = (checks::nesting(input, fields), checks::no_drop(input));
    let unchanged = unchanged(input, fields);
    let (arguments, (parameters, _, bounds)) = (arguments(&generics), checked.split_for_impl());
    Ok(quote! {
        #[allow(dead_code, missing_docs, private_bounds, private_interfaces, unnameable_types, unused_assignments)]
        const _: () = {
            #nesting_checks
            #drop_check
            #unchanged
            #visibility struct #view #view_generics #view_body
            #debug
            #cursor_items
            #prefab

            #[automatically_derived]
            unsafe impl #parameters ::sheaf_ecs::Bundle for #this #bounds {
                const SHAPE: &'static #private::Shape = &#private::Shape::nested(const {
                    &#private::Shape::all(&[
                        #(#parts::SHAPE,)*
                        #(const { &#private::Shape::member::<#members>() },)*
                        #(#marks,)*
                    ])
                });
                type Cursor = #cursor<#arguments>;
                type View<'__w, __M: #private::Mode> = #view<'__w, __M, #arguments>;

                #[inline(always)]
                unsafe fn view<'__w, __M: #private::Fetch>(cursor: &Self::Cursor, at: #private::At) -> Self::View<'__w, __M> {
                    unsafe { #view { #(#names: #parts::view::<__M>(&#paths, at)),* #filler } }
                }

                #[inline(always)]
                fn lend<'__a, __M: #private::Lend>(view: &'__a mut Self::View<'_, __M>) -> Self::View<'__a, __M::Lent> {
                    #view { #(#names: #parts::lend::<__M>(&mut view.#names)),* #filler }
                }

                #[inline(always)]
                fn presence(__this: &Self) -> u64 {
                    let (mut bits, mut used) = (0, 0);
                    #(
                        bits |= #parts::presence(&__this.#names).unbounded_shl(used);
                        used += const { #parts::SHAPE.options() };
                    )*
                    bits
                }

                #[inline(always)]
                fn put(__this: Self, sink: &mut impl #private::Sink) {
                    #(#parts::put(__this.#names, sink);)*
                }

                #[inline(always)]
                unsafe fn take(cursor: &Self::Cursor, at: #private::At, taken: &mut #private::Taken) -> Self {
                    unsafe { Self { #(#names: #parts::take(&#paths, at, taken)),* } }
                }

                fn prefabs(list: &mut ::std::vec::Vec<#private::BundlePrefab>) {
                    #list_own
                    #(#parts::prefabs(list);)*
                }
            }
        };
    })
}

/// Nests any number of types into pairs, and lists the path to each, starting from `root`.
fn pair_up(types: &[TokenStream], root: TokenStream, paths: &mut Vec<TokenStream>) -> TokenStream {
    if let [only] = types {
        paths.push(root);
        return only.clone();
    }
    let (left, right) = types.split_at(types.len() / 2);
    let (left, right) =
        (pair_up(left, quote!(#root.0), paths), pair_up(right, quote!(#root.1), paths));
    quote!((#left, #right))
}

/// A cursor of the bundle's own, so that a public bundle can have private components.
fn wrap_cursor(
    visibility: &syn::Visibility,
    name: &Ident,
    inner: &TokenStream,
    generics: &Generics,
) -> TokenStream {
    let (private, (parameters, arguments, bounds)) = (private(), generics.split_for_impl());
    let cursor = quote!(<#inner as #private::Cursor>);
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
        unsafe impl #parameters #private::Cursor for #name #arguments #bounds {
            const SPARSE: bool = #cursor::SPARSE;
            const SCREENS_DISABLED: bool = #cursor::SCREENS_DISABLED;

            #[inline(always)]
            fn resolve(storage: &#private::Storage) -> Self {
                Self(#cursor::resolve(storage))
            }

            #[inline(always)]
            fn bind(&mut self, table: &#private::Table) -> bool {
                #cursor::bind(&mut self.0, table)
            }

            #[inline(always)]
            fn bind_enabled(&mut self, listed: #private::Listed) -> bool {
                #cursor::bind_enabled(&mut self.0, listed)
            }

            #[inline(always)]
            unsafe fn lighten(&mut self) {
                unsafe { #cursor::lighten(&mut self.0) }
            }

            #[inline(always)]
            unsafe fn at_lanes(table: &#private::Table, lanes: &mut &[u16]) -> Self {
                Self(unsafe { #cursor::at_lanes(table, lanes) })
            }

            fn frozen(row: &#private::FrozenRow<'_>) -> (Self, bool) {
                let (inner, matches) = #cursor::frozen(row);
                (Self(inner), matches)
            }

            #[inline(always)]
            fn bind_parts(&mut self, table: &#private::Table) -> bool {
                #cursor::bind_parts(&mut self.0, table)
            }

            #[inline(always)]
            unsafe fn select<const __TICKS: bool>(&self, window: #private::Window, candidates: u64) -> u64 {
                unsafe { #cursor::select::<__TICKS>(&self.0, window, candidates) }
            }

            #[inline(always)]
            unsafe fn stamp(&self, rows: ::core::ops::Range<usize>, now: #private::Now) {
                unsafe { #cursor::stamp(&self.0, rows, now) }
            }

            #[inline(always)]
            fn each_lane(&mut self, bound: bool, visit: &mut impl #private::LaneVisitor) {
                #cursor::each_lane(&mut self.0, bound, visit)
            }
        }
    }
}

/// Shows a view as the bundle itself would be shown.
fn debug_view(bundle: &Ident, view: &Ident, fields: &Fields, generics: &Generics) -> TokenStream {
    let mut generics = generics.clone();
    for ty in fields.iter().map(|field| &field.ty) {
        let shown = parse_quote!(<#ty as ::sheaf_ecs::Bundle>::View<'__w, __M>: ::core::fmt::Debug);
        generics.make_where_clause().predicates.push(shown);
    }
    let (title, names) = (bundle.to_string(), fields.members());
    let labels = fields.members().map(|name| quote!(#name).to_string());
    let (parameters, arguments, bounds) = generics.split_for_impl();
    quote! {
        #[automatically_derived]
        impl #parameters ::core::fmt::Debug for #view #arguments #bounds {
            fn fmt(&self, f: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
                f.debug_struct(#title) #(.field(#labels, &self.#names))* .finish()
            }
        }
    }
}
