//! `#[derive(Term)]`.

use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::{Data, DeriveInput, Fields, GenericParam, Generics, Lifetime, Type, parse_quote};

use crate::hygiene::{at, enclose, rename_lifetimes};
use crate::shared::{
    arguments, is_generic, is_packed, members, mentions, mirror, parts_of, prefixed, self_type,
};
use crate::view::{debug_view, pair_up, wrap_cursor};

pub fn expand(input: &DeriveInput) -> syn::Result<TokenStream> {
    let term = Term::read(input)?;
    let checks = term.checks();
    let view = term.view();
    let implementation = term.implementation();
    enclose(input, quote!(#checks #view #implementation))
}

struct Term<'a> {
    input: &'a DeriveInput,
    fields: &'a Fields,
    /// The term of each field. Its lifetimes are `'static`, since they mean nothing to a query.
    terms: Vec<TokenStream>,
    /// The type and const parameters, with their bounds.
    generics: Generics,
    view: Ident,
}

impl<'a> Term<'a> {
    fn read(input: &'a DeriveInput) -> syn::Result<Self> {
        let fields = fields_of(input)?;
        let term = |(position, field): (usize, &syn::Field)| match is_generic(input, &field.ty) {
            true => without_borrows(input, &field.ty),
            false => format_ident!("__Field{position}").into_token_stream(),
        };
        Ok(Self {
            input,
            fields,
            terms: fields.iter().enumerate().map(term).collect(),
            generics: bounded_parameters(input, fields),
            view: format_ident!("__{}View", input.ident),
        })
    }

    /// Refuses each field that is no term, and puts `()` in its place so that it fails only once.
    fn checks(&self) -> TokenStream {
        let fields = self.fields.iter().zip(&self.terms);
        let concrete = fields.filter(|(field, _)| !is_generic(self.input, &field.ty));
        let checks = concrete.map(|(field, alias)| {
            let ty = without_borrows(self.input, &field.ty);
            let checked = choose(&quote!(__term::Yields::<#ty>::ANYTHING), &ty, &quote!(()));
            quote_spanned! {at(&field.ty)=>
                const _: () = __term::assert_term::<#ty>();
                type #alias = #checked;
            }
        });
        // A loop may make two values of the struct for one row, so `Drop` would run twice.
        let this = self_type(self.input);
        let (parameters, _, bounds) = self.input.generics.split_for_impl();
        let no_drop = quote_spanned! {at(&self.input.ident)=>
            trait TermsCannotHaveDrop {}
            impl<__T: ::core::ops::Drop> TermsCannotHaveDrop for __T {}
            impl #parameters TermsCannotHaveDrop for #this #bounds {}
        };
        quote!(use __plumbing::term::{self as __term, Otherwise as _}; #(#checks)* #no_drop)
    }

    /// The struct that a loop yields when it cannot yield the user's.
    fn view(&self) -> TokenStream {
        let Self { input, fields, view, .. } = self;
        let mut generics =
            prefixed(&self.generics, parse_quote!('__s), parse_quote!(__M: __term::Form));
        generics.params.insert(0, parse_quote!('__w));
        let types =
            self.terms.iter().map(|term| quote!(<__M as __term::Form>::Of<'__w, '__s, #term>));
        let types: Vec<_> = types.collect();
        let body = mirror(fields, &generics, types.iter().cloned());
        let debug = debug_view(&input.ident, view, fields, &types, &generics);
        let visibility = &input.vis;
        let conversion = self.is_generic().then(|| self.conversion(&generics, &types));
        quote!(#visibility struct #view #generics #body #debug #conversion)
    }

    /// A generic struct is always yielded as a view, which `From` turns into the struct.
    fn conversion(&self, view_generics: &Generics, types: &[TokenStream]) -> TokenStream {
        let Self { input, fields, view, .. } = self;
        let (_, view_arguments, _) = view_generics.split_for_impl();
        let mut generics = view_generics.clone();
        for lifetime in input.generics.lifetimes() {
            generics.params.insert(0, GenericParam::Lifetime(lifetime.clone()));
        }
        for (syn::Field { ty, .. }, yielded) in fields.iter().zip(types) {
            let fits = parse_quote!(#yielded: ::core::convert::Into<#ty>);
            generics.make_where_clause().predicates.push(fits);
        }
        let (parameters, _, bounds) = generics.split_for_impl();
        let this = self_type(input);
        let names = members(fields);
        quote! {
            #[automatically_derived]
            impl #parameters ::core::convert::From<#view #view_arguments> for #this #bounds {
                #[inline(always)]
                fn from(__view: #view #view_arguments) -> Self {
                    Self { #(#names: ::core::convert::Into::into(__view.#names)),* }
                }
            }
        }
    }

    fn is_generic(&self) -> bool {
        !self.generics.params.is_empty()
    }

    /// `Item`, `Shared`, `Lent` and `Chunk`, with the lifetimes `'__w` and `'__s`.
    fn yielded(&self) -> [TokenStream; 4] {
        let Self { input, view, .. } = self;
        let arguments = arguments(&self.generics);
        let views = [
            quote!(#view<'__w, '__w, __term::Item, #arguments>),
            quote!(#view<'__w, '__s, __term::Shared, #arguments>),
            quote!(#view<'__w, '__w, __term::Lent, #arguments>),
            quote!(#view<'__w, '__w, __term::Chunk, #arguments>),
        ];
        // A constant cannot ask about type parameters.
        if self.is_generic() {
            return views;
        }
        let [item, shared, lent, chunk] = views;
        let name = &input.ident;
        let lifetimes = input.generics.lifetimes().map(|_| quote!('__w));
        let own = quote!(#name<#(#lifetimes),*>);
        let written: Vec<_> =
            self.fields.iter().map(|one| without_borrows(input, &one.ty)).collect();
        let all = pair_up(&written, quote!(), &mut Vec::new());
        // No row can be lent to a field that is written with `'static`.
        let is_static = self.fields.iter().any(|one| mentions(&one.ty, &|name| name == "static"));
        let own_if = |question, view| match is_static {
            true => view,
            false => choose(&quote!(__term::Yields::<#all>::#question), &own, &view),
        };
        let item = own_if(quote!(ITSELF), item);
        let shared = choose(&quote!(__term::Yields::<#all>::THE_SAME_WHEN_SHARED), &item, &shared);
        [item, shared, own_if(quote!(ITSELF_WHEN_LENT), lent), chunk]
    }

    /// The cursor's definition and its type, and the path to each field's part of it.
    fn cursor(&self) -> (TokenStream, TokenStream, Vec<TokenStream>) {
        let name = format_ident!("__{}Cursor", self.input.ident);
        // A cursor is `'static` and a term need not be, so its parameters are other cursors.
        let mut generics = Generics::default();
        let mut arguments = Vec::new();
        let mut parts = Vec::new();
        for (position, (field, term)) in self.fields.iter().zip(&self.terms).enumerate() {
            let cursor = quote!(<#term as __sheaf::Term>::Cursor);
            if is_generic(self.input, &field.ty) {
                let parameter = format_ident!("__K{position}");
                generics.params.push(parse_quote!(#parameter: __plumbing::Cursor));
                arguments.push(cursor);
                parts.push(parameter.into_token_stream());
            } else {
                parts.push(cursor);
            }
        }
        let mut paths = Vec::new();
        let tree = pair_up(&parts, quote!(__cursor.0), &mut paths);
        let inner = quote!(<#tree as __plumbing::Cursor>);
        let beyond_bundles = quote! {
            const TICKS: __plumbing::Bool = #inner::TICKS;
            const LINKS: __plumbing::Bool = #inner::LINKS;
            const FOLLOWS: __plumbing::Bool = #inner::FOLLOWS;
            const BY_TARGET: __plumbing::Bool = #inner::BY_TARGET;

            #[inline(always)]
            fn notify(&mut self, __notice: __plumbing::Notice<'_>) {
                #inner::notify(&mut self.0, __notice)
            }

            #[inline(always)]
            unsafe fn pin(&mut self, __window: __plumbing::Window, __rows: ::core::primitive::usize) -> ::core::primitive::usize {
                unsafe { #inner::pin(&mut self.0, __window, __rows) }
            }

            #[inline(always)]
            unsafe fn shortlist(&self, __limit: ::core::primitive::usize) -> ::core::option::Option<__plumbing::vec::Vec<__sheaf::Entity>> {
                unsafe { #inner::shortlist(&self.0, __limit) }
            }
        };
        let definition = wrap_cursor(&self.input.vis, &name, &tree, &generics, &beyond_bundles);
        (definition, quote!(#name<#(#arguments),*>), paths)
    }

    fn implementation(&self) -> TokenStream {
        let this = self_type(self.input);
        let mut generics = self.input.generics.clone();
        let added = self.generics.where_clause.iter().flat_map(|clause| &clause.predicates);
        generics.make_where_clause().predicates.extend(added.cloned());
        let (parameters, _, bounds) = generics.split_for_impl();
        let all = pair_up(&self.terms, quote!(), &mut Vec::new());
        let mut read_only = generics.clone();
        // With `for`, a bound that does not hold is no error itself.
        let reads = parse_quote!(for<'__any> #all: __sheaf::ReadOnly);
        read_only.make_where_clause().predicates.push(reads);
        let read_only = &read_only.where_clause;
        let [item, shared, lent, chunk] = self.yielded();
        let (cursor_definition, cursor, paths) = self.cursor();
        let names: Vec<_> = members(self.fields).collect();
        let parts: Vec<_> =
            self.terms.iter().map(|term| quote!(<#term as __sheaf::Term>)).collect();
        // A fetch has any lifetime that is asked of it, and an alias can make a field ask for `'static`.
        let exactly = quote!(::core::convert::identity);
        quote! {
            #cursor_definition

            #[automatically_derived]
            unsafe impl #parameters __sheaf::Term for #this #bounds {
                type Item<'__w> = #item;
                type Shared<'__w, '__s> = #shared;
                type Lent<'__w> = #lent;
                type Chunk<'__w> = #chunk;
                const SHAPE: &'static __plumbing::Shape = <#all as __sheaf::Term>::SHAPE;
                type Cursor = #cursor;

                #[inline(always)]
                unsafe fn fetch<'__w>(__cursor: &Self::Cursor, __at: &__plumbing::At) -> Self::Item<'__w> {
                    // Where only views are yielded, the fields would otherwise count as dead code.
                    let _ = |__own: &Self| { #(let _ = &__own.#names;)* };
                    unsafe { Self::Item::<'__w> { #(#names: #exactly::<#parts::Item<'__w>>(#parts::fetch(&#paths, __at))),* } }
                }

                #[inline(always)]
                unsafe fn fetch_shared<'__w, '__s>(__cursor: &Self::Cursor, __at: &__plumbing::At) -> Self::Shared<'__w, '__s> {
                    unsafe { Self::Shared::<'__w, '__s> { #(#names: #exactly::<#parts::Shared<'__w, '__s>>(#parts::fetch_shared(&#paths, __at))),* } }
                }

                #[inline(always)]
                unsafe fn fetch_chunk<'__w>(__cursor: &Self::Cursor, __at: &__plumbing::At) -> Self::Chunk<'__w> {
                    unsafe { Self::Chunk::<'__w> { #(#names: #parts::fetch_chunk(&#paths, __at)),* } }
                }

                #[inline(always)]
                fn lend<'__w>(__item: &'__w mut Self::Item<'_>) -> Self::Lent<'__w> {
                    Self::Lent::<'__w> { #(#names: #parts::lend(&mut __item.#names)),* }
                }

                #[inline(always)]
                unsafe fn stamp(__cursor: &Self::Cursor, __rows: ::core::ops::Range<::core::primitive::usize>, __now: __plumbing::Now) {
                    unsafe { <#all as __sheaf::Term>::stamp(&__cursor.0, __rows, __now) }
                }

                #[inline(always)]
                fn each_written_lane(__cursor: &mut Self::Cursor, __bound: __plumbing::Bool, __visit: &mut impl __plumbing::LaneVisitor) {
                    <#all as __sheaf::Term>::each_written_lane(&mut __cursor.0, __bound, __visit)
                }
            }

            #[diagnostic::do_not_recommend]
            unsafe impl #parameters __sheaf::ReadOnly for #this #read_only {}
        }
    }
}

fn fields_of(input: &DeriveInput) -> syn::Result<&Fields> {
    let message = match &input.data {
        Data::Struct(_) if is_packed(input) => {
            "a term cannot be packed\nhelp: remove `packed`; a term is never stored, so it saves nothing"
        }
        Data::Struct(data) if !data.fields.is_empty() => return Ok(&data.fields),
        Data::Struct(_) => "a term needs at least one field\nhelp: add one, such as `id: Entity`",
        _ => {
            "a term must be a struct\nhelp: use a struct with `Option` fields for what only some entities have"
        }
    };
    Err(syn::Error::new(input.ident.span(), message))
}

/// Writes `'static` for each of the struct's lifetimes.
fn without_borrows(input: &DeriveInput, tokens: &impl ToTokens) -> TokenStream {
    let own: Vec<&Lifetime> = input.generics.lifetimes().map(|one| &one.lifetime).collect();
    rename_lifetimes(tokens.to_token_stream(), &own, "static")
}

/// The type and const parameters. A type without bounds is a term if it is a field, and else a bundle.
fn bounded_parameters(input: &DeriveInput, fields: &Fields) -> Generics {
    let mut generics = input.generics.clone();
    let is_lifetime = |one: &GenericParam| matches!(one, GenericParam::Lifetime(_));
    generics.params = generics.params.into_iter().filter(|one| !is_lifetime(one)).collect();
    let predicates = &mut generics.make_where_clause().predicates;
    *predicates = predicates
        .iter()
        .map(|one| without_borrows(input, one))
        .map(|one| -> syn::WherePredicate { parse_quote!(#one) })
        .collect();
    for name in input.generics.type_params().map(|parameter| &parameter.ident) {
        let is_it = |ty: &Type| matches!(ty, Type::Path(ty) if ty.path.is_ident(name));
        if !mentions(&*predicates, &|other| other == name) {
            let is_field = fields.iter().flat_map(|field| parts_of(&field.ty)).any(is_it);
            let bound = if is_field { quote!(Term) } else { quote!(Bundle) };
            predicates.push(parse_quote!(#name: __sheaf::#bound));
        }
    }
    generics
}

fn choose(condition: &TokenStream, then: &TokenStream, otherwise: &TokenStream) -> TokenStream {
    quote!(<__term::If<{ #condition }> as __term::Choice>::Of<#then, #otherwise>)
}
