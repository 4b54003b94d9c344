//! A log as state: numbered from its first item that the simulation may yet read.

use std::any::Any;

use super::progress::Progress;
use super::{Log, event_in};
use crate::base::entity::Entity;
use crate::base::schema::Data;
use crate::base::schema::erased::DataFns;
use crate::base::sort::ColdSort;
use crate::storage::Held;
use crate::system::abilities::{Describe, KnownAbilities};
use crate::system::saved::Origin;
use crate::system::section::{LogPositions, LogState};

impl<T: 'static> Log<T> {
    /// The events from the number `start` on, which is not before `first`.
    pub(super) fn events_from(&self, start: u64) -> impl Iterator<Item = &dyn Any> {
        let items = self.items.get().range((start - self.progress.first) as usize..);
        items.map(|item| event_in(item, self.loaded.is_some()))
    }
}

impl Progress {
    /// The number of the first item that a save holds, or with `for_peers` a checksum.
    ///
    /// Peers cut their steps into different frames, so they cannot agree on the items that stay only
    /// because they are of the latest frame.
    pub(in crate::system) fn start_of_state(&self, for_peers: bool) -> u64 {
        if !for_peers {
            return self.floor;
        }
        let unread = self.slowest_reader().map_or(self.recent, |next| next.min(self.recent));
        unread.max(self.floor).max(self.lifetime.expired)
    }

    /// What the simulation can tell of the log, counted from the number `start`.
    pub(in crate::system) fn positions(&self, start: u64) -> LogPositions<'_> {
        let expired = self.lifetime.expired;
        let mut readers = Vec::new();
        for cursor in self.cursors().filter(|cursor| !cursor.is_watcher()) {
            let next = cursor.next().max(expired.min(start)).wrapping_sub(start) as i64;
            readers.push((
                &*cursor.reader.system.name,
                cursor.reader.ordinal,
                next,
                cursor.absence,
            ));
        }
        readers.cold_sort();
        let absences = readers.iter().map(|reader| reader.3).collect();
        let step_ends = self.lifetime.ends.iter().filter(|end| **end > start);
        LogPositions {
            earlier: self.recent.saturating_sub(start) as usize,
            readers: readers
                .into_iter()
                .map(|(name, ordinal, next, _)| (name, ordinal, next))
                .collect(),
            absences,
            expired: expired.saturating_sub(start) as usize,
            step_ends: step_ends.map(|end| (end - start) as usize).collect(),
        }
    }

    /// Whether the simulation has a reader, or may yet get one for items that no frame has seen.
    pub(in crate::system) fn is_needed(&self, end: u64) -> bool {
        end > self.recent.max(self.floor) || self.slowest_reader().is_some()
    }
}

impl<T: Send + Sync + 'static> Describe for Log<T> {
    fn origin(&self, catalogue: &KnownAbilities) -> Origin {
        self.loaded.clone().unwrap_or_else(|| Origin::Rust(catalogue.abilities::<T>()))
    }

    fn kept_schema(&self) -> Option<&crate::Schema> {
        self.loaded.as_ref()?.kept_schema()
    }
}

impl Log<Entity> {
    /// `None` unless the simulation reads these removals. A new reader is not shown earlier ones,
    /// so those that every reader has read are no part of the state.
    pub(in crate::system) fn removal_state(&self, name: &str) -> Option<LogState<'_>> {
        let start = self.progress.slowest_reader()?.max(self.progress.floor);
        let items = self.events_from(start).map(|one| Held::Rust(DataFns::of::<Entity>(), one));
        Some(LogState {
            name: name.to_owned(),
            schema: Entity::schema(),
            items: items.collect(),
            positions: self.progress.positions(start),
        })
    }
}
