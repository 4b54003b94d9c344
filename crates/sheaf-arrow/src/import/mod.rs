//! Spawns or updates entities from record batches, or from a file that holds a table.

mod apply;
mod cell;
mod csv;
mod csv_rows;
mod files;
mod header;
mod infer;
mod json_lines;
mod labels;
mod links;
mod numbers;
mod plain;
mod rows;
mod table;
mod values;

use std::path::Path;
use std::{fmt, fs};

use apply::Job;
use arrow_array::RecordBatch;
use header::{Header, Vocabulary};
use labels::{Labels, Outside};
use plain::PlainColumns;
use sheaf_ecs::{ComponentId, Entity, World};
use table::Table;

use crate::error::{Error, Result, TableError};

/// A table that is ready to go into a world, as often as is wanted.
///
/// Its columns are named as those of an [`Export`](crate::Export) are, and may be fewer. A cell may
/// have any type that holds its value exactly, or spell it as text.
#[must_use]
pub struct Import {
    table: Table,
    ignored: Vec<String>,
    keeps_references: bool,
}

/// How to read a table of text. What is not stated is taken from the text, or is an error if that
/// leaves a doubt.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct ReadOptions {
    encoding: Option<String>,
    delimiter: Option<u8>,
    decimal: Option<char>,
}

impl Import {
    /// Fails unless all of the batches have the same columns.
    pub fn from_batches(batches: impl IntoIterator<Item = RecordBatch>) -> Result<Self> {
        Ok(Self::new(Table::of_batches(batches)?))
    }

    /// Reads Parquet, Arrow, CSV or JSON Lines, whichever the file's contents are. The names that
    /// `world` knows help to find the header of a spreadsheet.
    pub fn from_path(path: impl AsRef<Path>, world: &World) -> Result<Self> {
        let path = path.as_ref();
        let bytes = fs::read(path).map_err(|cause| Error::io("read", path, cause))?;
        Self::from_bytes(bytes, world, &ReadOptions::new())
    }

    /// As [`from_path`](Self::from_path), for a file's contents and with options.
    pub fn from_bytes(
        bytes: impl Into<Vec<u8>>,
        world: &World,
        options: &ReadOptions,
    ) -> Result<Self> {
        let vocabulary = Vocabulary::of(world);
        Ok(Self::new(files::read(bytes.into(), options, &|name| vocabulary.knows(name))?))
    }

    fn new(table: Table) -> Self {
        Self { table, ignored: Vec::new(), keeps_references: false }
    }

    /// Passes over these columns. Any other that the world has no meaning for is an error.
    pub fn ignore(mut self, columns: impl IntoIterator<Item: Into<String>>) -> Self {
        self.ignored.extend(columns.into_iter().map(Into::into));
        self
    }

    /// Says that the table comes from the world that it is spawned into, so that references and
    /// links to entities outside the table keep their targets.
    pub fn keep_references(mut self) -> Self {
        self.keeps_references = true;
        self
    }

    /// Defines a run-time component for each that the table names and `world` lacks, and returns
    /// them. A field has the type of its column, or that of most of its cells.
    pub fn define_missing(&self, world: &mut World) -> Result<Vec<ComponentId>> {
        let schemas = infer::missing_components(&self.table, world, &self.ignored)?;
        Ok(world.define_components(schemas)?)
    }

    /// Spawns an entity for each row, and returns them in that order. A failure changes nothing.
    ///
    /// The column `entity` names the rows, and references and links to those names lead to the new
    /// entities. If the rows have ids, an id outside the table is taken for another world's: a
    /// reference to it is dead, and a link to it is an error. Otherwise it is this world's.
    pub fn spawn(&self, world: &mut World) -> Result<Vec<Entity>> {
        let header = Header::read(&self.table, world, &self.ignored)?;
        let outside = if self.keeps_references { Outside::KeptAlive } else { Outside::Dead };
        let job = self.job(&header, outside)?;
        match PlainColumns::of(&self.table, &header).and_then(|plain| plain.spawn(world)) {
            Some(entities) => Ok(entities),
            None => Ok(job.spawn(world, false)?),
        }
    }

    /// As [`spawn`](Self::spawn), but each row that has an id is spawned under that id. It takes a
    /// world that has types and no entities, and gives it back unless it fails.
    pub fn spawn_with_ids(&self, mut world: World) -> Result<World> {
        let header = Header::read(&self.table, &world, &self.ignored)?;
        for component in &header.components {
            if world.component_info(component.id)?.is_membership() {
                let problem = "an entity with a given id cannot be made a member of an archetype";
                let column = &self.table.names[component.first_column()];
                return Err(TableError::new(problem, "use `spawn`").in_column(column).into());
            }
        }
        self.job(&header, Outside::Dead)?.spawn(&mut world, true)?;
        Ok(world)
    }

    /// Gives the entity that each row names, by id or by key, what the row holds. Returns the
    /// entities in the order of the rows. A failure changes nothing.
    ///
    /// What has no column stays as it is. A component whose columns are all there and all null is
    /// removed, as are a key and links whose cells are null.
    pub fn update(&self, world: &mut World) -> Result<Vec<Entity>> {
        let header = Header::read(&self.table, world, &self.ignored)?;
        let job = self.job(&header, Outside::Kept)?;
        let entities = job.existing(world)?;
        let plain = PlainColumns::of(&self.table, &header);
        if plain.and_then(|plain| plain.update(world, &entities)).is_none() {
            job.update(world, &entities)?;
        }
        Ok(entities)
    }

    fn job<'a>(&'a self, header: &'a Header, outside: Outside) -> Result<Job<'a>> {
        let labels = Labels::read(&self.table, header, outside)?;
        Ok(Job { table: &self.table, header, labels })
    }
}

impl fmt::Debug for Import {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut import = f.debug_struct("Import");
        import.field("columns", &self.table.names).field("rows", &self.table.len());
        import.finish_non_exhaustive()
    }
}

impl ReadOptions {
    /// Options that state nothing.
    pub fn new() -> Self {
        Self::default()
    }

    /// The encoding of a file that has no byte-order mark, such as `windows-1252`. The default is UTF-8.
    pub fn encoding(mut self, label: impl Into<String>) -> Self {
        self.encoding = Some(label.into());
        self
    }

    /// What parts the cells of CSV. Panics unless it is ASCII.
    pub fn delimiter(mut self, delimiter: u8) -> Self {
        assert!(delimiter.is_ascii(), "a delimiter must be ASCII");
        self.delimiter = Some(delimiter);
        self
    }

    /// Says that the numbers in CSV are written as in `1,234.5`.
    pub fn decimal_point(mut self) -> Self {
        self.decimal = Some('.');
        self
    }

    /// Says that the numbers in CSV are written as in `1.234,5`.
    pub fn decimal_comma(mut self) -> Self {
        self.decimal = Some(',');
        self
    }
}
