//! Follows a path through a Rust value in place, so that only the part at its end is copied.
//!
//! Where the Rust value lends no further part, the rest of the path is followed through a copy as a
//! `Value`. That covers sets and glam's types, and gives every error its wording.

use super::{PathSegment, in_value, parse};
use crate::base::error::Result;
use crate::base::schema::codec::{self, Access, Decoder, Outcome, Part};
use crate::base::schema::graph::{Fields, Kind, Ty};
use crate::base::schema::{DataError, Scalar, Schema, Value};

pub(in crate::base::schema) fn get_typed(
    schema: &Schema,
    whole: &dyn Part,
    path: &str,
) -> Result<Value> {
    schema.report(parse(path).and_then(|steps| get(schema.ty(), whole, &steps)))
}

pub(in crate::base::schema) fn set_typed(
    schema: &Schema,
    whole: &mut dyn Part,
    path: &str,
    new: &Value,
) -> Result<()> {
    schema.report(parse(path).and_then(|steps| set(schema.ty(), whole, &steps, path, new)))
}

fn get(ty: Ty<'_>, whole: &dyn Part, steps: &[PathSegment<'_>]) -> Outcome<Value> {
    if let Some(hop) = Hop::first(ty, whole, steps) {
        let mut found = None;
        let lent = whole.part(hop.access(), &mut |part| {
            get(hop.ty, part, &steps[hop.steps..]).map(|value| found = Some(value))
        });
        lent.transpose()?;
        if let Some(value) = found {
            return Ok(value);
        }
    }
    let copy = copy(ty, whole)?;
    if steps.is_empty() { Ok(copy) } else { in_value::get(ty, &copy, steps).cloned() }
}

fn set(
    ty: Ty<'_>,
    whole: &mut dyn Part,
    steps: &[PathSegment<'_>],
    path: &str,
    new: &Value,
) -> Outcome {
    let here = |error: DataError| error.within(steps.first().map_or(path, |step| step.before));
    if let Some(hop) = Hop::first(ty, whole, steps) {
        let rest = &steps[hop.steps..];
        let lent = whole.part_mut(hop.access(), &mut |part| set(hop.ty, part, rest, path, new));
        if let Some(done) = lent {
            // A serde field that refuses its new value does not know where it is.
            return done
                .map_err(|e| if e.path().is_empty() { e.within(steps[0].through) } else { e });
        }
    }
    let bytes = if steps.is_empty() {
        codec::checked_bytes(ty, new)
    } else {
        let mut copy = copy(ty, whole)?;
        in_value::set(ty, &mut copy, steps, new)?;
        codec::unchecked_bytes(ty, &copy)
    };
    bytes.and_then(|bytes| whole.overwrite(&mut Decoder::new(&bytes))).map_err(here)
}

fn copy(ty: Ty<'_>, whole: &dyn Part) -> Outcome<Value> {
    codec::value_of(ty, &codec::encoded(|out| whole.write(out))?)
}

/// The way into one part of a value.
struct Hop<'g> {
    ty: Ty<'g>,
    index: usize,
    key: Option<Vec<u8>>,
    /// How many steps of the path it uses: none for an option, else one.
    steps: usize,
}

impl<'g> Hop<'g> {
    fn first(ty: Ty<'g>, whole: &dyn Part, steps: &[PathSegment<'_>]) -> Option<Self> {
        let step = &*steps.first()?.text;
        let to = |ty, index| Self { ty, index, key: None, steps: 1 };
        let field = |fields: &'g Fields| {
            fields.position(step).map(|index| to(ty.field(&fields.list[index]), index))
        };
        match ty.kind() {
            Kind::Option(item) => Some(Self { steps: 0, ..to(ty.item(*item), 0) }),
            Kind::List(item) | Kind::Array(item, _) => Some(to(ty.item(*item), step.parse().ok()?)),
            Kind::Record(fields) => field(fields),
            Kind::Enum(variants) => field(&variants[whole.variant()].fields),
            Kind::Map(key, item) => {
                let key = ty.graph.ty(*key);
                let bytes = codec::unchecked_bytes(key, &key_value(key, step)).ok()?;
                Some(Self { key: Some(bytes), ..to(ty.graph.ty(*item), 0) })
            }
            Kind::Scalar(_) | Kind::Set(_) | Kind::Any => None,
        }
    }

    fn access(&self) -> Access<'_> {
        self.key.as_deref().map_or(Access::Index(self.index), Access::Key)
    }
}

/// What the text of a step means as a key of this type.
fn key_value(ty: Ty<'_>, text: &str) -> Value {
    let parsed = match ty.kind() {
        Kind::Scalar(Scalar::Entity) => text.parse().ok().map(Value::Entity),
        Kind::Scalar(Scalar::Bool) => text.parse().ok().map(Value::Bool),
        Kind::Scalar(scalar) if scalar.is_number() => text.parse().ok().map(Value::I128),
        _ => None,
    };
    parsed.unwrap_or_else(|| text.into())
}
