//! The program whose cold build is timed, on shipyard.

use shipyard::{Component, IntoIter, View, ViewMut, World};

#[derive(Component)]
struct Position(f32);

#[derive(Component)]
struct Velocity(f32);

fn main() {
    let mut world = World::new();
    let id = world.add_entity((Position(1.0), Velocity(2.0)));
    world.run(|mut p: ViewMut<Position>, v: View<Velocity>| {
        (&mut p, &v).iter().for_each(|(p, v)| p.0 += v.0);
    });
    println!("{}", world.get::<&Position>(id).unwrap().0);
}
