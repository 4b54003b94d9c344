use sheaf_ecs::prelude::*;

#[derive(Component)]
struct Hull(i32);

type Shell = Hull;

#[archetype]
struct Catamaran {
    port: Hull,
    starboard: Shell,
}

#[archetype(extends(sheaf_fixture::House))]
struct Fort {
    ramparts: sheaf_fixture::Walls,
}

fn main() {}
