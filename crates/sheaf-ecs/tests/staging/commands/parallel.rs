//! Commands from a parallel loop apply in query order.

use sheaf_ecs::prelude::*;

use crate::fixtures::*;

#[derive(Component, Debug, PartialEq)]
#[repr(align(128))]
struct Aligned(u32);

fn fleet() -> World {
    let mut world = World::new();
    world.spawn_batch((0..20_000).map(|n| (Hull(n), (n % 5 == 0).then_some(Hostile))));
    world.define_bundle::<Aligned>("Buoy").with_default::<Position>().register().unwrap();
    world
}

/// Stages the same commands on either kind of handle.
macro_rules! react {
    ($commands:expr, $ship:expr, $n:expr) => {
        match $n % 6 {
            0 => _ = $commands.spawn(Name($n.to_string())),
            1 => _ = $commands.spawn_named("Buoy", Aligned($n)).unwrap(),
            2 => $commands.insert($ship, Burning($n)),
            3 => $commands.remove::<Hostile>($ship),
            4 => $commands.despawn($ship),
            _ => $commands.queue(move |world| world.insert($ship, Aligned($n))),
        }
    };
}

fn describe(world: &World) -> Vec<String> {
    type Row<'a> =
        (Entity, Option<&'a Name>, Option<&'a Aligned>, Option<&'a Burning>, Has<Hostile>);
    world.query::<Row>().iter().map(|row| format!("{row:?}")).collect()
}

#[test]
fn a_parallel_loop_stages_what_a_serial_one_does() {
    let (mut serial, mut parallel) = (fleet(), fleet());
    for _ in 0..2 {
        let (world, mut commands) = serial.with_commands();
        world.query::<(Entity, &Hull)>().for_each(|(ship, &Hull(n))| react!(commands, ship, n));
        serial.flush().unwrap();

        let (world, mut commands) = parallel.with_commands();
        let mut ships = world.query::<(Entity, &Hull)>();
        ships.par_for_each_with(&mut commands, |(ship, &Hull(n)), commands| {
            react!(commands, ship, n)
        });
        parallel.flush().unwrap();
        assert!(describe(&parallel) == describe(&serial));
    }
}

#[test]
fn a_parallel_loop_that_panics_stages_nothing() {
    let (mut world, census) = (fleet(), Census::default());
    let (reading, mut commands) = world.with_commands();
    panic_of(|| {
        reading.query::<&Hull>().par_for_each_with(&mut commands, |hull, commands| {
            commands.spawn(census.token());
            assert_ne!(hull.0, 9_999);
        });
    });
    world.flush().unwrap();
    assert_eq!((world.len(), census.alive()), (20_000, 0));
}
