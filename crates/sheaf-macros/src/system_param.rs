//! `#[derive(SystemParam)]`.

use proc_macro2::{Group, Ident, Span, TokenStream, TokenTree};
use quote::{ToTokens, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Data, DeriveInput, Lifetime, Member};

use crate::shared::{arguments, private};

pub fn expand(input: &DeriveInput) -> syn::Result<TokenStream> {
    let Data::Struct(data) = &input.data else {
        let message = "a system parameter is a struct whose fields are system parameters";
        return Err(syn::Error::new(input.ident.span(), message));
    };
    let mut lifetimes = input.generics.lifetimes().map(|parameter| &parameter.lifetime);
    let (own, fetched) = (lifetimes.next(), Lifetime::new("'__fetched", Span::call_site()));
    if let Some(second) = lifetimes.next() {
        let message = "a system parameter has one lifetime, that of the world\n\
                       help: use the first in every field";
        return Err(syn::Error::new_spanned(second, message));
    }

    let (mut declare, mut prepare, mut fetch) = (Vec::new(), Vec::new(), Vec::new());
    for (field, member) in data.fields.iter().zip(data.fields.members()) {
        let ty = &field.ty;
        let label = match &member {
            Member::Named(name) => name.to_string(),
            Member::Unnamed(index) => index.index.to_string(),
        };
        let lent = rename_lifetime(ty.to_token_stream(), own, &fetched.ident);
        declare.push(quote_spanned!(ty.span()=> field::<#ty>(#label)));
        prepare.push(quote!(and::<#ty>(setup)));
        fetch.push(quote!(#member: unsafe { fields.fetch::<#lent>() }?));
    }

    let (name, private, arguments) = (&input.ident, private(), arguments(&input.generics));
    let (parameters, own_arguments, bounds) = input.generics.split_for_impl();
    let lifetime = own.map(|_| quote!(#fetched,));
    Ok(quote! {
        #[automatically_derived]
        unsafe impl #parameters ::sheaf_ecs::SystemParam for #name #own_arguments #bounds {
            type Item<#fetched> = #name<#lifetime #arguments>;
            type State = #private::Fields;

            fn declare(access: &mut #private::Access) {
                #(access.#declare;)*
            }

            fn prepare(setup: &mut #private::Setup) -> Self::State {
                <#private::Fields as ::core::default::Default>::default()#(.#prepare)*
            }

            #[inline]
            unsafe fn fetch<#fetched>(
                state: &#fetched mut Self::State,
                context: #private::Context<#fetched>,
            ) -> ::sheaf_ecs::Result<Self::Item<#fetched>> {
                let mut fields = state.lend(context);
                ::core::result::Result::Ok(#name { #(#fetch),* })
            }
        }
    })
}

/// Leaves a macro's arguments alone: it could answer another lifetime with another parameter than
/// the one that was declared.
fn rename_lifetime(tokens: TokenStream, from: Option<&Lifetime>, to: &Ident) -> TokenStream {
    let mut before = None;
    let rename = |token: TokenTree| {
        let punct = if let TokenTree::Punct(punct) = &token { Some(punct.as_char()) } else { None };
        match (std::mem::replace(&mut before, punct), token) {
            (Some('\''), TokenTree::Ident(name)) if from.is_some_and(|from| from.ident == name) => {
                to.clone().into()
            }
            (before, TokenTree::Group(group)) if before != Some('!') => {
                let mut renamed =
                    Group::new(group.delimiter(), rename_lifetime(group.stream(), from, to));
                renamed.set_span(group.span());
                TokenTree::from(renamed)
            }
            (_, other) => other,
        }
    };
    tokens.into_iter().map(rename).collect()
}
