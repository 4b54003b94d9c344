//! A mod adds a component of its own to a game's entities, knowing the game's types only by name.

use sheaf_ecs::Error;
use sheaf_ecs::prelude::*;

#[derive(Component, Data)]
struct Hull {
    armour: u32,
}

#[derive(Component, Data)]
struct Docked;

fn main() -> Result<(), Error> {
    let mut world = World::new();
    let ships = [world.spawn(Hull { armour: 30 }), world.spawn((Hull { armour: 30 }, Docked))];
    corrosion_mod(&mut world)?;
    for ship in ships {
        println!("{ship} has {} armour", world.get::<Hull>(ship)?.armour);
    }
    Ok(())
}

/// Ships at sea corrode, and lose armour for it.
fn corrosion_mod(world: &mut World) -> Result<(), Error> {
    let corrosion = world.define_component(Schema::record("Corrosion").field::<f32>("depth"))?;
    let hull = world.component_named("Hull")?.id();
    let ships: Vec<_> = world.select(&world.parse_query("Hull")?)?.entities().collect();
    for ship in &ships {
        world.add_ids(ship, &[corrosion])?;
    }

    let (at_sea, depth) =
        (world.parse_query("Corrosion, !Docked")?, world.column::<f32>(corrosion, "depth")?);
    for _day in 0..20 {
        world.select_mut(&at_sea)?.for_each_chunk(depth.write(), |depths| {
            depths.iter_mut().for_each(|depth| *depth += 0.25);
        })?;
    }

    for ship in ships {
        let armour: u32 = world.get_value(ship, hull, "armour")?.to()?;
        let depth: f32 = world.get_value(ship, corrosion, "depth")?.to()?;
        world.set_value(ship, hull, "armour", armour.saturating_sub(depth as u32))?;
    }
    Ok(())
}
