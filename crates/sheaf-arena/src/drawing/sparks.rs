//! Sparks. They are transient entities, so no save, snapshot or checksum has them.

use glam::Vec2;
use sheaf_ecs::prelude::*;

use crate::simulation::{Destroyed, Facing, Hit, Lifetime, Look, Position, Shape, Velocity};

/// The state of the random numbers.
#[derive(Default)]
pub struct Dice(u32);

impl Dice {
    /// A number from `low` up to `high`.
    fn roll(&mut self, low: f32, high: f32) -> f32 {
        self.0 = self.0.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        low + (high - low) * ((self.0 >> 16) as f32 / 65_536.0)
    }
}

#[derive(Bundle)]
pub struct Spark {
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

/// Whatever a presentation spawns is transient.
pub fn burst(
    mut hits: EventReader<Hit>,
    mut destroyed: EventReader<Destroyed>,
    mut dice: Local<Dice>,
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

pub fn fly(
    sparks: Query<(Entity, &mut Spark), With<Transient>>,
    mut commands: Commands,
    time: Res<Time>,
) {
    let dt = time.delta_secs();
    for (entity, mut spark) in sparks {
        spark.position.0 += spark.velocity.0 * dt;
        spark.look.cool(dt);
        if spark.lifetime.runs_out(dt, spark.position.0) {
            commands.despawn(entity);
        }
    }
}
