//! The program whose cold build is timed, on bevy.

use bevy_ecs::prelude::*;

#[derive(Component)]
struct Position(f32);

#[derive(Component)]
struct Velocity(f32);

fn main() {
    let mut world = World::new();
    let id = world.spawn((Position(1.0), Velocity(2.0))).id();
    world
        .query::<(&mut Position, &Velocity)>()
        .iter_mut(&mut world)
        .for_each(|(mut p, v)| p.0 += v.0);
    println!("{}", world.get::<Position>(id).unwrap().0);
}
