//! Commands, observers, named bundles and states.

#[path = "../common/allocations.rs"]
mod allocations;
#[path = "../common/fixtures.rs"]
mod fixtures;

mod arrivals;
mod commands;
mod entity_events;
mod hooks;
mod layers;
mod lists;
mod named_bundles;
mod observers;
mod ownership;
mod states;
