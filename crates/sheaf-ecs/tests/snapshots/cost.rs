//! How much snapshots and restores clone and allocate.

use std::cell::Cell;

use super::*;
use crate::allocations::allocations_of;

thread_local!(static CLONES: Cell<usize> = const { Cell::new(0) });

/// 16 of these fill a page.
#[derive(Component, Resource)]
struct Counted([u8; 1024]);

impl Clone for Counted {
    fn clone(&self) -> Self {
        CLONES.set(CLONES.get() + 1);
        Self(self.0)
    }
}

#[test]
fn only_what_was_written_is_copied() {
    let mut world = World::new();
    let ship = |_| (Counted([0; 1024]), Armour(0));
    let ships: Vec<_> = world.spawn_batch((0..160).map(ship)).collect();
    world.insert_resource(Counted([0; 1024]));
    let first = world.snapshot().unwrap();
    assert_eq!(CLONES.take(), 161);

    world.query_mut::<&mut Armour>().for_each(|armour| armour.0 += 1);
    world.snapshot().unwrap();
    world.restore(&first).unwrap();
    assert_eq!(CLONES.take(), 0);

    world.get_mut::<Counted>(ships[40]).unwrap().0[0] = 1;
    let second = world.snapshot().unwrap();
    assert_eq!(CLONES.take(), 16);
    world.get_mut::<Counted>(ships[90]).unwrap().0[0] = 1;
    world.restore(&first).unwrap();
    assert_eq!(CLONES.take(), 32);

    let mut fork = first.fork();
    assert_eq!(CLONES.take(), 161);
    fork.restore(&second).unwrap();
    assert_eq!(CLONES.take(), 16);
}

#[test]
fn a_ring_allocates_nothing_once_warm() {
    #[derive(Event, Clone)]
    struct Hit;

    fn fight(
        mut ships: Query<(&mut Armour, &mut Place)>,
        mut hits: EventWriter<Hit>,
        mut turn: Local<u32>,
    ) {
        *turn += 1;
        ships.for_each(|(armour, place)| (armour.0, place.deck) = (*turn, 1));
        hits.send(Hit);
    }
    fn tally(mut hits: EventReader<Hit>, mut lost: Removed<Armour>, mut score: ResMut<Score>) {
        score.0 += (hits.read().count() + lost.read().count()) as u64;
    }

    let (mut world, mut schedule, mut ring) =
        (World::new(), Schedule::new(), SnapshotRing::new(40));
    let ship = |n| (Armour(n), Place::default());
    let flagship = world.spawn_batch((0..5000).map(ship)).next().unwrap();
    world.insert_resource(Score(0));
    schedule.add(Phase::FixedUpdate, (tally, fight)).set_threads(1);
    let mut frame = 0;
    let mut play = |frames: u64| {
        let mut allocations = 0;
        for _ in 0..frames {
            frame += 1;
            let first = if frame % 50 == 0 { frame - 30 } else { frame };
            if first < frame {
                allocations += allocations_of(|| ring.restore(&mut world, first).unwrap());
            }
            for replayed in first..=frame {
                allocations += allocations_of(|| ring.record(&mut world, replayed).unwrap());
                let shot = world.spawn((Armour(0), Alight(0)));
                world.relate(shot, ChildOf, flagship).unwrap();
                schedule.step(&mut world).unwrap();
                world.despawn(shot).unwrap();
            }
        }
        allocations
    };
    assert!(play(100) > 0);
    assert_eq!(play(100), 0);
}

#[test]
fn a_checksum_that_reuses_hashes_equals_one_that_does_not() {
    let (mut world, ships) = fleet();
    let start = world.snapshot().unwrap();
    let changes: [&dyn Fn(&mut World); 8] = [
        &|world| world.get_mut::<Place>(ships[3000]).unwrap().deck += 1,
        &|world| world.query_mut::<&mut Armour>().for_each(|armour| armour.0 += 1),
        &|world| world.insert(ships[1024], Armour(0)).unwrap(),
        &|world| world.despawn(ships[2]).unwrap(),
        &|world| ships[4000..].iter().for_each(|ship| world.insert(ship, Harbour).unwrap()),
        &|world| world.restore(&start).unwrap(),
        &|world| world.clear(),
        &|world| _ = world.spawn((Armour(1), Place::default(), Title::default())),
    ];
    for change in changes {
        let before = world.checksum().unwrap();
        change(&mut world);
        let after = world.checksum().unwrap();
        assert_ne!(after, before);
        assert_eq!(after, world.snapshot().unwrap().fork().checksum().unwrap());
    }
}

#[test]
fn reading_an_entity_copies_nothing() {
    let (mut world, ships) = fleet();
    world.insert(ships[7], (Counted([7; 1024]), Alight(3), Harbour)).unwrap();
    let snapshot = world.snapshot().unwrap();
    world.clear();
    CLONES.take();
    let allocations = allocations_of(|| {
        for (ship, n) in ships.iter().zip(0..) {
            let (armour, place, title) = snapshot.get::<(Armour, Place, Title)>(ship).unwrap();
            assert_eq!((armour.0, place.deck, title.0.parse()), (n, n as u8, Ok(n)));
            assert_eq!(snapshot.get::<Harbour>(ship).is_ok(), n == 7);
        }
    });
    let (counted, alight) = snapshot.get::<(Counted, Option<Alight>)>(ships[7]).unwrap();
    assert_eq!((counted.0[0], alight), (7, Some(&Alight(3))));
    assert_eq!((allocations, CLONES.take()), (0, 0));
}
