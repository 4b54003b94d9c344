use sheaf_ecs::prelude::*;

#[derive(Component)]
struct Hull(u32);

#[derive(Bundle)]
enum Ship {
    Whole(Hull),
    Wreck,
}

fn main() {}
