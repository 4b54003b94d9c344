//! The verbs for a whole query leave a world exactly as a loop by hand does.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use sheaf_ecs::prelude::*;
use sheaf_ecs::{Error, Filter};

#[derive(Component, Data, Clone, Copy)]
#[component(tracked, name = "FleetHull")]
struct Hull(u32);
#[derive(Component, Data, Clone, Copy)]
#[component(soa, name = "FleetSpot")]
struct Spot(f32, f32);
#[derive(Component, Data, Clone)]
#[component(name = "FleetName")]
struct Name(String);
#[derive(Component, Data, Clone)]
#[component(name = "FleetFoe")]
struct Foe;
#[derive(Component, Data, Clone)]
#[component(name = "FleetFrozen")]
struct Frozen;
#[derive(Component, Data, Clone)]
#[component(sparse, name = "FleetMark")]
struct Mark(String);
#[derive(Component, Data, Clone)]
#[component(requires(Name = Name("given".into())), name = "FleetHero")]
struct Hero;

#[derive(Clone, Copy, Debug)]
enum Setting {
    Plain,
    Linked,
    Observed,
    ObservedElsewhere,
    Reacting,
}

type Log = Arc<Mutex<Vec<String>>>;

fn fleet(setting: Setting) -> (World, Log, Tick) {
    let mut world = World::new();
    let log = Log::default();
    let ships = Vec::from_iter((0..3000).map(|n| {
        let name = (n % 3 == 0).then(|| Name(n.to_string()));
        let mark = (n % 7 == 0).then(|| Mark(n.to_string()));
        let tags = ((n % 2 == 0).then_some(Foe), (n % 5 == 0).then_some(Frozen));
        world.spawn((Hull(n), Spot(n as f32, 1.0), name, mark, tags))
    }));
    ships.iter().step_by(11).for_each(|ship| world.despawn(ship).unwrap());
    world.insert(ships[2], Disabled).unwrap();
    let since = world.tick();
    world.get_mut::<Hull>(ships[1000]).unwrap().0 += 1;
    let note = |what: &'static str| {
        let log = log.clone();
        move |entity: Entity, world: &World, _: &mut Commands| {
            let frozen = world.query::<&Frozen>().count();
            log.lock().unwrap().push(format!("{what} {entity} {} {frozen}", world.len()));
        }
    };
    match setting {
        Setting::Plain => {}
        Setting::Linked => {
            world.relate(ships[1], ChildOf, ships[4]).unwrap();
            world.relate(ships[6], ChildOf, ships[4]).unwrap();
            world.spawn_child(ships[10], Transient).unwrap();
            world.set_key(ships[30], "flagship").unwrap();
        }
        Setting::Observed => {
            world.on_add::<Frozen>(note("add"));
            world.on_replace::<Hull>(note("replace"));
            world.on_remove::<Name>(note("remove"));
            world.on_remove::<Mark>(note("unmark"));
        }
        Setting::ObservedElsewhere => _ = world.on_remove::<Hero>(note("hero")),
        Setting::Reacting => {
            let react = |entity: Entity, world: &World, commands: &mut Commands| {
                let others = world.query::<Entity>().with::<Foe>().into_iter();
                commands.despawn(others.last().unwrap_or(entity));
                commands.spawn(Foe);
            };
            world.on_add::<Frozen>(react);
            world.on_remove::<Name>(|_, _, commands| _ = commands.spawn(Foe));
        }
    }
    (world, log, since)
}

fn assert_same<F: Filter>(
    at_once: impl Fn(&mut World) -> usize,
    by_hand: impl Fn(&mut World, Entity),
) {
    use Setting::*;
    for setting in [Plain, Linked, Observed, ObservedElsewhere, Reacting] {
        let [quick, slow] = [true, false].map(|is_at_once| {
            let (mut world, log, since) = fleet(setting);
            let before = (world.snapshot().unwrap(), world.checksum().unwrap());
            let passing = Vec::from_iter(world.query::<Entity>().filter::<F>());
            if is_at_once {
                assert_eq!(at_once(&mut world), passing.len());
            } else {
                passing.into_iter().for_each(|entity| by_hand(&mut world, entity));
            }
            let changed = world.query::<Entity>().filter::<Changed<Hull>>().since(since);
            let changed = Vec::from_iter(changed);
            let order = Vec::from_iter(world.query::<(Entity, Has<Disabled>)>());
            assert!(order.iter().all(|(entity, _)| world.contains(entity)));
            let checksum = world.checksum().unwrap();
            let after = world.snapshot().unwrap();
            for (snapshot, checksum) in [before, (after, checksum)] {
                world.restore(&snapshot).unwrap();
                assert_eq!(world.checksum().unwrap(), checksum);
            }
            let next_ids = Vec::from_iter((0..2000).map(|_| world.spawn(())));
            (checksum, order, changed, next_ids, log.lock().unwrap().clone())
        });
        assert!(quick == slow, "{setting:?}");
    }
}

#[test]
fn despawning_all_equals_the_loop() {
    fn check<F: Filter>() {
        assert_same::<F>(World::despawn_all::<F>, |world, entity| _ = world.despawn(entity));
    }
    check::<With<Foe>>();
    check::<With<Mark>>();
    check::<Unrelated<ChildOf>>();
    check::<With<Disabled>>();
}

#[test]
fn inserting_for_all_equals_the_loop() {
    fn check<F: Filter>(bundle: impl Bundle + Clone) {
        assert_same::<F>(
            |world| world.insert_all::<F>(bundle.clone()).unwrap(),
            |world, entity| _ = world.insert(entity, bundle.clone()),
        );
    }
    check::<With<Foe>>(Frozen);
    check::<With<Foe>>((Hull(7), Name("new".into()), Some(Frozen), Mark("new".into())));
    check::<With<Foe>>(Hero);
    check::<Without<Mark>>((Frozen, Spot(2.0, 3.0)));
}

#[test]
fn removing_for_all_equals_the_loop() {
    fn check<F: Filter, B: Bundle>() {
        assert_same::<F>(
            |world| world.remove_all::<F, B>().unwrap(),
            |world, entity| _ = world.remove::<B>(entity),
        );
    }
    check::<With<Foe>, Foe>();
    check::<With<Foe>, (Name, Spot, Mark)>();
    check::<Without<Mark>, Hull>();
}

#[test]
fn readers_of_removals_hear_of_every_entity() {
    let (mut world, ..) = fleet(Setting::Plain);
    let count = |world: &mut World| {
        let mut count = 0;
        world.run(|mut removed: Removed<Name>| count = removed.read().count()).unwrap();
        count
    };
    count(&mut world);
    let named = world.query::<&Name>().count();
    world.despawn_all::<With<Foe>>();
    world.remove_all::<(), Name>().unwrap();
    assert_eq!(count(&mut world), named);
}

#[test]
fn a_staged_verb_sees_earlier_commands_and_no_later_ones() {
    let mut world = World::new();
    let mut commands = world.commands();
    let earlier = commands.spawn(Foe);
    commands.despawn_all::<With<Foe>>();
    let later = commands.spawn(Foe);
    commands.insert_all::<With<Foe>>(Hull(2));
    commands.remove_all::<With<Hull>, Foe>();
    assert!(world.flush().unwrap().is_empty());
    assert!(!world.contains(earlier) && world.has::<Hull>(later) && !world.has::<Foe>(later));
}

#[test]
fn a_presentation_changes_only_what_is_transient() {
    let mut world = World::new();
    let ship = world.spawn(Foe);
    let spark = world.spawn((Foe, Transient));
    world.run(|mut commands: Commands| commands.insert_all::<With<Foe>>(Frozen)).unwrap();
    assert!(world.has::<Frozen>(ship) && !world.has::<Frozen>(spark));

    let mut careless = Schedule::presentation();
    careless.add(Phase::Update, |mut commands: Commands| commands.despawn_all::<With<Foe>>());
    let error = careless.run(&mut world, Duration::ZERO).unwrap_err();
    assert!(error.to_string().contains("part of the simulation's state"), "{error}");
    assert!(world.contains(ship) && world.contains(spark));

    let mut careful = Schedule::presentation();
    careful.add(Phase::Update, |mut commands: Commands| commands.despawn_all::<With<Transient>>());
    careful.run(&mut world, Duration::ZERO).unwrap();
    assert!(world.contains(ship) && !world.contains(spark));
}

#[test]
fn no_entity_changes_its_realm() {
    let (mut world, ..) = fleet(Setting::Plain);
    let outcome = world.insert_all::<With<Foe>>(Transient);
    assert!(matches!(outcome, Err(Error::TransientLater { .. })));
    assert!(world.query::<&Transient>().is_empty());
}

#[test]
fn a_clone_that_panics_or_differs_leaves_whole_rows() {
    #[derive(Component)]
    struct Cargo(Arc<()>);

    impl Clone for Cargo {
        fn clone(&self) -> Self {
            assert!(Arc::strong_count(&self.0) < 50, "the hold is full");
            Self(self.0.clone())
        }
    }

    #[derive(Bundle)]
    struct Fickle(Option<Name>);

    impl Clone for Fickle {
        fn clone(&self) -> Self {
            Self(None)
        }
    }

    let (mut world, ..) = fleet(Setting::Plain);
    let counter = Arc::new(());
    let load = AssertUnwindSafe(|| world.insert_all::<()>(Cargo(counter.clone())));
    assert!(catch_unwind(load).is_err());
    assert_eq!(Arc::strong_count(&counter), 1 + world.query::<&Cargo>().count());

    let named = world.query::<&Name>().count();
    world.insert_all::<()>(Fickle(Some(Name("first".into())))).unwrap();
    assert_eq!(world.query::<&Name>().count(), named);
}
