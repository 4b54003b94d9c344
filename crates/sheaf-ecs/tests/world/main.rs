//! Entities, components, bundles and the verbs on them.

#[path = "../common/allocations.rs"]
mod allocations;
#[path = "../common/fixtures.rs"]
mod fixtures;

mod bundles;
mod components;
mod conventions;
mod entities;
mod layouts;
mod lying_impls;
mod panics;
mod requirements;
mod shared_joins;
mod shortcuts;
mod taking;
mod verbs;
mod whole_query;
mod worlds;
