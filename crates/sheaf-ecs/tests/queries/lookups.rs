//! Lookups by id after each way in which a table's values can move, and finding the only match.

use sheaf_ecs::Error;
use sheaf_ecs::prelude::*;

#[derive(Component, Data, Clone, Copy)]
struct Cargo(u64);

#[derive(Component, Data, Clone, Copy)]
#[component(tracked)]
struct Crew(u64);

#[derive(Component, Data, Clone, Copy)]
struct Docked;

fn ship(number: u64) -> (Cargo, Crew) {
    (Cargo(number), Crew(number))
}

/// Each lookup must give the very value that a loop does, and not a copy that was left behind.
#[track_caller]
fn assert_lookups_agree(world: &World, count: usize) {
    let ships = world.query::<(&Cargo, &Crew)>();
    let mut seen = 0;
    for (id, cargo, crew) in world.query::<(Entity, &Cargo, &Crew)>() {
        let found = ships.get(id).unwrap();
        assert!(std::ptr::eq(found.0, cargo) && std::ptr::eq(found.1, crew));
        assert_eq!(cargo.0, crew.0);
        seen += 1;
    }
    assert_eq!(seen, count);
}

#[test]
fn lookups_follow_a_table_that_grows() {
    let mut world = World::new();
    for number in 0..20 {
        world.spawn(ship(number));
        assert_lookups_agree(&world, number as usize + 1);
    }
    world.spawn_batch((0..80).map(ship));
    assert_lookups_agree(&world, 100);
    // This batch does not know its length.
    world.spawn_batch((0..800).filter(|number| number % 2 == 0).map(ship));
    assert_lookups_agree(&world, 500);
    let mut commands = world.commands();
    (0..1500).for_each(|number| _ = commands.spawn(ship(number)));
    world.flush().unwrap();
    assert_lookups_agree(&world, 2000);
    world.reserve::<(Cargo, Crew)>(100_000);
    assert_lookups_agree(&world, 2000);
    let ids: Vec<_> = world.query::<Entity>().iter().collect();
    ids.iter().for_each(|id| world.insert(*id, Docked).unwrap());
    assert_lookups_agree(&world, 2000);
}

#[test]
fn lookups_follow_a_table_that_shrinks_and_is_restored() {
    let mut world = World::new();
    let ids: Vec<_> = world.spawn_batch((0..300).map(ship)).collect();
    let snapshot = world.snapshot().unwrap();
    ids[3..].iter().for_each(|id| world.despawn(*id).unwrap());
    world.shrink_to_fit();
    assert_lookups_agree(&world, 3);
    world.restore(&snapshot).unwrap();
    assert_lookups_agree(&world, 300);
}

#[test]
fn lookups_follow_a_batch_that_panics_after_growing_its_table() {
    let mut world = World::new();
    world.spawn(ship(0));
    let ships = (0..).take_while(|number| *number < 50 || panic!("no more ships")).map(ship);
    let spawn = std::panic::AssertUnwindSafe(|| _ = world.spawn_batch(ships));
    assert!(std::panic::catch_unwind(spawn).is_err());
    assert_lookups_agree(&world, 51);
}

#[test]
fn single_looks_past_empty_tables_and_counts_all_others() {
    fn only(world: &World) -> Result<u64, usize> {
        match world.query::<&Cargo>().with::<Crew>().single() {
            Ok(cargo) => Ok(cargo.0),
            Err(Error::NotSingle { count, .. }) => Err(count),
            Err(error) => panic!("{error}"),
        }
    }
    let mut world = World::new();
    world.spawn(Cargo(9));
    assert_eq!(only(&world), Err(0));
    let first = world.spawn(ship(1));
    assert_eq!(only(&world), Ok(1));
    world.insert(first, Docked).unwrap();
    assert_eq!(only(&world), Ok(1));
    let second = world.spawn(ship(2));
    assert_eq!(only(&world), Err(2));
    world.insert(second, Docked).unwrap();
    assert_eq!(only(&world), Err(2));
    world.despawn(first).unwrap();
    world.remove::<Docked>(second).unwrap();
    assert_eq!(only(&world), Ok(2));
    world.despawn(second).unwrap();
    assert_eq!(only(&world), Err(0));
}
