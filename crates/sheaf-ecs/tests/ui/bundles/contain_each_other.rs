use sheaf_ecs::prelude::*;

#[derive(Component)]
struct Hull(u32);

#[derive(Bundle)]
struct Ship {
    hull: Hull,
    fleet: Fleet,
}

#[derive(Bundle)]
struct Fleet {
    flagship: Option<Ship>,
}

fn main() {}
