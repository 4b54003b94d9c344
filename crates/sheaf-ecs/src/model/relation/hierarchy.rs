//! The built-in relation `ChildOf`: spawning, walking and reordering children.

use super::links::LinkId;
use super::{Ancestors, Descendants, Links, Neighbours, Side};
use crate::base::entity::Entity;
use crate::base::error::{Error, Result};
use crate::storage::Storage;
use crate::storage::bundle::Bundle;
use crate::world::World;
use crate::world::staging::Spawner;

/// Links a child to its parent. A child has one parent and is despawned with it, children keep
/// their order, and no entity can become its own ancestor.
#[derive(crate::Relation, crate::Data, Clone, Copy, Debug, Default, PartialEq, Eq)]
#[relation(exclusive, acyclic, cascade)]
pub struct ChildOf;

impl World {
    /// Spawns an entity as the last child of `parent`. Fails if that is dead. O(1).
    ///
    /// Observers of the spawn find the child linked already.
    #[inline]
    pub fn spawn_child<B: Bundle>(
        &mut self,
        parent: impl Into<Entity>,
        bundle: B,
    ) -> Result<Entity> {
        self.recover();
        let (parent, _) = self.locate(parent.into())?;
        self.connected = true;
        Ok(self.spawn_prepared(bundle, |storage, child| storage.link_new_child(child, parent)))
    }

    /// Spawns an entity, and lets `children` spawn its children in order.
    pub fn spawn_with_children<B: Bundle>(
        &mut self,
        bundle: B,
        children: impl FnOnce(&mut ChildSpawner<'_>),
    ) -> Entity {
        let parent = self.spawn(bundle);
        ChildSpawner::lend(self, parent, children)
    }

    /// The entity's parent, if it has one. O(1).
    #[inline]
    pub fn parent(&self, child: impl Into<Entity>) -> Option<Entity> {
        self.target::<ChildOf>(child)
    }

    /// The entity's children, in order. O(1) each.
    #[inline]
    pub fn children(&self, parent: impl Into<Entity>) -> Neighbours<'_> {
        self.sources::<ChildOf>(parent)
    }

    /// The entity's parent, that one's parent, and so on. O(1) each.
    #[inline]
    pub fn ancestors(&self, entity: impl Into<Entity>) -> Ancestors<'_> {
        self.relations::<ChildOf>().ancestors(entity)
    }

    /// Everything below the entity, depth first: each child, in order, followed by its own
    /// descendants.
    #[inline]
    pub fn descendants(&self, entity: impl Into<Entity>) -> Descendants<'_> {
        self.relations::<ChildOf>().descendants(entity)
    }

    /// Moves `child` so that `position` siblings come before it, or to the end if it has fewer.
    /// Fails if it has no parent. O(position), and O(1) to the end.
    pub fn move_child(&mut self, child: impl Into<Entity>, position: usize) -> Result<()> {
        self.recover();
        let (links, link) = self.link_to_parent(child.into())?;
        let mut children = links.neighbours(links.end(link, Side::Target), Side::Target);
        let before = if position < children.len() - 1 {
            let all = std::iter::from_fn(|| children.next_link()).map(|(sibling, _)| sibling);
            all.filter(|sibling| *sibling != link).nth(position)
        } else {
            None
        };
        self.reorder_child(link, before);
        Ok(())
    }

    /// Moves `child` to just before `sibling`. Fails unless they have the same parent. O(1).
    pub fn move_child_before(
        &mut self,
        child: impl Into<Entity>,
        sibling: impl Into<Entity>,
    ) -> Result<()> {
        self.recover();
        let (links, link) = self.link_to_parent(child.into())?;
        let parent = links.end(link, Side::Target);
        let before = self.relations::<ChildOf>().locate(sibling.into(), parent)?;
        self.reorder_child(link, Some(before));
        Ok(())
    }

    /// Sorts the children of `parent`; those with equal keys keep their order. Fails if it is
    /// dead. O(children × log children).
    pub fn sort_children_by_key<K: Ord>(
        &mut self,
        parent: impl Into<Entity>,
        mut key: impl FnMut(Entity, &World) -> K,
    ) -> Result<()> {
        self.recover();
        let mut children = self.children(self.locate(parent.into())?.0);
        let mut sorted: Vec<_> = std::iter::from_fn(|| children.next_link()).collect();
        sorted.sort_by_cached_key(|(_, child)| key(*child, self));
        sorted.into_iter().for_each(|(link, _)| self.reorder_child(link, None));
        Ok(())
    }

    fn link_to_parent(&self, child: Entity) -> Result<(&Links, LinkId)> {
        self.locate(child)?;
        let links = self.storage.relations.get::<ChildOf>().map(|store| &store.links);
        let found = links.and_then(|links| Some((links, links.first(child, Side::Source)?)));
        found.ok_or(Error::NoParent { entity: child })
    }

    fn reorder_child(&mut self, link: LinkId, before: Option<LinkId>) {
        if self.journal.recording {
            // Relating it again logs its place, and gives the link the number that it had.
            let links = &self.storage.relations.register::<ChildOf>().links;
            let ends = [Side::Source, Side::Target].map(|side| links.end(link, side));
            self.relate_recorded(std::any::TypeId::of::<ChildOf>(), ends, Box::new(ChildOf));
        }
        let now = self.storage.clock.now().stamp;
        self.storage.relations.register::<ChildOf>().links.reorder(link, before, now);
    }
}

impl Storage {
    /// Links a reserved id, which is placed next, to its live parent.
    #[inline]
    pub(crate) fn link_new_child(&mut self, child: Entity, parent: Entity) {
        // The child is about to get a slot, which may extend the reach by one.
        let (now, reach) = (self.clock.now().stamp, self.entities.reach() + 1);
        let store = self.relations.register::<ChildOf>();
        let link = store.links.link([child, parent], reach, now);
        *store.payload(link, now) = Some(ChildOf);
    }
}

/// Spawns the children of one entity, through any [`Spawner`]. See [`World::spawn_with_children`].
pub struct ChildSpawner<'a, S = World> {
    spawner: &'a mut S,
    parent: Entity,
}

impl<S: Spawner> ChildSpawner<'_, S> {
    /// Lets `children` spawn those of `parent`, and returns `parent`.
    #[inline]
    pub(crate) fn lend(
        spawner: &mut S,
        parent: Entity,
        children: impl FnOnce(&mut ChildSpawner<'_, S>),
    ) -> Entity {
        children(&mut ChildSpawner { spawner, parent });
        parent
    }

    /// The entity whose children are being spawned.
    pub fn parent(&self) -> Entity {
        self.parent
    }

    /// Spawns the next child. If an observer has despawned the parent, this drops the bundle and
    /// returns [`Entity::DANGLING`].
    #[inline]
    pub fn spawn<B: Bundle>(&mut self, bundle: B) -> Entity {
        self.spawner.spawn_under(self.parent, bundle)
    }

    /// Spawns the next child, and lets `children` spawn its own.
    pub fn spawn_with_children<B: Bundle>(
        &mut self,
        bundle: B,
        children: impl FnOnce(&mut ChildSpawner<'_, S>),
    ) -> Entity {
        let parent = self.spawn(bundle);
        ChildSpawner::lend(self.spawner, parent, children)
    }
}

debug_by_name! {
    [S] ChildSpawner<'_, S>;
}
