//! Snapshots, checksums and saves.

use std::io::{self, Read, Write};
use std::path::PathBuf;

use pyo3::prelude::*;
use pyo3::types::PyBytes;
use sheaf_ecs::World;

use crate::definitions::{relation_definition, rules_of};
use crate::error::{Failure, Result};
use crate::home::{Home, Signals};

#[pyclass(frozen, module = "sheaf_ecs._native")]
pub struct Snapshot(sheaf_ecs::Snapshot);

#[pymethods]
impl Snapshot {
    #[new]
    fn new(py: Python<'_>, home: &Home) -> Result<Self> {
        Ok(Self(home.own(py, "take a snapshot")?.detached(py, |world| world.snapshot())?))
    }

    fn count(&self) -> usize {
        self.0.len()
    }

    fn restore(&self, py: Python<'_>, home: &Home) -> Result {
        Ok(home.own(py, "restore a snapshot")?.detached(py, |world| world.restore(&self.0))?)
    }

    fn fork(&self, py: Python<'_>) -> Home {
        Home::holding(py.detach(|| self.0.fork()))
    }
}

#[pyfunction]
pub fn checksum(py: Python<'_>, home: &Home) -> Result<u64> {
    Ok(home.own(py, "take a checksum")?.detached(py, |world| world.checksum())?)
}

#[pyfunction]
pub fn save(py: Python<'_>, home: &Home, path: PathBuf) -> Result {
    Ok(home.own(py, "save")?.detached(py, |world| world.save_to_path(path))?)
}

#[pyfunction]
pub fn save_bytes<'py>(py: Python<'py>, home: &Home) -> Result<Bound<'py, PyBytes>> {
    let mut bytes = Vec::new();
    let mut output = Interruptible::new(&mut bytes);
    let outcome = home.own(py, "save")?.detached(py, |world| world.save(&mut output));
    output.conclude(outcome)?;
    Ok(PyBytes::new(py, &bytes))
}

/// A save of one entity for each run-time component and relation. A save has only the types that are in
/// use, so loading this one first defines the others.
#[pyfunction]
pub fn save_types<'py>(py: Python<'py>, home: &Home) -> Result<Bound<'py, PyBytes>> {
    let world = &home.share(py)?.world;
    let mut samples = World::new();
    for info in world.component_types().filter(|info| info.is_runtime() && !info.is_transient()) {
        let component = samples.adopt_component(info);
        let holder = samples.spawn(());
        samples.add_ids(holder, &[component])?;
    }
    for info in world.relation_types().filter(|info| info.is_runtime()) {
        let Some(schema) = info.schema() else { continue };
        samples.define_relation(relation_definition(schema.clone(), &rules_of(info)))?;
        let source = samples.spawn(());
        let target = samples.spawn(());
        samples.relate_named(source, schema.name(), target, schema.default_value()?)?;
    }
    let mut bytes = Vec::new();
    samples.save(&mut bytes)?;
    Ok(PyBytes::new(py, &bytes))
}

#[pyfunction]
pub fn load(py: Python<'_>, home: &Home, path: PathBuf) -> Result {
    home.own(py, "load")?
        .detached(py, |world| world.loader().keep_unknown().load_from_path(path))?;
    Ok(())
}

#[pyfunction]
pub fn load_bytes(py: Python<'_>, home: &Home, bytes: &[u8]) -> Result {
    let mut input = Interruptible::new(bytes);
    let mut turn = home.own(py, "load")?;
    let outcome = turn.detached(py, |world| world.loader().keep_unknown().load(&mut input));
    input.conclude(outcome.map(drop))
}

/// A stream that fails on Ctrl+C.
struct Interruptible<S> {
    stream: S,
    signals: Signals,
    interruption: Option<Failure>,
}

impl<S> Interruptible<S> {
    fn new(stream: S) -> Self {
        Self { stream, signals: Signals::new(), interruption: None }
    }

    fn check(&mut self) -> io::Result<()> {
        self.signals.check().map_err(|interruption| {
            self.interruption = Some(interruption);
            io::Error::other("interrupted")
        })
    }

    fn conclude(self, outcome: sheaf_ecs::Result<()>) -> Result {
        self.interruption.map_or_else(|| Ok(outcome?), Err)
    }
}

impl<S: Read> Read for Interruptible<S> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.check()?;
        self.stream.read(buffer)
    }
}

impl<S: Write> Write for Interruptible<S> {
    fn write(&mut self, buffer: &[u8]) -> io::Result<usize> {
        self.check()?;
        self.stream.write(buffer)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.stream.flush()
    }
}
