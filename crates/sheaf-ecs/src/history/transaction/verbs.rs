//! The verbs of a transaction.

use std::any::TypeId;
use std::sync::Arc;

use super::Transaction;
use crate::base::entity::Entity;
use crate::base::error::{Copying, Result, TypeKind};
use crate::base::schema::Value;
use crate::model::archetype::{EntityMut, Key, WorldWrite};
use crate::model::recipe::Recipe;
use crate::model::relation::{ChildSpawner, Relation};
use crate::query::{Filter, Query, Term};
use crate::storage::bundle::{Bundle, DynamicBundle, Found, MutRefs, Shape};
use crate::storage::component::ComponentId;
use crate::storage::component::sealed::Sealed;
use crate::storage::resource::Resource;
use crate::world::staging::Spawner;
use crate::world::{Spawned, World};

/// Verbs that need no more than the logging that the world does while a transaction is open.
macro_rules! forward {
    ($($(#[$doc:meta])* $name:ident$([$T:ident: $($bound:tt)*])?($($argument:ident: $ty:ty),*) $(-> $output:ty)?;)*) => {$(
        #[doc = concat!("See [`World::", stringify!($name), "`].")]
        $(#[$doc])*
        #[inline]
        pub fn $name$(<$T: $($bound)*>)?(&mut self, $($argument: $ty),*) $(-> $output)? {
            self.enter(|world| world.$name$(::<$T>)?($($argument),*))
        }
    )*};
}

impl<'w> Transaction<'w> {
    forward! {
        spawn[B: Bundle](bundle: B) -> Entity;
        spawn_at[B: Bundle](entity: impl Into<Entity>, bundle: B) -> Result<()>;
        spawn_batch[B: Bundle](bundles: impl IntoIterator<Item = B>) -> Spawned;
        spawn_dynamic(bundle: &mut DynamicBundle) -> Entity;
        spawn_named[B: Bundle](name: &str, arguments: B) -> Result<Entity>;
        spawn_child[B: Bundle](parent: impl Into<Entity>, bundle: B) -> Result<Entity>;
        spawn_prefab[B: Bundle](name: &str, overrides: B) -> Result<Entity>;
        spawn_prefab_batch[B: Bundle](name: &str, overrides: impl IntoIterator<Item = B>) -> Result<Spawned>;
        clone_entity(entity: impl Into<Entity>) -> Result<Entity>;
        despawn(entity: impl Into<Entity>) -> Result<()>;
        clear();
        try_add[B: Bundle](entity: impl Into<Entity>, bundle: B) -> Result<()>;
        remove[B: Bundle](entity: impl Into<Entity>) -> Result<()>;

        spawn_values(values: impl IntoIterator<Item = (ComponentId, Value)>) -> Result<Entity>;
        add_ids(entity: impl Into<Entity>, components: &[ComponentId]) -> Result<()>;
        remove_ids(entity: impl Into<Entity>, components: &[ComponentId]) -> Result<()>;
        /// It copies a versioned component first, and fails if that is not `Clone`.
        set_value(entity: impl Into<Entity>, component: ComponentId, path: &str, value: impl Into<Value>) -> Result<()>;

        relate[R: Relation](source: impl Into<Entity>, relation: R, target: impl Into<Entity>) -> Result<()>;
        unrelate_all[R: Relation](source: impl Into<Entity>) -> Result<()>;
        relate_named(source: impl Into<Entity>, relation: &str, target: impl Into<Entity>, payload: impl Into<Value>) -> Result<()>;
        unrelate_named(source: impl Into<Entity>, relation: &str, target: impl Into<Entity>) -> Result<bool>;
        /// It copies the payload as [`relation_mut`](Self::relation_mut) does.
        set_relation_value(source: impl Into<Entity>, relation: &str, target: impl Into<Entity>, path: &str, value: impl Into<Value>) -> Result<()>;
        move_child(child: impl Into<Entity>, position: usize) -> Result<()>;
        move_child_before(child: impl Into<Entity>, sibling: impl Into<Entity>) -> Result<()>;
        sort_children_by_key[K: Ord](parent: impl Into<Entity>, key: impl FnMut(Entity, &World) -> K) -> Result<()>;
        set_key(entity: impl Into<Entity>, key: impl AsRef<str>) -> Result<()>;
        remove_key(entity: impl Into<Entity>) -> Result<Option<String>>;

        /// It copies the resource as [`resource_mut`](Self::resource_mut) does.
        set_resource_value(name: &str, path: &str, value: impl Into<Value>) -> Result<()>;
        insert_resource_value(name: &str, value: impl Into<Value>) -> Result<()>;
        remove_resource_named(name: &str) -> Result<bool>;
        /// A rollback takes the event back.
        send_event[E: Send + Sync + 'static](event: E);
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

    /// See [`World::insert`]. An overwritten value is kept, not cloned, so it need not be `Clone`.
    pub fn insert<B: Bundle>(&mut self, entity: impl Into<Entity>, bundle: B) -> Result<()> {
        let entity = entity.into();
        self.enter(|world| {
            world.insert_merged(entity, |parts, storage| parts.add(storage, bundle, false))
        })
    }

    /// See [`World::insert_dynamic`].
    pub fn insert_dynamic(
        &mut self,
        entity: impl Into<Entity>,
        bundle: &mut DynamicBundle,
    ) -> Result<()> {
        let entity = entity.into();
        self.enter(|world| {
            // A bundle that is refused keeps its values.
            let (_, location) = world.locate(entity)?;
            bundle.signature_to_insert(&mut world.storage, location.table)?;
            world.insert_merged(entity, |parts, storage| {
                std::mem::take(bundle).move_to(parts, storage, false)
            })
        })
    }

    /// See [`World::insert_value`].
    pub fn insert_value(
        &mut self,
        entity: impl Into<Entity>,
        component: ComponentId,
        value: impl Into<Value>,
    ) -> Result<()> {
        self.insert_values(entity, [(component, value.into())])
    }

    /// See [`World::insert_values`].
    pub fn insert_values(
        &mut self,
        entity: impl Into<Entity>,
        values: impl IntoIterator<Item = (ComponentId, Value)>,
    ) -> Result<()> {
        let mut bundle = DynamicBundle::of_values(&self.storage.components, values)?;
        self.insert_dynamic(entity, &mut bundle)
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
        self.world.copy_before_write(entity, B::SHAPE, false)?;
        self.world.storage.view_mut::<B>(entity)
    }

    /// See [`World::get_many_mut`] and [`get_mut`](Self::get_mut).
    pub fn get_many_mut<B: Bundle, const N: usize>(
        &mut self,
        entities: [impl Into<Entity>; N],
    ) -> Result<[MutRefs<'_, B>; N]> {
        Found::<B>::check_distinct()?;
        let entities = entities.map(Into::into);
        entities
            .iter()
            .try_for_each(|entity| self.world.copy_before_write(*entity, B::SHAPE, false))?;
        self.world
            .storage
            .query_mut::<&mut B>()
            .with::<Option<crate::Disabled>>()
            .into_items(entities)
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
        Ok(self.world.storage.query_mut())
    }

    /// As [`query_mut`](Self::query_mut) and then `filter`, but copies only the rows that pass `F`.
    /// Change filters narrow the query, not the copy.
    #[track_caller]
    pub fn query_mut_filtered<Q: Term, F: Filter>(&mut self) -> Result<Query<'_, Q, ((), F)>> {
        self.copy_matches::<Q, F>()?;
        Ok(self.world.storage.query_mut().filter())
    }

    #[track_caller]
    fn copy_matches<Q: Term, F: Filter>(&mut self) -> Result<()> {
        // The caller can still ask for disabled entities, so they are copied too.
        let query = self
            .world
            .storage
            .query_mut::<(Entity, Q)>()
            .filter::<F>()
            .with::<Option<crate::Disabled>>();
        let entities: Vec<Entity> = query.iter().map(|(entity, _)| entity).collect();
        entities
            .into_iter()
            .try_for_each(|entity| self.world.copy_before_write(entity, Q::SHAPE, true))
    }

    /// See [`World::insert_resource`]. The transaction keeps any value that it replaces.
    pub fn insert_resource<R: Resource>(&mut self, resource: R) {
        self.enter(|world| world.set_resource(Some(resource)));
    }

    /// See [`World::remove_resource`]. The transaction keeps the value; this says if there was one.
    pub fn remove_resource<R: Resource>(&mut self) -> bool {
        let present = self.has_resource::<R>();
        self.enter(|world| world.set_resource::<R>(None));
        present
    }

    /// See [`World::resource_mut`]. The first write to a versioned resource copies it, and fails if
    /// it is not `Clone`.
    pub fn resource_mut<R: Resource>(&mut self) -> Result<&mut R> {
        self.world.copy_resource_of::<R>()?;
        self.world.resources.get_mut(self.world.storage.clock.now().stamp)
    }

    /// See [`World::unrelate`]. The transaction keeps the payload; this says if there was a link.
    pub fn unrelate<R: Relation>(
        &mut self,
        source: impl Into<Entity>,
        target: impl Into<Entity>,
    ) -> Result<bool> {
        self.world.unrelate_recorded(TypeId::of::<R>(), [source.into(), target.into()])
    }

    /// See [`World::relation_mut`]. The first write to a versioned payload copies it, and fails if
    /// it is not `Clone`.
    pub fn relation_mut<R: Relation>(
        &mut self,
        source: impl Into<Entity>,
        target: impl Into<Entity>,
    ) -> Result<&mut R> {
        let ends @ [source, target] = [source.into(), target.into()];
        self.world.copy_payload::<R>(ends)?;
        self.world.payload_mut(source, target)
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
    fn for_writing(&mut self, entity: Entity, shape: &Shape, _: Key) -> Result<&mut World> {
        self.world.copy_before_write(entity, shape, false)?;
        Ok(self.world)
    }
}
