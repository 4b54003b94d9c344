//! Bringing a value index up to date from the chunks that were written.

use std::any::TypeId;
use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use hashbrown::HashMap;

use super::IndexKey;
use crate::base::entity::Entity;
use crate::base::memory::Stamp;
use crate::storage::bundle::CheckedColumn;
use crate::storage::component::{Component, ComponentIndex, Descriptor};
use crate::storage::{Storage, Table};

pub(super) type IndexEntries<K> = BTreeSet<(K, Entity)>;

/// All that an index has worked out. The default is an index that has seen nothing yet.
pub(super) struct IndexContents<K> {
    /// Shared with the views that are in use.
    pub(super) entries: Arc<IndexEntries<K>>,
    /// The entry of each row when it was last read, by table.
    rows: HashMap<u32, Vec<(K, Entity)>>,
    /// Every write with this stamp or an earlier one is accounted for.
    seen: Stamp,
    /// The serial of the storage, under which its tables have these ids.
    serial: u64,
    /// When the storage had last put tables to sleep.
    last_sweep: u64,
}

impl<K> Default for IndexContents<K> {
    fn default() -> Self {
        Self { entries: Arc::default(), rows: HashMap::new(), seen: 0, serial: 0, last_sweep: 0 }
    }
}

impl<K: IndexKey> IndexContents<K> {
    /// If user code panics, `self` is half updated and must be discarded.
    pub(super) fn refresh<C: Component>(&mut self, storage: &Storage, key: &dyn Fn(&C) -> K) {
        if self.serial != storage.serial {
            *self = Self { serial: storage.serial, ..Self::default() };
        }
        let seen = std::mem::replace(&mut self.seen, storage.clock.end_stamp());
        let component = storage.components.index_of(TypeId::of::<C>());
        let mut gone = Vec::new();
        let mut new = Vec::new();
        let has_swept = self.last_sweep != storage.last_sweep();
        self.last_sweep = storage.last_sweep();
        if has_swept && !Descriptor::of::<C>().is_sparse() {
            let asleep = self.rows.extract_if(|id, _| storage.tables[*id as usize].is_asleep());
            gone.extend(asleep.flat_map(|(_, rows)| rows));
        }
        for (number, table) in tables_of::<C>(storage, component) {
            let rows = self.rows.entry(number).or_default();
            gone.extend(rows.drain(rows.len().min(table.len())..));
            let mut written = written_after(table, component, seen).peekable();
            let Some(column) = written.peek().and_then(|_| CheckedColumn::<C>::of(table)) else {
                continue;
            };
            // Adding a row stamps its chunk, so the rows past the known ones all come, in order.
            for row in written.flatten() {
                let (entity, value) = column.row(row);
                let entry = (key(&value), entity);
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

/// The awake tables that store `C`, or that of its sparse set, each with a number that stays its own.
fn tables_of<C: Component>(
    storage: &Storage,
    component: ComponentIndex,
) -> impl Iterator<Item = (u32, &Table)> {
    let tables = match Descriptor::of::<C>().is_sparse() {
        true => &[],
        false => storage.matching(TypeId::of::<CheckedColumn<'static, C>>(), |storage, table| {
            table.has(storage.components.index_of(TypeId::of::<C>()))
        }),
    };
    let realms = storage.visibility.realms().iter();
    let set = realms.filter_map(move |realm| {
        Some((*realm as u32, storage.sparse.get(component, *realm)?.table()))
    });
    tables.iter().map(|id| (id.0, &storage.tables[id.index()])).chain(set)
}

/// The rows of each chunk in which a row, or a value of `component`, was written after `seen`.
fn written_after(
    table: &Table,
    component: ComponentIndex,
    seen: Stamp,
) -> impl Iterator<Item = Range<usize>> {
    let is_new = move |stamp: &AtomicU64| stamp.load(Relaxed) > seen;
    let value_stamps = table.stamps(Some(component));
    let step = table.rows_per_chunk();
    let chunks = table.stamps(None).iter().enumerate();
    chunks
        .filter(move |(chunk, stamp)| is_new(stamp) || value_stamps.get(*chunk).is_some_and(is_new))
        .map(move |(chunk, _)| chunk * step..table.len().min((chunk + 1) * step))
}
