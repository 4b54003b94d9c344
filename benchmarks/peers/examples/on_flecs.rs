//! The program whose cold build is timed, on flecs.

use flecs_ecs::prelude::*;

#[derive(Component)]
struct Position(f32);

#[derive(Component)]
struct Velocity(f32);

fn main() {
    let world = World::new();
    let entity = world.entity().set(Position(1.0)).set(Velocity(2.0));
    world.each::<(&mut Position, &Velocity)>(|(p, v)| p.0 += v.0);
    entity.get::<&Position>(|p| println!("{}", p.0));
}
