//! The columns that are copied straight out of storage, with no value made for each cell.

use std::sync::Arc;

use arrow_array::types::{
    Float32Type, Float64Type, Int8Type, Int16Type, Int32Type, Int64Type, UInt8Type, UInt16Type,
    UInt32Type, UInt64Type,
};
use arrow_array::{ArrayRef, ArrowPrimitiveType, BooleanArray, PrimitiveArray, UInt64Array};
use arrow_buffer::{BooleanBuffer, BooleanBufferBuilder, NullBuffer, NullBufferBuilder};
use sheaf_ecs::runtime::{Chunk, Optional, Plain};
use sheaf_ecs::schema::Scalar;
use sheaf_ecs::{ComponentId, Entity, StorageKind, World};

use super::batches::Run;
use super::columns::Source;
use crate::error::Result;

/// The array of these rows, or `None` if the column must go by value.
pub(super) fn copied(
    world: &World,
    source: &Source,
    chunks: &mut [Chunk<'_>],
    runs: &[Run<'_>],
) -> Result<Option<ArrayRef>> {
    let len = runs.iter().map(|run| run.rows.len()).sum();
    match source {
        Source::Entity => {
            let mut bits = Vec::with_capacity(len);
            runs.iter().for_each(|run| bits.extend(run.entities.iter().map(|one| one.to_bits())));
            Ok(Some(Arc::new(UInt64Array::from(bits))))
        }
        Source::Flag(component) => {
            let mut flags = BooleanBufferBuilder::new(len);
            // The rows of a run are alike in all but their sparse tags.
            let is_sparse = world.component_info(*component)?.storage() == StorageKind::Sparse;
            let alike = if is_sparse { 1 } else { usize::MAX };
            for entities in runs.iter().flat_map(|run| run.entities.chunks(alike)) {
                flags.append_n(entities.len(), world.has_id(entities[0], *component)?);
            }
            Ok(Some(Arc::new(BooleanArray::new(flags.finish(), None))))
        }
        Source::Field { component, path, plain: Some(scalar) } => {
            PlainField { world, component: *component, path, chunks, runs, len }.array(*scalar)
        }
        _ => Ok(None),
    }
}

/// A field that lies at a fixed place in its component, and the rows to copy it from.
struct PlainField<'a, 'w> {
    world: &'a World,
    component: ComponentId,
    path: &'a str,
    chunks: &'a mut [Chunk<'w>],
    runs: &'a [Run<'a>],
    len: usize,
}

impl PlainField<'_, '_> {
    fn array(self, scalar: Scalar) -> Result<Option<ArrayRef>> {
        Ok(Some(match scalar {
            Scalar::U8 => self.numbers::<UInt8Type>()?,
            Scalar::U16 => self.numbers::<UInt16Type>()?,
            Scalar::U32 => self.numbers::<UInt32Type>()?,
            Scalar::U64 => self.numbers::<UInt64Type>()?,
            Scalar::I8 => self.numbers::<Int8Type>()?,
            Scalar::I16 => self.numbers::<Int16Type>()?,
            Scalar::I32 => self.numbers::<Int32Type>()?,
            Scalar::I64 => self.numbers::<Int64Type>()?,
            Scalar::F32 => self.numbers::<Float32Type>()?,
            Scalar::F64 => self.numbers::<Float64Type>()?,
            Scalar::Bool => {
                let (flags, nulls) = self.gather(false)?;
                let flags = BooleanBuffer::collect_bool(flags.len(), |row| flags[row]);
                Arc::new(BooleanArray::new(flags, nulls))
            }
            Scalar::Entity => {
                let (entities, nulls) = self.gather(Entity::DANGLING)?;
                let bits: Vec<_> = entities.into_iter().map(Entity::to_bits).collect();
                Arc::new(UInt64Array::new(bits.into(), nulls))
            }
            _ => return Ok(None),
        }))
    }

    fn numbers<T: ArrowPrimitiveType<Native: Plain>>(self) -> Result<ArrayRef> {
        let (numbers, nulls) = self.gather(T::Native::default())?;
        Ok(Arc::new(PrimitiveArray::<T>::new(numbers.into(), nulls)))
    }

    /// The field of each row. Rows that lack the component are null, and hold `filler`.
    fn gather<T: Plain>(self, filler: T) -> Result<(Vec<T>, Option<NullBuffer>)> {
        let field = self.world.field::<T>(self.component, self.path)?;
        let mut values = Vec::with_capacity(self.len);
        let mut nulls = NullBufferBuilder::new(self.len);
        for run in self.runs {
            let Some(stored) = self.chunks[run.chunk].get(Optional(field))? else {
                values.resize(values.len() + run.rows.len(), filler);
                nulls.append_n_nulls(run.rows.len());
                continue;
            };
            stored.slice(run.rows.clone()).append_to(&mut values);
            nulls.append_n_non_nulls(run.rows.len());
        }
        Ok((values, nulls.finish()))
    }
}
