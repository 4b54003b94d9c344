//! A leaked transaction is undone before anything else changes, and takes nothing else with it.

use std::time::Duration;

use sheaf_ecs::prelude::*;
use sheaf_ecs::runtime::DynamicQuery;

use crate::fixtures::*;

#[derive(Component)]
struct Level;

#[derive(Resource, Debug, PartialEq)]
struct Gold(u32);

/// Leaks a transaction that has spawned a `Hostile` and set every hull to 99.
fn leak(world: &mut World) {
    let mut tx = world.transaction();
    tx.spawn(Hostile);
    tx.query_mut::<&mut Hull>().unwrap().for_each(|hull| hull.0 = 99);
    std::mem::forget(tx);
}

/// The hulls that last, once the leak is undone.
fn hulls(mut world: World) -> Vec<u32> {
    assert_eq!(world.query_mut::<&Hostile>().count(), 0);
    sorted(world.query::<&Hull>().iter().map(|hull| hull.0))
}

fn one_ship() -> World {
    let mut world = World::new();
    world.spawn(Hull(1));
    world
}

#[test]
fn a_named_bundles_handle_spawns_for_good() {
    let mut world = one_ship();
    let ship = world.define_bundle::<Hull>("ship").register().unwrap();
    leak(&mut world);
    ship.spawn(&mut world, Hull(2));
    assert_eq!(hulls(world), [1, 2]);
}

#[test]
fn a_run_time_query_writes_for_good() {
    let mut world = one_ship();
    let hull = world.component_id::<Hull>();
    let column = world.column::<Hull>(hull, "").unwrap();
    leak(&mut world);
    let mut ships = world.select_mut(&DynamicQuery::new().all([hull])).unwrap();
    ships.for_each_chunk(column.write(), |hulls| hulls[0].0 += 1).unwrap();
    assert_eq!(hulls(world), [2]);
}

#[test]
fn the_commands_after_a_closure_that_leaks_are_kept() {
    let mut world = one_ship();
    let mut commands = world.commands();
    commands.queue(leak);
    commands.spawn(Hull(2));
    world.flush().unwrap();
    assert_eq!(hulls(world), [1, 2]);
}

#[test]
fn the_writes_after_a_system_that_leaks_are_kept() {
    let (mut world, mut schedule) = (one_ship(), Schedule::new());
    let repair = |mut hulls: Query<&mut Hull>| hulls.for_each(|hull| hull.0 += 1);
    schedule.add(Phase::Update, (leak, repair));
    schedule.run(&mut world, Duration::ZERO).unwrap();
    assert_eq!(hulls(world), [2]);
}

#[test]
fn a_state_whose_exit_leaks_still_despawns_its_entities() {
    let mut world = one_ship();
    world.define_state::<Level>().on_exit(leak).register().unwrap();
    world.push_state::<Level>().unwrap();
    world.spawn(Hull(2));
    world.pop_state().unwrap();
    assert_eq!(hulls(world), [1]);
}

#[test]
fn a_lent_resource_comes_back_for_good() {
    let mut world = World::new();
    world.insert_resource(Gold(1));
    let leak_gold = |world: &mut World, _: &mut Gold| {
        let mut tx = world.transaction();
        tx.insert_resource(Gold(99));
        std::mem::forget(tx);
    };
    world.resource_scope(leak_gold).unwrap();
    assert_eq!(*world.resource_mut::<Gold>().unwrap(), Gold(1));
}
