use sheaf_ecs::prelude::*;

#[derive(Component)]
struct Tank {
    level: f32,
}

#[derive(Component)]
#[mixin(Tank)]
struct BelowTheDerive;

#[mixin(Tank)]
#[derive(Component)]
struct Unnamed(f32);

#[mixin]
#[derive(Component)]
struct NoSource;

#[derive(Component)]
#[component(mixable)]
struct NothingToOffer(f32);

fn main() {}
