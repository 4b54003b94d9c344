//! Staging changes to resources and relations that are only known by name.

use super::Commands;
use crate::base::entity::Entity;
use crate::base::schema::Value;

/// Names and values are checked at the barrier, whose report lists a failure.
impl Commands<'_> {
    /// Stages [`World::set_resource_value`](crate::World::set_resource_value).
    pub fn set_resource_value(&mut self, name: &str, path: &str, value: impl Into<Value>) {
        let (name, path, value) = (name.to_owned(), path.to_owned(), value.into());
        self.queue_undoable(move |world| world.set_resource_value(&name, &path, value));
    }

    /// Stages [`World::insert_resource_value`](crate::World::insert_resource_value).
    pub fn insert_resource_value(&mut self, name: &str, value: impl Into<Value>) {
        let (name, value) = (name.to_owned(), value.into());
        self.queue_undoable(move |world| world.insert_resource_value(&name, value));
    }

    /// Stages [`World::remove_resource_named`](crate::World::remove_resource_named).
    pub fn remove_resource_named(&mut self, name: &str) {
        let name = name.to_owned();
        self.queue_undoable(move |world| world.remove_resource_named(&name));
    }

    /// Stages [`World::relate_named`](crate::World::relate_named).
    pub fn relate_named(
        &mut self,
        source: impl Into<Entity>,
        relation: &str,
        target: impl Into<Entity>,
        payload: impl Into<Value>,
    ) {
        let (source, relation, target) = (source.into(), relation.to_owned(), target.into());
        let payload = payload.into();
        self.queue_undoable(move |world| world.relate_named(source, &relation, target, payload));
    }

    /// Stages [`World::unrelate_named`](crate::World::unrelate_named).
    pub fn unrelate_named(
        &mut self,
        source: impl Into<Entity>,
        relation: &str,
        target: impl Into<Entity>,
    ) {
        let (source, relation, target) = (source.into(), relation.to_owned(), target.into());
        self.queue_undoable(move |world| world.unrelate_named(source, &relation, target));
    }

    /// Stages [`World::set_relation_value`](crate::World::set_relation_value).
    pub fn set_relation_value(
        &mut self,
        source: impl Into<Entity>,
        relation: &str,
        target: impl Into<Entity>,
        path: &str,
        value: impl Into<Value>,
    ) {
        let (source, relation, target) = (source.into(), relation.to_owned(), target.into());
        let (path, value) = (path.to_owned(), value.into());
        self.queue_undoable(move |world| {
            world.set_relation_value(source, &relation, target, &path, value)
        });
    }
}
