//! A game loop on a schedule: a fixed step, change detection, commands and events.

use std::time::Duration;

use sheaf_ecs::prelude::*;

#[derive(Component)]
#[component(tracked)]
struct Hull(f32);

/// Damage per second.
#[derive(Component)]
struct Leak(f32);

struct Sunk(Entity);

fn flood(mut ships: Query<(&mut Hull, &Leak)>, time: Res<Time>) {
    let dt = time.delta_secs();
    ships.for_each(|(hull, leak)| hull.0 -= leak.0 * dt);
}

fn sink(
    hit: Query<(Entity, &Hull), Changed<Hull>>,
    mut commands: Commands,
    mut sunk: EventWriter<Sunk>,
) {
    for (ship, hull) in hit {
        if hull.0 <= 0.0 {
            commands.despawn(ship);
            sunk.send(Sunk(ship));
        }
    }
}

fn report(mut sunk: EventReader<Sunk>, mut losses: Local<u32>, time: Res<Time>) {
    for Sunk(ship) in sunk.read() {
        *losses += 1;
        println!("{:.1} s: ship {ship} sank; {} lost so far", time.elapsed_secs(), *losses);
    }
}

fn main() -> sheaf_ecs::Result<()> {
    let mut world = World::new();
    world.spawn(Hull(10.0));
    world.spawn_batch([3.0, 7.0, 30.0].map(|rate| (Hull(10.0), Leak(rate))));

    let mut schedule = Schedule::new();
    schedule.add(Phase::FixedUpdate, (flood, sink)).add(Phase::Last, report);
    while !world.query::<&Leak>().is_empty() {
        schedule.run(&mut world, Duration::from_millis(100))?;
    }
    println!("afloat: {}", world.len());
    Ok(())
}
