//! Keys: unique, durable names for entities.

mod history;

use std::fmt;

#[cfg(feature = "store")]
pub(crate) use history::KeySection;

use crate::base::entity::{Entity, Realm, Realms};
use crate::base::error::{Error, Result};
use crate::base::memory::{HashChains, IndexMap, Slots, Stamp, StampedVec};
use crate::base::sort::ColdSort;
use crate::world::journal::Entry;
use crate::world::{Guard, World};

/// The keys of one realm. Only live entities hold one, and slot numbers are never visible.
#[derive(Default)]
pub(crate) struct KeyStore {
    slots: Slots<(Box<str>, Entity)>,
    free: StampedVec<u32>,
    /// The slot of each holder's key plus one, and 0 for an entity without a key.
    by_entity: IndexMap<u32>,
    by_text: HashChains,
}

impl KeyStore {
    /// An empty store, for a world whose first index is `base`.
    pub(crate) fn starting_at(base: u32) -> Self {
        Self { by_entity: IndexMap::starting_at(base), ..Self::default() }
    }

    #[inline]
    fn slot_of(&self, entity: Entity) -> Option<u32> {
        self.by_entity.get(entity.index()).checked_sub(1)
    }

    pub(super) fn is_empty(&self) -> bool {
        self.len() == 0
    }

    fn len(&self) -> usize {
        self.slots.end() as usize - self.free.len()
    }

    pub(super) fn find(&self, key: &str) -> Option<Entity> {
        let holds = |slot| self.slots.get(slot).is_some_and(|(text, _)| **text == *key);
        self.slots.get(self.by_text.find(key, holds)?).map(|(_, holder)| *holder)
    }

    fn iter(&self) -> impl Iterator<Item = (&str, Entity)> {
        self.slots.iter().map(|(key, holder)| (&**key, *holder))
    }

    #[cfg(feature = "save")]
    pub(crate) fn slots(&self) -> &Slots<(Box<str>, Entity)> {
        &self.slots
    }

    /// The key is unused, and the entity has none.
    pub(crate) fn insert(&mut self, key: &str, entity: Entity, reach: usize, now: Stamp) {
        let slot = self.free.last().copied().unwrap_or(self.slots.end());
        self.free.truncate(self.free.len().saturating_sub(1));
        *self.slots.entry(slot, now) = Some((key.into(), entity));
        self.by_entity.set(entity.index(), slot + 1, || reach, now);
        self.by_text.insert(key, slot, now);
    }

    /// Frees the key of the entity that has this index.
    #[inline]
    pub(crate) fn remove(&mut self, entity: Entity, now: Stamp) -> Option<Box<str>> {
        let slot = self.slot_of(entity)?;
        self.by_entity.set(entity.index(), 0, || 0, now);
        self.by_text.remove(slot, now);
        self.free.push(slot, now);
        self.slots.entry(slot, now).take().map(|(key, _)| key)
    }

    pub(crate) fn clear(&mut self, now: Stamp) {
        self.slots.drain().for_each(drop);
        self.free.truncate(0);
        self.by_entity.clear(now);
        self.by_text.clear();
    }

    pub(crate) fn shrink_to_fit(&mut self, now: Stamp) {
        if self.is_empty() {
            self.clear(now);
        }
        self.slots.shrink_to_fit();
        self.free.shrink_to_fit();
        self.by_entity.shrink_to_fit();
        self.by_text.shrink_to_fit();
    }
}

/// The keys of a world, from [`World::keys`] or as a system's parameter.
#[derive(Clone, Copy)]
pub struct Keys<'w> {
    stores: Realms<&'w KeyStore>,
    shows_transients: bool,
}

impl<'w> Keys<'w> {
    fn visible(&self) -> impl Iterator<Item = &'w KeyStore> + use<'w> {
        let Realms { simulated, transient } = self.stores;
        [simulated].into_iter().chain(self.shows_transients.then_some(transient))
    }

    /// The entity that holds `key`: a simulated one before a transient one. O(1).
    pub fn find(&self, key: impl AsRef<str>) -> Option<Entity> {
        self.visible().find_map(|store| store.find(key.as_ref()))
    }

    /// The key that `entity` holds. O(1).
    pub fn key(&self, entity: impl Into<Entity>) -> Option<&'w str> {
        let entity = entity.into();
        let store = self.stores[entity.realm()];
        let (key, holder) = store.slots.get(store.slot_of(entity)?)?;
        (*holder == entity).then_some(key)
    }

    /// How many keys are in use.
    pub fn len(&self) -> usize {
        self.visible().map(KeyStore::len).sum()
    }

    /// Whether no key is in use.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Every key with its holder, sorted by key. O(keys × log keys).
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (&'w str, Entity)> + use<'w> {
        let mut all: Vec<_> = self.visible().flat_map(KeyStore::iter).collect();
        all.cold_sort();
        all.into_iter()
    }
}

impl fmt::Debug for Keys<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_map().entries(self.iter()).finish()
    }
}

impl World {
    /// Names the entity, and frees any key that it had. The key is freed when it is despawned.
    ///
    /// Fails if the entity is dead, or if another holds the key. O(1).
    pub fn set_key(&mut self, entity: impl Into<Entity>, key: impl AsRef<str>) -> Result<()> {
        self.guard().set_key(entity.into(), key.as_ref())
    }

    /// Frees the entity's key and returns it, if it has one. Fails if the entity is dead. O(1).
    pub fn remove_key(&mut self, entity: impl Into<Entity>) -> Result<Option<String>> {
        let mut world = self.guard();
        let (entity, _) = world.locate(entity.into())?;
        let key = world.key(entity).map(String::from);
        world.swap_key(entity, None);
        Ok(key)
    }

    /// The entity that holds `key`. O(1).
    pub fn find(&self, key: impl AsRef<str>) -> Option<Entity> {
        self.keys().find(key)
    }

    /// The key that `entity` holds. O(1).
    pub fn key(&self, entity: impl Into<Entity>) -> Option<&str> {
        self.keys().key(entity)
    }

    /// All keys and their holders.
    pub fn keys(&self) -> Keys<'_> {
        let stores = Realms { simulated: &self.keys, transient: &self.transient_keys };
        Keys { stores, shows_transients: self.storage.shows_transients() }
    }

    /// The entity that keeps one of `realm` from taking `key`. No transient entity stands in the
    /// way of a simulated one.
    pub(crate) fn key_holder(&self, key: &str, realm: Realm) -> Option<Entity> {
        Keys { shows_transients: realm.is_transient(), ..self.keys() }.find(key)
    }

    #[inline]
    pub(super) fn keys_of(&mut self, realm: Realm) -> &mut KeyStore {
        if realm.is_transient() { &mut self.transient_keys } else { &mut self.keys }
    }
}

impl Guard<'_> {
    /// Fails if the entity is dead, or if another holds the key.
    pub(crate) fn set_key(&mut self, entity: Entity, key: &str) -> Result<()> {
        self.locate(entity)?;
        match self.key_holder(key, entity.realm()) {
            Some(holder) if holder == entity => {}
            Some(holder) => return Err(Error::KeyInUse { key: key.into(), holder }),
            None => self.swap_key(entity, Some(key)),
        }
        Ok(())
    }

    /// Frees the entity's key, and gives it `key` if that is free. It does nothing to a dead entity.
    pub(crate) fn swap_key(&mut self, entity: Entity, key: Option<&str>) {
        if !self.contains(entity) {
            return;
        }
        let now = self.stamp();
        let reach = self.storage.entities.of(entity).reach();
        let keys = self.world.keys_of(entity.realm());
        let old = keys.remove(entity, now);
        if let Some(key) = key.filter(|key| keys.find(key).is_none()) {
            keys.insert(key, entity, reach, now);
            self.world.connected = true;
        }
        if old.is_some() || key.is_some() {
            self.world.journal.record(Entry::Key { entity, old });
        }
    }
}
