use sheaf_ecs::prelude::*;

#[mixin(Ouroboros)]
#[derive(Component)]
struct Ouroboros {
    length: u8,
}

#[mixin(Egg)]
#[derive(Component)]
struct Hen {
    age: u8,
}

#[mixin(Hen)]
#[derive(Component)]
struct Egg {
    size: u8,
}

fn main() {}
