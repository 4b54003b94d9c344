//! Spawning many instances of a prefab that is one entity, a column at a time.

use crate::base::memory::FirstPanic;
use crate::model::recipe::Recipe;
use crate::storage::bundle::{Bundle, EdgeId, Typed};
use crate::world::{Ids, ROUND_ROWS, TRUSTED_HINT, World, next_id};

/// The overrides of one round wait in a buffer of at most this many bytes, or one row.
const ROUND_BYTES: usize = 16 << 10;

impl World {
    /// Leaves the observers' commands for [`settle`](Self::settle).
    #[inline]
    pub(super) fn spawn_plain_batch<B: Bundle>(
        &mut self,
        recipe: &Recipe,
        overrides: impl Iterator<Item = B>,
        ids: &mut Ids,
    ) {
        let expected = overrides.size_hint().0.min(TRUSTED_HINT);
        let (mut overrides, state) = (overrides.peekable(), self.states.spawn_tag());
        let Some(first) = overrides.peek() else { return };
        let edge = self.spawn_edge(first, Some(recipe), state);
        self.make_room(edge, expected);
        if self.supplies_in_bulk::<B>(edge) {
            // SAFETY: the edge was planned for a `B`, and serves.
            return unsafe { self.spawn_in_rounds(edge, overrides, ids) };
        }
        for bundle in overrides {
            let edge = self.spawn_edge(&bundle, Some(recipe), state);
            // SAFETY: the edge was planned for this bundle.
            ids.push(unsafe { self.place(edge, next_id, Typed(bundle)) });
        }
    }

    /// # Safety
    /// The edge spawns a `B`, and [supplies in bulk](Self::supplies_in_bulk).
    #[inline]
    unsafe fn spawn_in_rounds<B: Bundle>(
        &mut self,
        edge: EdgeId,
        mut overrides: impl Iterator<Item = B>,
        ids: &mut Ids,
    ) {
        let rows = (ROUND_BYTES / size_of::<B>().max(1)).clamp(1, ROUND_ROWS);
        let (mut round, mut panic) = (Vec::new(), FirstPanic::default());
        let mut is_last = false;
        while !is_last {
            panic.catch(|| round.extend(overrides.by_ref().take(rows)));
            is_last = round.len() < rows;
            let bundles = round.drain(..).map(|bundle| (None, bundle));
            // SAFETY: the caller's promise, and draining runs no user code.
            ids.extend(unsafe { self.place_supplied(edge, bundles.len(), bundles) });
        }
        panic.resume();
    }
}
