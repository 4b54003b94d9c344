//! Streams chosen components and resources to folders of Parquet files.

mod table;

use std::path::{Component, Path, PathBuf};
use std::time::{Duration, Instant};
use std::{fs, io};

use sheaf_ecs::schema::Scalar;
use sheaf_ecs::{Data, Value, World};
use table::{Moment, Recording};

use crate::error::{Error, Result, TableError};
use crate::export::Export;
use crate::export::columns::Column;
use crate::layout::schemas_of;

/// The table that the resources go to.
const RESOURCES: &str = "resources";

/// Writes the steps of a run to Parquet, in memory that does not grow with the run.
///
/// Each table is a folder of files that are only ever added to it. A file appears whole and holds
/// whole steps, so whatever was flushed stays readable however the process ends.
///
/// Dropping a recorder flushes it, but only [`finish`](Self::finish) reports a failure.
#[derive(Debug)]
pub struct Recorder {
    tables: Vec<Recording>,
    every: u64,
    buffer_bytes: usize,
    flush_after: Duration,
    last_flush: Instant,
    /// The latest step of this timeline that `record` has taken or passed over.
    latest_step: Option<u64>,
    timeline: u32,
    /// Whether the last flush failed, and so has left rows in memory.
    is_behind: bool,
}

/// The options of a [`Recorder`].
#[derive(Debug)]
#[must_use]
pub struct RecorderBuilder {
    folder: PathBuf,
    exports: Vec<(String, Export)>,
    resources: Vec<String>,
    constants: Vec<(String, Value)>,
    every: u64,
    buffer_bytes: usize,
    flush_after: Duration,
}

impl Recorder {
    /// Starts to describe a recording into `folder`, which must be new or empty.
    pub fn builder(folder: impl Into<PathBuf>) -> RecorderBuilder {
        RecorderBuilder {
            folder: folder.into(),
            exports: Vec::new(),
            resources: Vec::new(),
            constants: Vec::new(),
            every: 1,
            buffer_bytes: 16 << 20,
            flush_after: Duration::from_secs(10),
        }
    }

    /// Takes the world's rows if `step` is one to record, and says whether it was. Call it after
    /// every step, with `world.time().steps()` or a count of your own.
    ///
    /// A step that is no later than the one before follows a rollback or a load. It starts a
    /// [new timeline](Self::new_timeline), and the rows of the steps that were undone stay.
    ///
    /// After an error, such as a full disk, this step has not been taken and no earlier one is lost.
    /// Call again once the cause is gone.
    pub fn record(&mut self, world: &World, step: u64) -> Result<bool> {
        if self.latest_step.is_some_and(|latest| step <= latest) {
            self.new_timeline();
        }
        let is_wanted = step.is_multiple_of(self.every);
        let held: usize = self.tables.iter().map(Recording::held_bytes).sum();
        let is_late = held > 0 && self.last_flush.elapsed() >= self.flush_after;
        // The flush comes first, so that its failure leaves the step to be taken again.
        if self.is_behind || is_late || held >= self.buffer_bytes {
            self.flush()?;
        }
        if is_wanted {
            let moment = Moment { step, timeline: self.timeline };
            let read = self.tables.iter().map(|table| table.read(world, moment));
            let steps = read.collect::<Result<Vec<_>>>()?;
            self.tables.iter_mut().zip(steps).for_each(|(table, step)| table.hold(step));
        }
        self.latest_step = Some(step);
        Ok(is_wanted)
    }

    /// Gives later rows the next number in the column `timeline`. [`record`](Self::record) does so
    /// by itself when the step goes back; call this after loading a later step.
    pub fn new_timeline(&mut self) {
        self.timeline += 1;
        self.latest_step = None;
    }

    /// Writes the rows that are in memory, as a new file of each table, and syncs it. Rows that
    /// could not be written stay in memory for the next try.
    pub fn flush(&mut self) -> Result<()> {
        self.is_behind = true;
        self.tables.iter_mut().try_for_each(Recording::flush)?;
        self.is_behind = false;
        self.last_flush = Instant::now();
        Ok(())
    }

    /// Flushes, and gives a table that never had a row a file with its columns. To be able to try
    /// again after a failure, call [`flush`](Self::flush) first.
    pub fn finish(mut self) -> Result<()> {
        self.tables.iter_mut().try_for_each(Recording::finish)
    }
}

impl Drop for Recorder {
    fn drop(&mut self) {
        self.tables.iter_mut().for_each(|table| _ = table.finish());
    }
}

impl RecorderBuilder {
    /// Records the steps that are multiples of `steps`. The default is every step.
    pub fn every(mut self, steps: u64) -> Self {
        self.every = steps;
        self
    }

    /// Adds the table `name`, with a row for each of the export's entities at each step.
    ///
    /// All files of a table have the same columns, so an export of the whole world must name its
    /// components, and has only the keys and relations that it asks for.
    pub fn entities(mut self, name: impl Into<String>, export: Export) -> Self {
        self.exports.push((name.into(), export));
        self
    }

    /// Adds these to the table `resources`, which has one row for each step.
    pub fn resources(mut self, names: impl IntoIterator<Item: Into<String>>) -> Self {
        self.resources.extend(names.into_iter().map(Into::into));
        self
    }

    /// Gives every table a column that holds `value` in every row, such as a run's parameter.
    pub fn constant(mut self, name: impl Into<String>, value: impl Into<Value>) -> Self {
        self.constants.push((name.into(), value.into()));
        self
    }

    /// Flushes once this many bytes are in memory, which one step can overshoot. The default is 16 MiB.
    pub fn buffer_bytes(mut self, bytes: usize) -> Self {
        self.buffer_bytes = bytes;
        self
    }

    /// Flushes once this long has passed since the last flush. The default is 10 seconds.
    pub fn flush_after(mut self, time: Duration) -> Self {
        self.flush_after = time;
        self
    }

    /// Settles the columns and makes the folders. It records nothing yet.
    pub fn start(self, world: &World) -> Result<Recorder> {
        self.check()?;
        let constant = |(name, value): &(String, Value)| {
            let schema = Scalar::of(value).map_or(Value::schema(), |scalar| schemas_of(scalar).0);
            (Column::given(name, schema), value.clone())
        };
        let constants: Vec<_> = self.constants.iter().map(constant).collect();
        let mut tables = Vec::new();
        for (name, export) in &self.exports {
            let plan = export.as_stated(world).plan(world)?;
            tables.push(Recording::of_entities(self.folder.join(name), &constants, plan)?);
        }
        if !self.resources.is_empty() {
            let columns = self.resources.iter().map(|name| Column::of_resource(world, name));
            let columns = columns.collect::<Result<Vec<_>>>()?.concat();
            tables.push(Recording::of_resources(self.folder.join(RESOURCES), &constants, columns)?);
        }

        make_empty_folder(&self.folder)
            .map_err(|cause| Error::io("record to", &self.folder, cause))?;
        tables.iter().try_for_each(Recording::make_folder)?;
        Ok(Recorder {
            tables,
            every: self.every,
            buffer_bytes: self.buffer_bytes,
            flush_after: self.flush_after,
            last_flush: Instant::now(),
            latest_step: None,
            timeline: 0,
            is_behind: false,
        })
    }

    fn check(&self) -> Result<(), TableError> {
        if self.every == 0 {
            return Err(TableError::new("cannot record every 0 steps", "give 1 or more"));
        }
        if self.exports.is_empty() && self.resources.is_empty() {
            let help = "choose some `entities` or `resources`";
            return Err(TableError::new("there is nothing to record", help));
        }
        let mut taken = Vec::from_iter((!self.resources.is_empty()).then_some(RESOURCES));
        for (name, export) in &self.exports {
            let parts: Vec<_> = Path::new(name).components().collect();
            if !matches!(*parts, [Component::Normal(part)] if *part == **name) {
                let problem = format!("a table cannot be called `{name}`");
                return Err(TableError::new(problem, "give the name of one folder, with no slash"));
            }
            if taken.contains(&&**name) {
                let problem = format!("two tables are called `{name}`");
                return Err(TableError::new(problem, "give one of them another name"));
            }
            if export.has_open_columns() {
                let problem = format!("the columns of `{name}` would change as the world does");
                return Err(TableError::new(problem, "list its `components`"));
            }
            taken.push(name);
        }
        Ok(())
    }
}

fn make_empty_folder(folder: &Path) -> io::Result<()> {
    fs::create_dir_all(folder)?;
    if fs::read_dir(folder)?.next().is_some() {
        let problem = "the folder is not empty\nhelp: give each recording a folder of its own";
        return Err(io::Error::new(io::ErrorKind::AlreadyExists, problem));
    }
    Ok(())
}
