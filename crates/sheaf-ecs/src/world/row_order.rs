//! Sorting the rows of tables, so that entities which are used together lie together.

use super::journal::Entry;
use super::staging::{Commands, Written};
use super::{Guard, World};
use crate::base::entity::{Entity, Location};
use crate::base::sort::positions;
use crate::storage::component::Component;

impl World {
    /// Puts the entities that have a `C` in the order of their keys, within each table. Those with
    /// equal keys keep their order, and disabled ones are left as they are. O(n log n).
    ///
    /// It changes query order, which is part of the state. No value counts as changed, and no observer
    /// is called. Later spawns, despawns, inserts and removals wear the order away again.
    pub fn sort_rows_by_key<C: Component, K: Ord>(&mut self, mut key: impl FnMut(&C) -> K) {
        let mut world = self.guard();
        let mut keys = Vec::new();
        let mut query = world.query::<&C>();
        query.for_each(|value| keys.push(key(value)));
        let entities = query.entities();
        world.sort_rows(&entities, &|a, b| keys[a].cmp(&keys[b]));
    }
}

impl Commands<'_> {
    /// Stages [`World::sort_rows_by_key`].
    pub fn sort_rows_by_key<C: Component, K: Ord>(
        &mut self,
        key: impl FnMut(&C) -> K + Send + 'static,
    ) {
        if self.may_write(|_| Written(Some("the order of rows".into()))) {
            self.queue_undoable(move |world| world.sort_rows_by_key(key));
        }
    }
}

impl Guard<'_> {
    /// `entities` are alive and in query order, and `compare` takes positions among them.
    fn sort_rows(
        &mut self,
        entities: &[Entity],
        compare: &dyn Fn(usize, usize) -> std::cmp::Ordering,
    ) {
        let locate = |entity: &Entity| self.storage.entities.find(*entity).expect("it is alive");
        let rows: Vec<_> = entities.iter().map(locate).collect();
        // Comparing is user code, so no row moves before all of that has run.
        let mut order = Vec::with_capacity(rows.len());
        for table in rows.chunk_by(|a, b| a.table == b.table) {
            let first = order.len();
            let sorted = positions(table.len(), &|a, b| compare(first + a, first + b));
            order.extend(sorted.into_iter().map(|position| first + position));
        }
        let moves = order.into_iter().enumerate().filter(|(to, from)| to != from);
        self.move_rows(moves.map(|(to, from)| (entities[from], rows[to])).collect());
    }

    /// Gives each entity its location. The entities only trade the rows that they have.
    pub(super) fn move_rows(&mut self, moves: Vec<(Entity, Location)>) {
        let storage = &mut self.world.storage;
        if self.world.journal.is_recording() {
            let present =
                |(entity, _): &(Entity, _)| Some((*entity, storage.entities.find(*entity)?));
            self.world.journal.record(Entry::Moved(moves.iter().filter_map(present).collect()));
        }
        for (entity, location) in moves {
            if storage.entities.find(entity).is_some() {
                storage.move_to_row(entity, location);
            }
        }
    }
}
