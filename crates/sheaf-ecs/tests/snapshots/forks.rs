//! Worlds made from snapshots, and restoring across related worlds.

use super::replay::{battle, checksums};
use super::*;
use crate::fixtures::error_of;

#[test]
fn a_fork_runs_on_as_the_original_does() {
    let (mut world, mut schedule) = battle();
    checksums(&mut world, &mut schedule, 6);
    let mut fork = world.snapshot().unwrap().fork();
    assert_same(&world, &fork);
    let mut grandchild = fork.snapshot().unwrap().fork();
    let expected = checksums(&mut world, &mut schedule, 6);
    assert_eq!(checksums(&mut fork, &mut battle().1, 6), expected);
    assert_eq!(checksums(&mut grandchild, &mut schedule, 6), expected);
}

#[test]
fn worlds_that_met_types_in_different_orders_exchange_snapshots() {
    let mut world = World::new();
    let ship = world.spawn(());
    let mut fork = world.snapshot().unwrap().fork();
    world.spawn((Title("a".into()), Alight(1)));
    world.spawn(Place::default());
    world.spawn((Armour(1), Place::default(), Title("b".into())));

    fork.push_state::<Harbour>().unwrap();
    fork.insert(ship, (Armour(2), Place { x: 3.0, deck: 4 }, Title("c".into()), Alight(5)))
        .unwrap();
    let boat = fork.spawn(Place::default());
    fork.relate(boat, Trades("tea".into()), ship).unwrap();
    fork.set_key(boat, "boat").unwrap();
    fork.insert_resource(Score(6));

    let (ours, theirs) = (world.snapshot().unwrap(), fork.snapshot().unwrap());
    for _ in 0..2 {
        world.restore(&theirs).unwrap();
        assert_same(&world, theirs.world());
        assert_same(world.snapshot().unwrap().world(), theirs.world());
        assert_eq!((world.find("boat"), world.targets::<Trades>(boat).len()), (Some(boat), 1));
        fork.restore(&ours).unwrap();
        assert_same(&fork, ours.world());
        std::mem::swap(&mut world, &mut fork);
    }
}

#[test]
fn a_fork_can_be_given_what_is_no_part_of_the_state() {
    let (mut world, ships) = fleet();
    let set_up = |fork: &mut World| {
        fork.on_add::<Armour>(|ship, _, commands| commands.insert(ship, Harbour));
        fork.add_value_index(|armour: &Armour| armour.0)
    };
    let mut fork = world.snapshot().unwrap().fork_with(set_up).unwrap();
    assert_same(&world, &fork);
    assert_eq!(fork.value_index::<Armour, u32>().unwrap().first(12), Some(ships[12]));
    let ship = fork.spawn(Armour(0));
    assert!(fork.has::<Harbour>(ship));
}

#[test]
fn a_snapshot_outlives_its_world() {
    let snapshot = fleet().0.snapshot().unwrap();
    assert_same(&snapshot.fork(), &fleet().0);
}

#[test]
fn a_snapshot_of_an_unrelated_world_is_refused() {
    let snapshot = fleet().0.snapshot().unwrap();
    let mut world = World::new();
    assert!(error_of(world.restore(&snapshot)).contains("unrelated world"));
    world.snapshot().unwrap();
    assert!(error_of(world.restore(&snapshot)).contains("unrelated world"));
    assert!(world.is_empty());
}

#[cfg(feature = "save")]
#[test]
fn snapshots_from_before_and_after_a_load_can_both_be_restored() {
    let ((mut world, mut schedule), mut bytes) = (battle(), Vec::new());
    checksums(&mut world, &mut schedule, 4);
    world.save(&mut bytes).unwrap();
    let early = checksums(&mut world, &mut schedule, 4);
    let before = world.snapshot().unwrap();
    let late = checksums(&mut world, &mut schedule, 4);

    world.load(bytes.as_slice()).unwrap();
    let after = world.snapshot().unwrap();
    for (snapshot, expected) in [(&before, &late), (&after, &early), (&before, &late)] {
        world.restore(snapshot).unwrap();
        assert_eq!(checksums(&mut world, &mut schedule, 4), *expected);
    }
}

/// Defines something of every kind, and gives the ship that [`play`] needs.
fn program(world: &mut World) -> Entity {
    let harbour = world.define_state::<Harbour>().keep_entities();
    harbour.on_exit(|world| world.spawn_prefab("wreck", ())).register().unwrap();
    world.define_prefab("hulk").with(Armour(7)).register().unwrap();
    world.define_prefab("wreck").extends("hulk").child("mast", ()).register().unwrap();
    world.define_bundle::<Armour>("Boat").with(|| Alight(2)).register().unwrap();
    world.add_value_index(|armour: &Armour| armour.0).unwrap();
    world.on_remove::<Armour>(|_, _, commands| _ = commands.spawn(Title("flotsam".into())));
    world.push_state::<Harbour>().unwrap();
    world.spawn(Armour(1))
}

fn play(world: &mut World, ship: Entity) {
    world.despawn(ship).unwrap();
    world.spawn_named("Boat", Armour(3)).unwrap();
    world.pop_state().unwrap();
    assert!(world.value_index::<Armour, u32>().unwrap().first(7).is_some());
}

#[test]
fn a_fork_shares_the_definitions_of_its_original() {
    let mut world = World::new();
    world.snapshot().unwrap();
    let ship = program(&mut world);
    let mut fork = world.snapshot().unwrap().fork();
    let mut grandchild = fork.snapshot().unwrap().fork();
    [&mut world, &mut fork, &mut grandchild].into_iter().for_each(|world| play(world, ship));
    assert_eq!(world.len(), 4);
    assert_same(&world, &fork);
    assert_same(&world, &grandchild);
}

#[test]
fn what_a_fork_defines_for_itself_takes_the_place_of_the_originals() {
    let mut world = World::new();
    let ship = program(&mut world);
    let snapshot = world.snapshot().unwrap();
    let mut same = snapshot.fork_with(|fork| Ok(_ = program(fork))).unwrap();
    let mut other = snapshot
        .fork_with(|fork| fork.define_prefab("hulk").with((Armour(7), Alight(9))).register())
        .unwrap();
    [&mut world, &mut same, &mut other].into_iter().for_each(|world| play(world, ship));
    assert_same(&world, &same);
    assert!(other.query::<&Alight>().into_iter().any(|alight| alight.0 == 9));
}

#[test]
fn a_fork_has_the_observers_of_the_moment_and_can_drop_them_alone() {
    let mut world = World::new();
    let before = world.snapshot().unwrap();
    let id = world.on_add::<Armour>(|ship, _, commands| commands.insert(ship, Harbour));
    let during = world.snapshot().unwrap();
    let is_observed = |world: &mut World| {
        let ship = world.spawn(Armour(0));
        world.has::<Harbour>(ship)
    };
    let mut fork = during.fork();
    assert!(is_observed(&mut fork) && fork.unobserve(id) && !is_observed(&mut fork));
    assert!(is_observed(&mut world) && world.unobserve(id));
    assert!(
        !is_observed(&mut before.fork()) && !is_observed(&mut world.snapshot().unwrap().fork())
    );
}

#[test]
fn a_fork_names_an_observer_that_it_cannot_share() {
    let mut world = World::new();
    let (tell, told) = std::sync::mpsc::channel();
    let sounds = world.on_add::<Armour>(move |ship, _, _| tell.send(ship).unwrap());
    let bonus = 5;
    world.on_add::<Armour>(move |ship, _, commands| commands.insert(ship, Alight(bonus)));
    let mut fork = world.snapshot().unwrap().fork();
    fork.spawn(Place::default());
    fork.flush().unwrap();

    let ship = fork.spawn(Armour(0));
    assert_eq!(fork.get::<Alight>(ship).unwrap().0, 5);
    let message = error_of(fork.flush());
    assert!(message.contains("this fork lacks the observer `on_add::<Armour>`"), "{message}");
    assert!(fork.unobserve(sounds));
    fork.spawn(Armour(0));
    assert!(fork.flush().is_ok() && told.try_recv().is_err());
}
