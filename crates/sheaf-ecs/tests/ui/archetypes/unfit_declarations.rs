use sheaf_ecs::prelude::*;

#[derive(Component)]
struct Hull(i32);

#[archetype]
struct Optional {
    hull: Option<Hull>,
}

#[archetype]
struct Unnamed(Hull);

#[archetype]
struct Generic<T> {
    part: T,
}

#[archetype]
#[derive(Bundle)]
struct Derived {
    hull: Hull,
}

#[archetype(inherits(Optional))]
struct Misspelt;

fn main() {}
