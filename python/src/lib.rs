//! `sheaf_ecs._native`: a thin layer over Sheaf's public API, on which the Python package is built.
//!
//! Types go by name, and arrays by address. `_native.pyi` has the signatures.

#[macro_use]
mod element;

mod cells;
mod definitions;
mod entities;
mod error;
mod history;
mod home;
mod inspector;
mod kernel;
mod links;
mod memory;
mod query;
mod random;
mod rows;
mod schedule;
mod space;
mod tables;
mod value;

#[pyo3::pymodule(gil_used = true)]
mod _native {
    #[pymodule_export]
    use crate::{
        cells::{cell_view, define_cells},
        definitions::{
            define_component, define_relation, define_resource, describe, get_resource,
            has_resource, set_resource, type_names,
        },
        entities::{contains, count, despawn, get, has, insert, remove, set, spawn},
        history::{Snapshot, checksum, load, load_bytes, save, save_bytes, save_types},
        home::Home,
        inspector::Inspector,
        kernel::{Plan, callbacks},
        links::{linked, links, relate, unrelate},
        memory::Memory,
        query::{Chunks, Query, Tick},
        random::{Streams, draw, reseed, seed},
        schedule::{Schedule, set_step, time},
        space::{define_grid, define_index, random_empty, search_grid, search_index},
        tables::{Recorder, export, import_table},
    };
}
