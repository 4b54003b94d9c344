//! `#[derive(Split)]`, which `#[component(soa)]` includes.

use proc_macro2::TokenStream;
use quote::{format_ident, quote, quote_spanned};
use syn::{Data, DeriveInput, Field, Fields, parse_quote};

use crate::options::{parse_flag, parse_options};
use crate::shared::{
    arguments, is_generic, mirror, prefixed, private, self_type, storable_generics, unchanged,
};

/// `attribute` is the one that holds the options of fields.
pub fn expand(input: &DeriveInput, attribute: &str) -> syn::Result<TokenStream> {
    let (fields, private, this) = (fields_of(input)?, private(), self_type(input));
    let mut generics = storable_generics(input)?;
    let copy_check = if generics.params.is_empty() {
        quote_spanned!(input.ident.span()=> const _: () = ::sheaf_ecs::__private::assert_splittable::<#this>();)
    } else {
        generics.make_where_clause().predicates.push(parse_quote!(#this: ::core::marker::Copy));
        let owned: Vec<syn::WherePredicate> = generics
            .type_params()
            .map(|syn::TypeParam { ident, .. }| parse_quote!(#ident: 'static))
            .collect();
        generics.make_where_clause().predicates.extend(owned);
        TokenStream::new()
    };

    // A field whose type depends on a parameter cannot be asked whether it splits.
    let (mut storage, mut counts) = (Vec::new(), Vec::new());
    for field in fields {
        let ty = &field.ty;
        if is_whole(field, attribute)? || is_generic(input, ty) {
            storage.push(quote!(<#private::Pick<false> as #private::Field<#ty>>));
            counts.push(quote!(1));
        } else {
            let splits = quote!(#private::Probe::<#ty>::SPLITS);
            let stored = quote!(<#private::Pick<{ #splits }> as #private::Field<#ty>>);
            counts.push(quote!(#stored::LANES));
            storage.push(stored);
        }
    }
    let firsts: Vec<_> = (0..counts.len())
        .map(|n| {
            let before = &counts[..n];
            quote!(0 #(+ #before)*)
        })
        .collect();
    let lanes = quote!(0 #(+ #counts)*);
    let members: Vec<_> = fields.members().collect();

    let (visibility, slices) = (&input.vis, format_ident!("__{}Slices", input.ident));
    let slice_generics =
        prefixed(&generics, parse_quote!('__a), parse_quote!(__B: #private::Borrow));
    let types = storage.iter().map(|stored| quote!(#stored::Slices<'__a, __B>));
    let body = mirror(fields, &slice_generics, types);
    let (arguments, (parameters, _, bounds)) = (arguments(&generics), generics.split_for_impl());
    let unchanged = unchanged(input, fields);
    Ok(quote! {
        #copy_check

        #[allow(dead_code, missing_docs, private_interfaces, unused_imports, unnameable_types)]
        const _: () = {
            use #private::Lacks as _;

            #unchanged

            #visibility struct #slices #slice_generics #body

            #[automatically_derived]
            unsafe impl #parameters ::sheaf_ecs::Split for #this #bounds {
                type Pointers = [*mut u8; #lanes];
                type Slices<'__a, __B: #private::Borrow> = #slices<'__a, __B, #arguments>;
                const LANES: usize = #lanes;
                const NULL: Self::Pointers = [::core::ptr::null_mut(); #lanes];

                #[inline(always)]
                fn each_lane(offset: usize, visit: &mut impl FnMut(#private::LaneLayout)) {
                    #(#storage::each_lane(offset + ::core::mem::offset_of!(Self, #members), visit);)*
                }

                #[inline(always)]
                unsafe fn gather(lanes: &[*mut u8], row: usize) -> Self {
                    unsafe { Self { #(#members: #storage::gather(&lanes[#firsts..], row)),* } }
                }

                #[inline(always)]
                unsafe fn scatter(self, lanes: &[*mut u8], row: usize) {
                    unsafe { #(#storage::scatter(self.#members, &lanes[#firsts..], row);)* }
                }

                #[inline(always)]
                unsafe fn slices<'__a, __B: #private::Borrow>(
                    lanes: &[*mut u8],
                    row: usize,
                    len: usize,
                ) -> Self::Slices<'__a, __B> {
                    unsafe { #slices { #(#members: #storage::slices::<__B>(&lanes[#firsts..], row, len)),* } }
                }
            }
        };
    })
}

fn is_whole(field: &Field, attribute: &str) -> syn::Result<bool> {
    let mut whole = None;
    parse_options(&field.attrs, attribute, "`whole`", |option| {
        parse_flag(option, [("whole", &mut whole)])
    })?;
    Ok(whole.is_some())
}

fn fields_of(input: &DeriveInput) -> syn::Result<&Fields> {
    let what = match &input.data {
        Data::Struct(data) if !data.fields.is_empty() => return Ok(&data.fields),
        Data::Struct(_) => "it has no fields",
        _ => "it is not a struct",
    };
    let name = &input.ident;
    let message = format!(
        "`{name}` cannot be split into a column per field, because {what}\n\
         help: leave out `soa` to store it whole"
    );
    Err(syn::Error::new(name.span(), message))
}
