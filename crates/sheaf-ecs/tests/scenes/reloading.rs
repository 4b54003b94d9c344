//! A changed file updates its instance in place.

use sheaf_ecs::Error;
use sheaf_ecs::prelude::*;
use sheaf_ecs::scene::SceneInstance;

use super::game::*;

fn reload(world: &mut World, level: &mut SceneInstance, from: &str, to: &str) {
    assert!(level.scene().text().contains(from));
    let new = scene(&level.scene().text().replace(from, to));
    world.reload_scene(level, &new).unwrap();
}

#[test]
fn only_the_fields_that_changed_are_written() {
    let (mut world, mut level) = spawned(LEVEL);
    let [picket] = named(&level, ["picket"]);
    *world.get_mut::<Planking>(picket).unwrap() = Planking { armour: 1, mass: 2.0, cache: 9 };
    world.resource_mut::<Tides>().unwrap().turns = 4;
    reload(&mut world, &mut level, "armour = 30", "armour = 40");
    reload(&mut world, &mut level, "height = 2", "height = 3");
    assert_eq!(level.get("picket"), Some(picket));
    assert_eq!(
        *world.get::<Planking>(picket).unwrap(),
        Planking { armour: 40, mass: 2.0, cache: 9 }
    );
    assert_eq!(*world.resource::<Tides>().unwrap(), Tides { height: 3.0, turns: 4 });
    assert_eq!(world.prefab("corvette").unwrap().get::<Planking>().unwrap().armour, 40);
}

#[test]
fn entities_components_links_and_keys_come_and_go() {
    let (mut world, mut level) = spawned(
        "resource.Tides = {}\n[entity]\nold = {}\nb = { key = 'y' }\n\
         a = { parent = 'old', key = 'x', Piratical = {}, Convoys = ['old', 'b'] }",
    );
    let [old, a, b] = named(&level, ["old", "a", "b"]);
    world.insert(a, Figurehead(1)).unwrap();
    let text = "[entity]\nnew = {}\nb = { key = 'x' }\n\
                a = { parent = 'new', key = 'y', Cresset = {}, Convoys = ['new', 'b'] }";
    world.reload_scene(&mut level, &scene(text)).unwrap();
    let [new] = named(&level, ["new"]);
    assert!(!world.contains(old) && world.parent(a) == Some(new) && !world.has_resource::<Tides>());
    assert!(world.has::<(Cresset, Figurehead)>(a) && !world.has::<Piratical>(a));
    assert!(world.targets::<Convoys>(a).eq([new, b]));
    assert_eq!((world.find("x"), world.find("y")), (Some(b), Some(a)));
}

#[test]
fn links_that_both_files_have_stay_as_the_game_left_them() {
    let (mut world, mut level) =
        spawned("entity = { a.Convoys = ['b', 'c', 'd'], b = {}, c = {}, d = {}, e = {} }");
    let [a, b, c, d, e] = named(&level, ["a", "b", "c", "d", "e"]);
    world.relation_mut::<Convoys>(a, b).unwrap().gap = 9.0;
    world.unrelate::<Convoys>(a, c).unwrap();
    reload(&mut world, &mut level, "['b', 'c', 'd']", "['d', 'e', 'c', 'b']");
    assert_eq!(world.relation::<Convoys>(a, b).unwrap().gap, 9.0);
    assert_eq!(world.targets::<Convoys>(a).collect::<Vec<_>>(), [d, e, b]);
}

#[test]
fn only_the_fields_of_a_payload_that_changed_are_written() {
    #[derive(Relation, Data, Clone, Debug, PartialEq)]
    struct Tether {
        length: u32,
        wear: u32,
    }

    let mut world = game();
    world.register_relation::<Tether>().unwrap();
    let text = "entity = { a.Tether.b = { length = 1, wear = 0 }, b = {} }";
    let mut level = world.spawn_scene(&scene(text)).unwrap();
    let [a, b] = named(&level, ["a", "b"]);
    world.relation_mut::<Tether>(a, b).unwrap().wear = 7;
    reload(&mut world, &mut level, "length = 1", "length = 2");
    assert_eq!(*world.relation::<Tether>(a, b).unwrap(), Tether { length: 2, wear: 7 });

    world.unrelate::<Tether>(a, b).unwrap();
    reload(&mut world, &mut level, "length = 2", "length = 3");
    assert_eq!(*world.relation::<Tether>(a, b).unwrap(), Tether { length: 3, wear: 0 });
}

#[test]
fn children_follow_the_files_order_and_a_tree_can_turn_over() {
    let (mut world, mut level) = spawned("entity = { p = {}, a.parent = 'p', b.parent = 'p' }");
    let [p, a, b] = named(&level, ["p", "a", "b"]);
    reload(&mut world, &mut level, "p = {}", "p.children = 'b'");
    assert!(world.children(p).eq([b, a]));
    world
        .reload_scene(&mut level, &scene("entity = { p.parent = 'a', a.parent = 'b', b = {} }"))
        .unwrap();
    assert!(world.ancestors(p).eq([a, b]));
}

#[test]
fn what_the_game_despawned_stays_so() {
    let (mut world, mut level) = spawned(LEVEL);
    world.despawn(level.get("picket").unwrap()).unwrap();
    reload(&mut world, &mut level, "Piratical = {}", "Cresset = {}\nchild.flag = {}");
    assert_eq!(world.len(), 2);
}

#[test]
fn a_prefab_that_the_file_drops_is_unknown_to_it() {
    let (mut world, mut level) = spawned("prefab.p = {}\nentity.a.prefab = 'p'");
    let found = problems(world.reload_scene(&mut level, &scene("entity.a.prefab = 'p'")));
    assert_eq!(found[0].message(), "unknown prefab `p`");
}

#[test]
fn a_cycle_with_the_games_own_links_is_refused() {
    let (mut world, mut level) = spawned("entity = { a = {}, b = {} }");
    let [a, b] = named(&level, ["a", "b"]);
    world.relate(a, ChildOf, b).unwrap();
    let before = world.checksum().unwrap();
    let found = problems(
        world.reload_scene(&mut level, &scene("[entity]\na = {}\nb.parent = 'a'\nc = {}")),
    );
    assert!(found[0].message().contains("cycle") && found[0].line() == 3);
    assert_eq!(world.checksum().unwrap(), before);
}

#[test]
fn a_broken_edit_is_reported_once_and_leaves_the_instance_running() {
    let path = std::env::temp_dir().join(format!("sheaf-scene-{}.toml", std::process::id()));
    scene(LEVEL).save_to_path(&path).unwrap();
    let mut world = game();
    let mut level = world.spawn_scene(&Scene::from_path(&path).unwrap()).unwrap();
    let before = world.checksum().unwrap();
    assert!(!world.refresh_scene(&mut level).unwrap());
    std::fs::write(&path, LEVEL.replace("80.0", "-8.0")).unwrap();
    assert_eq!(problems(world.refresh_scene(&mut level))[0].line(), 14);
    assert!(!world.refresh_scene(&mut level).unwrap() && world.checksum().unwrap() == before);
    std::fs::write(&path, LEVEL.replace("80.0", "81.0")).unwrap();
    assert!(world.refresh_scene(&mut level).unwrap());
    assert_eq!(world.get::<Cresset>(level.get("harbour").unwrap()).unwrap().reach, 81.0);
    std::fs::remove_file(&path).unwrap();
    assert!(world.refresh_scene(&mut level).is_err() && !world.refresh_scene(&mut level).unwrap());
}

#[test]
fn a_reload_spawns_again_what_a_load_has_gone_back_before() {
    let (mut world, mut level) = spawned("[entity.quay]");
    let mut earlier = Vec::new();
    world.save(&mut earlier).unwrap();
    reload(&mut world, &mut level, "[entity.quay]", "[entity.quay]\n[entity.buoy]");
    world.load(&*earlier).unwrap();

    // The next id is the one that the buoy had.
    let boats = "[entity.skiff]\n[entity.tug]\nparent = 'skiff'\n[entity.buoy]";
    reload(&mut world, &mut level, "[entity.buoy]", boats);
    let all @ [_, _, skiff, tug] = named(&level, ["quay", "buoy", "skiff", "tug"]);
    assert!(world.len() == 4 && all.iter().all(|entity| world.contains(*entity)));
    assert_eq!(world.parent(tug), Some(skiff));
}

#[test]
fn an_instance_outlasts_a_restore_but_no_other_world_takes_it() {
    let text = "entity.quay.Planking.armour = 1";
    let ((mut world, mut level), (mut other, _)) = (spawned(text), spawned(text));
    let snapshot = world.snapshot().unwrap();
    world.restore(&snapshot).unwrap();
    reload(&mut world, &mut level, "1", "2");
    assert_eq!(world.get::<Planking>(level.get("quay").unwrap()).unwrap().armour, 2);

    let before = other.checksum().unwrap();
    let errors = [
        other.reload_scene(&mut level, &scene("")).err(),
        other.refresh_scene(&mut level).err(),
        other.spawn_prefab_in(&mut level, "base").err(),
        other.scene_writer().update(&mut level).err(),
        other.despawn_scene(level).err(),
    ];
    assert!(
        errors.iter().all(|error| matches!(error, Some(Error::NotItsWorld { .. }))),
        "{errors:?}"
    );
    assert_eq!(other.checksum().unwrap(), before);
}
