//! Looks and sparks. They are part of the world, so a rewind plays explosions backwards.

use glam::Vec2;
use sheaf_ecs::prelude::*;

use super::combat::{Destroyed, Hit};
use super::motion::{FLOOR_MAX, FLOOR_MIN, Facing, Position, Velocity};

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

/// The state of the random numbers. Any value serves as a seed.
#[derive(Resource, Data, Clone, Default)]
pub struct Dice(u32);

impl Dice {
    /// A number from `low` up to `high`.
    fn roll(&mut self, low: f32, high: f32) -> f32 {
        self.0 = self.0.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        low + (high - low) * ((self.0 >> 16) as f32 / 65_536.0)
    }
}

#[derive(Bundle)]
struct Spark {
    position: Position,
    velocity: Velocity,
    facing: Facing,
    look: Look,
    lifetime: Lifetime,
}

impl Spark {
    fn random(at: Vec2, colour: u32, dice: &mut Dice) -> Self {
        let direction = Vec2::new(dice.roll(-1.0, 1.0), dice.roll(-1.0, 1.0)).normalize_or(Vec2::X);
        let speed = dice.roll(50.0, 280.0);
        Self {
            position: Position(at),
            velocity: Velocity(direction * speed),
            facing: Facing(direction),
            look: Look { colour, shape: Shape::Streak(speed / 30.0), flash: 1.0 },
            lifetime: Lifetime(dice.roll(0.15, 0.5)),
        }
    }
}

pub fn burst(
    mut hits: EventReader<Hit>,
    mut destroyed: EventReader<Destroyed>,
    mut dice: ResMut<Dice>,
    mut commands: Commands,
) {
    let mut scatter = |count, at, colour| {
        commands.spawn_batch((0..count).map(|_| Spark::random(at, colour, &mut dice)));
    };
    for hit in hits.read() {
        scatter(5, hit.at, hit.colour);
    }
    for wreck in destroyed.read() {
        scatter(16 + 5 * wreck.hull.strength, wreck.at, wreck.colour);
    }
}

pub fn fade(mut looks: Query<&mut Look>, time: Res<Time>) {
    let dt = time.delta_secs();
    looks.for_each(|look| look.flash = (look.flash - 8.0 * dt).max(0.0));
}

pub fn expire(
    mortals: Query<(Entity, &mut Lifetime, &Position)>,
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
