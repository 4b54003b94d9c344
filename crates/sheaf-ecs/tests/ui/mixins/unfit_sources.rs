use sheaf_ecs::prelude::*;

struct Plain {
    x: f32,
}

#[derive(Component)]
struct Hull(i32);

#[mixin(Plain)]
#[derive(Component)]
struct FromPlain;

#[mixin(Hull)]
#[derive(Component)]
struct FromTuple;

#[mixin(sheaf_fixture::Building)]
#[derive(Component)]
struct FromArchetype;

fn main() {}
