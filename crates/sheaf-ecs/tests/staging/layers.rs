//! Overlays and nested states leave the state below them running.

use std::sync::{Arc, Mutex};

use sheaf_ecs::prelude::*;

use crate::fixtures::*;

macro_rules! tags {
    ($($name:ident)*) => {$(
        #[derive(Component, Clone)]
        struct $name;
    )*};
}

tags!(Title Level Combat Explore Menu Chat Console);

#[derive(Clone, Default)]
struct Log(Arc<Mutex<Vec<String>>>);

impl Log {
    /// Starts a definition whose callbacks note themselves. On entering, it spawns one entity.
    fn define<'w, S: Tag>(
        &self,
        world: &'w mut World,
        name: &'static str,
    ) -> sheaf_ecs::StateBuilder<'w> {
        let note = |moment: &'static str| {
            let log = self.clone();
            move |_: &mut World| log.0.lock().unwrap().push(format!("{moment} {name}"))
        };
        let state = world.define_state::<S>().on_enter(|world| _ = world.spawn(()));
        state
            .on_enter(note("enter"))
            .on_blur(note("blur"))
            .on_focus(note("focus"))
            .on_exit(note("exit"))
    }

    fn take(&self) -> String {
        std::mem::take(&mut *self.0.lock().unwrap()).join(", ")
    }
}

/// A world in its level.
fn game() -> (World, Log) {
    let mut world = World::new();
    let log = Log::default();
    log.define::<Level>(&mut world, "level").while_covered(WhileCovered::Pause).register().unwrap();
    log.define::<Combat>(&mut world, "combat").within::<Level>().register().unwrap();
    log.define::<Explore>(&mut world, "explore").within::<Level>().register().unwrap();
    log.define::<Chat>(&mut world, "chat").overlay().register().unwrap();
    log.define::<Console>(&mut world, "console").overlay().register().unwrap();
    world.push_state::<Level>().unwrap();
    log.take();
    (world, log)
}

fn stack(world: &World) -> String {
    Vec::from_iter(world.states().map(|state| state.name())).join(" ")
}

/// The components of each entity.
fn entities(world: &World) -> Vec<String> {
    let names = |entity| names_of(world, entity).join(" ").replace("sheaf::", "");
    sorted(world.query::<Entity>().into_iter().map(names))
}

#[test]
fn the_state_under_an_overlay_runs_and_owns_its_spawns() {
    let (mut world, log) = game();
    world.push_state::<Chat>().unwrap();
    assert!(world.in_state::<Level>() && world.in_state::<Chat>());
    world.spawn(Hostile);
    let line = world.commands().spawn(Chat);
    world.commands().spawn_child(line, ());
    world.flush().unwrap();
    assert_eq!(entities(&world), ["Chat", "Chat", "Chat", "Hostile Level", "Level"]);

    world.pop_state().unwrap();
    assert_eq!(entities(&world), ["Hostile Level", "Level"]);
    assert_eq!(log.take(), "enter chat, exit chat");
}

#[test]
fn a_switch_passes_under_the_overlays_and_an_overlay_replaces_only_an_overlay() {
    let (mut world, log) = game();
    world.switch_state::<Chat>().unwrap();
    world.switch_state::<Title>().unwrap();
    assert_eq!(stack(&world), "Title Chat");
    world.switch_state::<Console>().unwrap();
    assert_eq!(stack(&world), "Title Console");
    assert_eq!(log.take(), "enter chat, exit level, exit chat, enter console");
    assert_eq!(entities(&world), ["Console"]);
}

#[test]
fn a_nested_state_owns_the_spawns_while_its_parent_runs_on() {
    let (mut world, log) = game();
    world.push_state::<Combat>().unwrap();
    world.spawn(Hostile);
    assert!(world.in_state::<Level>() && world.in_state::<Combat>());
    assert_eq!(entities(&world), ["Combat", "Combat Hostile", "Level"]);

    world.switch_state::<Explore>().unwrap();
    assert_eq!(entities(&world), ["Explore", "Level"]);
    world.switch_state::<Title>().unwrap();
    assert!(world.is_empty() && stack(&world) == "Title");
    assert_eq!(log.take(), "enter combat, exit combat, enter explore, exit explore, exit level");
}

#[test]
fn a_plain_state_covers_all_that_runs_below_it() {
    let (mut world, log) = game();
    world.push_state::<Chat>().unwrap();
    world.push_state::<Combat>().unwrap();
    assert_eq!(stack(&world), "Level Combat Chat");
    log.take();

    world.push_state::<Menu>().unwrap();
    assert!(!world.in_state::<Level>() && !world.in_state::<Chat>() && world.has_state::<Level>());
    assert_eq!(entities(&world), ["Chat", "Combat Paused", "Level Paused"]);
    world.pop_state().unwrap();
    assert_eq!(entities(&world), ["Chat", "Combat", "Level"]);
    let expected = "blur chat, blur combat, blur level, focus level, focus combat, focus chat";
    assert_eq!(log.take(), expected);
}

#[test]
fn a_state_can_end_from_the_middle_of_the_stack_with_those_within_it() {
    let (mut world, log) = game();
    world.push_state::<Combat>().unwrap();
    world.push_state::<Menu>().unwrap();
    log.take();
    world.commands().end_state::<Level>();
    assert!(world.flush().unwrap().is_empty());
    assert!(world.is_empty() && stack(&world) == "Menu");
    assert_eq!(log.take(), "exit combat, exit level");
    assert!(error_of(world.end_state::<Level>()).contains("`Level` is not on the stack"));
}

#[test]
fn entities_that_outlive_a_covered_state_resume() {
    let mut world = World::new();
    let level = world.define_state::<Level>().while_covered(WhileCovered::Disable);
    level.keep_entities().register().unwrap();
    world.push_state::<Level>().unwrap();
    world.spawn(());
    world.push_state::<Menu>().unwrap();
    world.end_state::<Level>().unwrap();
    assert_eq!(entities(&world), ["Level"]);
}

#[test]
fn a_nested_state_begins_only_where_its_parent_runs() {
    let (mut world, log) = game();
    world.push_state::<Menu>().unwrap();
    let message = error_of(world.push_state::<Combat>());
    assert!(message.contains("`Combat` lies within `Level`, which is not running"), "{message}");
    world.switch_state::<Combat>().unwrap();
    assert_eq!(stack(&world), "Level Combat");
    assert_eq!(log.take(), "blur level, focus level, enter combat");
    assert_eq!(entities(&world), ["Combat", "Level"]);

    world.define_state::<Title>().within::<Menu>().register().unwrap();
    let cycle = world.define_state::<Menu>().within::<Title>().register();
    assert!(error_of(cycle).contains("`Menu` would lie within itself"));
}

#[test]
fn conditions_ask_whether_a_state_runs_or_is_on_the_stack() {
    let (mut world, log) = game();
    let note = |text: &'static str| {
        let log = log.clone();
        move || log.0.lock().unwrap().push(text.into())
    };
    let mut schedule = Schedule::new();
    schedule.add(Phase::FixedUpdate, note("play").run_if(in_state::<Level>()));
    schedule.add(Phase::FixedUpdate, note("draw").run_if(has_state::<Level>()));
    let mut step = |world: &mut World| {
        log.take();
        schedule.step(world).unwrap();
        log.take()
    };
    world.push_state::<Chat>().unwrap();
    assert_eq!(step(&mut world), "play, draw");
    world.push_state::<Menu>().unwrap();
    assert_eq!(step(&mut world), "draw");
    world.end_state::<Level>().unwrap();
    assert_eq!(step(&mut world), "");
}

#[test]
fn an_overlays_callback_that_panics_leaves_spawns_to_the_state_below() {
    let (mut world, _) = game();
    let menu = world.define_state::<Menu>().overlay();
    menu.on_enter::<()>(|_| panic!("enter")).register().unwrap();
    assert_eq!(panic_of(|| world.push_state::<Menu>()), "enter");
    let ship = world.spawn(());
    assert_eq!(names_of(&world, ship), ["Level"]);
}
