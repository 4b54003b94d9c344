//! Copying, exchanging and keeping one entity's values of components that are named by index.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use super::{EdgeId, Effect, OwnedRow, Placement};
use crate::base::entity::{Entity, Location};
use crate::base::error::{Error, Result};
use crate::base::memory::{Now, Tick, Values, copy_bytes};
use crate::base::schema::Value;
use crate::base::schema::codec::encoded;
use crate::base::schema::plain::Cell;
use crate::storage::component::{ComponentIndex, ComponentInfo, PlainColumn, with_room};
use crate::storage::{Place, Storage, Ticks};

/// What an edit or a despawn took from an entity, with all that is needed to give it back.
pub(crate) struct FormerRow {
    /// Where the entity was.
    pub(crate) location: Location,
    /// Describes each of `values`, in the same order.
    pub(crate) parts: Vec<FormerPart>,
    pub(crate) values: OwnedRow,
    /// The components that the entity did not have before.
    pub(crate) added: Vec<ComponentIndex>,
}

pub(crate) struct FormerPart {
    pub(crate) component: ComponentIndex,
    /// When it was added and when it last changed, if it is tracked.
    pub(crate) ticks: [Tick; 2],
    /// Whether another value took its place.
    pub(crate) overwritten: bool,
}

/// Bitwise copies of values that the storage still owns, and that must therefore not be dropped.
struct Copies<'a>(&'a mut OwnedRow);

impl Drop for Copies<'_> {
    fn drop(&mut self) {
        self.0.forget();
    }
}

impl Storage {
    /// Where the entity has the component. The lane dangles for a bare tag.
    #[inline]
    fn place_of(&self, entity: Entity, info: &ComponentInfo) -> Result<Place> {
        let place = self.place(entity, self.entities.locate(entity)?, info.index());
        place.ok_or_else(|| Error::MissingComponent { entity, component: info.type_name() })
    }

    /// Fails unless the entity is alive and has the component.
    pub(crate) fn check_has(&self, entity: Entity, component: ComponentIndex) -> Result<()> {
        self.place_of(entity, self.components.info(component)).map(drop)
    }

    /// Adds a clone of the entity's value to `row`, and returns when the value last changed. It does
    /// nothing if there is no such value, and panics unless the component is `Clone`.
    #[inline]
    pub(crate) fn clone_value(
        &self,
        entity: Entity,
        component: ComponentIndex,
        row: &mut OwnedRow,
    ) -> Option<Tick> {
        let place = self.place(entity, self.entities.find(entity)?, component)?;
        let info = self.components.info(component);
        // SAFETY: the place holds a value of the component, of which one clone is pushed. A
        // component without lanes has no size, so any aligned address holds one.
        unsafe {
            row.push_with(&info.kind, |values| match info.lanes.is_empty() {
                true => info.kind.push_clone(info.layout.dangling_ptr().as_ptr(), values),
                false => place.push_clone(info, values),
            });
            Some(place.ticks(info)[1])
        }
    }

    /// Adds to `row` what the entity's `Data` value decodes to. The type need not be `Clone`.
    pub(crate) fn recode_value(
        &self,
        entity: Entity,
        component: ComponentIndex,
        row: &mut OwnedRow,
    ) -> Result<()> {
        let info = self.components.info(component);
        let data = info.kind.data()?;
        let place = self.place_of(entity, info)?;
        // SAFETY: the place holds a value of the component, and the storage is borrowed.
        let bytes = unsafe { lend(place, info, |old| encoded(|out| data.encode(old, 1, out)))? };
        row.push_decoded(&info.kind, &bytes)
    }

    /// Exchanges the entity's value, if it has one, with that at `position` of `row`, and the tick
    /// of its last change with `changed`.
    pub(crate) fn swap_value(
        &mut self,
        entity: Entity,
        component: ComponentIndex,
        row: &mut OwnedRow,
        position: usize,
        changed: &mut Tick,
    ) {
        let info = self.components.info(component);
        let Ok(place) = self.place_of(entity, info) else { return };
        let now = self.clock.now().stamp;
        // SAFETY: `address` checks that both are values of the component, and both owners are
        // borrowed mutably.
        unsafe {
            place.swap(info, row.address(position, &info.kind), now);
            let [added, current] = place.ticks(info);
            place.set_ticks(info, [added, std::mem::replace(changed, current)], now);
        }
    }

    /// Has the entity's value, if it has one, count as added when it last changed.
    pub(crate) fn count_as_added(&mut self, entity: Entity, component: ComponentIndex) {
        let info = self.components.info(component);
        let Ok(place) = self.place_of(entity, info) else { return };
        let now = self.clock.now().stamp;
        // SAFETY: the place holds a value of the component, and the storage is borrowed mutably.
        unsafe {
            let [_, changed] = place.ticks(info);
            place.set_ticks(info, [changed; 2], now);
        }
    }

    /// A copy of the part at `path` of the entity's `Data` value.
    pub(crate) fn read_value(
        &self,
        entity: Entity,
        component: ComponentIndex,
        path: &str,
    ) -> Result<Value> {
        let info = self.components.info(component);
        let data = info.kind.data()?;
        let place = self.place_of(entity, info)?;
        // SAFETY: the place holds a value of the component, and the storage is borrowed.
        unsafe { lend(place, info, |value| data.get(value, path)) }
    }

    /// Replaces the part at `path` of the entity's `Data` value, and marks the value as changed.
    pub(crate) fn write_value(
        &mut self,
        entity: Entity,
        component: ComponentIndex,
        path: &str,
        new: &Value,
    ) -> Result<()> {
        let now = self.clock.now();
        // SAFETY: the storage is borrowed mutably.
        unsafe { self.write_value_unchecked(entity, component, path, new, now) }
    }

    /// As [`write_value`](Self::write_value).
    ///
    /// # Safety
    /// Nothing else touches any value of the component, or its ticks, meanwhile.
    pub(crate) unsafe fn write_value_unchecked(
        &self,
        entity: Entity,
        component: ComponentIndex,
        path: &str,
        new: &Value,
        now: Now,
    ) -> Result<()> {
        let info = self.components.info(component);
        let data = info.kind.data()?;
        let place = self.place_of(entity, info)?;
        // SAFETY: the place holds a value of the component, which nothing else touches. A
        // column's first lane has marks, and tick lanes follow if it is tracked.
        unsafe {
            if !info.lanes.is_empty() {
                (*place.lane).mark(place.row).store(now.stamp, Relaxed);
            }
            lend(place, info, |value| {
                data.set(value, path, new)?;
                if !info.is_stored_whole() {
                    place.scatter(info, value);
                }
                Ok::<_, Error>(())
            })?;
            if info.tracked {
                Ticks(place.lane.add(info.lanes.len())).record(place.row, false, now.tick);
            }
        }
        Ok(())
    }

    /// A copy of the part at `path` of each entity's `Data` value.
    pub(crate) fn read_cells<T: Cell>(
        &self,
        entities: &[Entity],
        component: ComponentIndex,
        path: &str,
    ) -> Result<Vec<T>> {
        let info = self.components.info(component);
        let Some(field) = info.plain_field(path).filter(|field| T::PLAIN == Some(field.scalar))
        else {
            info.kind.data()?.schema().type_at(path)?;
            return entities
                .iter()
                .map(|one| T::of(self.read_value(*one, component, path)?))
                .collect();
        };
        let field = info.place_of(field);
        let mut cells = Vec::with_capacity(entities.len());
        for &entity in entities {
            let Place { lane, row } = self.place_of(entity, info)?;
            // SAFETY: the place holds a value of the component, which has a plain `T` there.
            cells.push(unsafe {
                (*lane.add(field.lane)).at(row).add(field.offset).cast::<T>().read()
            });
        }
        Ok(cells)
    }

    /// Writes a row of the columns to each entity, and marks its value as changed. Panics unless they
    /// all have the component, and the columns are for that.
    pub(crate) fn write_cells(
        &mut self,
        entities: &[Entity],
        component: ComponentIndex,
        columns: &[PlainColumn<'_>],
    ) {
        let info = self.components.info(component);
        assert!(columns.iter().all(|column| *column.kind() == info.kind));
        let now = self.clock.now();
        for (number, &entity) in entities.iter().enumerate().take_while(|_| !columns.is_empty()) {
            let Place { lane, row } = self.place_of(entity, info).expect("the caller checked");
            // SAFETY: the place holds a value with these fields, and the storage is borrowed mutably.
            // A column's first lane has marks, and tick lanes follow if it is tracked.
            unsafe {
                (*lane).mark(row).store(now.stamp, Relaxed);
                for column in columns {
                    let field = (*lane.add(column.place().lane)).at(row).add(column.place().offset);
                    copy_bytes(column.span(number, 1), field, column.width());
                }
                if info.tracked {
                    Ticks(lane.add(info.lanes.len())).record(row, false, now.tick);
                }
            }
        }
    }

    fn former_part(
        &self,
        entity: Entity,
        component: ComponentIndex,
        overwritten: bool,
    ) -> FormerPart {
        let info = self.components.info(component);
        let place = self.place_of(entity, info).expect("the entity has the component");
        // SAFETY: the place is of this component, and the storage is borrowed.
        FormerPart { component, ticks: unsafe { place.ticks(info) }, overwritten }
    }

    /// Describes what `edge` would take from a live entity. The result has no values yet.
    fn former_row(&self, entity: Entity, edge: EdgeId) -> FormerRow {
        let location = self.entities.find(entity).expect("the entity is alive");
        let mut parts = Vec::<FormerPart>::new();
        let mut added = Vec::new();
        for (component, effect) in self.effects(edge, Some(entity)) {
            let overwritten = effect == Effect::Replaced;
            match self.place(entity, location, component) {
                None if added.contains(&component) => {}
                None => added.push(component),
                Some(_) if parts.iter().any(|part| part.component == component) => {}
                Some(_) => parts.push(self.former_part(entity, component, overwritten)),
            }
        }
        FormerRow { location, parts, values: OwnedRow::default(), added }
    }

    /// Clones of the values that `edge` would take from a live entity. They must all be `Clone`.
    pub(crate) fn clone_former_row(&self, entity: Entity, edge: EdgeId) -> FormerRow {
        let mut old = self.former_row(entity, edge);
        for part in &old.parts {
            self.clone_value(entity, part.component, &mut old.values);
        }
        old
    }

    /// As [`edit`](Self::edit), but returns the values that the entity had instead of displacing them.
    pub(crate) fn edit_keeping(
        &mut self,
        entity: Entity,
        values: impl Placement,
    ) -> Result<FormerRow> {
        let location = self.entities.locate(entity)?;
        let edge = values.edge(self, location.table);
        self.check_realm_stays(entity, edge)?;
        let mut old = self.former_row(entity, edge);
        let copies = Copies(&mut old.values);
        for part in &old.parts {
            let info = self.components.info(part.component);
            let place = self.place_of(entity, info)?;
            let copy = |values: &mut Values| {
                // SAFETY: the new place is made for the value that `gather` fills it with.
                unsafe { place.gather(info, values.push_uninit(info.layout, info.drop)) }
            };
            // SAFETY: one value of the component is pushed, and `Copies` never drops it.
            unsafe { copies.0.push_with(&info.kind, copy) };
        }
        let removed = old.parts.iter().filter(|part| !part.overwritten);
        let removed: Vec<_> = removed.map(|part| part.component).collect();
        let first = self.displaced.len();
        // SAFETY: the entity was just located, the edge is for its table, and the removed values
        // have been copied out.
        unsafe { self.edit_along(edge, entity, location, values, &removed) };

        // Each target that found a value to drop has displaced it, in order. The first for each
        // component displaced one of the old values, and any others a value of the edit itself.
        let targets = &self.edge(edge).targets;
        let is_old: Vec<bool> = (targets.iter().enumerate())
            .filter(|(_, target)| self.components.info(target.component).drop.is_some())
            .filter_map(|(number, target)| {
                let is_first =
                    targets[..number].iter().all(|one| one.component != target.component);
                (!is_first || !old.added.contains(&target.component)).then_some(is_first)
            })
            .collect();
        assert_eq!(self.displaced.len() - first, is_old.len(), "the displaced values are known");
        for (position, _) in (first..).zip(is_old).filter(|(_, is_old)| *is_old) {
            self.displaced.take(position);
        }
        // The copies are the only owners of their values from here on.
        std::mem::forget(copies);
        Ok(old)
    }

    /// Ends a live entity whose index stays in use, and returns its values.
    pub(crate) fn take_row(&mut self, entity: Entity) -> FormerRow {
        let location = self.entities.find(entity).expect("the entity is alive");
        let infos: Vec<Arc<ComponentInfo>> =
            self.components_of(entity, location).cloned().collect();
        let parts =
            infos.iter().map(|info| self.former_part(entity, info.index(), false)).collect();
        let mut old = FormerRow { location, parts, values: OwnedRow::default(), added: Vec::new() };
        let mut moved = Values::default();
        // SAFETY: these are all of the entity's components, so `evict` moves out a value for each,
        // in order. Each then moves on to a place that is made for it.
        unsafe {
            self.evict(entity, &infos, &mut moved);
            for (position, info) in infos.iter().enumerate() {
                old.values.push_with(&info.kind, |values| {
                    let place = values.push_uninit(info.layout, info.drop);
                    place.copy_from_nonoverlapping(moved.take(position), info.layout.size());
                });
            }
        }
        old
    }

    /// Puts a live entity back in the row that it left, and gives `parts` their ticks.
    pub(crate) fn restore_row<'a>(
        &mut self,
        entity: Entity,
        location: Location,
        parts: impl Iterator<Item = &'a FormerPart>,
    ) {
        let now = self.clock.now().stamp;
        let location = self.move_to_row(entity, location);
        for part in parts {
            if let Some(place) = self.place(entity, location, part.component) {
                // SAFETY: the place is of this component, and the storage is borrowed mutably.
                unsafe { place.set_ticks(self.components.info(part.component), part.ticks, now) }
            }
        }
    }
}

/// Lends the whole value: in place if it is stored so, and otherwise as a copy.
///
/// # Safety
/// `place` holds a value of `info`, which may be read.
unsafe fn lend<T>(place: Place, info: &ComponentInfo, work: impl FnOnce(*mut u8) -> T) -> T {
    // SAFETY: the place is of `info`. The copy of a split value is never dropped.
    unsafe {
        if info.is_stored_whole() {
            return work((*place.lane).at(place.row));
        }
        with_room(info.layout, |room| {
            room.write_bytes(0, info.layout.size());
            place.gather(info, room);
            work(room)
        })
    }
}
