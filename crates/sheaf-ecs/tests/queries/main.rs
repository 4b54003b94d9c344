//! Typed queries, and their parity with run-time ones.

#[path = "../common/fixtures.rs"]
mod fixtures;

mod changes;
mod few_in_parallel;
mod lookups;
mod ordered;
mod parity;
mod reproducibility;
mod sparse_windows;
mod typed;
