//! How to copy and drop values of a type that is known only at run time.

#![allow(unsafe_code)]

use std::alloc::Layout;
use std::any::{Any, TypeId};
use std::marker::PhantomData;
use std::ops::Range;
use std::{mem, ptr};

use super::{DropFn, drop_fn};

/// Proves that `T` is `Copy`.
#[allow(missing_debug_implementations, reason = "no part of the API")]
pub struct IsCopy<T>(PhantomData<fn(T) -> T>);

impl<T: Copy> IsCopy<T> {
    pub(crate) const PROOF: Self = Self(PhantomData);
}

/// Names the `clone` of `T` when compiling, so that it is inlined into the loops that call it.
pub(crate) trait Cloner<T> {
    fn clone_value(value: &T) -> T;
}

/// A type's `fn(&T) -> T`, with the type erased.
type CloneOne = fn();
/// Fills uninitialised places with clones of adjacent values. After a panic none is filled.
type CloneRun = unsafe fn(CloneOne, *const u8, *mut u8, usize);
/// Moves a value into a box.
type MoveToBox = unsafe fn(*const u8) -> Box<dyn Any + Send + Sync>;

/// A `Send + Sync` type that can be copied. Only its constructors make an `Element`, so its fields
/// always describe one type.
#[derive(Clone, Copy)]
#[allow(missing_debug_implementations, reason = "no part of the API")]
pub struct Element {
    pub(super) layout: Layout,
    pub(super) type_id: TypeId,
    /// `None` if copying the bytes copies the value.
    clone: Option<(CloneRun, CloneOne)>,
    pub(super) drop: Option<DropFn>,
    pub(super) move_to_box: Option<MoveToBox>,
}

/// The type of an element that is only bytes. No value has it.
enum Untyped {}

impl Element {
    /// Values that are never looked at as anything but bytes, until they are copied back.
    pub(crate) const fn bytes(layout: Layout) -> Self {
        Self { layout, ..Self::typed::<Untyped>(None) }
    }

    pub(crate) const fn plain<T: Copy + Send + Sync + 'static>() -> Self {
        Self::typed::<T>(None)
    }

    /// A type whose single values can also move to a box.
    pub(crate) const fn cloned<T: Send + Sync + 'static>(clone: fn(&T) -> T) -> Self {
        unsafe fn run<T>(clone: CloneOne, from: *const u8, to: *mut u8, count: usize) {
            // SAFETY: `clone` was erased from this type, and a `CloneRun` gets values of its type.
            unsafe { clone_each(from, to, count, mem::transmute::<CloneOne, fn(&T) -> T>(clone)) }
        }
        unsafe fn to_box<T: Send + Sync + 'static>(value: *const u8) -> Box<dyn Any + Send + Sync> {
            // SAFETY: a `MoveToBox` is given a value of its type, which nothing else owns.
            Box::new(unsafe { value.cast::<T>().read() })
        }
        Self { move_to_box: Some(to_box::<T>), ..Self::typed::<T>(Some((run::<T>, erase(clone)))) }
    }

    /// `Option<T>`.
    pub(crate) const fn optional<T: Send + Sync + 'static>(clone: fn(&T) -> T) -> Self {
        unsafe fn run<T>(clone: CloneOne, from: *const u8, to: *mut u8, count: usize) {
            // SAFETY: `clone` was erased from this type, and a `CloneRun` gets values of its type.
            unsafe {
                let clone = mem::transmute::<CloneOne, fn(&T) -> T>(clone);
                clone_each(from, to, count, |value: &Option<T>| value.as_ref().map(clone));
            }
        }
        Self::typed::<Option<T>>(Some((run::<T>, erase(clone))))
    }

    /// A type with a loop of its own, into which its `clone` is inlined.
    pub(crate) const fn cloned_by<T: Send + Sync + 'static, K: Cloner<T>>() -> Self {
        // SAFETY: a `CloneRun` gets values of its type, and room for as many.
        let run: CloneRun =
            |_, from, to, count| unsafe { clone_each(from, to, count, K::clone_value) };
        Self::typed::<T>(Some((run, || ())))
    }

    const fn typed<T: 'static>(clone: Option<(CloneRun, CloneOne)>) -> Self {
        let layout = Layout::new::<T>();
        let type_id = TypeId::of::<T>();
        Self { layout, type_id, clone, drop: drop_fn::<T>(), move_to_box: None }
    }
}

/// Adjacent values of one type, which may be read during `'a`.
#[derive(Clone, Copy)]
pub(crate) struct ErasedSlice<'a> {
    element: &'a Element,
    start: *const u8,
    len: usize,
}

impl<'a> ErasedSlice<'a> {
    /// Panics unless `element` is that of `T`.
    #[inline]
    pub(super) fn new<T: 'static>(element: &'a Element, values: &'a [T]) -> Self {
        assert!(element.type_id == TypeId::of::<T>());
        Self { element, start: values.as_ptr().cast(), len: values.len() }
    }

    /// # Safety
    /// `start` points to `len` values of `element`, which may be read during `'a`.
    #[inline]
    pub(crate) unsafe fn from_raw(element: &'a Element, start: *const u8, len: usize) -> Self {
        Self { element, start, len }
    }

    #[inline]
    pub(super) fn element(self) -> &'a Element {
        self.element
    }

    #[inline]
    pub(super) fn len(self) -> usize {
        self.len
    }

    /// The values in `rows`, as far as it has them.
    #[inline]
    pub(super) fn part(self, rows: Range<usize>) -> Self {
        let start = self.start.wrapping_add(rows.start * self.element.layout.size());
        Self { start, len: rows.end.min(self.len).saturating_sub(rows.start), ..self }
    }

    /// # Safety
    /// `to` is separate, aligned room for as many values.
    #[inline]
    pub(super) unsafe fn copy_to(self, to: *mut u8) {
        let Self { element, start, len } = self;
        // SAFETY: `start` has `len` readable values of `element`, and `to` has room for them.
        unsafe {
            match element.clone {
                None => to.copy_from_nonoverlapping(start, len * element.layout.size()),
                Some((run, clone)) => run(clone, start, to, len),
            }
        }
    }
}

const fn erase<T>(clone: fn(&T) -> T) -> CloneOne {
    // SAFETY: function pointers have one layout, and this one is called only as its own type.
    unsafe { mem::transmute::<fn(&T) -> T, CloneOne>(clone) }
}

/// The body of a [`CloneRun`].
///
/// # Safety
/// `from` has `count` values of `T` that may be read, and `to` separate room for as many.
#[inline(always)]
unsafe fn clone_each<T>(from: *const u8, to: *mut u8, count: usize, clone: impl Fn(&T) -> T) {
    /// The first place and the number of clones, which a panic drops.
    struct Made<T>(*mut T, usize);
    impl<T> Drop for Made<T> {
        fn drop(&mut self) {
            // SAFETY: that many places were filled, and nothing else knows of them.
            unsafe { ptr::slice_from_raw_parts_mut(self.0, self.1).drop_in_place() }
        }
    }
    let mut made = Made(to.cast::<T>(), 0);
    while made.1 < count {
        // SAFETY: the position is below `count`, which both sides have room for.
        unsafe { made.0.add(made.1).write(clone(&*from.cast::<T>().add(made.1))) };
        made.1 += 1;
    }
    mem::forget(made);
}
