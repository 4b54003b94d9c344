//! The schema file is current, bad files get clear errors, and the program heeds its flags.

use std::process::Command;
use std::{env, fs};

use sheaf_arena::Input;
use sheaf_ecs::prelude::*;

use crate::*;

fn assert_fails<T>(result: sheaf_arena::Result<T>, words: &[&str]) {
    let error = result.err().expect("it should fail").to_string();
    assert!(words.iter().all(|word| error.contains(word)), "{error}");
}

fn edited_level(old: &str, new: &str) -> sheaf_arena::Result<Game> {
    let text = Game::default_level()?.text().replacen(old, new, 1);
    Game::new(Scene::from_bytes("edited.toml", text)?)
}

#[test]
fn the_schema_file_is_current_and_accepts_the_level() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/assets/arena.schema.json");
    let mut world = World::new();
    world.register_all().unwrap();
    let schema = world.to_json_schema().unwrap();
    if env::var_os("UPDATE_SCHEMA").is_some() {
        fs::write(path, &schema).unwrap();
    }
    assert!(fs::read_to_string(path).unwrap() == schema, "run again with UPDATE_SCHEMA=1");
    Game::default_level().unwrap().check(&World::from_json_schema(&schema).unwrap()).unwrap();
}

#[test]
fn a_bad_level_is_refused_before_the_game_starts() {
    assert_fails(edited_level("thrust", "thurst"), &["edited.toml:", "did you mean `thrust`"]);
    assert_fails(edited_level("radius = 15", "radius = 99"), &["edited.toml:", "32"]);
    assert_fails(edited_level("Player = {}", ""), &["has 0 players"]);
    assert_fails(edited_level("fires = \"shell\"", "fires = \"shel\""), &["prefab `shel`"]);
    assert_fails(edited_level("[\"tank\",", "[\"tonk\","), &["prefab `tonk`"]);
}

#[test]
fn a_bad_recording_is_refused_by_line() {
    let file = scratch("bad.input");
    assert_fails(Input::read(&file), &["cannot read", "bad.input"]);
    fs::write(&file, "1 start\n\n5 up jump\n").unwrap();
    assert_fails(Input::read(&file), &["bad.input:3", "unknown button `jump`", "fire-left"]);
    fs::write(&file, "-1 up\n").unwrap();
    assert_fails(Input::read(&file), &["bad.input:1", "number of steps"]);
}

#[test]
fn a_bad_save_is_refused_and_the_game_stays_as_it_was() {
    let (mut game, file) = (new_game(), scratch("bad.sheaf"));
    hold(&mut game, 60, &[Button::Start, Button::FireUp]);
    let before = checksum(&game);
    assert_fails(game.load(&file), &["bad.sheaf"]);
    assert_fails(game.save(&file.join("nowhere")), &["nowhere"]);

    fs::write(&file, "some text that is no save").unwrap();
    assert_fails(game.load(&file), &["save"]);
    game.save(&file).unwrap();
    fs::write(&file, &fs::read(&file).unwrap()[..500]).unwrap();
    assert_fails(game.load(&file), &["save"]);
    World::new().save_to_path(&file).unwrap();
    assert_fails(game.load(&file), &["bad.sheaf", "some other program"]);

    assert_eq!(checksum(&game), before);
    hold(&mut game, 1, &[]);
}

#[test]
fn the_program_reports_a_missing_level_and_fails() {
    let mut program = Command::new(env!("CARGO_BIN_EXE_arena"));
    let output = program.arg("--level").arg(scratch("missing.toml")).output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert!(String::from_utf8(output.stderr).unwrap().contains("missing.toml"));
}

/// With no display the game ends as it opens its window, after the inspector has started.
#[cfg(target_os = "linux")]
#[test]
fn the_program_starts_the_inspector_only_behind_its_flag() {
    for flags in [&[][..], &["--inspect"]] {
        let mut program = Command::new(env!("CARGO_BIN_EXE_arena"));
        let output = program.args(flags).env_remove("DISPLAY").output().unwrap();
        let said = String::from_utf8(output.stderr).unwrap();
        assert_eq!(said.contains("http://127.0.0.1:"), !flags.is_empty(), "{said}");
        assert!(said.contains("`--headless`"), "{said}");
    }
}
