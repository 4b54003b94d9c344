//! What a component or an archetype tells the structs that take its fields.

use std::hash::{DefaultHasher, Hash, Hasher};

use proc_macro2::{Literal, Span, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::parse::{Parse, ParseStream};
use syn::spanned::Spanned;
use syn::{
    Attribute, DeriveInput, Field, Fields, FieldsNamed, Ident, LitInt, LitStr, Meta, Path,
    PathArguments, Visibility, parse_quote,
};

use crate::hygiene::{adopt_field, at, enclose, is_one_of, replace_self};
use crate::shared::self_type;

/// Well-known derives. A type of the same name must not hide one with its own macro.
const DERIVES: &str = "Clone Copy Debug Default Eq Hash Ord PartialEq PartialOrd \
                       Bundle Component Data Event Local Relation Resource Split SystemParam \
                       Deref DerefMut Deserialize Display Error From Into Reflect Serialize";

/// Attributes that were meant for the source's crate, and would be judged anew in another's.
const STAY_BEHIND: &[&str] = &["cfg", "allow", "expect", "warn", "deny", "forbid"];

/// The fields have the type `_`, since even `u8` can mean another type in another scope.
pub enum Offer {
    /// A component with named fields, and how many levels of mixins it has.
    Component(usize, FieldsNamed),
    Archetype(FieldsNamed),
}

impl Offer {
    /// `fields` as an offer holds them.
    pub fn outline(fields: &Fields) -> FieldsNamed {
        let mut named = syn::punctuated::Punctuated::new();
        for field in fields {
            let mut field = field.clone();
            field.ty = parse_quote!(_);
            field.attrs.retain(|attribute| !is_one_of(attribute, STAY_BEHIND));
            field.vis = within_crate(&field.vis);
            named.push(field);
        }
        FieldsNamed { brace_token: Default::default(), named }
    }

    /// The macro that holds the offer, and the impls through which the fields' types travel.
    pub fn publish(&self, input: &DeriveInput, to_other_crates: bool) -> syn::Result<TokenStream> {
        // Exported macros share one namespace. The debug form of a span tells expansions apart.
        let mut unique = DefaultHasher::new();
        format!("{:?}", Span::call_site()).hash(&mut unique);
        let hidden = format_ident!(
            "__sheaf_{}_{:x}",
            input.ident,
            unique.finish(),
            span = Span::call_site()
        );
        let mut name = macro_name(&input.ident);
        name.set_span(Span::call_site());
        let (export, visibility) = match &input.vis {
            // Inside a function, exporting a macro warns even if a macro does it. A `forbid` of
            // that one lint would reject an `allow` that names it.
            Visibility::Public(_) if to_other_crates => {
                (quote!(#[macro_export] #[allow(warnings)]), quote!(pub))
            }
            Visibility::Public(_) => (quote!(), quote!(pub(crate))),
            narrower => (quote!(), narrower.to_token_stream()),
        };
        let impls = enclose(input, field_types(input))?;
        Ok(quote! {
            #[doc(hidden)]
            #export
            macro_rules! #hidden {
                ([$($library:tt)*] $($request:tt)*) => {
                    $($library)*::__private::resume! { [$($library)*] $($request)* { #self } }
                };
            }
            #[doc(hidden)]
            #visibility use #hidden as #name;
            #impls
        })
    }

    /// Calls the macro of `source`.
    pub fn ask(source: &Path, request: TokenStream) -> TokenStream {
        let mut path = source.clone();
        if let Some(last) = path.segments.last_mut() {
            last.ident = macro_name(&last.ident);
            last.arguments = PathArguments::None;
        }
        quote_spanned!(source.span()=> #path! { #request })
    }
}

/// The offered fields of `source`, as another struct declares them.
pub fn pasted(
    source: &Path,
    offered: &FieldsNamed,
    plumbing: &TokenStream,
) -> syn::Result<Vec<Field>> {
    let mut fields: Vec<_> = offered.named.iter().cloned().collect();
    for (position, field) in fields.iter_mut().enumerate() {
        adopt_field(field)?;
        let position = Literal::usize_unsuffixed(position);
        field.ty = syn::parse_quote_spanned! {at(source)=>
            <#source as #plumbing::FieldAt<#position>>::Type
        };
        for attribute in &mut field.attrs {
            if let Meta::List(list) = &mut attribute.meta {
                list.tokens = replace_self(list.tokens.clone(), &in_expressions(source));
            }
        }
        if origin(field).is_none() {
            let origin = short_name(source);
            field.attrs.push(parse_quote!(#[sheaf_origin(#origin)]));
        }
    }
    Ok(fields)
}

/// The path with `::` before its arguments, as an expression needs it.
fn in_expressions(path: &Path) -> TokenStream {
    let mut path = path.clone();
    for segment in &mut path.segments {
        if let PathArguments::AngleBracketed(arguments) = &mut segment.arguments {
            arguments.colon2_token = Some(Default::default());
        }
    }
    path.into_token_stream()
}

/// The name of the struct that declared a pasted field.
pub fn origin(field: &Field) -> Option<String> {
    let marker = find_attribute(&field.attrs, "sheaf_origin")?;
    marker.parse_args::<LitStr>().ok().map(|name| name.value())
}

pub fn find_attribute<'a>(attributes: &'a [Attribute], name: &str) -> Option<&'a Attribute> {
    attributes.iter().find(|attribute| attribute.path().is_ident(name))
}

pub fn short_name(path: &Path) -> String {
    path.segments.last().map(|last| last.ident.unraw().to_string()).unwrap_or_default()
}

fn macro_name(ty: &Ident) -> Ident {
    match DERIVES.split(' ').any(|derive| ty == derive) {
        true => format_ident!("__sheaf_{ty}", span = ty.span()),
        false => ty.clone(),
    }
}

fn field_types(input: &DeriveInput) -> TokenStream {
    let syn::Data::Struct(data) = &input.data else { return TokenStream::new() };
    let this = self_type(input);
    let impls = data.fields.iter().enumerate().map(|(position, Field { ty, .. })| {
        // `type Type = Private` is an error on a public struct; reached through a bound, it is not.
        let mut generics = input.generics.clone();
        generics.params.push(parse_quote!(__Type));
        let bound =
            parse_quote!(::core::marker::PhantomData<#ty>: __plumbing::Marks<#this, Type = __Type>);
        generics.make_where_clause().predicates.push(bound);
        let (parameters, _, bounds) = generics.split_for_impl();
        quote! {
            #[doc(hidden)]
            impl #parameters __plumbing::FieldAt<#position> for #this #bounds {
                type Type = __Type;
            }
        }
    });
    let (parameters, _, bounds) = input.generics.split_for_impl();
    quote! {
        #[doc(hidden)]
        impl #parameters __plumbing::Offers for #this #bounds {}
        #(#impls)*
    }
}

/// `pub(super)` and `pub(in ..)` name a module relative to the source, so they become `pub(crate)`.
fn within_crate(visibility: &Visibility) -> Visibility {
    match visibility {
        Visibility::Restricted(scope) if !scope.path.is_ident("self") => parse_quote!(pub(crate)),
        other => other.clone(),
    }
}

impl ToTokens for Offer {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        tokens.extend(match self {
            Self::Component(levels, fields) => quote!(component #levels #fields),
            Self::Archetype(fields) => quote!(archetype #fields),
        });
    }
}

impl Parse for Offer {
    fn parse(input: ParseStream) -> syn::Result<Self> {
        Ok(match input.parse::<Ident>()?.to_string().as_str() {
            "component" => {
                Self::Component(input.parse::<LitInt>()?.base10_parse()?, input.parse()?)
            }
            _ => Self::Archetype(input.parse()?),
        })
    }
}
