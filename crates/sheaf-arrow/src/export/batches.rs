//! Walks the rows of an export, a batch at a time.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use arrow_array::{ArrayRef, RecordBatch};
use arrow_schema::SchemaRef;
use sheaf_ecs::runtime::{Chunk, DynamicQuery};
use sheaf_ecs::{Entity, Value, World};

use super::columns::{Column, Orders, arrow_schema};
use super::copy::copied;
use crate::error::Result;

const BATCH_ROWS: usize = 1 << 16;

/// An export whose columns are settled.
#[derive(Debug)]
pub(crate) struct Plan {
    /// It lends every component that has a column.
    query: DynamicQuery,
    pub(crate) columns: Arc<[Column]>,
    schema: SchemaRef,
}

/// The record batches of an [`Export`](super::Export). None of them is empty.
#[must_use]
pub struct Batches<'w> {
    world: &'w World,
    columns: Arc<[Column]>,
    schema: SchemaRef,
    chunks: Vec<Chunk<'w>>,
    /// The chunk in which the next batch starts, and the row in that.
    next: (usize, usize),
    /// One for each column.
    orders: Vec<Orders>,
}

/// Some rows of one chunk.
pub(super) struct Run<'w> {
    pub(super) chunk: usize,
    pub(super) rows: Range<usize>,
    pub(super) entities: &'w [Entity],
}

impl Plan {
    pub(super) fn new(query: DynamicQuery, columns: Vec<Column>) -> Result<Self> {
        Ok(Self { query, schema: arrow_schema(&columns)?, columns: columns.into() })
    }

    pub(crate) fn batches<'w>(&self, world: &'w World) -> Result<Batches<'w>> {
        Ok(Batches {
            world,
            columns: self.columns.clone(),
            schema: self.schema.clone(),
            chunks: world.select(&self.query)?.into_chunks().collect(),
            next: (0, 0),
            orders: vec![Orders::new(); self.columns.len()],
        })
    }
}

impl<'w> Batches<'w> {
    /// The names and types of the columns, which is all there is if no entity matches.
    pub fn schema(&self) -> SchemaRef {
        self.schema.clone()
    }

    pub(super) fn columns(&self) -> Arc<[Column]> {
        self.columns.clone()
    }

    pub(super) fn into_one(mut self) -> Result<RecordBatch> {
        let runs = self.next_runs(usize::MAX);
        self.batch(&runs)
    }

    /// The cells of the next row, or `None` after the last.
    pub(super) fn next_row(&mut self) -> Option<Result<Vec<Option<Value>>>> {
        let entity = self.next_runs(1).first()?.entities[0];
        let columns = self.columns.iter().zip(&mut self.orders);
        Some(columns.map(|(column, orders)| column.cell(self.world, entity, orders)).collect())
    }

    fn next_runs(&mut self, mut room: usize) -> Vec<Run<'w>> {
        let mut runs = Vec::new();
        while room > 0
            && let (chunk, start) = self.next
            && let Some(entities) = self.chunks.get(chunk).map(Chunk::entities)
        {
            let end = start + room.min(entities.len() - start);
            runs.push(Run { chunk, rows: start..end, entities: &entities[start..end] });
            room -= end - start;
            self.next = if end == entities.len() { (chunk + 1, 0) } else { (chunk, end) };
        }
        runs
    }

    fn batch(&mut self, runs: &[Run<'w>]) -> Result<RecordBatch> {
        let copied = copied(self.world, &self.columns, &mut self.chunks, runs)?.into_iter();
        let arrays =
            copied.enumerate().map(|(at, array)| array.map_or_else(|| self.by_value(at, runs), Ok));
        let arrays = arrays.collect::<Result<_>>()?;
        Ok(RecordBatch::try_new(self.schema(), arrays).expect("the arrays have the planned types"))
    }

    fn by_value(&mut self, position: usize, runs: &[Run<'w>]) -> Result<ArrayRef> {
        let column = &self.columns[position];
        let entities = runs.iter().flat_map(|run| run.entities);
        let cells = entities.map(|one| column.cell(self.world, *one, &mut self.orders[position]));
        let cells = cells.collect::<Result<Vec<_>>>()?;
        column.array(&cells.iter().map(Option::as_ref).collect::<Vec<_>>())
    }
}

impl Iterator for Batches<'_> {
    type Item = Result<RecordBatch>;

    fn next(&mut self) -> Option<Self::Item> {
        let runs = self.next_runs(BATCH_ROWS);
        (!runs.is_empty()).then(|| self.batch(&runs))
    }
}

impl fmt::Debug for Batches<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Batches").field("schema", &self.schema).finish_non_exhaustive()
    }
}
