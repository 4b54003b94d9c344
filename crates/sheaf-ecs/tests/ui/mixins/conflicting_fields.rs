use sheaf_ecs::prelude::*;

#[derive(Component)]
struct Tank {
    level: f32,
}

#[derive(Component)]
struct Rank {
    level: u8,
}

#[mixin(Tank)]
#[derive(Component)]
struct LeakyTank {
    level: f32,
}

#[mixin(LeakyTank, Rank)]
#[derive(Component)]
struct Veteran;

#[mixin(sheaf_fixture::HeatedTank)]
#[derive(Component)]
struct Boiler {
    brand: u32,
}

fn main() {}
