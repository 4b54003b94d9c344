//! Despawning, inserting or removing for every entity that passes a filter.

use super::{Guard, World};
use crate::base::entity::{Entity, Location, TableId};
use crate::base::error::Result;
use crate::query::Filter;
use crate::storage::bundle::Bundle;

impl World {
    /// Calls [`despawn`](Self::despawn) on each entity that passes `F` now, in query order, and
    /// returns how many passed. Those that a cascade or an observer has ended meanwhile are skipped.
    ///
    /// A table goes at once if all of its entities pass, none has a link or a key, no observer or
    /// reader of removals attends to their components, and no transaction is open.
    pub fn despawn_all<F: Filter>(&mut self) -> usize {
        let entities = self.guard().passing::<F>();
        self.despawn_listed(&entities);
        entities.len()
    }

    /// As [`despawn_all`](Self::despawn_all), and calls [`insert`](Self::insert) with a clone of
    /// `bundle`. It stops at the first error. A table moves at once unless a change to it is
    /// observed or logged, or needs a requirement to be made.
    pub fn insert_all<F: Filter>(&mut self, bundle: impl Bundle + Clone) -> Result<usize> {
        let entities = self.guard().passing::<F>();
        self.insert_listed(&entities, &bundle)?;
        Ok(entities.len())
    }

    /// As [`insert_all`](Self::insert_all), and calls [`remove`](Self::remove).
    pub fn remove_all<F: Filter, B: Bundle>(&mut self) -> Result<usize> {
        let entities = self.guard().passing::<F>();
        self.remove_listed::<B>(&entities)?;
        Ok(entities.len())
    }

    /// The entities that pass `F`, in query order.
    pub(super) fn passing<F: Filter>(&self) -> Vec<Entity> {
        const {
            assert!(
                !F::SHAPE.facts.reads_ticks,
                "`Added` and `Changed` would pass every entity here; loop over a query that has them"
            );
        }
        self.query::<()>().filter::<F>().entities()
    }

    pub(crate) fn despawn_listed(&mut self, entities: &[Entity]) {
        _ = self.change_listed(
            entities,
            &|world, table| world.despawn_table(table),
            |world, entity| {
                world.despawn(entity);
                Ok(())
            },
        );
    }

    pub(super) fn insert_listed<B: Bundle + Clone>(
        &mut self,
        entities: &[Entity],
        bundle: &B,
    ) -> Result<()> {
        self.change_listed(
            entities,
            &|world, table| world.insert_in_table(table, bundle),
            |world, entity| world.insert(entity, bundle.clone()),
        )
    }

    pub(super) fn remove_listed<B: Bundle>(&mut self, entities: &[Entity]) -> Result<()> {
        self.change_listed(
            entities,
            &|world, table| world.remove_in_table::<B>(table),
            |world, entity| world.remove::<B>(entity),
        )
    }

    /// Changes each of the entities that is still alive. Where the next ones are the rows of a whole
    /// table, it offers that to `change_table`, which returns whether it has changed them.
    #[inline]
    fn change_listed(
        &mut self,
        mut entities: &[Entity],
        change_table: &dyn Fn(&mut Guard<'_>, TableId) -> bool,
        change_one: impl Fn(&mut Guard<'_>, Entity) -> Result<()>,
    ) -> Result<()> {
        while let Some(&entity) = entities.first() {
            let mut world = self.guard();
            let mut done = 1;
            if let Some(Location { table, row }) = world.storage.entities.find(entity) {
                let rows = world.storage.tables[table.index()].entities();
                let count = rows.len();
                if row == 0 && entities.starts_with(rows) && change_table(&mut world, table) {
                    done = count;
                } else {
                    change_one(&mut world, entity)?;
                }
            }
            world.finish();
            entities = &entities[done..];
        }
        Ok(())
    }
}
