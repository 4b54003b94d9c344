//! Bringing a value index up to date from the chunks that were written.

use std::collections::BTreeSet;
use std::sync::Arc;

use hashbrown::HashMap;

use super::IndexKey;
use super::column::Values;
use crate::base::entity::Entity;
use crate::base::memory::Stamp;
use crate::storage::Storage;
use crate::storage::component::Component;

pub(super) type Entries<K> = BTreeSet<(K, Entity)>;

/// All that an index has worked out. The default is an index that has seen nothing yet.
pub(super) struct Derived<K> {
    /// Shared with the views that are in use.
    pub(super) entries: Arc<Entries<K>>,
    /// The entry of each row when it was last read, by table.
    rows: HashMap<u32, Vec<(K, Entity)>>,
    /// Every write with this stamp or an earlier one is accounted for.
    seen: Stamp,
}

impl<K> Default for Derived<K> {
    fn default() -> Self {
        Self { entries: Arc::default(), rows: HashMap::new(), seen: 0 }
    }
}

impl<K: IndexKey> Derived<K> {
    /// If user code panics, `self` is half updated and must be discarded.
    pub(super) fn refresh<C: Component>(&mut self, storage: &Storage, key: &dyn Fn(&C) -> K) {
        let seen = std::mem::replace(&mut self.seen, storage.clock.end_stamp());
        let (mut gone, mut new) = (Vec::new(), Vec::new());
        for (table, values) in Values::<C>::all(storage) {
            let rows = self.rows.entry(table).or_default();
            gone.extend(rows.drain(rows.len().min(values.len())..));
            // Adding a row stamps its chunk, so the rows past the known ones all come, in order.
            for row in values.written_after(seen).flatten() {
                let (entity, key) = values.read(row, key);
                let entry = (key, entity);
                match rows.get_mut(row) {
                    Some(known) if *known == entry => continue,
                    Some(known) => gone.push(std::mem::replace(known, entry.clone())),
                    None => rows.push(entry.clone()),
                }
                new.push(entry);
            }
        }
        if gone.len() + new.len() > self.entries.len() / 2 {
            // Sorting everything beats that many searches.
            self.entries = Arc::new(self.rows.values().flatten().cloned().collect());
        } else if !(gone.is_empty() && new.is_empty()) {
            // An entity that only moved is in both lists, so the removals go first.
            let entries = Arc::make_mut(&mut self.entries);
            for entry in &gone {
                entries.remove(entry);
            }
            entries.extend(new);
        }
    }
}
