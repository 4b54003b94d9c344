//! A copy of the ids that are not alive, which decide what a world hands out next.

use std::ops::Range;

use hashbrown::HashMap;

use super::records::{Records, id_bytes, kind};
use crate::base::entity::{Directory, Entity};
use crate::base::memory::Stamp;
use crate::files::baseline::{Mirror, View};

#[derive(Default)]
pub(super) struct IdsMirror {
    free: Mirror<Entity>,
    /// The ids that are not to be handed out, by their indexes.
    withheld: HashMap<u32, Entity>,
    extent: Extent,
    /// What the latest scan found of `withheld` and `extent`.
    scanned: (Vec<(u32, Option<Entity>)>, Extent),
}

/// The indexes that were handed out, and how many the directory's array covers.
type Extent = (Range<u32>, usize);

impl IdsMirror {
    /// Every write with the stamp `seen` or an earlier one is in the copy.
    pub(super) fn scan(&mut self, ids: &Directory, seen: Stamp) {
        self.free.end_scan(false);
        let free = ids.free_list();
        let written = ids.free_written_after(seen).chain(Some(self.free.end()..free.len()));
        for at in self.free.suspects(written, free.len()) {
            self.free.update(at, free.get(at).copied());
        }

        // Reserving an id writes no slot, so one that was never placed shows only in these two ways.
        let used = ids.used();
        let (old, old_reach) = &self.extent;
        let known = if old.start == used.start { old.end.max(used.start) } else { used.start };
        let listed = self.free.pairs(View::Changes).flat_map(|(_, pair)| pair).flatten();
        let reserved = listed.map(|id| id.index()).chain(known.min(used.end)..known.max(used.end));
        let is_upset = ids.reach() < *old_reach || ids.far_written_after(seen);
        let all = is_upset.then(|| self.withheld.keys().copied().chain(ids.far_indexes()));
        let suspects =
            ids.indexes_written_after(seen).chain(reserved).chain(all.into_iter().flatten());
        let edits = suspects.map(|index| (index, ids.withheld_at(index)));
        let mut edits: Vec<_> =
            edits.filter(|(index, id)| self.withheld.get(index) != id.as_ref()).collect();
        edits.sort_unstable();
        edits.dedup();
        self.scanned = (edits, (used, ids.reach()));
    }

    pub(super) fn accept(&mut self) {
        self.free.end_scan(true);
        let edits;
        (edits, self.extent) = std::mem::take(&mut self.scanned);
        for (index, id) in edits {
            match id {
                Some(id) => self.withheld.insert(index, id),
                None => self.withheld.remove(&index),
            };
        }
    }

    /// Adds the old and the new records.
    pub(super) fn describe(&self, view: View, sides: &mut [Records; 2]) {
        let mut add = |kind: u8, number: u32, pair: [Option<&Entity>; 2]| {
            for (side, id) in sides.iter_mut().zip(pair) {
                id.inspect(|id| side.push(&[&[kind], &number.to_be_bytes()], &[&id_bytes(**id)]));
            }
        };
        self.free.pairs(view).for_each(|(at, pair)| add(kind::FREE, at as u32, pair));
        match view {
            View::Whole => {
                self.withheld.iter().for_each(|(at, id)| add(kind::WITHHELD, *at, [None, Some(id)]))
            }
            View::Changes => self.scanned.0.iter().for_each(|(at, id)| {
                add(kind::WITHHELD, *at, [self.withheld.get(at), id.as_ref()])
            }),
        }
    }
}
