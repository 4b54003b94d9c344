//! Where enemies come from, and what they do about the player.

use glam::Vec2;
use sheaf_ecs::Result;
use sheaf_ecs::prelude::*;

use super::combat::Gun;
use super::motion::{Engine, Facing, Position};
use super::player::Player;

/// Launches enemies for ever, a little sooner each time.
#[derive(Component, Data, Clone)]
#[component(requires(Position))]
pub struct Gate {
    /// The prefabs that take turns.
    pub launches: Vec<String>,
    /// Seconds between launches.
    #[data(range = 0.1.., default = 3.0)]
    period: f32,
    /// Seconds until the next.
    wait: f32,
}

/// Steers towards the player.
#[derive(Component, Data, Clone)]
pub struct Hunter {
    /// Nearer than this, it circles instead.
    distance: f32,
}

/// Turns a turret towards the player.
#[derive(Component, Data, Clone)]
pub struct Tracker {
    /// Nearer than this, it fires.
    range: f32,
}

pub fn launch(
    gates: Query<(&mut Gate, &Position)>,
    mut commands: Commands,
    time: Res<Time>,
) -> Result<()> {
    for (gate, position) in gates {
        gate.wait -= time.delta_secs();
        if let Some(prefab) = gate.launches.first().filter(|_| gate.wait <= 0.0) {
            commands.spawn_prefab(prefab, *position)?;
            gate.launches.rotate_left(1);
            gate.wait = gate.period;
            gate.period = (gate.period * 0.97).max(0.5);
        }
    }
    Ok(())
}

pub fn hunt(
    mut hunters: Query<(&Hunter, &Position, &mut Engine)>,
    players: Query<&Position, With<Player>>,
) {
    let Ok(player) = players.single() else { return };
    hunters.for_each(|(hunter, position, engine)| {
        let (towards, distance) = (player.0 - position.0).normalize_and_length();
        engine.throttle = if distance > hunter.distance { towards } else { towards.perp() };
    });
}

pub fn track(
    mut turrets: Query<(&Tracker, &Position, &mut Facing, &mut Gun)>,
    players: Query<&Position, With<Player>>,
) {
    let player = players.single().ok();
    turrets.for_each(|(tracker, position, facing, gun)| {
        let offset = player.as_ref().map_or(Vec2::ZERO, |player| player.0 - position.0);
        facing.turn(offset, 0.06);
        let is_on_target = facing.0.dot(offset.normalize_or_zero()) > 0.95;
        gun.triggered = is_on_target && offset.length() < tracker.range;
    });
}
