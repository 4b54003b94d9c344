//! After any history, a loaded world is the saved one, and stays so under any future.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

/// An action, and two numbers that pick its entities and values.
type Step = (u8, usize, usize);

fn apply(world: &mut World, schedule: &mut Schedule, (action, a, b): Step) {
    let all = order(world);
    let pick = |n: usize| all.get(n % all.len().max(1)).copied().unwrap_or(Entity::DANGLING);
    let (first, second) = (pick(a), pick(b));
    let orders = vec![Order::Follow { leader: Some(second.into()) }];
    // An action that fails does so on both sides.
    _ = match action {
        0 => Ok(_ = world.spawn_batch((0..a).map(|n| (Course::default(), Plating(n as i32))))),
        1 => Entity::from_bits((b as u64 + 1) << 32 | (a * a * a) as u64)
            .and_then(|id| world.spawn_at(id, Pirate)),
        2 | 3 => world.despawn(first),
        4 => world.insert(first, Manifest { title: a.to_string(), orders, ..Manifest::default() }),
        5 => world.insert(first, (Aim(second), Plating(b as i32))),
        6 => world.remove::<(Aim, Plating)>(first),
        7 => world.insert(first, Disabled),
        8 | 9 => world.relate(pick(a % 4), Trades { volume: b as u16, broker: first }, pick(b % 4)),
        10 => world.unrelate::<Trades>(pick(a % 4), pick(b % 4)).map(drop),
        11 => world.relate(first, ChildOf, pick(b % 3)),
        12 => world.move_child(first, b % 2),
        13 => world.set_key(first, (b % 5).to_string()),
        14 => world.push_state::<Harbour>(),
        15 => world.pop_state(),
        16 => return world.send_event(Salvo(first, 5)),
        _ => schedule.step(world),
    };
}

fn steps() -> impl Strategy<Value = Vec<Step>> {
    prop::collection::vec((0..20_u8, 0..300_usize, 0..300_usize), 0..30)
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 48,
        rng_seed: RngSeed::Fixed(0x5eaf),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn a_loaded_world_has_the_same_future(past in steps(), other in steps(), future in steps()) {
        let mut peers = [(fleet(8), schedule()), (fleet(8), schedule())];
        for ((world, schedule), steps) in peers.iter_mut().zip([past, other]) {
            steps.into_iter().for_each(|step| apply(world, schedule, step));
        }
        let save = bytes(&peers[0].0);
        peers[1].0.load(&*save).unwrap();
        prop_assert!(bytes(&peers[1].0) == save && bytes(&tool(&save)) == save);
        for step in future {
            peers.iter_mut().for_each(|(world, schedule)| apply(world, schedule, step));
            prop_assert_eq!(order(&peers[0].0), order(&peers[1].0));
        }
        assert_same(&peers[0].0, &peers[1].0);
    }
}

#[test]
fn a_clock_that_could_not_run_cannot_be_set_by_value() {
    let mut world = World::new();
    world.insert_resource(Time::default());
    for field in ["step", "max_steps"] {
        let whole = Value::record([(field, 0.into())]);
        assert_fails(world.set_resource_value("sheaf::Time", field, 0), &[field, "more than zero"]);
        assert_fails(world.set_resource_value("sheaf::Time", "", &whole), &["more than zero"]);
        assert_fails(world.insert_resource_value("sheaf::Time", &whole), &["more than zero"]);
    }
    assert_eq!(world.time(), &Time::default());

    for counter in ["steps", "frames"] {
        world.set_resource_value("sheaf::Time", counter, u64::MAX).unwrap();
    }
    world.insert_resource(Tally::default());
    schedule().run(&mut loaded(&bytes(&world)), std::time::Duration::from_secs(1)).unwrap();
}

#[test]
fn a_state_whose_tag_has_a_phantom_field_loads() {
    #[derive(Component, Data)]
    struct Haunted(std::marker::PhantomData<u8>);

    let mut world = World::new();
    world.push_state::<Haunted>().unwrap();
    world.spawn(());
    let save = bytes(&world);
    assert!(bytes(&tool(&save)) == save);
    each_copy(&mut world, World::new, |way, mut copy| {
        let entity = copy.spawn(());
        assert!(copy.has::<Haunted>(entity), "{way}");
    });
}
