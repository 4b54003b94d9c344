//! Comparing many ticks with one, a bit for each. Ticks never reach the sign bit.

use crate::base::memory::Tick;
use crate::storage::GROUP;

/// A bit for each of `ticks` that is later than `since`.
#[inline]
pub(super) fn later_than(ticks: &[Tick; 64], since: Tick) -> u64 {
    #[cfg(target_arch = "x86_64")]
    if super::VectorWidth::current() == super::VectorWidth::Avx2 {
        // SAFETY: that width is chosen only if the CPU has it.
        return unsafe { x86::later_than(ticks, since) };
    }
    let groups = ticks.as_chunks().0.iter().rev();
    groups.fold(0, |bits, group| bits << GROUP | later_in_group(group, since))
}

/// As [`later_than`], for one group.
#[inline(always)]
pub(super) fn later_in_group(ticks: &[Tick; GROUP], since: Tick) -> u64 {
    cfg_select! {
        // SAFETY: the target has the feature.
        all(target_arch = "x86_64", target_feature = "sse2") => unsafe {
            x86::later_in_group(ticks, since)
        },
        _ => ticks.iter().rev().fold(0, |bits, tick| bits << 1 | u64::from(*tick > since)),
    }
}

#[cfg(target_arch = "x86_64")]
mod x86 {
    use std::arch::x86_64::*;

    use super::{GROUP, Tick};

    #[target_feature(enable = "avx2")]
    pub(super) fn later_than(ticks: &[Tick; 64], since: Tick) -> u64 {
        let since = _mm256_set1_epi64x(since.0 as i64);
        let mut bits = 0;
        for (index, four) in ticks.as_chunks::<4>().0.iter().enumerate() {
            // SAFETY: the load is unaligned and covers exactly these four ticks.
            let four = unsafe { _mm256_loadu_si256(four.as_ptr().cast()) };
            let later = _mm256_castsi256_pd(_mm256_cmpgt_epi64(four, since));
            bits |= (_mm256_movemask_pd(later) as u64) << (4 * index);
        }
        bits
    }

    /// SSE2 cannot compare 64-bit numbers, so this gathers the signs of their differences.
    #[inline]
    #[target_feature(enable = "sse2")]
    pub(super) fn later_in_group(ticks: &[Tick; GROUP], since: Tick) -> u64 {
        let since = _mm_set1_epi64x(since.0 as i64);
        let pair = |at: usize| {
            // SAFETY: the load is unaligned and covers exactly these two ticks.
            _mm_sub_epi64(since, unsafe { _mm_loadu_si128(ticks[at..at + 2].as_ptr().cast()) })
        };
        // Narrowing saturates, and so keeps the signs.
        let (low, high) = (_mm_packs_epi32(pair(0), pair(2)), _mm_packs_epi32(pair(4), pair(6)));
        _mm_movemask_epi8(_mm_packs_epi16(_mm_packs_epi32(low, high), _mm_setzero_si128())) as u64
    }
}

#[test]
fn ticks_compare_rightly_however_far_apart() {
    let edges = [0, 1, 1 << 15, 1 << 31, (1 << 32) - 1, 1 << 32, 1 << 47, (1 << 63) - 1].map(Tick);
    let ticks: [Tick; 64] = std::array::from_fn(|at| edges[(at + at / 8) % 8]);
    for since in edges {
        let expected: u64 = (0..64).map(|at| u64::from(ticks[at] > since) << at).sum();
        assert_eq!(later_than(&ticks, since), expected);
        for (group, bits) in ticks.as_chunks().0.iter().zip(expected.to_le_bytes()) {
            assert_eq!(later_in_group(group, since), u64::from(bits));
        }
    }
}
