use sheaf_ecs::prelude::*;

#[derive(Component)]
#[component(soa)]
struct Label {
    text: String,
}

#[derive(Component, Clone, Copy)]
#[component(soa)]
enum Mood {
    Calm,
}

#[derive(Component, Clone, Copy)]
#[component(soa)]
struct Hostile;

fn main() {}
