//! Sparks. They are transient entities, so no save, snapshot or checksum has them.

use glam::Vec2;
use sheaf_ecs::prelude::*;
use sheaf_net::Inbox;

use crate::simulation::{Blast, Facing, Lifetime, Look, Position, Shape, Velocity};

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

fn spark(blast: &Blast, dice: &mut Dice) -> impl Bundle + use<> {
    let direction = Vec2::new(dice.roll(-1.0, 1.0), dice.roll(-1.0, 1.0)).normalize_or(Vec2::X);
    let speed = dice.roll(50.0, 280.0);
    let look = Look { colour: blast.colour, shape: Shape::Streak(speed / 30.0), flash: 1.0 };
    let lifetime = Lifetime(dice.roll(0.15, 0.5));
    (Position(blast.at), Velocity(direction * speed), Facing(direction), look, lifetime)
}

/// Whatever a presentation spawns is transient. Online, the blasts come from the host.
pub fn burst(
    mut blasts: EventReader<Blast>,
    inbox: Option<ResMut<Inbox<Blast>>>,
    mut dice: Local<Dice>,
    mut commands: Commands,
) {
    let told = inbox.map_or(Vec::new(), |mut inbox| inbox.read().map(|(_, blast)| blast).collect());
    for blast in blasts.read().cloned().chain(told) {
        commands.spawn_batch((0..blast.sparks).map(|_| spark(&blast, &mut dice)));
    }
}
