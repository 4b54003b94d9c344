//! Pieces that several derives emit.

use proc_macro2::{Ident, TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote};
use syn::ext::IdentExt;
use syn::{
    DeriveInput, Fields, GenericArgument, Generics, Index, Member, PathArguments, Type, parse_quote,
};

use crate::hygiene::at;

/// The type with its generic arguments, for use where `Self` means something else.
pub fn self_type(input: &DeriveInput) -> TokenStream {
    let name = &input.ident;
    let (_, arguments, _) = input.generics.split_for_impl();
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
        let storable = storable(&this);
        generics.make_where_clause().predicates.push(storable);
    }
    Ok(generics)
}

/// The bound that a type meets if a world can hold it.
pub fn storable(ty: &impl ToTokens) -> syn::WherePredicate {
    parse_quote!(#ty: ::core::marker::Sized + ::core::marker::Send + ::core::marker::Sync + 'static)
}

/// Lets `register_all` find the type, unless it is generic.
pub fn registration(input: &DeriveInput) -> Option<TokenStream> {
    let name = &input.ident;
    input.generics.params.is_empty().then(|| {
        quote! {
            __plumbing::inventory::submit!({
                use __plumbing::Unregistrable as _;
                __plumbing::Probe::<#name>::REGISTRATION
            });
        }
    })
}

/// How the output names each field.
pub fn members(fields: &Fields) -> impl Iterator<Item = Member> + Clone {
    fields.members().map(|member| match member {
        Member::Unnamed(Index { index, span }) => Member::Unnamed(Index { index, span: at(&span) }),
        named => named,
    })
}

/// The field's name or position as people read it, with no `r#`.
pub fn label(member: &Member) -> String {
    match member {
        Member::Named(name) => name.unraw().to_string(),
        Member::Unnamed(position) => position.index.to_string(),
    }
}

/// The name of the parameter that gives the field its value.
pub fn parameter_name(member: &Member) -> Ident {
    match member {
        Member::Named(name) => name.clone(),
        Member::Unnamed(Index { index, span }) => format_ident!("field_{index}", span = *span),
    }
}

/// Lets a constructor take more parameters than clippy likes, which it reports even in a macro's
/// output. A shorter constructor has no `allow`, so a `forbid` has none to reject.
pub fn allow_parameters(count: usize) -> Option<TokenStream> {
    (count > 7).then(|| quote!(#[allow(clippy::too_many_arguments)]))
}

/// An `impl` block for methods whose parameters are named by [`parameter_name`].
pub fn inherent_impl(input: &DeriveInput, fields: &Fields, items: TokenStream) -> TokenStream {
    let this = self_type(input);
    let (parameters, _, bounds) = input.generics.split_for_impl();
    let names = members(fields).map(|member| parameter_name(&member));
    // A parameter cannot have the name of a constant or a tuple struct that is in scope, but it can
    // have that of a function. So each name is made a function's first.
    quote! {
        const _: () = {
            use ::core::mem::{#(drop as #names),*};

            impl #parameters #this #bounds {
                #items
            }
        };
    }
}

/// The type without the parentheses, or the invisible group of a macro, that may surround it.
pub fn bare(ty: &Type) -> &Type {
    match ty {
        Type::Group(group) => bare(&group.elem),
        Type::Paren(inner) => bare(&inner.elem),
        other => other,
    }
}

/// Whether the last segment of the type's path is `name`.
pub fn is_named(ty: &Type, name: &str) -> bool {
    last_segment(ty).is_some_and(|segment| segment.ident == name)
}

fn last_segment(ty: &Type) -> Option<&syn::PathSegment> {
    let Type::Path(ty) = bare(ty) else { return None };
    ty.path.segments.last()
}

/// `T`, if the type is written `Option<T>`.
pub fn option_of(ty: &Type) -> Option<&Type> {
    argument_of(ty, "Option")
}

/// `T`, if the type is written `wrapper<T>`.
pub fn argument_of<'a>(ty: &'a Type, wrapper: &str) -> Option<&'a Type> {
    let segment = last_segment(ty).filter(|segment| segment.ident == wrapper)?;
    let PathArguments::AngleBracketed(list) = &segment.arguments else { return None };
    match list.args.first()? {
        GenericArgument::Type(inner) => Some(inner),
        _ => None,
    }
}

/// The types in `ty`, with `Option`s and tuples opened up.
pub fn parts_of(ty: &Type) -> Vec<&Type> {
    match (option_of(ty), bare(ty)) {
        (Some(inner), _) => parts_of(inner),
        (None, Type::Tuple(tuple)) => tuple.elems.iter().flat_map(parts_of).collect(),
        (None, other) => vec![other],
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
        let visibility = &field.vis;
        let name = field.ident.iter();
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
    let this = self_type(input);
    let (parameters, _, bounds) = input.generics.split_for_impl();
    let members = members(fields);
    let types = fields.iter().map(|field| &field.ty);
    quote! {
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
