//! Events and removals: what systems are told once each, whenever they next run.

mod history;
#[cfg(feature = "save")]
mod loading;
mod log;
mod params;

use std::any::{Any, TypeId};
use std::sync::Arc;

pub(crate) use history::LogsImage;
pub use params::{EventReader, EventWriter, Removed};
#[cfg(feature = "save")]
pub(crate) use {
    loading::SavedLogs,
    log::{MAX_MISSED, SavedLog},
};

use self::log::{EventQueue, Log};
use crate::base::entity::Entity;
use crate::base::memory::{TypeMap, Values};
use crate::storage::RemovalLogs;
use crate::storage::component::{ComponentIndex, Registry};
use crate::storage::resource::Boxed;
use crate::system::section::LogState;
use crate::world::World;
use crate::world::journal::Sent;

/// A world's queues of events and logs of removals. Their positions order nothing.
pub(crate) struct Logs {
    queues: Vec<Box<dyn EventQueue>>,
    /// One more than each event type's position in `queues`.
    positions: TypeMap<usize>,
    /// Each component's log, which is `None` until a system reads that component's removals.
    removals: Vec<Option<Log<Entity>>>,
    /// The logs for presentation schedules, which are also told what a restore removes.
    shown_removals: Vec<Option<Log<Entity>>>,
    /// A save's logs of the components that the program does not have.
    kept_removals: Vec<(Arc<str>, Log<Entity>)>,
    limit: usize,
}

impl Default for Logs {
    fn default() -> Self {
        let (queues, positions, removals, shown_removals, kept_removals) = Default::default();
        Self { queues, positions, removals, shown_removals, kept_removals, limit: 65_536 }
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
                None => self.queues.push(Box::new(Log::<E>::default())),
            }
        }
        *position - 1
    }

    #[inline]
    pub(super) fn queue<E: 'static>(&self, position: usize) -> &Log<E> {
        (&*self.queues[position] as &dyn Any).downcast_ref().expect("this is the position of `E`")
    }

    fn queue_mut<E: Send + Sync + 'static>(&mut self) -> &mut Log<E> {
        let position = self.position::<E>();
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

    /// Drops what was sent before this frame and has been read, or is over the limit.
    #[inline]
    pub(super) fn end_frame(&mut self) {
        let limit = self.limit;
        self.all_mut().for_each(|queue| queue.end_frame(limit));
    }

    /// Keeps memory bounded where no frame of the simulation ends.
    pub(super) fn enforce_limit(&mut self) {
        let limit = self.limit;
        self.all_mut().for_each(|queue| queue.enforce_limit(limit));
    }

    #[inline]
    fn all_mut(&mut self) -> impl Iterator<Item = &mut dyn EventQueue> {
        let removals = self.removals.iter_mut().chain(&mut self.shown_removals);
        let removals = removals.flatten().map(|log| log as &mut dyn EventQueue);
        self.queues.iter_mut().map(|queue| &mut **queue).chain(removals)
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
    logs[component.get()].get_or_insert_default()
}

impl World {
    /// Sends an event to every [`EventReader<E>`].
    pub fn send_event<E: Send + Sync + 'static>(&mut self, event: E) {
        let logs = &mut self.guard().systems_mut().logs;
        logs.queue_mut().push(event);
        let position = logs.position::<E>();
        self.guard().note_event(position);
    }

    /// Sets how many events of one type, or removals of one component, wait for a reader that has
    /// not run. The latest frame's are kept on top of these, however many. The default is 65,536.
    pub fn set_event_limit(&mut self, limit: usize) {
        self.guard().systems_mut().logs.limit = limit;
    }
}
