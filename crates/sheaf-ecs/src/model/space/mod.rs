//! Finding entities by place: spatial indexes of points and balls, and grids of whole cells.
//!
//! Start with [`World::add_spatial_index`](crate::World::add_spatial_index) or
//! [`World::add_grid`](crate::World::add_grid).

// `points` and `occupancy` are the two structures, and know nothing of a world. A `follower` keeps
// either equal to the components that a `source` reads, and `index` lends it.

mod cell_values;
mod chance;
mod detached;
mod follower;
mod found;
mod grid;
mod index;
mod lattice;
mod matching;
mod occupancy;
mod point;
mod points;
mod source;
mod spatial_index;
mod structure;

pub use cell_values::CellValues;
pub use chance::random_cells;
pub use detached::Detached;
pub use grid::{Grid, GridBuilder, GridMut};
pub(crate) use index::Writer;
pub use matching::Matching;
pub use occupancy::{Occupancy, Occupants};
pub use point::Point;
pub use points::{Near, Ray, RayHit, Space, Within};
pub use source::ByFields;
pub use spatial_index::{SpatialIndex, SpatialIndexBuilder, SpatialIndexMut};
