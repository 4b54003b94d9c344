//! Emits the methods that encode, decode and reach into a value.

use proc_macro2::TokenStream;
use quote::quote;

use super::model::{Case, Field, Model};

pub(super) fn methods(model: &Model) -> TokenStream {
    let coding = if model.is_enum { enum_coding(model) } else { struct_coding(&model.cases[0]) };
    let (entities, parts) = (entities(model), parts(model));
    quote!(#coding #entities #parts)
}

fn encode_fields(case: &Case) -> TokenStream {
    let (codecs, fields): (Vec<_>, Vec<_>) = case.kept().map(|f| (f.codec(), f.borrow())).unzip();
    quote!(#(#codecs::encode(#fields, __out)?;)* __data::Outcome::Ok(()))
}

fn decode_fields(case: &Case) -> TokenStream {
    let value = case.construct(|field| {
        let codec = field.codec();
        quote!(#codec::decode(__input)?)
    });
    quote!(__data::Outcome::Ok(#value))
}

fn struct_coding(case: &Case) -> TokenStream {
    let (encode, decode) = (encode_fields(case), decode_fields(case));
    let fixed = case.kept().all(|field| !field.options.serde).then(|| fixed_coding(case));
    let places = places(case);
    quote! {
        #places

        #[inline]
        fn encode(&self, __out: &mut __data::Encoder) -> __data::Outcome {
            __out.composite(self, |__out| { #encode })
        }

        #[inline]
        fn decode(__input: &mut __data::Decoder<'_>) -> __data::Outcome<Self> {
            __input.composite(|__input| #decode)
        }

        #fixed
    }
}

/// Where a struct's fields lie. A later attribute cannot change the type of a field unnoticed, since
/// pointers are not coerced. Nor can it take a field away or make the struct a union: `encode` and
/// `decode` would not compile. And `decode` already makes a value of any values of these fields.
fn places(case: &Case) -> Option<TokenStream> {
    let fields = || case.kept().filter(|field| !field.options.serde);
    let (names, members): (Vec<_>, Vec<_>) = fields().map(|f| (&f.name, &f.member)).unzip();
    let codecs = fields().map(Field::codec);
    (!names.is_empty()).then(|| {
        quote! {
            const PLACES: __data::Places<Self> = unsafe {
                __data::Places::<Self>::of_fields(|__start, __lister| {
                    #(__lister.field(#names, #codecs::PLACES, &raw const (*__start).#members);)*
                })
            };
        }
    })
}

/// The bulk path, which is used if every field turns out to have a fixed size.
fn fixed_coding(case: &Case) -> TokenStream {
    let (codecs, fields): (Vec<_>, Vec<_>) = case.kept().map(|f| (f.codec(), f.borrow())).unzip();
    let take = case.construct(|field| {
        let codec = field.codec();
        quote!(#codec::take(__data::fixed::next(&mut __bytes, #codec::SIZE)))
    });
    quote! {
        const SIZE: __Option<::core::primitive::usize> = __data::fixed::sum(&[#(#codecs::SIZE),*]);

        #[inline(always)]
        fn put(&self, mut __bytes: &mut [::core::primitive::u8], __hashing: ::core::primitive::bool) {
            #(#codecs::put(#fields, __data::fixed::next_mut(&mut __bytes, #codecs::SIZE), __hashing);)*
        }

        #[inline(always)]
        fn valid(mut __bytes: &[::core::primitive::u8]) -> ::core::primitive::bool {
            true #(&& #codecs::valid(__data::fixed::next(&mut __bytes, #codecs::SIZE)))*
        }

        #[inline(always)]
        fn take(mut __bytes: &[::core::primitive::u8]) -> Self {
            #take
        }
    }
}

fn enum_coding(model: &Model) -> TokenStream {
    let encode = model.dispatch(|index, case| {
        let fields = encode_fields(case);
        quote!(__out.count(#index); #fields)
    });
    let position = model.dispatch(|index, _| quote!(#index));
    let (indexes, decodes) = (0..model.cases.len(), model.cases.iter().map(decode_fields));
    quote! {
        #[inline]
        fn encode(&self, __out: &mut __data::Encoder) -> __data::Outcome {
            __out.nested(|__out| #encode)
        }

        #[inline]
        fn decode(__input: &mut __data::Decoder<'_>) -> __data::Outcome<Self> {
            __input.nested(|__input| match __input.count()? {
                #(#indexes => #decodes,)*
                _ => __input.invalid(),
            })
        }

        #[inline]
        fn variant_index(&self) -> ::core::primitive::usize {
            #position
        }
    }
}

fn entities(model: &Model) -> TokenStream {
    let codecs = model.fields().filter(|field| !field.options.skip).map(Field::codec);
    let visit = model.dispatch(|_, case| {
        let (codecs, fields): (Vec<_>, Vec<_>) =
            case.kept().map(|f| (f.codec(), f.borrow())).unzip();
        quote!(#(#codecs::visit_entities(#fields, __visit);)*)
    });
    let remap = model.dispatch(|_, case| {
        let calls = case.kept().map(|field| field.call_mut(quote!(remap_entities), quote!(__map)));
        quote!(#(#calls?;)* __data::Outcome::Ok(()))
    });
    quote! {
        const ENTITIES: ::core::primitive::bool = false #(|| #codecs::ENTITIES)*;

        #[inline]
        fn visit_entities(&self, __visit: __data::Visit<'_>) {
            #visit
        }

        #[inline]
        fn remap_entities(&mut self, __map: __data::Remap<'_>) -> __data::Outcome {
            #remap
        }
    }
}

fn parts(model: &Model) -> TokenStream {
    if model.fields().all(|field| field.options.skip) {
        return TokenStream::new();
    }
    let select = |lend: fn(&Field) -> TokenStream| {
        model.dispatch(|_, case| {
            let (indexes, calls) = (0..case.kept().count(), case.kept().map(lend));
            quote!(match __at {
                #(__data::Access::Index(#indexes) => __Option::Some(#calls),)*
                _ => __Option::None,
            })
        })
    };
    let shared = select(|field| {
        let (codec, field) = (field.codec(), field.borrow());
        quote!(#codec::lend(#field, __to))
    });
    let exclusive = select(|field| field.call_mut(quote!(lend_mut), quote!(__to)));
    quote! {
        #[inline]
        fn lend_part(
            &self,
            __at: __data::Access<'_>,
            __to: __data::Lend<'_>,
        ) -> __Option<__data::Outcome> {
            #shared
        }

        #[inline]
        fn lend_part_mut(
            &mut self,
            __at: __data::Access<'_>,
            __to: __data::LendMut<'_>,
        ) -> __Option<__data::Outcome> {
            #exclusive
        }
    }
}
