use sheaf_ecs::prelude::*;

#[derive(Component, Clone, Copy)]
#[component(soa, sparse)]
struct Position(f32);

#[derive(Component)]
#[component(traked)]
struct Hull(u32);

#[derive(Component)]
struct Label<'a>(&'a str);

fn main() {}
