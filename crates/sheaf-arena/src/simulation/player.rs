//! Turning the buttons into the player's throttle and trigger.

use glam::Vec2;
use sheaf_ecs::prelude::*;

use super::combat::Gun;
use super::motion::{Engine, Facing};
use crate::Input;

/// The ship that the buttons control.
#[derive(Component, Data, Clone)]
pub struct Player;

pub fn steer(mut players: Query<&mut Engine, With<Player>>, input: Res<Input>) {
    players.for_each(|engine| engine.throttle = input.held().heading());
}

pub fn aim(
    players: Query<Entity, With<Player>>,
    mut turrets: Query<(&mut Gun, &mut Facing)>,
    input: Res<Input>,
) {
    let Ok(player) = players.single() else { return };
    let aim = input.held().aim();
    turrets.reborrow().related_to::<ChildOf>(player).for_each(|(gun, facing)| {
        facing.turn(aim, 0.35);
        gun.triggered = aim != Vec2::ZERO;
    });
}
