//! `#[archetype]`.

use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::parse::Parser;
use syn::{Attribute, DeriveInput, Field, Fields, LitStr, Path, Token, parse_quote};

use super::offer::{find_attribute, origin, pasted, short_name};
use super::{Offer, Request, constructor, flat_fields, name_of};
use crate::bundle::implement;
use crate::hygiene::{at, enclose};
use crate::options::parse_flag;
use crate::shared::{inherent_impl, is_packed, mentions, registration};

#[derive(Default)]
struct Options {
    parent: Option<Path>,
    name: Option<LitStr>,
    no_new: Option<Span>,
}

impl Options {
    fn parse(arguments: TokenStream) -> syn::Result<Self> {
        let mut options = Self::default();
        let parser = syn::meta::parser(|option| {
            if option.path.is_ident("extends") {
                let list;
                syn::parenthesized!(list in option.input);
                let parents =
                    list.parse_terminated(<Path as syn::parse::Parse>::parse, Token![,])?;
                if parents.len() != 1 || options.parent.is_some() {
                    return Err(option.error(
                        "an archetype extends exactly one parent\n\
                         help: name one, and declare any other components as fields",
                    ));
                }
                options.parent = parents.into_iter().next();
            } else if option.path.is_ident("name") {
                let name: LitStr = option.value()?.parse()?;
                if name.value().trim().is_empty() {
                    return Err(syn::Error::new(name.span(), "a name cannot be empty"));
                }
                if options.name.replace(name).is_some() {
                    return Err(option.error("`name` is given twice"));
                }
            } else if !parse_flag(&option, [("no_new", &mut options.no_new)])? {
                return Err(option.error(
                    "unknown `archetype` option\nhelp: it takes `extends`, `name` and `no_new`",
                ));
            }
            Ok(())
        });
        parser.parse2(arguments)?;
        Ok(options)
    }
}

pub fn check_item(item: &DeriveInput) -> syn::Result<()> {
    let derives_storage = |attribute: &Attribute| {
        attribute.path().is_ident("derive")
            && mentions(&attribute.meta, &|name| name == "Bundle" || name == "Component")
    };
    let message = if !item.generics.params.is_empty() {
        "an archetype cannot be generic\nhelp: declare one for each set of arguments"
    } else if is_packed(item) {
        "an archetype cannot be packed\nhelp: remove `packed`; the struct is never stored, so it saves nothing"
    } else if item.attrs.iter().any(derives_storage) {
        "an archetype is a bundle already\nhelp: do not derive `Bundle` or `Component` for it"
    } else {
        return Ok(());
    };
    Err(syn::Error::new(item.ident.span(), message))
}

pub fn sources(request: &Request) -> syn::Result<Vec<Path>> {
    match Options::parse(request.arguments.clone())?.parent {
        Some(parent) if request.is_own_name(&parent) => {
            let name = &request.item.ident;
            let message = format!("`{name}` extends itself\nhelp: name another archetype");
            Err(syn::Error::new_spanned(parent, message))
        }
        parent => Ok(parent.into_iter().collect()),
    }
}

/// Emits the struct with its parent's fields, and any errors beside it.
pub fn flatten(mut request: Request) -> syn::Result<TokenStream> {
    let name = request.item.ident.clone();
    let options = Options::parse(request.arguments.clone())?;
    let mut errors = TokenStream::new();
    let inherited = match (&options.parent, request.offers.first()) {
        (Some(parent), Some(Offer::Archetype(fields))) => {
            pasted(parent, fields, &request.plumbing())?
        }
        (Some(parent), _) => {
            let message = format!(
                "`{}` is a component, not an archetype, so it cannot be extended\n\
                 help: declare it as a field of `{name}`",
                short_name(parent)
            );
            let error = syn::Error::new_spanned(parent, message).into_compile_error();
            let item = &request.item;
            return Ok(quote!(#error #item));
        }
        (None, _) => Vec::new(),
    };
    request.prepend(inherited, |own, inherited| {
        let message = format!(
            "the field `{}` of `{name}` shadows the one that it inherits from `{}`\n\
             help: rename this field, or remove it to use the inherited one",
            name_of(own),
            origin(inherited).unwrap_or_default(),
        );
        errors.extend(syn::Error::new_spanned(name_of(own), message).into_compile_error());
    });
    let arguments = request.arguments.clone();
    let item = request.finish(quote!(Declared), parse_quote!(#[sheaf_declared(#arguments)]));
    Ok(quote!(#errors #item))
}

/// The hidden derive: everything but the struct.
pub fn derive(input: &DeriveInput) -> syn::Result<TokenStream> {
    let arguments = find_attribute(&input.attrs, "sheaf_declared").map(Attribute::parse_args);
    let options = Options::parse(arguments.transpose()?.unwrap_or_default())?;
    let this = &input.ident;
    let fields = flat_fields(input)?;
    let parent: Vec<_> = options.parent.iter().collect();

    // Matching needs only the archetype's own tag, as no entity has that without its ancestors'.
    let member = quote!(__plumbing::Member<#this>);
    let mut marks = vec![quote!(const { &__plumbing::Shape::mark::<__plumbing::Exact<#this>>() })];
    let lineage: Vec<_> =
        parent.iter().map(|parent| quote!(<#parent as __sheaf::Archetype>::LINEAGE)).collect();
    marks.extend_from_slice(&lineage);
    let bundle = implement(input, fields, std::slice::from_ref(&member), &marks)?;

    // `Archetype` is safe to implement, and the `unsafe` impl above takes in the parent's lineage.
    let parent_check = lineage.iter().map(|lineage| {
        let message = format!("the parent of `{this}` must be declared with `#[archetype]`");
        quote_spanned!(at(this)=> const _: () = ::core::assert!(#lineage.only_marks(), #message);)
    });

    let name = options.name.map_or_else(|| this.unraw().to_string(), |name| name.value());
    let member_name = format!("sheaf::Is<{name}>");
    let exact_name = format!("sheaf::Exactly<{name}>");
    let new = options.no_new.is_none().then(|| constructor(input, fields));
    let handles = fields.iter().map(|field| handle(input, field));
    let inherent = inherent_impl(input, fields, quote!(#new #(#handles)*));
    let checks = check_components(input, fields);
    let registration = registration(input);
    let offer = Offer::Archetype(Offer::outline(fields)).publish(input, true)?;
    let items = quote! {
        #bundle
        #checks
        #(#parent_check)*
        #inherent
        #registration

        #[automatically_derived]
        impl __sheaf::Archetype for #this {
            const NAME: &'static ::core::primitive::str = #name;
            const TAG_NAMES: [&'static ::core::primitive::str; 2] = [#member_name, #exact_name];
            const LINEAGE: &'static __plumbing::Shape = &__plumbing::Shape::all(&[
                const { &__plumbing::Shape::mark::<#member>() },
                #(#lineage,)*
            ]);
        }

        #[doc(hidden)]
        impl __plumbing::Descends<#this> for #this {}
        #(
            #[doc(hidden)]
            impl<__A> __plumbing::Descends<__A> for #this where #parent: __plumbing::Descends<__A> {}
        )*
    };
    Ok(enclose(input, items)?.into_iter().chain(offer).collect())
}

fn handle(input: &DeriveInput, field: &Field) -> TokenStream {
    let visibility = &input.vis;
    let ty = &field.ty;
    let name = name_of(field).unraw();
    let constant = format_ident!("{}", name.to_string().to_uppercase(), span = name.span());
    let doc = format!("The handle of the component in `{name}`.");
    quote! {
        #[doc = #doc]
        #visibility const #constant: __sheaf::Comp<#ty> = __sheaf::Comp::new();
    }
}

/// Refuses a field that is no component, or that has the type of an earlier one.
fn check_components(input: &DeriveInput, fields: &Fields) -> TokenStream {
    let describe = |field: &Field| match origin(field) {
        Some(origin) => format!("`{}` (inherited from `{origin}`)", name_of(field)),
        None => format!("`{}`", name_of(field)),
    };
    let own = fields.iter().enumerate().filter(|(_, field)| origin(field).is_none());
    let checks = own.map(|(position, field @ Field { ty, .. })| {
        let distinct = fields.iter().take(position).map(|earlier| {
            let message = format!(
                "`{}` has one component twice, as {} and as {}; remove one, or wrap it in a component of its own",
                input.ident,
                describe(earlier),
                describe(field),
            );
            let other = &earlier.ty;
            quote_spanned! {at(ty)=>
                ::core::assert!(!__plumbing::Pair::<#other, #ty>::SAME, #message);
            }
        });
        let is_component =
            quote_spanned!(at(ty)=> __plumbing::assert_declarable::<#ty>(););
        quote! {
            const _: () = {
                use __plumbing::Differ as _;
                #is_component
                #(#distinct)*
            };
        }
    });
    checks.collect()
}
