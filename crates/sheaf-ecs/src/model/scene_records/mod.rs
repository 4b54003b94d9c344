//! What scenes add to a world's state besides entities: their prefabs, and which entities each owns.

#![cfg_attr(not(feature = "scene"), allow(dead_code, reason = "only scenes make records"))]

mod adopted;
mod frames;
mod members;

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

#[cfg(feature = "scene")]
pub(crate) use adopted::Adopted;
pub(crate) use adopted::Adoptions;
#[cfg(feature = "save")]
pub(crate) use frames::{INSTANCES, LoadedScenes, PREFABS, write_prefabs};
pub(crate) use members::{InstanceKey, Members};

use super::prefab::PrefabRecord;
use crate::base::entity::Directory;
use crate::base::error::Result;
use crate::base::memory::{Capture, Rewind};
use crate::storage::Storage;
use crate::storage::part::Rewindable;

/// Both halves are shared with snapshots, and copied when they next change.
#[derive(Clone, Default)]
pub(crate) struct SceneRecords {
    pub(crate) prefabs: Arc<RecordedPrefabs>,
    /// An instance whose entities are all dead counts as absent.
    pub(crate) instances: Arc<BTreeMap<InstanceKey, Arc<Members>>>,
}

/// The prefabs that scenes have defined.
#[derive(Default)]
pub(crate) struct RecordedPrefabs {
    pub(crate) by_name: BTreeMap<Arc<str>, Arc<PrefabRecord>>,
    /// Their bytes for a file and for a checksum, kept since every commit and checksum asks.
    encoded: [OnceLock<Vec<u8>>; 2],
}

impl RecordedPrefabs {
    pub(crate) fn new(by_name: BTreeMap<Arc<str>, Arc<PrefabRecord>>) -> Arc<Self> {
        Arc::new(Self { by_name, encoded: Default::default() })
    }
}

/// Each key whose record differs, with the new record if there is one. The keys ascend.
pub(crate) fn changed_records<'a, K: Ord, R>(
    old: &'a BTreeMap<K, Arc<R>>,
    new: &'a BTreeMap<K, Arc<R>>,
) -> BTreeMap<&'a K, Option<&'a Arc<R>>> {
    let gone = old.keys().filter(|key| !new.contains_key(key)).map(|key| (key, None));
    let is_kept = |key, record| old.get(key).is_some_and(|old| Arc::ptr_eq(old, record));
    let given = new.iter().filter(|(key, record)| !is_kept(key, record));
    gone.chain(given.map(|(key, record)| (key, Some(record)))).collect()
}

impl SceneRecords {
    /// Whether neither half has changed since one was cloned from the other.
    #[inline]
    pub(crate) fn is_same(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.prefabs, &other.prefabs) && Arc::ptr_eq(&self.instances, &other.instances)
    }

    /// Gives each name its record, or takes that away.
    pub(crate) fn set_prefabs(&mut self, changes: Vec<(Arc<str>, Option<Arc<PrefabRecord>>)>) {
        if changes.is_empty() {
            return;
        }
        let mut by_name = self.prefabs.by_name.clone();
        for (name, record) in changes {
            match record {
                Some(record) => by_name.insert(name, record),
                None => by_name.remove(&name),
            };
        }
        self.prefabs = RecordedPrefabs::new(by_name);
    }

    /// The record of an instance that has a live entity. After a load, that may be the record of an
    /// earlier version of its `file`.
    pub(crate) fn instance(
        &self,
        key: InstanceKey,
        file: Option<u64>,
        ids: &Directory,
    ) -> Option<(InstanceKey, &Arc<Members>)> {
        let alike = InstanceKey { contents: 0, ..key }..=InstanceKey { contents: u64::MAX, ..key };
        let alike = self.instances.range(alike).filter(|(_, members)| members.any_alive(ids));
        let fitting =
            alike.filter(|(other, one)| **other == key || (file.is_some() && one.file == file));
        fitting.max_by_key(|(other, _)| **other == key).map(|(key, members)| (*key, members))
    }

    /// Gives an instance its record, or takes that away.
    pub(crate) fn set_instance(&mut self, key: InstanceKey, members: Option<Arc<Members>>) {
        let instances = Arc::make_mut(&mut self.instances);
        match members {
            Some(members) => instances.insert(key, members),
            None => instances.remove(&key),
        };
    }

    /// Forgets the instances that have no live entity, at a cost that is O(1) on average.
    pub(crate) fn prune_instances(&mut self, ids: &Directory) {
        let count = self.instances.len();
        if count.is_power_of_two()
            && self.instances.values().filter(|members| members.any_alive(ids)).count() <= count / 2
        {
            Arc::make_mut(&mut self.instances).retain(|_, members| members.any_alive(ids));
        }
    }
}

impl Rewindable for SceneRecords {
    type Image = Self;
    type Prepared = ();

    #[inline]
    fn capture(&mut self, image: &mut Self, _: &Self, _: &Storage, _: &mut Capture) -> Result<()> {
        if !image.is_same(self) {
            image.clone_from(self);
        }
        Ok(())
    }

    #[inline]
    fn restore(&mut self, [target, _]: [&Self; 2], _: Rewind, (): &mut (), storage: &mut Storage) {
        if !self.is_same(target) {
            storage.displaced.push(std::mem::replace(self, target.clone()));
        }
    }
}
