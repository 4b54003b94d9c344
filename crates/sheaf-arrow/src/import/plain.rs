//! The short way for batches of nothing but numbers and flags, which go in a column at a time.
//!
//! The library's verbs change nothing when they fail. The table then goes the long way, row by row,
//! which converts more and names the cell at fault.

use arrow_array::cast::AsArray;
use arrow_array::types::{
    Float32Type, Float64Type, Int8Type, Int16Type, Int32Type, Int64Type, UInt8Type, UInt16Type,
    UInt32Type, UInt64Type,
};
use arrow_array::{Array, ArrayRef};
use arrow_schema::DataType;
use sheaf_ecs::runtime::Rows;
use sheaf_ecs::schema::Scalar;
use sheaf_ecs::{ComponentId, Entity, World};

use super::header::Header;
use super::table::{Syntax, Table};
use crate::layout::scalar_in;

/// A table with no null, in which every row has every component.
pub(super) struct PlainColumns<'h> {
    len: usize,
    /// The components that have a flag.
    flagged: Vec<ComponentId>,
    numbers: Vec<(ComponentId, &'h str, ArrayRef)>,
    flags: Vec<(ComponentId, &'h str, Vec<bool>)>,
}

impl<'h> PlainColumns<'h> {
    pub(super) fn of(table: &Table, header: &'h Header) -> Option<Self> {
        if table.syntax != Syntax::Arrow || header.key.is_some() || !header.relations.is_empty() {
            return None;
        }
        let whole = |column: usize| {
            let parts: Vec<&dyn Array> =
                table.batches.iter().map(|batch| &*batch[column]).collect();
            let is_plain = |part: &&dyn Array| {
                let data_type = part.data_type();
                part.null_count() == 0
                    && (data_type.is_numeric() || *data_type == DataType::Boolean)
            };
            parts.iter().all(is_plain).then(|| arrow_select::concat::concat(&parts).ok())?
        };
        let mut plain =
            Self { len: table.len(), flagged: Vec::new(), numbers: Vec::new(), flags: Vec::new() };
        for component in &header.components {
            if let Some(flag) = component.flag {
                (whole(flag)?.as_boolean_opt()?.false_count() == 0).then_some(())?;
                plain.flagged.push(component.id);
            }
            for part in &component.parts {
                let array = whole(part.column)?;
                match scalar_in(&part.schema)? {
                    Scalar::Bool => {
                        let flags = array.as_boolean_opt()?.values().iter().collect();
                        plain.flags.push((component.id, &part.path, flags));
                    }
                    scalar if scalar.is_number() => {
                        plain.numbers.push((component.id, &part.path, array))
                    }
                    _ => return None,
                }
            }
        }
        Some(plain)
    }

    pub(super) fn spawn(&self, world: &mut World) -> Option<Vec<Entity>> {
        let mut rows = self.rows()?;
        self.flagged.iter().for_each(|component| _ = rows.component(*component));
        Some(world.spawn_rows(&rows).ok()?.collect())
    }

    /// It is done only if the entities have all of the components already.
    pub(super) fn update(&self, world: &mut World, entities: &[Entity]) -> Option<()> {
        let has_all = |id: &ComponentId| {
            entities.iter().all(|one| world.has_id(*one, *id).is_ok_and(|has| has))
        };
        self.flagged.iter().all(has_all).then_some(())?;
        world.set_rows(entities, &self.rows()?).ok()
    }

    fn rows(&self) -> Option<Rows<'_>> {
        let mut rows = Rows::new(self.len);
        for (component, path, flags) in &self.flags {
            rows.column(*component, path, flags);
        }
        for (component, path, array) in &self.numbers {
            macro_rules! column {
                ($ty:ty) => {
                    rows.column(*component, path, &array.as_primitive::<$ty>().values()[..])
                };
            }
            match array.data_type() {
                DataType::Int8 => column!(Int8Type),
                DataType::Int16 => column!(Int16Type),
                DataType::Int32 => column!(Int32Type),
                DataType::Int64 => column!(Int64Type),
                DataType::UInt8 => column!(UInt8Type),
                DataType::UInt16 => column!(UInt16Type),
                DataType::UInt32 => column!(UInt32Type),
                DataType::UInt64 => column!(UInt64Type),
                DataType::Float32 => column!(Float32Type),
                DataType::Float64 => column!(Float64Type),
                _ => return None,
            };
        }
        Some(rows)
    }
}
