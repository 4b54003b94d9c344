//! A page: copies of adjacent values of one type, which snapshots share.

#![allow(unsafe_code)]

use std::alloc::Layout;
use std::any::{Any, TypeId};
use std::{mem, ptr, slice};

use super::{Block, CACHE_LINE, Element, ErasedSlice, FirstPanic, Fit};

/// Owns its first `len` values.
pub(crate) struct Page {
    block: Block,
    element: Element,
    len: usize,
}

impl Page {
    pub(super) fn new(bytes: usize, element: &Element) -> Self {
        let layout = Layout::from_size_align(bytes, element.layout.align().max(CACHE_LINE));
        let block = Block::new(layout.expect("capacity overflow"), Fit::Exact);
        Self { block, element: *element, len: 0 }
    }

    #[inline]
    pub(crate) fn len(&self) -> usize {
        self.len
    }

    #[inline]
    pub(super) fn bytes(&self) -> usize {
        self.block.size()
    }

    /// The size of one value.
    #[inline]
    pub(crate) fn width(&self) -> usize {
        self.element.layout.size()
    }

    /// Whether the page is aligned for values of `element`.
    #[inline]
    pub(super) fn suits(&self, element: &Element) -> bool {
        self.block.align() >= element.layout.align()
    }

    /// Gives an empty page another type.
    #[inline]
    pub(super) fn retype(&mut self, element: &Element) {
        assert!(self.len == 0 && self.suits(element));
        self.element = *element;
    }

    #[inline]
    pub(crate) fn start(&self) -> *const u8 {
        self.block.start()
    }

    #[inline]
    pub(crate) fn at(&self, index: usize) -> *mut u8 {
        precondition!(self.has_room_for(index), "the position is in the page");
        self.block.start().wrapping_add(index * self.element.layout.size())
    }

    #[inline]
    fn has_room_for(&self, count: usize) -> bool {
        count * self.element.layout.size() <= self.block.size()
    }

    #[inline]
    pub(crate) fn values(&self) -> ErasedSlice<'_> {
        // SAFETY: the page owns its first `len` values, which are of its element.
        unsafe { ErasedSlice::from_raw(&self.element, self.start(), self.len) }
    }

    /// Gives an empty page the type of `values`, and copies of them. Panics if there is no room.
    #[inline]
    pub(super) fn fill(&mut self, values: ErasedSlice) {
        self.retype(values.element());
        assert!(self.has_room_for(values.len()));
        // SAFETY: the page is empty, and its room and its alignment were checked.
        unsafe { values.copy_to(self.at(0)) };
        self.len = values.len();
    }

    /// Adds a copy of `value`. Like the other typed methods, it panics for another type.
    pub(super) fn push(&mut self, value: &dyn Any) {
        assert!(value.type_id() == self.element.type_id && self.has_room_for(self.len + 1));
        let value = ptr::from_ref(value).cast();
        // SAFETY: the value's type and the room for it were checked.
        unsafe { ErasedSlice::from_raw(&self.element, value, 1).copy_to(self.at(self.len)) };
        self.len += 1;
    }

    pub(crate) fn items<T: 'static>(&self) -> &[T] {
        assert!(TypeId::of::<T>() == self.element.type_id);
        // SAFETY: the page holds that many values of `T`.
        unsafe { slice::from_raw_parts(self.start().cast(), self.len) }
    }

    pub(crate) fn items_mut<T: 'static>(&mut self) -> &mut [T] {
        assert!(TypeId::of::<T>() == self.element.type_id);
        // SAFETY: the page holds that many values of `T`, and is borrowed mutably.
        unsafe { slice::from_raw_parts_mut(self.at(0).cast(), self.len) }
    }

    /// Exchanges its first value with `value` if that is of the same type, and says whether it did.
    pub(crate) fn swap(&mut self, value: &mut dyn Any) -> bool {
        let fits = self.len > 0 && (*value).type_id() == self.element.type_id;
        if fits {
            let own = self.at(0).cast::<mem::MaybeUninit<u8>>();
            let theirs = ptr::from_mut(value).cast();
            // SAFETY: both are values of one type, borrowed mutably.
            unsafe { ptr::swap_nonoverlapping(own, theirs, self.element.layout.size()) };
        }
        fits
    }

    /// Moves every value out, in order.
    pub(crate) fn drain<T: 'static>(&mut self) -> impl Iterator<Item = T> {
        let values = self.items_mut::<T>().as_mut_ptr();
        // SAFETY: the page has given the values up, and each is read once while it is borrowed.
        (0..self.give_up()).map(move |index| unsafe { values.add(index).read() })
    }

    /// As [`drain`](Self::drain), for a page of an [`Element::cloned`].
    pub(crate) fn drain_boxed(&mut self) -> impl Iterator<Item = Box<dyn Any + Send + Sync>> {
        let to_box = self.element.move_to_box.expect("the page holds values that can be boxed");
        // SAFETY: the page has given the values up, and each is moved once while it is borrowed.
        (0..self.give_up()).map(move |index| unsafe { to_box(self.at(index)) })
    }

    /// Empties the page without dropping anything, and returns how many values it had.
    #[inline]
    pub(crate) fn give_up(&mut self) -> usize {
        mem::take(&mut self.len)
    }

    #[inline]
    pub(super) fn clear(&mut self, panic: &mut FirstPanic) {
        let count = self.give_up();
        if let Some(drop) = self.element.drop {
            // SAFETY: the page owned these values, and has given them up.
            (0..count).for_each(|index| panic.catch(|| unsafe { drop(self.at(index)) }));
        }
    }
}

impl Drop for Page {
    fn drop(&mut self) {
        let mut panic = FirstPanic::default();
        self.clear(&mut panic);
        panic.resume_unless_unwinding();
    }
}
