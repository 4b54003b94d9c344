//! Queues under panics, leaks, loops and closures that replace the world.

use sheaf_ecs::prelude::*;

use crate::fixtures::*;

#[derive(Component)]
struct Bomb;

impl Drop for Bomb {
    fn drop(&mut self) {
        panic!("boom");
    }
}

#[derive(Component)]
#[component(requires(Hull = panic!("no hull")))]
struct Unbuildable;

#[test]
fn dropping_a_world_drops_its_staged_values_once() {
    let (mut world, census) = (World::new(), Census::default());
    let mut commands = world.commands();
    let ship = commands.spawn(census.token());
    commands.spawn((Bomb, census.token()));
    commands.insert(ship, census.token());
    commands.spawn_dynamic(&mut DynamicBundle::new().with(census.token()));
    let held = census.token();
    commands.queue(move |_| drop(held));
    assert_eq!(panic_of(|| drop(world)), "boom");
    assert_eq!(census.alive(), 0);
}

#[test]
fn after_a_panic_the_later_commands_stay_staged_in_order() {
    let (mut world, census) = (World::new(), Census::default());
    let mut commands = world.commands();
    let first = commands.spawn(census.token());
    commands.queue(move |world| -> () {
        world.commands().insert(first, Hull(3));
        panic!("closure")
    });
    let [good, bad, late] =
        [None, Some(Unbuildable), None].map(|part| commands.spawn((census.token(), part)));
    commands.insert(first, Hull(2));

    assert_eq!(panic_of(|| world.flush()), "closure");
    assert_eq!((world.len(), census.alive()), (1, 4));
    assert_eq!(panic_of(|| world.flush()), "no hull");
    assert!(world.flush().unwrap().is_empty());
    assert_eq!([good, bad, late].map(|ship| world.contains(ship)), [true, false, true]);
    assert_eq!((world.get::<Hull>(first).unwrap().0, census.alive()), (3, 3));
}

#[test]
fn a_superseded_value_that_panics_on_drop_leaves_the_merge_complete() {
    let mut world = World::new();
    let ship = world.spawn(());
    let mut commands = world.commands();
    commands.insert(ship, (Bomb, Hull(1)));
    commands.remove::<Bomb>(ship);
    assert_eq!(panic_of(|| world.flush()), "boom");
    assert_eq!(names_of(&world, ship), ["Hull"]);
}

#[test]
fn a_closure_that_replaces_the_world_ends_the_batch() {
    let (mut world, census) = (World::new(), Census::default());
    let mut commands = world.commands();
    commands.queue(|world| {
        *world = World::new();
        world.spawn(Hull(1));
    });
    commands.spawn(census.token());
    world.flush().unwrap();
    assert_eq!((world.len(), census.alive()), (1, 0));
    assert_eq!(world.query::<&Hull>().single().unwrap(), &Hull(1));
}

#[test]
fn a_closure_may_stage_and_flush_more() {
    let mut world = World::new();
    let mut commands = world.commands();
    commands.queue(|world| {
        let inner = world.commands().spawn(Hull(1));
        world.flush().unwrap();
        assert!(world.contains(inner));
        world.commands().spawn(Hull(3));
    });
    commands.spawn(Hull(2));
    world.flush().unwrap();
    assert_eq!(world.query::<&Hull>().iter().map(|hull| hull.0).collect::<Vec<_>>(), [1, 2, 3]);
}

#[test]
fn closures_that_queue_each_other_for_ever_are_an_error() {
    fn again<const FLUSH: bool>(world: &mut World) {
        world.commands().queue(again::<FLUSH>);
        if FLUSH {
            world.flush().unwrap();
        }
    }
    for start in [again::<false>, again::<true>] {
        let mut world = World::new();
        world.commands().queue(start);
        assert!(error_of(world.flush()).contains("after 64 waves, through queued closures"));
        assert!(world.flush().unwrap().is_empty());
    }
}

#[test]
fn clearing_and_shrinking_keep_what_is_staged() {
    let mut world = World::new();
    world.spawn(Hull(1));
    let staged = world.commands().spawn(Hull(2));
    world.clear();
    world.shrink_to_fit();
    let later = world.spawn(Hull(3));
    world.flush().unwrap();
    assert_eq!(sorted(world.query::<Entity>()), sorted([staged, later]));
}

#[test]
fn a_world_that_a_closure_moves_away_goes_on_reacting_and_reporting() {
    let (mut world, (shelf, shelved)) = (World::new(), std::sync::mpsc::channel());
    world.on_add::<Hull>(|ship, _, commands| commands.insert(ship, Hostile));
    world.commands().queue(move |world| shelf.send(std::mem::take(world)).unwrap());
    world.flush().unwrap();

    let mut world: World = shelved.recv().unwrap();
    let ship = world.spawn(Hull(1));
    assert!(world.has::<Hostile>(ship));
    world.commands().despawn(Entity::DANGLING);
    assert_eq!(world.flush().unwrap().skipped().len(), 1);
}

#[test]
fn a_panicking_factory_leaks_no_id_on_any_path() {
    use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

    static MADE: AtomicU32 = AtomicU32::new(0);
    #[derive(Component, Clone)]
    #[component(requires(Hull = make()))]
    struct Fragile;
    fn make() -> Hull {
        assert!(!MADE.fetch_add(1, Relaxed).is_multiple_of(7), "factory");
        Hull(0)
    }

    let stagers: [fn(&mut Commands, Entity); 6] = [
        |commands, _| _ = commands.spawn(Fragile),
        |commands, parent| _ = commands.spawn_child(parent, Fragile),
        |commands, _| _ = commands.spawn_dynamic(&mut DynamicBundle::new().with(Fragile)),
        |commands, _| _ = commands.spawn_prefab("plain", ()),
        |commands, _| _ = commands.spawn_prefab("tree", ()),
        |commands, _| {
            let entity = commands.spawn(());
            commands.insert(entity, Fragile);
        },
    ];
    for stage in stagers {
        let mut world = World::new();
        world.define_prefab("plain").with(Fragile).register().unwrap();
        world.define_prefab("tree").with(Fragile).child("part", Fragile).register().unwrap();
        let parent = world.spawn(());
        (0..40).for_each(|_| stage(&mut world.commands(), parent));
        let mut panics = 0;
        while std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| world.flush())).is_err() {
            panics += 1;
        }
        assert!(panics > 0);
        world.clear();
        assert_eq!(
            sorted(world.spawn_batch([(); 100]).map(|id| id.index())),
            Vec::from_iter(0..100)
        );
    }
}

#[test]
fn commands_that_multiply_fail_at_the_limit_of_a_wave() {
    fn breed(_: Entity, _: &World, commands: &mut Commands) {
        commands.spawn_batch([Hostile; 2]);
    }
    fn swarm(_: Entity, _: &World, commands: &mut Commands) {
        commands.spawn_batch([Hostile; 40]);
    }
    fn fork(world: &mut World) {
        (0..2).for_each(|_| world.commands().queue(fork));
    }
    type Start = fn(&mut World);
    let runaways: [(Start, &str); 3] = [
        (|world| _ = (world.on_add::<Hostile>(breed), world.spawn(Hostile)), "::breed"),
        (|world| _ = (world.on_add::<Hostile>(swarm), world.commands().spawn(Hostile)), "::swarm"),
        (fork, "queued closures"),
    ];
    for (start, culprit) in runaways {
        let mut world = World::new();
        world.set_wave_limit(5_000);
        start(&mut world);
        let message = error_of(world.flush());
        for part in ["more than the limit of 5", culprit, "`set_wave_limit`"] {
            assert!(message.contains(part), "{message}");
        }
        assert!(world.len() < 12_000, "{} entities", world.len());
        assert!(world.flush().unwrap().is_empty());
    }
}

#[test]
fn a_large_batch_may_lead_to_commands_in_proportion() {
    let mut world = World::new();
    world.set_wave_limit(0);
    world.on_add::<Hull>(|ship, _, commands| commands.insert(ship, Hostile));
    world.on_add::<Hostile>(|ship, _, commands| _ = commands.spawn_child(ship, Burning(0)));
    world.on_add::<Burning>(|_, _, commands| _ = commands.spawn_batch([(); 3]));
    world.commands().queue(|world| _ = world.spawn_batch((0..1000).map(Hull)));
    assert!(world.flush().unwrap().is_empty());
    assert_eq!(world.len(), 5000);
}
