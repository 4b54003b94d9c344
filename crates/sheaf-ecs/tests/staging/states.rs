//! The stack of states tags, pauses and despawns entities.

use std::sync::{Arc, Mutex};

use sheaf_ecs::prelude::*;

use crate::fixtures::*;

#[derive(Component)]
struct Level;
#[derive(Component)]
struct Menu;
#[derive(Component)]
#[component(sparse, tracked, requires(Hull))]
struct Odd;

#[derive(Component)]
#[component(requires(Stateless))]
struct Camera;

fn log_callbacks<S: Tag>(world: &mut World, name: &'static str, log: &Arc<Mutex<Vec<String>>>) {
    let note = |moment: &'static str| {
        let log = log.clone();
        move |world: &mut World| {
            let owned = world.query::<Entity>().with::<S>().count();
            log.lock().unwrap().push(format!("{moment} {name} {owned}"));
            assert!(world.in_state::<S>());
            world.spawn(());
        }
    };
    let state = world.define_state::<S>().on_enter(note("enter")).on_blur(note("blur"));
    state.on_focus(note("focus")).on_exit(note("exit")).register().unwrap();
}

#[test]
fn push_calls_blur_then_enter_and_pop_calls_exit_then_focus() {
    let (mut world, log) = (World::new(), Arc::default());
    log_callbacks::<Level>(&mut world, "level", &log);
    log_callbacks::<Menu>(&mut world, "menu", &log);
    world.push_state::<Level>().unwrap();
    world.push_state::<Menu>().unwrap();
    assert_eq!(Vec::from_iter(world.states().map(|state| state.name())), ["Level", "Menu"]);
    world.pop_state().unwrap();
    let expected =
        ["enter level 0", "blur level 1", "enter menu 0", "exit menu 1", "focus level 2"];
    assert_eq!(*log.lock().unwrap(), expected);
    assert_eq!((world.len(), world.state().unwrap().name()), (3, "Level"));
}

#[test]
fn a_switch_replaces_or_restarts_the_top_state_and_leaves_the_one_below_covered() {
    let (mut world, log) = (World::new(), Arc::default());
    log_callbacks::<Level>(&mut world, "level", &log);
    log_callbacks::<Menu>(&mut world, "menu", &log);
    world.switch_state::<Level>().unwrap();
    world.push_state::<Odd>().unwrap();
    let odd = world.spawn(());
    world.switch_state::<Menu>().unwrap();
    assert!(error_of(world.switch_state::<Level>()).contains("`Level` is already on the stack"));

    let mut commands = world.commands();
    commands.switch_state::<Menu>();
    let of_the_new_menu = commands.spawn(());
    world.flush().unwrap();

    assert_eq!(Vec::from_iter(world.states().map(|state| state.name())), ["Level", "Menu"]);
    let expected = ["enter level 0", "blur level 1", "enter menu 0", "exit menu 1", "enter menu 0"];
    assert_eq!(*log.lock().unwrap(), expected);
    assert!(!world.contains(odd) && world.has::<Menu>(of_the_new_menu));
}

#[test]
fn a_callbacks_error_is_returned_once_the_change_is_complete() {
    let mut world = World::new();
    let level = world.define_state::<Level>().on_enter(|world| world.spawn_prefab("first", ()));
    let level = level.on_enter(|world| world.spawn_prefab("second", ()));
    level.on_enter(|world| _ = world.spawn(Hostile)).register().unwrap();
    assert!(error_of(world.push_state::<Level>()).contains("no prefab is named \"first\""));
    assert!(world.in_state::<Level>() && world.len() == 1);

    // A staged change fails its barrier, and so its frame. Only a refused one counts as skipped.
    world.commands().switch_state::<Level>();
    assert!(error_of(Schedule::new().step(&mut world)).contains("no prefab is named \"first\""));
    world.commands().push_state::<Level>();
    assert_eq!(world.flush().unwrap().skipped().len(), 1);
}

#[test]
fn every_way_of_spawning_gets_the_top_tag_unless_it_opts_out() {
    let mut world = World::new();
    let named = world.define_bundle::<Hull>("Ship").register().unwrap();
    let before = world.spawn(Hull(0));
    world.push_state::<Level>().unwrap();
    world.spawn(Hull(1));
    world.spawn_batch([Hull(2)]);
    world.new_entity().with(Hull(3)).build();
    world.spawn_dynamic(&mut DynamicBundle::new().with(Hull(4)));
    world.spawn_at(Entity::from_bits(1 << 32 | 99).unwrap(), Hull(5)).unwrap();
    named.spawn(&mut world, Hull(6));
    named.spawn(&mut world.commands(), Hull(7));
    let kept = [
        before,
        world.spawn((Hull(8), Stateless)),
        world.spawn(Camera),
        world.commands().spawn(Camera),
    ];
    world.flush().unwrap();
    assert_eq!(world.query::<Entity>().with::<Level>().count(), 7);

    world.pop_state().unwrap();
    assert_eq!(sorted(world.query::<Entity>()), sorted(kept));
}

#[test]
fn a_staged_entity_belongs_to_the_state_on_top_at_its_place_in_the_queue() {
    let mut world = World::new();
    let none = world.commands().spawn(Hull(0));
    world.push_state::<Level>().unwrap();
    let mut commands = world.commands();
    let level = commands.spawn(Hull(1));
    commands.push_state::<Menu>();
    let menu = commands.spawn(Hull(2));
    world.flush().unwrap();
    assert!(world.in_state::<Menu>());
    assert_eq!(names_of(&world, none), ["Hull"]);
    assert_eq!(names_of(&world, level), ["Hull", "Level"]);
    assert_eq!(names_of(&world, menu), ["Hull", "Menu"]);
}

#[test]
fn pop_despawns_staged_entities_even_if_the_state_is_pushed_again() {
    let (mut world, census) = (World::new(), Census::default());
    world.push_state::<Level>().unwrap();
    world.spawn((census.token(), Disabled));
    let mut commands = world.commands();
    let (doomed, spared) = (commands.spawn(census.token()), commands.spawn(Stateless));
    commands.insert(doomed, Hostile);
    world.pop_state().unwrap();
    world.push_state::<Level>().unwrap();
    let fresh = world.commands().spawn(census.token());

    assert_eq!(world.flush().unwrap().skipped()[0].entity(), Some(doomed));
    assert_eq!(sorted(world.query::<Entity>()), sorted([spared, fresh]));
    assert_eq!(census.alive(), 1);
}

#[test]
fn a_staged_pop_despawns_only_what_is_staged_before_it() {
    let mut world = World::new();
    world.push_state::<Level>().unwrap();
    let mut commands = world.commands();
    commands.spawn(Hull(1));
    commands.pop_state();
    commands.spawn(Hull(2));
    world.flush().unwrap();
    assert_eq!(world.query::<&Hull>().without::<Level>().single().unwrap(), &Hull(2));
    assert!(world.len() == 1 && world.state().is_none());
}

#[test]
fn a_state_can_keep_its_entities() {
    let mut world = World::new();
    world.define_state::<Level>().keep_entities().register().unwrap();
    world.push_state::<Level>().unwrap();
    let ships = [world.spawn(()), world.commands().spawn(())];
    world.pop_state().unwrap();
    world.flush().unwrap();
    assert!(ships.iter().all(|ship| world.has::<Level>(ship)));
}

#[test]
fn a_covered_state_pauses_its_entities_and_restores_only_those() {
    let mut world = World::new();
    world.define_state::<Level>().while_covered(WhileCovered::Pause).register().unwrap();
    world.push_state::<Level>().unwrap();
    let (running, by_hand, gone) = (world.spawn(()), world.spawn(Paused), world.spawn(()));
    let staged = world.commands().spawn(());
    world.push_state::<Menu>().unwrap();
    let button = world.spawn(());
    world.flush().unwrap();
    assert_eq!(world.query::<Entity>().without::<Paused>().single().unwrap(), button);
    assert_eq!(world.query::<Entity>().count(), 5);

    world.despawn(gone).unwrap();
    world.pop_state().unwrap();
    assert_eq!([running, staged, by_hand].map(|e| world.has::<Paused>(e)), [false, false, true]);
}

#[test]
fn queries_skip_a_disabled_state_unless_they_ask() {
    let mut world = World::new();
    world.define_state::<Level>().while_covered(WhileCovered::Disable).register().unwrap();
    world.push_state::<Level>().unwrap();
    world.spawn(Hull(1));
    world.push_state::<Menu>().unwrap();
    assert_eq!(world.query::<&Hull>().count(), 0);
    assert_eq!(world.query::<&Hull>().with::<Disabled>().count(), 1);
    world.pop_state().unwrap();
    assert_eq!(world.query::<&Hull>().count(), 1);
}

#[test]
fn any_tag_can_be_a_state() {
    let mut world = World::new();
    world.push_state::<Odd>().unwrap();
    let mut commands = world.commands();
    let [staged, merged] = [(); 2].map(|()| commands.spawn(()));
    commands.insert(merged, Hull(1));
    let ships = [staged, merged, world.spawn(()), world.spawn(Odd)];
    world.flush().unwrap();
    assert!(ships.iter().all(|ship| names_of(&world, *ship) == ["Hull", "Odd"]));
    assert_eq!(world.query::<Entity>().filter::<Added<Odd>>().count(), 4);
    world.pop_state().unwrap();
    assert!(world.is_empty());
}

#[test]
fn misuse_is_an_error_that_changes_nothing() {
    let mut world = World::new();
    assert_eq!(error_of(world.pop_state()), "the stack of states is empty");
    let reenter = |world: &mut World| assert!(error_of(world.pop_state()).contains("stage it"));
    world.define_state::<Level>().on_enter(reenter).register().unwrap();
    assert!(
        error_of(world.define_state::<Level>().register()).contains("`Level` is already defined")
    );
    world.push_state::<Level>().unwrap();
    assert!(error_of(world.push_state::<Level>()).contains("`Level` is already on the stack"));
    assert_eq!(world.states().len(), 1);
}

#[test]
fn states_can_change_again_after_a_callback_panics() {
    let mut world = World::new();
    world.define_state::<Level>().on_enter::<()>(|_| panic!("enter")).register().unwrap();
    assert_eq!(panic_of(|| world.push_state::<Level>()), "enter");
    world.pop_state().unwrap();
    world.push_state::<Menu>().unwrap();
    assert!(world.in_state::<Menu>());
}

#[test]
fn a_callback_that_replaces_the_world_ends_the_change_and_harms_neither_world() {
    let (mut world, shelf) = (World::new(), Arc::new(Mutex::new(World::new())));
    // In the other world, the index that `Menu` gets here belongs to a component with data.
    shelf.lock().unwrap().spawn((Hull(1), Name("keel".into()), at(0.0), Burning(1)));
    let other = shelf.clone();
    let swap = move |world: &mut World| std::mem::swap(world, &mut other.lock().unwrap());
    world.define_state::<Level>().on_blur(swap).register().unwrap();
    world.push_state::<Level>().unwrap();
    world.push_state::<Menu>().unwrap();

    assert!(world.state().is_none());
    let newcomer = world.spawn(Hostile);
    assert_eq!(names_of(&world, newcomer), ["Hostile"]);
    // Taken off the shelf, since its callback holds that.
    let mut shelved = std::mem::take(&mut *shelf.lock().unwrap());
    assert!(shelved.in_state::<Level>());
    shelved.pop_state().unwrap();
}

#[test]
fn a_state_that_replaces_a_covered_one_begins_covered_and_is_counted() {
    let mut world = World::new();
    let level = world.define_state::<Level>().on_enter(|world| _ = world.spawn(()));
    level.while_covered(WhileCovered::Pause).register().unwrap();
    world.push_state::<Menu>().unwrap();
    for (places, entries) in [(0..0, 1), (0..1, 2)] {
        world.replace_states::<Level>(places).unwrap();
        assert!(world.in_state::<Menu>() && world.has_state::<Level>());
        assert!(world.query::<Has<Paused>>().iter().eq([true]));
        assert_eq!(world.times_entered::<Level>(), entries);
    }
    assert!(world.replace_states::<Level>(9..9).is_err());
    world.pop_state().unwrap();
    assert!(world.query::<Has<Paused>>().iter().eq([false]));
}
