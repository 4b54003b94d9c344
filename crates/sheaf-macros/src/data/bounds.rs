//! The bounds under which a generic type is `Data`.
//!
//! They are on the fields' types, not the parameters, so a marker in `PhantomData<M>` needs nothing.

use proc_macro2::{Ident, TokenStream, TokenTree};
use quote::ToTokens;
use syn::{DeriveInput, Generics, parse_quote};

use super::model::Model;
use super::options::Options;

pub(super) fn generics(input: &DeriveInput, model: &Model) -> Generics {
    let mut generics = input.generics.clone();
    let parameters: Vec<_> = input.generics.type_params().map(|param| &param.ident).collect();
    let constants: Vec<_> = input.generics.const_params().map(|param| &param.ident).collect();
    if generics.params.is_empty() {
        return generics;
    }
    let bounds = &mut generics.make_where_clause().predicates;
    for parameter in &parameters {
        bounds.push(parse_quote!(#parameter: 'static));
    }
    if let Some(given) = &model.options.bound {
        bounds.extend(given.iter().cloned());
        return generics;
    }
    if model.options.uses_default_trait {
        bounds.push(parse_quote!(Self: ::core::default::Default));
    }
    for field in model.fields() {
        let ty = field.ty;
        let via = field.via();
        let mut scan = Scan { own: &input.ident, recursive: false, others: Vec::new() };
        scan.tokens(ty.to_token_stream());
        let used: Vec<_> =
            parameters.iter().filter(|&&param| scan.others.contains(param)).collect();
        let is_generic = !used.is_empty() || constants.iter().any(|one| scan.others.contains(one));
        let Options { skip, default, uses_default_trait, .. } = &field.options;
        if is_generic && (*uses_default_trait || (*skip && default.is_none())) {
            bounds.push(parse_quote!(#ty: ::core::default::Default));
        }
        if *skip {
            continue;
        }
        if scan.recursive {
            // A bound on a type that contains `Self` would depend on itself.
            used.iter().for_each(|parameter| bounds.push(parse_quote!(#parameter: #via)));
        } else if is_generic {
            bounds.push(parse_quote!(#ty: #via));
        }
    }
    generics
}

/// Finds the identifiers in a type, leaving out the derived type and its arguments.
struct Scan<'a> {
    own: &'a Ident,
    recursive: bool,
    others: Vec<Ident>,
}

impl Scan<'_> {
    fn tokens(&mut self, tokens: TokenStream) {
        let mut after_own = false;
        let mut depth = 0;
        for token in tokens {
            let follows_own = std::mem::take(&mut after_own);
            match token {
                TokenTree::Punct(p) if p.as_char() == '<' && (follows_own || depth > 0) => {
                    depth += 1
                }
                TokenTree::Punct(p) if p.as_char() == '>' && depth > 0 => depth -= 1,
                _ if depth > 0 => {}
                TokenTree::Punct(p) if p.as_char() == ':' => after_own = follows_own,
                TokenTree::Ident(name) if name == *self.own => {
                    self.recursive = true;
                    after_own = true;
                }
                TokenTree::Ident(name) => self.others.push(name),
                TokenTree::Group(group) => self.tokens(group.stream()),
                _ => {}
            }
        }
    }
}
