//! One sort for all cold code. Each use of the standard one adds much code to a user's first build.

use std::cmp::Ordering;

/// Stable sorts that allocate, and compare through a pointer.
pub(crate) trait ColdSort<T> {
    fn cold_sort_by(&mut self, order: impl Fn(&T, &T) -> Ordering);

    fn cold_sort_by_key<K: Ord>(&mut self, key: impl Fn(&T) -> K) {
        self.cold_sort_by(|a, b| key(a).cmp(&key(b)));
    }

    fn cold_sort(&mut self)
    where
        T: Ord,
    {
        self.cold_sort_by(T::cmp);
    }
}

impl<T> ColdSort<T> for [T] {
    fn cold_sort_by(&mut self, order: impl Fn(&T, &T) -> Ordering) {
        if self.len() > 1 {
            arrange(self, positions(self.len(), &|a, b| order(&self[a], &self[b])));
        }
    }
}

/// The positions `0..len` in ascending order. Equal ones keep their order.
pub(crate) fn positions(len: usize, order: &dyn Fn(usize, usize) -> Ordering) -> Vec<usize> {
    let mut positions: Vec<_> = (0..len).collect();
    positions.sort_unstable_by(|&a, &b| order(a, b).then(a.cmp(&b)));
    positions
}

/// Moves the item at `order[n]` to position `n`.
pub(crate) fn arrange<T>(items: &mut [T], mut order: Vec<usize>) {
    for start in 0..items.len() {
        // Follows one cycle, and marks each position in it as done.
        let mut at = start;
        while order[at] != start {
            let from = std::mem::replace(&mut order[at], at);
            items.swap(at, from);
            at = from;
        }
        order[at] = at;
    }
}
