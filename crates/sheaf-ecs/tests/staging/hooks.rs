//! The hooks that a component declares for itself.

use std::cell::RefCell;

use sheaf_ecs::prelude::*;

thread_local! {
    static HEARD: RefCell<Vec<String>> = const { RefCell::new(Vec::new()) };
}

fn note(text: impl Into<String>) {
    HEARD.with_borrow_mut(|heard| heard.push(text.into()));
}

fn heard() -> String {
    HEARD.take().join(" ")
}

fn note_fuel(sign: &str, entity: Entity, world: &World) {
    note(format!("{sign}{}", world.get::<Fuel>(entity).unwrap().0));
}

#[derive(Component, Data, Clone, Default)]
#[component(on_add = Self::added, on_set = |entity, world, _| note_fuel("=", entity, world))]
#[component(on_replace = |entity, world, _| note_fuel("~", entity, world))]
#[component(on_remove = |entity, world, _| note_fuel("-", entity, world))]
struct Fuel(u32);

impl Fuel {
    fn added(entity: Entity, world: &World, commands: &mut Commands) {
        note_fuel("+", entity, world);
        commands.insert(entity, Fuelled);
    }
}

#[derive(Component, Data, Clone)]
struct Fuelled;

#[derive(Component, Clone)]
#[component(requires(Fuel))]
struct Engine;

#[derive(Component, Clone)]
#[component(sparse, on_add = |_, _, _| note(std::any::type_name::<T>()))]
struct Stowed<T: Clone + Send + Sync + 'static>(T);

#[test]
fn hooks_run_before_the_observers_of_their_kind() {
    let mut world = World::new();
    let observer = world.on_set::<Fuel>(|_, _, _| note("observer"));
    let ship = world.spawn(Fuel(1));
    world.insert(ship, Fuel(2)).unwrap();
    assert_eq!(heard(), "+1 =1 observer ~1 =2 observer");

    world.unobserve(observer);
    let fuel = world.component_id::<Fuel>();
    world.set_value(ship, fuel, "0", 3_u32).unwrap();
    world.despawn(ship).unwrap();
    assert_eq!(heard(), "~2 =3 -3");
}

#[test]
fn a_hook_runs_however_its_world_first_meets_the_component() {
    let ways: [fn(&mut World, Entity); 11] = [
        |world, _| _ = world.spawn(Fuel(0)),
        |world, _| _ = world.spawn_batch([Some(Fuel(0)), None]),
        |world, ship| _ = world.spawn_child(ship, Engine).unwrap(),
        |world, ship| world.insert(ship, Fuel(0)).unwrap(),
        |world, ship| world.insert(ship, Engine).unwrap(),
        |world, ship| world.try_add(ship, Fuel(0)).unwrap(),
        |world, ship| world.insert_dynamic(ship, &mut DynamicBundle::new().with(Engine)).unwrap(),
        |world, _| _ = world.insert_all::<()>(Engine).unwrap(),
        |world, ship| {
            world.commands().insert(ship, Engine);
            world.commands().insert(ship, Fuelled);
            world.flush().unwrap();
        },
        |world, _| {
            let staged = world.commands().spawn(());
            world.commands().insert(staged, Fuel(0));
            world.flush().unwrap();
        },
        |world, ship| {
            let mut attempt = world.transaction();
            attempt.insert(ship, Fuel(0)).unwrap();
            assert_eq!(heard(), "");
            attempt.commit().unwrap();
        },
    ];
    for (number, meet) in ways.into_iter().enumerate() {
        let mut world = World::new();
        let ship = world.spawn(());
        meet(&mut world, ship);
        assert_eq!(heard(), "+0 =0", "way {number}");
        assert_eq!(world.query::<&Fuelled>().count(), 1, "way {number}");
        world.despawn_all::<With<Fuel>>();
        assert_eq!(heard(), "-0", "way {number}");
    }
}

#[test]
fn the_order_of_hooks_does_not_depend_on_that_of_registration() {
    let mut first = World::new();
    let ship = first.spawn(());
    first.insert(ship, Stowed(1_u8)).unwrap();
    assert_eq!(heard(), "u8");
    first.spawn((Stowed(1_u8), Stowed(1_i8)));
    let order = heard();

    let mut second = World::new();
    second.register::<Stowed<i8>>().unwrap();
    second.spawn((Stowed(1_i8), Stowed(1_u8)));
    assert_eq!((heard(), order.len()), (order, 5));
}

#[test]
fn a_restore_runs_no_hook_and_a_fork_has_them() {
    let mut world = World::new();
    let ship = world.spawn(Fuel(1));
    let snapshot = world.snapshot().unwrap();
    world.despawn(ship).unwrap();
    heard();
    world.restore(&snapshot).unwrap();
    let mut fork = snapshot.fork();
    assert_eq!(heard(), "");
    fork.despawn(ship).unwrap();
    assert_eq!(heard(), "-1");
}

#[cfg(feature = "save")]
#[test]
fn a_merge_and_a_delta_run_hooks_and_a_load_only_later_ones() {
    use sheaf_ecs::delta::{Feed, Replica};

    let mut source = World::new();
    let ship = source.spawn(Fuel(1));
    let mut save = Vec::new();
    source.save(&mut save).unwrap();
    heard();

    World::new().merge(&*save).unwrap();
    Replica::new().apply(&mut World::new(), &Feed::new().delta(&source).unwrap()).unwrap();
    assert_eq!(heard(), "+1 =1 +1 =1");
    let mut loaded = World::new();
    loaded.load(&*save).unwrap();
    loaded.remove::<Fuel>(ship).unwrap();
    assert_eq!(heard(), "-1");
}

#[test]
fn a_hook_that_never_stops_is_named() {
    #[derive(Component)]
    #[component(on_set = |entity, _, commands| commands.insert(entity, Echo))]
    struct Echo;

    let mut world = World::new();
    world.spawn(Echo);
    let error = world.flush().unwrap_err().to_string();
    assert!(error.contains("the `on_set` hook of `Echo`"), "{error}");
}
