//! What the player and the enemies decide to do, and where enemies come from.

use glam::Vec2;
use sheaf_ecs::Result;
use sheaf_ecs::prelude::*;

use super::Battle;
use super::combat::{Gun, fire};
use super::motion::{Engine, Facing, Position};
use crate::{Buttons, Input};

pub struct Pilots;

impl Module for Pilots {
    fn install(self, _: &mut World, schedule: &mut Schedule) -> Result<()> {
        schedule.add(Phase::FixedUpdate, (steer, launch, hunt, track, fire).in_set(Battle));
        Ok(())
    }
}

/// The ship that the buttons control.
#[derive(Component, Data, Clone)]
pub struct Player;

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

/// Steers towards the nearest player.
#[derive(Component, Data, Clone)]
pub struct Hunter {
    /// Nearer than this, it circles instead.
    distance: f32,
}

/// Turns a turret towards the nearest player.
#[derive(Component, Data, Clone)]
pub struct Tracker {
    /// Nearer than this, it fires.
    range: f32,
}

/// The buttons of the player's ship that a turret is on.
type ShipButtons<'a> = Target<ChildOf, Option<&'a Buttons>, With<Player>>;

/// A ship obeys its own buttons if it has any, and else the game's.
fn steer(
    mut ships: Query<(&mut Engine, Option<&Buttons>), With<Player>>,
    mut turrets: Query<(&mut Gun, &mut Facing, ShipButtons)>,
    input: Res<Input>,
) {
    let held = |own: Option<&Buttons>| own.copied().unwrap_or_else(|| input.held());
    ships.for_each(|(engine, buttons)| engine.throttle = held(buttons).heading());
    turrets.for_each(|(gun, facing, buttons)| {
        let aim = held(buttons).aim();
        facing.turn(aim, 0.35);
        gun.triggered = aim != Vec2::ZERO;
    });
}

fn launch(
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

type Players<'w> = Query<'w, &'static Position, With<Player>>;

/// The way from `position` to the nearest player.
fn way_to_player(players: &Players<'_>, position: &Position) -> Option<Vec2> {
    let offsets = players.iter().map(|player| player.0 - position.0);
    offsets.min_by(|a, b| a.length_squared().total_cmp(&b.length_squared()))
}

fn hunt(mut hunters: Query<(&Hunter, &Position, &mut Engine)>, players: Players<'_>) {
    hunters.for_each(|(hunter, position, engine)| {
        let Some(offset) = way_to_player(&players, position) else { return };
        let (towards, distance) = offset.normalize_and_length();
        engine.throttle = if distance > hunter.distance { towards } else { towards.perp() };
    });
}

fn track(mut turrets: Query<(&Tracker, &Position, &mut Facing, &mut Gun)>, players: Players<'_>) {
    turrets.for_each(|(tracker, position, facing, gun)| {
        let offset = way_to_player(&players, position).unwrap_or_default();
        facing.turn(offset, 0.06);
        let is_on_target = facing.0.dot(offset.normalize_or_zero()) > 0.95;
        gun.triggered = is_on_target && offset.length() < tracker.range;
    });
}
