//! Asking a sparse set's index about eight entities at a time, with AVX2.

#![allow(unsafe_code)]

use std::arch::x86_64::*;

use crate::base::entity::Entity;
use crate::base::width::VectorWidth;

/// A bit for each entity, set if `rows` has an entry for it that is not 0. The entry of the index
/// `base` comes first. `None` if this CPU or this array does not suit.
#[inline]
pub(super) fn listed_among(rows: &[u32], base: u32, entities: &[Entity; 64]) -> Option<u64> {
    let suits = VectorWidth::current() == VectorWidth::Avx2
        && (1..=i32::MAX as usize).contains(&rows.len());
    let first = entities[0].index().wrapping_sub(base) as usize;
    let from_first = rows.get(first..).and_then(<[u32]>::first_chunk);
    // SAFETY: this width is chosen only if the CPU has it, and the length was checked.
    suits.then(|| unsafe {
        match from_first {
            // Entities that were spawned together tend to follow one another.
            Some(entries) if are_in_turn(entities) => nonzero_among(entries),
            _ => listed_avx2(rows, base, entities),
        }
    })
}

/// Whether each entity has the index after that of the one before.
#[target_feature(enable = "avx2")]
fn are_in_turn(entities: &[Entity; 64]) -> bool {
    let first = entities[0].to_bits();
    if entities[63].index().wrapping_sub(first as u32) != 63 {
        return false;
    }
    // This has no early exit, so that it is vectorised. An index is the low half of the bits.
    let stray = |(entity, step): (&Entity, u64)| entity.to_bits().wrapping_sub(step) ^ first;
    entities.iter().zip(0..).map(stray).fold(0, |all, one| all | one) as u32 == 0
}

#[target_feature(enable = "avx2")]
fn nonzero_among(entries: &[u32; 64]) -> u64 {
    let mut zeros = 0;
    for (number, eight) in entries.as_chunks::<8>().0.iter().enumerate() {
        // SAFETY: the load is unaligned and covers exactly these eight entries.
        zeros |= zero_bits(unsafe { _mm256_loadu_si256(eight.as_ptr().cast()) }) << (8 * number);
    }
    !zeros
}

/// A bit for each of the eight entries that is 0.
#[inline]
#[target_feature(enable = "avx2")]
fn zero_bits(entries: __m256i) -> u64 {
    let zeros = _mm256_cmpeq_epi32(entries, _mm256_setzero_si256());
    _mm256_movemask_ps(_mm256_castsi256_ps(zeros)) as u64
}

/// # Safety
/// `rows` is not empty, and each of its positions fits an `i32`.
#[target_feature(enable = "avx2")]
unsafe fn listed_avx2(rows: &[u32], base: u32, entities: &[Entity; 64]) -> u64 {
    let last = _mm256_set1_epi32(rows.len() as i32 - 1);
    let steps = _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7);
    let zero = _mm256_setzero_si256();
    let mut absent = 0;
    for (number, eight) in entities.as_chunks::<8>().0.iter().enumerate() {
        let halves = eight.as_ptr().cast::<f32>();
        // SAFETY: the loads are unaligned and cover exactly these eight entities.
        let both = unsafe { [_mm256_loadu_ps(halves), _mm256_loadu_ps(halves.add(8))] };
        // An index is the low half of its entity. The shuffle leaves the middle pairs exchanged.
        let indexes = _mm256_castps_si256(_mm256_shuffle_ps::<0b10_00_10_00>(both[0], both[1]));
        let indexes = _mm256_permute4x64_epi64::<0b11_01_10_00>(indexes);
        let positions = _mm256_sub_epi32(indexes, _mm256_set1_epi32(base as i32));
        let inside = _mm256_cmpeq_epi32(_mm256_min_epu32(positions, last), positions);
        let first = eight[0].index().wrapping_sub(base);
        let in_turn = _mm256_add_epi32(_mm256_set1_epi32(first as i32), steps);
        let follows = _mm256_and_si256(inside, _mm256_cmpeq_epi32(positions, in_turn));
        // SAFETY: only positions inside `rows` are read. A plain load is much quicker than a gather.
        let entries = unsafe {
            if _mm256_movemask_epi8(follows) == -1 {
                _mm256_loadu_si256(rows.as_ptr().add(first as usize).cast())
            } else {
                _mm256_mask_i32gather_epi32::<4>(zero, rows.as_ptr().cast(), positions, inside)
            }
        };
        absent |= zero_bits(entries) << (8 * number);
    }
    !absent
}
