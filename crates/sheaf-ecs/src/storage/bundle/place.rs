//! The one path by which values reach their columns.

use std::sync::atomic::Ordering::Relaxed;

use super::plan::{Extras, Target};
use super::{Bundle, Column, Cursor, Edge, Sink};
use crate::base::entity::{Entity, Location};
use crate::base::memory::{Now, Values};
use crate::storage::component::{Component, ComponentIndex, Layout, Tracking};
use crate::storage::{Lane, Place, Storage, Ticks};

/// The values for an edge's targets.
pub(crate) trait Source {
    /// Puts one value for each target, in order, without panicking.
    ///
    /// # Safety
    /// The values are of the targets' components.
    unsafe fn write(self, placer: &mut Placer);
}

pub(crate) struct Typed<B>(pub(crate) B);

impl<B: Bundle> Source for Typed<B> {
    #[inline(always)]
    unsafe fn write(self, placer: &mut Placer) {
        B::put(self.0, placer);
    }
}

/// Pointers to values that are moved out of as they are yielded.
pub(crate) struct Erased<I>(pub(crate) I);

impl<I: Iterator<Item = *mut u8>> Source for Erased<I> {
    #[inline(always)]
    unsafe fn write(self, placer: &mut Placer) {
        for value in self.0 {
            let target = placer.next_target();
            // SAFETY: the caller's promise.
            unsafe { placer.put_erased(target, value) }
        }
    }
}

/// Fills one row. It exists only while values of the right types are being put.
pub(crate) struct Placer<'a> {
    storage: &'a mut Storage,
    /// The first lane of the row's table.
    lanes: *const Lane,
    row: usize,
    entity: Entity,
    targets: *const Target,
    now: Now,
}

impl<'a> Placer<'a> {
    /// # Safety
    /// `entity` is at `location`, in the destination of `edge`.
    #[inline(always)]
    unsafe fn new(
        storage: &'a mut Storage,
        edge: &'a Edge,
        entity: Entity,
        location: Location,
        now: Now,
    ) -> Self {
        // SAFETY: the caller's promise.
        let lanes = unsafe { storage.table(location.table) }.lane(0);
        Self {
            storage,
            lanes,
            row: location.row as usize,
            entity,
            targets: edge.targets.as_ptr(),
            now,
        }
    }

    #[inline(always)]
    fn next_target(&mut self) -> Target {
        // SAFETY: a source puts no more values than there are targets.
        unsafe {
            let target = *self.targets;
            self.targets = self.targets.add(1);
            target
        }
    }

    /// Where the value for `target` goes, and whether one is there.
    ///
    /// # Safety
    /// `sparse` is true to the component, which has lanes, and the caller fills the place next.
    #[inline(always)]
    unsafe fn place(&mut self, target: Target, sparse: bool) -> (Place, bool) {
        // SAFETY: planning the edge made the set, or found the lane in the destination.
        unsafe {
            if sparse {
                let reach = self.storage.entities.reach();
                let set = self.storage.sparse.get_mut(target.component).unwrap_unchecked();
                set.entry(self.entity, reach, self.now.stamp)
            } else {
                (
                    Place { lane: self.lanes.add(target.lane as usize), row: self.row },
                    target.replaces,
                )
            }
        }
    }

    /// # Safety
    /// `value` is of the target's component, and the caller gives it up.
    #[inline]
    unsafe fn put_erased(&mut self, target: Target, value: *const u8) {
        let info = std::sync::Arc::as_ptr(self.storage.components.info(target.component));
        // SAFETY: the registry keeps its entries, and the place is of this component.
        unsafe {
            let info = &*info;
            if info.lanes.is_empty() {
                return;
            }
            let (place, replaces) = self.place(target, info.is_sparse());
            if replaces {
                place.displace(info, &mut self.storage.displaced);
                (*place.lane).mark(place.row).store(self.now.stamp, Relaxed);
            }
            place.scatter(info, value);
            if info.tracked {
                Ticks(place.lane.add(info.lanes.len())).record(place.row, !replaces, self.now.tick);
            }
        }
    }
}

impl Sink for Placer<'_> {
    #[inline(always)]
    fn put<C: Component>(&mut self, value: C) {
        let target = self.next_target();
        if !Column::<C>::IN_TABLES && !Column::<C>::SPARSE {
            return;
        }
        // SAFETY: the target is of `C`, and the row is ours.
        unsafe {
            let (place, replaces) = self.place(target, Column::<C>::SPARSE);
            write(value, place, replaces, &mut self.storage.displaced, self.now);
        }
    }
}

/// Stores `value`. If it `replaces` one, that goes to `displaced`.
///
/// # Safety
/// The place is in a column of `C` and is the caller's alone, and `replaces` is true to it.
#[inline(always)]
pub(super) unsafe fn write<C: Component>(
    value: C,
    Place { lane, row }: Place,
    replaces: bool,
    displaced: &mut Values,
    now: Now,
) {
    // SAFETY: the caller's promise. An old value is moved out first.
    unsafe {
        let column = Column::<C>::at_lane(lane);
        if replaces {
            if std::mem::needs_drop::<C>() {
                displaced.push(C::Layout::read(column.pointers, row));
            }
            column.stamp_lane_row(row, now);
        }
        C::Layout::write(column.pointers, row, value);
        if C::Tracking::ON {
            column.ticks().record(row, !replaces, now.tick);
        }
    }
}

/// Both methods leave displaced values in the storage, for the caller to drop.
impl Edge {
    /// Brings an entity to life. `id` runs once no user code can fail any more.
    ///
    /// # Safety
    /// The edge is of `storage` and starts at the empty table, `source` fits its targets, and `id`
    /// gives a reserved id.
    #[inline(always)]
    pub(crate) unsafe fn spawn(
        &self,
        storage: &mut Storage,
        id: impl FnOnce(&mut Storage) -> Entity,
        source: impl Source,
    ) -> Entity {
        if let Some(extras) = &self.extras {
            extras.make_values(storage, None);
        }
        let (entity, now) = (id(storage), storage.clock.now());
        // SAFETY: the source and the extras fill every column of the new row.
        unsafe {
            let location = storage.add_row(entity, self.migration.to, now.stamp);
            source.write(&mut Placer::new(storage, self, entity, location, now));
            if let Some(extras) = &self.extras {
                extras.apply(storage, self, entity, location, &[]);
            }
        }
        entity
    }

    /// Changes a live entity. The components in `taken` are removed without being dropped.
    ///
    /// # Safety
    /// The edge is of `storage`, `entity` is at `location` in its source table, `source` fits its
    /// targets, and the caller has moved out the values of `taken`.
    #[inline(always)]
    pub(crate) unsafe fn apply(
        &self,
        storage: &mut Storage,
        (entity, location): (Entity, Location),
        source: impl Source,
        taken: &[ComponentIndex],
    ) {
        if let Some(extras) = &self.extras
            && !extras.supplied.is_empty()
        {
            extras.make_values(storage, Some(entity));
        }
        let now = storage.clock.now();
        // SAFETY: the source and the extras fill every column that the entity gains.
        unsafe {
            let location = storage.migrate(entity, location, &self.migration, taken);
            source.write(&mut Placer::new(storage, self, entity, location, now));
            if let Some(extras) = &self.extras {
                extras.apply(storage, self, entity, location, taken);
            }
        }
    }
}

impl Extras {
    /// Runs the factories, before anything has changed.
    #[inline(never)]
    fn make_values(&self, storage: &mut Storage, entity: Option<Entity>) {
        // Held here, the values are dropped if a later factory panics.
        let mut values = std::mem::take(&mut storage.supplied);
        values.clear();
        for (target, factory) in &self.supplied {
            if !entity.is_some_and(|entity| in_sparse_set(storage, entity, target)) {
                factory.push(&mut values);
            }
        }
        storage.supplied = values;
    }

    /// # Safety
    /// [`make_values`](Self::make_values) ran for this entity if anything is supplied, and it is
    /// now at `location` in the destination of `edge`, which these extras belong to.
    #[inline(never)]
    unsafe fn apply(
        &self,
        storage: &mut Storage,
        edge: &Edge,
        entity: Entity,
        location: Location,
        taken: &[ComponentIndex],
    ) {
        let now = storage.clock.now();
        for component in &self.sparse_removed {
            if let Some(set) = storage.sparse.get_mut(*component) {
                let displaced = (!taken.contains(component)).then_some(&mut storage.displaced);
                set.remove(entity, displaced, now.stamp);
            }
        }
        if self.supplied.is_empty() {
            return;
        }
        // SAFETY: the caller's promise.
        let mut placer = unsafe { Placer::new(storage, edge, entity, location, now) };
        let mut made = 0;
        for (target, _) in &self.supplied {
            if !in_sparse_set(placer.storage, entity, target) {
                let value = placer.storage.supplied.take(made);
                // SAFETY: `make_values` skipped the same targets, so this value is for this one.
                unsafe { placer.put_erased(*target, value) };
                made += 1;
            }
        }
        storage.supplied.clear();
    }
}

fn in_sparse_set(storage: &Storage, entity: Entity, target: &Target) -> bool {
    storage.sparse.get(target.component).is_some_and(|set| set.contains(entity))
}
