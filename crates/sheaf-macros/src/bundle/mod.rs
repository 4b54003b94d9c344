//! `#[derive(Bundle)]`: reading and checking the struct.

mod checks;
mod constructor;
mod implementation;
mod prefab;

use proc_macro2::TokenStream;
use quote::quote;
use syn::{Data, DeriveInput, Field, Fields, LitStr, Type};

pub use implementation::implement;

use crate::hygiene::enclose;
use crate::options::{parse_flag, parse_options};
use crate::shared::{argument_of, is_packed, option_of, parts_of, registration};

pub fn expand(input: &DeriveInput) -> syn::Result<TokenStream> {
    let fields = fields_of(input)?;
    let options = Options::parse(input)?;
    fields.iter().try_for_each(|field| check_field(input, field))?;
    let implementation = implement(input, fields, &[], &[])?;
    let constructor = constructor::expand(input, fields, options.with_new);
    let attachable = checks::attachable(input, fields);
    let registration = registration(input);
    enclose(input, quote!(#attachable #implementation #constructor #registration))
}

/// The struct's `#[bundle(..)]` options.
struct Options {
    with_new: bool,
    prefab: Option<LitStr>,
}

impl Options {
    fn parse(input: &DeriveInput) -> syn::Result<Self> {
        let mut no_new = None;
        let mut prefab = None;
        parse_options(&input.attrs, "bundle", "`no_new` and `prefab`", |option| {
            Ok(parse_flag(option, [("no_new", &mut no_new)])?
                || prefab::parse(input, option, &mut prefab)?)
        })?;
        Ok(Self { with_new: no_new.is_none(), prefab })
    }
}

fn fields_of(input: &DeriveInput) -> syn::Result<&Fields> {
    let message = match &input.data {
        Data::Struct(_) if is_packed(input) => {
            "a bundle cannot be packed\nhelp: remove `packed`; a bundle is never stored, so it saves nothing"
        }
        Data::Struct(data) if !data.fields.is_empty() => return Ok(&data.fields),
        Data::Struct(_) => {
            "a bundle needs at least one field\nhelp: add a component to it, or derive `Component` to make it a tag"
        }
        _ => {
            "a bundle must be a struct\n\
             help: use a struct with `Option` fields, or derive `Component` to store this type as one value"
        }
    };
    Err(syn::Error::new(input.ident.span(), message))
}

fn check_field(input: &DeriveInput, field: &Field) -> syn::Result<()> {
    let mut optional = None;
    parse_options(&field.attrs, "bundle", "`optional`", |option| {
        parse_flag(option, [("optional", &mut optional)])
    })?;
    if optional.is_some() && option_of(&field.ty).is_none() {
        let ty = &field.ty;
        let message = format!(
            "this field is marked `optional`, but is not an `Option`\n\
             help: make it `Option<{}>`, or remove the marker",
            quote!(#ty)
        );
        return Err(syn::Error::new_spanned(ty, message));
    }
    if holds_itself(input, &field.ty) {
        let name = &input.ident;
        let message = format!(
            "the bundle `{name}` contains itself\n\
             help: an entity has each component once; to link to another entity, store its `Entity` in a component"
        );
        return Err(syn::Error::new_spanned(&field.ty, message));
    }
    Ok(())
}

fn holds_itself(input: &DeriveInput, ty: &Type) -> bool {
    parts_of(ty).into_iter().any(|part| match (argument_of(part, "Box"), part) {
        (Some(inner), _) => holds_itself(input, inner),
        (None, Type::Path(ty)) => {
            ty.path.segments.len() == 1 && ty.path.segments[0].ident == input.ident
        }
        _ => false,
    })
}
