//! Events and removals: what systems are told once each, whenever they next run.

mod history;
mod jump;
mod landmarks;
#[cfg(feature = "save")]
mod loading;
mod log;
mod moment;
mod options;
mod params;
mod readers;
mod upkeep;

use std::any::{Any, TypeId};
use std::sync::Arc;

use hashbrown::HashSet;

pub(crate) use history::LogsImage;
pub(super) use jump::Clock;
pub(crate) use log::Absence;
pub(crate) use moment::EventTime;
pub use options::{EventOptions, HashProbe, LacksHash};
pub use params::{ConfirmedEvents, EventReader, EventWriter, Removed};
pub(super) use readers::EndedRun;
#[cfg(feature = "save")]
pub(crate) use {
    loading::SavedLogs,
    log::{MAX_MISSED, SavedLog, SavedPositions},
};

use self::jump::Arrival;
use self::landmarks::{Ancestor, Landmarks};
use self::log::{EventQueue, Log};
use crate::base::entity::Entity;
use crate::base::memory::{TypeMap, Values};
use crate::base::serial::next_serial;
use crate::storage::RemovalLogs;
use crate::storage::component::{ComponentIndex, Registry};
use crate::storage::resource::Boxed;
use crate::system::memory::SystemName;
use crate::system::saved::Origin;
use crate::system::section::LogState;
use crate::world::World;
use crate::world::journal::Sent;

/// A world's queues of events and logs of removals. Their positions order nothing.
pub(crate) struct Logs {
    queues: Vec<Box<dyn EventQueue>>,
    /// Each event type's position in `queues` plus one, and 0 for a type that has no queue.
    positions: TypeMap<usize>,
    /// Each component's log, which is `None` until a system reads that component's removals.
    removals: Vec<Option<Log<Entity>>>,
    /// The logs for presentation schedules, which are also told what a restore removes.
    shown_removals: Vec<Option<Log<Entity>>>,
    /// A save's logs of the components that the program does not have.
    kept_removals: Vec<(Arc<str>, Log<Entity>)>,
    limit: usize,
    /// The world's latest moment, as of the latest frame, snapshot, restore or load.
    now: EventTime,
    /// That of the events that are sent now.
    arrival: Arrival,
    /// Tells this world's snapshots from those of its forks.
    serial: u64,
    /// No rollback will undo this moment or an earlier one.
    confirmed: EventTime,
    /// `None` until a watcher of events is prepared.
    landmarks: Option<Arc<Landmarks>>,
    /// The other watched worlds that the state descends from.
    ancestors: Vec<Ancestor>,
    /// Whether the world has taken a snapshot, so that events may be undone.
    is_rolled_back: bool,
    /// Whether the fixed phases are running.
    pub(super) is_stepping: bool,
    /// The systems of a save whose unread items were dropped before a schedule claimed them.
    forgotten: HashSet<SystemName>,
}

/// The default of [`World::set_event_limit`].
const DEFAULT_LIMIT: usize = 1 << 22;

impl Default for Logs {
    fn default() -> Self {
        Self {
            queues: Vec::new(),
            positions: TypeMap::default(),
            removals: Vec::new(),
            shown_removals: Vec::new(),
            kept_removals: Vec::new(),
            limit: DEFAULT_LIMIT,
            now: EventTime::default(),
            arrival: Arrival::default(),
            serial: next_serial(),
            confirmed: EventTime::default(),
            landmarks: None,
            ancestors: Vec::new(),
            is_rolled_back: false,
            is_stepping: false,
            forgotten: HashSet::new(),
        }
    }
}

impl Logs {
    /// The position of the queue of `E`, which is made if need be.
    pub(super) fn position<E: Send + Sync + 'static>(&mut self) -> usize {
        let position = self.positions.get_or_insert(TypeId::of::<E>());
        if *position == 0 {
            let loaded = self.queues.iter_mut().enumerate().find_map(|(at, queue)| {
                let loaded = (&mut **queue as &mut dyn Any).downcast_mut::<Log<Boxed>>()?;
                Some((at, loaded.unbox::<E>()?))
            });
            *position = loaded.as_ref().map_or(self.queues.len(), |(at, _)| *at) + 1;
            match loaded {
                Some((at, log)) => self.queues[at] = Box::new(log),
                None => self.queues.push(Box::new(Log::<E>::of_events(TypeId::of::<E>()))),
            }
        }
        *position - 1
    }

    #[inline]
    pub(super) fn queue<E: 'static>(&self, position: usize) -> &Log<E> {
        (&*self.queues[position] as &dyn Any).downcast_ref().expect("this is the position of `E`")
    }

    fn queue_mut<E: 'static>(&mut self, position: usize) -> &mut Log<E> {
        let queue: &mut dyn Any = &mut *self.queues[position];
        queue.downcast_mut().expect("this is the position of `E`")
    }

    pub(super) fn queues(&self) -> impl Iterator<Item = &dyn EventQueue> {
        self.queues.iter().map(|queue| &**queue)
    }

    pub(super) fn removal_states(&self, components: &Registry) -> Vec<LogState<'_>> {
        let logs = components.infos().zip(&self.removals).filter(|(info, _)| !info.transient);
        let own = logs.filter_map(|(info, log)| log.as_ref()?.removal_state(info.name()));
        let kept = self.kept_removals.iter().filter_map(|(name, log)| log.removal_state(name));
        own.chain(kept).collect()
    }

    /// The components whose removals the simulation reads.
    #[inline]
    pub(crate) fn logged_components(
        &self,
        components: &Registry,
    ) -> impl Iterator<Item = ComponentIndex> {
        let logs = self.removals.iter().zip(components.infos());
        logs.filter(|(log, _)| log.is_some()).map(|(_, info)| info.index())
    }

    fn removals_mut(&mut self, component: ComponentIndex) -> &mut Log<Entity> {
        log_of(&mut self.removals, component)
    }

    /// Notes that `entity` lost `component`, if any system reads that.
    #[inline]
    pub(crate) fn record_removal(&mut self, component: ComponentIndex, entity: Entity) {
        if let Some(Some(log)) = self.removals.get_mut(component.get()) {
            log.push(entity);
        }
        self.show_removal(component, entity);
    }

    /// Takes back an item that nobody has read, and that is the latest of its log.
    pub(crate) fn retract(&mut self, item: Sent, displaced: &mut Values) {
        match item {
            Sent::Event(position) => self.queues[position].retract(displaced),
            Sent::Removal(component, realm) => {
                let logs = [&mut self.removals, &mut self.shown_removals];
                let logs = logs
                    .into_iter()
                    .skip(realm as usize)
                    .filter_map(|all| all.get_mut(component.get())?.as_mut());
                logs.for_each(|log| log.retract(displaced));
            }
        }
    }

    /// The position of the queue of events of that type, which is made if need be.
    fn position_of(&mut self, origin: &Origin) -> usize {
        self.queues.iter().position(|queue| queue.holds(origin)).unwrap_or_else(|| {
            self.queues.push(Box::new(Log::holding(origin.clone())));
            self.queues.len() - 1
        })
    }

    /// Visits every log, and says whether `visit` gave true for any.
    #[inline(always)]
    fn visit_all(&mut self, mut visit: impl FnMut(&mut dyn EventQueue) -> bool) -> bool {
        let mut any = false;
        for queue in &mut self.queues {
            any |= visit(&mut **queue);
        }
        for logs in [&mut self.removals, &mut self.shown_removals] {
            logs.iter_mut().flatten().for_each(|log| any |= visit(log));
        }
        self.kept_removals.iter_mut().for_each(|(_, log)| any |= visit(log));
        any
    }
}

impl RemovalLogs for Logs {
    fn shows_removals(&self, component: ComponentIndex) -> bool {
        matches!(self.shown_removals.get(component.get()), Some(Some(_)))
    }

    fn record_removal(&mut self, component: ComponentIndex, entity: Entity) {
        Logs::record_removal(self, component, entity);
    }

    #[inline]
    fn show_removal(&mut self, component: ComponentIndex, entity: Entity) {
        if let Some(Some(log)) = self.shown_removals.get_mut(component.get()) {
            log.push(entity);
        }
    }
}

fn log_of(logs: &mut Vec<Option<Log<Entity>>>, component: ComponentIndex) -> &mut Log<Entity> {
    if logs.len() <= component.get() {
        logs.resize_with(component.get() + 1, || None);
    }
    logs[component.get()].get_or_insert_with(Log::of_removals)
}

impl World {
    /// Sends an event to every [`EventReader<E>`].
    pub fn send_event<E: Send + Sync + 'static>(&mut self, event: E) {
        let logs = &mut self.guard().systems_mut().logs;
        let position = logs.position::<E>();
        let queue = logs.queue_mut(position);
        queue.push(event);
        let is_overfull = queue.progress.in_state(queue.end()) > DEFAULT_LIMIT;
        self.guard().note_event(position);
        if is_overfull {
            self.guard().systems_mut().logs.bound_unread(position);
        }
    }

    /// Sets how many events of one type, or removals of one component, may wait for a reader. The
    /// latest frame's are kept on top of these, however many. The default is 4,194,304.
    ///
    /// Past it the oldest are dropped, and the run fails with [`Error::ReaderBehind`](crate::Error).
    pub fn set_event_limit(&mut self, limit: usize) {
        self.guard().systems_mut().logs.limit = limit;
    }

    /// Says that no rollback will undo the first `steps` fixed steps, which lets [`ConfirmedEvents`]
    /// read their events. In a world that has taken no step, it counts frames.
    ///
    /// A game that never rolls back passes `u64::MAX` once. This is no part of the state.
    pub fn confirm_steps(&mut self, steps: u64) {
        let confirmed = EventTime::of(self.time()).numbered(steps);
        self.guard().systems_mut().logs.confirmed = confirmed;
    }
}
