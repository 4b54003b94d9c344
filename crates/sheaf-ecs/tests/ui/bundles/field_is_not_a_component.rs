use sheaf_ecs::prelude::*;

#[derive(Component)]
struct Hull(u32);

struct Cargo(u32);

#[derive(Bundle)]
struct Ship {
    hull: Hull,
    cargo: Cargo,
}

#[derive(Bundle)]
struct Raft {
    crew: Option<u32>,
}

fn main() {}
