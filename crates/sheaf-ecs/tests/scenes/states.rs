//! An instance keeps its state, and what covering that state adds is not written.

use sheaf_ecs::prelude::*;
use sheaf_ecs::scene::SceneInstance;

use super::game::*;

#[derive(Component, Data, Clone)]
#[component(requires(Piratical = Piratical))]
struct Cruise;
#[derive(Component, Data, Clone)]
struct Chart;

const SHIP: &str = "[entity.ship]\nCresset = { reach = 1.0 }\n";

/// A world whose level is under a menu.
fn covered(cover: WhileCovered, text: &str) -> (World, SceneInstance) {
    let mut world = game();
    world.define_state::<Cruise>().while_covered(cover).register().unwrap();
    world.push_state::<Cruise>().unwrap();
    let level = world.spawn_scene(&scene(text)).unwrap();
    world.push_state::<Chart>().unwrap();
    (world, level)
}

#[test]
fn what_a_state_adds_is_not_written() {
    let text = format!("{SHIP}[entity.hulk]\nDisabled = {{}}\nPaused = {{}}\n");
    for cover in [WhileCovered::Run, WhileCovered::Pause, WhileCovered::Disable] {
        let (world, mut level) = covered(cover, &text);
        let written = world.scene_writer().update(&mut level).unwrap();
        assert_eq!((written.text(), written.omissions()), (&*text, &[][..]));

        let mut save = Vec::new();
        world.save(&mut save).unwrap();
        let mut tool = World::new();
        tool.loader().keep_unknown().registered_only().load(&*save).unwrap();
        for whole in [world.to_scene().unwrap(), tool.to_scene().unwrap()] {
            let counts =
                ["Disabled", "Paused", "Cruise"].map(|tag| whole.text().matches(tag).count());
            assert_eq!(counts, [1, 1, 0], "{whole}");
        }
    }
}

#[test]
fn what_the_game_paused_itself_is_written() {
    let (mut world, mut level) = covered(WhileCovered::Disable, SHIP);
    world.insert(level.get("ship").unwrap(), Paused).unwrap();
    let written = world.scene_writer().update(&mut level).unwrap();
    assert_eq!(written.text(), format!("{SHIP}\"sheaf::Paused\" = {{}}\n"));
}

#[test]
fn additions_join_the_instances_state() {
    let (mut world, mut level) = covered(WhileCovered::Disable, SHIP);
    world.reload_scene(&mut level, &scene(&format!("{SHIP}[entity.port]\n"))).unwrap();
    let [port] = named(&level, ["port"]);
    world.spawn_prefab_in(&mut level, "base").unwrap();
    world.clone_entity_in(&mut level, port).unwrap();
    assert_eq!(world.query::<Entity>().with::<(Cruise, Disabled)>().count(), 5);
    world.pop_state().unwrap();
    assert_eq!(world.query::<Entity>().count(), 5);
    world.pop_state().unwrap();
    assert!(world.is_empty());

    // The level is over, so a reload brings none of it into the menu.
    world.push_state::<Chart>().unwrap();
    world.reload_scene(&mut level, &scene(&format!("{SHIP}[entity.buoy]\n"))).unwrap();
    assert!(world.is_empty());
}

#[test]
fn an_instance_from_before_any_state_adds_to_none() {
    let (mut world, mut level) = spawned(SHIP);
    world.push_state::<Chart>().unwrap();
    world.reload_scene(&mut level, &scene(&format!("{SHIP}[entity.port]\n"))).unwrap();
    world.pop_state().unwrap();
    assert_eq!(world.len(), 2);
}

#[test]
fn a_reload_under_a_menu_can_disable_and_enable() {
    let text = |name: &str| {
        format!("entity.a.key = 'a'\nentity.b.key = 'b'\nentity.{name}.Disabled = {{}}")
    };
    let (mut world, mut level) = covered(WhileCovered::Disable, &text("a"));
    let both = named(&level, ["a", "b"]);
    world.reload_scene(&mut level, &scene(&text("b"))).unwrap();
    assert_eq!(both.map(|entity| world.has::<Disabled>(entity)), [true, true]);
    world.pop_state().unwrap();
    assert_eq!(both.map(|entity| world.has::<Disabled>(entity)), [false, true]);
}
