//! The program whose cold build is timed, on legion.

use legion::{IntoQuery, World};

struct Position(f32);

struct Velocity(f32);

fn main() {
    let mut world = World::default();
    let id = world.push((Position(1.0), Velocity(2.0)));
    <(&mut Position, &Velocity)>::query().for_each_mut(&mut world, |(p, v)| p.0 += v.0);
    println!("{}", <&Position>::query().get(&world, id).unwrap().0);
}
