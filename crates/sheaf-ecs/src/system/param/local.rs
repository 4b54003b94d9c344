//! A system's own values, which the world keeps between its runs.

use std::any::Any;

use super::{Context, Setup, SystemParam};
use crate::base::error::Result;
use crate::system::SystemDataInfo;
use crate::system::abilities::{Catalogue, Describe};
use crate::system::access::{Access, Target};
use crate::system::saved::{Contents, LoadedLocal, Origin};

/// A system parameter for a value that belongs to the system and lasts from one run to the next.
///
/// It starts as `T::default()`. The world keeps it, so each world has its own.
pub struct Local<'w, T>(pub(super) &'w mut T);

/// One system's values, in the order of its parameters.
pub(in crate::system) type Locals = Vec<Box<dyn Describe>>;

struct Value<T>(T);

impl<T: Send + Sync + 'static> Describe for Value<T> {
    fn origin(&self, catalogue: &Catalogue) -> Origin {
        Origin::Rust(catalogue.abilities::<T>())
    }

    fn value(&mut self) -> Option<&mut dyn Any> {
        Some(&mut self.0)
    }

    fn describe(&self, catalogue: &Catalogue) -> SystemDataInfo {
        catalogue.describe::<T>()
    }

    fn contents(&self, catalogue: &Catalogue) -> Contents<'_> {
        Contents::new(Origin::Rust(catalogue.abilities::<T>()), None, vec![&self.0])
    }
}

// SAFETY: each `Local` of a system has a position of its own in that system's memory.
unsafe impl<T: Default + Send + Sync + 'static> SystemParam for Local<'_, T> {
    type Item<'w> = Local<'w, T>;
    type State = usize;

    fn declare(access: &mut Access) {
        access.write(Target::Local);
    }

    fn prepare(setup: &mut Setup) -> usize {
        let position = setup.locals;
        setup.locals += 1;
        let locals = &mut setup.world.systems.memory_mut(setup.record).locals;
        match locals.get_mut(position) {
            Some(kept) if (&**kept as &dyn Any).is::<Value<T>>() => {}
            Some(other) => {
                let loaded = (&mut **other as &mut dyn Any).downcast_mut::<LoadedLocal>();
                let loaded = loaded.filter(|loaded| loaded.origin.is::<T>());
                let value = loaded.and_then(|loaded| loaded.value.downcast_mut::<T>());
                *other = Box::new(Value(value.map(std::mem::take).unwrap_or_default()));
            }
            None => locals.push(Box::new(Value(T::default()))),
        }
        position
    }

    #[inline]
    unsafe fn fetch<'w>(position: &'w mut usize, context: Context<'w>) -> Result<Local<'w, T>> {
        // SAFETY: the list is this run's alone, and the other `Local`s point into other boxes.
        let locals = unsafe { &mut *context.locals };
        let value: &mut dyn Any = &mut *locals[*position];
        Ok(Local(&mut value.downcast_mut::<Value<T>>().expect("`prepare` put it there").0))
    }
}
