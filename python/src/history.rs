//! Snapshots, checksums and saves.

use std::io;
use std::path::PathBuf;
use std::sync::Mutex;

use pyo3::prelude::*;
use pyo3::types::PyBytes;
use sheaf_ecs::World;

use crate::definitions::{relation_definition, rules_of};
use crate::error::Result;
use crate::home::{Home, Signals, lock};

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
    home.own(py, "save")?.detached(py, |world| {
        heeding_signals(|report| world.saver().on_progress(report).save_to_path(path))
    })
}

#[pyfunction]
pub fn save_bytes<'py>(py: Python<'py>, home: &Home) -> Result<Bound<'py, PyBytes>> {
    let mut bytes = Vec::new();
    home.own(py, "save")?.detached(py, |world| {
        heeding_signals(|report| world.saver().on_progress(report).save(&mut bytes))
    })?;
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
    home.own(py, "load")?.detached(py, |world| {
        heeding_signals(|report| {
            world.loader().keep_unknown().on_progress(report).load_from_path(path).map(drop)
        })
    })
}

#[pyfunction]
pub fn load_bytes(py: Python<'_>, home: &Home, bytes: &[u8]) -> Result {
    home.own(py, "load")?.detached(py, |world| {
        heeding_signals(|report| {
            world.loader().keep_unknown().on_progress(report).load(bytes).map(drop)
        })
    })
}

/// Gives `transfer` a report of progress that fails on Ctrl+C.
fn heeding_signals(
    transfer: impl FnOnce(&(dyn Fn(u64) -> io::Result<()> + Sync)) -> sheaf_ecs::Result<()>,
) -> Result {
    let signals = Mutex::new(Signals::new());
    let interruption = Mutex::new(None);
    let outcome = transfer(&|_| {
        lock(&signals).check_now().map_err(|failure| {
            *lock(&interruption) = Some(failure);
            io::Error::other("interrupted")
        })
    });
    lock(&interruption).take().map_or_else(|| Ok(outcome?), Err)
}
