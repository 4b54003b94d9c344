//! Making, breaking and reading links of a relation that is only known by name.

use super::{Neighbours, Relation, RelationInfo, Side, relation_name};
use crate::entity::Entity;
use crate::error::{Error, Result};
use crate::schema::Value;
use crate::schema::codec::Decoder;
use crate::schema::erased::TypedFns;
use crate::world::World;

/// One relation's verbs, with its type erased. Each takes a source and a target.
#[derive(Clone, Copy)]
pub(super) struct Verbs {
    relate: fn(&mut World, [Entity; 2], &Value) -> Result<()>,
    unrelate: fn(&mut World, [Entity; 2]) -> Result<bool>,
    get: fn(&World, [Entity; 2], &str) -> Result<Value>,
    set: fn(&mut World, [Entity; 2], &str, &Value) -> Result<()>,
}

impl Verbs {
    pub(super) const fn of<R: Relation>() -> Self {
        Self {
            relate: |world, [source, target], payload| {
                let data = data::<R>()?;
                let bytes = data.erased.schema().checked_bytes(payload)?;
                world.relate(source, (data.decode)(&mut Decoder::new(&bytes))?, target)
            },
            unrelate: |world, [source, target]| Ok(world.unrelate::<R>(source, target)?.is_some()),
            get: |world, [source, target], path| {
                data::<R>()?.erased.get(world.relation::<R>(source, target)?, path)
            },
            set: |world, [source, target], path, new| {
                data::<R>()?.erased.set(world.relation_mut::<R>(source, target)?, path, new)
            },
        }
    }
}

fn data<R: Relation>() -> Result<TypedFns<R>> {
    const { R::ABILITIES.data }.ok_or_else(|| Error::NotData { name: relation_name::<R>() })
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
        (self.relation_named(relation)?.verbs.relate)(
            self,
            [source.into(), target.into()],
            &payload.into(),
        )
    }

    /// As [`unrelate`](Self::unrelate). Says whether there was such a link.
    pub fn unrelate_named(
        &mut self,
        source: impl Into<Entity>,
        relation: &str,
        target: impl Into<Entity>,
    ) -> Result<bool> {
        (self.relation_named(relation)?.verbs.unrelate)(self, [source.into(), target.into()])
    }

    /// As [`targets`](Self::targets). Fails if `source` is dead.
    pub fn targets_named(
        &self,
        relation: &str,
        source: impl Into<Entity>,
    ) -> Result<Neighbours<'_>> {
        self.neighbours(self.relation_named(relation)?, source.into(), Side::Source)
    }

    /// As [`sources`](Self::sources). Fails if `target` is dead.
    pub fn sources_named(
        &self,
        relation: &str,
        target: impl Into<Entity>,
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
        (self.relation_named(relation)?.verbs.get)(self, [source.into(), target.into()], path)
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
        (self.relation_named(relation)?.verbs.set)(
            self,
            [source.into(), target.into()],
            path,
            &value.into(),
        )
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
