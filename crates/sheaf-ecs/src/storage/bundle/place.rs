//! The one path by which values reach their columns.

use std::sync::atomic::Ordering::Relaxed;

use super::plan::{Extras, Target};
use super::{Additions, Bundle, Column, Cursor, Edge, EdgeId, EdgeKey, Found, Sink, Taken};
use crate::base::entity::{Entity, Location, Realm, Reserved, TableId};
use crate::base::error::{Error, Result};
use crate::base::memory::{Handed, Now, Stamp, Values};
use crate::storage::component::{Component, ComponentIndex, Layout, Tracking};
use crate::storage::{Lane, Place, Storage, Ticks};

/// A structural change together with its values, so that the two cannot disagree.
///
/// # Safety
/// `edge` gives an edge of `storage` that starts at `from`, or panics. `write` then puts one value
/// for each of that edge's targets, in order, and does not panic.
pub(crate) unsafe trait Placement {
    fn edge(&self, storage: &mut Storage, from: TableId) -> EdgeId;

    /// # Safety
    /// The placer follows the edge that [`edge`](Self::edge) has just given.
    unsafe fn write(self, placer: &mut Placer<'_>);
}

/// A bundle for a new entity.
pub(crate) struct Spawn<'a, B>(pub(crate) Handed<'a, B>, pub(crate) Additions<'a>);

/// A bundle for a live entity.
pub(crate) struct Insert<'a, B>(pub(crate) Handed<'a, B>);

/// The removal of a bundle's components.
#[derive(Clone, Copy)]
pub(crate) struct Remove(&'static EdgeKey);

impl Remove {
    pub(crate) const fn of<B: Bundle>() -> Self {
        Self(EdgeKey::remove::<B>())
    }

    /// The components that it removes.
    pub(crate) fn shape(&self) -> &'static super::Shape {
        self.0.shape()
    }
}

// SAFETY: the edge is planned for this bundle's type and its present parts, from the empty table.
unsafe impl<B: Bundle> Placement for Spawn<'_, B> {
    #[inline(always)]
    fn edge(&self, storage: &mut Storage, from: TableId) -> EdgeId {
        assert!(from == TableId::EMPTY, "a spawn starts at the empty table");
        storage.spawn_edge::<B>(super::presence(self.0.get()), self.1)
    }

    #[inline(always)]
    unsafe fn write(self, placer: &mut Placer<'_>) {
        B::put(self.0, placer);
    }
}

// SAFETY: the edge is planned for this bundle's type and its present parts.
unsafe impl<B: Bundle> Placement for Insert<'_, B> {
    #[inline(always)]
    fn edge(&self, storage: &mut Storage, from: TableId) -> EdgeId {
        storage.insert_edge::<B>(super::presence(self.0.get()), from)
    }

    #[inline(always)]
    unsafe fn write(self, placer: &mut Placer<'_>) {
        B::put(self.0, placer);
    }
}

// SAFETY: the key is that of a removal, whose edges have no targets.
unsafe impl Placement for Remove {
    #[inline(always)]
    fn edge(&self, storage: &mut Storage, from: TableId) -> EdgeId {
        storage.edit_edge(self.0, 0, from)
    }

    #[inline(always)]
    unsafe fn write(self, _: &mut Placer<'_>) {}
}

/// A [`Placement`] of any type, so that the code for watched changes is compiled only once.
///
/// It is implemented for `Option`s of them and for nothing else.
pub(crate) trait AnyPlacement {
    fn any_edge(&self, storage: &mut Storage, from: TableId) -> EdgeId;

    /// # Safety
    /// As for [`Placement::write`].
    unsafe fn write_any(&mut self, placer: &mut Placer<'_>);
}

impl<P: Placement> AnyPlacement for Option<P> {
    fn any_edge(&self, storage: &mut Storage, from: TableId) -> EdgeId {
        self.as_ref().expect("the values were placed already").edge(storage, from)
    }

    unsafe fn write_any(&mut self, placer: &mut Placer<'_>) {
        if let Some(values) = self.take() {
            // SAFETY: the placer follows the edge that `any_edge` had from these values.
            unsafe { values.write(placer) }
        }
    }
}

// SAFETY: both methods go to the one placement inside the `Option`.
unsafe impl Placement for &mut dyn AnyPlacement {
    fn edge(&self, storage: &mut Storage, from: TableId) -> EdgeId {
        self.any_edge(storage, from)
    }

    unsafe fn write(self, placer: &mut Placer<'_>) {
        // SAFETY: the placer follows the edge that `any_edge` gave.
        unsafe { self.write_any(placer) }
    }
}

/// Where the id of a spawn comes from.
pub(crate) trait NewId {
    /// Whether the entity is transient, whatever its components.
    fn is_transient(&self) -> bool;

    /// Whether the entity can be transient, which it cannot under a simulated id.
    fn may_be_transient(&self) -> bool {
        self.is_transient()
    }

    /// Gives an id of `realm`. It is asked once no user code can fail any more.
    fn reserve(self, storage: &mut Storage, realm: Realm, now: Stamp) -> Reserved;
}

/// The id that is there, or else the next one.
impl NewId for Option<Reserved> {
    #[inline(always)]
    fn is_transient(&self) -> bool {
        self.as_ref().is_some_and(|id| id.entity().is_transient())
    }

    #[inline(always)]
    fn may_be_transient(&self) -> bool {
        self.is_none() || self.is_transient()
    }

    #[inline(always)]
    fn reserve(self, storage: &mut Storage, realm: Realm, _: Stamp) -> Reserved {
        match self {
            Some(id) => id,
            None => storage.entities[realm].reserve(),
        }
    }
}

/// An id from elsewhere, which the directory was asked about.
pub(crate) struct Claim(pub(crate) Entity);

impl NewId for Claim {
    fn is_transient(&self) -> bool {
        self.0.is_transient()
    }

    fn reserve(self, storage: &mut Storage, _: Realm, now: Stamp) -> Reserved {
        storage.entities.of_mut(self.0).claim(self.0, now)
    }
}

/// Each method leaves the values that it displaces in the storage, for the caller to drop.
impl Storage {
    /// Brings an entity to life. Returns it, and the edge that it came along.
    #[inline(always)]
    pub(crate) fn spawn(&mut self, id: impl NewId, values: impl Placement) -> (Entity, EdgeId) {
        let mut edge = values.edge(self, TableId::EMPTY);
        if id.is_transient() {
            edge = self.transient_edge(edge);
        }
        // SAFETY: the values have just given an edge with these targets, from the empty table.
        (unsafe { self.spawn_along(edge, id, values) }, edge)
    }

    /// # Safety
    /// `edge` has the targets of the one that `values` would give from the empty table. It leads to
    /// a transient table if the id says so.
    #[inline(always)]
    pub(super) unsafe fn spawn_along(
        &mut self,
        edge: EdgeId,
        id: impl NewId,
        values: impl Placement,
    ) -> Entity {
        // SAFETY: nothing below plans an edge.
        let edge = unsafe { self.detached_edge(edge) };
        // SAFETY: the values and the extras fill every column of the row. An edge to a transient table
        // has extras.
        unsafe {
            let (entity, location) = match &edge.extras {
                None => self.new_row(id, Realm::Simulated, edge.migration.to),
                Some(extras) => self.new_row_with(extras, id, edge.migration.to),
            };
            let now = self.clock.now();
            values.write(&mut Placer::new(self, &edge.targets, entity, location, now));
            if let Some(extras) = &edge.extras {
                extras.apply(self, entity, location, &[]);
            }
            entity
        }
    }

    /// # Safety
    /// `table` is of `realm`, and the caller initialises the row before anything reads or drops it.
    #[inline(always)]
    unsafe fn new_row(
        &mut self,
        id: impl NewId,
        realm: Realm,
        table: TableId,
    ) -> (Entity, Location) {
        let now = self.clock.now().stamp;
        let entity = id.reserve(self, realm, now).into_entity();
        // SAFETY: the id was reserved, and the caller initialises the row.
        (entity, unsafe { self.add_row(entity, realm, table, now) })
    }

    /// As [`new_row`](Self::new_row), after running the factories of the edge to `table`.
    #[inline(never)]
    unsafe fn new_row_with(
        &mut self,
        extras: &Extras,
        id: impl NewId,
        table: TableId,
    ) -> (Entity, Location) {
        assert!(
            !extras.changes_realm || id.may_be_transient(),
            "a transient entity has a simulated id"
        );
        extras.make_values(self, None);
        // SAFETY: a spawn changes the realm if its table is transient, and the caller initialises the row.
        unsafe { self.new_row(id, Realm::transient_if(extras.changes_realm), table) }
    }

    /// Changes which components an entity has. Fails if it is not alive.
    #[inline(always)]
    pub(crate) fn edit(&mut self, entity: Entity, values: impl Placement) -> Result<()> {
        let location = self.entities.locate(entity)?;
        let edge = values.edge(self, location.table);
        self.check_realm_stays(entity, edge)?;
        // SAFETY: the entity was just located, the edge is for its table, and nothing is taken.
        unsafe { self.edit_along(edge, entity, location, values, &[]) };
        Ok(())
    }

    /// Removes `B` and returns it. Fails, changing nothing, as [`check_take`](Self::check_take) does.
    #[inline(always)]
    pub(crate) fn take<B: Bundle>(&mut self, entity: Entity) -> Result<B> {
        Found::<B>::check_distinct()?;
        let location = self.entities.locate(entity)?;
        let edge = Remove::of::<B>().edge(self, location.table);
        self.check_realm_stays(entity, edge)?;
        let found = Found::<B>::parts(self, entity)?;
        let mut taken = Taken::default();
        // SAFETY: the edge removes all of `B` right after it is moved out, and spares what was taken.
        unsafe {
            let bundle = found.take(&mut taken);
            self.edit_along(edge, entity, location, Remove::of::<B>(), &taken.0);
            Ok(bundle)
        }
    }

    /// Fails if the entity lacks a part of `B` that is not optional, or `B` has a component twice.
    pub(crate) fn check_take<B: Bundle>(&self, entity: Entity) -> Result<()> {
        Found::<B>::check_distinct()?;
        Found::<B>::parts(self, entity).map(drop)
    }

    /// Fails if following `edge` would give a live entity `Transient`, or take that away.
    #[inline(always)]
    pub(crate) fn check_realm_stays(&self, entity: Entity, edge: EdgeId) -> Result<()> {
        match &self.edge(edge).extras {
            Some(extras) if extras.changes_realm => Err(Error::TransientLater { entity }),
            _ => Ok(()),
        }
    }

    /// The components in `taken` are removed without being dropped.
    ///
    /// # Safety
    /// `entity` is at `location`, `values` have just given `edge` for that table, that keeps
    /// its realm, and the caller has moved out the values of `taken`.
    #[inline(always)]
    pub(super) unsafe fn edit_along(
        &mut self,
        edge: EdgeId,
        entity: Entity,
        location: Location,
        values: impl Placement,
        taken: &[ComponentIndex],
    ) {
        // SAFETY: nothing below plans an edge.
        let edge = unsafe { self.detached_edge(edge) };
        precondition!(self.entities.find(entity) == Some(location), "the entity is there");
        precondition!(edge.migration.from == location.table, "the edge starts at its table");
        if let Some(extras) = &edge.extras
            && !extras.supplied.is_empty()
        {
            extras.make_values(self, Some(entity));
        }
        let now = self.clock.now();
        // SAFETY: the values and the extras fill every column that the entity gains.
        unsafe {
            let location = self.migrate(entity, location, &edge.migration, taken);
            values.write(&mut Placer::new(self, &edge.targets, entity, location, now));
            if let Some(extras) = &edge.extras {
                extras.apply(self, entity, location, taken);
            }
        }
    }

    /// Inserts a bundle for each entity of `table`. All have the same parts, and their edge
    /// [suits whole tables](Edge::suits_whole_tables).
    pub(crate) fn insert_in_table<B: Bundle>(&mut self, table: TableId, bundles: Vec<B>) {
        let parts = bundles.first().map_or(0, super::presence);
        assert!(bundles.iter().all(|bundle| super::presence(bundle) == parts));
        assert!(bundles.len() == self.tables[table.index()].len());
        let edge = self.insert_edge::<B>(parts, table);
        // SAFETY: there is a bundle for each row, and this is the edge of every one.
        unsafe { self.edit_table(edge, bundles, |bundle, placer| super::put_all(bundle, placer)) }
    }

    /// As [`insert_in_table`](Self::insert_in_table), for a removal.
    pub(crate) fn remove_in_table(&mut self, table: TableId, removal: Remove) {
        let edge = removal.edge(self, table);
        let count = self.tables[table.index()].len();
        // SAFETY: there is an item for each row, and the edge of a removal has no targets.
        unsafe { self.edit_table(edge, 0..count, |_, _| {}) }
    }

    /// # Safety
    /// `values` has an item for each row of the edge's source table, and `write` puts a value of it
    /// for each of the edge's targets. Neither panics.
    #[inline]
    unsafe fn edit_table<T>(
        &mut self,
        edge: EdgeId,
        values: impl IntoIterator<Item = T>,
        write: impl Fn(T, &mut Placer<'_>),
    ) {
        // SAFETY: nothing below plans an edge.
        let edge = unsafe { self.detached_edge(edge) };
        assert!(edge.suits_whole_tables());
        let table = edge.migration.to;
        let now = self.clock.now();
        // SAFETY: nothing is supplied, so the values fill every column that the rows gain.
        unsafe {
            let first = self.migrate_table(&edge.migration);
            if edge.extras.is_none() && edge.targets.iter().all(|to| is_bare(self, to)) {
                return;
            }
            for (row, values) in (first..).zip(values) {
                let entity = self.table(table).entities()[row];
                let location = Location { table, row: row as u32 };
                write(values, &mut Placer::new(self, &edge.targets, entity, location, now));
                if let Some(extras) = &edge.extras {
                    extras.apply(self, entity, location, &[]);
                }
            }
        }
    }

    /// An edge that can be read while the rest of the storage changes.
    ///
    /// # Safety
    /// No edge is planned during `'e`, and the storage outlives it.
    #[inline(always)]
    pub(super) unsafe fn detached_edge<'e>(&self, edge: EdgeId) -> &'e Edge {
        // SAFETY: the edges are in an allocation of their own, which only planning changes.
        unsafe { &*std::ptr::from_ref(self.edge(edge)) }
    }
}

/// Fills one row. It exists only while values of the right types are being put.
pub(crate) struct Placer<'a> {
    storage: &'a mut Storage,
    /// The first lane of the row's table.
    lanes: *const Lane,
    row: usize,
    entity: Entity,
    targets: std::slice::Iter<'a, Target>,
    now: Now,
}

impl<'a> Placer<'a> {
    /// # Safety
    /// `entity` is at `location`, in the table that `targets` were planned for.
    #[inline(always)]
    unsafe fn new(
        storage: &'a mut Storage,
        targets: &'a [Target],
        entity: Entity,
        location: Location,
        now: Now,
    ) -> Self {
        // SAFETY: a live entity's location names a table of this storage.
        let lanes = unsafe { storage.table(location.table) }.lane(0);
        Self { storage, lanes, row: location.row as usize, entity, targets: targets.iter(), now }
    }

    pub(super) fn targets_left(&self) -> usize {
        self.targets.len()
    }

    #[inline(always)]
    fn next_target(&mut self) -> Target {
        precondition!(self.targets.len() > 0, "there is a target for each value");
        // SAFETY: a placement puts no more values than there are targets.
        unsafe { *self.targets.next().unwrap_unchecked() }
    }

    /// Where the value for `target` goes, and whether one is there.
    ///
    /// # Safety
    /// `sparse` is true to the component, which has lanes, and the caller fills the place next.
    #[inline(always)]
    unsafe fn place(&mut self, target: Target, sparse: bool) -> (Place, bool) {
        precondition!(
            self.storage.sparse.pair(target.component).is_some() == sparse,
            "the kind of storage is known"
        );
        // SAFETY: planning the edge made the set, or found the lane in the destination.
        unsafe {
            if sparse {
                let reach = self.storage.entities.of(self.entity).reach();
                let set = self
                    .storage
                    .sparse
                    .get_mut(target.component, self.entity.realm())
                    .unwrap_unchecked();
                set.entry(self.entity, reach, self.now.stamp)
            } else {
                let lane = self.lanes.add(target.lane as usize);
                (Place { lane, row: self.row }, target.replaces)
            }
        }
    }

    /// # Safety
    /// `value` is of the next target's component, and the caller gives it up.
    #[inline]
    pub(super) unsafe fn put_next(&mut self, value: *const u8) {
        let target = self.next_target();
        // SAFETY: the value is of this target's component, and is given up.
        unsafe { self.put_erased(target, value) }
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
    fn put<C: Component>(&mut self, value: Handed<'_, C>) {
        let target = self.next_target();
        precondition!(
            target.component == self.storage.components.index_of(std::any::TypeId::of::<C>()),
            "the value is of its target's component"
        );
        if !Column::<C>::IN_TABLES && !Column::<C>::SPARSE {
            return;
        }
        // SAFETY: the target is of `C`, and the placer has the row to itself.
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
    value: Handed<'_, C>,
    Place { lane, row }: Place,
    replaces: bool,
    displaced: &mut Values,
    now: Now,
) {
    // SAFETY: the place is in a column of `C`, and any old value is moved out before the write.
    unsafe {
        let column = Column::<C>::at_lane(lane);
        precondition!(column.reaches(row + 1), "row {row} is within the column");
        if replaces {
            if std::mem::needs_drop::<C>() {
                displaced.push(C::Layout::read(column.pointers, row));
            }
            column.stamp_lane_row(row, now);
        }
        C::Layout::move_in(column.pointers, row, value.into_raw());
        if C::Tracking::ON {
            column.ticks().record(row, !replaces, now.tick);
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
    /// now at `location` in the destination of the edge that these extras belong to.
    #[inline(never)]
    unsafe fn apply(
        &self,
        storage: &mut Storage,
        entity: Entity,
        location: Location,
        taken: &[ComponentIndex],
    ) {
        let now = storage.clock.now();
        for component in &self.sparse_removed {
            if let Some(set) = storage.sparse.get_mut(*component, entity.realm()) {
                let displaced = (!taken.contains(component)).then_some(&mut storage.displaced);
                set.remove(entity, displaced, now.stamp);
            }
        }
        if self.supplied.is_empty() {
            return;
        }
        // SAFETY: the entity is at `location`, in the table that the supplied targets are for.
        let mut placer = unsafe { Placer::new(storage, &[], entity, location, now) };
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
    storage.sparse.get(target.component, entity.realm()).is_some_and(|set| set.contains(entity))
}

/// Whether the target is a tag that has nothing to store.
fn is_bare(storage: &Storage, target: &Target) -> bool {
    storage.components.info(target.component).lanes.is_empty()
}
