//! Systems that take `Commands` run beside each other, and get the same ids on any threads.

use std::collections::HashSet;
use std::sync::{Arc, Mutex};

use proptest::prelude::*;
use sheaf_ecs::Result;

use super::*;
use crate::fixtures::*;

/// How many entities each system spawns in this step.
#[derive(Resource, Data, Clone)]
struct Orders(Vec<u16>);

#[derive(Component, Data, Clone, Copy, PartialEq, Debug)]
struct Made {
    by: u8,
    /// What `spawn` gave for the entity before this one.
    after: Option<Entity>,
}

/// Six systems that spawn as ordered, and despawn two thirds of what they made earlier.
fn factories() -> Schedule {
    let mut schedule = Schedule::new();
    for by in 0..6 {
        let factory =
            move |orders: Res<Orders>, made: Query<(Entity, &Made)>, mut commands: Commands| {
                let own = made.iter().filter(|(_, made)| made.by == by);
                for (entity, _) in own.filter(|(entity, _)| entity.index() % 3 != 0) {
                    commands.despawn(entity);
                }
                let mut after = None;
                for _ in 0..orders.0[by as usize] {
                    after = Some(commands.spawn(Made { by, after }));
                    commands.spawn(Transient);
                }
            };
        schedule.add(Phase::FixedUpdate, factory);
    }
    schedule
}

fn all_made(world: &World) -> Vec<(Entity, Made)> {
    world.query::<(Entity, &Made)>().iter().map(|(entity, made)| (entity, *made)).collect()
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 24,
        rng_seed: proptest::test_runner::RngSeed::Fixed(0x5ea7),
        ..ProptestConfig::default()
    })]

    #[test]
    fn ids_depend_neither_on_threads_nor_on_a_restore_or_a_load(
        claimed in prop::collection::hash_set(0..300_u32, 0..40),
        steps in prop::collection::vec(prop::collection::vec(prop_oneof![0..3_u16, 0..90_u16], 6), 1..6),
    ) {
        let [mut alone, mut threaded] = [(); 2].map(|()| World::new());
        let [mut serial, mut parallel] = [(); 2].map(|()| factories());
        serial.set_threads(1);
        parallel.set_threads(3).set_always_parallel(true);
        for index in &claimed {
            let entity = Entity::from_bits(5 << 32 | u64::from(*index)).unwrap();
            alone.spawn_at(entity, ())?;
            threaded.spawn_at(entity, ())?;
        }
        let mut ever = HashSet::new();
        for orders in steps {
            let before: HashSet<_> = all_made(&alone).into_iter().map(|(entity, _)| entity).collect();
            alone.insert_resource(Orders(orders.clone()));
            serial.step(&mut alone)?;

            threaded.insert_resource(Orders(vec![7; 6]));
            let start = threaded.snapshot()?;
            parallel.step(&mut threaded)?;
            threaded.restore(&start)?;
            #[cfg(feature = "save")]
            {
                let mut bytes = Vec::new();
                threaded.save(&mut bytes)?;
                threaded.load(&bytes[..])?;
            }
            threaded.insert_resource(Orders(orders.clone()));
            parallel.step(&mut threaded)?;

            prop_assert_eq!(all_made(&alone), all_made(&threaded));
            prop_assert_eq!(alone.checksum()?, threaded.checksum()?);
            let mut new = all_made(&alone);
            new.retain(|(entity, _)| !before.contains(entity));
            prop_assert_eq!(new.len(), orders.iter().map(|count| *count as usize).sum::<usize>());
            for (entity, made) in new {
                prop_assert!(ever.insert(entity) && !claimed.contains(&entity.index()));
                prop_assert!(made.after.is_none_or(|after| alone.get::<Made>(after).unwrap().by == made.by));
            }
        }
    }
}

#[test]
#[cfg(feature = "parallel")]
fn two_that_spawn_are_under_way_at_the_same_time() -> Result<()> {
    use std::sync::mpsc::{Receiver, Sender, channel};

    let meet = |tell: Sender<()>, hear: Receiver<()>| {
        move |mut commands: Commands| {
            commands.spawn(Hull(1));
            tell.send(()).unwrap();
            hear.recv_timeout(std::time::Duration::from_secs(60))
                .expect("the other has spawned too");
            commands.spawn(Hull(2));
        }
    };
    let (to_first, first_hears) = channel();
    let (to_second, second_hears) = channel();
    let mut schedule = fixed!((meet(to_second, first_hears), meet(to_first, second_hears)));
    let mut world = World::new();
    schedule.set_threads(2).set_always_parallel(true).step(&mut world)?;
    let hulls: Vec<_> = world.query::<&Hull>().iter().map(|hull| hull.0).collect();
    assert_eq!(hulls, [1, 2, 1, 2], "the commands apply in the order of the systems");
    Ok(())
}

#[test]
fn ids_that_no_seat_took_are_used_later() -> Result<()> {
    let mut world = World::new();
    let mut schedule = factories();
    world.insert_resource(Orders(vec![0, 50, 0, 0, 3, 0]));
    for _ in 0..200 {
        schedule.step(&mut world)?;
        assert!(all_made(&world).iter().all(|(entity, _)| entity.index() < 400));
        world.clear();
    }
    Ok(())
}

#[test]
fn one_at_a_time_they_take_ids_in_order() -> Result<()> {
    let mut world = World::new();
    world.insert_resource(Orders(vec![2, 0, 1, 0, 0, 2]));
    factories().set_parallel_commands(1).step(&mut world)?;
    let made: Vec<_> =
        all_made(&world).iter().map(|(entity, made)| (entity.index(), made.by)).collect();
    assert_eq!(made, [(0, 0), (1, 0), (2, 2), (3, 5), (4, 5)]);
    Ok(())
}

#[test]
fn an_id_is_not_handed_out_again_after_a_panic() -> Result<()> {
    let ids = Arc::new(Mutex::new(Vec::new()));
    let spawner = |panics: bool| {
        let ids = ids.clone();
        move |mut commands: Commands| {
            ids.lock().unwrap().push(commands.spawn(Hull(1)));
            assert!(!panics, "on purpose");
        }
    };
    let mut world = World::new();
    let mut schedule = fixed!((spawner(false), spawner(true), spawner(false)));
    let step = std::panic::AssertUnwindSafe(|| schedule.step(&mut world));
    assert!(std::panic::catch_unwind(step).is_err());
    let mut all: HashSet<_> = world.spawn_batch((0..100).map(Hull)).collect();
    world.flush()?;
    all.extend(ids.lock().unwrap().iter());
    assert_eq!((all.len(), world.query::<&Hull>().count()), (103, 103));
    Ok(())
}
