//! A struct on its way through the macros of its sources.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::parse::{Parse, ParseStream};
use syn::{Data, DeriveInput, Field, Fields, Ident, Path, parse_quote};

use super::{Offer, archetype, mixin, name_of};
use crate::hygiene::{allowed_lints, at, is_one_of, own_path, parse_item, replace_self};
use crate::library;

/// The attribute that made a request.
#[derive(Clone, Copy)]
pub enum Role {
    Mixin,
    Archetype,
}

pub struct Request {
    /// The path of the library in the struct's crate, which a source's macro cannot know.
    library: TokenStream,
    role: Role,
    /// The attribute's arguments.
    pub arguments: TokenStream,
    /// A struct with named fields.
    pub item: DeriveInput,
    /// One for each source that has been asked, in order.
    pub offers: Vec<Offer>,
}

/// Expands the attribute. After an error the item stays, so that its uses raise no more.
pub fn start(role: Role, arguments: TokenStream, item: TokenStream) -> TokenStream {
    let expansion = parse_item(item.clone()).and_then(|item| {
        let library = library::path(&item.attrs)?;
        let mut request = Request { library, role, arguments, item, offers: Vec::new() };
        request.name_fields()?;
        match role {
            Role::Mixin => mixin::merge_attributes(&mut request)?,
            Role::Archetype => archetype::check_item(&request.item)?,
        }
        request.arguments = replace_self(request.arguments, &own_path(&request.item));
        request.advance()
    });
    expansion.unwrap_or_else(|error| error.into_compile_error().into_iter().chain(item).collect())
}

/// Continues once a source has added its offer.
pub fn resume(request: TokenStream) -> TokenStream {
    syn::parse2(request).and_then(Request::advance).unwrap_or_else(syn::Error::into_compile_error)
}

impl Request {
    fn name_fields(&mut self) -> syn::Result<()> {
        match &mut self.item.data {
            Data::Struct(data) if !matches!(data.fields, Fields::Unnamed(_)) => {
                if matches!(data.fields, Fields::Unit) {
                    let span = self.item.ident.span();
                    data.fields = Fields::Named(syn::parse_quote_spanned!(span=> {}));
                    data.semi_token = None;
                }
                Ok(())
            }
            _ => {
                let attribute = self.role.name();
                let name = &self.item.ident;
                let message = format!(
                    "`#[{attribute}]` needs a struct with named fields\n\
                     help: declare it as `struct {name} {{ field: Type }}`"
                );
                Err(syn::Error::new(name.span(), message))
            }
        }
    }

    fn advance(self) -> syn::Result<TokenStream> {
        let sources = match self.role {
            Role::Mixin => mixin::sources(&self)?,
            Role::Archetype => archetype::sources(&self)?,
        };
        match (sources.get(self.offers.len()), self.role) {
            (Some(next), _) => Ok(self
                .check(next)
                .into_iter()
                .chain([Offer::ask(next, self.to_token_stream())])
                .collect()),
            (None, Role::Mixin) => mixin::flatten(self),
            (None, Role::Archetype) => archetype::flatten(self),
        }
    }

    /// Where `source` has no macro, rustc says only that. This adds an error that names the fix.
    fn check(&self, source: &Path) -> Option<TokenStream> {
        let plumbing = self.plumbing();
        let allowed = allowed_lints(&self.item);
        let assert = match self.role {
            Role::Mixin => quote_spanned!(at(source)=> assert_mixable),
            Role::Archetype => quote_spanned!(at(source)=> assert_extendable),
        };
        // A constant cannot mention the struct's parameters.
        let is_concrete = self.item.generics.params.is_empty()
            || source.segments.iter().all(|segment| segment.arguments.is_none());
        is_concrete.then(|| quote!(#allowed const _: () = #plumbing::#assert::<#source>();))
    }

    /// The struct, with the hidden derive `name` and the `attribute` that this reads.
    pub fn finish(mut self, name: TokenStream, attribute: syn::Attribute) -> DeriveInput {
        let plumbing = self.plumbing();
        let attributes = &mut self.item.attrs;
        // A derive's own attributes must come after it.
        let own: Vec<_> = attributes.extract_if(.., |one| one.path().is_ident("sheaf")).collect();
        attributes.extend([parse_quote!(#[derive(#plumbing::#name)]), attribute]);
        attributes.extend(own);
        self.item
    }

    /// The path by which the struct's module reaches the library's hidden items.
    pub fn plumbing(&self) -> TokenStream {
        let library = &self.library;
        quote!(#library::__private)
    }

    /// Whether `source` can only mean the struct itself.
    pub fn is_own_name(&self, source: &Path) -> bool {
        let names: Vec<_> = source.segments.iter().map(|segment| &segment.ident).collect();
        match names[..] {
            [name] => *name == self.item.ident,
            [module, name] => module == "self" && *name == self.item.ident,
            _ => false,
        }
    }

    /// Puts `pasted` before the struct's own fields. One of those that has the name of a pasted
    /// field is left out, and passed to `clash` with it.
    pub fn prepend(&mut self, pasted: Vec<Field>, mut clash: impl FnMut(&Field, &Field)) {
        let Data::Struct(syn::DataStruct { fields: Fields::Named(fields), .. }) =
            &mut self.item.data
        else {
            unreachable!("`name_fields` passes only structs with named fields")
        };
        let mut own: Vec<_> = std::mem::take(&mut fields.named).into_iter().collect();
        own.retain(|field| {
            // Only the compiler knows whether a field under `#[cfg]` is there.
            field.attrs.iter().any(|attribute| is_one_of(attribute, &["cfg"]))
                || namesake(&pasted, field).inspect(|other| clash(field, other)).is_none()
        });
        fields.named.extend(pasted.into_iter().chain(own));
    }
}

/// The one of `fields` that has the name of `field`.
pub fn namesake<'a>(fields: &'a [Field], field: &Field) -> Option<&'a Field> {
    fields.iter().find(|other| name_of(other).unraw() == name_of(field).unraw())
}

impl Role {
    fn name(self) -> &'static str {
        match self {
            Self::Mixin => "mixin",
            Self::Archetype => "archetype",
        }
    }
}

impl ToTokens for Request {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        let Self { library, role, arguments, item, offers } = self;
        let role = quote::format_ident!("{}", role.name());
        tokens.extend(quote!([#library] #role (#arguments) #item #({ #offers })*));
    }
}

impl Parse for Request {
    fn parse(input: ParseStream) -> syn::Result<Self> {
        let library;
        syn::bracketed!(library in input);
        let library = library.parse()?;
        let role = if input.parse::<Ident>()? == "mixin" { Role::Mixin } else { Role::Archetype };
        let arguments;
        syn::parenthesized!(arguments in input);
        let arguments = arguments.parse()?;
        let item = input.parse()?;
        let mut offers = Vec::new();
        while !input.is_empty() {
            let offer;
            syn::braced!(offer in input);
            offers.push(offer.parse()?);
        }
        Ok(Self { library, role, arguments, item, offers })
    }
}
