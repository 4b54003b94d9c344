//! The program whose cold build is timed, on sky_ecs.

use sky_ecs::World;

struct Position(f32);

struct Velocity(f32);

fn main() {
    let mut world = World::new();
    let id = world.spawn((Position(1.0), Velocity(2.0)));
    world.query_mut::<(&mut Position, &Velocity)>().for_each(|p, v| p.0 += v.0);
    println!("{}", world.get::<Position>(id).unwrap().0);
}
