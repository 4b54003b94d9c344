//! What an editor does to an instance: undoing, cloning, renaming, and opening a scene on its own.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use sheaf_ecs::prelude::*;

use super::game::*;
use super::writing::{picture, update};

#[test]
fn an_undone_despawn_gives_back_the_text_though_it_was_written_meanwhile() {
    let text = "[entity.a]\n\n# It comes from the north.\n[entity.raider]\nprefab = 'base' # old\n\n\
                [entity.z]\nTrailing.target = 'raider'\n";
    let (mut world, mut level) = spawned(text);
    let [raider, mast, z] = named(&level, ["raider", "raider/mast", "z"]);
    world.despawn(raider).unwrap();
    assert_eq!(update(&world, &mut level), "[entity.a]\n\n[entity.z]\nTrailing = {}\n");
    assert_eq!(level.get("raider"), None);

    let again = world.spawn_prefab("base", ()).unwrap();
    let new_mast = world.children(again).next().unwrap();
    world.get_mut::<Trailing>(z).unwrap().target = again;
    level.map_entities(|old| match old {
        _ if old == raider => again,
        _ if old == mast => new_mast,
        _ => old,
    });
    assert_eq!((level.name(again), level.get("raider/mast")), (Some("raider"), Some(new_mast)));
    assert_eq!(update(&world, &mut level), text);
}

#[test]
fn a_change_that_is_changed_back_leaves_no_trace() {
    let (mut world, mut level) = spawned(&LEVEL.replace("reach = 80.0", "reach = 8e1"));
    let original = level.scene().text().to_owned();
    let [harbour, picket] = named(&level, ["harbour", "picket"]);
    world.remove::<Cresset>(harbour).unwrap();
    world.remove::<Mooring>(picket).unwrap();
    let tides = world.remove_resource::<Tides>().unwrap();
    let stranger = world.spawn(Piratical);
    assert_ne!(update(&world, &mut level), original);

    world.insert(harbour, Cresset { reach: 80.0, pulse: 1.5 }).unwrap();
    world.insert(picket, Mooring { x: 7.0, y: 7.0 }).unwrap();
    world.insert_resource(tides);
    world.despawn(stranger).unwrap();
    assert_eq!(update(&world, &mut level), original);
}

#[test]
fn what_one_update_added_stays_in_the_next_under_its_name() {
    let (mut world, mut level) = spawned("");
    let [first, second] = [(); 2].map(|()| world.spawn(Piratical));
    world.insert_resource(Tides { height: 1.0, turns: 0 });
    let text = update(&world, &mut level);
    assert_eq!(world.scene_writer().update(&mut level).unwrap().text(), text);
    world.despawn(first).unwrap();
    world.scene_writer().update(&mut level).unwrap();
    assert_eq!(level.name(second), Some("entity_2"));
}

#[test]
fn a_clone_keeps_its_links_to_prefabs() {
    let text = "[prefab.gun]\nMooring.x = 3\n[prefab.ship]\nextends = 'base'\nchild.bow.prefab = 'gun'\n\
                [entity.picket]\nprefab = 'ship'\nPlanking.armour = 4\nchild.mast = false\n\
                [entity.boat]\nprefab = 'gun'\nparent = 'picket'\n";
    let (mut world, mut level) = spawned(text);
    let [picket, bow] = named(&level, ["picket", "picket/bow"]);
    let copy = world.clone_entity_in(&mut level, picket).unwrap();
    assert_eq!(level.name(copy), Some("picket_1"));
    assert_eq!(world.parent(level.get("picket_1/bow").unwrap()), Some(copy));
    let gun = world.clone_entity_in(&mut level, bow).unwrap();
    let added = "\n[entity.picket_1]\nprefab = \"ship\"\nPlanking = { armour = 4 }\n\n\
                 [entity.picket_1.child]\nmast = false\n\n\
                 [entity.boat_1]\nprefab = \"gun\"\nparent = \"picket_1\"\n\n\
                 [entity.bow]\nprefab = \"gun\"\nparent = \"picket\"\n";
    assert_eq!(update(&world, &mut level), format!("{text}{added}"));

    let next = world.clone_entity_in(&mut level, copy).unwrap();
    assert_eq!(level.name(next), Some("picket_2"));
    [copy, gun, next].iter().for_each(|entity| world.despawn(entity).unwrap());
    assert_eq!(update(&world, &mut level), text);
}

#[test]
fn references_follow_a_new_name() {
    let (world, mut level) = spawned(LEVEL);
    let [harbour, picket, mast] = named(&level, ["harbour", "picket", "picket/mast"]);
    world.rename_in(&mut level, picket, "scout").unwrap();
    world.rename_in(&mut level, harbour, "picket").unwrap();
    assert_eq!(named(&level, ["scout", "picket", "scout/mast"]), [picket, harbour, mast]);
    assert_eq!(level.get("harbour"), None);
    let expected = LEVEL.replace("picket", "scout").replace("harbour", "picket");
    assert_eq!(update(&world, &mut level), expected);
    assert_eq!(named(&level, ["scout", "picket", "scout/mast"]), [picket, harbour, mast]);

    world.rename_in(&mut level, harbour, "").unwrap();
    world.rename_in(&mut level, picket, "picket").unwrap();
    assert_eq!(update(&world, &mut level), LEVEL);
}

#[test]
fn a_name_changes_wherever_toml_can_spell_it() {
    let text = "prefab.p.Trailing.target = \"old\" # guard\n\
                entity.old.child.kid.Trailing.target = \"./kid\"\nentity.old.key = \"k\"\n\
                entity.b.Sundries = { crew = [\"old/kid\"], label = \"old\" }\n\
                [entity.c.Convoys.old]\ngap = 1\n";
    let (world, mut level) = spawned(text);
    let [old, kid] = named(&level, ["old", "old/kid"]);
    world.rename_in(&mut level, kid, "tot").unwrap();
    world.rename_in(&mut level, old, "new").unwrap();
    let expected = text.replace("old", "new").replace("kid", "tot");
    assert_eq!(update(&world, &mut level), expected.replace("label = \"new", "label = \"old"));
}

#[test]
fn a_name_that_cannot_be_written_is_refused() {
    let (mut world, mut level) = spawned(LEVEL);
    let [picket, mast, skerry] = named(&level, ["picket", "picket/mast", "schäre"]);
    for (entity, name, problem) in [
        (picket, "harbour", "another entity"),
        (picket, "@home", "cannot be called"),
        (picket, "a/b", "cannot be called"),
        (mast, "pole", "from a prefab"),
    ] {
        let error = world.rename_in(&mut level, entity, name).unwrap_err();
        assert!(error.to_string().contains(problem), "{error}");
    }
    assert_eq!(update(&world, &mut level), LEVEL);

    // The name of a despawned entity is free, also for one that is not in the scene yet.
    world.despawn(skerry).unwrap();
    let stranger = world.spawn(Piratical);
    world.rename_in(&mut level, stranger, "schäre").unwrap();
    let text = world.scene_writer().update(&mut level).unwrap();
    assert!(text.text().ends_with("[entity.\"schäre\"]\nPiratical = {}\n"), "{text}");
}

#[test]
fn a_reference_by_key_outlasts_the_key() {
    let (mut world, mut level) = spawned("entity.a.key = 'k'\nentity.b.Trailing.target = '@k'\n");
    world.set_key(level.get("a").unwrap(), "other").unwrap();
    let (fresh, again) = spawned(&update(&world, &mut level));
    let [a, b] = named(&again, ["a", "b"]);
    assert_eq!(fresh.get::<Trailing>(b).unwrap().target, a);
}

#[test]
fn a_stand_in_is_never_written() {
    let text = "[entity.a]\nTrailing = { target = \"@player\" }\n";
    let mut world = game();
    let mut level = world.spawn_scene_with_stand_ins(&scene(text)).unwrap();
    let [a] = named(&level, ["a"]);
    let player = world.find("player").unwrap();
    assert_eq!(level.stand_ins(), [player]);
    assert!(world.rename_in(&mut level, player, "p").is_err());

    world.get_mut::<Trailing>(a).unwrap().target = a;
    for _ in 0..2 {
        let written = world.scene_writer().everything().entities([player]).update(&mut level);
        let written = written.unwrap();
        assert_eq!(written.text(), text.replace("@player", "a"));
        world.reload_scene(&mut level, &written).unwrap();
    }
    world.despawn_scene(level).unwrap();
    assert!(world.is_empty());
    let broken = scene(&format!("{text}Nonsense = 1"));
    assert!(world.spawn_scene_with_stand_ins(&broken).is_err() && world.is_empty());
}

#[test]
fn the_games_own_entity_is_only_written_on_request() {
    let mut world = game();
    let player = world.spawn(Piratical);
    world.set_key(player, "player").unwrap();
    let mut level = world.spawn_scene(&scene("entity.a.Trailing.target = '@player'")).unwrap();
    world.remove::<Trailing>(level.get("a").unwrap()).unwrap();
    update(&world, &mut level);
    assert!(!update(&world, &mut level).contains("player"));
    assert_eq!(level.scene().omissions()[0].name(), "player");
    let written = world.scene_writer().entities([player]).update(&mut level).unwrap();
    assert!(written.text().contains("[entity.player]"));
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 150,
        rng_seed: RngSeed::Fixed(9),
        failure_persistence: None,
        ..Default::default()
    })]

    #[test]
    fn the_file_spawns_as_the_edited_world_under_the_same_names(
        steps in prop::collection::vec((0..10u8, 0..40usize, 0..40usize), 1..14),
    ) {
        // A `Cresset` cannot be cloned.
        let level = LEVEL.replace("Cresset.reach", "Planking.mass");
        let text = format!("{level}[entity.dock.child.crane]\nprefab = 'corvette'\nConvoys = '@home'\n");
        let (mut world, mut level) = spawned(&text);
        for (step, a, b) in steps {
            let all: Vec<_> = world.query::<Entity>().iter().collect();
            let Some(last) = all.len().checked_sub(1) else { break };
            let name = ["picket", "harbour", "crane", "entity_1", "picket_1", ""][b % 6];
            let [a, b] = [a, b].map(|position| all[position % (last + 1)]);
            match step {
                0 => _ = world.despawn(a),
                1 | 2 => _ = world.clone_entity_in(&mut level, a),
                3 | 4 => _ = world.rename_in(&mut level, a, name),
                5 => _ = world.relate(a, ChildOf, b),
                6 => _ = world.spawn(Trailing { target: b }),
                7 => _ = world.spawn_prefab_in(&mut level, "corvette").unwrap(),
                8 => _ = world.remove::<Mooring>(a),
                _ => _ = update(&world, &mut level),
            }
        }
        let text = update(&world, &mut level);
        let (fresh, again) = spawned(&text);
        prop_assert_eq!(picture(&fresh, &again), picture(&world, &level), "{}", text);
        prop_assert_eq!(update(&world, &mut level), text);
    }
}
