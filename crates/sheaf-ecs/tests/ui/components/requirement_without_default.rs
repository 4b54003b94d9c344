use sheaf_ecs::prelude::*;

#[derive(Component)]
struct Hull(u32);

#[derive(Component)]
#[component(requires(Hull))]
struct Ship;

fn main() {}
