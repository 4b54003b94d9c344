//! Typed and run-time queries.

#[path = "../common/fixtures.rs"]
mod fixtures;

mod changes;
mod reproducibility;
mod runtime;
mod typed;
