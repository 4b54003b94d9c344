//! `#[derive(Component)]`.

use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::parse::{Parse, ParseStream};
use syn::spanned::Spanned;
use syn::{Data, DeriveInput, Expr, Token, Type, parse_quote};

use crate::compose::mixin;
use crate::options::{CommonOptions, parse_flag, parse_options};
use crate::shared::{is_named, private, registration, self_type, storable_generics};
use crate::split;

#[derive(Default)]
struct Options {
    common: CommonOptions,
    soa: Option<Span>,
    sparse: Option<Span>,
    tracked: Option<Span>,
    mixable: Option<Span>,
    requires: Vec<Requirement>,
}

impl Options {
    fn of(input: &DeriveInput) -> syn::Result<Self> {
        let mut options = Self::default();
        let known = "`soa`, `sparse`, `tracked`, `requires`, `mixable`, `transient`, `single_version`, `name`, `clone`, `default` and `data`";
        parse_options(&input.attrs, "component", known, |option| {
            if option.path.is_ident("requires") {
                let list;
                syn::parenthesized!(list in option.input);
                options.requires.extend(list.parse_terminated(Requirement::parse, Token![,])?);
                return Ok(true);
            }
            let flags = [
                ("soa", &mut options.soa),
                ("sparse", &mut options.sparse),
                ("tracked", &mut options.tracked),
                ("mixable", &mut options.mixable),
            ];
            Ok(parse_flag(option, flags)? || options.common.parse(option)?)
        })?;
        match options.soa {
            Some(soa) if options.is_sparse() => {
                let message = "a `sparse` or `transient` component is stored whole, so it cannot be `soa`\n\
                               help: keep one of the options";
                Err(syn::Error::new(soa, message))
            }
            _ => Ok(options),
        }
    }

    fn is_sparse(&self) -> bool {
        self.sparse.or(self.common.transient).is_some()
    }
}

/// `Type` or `Type = expression`.
struct Requirement(Type, Option<Expr>);

impl Parse for Requirement {
    fn parse(input: ParseStream) -> syn::Result<Self> {
        let ty = input.parse()?;
        let value = input.parse::<Option<Token![=]>>()?.map(|_| input.parse()).transpose()?;
        Ok(Self(ty, value))
    }
}

pub fn expand(input: &DeriveInput) -> syn::Result<TokenStream> {
    let (options, private, this) = (Options::of(input)?, private(), self_type(input));
    let mut generics = storable_generics(input)?;
    options.common.bound(input, &mut generics);
    let split = options.soa.map(|_| split::expand(input, "component")).transpose()?;
    if split.is_some() && !generics.params.is_empty() {
        generics.make_where_clause().predicates.push(parse_quote!(#this: ::core::marker::Copy));
    }
    let layout = match options.soa {
        Some(_) => quote!(Soa),
        None if options.is_sparse() => quote!(Sparse),
        None => quote!(Dense),
    };
    let tracking = if options.tracked.is_some() { quote!(WithTicks) } else { quote!(WithoutTicks) };
    let requirements = options.requires.iter().map(|Requirement(ty, value)| {
        let make = match value {
            Some(value) => quote!(|| #value),
            None => quote_spanned!(ty.span()=> <#ty as ::sheaf_ecs::__private::HasDefault>::make),
        };
        quote!(_list.add::<#ty>(#make);)
    });
    let (abilities, only_value) = (options.common.abilities(input), only_value(input));
    let (registration, (parameters, _, bounds)) = (registration(input), generics.split_for_impl());
    let constant = only_value.as_ref().map(|value| {
        quote! {
            const CONSTANT: ::core::option::Option<#private::Constant<Self>> =
                ::core::option::Option::Some(#private::Constant::of(#value));
        }
    });
    let tag = only_value.map(|value| {
        quote! {
            #[automatically_derived]
            impl #parameters ::sheaf_ecs::Tag for #this #bounds {
                #[inline(always)]
                fn make() -> Self {
                    #value
                }
            }
        }
    });
    let source = mixin::source(input, options.mixable)?;
    Ok(quote! {
        #[automatically_derived]
        impl #parameters ::sheaf_ecs::Component for #this #bounds {
            type Layout = #private::#layout;
            type Tracking = #private::#tracking;
            #abilities
            #constant

            fn requirements(_list: &mut #private::Requirements) {
                #(#requirements)*
            }
        }

        #split
        #tag
        #source
        #registration
    })
}

/// The one value of a struct without data.
fn only_value(input: &DeriveInput) -> Option<TokenStream> {
    let Data::Struct(data) = &input.data else { return None };
    let is_tag = data.fields.iter().all(|field| is_named(&field.ty, "PhantomData"));
    let members = data.fields.members();
    is_tag.then(|| quote!(Self { #(#members: ::core::marker::PhantomData),* }))
}
