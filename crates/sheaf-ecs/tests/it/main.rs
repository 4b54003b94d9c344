//! Tests of the public API, in one binary so that linking stays quick.

mod allocations;
mod archetypes;
mod arrivals;
mod bundles;
mod changes;
mod commits;
mod components;
mod conventions;
mod derives;
#[cfg(feature = "store")]
mod disk;
mod entities;
mod fixtures;
mod indexes;
mod layouts;
mod leaked_transactions;
mod lying_impls;
mod manual;
mod mixins;
mod model;
mod named_bundles;
mod observers;
mod panics;
mod prefabs;
mod queries;
mod relations;
mod reproducibility;
mod requirements;
mod runtime;
#[cfg(feature = "save")]
mod saves;
#[cfg(feature = "scene")]
mod scenes;
mod schema;
mod shortcuts;
mod snapshots;
mod staging;
mod states;
mod systems;
mod tour;
mod transactions;
mod verbs;
mod worlds;
