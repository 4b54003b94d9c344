//! Raw memory and the plain containers that the rest of the crate is built from.

#[allow(unsafe_code)]
mod anchored;
#[allow(unsafe_code)]
mod arena;
#[allow(unsafe_code)]
mod block;
mod clock;
#[allow(unsafe_code)]
mod element;
mod hash_chains;
#[allow(unsafe_code)]
mod image;
mod index_map;
#[allow(unsafe_code)]
mod page;
mod pool;
mod slots;
#[allow(unsafe_code)]
mod stamped_vec;
#[allow(unsafe_code)]
mod type_map;
#[allow(unsafe_code)]
mod values;

pub(crate) use anchored::Anchored;
pub(crate) use arena::Arena;
pub(crate) use block::{Block, CACHE_LINE, Fit, append_each, copy_bytes, prefetch};
pub(crate) use clock::{Clock, Stamp};
pub use clock::{Now, Tick};
pub(crate) use element::{CloneOne, clone_each};
pub use element::{Element, IsCopy};
pub(crate) use hash_chains::{ChainsImage, HashChains};
pub(crate) use image::{ArrayId, Arrays, Capture, Clones, Rewind};
pub(crate) use index_map::{IndexMap, MapImage};
pub(crate) use page::Page;
pub(crate) use pool::{Pool, unshared};
pub(crate) use slots::Slots;
pub(crate) use stamped_vec::StampedVec;
pub(crate) use type_map::{TypeMap, type_hash};
pub(crate) use values::{DropFn, FirstPanic, Values, drop_fn};
