//! The steps that the compiler does not vectorise, written with AVX2: asking a sparse set's index about
//! eight entities at a time, and picking the points in a ball.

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
        let indexes = indexes_of(eight);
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

#[inline]
#[target_feature(enable = "avx2")]
fn indexes_of(eight: &[Entity; 8]) -> __m256i {
    let halves = eight.as_ptr().cast::<f32>();
    // SAFETY: the loads are unaligned and cover exactly these eight entities.
    let both = unsafe { [_mm256_loadu_ps(halves), _mm256_loadu_ps(halves.add(8))] };
    // An index is the low half of its entity. The shuffle leaves the middle pairs exchanged.
    let indexes = _mm256_castps_si256(_mm256_shuffle_ps::<0b10_00_10_00>(both[0], both[1]));
    _mm256_permute4x64_epi64::<0b11_01_10_00>(indexes)
}

/// What a spatial index searches with.
#[cfg(feature = "space")]
#[allow(missing_debug_implementations, reason = "no part of the API")]
pub(crate) mod balls {
    use std::marker::PhantomData;
    use std::mem::MaybeUninit;

    use super::*;

    /// Proof that the CPU has AVX2, and that Sheaf may use it.
    #[derive(Clone, Copy)]
    pub struct Avx2(());

    impl Avx2 {
        #[inline(always)]
        pub(crate) fn current() -> Option<Self> {
            (VectorWidth::current() == VectorWidth::Avx2).then_some(Self(()))
        }

        /// Calls `work`, compiled for AVX2. It and all that it calls must be `#[inline(always)]`.
        #[inline(always)]
        pub(crate) fn run<T>(self, work: impl FnOnce() -> T) -> T {
            #[target_feature(enable = "avx2")]
            fn wide<T>(work: impl FnOnce() -> T) -> T {
                work()
            }
            // SAFETY: `self` shows that the CPU has AVX2.
            unsafe { wide(work) }
        }
    }

    /// A ball to test points against, in a space of three dimensions or of the first two.
    #[derive(Clone, Copy)]
    pub struct Probe<F> {
        pub(crate) centre: [F; 3],
        pub(crate) radius: F,
        /// The size at which each axis wraps.
        pub(crate) periods: [F; 3],
    }

    /// A float of which eight points can be tested at once. Each method gives a bit for each point.
    pub trait Wide: Copy {
        /// Whether the square of its straight distance is at most that of the radius.
        fn in_ball(_: Avx2, probe: &Probe<Self>, axes: &[&[Self; 8]]) -> u8;

        /// As [`in_ball`](Self::in_ball), by the shortest way and for the sum of both radii. The way must
        /// also be no longer than that sum along any axis.
        fn touches(_: Avx2, probe: &Probe<Self>, axes: &[&[Self; 8]], radii: &[Self; 8]) -> u8;
    }

    macro_rules! wide_floats {
        ($float:ty, $lanes:literal: $splat:ident $load:ident $add:ident $sub:ident $mul:ident
        $min:ident $and:ident $and_not:ident $compare:ident $bits:ident) => {
            impl Wide for $float {
                #[inline(always)]
                fn in_ball(_: Avx2, probe: &Probe<Self>, axes: &[&[Self; 8]]) -> u8 {
                    let mut bits = 0;
                    for first in (0..8 / $lanes).map(|part| part * $lanes) {
                        // SAFETY: the CPU has AVX2, and each load is within its eight values.
                        unsafe {
                            let mut square = $splat(-0.0);
                            for (values, centre) in axes.iter().zip(probe.centre) {
                                let offset =
                                    $sub($load(values.as_ptr().add(first)), $splat(centre));
                                square = $add(square, $mul(offset, offset));
                            }
                            let limit = $splat(probe.radius * probe.radius);
                            bits |= $bits($compare::<_CMP_LE_OQ>(square, limit)) << first;
                        }
                    }
                    bits as u8
                }

                #[inline(always)]
                fn touches(
                    _: Avx2,
                    probe: &Probe<Self>,
                    axes: &[&[Self; 8]],
                    radii: &[Self; 8],
                ) -> u8 {
                    let mut bits = 0;
                    for first in (0..8 / $lanes).map(|part| part * $lanes) {
                        // SAFETY: the CPU has AVX2, and each load is within its eight values.
                        unsafe {
                            let reach =
                                $add($splat(probe.radius), $load(radii.as_ptr().add(first)));
                            let mut square = $splat(-0.0);
                            let mut passed = $splat(-0.0);
                            for (axis, values) in axes.iter().enumerate() {
                                let values = $load(values.as_ptr().add(first));
                                let direct = $and_not(
                                    $splat(-0.0),
                                    $sub(values, $splat(probe.centre[axis])),
                                );
                                // If either is NaN, this gives the second.
                                let gap = $min($sub($splat(probe.periods[axis]), direct), direct);
                                square = $add(square, $mul(gap, gap));
                                passed = $and(passed, $compare::<_CMP_LE_OQ>(gap, reach));
                            }
                            passed =
                                $and(passed, $compare::<_CMP_LE_OQ>(square, $mul(reach, reach)));
                            bits |= $bits(passed) << first;
                        }
                    }
                    bits as u8
                }
            }
        };
    }

    wide_floats!(f32, 8: _mm256_set1_ps _mm256_loadu_ps _mm256_add_ps _mm256_sub_ps _mm256_mul_ps
    _mm256_min_ps _mm256_and_ps _mm256_andnot_ps _mm256_cmp_ps _mm256_movemask_ps);
    wide_floats!(f64, 4: _mm256_set1_pd _mm256_loadu_pd _mm256_add_pd _mm256_sub_pd _mm256_mul_pd
    _mm256_min_pd _mm256_and_pd _mm256_andnot_pd _mm256_cmp_pd _mm256_movemask_pd);

    /// The most entities that [`Picks`] holds. A position among them takes seven bits.
    const MOST_PICKS: usize = 128;

    /// For each set of eight lanes, their numbers, and how many they are.
    static SET_LANES: ([[u8; 8]; 256], [u8; 256]) = {
        let mut lanes = [[0; 8]; 256];
        let mut counts = [0; 256];
        let mut bit = 0;
        while bit < 256 * 8 {
            let set = bit / 8;
            if set >> (bit % 8) & 1 != 0 {
                lanes[set][counts[set] as usize] = (bit % 8) as u8;
                counts[set] += 1;
            }
            bit += 1;
        }
        (lanes, counts)
    };

    /// Numbers that stand for entities, to be sorted by the entities' indexes with no branch. Only the
    /// highest bit of an index and the lowest 24 may differ, and bit 24 must be clear.
    pub(crate) struct Picks<'a> {
        /// How many were added. That many entries of both lists are initialised, up to `MOST_PICKS`.
        len: usize,
        numbers: *mut u32,
        indexes: *mut u32,
        room: PhantomData<&'a mut PickRoom>,
    }

    /// The memory of [`Picks`]. Whole vectors are stored, so each list has some to spare.
    pub(crate) type PickRoom = MaybeUninit<[[u32; MOST_PICKS + 16]; 2]>;

    impl<'a> Picks<'a> {
        #[inline(always)]
        pub(crate) fn new(_: Avx2, room: &'a mut PickRoom) -> Self {
            let numbers = room.as_mut_ptr().cast::<u32>();
            Self {
                len: 0,
                numbers,
                indexes: numbers.wrapping_add(MOST_PICKS + 16),
                room: PhantomData,
            }
        }

        #[inline(always)]
        pub(crate) fn has_overflowed(&self) -> bool {
            self.len > MOST_PICKS
        }

        #[inline(always)]
        pub(crate) fn add_if(&mut self, is_picked: bool, number: u32, entity: Entity) {
            let end = self.len.min(MOST_PICKS);
            // SAFETY: both lists have room past `MOST_PICKS`.
            unsafe {
                self.numbers.add(end).write(number);
                self.indexes.add(end).write(entity.index());
            }
            self.len += usize::from(is_picked);
        }

        /// Adds the entities whose bit is set, which are numbered from `first` on.
        #[inline(always)]
        pub(crate) fn add(&mut self, bits: u8, first: u32, entities: &[Entity; 8]) {
            let end = self.len.min(MOST_PICKS);
            // SAFETY: `new` had proof of AVX2. The loads cover exactly their arrays, and both lists have
            // room for a vector past `MOST_PICKS`.
            unsafe {
                let lanes = _mm256_cvtepu8_epi32(_mm_loadl_epi64(
                    SET_LANES.0[bits as usize].as_ptr().cast(),
                ));
                let numbers = _mm256_add_epi32(lanes, _mm256_set1_epi32(first as i32));
                let indexes = _mm256_permutevar8x32_epi32(indexes_of(entities), lanes);
                _mm256_storeu_si256(self.numbers.add(end).cast(), numbers);
                _mm256_storeu_si256(self.indexes.add(end).cast(), indexes);
            }
            self.len += usize::from(SET_LANES.1[bits as usize]);
        }

        /// Puts the numbers in order into `few` if they fit, and else into `many`, and returns how many
        /// they are. It does nothing if it [has overflowed](Self::has_overflowed).
        #[inline(always)]
        pub(crate) fn sort_into(self, few: &mut [u32; 32], many: &mut Vec<u32>) -> Option<usize> {
            let len = self.len;
            if self.has_overflowed() {
                return None;
            }
            if len > few.len() {
                many.resize(len, 0);
            }
            // SAFETY: `new` had proof of AVX2. Each list is padded as far as it is read, within its room.
            // Up to 32 numbers go to `few`, and more to `many`, which has room for them.
            unsafe {
                let out = few.as_mut_ptr();
                let pad =
                    |list: *mut u32, at| list.add(at).cast::<[u32; 16]>().write([u32::MAX; 16]);
                pad(self.indexes, len);
                if len <= 16 {
                    pad(self.numbers, len);
                    let mut keys = [self.keys(0), self.keys(8)];
                    sort_keys(&mut keys);
                    let low = _mm256_loadu_ps(self.numbers.cast());
                    let high = _mm256_loadu_ps(self.numbers.add(8).cast());
                    for (half, keys) in keys.into_iter().enumerate() {
                        let is_high = _mm256_castsi256_ps(_mm256_slli_epi32::<28>(keys));
                        let low = _mm256_permutevar8x32_ps(low, keys);
                        let high = _mm256_permutevar8x32_ps(high, keys);
                        _mm256_storeu_ps(
                            out.add(8 * half).cast(),
                            _mm256_blendv_ps(low, high, is_high),
                        );
                    }
                } else if len <= 32 {
                    self.sort_more::<4>(out);
                } else if len <= 64 {
                    self.sort_more::<8>(many.as_mut_ptr());
                } else {
                    self.sort_more::<16>(many.as_mut_ptr());
                }
            }
            Some(len)
        }

        /// # Safety
        /// There are at most `8 * N` picks, `out` has room for them, and a vector of padding follows.
        #[inline(never)]
        #[target_feature(enable = "avx2")]
        unsafe fn sort_more<const N: usize>(self, out: *mut u32) {
            // SAFETY: padding sorts last, so the first keys have the positions of the picks.
            unsafe {
                let mut keys = [_mm256_set1_epi32(-1); N];
                for (vector, keys) in keys.iter_mut().enumerate().take(self.len.div_ceil(8)) {
                    *keys = self.keys(8 * vector);
                }
                sort_keys(&mut keys);
                let keys = std::slice::from_raw_parts(keys.as_ptr().cast::<u32>(), self.len);
                for (rank, key) in keys.iter().enumerate() {
                    out.add(rank).write(self.numbers.add(*key as usize % MOST_PICKS).read());
                }
            }
        }

        /// For eight picks, the bits of the index that count, followed by the pick's position.
        ///
        /// # Safety
        /// Their indexes are initialised.
        #[inline(always)]
        unsafe fn keys(&self, first: usize) -> __m256i {
            // SAFETY: `new` had proof of AVX2, and the eight indexes are initialised.
            unsafe {
                let indexes = _mm256_loadu_si256(self.indexes.add(first).cast());
                let highest = _mm256_and_si256(indexes, _mm256_set1_epi32(i32::MIN));
                let lanes = _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7);
                let positions = _mm256_add_epi32(lanes, _mm256_set1_epi32(first as i32));
                _mm256_or_si256(
                    _mm256_slli_epi32::<7>(indexes),
                    _mm256_or_si256(highest, positions),
                )
            }
        }
    }

    /// Sorts unsigned keys with a bitonic network. `N` is a power of two.
    #[inline]
    #[target_feature(enable = "avx2")]
    fn sort_keys<const N: usize>(keys: &mut [__m256i; N]) {
        /// Compares each key with its partner. The lanes of `UPPER` take the greater.
        #[inline]
        #[target_feature(enable = "avx2")]
        fn order<const UPPER: i32>(keys: __m256i, partners: __m256i) -> __m256i {
            _mm256_blend_epi32::<UPPER>(
                _mm256_min_epu32(keys, partners),
                _mm256_max_epu32(keys, partners),
            )
        }
        let reversed =
            |keys| _mm256_permutevar8x32_epi32(keys, _mm256_setr_epi32(7, 6, 5, 4, 3, 2, 1, 0));
        let by_ones =
            |keys| order::<0b1010_1010>(keys, _mm256_shuffle_epi32::<0b10_11_00_01>(keys));
        let by_twos =
            |keys| order::<0b1100_1100>(keys, _mm256_shuffle_epi32::<0b01_00_11_10>(keys));
        let by_fours =
            |keys| order::<0b1111_0000>(keys, _mm256_permute4x64_epi64::<0b01_00_11_10>(keys));
        for keys in &mut *keys {
            let twos = by_ones(*keys);
            let fours =
                by_ones(order::<0b1100_1100>(twos, _mm256_shuffle_epi32::<0b00_01_10_11>(twos)));
            *keys = by_ones(by_twos(order::<0b1111_0000>(fours, reversed(fours))));
        }
        for level in 0..N.ilog2() {
            // Each two sorted runs are merged: first with one of them reversed, then by ever shorter steps.
            let run = 1 << level;
            for low in (0..N).filter(|low| low & run == 0) {
                let high = low ^ (2 * run - 1);
                let partners = reversed(keys[high]);
                keys[high] = reversed(_mm256_max_epu32(keys[low], partners));
                keys[low] = _mm256_min_epu32(keys[low], partners);
            }
            for step in (0..level).rev().map(|level| 1 << level) {
                for low in (0..N).filter(|low| low & step == 0) {
                    let partners = keys[low | step];
                    keys[low | step] = _mm256_max_epu32(keys[low], partners);
                    keys[low] = _mm256_min_epu32(keys[low], partners);
                }
            }
            for keys in &mut *keys {
                *keys = by_ones(by_twos(by_fours(*keys)));
            }
        }
    }
}
