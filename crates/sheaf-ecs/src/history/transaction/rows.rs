//! Logging and reverting changes to an entity's components.

use std::sync::Arc;

use super::journal::{Copied, Entry};
use crate::base::entity::{Entity, Location, TableId};
use crate::base::error::{Copying, Result, TypeKind};
use crate::base::memory::{Tick, Values};
use crate::storage::bundle::{Access, EdgeId, Erased, Shape, Signature};
use crate::storage::component::{ComponentIndex, ComponentInfo};
use crate::storage::{Place, Storage};
use crate::world::World;
use crate::world::observer::Effect;

/// Some of an entity's components, as they were.
#[derive(Default)]
pub(crate) struct Row {
    parts: Vec<Part>,
    /// One for each part.
    values: Values,
}

struct Part {
    component: ComponentIndex,
    /// When it was added and when it last changed, if it is tracked.
    ticks: [Tick; 2],
    /// Whether the edit overwrote it, and it is not versioned.
    written_in_place: bool,
}

/// An edit that is under way.
pub(super) struct Edit {
    entity: Entity,
    from: Location,
    old: Box<Row>,
    added: Vec<ComponentIndex>,
    /// If not, the old values are bitwise copies, which the storage still owns.
    cloned: bool,
}

impl Drop for Edit {
    fn drop(&mut self) {
        if !self.cloned {
            self.old.values.forget();
        }
    }
}

impl World {
    /// Copies the components that `shape` lists, unless they are copied already or not versioned.
    /// Fails, naming it, if one is not `Clone`.
    #[inline]
    pub(super) fn copy_before_write(
        &mut self,
        entity: Entity,
        shape: &Shape,
        only_written: bool,
    ) -> Result<()> {
        let Some(location) = self.storage.entities.find(entity) else { return Ok(()) };
        let mut outcome = Ok(());
        shape.each_access(&mut |descriptor, access| {
            if outcome.is_ok() && (access == Access::Write || !only_written) {
                let component = self.storage.components.index_of(descriptor.type_id);
                outcome = self.copy_component(entity, location, component);
            }
        });
        outcome
    }

    #[inline]
    fn copy_component(
        &mut self,
        entity: Entity,
        location: Location,
        component: ComponentIndex,
    ) -> Result<()> {
        let Some(place) = self.storage.place(entity, location, component) else { return Ok(()) };
        let copied = Copied::Component(entity, component);
        if self.storage.components.info(component).is_versioned()
            && self.journal.lacks(copied)
            // SAFETY: the place is of the component.
            && let Some((value, changed)) = unsafe { self.copy_value(place, component)? }
        {
            self.journal.push(Entry::Wrote { entity, component, value, changed });
            self.journal.note_copied(copied);
        }
        Ok(())
    }

    /// Has the log hold a clone, and gives its position and its tick. It fails for a versioned
    /// component that is not `Clone`, and gives `None` for any other, or one without a value.
    ///
    /// # Safety
    /// `place` holds a value of `component`.
    #[inline]
    pub(crate) unsafe fn copy_value(
        &mut self,
        place: Place,
        component: ComponentIndex,
    ) -> Result<Option<(usize, Tick)>> {
        let (info, written) = (self.storage.components.info(component), &mut self.journal.written);
        match (info.is_clone(), info.is_versioned()) {
            _ if info.lanes.is_empty() => Ok(None),
            (false, false) => Ok(None),
            (false, true) => Err(TypeKind::Component.not_clone(info.type_name(), Copying::Write)),
            // SAFETY: the caller's promise, and the world is borrowed.
            (true, _) => unsafe {
                place.push_clone(info, written);
                Ok(Some((written.len() - 1, place.ticks(info)[1])))
            },
        }
    }

    /// Exchanges a component's value with one that the log holds, and its tick with `changed`.
    pub(super) fn swap_written(
        &mut self,
        entity: Entity,
        component: ComponentIndex,
        value: usize,
        changed: Tick,
    ) -> Tick {
        let (now, storage) = (self.storage.clock.now().stamp, &self.storage);
        let location = storage.entities.find(entity);
        let Some(place) = location.and_then(|at| storage.place(entity, at, component)) else {
            return changed;
        };
        let info = storage.components.info(component);
        // SAFETY: both are values of the component, and the world is borrowed mutably.
        unsafe {
            place.swap(info, self.journal.written.at(value), now);
            let [added, current] = place.ticks(info);
            place.set_ticks(info, [added, changed], now);
            current
        }
    }

    /// Notes what `edge` is about to add, overwrite and remove.
    pub(crate) fn record_edit(&mut self, edge: EdgeId, at @ (entity, from): (Entity, Location)) {
        let mut edit = Edit { entity, from, old: Box::default(), added: Vec::new(), cloned: false };
        for (component, effect) in self.effects(edge, Some(at)) {
            let (info, old) = (self.storage.components.info(component), &mut *edit.old);
            match self.storage.place(entity, from, component) {
                _ if edit.added.contains(&component)
                    || old.parts.iter().any(|part| part.component == component) => {}
                None => edit.added.push(component),
                // SAFETY: the place holds a value of the component. `Edit` never drops the copy,
                // which stays true to the value, as the observers that could change that have run.
                Some(place) => unsafe {
                    place.gather(info, old.values.push_uninit(info.layout, info.drop));
                    let written_in_place = effect == Effect::Replaced && !info.is_versioned();
                    old.parts.push(Part { component, ticks: place.ticks(info), written_in_place });
                },
            }
        }
        self.journal.edit = Some(edit);
    }

    /// Makes the edit under way, whose values the caller takes, keep clones of those that it can.
    pub(crate) fn record_taking(&mut self) {
        let Some(mut edit) = self.journal.edit.take() else { return };
        let mut parts = std::mem::take(&mut edit.old.parts);
        edit.old.values.forget();
        edit.cloned = true;
        parts.retain(|part| {
            let info = self.storage.components.info(part.component);
            let place = self
                .storage
                .place(edit.entity, edit.from, part.component)
                .filter(|_| info.is_clone());
            // SAFETY: the place holds a value of the component, and the world is borrowed.
            place.map(|place| unsafe { place.push_clone(info, &mut edit.old.values) }).is_some()
        });
        edit.old.parts = parts;
        self.journal.edit = Some(edit);
    }

    /// Logs the edit that was just made, and takes over the values that it displaced.
    pub(crate) fn finish_recording_edit(&mut self) {
        let Some(mut edit) = self.journal.edit.take() else { return };
        let owns = |part: &Part| self.storage.components.info(part.component).drop.is_some();
        if !edit.cloned && edit.old.parts.iter().any(owns) {
            // This also leaks a value that the edit itself superseded; no verb passes one
            // while a transaction is open.
            self.storage.displaced.forget();
        }
        let (old, added) = (std::mem::take(&mut edit.old), std::mem::take(&mut edit.added));
        self.journal.push(Entry::Edited { entity: edit.entity, from: edit.from, old, added });
    }

    pub(super) fn revert_edit(
        &mut self,
        entity: Entity,
        from: Location,
        mut old: Box<Row>,
        added: Vec<ComponentIndex>,
        wholly: bool,
    ) {
        if let Ok(at) = self.locate(entity) {
            let Row { parts, values } = &mut *old;
            let restored =
                || parts.iter().enumerate().filter(|(_, part)| wholly || !part.written_in_place);
            let given = restored().map(|(_, part)| part.component).collect();
            let signature =
                Signature { given, removed: added, expanded: true, ..Signature::default() };
            let edge = self.edges.find(&mut self.storage, at.1.table, &signature);
            // SAFETY: the edge was planned for these values and the entity's table.
            unsafe {
                self.edit(edge, at, Erased(restored().map(|(index, _)| values.take(index))), &[])
            };
            restore_row(&mut self.storage, entity, from, restored().map(|(_, part)| part));
        }
        self.journal.push(Entry::Spent(old));
    }

    /// Ends an entity that has no links and no key, if it is alive, and logs its values.
    pub(super) fn evict_recorded(&mut self, entity: Entity) {
        let Some(from) = self.storage.entities.find(entity) else { return };
        let infos: Vec<Arc<ComponentInfo>> =
            self.storage.components_of(entity, from).cloned().collect();
        let parts = infos.iter().map(|info| {
            let place = self.storage.place(entity, from, info.index()).expect("it was just listed");
            // SAFETY: the place is of this component, and the world is borrowed.
            let ticks = unsafe { place.ticks(info) };
            Part { component: info.index(), ticks, written_in_place: false }
        });
        let mut old = Box::new(Row { parts: parts.collect(), values: Values::default() });
        // SAFETY: these are all of the entity's components.
        unsafe { self.storage.evict(entity, &infos, &mut old.values) };
        self.journal.push(Entry::Despawned { entity, from, old });
    }

    pub(super) fn revive(
        &mut self,
        entity: Entity,
        from: Location,
        mut old: Box<Row>,
    ) -> Option<(EdgeId, Entity)> {
        if self.storage.entities.check_arrival(entity).is_err() {
            self.journal.push(Entry::Spent(old));
            return None;
        }
        let Row { parts, values } = &mut *old;
        let given = parts.iter().map(|part| part.component).collect();
        let signature = Signature { given, expanded: true, ..Signature::default() };
        let edge = self.edges.find(&mut self.storage, TableId::EMPTY, &signature);
        let claim = |storage: &mut Storage| {
            storage.entities.claim(entity, storage.clock.now().stamp);
            entity
        };
        // SAFETY: the edge was planned for these values, and the arrival was checked.
        unsafe {
            self.place(edge, claim, Erased((0..parts.len()).map(|index| values.take(index))))
        };
        restore_row(&mut self.storage, entity, from, parts.iter());
        Some((edge, entity))
    }
}

/// Puts a live entity back in the row that it left, and gives `parts` their ticks.
fn restore_row<'a>(
    storage: &mut Storage,
    entity: Entity,
    from: Location,
    parts: impl Iterator<Item = &'a Part>,
) {
    let (now, location) = (storage.clock.now().stamp, storage.move_to_row(entity, from));
    for part in parts {
        if let Some(place) = storage.place(entity, location, part.component) {
            // SAFETY: the place is of this component, and the storage is borrowed mutably.
            unsafe { place.set_ticks(storage.components.info(part.component), part.ticks, now) }
        }
    }
}
