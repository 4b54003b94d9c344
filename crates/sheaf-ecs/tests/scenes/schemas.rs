//! A schema file stands in for the game's code.

use sheaf_ecs::prelude::*;

use super::game::*;

fn stand_in() -> World {
    World::from_json_schema(game().to_json_schema().unwrap()).unwrap()
}

#[test]
fn a_world_from_the_schema_spawns_what_the_game_does() {
    let (mut tool, (real, _)) = (stand_in(), spawned(LEVEL));
    tool.spawn_scene(&scene(LEVEL)).unwrap();
    assert!(tool.component_named("Cresset").unwrap().is_runtime());
    assert_eq!(tool.diff(&real).unwrap().to_string(), "");
    assert_eq!(tool.to_scene().unwrap().text(), real.to_scene().unwrap().text());
}

#[test]
fn it_finds_the_same_problems() {
    let text = "[entity.a]\nFigurehead = 1\nCresset.reach = 900\nHauls = 'a'\nprefab = 'bsae'";
    assert_eq!(problems(scene(text).check(&stand_in())), problems(scene(text).check(&game())));
    let empty = World::from_json_schema(World::new().to_json_schema().unwrap()).unwrap();
    assert!(problems(scene("entity.a.Cresset = {}").check(&empty))[0].help().contains("export"));
}

#[test]
fn it_edits_resources_links_and_prefabs_by_name() {
    let mut tool = stand_in();
    let mut level = tool.spawn_scene(&scene(LEVEL)).unwrap();
    let [picket, skerry] = named(&level, ["picket", "schäre"]);
    tool.set_resource_value("Tides", "height", 3.5).unwrap();
    tool.set_relation_value(picket, "Convoys", skerry, "gap", 2.5).unwrap();
    let expected = LEVEL.replace("height = 2", "height = 3.5").replace("gap = 2", "gap = 2.5");
    assert_eq!(tool.scene_writer().everything().update(&mut level).unwrap().text(), expected);
    let ship = tool.spawn_prefab("base", ()).unwrap();
    assert_eq!(tool.sources_named(ship, "Hauls").unwrap().len(), 1);
}

#[test]
fn the_export_has_docs_ranges_and_defaults_and_survives_a_round_trip() {
    let file = game().to_json_schema().unwrap();
    for part in
        [r#""description": "How far it shines.""#, r#""maximum": 500.0"#, r#""default": 1.5"#]
    {
        assert!(file.contains(part), "{part}");
    }
    assert_eq!(stand_in().to_json_schema().unwrap(), file);
}

#[test]
fn another_json_file_is_refused() {
    for text in ["", "[]", r#"{ "x-sheaf": { "format": 0 } }"#, r#"{ "x-sheaf": { "format": 1 } }"#]
    {
        assert!(
            World::from_json_schema(text)
                .unwrap_err()
                .to_string()
                .contains("World::to_json_schema")
        );
    }
}
