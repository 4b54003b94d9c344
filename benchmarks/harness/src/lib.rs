//! What every contender shares: the workloads, their data and arithmetic, and the floor.

mod cell_list;
mod components;
mod contender;
mod copies;
mod digest;
pub mod floor;
pub mod gauge;
pub mod heap;
pub mod kernel;
pub mod mixed;
mod suite;
mod tally;
pub mod workload;

pub use components::{Body, Counter, Vec3, Vector};
pub use contender::{Contender, Trial, Work};
pub use digest::Digest;
pub use tally::Tally;
pub use workload::Ecs;
