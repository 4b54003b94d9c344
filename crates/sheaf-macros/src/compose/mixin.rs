//! `#[mixin]`, and the part of `#[derive(Component)]` that makes a component a source.

use proc_macro2::{Span, TokenStream};
use quote::quote;
use syn::parse::{Parse, ParseStream, Parser};
use syn::punctuated::Punctuated;
use syn::{Attribute, Data, DeriveInput, Field, Fields, Ident, LitInt, Path, Token, parse_quote};

use super::offer::{find_attribute, origin, pasted, short_name};
use super::request::namesake;
use super::{Offer, Request, constructor, flat_fields, name_of};
use crate::hygiene::enclose;
use crate::shared::{inherent_impl, is_generic, is_packed, self_type};

const MAX_LEVELS: usize = 5;

/// What [`flatten`] leaves for the derives, in `#[sheaf_mixed(..)]`.
#[derive(Default)]
struct Mixed {
    levels: usize,
    with_new: bool,
    /// Each source, with the names of its fields.
    sources: Vec<(Path, Vec<Ident>)>,
}

impl Mixed {
    fn of(input: &DeriveInput) -> syn::Result<Self> {
        let attribute = find_attribute(&input.attrs, "sheaf_mixed");
        attribute.map_or_else(|| Ok(Self::default()), Attribute::parse_args)
    }

    fn attribute(&self) -> Attribute {
        let Self { levels, with_new, sources } = self;
        let sources = sources.iter().map(|(source, names)| quote!([#(#names),*] #source;));
        parse_quote!(#[sheaf_mixed(#levels #with_new #(#sources)*)])
    }
}

impl Parse for Mixed {
    fn parse(input: ParseStream) -> syn::Result<Self> {
        let levels = input.parse::<LitInt>()?.base10_parse()?;
        let with_new = input.parse::<syn::LitBool>()?.value;
        let mut sources = Vec::new();
        while !input.is_empty() {
            let names;
            syn::bracketed!(names in input);
            let names = names.parse_terminated(Ident::parse, Token![,])?.into_iter().collect();
            sources.push((input.parse()?, names));
            input.parse::<Token![;]>()?;
        }
        Ok(Self { levels, with_new, sources })
    }
}

fn is_mixin(attribute: &Attribute) -> bool {
    attribute.path().segments.last().is_some_and(|last| last.ident == "mixin")
}

fn listed(arguments: TokenStream) -> syn::Result<Vec<Path>> {
    Ok(Punctuated::<Path, Token![,]>::parse_terminated.parse2(arguments)?.into_iter().collect())
}

/// Treats further `#[mixin]`s on the struct as part of the first.
pub fn merge_attributes(request: &mut Request) -> syn::Result<()> {
    let mut arguments = listed(request.arguments.clone())?;
    for attribute in request.item.attrs.extract_if(.., |attribute| is_mixin(attribute)) {
        arguments.extend(listed(attribute.parse_args()?)?);
    }
    request.arguments = quote!(#(#arguments),*);
    Ok(())
}

pub fn sources(request: &Request) -> syn::Result<Vec<Path>> {
    let mut sources = listed(request.arguments.clone())?;
    sources.retain(|source| !source.is_ident("no_new"));
    if let Some(source) = sources.iter().find(|source| request.is_own_name(source)) {
        let name = &request.item.ident;
        let message = format!("`{name}` mixes in itself\nhelp: remove it from the list");
        return Err(syn::Error::new_spanned(source, message));
    }
    if sources.is_empty() {
        let message = "`#[mixin]` needs a source\n\
                       help: list the components whose fields to take: `#[mixin(A, B)]`";
        return Err(syn::Error::new(Span::call_site(), message));
    }
    Ok(sources)
}

/// Emits the struct with its sources' fields, and any errors beside it.
pub fn flatten(mut request: Request) -> syn::Result<TokenStream> {
    let name = request.item.ident.clone();
    let sources = sources(&request)?;
    let with_new = listed(request.arguments.clone())?.len() == sources.len();
    let mut mixed = Mixed { with_new, ..Mixed::default() };
    let mut fields = Vec::new();
    let mut errors = Vec::new();
    for (source, offer) in sources.into_iter().zip(&request.offers) {
        let mut refuse = |message| errors.push(syn::Error::new_spanned(&source, message));
        let Offer::Component(levels, offered) = offer else {
            let source = short_name(&source);
            refuse(format!(
                "`{source}` is an archetype, so it cannot be mixed in\n\
                 help: to inherit its components, use `#[archetype(extends({source}))]`"
            ));
            continue;
        };
        if *levels < MAX_LEVELS {
            mixed.levels = mixed.levels.max(levels + 1);
        } else {
            let source = short_name(&source);
            refuse(format!(
                "`{name}` would be a sixth level of mixins, as `{source}` has five\n\
                 help: list the sources of one level directly in the level above it"
            ));
        }
        let offered = pasted(&source, offered, &request.plumbing())?;
        let clash = offered.iter().find_map(|field| Some((namesake(&fields, field)?, field)));
        if let Some((first, second)) = clash {
            refuse(format!(
                "`{name}` gets the field `{}` twice: from {} and from {}\n\
                 help: rename the field in one source, or leave one source out",
                name_of(second),
                mixed.route(first),
                route(&source, second),
            ));
            continue;
        }
        mixed.sources.push((source, offered.iter().map(name_of).cloned().collect()));
        fields.extend(offered);
    }
    request.prepend(fields, |own, taken| {
        let message = format!(
            "`{name}` declares the field `{}`, and also gets it from {}\n\
             help: rename this field, or remove it to use the source's",
            name_of(own),
            mixed.route(taken),
        );
        errors.push(syn::Error::new_spanned(name_of(own), message));
    });
    let item = request.finish(quote!(Mixed), mixed.attribute());
    let errors = errors.into_iter().map(syn::Error::into_compile_error);
    Ok(quote!(#(#errors)* #item))
}

impl Mixed {
    /// As [`route`], for a field of a source that is already taken.
    fn route(&self, field: &Field) -> String {
        let holder = self.sources.iter().find(|(_, names)| names.contains(name_of(field)));
        route(&holder.expect("every pasted field has a source").0, field)
    }
}

/// Names the source of a field, and the struct that declared it if that is another.
fn route(source: &Path, field: &Field) -> String {
    let written = quote!(#source).to_string().replace(' ', "");
    match origin(field) {
        Some(origin) if origin != short_name(source) => format!("`{origin}` (through `{written}`)"),
        _ => format!("`{written}`"),
    }
}

/// The hidden derive: the constructor, and the conversions to the sources.
pub fn derive(input: &DeriveInput) -> syn::Result<TokenStream> {
    let mixed = Mixed::of(input)?;
    let fields = flat_fields(input)?;
    let new = mixed.with_new.then(|| inherent_impl(input, fields, constructor(input, fields)));
    let conversions = mixed.sources.iter().map(|(source, names)| {
        let taken = fields.iter().filter(|field| names.contains(name_of(field)));
        conversion(input, source, &taken.collect::<Vec<_>>())
    });
    enclose(input, quote!(#new #(#conversions)*))
}

fn conversion(input: &DeriveInput, source: &Path, fields: &[&Field]) -> TokenStream {
    let this = self_type(input);
    let packed = is_packed(input);
    let mut generics = input.generics.clone();
    let needed = if packed { quote!(::core::marker::Copy) } else { quote!(::core::clone::Clone) };
    for Field { ty, .. } in fields {
        // With `for`, a bound that does not hold disables the impl instead of failing the build.
        generics.make_where_clause().predicates.push(parse_quote!(for<'__a> #ty: #needed));
    }
    let values = fields.iter().map(|field| name_of(field)).map(|name| match packed {
        true => quote!(__mixed.#name),
        false => quote!(::core::clone::Clone::clone(&__mixed.#name)),
    });
    let (parameters, _, bounds) = generics.split_for_impl();
    quote! {
        #[automatically_derived]
        impl #parameters ::core::convert::From<&#this> for #source #bounds {
            #[inline]
            fn from(__mixed: &#this) -> Self {
                Self::__sheaf_assemble((#(#values,)*))
            }
        }

        // This clones too, since fields cannot be moved out of a struct that has `Drop`.
        #[automatically_derived]
        impl #parameters ::core::convert::From<#this> for #source #bounds {
            #[inline]
            fn from(__mixed: #this) -> Self {
                <Self as ::core::convert::From<&#this>>::from(&__mixed)
            }
        }
    }
}

/// What `#[derive(Component)]` adds so that the component can be mixed in.
pub fn source(input: &DeriveInput, mixable: Option<Span>) -> syn::Result<TokenStream> {
    if let Some(late) = input.attrs.iter().find(|attribute| is_mixin(attribute)) {
        let message = "`#[mixin]` comes after a derive, which would miss the fields that it adds\n\
                       help: move it above every `#[derive]`";
        return Err(syn::Error::new_spanned(late, message));
    }
    let fields = match (&input.data, mixable) {
        (Data::Struct(data), _) if matches!(data.fields, Fields::Named(_)) => &data.fields,
        (_, None) => return Ok(TokenStream::new()),
        (_, Some(option)) => {
            let message = "only a struct with named fields can be mixed in\n\
                           help: name the fields, or remove `mixable`";
            return Err(syn::Error::new(option, message));
        }
    };
    let offer = Offer::Component(Mixed::of(input)?.levels, Offer::outline(fields));
    let published = offer.publish(input, mixable.is_some())?;
    let visibility = if mixable.is_some() { quote!(pub) } else { quote!(pub(crate)) };
    let (names, types): (Vec<_>, Vec<_>) = fields.iter().map(|f| (name_of(f), &f.ty)).unzip();
    let positions = (0..names.len()).map(syn::Index::from);
    let this = self_type(input);
    let (parameters, _, bounds) = input.generics.split_for_impl();
    // Only the last field can lack a size.
    let last = types.last().into_iter().filter(|ty| is_generic(input, ty));
    // Conversions need this where the fields are private. It mentions each field, so that those
    // of a component that serves only as a source are not reported as never read.
    let assemble = quote! {
        impl #parameters #this #bounds {
            #[doc(hidden)]
            #[inline]
            #visibility fn __sheaf_assemble(__values: (#(#types,)*)) -> Self
            where
                #(#last: ::core::marker::Sized)*
            {
                let __whole = Self { #(#names: __values.#positions),* };
                #(let _ = __whole.#names;)*
                __whole
            }
        }
    };
    Ok(published.into_iter().chain(enclose(input, assemble)?).collect())
}
