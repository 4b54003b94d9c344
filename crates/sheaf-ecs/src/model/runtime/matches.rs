//! Running a run-time query on a world.

use super::{Bindings, DynamicQuery, Matches};
use crate::base::error::Result;
use crate::world::World;

impl World {
    /// The entities that `query` matches, for reading.
    ///
    /// Fails if it has an id of another world, tests changes that are not tracked, or passes its
    /// [`work_limit`](DynamicQuery::work_limit).
    pub fn select(&self, query: &DynamicQuery) -> Result<Matches<'_>> {
        self.storage().select(query, &|key| self.find(key))
    }

    /// Each way to fill the variables of `query`, where [`select`](Self::select) gives each distinct
    /// `$this`. It fails as that does.
    ///
    /// ```
    /// # use sheaf_ecs::prelude::*;
    /// let mut world = World::new();
    /// let ship = world.spawn(());
    /// let mast = world.spawn_child(ship, ())?;
    /// let found = world.bindings(&world.parse_query("ChildOf($part, $whole)")?)?;
    /// assert!(found.iter().map(|binding| binding.entities()).eq([[mast, ship]]));
    /// # Ok::<(), sheaf_ecs::Error>(())
    /// ```
    pub fn bindings(&self, query: &DynamicQuery) -> Result<Bindings> {
        self.storage().bindings(query, &|key| self.find(key), None)
    }

    /// As [`select`](Self::select), for writing too.
    ///
    /// ```
    /// # use sheaf_ecs::prelude::*;
    /// use sheaf_ecs::runtime::DynamicQuery;
    /// # let mut world = World::new();
    /// let heat = world.define_component(Schema::record("Heat").field::<f32>("kelvin"))?;
    /// let kelvin = world.column::<f32>(heat, "kelvin")?;
    /// let hot = DynamicQuery::new().all([heat]);
    /// world.select_mut(&hot)?.for_each_chunk(kelvin.write(), |kelvins| {
    ///     kelvins.iter_mut().for_each(|kelvin| *kelvin *= 0.99);
    /// })?;
    /// # Ok::<(), sheaf_ecs::Error>(())
    /// ```
    pub fn select_mut(&mut self, query: &DynamicQuery) -> Result<Matches<'_, true>> {
        self.guard().select_mut(query)
    }
}
