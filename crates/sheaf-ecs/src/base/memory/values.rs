//! Owning values through pointers, and dropping that survives a panicking `Drop`.

#![allow(unsafe_code)]

use std::alloc::Layout;
use std::any::Any;
use std::marker::PhantomData;
use std::mem::MaybeUninit;
use std::panic::{self, AssertUnwindSafe};

use super::{Arena, Cloner};

/// Drops the value at the pointer.
pub(crate) type DropFn = unsafe fn(*mut u8);

pub(crate) const fn drop_fn<T>() -> Option<DropFn> {
    unsafe fn drop_as<T>(value: *mut u8) {
        // SAFETY: a `DropFn` is given an initialised value of its type, which nothing else owns.
        unsafe { value.cast::<T>().drop_in_place() }
    }
    if std::mem::needs_drop::<T>() { Some(drop_as::<T>) } else { None }
}

/// Pushes a clone of the value at the pointer.
pub(crate) type CloneFn = unsafe fn(*const u8, &mut Values);

pub(crate) const fn clone_fn<T: Send + Sync + 'static, K: Cloner<T>>() -> CloneFn {
    // SAFETY: a `CloneFn` is given a readable value of its type.
    |original, values| values.push(K::clone_value(unsafe { &*original.cast() }))
}

/// Lets a series of drops finish, and then raises the first panic among them.
#[derive(Default)]
pub(crate) struct FirstPanic(Option<Box<dyn Any + Send>>);

impl FirstPanic {
    pub(crate) fn catch(&mut self, work: impl FnOnce()) {
        let Err(payload) = panic::catch_unwind(AssertUnwindSafe(work)) else { return };
        if self.0.is_none() {
            self.0 = Some(payload);
        } else if let Err(nested) = panic::catch_unwind(AssertUnwindSafe(|| drop(payload))) {
            // A payload's own `Drop` can panic too, which must not cut the series short.
            std::mem::forget(nested);
        }
    }

    pub(crate) fn resume(self) {
        if let Some(payload) = self.0 {
            panic::resume_unwind(payload);
        }
    }

    /// Raises the first panic from a `Drop`, unless that would be a second one and abort the
    /// process.
    pub(crate) fn resume_unless_unwinding(self) {
        if !std::thread::panicking() {
            self.resume();
        }
    }
}

/// Owns its values until they are taken or cleared, and keeps its memory after that.
///
/// Every value is `Send + Sync`.
#[derive(Default)]
pub(crate) struct Values {
    arena: Arena,
    items: Vec<StoredValue>,
    /// Whether any of the values was pushed with something to drop.
    owning: bool,
}

struct StoredValue {
    offset: usize,
    drop: Option<DropFn>,
}

impl Values {
    #[inline]
    pub(crate) fn push<T: Send + Sync + 'static>(&mut self, value: T) {
        // SAFETY: the place is made for a `T` and is filled at once.
        unsafe { self.push_uninit(Layout::new::<T>(), drop_fn::<T>()).cast::<T>().write(value) }
    }

    /// Adds a place for a value and returns it.
    ///
    /// # Safety
    /// Before anything else uses the list, the caller fills the place with a `Send + Sync` value
    /// that `drop` can drop.
    #[inline]
    pub(crate) unsafe fn push_uninit(&mut self, layout: Layout, drop: Option<DropFn>) -> *mut u8 {
        let offset = self.arena.push(layout);
        self.items.push(StoredValue { offset, drop });
        self.owning |= drop.is_some();
        self.arena.at(offset)
    }

    /// How many values were pushed since the last `clear`.
    #[inline]
    pub(crate) fn len(&self) -> usize {
        self.items.len()
    }

    /// Points to value `index`, until the next push.
    #[inline]
    pub(crate) fn at(&self, index: usize) -> *mut u8 {
        self.arena.at(self.items[index].offset)
    }

    /// Gives up value `index`, which the caller must move out or leak before the next push.
    #[inline]
    pub(crate) fn take(&mut self, index: usize) -> *mut u8 {
        let item = &mut self.items[index];
        item.drop = None;
        self.arena.at(item.offset)
    }

    /// Empties the list without dropping anything.
    #[inline]
    pub(crate) fn forget(&mut self) {
        self.items.clear();
        self.arena.reset();
    }

    /// Drops every value that was not taken, even if one of them panics.
    #[inline(always)]
    pub(crate) fn clear(&mut self) {
        if !self.items.is_empty() {
            if std::mem::take(&mut self.owning) { self.drop_all() } else { self.forget() }
        }
    }

    fn drop_all(&mut self) {
        self.arena.reset();
        let mut panic = FirstPanic::default();
        for StoredValue { offset, drop } in self.items.drain(..) {
            if let Some(drop) = drop {
                // SAFETY: the value is initialised, was not taken, and has left the list.
                panic.catch(|| unsafe { drop(self.arena.at(offset)) });
            }
        }
        panic.resume();
    }
}

impl Drop for Values {
    fn drop(&mut self) {
        self.clear();
    }
}

/// Owns a value that lies elsewhere, which `hand_over!` makes of a variable.
///
/// An unoptimised build copies a value to the stack in every call that it is passed through, so
/// bundles travel as this.
#[allow(missing_debug_implementations, reason = "no part of the API")]
pub struct Handed<'a, T> {
    value: *mut T,
    owned: PhantomData<(&'a mut T, T)>,
}

impl<T> Handed<'_, T> {
    /// # Safety
    /// `value` points to a `T` that nothing else uses or drops while the result lives, or afterwards.
    #[inline(always)]
    pub unsafe fn from_raw(value: *mut T) -> Self {
        Self { value, owned: PhantomData }
    }

    /// Gives up the value, which the caller should move out.
    #[inline(always)]
    pub fn into_raw(self) -> *mut T {
        let value = self.value;
        std::mem::forget(self);
        value
    }

    #[inline(always)]
    pub(crate) fn get(&self) -> &T {
        // SAFETY: the value is initialised, and this owns it.
        unsafe { &*self.value }
    }

    #[inline(always)]
    pub(crate) fn into_inner(self) -> T {
        // SAFETY: the value is initialised, and was given up.
        unsafe { self.into_raw().read() }
    }
}

impl<T> Drop for Handed<'_, T> {
    #[inline(always)]
    fn drop(&mut self) {
        // SAFETY: the value is initialised, and this owns it.
        unsafe { self.value.drop_in_place() }
    }
}

/// Room for a value like this one. Unoptimised, writing it there copies less than wrapping it would.
#[inline(always)]
pub(crate) fn slot_for<T>(_: &T) -> MaybeUninit<T> {
    MaybeUninit::uninit()
}

/// Lets `hand_over!` tie a [`Handed`] to the variable that holds its value.
///
/// # Safety
/// The slot is initialised, and nothing uses its value afterwards except through the result.
#[inline(always)]
pub(crate) unsafe fn take_over<T>(slot: &mut MaybeUninit<T>) -> Handed<'_, T> {
    // SAFETY: the slot holds a value, and never drops it.
    unsafe { Handed::from_raw(slot.as_mut_ptr()) }
}

/// Replaces the variable with a [`Handed`] of its value.
macro_rules! hand_over {
    ($value:ident) => {
        let mut slot = $crate::base::memory::slot_for(&$value);
        #[allow(unsafe_code)]
        // SAFETY: the slot is filled first, and nothing outside this macro can name it.
        let $value = unsafe {
            slot.as_mut_ptr().write($value);
            $crate::base::memory::take_over(&mut slot)
        };
    };
}

pub(crate) use hand_over;
