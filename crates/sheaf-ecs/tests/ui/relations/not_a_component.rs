use sheaf_ecs::prelude::*;

fn orphans(_: Query<Entity, Without<ChildOf>>) {}

fn children(_: Query<&ChildOf>) {}

fn main() {
    let mut world = World::new();
    world.spawn(ChildOf);
}
