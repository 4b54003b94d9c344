//! Working out which observers a change concerns, and calling them.

use std::sync::PoisonError;

use smallvec::SmallVec;

use super::{ObserverId, Pattern, Trigger};
use crate::base::entity::{Entity, Location};
use crate::history::transaction::{Entry, Sent};
use crate::storage::bundle::EdgeId;
use crate::storage::component::ComponentIndex;
use crate::world::World;

/// When an observer runs, in order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Turn {
    ExitBefore,
    Replace,
    Remove,
    /// The change itself comes just before this.
    Add,
    Set,
    ExitAfter,
    Enter,
}

/// What a change does to one component.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Effect {
    Added,
    Replaced,
    Removed,
}

type Effects = SmallVec<[(ComponentIndex, Effect); 8]>;

/// The calls that are due once a change is made.
#[derive(Default)]
pub(super) struct Due {
    calls: SmallVec<[(Turn, ObserverId); 4]>,
    /// The components whose removal systems read.
    logged: SmallVec<[ComponentIndex; 2]>,
}

impl World {
    /// The rest of a spawn that is observed or logged.
    #[inline(never)]
    pub(crate) fn after_spawn(&mut self, edge: EdgeId, entity: Entity) {
        if self.journal.recording {
            self.journal.push(Entry::Spawned(entity));
        }
        self.storage.displaced.clear();
        if !self.journal.muted {
            self.notify_spawned(edge, entity);
        }
    }

    /// The beginning of an edit that is observed or logged.
    #[inline(never)]
    pub(crate) fn before_edit(&mut self, edge: EdgeId, at: (Entity, Location)) {
        if !self.journal.muted {
            self.notify_before_edit(edge, at);
        }
        if self.journal.recording {
            self.record_edit(edge, at);
        }
    }

    /// The rest of such an edit.
    #[inline(never)]
    pub(crate) fn after_edit(&mut self, entity: Entity) {
        self.finish_recording_edit();
        if !self.journal.muted {
            // A `Drop` that panics does not undo the removals.
            for component in std::mem::take(&mut self.observers.due.logged) {
                self.note_removal(component, entity);
            }
        }
        self.storage.displaced.clear();
        if !self.journal.muted {
            self.notify_after(entity);
        }
    }

    /// Calls the observers of a spawn along `edge`.
    #[inline(never)]
    pub(crate) fn notify_spawned(&mut self, edge: EdgeId, entity: Entity) {
        let mut effects = self.effects(edge, None);
        effects.retain(|(_, effect)| *effect == Effect::Added);
        let due = self.gather(&effects, None, true);
        self.observers.due = due;
        self.notify_after(entity);
    }

    /// Calls the observers of a live entity that came whole from elsewhere, as for a spawn.
    pub(crate) fn notify_arrived(&mut self, entity: Entity) {
        let Some(location) = self.storage.entities.find(entity) else { return };
        let components = self.storage.components_of(entity, location);
        let effects: Effects = components.map(|info| (info.index(), Effect::Added)).collect();
        self.observers.due = self.gather(&effects, None, true);
        self.notify_after(entity);
    }

    /// Calls the observers that come before `edge` is applied, and notes those that come after.
    fn notify_before_edit(&mut self, edge: EdgeId, at: (Entity, Location)) {
        let mut due = self.gather(&self.effects(edge, Some(at)), Some(at), true);
        let before = due.calls.partition_point(|(turn, _)| *turn < Turn::Add);
        for (_, observer) in due.calls.drain(..before) {
            self.call_observer(observer, at.0);
        }
        self.observers.due = due;
    }

    /// Calls the observers of live entities that are about to be despawned.
    #[inline(never)]
    pub(crate) fn notify_despawning(&mut self, entities: &[Entity]) {
        // A panic spares every one of them, so no removal is logged until all observers have run.
        let mut removals: SmallVec<[_; 4]> = SmallVec::new();
        for &entity in entities {
            let Some(location) = self.storage.entities.find(entity) else { continue };
            let components = self.storage.components_of(entity, location);
            let effects: Effects = components.map(|info| (info.index(), Effect::Removed)).collect();
            let Due { calls, logged } = self.gather(&effects, Some((entity, location)), false);
            calls.into_iter().for_each(|(_, observer)| self.call_observer(observer, entity));
            removals.extend(logged.into_iter().map(|component| (component, entity)));
        }
        removals.into_iter().for_each(|(component, entity)| self.note_removal(component, entity));
    }

    /// Calls the observers that were noted as due.
    #[inline(never)]
    fn notify_after(&mut self, entity: Entity) {
        let due = std::mem::take(&mut self.observers.due);
        due.calls.into_iter().for_each(|(_, observer)| self.call_observer(observer, entity));
    }

    /// Called for each removal of a component passed to `Observers::log_removals`.
    fn note_removal(&mut self, component: ComponentIndex, entity: Entity) {
        self.logs.record_removal(component, entity);
        self.journal.note_sent(Sent::Removal(component));
    }

    /// What `edge` does to the entity `existing`, or else to a new one.
    pub(crate) fn effects(&self, edge: EdgeId, existing: Option<(Entity, Location)>) -> Effects {
        let (edge, storage) = (&self.edges[edge], &self.storage);
        let had =
            |component| existing.is_some_and(|(entity, at)| storage.has(entity, at, component));
        let stored =
            |component| (component, if had(component) { Effect::Replaced } else { Effect::Added });
        let mut effects: Effects =
            edge.targets.iter().map(|target| stored(target.component)).collect();
        let [from, to] =
            [edge.migration.from, edge.migration.to].map(|table| &storage.tables[table.index()]);
        let gained =
            to.components().map(|info| info.index()).filter(|component| !from.has(*component));
        effects.extend(gained.map(|component| (component, Effect::Added)));
        let lost =
            from.components().map(|info| info.index()).filter(|component| !to.has(*component));
        effects.extend(lost.map(|component| (component, Effect::Removed)));
        if let Some(extras) = &edge.extras {
            let supplied = extras.supplied.iter().map(|(target, _)| target.component);
            effects.extend(supplied.filter(|component| !had(*component)).map(stored));
            let lost = extras.sparse_removed.iter().filter(|component| had(**component));
            effects.extend(lost.map(|component| (*component, Effect::Removed)));
        }
        effects
    }

    /// The calls for `effects`, which may repeat, on an entity that was `existing` before.
    fn gather(
        &self,
        effects: &Effects,
        existing: Option<(Entity, Location)>,
        survives: bool,
    ) -> Due {
        let (storage, mut due) = (&self.storage, Due::default());
        let had = |one| existing.is_some_and(|(entity, at)| storage.has(entity, at, one));
        let will_have = |one| match effects.iter().find(|(component, _)| *component == one) {
            Some((_, effect)) => *effect != Effect::Removed,
            None => had(one),
        };
        let passes = |pattern: &Pattern| {
            let before = existing.is_some() && pattern.matches(&storage.components, &had);
            (before, survives && pattern.matches(&storage.components, &will_have))
        };
        let removes = !survives || effects.iter().any(|(_, effect)| *effect == Effect::Removed);
        let turn = |trigger: &Trigger, effect| match (trigger, effect) {
            (Trigger::Add, Some(Effect::Added)) => Some(Turn::Add),
            (Trigger::Set, Some(Effect::Added | Effect::Replaced)) => Some(Turn::Set),
            (Trigger::Replace, Some(Effect::Replaced)) => Some(Turn::Replace),
            (Trigger::Remove, Some(Effect::Removed)) => Some(Turn::Remove),
            (Trigger::Enter(pattern), _) if passes(pattern) == (false, true) => Some(Turn::Enter),
            (Trigger::Exit(pattern), _) if passes(pattern) == (true, false) => {
                Some(if removes { Turn::ExitBefore } else { Turn::ExitAfter })
            }
            _ => None,
        };
        let mut consider = |observers: &[(ObserverId, Trigger)], effect| {
            due.calls.extend(
                observers.iter().filter_map(|(id, trigger)| Some((turn(trigger, effect)?, *id))),
            );
        };
        if existing.is_none() || !survives {
            consider(&self.observers.match_empty, None);
        }
        for &(component, effect) in effects {
            let Some(audience) = self.observers.audiences.get(component.get()) else { continue };
            consider(&audience.observers, Some(effect));
            if audience.logs_removals
                && effect == Effect::Removed
                && !due.logged.contains(&component)
            {
                due.logged.push(component);
            }
        }
        due.calls.sort_unstable();
        due.calls.dedup();
        due
    }

    pub(super) fn call_observer(&mut self, id: ObserverId, entity: Entity) {
        if self.staging.suspects_loop() {
            self.staging.suspect(self.observers.all[&id].to_string());
        }
        let (world, mut commands) = self.with_reactions();
        let _observing = world.activity.observe();
        let callback = world.observers.all[&id].callback.lock();
        callback.unwrap_or_else(PoisonError::into_inner)(entity, world, &mut commands);
    }
}
