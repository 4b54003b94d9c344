//! Finding what touches what, through a spatial index of the bodies.

use glam::Vec2;
use sheaf_ecs::prelude::*;

use super::motion::{Position, Velocity};

/// The acceleration for each pixel by which two bodies overlap.
const STIFFNESS: f32 = 900.0;

/// A solid circle. Without an `Engine`, it stays where it is.
#[derive(Component, Data, Clone)]
#[component(requires(Position))]
pub struct Body {
    #[data(range = 1.0..=32.0, default = 10.0)]
    pub radius: f32,
}

/// Indexes every position, and takes a body's radius into account.
pub fn add_index(world: &mut World) -> sheaf_ecs::Result<()> {
    let index = world.define_spatial_index(|position: &Position| position.0.to_array());
    index.radius(|body: &Body| body.radius).register()
}

/// A system parameter that searches the bodies by place.
#[derive(SystemParam)]
pub struct Space<'w> {
    index: SpatialIndex<'w, Position, [f32; 2], Body>,
    bodies: Query<'w, (&'w Position, &'w Body)>,
}

impl Space<'_> {
    /// Each body that the circle overlaps, with the shortest move that would free the circle of it.
    pub fn touching(&self, centre: Vec2, radius: f32) -> impl Iterator<Item = (Entity, Vec2)> {
        let nearby = self.index.within(centre.to_array(), radius).matching(&self.bodies);
        nearby.filter_map(move |(near, (position, body))| {
            let (away, distance) = (centre - position.0).normalize_and_length();
            let overlap = radius + body.radius - distance;
            (overlap > 0.0).then_some((near.entity, away * overlap))
        })
    }
}

/// Pushes overlapping bodies apart. Each writes only its own velocity, so order does not matter.
pub fn collide(
    mut movers: Query<(Entity, &Position, &Body, &mut Velocity)>,
    space: Space,
    time: Res<Time>,
) {
    let dt = time.delta_secs();
    movers.par_for_each(|(mover, position, body, velocity)| {
        for (other, way_out) in space.touching(position.0, body.radius) {
            if other != mover {
                velocity.0 += way_out * STIFFNESS * dt;
            }
        }
    });
}
