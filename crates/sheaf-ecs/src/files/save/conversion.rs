//! Reading a type's entry, and turning its saved values into those of the type as it is now.

use std::any::Any;

use super::audit::Audit;
use crate::base::error::{Error, Result};
use crate::base::schema::codec::{
    Codec, Decoder, Encoder, Evolution, Outcome, decode_schema, decode_value,
};
use crate::base::schema::erased::DataFns;
use crate::base::schema::{DataError, Schema};
use crate::storage::canonical::flags::REQUIREMENTS;
use crate::storage::canonical::is_tag;

/// What a save says about one type.
#[derive(Clone)]
pub(crate) struct TypeEntry {
    pub(crate) name: String,
    pub(crate) flags: u8,
    pub(crate) schema: Schema,
    /// The names of all that a component required, if the save says.
    pub(crate) requirements: Option<Vec<String>>,
}

impl TypeEntry {
    /// `allowed` are the flags that this kind of type can have.
    pub(crate) fn read(input: &mut Decoder<'_>, allowed: u8) -> Result<Self> {
        let name = String::decode(input)?;
        let flags = u8::decode(input)?;
        if name.trim().is_empty() {
            return Err(Error::damaged("a type has no name"));
        } else if flags & !allowed != 0 {
            return Err(Error::damaged(format_args!("`{name}` has unknown flags")));
        }
        let schema = decode_schema(input).map_err(|error| error.about(&name))?;
        let requirements = (flags & REQUIREMENTS != 0).then(|| Vec::decode(input)).transpose()?;
        Ok(Self { name, flags, schema, requirements })
    }
}

/// Reads the saved values of one type.
pub(crate) struct Conversion {
    pub(crate) entry: TypeEntry,
    pub(crate) is_tag: bool,
    /// `None` if the saved bytes can be read as they are.
    evolution: Option<Evolution>,
    translated: Encoder,
    /// While a store is opened, and for a load of a type with serde fields.
    pub(super) audit: Option<Box<Audit>>,
}

impl Conversion {
    /// The conversion that changes nothing, for values that are kept as they are or skipped.
    pub(crate) fn none(entry: TypeEntry) -> Self {
        let is_tag = is_tag(&entry.schema);
        Self { is_tag, entry, evolution: None, translated: Encoder::new(), audit: None }
    }

    /// Fails if values of the saved type cannot become values of `current`.
    pub(crate) fn to(entry: TypeEntry, current: &Schema) -> Outcome<Self> {
        let plan = (entry.schema != *current).then(|| Evolution::plan(&entry.schema, current));
        let evolution = plan.transpose()?.filter(|plan| !plan.is_identity());
        Ok(Self { evolution, ..Self::none(entry) })
    }

    /// The fields that values have lost on the way, as `Type.field`.
    pub(crate) fn dropped(&self) -> impl Iterator<Item = String> {
        let audited = self.audit.iter().flat_map(|audit| audit.lost.iter().cloned());
        self.evolution.iter().flat_map(Evolution::dropped).map(str::to_owned).chain(audited)
    }

    /// Lets `decode` read the next `count` values in their current form. The caller bounds `count`.
    pub(crate) fn read(
        &mut self,
        count: usize,
        input: &mut Decoder<'_>,
        decode: &mut dyn FnMut(&mut Decoder<'_>) -> Outcome,
    ) -> Outcome {
        let before = input.rest();
        let decoded = match &mut self.evolution {
            None => decode(input),
            Some(evolution) => {
                self.translated.clear();
                evolution.translate(count, input, &mut self.translated)?;
                decode(&mut Decoder::new(self.translated.bytes()))
            }
        };
        decoded.map_err(|error| error.about(&self.entry.name))?;
        let saved = &before[..before.len() - input.rest().len()];
        if let Some(audit) = &mut self.audit {
            let translated = self.evolution.as_ref().map(|_| self.translated.bytes());
            audit.check(count, &self.entry.schema, saved, translated)?;
        }
        if saved.is_empty() && !self.is_tag { padding(count, input) } else { Ok(()) }
    }

    /// The next value.
    pub(crate) fn read_one(
        &mut self,
        input: &mut Decoder<'_>,
        form: Form<'_>,
    ) -> Outcome<Box<dyn Any>> {
        let mut values = self.read_boxed(1, input, form)?;
        Ok(values.pop().expect("one value was read"))
    }

    /// The next `count` values. The caller bounds `count`.
    pub(crate) fn read_boxed(
        &mut self,
        count: usize,
        input: &mut Decoder<'_>,
        form: Form<'_>,
    ) -> Outcome<Vec<Box<dyn Any>>> {
        let mut values: Vec<Box<dyn Any>> = Vec::new();
        self.read(count, input, &mut |input| {
            for _ in 0..count {
                values.push(match form {
                    Form::Rust(fns) => fns.decode(input)?,
                    Form::Value(schema) => Box::new(decode_value(schema, input)?),
                });
            }
            Ok(())
        })?;
        Ok(values)
    }

    /// Passes over the next `count` values, in a conversion that is [`none`](Self::none).
    pub(crate) fn skip(&mut self, count: usize, input: &mut Decoder<'_>) -> Outcome {
        if self.is_tag {
            return Ok(());
        }
        let schema = self.entry.schema.clone();
        self.read(count, input, &mut |input| {
            (0..count).try_for_each(|_| decode_value(&schema, input).map(drop))
        })
    }
}

/// What a value is read as.
#[derive(Clone, Copy)]
pub(crate) enum Form<'a> {
    Rust(&'static DataFns),
    Value(&'a Schema),
}

/// Reads the zero bytes that stand for `count` values of no size.
pub(crate) fn padding(count: usize, input: &mut Decoder<'_>) -> Outcome {
    match input.raw(count)?.iter().all(|byte| *byte == 0) {
        true => Ok(()),
        false => Err(DataError::corrupt("a value of no size is not a zero byte")),
    }
}
