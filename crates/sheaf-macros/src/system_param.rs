//! `#[derive(SystemParam)]`.

use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::{
    Data, DeriveInput, Fields, Generics, Lifetime, PredicateType, Type, TypeParamBound,
    WherePredicate, parse_quote,
};

use crate::hygiene::{at, enclose, rename_lifetimes, replace};
use crate::shared::{arguments, bare, is_named, label, members, mentions, option_of, parts_of};

pub fn expand(input: &DeriveInput) -> syn::Result<TokenStream> {
    let Data::Struct(data) = &input.data else {
        let message = "a system parameter is a struct whose fields are system parameters";
        return Err(syn::Error::new(input.ident.span(), message));
    };
    let lending = Lending::of(&input.generics, &data.fields)?;
    let declare = data.fields.iter().zip(members(&data.fields)).map(|(field, member)| {
        let ty = &field.ty;
        let label = label(&member);
        quote_spanned!(at(ty)=> field::<#ty>(#label))
    });
    let types = data.fields.iter().map(|field| &field.ty);
    let lent = types.clone().map(|ty| lending.fetched_as(ty));
    let marking = types.clone();
    let members = members(&data.fields);

    let name = &input.ident;
    let generics = lending.bounded(&input.generics);
    let (parameters, own_arguments, bounds) = generics.split_for_impl();
    let lifetime = lending.own.map(|_| quote!('__fetched,));
    let arguments = lending.lend(arguments(&generics));
    let implementation = quote! {
        #[automatically_derived]
        unsafe impl #parameters __sheaf::SystemParam for #name #own_arguments #bounds {
            type Item<'__fetched> = #name<#lifetime #arguments>;
            type State = __plumbing::Fields;

            fn declare(__access: &mut __plumbing::Access) {
                #(__access.#declare;)*
            }

            fn prepare(__setup: &mut __plumbing::Setup<'_>) -> Self::State {
                <__plumbing::Fields as ::core::default::Default>::default()
                    #(.and::<#types>(__setup))*
            }

            #[inline]
            unsafe fn fetch<'__fetched>(
                __state: &'__fetched mut Self::State,
                __context: __plumbing::Context<'__fetched>,
            ) -> __sheaf::Result<Self::Item<'__fetched>> {
                let mut __fields = __state.lend(__context);
                ::core::result::Result::Ok(#name {
                    #(#members: unsafe { __fields.fetch::<#lent>() }?),*
                })
            }

            const MARKS_ROW: __plumbing::Bool = {
                use __plumbing::NoParam as _;
                false #(|| __plumbing::FieldType::<#marking>::MARKS_ROW)*
            };

            #[inline]
            unsafe fn probe(__state: &mut Self::State, __context: __plumbing::Context<'_>) -> __sheaf::Result<()> {
                unsafe { __state.probe(__context) }
            }
        }
    };
    enclose(input, implementation)
}

/// The generic parameters that hold the borrow of the world, and so differ in the type that is lent.
struct Lending<'a> {
    own: Option<&'a Lifetime>,
    /// The type parameters that stand for system parameters.
    inner: Vec<&'a Ident>,
}

impl<'a> Lending<'a> {
    fn of(generics: &'a Generics, fields: &Fields) -> syn::Result<Self> {
        let mut lifetimes = generics.lifetimes().map(|parameter| &parameter.lifetime);
        let own = lifetimes.next();
        if let Some(second) = lifetimes.next() {
            let message = "a system parameter has one lifetime, that of the world\n\
                           help: use the first in every field";
            return Err(syn::Error::new_spanned(second, message));
        }
        let is_inner = |&name: &&Ident| {
            let is_it = |ty: &Type| matches!(ty, Type::Path(ty) if ty.path.is_ident(name));
            let has_bound = |test: fn(&TypeParamBound) -> bool| {
                let mut own = predicates(generics).filter(|one| is_it(&one.bounded_ty));
                own.any(|one| one.bounds.iter().any(test))
            };
            let is_field = fields.iter().flat_map(|field| parts_of(&field.ty)).any(is_it);
            is_field || (has_bound(is_system_param) && !has_bound(is_static))
        };
        let inner = generics.type_params().map(|parameter| &parameter.ident).filter(is_inner);
        Ok(Self { own, inner: inner.collect() })
    }

    /// The parameter whose `Item` is the type of this field in the struct that is lent.
    fn fetched_as(&self, ty: &Type) -> TokenStream {
        if let Some(inner) = option_of(ty) {
            let inner = self.fetched_as(inner);
            quote!(::core::option::Option<#inner>)
        } else if let Type::Tuple(tuple) = bare(ty) {
            let parts = tuple.elems.iter().map(|part| self.fetched_as(part));
            quote!((#(#parts,)*))
        } else if is_named(ty, "ParamSet") || is_named(ty, "PhantomData") {
            // Unlike the others, these two keep their type arguments in their `Item`.
            self.lend(ty.to_token_stream())
        } else {
            rename_lifetimes(ty.to_token_stream(), self.own.as_slice(), "__fetched")
        }
    }

    /// The tokens as they read for the struct that is lent.
    fn lend(&self, tokens: TokenStream) -> TokenStream {
        replace(rename_lifetimes(tokens, self.own.as_slice(), "__fetched"), &|name| {
            let item = || quote!(<#name as __sheaf::SystemParam>::Item<'__fetched>);
            self.inner.contains(&name).then(item)
        })
    }

    /// The generics, with the bounds under which the struct that is lent meets its own.
    fn bounded(&self, generics: &Generics) -> Generics {
        let mut bounded = generics.clone();
        let added = &mut bounded.make_where_clause().predicates;
        for name in &self.inner {
            added.push(parse_quote!(#name: __sheaf::SystemParam));
        }
        let changes = |name: &Ident| {
            self.inner.contains(&name) || self.own.is_some_and(|own| own.ident == *name)
        };
        for predicate in predicates(generics).filter(|one| mentions(one, &changes)) {
            let lifetimes = predicate.lifetimes.iter().flat_map(|list| &list.lifetimes);
            let ty = self.lend(predicate.bounded_ty.to_token_stream());
            let bounds = predicate.bounds.iter().filter(|bound| !is_relaxed(bound));
            let bounds = self.lend(quote!(#(#bounds)+*));
            added.push(parse_quote!(for<'__fetched, #(#lifetimes),*> #ty: #bounds));
        }
        bounded
    }
}

/// The bounds on types, which `hygiene::prepare` has gathered in the `where` clause.
fn predicates(generics: &Generics) -> impl Iterator<Item = &PredicateType> {
    let all = generics.where_clause.iter().flat_map(|clause| &clause.predicates);
    all.filter_map(|predicate| match predicate {
        WherePredicate::Type(predicate) => Some(predicate),
        _ => None,
    })
}

fn is_system_param(bound: &TypeParamBound) -> bool {
    let TypeParamBound::Trait(bound) = bound else { return false };
    bound.path.segments.last().is_some_and(|last| last.ident == "SystemParam")
}

fn is_static(bound: &TypeParamBound) -> bool {
    matches!(bound, TypeParamBound::Lifetime(lifetime) if lifetime.ident == "static")
}

fn is_relaxed(bound: &TypeParamBound) -> bool {
    matches!(bound, TypeParamBound::Trait(bound) if bound.maybe.is_some())
}
