//! Boats drift on a sea that wraps, and a spatial index finds those that are near a buoy.

use sheaf_ecs::prelude::*;

#[derive(Component, Clone, Copy)]
struct Position {
    x: f32,
    y: f32,
}

#[derive(Component)]
struct Cargo(u32);

fn main() -> sheaf_ecs::Result<()> {
    let mut world = World::new();
    world.define_spatial_index(|at: &Position| [at.x, at.y]).wrapping([700.0, 700.0]).register()?;
    for number in 0..10_000 {
        let position = Position { x: (number % 100 * 7) as f32, y: (number / 100 * 7) as f32 };
        world.spawn((position, (number % 3 == 0).then_some(Cargo(number % 40))));
    }

    let buoy = [0.0, 350.0];
    for hour in 0..3 {
        world.query_mut::<&mut Position>().par_for_each(|at| at.x += 3.0);

        let sea = world.spatial_index::<Position, [f32; 2]>()?;
        println!("hour {hour}: {} boats are within 8 of the buoy", sea.within(buoy, 8.0).len());
        let laden = world.query::<&Cargo>();
        if let Some((near, cargo)) = sea.nearest_first(buoy).matching(&laden).next() {
            println!("  the nearest with cargo has {} tonnes, at {:?}", cargo.0, near.offset);
        }
        if let Some(hit) = sea.ray(Ray::new(buoy, [1.0, 1.0]).radius(1.0)).next() {
            println!("  a flare to the north-east meets {} after {:.1}", hit.entity, hit.distance);
        }
    }
    Ok(())
}
