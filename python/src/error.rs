//! Turns Sheaf's errors into the exceptions of `sheaf_ecs.errors`, with the same text
//! unless that names a call of Rust's.

use std::io;

use pyo3::{PyErr, import_exception};
use sheaf_ecs::Error;

import_exception!(sheaf_ecs.errors, SheafError);
import_exception!(sheaf_ecs.errors, BusyError);
import_exception!(sheaf_ecs.errors, DataError);
import_exception!(sheaf_ecs.errors, MissingError);
import_exception!(sheaf_ecs.errors, QueryError);
import_exception!(sheaf_ecs.errors, SaveError);
import_exception!(sheaf_ecs.errors, ViewError);

pub type Result<T = ()> = std::result::Result<T, Failure>;

/// The words in the library's remedies that are about Rust, and what Python has instead.
const REWORDINGS: [(&str, &str); 13] = [
    ("add it with `insert_resource`", "define it with `world.resource(name, field=default)`"),
    (
        "give it `#[component(tracked)]`, or define it with `Definition::tracked`",
        "define it with `tracked=True`",
    ),
    ("as `whole` or `sparse`", "with `sparse=True`"),
    ("; `DynamicQuery::work_limit` allows more", ""),
    ("`Snapshot::fork`", "`snapshot.fork()`"),
    ("`World::save` wrote, from its start", "`world.save` wrote"),
    (
        ", or declare that set with `Schedule::configure_set`",
        ", or leave it out of `before` and `after`",
    ),
    ("add its systems to `Phase::FixedUpdate`", "add its systems with `phase=\"fixed_update\"`"),
    ("as in `commands.at_frame_end(|world| ...)`", "after `step` has returned"),
    (
        "with `add_spatial_index` or `add_grid`, and ask for it by the same types",
        "with `world.spatial_index` or `world.grid`",
    ),
    ("drop the column or give it to `ignore`", "drop the column"),
    (", drop it, or give it to `ignore`", ", or drop it"),
    (
        "with `ReadOptions::decimal_point` or `decimal_comma`",
        "by converting the column to numbers first",
    ),
];

fn reworded(text: String) -> String {
    REWORDINGS.iter().fold(text, |text, (rust, python)| text.replace(rust, python))
}

/// An exception, which `?` can make from the errors of Sheaf's crates.
pub struct Failure(pub PyErr);

/// A `DataError` in the form of Sheaf's own messages.
pub fn bad_data(problem: impl std::fmt::Display, help: &str) -> Failure {
    DataError::new_err(format!("{problem}\nhelp: {help}")).into()
}

impl From<Failure> for PyErr {
    fn from(failure: Failure) -> Self {
        failure.0
    }
}

impl From<PyErr> for Failure {
    fn from(error: PyErr) -> Self {
        Self(error)
    }
}

impl From<Error> for Failure {
    #[cold]
    fn from(error: Error) -> Self {
        let text = reworded(error.to_string());
        Self(match error {
            Error::NoSuchEntity { .. }
            | Error::MissingComponent { .. }
            | Error::MissingResource { .. }
            | Error::NoSuchType { .. }
            | Error::NotRelated { .. } => MissingError::new_err(text),
            // The library's help is about Rust, and in Python the usual cause is another.
            Error::InvalidBits { bits, .. } => MissingError::new_err(format!(
                "{bits} is not an id\nhelp: pass ids from `spawn` or a query, not positions in an array"
            )),
            Error::Data(_) | Error::BadCell { .. } => DataError::new_err(text),
            Error::QueryText(_) | Error::QueryTooCostly { .. } => QueryError::new_err(text),
            Error::WrongFormat { .. }
            | Error::NewerFormat { .. }
            | Error::Damaged { .. }
            | Error::UnfitSave { .. } => SaveError::new_err(text),
            // Python picks the subclass of `OSError` by the kind.
            Error::Io { source, .. } => io::Error::new(source.kind(), text).into(),
            _ => SheafError::new_err(text),
        })
    }
}

impl From<sheaf_arrow::Error> for Failure {
    fn from(error: sheaf_arrow::Error) -> Self {
        let text = reworded(error.to_string());
        match error {
            sheaf_arrow::Error::World(error) => error.into(),
            sheaf_arrow::Error::Io { source, .. } => {
                Self(io::Error::new(source.kind(), text).into())
            }
            _ => Self(DataError::new_err(text)),
        }
    }
}
