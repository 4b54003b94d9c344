//! The system parameters that send events, and read events and removals.

use std::collections::VecDeque;
use std::fmt;
use std::marker::PhantomData;

use super::Logs;
use super::log::{EventQueue, ReaderKey, Unread};
use crate::base::entity::Entity;
use crate::base::error::Result;
use crate::storage::component::{Component, ComponentId, Descriptor};
use crate::system::Setup;
use crate::world::World;

/// A system parameter that sends events of type `E`, which can be any `Send + Sync` type.
pub struct EventWriter<'w, E>(pub(in crate::system) &'w mut VecDeque<E>);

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
        let mut world = self.guard();
        let component = world.component_info(component)?.index();
        world.log_removals(component);
        let logs = &mut world.systems_mut().logs;
        let limit = logs.limit;
        let log = logs.removals_mut(component);
        // The world may have no schedule that ends its frames.
        log.enforce_limit(limit);
        let cursor = log.join(ReaderKey::named(reader), false);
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

debug_by_name! { ['w, E] EventWriter<'w, E>; }

impl<'w, E: Send + Sync + 'static> EventReader<'w, E> {
    /// Makes the system's next reader. Returns the positions of the queue and of the reader in it.
    pub(in crate::system) fn join(setup: &mut Setup) -> (usize, usize) {
        let reader = ReaderKey::next_of(setup);
        let logs = &mut setup.world.guard().systems_mut().logs;
        (logs.position::<E>(), logs.queue_mut::<E>().join(reader, true))
    }

    #[inline]
    pub(in crate::system) fn at(logs: &'w Logs, (queue, reader): (usize, usize)) -> Self {
        Self(logs.queue(queue).unread(reader))
    }
}

impl<'w, T: Component> Removed<'w, T> {
    /// Makes the system's next reader. Returns the positions of the log and of the reader in it,
    /// and whether the log is for presentation.
    pub(in crate::system) fn join(setup: &mut Setup) -> (usize, usize, bool) {
        let mut reader = ReaderKey::next_of(setup);
        let component = setup.world.guard().components_mut().register(Descriptor::of::<T>());
        setup.world.guard().log_removals(component);
        let shown = reader.take_presentation();
        let logs = &mut setup.world.guard().systems_mut().logs;
        let logs = if shown { &mut logs.shown_removals } else { &mut logs.removals };
        // What was logged earlier depends on who else was watching, so it is not shown.
        (component.get(), super::log_of(logs, component).join(reader, false), shown)
    }

    #[inline]
    pub(in crate::system) fn at(
        logs: &'w Logs,
        (log, reader, shown): (usize, usize, bool),
    ) -> Self {
        let log = if shown { &logs.shown_removals } else { &logs.removals }[log].as_ref();
        Self(log.expect("`join` made it").unread(reader), PhantomData)
    }
}
