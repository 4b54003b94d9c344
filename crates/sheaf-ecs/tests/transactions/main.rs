//! Transactions: undoing, committing and leaking them.

#[path = "../common/allocations.rs"]
mod allocations;
#[path = "../common/fixtures.rs"]
mod fixtures;

mod commits;
mod leaks;
mod undoing;
