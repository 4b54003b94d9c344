//! Interest by distance, which a spatial index answers.

use sheaf_ecs::prelude::*;
use sheaf_ecs::space::Point;

use super::Server;
use crate::{AlwaysNear, Replicated, Result, Viewer};

/// A spatial index, without its types.
pub(super) trait Distance: Send {
    /// Visits the replicated entities that distance does not concern.
    fn each_exempt(&self, world: &World, visit: &mut dyn FnMut(Entity));
    /// Lists what is within a viewer's radius and margin, and whether it is within the radius.
    fn near(&self, world: &World, viewer: Entity, found: &mut Vec<(Entity, bool)>) -> Result;
}

impl Server {
    /// Shows a client only the entities that are near a [`Viewer`] which it owns, besides those that
    /// lack a `C` or are [`AlwaysNear`]. A child of a replicated entity goes by its parent's place.
    ///
    /// It adds a spatial index with `place`, unless the world has one of `C` and `P`. That one is
    /// then used, also if it wraps, so `place` must agree with it.
    pub fn limit_by_distance<C: Component, P: Point<Coordinate: From<f32>>>(
        &mut self,
        world: &mut World,
        place: fn(&C) -> P,
    ) -> Result {
        if world.spatial_index::<C, P>().is_err() {
            world.add_spatial_index(place)?;
        }
        self.interest.distance = Some(Box::new(place));
        Ok(())
    }
}

impl<C: Component, P: Point<Coordinate: From<f32>>> Distance for fn(&C) -> P {
    fn each_exempt(&self, world: &World, visit: &mut dyn FnMut(Entity)) {
        let all = world.query::<(Entity, Has<Disabled>)>().with::<Replicated>();
        all.filter::<Or<(Without<C>, With<AlwaysNear>)>>().for_each(|(entity, _)| visit(entity));
    }

    fn near(&self, world: &World, viewer: Entity, found: &mut Vec<(Entity, bool)>) -> Result {
        let Ok(position) = world.get::<C>(viewer) else { return Ok(()) };
        let Viewer { radius, margin } = *world.get::<Viewer>(viewer)?;
        let inner = P::Coordinate::from(radius) * P::Coordinate::from(radius);
        let space = world.spatial_index::<C, P>()?;
        let within = space.within(self(&position), (radius + margin.max(0.0)).into());
        within.for_each(|near| found.push((near.entity, near.distance_squared <= inner)));
        Ok(())
    }
}
