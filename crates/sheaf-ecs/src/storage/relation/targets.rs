//! Where the targets of a table's rows are stored, worked out once for all the loops that ask.

use super::Links;
use crate::base::entity::{Directories, Entity, Location, TableId};

/// The place of a target that does not exist. No storage has such a table.
const NOWHERE: Location = Location { table: TableId(u32::MAX), row: 0 };

/// The targets of one table's rows in an exclusive relation.
#[derive(Clone, Default)]
pub(crate) struct TargetColumn {
    locations: Vec<Location>,
    /// A summary of each 64 rows.
    blocks: Vec<Block>,
    /// For one block after another, groups of rows whose targets are in one table, as bits. A block
    /// may have several groups for a table.
    groups: Vec<u64>,
}

#[derive(Clone, Copy)]
struct Block {
    /// A bit for each row whose target is not that of the row before.
    changes: u64,
    /// Where the block's part of `groups` starts and ends.
    groups: [u32; 2],
}

impl TargetColumn {
    pub(super) fn fill(&mut self, sources: &[Entity], links: &Links, entities: &Directories) {
        let locate = |source: &Entity| entities.find(links.only_target(*source)?);
        self.locations.clear();
        self.locations.extend(sources.iter().map(|source| locate(source).unwrap_or(NOWHERE)));
        self.blocks.clear();
        self.groups.clear();
        let mut previous = NOWHERE;
        for rows in self.locations.chunks(64) {
            let start = self.groups.len() as u32;
            let mut changes = 0;
            for (bit, location) in rows.iter().enumerate() {
                let differs = (location.table != previous.table) | (location.row != previous.row);
                changes |= u64::from(differs) << bit;
                previous = *location;
            }
            if changes <= 1 {
                self.groups.push(u64::MAX >> (64 - rows.len()));
            } else {
                group_by_table(rows, &mut self.groups);
            }
            self.blocks.push(Block { changes, groups: [start, self.groups.len() as u32] });
        }
    }

    /// Where the target of `row` is. If it has none, the table is one that does not exist.
    #[inline(always)]
    pub(crate) fn location(&self, row: usize) -> Location {
        self.locations[row]
    }

    /// How many rows from `first` on have its target, up to `most`.
    #[inline]
    pub(crate) fn count_siblings(&self, first: usize, most: usize) -> usize {
        let end = first + most;
        let mut row = first + 1;
        while row < end {
            let changes = self.blocks[row / 64].changes >> (row % 64);
            if changes != 0 {
                return end.min(row + changes.trailing_zeros() as usize) - first;
            }
            row = (row | 63) + 1;
        }
        most
    }

    /// The `candidates`, as bits counted from row `first`, whose target `passes`. Neighbours with one
    /// target share a call, and with `by_table` so do all whose targets are in one table.
    #[inline]
    pub(crate) fn retain(
        &self,
        first: usize,
        candidates: u64,
        by_table: bool,
        mut passes: impl FnMut(Location) -> bool,
    ) -> u64 {
        let mut kept = 0;
        let offset = first % 64;
        let mut rest = u128::from(candidates) << offset;
        let mut number = first / 64;
        while rest != 0 {
            let Block { changes, groups: [start, end] } = self.blocks[number];
            let mut groups = self.groups[start as usize..end as usize].iter();
            let mut untested = rest as u64;
            let mut passed = 0;
            while untested != 0 {
                let rows = if by_table {
                    untested & groups.next().expect("every row is in a group")
                } else {
                    let lowest = untested & untested.wrapping_neg();
                    let later = changes & !(lowest | (lowest - 1));
                    untested & (later & later.wrapping_neg()).wrapping_sub(1)
                };
                if rows != 0 {
                    let target = self.locations[number * 64 + rows.trailing_zeros() as usize];
                    let verdict = target.table != NOWHERE.table && passes(target);
                    passed |= rows * u64::from(verdict);
                    untested ^= rows;
                }
            }
            kept |= u128::from(passed) << (64 * (number - first / 64));
            rest >>= 64;
            number += 1;
        }
        (kept >> offset) as u64
    }
}

/// Appends the groups of up to 64 rows. Tables that share a slot end each other's group, which keeps
/// the time linear.
fn group_by_table(rows: &[Location], groups: &mut Vec<u64>) {
    let mut slots = [(NOWHERE.table, 0); 8];
    for (bit, location) in rows.iter().enumerate() {
        let slot = &mut slots[location.table.index() % 8];
        if slot.0 != location.table {
            groups.extend((slot.1 != 0).then_some(slot.1));
            *slot = (location.table, 0);
        }
        slot.1 |= 1 << bit;
    }
    groups.extend(slots.into_iter().map(|(_, rows)| rows).filter(|rows| *rows != 0));
}
