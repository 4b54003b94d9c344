//! Waiting events and removals in a snapshot.

use std::sync::Arc;

use super::Logs;
use super::log::{Log, LogHistory, LogImage, Readers};
use crate::base::entity::Entity;
use crate::base::error::{Result, TypeKind};
use crate::base::memory::{ArrayId, Capture, Clones, Element};
use crate::storage::component::{ComponentIndex, Registry};
use crate::storage::{Renumbering, Storage};
use crate::system::abilities::KnownAbilities;
use crate::system::saved::Origin;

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

    /// The items of each log, which a restore needs clones of.
    pub(crate) fn lists(&self) -> impl Iterator<Item = ArrayId> {
        let logs = (self.events.iter().map(|log| &log.1))
            .chain(self.removals.iter().map(|log| &log.1))
            .chain(self.kept_removals.iter().map(|log| &log.1));
        logs.map(|log| log.items)
    }

    pub(crate) fn limit(&self) -> usize {
        self.limit
    }
}

impl Logs {
    /// Overwrites `image`. Fails if events in use are neither `Clone` nor transient.
    pub(in crate::system) fn capture(
        &mut self,
        image: &mut LogsImage,
        catalogue: &KnownAbilities,
        components: &Registry,
        to: &mut Capture,
    ) -> Result<()> {
        let LogsImage { events, removals, kept_removals, readers, limit } = image;
        events.clear();
        removals.clear();
        kept_removals.clear();
        readers.clear();
        *limit = self.limit;
        for queue in &mut self.queues {
            let origin = queue.origin(catalogue);
            match origin.element() {
                _ if origin.is_transient() => {}
                Some(element) => events.push((origin, queue.capture(&element, readers, to))),
                None if !queue.has_items() && !queue.has_readers() => {}
                None => return Err(TypeKind::Event.not_in_snapshot(origin.describe().name())),
            }
        }
        let entities = &const { Element::plain::<Entity>() };
        for (info, log) in components.infos().zip(&mut self.removals) {
            if let Some(log) = log.as_mut().filter(|log| !info.transient && log.has_readers()) {
                removals.push((info.index(), log.capture(entities, readers, to)));
            }
        }
        for (name, log) in &mut self.kept_removals {
            kept_removals.push((name.clone(), log.capture(entities, readers, to)));
        }
        Ok(())
    }

    /// Displaces the old events, and says whether any reader left its position.
    pub(in crate::system) fn restore(
        &mut self,
        image: &LogsImage,
        catalogue: &KnownAbilities,
        clones: &mut Clones,
        storage: &mut Storage,
    ) -> bool {
        let blank = LogImage::default();
        let mut moved = false;
        let mut restore = |log: &mut dyn LogHistory, saved: &LogImage| {
            let items = clones.list(saved.items);
            moved |= log.restore((saved, &image.readers), items, &mut storage.displaced);
        };
        for (origin, saved) in &image.events {
            let position = self.queues.iter().position(|queue| queue.holds(origin));
            let position = position.unwrap_or_else(|| {
                self.queues.push(Box::new(Log::default().holding(origin.clone())));
                self.queues.len() - 1
            });
            restore(&mut *self.queues[position], saved);
        }
        for queue in &mut self.queues {
            if !image.events.iter().any(|(origin, _)| queue.holds(origin))
                && !queue.origin(catalogue).is_transient()
            {
                restore(&mut **queue, &blank);
            }
        }
        for (component, saved) in &image.removals {
            restore(self.removals_mut(*component), saved);
        }
        for (info, log) in storage.components.infos().zip(&mut self.removals) {
            if let Some(log) = log.as_mut().filter(|_| !info.transient)
                && !image.removals.iter().any(|(component, _)| *component == info.index())
            {
                restore(log, &blank);
            }
        }
        self.kept_removals.clear();
        for (name, saved) in &image.kept_removals {
            let mut log = Log::default();
            restore(&mut log, saved);
            self.kept_removals.push((name.clone(), log));
        }
        moved
    }
}
