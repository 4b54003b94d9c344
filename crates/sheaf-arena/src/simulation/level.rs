//! What a level must get right beyond its types, checked before it can spoil a battle.

use sheaf_ecs::prelude::*;

use super::combat::Gun;
use super::pilots::{Gate, Player};
use super::{Battle, Title};
use crate::Result;

/// Starts the battle, and puts the title over it.
pub fn start(world: &mut World) -> Result {
    start_battle(world)?;
    Ok(world.push_state::<Title>()?)
}

/// Spawns the level and checks it.
pub fn start_battle(world: &mut World) -> Result {
    world.push_state::<Battle>()?;
    let players = world.query::<&Player>().count();
    if players != 1 {
        let help = "give one entity `Player = {}`";
        return Err(format!("the level has {players} players\nhelp: {help}").into());
    }

    let mut used = Vec::new();
    for (gun, gate) in world.query::<(Option<&Gun>, Option<&Gate>)>() {
        used.extend(prefabs_used(gun, gate));
    }
    let mut parts = Vec::from_iter(world.prefabs().into_values());
    while let Some(part) = parts.pop() {
        used.extend(prefabs_used(part.get(), part.get()));
        parts.extend(part.children());
    }
    if let Some(name) = used.iter().find(|name| world.prefab(name).is_none()) {
        let help = format!("correct the name, or add `[prefab.{name}]` to the level");
        return Err(
            format!("a gun or a gate uses the unknown prefab `{name}`\nhelp: {help}").into()
        );
    }
    Ok(())
}

fn prefabs_used(gun: Option<&Gun>, gate: Option<&Gate>) -> Vec<String> {
    let launched = gate.into_iter().flat_map(|gate| &gate.launches);
    launched.chain(gun.map(|gun| &gun.fires)).cloned().collect()
}
