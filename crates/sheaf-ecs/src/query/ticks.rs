//! Testing the ticks of one tracked column, up to 64 rows at a time.

use std::sync::atomic::Ordering::Relaxed;

use crate::base::entity::Entity;
use crate::base::memory::Tick;
use crate::storage::bundle::Window;
use crate::storage::{GROUP, Revised, Ticks};

/// Which of a row's two ticks a change filter reads. The value is its position in [`Revised`].
#[derive(Clone, Copy, Debug)]
pub(crate) enum TickKind {
    Added,
    Changed,
}

/// A change filter, pointed at one tracked column.
///
/// Its methods need a storage whose structure has not changed since the pointers were taken. Unless
/// the column is sparse, it is of the table whose rows they are given.
#[derive(Clone, Copy)]
pub(super) struct TickTest {
    pub(super) kind: TickKind,
    pub(super) lanes: Ticks,
    /// The start of the lane of changed ticks, which a cursor has at hand.
    pub(super) changed: *const Tick,
    pub(super) is_sparse: bool,
    /// The rows that restores changed. It is null unless a presentation schedule has yet to see
    /// them.
    pub(super) revised: *const Revised,
}

impl TickTest {
    /// The `candidates` whose tick is after the window's `since`.
    ///
    /// # Safety
    /// Every candidate has the component, and nothing is writing its ticks. `lane_row` gives the
    /// row of the column for a candidate's entity and table row.
    #[inline(always)]
    pub(super) unsafe fn select(
        self,
        window: Window,
        candidates: u64,
        lane_row: impl Fn(Entity, usize) -> usize,
    ) -> u64 {
        if candidates == 0 {
            return 0;
        }
        precondition!(!self.changed.is_null(), "a column that has a candidate has tick lanes");
        // SAFETY: only the candidates' ticks are read, which are initialised and not being written.
        // The revisions change only while the storage is borrowed mutably.
        unsafe {
            let ticks = match self.kind {
                TickKind::Added => self.lanes.added().cast_const(),
                TickKind::Changed => self.changed,
            };
            if let Some(revised) = self.revised.as_ref() {
                std::hint::cold_path();
                return window.retain(candidates, |row, entity| {
                    let own = ticks.add(lane_row(entity, row)).read();
                    own.max(revised.get(entity.index())[self.kind as usize]) > window.since
                });
            }
            if !self.is_sparse && candidates == u64::MAX {
                return mask_after(&*ticks.add(window.first).cast(), window.since);
            }
            if !self.is_sparse && candidates == (1 << GROUP) - 1 {
                return group_mask_after(&*ticks.add(window.first).cast(), window.since);
            }
            let passes = |row, entity| ticks.add(lane_row(entity, row)).read() > window.since;
            window.retain(candidates, passes)
        }
    }

    /// Whether the highest ticks of chunks and groups speak for the table's rows.
    #[inline(always)]
    fn can_skip(self) -> bool {
        !self.is_sparse && self.revised.is_null()
    }

    /// Whether no row of the chunk that holds `row` can pass.
    ///
    /// # Safety
    /// `row` is in the table.
    #[inline(always)]
    pub(super) unsafe fn is_quiet(self, row: usize, since: Tick) -> bool {
        // SAFETY: a tracked column of a table has a highest tick for the chunk of each row.
        self.can_skip() && unsafe { self.lanes.highest(row) }.load(Relaxed) <= since.0
    }

    /// A bit for each of the 64 groups that start at `row`, which is clear only if none of the
    /// group's rows can pass.
    ///
    /// # Safety
    /// Those groups are in the table, and nothing is writing their ticks.
    #[inline(always)]
    pub(super) unsafe fn active_groups(self, row: usize, since: Tick) -> u64 {
        if !self.can_skip() {
            return u64::MAX;
        }
        precondition!(row.is_multiple_of(GROUP), "the row starts a group");
        // SAFETY: each group has a mark, which is only written along with one of its rows' ticks,
        // so these marks can be read as plain numbers.
        mask_after(unsafe { &*self.lanes.group_marks(row).cast() }, since)
    }
}

/// A bit for each of `ticks` that is after `since`. Ticks never reach the sign bit.
#[inline]
pub(super) fn mask_after(ticks: &[Tick; 64], since: Tick) -> u64 {
    #[cfg(target_arch = "x86_64")]
    if super::VectorWidth::current() == super::VectorWidth::Avx2 {
        // SAFETY: this width is chosen only if the CPU has it.
        return unsafe { x86::mask_after(ticks, since) };
    }
    let groups = ticks.as_chunks().0.iter().rev();
    groups.fold(0, |bits, group| bits << GROUP | group_mask_after(group, since))
}

/// As [`mask_after`], for one group.
#[inline(always)]
pub(super) fn group_mask_after(ticks: &[Tick; GROUP], since: Tick) -> u64 {
    cfg_select! {
        // SAFETY: the program is compiled for CPUs that have SSE2.
        all(target_arch = "x86_64", target_feature = "sse2") => unsafe {
            x86::group_mask_after(ticks, since)
        },
        _ => ticks.iter().rev().fold(0, |bits, tick| bits << 1 | u64::from(*tick > since)),
    }
}

#[cfg(target_arch = "x86_64")]
mod x86 {
    use std::arch::x86_64::*;

    use super::{GROUP, Tick};

    #[target_feature(enable = "avx2")]
    pub(super) fn mask_after(ticks: &[Tick; 64], since: Tick) -> u64 {
        let since = _mm256_set1_epi64x(since.0 as i64);
        let mut bits = 0;
        for (index, four) in ticks.as_chunks::<4>().0.iter().enumerate() {
            // SAFETY: the load is unaligned and covers exactly these four ticks.
            let four = unsafe { _mm256_loadu_si256(four.as_ptr().cast()) };
            let after = _mm256_castsi256_pd(_mm256_cmpgt_epi64(four, since));
            bits |= (_mm256_movemask_pd(after) as u64) << (4 * index);
        }
        bits
    }

    /// SSE2 cannot compare 64-bit numbers, so this gathers the signs of their differences.
    #[inline]
    #[target_feature(enable = "sse2")]
    pub(super) fn group_mask_after(ticks: &[Tick; GROUP], since: Tick) -> u64 {
        let since = _mm_set1_epi64x(since.0 as i64);
        let pair = |at: usize| {
            // SAFETY: the load is unaligned and covers exactly these two ticks.
            _mm_sub_epi64(since, unsafe { _mm_loadu_si128(ticks[at..at + 2].as_ptr().cast()) })
        };
        // Narrowing saturates, and so keeps the signs.
        let low = _mm_packs_epi32(pair(0), pair(2));
        let high = _mm_packs_epi32(pair(4), pair(6));
        _mm_movemask_epi8(_mm_packs_epi16(_mm_packs_epi32(low, high), _mm_setzero_si128())) as u64
    }
}

#[test]
fn ticks_compare_rightly_however_far_apart() {
    let edges = [0, 1, 1 << 15, 1 << 31, (1 << 32) - 1, 1 << 32, 1 << 47, (1 << 63) - 1].map(Tick);
    let ticks: [Tick; 64] = std::array::from_fn(|at| edges[(at + at / 8) % 8]);
    for since in edges {
        let expected: u64 = (0..64).map(|at| u64::from(ticks[at] > since) << at).sum();
        assert_eq!(mask_after(&ticks, since), expected);
        for (group, bits) in ticks.as_chunks().0.iter().zip(expected.to_le_bytes()) {
            assert_eq!(group_mask_after(group, since), u64::from(bits));
        }
    }
}
