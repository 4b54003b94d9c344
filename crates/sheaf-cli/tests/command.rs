//! Runs the `sheaf` command as a user would.

use std::io::Read;
use std::process::{Command, Stdio};
use std::time::Duration;

use serde_json::{Value as Json, json};
use sheaf_ecs::prelude::*;

const LEVEL: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples/scenes/level.toml");
const SCHEMA: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples/scenes/game.schema.json");

#[derive(Component, Data, Clone)]
struct Purse {
    coins: u64,
    share: f32,
}

#[derive(Relation, Data, Clone)]
struct Owes(u8);

#[derive(Resource, Data, Clone)]
struct Day(u32);

/// The exit status, standard output and standard error.
fn sheaf(arguments: &[&str]) -> (i32, String, String) {
    let output = Command::new(env!("CARGO_BIN_EXE_sheaf")).args(arguments).output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    (output.status.code().unwrap(), text(output.stdout), text(output.stderr))
}

fn dump(arguments: &[&str]) -> Json {
    let (status, out, errors) = sheaf(&[&["dump"], arguments].concat());
    assert_eq!((status, &*errors), (0, ""));
    serde_json::from_str(&out).unwrap()
}

fn file(name: &str, contents: impl AsRef<[u8]>) -> String {
    let path = format!("{}/{name}", env!("CARGO_TARGET_TMPDIR"));
    std::fs::write(&path, contents).unwrap();
    path
}

fn market(coins: u64) -> World {
    let mut world = World::new();
    let bank = world.spawn(());
    let trader = world.spawn_child(bank, Purse { coins, share: 0.1 }).unwrap();
    world.relate(trader, Owes(3), bank).unwrap();
    world.set_key(bank, "bank").unwrap();
    world.insert_resource(Day(7));
    world
}

fn saved(world: &World) -> Vec<u8> {
    let mut bytes = Vec::new();
    world.save(&mut bytes).unwrap();
    bytes
}

#[test]
fn the_shipped_level_is_valid() {
    let expected = (0, format!("{LEVEL}: ok, 6 entities\n"), String::new());
    assert_eq!(sheaf(&["check", LEVEL, "--schema", SCHEMA]), expected);
    assert_eq!(sheaf(&["check", LEVEL]), expected);
}

#[test]
fn check_locates_every_error_and_goes_on_to_the_next_file() {
    let bad = file("bad.toml", "[entity.a]\nBeacon = { raech = 1 }\nparent = 'nobody'\n");
    let (status, out, errors) = sheaf(&["check", &bad, LEVEL, "--schema", SCHEMA]);
    assert!(status == 1 && out.contains("level.toml: ok"));
    for part in ["bad.toml:2:12", "did you mean `reach`?", "bad.toml:3:10", "2 errors"] {
        assert!(errors.contains(part), "{errors}");
    }
}

#[test]
fn check_says_which_keys_a_scene_expects() {
    let visitor = file("visitor.toml", "entity.a.Follow.target = '@player'");
    let (status, out, notes) = sheaf(&["check", &visitor, "-s", SCHEMA]);
    assert!(status == 0 && out.ends_with("1 entity\n") && notes.contains("\"player\""));
    assert_eq!(
        dump(&[&visitor, "-s", SCHEMA])["entities"][0]["components"]["Follow"]["target"],
        "@player"
    );
}

#[test]
fn dump_resolves_a_scene_from_the_schema_alone() {
    let level = dump(&[LEVEL, "--schema", SCHEMA]);
    let picket = json!({
        "id": "3v1",
        "name": "picket",
        "parent": "harbour",
        "components": { "Hull": { "armour": 30, "mass": 950.0 }, "Position": { "x": 20.0, "y": 6.5 } },
        "relations": { "Escorts": [{ "target": "flagship", "value": { "distance": 15.0 } }] },
    });
    assert_eq!(level["entities"][3], picket);
    assert_eq!(
        level["entities"][0]["components"]["Beacon"],
        json!({ "reach": 80.0, "pulse_seconds": 1.5 })
    );
    assert_eq!(
        level["entities"][2]["components"]["Turret"],
        json!({ "damage": 9, "mount": "flagship" })
    );
    assert_eq!(level["resources"], json!({ "Weather": { "wind": 12.5, "sky": "Overcast" } }));
}

#[test]
fn dump_needs_no_schema_for_a_save() {
    let trader = json!({
        "id": "1v1",
        "parent": "0v1",
        "components": { "Purse": { "coins": u64::MAX, "share": 0.1 } },
        "relations": { "Owes": [{ "target": "0v1", "value": 3 }] },
    });
    let bank = json!({ "id": "0v1", "key": "bank", "components": {} });
    let expected = json!({ "entities": [bank, trader], "resources": { "Day": 7 } });
    assert_eq!(dump(&[&file("market.sheaf", saved(&market(u64::MAX)))]), expected);
}

#[test]
fn a_store_is_read_like_a_save_and_left_as_it_is() {
    let path = file("market.store", "");
    std::fs::remove_file(&path).unwrap();
    let store = sheaf_ecs::Store::open(&path, &mut market(5)).unwrap();
    assert_eq!(sheaf(&["dump", &path]).0, 2, "it is in use");
    store.close().unwrap();
    let (before, save) = (std::fs::read(&path).unwrap(), file("five.sheaf", saved(&market(5))));
    assert_eq!(dump(&[&path]), dump(&[&save]));
    assert_eq!(sheaf(&["diff", &path, &save]).0, 0);
    assert!(std::fs::read(&path).unwrap() == before);
}

#[test]
fn diff_lists_the_places_and_says_so_in_its_status() {
    let (poor, rich) =
        (file("poor.sheaf", saved(&market(1))), file("rich.sheaf", saved(&market(2))));
    assert_eq!(sheaf(&["diff", &poor, &poor]), (0, String::new(), String::new()));
    let line = "entity 1v1, component `Purse.coins`: 1 != 2\n".to_owned();
    assert_eq!(sheaf(&["diff", &poor, &rich]), (1, line, String::new()));
}

#[test]
fn query_follows_links_and_compares_fields_without_the_games_types() {
    let save = file("queried.sheaf", saved(&market(5)));
    let printed = |arguments: &[&str]| {
        let (status, out, errors) = sheaf(&[&["query"], arguments].concat());
        assert_eq!((status, &*errors), (0, ""));
        Vec::from_iter(out.lines().map(|line| serde_json::from_str::<Json>(line).unwrap()))
    };
    let debts = "Purse.share == 0.1, Owes($this, $to) > 2, ChildOf+($this, @bank)";
    assert_eq!(printed(&[&save, debts]), [json!({ "this": "1v1", "to": "0v1" })]);
    assert_eq!(printed(&[&save, "Purse.coins > 5"]), [] as [Json; 0]);
    assert_eq!(printed(&[&save, "$a != $b", "--count"]), [json!(2)]);
    assert_eq!(printed(&[&save, debts, "--entities"]), [dump(&[&save])["entities"][1].clone()]);

    let escorts = "Escorts($escort, $ship).distance < 20, ChildOf($ship, @harbour)";
    assert_eq!(printed(&[LEVEL, escorts]), [json!({ "escort": "picket", "ship": "flagship" })]);
    assert_eq!(printed(&[LEVEL, "Hostile", "--entities"])[0].get("key"), None);

    for (arguments, cause) in [
        (&["Purse.cons > 1"][..], "^^^^\n  = help: did you mean `coins`?"),
        (&["Wallet"], "help: `sheaf dump` shows"),
        (&["$a != $b", "--work-limit", "1"], "raise `--work-limit`"),
    ] {
        let (status, out, errors) = sheaf(&[&["query", &save], arguments].concat());
        assert!(status == 2 && out.is_empty() && errors.contains(cause), "{errors}");
    }
}

#[test]
fn failures_name_their_cause_on_standard_error() {
    let cut = file("cut.sheaf", &saved(&market(1))[..40]);
    let (plain, json) = (file("plain.toml", "[entity.a]"), file("other.json", "{}"));
    let cases: [(&[&str], _, _); 7] = [
        (&["dump", "missing.toml"], 2, "cannot read `missing.toml`"),
        (&["dump", &plain], 2, "--schema"),
        (&["check", &plain, "--schema", &json], 2, "other.json: cannot use the schema file"),
        (&["check", &cut], 1, "cut.sheaf"),
        (&["diff", &cut, &cut], 2, "cut.sheaf"),
        (&["diff", &plain, &plain], 2, "is not a save"),
        (&["frobnicate"], 2, "Usage"),
    ];
    for (arguments, expected, cause) in cases {
        let (status, out, errors) = sheaf(arguments);
        assert!(
            status == expected && out.is_empty() && errors.contains(cause),
            "{arguments:?}: {errors}"
        );
    }
    assert!(sheaf(&["--help"]).1.contains("dump"));
}

#[test]
fn a_closed_pipe_ends_the_output_quietly() {
    let mut world = World::new();
    world.spawn_batch((0..5000).map(|coins| Purse { coins, share: 0.0 })).count();
    let mut command = Command::new(env!("CARGO_BIN_EXE_sheaf"));
    command.args(["dump", &file("crowd.sheaf", saved(&world))]);
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    child.stdout.take().unwrap().read_exact(&mut [0; 16]).unwrap();
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success() && output.stderr.is_empty());
}

#[test]
fn dump_keeps_apart_values_that_plain_json_would_merge() {
    #[derive(Resource, Data, Clone)]
    struct Odd {
        options: [Option<Option<u8>>; 3],
        times: [Duration; 2],
    }
    let mut world = World::new();
    let times = [Duration::from_millis(100), Duration::new(9_007_199_254, 1)];
    world.insert_resource(Odd { options: [None, Some(None), Some(Some(1))], times });
    let odd = json!({ "options": [null, [null], 1], "times": [0.1, "9007199254.000000001"] });
    assert_eq!(dump(&[&file("odd.sheaf", saved(&world))])["resources"]["Odd"], odd);
}

#[test]
fn inspect_refuses_an_output_that_it_could_not_write_or_that_is_another_file() {
    let save = file("inspected.sheaf", saved(&market(1)));
    let other = file("other.sheaf", saved(&market(2)));
    let nowhere = format!("{save}.d/new.sheaf");
    for (input, output, cause) in [
        (&*save, &*other, "it exists already"),
        (LEVEL, &save, "it exists already"),
        (&save, env!("CARGO_TARGET_TMPDIR"), "it exists already"),
        (&save, &nowhere, "its folder does not exist"),
    ] {
        let (status, url, errors) = sheaf(&["inspect", input, "--output", output]);
        assert!(status == 2 && url.is_empty() && errors.contains(cause), "{errors}");
    }
}
