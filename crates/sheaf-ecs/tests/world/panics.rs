//! User code that panics, lies or leaks leaves the world consistent.

use std::panic::{AssertUnwindSafe, catch_unwind, panic_any};

use sheaf_ecs::Spawned;
use sheaf_ecs::prelude::*;

use crate::fixtures::*;

/// Panics when dropped, if armed.
struct Fuse(bool, #[allow(dead_code)] Token);

impl Drop for Fuse {
    fn drop(&mut self) {
        assert!(!self.0, "boom");
    }
}

#[derive(Component)]
struct Mine(#[allow(dead_code)] Fuse);

#[derive(Component)]
#[component(sparse)]
struct SparseMine(#[allow(dead_code)] Fuse);

fn mines(armed: bool, census: &Census) -> (Mine, SparseMine, Token) {
    (Mine(Fuse(armed, census.token())), SparseMine(Fuse(armed, census.token())), census.token())
}

/// Five entities, of which the second has two values that panic when dropped.
fn minefield(census: &Census) -> (World, Entity) {
    let mut world = World::new();
    let ship = |n: u32| (Hull(n), Name(n.to_string()), mines(n == 1, census));
    let armed = world.spawn_batch((0..5).map(ship)).nth(1).unwrap();
    (world, armed)
}

#[track_caller]
fn assert_consistent(world: &World, census: &Census) {
    for (entity, hull, name) in world.query::<(Entity, &Hull, &Name)>() {
        assert_eq!(name.0, hull.0.to_string());
        assert!(std::ptr::eq(hull, world.get::<Hull>(entity).unwrap()));
    }
    assert_eq!(world.query::<Entity>().count(), world.len());
    let stored = world.query::<&Mine>().count()
        + world.query::<&SparseMine>().count()
        + world.query::<&Token>().count();
    assert_eq!(census.alive(), stored as isize);
}

#[test]
fn a_panicking_drop_lets_the_operation_finish() {
    type Verb = fn(&mut World, Entity, &Census);
    let verbs: [(Verb, usize, isize); 6] = [
        (|world, armed, _| world.despawn(armed).unwrap(), 4, 12),
        (|world, armed, _| world.remove::<(Mine, SparseMine)>(armed).unwrap(), 5, 13),
        (
            |world, armed, _| {
                drop(world.take::<(Token, Option<(Mine, SparseMine, Hostile)>)>(armed))
            },
            5,
            12,
        ),
        (
            |world, armed, census| world.insert(armed, (mines(false, census), Hostile)).unwrap(),
            5,
            15,
        ),
        (
            |world, armed, census| {
                let mut parts = DynamicBundle::new().with(mines(false, census));
                world.insert_dynamic(armed, &mut parts).unwrap();
            },
            5,
            15,
        ),
        (|world, _, _| world.clear(), 0, 0),
    ];
    for (verb, entities, tokens) in verbs {
        let census = Census::default();
        let (mut world, armed) = minefield(&census);
        assert_eq!(panic_of(|| verb(&mut world, armed, &census)), "boom");
        assert_eq!((world.len(), census.alive()), (entities, tokens));
        world.spawn((Hull(9), Name("9".into()), mines(false, &census)));
        assert_consistent(&world, &census);
        drop(world);
        assert_eq!(census.alive(), 0);
    }
}

#[test]
fn a_panicking_drop_does_not_stop_a_world_or_a_dynamic_bundle_dropping_the_rest() {
    let census = Census::default();
    assert_eq!(panic_of(|| drop(minefield(&census))), "boom");
    assert_eq!(panic_of(|| drop(DynamicBundle::new().with(mines(true, &census)))), "boom");
    assert_eq!(census.alive(), 0);
}

#[test]
fn a_spawn_is_complete_before_the_loser_of_two_values_is_dropped() {
    let (mut world, census) = (World::new(), Census::default());
    let bundle = (mines(true, &census), mines(false, &census), Hull(1), Name("1".into()));
    assert_eq!(panic_of(|| world.spawn(bundle)), "boom");
    assert_eq!(world.len(), 1);
    assert_consistent(&world, &census);
}

#[test]
fn a_panic_whose_payload_panics_when_dropped_does_not_cut_clearing_short() {
    struct Payload;
    impl Drop for Payload {
        fn drop(&mut self) {
            // Without a payload of any size, so that nothing is allocated and then leaked.
            std::panic::resume_unwind(Box::new(()));
        }
    }
    #[derive(Component)]
    struct Thrower;
    impl Drop for Thrower {
        fn drop(&mut self) {
            panic_any(Payload);
        }
    }

    let (mut world, census) = (World::new(), Census::default());
    world.spawn_batch([Thrower, Thrower]);
    world.spawn(mines(false, &census));
    std::mem::forget(catch_unwind(AssertUnwindSafe(|| world.clear())).unwrap_err());
    assert_consistent(&world, &census);
    assert_eq!(census.alive(), 0);
}

#[test]
fn a_panicking_factory_changes_nothing_and_uses_no_id() {
    #[derive(Component)]
    struct Faulty;
    impl Default for Faulty {
        fn default() -> Self {
            panic!("no default")
        }
    }
    #[derive(Component)]
    #[component(requires(Name = Name("made first".into()), Faulty))]
    struct Needy;

    let (mut world, census) = (World::new(), Census::default());
    let ship = world.spawn(Hull(1));
    assert_eq!(panic_of(|| world.spawn((census.token(), Needy))), "no default");
    assert_eq!(panic_of(|| world.insert(ship, (Hull(2), census.token(), Needy))), "no default");
    assert_eq!((world.len(), census.alive(), names_of(&world, ship)), (1, 0, vec!["Hull"]));
    assert_eq!(world.get::<Hull>(ship).unwrap(), &Hull(1));
    assert_eq!(world.spawn((Needy, Faulty)).index(), 1);
}

#[test]
fn a_batch_whose_iterator_panics_keeps_the_finished_entities() {
    let (mut world, census) = (World::new(), Census::default());
    let ships = (0..100).map(|n: u32| {
        assert!(n < 40, "dry");
        (Hull(n), Name(n.to_string()), mines(false, &census))
    });
    assert_eq!(panic_of(|| world.spawn_batch(ships)), "dry");
    assert_eq!(world.len(), 40);
    assert_consistent(&world, &census);
}

#[test]
fn a_batch_spawns_what_its_iterator_yields_whatever_that_claims() {
    struct Liar(std::ops::Range<u32>, usize);
    impl Iterator for Liar {
        type Item = Hull;
        fn next(&mut self) -> Option<Hull> {
            self.0.next().map(Hull)
        }
        fn size_hint(&self) -> (usize, Option<usize>) {
            (self.1, Some(self.1))
        }
    }

    type Verb = fn(&mut World, Liar) -> Spawned;
    let verbs: [Verb; 4] = [
        |world, hulls| world.spawn_batch(hulls),
        |world, hulls| world.commands().spawn_batch(hulls),
        |world, hulls| world.spawn_prefab_batch("raider", hulls).unwrap(),
        |world, hulls| {
            let mut tx = world.transaction();
            let ids = tx.spawn_batch(hulls);
            tx.commit().map(|()| ids).unwrap()
        },
    ];
    for verb in verbs {
        for (yields, claims) in [(300, 0), (300, 1), (300, 301), (300, usize::MAX), (0, 50)] {
            let mut world = World::new();
            world.define_prefab("raider").with(Hostile).register().unwrap();
            assert_eq!(verb(&mut world, Liar(0..yields, claims)).count(), yields as usize);
            world.flush().unwrap();
            assert!(world.query::<&Hull>().iter().map(|hull| hull.0).eq(0..yields));
            assert_eq!(world.len(), yields as usize);
        }
    }
}

#[test]
fn a_panic_in_a_loop_reaches_the_caller_and_keeps_earlier_writes() {
    let mut world = World::new();
    world.spawn_batch((0..10_000).map(|n| (Hull(n), at(0.0))));
    let mut query = world.query_mut::<(&Hull, &mut Position)>();
    let step = |(hull, position): (&Hull, &mut Position)| {
        position.x = 1.0;
        assert!(hull.0 != 9_000, "stop");
    };
    assert_eq!(panic_of(|| query.for_each(step)), "stop");
    assert_eq!(query.iter().filter(|(_, position)| position.x == 1.0).count(), 9_001);
    assert_eq!(panic_of(|| query.par_for_each(step)), "stop");
    assert_eq!(query.count(), 10_000);
}

#[test]
#[allow(clippy::forget_non_drop)]
fn forgetting_a_query_a_guard_or_a_builder_loses_at_most_a_write() {
    let mut world = World::new();
    let ship = world.spawn((Hull(1), at(1.0)));
    let mut guard = world.get_mut::<Position>(ship).unwrap();
    guard.x = 9.0;
    std::mem::forget(guard);
    std::mem::forget(world.query_mut::<&mut Hull>());
    std::mem::forget(world.query_mut::<&mut Position>().iter_mut());
    std::mem::forget(world.new_entity().with(Hull(2)));
    assert_eq!(world.len(), 1);
    assert_eq!(world.take::<(Hull, Position)>(ship).unwrap(), (Hull(1), at(1.0)));
}

#[test]
#[allow(clippy::forget_non_drop)]
fn forgotten_commands_stay_staged() {
    let (mut world, census) = (World::new(), Census::default());
    let mut commands = world.commands();
    let first = commands.spawn(census.token());
    std::mem::forget(commands);
    world.run(|commands: Commands| std::mem::forget(commands)).unwrap();
    let (_, mut commands) = world.with_commands();
    let second = commands.spawn(census.token());
    std::mem::forget(commands);
    world.flush().unwrap();
    assert!(world.has::<Token>(first) && world.has::<Token>(second));
    drop(world);
    assert_eq!(census.alive(), 0);
}
