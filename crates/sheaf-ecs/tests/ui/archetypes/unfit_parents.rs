use sheaf_ecs::prelude::*;

#[derive(Component)]
struct Hull {
    armour: i32,
}

#[derive(Bundle)]
struct Parts {
    hull: Hull,
}

#[archetype(extends(Hull))]
struct FromComponent;

#[archetype(extends(Parts))]
struct FromBundle;

#[archetype(extends(FromItself))]
struct FromItself;

#[archetype(extends(sheaf_fixture::House, sheaf_fixture::Building))]
struct FromTwo;

fn main() {}
