//! Passes tables to and from pyarrow through Arrow's C interface, and records runs.

use std::ffi::CStr;
use std::path::PathBuf;
use std::sync::Mutex;

use pyo3::prelude::*;
use pyo3::types::PyCapsule;
use sheaf_arrow::arrow_array::ffi_stream::{FFI_ArrowArrayStream, RecordBatchStreamReader};
use sheaf_arrow::arrow_array::{RecordBatch, RecordBatchIterator, RecordBatchReader};
use sheaf_arrow::arrow_schema::ArrowError;
use sheaf_arrow::{Export, Import};

use crate::definitions::component_ids;
use crate::error::{Failure, Result, SheafError, bad_data};
use crate::home::{Home, Signals, lock};
use crate::memory::{Memory, take_arrow_stream};
use crate::query::Query;

/// The name that Arrow's PyCapsule interface prescribes.
pub const STREAM: &CStr = c"arrow_array_stream";

/// A query or the whole world, as a stream of batches that are already made.
#[pyfunction]
pub fn export<'py>(
    py: Python<'py>,
    home: &Home,
    query: Option<&Query>,
    components: Option<Vec<String>>,
) -> Result<Bound<'py, PyCapsule>> {
    let stream = home.read(py)?.detached(py, |world| -> Result<_> {
        let mut export =
            query.map_or_else(Export::world, |query| Export::query(query.query.clone()));
        if let Some(names) = components {
            export = export.components(component_ids(world, &names)?);
        }
        let batches = export.batches(world)?;
        let schema = batches.schema();
        let mut signals = Signals::new();
        let mut made = Vec::new();
        for batch in batches {
            signals.check_now()?;
            made.push(Ok(batch?));
        }
        Ok(FFI_ArrowArrayStream::new(Box::new(RecordBatchIterator::new(made, schema))))
    })?;
    Ok(PyCapsule::new_with_value(py, stream, STREAM)?)
}

#[pyfunction]
pub fn import_table(home: &Home, capsule: &Bound<'_, PyCapsule>) -> Result<Memory> {
    let unreadable = |error: ArrowError| -> Failure { bad_data(error, "pass a valid Arrow table") };
    let stream: FFI_ArrowArrayStream = take_arrow_stream(capsule)?;
    let reader = RecordBatchStreamReader::try_new(stream).map_err(unreadable)?;
    let empty = RecordBatch::new_empty(reader.schema());
    let batches = [Ok(empty)].into_iter().chain(reader);
    let batches = batches.collect::<std::result::Result<Vec<_>, _>>().map_err(unreadable)?;
    for column in batches.iter().flat_map(RecordBatch::columns) {
        // The C interface checks nothing, and pyarrow lets Python build arrays from any buffers.
        column.to_data().validate_full().map_err(unreadable)?;
    }
    let py = capsule.py();
    let mut turn = home.own(py, "spawn")?;
    turn.detached(py, |world| Ok(Memory::of(Import::from_batches(batches)?.spawn(world)?)))
}

#[pyclass(module = "sheaf_ecs._native")]
pub struct Recorder(Mutex<Option<sheaf_arrow::Recorder>>);

#[pymethods]
impl Recorder {
    #[new]
    fn start(
        py: Python<'_>,
        home: &Home,
        folder: PathBuf,
        queries: Vec<(String, Py<Query>)>,
        resources: Vec<String>,
        every: u64,
    ) -> Result<Self> {
        let mut builder = sheaf_arrow::Recorder::builder(folder).every(every).resources(resources);
        for (name, query) in queries {
            builder = builder.entities(name, Export::query(query.get().query.clone()));
        }
        Ok(Self(Mutex::new(Some(builder.start(&home.read(py)?.world)?))))
    }

    fn record(&mut self, py: Python<'_>, home: &Home, step: u64) -> Result<bool> {
        home.read(py)?.detached(py, |world| {
            let closed = || SheafError::new_err("the recorder is closed\nhelp: make a new one");
            Ok(lock(&self.0).as_mut().ok_or_else(closed)?.record(world, step)?)
        })
    }

    fn flush(&mut self, py: Python<'_>) -> Result {
        Ok(py.detach(|| lock(&self.0).as_mut().map_or(Ok(()), sheaf_arrow::Recorder::flush))?)
    }

    fn finish(&mut self, py: Python<'_>) -> Result {
        Ok(py.detach(|| lock(&self.0).take().map_or(Ok(()), sheaf_arrow::Recorder::finish))?)
    }
}
