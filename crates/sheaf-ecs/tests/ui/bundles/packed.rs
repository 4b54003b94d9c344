use sheaf_ecs::prelude::*;

#[derive(Component)]
struct Hull(u32);

#[derive(Bundle)]
#[repr(Rust, packed)]
struct Ship {
    hull: Hull,
}

fn main() {}
