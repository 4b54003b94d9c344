//! The staged forms of the verbs for relations and children.

use super::{ChildSpawner, Relation};
use crate::base::entity::Entity;
use crate::storage::bundle::Bundle;
use crate::world::World;
use crate::world::staging::Commands;

/// Each of these is checked at the barrier, whose report lists it if it fails.
impl<'w> Commands<'w> {
    /// Stages [`World::relate`].
    #[inline]
    pub fn relate<R: Relation>(
        &mut self,
        source: impl Into<Entity>,
        relation: R,
        target: impl Into<Entity>,
    ) {
        let (source, target) = (source.into(), target.into());
        self.queue_undoable(move |world| world.relate(source, relation, target));
    }

    /// Stages [`World::unrelate`].
    pub fn unrelate<R: Relation>(&mut self, source: impl Into<Entity>, target: impl Into<Entity>) {
        let (source, target) = (source.into(), target.into());
        self.queue_undoable(move |world| world.unrelate::<R>(source, target));
    }

    /// Stages [`World::unrelate_all`].
    pub fn unrelate_all<R: Relation>(&mut self, source: impl Into<Entity>) {
        let source = source.into();
        self.queue_undoable(move |world| world.unrelate_all::<R>(source));
    }

    /// Stages [`World::spawn_with_children`]. `children` runs at once.
    pub fn spawn_with_children<B: Bundle>(
        &mut self,
        bundle: B,
        children: impl FnOnce(&mut ChildSpawner<'_, Commands<'w>>),
    ) -> Entity {
        let parent = self.spawn(bundle);
        ChildSpawner::lend(self, parent, children)
    }

    /// Stages [`World::move_child`].
    pub fn move_child(&mut self, child: impl Into<Entity>, position: usize) {
        let child = child.into();
        self.queue_undoable(move |world| world.move_child(child, position));
    }

    /// Stages [`World::move_child_before`].
    pub fn move_child_before(&mut self, child: impl Into<Entity>, sibling: impl Into<Entity>) {
        let (child, sibling) = (child.into(), sibling.into());
        self.queue_undoable(move |world| world.move_child_before(child, sibling));
    }

    /// Stages [`World::sort_children_by_key`].
    pub fn sort_children_by_key<K: Ord>(
        &mut self,
        parent: impl Into<Entity>,
        key: impl FnMut(Entity, &World) -> K + Send + 'static,
    ) {
        let parent = parent.into();
        self.queue_undoable(move |world| world.sort_children_by_key(parent, key));
    }
}
