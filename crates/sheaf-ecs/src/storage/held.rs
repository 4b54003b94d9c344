//! A borrowed resource, payload, local or event, whose type is not known.

use std::any::Any;

use crate::base::error::Result;
use crate::base::schema::codec::{Encoder, Outcome, encode_value};
use crate::base::schema::erased::DataFns;
use crate::base::schema::{Schema, Value};

/// A borrowed value, with or without a Rust type.
#[derive(Clone, Copy)]
pub(crate) enum Held<'w> {
    Rust(&'static DataFns, &'w dyn Any),
    Kept(&'w Schema, &'w Value),
}

impl<'w> Held<'w> {
    pub(crate) fn schema(self) -> &'w Schema {
        match self {
            Self::Rust(fns, _) => fns.schema(),
            Self::Kept(schema, _) => schema,
        }
    }

    pub(crate) fn encode(self, out: &mut Encoder) -> Outcome {
        match self {
            Self::Rust(fns, value) => fns.encode(value, out),
            Self::Kept(schema, value) => encode_value(schema, value, out),
        }
    }

    pub(crate) fn to_value(self) -> Result<Value> {
        self.get("")
    }

    /// A copy of the part at `path`.
    pub(crate) fn get(self, path: &str) -> Result<Value> {
        match self {
            Self::Rust(fns, value) => fns.get(value, path),
            Self::Kept(schema, value) => schema.get(value, path).cloned(),
        }
    }
}
