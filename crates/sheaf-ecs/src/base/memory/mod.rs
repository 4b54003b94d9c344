//! Raw memory and the plain containers that the rest of the crate is built from.

mod access;
mod arena;
mod block;
mod clock;
mod element;
mod hash_chains;
mod image;
mod index_map;
mod lending_cell;
mod page;
mod pool;
mod slots;
mod stamped_vec;
mod type_map;
mod values;

pub use access::{Strided, StridedMut};
pub(crate) use access::{append_each, copy_bytes, item, item_mut, prefetch};
pub(crate) use arena::Arena;
pub(crate) use block::{Block, CACHE_LINE, Fit, GROWS_IN_PLACE};
pub(crate) use clock::{Clock, HAS_CLOCK, Stamp, Version};
pub use clock::{Now, Tick};
pub(crate) use element::{Cloner, ErasedSlice};
pub use element::{Element, IsCopy};
pub(crate) use hash_chains::{ChainsImage, HashChains};
pub(crate) use image::{ArrayId, Arrays, Capture, Clones, Release, Rewind};
pub(crate) use index_map::{IndexMap, MapImage, reach_for};
pub(crate) use lending_cell::LendingCell;
pub(crate) use page::Page;
pub(crate) use pool::{Pool, unshared};
pub(crate) use slots::Slots;
pub(crate) use stamped_vec::StampedVec;
pub(crate) use type_map::{TypeMap, type_hash};
pub use values::Handed;
pub(crate) use values::{
    CloneFn, DropFn, FirstPanic, Values, clone_fn, drop_fn, hand_over, slot_for, take_over,
};
