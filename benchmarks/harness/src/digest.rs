//! A hash of a trial's outcome that does not depend on the order of entities.

use crate::Vector;

/// A hash of a multiset of records. Floats count bit for bit.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Digest(u64);

impl Digest {
    /// Adds one record. The order of words within it matters.
    #[inline]
    pub fn add(&mut self, words: impl IntoIterator<Item = u64>) {
        const ODD: u64 = 0x9e37_79b9_7f4a_7c15;
        let mix = |hash: u64, word: u64| (hash ^ word).wrapping_mul(ODD).rotate_left(29);
        let hash = words.into_iter().fold(ODD, mix);
        self.0 = self.0.wrapping_add(mix(hash, 0));
    }

    /// Adds one record of floats.
    #[inline]
    pub fn add_floats(&mut self, floats: impl IntoIterator<Item = f32>) {
        self.add(floats.into_iter().map(|float| u64::from(float.to_bits())));
    }

    /// Adds one standard entity.
    #[inline]
    pub fn add_body(
        &mut self,
        matrix: &[f32; 16],
        position: &impl Vector,
        rotation: &impl Vector,
        velocity: &impl Vector,
    ) {
        let vectors = [position.get(), rotation.get(), velocity.get()];
        self.add_floats(matrix.iter().chain(vectors.as_flattened()).copied());
    }

    /// Returns this digest with one more record.
    #[must_use]
    pub fn and(mut self, word: u64) -> Self {
        self.add([word]);
        self
    }

    pub fn to_bits(self) -> u64 {
        self.0
    }
}

#[cfg(test)]
mod tests {
    use super::Digest;

    fn of(records: &[[u64; 2]]) -> Digest {
        let mut digest = Digest::default();
        records.iter().for_each(|&record| digest.add(record));
        digest
    }

    #[test]
    fn the_order_of_records_does_not_matter() {
        assert_eq!(of(&[[1, 2], [3, 4]]), of(&[[3, 4], [1, 2]]));
    }

    #[test]
    fn a_value_on_the_wrong_entity_or_a_missing_entity_shows() {
        assert_ne!(of(&[[1, 2], [3, 4]]), of(&[[1, 4], [3, 2]]));
        assert_ne!(of(&[[1, 2], [0, 0]]), of(&[[1, 2]]));
    }
}
