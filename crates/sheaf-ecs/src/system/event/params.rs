//! The system parameters that send events, and read events and removals.

use std::collections::VecDeque;
use std::fmt;
use std::marker::PhantomData;

use super::Logs;
use super::log::{EventQueue, ReaderKey, Unread};
use super::readers::LogId;
use crate::base::entity::Entity;
use crate::base::error::Result;
use crate::base::serial::next_serial;
use crate::storage::component::{Component, ComponentId, Descriptor};
use crate::system::Setup;
use crate::world::World;

/// A system parameter that sends events of type `E`, which can be any `Send + Sync` type.
pub struct EventWriter<'w, E>(pub(in crate::system) &'w mut VecDeque<E>);

/// A system parameter that reads each event of type `E` once, in the order sent.
///
/// Events wait until every reader has read them. In a presentation schedule, it passes over an
/// event that it read before a rollback and that the replay has sent again.
pub struct EventReader<'w, E>(Unread<'w, E>);

/// As [`EventReader`], for the events of the steps that [`World::confirm_steps`] has confirmed. So
/// it never reads one that a rollback undoes.
///
/// Peers confirm at different times, so a system of the simulation cannot take it.
pub struct ConfirmedEvents<'w, E>(Unread<'w, E>);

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

impl<'w, E> ConfirmedEvents<'w, E> {
    /// As [`EventReader::read`].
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
        let retention = logs.retention();
        let log = logs.removals_mut(component);
        // The world may have no schedule that ends its frames.
        log.bound(retention);
        let reader = ReaderKey::named(reader);
        let end = log.end();
        let slot = log.progress.rejoin(&reader, next_serial());
        let slot = slot.unwrap_or_else(|| log.progress.add(reader, end).0);
        Ok(Removed(log.unread(slot, false), PhantomData))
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

reader!(EventReader, ConfirmedEvents, Removed);

debug_by_name! { ['w, E] EventWriter<'w, E>; }

impl<'w, E: Send + Sync + 'static> EventReader<'w, E> {
    /// Makes the system's next reader. Returns the positions of the queue and of the reader in it.
    pub(in crate::system) fn join(setup: &mut Setup) -> (usize, usize) {
        let queue = setup.world.guard().systems_mut().logs.position::<E>();
        (queue, setup.join(LogId::Events(queue)))
    }

    #[inline]
    pub(in crate::system) fn at(logs: &'w Logs, (queue, slot): (usize, usize)) -> Self {
        Self(logs.queue(queue).unread(slot, logs.is_stepping))
    }
}

impl<'w, E: Send + Sync + 'static> ConfirmedEvents<'w, E> {
    /// As [`EventReader::join`].
    pub(in crate::system) fn join(setup: &mut Setup) -> (usize, usize) {
        let (queue, slot) = EventReader::<E>::join(setup);
        let logs = &mut setup.world.guard().systems_mut().logs;
        logs.queues[queue].progress_mut().cursor_mut(slot).outlasts_lifetime = true;
        (queue, slot)
    }

    #[inline]
    pub(in crate::system) fn at(logs: &'w Logs, (queue, slot): (usize, usize)) -> Self {
        Self(logs.queue(queue).confirmed(slot, logs.confirmed))
    }
}

impl<'w, T: Component> Removed<'w, T> {
    /// Makes the system's next reader. Returns the positions of the log and of the reader in it,
    /// and whether the log is for watchers.
    pub(in crate::system) fn join(setup: &mut Setup) -> (usize, usize, bool) {
        let component = setup.world.guard().components_mut().register(Descriptor::of::<T>());
        setup.world.guard().log_removals(component);
        let is_shown = !setup.world.systems().records[setup.record].identity.is_state;
        (component.get(), setup.join(LogId::Removals { component, is_shown }), is_shown)
    }

    #[inline]
    pub(in crate::system) fn at(
        logs: &'w Logs,
        (log, slot, is_shown): (usize, usize, bool),
    ) -> Self {
        let log = if is_shown { &logs.shown_removals } else { &logs.removals }[log].as_ref();
        Self(log.expect("`join` made it").unread(slot, false), PhantomData)
    }
}
