use sheaf_ecs::prelude::*;

use sheaf_fixture::{Building, Walls};

fn main() {
    let mut world = World::new();
    let id = Building { walls: Walls(4) }.spawn(&mut world);

    let building = Building::read_all(&world, id).unwrap();
    world.clear();
    println!("{}", building.walls.0);

    let mut opened = world.open_mut(id).unwrap();
    let first = opened.write(Building::WALLS).unwrap();
    let second = opened.write(Building::WALLS).unwrap();
    std::mem::swap(first, second);
}
