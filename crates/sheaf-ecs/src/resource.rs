//! Resources: the values that a world has only one of.

use std::any::{Any, TypeId, type_name};
use std::cell::UnsafeCell;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use crate::component::Abilities;
use crate::error::{Error, Result};
use crate::memory::{Stamp, TypeMap};
use crate::name::{Naming, TypeName};

/// A type that a world can hold one value of. Implement it with
/// [`#[derive(Resource)]`](macro@crate::Resource).
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a resource",
    note = "add `#[derive(Resource)]` to `{Self}`, or wrap it in a struct that has it"
)]
pub trait Resource: Send + Sync + Sized + 'static {
    #[doc(hidden)]
    const ABILITIES: Abilities<Self> = Abilities::NONE;
}

pub(crate) const fn resource_name<R: Resource>() -> TypeName {
    TypeName::of(const { &Naming { given: R::ABILITIES.name, path: type_name::<R> } })
}

type Boxed = Box<dyn Any + Send + Sync>;

/// Stays when its value is removed, so that the removal has a stamp.
struct Slot {
    value: UnsafeCell<Option<Boxed>>,
    stamp: AtomicU64,
}

// SAFETY: the value is `Sync`, and is written through `&self` only by `get_unchecked_mut`, whose
// callers keep everyone else away from it.
unsafe impl Sync for Slot {}

#[derive(Default)]
pub(crate) struct Resources {
    slots: Vec<Slot>,
    /// One more than each type's position in `slots`.
    positions: TypeMap<usize>,
}

impl Resources {
    #[inline(always)]
    fn slot<R: Resource>(&self) -> Option<&Slot> {
        self.slots.get(self.positions.get(TypeId::of::<R>()).wrapping_sub(1))
    }

    #[inline]
    pub(crate) fn get<R: Resource>(&self) -> Result<&R> {
        // SAFETY: see `Slot`.
        let value = self.slot::<R>().and_then(|slot| unsafe { &*slot.value.get() }.as_deref());
        // SAFETY: a slot only ever holds the type that it is listed under.
        value.map(|value| unsafe { &*std::ptr::from_ref(value).cast() }).ok_or_else(missing::<R>)
    }

    #[inline]
    pub(crate) fn get_mut<R: Resource>(&mut self, now: Stamp) -> Result<&mut R> {
        // SAFETY: every resource is borrowed mutably.
        unsafe { self.get_unchecked_mut(now) }
    }

    /// # Safety
    /// Nothing else touches `R` while the result lives.
    #[inline]
    #[allow(clippy::mut_from_ref)]
    pub(crate) unsafe fn get_unchecked_mut<R: Resource>(&self, now: Stamp) -> Result<&mut R> {
        let slot = self.slot::<R>().ok_or_else(missing::<R>)?;
        // SAFETY: the caller's promise.
        let value = unsafe { &mut *slot.value.get() }.as_deref_mut().ok_or_else(missing::<R>)?;
        slot.stamp.store(now, Relaxed);
        // SAFETY: a slot only ever holds the type that it is listed under.
        Ok(unsafe { &mut *std::ptr::from_mut(value).cast() })
    }

    /// Stores `value`, which may be nothing, and returns what was there.
    pub(crate) fn replace<R: Resource>(
        &mut self,
        value: Option<Box<R>>,
        now: Stamp,
    ) -> Option<Box<R>> {
        let position = self.positions.get_or_insert(TypeId::of::<R>());
        if *position == 0 {
            self.slots.push(Slot { value: UnsafeCell::new(None), stamp: AtomicU64::new(now) });
            *position = self.slots.len();
        }
        let slot = &mut self.slots[*position - 1];
        *slot.stamp.get_mut() = now;
        let old = std::mem::replace(slot.value.get_mut(), value.map(|value| value as Boxed));
        old.and_then(|old| old.downcast().ok())
    }
}

#[cold]
pub(crate) fn missing<R: Resource>() -> Error {
    Error::MissingResource { resource: resource_name::<R>() }
}
