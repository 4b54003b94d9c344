//! The value of a field that is left out: the one declared for it, else zero.

use super::read::{ValueReader, value_of};
use super::{Codec, Decoder, Encoder, MAX_DEPTH, Outcome, encoded};
use crate::base::schema::graph::{Fields, Graph, Kind, Ty};
use crate::base::schema::{DataError, DataErrorKind, Record, Value, scalar};

/// How many more parts and bytes defaults may add to a value. Without a limit, a schema from a file
/// could ask for any number.
pub(super) struct Budget(usize);

impl Budget {
    pub(super) const FULL: Self = Self(1 << 22);

    /// Makes room for the defaults around a part that was given.
    pub(super) fn earn(&mut self) {
        self.0 = self.0.saturating_add(256);
    }

    fn spend(&mut self, cost: usize, ty: Ty<'_>) -> Outcome {
        self.0 = self.0.checked_sub(cost).ok_or_else(|| no_default(ty, "is too large"))?;
        Ok(())
    }
}

/// The height of a type that has no value within the depth limit.
const ENDLESS: u32 = u32::MAX;

pub(in crate::base::schema) fn default_value(ty: Ty<'_>) -> Outcome<Value> {
    value_of(ty, &default_bytes(ty)?)
}

pub(super) fn default_bytes(ty: Ty<'_>) -> Outcome<Vec<u8>> {
    let mut budget = Budget::FULL;
    encoded(|out| write_default(ty, &mut budget, out))
}

pub(super) fn write_default(ty: Ty<'_>, budget: &mut Budget, out: &mut Encoder) -> Outcome {
    let heights = ty.graph.heights.get_or_init(|| heights(ty.graph));
    Filler { heights, budget, out }.write(ty)
}

struct Filler<'a> {
    heights: &'a [u32],
    budget: &'a mut Budget,
    out: &'a mut Encoder,
}

impl Filler<'_> {
    /// The recursion ends, because each part that it enters is lower than its whole.
    fn write(&mut self, ty: Ty<'_>) -> Outcome {
        let of_field = ty.holder.and_then(|field| field.default.as_ref());
        let declared = of_field.or(ty.node().default.as_ref());
        let cost = match ty.kind() {
            Kind::Enum(variants) => variants.iter().map(|one| 1 + one.fields.list.len()).sum(),
            _ => 1,
        };
        self.budget.spend(cost, ty)?;
        if let Some(bytes) = declared {
            // A schema from a file may declare anything.
            let mut input = Decoder::new(bytes);
            let parts = input.parts_left();
            ValueReader::PLAIN.read(ty, &mut input).and_then(|_| input.finish())?;
            self.budget.spend(bytes.len() + parts - input.parts_left(), ty)?;
            self.out.raw(bytes);
            return Ok(());
        }
        let height = self.heights[ty.id.index()];
        match ty.kind() {
            _ if height == ENDLESS => Err(no_default(ty, "does not exist")),
            Kind::Scalar(scalar) => scalar::write(&scalar.zero(), self.out),
            Kind::Option(_) | Kind::List(_) | Kind::Set(_) | Kind::Map(..) => 0u8.encode(self.out),
            Kind::Array(item, len) => (0..*len).try_for_each(|_| self.write(ty.graph.ty(*item))),
            Kind::Record(fields) => self.fields(ty, fields),
            Kind::Enum(variants) => {
                let lowest =
                    variants.iter().position(|one| tallest(&one.fields, self.heights) < height);
                let position = lowest.expect("an enum is one higher than its lowest variant");
                self.out.count(position);
                self.fields(ty, &variants[position].fields)
            }
            Kind::Any => Value::Record(Record::default()).encode(self.out),
        }
    }

    fn fields(&mut self, owner: Ty<'_>, fields: &Fields) -> Outcome {
        fields.list.iter().try_for_each(|field| self.write(owner.field(field)))
    }
}

/// How deeply each type's simplest value nests. It lets a recursive enum pick a variant that ends.
fn heights(graph: &Graph) -> Vec<u32> {
    let mut heights = vec![ENDLESS; graph.nodes.len()];
    // Each round finds the types that are one higher than those of the round before.
    for height in 1..=MAX_DEPTH {
        let mut found = false;
        for (index, node) in graph.nodes.iter().enumerate() {
            if heights[index] != ENDLESS {
                continue;
            }
            let lower = |fields: &Fields| tallest(fields, &heights) < height;
            let ends = match &node.kind {
                Kind::Array(item, 1..) => heights[item.index()] < height,
                Kind::Record(fields) => lower(fields),
                Kind::Enum(variants) => variants.iter().any(|variant| lower(&variant.fields)),
                _ => true,
            };
            if ends {
                heights[index] = height;
                found = true;
            }
        }
        if !found {
            break;
        }
    }
    heights
}

fn tallest(fields: &Fields, heights: &[u32]) -> u32 {
    fields.list.iter().map(|field| heights[field.node.index()]).max().unwrap_or(0)
}

fn no_default(ty: Ty<'_>, why: &str) -> DataError {
    let problem = format!("the default of `{}` {why}", ty.name());
    DataError::new(DataErrorKind::LimitExceeded, problem).with_help("give the field a value")
}
