//! A log as state: numbered from its first item that the simulation may yet read.

use std::any::Any;
use std::sync::atomic::Ordering::Relaxed;

use super::Log;
use crate::base::entity::Entity;
use crate::base::memory::LendingCell;
use crate::base::schema::Data;
use crate::base::schema::erased::DataFns;
use crate::base::sort::ColdSort;
use crate::storage::Held;
use crate::storage::resource::Boxed;
use crate::system::abilities::{Describe, KnownAbilities};
use crate::system::saved::{Origin, StateView};
use crate::system::section::LogState;

impl<T: 'static> Log<T> {
    /// The items from the number `start` on, which is not before `first`.
    fn items_from(&self, start: u64) -> impl Iterator<Item = &T> {
        self.items.get().iter().skip((start - self.first) as usize)
    }

    /// The simulation's readers, with their cursors counted from `start`.
    fn readers(&self, start: u64) -> Vec<(&str, usize, i64)> {
        let mut readers = Vec::new();
        for cursor in self.cursors.iter().filter(|cursor| !cursor.reader.0.presentation) {
            let next = cursor.next.load(Relaxed).wrapping_sub(start) as i64;
            readers.push((&*cursor.reader.0.name, cursor.reader.1, next));
        }
        readers.cold_sort();
        readers
    }

    /// The event that an item stands for.
    #[inline]
    pub(super) fn event<'a>(&self, item: &'a T) -> &'a dyn Any {
        let boxed = (item as &dyn Any).downcast_ref::<Boxed>().filter(|_| self.loaded.is_some());
        boxed.map_or(item, |boxed| &**boxed)
    }
}

impl<T: Send + Sync + 'static> Describe for Log<T> {
    fn origin(&self, catalogue: &KnownAbilities) -> Origin {
        self.loaded.clone().unwrap_or_else(|| Origin::Rust(catalogue.abilities::<T>()))
    }

    fn contents(&self, catalogue: &KnownAbilities) -> StateView<'_> {
        let schema = self.loaded.as_ref().and_then(Origin::kept_schema);
        let events = self.items_from(self.floor).map(|item| self.event(item)).collect();
        let mut contents = StateView::new(self.origin(catalogue), schema, events);
        contents.earlier = self.recent.saturating_sub(self.floor) as usize;
        contents.readers = self.readers(self.floor);
        contents
    }
}

impl Log<Entity> {
    /// `None` unless the simulation reads these removals. A new reader is not shown earlier ones,
    /// so those that every reader has read are no part of the state.
    pub(in crate::system) fn removal_state(&self, name: &str) -> Option<LogState<'_>> {
        let start = self.slowest(false)?.max(self.floor);
        let items = self.items_from(start).map(|one| Held::Rust(DataFns::of::<Entity>(), one));
        Some(LogState {
            name: name.to_owned(),
            schema: Entity::schema(),
            items: items.collect(),
            earlier: self.recent.saturating_sub(start) as usize,
            readers: self.readers(start),
        })
    }
}

impl Log<Boxed> {
    /// Marks the items as boxes of events of that type.
    pub(in crate::system) fn holding(self, origin: Origin) -> Self {
        Self { loaded: Some(origin), ..self }
    }

    /// Takes the log out, if its items are boxes of `E`.
    pub(in crate::system) fn unbox<E: 'static>(&mut self) -> Option<Log<E>> {
        self.loaded.as_ref().filter(|origin| origin.is::<E>())?;
        let Self { mut items, first, floor, recent, cursors, .. } = std::mem::take(self);
        let unbox = |item: Boxed| *item.downcast().expect("the events are of their origin's type");
        let items = LendingCell::new(items.get_mut().drain(..).map(unbox).collect());
        Some(Log { items, first, floor, recent, cursors, loaded: None })
    }
}

/// A log as a save has it; see [`LogState`].
#[cfg(feature = "save")]
pub(crate) struct SavedLog<T> {
    pub(crate) items: Vec<T>,
    /// At most the number of items.
    pub(crate) earlier: usize,
    /// Distinct, with cursors from `-MAX_MISSED` to the number of items.
    pub(crate) readers: Vec<(std::sync::Arc<str>, usize, i64)>,
}

/// The most items that a reader in a save may have missed.
#[cfg(feature = "save")]
pub(crate) const MAX_MISSED: i64 = 1 << 62;

#[cfg(feature = "save")]
impl<T> From<SavedLog<T>> for Log<T> {
    fn from(SavedLog { items, earlier, readers }: SavedLog<T>) -> Self {
        use super::{ReadPosition, ReaderKey, SystemName};
        let first = MAX_MISSED as u64;
        let cursors = readers.into_iter().map(|(name, reader, next)| ReadPosition {
            reader: ReaderKey(SystemName { name, presentation: false }, reader),
            next: first.saturating_add_signed(next).into(),
        });
        let items = LendingCell::new(items.into());
        let recent = first + earlier as u64;
        Self { items, first, floor: first, recent, cursors: cursors.collect(), loaded: None }
    }
}
