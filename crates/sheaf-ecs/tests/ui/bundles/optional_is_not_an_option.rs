use sheaf_ecs::prelude::*;

#[derive(Component)]
struct Hull(u32);

#[derive(Bundle)]
struct Ship {
    #[bundle(optional)]
    hull: Hull,
}

fn main() {}
