//! What a world has is written, or else named by an error or in the list of omissions.

use std::collections::BTreeMap;

use sheaf_ecs::prelude::*;
use sheaf_ecs::scene::OmissionReason;

use super::game::*;
use super::writing::update;

#[archetype]
struct Craft {
    planking: Planking,
}

#[archetype(extends(Craft))]
struct Lightship {
    cresset: Cresset,
}

fn lightship() -> Lightship {
    Lightship { planking: Planking::default(), cresset: Cresset { reach: 1.0, pulse: 1.5 } }
}

#[test]
fn membership_is_written_and_spawned() {
    let mut world = game();
    lightship().spawn(&mut world);
    let written = world.to_scene().unwrap();
    let expected = "format = 2\n\n[entity.entity_1]\n\"$archetype\" = \"Lightship\"\n\
                    Cresset = { reach = 1.0 }\nPlanking = {}\n";
    assert_eq!(written.text(), expected);

    let mut later = World::new();
    let mut level = later.spawn_scene(&written).unwrap();
    assert_eq!(later.diff(&world).unwrap().to_string(), "");
    assert_eq!(later.query::<&Craft>().count(), 1);
    assert_eq!(update(&later, &mut level), expected);

    later.reload_scene(&mut level, &scene(&expected.replace("Lightship", "Craft"))).unwrap();
    assert_eq!(later.archetypes_of(level.get("entity_1").unwrap()).unwrap(), ["Craft"]);
    let found = problems(scene("entity.a.'$archetype' = 'Crafts'").check(&later));
    assert_eq!(found[0].help(), "did you mean `Craft`?");
}

#[test]
fn membership_passes_through_a_tool_that_lacks_the_types() {
    let mut world = game();
    let ship = lightship().spawn(&mut world).entity();
    world.define_prefab("craft").with(Craft { planking: Planking::default() }).register().unwrap();
    let written = world.to_scene().unwrap();

    let schema = world.to_json_schema().unwrap();
    let mut tool = World::from_json_schema(&schema).unwrap();
    assert_eq!(tool.to_json_schema().unwrap(), schema);
    let mut level = tool.spawn_scene(&written).unwrap();
    assert_eq!(tool.diff(&world).unwrap().to_string(), "");
    tool.clone_entity_in(&mut level, ship).unwrap();
    tool.spawn_prefab_in(&mut level, "craft").unwrap();
    tool.spawn_prefab("craft", ()).unwrap();
    let edited = update(&tool, &mut level);
    assert_eq!(edited.matches("$archetype").count(), 3, "{edited}");
    world.spawn_scene(&scene(&edited)).unwrap();
    assert_eq!((world.query::<&Craft>().count(), world.query::<&Lightship>().count()), (5, 3));

    let mut save = Vec::new();
    world.save(&mut save).unwrap();
    let mut tool = World::new();
    tool.loader().keep_unknown().registered_only().load(&*save).unwrap();
    let (fresh, _) = spawned(tool.to_scene().unwrap().text());
    assert_eq!((fresh.query::<&Craft>().count(), fresh.query::<&Lightship>().count()), (5, 3));
}

#[test]
fn the_specimens_of_format_2_are_read_whole() {
    let specimen = scene(include_str!("../saves/formats/format-2.toml"));
    let mut world = World::new();
    let level = world.spawn_scene(&specimen).unwrap();
    let [skiff, light] = named(&level, ["skiff", "light"]);
    assert_eq!(world.archetypes_of(skiff).unwrap(), ["Craft"]);
    assert_eq!(world.archetypes_of(light).unwrap(), ["Craft", "Lightship"]);
    assert_eq!(world.query::<&Planking>().without::<Mooring>().count(), 2);

    let schema = include_bytes!("../saves/formats/format-2.schema.json");
    let mut tool = World::from_json_schema(schema).unwrap();
    tool.spawn_scene(&specimen).unwrap();
    assert_eq!(tool.diff(&world).unwrap().with_scene_instances().to_string(), "");
}

#[test]
fn the_schema_line_outlasts_the_entity_right_below_it() {
    for entities in ["[entity.a]\n[entity.b]\n", "entity.a = {}\nentity.b = {}\n"] {
        let (mut world, mut level) = spawned(&format!("#:schema game.json\n{entities}"));
        let [a] = named(&level, ["a"]);
        world.despawn(a).unwrap();
        let written = update(&world, &mut level);
        assert!(written.starts_with("#:schema game.json\n"), "{written}");
        assert_eq!(written.matches("#:schema").count(), 1, "{written}");
    }
}

#[test]
fn a_required_component_stays_removed() {
    let text = "#:schema game.json\n# Ships.\n\n[entity.a]\nprefab = 'base'\n";
    let (mut world, mut level) = spawned(text);
    let (mut follower, mut followed) = spawned(text);
    let [a] = named(&level, ["a"]);
    world.remove::<Mooring>(a).unwrap();
    let written = update(&world, &mut level);
    let expected =
        text.replace("json\n", "json\nformat = 2\n\n") + "\"$without\" = [\"Mooring\"]\n";
    assert_eq!(written, expected);
    assert!(!spawned(&written).0.has::<Mooring>(a));
    assert!(!spawned(world.to_scene().unwrap().text()).0.has::<Mooring>(a));

    for (text, has) in
        [(&*written, false), (&format!("{written}Piratical = {{}}"), false), (text, true)]
    {
        follower.reload_scene(&mut followed, &scene(text)).unwrap();
        assert_eq!((followed.get("a"), follower.has::<Mooring>(a)), (Some(a), has));
    }
}

#[test]
fn so_does_one_that_is_not_data_or_that_a_prefab_gives() {
    #[derive(Component, Default)]
    struct Bunting;
    #[derive(Component, Data, Clone)]
    #[component(requires(Bunting))]
    struct Halyard;

    let dressed = || {
        let mut world = game();
        let parts = (Halyard, Figurehead(1), Planking::default(), Mooring::default());
        world.define_prefab("dressed").with(parts).register().unwrap();
        world
    };
    let mut world = dressed();
    let text = "[entity.a]\nprefab = 'dressed'\n";
    let mut level = world.spawn_scene(&scene(text)).unwrap();
    let [a] = named(&level, ["a"]);
    world.remove::<(Bunting, Figurehead, Mooring)>(a).unwrap();
    let written = scene(&update(&world, &mut level));

    let mut fresh = dressed();
    let mut again = fresh.spawn_scene(&written).unwrap();
    let names: Vec<_> = fresh.components_of(a).unwrap().iter().map(|info| info.name()).collect();
    assert_eq!(names, ["Halyard", "Planking"]);
    let mut tool = World::from_json_schema(fresh.to_json_schema().unwrap()).unwrap();
    let mut opened = tool.spawn_scene(&written).unwrap();
    assert_eq!(update(&tool, &mut opened), written.text());
    fresh.reload_scene(&mut again, &scene(text)).unwrap();
    assert!(fresh.has::<(Bunting, Figurehead, Mooring)>(again.get("a").unwrap()));
}

#[test]
fn the_rest_is_listed() {
    #[derive(Component)]
    #[component(transient)]
    struct Wake;
    #[derive(Component)]
    struct Voyage;
    #[derive(Resource)]
    struct Socket;

    let mut world = game();
    world.push_state::<Voyage>().unwrap();
    world.insert_resource(Socket);
    let port = world.spawn(Figurehead(1));
    let ship = world.spawn_child(port, (Figurehead(2), Wake)).unwrap();
    Schedule::new().step(&mut world).unwrap();
    let list = |scene: Scene| -> Vec<_> {
        let all = scene.omissions().iter();
        all.map(|one| (one.reason(), one.name().to_owned(), one.count())).collect()
    };
    let whole = world.scene_writer().everything().skip_non_data().write().unwrap();
    let first = "`Figurehead` is left out 2 times, as it is not `Data`";
    assert_eq!(whole.omissions()[0].to_string(), first);
    let expected = [
        (OmissionReason::NotData, "Figurehead".into(), 2),
        (OmissionReason::NotData, "Socket".into(), 1),
        (OmissionReason::Transient, "Wake".into(), 1),
        (OmissionReason::State, "Voyage".into(), 2),
        (OmissionReason::Clock, "sheaf::Time".into(), 1),
    ];
    assert_eq!(list(whole), expected);
    let part = world.scene_writer().entities([ship]).skip_non_data().write().unwrap();
    assert_eq!(list(part)[1].0, OmissionReason::Parent);
    assert_eq!(list(spawned(LEVEL).0.to_scene().unwrap()), []);
}

#[test]
fn keys_that_would_become_one_are_an_error() {
    #[derive(Component, Data)]
    struct Grudges(BTreeMap<Entity, u32>);

    let mut world = game();
    let [a, b] = [(); 2].map(|()| world.spawn(()));
    world.spawn(Grudges([(a, 1), (b, 2)].into()));
    world.despawn(a).unwrap();
    assert!(world.to_scene().unwrap().text().contains("\"\" = 1"));
    world.despawn(b).unwrap();
    let error = world.to_scene().unwrap_err().to_string();
    assert!(error.contains("`Grudges` has several despawned entities"), "{error}");

    let twice = scene("[entity.a]\nkey = 'k'\nGrudges = { a = 1, '@k' = 2 }");
    assert!(problems(world.spawn_scene(&twice))[0].message().contains("one entity twice"));
}

#[test]
fn a_world_that_is_too_large_is_refused() {
    #[derive(Component, Data, Clone)]
    struct Logbook(String);

    let refusal = |world: &World| world.to_scene().unwrap_err().to_string();
    let mut world = World::new();
    world.spawn_batch(std::iter::repeat_n(Logbook("x".repeat(1000)), 100_000));
    assert!(refusal(&world).contains("too large: a scene holds at most 64 MiB"));
    world.spawn_batch(std::iter::repeat_n((), 950_000));
    assert!(refusal(&world).contains("at most 1048576 entities"));
}
