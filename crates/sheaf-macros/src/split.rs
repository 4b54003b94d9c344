//! `#[derive(Split)]`, which `#[component(soa)]` includes.

use proc_macro2::TokenStream;
use quote::{format_ident, quote, quote_spanned};
use syn::{Data, DeriveInput, Field, Fields, Member, parse_quote};

use crate::hygiene::at;
use crate::options::{parse_flag, parse_options};
use crate::shared::{
    arguments, is_generic, members, mirror, prefixed, self_type, storable_generics, unchanged,
};

/// Implements `Split`. `attribute` is the one that holds the options of fields.
pub fn implement(input: &DeriveInput, attribute: &str) -> syn::Result<TokenStream> {
    let fields = fields_of(input)?;
    let this = self_type(input);
    let mut generics = storable_generics(input)?;
    let copy_check = if generics.params.is_empty() {
        quote_spanned!(at(&input.ident)=> const _: () = __plumbing::assert_splittable::<#this>();)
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
    let mut storage = Vec::new();
    let mut counts = Vec::new();
    for field in fields {
        let ty = &field.ty;
        if is_whole(field, attribute)? || is_generic(input, ty) {
            storage.push(quote!(<__plumbing::Pick<false> as __plumbing::Field<#ty>>));
            counts.push(quote!(1));
        } else {
            let splits = quote!(__plumbing::Probe::<#ty>::SPLITS);
            let stored = quote!(<__plumbing::Pick<{ #splits }> as __plumbing::Field<#ty>>);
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
    let members: Vec<_> = members(fields).collect();

    let visibility = &input.vis;
    let slices = format_ident!("__{}Slices", input.ident);
    let slice_generics =
        prefixed(&generics, parse_quote!('__a), parse_quote!(__B: __plumbing::Borrow));
    let types = storage.iter().map(|stored| quote!(#stored::Slices<'__a, __B>));
    let body = mirror(fields, &slice_generics, types);
    let arguments = arguments(&generics);
    let (parameters, _, bounds) = generics.split_for_impl();
    let unchanged = unchanged(input, fields);
    let offsets = members.iter().map(offset_of);
    let usize = quote!(::core::primitive::usize);
    let pointer = quote!(*mut ::core::primitive::u8);
    Ok(quote! {
        use __plumbing::Lacks as _;

        #copy_check
        #unchanged

        #visibility struct #slices #slice_generics #body

        #[automatically_derived]
        unsafe impl #parameters __sheaf::Split for #this #bounds {
            type Pointers = [#pointer; #lanes];
            type Slices<'__a, __B: __plumbing::Borrow> = #slices<'__a, __B, #arguments>;
            const LANES: #usize = #lanes;
            const NULL: Self::Pointers = [::core::ptr::null_mut(); #lanes];

            #[inline(always)]
            fn each_lane(__offset: #usize, __visit: &mut impl ::core::ops::FnMut(__plumbing::LaneLayout)) {
                #(#storage::each_lane(__offset + #offsets, __visit);)*
            }

            #[inline(always)]
            unsafe fn gather(__lanes: &[#pointer], __row: #usize) -> Self {
                unsafe { Self { #(#members: #storage::gather(&__lanes[#firsts..], __row)),* } }
            }

            #[inline(always)]
            unsafe fn scatter(self, __lanes: &[#pointer], __row: #usize) {
                unsafe { #(#storage::scatter(self.#members, &__lanes[#firsts..], __row);)* }
            }

            #[inline(always)]
            unsafe fn slices<'__a, __B: __plumbing::Borrow>(
                __lanes: &[#pointer],
                __row: #usize,
                __len: #usize,
            ) -> Self::Slices<'__a, __B> {
                unsafe {
                    #slices { #(#members: #storage::slices::<__B>(&__lanes[#firsts..], __row, __len)),* }
                }
            }
        }
    })
}

/// As `offset_of!`, which would warn of a deprecated field, since it is a macro of its own.
fn offset_of(member: &Member) -> TokenStream {
    // The field lies within `__whole`, and only its address is taken.
    quote!(const {
        let __whole = ::core::mem::MaybeUninit::<Self>::uninit();
        let __start = __whole.as_ptr();
        unsafe { <*const _>::byte_offset_from_unsigned(&raw const (*__start).#member, __start) }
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
