//! Keeps the output independent of the user's scope, edition and lints.
//!
//! The compiler and clippy lint a token by its span, and leave alone what a macro generated. So the
//! output needs no `#[allow]`, which a `forbid` would reject, as long as its tokens have the macro's
//! spans. Only types and the expressions in options keep the user's: they mean what they do in the
//! user's edition, and an error in one is reported once.

use proc_macro2::{Group, Ident, Spacing, Span, TokenStream, TokenTree};
use quote::{ToTokens, quote, quote_spanned};
use syn::parse::Parse;
use syn::spanned::Spanned;
use syn::{
    Attribute, Data, DeriveInput, Field, GenericParam, Generics, Lifetime, Meta, TypeParam,
    WherePredicate, parse_quote,
};

use crate::library;
use crate::shared::mentions;

/// A span that errors show at `tokens`, and that is the macro's for lints and editions.
pub fn at(tokens: &impl Spanned) -> Span {
    Span::call_site().located_at(tokens.span())
}

/// Gives each token the span of [`at`].
pub fn as_generated(tokens: TokenStream) -> TokenStream {
    map_tokens(tokens, &|mut token, _| {
        // The spans of these two say which crate a path starts in.
        let is_root = matches!(token.to_string().as_str(), "$crate" | ":");
        if !is_root {
            token.set_span(at(&token));
        }
        token.into()
    })
}

/// Shows an error as one in the user's code at `written`, with no note about a macro.
pub fn report(error: syn::Error, written: Span) -> TokenStream {
    let respan = |mut token: TokenTree| {
        token.set_span(token.span().resolved_at(written));
        token
    };
    error.into_compile_error().into_iter().map(respan).collect()
}

/// Parses an item of any edition. A name that a later edition reserves becomes a raw identifier.
pub fn parse_item(item: TokenStream) -> syn::Result<DeriveInput> {
    let is_reserved =
        |name: &Ident| ["async", "await", "dyn", "gen", "try"].iter().any(|word| name == word);
    if !mentions(&item, &is_reserved) {
        return syn::parse2(item);
    }
    syn::parse2(map_tokens(item, &|token, next| {
        let names_a_field = matches!(next, Some(TokenTree::Punct(colon))
            if colon.as_char() == ':' && colon.spacing() == Spacing::Alone);
        match token {
            TokenTree::Ident(name) if name == "gen" || (is_reserved(&name) && names_a_field) => {
                Ident::new_raw(&name.to_string(), name.span()).into_token_stream()
            }
            other => other.into(),
        }
    }))
}

/// Makes the item's names and visibilities the macro's own, and its types usable outside the item.
pub fn prepare(input: &mut DeriveInput) -> syn::Result<()> {
    input.ident.set_span(at(&input.ident));
    rewrite(&mut input.vis, as_generated)?;
    for parameter in &mut input.generics.params {
        match parameter {
            GenericParam::Lifetime(one) => one.lifetime.set_span(at(&one.lifetime)),
            GenericParam::Type(one) => one.ident.set_span(at(&one.ident)),
            GenericParam::Const(one) => one.ident.set_span(at(&one.ident)),
        }
    }
    gather_bounds(&mut input.generics);
    let name = input.ident.clone();
    let this = own_path(input);
    let spell_out = |tokens| replace(tokens, &|one| (*one == name).then(|| quote!(#name)));
    let spell_out = |tokens| replace_self(spell_out(tokens), &this);
    for predicate in input.generics.where_clause.iter_mut().flat_map(|one| &mut one.predicates) {
        rewrite(predicate, spell_out)?;
    }
    let mut fields: Vec<&mut Field> = Vec::new();
    match &mut input.data {
        Data::Struct(data) => fields.extend(&mut data.fields),
        Data::Union(data) => fields.extend(&mut data.fields.named),
        Data::Enum(data) => {
            for variant in &mut data.variants {
                variant.ident.set_span(at(&variant.ident));
                fields.extend(&mut variant.fields);
            }
        }
    }
    fields.into_iter().try_for_each(|field| {
        adopt_field(field)?;
        rewrite(&mut field.ty, spell_out)
    })
}

/// Moves the bounds of type parameters to the `where` clause, since clippy reports a bound that the
/// output adds there as the user's repetition.
fn gather_bounds(generics: &mut Generics) {
    let mut moved: Vec<WherePredicate> = Vec::new();
    for TypeParam { ident, bounds, .. } in generics.type_params_mut() {
        let bounds = std::mem::take(bounds);
        moved.extend((!bounds.is_empty()).then(|| parse_quote!(#ident: #bounds)));
    }
    generics.make_where_clause().predicates.extend(moved);
}

/// Makes the field's name and visibility the macro's own.
pub fn adopt_field(field: &mut Field) -> syn::Result<()> {
    if let Some(name) = &mut field.ident {
        name.set_span(at(name));
    }
    rewrite(&mut field.vis, as_generated)
}

/// What `Self` stands for in the item, written so that it is both a type and an expression's path.
pub fn own_path(input: &DeriveInput) -> TokenStream {
    let name = &input.ident;
    let (_, arguments, _) = input.generics.split_for_impl();
    let arguments = arguments.as_turbofish();
    quote!(#name #arguments)
}

/// Writes `this` for each `Self`.
pub fn replace_self(tokens: TokenStream, this: &TokenStream) -> TokenStream {
    replace(tokens, &|name| (name == "Self").then(|| this.clone()))
}

/// Replaces each identifier for which `replacement` has tokens. Errors show those in its place.
pub fn replace(
    tokens: TokenStream,
    replacement: &dyn Fn(&Ident) -> Option<TokenStream>,
) -> TokenStream {
    if !mentions(&tokens, &|name| replacement(name).is_some()) {
        return tokens;
    }
    map_tokens(tokens, &|token, _| {
        let TokenTree::Ident(name) = &token else { return token.into() };
        let Some(new) = replacement(name) else { return token.into() };
        map_tokens(new, &|mut part, _| {
            part.set_span(part.span().located_at(name.span()));
            part.into()
        })
    })
}

/// Writes the lifetime `to` for each of `from`. It leaves a macro's arguments alone: the macro could
/// answer another lifetime with another type than the one that was declared.
pub fn rename_lifetimes(tokens: TokenStream, from: &[&Lifetime], to: &str) -> TokenStream {
    let mut before = None;
    let rename = |token: TokenTree| {
        let punct = if let TokenTree::Punct(punct) = &token { Some(punct.as_char()) } else { None };
        match (std::mem::replace(&mut before, punct), token) {
            (Some('\''), TokenTree::Ident(name)) if from.iter().any(|from| from.ident == name) => {
                Ident::new(to, Span::call_site()).into()
            }
            (before, TokenTree::Group(group)) if before != Some('!') => {
                let mut renamed =
                    Group::new(group.delimiter(), rename_lifetimes(group.stream(), from, to));
                renamed.set_span(group.span());
                TokenTree::from(renamed)
            }
            (_, other) => other,
        }
    };
    tokens.into_iter().map(rename).collect()
}

/// Puts `items` in a scope of their own, where `__sheaf` is the library and `__plumbing` its hidden
/// module.
pub fn enclose(input: &DeriveInput, items: TokenStream) -> syn::Result<TokenStream> {
    let library = library::path(&input.attrs)?;
    let allowed = allowed_lints(input);
    Ok(quote! {
        #allowed
        const _: () = {
            use #library::{self as __sheaf, __private as __plumbing};
            #items
        };
    })
}

/// Allows what the user lets pass anywhere in the item, since the output repeats its types and
/// expressions. No `forbid` rejects this unless it also rejects the user's own attribute.
pub fn allowed_lints(input: &DeriveInput) -> TokenStream {
    let mut attributes: Vec<&Attribute> = input.attrs.iter().collect();
    match &input.data {
        Data::Struct(data) => attributes.extend(data.fields.iter().flat_map(|field| &field.attrs)),
        Data::Union(_) => {}
        Data::Enum(data) => {
            for variant in &data.variants {
                attributes.extend(&variant.attrs);
                attributes.extend(variant.fields.iter().flat_map(|field| &field.attrs));
            }
        }
    }
    let allow = |attribute: &Attribute| match &attribute.meta {
        Meta::List(list) if is_one_of(attribute, &["allow", "expect", "warn"]) => {
            let lints = as_generated(list.tokens.clone());
            Some(quote_spanned!(at(list)=> #[allow(#lints)]))
        }
        _ => None,
    };
    attributes.into_iter().filter_map(allow).collect()
}

pub fn is_one_of(attribute: &Attribute, names: &[&str]) -> bool {
    names.iter().any(|name| attribute.path().is_ident(name))
}

/// Passes the node's tokens through `change`.
pub fn rewrite<T: Parse + ToTokens>(
    node: &mut T,
    change: impl Fn(TokenStream) -> TokenStream,
) -> syn::Result<()> {
    *node = syn::parse2(change(node.to_token_stream()))?;
    Ok(())
}

/// Replaces each token, at any depth, with what `change` makes of it and the token after it.
fn map_tokens(
    tokens: TokenStream,
    change: &dyn Fn(TokenTree, Option<&TokenTree>) -> TokenStream,
) -> TokenStream {
    let mut tokens = tokens.into_iter().peekable();
    let mut changed = TokenStream::new();
    while let Some(mut token) = tokens.next() {
        if let TokenTree::Group(group) = &token {
            let mut inner = Group::new(group.delimiter(), map_tokens(group.stream(), change));
            inner.set_span(group.span());
            token = inner.into();
        }
        changed.extend(change(token, tokens.peek()));
    }
    changed
}
