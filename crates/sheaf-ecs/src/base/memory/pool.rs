//! Keeps the pages and arrays that snapshots are done with, by size, for the next ones.

use std::sync::Arc;

use super::{CACHE_LINE, Element, ErasedSlice, FirstPanic, Page};

/// A copy of a sequence. Every page but the last is full.
#[derive(Default)]
pub(super) struct Array {
    pub(super) pages: Vec<Arc<Page>>,
    pub(super) len: usize,
}

/// Spare pages and arrays. Each is empty, and has no other owner.
#[derive(Default)]
pub(crate) struct Pool {
    pages: Vec<Vec<Arc<Page>>>,
    /// The spare arrays, by the logarithm of their capacity.
    arrays: Vec<Vec<Arc<Array>>>,
}

/// Rounds `bytes` up to a size class, of which each doubling has four. Returns the number of the
/// class, and its size.
#[inline]
fn size_class(bytes: usize) -> (usize, usize) {
    let below = bytes.max(CACHE_LINE) - 1;
    let shift = below.ilog2() as usize - 2;
    (4 * shift + (below >> shift & 3), ((below >> shift) + 1) << shift)
}

#[inline]
fn shelf<T>(shelves: &mut Vec<Vec<T>>, class: usize) -> &mut Vec<T> {
    if shelves.len() <= class {
        shelves.resize_with(class + 1, Vec::new);
    }
    &mut shelves[class]
}

/// As `Arc::get_mut`, without an atomic write for one that is plainly shared.
#[inline]
pub(crate) fn unshared<T>(shared: &mut Arc<T>) -> Option<&mut T> {
    if Arc::strong_count(shared) == 1 { Arc::get_mut(shared) } else { None }
}

impl Pool {
    #[inline]
    pub(crate) fn copy(&mut self, values: ErasedSlice) -> Arc<Page> {
        self.page(values.element(), values.len(), |page| page.fill(values))
    }

    /// A page with room for `count` values, which `fill` gives its type and its values.
    #[inline]
    pub(super) fn page(
        &mut self,
        element: &Element,
        count: usize,
        fill: impl FnOnce(&mut Page),
    ) -> Arc<Page> {
        let (class, bytes) = size_class(element.layout.size() * count);
        let spare = shelf(&mut self.pages, class);
        let mut page = match spare.iter().rposition(|page| page.suits(element)) {
            Some(position) => spare.swap_remove(position),
            None => Arc::new(Page::new(bytes, element)),
        };
        fill(Arc::get_mut(&mut page).expect("a spare page has one owner"));
        page
    }

    /// An array of `len` values, whose `count` pages `make` gives in turn.
    #[inline]
    pub(super) fn array(
        &mut self,
        len: usize,
        count: usize,
        mut make: impl FnMut(&mut Self, usize) -> Arc<Page>,
    ) -> Arc<Array> {
        let capacity = count.next_power_of_two();
        let spare = shelf(&mut self.arrays, capacity.ilog2() as usize).pop();
        let mut array =
            spare.unwrap_or_else(|| Arc::new(Array { pages: Vec::with_capacity(capacity), len }));
        let own = Arc::get_mut(&mut array).expect("a spare array has one owner");
        own.len = len;
        own.pages.extend((0..count).map(|page| make(self, page)));
        array
    }

    /// Drops the values and keeps the memory, unless the page has another owner.
    #[inline]
    pub(crate) fn release_page(&mut self, mut page: Arc<Page>, panic: &mut FirstPanic) {
        if let Some(own) = unshared(&mut page) {
            own.clear(panic);
            shelf(&mut self.pages, size_class(own.bytes()).0).push(page);
        }
    }

    #[inline]
    pub(super) fn release_array(&mut self, mut array: Arc<Array>, panic: &mut FirstPanic) {
        if let Some(own) = unshared(&mut array) {
            own.pages.drain(..).for_each(|page| self.release_page(page, panic));
            shelf(&mut self.arrays, own.pages.capacity().ilog2() as usize).push(array);
        }
    }
}
