//! Pieces that several derives emit.

use proc_macro2::{Ident, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::{DeriveInput, Fields, Generics, Type, parse_quote};

/// The module that holds the macros' plumbing.
pub fn private() -> TokenStream {
    quote!(::sheaf_ecs::__private)
}

/// The type with its generic arguments, for use where `Self` means something else.
pub fn self_type(input: &DeriveInput) -> TokenStream {
    let (name, (_, arguments, _)) = (&input.ident, input.generics.split_for_impl());
    quote!(#name #arguments)
}

/// The input's generics, limited to the arguments with which a world can hold the type.
pub fn storable_generics(input: &DeriveInput) -> syn::Result<Generics> {
    if let Some(lifetime) = input.generics.lifetimes().next() {
        let message = "a world owns what it stores, so this type cannot borrow\n\
                       help: own the data, or use `&'static`";
        return Err(syn::Error::new_spanned(lifetime, message));
    }
    let mut generics = input.generics.clone();
    if !generics.params.is_empty() {
        let this = self_type(input);
        let storable = parse_quote!(#this: ::core::marker::Send + ::core::marker::Sync + 'static);
        generics.make_where_clause().predicates.push(storable);
    }
    Ok(generics)
}

/// Lets `register_all` find the type, unless it is generic.
pub fn registration(input: &DeriveInput) -> Option<TokenStream> {
    let (name, private) = (&input.ident, private());
    input.generics.params.is_empty().then(|| {
        quote! {
            #private::inventory::submit!({
                #[allow(unused_imports)]
                use #private::Unregistrable as _;
                #private::Probe::<#name>::REGISTRATION
            });
        }
    })
}

/// Whether the last segment of the type's path is `name`.
pub fn is_named(ty: &Type, name: impl ToString) -> bool {
    last_segment(ty).is_some_and(|segment| segment.ident == name.to_string())
}

pub fn last_segment(ty: &Type) -> Option<&syn::PathSegment> {
    match ty {
        Type::Path(path) => path.path.segments.last(),
        Type::Group(group) => last_segment(&group.elem),
        Type::Paren(inner) => last_segment(&inner.elem),
        _ => None,
    }
}

/// Whether the tokens include an identifier that passes `test`.
pub fn mentions(tokens: impl ToTokens, test: &dyn Fn(&Ident) -> bool) -> bool {
    tokens.into_token_stream().into_iter().any(|token| match token {
        TokenTree::Ident(ident) => test(&ident),
        TokenTree::Group(group) => mentions(group.stream(), test),
        _ => false,
    })
}

/// Whether `ty` mentions one of the input's type or const parameters.
pub fn is_generic(input: &DeriveInput, ty: &Type) -> bool {
    let names = arguments(&input.generics);
    mentions(ty, &|ident| mentions(&names, &|name| name == ident))
}

pub fn is_packed(input: &DeriveInput) -> bool {
    let mut reprs = input.attrs.iter().filter(|attribute| attribute.path().is_ident("repr"));
    reprs.any(|repr| mentions(&repr.meta, &|ident| ident == "packed"))
}

/// The body of a struct like one with `fields`, with their names and visibility but other types.
pub fn mirror(
    fields: &Fields,
    generics: &Generics,
    types: impl Iterator<Item = TokenStream>,
) -> TokenStream {
    let bounds = &generics.where_clause;
    let mirrored = fields.iter().zip(types).map(|(field, ty)| {
        let (visibility, name) = (&field.vis, field.ident.iter());
        quote!(#visibility #(#name:)* #ty)
    });
    match fields {
        Fields::Named(_) => quote!(#bounds { #(#mirrored),* }),
        _ => quote!((#(#mirrored),*) #bounds;),
    }
}

/// Fails to compile unless the type is still a struct whose fields have the types that the derive
/// saw. An attribute below the derive can change it, and `unsafe` code would then go on to read a
/// union's field, or coerce a field to another type.
pub fn unchanged(input: &DeriveInput, fields: &Fields) -> TokenStream {
    let (this, (parameters, _, bounds)) = (self_type(input), input.generics.split_for_impl());
    let (members, types) = (fields.members(), fields.iter().map(|field| &field.ty));
    quote! {
        #[allow(clippy::all)]
        fn __unchanged #parameters (__whole: #this) -> (#(#types,)*) #bounds {
            // The parts of a tuple that has been made are not coerced.
            let __parts = (#(__whole.#members,)*);
            __parts
        }
    }
}

/// `generics` without defaults, after a lifetime and one more type parameter.
pub fn prefixed(
    generics: &Generics,
    lifetime: syn::Lifetime,
    parameter: syn::TypeParam,
) -> Generics {
    let (parameters, _, bounds) = generics.split_for_impl();
    let mut prefixed: Generics = parse_quote!(#parameters);
    prefixed.params.insert(0, syn::GenericParam::Type(parameter));
    prefixed.params.insert(0, syn::GenericParam::Lifetime(syn::LifetimeParam::new(lifetime)));
    prefixed.where_clause = bounds.cloned();
    prefixed
}

/// The names of the type and const parameters, each followed by a comma.
pub fn arguments(generics: &Generics) -> TokenStream {
    let names = generics.params.iter().filter_map(|parameter| match parameter {
        syn::GenericParam::Type(ty) => Some(&ty.ident),
        syn::GenericParam::Const(constant) => Some(&constant.ident),
        _ => None,
    });
    quote!(#(#names,)*)
}
