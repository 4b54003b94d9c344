//! One table of a recording: the steps that wait in memory, and the files that they go to.

use std::fs;
use std::path::PathBuf;
use std::sync::Arc;

use arrow_array::{ArrayRef, RecordBatch, UInt32Array, UInt64Array};
use arrow_schema::SchemaRef;
use sheaf_ecs::{Data, Value, World};

use crate::error::{Error, Result};
use crate::export::Plan;
use crate::export::columns::{Column, arrow_schema};
use crate::export::formats::write_parquet;
use crate::new_file::write_new;

#[derive(Debug)]
pub(super) struct Recording {
    folder: PathBuf,
    source: Source,
    schema: SchemaRef,
    constants: Vec<(Column, Value)>,
    held: Vec<Rows>,
    held_bytes: usize,
    files: u64,
}

#[derive(Debug)]
enum Source {
    Entities(Plan),
    Resources(Vec<Column>),
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Moment {
    pub(super) step: u64,
    pub(super) timeline: u32,
}

/// Rows of one step. The columns that are the same in all of them are added when they are written.
#[derive(Debug)]
pub(super) struct Rows {
    moment: Moment,
    len: usize,
    arrays: Vec<ArrayRef>,
}

impl Recording {
    pub(super) fn of_entities(
        folder: PathBuf,
        constants: &[(Column, Value)],
        plan: Plan,
    ) -> Result<Self> {
        Self::new(folder, constants, Source::Entities(plan))
    }

    pub(super) fn of_resources(
        folder: PathBuf,
        constants: &[(Column, Value)],
        columns: Vec<Column>,
    ) -> Result<Self> {
        Self::new(folder, constants, Source::Resources(columns))
    }

    fn new(folder: PathBuf, constants: &[(Column, Value)], source: Source) -> Result<Self> {
        let moment =
            [Column::given("step", u64::schema()), Column::given("timeline", u32::schema())];
        let own: &[Column] = match &source {
            Source::Entities(plan) => &plan.columns,
            Source::Resources(columns) => columns,
        };
        let given = moment.iter().chain(constants.iter().map(|(column, _)| column));
        let schema = arrow_schema(given.chain(own))?;
        let constants = constants.to_vec();
        Ok(Self { folder, source, schema, constants, held: Vec::new(), held_bytes: 0, files: 0 })
    }

    /// Fails if the folder exists, so that of two recorders that start at once, one gives way.
    pub(super) fn make_folder(&self) -> Result<()> {
        fs::create_dir(&self.folder).map_err(|cause| Error::io("record to", &self.folder, cause))
    }

    pub(super) fn read(&self, world: &World, moment: Moment) -> Result<Vec<Rows>> {
        match &self.source {
            Source::Entities(plan) => {
                let rows = |batch: RecordBatch| {
                    let (_, arrays, len) = batch.into_parts();
                    Rows { moment, len, arrays }
                };
                plan.batches(world)?.map(|batch| batch.map(rows)).collect()
            }
            Source::Resources(columns) => {
                let array =
                    |column: &Column| column.array(&[column.resource_cell(world)?.as_ref()]);
                let arrays = columns.iter().map(array).collect::<Result<_>>()?;
                Ok(vec![Rows { moment, len: 1, arrays }])
            }
        }
    }

    pub(super) fn hold(&mut self, step: Vec<Rows>) {
        for rows in step {
            let bytes = rows.arrays.iter().map(|array| array.get_array_memory_size());
            self.held_bytes += size_of::<Rows>() + bytes.sum::<usize>();
            self.held.push(rows);
        }
    }

    pub(super) fn held_bytes(&self) -> usize {
        self.held_bytes
    }

    pub(super) fn flush(&mut self) -> Result<()> {
        if self.held.is_empty() { Ok(()) } else { self.write_file() }
    }

    /// Readers fail on a folder with no file, so this writes one even if there are no rows.
    pub(super) fn finish(&mut self) -> Result<()> {
        if self.files == 0 { self.write_file() } else { self.flush() }
    }

    fn write_file(&mut self) -> Result<()> {
        let path = self.folder.join(format!("part-{:06}.parquet", self.files));
        let failed = |cause| Error::io("write", &path, cause);
        let batches = self.held.iter().map(|rows| self.batch(rows));
        write_new(&path, |out| write_parquet(self.schema.clone(), batches, out, &failed))?;
        self.files += 1;
        self.held.clear();
        self.held_bytes = 0;
        Ok(())
    }

    fn batch(&self, rows: &Rows) -> Result<RecordBatch> {
        let mut arrays: Vec<ArrayRef> = vec![
            Arc::new(UInt64Array::from_value(rows.moment.step, rows.len)),
            Arc::new(UInt32Array::from_value(rows.moment.timeline, rows.len)),
        ];
        for (column, value) in &self.constants {
            arrays.push(column.array(&vec![Some(value); rows.len])?);
        }
        arrays.extend(rows.arrays.iter().cloned());
        let batch = RecordBatch::try_new(self.schema.clone(), arrays);
        Ok(batch.expect("the arrays have the planned types"))
    }
}
