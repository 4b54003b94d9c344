//! The exported JSON Schema accepts what the reader accepts, and still finds mistakes.

use std::fs;
use std::process::Command;

use sheaf_ecs::prelude::*;

use super::game::*;
use super::validator;

#[derive(Component, Data, Clone)]
#[data(alias = "Pennant")]
struct Ensign {
    #[data(alias = "colour")]
    hue: Hue,
    #[data(range = 0.0..)]
    hoist: f32,
    größe: u8,
}

#[derive(Data, Clone)]
enum Hue {
    #[data(alias = "Gules")]
    Red,
    #[data(alias = "Parted")]
    Split { ratio: f64 },
}

/// Its name is a keyword in another case.
#[derive(Component, Data, Clone)]
#[component(name = "Key")]
struct Latchkey(u8);

#[derive(Component, Data, Clone)]
struct Locker<T: Data + Clone>(T);

#[derive(Relation, Data, Clone)]
#[data(alias = "Shadows")]
struct Pursues;

#[derive(Resource, Data, Clone)]
#[data(alias = "Glass")]
struct Barometer(f64);

#[archetype]
struct Flagship {
    ensign: Ensign,
}

/// Each is the table of an entity.
const GOOD: &[&str] = &[
    "Pennant = { colour = 'Gules' }",
    "ENSIGN = { HUE = 'red', 'GRÖßE' = 3.0 }",
    "pennant.Colour = { parted = { RATIO = nan } }",
    "Ensign = { hue = { Red = {} }, hoist = inf }",
    "Ensign = [{ Gules = true }, 1, 0x2]",
    "Ensign.hue = 'Split'\nMooring = [-inf, +nan]",
    "Disabled = {}\nPaused = true\nStateless = []",
    "'sheaf::Disabled' = {}\n'sheaf::Paused' = {}\nstateless = {}",
    "Key = 3\nkey = 'k'",
    "KEY = 3\nPrefab = 'base'\nREMOVE = 'planking'\nChild.mast = false",
    "'Locker<(u8, bool)>' = [1, true]",
    "'LOCKER<(U8, BOOL)>' = { 0 = [1, true] }",
    "Shadows = 'b'\nconvoys = { b = { GAP = inf } }",
    "ChildOf = 'b'",
    "Parent = ['b']",
    "Sundries = { big = '+7', huge = '-3', corners = [inf, nan], wait = 0.5, duty = {} }",
    "Sundries = { label = { Some = 'None' }, duties = ['IDLE', { wait = -inf }] }",
    "'$archetype' = 'flagship'\n'$WITHOUT' = ['Mooring']",
];

const BAD: &[&str] = &[
    "Ensigns = {}",
    "Ensign.hew = 'Red'",
    "pennant.colour = 'Blue'",
    "ENSIGN.HOIST = -1",
    "Ensign.hue = { Split = { ratio = 'half' } }",
    "Cresset.reach = inf",
    "Planking.armour = nan",
    "Key = 'k'",
    "key = 3",
    "Disabled = 1",
    "Sundries.big = '-1'",
    "'$tags' = {}",
];

/// The schema of a world that has not used the library's tags, and scenes with their verdicts.
fn cases() -> (String, Vec<(String, bool)>) {
    let mut world = World::new();
    world.register::<(Planking, Cresset, Trailing, Piratical, Sundries)>().unwrap();
    world.register::<(Flagship, Latchkey, Locker<(u8, bool)>)>().unwrap();
    world.register_relation::<Convoys>().unwrap();
    world.register_relation::<Hauls>().unwrap();
    world.register_relation::<Pursues>().unwrap();
    world.register_resource::<Tides>().unwrap();
    world.register_resource::<Barometer>().unwrap();
    world.define_prefab("base").with(Planking::default()).child("mast", ()).register().unwrap();
    let schema = world.to_json_schema().unwrap();

    let whole =
        [LEVEL, include_str!("sundries.toml"), "Format = 2\n[RESOURCE]\nglass = inf\n[Entity.a]"];
    let mut cases = Vec::from_iter(whole.map(|text| (text.to_owned(), true)));
    for (tables, is_good) in [(GOOD, true), (BAD, false)] {
        let text = |table| (format!("[entity.b]\n[entity.a]\n{table}"), is_good);
        cases.extend(tables.iter().map(text));
    }
    cases.extend(["format = 3", "[entities]", "resource.Gas = 1"].map(|text| (text.into(), false)));
    let tool = World::from_json_schema(&schema).unwrap();
    for (text, is_good) in &cases {
        let checked = scene(text).check(&tool);
        assert_eq!(checked.is_ok(), *is_good, "{text}\n{checked:?}");
    }
    (schema, cases)
}

#[test]
fn the_schema_and_the_reader_agree() {
    let (schema, cases) = cases();
    let schema = serde_json::from_str(&schema).unwrap();
    for (text, is_good) in cases {
        assert_eq!(validator::accepts(&schema, &text), is_good, "{text}");
    }
}

#[test]
#[ignore = "needs the program `taplo`; `.ci/taplo.sh` installs it and runs this"]
fn taplo_and_the_reader_agree() {
    let (schema, cases) = cases();
    let folder = super::refreshing::folder("taplo");
    fs::write(folder.join("game.json"), schema).unwrap();
    for (text, is_good) in cases {
        scene(&text).with_schema("game.json").unwrap().save_to_path(folder.join("a.toml")).unwrap();
        let mut taplo = Command::new("taplo");
        let output = taplo.args(["check", "--no-auto-config", "a.toml"]).current_dir(&folder);
        let output = output.output().unwrap();
        let said = String::from_utf8_lossy(&output.stderr);
        assert_eq!(output.status.success(), is_good, "{text}\n{said}");
    }
}
