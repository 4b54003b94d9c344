//! Making, breaking and reading links of a relation that is only known by name.

use super::{Neighbours, Relation, RelationInfo, RelationKey, Side, relation_name};
use crate::base::entity::Entity;
use crate::base::error::{Result, TypeKind};
use crate::base::schema::Value;
use crate::base::schema::codec::Decoder;
use crate::base::schema::erased::TypedFns;
use crate::world::World;

/// One relation's verbs, with its type erased. Each takes the relation, a source and a target.
#[derive(Clone, Copy)]
#[allow(clippy::type_complexity)]
pub(super) struct Verbs {
    pub(super) relate: fn(&mut World, RelationKey, [Entity; 2], &Value) -> Result<()>,
    #[cfg(feature = "scene")]
    pub(super) relate_encoded: fn(&mut World, [Entity; 2], &[u8]) -> Result<()>,
    pub(super) unrelate: fn(&mut World, RelationKey, [Entity; 2]) -> Result<bool>,
    pub(super) get: fn(&World, RelationKey, [Entity; 2], &str) -> Result<Value>,
    pub(super) set: fn(&mut World, RelationKey, [Entity; 2], &str, &Value) -> Result<()>,
}

impl Verbs {
    pub(super) const fn of<R: Relation>() -> Self {
        Self {
            relate: |world, _, [source, target], payload| {
                let data = data::<R>()?;
                let bytes = data.erased.schema().checked_bytes(payload)?;
                world.relate(source, (data.decode)(&mut Decoder::new(&bytes))?, target)
            },
            #[cfg(feature = "scene")]
            relate_encoded: |world, [source, target], bytes| {
                world.relate(source, (data::<R>()?.decode)(&mut Decoder::new(bytes))?, target)
            },
            unrelate: |world, _, [source, target]| {
                Ok(world.unrelate::<R>(source, target)?.is_some())
            },
            get: |world, _, [source, target], path| {
                data::<R>()?.erased.get(world.relation::<R>(source, target)?, path)
            },
            set: |world, _, [source, target], path, new| {
                world.recover();
                if world.journal.recording {
                    world.copy_payload::<R>([source, target])?;
                }
                data::<R>()?.erased.set(world.relation_mut::<R>(source, target)?, path, new)
            },
        }
    }
}

fn data<R: Relation>() -> Result<TypedFns<R>> {
    const { R::ABILITIES.data }.ok_or_else(|| TypeKind::Relation.not_data(relation_name::<R>()))
}

/// Each takes the stable name or an alias of a relation; see [`World::relation_named`].
impl World {
    /// As [`relate`](Self::relate), with a [`Data`](crate::Data) payload given by value.
    pub fn relate_named(
        &mut self,
        source: impl Into<Entity>,
        relation: &str,
        target: impl Into<Entity>,
        payload: impl Into<Value>,
    ) -> Result<()> {
        let info = self.relation_named(relation)?;
        let (verb, key) = (info.verbs.relate, info.key());
        verb(self, key, [source.into(), target.into()], &payload.into())
    }

    /// As [`unrelate`](Self::unrelate). Says whether there was such a link.
    pub fn unrelate_named(
        &mut self,
        source: impl Into<Entity>,
        relation: &str,
        target: impl Into<Entity>,
    ) -> Result<bool> {
        self.recover();
        let (info, ends) = (self.relation_named(relation)?, [source.into(), target.into()]);
        let (verb, key) = (info.verbs.unrelate, info.key());
        match self.journal.recording {
            true => self.unrelate_recorded(key, ends),
            false => verb(self, key, ends),
        }
    }

    /// As [`targets`](Self::targets). Fails if `source` is dead.
    pub fn targets_named(
        &self,
        source: impl Into<Entity>,
        relation: &str,
    ) -> Result<Neighbours<'_>> {
        self.neighbours(self.relation_named(relation)?, source.into(), Side::Source)
    }

    /// As [`sources`](Self::sources). Fails if `target` is dead.
    pub fn sources_named(
        &self,
        target: impl Into<Entity>,
        relation: &str,
    ) -> Result<Neighbours<'_>> {
        self.neighbours(self.relation_named(relation)?, target.into(), Side::Target)
    }

    /// A copy of the part of a link's payload at `path`; `""` is all of it.
    pub fn get_relation_value(
        &self,
        source: impl Into<Entity>,
        relation: &str,
        target: impl Into<Entity>,
        path: &str,
    ) -> Result<Value> {
        let info = self.relation_named(relation)?;
        let (verb, key) = (info.verbs.get, info.key());
        verb(self, key, [source.into(), target.into()], path)
    }

    /// Replaces the part of a link's payload at `path`, if `value` fits its type and range.
    pub fn set_relation_value(
        &mut self,
        source: impl Into<Entity>,
        relation: &str,
        target: impl Into<Entity>,
        path: &str,
        value: impl Into<Value>,
    ) -> Result<()> {
        let info = self.relation_named(relation)?;
        let (verb, key) = (info.verbs.set, info.key());
        verb(self, key, [source.into(), target.into()], path, &value.into())
    }

    /// The source, payload and target of every link of the relation with this name or alias, kept
    /// ones included. They come by the source's index, and then in its order.
    ///
    /// Fails if the world knows no such relation, or that has links and is not `Data`.
    pub fn relation_values(&self, relation: &str) -> Result<Vec<(Entity, Value, Entity)>> {
        let info = self.relation_named(relation)?;
        let mut all = Vec::new();
        for store in self.storage.relations.iter().filter(|one| std::ptr::eq(&one.info, info)) {
            for link in store.saved_links(&|_| true) {
                let payload = store.held(link.id);
                let payload = payload.ok_or_else(|| TypeKind::Relation.unsavable(relation))?;
                all.push((link.ends[0], payload.to_value()?, link.ends[1]));
            }
        }
        Ok(all)
    }

    fn neighbours(
        &self,
        relation: &RelationInfo,
        entity: Entity,
        side: Side,
    ) -> Result<Neighbours<'_>> {
        self.locate(entity)?;
        let store = self.storage.relations.iter().find(|store| std::ptr::eq(&store.info, relation));
        Ok(store.map_or(Neighbours::NONE, |store| store.links.neighbours(entity, side)))
    }
}
