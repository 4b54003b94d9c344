//! Typed and run-time queries.

#[path = "../common/fixtures.rs"]
mod fixtures;

mod changes;
mod few_in_parallel;
mod ordered;
mod parity;
mod reproducibility;
mod runtime;
mod sparse_windows;
mod typed;
