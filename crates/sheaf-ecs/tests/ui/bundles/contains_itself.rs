use sheaf_ecs::prelude::*;

#[derive(Component)]
struct Hull(u32);

#[derive(Bundle)]
struct Ship {
    hull: Hull,
    escort: Option<Box<Ship>>,
}

fn main() {}
