//! Refusals, panics in user code, and unusual layouts.

use std::cell::Cell;

use super::*;
use crate::fixtures::{Census, Token, error_of, panic_of};

#[test]
fn a_type_that_is_not_clone_is_named_with_its_remedies() {
    #[derive(Component, Resource, Relation, Default)]
    struct Socket;

    type Use = fn(&mut World, Entity);
    let uses: [(Use, &str, &str); 5] = [
        (|world, ship| world.insert(ship, Socket).unwrap(), "component", "#[component(transient)]"),
        (|world, _| _ = world.insert_resource(Socket), "resource", "#[resource(transient)]"),
        (|world, ship| _ = world.relate(ship, Socket, ship), "relation", "derive `Clone`"),
        (|world, _| world.send_event(Socket), "event", "register_transient"),
        (|world, _| _ = world.run(|_: Local<Socket>, _: Commands| {}), "local", "register_clone"),
    ];
    for (add, kind, remedy) in uses {
        let mut world = World::new();
        let ship = world.spawn(());
        world.register::<Socket>().unwrap();
        let before = world.snapshot().unwrap();
        add(&mut world, ship);
        let message = error_of(world.snapshot());
        assert!(message.starts_with(&format!("the {kind} `Socket`")), "{message}");
        assert!(message.contains("`Clone`") && message.contains(remedy), "{message}");
        world.restore(&before).unwrap();
        world.snapshot().unwrap();
    }
}

#[test]
fn unapplied_commands_are_refused() {
    let mut world = World::new();
    let snapshot = world.snapshot().unwrap();
    let ship = world.commands().spawn(());
    assert!(error_of(world.snapshot()).contains("`flush`"));
    assert!(error_of(world.restore(&snapshot)).contains("`flush`"));
    world.flush().unwrap();
    assert!(world.contains(ship));
}

#[test]
fn a_queued_closure_and_a_states_callback_are_refused() {
    let mut world = World::new();
    let snapshot = world.snapshot().unwrap();
    let refuses = move |world: &mut World, place: &str| {
        assert!(error_of(world.snapshot()).contains(place));
        assert!(error_of(world.restore(&snapshot)).contains(place));
        world.spawn(());
    };
    let queued = refuses.clone();
    world.commands().queue(move |world| queued(world, "a queued closure"));
    world.flush().unwrap();
    let state = world.define_state::<Harbour>();
    state.on_enter(move |world| refuses(world, "a state's callback")).register().unwrap();
    world.push_state::<Harbour>().unwrap();
    assert_eq!(world.len(), 2);
}

thread_local! {
    static CLONES_LEFT: Cell<usize> = const { Cell::new(usize::MAX) };
    static DROPS_PANIC: Cell<bool> = const { Cell::new(false) };
}

#[derive(Component, Resource, Relation, Event)]
struct Fragile(u32, Token);

impl Clone for Fragile {
    fn clone(&self) -> Self {
        CLONES_LEFT.set(CLONES_LEFT.get().checked_sub(1).expect("no more clones"));
        Self(self.0, self.1.clone())
    }
}

impl Drop for Fragile {
    fn drop(&mut self) {
        assert!(!DROPS_PANIC.get(), "a drop failed");
    }
}

/// Gives each place that can hold a value one with `number`.
fn fill(world: &mut World, ships: [Entity; 3], number: u32, census: &Census) {
    let value = || Fragile(number, census.token());
    ships.into_iter().for_each(|ship| world.insert(ship, (value(), Armour(number))).unwrap());
    world.relate(ships[0], value(), ships[1]).unwrap();
    world.insert_resource(value());
    world.send_event(value());
}

fn numbers(world: &World) -> Vec<u32> {
    let rows = world.query::<(&Fragile, &Armour)>().into_iter().flat_map(|(a, b)| [a.0, b.0]);
    rows.chain([world.resource::<Fragile>().unwrap().0]).collect()
}

#[test]
fn a_clone_that_panics_changes_nothing() {
    for clones in 0..6 {
        let (mut world, census) = (World::new(), Census::default());
        let ships = [(); 3].map(|()| world.spawn(()));
        fill(&mut world, ships, 1, &census);
        let snapshot = world.snapshot().unwrap();
        fill(&mut world, ships, 2, &census);
        CLONES_LEFT.set(clones);
        assert!(panic_of(|| world.restore(&snapshot)).contains("no more clones"));
        CLONES_LEFT.set(clones);
        assert!(panic_of(|| world.snapshot()).contains("no more clones"));
        CLONES_LEFT.set(usize::MAX);
        assert_eq!(numbers(&world), [2; 7]);
        world.restore(&snapshot).unwrap();
        assert_eq!(numbers(&world), [1; 7]);
        drop((world, snapshot));
        assert_eq!(census.alive(), 0);
    }
}

#[test]
fn a_drop_that_panics_leaves_a_restored_world() {
    let (mut world, census) = (World::new(), Census::default());
    let ships = [(); 3].map(|()| world.spawn(()));
    fill(&mut world, ships, 1, &census);
    let snapshot = world.snapshot().unwrap();
    fill(&mut world, ships, 2, &census);
    world.spawn(Fragile(3, census.token()));
    let later = world.snapshot().unwrap();
    DROPS_PANIC.set(true);
    assert_eq!(panic_of(|| world.restore(&snapshot)), "a drop failed");
    assert_eq!(panic_of(|| drop(later)), "a drop failed");
    DROPS_PANIC.set(false);
    assert_eq!((world.len(), numbers(&world)), (3, vec![1; 7]));
    drop((world, snapshot));
    assert_eq!(census.alive(), 0);
}

#[test]
fn a_snapshots_values_are_dropped_with_its_last_handle() {
    let (mut world, census) = (World::new(), Census::default());
    let ship = world.spawn(census.token());
    let snapshot = world.snapshot().unwrap();
    snapshot.get::<Token>(ship).unwrap();
    world.despawn(ship).unwrap();
    world.snapshot().unwrap();
    assert_eq!(census.alive(), 1);
    drop(snapshot);
    assert_eq!(census.alive(), 0);
}

#[test]
fn a_world_can_hold_its_own_snapshots() {
    #[derive(Resource, Clone)]
    struct Checkpoint(Snapshot);

    let mut world = World::new();
    for _ in 0..4 {
        world.spawn(());
        let snapshot = world.snapshot().unwrap();
        world.insert_resource(Checkpoint(snapshot));
    }
    for entities in (1..=4).rev() {
        let Checkpoint(snapshot) = world.resource::<Checkpoint>().unwrap().clone();
        world.restore(&snapshot).unwrap();
        assert_eq!(world.len(), entities);
    }
    assert!(!world.has_resource::<Checkpoint>());
}

#[test]
fn unusual_layouts_come_back() {
    #[derive(Component, Clone)]
    #[repr(align(256))]
    struct Aligned(u8);
    impl Drop for Aligned {
        fn drop(&mut self) {
            assert!(std::ptr::from_mut(self).is_aligned());
        }
    }
    #[derive(Component, Clone, Copy)]
    struct Huge([u8; 65_536]);
    #[derive(Component, Clone)]
    #[component(tracked)]
    struct Flag;

    let mut world = World::new();
    let ships: Vec<_> =
        (0..3).map(|n| world.spawn((Aligned(n), Huge([n; 65_536]), Flag))).collect();
    let snapshot = world.snapshot().unwrap();
    world.despawn(ships[0]).unwrap();
    world.restore(&snapshot).unwrap();
    for (ship, n) in ships.into_iter().zip(0..) {
        let (aligned, huge, _) = world.get::<(Aligned, Huge, Flag)>(ship).unwrap();
        assert_eq!((aligned.0, huge.0[65_535]), (n, n));
    }
}

#[test]
#[cfg(feature = "save")]
fn a_load_that_changes_the_range_of_ids_parts_the_world_from_its_snapshots() {
    let (index, mut save) = (EntityIndex::new(), Vec::new());
    let [_, mut second] = [(); 2].map(|()| World::with_index(&index));
    let stranger = second.spawn(());
    second.save(&mut save).unwrap();

    let mut world = World::new();
    world.spawn(());
    let before = world.snapshot().unwrap();
    world.load(&save[..]).unwrap();
    assert!(error_of(world.restore(&before)).contains("range of ids"));
    assert!(before.fork_with(|fork| fork.load(&save[..]).map(drop)).is_err());

    let after = world.snapshot().unwrap();
    world.despawn(stranger).unwrap();
    world.restore(&after).unwrap();
    assert!(world.contains(stranger) && after.world().contains(stranger));
}
