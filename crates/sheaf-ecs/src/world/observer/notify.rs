//! Working out which observers a change concerns, and calling them.

use std::ops::Range;
use std::sync::{Mutex, MutexGuard, PoisonError};

use hashbrown::HashMap;
use smallvec::SmallVec;

use super::hooks::Hook;
use super::{Callback, Notice, ObserverId, Pattern, Trigger};
use crate::base::entity::{Entity, Location, Realm};
use crate::base::error::Error;
use crate::storage::RemovalLogs;
use crate::storage::bundle::{EdgeId, Effect, Effects};
use crate::storage::component::ComponentIndex;
use crate::world::journal::Sent;
use crate::world::{Guard, World};

/// When an observer runs, in order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Turn {
    ExitBefore,
    Replace,
    Remove,
    /// The change itself comes just before this.
    Add,
    Set,
    ExitAfter,
    Enter,
}

/// Whom to call. Within one turn, they run in this order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Callee {
    Hook(Hook),
    Observer(ObserverId),
}

/// The calls that are due once a change is made.
#[derive(Default)]
pub(in crate::world) struct Due {
    calls: SmallVec<[(Turn, Callee); 4]>,
    logged: Lost,
}

/// The components that an entity loses, and whose removals systems read.
pub(in crate::world) type Lost = SmallVec<[ComponentIndex; 2]>;

impl Due {
    pub(in crate::world) fn forget_removals(&mut self) {
        self.logged.clear();
    }
}

/// The calls for each kind of spawn that has happened since the observers last changed.
#[derive(Clone, Default)]
pub(super) struct SpawnCalls {
    /// A range of `calls`, by the storage's serial and the spawn's edge.
    by_edge: HashMap<(u64, EdgeId), Range<usize>>,
    calls: Vec<Callee>,
}

impl SpawnCalls {
    pub(super) fn forget(&mut self) {
        self.by_edge.clear();
        self.calls.clear();
    }
}

impl Guard<'_> {
    /// Calls the observers of a live entity that came along `edge`, or else whole from elsewhere.
    #[inline(never)]
    pub(in crate::world) fn notify_spawned(&mut self, entity: Entity, edge: Option<EdgeId>) {
        let Some(location) = self.storage.entities.find(entity) else { return };
        let Some(edge) = edge else {
            let due =
                self.gather(&self.effects_on_all(entity, location, Effect::Added), None, true);
            return due
                .calls
                .iter()
                .for_each(|(_, observer)| self.call_observer(*observer, entity));
        };
        for listed in self.spawn_calls(edge) {
            self.call_observer(self.observers.spawn_calls.calls[listed], entity);
        }
    }

    /// Where the calls for a spawn along `edge` are listed. Observers cannot change the list.
    #[inline]
    fn spawn_calls(&mut self, edge: EdgeId) -> Range<usize> {
        let key = (self.storage.serial, edge);
        if let Some(known) = self.observers.spawn_calls.by_edge.get(&key) {
            return known.clone();
        }
        let due = self.gather(&self.storage.effects(edge, None), None, true);
        let known = &mut self.world.observers.spawn_calls;
        if known.by_edge.keys().next().is_some_and(|(storage, _)| *storage != key.0) {
            known.forget();
        }
        let start = known.calls.len();
        known.calls.extend(due.calls.iter().map(|(_, observer)| *observer));
        known.by_edge.insert(key, start..known.calls.len());
        start..known.calls.len()
    }

    /// Calls the observers that come before a live entity follows `edge`, and returns the others.
    pub(in crate::world) fn notify_before_edit(&mut self, entity: Entity, edge: EdgeId) -> Due {
        let effects = self.storage.effects(edge, Some(entity));
        let mut due = self.gather(&effects, self.locate(entity).ok(), true);
        let before = due.calls.partition_point(|(turn, _)| *turn < Turn::Add);
        due.calls.drain(..before).for_each(|(_, observer)| self.call_observer(observer, entity));
        due
    }

    /// Logs the edit's removals, and calls its later observers.
    pub(in crate::world) fn notify_after_edit(&mut self, entity: Entity, due: Due) {
        // The removals come first, because an observer that panics does not undo them.
        due.logged.into_iter().for_each(|component| self.note_removal(component, entity));
        due.calls.into_iter().for_each(|(_, observer)| self.call_observer(observer, entity));
    }

    /// Calls the observers of live entities that are about to be despawned.
    #[inline(never)]
    pub(in crate::world) fn notify_despawning(&mut self, entities: &[Entity]) {
        if !self.observers.of_links.is_empty() {
            self.forewarn_links_of(entities);
        }
        // A panic spares every one of them, so no removal is logged until all observers have run.
        let mut removals: SmallVec<[_; 4]> = SmallVec::new();
        let mut lost_instead = self.world.observers.lost_instead.take();
        for &entity in entities {
            let Some(location) = self.storage.entities.find(entity) else { continue };
            let effects = self.effects_on_all(entity, location, Effect::Removed);
            let Due { calls, logged } = self.gather(&effects, Some((entity, location)), false);
            calls.into_iter().for_each(|(_, observer)| self.call_observer(observer, entity));
            let instead = lost_instead.take_if(|(root, _)| *root == entity);
            let logged = instead.map_or(logged, |(_, lost)| lost);
            removals.extend(logged.into_iter().map(|component| (component, entity)));
        }
        removals.into_iter().for_each(|(component, entity)| self.note_removal(component, entity));
    }

    /// Despawns an entity, and logs the removal of `lost` in the place of its own components.
    #[cold]
    pub(in crate::world) fn despawn_as_if(&mut self, entity: Entity, lost: Lost) -> bool {
        self.world.observers.lost_instead = Some((entity, lost));
        let was_alive = self.despawn(entity);
        self.world.observers.lost_instead = None;
        was_alive
    }

    /// Whether [`notify_one`](Self::notify_one) would call anything.
    pub(in crate::world) fn is_observed(
        &self,
        component: ComponentIndex,
        trigger: Trigger,
    ) -> bool {
        self.listening(component, trigger).next().is_some()
    }

    /// Calls the hook and the observers of `Set` or `Replace` on one component, unless they are muted.
    pub(in crate::world) fn notify_one(
        &mut self,
        entity: Entity,
        component: ComponentIndex,
        trigger: Trigger,
    ) {
        let due: SmallVec<[_; 4]> = self.listening(component, trigger).collect();
        due.into_iter().for_each(|callee| self.call_observer(callee, entity));
    }

    fn listening(
        &self,
        component: ComponentIndex,
        trigger: Trigger,
    ) -> impl Iterator<Item = Callee> {
        let turn = if matches!(trigger, Trigger::Set) { Turn::Set } else { Turn::Replace };
        let hook = Hook::of(self.storage.components.info(component), turn).map(Callee::Hook);
        let observers = self.observers.listening(component, trigger).map(Callee::Observer);
        hook.into_iter().chain(observers).filter(|_| !self.journal.is_muted())
    }

    /// Has systems that read the removals of `component` get them from now on.
    pub(crate) fn log_removals(&mut self, component: ComponentIndex) {
        self.world.observers.log_removals(component);
        self.world.storage.components.is_watched = true;
    }

    pub(in crate::world) fn note_removal(&mut self, component: ComponentIndex, entity: Entity) {
        let logs = &mut self.world.systems.logs;
        match entity.realm() {
            Realm::Simulated => logs.record_removal(component, entity),
            Realm::Transient => logs.show_removal(component, entity),
        }
        self.world.journal.note_sent(Sent::Removal(component, entity.realm()));
    }

    /// Has a rollback take back the event that was just sent to the queue at `position`.
    #[inline]
    pub(crate) fn note_event(&mut self, position: usize) {
        self.world.journal.note_sent(Sent::Event(position));
    }

    fn effects_on_all(&self, entity: Entity, location: Location, effect: Effect) -> Effects {
        self.storage.components_of(entity, location).map(|info| (info.index(), effect)).collect()
    }

    /// The calls for `effects`, which may repeat, on an entity that was `existing` before.
    fn gather(
        &self,
        effects: &Effects,
        existing: Option<(Entity, Location)>,
        survives: bool,
    ) -> Due {
        let storage = &self.storage;
        let mut due = Due::default();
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
        let mut consider =
            |observers: &[(ObserverId, Trigger)], effect| {
                due.calls.extend(observers.iter().filter_map(|(id, trigger)| {
                    Some((turn(trigger, effect)?, Callee::Observer(*id)))
                }));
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
        for &(component, effect) in effects.iter().filter(|_| storage.components.has_hooks) {
            let info = storage.components.info(component);
            for trigger in [Trigger::Add, Trigger::Set, Trigger::Replace, Trigger::Remove] {
                let Some(turn) = turn(&trigger, Some(effect)) else { continue };
                due.calls.extend(Hook::of(info, turn).map(|hook| (turn, Callee::Hook(hook))));
            }
        }
        due.calls.sort_unstable();
        due.calls.dedup();
        due
    }

    #[inline]
    fn call_observer(&mut self, callee: Callee, entity: Entity) {
        match callee {
            Callee::Hook(hook) => self.call_hook(hook, entity),
            Callee::Observer(id) => self.tell(id, Notice::of(entity), entity.is_transient()),
        }
    }

    /// Calls one observer. If the cause `is_transient`, that may change only what is transient.
    #[inline]
    pub(super) fn tell(&mut self, id: ObserverId, notice: Notice<'_>, is_transient: bool) {
        self.before_call(Callee::Observer(id));
        let (world, (observer, presenter), mut commands) = self.world.with_reactions(|world| {
            let observer = &world.observers.all[&id];
            let presenter = observer.presenter(is_transient);
            ((observer, presenter), presenter)
        });
        match &observer.callback {
            Some(Callback::Reading(callback)) => {
                let _observing = world.begin_observing(presenter);
                lock(callback)(notice, world, &mut commands);
            }
            Some(Callback::Writing(callback)) => {
                let callback = callback.clone();
                lock(&callback)(notice, self, presenter);
            }
            None => self.miss_observer(id, presenter),
        }
    }

    #[inline]
    pub(super) fn before_call(&mut self, callee: Callee) {
        self.may_have_reactions = true;
        if self.world.staging.suspects_loop() {
            self.world.staging.suspect(callee);
        }
    }

    /// Lends the world to an observer that takes system parameters, with the sight of one that
    /// `presents` or of the simulation. If it `stages`, the world's own commands are meanwhile the
    /// observers' queue.
    #[inline]
    pub(crate) fn lend_to_observer<T>(
        &mut self,
        presents: bool,
        stages: bool,
        work: impl FnOnce(&mut World) -> T,
    ) -> T {
        struct Observing<'w> {
            world: &'w mut World,
            presents: bool,
            stages: bool,
        }

        impl Observing<'_> {
            #[inline]
            fn switch(&mut self, is_observing: bool) {
                self.world.activity.set_observing(is_observing);
                if self.stages {
                    self.world.staging.swap_with_reactions(self.presents);
                }
            }
        }

        impl Drop for Observing<'_> {
            #[inline]
            fn drop(&mut self) {
                self.switch(false);
            }
        }

        let mut observing = Observing { world: self.world, presents, stages };
        observing.switch(true);
        observing.world.hiding_transients(!presents, work)
    }

    /// Has the barrier or the commit that is under way, or else the next barrier, fail.
    #[cold]
    pub(crate) fn fail_observer(&mut self, error: Error) {
        self.world.fail_barrier(error);
    }

    /// A fork that goes on without one of its original's observers may differ from it, so it says so.
    #[cold]
    pub(super) fn miss_observer(&mut self, id: ObserverId, presenter: Option<&str>) {
        // What a presenter would have done could not have changed the state.
        if presenter.is_none() {
            let observer = self.describe_callee(Callee::Observer(id)).unwrap_or_default();
            self.fail_observer(Error::ObserverNotShared { observer });
        }
    }
}

/// An observer that has panicked is called again, as a system is.
#[inline]
pub(super) fn lock<T>(callback: &Mutex<T>) -> MutexGuard<'_, T> {
    callback.lock().unwrap_or_else(PoisonError::into_inner)
}
