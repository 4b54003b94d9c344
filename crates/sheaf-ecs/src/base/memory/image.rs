//! Copying stamped sequences to shared pages, and finding the pages that have to be copied back.
//!
//! Both work against a *baseline*: the image that was last taken or restored. A page of a live
//! sequence equals the baseline's if it is as long and none of its rows was stamped since.

use std::any::Any;
use std::ops::Range;
use std::sync::Arc;

use super::pool::Array;
use super::{Element, ErasedSlice, FirstPanic, Page, Pool, Stamp};

const PAGE_BYTES: usize = 16 << 10;

/// The logarithm of the rows in a page. A page of a table's lane spans whole chunks.
#[inline]
fn page_shift(width: usize) -> u32 {
    PAGE_BYTES.ilog2().saturating_sub(width.next_power_of_two().ilog2())
}

/// Names a sequence in one image. The default id names the empty sequence in every image.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) struct ArrayId(u32);

impl ArrayId {
    /// The sequence that was added `count` places after this one. After the id of the empty
    /// sequence, every id is that of the empty sequence.
    #[inline]
    pub(crate) fn after(self, count: usize) -> Self {
        Self(if self.0 == 0 { 0 } else { self.0 + count as u32 })
    }
}

/// The sequences of one image.
#[derive(Clone, Default)]
pub(crate) struct Arrays(Vec<Arc<Array>>);

impl Arrays {
    #[inline]
    fn get(&self, id: ArrayId) -> Option<&Arc<Array>> {
        self.0.get((id.0 as usize).wrapping_sub(1))
    }

    #[inline]
    pub(crate) fn len(&self, id: ArrayId) -> usize {
        self.get(id).map_or(0, |array| array.len)
    }

    #[inline]
    pub(crate) fn pages(&self, id: ArrayId) -> &[Arc<Page>] {
        self.get(id).map_or(&[], |array| &array.pages)
    }

    /// The page that holds a row of a sequence that is no list, and the row's position in it.
    pub(crate) fn locate(&self, id: ArrayId, row: usize) -> Option<(&Page, usize)> {
        let pages = self.pages(id);
        let shift = page_shift(pages.first()?.width());
        let page = pages.get(row >> shift)?;
        let position = row & ((1 << shift) - 1);
        (position < page.len()).then_some((page, position))
    }

    /// Panics if the sequence is of another type.
    pub(crate) fn items<T: 'static>(&self, id: ArrayId) -> impl Iterator<Item = &T> {
        self.pages(id).iter().flat_map(|page| page.items())
    }

    #[inline]
    fn push(&mut self, array: Arc<Array>) -> ArrayId {
        self.0.push(array);
        ArrayId(self.0.len() as u32)
    }

    /// Lists a sequence once more, at the end.
    pub(crate) fn repeat(&mut self, id: ArrayId) -> ArrayId {
        self.get(id).cloned().map_or(id, |array| self.push(array))
    }

    pub(crate) fn release(&mut self, pool: &mut Pool, panic: &mut FirstPanic) {
        self.0.drain(..).for_each(|array| pool.release_array(array, panic));
    }
}

/// Whether any of `rows` was stamped after `since`, given a stamp for every `1 << shift` of them.
#[inline]
pub(super) fn is_stamped(stamps: &[Stamp], shift: u32, rows: Range<usize>, since: Stamp) -> bool {
    stamps[rows.start >> shift..rows.end.div_ceil(1 << shift)].iter().any(|stamp| *stamp > since)
}

/// An image in the making. Its methods take the sequence's id in the baseline, and `written`, which
/// says whether any of some rows was stamped after `since`.
pub(crate) struct Capture<'a> {
    pub(crate) arrays: &'a mut Arrays,
    pub(crate) base: &'a Arrays,
    pub(crate) since: Stamp,
    pub(crate) pool: &'a mut Pool,
}

impl Capture<'_> {
    /// Copies the pages of `values` that differ from the baseline's, and shares the others.
    #[inline]
    pub(crate) fn erased(
        &mut self,
        base: ArrayId,
        values: ErasedSlice,
        written: impl Fn(Range<usize>) -> bool,
    ) -> ArrayId {
        let len = values.len();
        if len == 0 || (self.base.len(base) == len && !written(0..len)) {
            return self.share(if len == 0 { ArrayId::default() } else { base });
        }
        let old = self.base.pages(base);
        let shift = page_shift(values.element().layout.size());
        let array = self.pool.array(len, len.div_ceil(1 << shift), |pool, page| {
            let rows = page << shift..len.min((page + 1) << shift);
            match old.get(page) {
                Some(old) if old.len() == rows.len() && !written(rows.clone()) => old.clone(),
                _ => pool.copy(values.part(rows)),
            }
        });
        self.arrays.push(array)
    }

    /// As [`erased`](Self::erased). Panics unless `element` is that of `T`.
    #[inline]
    pub(crate) fn slice<T: 'static>(
        &mut self,
        base: ArrayId,
        element: &Element,
        values: &[T],
        written: impl Fn(Range<usize>) -> bool,
    ) -> ArrayId {
        self.erased(base, ErasedSlice::new(element, values), written)
    }

    /// Copies `count` values, which `fill` shows one at a time, to a single page.
    pub(crate) fn list(
        &mut self,
        element: &Element,
        count: usize,
        mut fill: impl FnMut(&mut dyn FnMut(&dyn Any)),
    ) -> ArrayId {
        self.one_page(element, count, |page| fill(&mut |value| page.push(value)))
    }

    /// As [`list`](Self::list), for `count` values that `fill` puts in the page.
    pub(super) fn one_page(
        &mut self,
        element: &Element,
        count: usize,
        mut fill: impl FnMut(&mut Page),
    ) -> ArrayId {
        if count == 0 {
            return ArrayId::default();
        }
        let mut fill = |page: &mut Page| {
            page.retype(element);
            fill(page);
        };
        let array = self.pool.array(count, 1, |pool, _| pool.page(element, count, &mut fill));
        self.arrays.push(array)
    }

    pub(crate) fn single(&mut self, element: &Element, value: &dyn Any) -> ArrayId {
        self.list(element, 1, |push| push(value))
    }

    /// Takes a sequence over from the baseline.
    #[inline]
    pub(crate) fn share(&mut self, base: ArrayId) -> ArrayId {
        self.base.get(base).map_or(base, |array| self.arrays.push(array.clone()))
    }
}

/// The image that is being restored, and the baseline. Pairs of parts come in that order too.
#[derive(Clone, Copy)]
pub(crate) struct Rewind<'a> {
    pub(crate) target: &'a Arrays,
    pub(crate) base: &'a Arrays,
    pub(crate) since: Stamp,
    pub(crate) now: Stamp,
}

impl<'a> Rewind<'a> {
    /// Whether a live sequence of `len` values is known to equal the target's.
    #[inline]
    pub(crate) fn is_current(
        &self,
        [target, base]: [ArrayId; 2],
        len: usize,
        written: impl FnOnce() -> bool,
    ) -> bool {
        match (self.target.get(target), self.base.get(base)) {
            (Some(target), Some(base)) => {
                Arc::ptr_eq(target, base) && base.len == len && !written()
            }
            (target, _) => target.is_none() && len == 0,
        }
    }

    /// The pages in which a live sequence of `len` values of `width` bytes may differ.
    #[inline]
    pub(crate) fn gaps(&self, ids: [ArrayId; 2], len: usize, width: usize) -> Gaps<'a> {
        let target = self.target.pages(ids[0]);
        Gaps { target, base: self.base.pages(ids[1]), len, shift: page_shift(width), next: 0 }
    }
}

/// Goes through the pages of one sequence.
pub(crate) struct Gaps<'a> {
    target: &'a [Arc<Page>],
    base: &'a [Arc<Page>],
    len: usize,
    shift: u32,
    next: usize,
}

/// A page that has to be copied back.
pub(crate) struct Gap<'a> {
    pub(crate) number: usize,
    /// The live rows that it replaces. It starts at the page's first row, even if it is empty.
    pub(crate) old: Range<usize>,
    /// `None` if the target ends before it.
    pub(crate) new: Option<&'a Page>,
}

impl<'a> Gaps<'a> {
    #[inline]
    pub(crate) fn next(&mut self, written: impl Fn(Range<usize>) -> bool) -> Option<Gap<'a>> {
        loop {
            let number = self.next;
            let start = self.next << self.shift;
            self.next += 1;
            let old = start..self.len.clamp(start, self.next << self.shift);
            match (self.target.get(number), self.base.get(number)) {
                (None, _) if old.is_empty() => return None,
                (Some(new), Some(base))
                    if Arc::ptr_eq(new, base)
                        && new.len() == old.len()
                        && !written(old.clone()) => {}
                (new, _) => return Some(Gap { number, old, new: new.map(|page| &**page) }),
            }
        }
    }
}

/// Memory that a restore fills with clones, and that holds the displaced values afterwards.
pub(crate) trait Release: Default + Send + Sync {
    /// Drops the values, and keeps the memory for the next restore.
    fn release(&mut self, pool: &mut Pool, panic: &mut FirstPanic);
}

impl Release for () {
    #[inline]
    fn release(&mut self, _: &mut Pool, _: &mut FirstPanic) {}
}

/// Clones of an image's pages, each under its sequence and its first row, sorted by sequence.
#[derive(Default)]
pub(crate) struct Clones(Vec<(ArrayId, usize, Arc<Page>)>);

impl Clones {
    /// Clones the page of the sequence `id` that starts at `row`.
    pub(crate) fn add(&mut self, id: ArrayId, row: usize, page: &Page, pool: &mut Pool) {
        let place = self.0.partition_point(|(other, ..)| other.0 <= id.0);
        self.0.insert(place, (id, row, pool.copy(page.values())));
    }

    /// Clones the page of a [`Capture::list`], unless that was empty.
    pub(crate) fn add_list(&mut self, arrays: &Arrays, list: ArrayId, pool: &mut Pool) {
        arrays.pages(list).iter().for_each(|page| self.add(list, 0, page, pool));
    }

    /// The cloned pages of the sequence `id`, each with its first row.
    #[inline]
    pub(crate) fn pages(&mut self, id: ArrayId) -> impl Iterator<Item = (usize, &mut Page)> {
        let first = self.0.partition_point(|(other, ..)| other.0 < id.0);
        let own = self.0[first..].iter_mut().take_while(move |(other, ..)| *other == id);
        own.map(|(_, row, page)| (*row, Arc::get_mut(page).expect("a clone has one owner")))
    }

    /// The clone of a [`Capture::list`]; `None` if that was empty.
    pub(crate) fn list(&mut self, list: ArrayId) -> Option<&mut Page> {
        self.pages(list).next().map(|(_, page)| page)
    }
}

impl Release for Clones {
    #[inline]
    fn release(&mut self, pool: &mut Pool, panic: &mut FirstPanic) {
        while let Some((.., page)) = self.0.pop() {
            pool.release_page(page, panic);
        }
    }
}
