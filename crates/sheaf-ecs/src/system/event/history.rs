//! Waiting events and removals in a snapshot.

use std::sync::Arc;

use super::log::{Log, LogHistory, LogImage, Readers};
use crate::base::entity::Entity;
use crate::base::error::{Result, TypeKind};
use crate::base::memory::{Arrays, Capture, Clones, Element};
use crate::storage::Renumbering;
use crate::storage::component::ComponentIndex;
use crate::system::saved::Origin;
use crate::world::World;

#[derive(Clone, Default)]
pub(crate) struct LogsImage {
    events: Vec<(Origin, LogImage)>,
    /// The logs of removals that the simulation reads.
    removals: Vec<(ComponentIndex, LogImage)>,
    kept_removals: Vec<(Arc<str>, LogImage)>,
    readers: Readers,
    limit: usize,
}

impl LogsImage {
    pub(crate) fn renumber(&mut self, renumbering: &Renumbering) {
        self.removals.iter_mut().for_each(|(one, _)| *one = renumbering.component(*one));
    }

    /// Makes the clones for [`World::restore_logs`].
    pub(crate) fn prepare(&self, arrays: &Arrays, clones: &mut Clones) {
        let logs = (self.events.iter().map(|log| &log.1))
            .chain(self.removals.iter().map(|log| &log.1))
            .chain(self.kept_removals.iter().map(|log| &log.1));
        logs.for_each(|log| clones.add_list(arrays, log.items));
    }

    pub(crate) fn limit(&self) -> usize {
        self.limit
    }
}

impl World {
    /// Overwrites `image`. Fails if events in use are neither `Clone` nor transient.
    pub(crate) fn capture_logs(&mut self, image: &mut LogsImage, to: &mut Capture) -> Result<()> {
        let LogsImage { events, removals, kept_removals, readers, limit } = image;
        events.clear();
        removals.clear();
        kept_removals.clear();
        readers.clear();
        *limit = self.logs.limit;
        for queue in &mut self.logs.queues {
            let origin = queue.origin(&self.systems.catalogue);
            match origin.element() {
                _ if origin.is_transient() => {}
                Some(element) => events.push((origin, queue.capture(&element, readers, to))),
                None if !queue.has_items() && !queue.has_readers() => {}
                None => return Err(TypeKind::Event.not_in_snapshot(origin.describe().name())),
            }
        }
        let entities = &const { Element::plain::<Entity>() };
        for (info, log) in self.storage.components.infos().zip(&mut self.logs.removals) {
            if let Some(log) = log.as_mut().filter(|log| !info.transient && log.has_readers()) {
                removals.push((info.index(), log.capture(entities, readers, to)));
            }
        }
        for (name, log) in &mut self.logs.kept_removals {
            kept_removals.push((name.clone(), log.capture(entities, readers, to)));
        }
        Ok(())
    }

    /// Runs no user code: old events are displaced.
    pub(crate) fn restore_logs(&mut self, image: &LogsImage, clones: &mut Clones) {
        image.removals.iter().for_each(|(component, _)| self.guard().log_removals(*component));
        let logs = &mut self.logs;
        let catalogue = &self.systems.catalogue;
        let blank = LogImage::default();
        let mut moved = false;
        let mut restore = |log: &mut dyn LogHistory, saved: &LogImage| {
            let items = clones.take_list(saved.items);
            moved |= log.restore((saved, &image.readers), items, &mut self.storage.displaced);
        };
        for (origin, saved) in &image.events {
            let position = logs.queues.iter().position(|queue| queue.holds(origin));
            let position = position.unwrap_or_else(|| {
                logs.queues.push(Box::new(Log::default().holding(origin.clone())));
                logs.queues.len() - 1
            });
            restore(&mut *logs.queues[position], saved);
        }
        for queue in &mut logs.queues {
            if !image.events.iter().any(|(origin, _)| queue.holds(origin))
                && !queue.origin(catalogue).is_transient()
            {
                restore(&mut **queue, &blank);
            }
        }
        for (component, saved) in &image.removals {
            restore(logs.removals_mut(*component), saved);
        }
        for (info, log) in self.storage.components.infos().zip(&mut logs.removals) {
            if let Some(log) = log.as_mut().filter(|_| !info.transient)
                && !image.removals.iter().any(|(component, _)| *component == info.index())
            {
                restore(log, &blank);
            }
        }
        logs.kept_removals.clear();
        for (name, saved) in &image.kept_removals {
            let mut log = Log::default();
            restore(&mut log, saved);
            logs.kept_removals.push((name.clone(), log));
        }
        if moved {
            self.systems.unprepare();
        }
    }
}
