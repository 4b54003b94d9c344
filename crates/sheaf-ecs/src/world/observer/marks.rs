//! Keeping the marks that the filters for changed links read.

use super::{LinkTurn, link_subject};
use crate::base::entity::Entity;
use crate::storage::relation::{Relation, SourcesMark, TargetsMark};
use crate::world::World;
use crate::world::staging::Commands;

impl World {
    /// Records from now on when each entity gains or loses a link of `R`, for the filters
    /// [`TargetsChanged`](crate::TargetsChanged) and [`SourcesChanged`](crate::SourcesChanged).
    /// Calling it again does nothing.
    ///
    /// The record is part of the state, so every peer calls this, before or after it loads a save.
    pub fn track_links<R: Relation>(&mut self) {
        let path = std::any::type_name_of_val(&mark::<R>);
        if self.observers.all.values().any(|observer| observer.names.1 == path) {
            return;
        }
        let marks = [self.component_id::<TargetsMark<R>>(), self.component_id::<SourcesMark<R>>()];
        let mut world = self.guard();
        // A load finds the marks through their relation.
        world.register_relation::<R>();
        world.components_mut().live_marks.extend(marks.map(|mark| mark.index()));
        self.observers.link_trackers.push(Self::track_links::<R>);
        self.observe_links(link_subject::<R>(LinkTurn::Relate), mark::<R>);
        self.observe_links(link_subject::<R>(LinkTurn::Unrelate), mark::<R>);
    }
}

fn mark<R: Relation>(source: Entity, target: Entity, _: &World, commands: &mut Commands) {
    // An end may be about to be despawned, so an insert that fails is no error.
    commands.queue_undoable(move |world| {
        _ = world.insert(source, TargetsMark::<R>::default());
        // A transient source must leave no trace on a simulated target.
        if source.realm() == target.realm() {
            _ = world.insert(target, SourcesMark::<R>::default());
        }
    });
}
