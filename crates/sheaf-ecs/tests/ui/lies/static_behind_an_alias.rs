use sheaf_ecs::prelude::*;

#[derive(Component)]
struct Hull(u32);

#[derive(Component, Clone, Copy)]
#[component(soa)]
struct Position {
    x: f32,
}

// The derive cannot see this lifetime, with which a loop's reference would outlive the world.
type Forever = &'static Hull;

#[derive(Term)]
struct Ship<'a> {
    hull: Forever,
    position: Mut<'a, Position>,
}

fn main() {}
