//! A value for each cell of a grid.

use std::fmt;
use std::ops::{Index, IndexMut};
use std::sync::{Arc, OnceLock};

use rand_core::Rng;

use super::lattice::Lattice;
use crate::base::schema::codec::{Codec, Decoder, Encoder, Outcome, Remap, Visit};
use crate::base::schema::plumbing::{Describer, NodeId};

/// A page holds at most this many bytes, unless one value is larger.
const PAGE_BYTES: usize = 16 << 10;

/// A `T` for each cell of a grid in `D` dimensions, such as the grass on a field. Put it in a
/// resource, and it is saved and rolled back with the world.
///
/// Clones share the pages that were not written in between, so a snapshot copies only those that
/// were. `T` is `Copy`, so that no write through `&` can reach a shared page. Cells come row by row,
/// the first axis first.
#[derive(Clone)]
pub struct CellValues<T: Copy, const D: usize = 2> {
    lattice: Lattice<D>,
    pages: Vec<Page<T>>,
}

/// Consecutive values, in either of two copies or in both.
///
/// A write checks no reference count, as it would with one shared copy: that is too slow for a loop.
struct Page<T> {
    /// It is empty in a clone that has not been written.
    own: Vec<T>,
    /// What clones get. A write lets go of it.
    shared: OnceLock<Arc<[T]>>,
}

impl<T: Copy> Clone for Page<T> {
    fn clone(&self) -> Self {
        let shared = self.shared.get_or_init(|| self.own[..].into());
        Self { own: Vec::new(), shared: shared.clone().into() }
    }
}

impl<T: Copy> Page<T> {
    #[inline(always)]
    fn values(&self) -> &[T] {
        if self.own.is_empty() { self.shared.get().map_or(&[], |shared| shared) } else { &self.own }
    }

    #[inline(always)]
    fn values_mut(&mut self) -> &mut [T] {
        if self.shared.get_mut().is_some() {
            self.stop_sharing();
        }
        &mut self.own
    }

    #[cold]
    fn stop_sharing(&mut self) {
        if self.own.is_empty() {
            self.own = self.values().to_vec();
        }
        self.shared.take();
    }
}

impl<T: Copy, const D: usize> CellValues<T, D> {
    /// A page has 2 to the power of this many values.
    const SHIFT: u32 = ((PAGE_BYTES / size_of::<T>().next_power_of_two()) | 1).ilog2();

    /// Calls `value` for each cell in turn.
    ///
    /// # Panics
    /// If the grid would have no cells, or more than 2²⁸.
    #[track_caller]
    pub fn from_fn(size: [i32; D], mut value: impl FnMut([i32; D]) -> T) -> Self {
        let count = match Lattice::count(size) {
            Ok(count) => count,
            Err(problem) => panic!("{problem}"),
        };
        let mut next = [0; D];
        let values = (0..count).map(|_| {
            let cell = next;
            for (position, side) in next.iter_mut().zip(size) {
                *position = if *position + 1 < side { *position + 1 } else { 0 };
                if *position > 0 {
                    break;
                }
            }
            value(cell)
        });
        Self::from_values(size, values)
    }

    fn from_values(size: [i32; D], mut values: impl ExactSizeIterator<Item = T>) -> Self {
        let pages = (0..values.len().div_ceil(1 << Self::SHIFT)).map(|_| Page {
            own: values.by_ref().take(1 << Self::SHIFT).collect(),
            shared: OnceLock::new(),
        });
        Self { lattice: Lattice { size, wraps: false }, pages: pages.collect() }
    }

    /// How many cells there are along each axis.
    #[inline]
    pub fn size(&self) -> [i32; D] {
        self.lattice.size
    }

    /// Any of the cells that touch `cell` at a side or a corner and are not outside, each with the
    /// same chance.
    #[inline]
    pub fn random_neighbour(&self, cell: [i32; D], rng: &mut (impl Rng + ?Sized)) -> [i32; D] {
        self.lattice.random_neighbour(cell, rng)
    }

    /// The value of a cell, unless that is outside. O(1).
    #[inline(always)]
    pub fn get(&self, cell: [i32; D]) -> Option<&T> {
        let number = self.lattice.number_inside(cell)?;
        self.pages.get(number >> Self::SHIFT)?.values().get(number % (1 << Self::SHIFT))
    }

    /// Every value.
    #[inline]
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = &T> {
        self.pages.iter().flat_map(Page::values)
    }

    /// The same value in every cell. It panics as [`from_fn`](Self::from_fn) does.
    #[track_caller]
    pub fn new(size: [i32; D], value: T) -> Self {
        Self::from_fn(size, |_| value)
    }

    /// As [`get`](Self::get), mutably.
    #[inline(always)]
    pub fn get_mut(&mut self, cell: [i32; D]) -> Option<&mut T> {
        let number = self.lattice.number_inside(cell)?;
        self.pages.get_mut(number >> Self::SHIFT)?.values_mut().get_mut(number % (1 << Self::SHIFT))
    }

    /// Every value, mutably. With `for_each`, the loop can be vectorised.
    #[inline]
    pub fn iter_mut(&mut self) -> impl DoubleEndedIterator<Item = &mut T> {
        self.pages.iter_mut().flat_map(Page::values_mut)
    }
}

#[cold]
#[track_caller]
fn outside(cell: &[i32], size: &[i32]) -> ! {
    panic!("the cell {cell:?} is outside the size {size:?}\nhelp: use `get`, or the grid's `wrap`")
}

impl<T: Copy, const D: usize> Index<[i32; D]> for CellValues<T, D> {
    type Output = T;

    #[inline(always)]
    fn index(&self, cell: [i32; D]) -> &T {
        let Some(value) = self.get(cell) else { outside(&cell, &self.lattice.size) };
        value
    }
}

impl<T: Copy, const D: usize> IndexMut<[i32; D]> for CellValues<T, D> {
    #[inline(always)]
    fn index_mut(&mut self, cell: [i32; D]) -> &mut T {
        let size = self.lattice.size;
        let Some(value) = self.get_mut(cell) else { outside(&cell, &size) };
        value
    }
}

impl<T: Copy + PartialEq, const D: usize> PartialEq for CellValues<T, D> {
    fn eq(&self, other: &Self) -> bool {
        self.size() == other.size() && self.iter().eq(other.iter())
    }
}

impl<T: Copy, const D: usize> fmt::Debug for CellValues<T, D> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("CellValues").field("size", &self.size()).finish_non_exhaustive()
    }
}

/// A value for each cell of a grid.
#[derive(crate::Data)]
#[data(name = "sheaf::CellValues")]
struct FlatCellValues<T, const D: usize> {
    /// How many cells there are along each axis.
    size: [i32; D],
    /// The values, row by row.
    values: Vec<T>,
}

/// Files and tools see one list, so the size of a page is no part of any format.
impl<T: Codec + Copy, const D: usize> Codec for CellValues<T, D> {
    const ENTITIES: bool = T::ENTITIES;

    fn describe(types: &mut Describer) -> NodeId {
        FlatCellValues::<T, D>::describe(types)
    }

    fn encode(&self, out: &mut Encoder) -> Outcome {
        let pages: Vec<_> = self.pages.iter().map(Page::values).collect();
        FlatCellValues { size: self.size(), values: pages.concat() }.encode(out)
    }

    fn decode(input: &mut Decoder<'_>) -> Outcome<Self> {
        let FlatCellValues { size, values } = FlatCellValues::<T, D>::decode(input)?;
        // The default of a field that was left out has no cells.
        let count = if size == [0; D] { Ok(0) } else { Lattice::count(size) };
        if count != Ok(values.len()) {
            return input.invalid();
        }
        Ok(Self::from_values(size, values.into_iter()))
    }

    fn visit_entities(&self, visit: Visit<'_>) {
        if const { T::ENTITIES } {
            self.iter().for_each(|value| value.visit_entities(visit));
        }
    }

    fn remap_entities(&mut self, map: Remap<'_>) -> Outcome {
        if const { T::ENTITIES } {
            self.iter_mut().try_for_each(|value| value.remap_entities(map))?;
        }
        Ok(())
    }
}
