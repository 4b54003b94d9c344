//! Waiting events and removals in a snapshot.

use std::sync::Arc;

use super::jump::Departure;
use super::landmarks::Ancestor;
use super::log::{Log, LogDetails, LogHistory, LogImage, Sender};
use super::{Absence, Clock, Logs};
use crate::base::entity::Entity;
use crate::base::error::{Result, TypeKind};
use crate::base::memory::{ArrayId, Capture, Clones, Element};
use crate::storage::component::{ComponentIndex, Registry};
use crate::storage::{Renumbering, Storage};
use crate::system::abilities::KnownAbilities;
use crate::system::memory::SystemName;
use crate::system::saved::Origin;
use crate::world::World;

#[derive(Clone, Default)]
pub(crate) struct LogsImage {
    events: Vec<(Origin, LogImage)>,
    /// The logs of removals that the simulation reads.
    removals: Vec<(ComponentIndex, LogImage)>,
    kept_removals: Vec<(Arc<str>, LogImage)>,
    details: LogDetails,
    clock: Clock,
    /// The serial of the logs that it was taken of, and the period that it ended there.
    source: u64,
    period: u64,
    ancestors: Vec<Ancestor>,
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

    pub(in crate::system) fn absences_mut(
        &mut self,
    ) -> impl Iterator<Item = (&SystemName, &mut Absence)> {
        self.details.readers.iter_mut().map(|(reader, _, absence)| (&reader.system, absence))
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
        let LogsImage {
            events,
            removals,
            kept_removals,
            details,
            clock,
            source,
            period,
            ancestors,
            limit,
        } = image;
        events.clear();
        removals.clear();
        kept_removals.clear();
        details.clear();
        *clock = self.arrival.clock;
        self.list_ancestors(ancestors);
        *source = self.serial;
        let arrival = self.arrival;
        *period = arrival.period;
        self.arrival.period += 1;
        self.is_rolled_back = true;
        *limit = self.limit;
        for queue in &mut self.queues {
            let origin = queue.origin(catalogue);
            if origin.is_transient() {
                continue;
            }
            let element = origin.element();
            if element.is_none() && queue.progress().is_needed(queue.end()) {
                return Err(TypeKind::Event.not_in_snapshot(origin.describe().name()));
            }
            queue.mark(self.now.next(), Sender::Other, arrival);
            events.push((origin, queue.capture(element.as_ref(), details, to)));
        }
        let entities = &const { Element::plain::<Entity>() };
        for (info, log) in components.infos().zip(&mut self.removals) {
            if let Some(log) = log.as_mut().filter(|_| !info.transient)
                && log.progress.slowest_reader().is_some()
            {
                removals.push((info.index(), log.capture(Some(entities), details, to)));
            }
        }
        for (name, log) in &mut self.kept_removals {
            kept_removals.push((name.clone(), log.capture(Some(entities), details, to)));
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
        let arrival = self.arrival;
        let as_ancestor = self.descend_from(&image.ancestors);
        let period = (image.source == self.serial).then_some(image.period).or(as_ancestor);
        let jump =
            self.jump_to(image.clock, period.map_or(Departure::Unknown, Departure::Snapshot));
        let blank = LogImage::default();
        let mut moved = false;
        let mut restore = |log: &mut dyn LogHistory, saved: &LogImage| {
            let items = clones.list(saved.items);
            moved |= log.restore((saved, &image.details), items, jump, &mut storage.displaced);
        };
        for (origin, saved) in &image.events {
            let position = self.position_of(origin);
            self.queues[position].prepare_jump(origin, jump.from, arrival);
            restore(&mut *self.queues[position], saved);
        }
        for queue in &mut self.queues {
            if !image.events.iter().any(|(origin, _)| queue.holds(origin)) {
                queue.prepare_jump(&queue.origin(catalogue), jump.from, arrival);
                match queue.progress().is_transient {
                    true => queue.undo_steps(jump),
                    false => restore(&mut **queue, &blank),
                }
            }
        }
        if !jump.to.is_in_reach_of(jump.from) {
            self.forget_undone();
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

    /// Makes whatever is sent from now on new to the watchers, also if a restore has undone it.
    fn forget_undone(&mut self) {
        self.queues.iter_mut().for_each(|queue| queue.progress_mut().forget_undone());
    }
}

impl World {
    /// Has presentations hear the events that restores have undone, if they are sent again.
    ///
    /// Call it after a restore that is no rollback, such as one to a checkpoint. A load,
    /// [`SnapshotRing::rewind`](crate::SnapshotRing::rewind) and a restore that goes back more than
    /// 128 steps do so by themselves.
    pub fn forget_undone_events(&mut self) {
        self.guard().systems_mut().logs.forget_undone();
    }

    /// Tells the logs the time, which they cannot see during a snapshot, a restore or a load.
    #[inline]
    pub(crate) fn date_events(&mut self) {
        let clock = Clock::of(self.time());
        self.guard().systems_mut().logs.set_clock(clock);
    }
}
