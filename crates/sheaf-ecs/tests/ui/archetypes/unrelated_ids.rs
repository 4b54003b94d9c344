use sheaf_ecs::prelude::*;

use sheaf_fixture::{Building, House};

#[archetype]
struct Vessel;

fn misuse(world: &World, building: Id<Building>, house: Id<House>) {
    let _ = Vessel::read_all(world, house);
    let _ = House::read_all(world, building);
    let _ = building.upcast::<House>();
    let _ = house.downcast::<Vessel>(world);
}

fn main() {}
