//! Where things are, and how they move.

use glam::Vec2;
use sheaf_ecs::prelude::*;
use sheaf_ecs::{Filter, Result};

use super::Battle;
use super::space::{Body, add_index, collide};

pub struct Motion;

impl Module for Motion {
    fn install(self, world: &mut World, schedule: &mut Schedule) -> Result<()> {
        schedule.add(Phase::FixedUpdate, (thrust, collide, advance::<()>, confine).in_set(Battle));
        add_index(world)
    }
}

/// The floor's top left corner.
pub const FLOOR_MIN: Vec2 = Vec2::new(16.0, 56.0);
/// The floor's bottom right corner.
pub const FLOOR_MAX: Vec2 = Vec2::new(944.0, 624.0);

/// Pixels from the window's top left corner.
#[derive(Component, Data, Clone, Copy, Default)]
#[component(soa)]
pub struct Position(pub Vec2);

/// Pixels per second.
#[derive(Component, Data, Clone, Copy, Default)]
#[component(soa)]
pub struct Velocity(pub Vec2);

/// The way that it points, as a unit vector.
#[derive(Component, Data, Clone, Copy)]
pub struct Facing(pub Vec2);

impl Default for Facing {
    fn default() -> Self {
        Self(Vec2::X)
    }
}

impl Facing {
    /// Turns part of the way to `goal`, unless that is zero.
    pub(super) fn turn(&mut self, goal: Vec2, part: f32) {
        let Some(mut goal) = goal.try_normalize() else { return };
        if self.0.dot(goal) < 0.0 {
            // Blending with the opposite direction would never get round.
            goal = self.0.perp() * self.0.perp_dot(goal).signum();
        }
        self.0 = self.0.lerp(goal, part).normalize_or(goal);
    }
}

/// Pushes a ship where its pilot wants to go.
#[derive(Component, Data, Clone)]
#[component(requires(Position, Velocity, Facing))]
pub struct Engine {
    /// Pixels per second, per second.
    #[data(range = 0.0..=5000.0)]
    thrust: f32,
    /// How quickly it slows down. The top speed is `thrust / drag`.
    #[data(range = 0.0..=30.0)]
    drag: f32,
    /// Which way the pilot wants to go.
    pub throttle: Vec2,
}

/// Where a turret sits on its parent: so far forward, and so far to starboard.
#[derive(Component, Data, Clone)]
#[component(requires(Position, Facing))]
pub struct Mount(pub Vec2);

fn thrust(mut ships: Query<(&Engine, &mut Velocity, &mut Facing)>, time: Res<Time>) {
    let dt = time.delta_secs();
    ships.for_each(|(engine, velocity, facing)| {
        velocity.0 += (engine.throttle * engine.thrust - velocity.0 * engine.drag) * dt;
        facing.turn(engine.throttle, 10.0 * dt);
    });
}

pub fn advance<F: Filter>(mut movers: Query<(&mut Position, &Velocity), F>, time: Res<Time>) {
    let dt = time.delta_secs();
    movers.for_each(|(position, velocity)| position.0 += velocity.0 * dt);
}

/// Bounces bodies off the walls.
fn confine(mut bodies: Query<(&mut Position, &mut Velocity, &Body)>) {
    bodies.for_each(|(position, velocity, body)| {
        let inside = position.0.max(FLOOR_MIN + body.radius).min(FLOOR_MAX - body.radius);
        velocity.0 = Vec2::select(inside.cmpeq(position.0), velocity.0, velocity.0 * -0.4);
        position.0 = inside;
    });
}

/// Moves turrets with the hulls that they are children of.
pub fn carry(mut parts: Query<(&mut Position, &Facing, Option<&Mount>)>) {
    parts.propagate::<ChildOf>(|(position, _, mount), parent| {
        if let (Some(mount), Some((hull, facing, _))) = (mount, parent) {
            position.0 = hull.0 + facing.0.rotate(mount.0);
        }
    });
}
