//! Sheaf worlds as tables: Arrow record batches, Parquet recordings, CSV and JSON Lines.
//!
//! ```
//! use sheaf_arrow::{Export, Import};
//! use sheaf_ecs::prelude::*;
//!
//! #[derive(Component, Data)]
//! struct Position { x: f32, y: f32 }
//!
//! let mut world = World::new();
//! world.spawn(Position { x: 1.0, y: 2.0 });
//! let batch = Export::world().to_batch(&world)?;
//! assert!(batch.column_by_name("Position.x").is_some());
//!
//! let copies = Import::from_batches([batch])?.spawn(&mut world)?;
//! assert_eq!(world.get::<Position>(copies[0])?.y, 2.0);
//! # Ok::<(), sheaf_arrow::Error>(())
//! ```
//!
//! [`Export`] makes tables, [`Import`] reads them, and a [`Recorder`] streams a run to Parquet. The
//! manual's page `docs/tables.md` describes the columns.

#![forbid(unsafe_code)]
#![warn(missing_debug_implementations)]

mod error;
mod export;
mod formula;
mod import;
mod layout;
mod new_file;
mod recorder;

#[cfg(doctest)]
#[doc = include_str!(concat!("../", env!("CARGO_PKG_README")))]
mod manual {}

pub use arrow_array::{self, RecordBatch};
pub use arrow_schema;
pub use error::{Error, Result, TableError};
pub use export::{Batches, Export, Format};
pub use import::{Import, ReadOptions};
pub use recorder::{Recorder, RecorderBuilder};
