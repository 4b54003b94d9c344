//! Replaying systems after a restore, and the sync test.

use sheaf_ecs::Error;
use sheaf_ecs::SyncTest;

use super::*;
use crate::fixtures::error_of;

#[derive(Event, Data, Clone)]
struct Sunk(String);

fn wear(mut ships: Query<(Entity, Mut<Armour>)>, mut turn: Local<u32>, mut commands: Commands) {
    *turn += 1;
    for (_, mut armour) in
        ships.iter_mut().filter(|(ship, _)| (ship.index() + *turn).is_multiple_of(3))
    {
        armour.0 = armour.0.saturating_sub(2);
    }
    commands.spawn(Armour(*turn % 5));
}

fn sink(
    hit: Query<(Entity, &Armour), Changed<Armour>>,
    mut sunk: EventWriter<Sunk>,
    mut score: ResMut<Score>,
    mut commands: Commands,
) {
    for (ship, armour) in hit.iter() {
        score.0 += 1;
        if armour.0 == 0 {
            commands.despawn(ship);
            sunk.send(Sunk(ship.to_string()));
        }
    }
}

fn tally(mut sunk: EventReader<Sunk>, mut lost: Removed<Armour>, mut score: ResMut<Score>) {
    score.0 += 1000 * sunk.read().map(|sunk| sunk.0.len() as u64).sum::<u64>();
    score.0 += 1_000_000 * lost.read().map(|ship| u64::from(ship.index())).sum::<u64>();
}

/// `tally` comes first, so that events and removals wait from one step to the next.
pub fn battle() -> (World, Schedule) {
    let (mut world, mut schedule) = (World::new(), Schedule::new());
    world.spawn_batch((0..20).map(Armour)).for_each(drop);
    world.insert_resource(Score(0));
    schedule.add(Phase::FixedUpdate, (tally, wear, sink));
    (world, schedule)
}

pub fn checksums(world: &mut World, schedule: &mut Schedule, steps: usize) -> Vec<u64> {
    let step = |_| schedule.step(world).and_then(|()| world.checksum()).unwrap();
    (0..steps).map(step).collect()
}

#[test]
fn a_replay_gives_the_same_checksum_on_every_frame() {
    let (mut world, mut schedule) = battle();
    let expected = checksums(&mut battle().0, &mut battle().1, 20);
    let (mut ring, mut before) = (SnapshotRing::new(20), vec![world.checksum().unwrap()]);
    before.extend(&expected);
    for frame in 0..20 {
        ring.record(&mut world, frame).unwrap();
        schedule.step(&mut world).unwrap();
    }
    assert!(world.resource::<Score>().unwrap().0 > 1_000_000);
    // Frame 0 is from before any system had run.
    for frame in [12, 0, 19, 1, 0, 7] {
        ring.restore(&mut world, frame as u64).unwrap();
        assert_eq!(world.checksum().unwrap(), before[frame]);
        assert_eq!(checksums(&mut world, &mut schedule, 20 - frame), expected[frame..]);
    }
    ring.restore(&mut world, 0).unwrap();
    ring.restore(&mut world, 9).unwrap();
    assert_eq!(checksums(&mut world, &mut schedule, 11), expected[9..]);
}

#[test]
fn a_system_can_roll_back_the_world_that_it_runs_on() {
    #[derive(Local, Default)]
    #[local(transient)]
    struct Start(Option<Snapshot>);

    let (mut world, mut inner) = battle();
    let (mut outer, mut runs) = (Schedule::new(), Vec::new());
    let (sender, scores) = std::sync::mpsc::channel();
    outer.add(Phase::Update, move |world: &mut World, mut start: Local<Start>| {
        match &start.0 {
            Some(start) => world.restore(start)?,
            None => start.0 = Some(world.snapshot()?),
        }
        (0..8).try_for_each(|_| inner.step(world))?;
        sender.send(world.resource::<Score>()?.0).unwrap();
        Ok::<(), Error>(())
    });
    for _ in 0..4 {
        outer.run(&mut world, std::time::Duration::ZERO).unwrap();
        runs.push(scores.recv().unwrap());
    }
    assert!(runs[0] > 0);
    assert_eq!(runs, [runs[0]; 4]);
}

#[test]
fn a_ring_forgets_the_oldest_frames_and_abandoned_ones() {
    let (mut world, mut ring) = (World::new(), SnapshotRing::new(4));
    assert!(error_of(ring.restore(&mut world, 0)).contains("is empty"));
    (0..10).for_each(|frame| ring.record(&mut world, frame).unwrap());
    assert!(error_of(ring.restore(&mut world, 5)).contains("frame 5; it spans frames 6..=9"));
    world.spawn(());
    ring.record(&mut world, 7).unwrap();
    assert_eq!(ring.frames(), Some(6..=7));
    assert_eq!([6, 7, 8].map(|frame| ring.get(frame).map(Snapshot::len)), [Some(0), Some(1), None]);
}

#[test]
fn the_sync_test_passes_an_exact_simulation_and_leaves_it_on_course() {
    let ((mut world, mut schedule), mut test) = (battle(), SyncTest::new(4));
    let mut frames = Vec::new();
    for expected in checksums(&mut battle().0, &mut battle().1, 10) {
        frames.clear();
        let advance = |world: &mut World, frame| {
            frames.push(frame);
            schedule.step(world)
        };
        test.step(&mut world, advance).unwrap();
        assert_eq!(world.checksum().unwrap(), expected);
    }
    assert_eq!(frames, [9, 6, 7, 8, 9]);
}

#[test]
fn the_sync_test_names_the_first_field_that_diverges() {
    let ((mut world, ships), mut test) = (fleet(), SyncTest::new(3));
    let mut outside = 0;
    let mut advance = |world: &mut World, frame| {
        if frame == 2 {
            outside += 1;
            world.get_mut::<Place>(ships[3000])?.deck = outside;
            world.get_mut::<Place>(ships[17])?.deck = outside;
        }
        Ok(())
    };
    (0..2).for_each(|_| test.step(&mut world, &mut advance).unwrap());
    let message = error_of(test.step(&mut world, &mut advance));
    let expected = "frame 2 ended differently when it was replayed: \
                    entity 17v1, component `Place.deck`: 1 != 2";
    assert!(message.starts_with(expected), "{message}");
}

#[cfg(feature = "serde")]
#[test]
fn the_sync_test_catches_a_write_that_leaves_no_stamp() {
    use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

    #[derive(Component, Data)]
    struct Hits {
        // The mistake: this promise is broken below.
        #[data(serde, no_shared_writes)]
        count: AtomicU32,
    }
    impl Clone for Hits {
        fn clone(&self) -> Self {
            Self { count: self.count.load(Relaxed).into() }
        }
    }

    let mut world = World::new();
    let ship = world.spawn(Hits { count: 0.into() });
    let outcome = SyncTest::new(1).step(&mut world, |world, _| {
        world.get::<Hits>(ship).map(|hits| _ = hits.count.fetch_add(1, Relaxed))
    });
    let message = error_of(outcome);
    assert!(message.contains("`Hits.count`: 1 != 2"), "{message}");
}

#[test]
fn a_ring_rewinds_through_the_frames_that_it_has_and_then_stops() {
    let (mut world, mut ring) = (World::new(), SnapshotRing::new(3));
    for frame in [0, 1, 5, 9] {
        ring.record(&mut world, frame).unwrap();
        world.spawn(());
    }
    world.commands().spawn(());
    assert!(ring.rewind(&mut world).is_err());
    world.flush().unwrap();

    let rewound = [(); 4].map(|()| (ring.rewind(&mut world).unwrap(), world.len()));
    assert_eq!(rewound, [(Some(9), 3), (Some(5), 2), (Some(1), 1), (None, 1)]);
}
