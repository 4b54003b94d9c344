//! Shows that the derives accept what the standard ones do, and raise no lint.
//!
//! The library is a dependency under the name `ecs`. This crate passes it on to `sheaf-forms-2015`.

// `inventory::submit!` allows `non_upper_case_globals`, so no group with that lint can be forbidden.
#![deny(warnings)]
#![forbid(unsafe_code, future_incompatible, rust_2018_idioms, rust_2024_compatibility)]
#![forbid(unused_assignments, unused_imports, unused_macros, unused_mut, unused_variables)]
#![forbid(unused_import_braces, unused_lifetimes, unused_qualifications)]
#![forbid(missing_debug_implementations, missing_docs, non_local_definitions, unnameable_types)]
#![forbid(drop_bounds, let_underscore, redundant_lifetimes, single_use_lifetimes, trivial_casts)]
#![forbid(private_bounds, private_interfaces, redundant_imports, unreachable_code)]
#![forbid(clippy::pedantic, clippy::nursery, clippy::allow_attributes)]

pub use ecs;

pub mod public;
pub mod terms;
pub mod wide;

#[cfg(test)]
mod deprecated;
#[cfg(test)]
mod generics;
#[cfg(test)]
mod macro_made;
#[cfg(test)]
mod names;
#[cfg(test)]
mod scope;
#[cfg(test)]
mod self_type;
#[cfg(test)]
mod visibility;
