//! Files as people save them give the same world, and are written back in their own style.

use sheaf_ecs::prelude::*;

use super::game::*;

/// Encodes a text.
type Style = fn(&str) -> Vec<u8>;

const STYLES: [Style; 5] = [
    |text| text.into(),
    |text| format!("\u{feff}{text}").into(),
    |text| text.replace('\n', "\r\n").into(),
    |text| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_be_bytes).collect(),
    |text| {
        let text = format!("\u{feff}{}", text.replace('\n', "\r\n"));
        text.encode_utf16().flat_map(u16::to_le_bytes).collect()
    },
];

#[test]
fn encodings_and_line_endings_are_read_and_kept() {
    let text = format!("{LEVEL}label = \"\"\"two\nlines\"\"\"\n");
    let clean = spawned(&text).0.checksum().unwrap();
    for style in STYLES {
        let mut world = game();
        let mut level =
            world.spawn_scene(&Scene::from_bytes("level", style(&text)).unwrap()).unwrap();
        assert_eq!(world.checksum().unwrap(), clean);
        assert_eq!(
            world.scene_writer().everything().update(&mut level).unwrap().as_bytes(),
            style(&text)
        );
        world.get_mut::<Cresset>(level.get("harbour").unwrap()).unwrap().reach = 9.5;
        let edited = world.scene_writer().update(&mut level).unwrap();
        assert_eq!(edited.as_bytes(), style(&text.replace("80.0", "9.5")));
    }
}

#[test]
fn spellings_of_one_scene_give_one_world() {
    let clean = spawned("[entity.a]\nprefab = \"base\"\nCresset = { reach = 1.0, pulse = 2.0 }").0;
    for text in [
        "[entity.a]\nprefab = 'base'\n[entity.a.Cresset]\nreach = 1\nperiod = 2",
        "entity = { a = { Cresset = [1, 2], prefab = ['base'] } }",
        "[Entity.a]\nPrefab = 'base'\ncresset.REACH = 1e0\ncresset.Pulse = 0x2",
    ] {
        assert_eq!(spawned(text).0.checksum().unwrap(), clean.checksum().unwrap(), "{text}");
    }
}

#[test]
fn another_encoding_is_refused_where_it_shows() {
    let found = problems(Scene::from_bytes("level", *b"[entity.a]\nkey = 'caf\xe9'"));
    assert_eq!(
        (found[0].line(), found[0].column(), found[0].message()),
        (2, 11, "the file is not UTF-8 text")
    );
}

#[test]
fn the_schema_line_leads_to_the_same_file_from_another_folder() {
    let folder = super::refreshing::folder("schema-line");
    let schema = folder.join("types/game.json");
    let first = folder.join("levels/a.toml");
    for name in ["types", "levels/deep/er"] {
        std::fs::create_dir_all(folder.join(name)).unwrap();
    }
    std::fs::write(&schema, "").unwrap();
    scene(LEVEL).with_schema("../types/game.json").unwrap().save_to_path(&first).unwrap();
    let level = Scene::from_path(&first).unwrap();
    for (name, line) in [
        ("levels/b.toml", "../types/game.json"),
        ("levels/deep/er/b.toml", "../../../types/game.json"),
        ("types/b.toml", "game.json"),
    ] {
        let path = folder.join(name);
        level.save_to_path(&path).unwrap();
        let copy = Scene::from_path(&path).unwrap();
        assert_eq!(copy.text(), format!("#:schema {line}\n\n{LEVEL}"));
        assert!(copy.schema_path().unwrap().exists());
    }
    let remote = level.with_schema("https://example.com/game.json").unwrap();
    remote.save_to_path(folder.join("b.toml")).unwrap();
    assert_eq!(Scene::from_path(folder.join("b.toml")).unwrap().text(), remote.text());
}
