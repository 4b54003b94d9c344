//! The ids that are not alive, as plain lists, and rebuilding a directory from such lists.

#[cfg(feature = "save")]
use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;

use super::{Directory, Entity, Slot};
#[cfg(feature = "save")]
use super::{HELD, Realm, Reserved, Stamp, TableId};

impl Directory {
    /// The ids to hand out next, last first. After them come the lowest unused indexes.
    pub(crate) fn free_list(&self) -> &[Entity] {
        &self.free[..self.free_len.load(Relaxed) as usize]
    }

    /// The used indexes that are neither alive nor free, ascending, with their last generations.
    /// They are retired, reserved by a staged command, away in another world, or that world's own.
    pub(crate) fn withheld(&self) -> Vec<Entity> {
        let free = self.free_list();
        let used = self.slots.base()..self.next_index.load(Relaxed);
        let mut stored = self.slots.indexes();
        let ends = [stored.next(), stored.next_back()];
        if self.alive + free.len() == used.len()
            && ends.iter().flatten().all(|at| used.contains(at))
        {
            return Vec::new();
        }
        let others = self.slots.indexes().filter(|index| !used.contains(index));
        let others = others.filter(|index| self.slots.get(*index) != Slot::default());
        let withheld = used.clone().chain(others).filter_map(|index| {
            let slot = self.slots.get(index);
            let is_free = free.get(slot.row as usize).is_some_and(|id| id.index() == index);
            (slot.generation == 0 && !is_free).then(|| Entity::new(index, slot.table.max(1)))
        });
        let mut withheld: Vec<_> = withheld.collect();
        withheld.sort_unstable_by_key(|entity| entity.index());
        withheld
    }
}

#[cfg(feature = "save")]
impl Directory {
    /// A directory of these ids that hands out `range`, in memory proportional to their number.
    ///
    /// Gives back an id whose index is listed twice, or that can never be in its list.
    pub(crate) fn rebuild(
        range: Range<u32>,
        tables: &[(TableId, &[Entity])],
        free: &[Entity],
        withheld: &[Entity],
        now: Stamp,
    ) -> Result<Self, Entity> {
        let alive = tables.iter().map(|(_, rows)| rows.len()).sum();
        let mut directory = Self { alive, ..Self::for_range(range.clone(), Realm::Simulated) };
        let total = alive + free.len() + withheld.len();
        let reach = (4 * total + 4096).min(range.len());
        let slots = &mut directory.slots;
        let mut own = 0;
        let mut end = range.start;
        slots.clear(now);
        slots.reserve(total);
        // Until a world has despawned or moved an entity, its tables follow one another in the array.
        let mut tables = tables.iter().filter(|(_, rows)| !rows.is_empty()).peekable();
        while let Some(&&(TableId(table), rows)) = tables.peek()
            && let (Some(first), Some(last)) = (rows.first(), rows.last())
            && slots.follows_array(first.index())
            && range.contains(&last.index())
            && first.index() <= last.index()
            && !first.is_transient()
            && Entity::are_consecutive(rows)
        {
            let generation = first.generation();
            let slot = |row: usize| Slot { generation, table, row: row as u32 };
            slots.extend_array(rows.len(), slot, now);
            own += rows.len() as u32;
            end = last.index() + 1;
            tables.next();
        }
        let mut fill = std::convert::identity(
            #[inline(always)]
            |entity: Entity, slot: Slot| {
                let index = entity.index();
                if index == u32::MAX || entity.is_transient() || slots.get(index) != Slot::default()
                {
                    return Err(entity);
                } else if range.contains(&index) {
                    own += 1;
                    end = end.max(index + 1);
                }
                slots.set(index, slot, || reach, now);
                Ok(())
            },
        );
        for &(TableId(table), rows) in tables {
            for (entity, row) in rows.iter().zip(0..) {
                fill(*entity, Slot { generation: entity.generation(), table, row })?;
            }
        }
        for (&entity, position) in free.iter().zip(0..) {
            // Only a world's own indexes are freed, and only once they were used.
            if entity.generation() == 1 || !range.contains(&entity.index()) {
                return Err(entity);
            }
            fill(entity, Slot::vacant(entity.generation() - 1, position))?;
            directory.free.push(entity, now);
        }
        for &entity in withheld {
            fill(entity, Slot::vacant(entity.generation(), HELD))?;
        }
        let gap = || (range.start..end).find(|index| slots.get(*index) == Slot::default());
        let next = if end - range.start == own { None } else { gap() };
        *directory.next_index.get_mut() = next.unwrap_or(end);
        *directory.free_len.get_mut() = free.len() as u32;
        directory.claimed_end = end;
        Ok(directory)
    }

    /// Whether a replica may take `entity`, whatever generations its index has had: its source may
    /// have gone back in time. On a `shared` index, a withheld one may be alive in another world.
    pub(crate) fn can_reissue(&self, entity: Entity, shared: bool) -> bool {
        let index = entity.index();
        let slot = self.slots.get(entity.index());
        if index == u32::MAX || slot.generation != 0 {
            false
        } else if !self.owns(index) {
            true
        } else if slot == Slot::default() {
            index >= self.next_index.load(Relaxed)
        } else if slot.row == HELD {
            !shared || slot.table == u32::MAX
        } else {
            self.free_list().get(slot.row as usize).is_some_and(|id| id.index() == index)
        }
    }

    /// Reserves an id that passed [`can_reissue`](Self::can_reissue), until it is placed.
    pub(crate) fn reissue(&mut self, entity: Entity, now: Stamp) -> Reserved {
        let slot = self.slots.get(entity.index());
        assert!(self.can_reissue(entity, false), "the index of {entity} is in use");
        let id = self.claim(entity, now);
        self.set(entity.index(), Slot::vacant(slot.table, HELD), now);
        id
    }
}

impl Directory {
    /// The ids that [`reserve`](Self::reserve) will give, in order.
    pub(crate) fn upcoming(&self) -> impl Iterator<Item = Entity> {
        let fresh = self.next_index.load(Relaxed)..self.own_range().end;
        let fresh =
            fresh.filter(|at| *at >= self.claimed_end || self.slots.get(*at) == Slot::default());
        self.free_list()
            .iter()
            .rev()
            .copied()
            .chain(fresh.map(|index| Entity::new(index, self.first_generation)))
    }
}
