//! Ordering the entries of sets and maps by their keys.

use super::Value;
use crate::base::sort::{ColdSort, positions};

/// The positions of `items` in ascending order of key.
pub(super) fn by_key<T>(items: &[T], key: fn(&T) -> &Value) -> Vec<usize> {
    positions(items.len(), &|a, b| key(&items[a]).order(key(&items[b])))
}

/// Sorts by key, and says whether all keys differ.
pub(super) fn sort_distinct<T>(items: &mut [T], key: fn(&T) -> &Value) -> bool {
    items.cold_sort_by(|a, b| key(a).order(key(b)));
    items.is_sorted_by(|a, b| key(a).order(key(b)).is_lt())
}
