//! How things look, and how long they last.

use glam::Vec2;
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

impl Look {
    pub fn cool(&mut self, dt: f32) {
        self.flash = (self.flash - 8.0 * dt).max(0.0);
    }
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

impl Lifetime {
    /// Lets `dt` seconds pass, and says whether its owner vanishes.
    pub fn runs_out(&mut self, dt: f32, position: Vec2) -> bool {
        self.0 -= dt;
        self.0 <= 0.0 || position.clamp(FLOOR_MIN, FLOOR_MAX) != position
    }
}

pub fn fade(mut looks: Query<&mut Look>, time: Res<Time>) {
    let dt = time.delta_secs();
    looks.for_each(|look| look.cool(dt));
}

pub fn expire(
    mortals: Query<(Entity, &mut Lifetime, &Position)>,
    mut commands: Commands,
    time: Res<Time>,
) {
    for (entity, lifetime, position) in mortals {
        if lifetime.runs_out(time.delta_secs(), position.0) {
            commands.despawn(entity);
        }
    }
}
