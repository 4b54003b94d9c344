//! The system parameters that send events, and read events and removals.

use std::any::{TypeId, type_name};
use std::collections::VecDeque;
use std::fmt;
use std::marker::PhantomData;

use super::log::{Queue, Reader, Unread};
use crate::base::entity::Entity;
use crate::base::error::Result;
use crate::base::name::{Naming, TypeName};
use crate::storage::component::{Component, ComponentId, Descriptor};
use crate::system::access::Target;
use crate::system::{Access, Context, Setup, SystemParam};
use crate::world::World;

/// A system parameter that sends events of type `E`, which can be any `Send + Sync` type.
pub struct EventWriter<'w, E>(&'w mut VecDeque<E>);

/// A system parameter that reads each event of type `E` once, in the order sent.
///
/// Events wait until every reader has read them, up to
/// [a limit](crate::World::set_event_limit).
pub struct EventReader<'w, E>(Unread<'w, E>);

/// A system parameter that lists the entities that lost their `T`, by removal or by despawning.
///
/// Removals are logged from the first time that the system's schedule runs on the world, and wait
/// as events do. The entity may be dead by now, or have a `T` again.
pub struct Removed<'w, T>(Unread<'w, Entity>, PhantomData<fn() -> T>);

impl<E> EventWriter<'_, E> {
    /// Sends one event. Readers later in the schedule get it in this frame, the others in the next.
    #[inline]
    pub fn send(&mut self, event: E) {
        self.0.push_back(event);
    }

    /// Sends each of `events`.
    #[inline]
    pub fn send_batch(&mut self, events: impl IntoIterator<Item = E>) {
        self.0.extend(events);
    }
}

impl<'w, E> EventReader<'w, E> {
    /// The unread events, oldest first. Those that the iterator does not get to stay unread.
    #[inline]
    pub fn read(&mut self) -> impl ExactSizeIterator<Item = &'w E> {
        self.0.read()
    }
}

impl<T> Removed<'_, T> {
    /// The unread removals, oldest first. Those that the iterator does not get to stay unread.
    #[inline]
    pub fn read(&mut self) -> impl ExactSizeIterator<Item = Entity> {
        self.0.read().copied()
    }
}

impl World {
    /// As the system parameter [`Removed`], for a component named by its id, and outside any system.
    ///
    /// The world remembers how far each `reader` has read, as it does for a system, also in
    /// snapshots and saves. A reader hears of the removals since its first call.
    pub fn removed_id(
        &mut self,
        component: ComponentId,
        reader: &str,
    ) -> Result<Removed<'_, ComponentId>> {
        self.recover();
        let (component, limit) = (self.component_info(component)?.index(), self.logs.limit);
        self.observers.log_removals(component);
        let log = self.logs.removals_mut(component);
        // The world may have no schedule that ends its frames.
        log.enforce_limit(limit);
        let cursor = log.join(Reader::named(reader), false);
        Ok(Removed(log.unread(cursor), PhantomData))
    }
}

macro_rules! reader {
    ($($reader:ident),*) => {$(
        impl<T> $reader<'_, T> {
            /// How many are unread.
            #[inline]
            pub fn len(&self) -> usize {
                self.0.len()
            }

            /// Whether all were read.
            #[inline]
            pub fn is_empty(&self) -> bool {
                self.len() == 0
            }

            /// Counts all as read.
            pub fn clear(&mut self) {
                self.0.clear();
            }

            /// How many went over [the limit](crate::World::set_event_limit) and were dropped
            /// since this reader last read.
            pub fn missed(&self) -> u64 {
                self.0.missed()
            }
        }

        impl<T> fmt::Debug for $reader<'_, T> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.debug_struct(stringify!($reader)).field("unread", &self.len()).finish()
            }
        }
    )*};
}

reader!(EventReader, Removed);

impl<E> fmt::Debug for EventWriter<'_, E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("EventWriter").finish_non_exhaustive()
    }
}

fn events<E: 'static>() -> Target {
    let name = TypeName::of(const { &Naming { given: None, path: type_name::<E> } });
    Target::Events(TypeId::of::<E>(), name)
}

// SAFETY: it writes the queue that it declares.
unsafe impl<E: Send + Sync + 'static> SystemParam for EventWriter<'_, E> {
    type Item<'w> = EventWriter<'w, E>;
    type State = usize;

    fn declare(access: &mut Access) {
        access.write(events::<E>());
    }

    fn prepare(setup: &mut Setup) -> usize {
        setup.world.logs.position::<E>()
    }

    #[inline]
    unsafe fn fetch<'w>(queue: &'w mut usize, context: Context<'w>) -> Result<Self::Item<'w>> {
        // SAFETY: nobody else touches the queue meanwhile.
        Ok(EventWriter(unsafe { context.world().logs.queue(*queue).items_unchecked_mut() }))
    }
}

// SAFETY: it reads the queue that it declares, and moves only its own cursor.
unsafe impl<E: Send + Sync + 'static> SystemParam for EventReader<'_, E> {
    type Item<'w> = EventReader<'w, E>;
    /// The positions of the queue and of the cursor.
    type State = (usize, usize);

    fn declare(access: &mut Access) {
        access.read(events::<E>());
    }

    fn prepare(setup: &mut Setup) -> Self::State {
        let (reader, logs) = (Reader::next_of(setup), &mut setup.world.logs);
        (logs.position::<E>(), logs.queue_mut::<E>().join(reader, true))
    }

    #[inline]
    unsafe fn fetch<'w>(
        state: &'w mut Self::State,
        context: Context<'w>,
    ) -> Result<Self::Item<'w>> {
        // SAFETY: nobody writes the queue meanwhile.
        Ok(EventReader(unsafe { context.world() }.logs.queue(state.0).unread(state.1)))
    }
}

// SAFETY: removals are logged only through `&mut World`, and it moves only its own cursor.
unsafe impl<T: Component> SystemParam for Removed<'_, T> {
    type Item<'w> = Removed<'w, T>;
    /// The positions of the log and of the cursor, and whether the log is for presentation.
    type State = (usize, usize, bool);

    fn declare(_: &mut Access) {}

    fn prepare(setup: &mut Setup) -> Self::State {
        let mut reader = Reader::next_of(setup);
        let component = setup.world.storage.components.register(Descriptor::of::<T>());
        setup.world.observers.log_removals(component);
        let (logs, shown) = (&mut setup.world.logs, reader.take_presentation());
        let logs = if shown { &mut logs.shown_removals } else { &mut logs.removals };
        // What was logged earlier depends on who else was watching, so it is not shown.
        (component.get(), super::log_of(logs, component).join(reader, false), shown)
    }

    #[inline]
    unsafe fn fetch<'w>(
        state: &'w mut Self::State,
        context: Context<'w>,
    ) -> Result<Self::Item<'w>> {
        // SAFETY: it reads only the log.
        let logs = &unsafe { context.world() }.logs;
        let log = if state.2 { &logs.shown_removals } else { &logs.removals }[state.0].as_ref();
        Ok(Removed(log.expect("`prepare` made it").unread(state.1), PhantomData))
    }
}
