//! The type that `Data` is derived for, with a struct seen as an enum of one variant.

use std::collections::HashSet;

use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::{Data, DeriveInput, Error, Fields, Ident, Member, Result, Type};

use super::options::{Options, Site};
use crate::hygiene::at;
use crate::shared::{is_packed, label, members};

pub(super) struct Model<'a> {
    pub(super) options: Options,
    pub(super) is_enum: bool,
    pub(super) cases: Vec<Case<'a>>,
}

/// The struct, or one variant.
pub(super) struct Case<'a> {
    pub(super) name: String,
    pub(super) options: Options,
    pub(super) fields: Vec<Field<'a>>,
    path: TokenStream,
    is_variant: bool,
}

pub(super) struct Field<'a> {
    pub(super) name: String,
    pub(super) ty: &'a Type,
    pub(super) options: Options,
    pub(super) member: Member,
    /// The field as a place expression, where its case's pattern has matched.
    place: TokenStream,
    binding: Ident,
    /// Such a field may be unaligned, so it is only ever copied.
    packed: bool,
}

impl<'a> Model<'a> {
    pub(super) fn parse(input: &'a DeriveInput) -> Result<Self> {
        if let Some(lifetime) = input.generics.lifetimes().next() {
            let message =
                "a `Data` type cannot borrow\nhelp: own the data, as `String` does for `&str`";
            return Err(Error::new_spanned(lifetime, message));
        }
        let options = Options::parse(&input.attrs, Site::Type)?;
        let cases = match &input.data {
            Data::Struct(data) => {
                vec![Case::parse(None, Options::default(), &data.fields, is_packed(input))?]
            }
            Data::Enum(data) => {
                let (mut cases, mut names) = (Vec::new(), HashSet::new());
                names.extend(data.variants.iter().map(|variant| variant.ident.unraw().to_string()));
                for variant in &data.variants {
                    let options = Options::parse(&variant.attrs, Site::Variant)?;
                    claim_aliases(&options, &mut names)?;
                    cases.push(Case::parse(Some(&variant.ident), options, &variant.fields, false)?);
                }
                cases
            }
            Data::Union(data) => {
                let message = "a union cannot be `Data`\nhelp: use an enum";
                return Err(Error::new_spanned(data.union_token, message));
            }
        };
        Ok(Self { options, is_enum: matches!(input.data, Data::Enum(_)), cases })
    }

    pub(super) fn fields(&self) -> impl Iterator<Item = &Field<'a>> {
        self.cases.iter().flat_map(|case| &case.fields)
    }

    /// Runs the `body` of the case that `self` is in, with its fields in scope.
    pub(super) fn dispatch(&self, body: impl Fn(usize, &Case) -> TokenStream) -> TokenStream {
        if !self.is_enum {
            return body(0, &self.cases[0]);
        }
        let arms = self.cases.iter().enumerate().map(|(index, case)| {
            let (path, body) = (&case.path, body(index, case));
            let (members, bindings): (Vec<_>, Vec<_>) =
                case.kept().map(|field| (&field.member, &field.binding)).unzip();
            quote!(#path { #(#members: #bindings,)* .. } => { #body })
        });
        if self.cases.is_empty() {
            quote!(match *self {})
        } else {
            quote!(match self { #(#arms)* })
        }
    }
}

impl<'a> Case<'a> {
    fn parse(
        variant: Option<&Ident>,
        options: Options,
        all: &'a Fields,
        packed: bool,
    ) -> Result<Self> {
        let mut names: HashSet<_> = members(all).map(|member| label(&member)).collect();
        let mut fields = Vec::new();
        for (index, (field, member)) in all.iter().zip(members(all)).enumerate() {
            let options = Options::parse(&field.attrs, Site::Field)?;
            claim_aliases(&options, &mut names)?;
            let binding = format_ident!("__field{index}", span = Span::call_site());
            let place = if variant.is_some() { quote!(*#binding) } else { quote!(self.#member) };
            let name = label(&member);
            fields.push(Field { name, ty: &field.ty, options, member, place, binding, packed });
        }
        let name = variant.map_or(String::new(), |variant| variant.unraw().to_string());
        let path = variant.map_or(quote!(Self), |variant| quote!(Self::#variant));
        Ok(Self { name, options, fields, path, is_variant: variant.is_some() })
    }

    /// The fields that are not skipped.
    pub(super) fn kept(&self) -> impl Iterator<Item = &Field<'a>> {
        self.fields.iter().filter(|field| !field.options.skip)
    }

    /// Whether its fields can take their defaults from a default of the whole.
    pub(super) fn is_struct(&self) -> bool {
        !self.is_variant
    }

    /// Builds the case, with `value` for each field that is not skipped.
    pub(super) fn construct(&self, value: impl Fn(&Field) -> TokenStream) -> TokenStream {
        let values = self.fields.iter().map(|field| match (&field.options.default, field.ty) {
            _ if !field.options.skip => value(field),
            (Some(default), _) => quote!(#default),
            (None, ty) => quote!(<#ty as __data::SkippedNeedsDefault>::value()),
        });
        let (path, members) = (&self.path, self.fields.iter().map(|field| &field.member));
        quote!(#path { #(#members: #values),* })
    }
}

impl Field<'_> {
    /// The trait that stores the field.
    pub(super) fn via(&self) -> TokenStream {
        if self.options.serde { quote!(__data::ViaSerde) } else { quote!(__data::Codec) }
    }

    /// What goes before `::encode` and the like. All uses share a span, so a wrong type is one error.
    pub(super) fn codec(&self) -> TokenStream {
        let (ty, via) = (self.ty, self.via());
        quote_spanned!(at(ty)=> <#ty as #via>)
    }

    /// A reference to the field of `self`.
    pub(super) fn borrow(&self) -> TokenStream {
        self.borrow_at(&self.place)
    }

    pub(super) fn borrow_at(&self, place: &TokenStream) -> TokenStream {
        if self.packed { quote!(&{ #place }) } else { quote!(&#place) }
    }

    /// Calls the codec's `function` with the field, mutably, and `argument`.
    pub(super) fn call_mut(&self, function: TokenStream, argument: TokenStream) -> TokenStream {
        let (codec, place) = (self.codec(), &self.place);
        if !self.packed {
            return quote!(#codec::#function(&mut #place, #argument));
        }
        quote!(({
            let mut __copy = #place;
            let __outcome = #codec::#function(&mut __copy, #argument);
            #place = __copy;
            __outcome
        }))
    }
}

fn claim_aliases(options: &Options, names: &mut HashSet<String>) -> Result<()> {
    let Some(taken) = options.aliases.iter().find(|alias| !names.insert(alias.value())) else {
        return Ok(());
    };
    let message = format!(
        "the name `{}` is in use here\nhelp: remove the alias; to swap names, write a migration",
        taken.value()
    );
    Err(Error::new(taken.span(), message))
}
