//! Emits `describe`, which builds the type's schema.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote, quote_spanned};
use syn::{Expr, ExprLit, Lit};

use super::model::{Case, Field, Model};
use super::options::Options;
use crate::hygiene::at;

pub(super) fn method(model: &Model) -> TokenStream {
    let Options { name, category, version, migrate, aliases, default, .. } = &model.options;
    let (name, category, version) = (option(name), option(category), option(version));
    let migrate = option(&migrate.as_ref().map(|migrate| {
        let call = quote_spanned!(at(migrate)=> __data::migrate);
        quote!(|__version, __value| #call(#migrate, __version, __value))
    }));
    let doc = doc(&model.options);
    let whole = match default {
        Some(default) => quote!(__Option::<Self>::Some(#default)),
        None => probe_default(&quote!(Self)),
    };
    let (default, kind) = if model.is_enum {
        let variants = model.cases.iter().map(|case| {
            let (label, fields) = (label(&case.name, &case.options), fields(case));
            quote!(__data::VariantNode::new(#label, #fields))
        });
        let default = encoded(&whole, &quote!(<Self as __data::Codec>), &quote!(&__value));
        (default, quote!(__data::Kind::Enum(__plumbing::vec![#(#variants),*])))
    } else {
        let fields = fields(&model.cases[0]);
        (quote!(__Option::None), quote!({ let __whole = #whole; __data::Kind::Record(#fields) }))
    };
    quote! {
        fn describe(__types: &mut __data::Describer) -> __data::NodeId {
            use __plumbing::Lacks as _;
            __types.derived::<Self>(
                || __data::About {
                    name: #name,
                    doc: #doc,
                    category: #category,
                    aliases: &[#(#aliases),*],
                    version: #version,
                    migrate: #migrate,
                    default: #default,
                },
                |__types| #kind,
            )
        }
    }
}

fn fields(case: &Case) -> TokenStream {
    let kept = case.kept().map(|one| field(case, one));
    let skipped = case.fields.iter().filter(|field| field.options.skip).map(|field| &field.name);
    quote!(__data::Fields::new(__plumbing::vec![#(#kept),*], &[#(#skipped),*]))
}

fn field(case: &Case, field: &Field) -> TokenStream {
    let Field { ty, member, options, .. } = field;
    let (codec, label, itself) = (field.codec(), label(&field.name, options), quote!(&__value));
    // In order of precedence.
    let mut defaults = Vec::new();
    if let Some(default) = &options.default {
        defaults.push(encoded(&quote!(__Option::<#ty>::Some(#default)), &codec, &itself));
    } else {
        if case.is_struct() {
            let part = field.borrow_at(&quote!(__value.#member));
            defaults.push(encoded(&quote!(__whole.as_ref()), &codec, &part));
        }
        if options.serde {
            defaults.push(encoded(&probe_default(ty), &codec, &itself));
        }
    }
    let range = options.range.as_ref().map(|range| {
        let (min, max) = (option(&range.start), option(&range.end));
        quote_spanned!(at(ty)=> .range::<#ty>(#min, #max))
    });
    let shared_writes = options.serde && options.no_shared_writes.is_none();
    let shared_writes = shared_writes.then(|| quote!(.with_shared_writes()));
    quote!(__data::FieldNode::new(#label, #codec::describe(__types)) #(.or_default(#defaults))* #range #shared_writes)
}

/// The bytes of `part` of the optional `source`, which `part` knows as `__value`.
fn encoded(source: &TokenStream, codec: &TokenStream, part: &TokenStream) -> TokenStream {
    quote!(match #source {
        __Option::Some(__value) => {
            let mut __out = __data::Encoder::new();
            #codec::encode(#part, &mut __out).ok().map(|()| __out.bytes().to_vec())
        }
        __Option::None => __Option::None,
    })
}

/// `Some` of the type's default if it has `Default`, else `None`.
fn probe_default(ty: &impl ToTokens) -> TokenStream {
    quote!(__plumbing::Probe::<#ty>::DEFAULT.map(|__default| __default()))
}

fn label(name: &str, options: &Options) -> TokenStream {
    let (doc, aliases) = (doc(options), &options.aliases);
    quote!(#name, #doc, &[#(#aliases),*])
}

fn doc(options: &Options) -> TokenStream {
    let lines = options.doc.iter().enumerate().map(|(index, line)| {
        let separator = if index == 0 { "" } else { "\n" };
        match line {
            Expr::Lit(ExprLit { lit: Lit::Str(line), .. }) => {
                let line = line.value();
                format!("{separator}{}", line.strip_prefix(' ').unwrap_or(&line)).to_token_stream()
            }
            computed => quote!(#separator, #computed),
        }
    });
    quote!(::core::concat!(#(#lines),*))
}

fn option(value: &Option<impl ToTokens>) -> TokenStream {
    value.as_ref().map_or(quote!(__Option::None), |value| quote!(__Option::Some(#value)))
}
