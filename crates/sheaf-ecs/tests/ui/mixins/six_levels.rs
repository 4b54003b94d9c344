use sheaf_ecs::prelude::*;

#[derive(Component)]
struct Level0 {
    x: u8,
}

#[mixin(Level0)]
#[derive(Component)]
struct Level1;

#[mixin(Level1)]
#[derive(Component)]
struct Level2;

#[mixin(Level2)]
#[derive(Component)]
struct Level3;

#[mixin(Level3)]
#[derive(Component)]
struct Level4;

#[mixin(Level4)]
#[derive(Component)]
struct Level5;

#[mixin(Level5)]
#[derive(Component)]
struct Level6;

fn main() {}
