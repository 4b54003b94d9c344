//! The columns that are copied straight out of storage, with no value made for each cell.

use std::ops::Range;
use std::sync::Arc;

use arrow_array::types::{
    Float32Type, Float64Type, Int8Type, Int16Type, Int32Type, Int64Type, UInt8Type, UInt16Type,
    UInt32Type, UInt64Type,
};
use arrow_array::{ArrayRef, ArrowPrimitiveType, BooleanArray, PrimitiveArray, UInt64Array};
use arrow_buffer::{BooleanBuffer, BooleanBufferBuilder, NullBuffer, NullBufferBuilder};
use sheaf_ecs::runtime::{Chunk, FieldColumn, Optional, Plain, Strided};
use sheaf_ecs::schema::Scalar;
use sheaf_ecs::{ComponentId, Entity, StorageKind, World};

use super::batches::Run;
use super::columns::{Column, Source};
use crate::error::Result;

/// The fields of so many structs are copied in turn, so that each struct comes from memory once.
const BLOCK_ROWS: usize = 256;

/// The array of these rows for each column, or `None` for one that must go by value.
pub(super) fn copied<'w>(
    world: &World,
    columns: &[Column],
    chunks: &mut [Chunk<'w>],
    runs: &[Run<'w>],
) -> Result<Vec<Option<ArrayRef>>> {
    let len = runs.iter().map(|run| run.rows.len()).sum();
    let copiers = columns.iter().map(|column| copier(world, &column.source, len));
    let mut copiers = copiers.collect::<Result<Vec<_>>>()?;
    for run in runs {
        let mut strided = Vec::new();
        for copier in copiers.iter_mut().flatten() {
            if copier.begin(&mut chunks[run.chunk], run.rows.clone())? {
                strided.push(copier);
            }
        }
        for start in run.rows.clone().step_by(BLOCK_ROWS) {
            let block = start..run.rows.end.min(start + BLOCK_ROWS);
            strided.iter_mut().for_each(|copier| copier.copy(block.clone()));
        }
    }
    let array = |(column, copier): (&Column, Option<Box<dyn Copier<'w> + 'w>>)| match column.source
    {
        Source::Entity => Ok(Some(ids(runs, len))),
        Source::Flag(component) => flags(world, component, runs, len).map(Some),
        _ => Ok(copier.map(Copier::finish)),
    };
    columns.iter().zip(copiers).map(array).collect()
}

fn ids(runs: &[Run<'_>], len: usize) -> ArrayRef {
    let mut bits = Vec::with_capacity(len);
    runs.iter().for_each(|run| bits.extend(run.entities.iter().map(|entity| entity.to_bits())));
    Arc::new(UInt64Array::from(bits))
}

fn flags(world: &World, component: ComponentId, runs: &[Run<'_>], len: usize) -> Result<ArrayRef> {
    let mut flags = BooleanBufferBuilder::new(len);
    // The rows of a run are alike in all but their sparse tags.
    let is_sparse = world.component_info(component)?.storage() == StorageKind::Sparse;
    let alike = if is_sparse { 1 } else { usize::MAX };
    for entities in runs.iter().flat_map(|run| run.entities.chunks(alike)) {
        flags.append_n(entities.len(), world.has_id(entities[0], component)?);
    }
    Ok(Arc::new(BooleanArray::new(flags.finish(), None)))
}

/// Gathers a field that lies at a fixed place in its component.
trait Copier<'w> {
    /// Takes up these rows of a chunk, and says whether they are still to be copied.
    fn begin(&mut self, chunk: &mut Chunk<'w>, rows: Range<usize>) -> Result<bool>;

    /// Copies the next of the rows that were taken up.
    fn copy(&mut self, rows: Range<usize>);

    fn finish(self: Box<Self>) -> ArrayRef;
}

struct FieldCopier<'w, T> {
    field: FieldColumn<T>,
    stored: Option<Strided<'w, T>>,
    values: Vec<T>,
    nulls: NullBufferBuilder,
    /// What the null rows hold, which lack the component.
    filler: T,
    to_array: fn(Vec<T>, Option<NullBuffer>) -> ArrayRef,
}

fn copier<'w>(
    world: &World,
    source: &Source,
    len: usize,
) -> Result<Option<Box<dyn Copier<'w> + 'w>>> {
    let Source::Field { component, path, plain: Some(scalar) } = source else { return Ok(None) };
    macro_rules! copier {
        ($filler:expr, $to_array:expr) => {
            Box::new(FieldCopier {
                field: world.field(*component, path)?,
                stored: None,
                values: Vec::with_capacity(len),
                nulls: NullBufferBuilder::new(len),
                filler: $filler,
                to_array: $to_array,
            })
        };
    }
    Ok(Some(match scalar {
        Scalar::U8 => copier!(0, numbers::<UInt8Type>),
        Scalar::U16 => copier!(0, numbers::<UInt16Type>),
        Scalar::U32 => copier!(0, numbers::<UInt32Type>),
        Scalar::U64 => copier!(0, numbers::<UInt64Type>),
        Scalar::I8 => copier!(0, numbers::<Int8Type>),
        Scalar::I16 => copier!(0, numbers::<Int16Type>),
        Scalar::I32 => copier!(0, numbers::<Int32Type>),
        Scalar::I64 => copier!(0, numbers::<Int64Type>),
        Scalar::F32 => copier!(0.0, numbers::<Float32Type>),
        Scalar::F64 => copier!(0.0, numbers::<Float64Type>),
        Scalar::Bool => copier!(false, bools),
        Scalar::Entity => copier!(Entity::DANGLING, references),
        _ => return Ok(None),
    }))
}

impl<'w, T: Plain> Copier<'w> for FieldCopier<'w, T> {
    fn begin(&mut self, chunk: &mut Chunk<'w>, rows: Range<usize>) -> Result<bool> {
        self.stored = chunk.get(Optional(self.field))?;
        let Some(stored) = &self.stored else {
            self.values.resize(self.values.len() + rows.len(), self.filler);
            self.nulls.append_n_nulls(rows.len());
            return Ok(false);
        };
        self.nulls.append_n_non_nulls(rows.len());
        let Some(adjacent) = stored.as_slice() else { return Ok(true) };
        self.values.extend_from_slice(&adjacent[rows]);
        Ok(false)
    }

    fn copy(&mut self, rows: Range<usize>) {
        let stored = self.stored.as_ref().expect("these rows have the component");
        stored.slice(rows).append_to(&mut self.values);
    }

    fn finish(mut self: Box<Self>) -> ArrayRef {
        (self.to_array)(self.values, self.nulls.finish())
    }
}

fn numbers<T: ArrowPrimitiveType>(values: Vec<T::Native>, nulls: Option<NullBuffer>) -> ArrayRef {
    Arc::new(PrimitiveArray::<T>::new(values.into(), nulls))
}

fn bools(values: Vec<bool>, nulls: Option<NullBuffer>) -> ArrayRef {
    Arc::new(BooleanArray::new(BooleanBuffer::collect_bool(values.len(), |row| values[row]), nulls))
}

fn references(values: Vec<Entity>, nulls: Option<NullBuffer>) -> ArrayRef {
    numbers::<UInt64Type>(values.into_iter().map(Entity::to_bits).collect(), nulls)
}
