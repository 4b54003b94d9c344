//! Which of the ids that an instance remembers are its own entities.
//!
//! A restore or a load can hand an id out again, so the world's state keeps the answer. The ids of
//! transient entities never come again, and stay out of it.

use std::sync::Arc;

use hashbrown::HashSet;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::archetypes;
use super::instance::SceneInstance;
use crate::base::entity::Entity;
use crate::model::scene_records::{InstanceKey, Members};
use crate::world::World;

/// What one world says about one instance.
#[derive(Default)]
pub(super) struct Ownership {
    record: Option<(InstanceKey, Arc<Members>)>,
    unrecorded: HashSet<Entity>,
}

impl Ownership {
    fn lists(&self, entity: Entity) -> bool {
        entity.is_transient()
            || self.unrecorded.contains(&entity)
            || self.record.as_ref().is_some_and(|(_, members)| members.contains(entity))
    }

    /// Whether the entity is alive, and the instance's.
    pub(super) fn has(&self, world: &World, entity: Entity) -> bool {
        world.contains(entity) && self.lists(entity)
    }

    /// Whether the world has gone back to before the instance spawned the entity of this id.
    pub(super) fn is_yet_to_come(&self, world: &World, entity: Entity) -> bool {
        let is_foreign = !self.lists(entity) && (self.record.is_some() || world.contains(entity));
        is_foreign || world.storage().entities.of(entity).check_claim(entity).is_ok()
    }

    /// The live entities of the instance.
    pub(super) fn entities(&self, world: &World) -> Vec<Entity> {
        let recorded = self.record.iter().flat_map(|(_, members)| members.iter());
        let all = recorded.chain(self.unrecorded.iter().copied());
        all.filter(|entity| world.contains(entity)).collect()
    }
}

impl SceneInstance {
    /// Whether `entity` is alive in `world`, and one of this instance's. O(log entities).
    ///
    /// After a restore or a load, an id that [`get`](Self::get) gives may be another entity's.
    pub fn owns(&self, world: &World, entity: impl Into<Entity>) -> bool {
        let entity = entity.into();
        let is_listed = self.unrecorded.contains(entity)
            || (entity.is_transient() && self.name(entity).is_some())
            || self.record_in(world).is_some_and(|(_, members)| members.contains(entity));
        self.check_world(world).is_ok() && world.contains(entity) && is_listed
    }

    pub(super) fn ownership(&self, world: &World) -> Ownership {
        let record = self.record_in(world).map(|(key, members)| (key, members.clone()));
        Ownership { record, unrecorded: self.unrecorded.entities().into_iter().collect() }
    }

    fn record_in<'w>(&self, world: &'w World) -> Option<(InstanceKey, &'w Arc<Members>)> {
        world.scene_records().instance(
            self.key?,
            self.file_hash(),
            &world.storage().entities.simulated,
        )
    }

    /// Whether the world's state lists the instance's entities.
    pub(super) fn has_record(&self, world: &World) -> bool {
        self.record_in(world).is_some()
    }

    /// Lists new entities in the record that the instance has, without looking at the others.
    pub(super) fn extend_record(&self, world: &mut World, mut added: Vec<Entity>) {
        let Some((key, members)) = self.record_in(world) else { return };
        added.retain(|entity| !entity.is_transient());
        added.extend(
            self.unrecorded
                .entities()
                .into_iter()
                .filter(|id| !id.is_transient() && world.contains(id)),
        );
        let members = Arc::new(members.with(added, self.file_hash()));
        world.guard().scene_records_mut().set_instance(key, Some(members));
    }

    /// Takes in entities that the world's record lacks, from a call that cannot change the world.
    pub(super) fn adopt(&mut self, world: &World, entities: impl Iterator<Item = Entity>) {
        let members = self.record_in(world).map(|(_, members)| members);
        let is_new = |entity: &Entity| members.is_none_or(|members| !members.contains(*entity));
        self.unrecorded.extend(entities.filter(is_new).collect());
    }

    /// Writes into the world's state that the instance owns `added` too.
    pub(super) fn add_to_record(&mut self, world: &mut World, added: Vec<Entity>) {
        self.key = self.record(world, &self.ownership(world), self.key, added);
        self.unrecorded.clear();
    }

    /// Writes into the world's state that the instance owns what it did `before`, and `added`.
    /// Returns the key that they are listed under, which is a new one unless `key` is given.
    pub(super) fn record(
        &self,
        world: &mut World,
        before: &Ownership,
        key: Option<InstanceKey>,
        mut added: Vec<Entity>,
    ) -> Option<InstanceKey> {
        let mut entities = before.entities(world);
        // The dead stay listed, so that a reload tells them from those that are yet to come.
        entities.extend(
            self.ids
                .iter()
                .filter(|id| !world.contains(*id) && !before.is_yet_to_come(world, **id)),
        );
        added.retain(|entity| !entity.is_transient());
        entities.retain(|entity| !entity.is_transient());
        let first = added.first().or(entities.iter().min()).copied();
        entities.extend(added);
        let known = before.record.as_ref().map(|(key, _)| *key).or(key);
        let key = known
            .or_else(|| Some(InstanceKey { first: first?, contents: self.contents_hash() }))?;
        let members = Arc::new(Members::new(entities, self.file_hash()));
        let mut records = std::mem::take(world.guard().scene_records_mut());
        records.prune_instances(&world.storage().entities.simulated);
        records.set_instance(key, Some(members));
        *world.guard().scene_records_mut() = records;
        Some(key)
    }

    /// Takes the instance out of the world's state.
    pub(super) fn erase_record(&self, world: &mut World) {
        if let Some((key, _)) = self.record_in(world) {
            world.guard().scene_records_mut().set_instance(key, None);
        }
    }

    /// It depends on neither comments nor the order of an entity's entries.
    fn contents_hash(&self) -> u64 {
        let hash = |bytes: &[u8], seed| xxh3_64_with_seed(bytes, seed);
        let parts = self.tree.iter().zip(self.ids.iter()).filter(|(_, id)| !id.is_transient());
        parts.fold(0, |earlier, (part, _)| {
            let part = part.unpack();
            let path = hash(part.path.as_bytes(), earlier);
            // Only a tool has the tags of archetypes among the values.
            let values =
                part.contents.values.iter().filter(|one| !archetypes::is_tag(&one.ty.name));
            values.fold(path, |sum, given| {
                let value = given.ty.encode(&given.value).unwrap_or_default();
                sum.wrapping_add(hash(&value, hash(given.ty.name.as_bytes(), path)))
            })
        })
    }

    fn file_hash(&self) -> Option<u64> {
        let name = self.scene.source.path.as_ref()?.file_name()?;
        Some(xxh3_64_with_seed(name.as_encoded_bytes(), 0))
    }
}
