//! The derives and attributes: what they accept, mixins and archetypes.

#[path = "../common/allocations.rs"]
mod allocations;

mod archetypes;
mod forms;
mod mixins;
mod terms;
