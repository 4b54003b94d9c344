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
