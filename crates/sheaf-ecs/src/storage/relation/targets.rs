//! Where the targets of a table's rows are stored, worked out once for all the loops that ask.

use super::Links;
use crate::base::entity::{Directories, Entity, Location, TableId};

/// The place of a target that does not exist. No storage has such a table.
const NOWHERE: Location = Location { table: TableId(u32::MAX), row: 0 };
/// A set of the targets' tables is one word.
const MOST_GROUPS: usize = 64;

/// The targets of one table's rows in an exclusive relation. Masks have a word for each 64 rows.
#[derive(Clone, Default)]
pub(crate) struct TargetColumn {
    locations: Vec<Location>,
    /// The mask of the rows whose target is not that of the row before.
    changes: Vec<u64>,
    /// The rows by the table of their target; `None` if there are too many such tables.
    groups: Option<Vec<Group>>,
}

#[derive(Clone)]
struct Group {
    /// Where one of its targets is.
    sample: Location,
    rows: Vec<u64>,
}

impl TargetColumn {
    pub(super) fn fill(&mut self, sources: &[Entity], links: &Links, entities: &Directories) {
        self.locations.resize(sources.len(), NOWHERE);
        locate_targets(sources, links, entities, &mut self.locations);
        let mut previous = NOWHERE;
        self.changes.clear();
        self.changes.extend(self.locations.chunks(64).map(|block| {
            let key = |at: &Location| u64::from(at.row) << 32 | u64::from(at.table.0);
            let changes = block.iter().fold(0_u64, |changes, location| {
                let differs = key(location) != key(&previous);
                previous = *location;
                changes << 1 | u64::from(differs)
            });
            changes.reverse_bits() >> (64 - block.len())
        }));
        self.groups = self.group();
    }

    fn group(&self) -> Option<Vec<Group>> {
        let mut groups: Vec<Group> = Vec::new();
        let mut add = |block: usize, (sample, rows): (Location, u64)| {
            if sample.table != NOWHERE.table {
                let position =
                    groups.iter().take_while(|one| one.sample.table != sample.table).count();
                if position == groups.len() && position < MOST_GROUPS {
                    groups.push(Group { sample, rows: vec![0; self.changes.len() + 1] });
                }
                groups.get_mut(position)?.rows[block] |= rows;
            }
            Some(())
        };
        for (block, locations) in self.locations.chunks(64).enumerate() {
            if self.changes[block] <= 1 {
                add(block, (locations[0], u64::MAX >> (64 - locations.len())))?;
                continue;
            }
            // Rows gather by the low bits of their target's table, which spares most a search.
            let mut gathered = [(NOWHERE, 0); 8];
            for (bit, location) in locations.iter().enumerate() {
                let slot = &mut gathered[location.table.index() % 8];
                if slot.0.table != location.table {
                    add(block, std::mem::replace(slot, (*location, 0)))?;
                }
                slot.1 |= 1 << bit;
            }
            gathered.into_iter().try_for_each(|slot| add(block, slot))?;
        }
        Some(groups)
    }

    /// The tables that the targets are in, unless they are many.
    pub(super) fn tables(&self) -> Option<impl Iterator<Item = TableId>> {
        Some(self.groups.as_ref()?.iter().map(|group| group.sample.table))
    }

    /// The set of those [`tables`](Self::tables) in which one target `passes`.
    pub(crate) fn tables_where(&self, passes: &mut dyn FnMut(Location) -> bool) -> Option<u64> {
        let groups = self.groups.as_ref()?.iter().rev();
        Some(groups.fold(0, |tables, group| tables << 1 | u64::from(passes(group.sample))))
    }

    /// A bit for each of the 64 rows from `first` on, which is set if its target is in one of the
    /// `tables` that [`tables_where`](Self::tables_where) gave.
    #[inline]
    pub(crate) fn leading_to(&self, mut tables: u64, first: usize) -> u64 {
        let groups = self.groups.as_deref().unwrap_or_default();
        let mut rows = 0;
        while tables != 0 {
            let words = &groups[tables.trailing_zeros() as usize].rows[first / 64..][..2];
            rows |= u128::from(words[1]) << 64 | u128::from(words[0]);
            tables &= tables - 1;
        }
        (rows >> (first % 64)) as u64
    }

    /// Where the target of each row is. If it has none, the table is one that does not exist.
    #[inline(always)]
    pub(crate) fn locations(&self) -> &[Location] {
        &self.locations
    }

    /// How many rows from `first` on have its target, up to `most`.
    #[inline]
    pub(crate) fn count_siblings(&self, first: usize, most: usize) -> usize {
        let later = self.changes[first / 64] >> (first % 64) >> 1;
        if later != 0 {
            return most.min(1 + later.trailing_zeros() as usize);
        }
        let blocks = &self.changes[..(first + most).div_ceil(64)];
        let block = (first / 64 + 1..blocks.len()).find(|block| blocks[*block] != 0);
        let row = |block: usize| block * 64 + blocks[block].trailing_zeros() as usize;
        block.map_or(most, |block| most.min(row(block) - first))
    }

    /// The `candidates`, as bits counted from row `first`, whose target `passes`. Neighbours with one
    /// target share a call.
    #[inline]
    pub(crate) fn retain(
        &self,
        first: usize,
        mut candidates: u64,
        mut passes: impl FnMut(Location) -> bool,
    ) -> u64 {
        let word = |block: usize| u128::from(self.changes.get(block).copied().unwrap_or(0));
        let changes = ((word(first / 64 + 1) << 64 | word(first / 64)) >> (first % 64)) as u64;
        let mut kept = 0;
        while candidates != 0 {
            let target = self.locations[first + candidates.trailing_zeros() as usize];
            let later = changes & !(candidates ^ (candidates - 1));
            let rows = candidates & later.wrapping_sub(1) & !later;
            kept |= rows * u64::from(target.table != NOWHERE.table && passes(target));
            candidates ^= rows;
        }
        kept
    }
}

/// As arguments, the slices are known not to overlap what the loop reads.
#[inline(never)]
fn locate_targets(sources: &[Entity], links: &Links, entities: &Directories, all: &mut [Location]) {
    let near = entities.simulated.near_slots();
    let locate = |target| near.find(target).or_else(|| entities.find(target));
    for (location, source) in all.iter_mut().zip(sources) {
        *location = links.only_target(*source).and_then(locate).unwrap_or(NOWHERE);
    }
}
