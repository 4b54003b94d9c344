//! Which ids are in use, and where each live entity is stored.

mod deal;
mod guests;
mod history;
mod ledger;
#[cfg(feature = "store")]
mod written;

use std::ops::Range;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

pub(crate) use deal::{Hand, Seat};
pub(crate) use history::DirectoryImage;

use super::{Entity, Realm};
use crate::base::error::{Error, Result};
use crate::base::memory::{IndexMap, Stamp, StampedVec, Version};

/// A table's position in its world's list. It differs between worlds, so nothing is ordered by it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct TableId(pub(crate) u32);

impl TableId {
    /// The table of entities that have no table-stored components.
    pub(crate) const EMPTY: Self = Self(0);

    #[inline(always)]
    pub(crate) fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Location {
    pub(crate) table: TableId,
    pub(crate) row: u32,
}

/// All zero until first used. A vacant slot has generation 0, so one comparison validates a handle;
/// its `table` then holds the last generation, and its `row` a position in the free list.
#[derive(Clone, Copy, Default, PartialEq)]
struct Slot {
    generation: u32,
    table: u32,
    row: u32,
}

impl Slot {
    /// Where `entity` is, if it lives in the slot of its index.
    #[inline(always)]
    fn locate(slot: Option<&Self>, entity: Entity) -> Option<Location> {
        match slot {
            Some(slot) if slot.generation == entity.generation() => {
                Some(Location { table: TableId(slot.table), row: slot.row })
            }
            _ => None,
        }
    }

    #[inline(always)]
    fn vacant(last_generation: u32, free_position: u32) -> Self {
        Self { generation: 0, table: last_generation, row: free_position }
    }
}

/// An id that was handed out and is not alive. Placing or releasing it uses it up, so neither can
/// happen twice. It is only good in the directory that gave it.
#[must_use = "an id that is neither placed nor released is lost"]
#[repr(transparent)]
pub(crate) struct Reserved(Entity);

impl Reserved {
    #[inline(always)]
    pub(crate) fn entity(&self) -> Entity {
        self.0
    }

    /// The id, for the caller to bring to life.
    #[inline(always)]
    pub(crate) fn into_entity(self) -> Entity {
        self.0
    }
}

/// The array of a directory's slots, in a form that a loop can keep in registers.
#[derive(Clone, Copy)]
pub(crate) struct NearSlots<'d> {
    slots: &'d [Slot],
    base: u32,
}

impl NearSlots<'_> {
    /// Starts loading the slot of `entity`.
    #[cfg(feature = "random")]
    #[inline(always)]
    pub(crate) fn prefetch(&self, entity: Entity) {
        let position = entity.index().wrapping_sub(self.base) as usize;
        crate::base::memory::prefetch(self.slots.as_ptr().wrapping_add(position).cast());
    }

    /// As [`Directory::find_in_array`].
    #[inline(always)]
    pub(crate) fn find(&self, entity: Entity) -> Option<Location> {
        let position = entity.index().wrapping_sub(self.base) as usize;
        // An unoptimised build makes several calls for a slice's `get`.
        if position < self.slots.len() {
            Slot::locate(Some(&self.slots[position]), entity)
        } else {
            None
        }
    }
}

pub(crate) struct Directory {
    slots: IndexMap<Slot>,
    /// The ids to hand out next, last first. Only the first `free_len` count.
    free: StampedVec<Entity>,
    free_len: AtomicU32,
    /// No index from here on was handed out, though `claim` may have taken some.
    next_index: AtomicU32,
    /// One past the highest index that `claim` took.
    claimed_end: u32,
    alive: usize,
    /// How many indexes it may hand out, from the base of `slots` on.
    span: u32,
    first_generation: u32,
}

/// The `row` of a vacant slot that is neither free nor reserved.
const HELD: u32 = u32::MAX;

impl Directory {
    /// A directory that hands out only these indexes.
    pub(crate) fn for_range(range: Range<u32>, realm: Realm) -> Self {
        Self {
            slots: IndexMap::starting_at(range.start),
            free: StampedVec::default(),
            free_len: AtomicU32::new(0),
            next_index: AtomicU32::new(range.start),
            claimed_end: 0,
            alive: 0,
            span: range.end - range.start,
            first_generation: realm.first_generation(),
        }
    }

    /// The indexes that it hands out. Others come only from `claim`, and are never freed.
    pub(crate) fn own_range(&self) -> Range<u32> {
        self.slots.base()..self.slots.base() + self.span
    }

    #[inline(always)]
    fn owns(&self, index: u32) -> bool {
        self.slots.position(index) < self.span as usize
    }

    #[inline(always)]
    pub(crate) fn len(&self) -> usize {
        self.alive
    }

    /// Tells whether any entity may have come, gone or moved.
    pub(crate) fn version(&self) -> Version {
        self.slots.version()
    }

    /// How many of its own indexes are common enough to be worth an array entry.
    #[inline(always)]
    pub(crate) fn reach(&self) -> usize {
        self.slots.near_len()
    }

    #[inline(always)]
    pub(crate) fn find(&self, entity: Entity) -> Option<Location> {
        Slot::locate(self.slots.stored(entity.index()), entity)
    }

    /// As [`find`](Self::find), but it misses an entity whose index is far from the others.
    #[inline(always)]
    pub(crate) fn find_in_array(&self, entity: Entity) -> Option<Location> {
        Slot::locate(self.slots.in_array(entity.index()), entity)
    }

    #[inline(always)]
    pub(crate) fn near_slots(&self) -> NearSlots<'_> {
        NearSlots { slots: self.slots.near(), base: self.slots.base() }
    }

    /// Hands out an id.
    ///
    /// Callers take turns, which also keeps ids deterministic; so plain loads and stores do.
    #[inline(always)]
    pub(crate) fn reserve(&self) -> Reserved {
        if let Some(last) = self.free_len.load(Relaxed).checked_sub(1) {
            self.free_len.store(last, Relaxed);
            return Reserved(self.free[last as usize]);
        }
        let mut index = self.next_index.load(Relaxed);
        while index < self.claimed_end && self.slots.get(index) != Slot::default() {
            index += 1;
        }
        assert!(self.owns(index), "the world has run out of entity ids");
        self.next_index.store(index + 1, Relaxed);
        Reserved(Entity::new(index, self.first_generation))
    }

    /// An id that was handed out, and whose [`Reserved`] a panic dropped. `None` if it had been placed
    /// or released by then.
    pub(crate) fn still_reserved(&self, entity: Entity) -> Option<Reserved> {
        let slot = self.slots.get(entity.index());
        (slot.generation == 0 && slot.table < entity.generation()).then_some(Reserved(entity))
    }

    /// At least this many more ids can be reserved.
    pub(crate) fn ids_left(&self) -> usize {
        let used = self.next_index.load(Relaxed).max(self.claimed_end);
        self.free_len.load(Relaxed) as usize + self.own_range().end.saturating_sub(used) as usize
    }

    /// Fills each `None` as [`reserve`](Self::reserve) would, in order.
    pub(crate) fn reserve_missing(&mut self, ids: &mut [Option<Entity>]) {
        let next = *self.next_index.get_mut();
        // This test has no early exit, so that it is vectorised.
        if ids.iter().fold(0, |bits, id| bits | id.map_or(0, Entity::to_bits)) == 0
            && self.claimed_end <= next
            && ids.len() <= self.ids_left()
        {
            let reused = ids.len().min(*self.free_len.get_mut() as usize);
            let (earlier, new) = ids.split_at_mut(reused);
            for (id, free) in earlier.iter_mut().zip(self.free_list().iter().rev()) {
                *id = Some(*free);
            }
            let generation = self.first_generation;
            for (offset, id) in new.iter_mut().enumerate() {
                *id = Some(Entity::new(next + offset as u32, generation));
            }
            *self.free_len.get_mut() -= reused as u32;
            *self.next_index.get_mut() += new.len() as u32;
            return;
        }
        ids.iter_mut().filter(|id| id.is_none()).for_each(|id| *id = Some(self.reserve().0));
    }

    /// Checks that [`claim`](Self::claim) may take `entity`.
    pub(crate) fn check_claim(&self, entity: Entity) -> Result<()> {
        let index = entity.index();
        let slot = self.slots.get(index);
        let available = if !self.owns(index) {
            slot.generation == 0
        } else if slot == Slot::default() {
            index >= self.next_index.load(Relaxed)
        } else {
            let listed = &self.free[..self.free_len.load(Relaxed) as usize];
            slot.generation == 0
                && listed.get(slot.row as usize).is_some_and(|e| e.index() == index)
        };
        if index == u32::MAX || (slot.generation == 0 && entity.generation() <= slot.table) {
            Err(Error::IdUsedUp { entity })
        } else if available {
            Ok(())
        } else {
            Err(Error::IdInUse { entity })
        }
    }

    /// Reserves an id that passed [`check_claim`](Self::check_claim). It must be placed next.
    pub(crate) fn claim(&mut self, entity: Entity, now: Stamp) -> Reserved {
        let slot = self.slots.get(entity.index());
        assert!(slot.generation == 0, "the index of {entity} is in use");
        if !self.owns(entity.index()) || slot.row == HELD {
            return Reserved(entity);
        }
        if slot == Slot::default() {
            self.claimed_end = self.claimed_end.max(entity.index() + 1);
            return Reserved(entity);
        }
        *self.free_len.get_mut() -= 1;
        let last = self.free[*self.free_len.get_mut() as usize];
        self.free.set(slot.row as usize, last, now);
        self.set(last.index(), Slot::vacant(last.generation() - 1, slot.row), now);
        Reserved(entity)
    }

    /// Brings a reserved id to life.
    #[inline(always)]
    pub(crate) fn place(&mut self, entity: Entity, location: Location, now: Stamp) {
        precondition!(self.slots.get(entity.index()).generation == 0, "the index is vacant");
        self.alive += 1;
        self.relocate(entity, location, now);
    }

    /// Brings reserved ids to life in consecutive rows.
    pub(crate) fn place_all(&mut self, entities: &[Entity], first: Location, now: Stamp) {
        self.alive += entities.len();
        precondition!(
            entities.iter().all(|entity| self.slots.get(entity.index()).generation == 0),
            "the indexes are vacant"
        );
        let Location { table: TableId(table), row } = first;
        let slot = |entity: Entity, offset: usize| Slot {
            generation: entity.generation(),
            table,
            row: row + offset as u32,
        };
        let entries = entities.iter().enumerate().map(|(n, one)| (one.index(), slot(*one, n)));
        let reused = self.slots.set_in_array(entries.clone(), now);
        match entities[reused..] {
            // In a growing world, the rest extend the array of slots.
            ref new @ [next, ..]
                if self.slots.follows_array(next.index()) && Entity::are_consecutive(new) =>
            {
                self.slots.extend_array(new.len(), |offset| slot(next, reused + offset), now);
            }
            _ => entries.skip(reused).for_each(|(index, slot)| self.set(index, slot, now)),
        }
    }

    #[inline(always)]
    pub(crate) fn relocate(&mut self, entity: Entity, location: Location, now: Stamp) {
        let Location { table: TableId(table), row } = location;
        self.set(entity.index(), Slot { generation: entity.generation(), table, row }, now);
    }

    /// Ends a live entity.
    #[inline(always)]
    pub(crate) fn remove(&mut self, entity: Entity, now: Stamp) {
        self.alive -= 1;
        self.vacate(entity, now);
    }

    /// As [`relocate`](Self::relocate), for live entities that have moved to consecutive rows.
    pub(crate) fn relocate_all(&mut self, entities: &[Entity], first: Location, now: Stamp) {
        let Location { table: TableId(table), row } = first;
        let slot = |(entity, row): (&Entity, u32)| {
            (entity.index(), Slot { generation: entity.generation(), table, row })
        };
        self.set_all(entities.iter().zip(row..).map(slot), now);
    }

    /// As [`remove`](Self::remove) for each in turn.
    pub(crate) fn remove_all(&mut self, entities: &[Entity], now: Stamp) {
        if !entities.iter().all(|one| self.owns(one.index()) && one.successor().is_some()) {
            return entities.iter().for_each(|entity| self.remove(*entity, now));
        }
        self.alive -= entities.len();
        let first = *self.free_len.get_mut();
        *self.free_len.get_mut() += entities.len() as u32;
        self.free.truncate(first as usize);
        let successor = |n: usize| entities[n].successor().unwrap_or(entities[n]);
        self.free.extend_with(entities.len(), successor, now);
        let slot = |(entity, position): (&Entity, u32)| {
            (entity.index(), Slot::vacant(entity.generation(), position))
        };
        self.set_all(entities.iter().zip(first..).map(slot), now);
    }

    #[inline(always)]
    fn set_all(&mut self, slots: impl Iterator<Item = (u32, Slot)> + Clone, now: Stamp) {
        let in_array = self.slots.set_in_array(slots.clone(), now);
        slots.skip(in_array).for_each(|(index, slot)| self.set(index, slot, now));
    }

    /// Uses up an id that never came alive.
    pub(crate) fn release(&mut self, id: Reserved, now: Stamp) {
        self.vacate(id.0, now);
    }

    /// Frees the entity's index, unless its generations have run out.
    #[inline(always)]
    fn vacate(&mut self, entity: Entity, now: Stamp) {
        let mut position = HELD;
        if let Some(next) = entity.successor()
            && self.owns(entity.index())
        {
            position = *self.free_len.get_mut();
            self.free.truncate(position as usize);
            self.free.push(next, now);
            *self.free_len.get_mut() += 1;
        }
        self.set(entity.index(), Slot::vacant(entity.generation(), position), now);
    }

    #[inline(always)]
    fn set(&mut self, index: u32, slot: Slot, now: Stamp) {
        // The array grows with the number of entities, never with the size of one chosen index.
        let base = self.slots.base();
        let reach = || ((self.next_index.load(Relaxed) - base) as usize).max(4 * self.alive + 4096);
        self.slots.set(index, slot, reach, now);
    }

    /// Ends every live entity, such that low indexes are reused first.
    pub(crate) fn clear(&mut self, now: Stamp) {
        if self.slots.far().is_empty() && self.reach() <= self.span as usize {
            return self.clear_array(now);
        }
        for index in self.slots.indexes().rev() {
            let generation = self.slots.get(index).generation;
            if generation != 0 {
                self.remove(Entity::new(index, generation), now);
            }
        }
    }

    /// As [`clear`](Self::clear), if all entities are its own and in the array.
    fn clear_array(&mut self, now: Stamp) {
        const RUN: usize = 256;
        let mut successors = [Entity::new(0, 1); RUN];
        for start in (0..self.reach()).step_by(RUN).rev() {
            let run = start..self.reach().min(start + RUN);
            if self.slots.near()[run.clone()].iter().all(|slot| slot.generation == 0) {
                continue;
            }
            let first_index = self.slots.base() + start as u32;
            let first_position = *self.free_len.get_mut();
            let mut count = 0;
            for (offset, slot) in self.slots.near_mut(run, now).iter_mut().enumerate().rev() {
                if slot.generation == 0 {
                    continue;
                }
                let entity = Entity::new(first_index + offset as u32, slot.generation);
                let mut position = HELD;
                if let Some(next) = entity.successor() {
                    successors[count] = next;
                    position = first_position + count as u32;
                    count += 1;
                }
                *slot = Slot::vacant(entity.generation(), position);
            }
            let successors = &successors[..count];
            self.free.truncate(first_position as usize);
            self.free.extend_with(count, |number| successors[number], now);
            *self.free_len.get_mut() += count as u32;
        }
        self.alive = 0;
    }

    pub(crate) fn make_room(&mut self, entities: usize) {
        self.slots.reserve(entities.saturating_sub(*self.free_len.get_mut() as usize));
    }

    pub(crate) fn shrink_to_fit(&mut self) {
        self.slots.shrink_to_fit();
        self.free.truncate(*self.free_len.get_mut() as usize);
        self.free.shrink_to_fit();
    }
}
