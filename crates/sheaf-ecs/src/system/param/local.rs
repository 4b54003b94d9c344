//! A system's own values, which the world keeps between its runs.

use std::any::Any;
use std::fmt;
use std::ops::{Deref, DerefMut};

use super::Setup;
use crate::system::abilities::{Describe, KnownAbilities};
use crate::system::saved::{LoadedLocal, Origin};

/// A system parameter for a value that belongs to the system and lasts from one run to the next.
///
/// It starts as `T::default()`. The world keeps it, so each world has its own.
pub struct Local<'w, T>(pub(super) &'w mut T);

/// One system's values, in the order of its parameters.
pub(in crate::system) type Locals = Vec<Box<dyn Describe>>;

struct LocalValue<T>(T);

impl<T: Send + Sync + 'static> Describe for LocalValue<T> {
    fn origin(&self, catalogue: &KnownAbilities) -> Origin {
        Origin::Rust(catalogue.abilities::<T>())
    }

    fn value(&mut self) -> Option<&mut dyn Any> {
        Some(&mut self.0)
    }

    fn local(&self) -> Option<&dyn Any> {
        Some(&self.0)
    }
}

impl<'w, T: Default + Send + Sync + 'static> Local<'w, T> {
    /// Gives the system's next `Local` a value of this type, and returns its position.
    pub(super) fn claim(setup: &mut Setup) -> usize {
        let position = setup.locals;
        setup.locals += 1;
        let locals = &mut setup.world.guard().systems_mut().memory_mut(setup.record).locals;
        match locals.get_mut(position) {
            Some(kept) if (&**kept as &dyn Any).is::<LocalValue<T>>() => {}
            Some(other) => {
                let loaded = (&mut **other as &mut dyn Any).downcast_mut::<LoadedLocal>();
                let loaded = loaded.filter(|loaded| loaded.origin.is::<T>());
                let value = loaded.and_then(|loaded| loaded.value.downcast_mut::<T>());
                *other = Box::new(LocalValue(value.map(std::mem::take).unwrap_or_default()));
            }
            None => locals.push(Box::new(LocalValue(T::default()))),
        }
        position
    }

    #[inline]
    pub(super) fn at(locals: &'w mut Locals, position: usize) -> Self {
        let value: &mut dyn Any = &mut *locals[position];
        Self(&mut value.downcast_mut::<LocalValue<T>>().expect("`claim` put it there").0)
    }
}

impl<'w, T> Local<'w, T> {
    /// The plain reference, for as long as the system runs.
    #[inline(always)]
    pub fn into_inner(self) -> &'w mut T {
        self.0
    }
}

impl<T> Deref for Local<'_, T> {
    type Target = T;

    #[inline(always)]
    fn deref(&self) -> &T {
        self.0
    }
}

impl<T> DerefMut for Local<'_, T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut T {
        self.0
    }
}

impl<T: fmt::Debug> fmt::Debug for Local<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        T::fmt(self, f)
    }
}
