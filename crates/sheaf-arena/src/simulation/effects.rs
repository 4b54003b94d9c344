//! How things look, and how long they last.

use glam::Vec2;
use sheaf_ecs::Filter;
use sheaf_ecs::prelude::*;

use super::motion::{FLOOR_MAX, FLOOR_MIN, Facing, Position};

/// How it is drawn.
#[derive(Component, Data, Clone, Default)]
#[component(requires(Position, Facing))]
pub struct Look {
    /// `0xRRGGBB`.
    #[data(range = ..=0xFF_FFFF)]
    pub colour: u32,
    pub shape: Shape,
    /// How white it is from a hit.
    #[data(range = 0.0..=1.0)]
    pub flash: f32,
}

#[derive(Data, Clone, Default)]
pub enum Shape {
    #[default]
    Invisible,
    /// Of this radius.
    Circle(f32),
    /// A line that trails so far behind.
    Streak(f32),
    /// The corners of a polygon that points along `x`.
    Outline(Vec<Vec2>),
}

/// Seconds until it vanishes. It also does on leaving the floor.
#[derive(Component, Data, Clone)]
pub struct Lifetime(pub f32);

pub fn fade<F: Filter>(mut looks: Query<&mut Look, F>, time: Res<Time>) {
    let dt = time.delta_secs();
    looks.for_each(|look| look.flash = (look.flash - 8.0 * dt).max(0.0));
}

pub fn expire<F: Filter>(
    mortals: Query<(Entity, &mut Lifetime, &Position), F>,
    mut commands: Commands,
    time: Res<Time>,
) {
    for (entity, lifetime, position) in mortals {
        lifetime.0 -= time.delta_secs();
        if lifetime.0 <= 0.0 || position.0.clamp(FLOOR_MIN, FLOOR_MAX) != position.0 {
            commands.despawn(entity);
        }
    }
}
