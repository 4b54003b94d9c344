use sheaf_ecs::prelude::*;

#[derive(Component)]
struct Hull(u32);

fn reference_outlives_its_row(world: &mut World, ship: Entity) -> u32 {
    let hull = world.get::<Hull>(ship).unwrap();
    world.clear();
    hull.0
}

fn read_while_writing(world: &mut World, ship: Entity) {
    let mut hulls = world.query_mut::<&mut Hull>();
    let read = hulls.get(ship).unwrap();
    hulls.for_each(|hull| hull.0 += read.0);
}

fn two_mutable_iterators(world: &mut World) {
    let mut hulls = world.query_mut::<&mut Hull>();
    let first = hulls.iter_mut().next().unwrap();
    let again = hulls.iter_mut().next().unwrap();
    std::mem::swap(first, again);
}

fn lent_reference_escapes(world: &mut World) {
    let mut kept = Vec::new();
    world.query_mut::<&mut Hull>().for_each(|hull| kept.push(hull));
}

fn main() {}
