//! Commands wait for the barrier, and then apply in order.

mod merging;
mod parallel;
mod reports;
mod robustness;

use sheaf_ecs::prelude::*;
use sheaf_ecs::staging::CommandKind;

use crate::allocations::allocations_of;
use crate::fixtures::*;

#[derive(Resource, Debug, PartialEq)]
struct Seen(Vec<Option<u32>>);

#[test]
fn a_staged_entity_has_its_id_at_once_and_lives_from_the_barrier() {
    let mut world = World::new();
    let mut commands = world.commands();
    let ship = commands.spawn(Hull(1));
    commands.insert(ship, at(2.0));
    let immediate = world.spawn(Hull(9));
    assert!(!world.contains(ship));
    assert_eq!(world.query::<Entity>().iter().collect::<Vec<_>>(), [immediate]);
    assert!(error_of(world.spawn_at(ship, ())).contains("in use"));

    assert!(world.flush().unwrap().is_empty());
    let (hull, position) = world.get::<(Hull, Position)>(ship).unwrap();
    assert_eq!((*hull, *position), (Hull(1), at(2.0)));
}

#[test]
fn commands_can_be_staged_while_reading_the_world() {
    let mut world = World::new();
    world.spawn_batch((0..6).map(Hull));
    let (reading, mut commands) = world.with_commands();
    for (entity, _) in reading.query::<(Entity, &Hull)>().iter().filter(|(_, hull)| hull.0 % 2 == 0)
    {
        commands.despawn(entity);
    }
    world.flush().unwrap();
    assert_eq!(sorted(world.query::<&Hull>().iter().map(|hull| hull.0)), [1, 3, 5]);
}

#[test]
fn spawns_of_several_kinds_keep_their_order_and_values() {
    let mut world = World::new();
    let mut commands = world.commands();
    let mut ids: Vec<_> = commands
        .spawn_batch((0..300).map(|n| (Hull(n), (n % 7 == 0).then_some(Burning(n)))))
        .collect();
    ids.push(commands.spawn_dynamic(&mut DynamicBundle::new().with(Hull(300))));
    ids.extend((301..400).map(|n| commands.spawn(Hull(n))));
    world.flush().unwrap();

    let rows: Vec<_> =
        world.query::<(Entity, &Hull)>().iter().map(|(id, hull)| (id, hull.0)).collect();
    assert_eq!(rows, ids.into_iter().zip(0..).collect::<Vec<_>>());
    assert_eq!(world.query::<&Burning>().count(), 43);
}

#[test]
fn a_closure_sees_the_earlier_commands_and_no_later_one() {
    let mut world = World::new();
    let mut commands = world.commands();
    commands.insert_resource(Seen(Vec::new()));
    let ship = commands.spawn(Hull(1));
    let look = move |world: &mut World| {
        let hull = world.get::<Hull>(ship).ok().map(|hull| hull.0);
        world.resource_mut::<Seen>().unwrap().0.push(hull);
    };
    commands.queue(look);
    commands.insert(ship, Hull(2));
    commands.queue(look);
    commands.despawn(ship);
    commands.queue(look);
    world.flush().unwrap();
    assert_eq!(world.resource::<Seen>().unwrap(), &Seen(vec![Some(1), Some(2), None]));

    world.commands().remove_resource::<Seen>();
    world.flush().unwrap();
    assert!(!world.has_resource::<Seen>());
}

#[test]
fn commands_on_a_dead_entity_are_skipped_and_reported() {
    let (mut world, census) = (World::new(), Census::default());
    let ship = world.spawn(Hull(1));
    let mut commands = world.commands();
    commands.despawn(ship);
    commands.despawn(ship);
    commands.insert(ship, census.token());
    commands.remove::<Hull>(ship);
    commands.try_add(ship, Hostile);
    let survivor = commands.spawn(Hull(2));

    let report = world.flush().unwrap();
    let kinds: Vec<_> = report.skipped().iter().map(|skipped| skipped.kind()).collect();
    use CommandKind::*;
    assert_eq!(kinds, [Despawn, Insert, Remove, Other]);
    assert!(report.skipped().iter().all(|skipped| skipped.entity() == Some(ship)));
    assert_eq!(report.skipped()[1].to_string(), "skipped an insert: entity 0v1 is not alive");
    assert!(world.contains(survivor));
    assert_eq!(census.alive(), 0);
    assert!(world.flush().unwrap().is_empty());
}

#[test]
fn a_command_before_its_entitys_spawn_is_skipped() {
    let mut world = World::new();
    let guessed = World::new().spawn(());
    let mut commands = world.commands();
    commands.insert(guessed, Hostile);
    assert_eq!(commands.spawn(Hull(1)), guessed);
    commands.insert(guessed, Burning(2));
    assert_eq!(world.flush().unwrap().skipped().len(), 1);
    assert_eq!(names_of(&world, guessed), ["Burning", "Hull"]);
}

#[test]
fn a_warm_queue_allocates_nothing() {
    let mut world = World::new();
    let mut ids = Vec::with_capacity(1000);
    let mut frame = |world: &mut World| {
        let mut commands = world.commands();
        ids.drain(..).for_each(|id| commands.despawn(id));
        for n in 0..1000 {
            let ship = commands.spawn((Hull(n), at(1.0)));
            if n % 10 == 0 {
                commands.insert(ship, Hostile);
                commands.queue(move |world| world.insert(ship, Burning(n)));
            }
            ids.push(ship);
        }
        assert!(world.flush().unwrap().is_empty());
    };
    (0..4).for_each(|_| frame(&mut world));
    assert_eq!(allocations_of(|| frame(&mut world)), 0);
}
