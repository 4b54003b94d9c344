//! Value indexes: entities sorted by a key that is derived from one component.

use std::any::{TypeId, type_name};
use std::fmt;
use std::marker::PhantomData;
use std::ops::Bound::{Excluded, Included, Unbounded};
use std::ops::RangeBounds;
use std::sync::{Arc, Mutex, PoisonError};

use super::refresh::{IndexContents, IndexEntries};
use super::{AnyIndex, IndexId, Indexes};
use crate::base::entity::Entity;
use crate::base::error::{Error, Result};
use crate::base::name::{Naming, TypeName};
use crate::storage::Storage;
use crate::storage::component::{Component, Descriptor};
use crate::world::World;

/// What a value index can sort by: any type that has these traits.
pub trait IndexKey: Ord + Clone + Send + Sync + 'static {}

impl<K: Ord + Clone + Send + Sync + 'static> IndexKey for K {}

/// The entities that have `C`, sorted by a key `K` and then by handle. It comes from
/// [`World::value_index`] or is a system's parameter, and is up to date for as long as it is held.
///
/// [`Disabled`](crate::Disabled) entities are included.
pub struct ValueIndex<'w, C: Component, K: IndexKey> {
    entries: Arc<IndexEntries<K>>,
    values: PhantomData<&'w C>,
}

impl<C: Component, K: IndexKey> ValueIndex<'_, C, K> {
    /// The entities whose key equals `key`. O(log entities + the answer).
    pub fn get(&self, key: K) -> impl DoubleEndedIterator<Item = Entity> + Clone {
        self.range(key.clone()..=key)
    }

    /// The first of [`get`](Self::get), for keys that only one entity has.
    pub fn first(&self, key: K) -> Option<Entity> {
        let lowest = (key, LOWEST);
        let (found, entity) = self.entries.range(&lowest..).next()?;
        (*found == lowest.0).then_some(*entity)
    }

    /// The entities whose key lies in `keys`; none if the range runs backwards.
    /// O(log entities + the answer).
    pub fn range<R: RangeBounds<K>>(
        &self,
        keys: R,
    ) -> impl DoubleEndedIterator<Item = Entity> + Clone {
        let start = match keys.start_bound() {
            Included(key) => Included((key.clone(), LOWEST)),
            Excluded(key) => Included((key.clone(), HIGHEST)),
            Unbounded => Unbounded,
        };
        let end = match keys.end_bound() {
            Included(key) => Excluded((key.clone(), HIGHEST)),
            Excluded(key) => Excluded((key.clone(), LOWEST)),
            Unbounded => Unbounded,
        };
        let entries = match (&start, &end) {
            (Included(start), Excluded(end)) if start > end => Default::default(),
            _ => self.entries.range((start, end)),
        };
        entries.map(|(_, entity)| *entity)
    }

    /// Every entity with its key.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = (&K, Entity)> + ExactSizeIterator {
        self.entries.iter().map(|(key, entity)| (key, *entity))
    }

    /// How many entities have `C`.
    pub fn len(&self) -> usize {
        self.entries.len()
    }

    /// Whether no entity has `C`.
    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }
}

/// No handle sorts before this one.
const LOWEST: Entity = Entity::new(0, 1);
/// Every live entity sorts before this one.
const HIGHEST: Entity = Entity::DANGLING;

/// Holds the borrow until the view is gone. A view that lingered past a write would make the next
/// refresh copy the whole index.
impl<C: Component, K: IndexKey> Drop for ValueIndex<'_, C, K> {
    fn drop(&mut self) {}
}

impl<C: Component, K: IndexKey + fmt::Debug> fmt::Debug for ValueIndex<'_, C, K> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.iter()).finish()
    }
}

impl<C: Component, K: IndexKey> AnyIndex for Index<C, K> {
    fn blank(&self) -> Box<dyn AnyIndex> {
        Box::new(Self { key: self.key.clone(), contents: Mutex::default() })
    }
}

struct Index<C, K> {
    key: Arc<dyn Fn(&C) -> K + Send + Sync>,
    /// Taken out during a refresh, so that a panic leaves an index that starts afresh. The second is
    /// for those who see transient entities, while there are any.
    contents: Mutex<[Option<IndexContents<K>>; 2]>,
}

fn id<C: Component, K: IndexKey>() -> IndexId {
    (TypeId::of::<Index<C, K>>(), 0)
}

impl Indexes {
    /// Refreshes an index and lends it. Nothing may be writing `C`.
    pub(crate) fn view<'w, C: Component, K: IndexKey>(
        &'w self,
        storage: &'w Storage,
    ) -> Result<ValueIndex<'w, C, K>> {
        let Some(index) = self.get::<Index<C, K>>(id::<C, K>()) else {
            let (component, key) = names::<C, K>();
            return Err(Error::MissingValueIndex { component, key });
        };
        let mut both = index.contents.lock().unwrap_or_else(PoisonError::into_inner);
        let kept = &mut both[usize::from(storage.shows_transients())];
        let mut contents = kept.take().unwrap_or_default();
        contents.refresh(storage, &*index.key);
        Ok(ValueIndex { entries: kept.insert(contents).entries.clone(), values: PhantomData })
    }
}

fn names<C: Component, K>() -> (TypeName, TypeName) {
    let key = TypeName::of(const { &Naming::new(None, type_name::<K>) });
    (Descriptor::of::<C>().name(), key)
}

impl World {
    /// Indexes the entities that have `C` by what `key` derives from it, which must depend on the
    /// value alone. Writes cost no more for it: the work is done by [`value_index`](Self::value_index).
    ///
    /// Fails if the world has an index of `C` by the same key type.
    pub fn add_value_index<C: Component, K: IndexKey>(
        &mut self,
        key: impl Fn(&C) -> K + Send + Sync + 'static,
    ) -> Result<()> {
        let index = Box::new(Index { key: Arc::new(key), contents: Mutex::default() });
        if !self.guard().indexes_mut().add(id::<C, K>(), index) {
            let (component, key) = names::<C, K>();
            return Err(Error::ValueIndexExists { component, key });
        }
        Ok(())
    }

    /// Removes the index of `C` by `K`, and says whether there was one.
    pub fn remove_value_index<C: Component, K: IndexKey>(&mut self) -> bool {
        self.guard().indexes_mut().remove(id::<C, K>())
    }

    /// Brings the index of `C` by `K` up to date and lends it. Fails if it was not added.
    ///
    /// This checks the stamp of every chunk of `C`, and reads only those written since the last
    /// call. For many lookups, call it once.
    pub fn value_index<C: Component, K: IndexKey>(&self) -> Result<ValueIndex<'_, C, K>> {
        self.indexes().view(self.storage())
    }
}
