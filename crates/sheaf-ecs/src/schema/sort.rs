//! One sort for the whole module. Each use of the standard one adds much code to a cold build.

use std::cmp::Ordering;

use super::Value;

/// The positions `0..len` in ascending order. Equal ones keep their order.
pub(super) fn positions(len: usize, order: &dyn Fn(usize, usize) -> Ordering) -> Vec<usize> {
    let mut positions: Vec<_> = (0..len).collect();
    positions.sort_unstable_by(|&a, &b| order(a, b).then(a.cmp(&b)));
    positions
}

/// The positions of `items` in ascending order of key.
pub(super) fn by_key<T>(items: &[T], key: fn(&T) -> &Value) -> Vec<usize> {
    positions(items.len(), &|a, b| key(&items[a]).order(key(&items[b])))
}

/// Moves the item at `order[n]` to position `n`.
pub(super) fn arrange<T>(items: &mut [T], mut order: Vec<usize>) {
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

/// Sorts by key, and keeps the first of each.
pub(super) fn merge_keys<T>(items: &mut Vec<T>, key: fn(&T) -> &Value) {
    let order = by_key(items, key);
    arrange(items, order);
    items.dedup_by(|a, b| key(a).order(key(b)).is_eq());
}
