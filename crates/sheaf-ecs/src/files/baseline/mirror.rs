//! Numbered copies with edits that wait to be accepted, and comparing lists by key.

use std::cmp::Ordering;
use std::ops::Range;

/// What to describe.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum View {
    /// The way from what was accepted to what the latest scan found.
    Changes,
    /// The way from nothing to what was accepted.
    Whole,
}

pub(crate) struct Mirror<T> {
    /// The accepted item for each number. The last item is never `None`.
    items: Vec<Option<T>>,
    /// The changes that wait to be accepted, at most one for each number.
    edits: Vec<(usize, Option<T>)>,
}

impl<T> Default for Mirror<T> {
    fn default() -> Self {
        Self { items: Vec::new(), edits: Vec::new() }
    }
}

impl<T> Mirror<T> {
    /// One past the highest number that has an accepted item.
    pub(crate) fn end(&self) -> usize {
        self.items.len()
    }

    pub(crate) fn get(&self, at: usize) -> Option<&T> {
        self.items.get(at)?.as_ref()
    }

    pub(crate) fn accepted(&self) -> impl Iterator<Item = &T> {
        self.items.iter().flatten()
    }

    /// The numbers that may differ from an original that ends at `end`, each once.
    pub(crate) fn suspects<I: Iterator<Item = Range<usize>>>(
        &self,
        written: I,
        end: usize,
    ) -> impl Iterator<Item = usize> + use<T, I> {
        let mut runs: Vec<_> = written.map(|run| run.start..run.end.min(end)).collect();
        runs.push(end..self.end());
        runs.sort_unstable_by_key(|run| run.start);
        let mut next = 0;
        runs.into_iter().flat_map(move |run| {
            let start = run.start.max(next);
            next = run.end.max(next);
            start..run.end
        })
    }

    pub(crate) fn put(&mut self, at: usize, item: Option<T>) {
        self.edits.push((at, item));
    }

    /// As [`put`](Self::put), unless that would change nothing.
    pub(crate) fn update(&mut self, at: usize, item: Option<T>)
    where
        T: PartialEq,
    {
        if self.get(at) != item.as_ref() {
            self.put(at, item);
        }
    }

    /// Applies the edits if `keep`, and otherwise drops them.
    pub(crate) fn end_scan(&mut self, keep: bool) {
        for (at, item) in std::mem::take(&mut self.edits).into_iter().filter(|_| keep) {
            if self.items.len() <= at {
                self.items.resize_with(at + 1, || None);
            }
            self.items[at] = item;
        }
        while self.items.pop_if(|last| last.is_none()).is_some() {}
    }

    /// Each number that differs, with its old and its new item.
    pub(crate) fn pairs(&self, view: View) -> impl Iterator<Item = (usize, [Option<&T>; 2])> {
        let (items, edits) = match view {
            View::Changes => (&[][..], &self.edits[..]),
            View::Whole => (&self.items[..], &[][..]),
        };
        let items = items.iter().enumerate().filter(|(_, item)| item.is_some());
        let edits = edits.iter().map(|(at, item)| (*at, [self.get(*at), item.as_ref()]));
        items.map(|(at, item)| (at, [None, item.as_ref()])).chain(edits)
    }

    /// What `describe` makes of the old items that differ, and of the new ones.
    pub(crate) fn sides<'a, I: IntoIterator>(
        &'a self,
        view: View,
        describe: impl Fn(&'a T) -> I,
    ) -> [Vec<I::Item>; 2] {
        let side = |side: usize| self.pairs(view).filter_map(move |(_, pair)| pair[side]);
        [0, 1].map(|which| side(which).flat_map(&describe).collect())
    }
}

/// The keys that are gone from the old list, and those that are new or have another value, with that.
/// They ascend. What only moved within its storage is in both lists, and so drops out.
pub(crate) fn differences<K: Ord, V: PartialEq>(
    mut sides: [Vec<(K, V)>; 2],
) -> Vec<(K, Option<V>)> {
    sides.iter_mut().for_each(|side| side.sort_by(|a, b| a.0.cmp(&b.0)));
    let [mut old, mut new] = sides.map(|side| side.into_iter().peekable());
    let mut all = Vec::new();
    loop {
        let order = match (old.peek(), new.peek()) {
            (Some(old), Some(new)) => old.0.cmp(&new.0),
            (Some(_), None) => Ordering::Less,
            (None, _) => Ordering::Greater,
        };
        match (old.next_if(|_| order.is_le()), new.next_if(|_| order.is_ge())) {
            (None, None) => return all,
            (Some(old), Some(new)) if old.1 == new.1 => {}
            (_, Some((key, value))) => all.push((key, Some(value))),
            (Some((key, _)), None) => all.push((key, None)),
        }
    }
}
