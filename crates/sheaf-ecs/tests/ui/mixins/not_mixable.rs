use sheaf_ecs::prelude::*;

#[mixin(sheaf_fixture::Valve)]
#[derive(Component)]
struct Tap;

fn main() {}
