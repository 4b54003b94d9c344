use sheaf_ecs::prelude::*;

#[derive(Component)]
struct Hull(u32);

fn main() {
    let world = World::new();
    let _ = world.query::<Entity>().filter::<Changed<Hull>>();
    let _ = world.query::<Entity>().filter::<Added<Hull>>();
}
