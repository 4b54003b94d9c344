//! The verbs of a transaction that are more than the world's own, because they copy or keep values.

use std::any::TypeId;
use std::sync::Arc;

use super::Transaction;
use crate::base::entity::Entity;
use crate::base::error::{Copying, Result, TypeKind};
use crate::model::archetype::{EntityMut, Key, WorldWrite};
use crate::model::relation::ChildSpawner;
use crate::query::{Filter, Query, Term};
use crate::storage::bundle::{Bundle, Found, MutRefs, Rows, Shape};
use crate::storage::component::sealed::Sealed;
use crate::storage::component::{Component, ComponentId, Disabled};
use crate::storage::relation::Relation;
use crate::storage::resource::Resource;
use crate::world::staging::Spawner;
use crate::world::{EntityBuilder, Guard, Recipe, Spawned, World};

impl Transaction<'_> {
    /// See [`World::new_entity`].
    #[inline(always)]
    pub fn new_entity(&mut self) -> EntityBuilder<'_, (), Self> {
        EntityBuilder::new(self)
    }

    /// See [`World::spawn_with_children`].
    pub fn spawn_with_children<B: Bundle>(
        &mut self,
        bundle: B,
        children: impl FnOnce(&mut ChildSpawner<'_, Self>),
    ) -> Entity {
        let parent = self.spawn(bundle);
        ChildSpawner::lend(self, parent, children)
    }

    /// See [`World::sort_children_by_key`].
    pub fn sort_children_by_key<K: Ord>(
        &mut self,
        parent: impl Into<Entity>,
        key: impl FnMut(Entity, &World) -> K,
    ) -> Result<()> {
        self.enter(|world| world.sort_children_by_key(parent, key))
    }

    /// See [`World::sort_rows_by_key`].
    pub fn sort_rows_by_key<C: Component, K: Ord>(&mut self, key: impl FnMut(&C) -> K) {
        self.enter(|world| world.sort_rows_by_key(key));
    }

    /// See [`World::despawn_all`].
    pub fn despawn_all<F: Filter>(&mut self) -> usize {
        self.enter(World::despawn_all::<F>)
    }

    /// See [`World::insert_all`].
    pub fn insert_all<F: Filter>(&mut self, bundle: impl Bundle + Clone) -> Result<usize> {
        self.enter(|world| world.insert_all::<F>(bundle))
    }

    /// See [`World::remove_all`].
    pub fn remove_all<F: Filter, B: Bundle>(&mut self) -> Result<usize> {
        self.enter(World::remove_all::<F, B>)
    }

    /// See [`World::spawn_rows`].
    pub fn spawn_rows(&mut self, rows: &Rows<'_>) -> Result<Spawned> {
        self.enter(|world| world.spawn_rows(rows))
    }

    /// See [`World::insert_rows`].
    pub fn insert_rows(&mut self, entities: &[Entity], rows: &Rows<'_>) -> Result<()> {
        self.enter(|world| world.insert_rows(entities, rows))
    }

    /// See [`World::set_rows`]. It copies a versioned component first, and fails if that is not `Clone`.
    pub fn set_rows(&mut self, entities: &[Entity], rows: &Rows<'_>) -> Result<()> {
        self.enter(|world| world.set_rows(entities, rows))
    }

    /// See [`World::remove_ids_batch`].
    pub fn remove_ids_batch(
        &mut self,
        entities: &[Entity],
        components: &[ComponentId],
    ) -> Result<()> {
        self.enter(|world| world.remove_ids_batch(entities, components))
    }

    /// See [`World::despawn_batch`].
    pub fn despawn_batch(&mut self, entities: &[Entity]) -> Result<()> {
        self.enter(|world| world.despawn_batch(entities))
    }

    /// See [`World::take`]. The transaction keeps a clone, so every part must be `Clone`.
    pub fn take<B: Bundle>(&mut self, entity: impl Into<Entity>) -> Result<B> {
        let mut lacking = None;
        B::SHAPE
            .each_access(&mut |part, _| lacking = lacking.or(part.clone.is_none().then_some(part)));
        match lacking {
            Some(part) => Err(TypeKind::Component.not_clone(part.name(), Copying::Take)),
            None => self.enter(|world| world.take(entity)),
        }
    }

    /// See [`World::get_mut`]. The first write to a versioned component copies it, and fails if it
    /// is not `Clone`.
    #[inline]
    pub fn get_mut<B: Bundle>(&mut self, entity: impl Into<Entity>) -> Result<MutRefs<'_, B>> {
        let entity = entity.into();
        self.guard().copy_components(entity, B::SHAPE, false)?;
        self.guard().view_mut::<B>(entity)
    }

    /// See [`World::get_many_mut`] and [`get_mut`](Self::get_mut).
    pub fn get_many_mut<B: Bundle, const N: usize>(
        &mut self,
        entities: [impl Into<Entity>; N],
    ) -> Result<[MutRefs<'_, B>; N]> {
        Found::<B>::check_distinct()?;
        let entities = entities.map(Into::into);
        entities.iter().try_for_each(|one| self.guard().copy_components(*one, B::SHAPE, false))?;
        self.guard().view_many_mut::<B, N>(entities)
    }

    /// See [`World::open_mut`] and [`get_mut`](Self::get_mut).
    #[inline]
    pub fn open_mut(&mut self, entity: impl Into<Entity>) -> Result<EntityMut<'_, Self>> {
        EntityMut::new(self, entity.into())
    }

    /// See [`World::query_mut`]. It first copies the versioned components that `Q` writes, in every
    /// row that `Q` matches, and fails if one is not `Clone`.
    #[track_caller]
    pub fn query_mut<Q: Term>(&mut self) -> Result<Query<'_, Q>> {
        self.copy_matches::<Q, ()>()?;
        Ok(self.guard().query_mut())
    }

    /// As [`query_mut`](Self::query_mut) and then `filter`, but copies only the rows that pass `F`.
    /// Change filters narrow the query, not the copy.
    #[track_caller]
    pub fn query_mut_filtered<Q: Term, F: Filter>(&mut self) -> Result<Query<'_, Q, ((), F)>> {
        self.copy_matches::<Q, F>()?;
        Ok(self.guard().query_mut().filter())
    }

    #[track_caller]
    fn copy_matches<Q: Term, F: Filter>(&mut self) -> Result<()> {
        // The caller can still ask for disabled entities, so they are copied too.
        let query =
            self.guard().query_mut::<(Entity, Q)>().filter::<F>().with::<Option<Disabled>>();
        let entities: Vec<Entity> = query.iter().map(|(entity, _)| entity).collect();
        entities.into_iter().try_for_each(|one| self.guard().copy_components(one, Q::SHAPE, true))
    }

    /// See [`World::insert_resource`]. The transaction keeps any value that it replaces.
    pub fn insert_resource<R: Resource>(&mut self, resource: R) {
        self.guard().set_resource(Some(resource));
    }

    /// See [`World::remove_resource`]. The transaction keeps the value; this says if there was one.
    pub fn remove_resource<R: Resource>(&mut self) -> bool {
        let present = self.has_resource::<R>();
        self.guard().set_resource::<R>(None);
        present
    }

    /// See [`World::resource_mut`]. The first write to a versioned resource copies it, and fails if
    /// it is not `Clone`.
    pub fn resource_mut<R: Resource>(&mut self) -> Result<&mut R> {
        self.guard().resource_mut()
    }

    /// See [`World::unrelate`]. The transaction keeps the payload; this says if there was a link.
    pub fn unrelate<R: Relation>(
        &mut self,
        source: impl Into<Entity>,
        target: impl Into<Entity>,
    ) -> Result<bool> {
        self.guard().unrelate(TypeId::of::<R>().into(), [source.into(), target.into()])
    }

    /// See [`World::relation_mut`]. The first write to a versioned payload copies it, and fails if
    /// it is not `Clone`.
    pub fn relation_mut<R: Relation>(
        &mut self,
        source: impl Into<Entity>,
        target: impl Into<Entity>,
    ) -> Result<&mut R> {
        self.guard().payload_mut([source.into(), target.into()])
    }
}

impl Sealed for Transaction<'_> {}

impl Spawner for Transaction<'_> {
    #[inline]
    fn spawn<B: Bundle>(&mut self, bundle: B) -> Entity {
        Transaction::spawn(self, bundle)
    }

    #[inline]
    fn spawn_from<B: Bundle>(&mut self, recipe: &Arc<Recipe>, arguments: B) -> Entity {
        self.enter(|world| world.spawn_recipe(recipe, arguments))
    }

    #[inline]
    fn spawn_under<B: Bundle>(&mut self, parent: Entity, bundle: B) -> Entity {
        self.enter(|world| world.spawn_under(parent, bundle))
    }
}

impl WorldWrite for Transaction<'_> {
    #[inline]
    fn for_writing(&mut self, entity: Entity, shape: &Shape, _: Key) -> Result<Guard<'_>> {
        self.guard().copy_components(entity, shape, false)?;
        Ok(self.guard())
    }
}
