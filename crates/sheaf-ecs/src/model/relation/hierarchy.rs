//! The built-in relation `ChildOf`: spawning, walking and reordering children.

use crate::base::entity::Entity;
use crate::base::error::{Error, Result};
use crate::base::memory::hand_over;
use crate::storage::bundle::{Additions, Bundle, Spawn, bundle_realm};
use crate::storage::relation::{Ancestors, ChildOf, Descendants, LinkId, Links, Neighbours, Side};
use crate::world::World;
use crate::world::staging::{Commands, Spawner};

impl World {
    /// Spawns an entity as the last child of `parent`. Fails if that is dead. O(1).
    ///
    /// It belongs to its parent's state, unless the bundle has the tag of another. Observers of the
    /// spawn find the child linked already.
    #[inline]
    pub fn spawn_child<B: Bundle>(
        &mut self,
        parent: impl Into<Entity>,
        bundle: B,
    ) -> Result<Entity> {
        let mut world = self.guard();
        let parent = parent.into();
        let id = world.under_parent(None, bundle_realm(&bundle), parent)?;
        let state = world.state_under(parent).unwrap_or(world.state_stack().spawn_tag());
        let additions = Additions { state, supply: None };
        hand_over!(bundle);
        let child = world.spawn_child(id, Spawn(bundle, additions));
        world.finish();
        Ok(child)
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
    ///
    /// Transient children come after the simulated ones, and each kind is ordered by itself.
    pub fn move_child(&mut self, child: impl Into<Entity>, position: usize) -> Result<()> {
        let mut world = self.guard();
        let child = child.into();
        let (links, link) = world.link_to_parent(child)?;
        let mut children = links.neighbours(links.end(link, Side::Target), Side::Target);
        let before = if position < children.len() - 1 {
            let all = std::iter::from_fn(|| children.next_link()).map(|(sibling, _)| sibling);
            all.filter(|sibling| *sibling != link).nth(position)
        } else {
            None
        };
        world.reorder_child(child.realm(), link, before);
        Ok(())
    }

    /// Moves `child` to just before `sibling`. Fails unless they have the same parent. O(1).
    pub fn move_child_before(
        &mut self,
        child: impl Into<Entity>,
        sibling: impl Into<Entity>,
    ) -> Result<()> {
        let mut world = self.guard();
        let child = child.into();
        let (links, link) = world.link_to_parent(child)?;
        let parent = links.end(link, Side::Target);
        let sibling = sibling.into();
        let before = world.relations::<ChildOf>().locate(sibling, parent)?;
        if child.realm() != sibling.realm() {
            let [entity, target] =
                if child.is_transient() { [sibling, child] } else { [child, sibling] };
            return Err(Error::LinkToTransient { entity, target });
        }
        world.reorder_child(child.realm(), link, Some(before));
        Ok(())
    }

    /// Sorts the children of `parent`; those with equal keys keep their order. Fails if it is
    /// dead. O(children × log children).
    pub fn sort_children_by_key<K: Ord>(
        &mut self,
        parent: impl Into<Entity>,
        mut key: impl FnMut(Entity, &World) -> K,
    ) -> Result<()> {
        let mut world = self.guard();
        let mut children = world.children(world.locate(parent.into())?.0);
        let mut sorted: Vec<_> = std::iter::from_fn(|| children.next_link()).collect();
        sorted.sort_by_cached_key(|(_, child)| key(*child, &world));
        sorted.into_iter().for_each(|(link, child)| world.reorder_child(child.realm(), link, None));
        Ok(())
    }

    fn link_to_parent(&self, child: Entity) -> Result<(&Links, LinkId)> {
        self.locate(child)?;
        let links =
            self.storage().relations.pair::<ChildOf>().map(|stores| &stores[child.realm()].links);
        let found = links.and_then(|links| Some((links, links.first(child, Side::Source)?)));
        found.ok_or(Error::NoParent { entity: child })
    }
}

impl<'w> Commands<'w> {
    /// Stages [`World::spawn_with_children`]. `children` runs at once.
    pub fn spawn_with_children<B: Bundle>(
        &mut self,
        bundle: B,
        children: impl FnOnce(&mut ChildSpawner<'_, Commands<'w>>),
    ) -> Entity {
        let parent = self.spawn(bundle);
        ChildSpawner::lend(self, parent, children)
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
