//! Sparse sets: a one-column table for each sparse component, found by entity index.

#![allow(unsafe_code)]

use std::any::TypeId;
use std::sync::Arc;

use super::{Lane, Place, Table};
use crate::base::entity::{Entity, Realm, Realms};
use crate::base::memory::{IndexMap, Stamp, TypeMap, Values, reach_for};
use crate::storage::component::{ComponentIndex, ComponentInfo, Descriptor};

/// The values of one sparse component in one realm. Their order is never visible: queries follow
/// table order.
///
/// Lookups go by index alone, so they take only live entities.
pub(crate) struct SparseSet {
    /// Each member's row plus one, so that 0 can stand for an entity that is no member.
    pub(super) rows: IndexMap<u32>,
    pub(super) table: Table,
    pub(super) info: Arc<ComponentInfo>,
}

impl SparseSet {
    pub(crate) fn info(&self) -> &Arc<ComponentInfo> {
        &self.info
    }

    pub(crate) fn entities(&self) -> &[Entity] {
        self.table.entities()
    }

    pub(crate) fn table(&self) -> &Table {
        &self.table
    }

    /// The members' rows, by ascending entity index.
    pub(crate) fn rows_by_index(&self) -> impl Iterator<Item = usize> {
        let indexes = (self.table.len() > 0).then(|| self.rows.indexes()).into_iter().flatten();
        indexes.filter_map(|index| (self.rows.get(index) as usize).checked_sub(1))
    }

    /// The first lane of the values.
    #[inline(always)]
    pub(crate) fn lane(&self) -> *const Lane {
        self.table.lane(1)
    }

    #[inline(always)]
    pub(crate) fn row(&self, entity: Entity) -> Option<usize> {
        (self.rows.get(entity.index()) as usize).checked_sub(1)
    }

    #[inline(always)]
    pub(crate) fn contains(&self, entity: Entity) -> bool {
        self.row(entity).is_some()
    }

    /// Points to where entity index 0 would be in the array of rows plus one. It is `None` unless the
    /// array has every member.
    #[inline(always)]
    pub(crate) fn rows_from_index_zero(&self) -> Option<*const u32> {
        let origin = self.rows.near().as_ptr().wrapping_sub(self.rows.base() as usize);
        self.rows.far().is_empty().then_some(origin)
    }

    /// A bit for each of up to 64 entities, set if it is a member.
    #[inline]
    pub(crate) fn members_among(&self, entities: &[Entity]) -> u64 {
        let near = self.near_members_among(entities);
        if self.rows.far().is_empty() { near } else { near | self.far_members_among(entities) }
    }

    /// Finds at least the members that the index's array does not cover.
    #[inline(never)]
    fn far_members_among(&self, entities: &[Entity]) -> u64 {
        let far = self.rows.far();
        let first = entities.first().map_or(0, |entity| entity.index());
        // Entities that were spawned together tend to have consecutive indexes.
        let stray = |(step, one): (usize, &Entity)| one.index() ^ first.wrapping_add(step as u32);
        let strays = entities.iter().enumerate().map(stray).fold(0, |all, one| all | one);
        let add = |bits: u64, one: &Entity| bits * 2 + u64::from(far.may_hold(one.index()));
        let mut candidates = match strays {
            0 => far.may_hold_from(first),
            _ => entities.iter().rev().fold(0, add),
        };
        let mut members = 0;
        while let Some(entity) = entities.get(candidates.trailing_zeros() as usize) {
            members |= u64::from(self.contains(*entity)) << candidates.trailing_zeros();
            candidates &= candidates - 1;
        }
        members
    }

    /// Finds the members that the index's array covers. No branch depends on the answers.
    #[inline]
    fn near_members_among(&self, entities: &[Entity]) -> u64 {
        let rows = self.rows.near();
        if rows.is_empty() {
            return 0;
        }
        #[cfg(target_arch = "x86_64")]
        if let Some(window) = entities.as_array()
            && let Some(members) = super::avx2::listed_among(rows, self.rows.base(), window)
        {
            return members;
        }
        let mut members = 0;
        let (eights, rest) = entities.as_chunks::<8>();
        let row = |entity: &Entity| rows.get(self.rows.position(entity.index()));
        let bit = |entity: &Entity| u64::from(row(entity).is_some_and(|row| *row != 0));
        for entity in rest.iter().rev() {
            members = members * 2 + bit(entity);
        }
        for eight in eights.iter().rev() {
            members = members << 8 | eight.iter().rev().fold(0, |bits, one| bits * 2 + bit(one));
        }
        members
    }

    /// The place of `entity`'s value, and whether it held one already.
    ///
    /// # Safety
    /// If the place held no value, the caller initialises the place before anything reads or drops
    /// it.
    #[inline(always)]
    pub(crate) unsafe fn entry(
        &mut self,
        entity: Entity,
        reach: usize,
        now: Stamp,
    ) -> (Place, bool) {
        let lane = self.lane();
        if let Some(row) = self.row(entity) {
            return (Place { lane, row }, true);
        }
        let members = self.table.len();
        self.rows.set(entity.index(), members as u32 + 1, || reach_for(members, reach), now);
        // SAFETY: the caller initialises the new place before anything reads or drops it.
        (Place { lane, row: unsafe { self.table.push(entity, now) } }, false)
    }

    /// Removes `entity`'s value, if it has one: to `displaced`, or else without dropping it.
    #[inline(always)]
    pub(crate) fn remove(&mut self, entity: Entity, displaced: Option<&mut Values>, now: Stamp) {
        let Some(row) = self.unlist(entity, now) else { return };
        // SAFETY: `rows` only holds rows of the table, and the row goes right after its value.
        let moved = unsafe {
            if let Some(displaced) = displaced {
                self.table.displace_row(row, displaced);
            }
            self.table.swap_remove(row, now)
        };
        if let Some(moved) = moved {
            self.rows.set(moved.index(), row as u32 + 1, || 0, now);
        }
    }

    /// As [`remove`](Self::remove), with what is known of the component when compiling.
    ///
    /// # Safety
    /// `component` is the set's.
    #[inline(always)]
    pub(crate) unsafe fn remove_typed(
        &mut self,
        entity: Entity,
        component: &Descriptor,
        displaced: &mut Values,
        now: Stamp,
    ) {
        precondition!(self.info.layout == component.layout, "the component is the set's");
        if component.tracked || component.drop.is_some() {
            return self.remove(entity, Some(displaced), now);
        }
        let Some(row) = self.unlist(entity, now) else { return };
        let size = component.layout.size();
        let last = self.table.len() - 1;
        // SAFETY: `rows` only holds rows of the table, whose one other lane has values of `size`.
        unsafe {
            let Some(moved) = self.table.swap_remove_entity(row, now) else { return };
            let values = (*self.lane()).start;
            values.add(row * size).copy_from_nonoverlapping(values.add(last * size), size);
            self.rows.set(moved.index(), row as u32 + 1, || 0, now);
        }
    }

    /// Takes `entity` out of the index, and returns the row that it had.
    #[inline(always)]
    fn unlist(&mut self, entity: Entity, now: Stamp) -> Option<usize> {
        let row = self.row(entity)?;
        self.rows.set(entity.index(), 0, || 0, now);
        Some(row)
    }

    /// Empties the index; the caller empties the table.
    pub(super) fn forget_members(&mut self, now: Stamp) {
        self.rows.clear(now);
    }

    pub(super) fn shrink_to_fit(&mut self) {
        self.rows.shrink_to_fit();
        self.table.shrink_to_fit();
    }
}

/// The sparse sets of a world.
pub(crate) struct SparseSets {
    sets: Vec<Realms<SparseSet>>,
    /// Each component's position in `sets`, or `u32::MAX` if it has none.
    positions: Vec<u32>,
    /// The first index that each realm hands out.
    pub(super) bases: Realms<u32>,
    /// The position plus one of each set that [`allow_direct`](Self::allow_direct) was called for,
    /// and 0 for other types.
    direct: TypeMap<u32>,
}

impl SparseSets {
    pub(super) fn starting_at(bases: Realms<u32>) -> Self {
        Self { sets: Vec::new(), positions: Vec::new(), bases, direct: TypeMap::default() }
    }

    /// The component's sets in both realms.
    #[inline(always)]
    pub(crate) fn pair(&self, component: ComponentIndex) -> Option<&Realms<SparseSet>> {
        self.sets.get(*self.positions.get(component.get())? as usize)
    }

    #[inline(always)]
    pub(crate) fn get(&self, component: ComponentIndex, realm: Realm) -> Option<&SparseSet> {
        Some(&self.pair(component)?[realm])
    }

    #[inline(always)]
    pub(crate) fn get_mut(
        &mut self,
        component: ComponentIndex,
        realm: Realm,
    ) -> Option<&mut SparseSet> {
        Some(&mut self.sets.get_mut(*self.positions.get(component.get())? as usize)?[realm])
    }

    /// The simulated set of a type that can be inserted and removed without planning an edge.
    #[inline(always)]
    pub(crate) fn direct(&mut self, component: TypeId) -> Option<&mut SparseSet> {
        let position = self.direct.read(component, |number| *number).checked_sub(1)?;
        precondition!((position as usize) < self.sets.len(), "the set exists");
        // SAFETY: `allow_direct` stored the position of a set, and sets are never removed.
        Some(&mut unsafe { self.sets.get_unchecked_mut(position as usize) }.simulated)
    }

    /// Lets [`direct`](Self::direct) find the set of `info`, if it has one and requires nothing.
    pub(crate) fn allow_direct(&mut self, component: TypeId, info: &ComponentInfo) {
        if info.requirements.is_empty() && self.pair(info.index()).is_some() {
            *self.direct.get_or_insert(component) = self.positions[info.index().get()] + 1;
        }
    }

    /// Makes the sets of a sparse component, unless they exist.
    pub(crate) fn prepare(&mut self, info: &Arc<ComponentInfo>) {
        if self.pair(info.index()).is_none() {
            let index = info.index().get();
            self.positions.resize(self.positions.len().max(index + 1), u32::MAX);
            self.positions[index] = self.sets.len() as u32;
            self.sets.push(Realms::new(|realm| SparseSet {
                rows: IndexMap::starting_at(self.bases[realm]),
                table: Table::new([info.clone()].into_iter()),
                info: info.clone(),
            }));
        }
    }

    /// Moves the values of a live entity of `realm` to `displaced`.
    #[inline(always)]
    pub(super) fn remove_entity(
        &mut self,
        entity: Entity,
        realm: Realm,
        displaced: &mut Values,
        now: Stamp,
    ) {
        // Inlined, this loop would take the registers of every despawn.
        #[inline(never)]
        fn remove(
            sets: &mut SparseSets,
            entity: Entity,
            realm: Realm,
            to: &mut Values,
            now: Stamp,
        ) {
            sets.iter_mut(realm).for_each(|set| set.remove(entity, Some(to), now));
        }
        if !self.sets.is_empty() {
            remove(self, entity, realm, displaced, now);
        }
    }

    pub(crate) fn iter(&self, realm: Realm) -> impl ExactSizeIterator<Item = &SparseSet> {
        self.sets.iter().map(move |pair| &pair[realm])
    }

    #[inline(always)]
    pub(super) fn iter_mut(&mut self, realm: Realm) -> impl Iterator<Item = &mut SparseSet> {
        self.sets.iter_mut().map(move |pair| &mut pair[realm])
    }
}
