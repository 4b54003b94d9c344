//! Serves a world to the inspector's page.

use std::path::PathBuf;
use std::sync::Mutex;

use pyo3::prelude::*;

use crate::error::Result;
use crate::home::{Home, lock};
use crate::schedule::Schedule;

#[pyclass(module = "sheaf_ecs._native")]
pub struct Inspector(Mutex<sheaf_inspector::Inspector>);

#[pymethods]
impl Inspector {
    #[new]
    fn start(title: String, port: u16, save_file: Option<PathBuf>) -> PyResult<Self> {
        let mut builder = sheaf_inspector::Inspector::builder().quiet().title(title).port(port);
        if let Some(path) = save_file {
            builder = builder.save_file(path);
        }
        Ok(Self(Mutex::new(builder.start()?)))
    }

    fn url(&self) -> String {
        lock(&self.0).url().to_owned()
    }

    fn poll(&mut self, py: Python<'_>, home: &Home) -> Result<bool> {
        Ok(home.own(py, "serve the inspector")?.detached(py, |world| lock(&self.0).poll(world)))
    }

    fn record_timings(&mut self, schedule: &Schedule) {
        lock(&self.0).record_timings(&lock(&schedule.schedule));
    }
}
