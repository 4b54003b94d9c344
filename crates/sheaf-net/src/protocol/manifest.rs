//! The summary of a protocol that a client presents, and the words for how two differ.

use std::collections::BTreeMap;

use sheaf_ecs::schema::{Field, Shape};
use sheaf_ecs::{Data, Schema};

use crate::error::printable;
use crate::{Error, Result};

/// The version of the bytes that `docs/formats.md` specifies.
const WIRE_FORMAT: u32 = 1;
/// How many differences are named.
const MAX_NAMED: usize = 12;

/// A hash of each thing that the two ends must agree on, under its label.
#[derive(Data, Clone, PartialEq)]
pub(crate) struct Manifest(BTreeMap<String, u64>);

impl Manifest {
    pub(super) fn new(name: &str) -> Self {
        let labels = [format!("protocol `{name}`"), format!("wire format {WIRE_FORMAT}")];
        Self(labels.into_iter().map(|label| (label, 0)).collect())
    }

    pub(super) fn add(&mut self, label: String, schema: Option<&Schema>, options: &str) -> Result {
        let mut text = options.to_owned();
        if let Some(schema) = schema {
            describe(schema, &mut Vec::new(), &mut text);
        }
        if self.0.contains_key(&label) {
            let problem = format!("the protocol has two types that are both the {label}");
            return Err(Error::misuse(problem, "rename one with `#[data(name = \"..\")]`"));
        }
        // This is FNV-1a, which no release of Rust can change.
        let mix = |hash: u64, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
        self.0.insert(label, text.bytes().fold(0xcbf2_9ce4_8422_2325, mix));
        Ok(())
    }

    /// Says how a client's manifest differs from this, the server's.
    pub(crate) fn differences(&self, client: &Self) -> Option<String> {
        let own = self.0.iter().filter_map(|(label, hash)| match client.0.get(label) {
            None => Some(format!("only the server has {label}")),
            Some(other) if other != hash => Some(format!("{label} has other fields or options")),
            Some(_) => None,
        });
        let extra = client.0.keys().filter(|label| !self.0.contains_key(*label));
        let extra = extra.map(|label| format!("only the client has {}", printable(label, 100)));
        let mut all = own.chain(extra);
        let mut named = Vec::from_iter(all.by_ref().take(MAX_NAMED));
        named.extend(Some(all.count()).filter(|more| *more > 0).map(|more| format!("{more} more")));
        (!named.is_empty()).then(|| named.join("; "))
    }
}

/// Writes what decides the meaning of a type's bytes. Docs, defaults and inner types' names do not.
fn describe(schema: &Schema, outer: &mut Vec<Schema>, text: &mut String) {
    let is_same = |other: &Schema| other.name() == schema.name() && other == schema;
    if let Some(level) = outer.iter().position(is_same) {
        *text += &format!("^{level}");
        return;
    }
    outer.push(schema.clone());
    let mut parts = |name: &str, parts: &[Schema]| {
        *text += name;
        parts.iter().for_each(|part| describe(part, outer, text));
    };
    match schema.shape() {
        Shape::Scalar(scalar) => parts(&format!(":{}", scalar.name()), &[]),
        Shape::Option(item) => parts(":option", &[item]),
        Shape::List(item) => parts(":list", &[item]),
        Shape::Array(item, len) => parts(&format!(":array{len}"), &[item]),
        Shape::Set(key) => parts(":set", &[key]),
        Shape::Map(key, item) => parts(":map", &[key, item]),
        Shape::Record(fields) => describe_fields(&fields, outer, text),
        Shape::Enum(variants) => {
            for variant in variants {
                *text += &format!("|{}", variant.name());
                describe_fields(&variant.fields(), outer, text);
            }
        }
        _ => parts(":any", &[]),
    }
    outer.pop();
}

fn describe_fields(fields: &[Field<'_>], outer: &mut Vec<Schema>, text: &mut String) {
    *text += "{";
    for field in fields {
        *text += field.name();
        describe(&field.schema(), outer, text);
        *text += ",";
    }
    *text += "}";
}
