//! How to copy and drop values of a type that is known only at run time.

use std::alloc::Layout;
use std::any::{Any, TypeId};
use std::marker::PhantomData;
use std::{mem, ptr};

use super::{DropFn, drop_fn};

/// Proves that `T` is `Copy`.
#[allow(missing_debug_implementations, reason = "no part of the API")]
pub struct IsCopy<T>(PhantomData<fn(T) -> T>);

impl<T: Copy> IsCopy<T> {
    pub(crate) const PROOF: Self = Self(PhantomData);
}

/// A type's `fn(&T) -> T`, with the type erased.
pub(crate) type CloneOne = fn();
/// Fills uninitialised places with clones of adjacent values. After a panic none is filled.
pub(crate) type CloneRun = unsafe fn(CloneOne, *const u8, *mut u8, usize);
/// Moves a value into a box.
type MoveToBox = unsafe fn(*const u8) -> Box<dyn Any + Send + Sync>;

/// A `Send + Sync` type that can be copied. Only its constructors make one, so it is truthful.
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
        Self {
            layout,
            type_id: TypeId::of::<Untyped>(),
            clone: None,
            drop: None,
            move_to_box: None,
        }
    }

    pub(crate) const fn plain<T: Copy + Send + Sync + 'static>() -> Self {
        Self::typed::<T>(None)
    }

    /// A type whose single values can also move to a box.
    pub(crate) const fn cloned<T: Send + Sync + 'static>(clone: fn(&T) -> T) -> Self {
        unsafe fn run<T>(clone: CloneOne, from: *const u8, to: *mut u8, count: usize) {
            // SAFETY: `clone` was erased from this type; the rest is the caller's promise.
            unsafe { clone_each(from, to, count, mem::transmute::<CloneOne, fn(&T) -> T>(clone)) }
        }
        unsafe fn to_box<T: Send + Sync + 'static>(value: *const u8) -> Box<dyn Any + Send + Sync> {
            // SAFETY: the caller gives up a `T`.
            Box::new(unsafe { value.cast::<T>().read() })
        }
        Self { move_to_box: Some(to_box::<T>), ..Self::typed::<T>(Some((run::<T>, erase(clone)))) }
    }

    /// `Option<T>`.
    pub(crate) const fn optional<T: Send + Sync + 'static>(clone: fn(&T) -> T) -> Self {
        unsafe fn run<T>(clone: CloneOne, from: *const u8, to: *mut u8, count: usize) {
            // SAFETY: `clone` was erased from this type; the rest is the caller's promise.
            unsafe {
                let clone = mem::transmute::<CloneOne, fn(&T) -> T>(clone);
                clone_each(from, to, count, |value: &Option<T>| value.as_ref().map(clone));
            }
        }
        Self::typed::<Option<T>>(Some((run::<T>, erase(clone))))
    }

    /// A type with a loop of its own, into which its `clone` is inlined.
    ///
    /// # Safety
    /// `run` clones values of `T`, and ignores its first argument.
    pub(crate) const unsafe fn cloned_by<T: Send + Sync + 'static>(run: CloneRun) -> Self {
        Self::typed::<T>(Some((run, || ())))
    }

    const fn typed<T: 'static>(clone: Option<(CloneRun, CloneOne)>) -> Self {
        let (layout, type_id) = (Layout::new::<T>(), TypeId::of::<T>());
        Self { layout, type_id, clone, drop: drop_fn::<T>(), move_to_box: None }
    }

    /// # Safety
    /// `from` has `count` values of this type that may be read, and `to` separate room for as many.
    #[inline]
    pub(super) unsafe fn copy(&self, from: *const u8, to: *mut u8, count: usize) {
        // SAFETY: the caller's promise.
        unsafe {
            match self.clone {
                None => to.copy_from_nonoverlapping(from, count * self.layout.size()),
                Some((run, clone)) => run(clone, from, to, count),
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
pub(crate) unsafe fn clone_each<T>(
    from: *const u8,
    to: *mut u8,
    count: usize,
    clone: impl Fn(&T) -> T,
) {
    struct Filled<T>(*mut T, usize);
    impl<T> Drop for Filled<T> {
        fn drop(&mut self) {
            // SAFETY: that many places were filled, and nothing else knows of them.
            unsafe { ptr::slice_from_raw_parts_mut(self.0, self.1).drop_in_place() }
        }
    }
    let mut filled = Filled(to.cast::<T>(), 0);
    while filled.1 < count {
        // SAFETY: the caller's promise.
        unsafe { filled.0.add(filled.1).write(clone(&*from.cast::<T>().add(filled.1))) };
        filled.1 += 1;
    }
    mem::forget(filled);
}
