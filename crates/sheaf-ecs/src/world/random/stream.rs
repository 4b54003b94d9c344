//! The generator behind all of Sheaf's random numbers: SplitMix64, by Steele, Lea and Flood.

use std::convert::Infallible;

use rand::rand_core::utils::fill_bytes_via_next_word;
use rand::{SeedableRng, TryRng};

/// What the state grows by for each number. It is 2^64 over the golden ratio, made odd.
const STRIDE: u64 = 0x9E37_79B9_7F4A_7C15;

/// A generator that has all of [`rand`]'s methods. [`Random::stream`](super::Random::stream) gives one.
///
/// It is SplitMix64, and is not for cryptography. It is [`Data`](crate::Data), so a component can
/// keep one from step to step.
#[derive(crate::Data, Clone, Debug, PartialEq, Eq)]
pub struct RandomStream {
    state: u64,
}

impl RandomStream {
    /// The generator with this state.
    #[inline]
    pub const fn new(state: u64) -> Self {
        Self { state }
    }
}

/// The number that SplitMix64 gives from `state` after `skipped` others. It also serves to derive a
/// state from a key and a word.
#[inline]
pub(super) const fn number_at(state: u64, skipped: u64) -> u64 {
    scramble(state.wrapping_add(STRIDE.wrapping_mul(skipped.wrapping_add(1))))
}

/// SplitMix64's output function. It is one-to-one, and leaves 0 as it is.
#[inline]
pub(super) const fn scramble(mut bits: u64) -> u64 {
    bits = (bits ^ (bits >> 30)).wrapping_mul(0xBF58_476D_1CE4_E5B9);
    bits = (bits ^ (bits >> 27)).wrapping_mul(0x94D0_49BB_1331_11EB);
    bits ^ (bits >> 31)
}

impl TryRng for RandomStream {
    type Error = Infallible;

    #[inline]
    fn try_next_u32(&mut self) -> Result<u32, Infallible> {
        Ok((self.try_next_u64()? >> 32) as u32)
    }

    #[inline]
    fn try_next_u64(&mut self) -> Result<u64, Infallible> {
        self.state = self.state.wrapping_add(STRIDE);
        Ok(scramble(self.state))
    }

    fn try_fill_bytes(&mut self, bytes: &mut [u8]) -> Result<(), Infallible> {
        fill_bytes_via_next_word(bytes, || self.try_next_u64())
    }
}

impl SeedableRng for RandomStream {
    type Seed = [u8; 8];

    fn from_seed(seed: [u8; 8]) -> Self {
        Self::new(u64::from_le_bytes(seed))
    }

    fn seed_from_u64(state: u64) -> Self {
        Self::new(state)
    }
}
