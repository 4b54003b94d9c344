use sheaf_ecs::prelude::*;

#[derive(Component)]
struct Hedge;

#[archetype(extends(sheaf_fixture::House))]
struct Cottage {
    walls: Hedge,
}

fn main() {}
