//! Splits asteroids while iterating over them, through commands and a named bundle.

use sheaf_ecs::prelude::*;

#[derive(Component)]
struct Radius(u32);

#[derive(Component, Default)]
struct Asteroid;

fn main() -> sheaf_ecs::Result<()> {
    let mut world = World::new();
    let asteroid =
        world.define_bundle::<Radius>("Asteroid").with_default::<Asteroid>().register()?;
    asteroid.spawn(&mut world, Radius(8));

    while !world.is_empty() {
        println!("{} asteroids", world.len());
        let (reading, mut commands) = world.with_commands();
        for (rock, radius) in reading.query::<(Entity, &Radius)>().with::<Asteroid>() {
            commands.despawn(rock);
            if radius.0 > 1 {
                asteroid.spawn(&mut commands, Radius(radius.0 / 2));
                asteroid.spawn(&mut commands, Radius(radius.0 / 2));
            }
        }
        world.flush()?;
    }
    Ok(())
}
