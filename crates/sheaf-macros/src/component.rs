//! `#[derive(Component)]`.

use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::parse::{Parse, ParseStream};
use syn::{Data, DeriveInput, Expr, Token, Type, parse_quote};

use crate::compose::mixin;
use crate::hygiene::{at, enclose};
use crate::options::{CommonOptions, parse_flag, parse_options};
use crate::shared::{
    is_generic, is_named, members, mentions, registration, self_type, storable, storable_generics,
};
use crate::split;

#[derive(Default)]
struct Options {
    common: CommonOptions,
    soa: Option<Span>,
    sparse: Option<Span>,
    tracked: Option<Span>,
    mixable: Option<Span>,
    requires: Vec<Requirement>,
    /// The function of each of [`HOOKS`].
    hooks: [Option<Expr>; 4],
}

const HOOKS: [&str; 4] = ["on_add", "on_set", "on_replace", "on_remove"];

impl Options {
    fn of(input: &DeriveInput) -> syn::Result<Self> {
        let mut options = Self::default();
        let known = "`soa`, `sparse`, `tracked`, `requires`, `on_add`, `on_set`, `on_replace`, `on_remove`, `mixable`, `transient`, `single_version`, `no_checksum`, `name`, `clone`, `default` and `data`";
        parse_options(&input.attrs, "component", known, |option| {
            if option.path.is_ident("requires") {
                let list;
                syn::parenthesized!(list in option.input);
                options.requires.extend(list.parse_terminated(Requirement::parse, Token![,])?);
                return Ok(true);
            }
            if let Some(hook) = HOOKS.iter().position(|name| option.path.is_ident(name)) {
                return match options.hooks[hook].replace(option.value()?.parse()?) {
                    Some(_) => Err(option.error(format!("`{}` is given twice", HOOKS[hook]))),
                    None => Ok(true),
                };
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

    /// The `HOOKS` constant, if there are any.
    fn hooks(&self) -> Option<TokenStream> {
        self.hooks.iter().flatten().next()?;
        let [on_add, on_set, on_replace, on_remove] =
            self.hooks.each_ref().map(|hook| match hook {
                Some(function) => quote!(::core::option::Option::Some(#function)),
                None => quote!(::core::option::Option::None),
            });
        Some(quote! {
            const HOOKS: ::core::option::Option<&'static __plumbing::ErasedHooks> =
                ::core::option::Option::Some(&__plumbing::Hooks {
                    on_add: #on_add,
                    on_set: #on_set,
                    on_replace: #on_replace,
                    on_remove: #on_remove,
                });
        })
    }

    fn is_sparse(&self) -> bool {
        self.sparse.or(self.common.transient).is_some()
    }
}

/// `Type` or `Type = expression`.
struct Requirement(Type, Option<Expr>);

impl Requirement {
    /// What a required type that depends on the component's parameters asks of their arguments.
    fn bounds(&self, input: &DeriveInput) -> Vec<syn::WherePredicate> {
        let Self(ty, value) = self;
        let names_self = mentions(ty, &|name| name == "Self") && !input.generics.params.is_empty();
        if !names_self && !is_generic(input, ty) {
            return Vec::new();
        }
        // A bound of `Component` would overflow for types that require each other.
        let default = value.is_none().then(|| parse_quote!(#ty: ::core::default::Default));
        default.into_iter().chain([storable(ty)]).collect()
    }
}

impl Parse for Requirement {
    fn parse(input: ParseStream) -> syn::Result<Self> {
        let ty = input.parse()?;
        let value = input.parse::<Option<Token![=]>>()?.map(|_| input.parse()).transpose()?;
        Ok(Self(ty, value))
    }
}

pub fn expand(input: &DeriveInput) -> syn::Result<TokenStream> {
    let options = Options::of(input)?;
    let this = self_type(input);
    let mut generics = storable_generics(input)?;
    options.common.bound(input, &mut generics);
    let split = options.soa.map(|_| split::implement(input, "component")).transpose()?;
    if split.is_some() && !generics.params.is_empty() {
        generics.make_where_clause().predicates.push(parse_quote!(#this: ::core::marker::Copy));
    }
    generics
        .make_where_clause()
        .predicates
        .extend(options.requires.iter().flat_map(|one| one.bounds(input)));
    let layout = match options.soa {
        Some(_) => quote!(Soa),
        None if options.is_sparse() => quote!(Sparse),
        None => quote!(Dense),
    };
    let tracking = if options.tracked.is_some() { quote!(WithTicks) } else { quote!(WithoutTicks) };
    let requirements = options.requires.iter().map(|Requirement(ty, value)| {
        let make = match value {
            Some(value) => quote!(|| #value),
            None => quote_spanned!(at(ty)=> <#ty as __plumbing::HasDefault>::make),
        };
        let is_stated = value.is_some();
        quote!(__list.add::<#ty>(#make, #is_stated);)
    });
    let has_requirements = !options.requires.is_empty();
    let abilities = options.common.abilities(input);
    let hooks = options.hooks();
    let only_value = only_value(input);
    let registration = registration(input);
    let (parameters, _, bounds) = generics.split_for_impl();
    let constant = only_value.as_ref().map(|value| {
        quote! {
            const CONSTANT: ::core::option::Option<__plumbing::Constant<Self>> =
                ::core::option::Option::Some(__plumbing::Constant::of(#value));
        }
    });
    let tag = only_value.map(|value| {
        quote! {
            #[automatically_derived]
            impl #parameters __sheaf::Tag for #this #bounds {
                #[inline(always)]
                fn make() -> Self {
                    #value
                }
            }
        }
    });
    let source = mixin::source(input, options.mixable)?;
    let implementation = quote! {
        #[automatically_derived]
        impl #parameters __sheaf::Component for #this #bounds {
            type Layout = __plumbing::#layout;
            type Tracking = __plumbing::#tracking;
            #abilities
            #constant
            #hooks

            const HAS_REQUIREMENTS: __plumbing::Bool = #has_requirements;

            fn requirements(__list: &mut __plumbing::Requirements) {
                #(#requirements)*
            }
        }

        #split
        #tag
        #registration
    };
    Ok(enclose(input, implementation)?.into_iter().chain(source).collect())
}

/// The one value of a struct without data.
fn only_value(input: &DeriveInput) -> Option<TokenStream> {
    let Data::Struct(data) = &input.data else { return None };
    let is_tag = data.fields.iter().all(|field| is_named(&field.ty, "PhantomData"));
    let members = members(&data.fields);
    is_tag.then(|| quote!(Self { #(#members: ::core::marker::PhantomData),* }))
}
