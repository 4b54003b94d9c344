//! Reads data whose type has changed since it was written, by turning old bytes into new ones.

use std::collections::HashSet;
use std::ops::Range;

use smallvec::SmallVec;

use super::plan::{EvolutionPlan, FieldSource, FieldsPlan, Read, Step, StepId, VariantPlan};
use super::read::{ValueReader, variant_among, within};
use super::write::ValueWriter;
use super::{Codec, Decoder, Encoder, Outcome};
use crate::base::schema::graph::{Graph, NodeId};
use crate::base::schema::{Data, Scalar, Schema, Value, scalar};
use crate::base::sort;

/// Turns values written with one schema into values of another. Plan it once for each type.
#[allow(missing_debug_implementations, reason = "no part of the API")]
pub struct Evolution {
    old: Schema,
    new: Schema,
    plan: EvolutionPlan,
    identity: bool,
    dropped: HashSet<String>,
}

impl Evolution {
    /// Fails if `old` is of a later version, or differs in a way that no migration covers.
    ///
    /// The two names are not compared: the caller has matched them, by name or alias.
    pub fn plan(old: &Schema, new: &Schema) -> Outcome<Self> {
        let mut dropped = HashSet::new();
        let plan = EvolutionPlan::new(old.ty(), new.ty(), &mut dropped)?;
        Ok(Self { old: old.clone(), new: new.clone(), identity: plan.is_identity(), plan, dropped })
    }

    /// Whether the old bytes can be read as they are.
    pub fn is_identity(&self) -> bool {
        self.identity
    }

    /// The fields that the new schema lacks, as `Type.field`, sorted. Those that a migration leaves
    /// behind are known once a value has gone through it.
    pub fn dropped(&self) -> impl Iterator<Item = &str> {
        let names: Vec<_> = self.dropped.iter().map(String::as_str).collect();
        let order = sort::positions(names.len(), &|a, b| names[a].cmp(names[b]));
        order.into_iter().map(move |position| names[position])
    }

    /// Reads `count` old values, which the caller must have bounded, and writes them as new ones.
    pub fn translate(
        &mut self,
        count: usize,
        input: &mut Decoder<'_>,
        out: &mut Encoder,
    ) -> Outcome {
        let old = self.old.ty().graph;
        let new = self.new.ty().graph;
        let mut run = Translation { old, new, plan: &self.plan, dropped: &mut self.dropped };
        for _ in 0..count {
            input.begin_value();
            run.step(StepId(0), input, out).map_err(|error| error.about(self.new.name()))?;
        }
        Ok(())
    }

    /// Appends `count` values of `T`, whose schema is the new one.
    pub fn decode<T: Data>(
        &mut self,
        count: usize,
        input: &mut Decoder<'_>,
        values: &mut Vec<T>,
    ) -> Outcome {
        const BATCH: usize = 256;
        if self.identity {
            return input.slice(count, values).map_err(|error| error.about(self.new.name()));
        }
        let mut buffer = Encoder::new();
        for done in (0..count).step_by(BATCH) {
            let batch = BATCH.min(count - done);
            buffer.clear();
            self.translate(batch, input, &mut buffer)?;
            let decoded = Decoder::new(buffer.bytes()).slice(batch, values);
            decoded.map_err(|error| error.about(self.new.name()))?;
        }
        Ok(())
    }
}

struct Translation<'a> {
    old: &'a Graph,
    new: &'a Graph,
    plan: &'a EvolutionPlan,
    dropped: &'a mut HashSet<String>,
}

impl Translation<'_> {
    fn step(&mut self, id: StepId, input: &mut Decoder<'_>, out: &mut Encoder) -> Outcome {
        input.part(|input| match &self.plan.steps[id.0] {
            Step::Scalar { from, to } => widen(*from, *to, input, out),
            Step::Any => input.same_level(Value::decode).and_then(|value| value.encode(out)),
            Step::Wrap(item) => self.option(true, *item, input, out),
            Step::Option(item) => self.option(bool::decode(input)?, *item, input, out),
            Step::List(item) => self.list(*item, input, out),
            Step::Array { item, len, to_list: false } => {
                (0..*len).try_for_each(|_| self.step(*item, input, out))
            }
            Step::Array { item, len, to_list: true } => {
                out.count(*len);
                (0..*len).try_for_each(|_| out.element(|out| self.step(*item, input, out)))
            }
            Step::Keyed(key, value) => self.keyed(*key, *value, input, out),
            Step::Record(fields) => self.fields(fields, input, out),
            Step::Enum(variants) => self.variant(variants, input, out),
            Step::Migrate { from, to } => self.migrate(*from, *to, input, out),
        })
    }

    fn option(
        &mut self,
        some: bool,
        item: StepId,
        input: &mut Decoder<'_>,
        out: &mut Encoder,
    ) -> Outcome {
        some.encode(out)?;
        if some { self.step(item, input, out) } else { Ok(()) }
    }

    fn list(&mut self, item: StepId, input: &mut Decoder<'_>, out: &mut Encoder) -> Outcome {
        let length = input.length()?;
        out.count(length);
        for _ in 0..length {
            out.element(|out| input.element(|input| self.step(item, input, out)))?;
        }
        Ok(())
    }

    fn keyed(
        &mut self,
        key: StepId,
        value: Option<StepId>,
        input: &mut Decoder<'_>,
        out: &mut Encoder,
    ) -> Outcome {
        out.sorted(0..input.length()?, |out, _| {
            input.element(|input| {
                self.step(key, input, out)?;
                let key_end = out.bytes.len();
                value.map_or(Ok(()), |value| self.step(value, input, out)).map(|()| key_end)
            })
        })
    }

    fn variant(
        &mut self,
        all: &[VariantPlan],
        input: &mut Decoder<'_>,
        out: &mut Encoder,
    ) -> Outcome {
        match variant_among(all, input)? {
            VariantPlan::Kept { position, fields } => {
                out.count(*position);
                self.fields(fields, input, out)
            }
            VariantPlan::Removed(error) => Err(error.clone()),
        }
    }

    fn fields(&mut self, plan: &FieldsPlan, input: &mut Decoder<'_>, out: &mut Encoder) -> Outcome {
        let start = out.bytes.len();
        let mut spans = SmallVec::<[Range<usize>; 8]>::new();
        for (name, read) in &plan.reads {
            let field_start = out.bytes.len();
            let done = match read {
                Read::Keep(step) => self.step(*step, input, out),
                Read::Drop(node) => ValueReader::PLAIN.read(self.old.ty(*node), input).map(drop),
            };
            done.map_err(|error| within(error, name))?;
            spans.push(field_start..out.bytes.len());
        }
        if let Some(layout) = &plan.layout {
            let end = out.bytes.len();
            for source in layout {
                match source {
                    FieldSource::Old(position) => {
                        out.bytes.extend_from_within(spans[*position].clone())
                    }
                    FieldSource::Default(bytes) => out.raw(bytes),
                }
            }
            out.bytes.drain(start..end);
        }
        Ok(())
    }

    fn migrate(
        &mut self,
        from: NodeId,
        to: NodeId,
        input: &mut Decoder<'_>,
        out: &mut Encoder,
    ) -> Outcome {
        let value = ValueReader { upgrades: &self.plan.upgrades }.read(self.old.ty(from), input)?;
        ValueWriter::dropping(self.dropped).write(self.new.ty(to), &value, out)
    }
}

fn widen(from: Scalar, to: Scalar, input: &mut Decoder<'_>, out: &mut Encoder) -> Outcome {
    let value = from.read(input)?;
    if from == to { scalar::write(&value, out) } else { scalar::write(&to.convert(&value)?, out) }
}
