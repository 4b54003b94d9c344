//! The values of an index map that its array does not cover.

use hashbrown::HashMap;

/// A hash map by entity index, behind a filter that answers most lookups of absent indexes.
pub(crate) struct FarValues<T> {
    values: HashMap<u32, T>,
    /// A bit for each index, modulo the number of bits, which is 0 or a power of two. That of an
    /// index with a value is set.
    filter: Vec<u64>,
    /// How many indexes were entered in the filter. Removals leave their bits set.
    entered: usize,
}

impl<T> Default for FarValues<T> {
    fn default() -> Self {
        Self { values: HashMap::new(), filter: Vec::new(), entered: 0 }
    }
}

impl<T> FarValues<T> {
    #[inline(always)]
    pub(crate) fn is_empty(&self) -> bool {
        self.values.is_empty()
    }

    #[inline(always)]
    pub(super) fn values(&self) -> &HashMap<u32, T> {
        &self.values
    }

    /// False only if `index` has no value.
    #[inline(always)]
    pub(crate) fn may_hold(&self, index: u32) -> bool {
        let word = self.filter.get(self.word_of(index));
        word.is_some_and(|word| word >> (index % u64::BITS) & 1 != 0)
    }

    /// A bit for each of the 64 indexes from `first` on, set if it [may hold](Self::may_hold) a value.
    #[inline]
    pub(crate) fn may_hold_from(&self, first: u32) -> u64 {
        let word = |index| u128::from(self.filter.get(self.word_of(index)).copied().unwrap_or(0));
        let both = word(first.wrapping_add(u64::BITS)) << u64::BITS | word(first);
        (both >> (first % u64::BITS)) as u64
    }

    #[inline(always)]
    fn word_of(&self, index: u32) -> usize {
        (index / u64::BITS) as usize & self.filter.len().wrapping_sub(1)
    }

    /// The place of the value of `index`, which gets `initial` if it has none.
    pub(super) fn entry(&mut self, index: u32, initial: T) -> &mut T {
        if !self.may_hold(index) {
            if self.entered >= 2 * self.filter.len() {
                self.rebuild_filter();
            }
            let word = self.word_of(index);
            self.filter[word] |= 1 << (index % u64::BITS);
            self.entered += 1;
        }
        self.values.entry(index).or_insert(initial)
    }

    /// Gives the filter a word for each value, and clears the bits that removals have left.
    fn rebuild_filter(&mut self) {
        let words = self.values.len().max(16).next_power_of_two();
        self.filter.clear();
        self.filter.resize(words, 0);
        for &index in self.values.keys() {
            let word = self.word_of(index);
            self.filter[word] |= 1 << (index % u64::BITS);
        }
        self.entered = self.values.len();
    }

    #[inline]
    pub(super) fn remove(&mut self, index: u32) -> Option<T> {
        if self.may_hold(index) { self.values.remove(&index) } else { None }
    }

    pub(super) fn clear(&mut self) {
        self.values.clear();
        self.filter.clear();
        self.entered = 0;
    }

    pub(super) fn shrink_to_fit(&mut self) {
        if self.is_empty() {
            self.clear();
        } else {
            self.rebuild_filter();
        }
        self.values.shrink_to_fit();
        self.filter.shrink_to_fit();
    }
}
