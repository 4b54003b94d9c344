//! Ordering the entries of sets and maps by their keys.

use super::Value;
use crate::base::sort::{ColdSort, positions};

/// The positions of `items` in ascending order of key.
pub(super) fn by_key<T>(items: &[T], key: fn(&T) -> &Value) -> Vec<usize> {
    positions(items.len(), &|a, b| key(&items[a]).order(key(&items[b])))
}

/// Sorts by key, and keeps the first of each.
pub(super) fn merge_keys<T>(items: &mut Vec<T>, key: fn(&T) -> &Value) {
    items.cold_sort_by(|a, b| key(a).order(key(b)));
    items.dedup_by(|a, b| key(a).order(key(b)).is_eq());
}
