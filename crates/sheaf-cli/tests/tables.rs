//! `sheaf export` and `sheaf import`, as a user would run them.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use sheaf_ecs::prelude::*;

const LEVEL: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples/scenes/level.toml");

#[derive(Component, Data, Clone, Debug, PartialEq)]
struct Purse {
    coins: u64,
    share: f32,
}

#[derive(Component, Data, Clone, Debug, PartialEq)]
#[component(sparse)]
enum Errand {
    Visit(Entity),
    Say(String),
}

#[derive(Relation, Data, Clone)]
struct Owes(u8);

#[derive(Resource, Data, Clone)]
struct Day(u32);

#[archetype]
struct Trader {
    purse: Purse,
}

/// A new folder with the save `market.sheaf` in it, and the world of that.
fn market(test: &str) -> (PathBuf, World) {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(test);
    _ = fs::remove_dir_all(&folder);
    fs::create_dir_all(&folder).unwrap();
    let mut world = World::new();
    let gone = [(); 3].map(|()| world.spawn(()));
    gone.into_iter().for_each(|entity| world.despawn(entity).unwrap());
    let bank = world.spawn((Errand::Say("=1+1".into()), Disabled));
    let trader =
        world.spawn((Trader { purse: Purse { coins: 5, share: 0.1 } }, Errand::Visit(bank)));
    world.relate(trader, ChildOf, bank).unwrap();
    world.relate(trader, Owes(3), bank).unwrap();
    world.set_key(trader, "trader").unwrap();
    world.insert_resource(Day(7));
    world.save_to_path(folder.join("market.sheaf")).unwrap();
    (folder, world)
}

/// The exit status, and standard output followed by standard error.
fn sheaf(folder: &Path, line: &str) -> (i32, String) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_sheaf"));
    let output = command.current_dir(folder).args(line.split(' ')).output().unwrap();
    (
        output.status.code().unwrap(),
        String::from_utf8([output.stdout, output.stderr].concat()).unwrap(),
    )
}

#[track_caller]
fn succeed(folder: &Path, line: &str) -> String {
    let (status, text) = sheaf(folder, line);
    assert_eq!(status, 0, "{text}");
    text
}

fn load(path: PathBuf) -> World {
    let mut world = World::new();
    world.load_from_path(path).unwrap();
    world
}

fn entities(folder: &Path, file: &str) -> serde_json::Value {
    let dump: serde_json::Value =
        serde_json::from_str(&succeed(folder, &format!("dump {file}"))).unwrap();
    dump["entities"].clone()
}

#[test]
fn every_format_comes_back_as_a_save_that_the_game_loads() {
    let (folder, world) = market("formats");
    let trader = world.find("trader").unwrap();
    assert_eq!(succeed(&folder, "export market.sheaf --output out"), "out/entities.parquet\n");
    for format in ["parquet", "arrow", "csv", "jsonl"] {
        if format != "parquet" {
            succeed(&folder, &format!("export market.sheaf -o out --format {format}"));
        }
        let said = succeed(&folder, &format!("import out/entities.{format} -o {format}.sheaf"));
        assert_eq!(said, format!("{format}.sheaf: 2 rows imported\n"));
        assert_eq!(
            entities(&folder, &format!("{format}.sheaf")),
            entities(&folder, "market.sheaf")
        );
        let copy = load(folder.join(format!("{format}.sheaf")));
        assert_eq!(copy.get::<Purse>(trader).unwrap(), &Purse { coins: 5, share: 0.1 });
        assert_eq!(copy.query::<Entity>().filter::<Exactly<Trader>>().count(), 1);

        succeed(
            &folder,
            &format!("import out/entities.{format} --update market.sheaf -o same.{format}"),
        );
        succeed(&folder, &format!("diff market.sheaf same.{format}"));
    }
}

#[test]
fn a_sheet_edits_a_save_or_adds_to_it() {
    let (folder, world) = market("edits");
    let trader = world.find("trader").unwrap();
    fs::write(folder.join("sheet.csv"), "entity;Purse.share;note\r\ntrader;0,5;up\r\n").unwrap();
    succeed(&folder, "import sheet.csv --ignore note --update market.sheaf -o edited.sheaf");
    let edited = load(folder.join("edited.sheaf"));
    assert_eq!(edited.get::<Purse>(trader).unwrap(), &Purse { coins: 5, share: 0.5 });
    assert_eq!(edited.resource::<Day>().unwrap().0, 7);

    succeed(&folder, "import sheet.csv --ignore note --into market.sheaf -o more.sheaf");
    assert_eq!(load(folder.join("more.sheaf")).query::<&Purse>().count(), 2);

    let bank = world.parent(trader).unwrap();
    fs::write(folder.join("twin.csv"), format!("entity,ChildOf\n{trader},{bank}\n")).unwrap();
    assert_eq!(sheaf(&folder, "import twin.csv --into market.sheaf -o twin.sheaf").0, 1);
    succeed(&folder, "import twin.csv --into market.sheaf --keep-references -o twin.sheaf");
    assert_eq!(load(folder.join("twin.sheaf")).children(bank).count(), 2);
}

#[test]
fn a_table_with_no_types_says_which_it_was_given() {
    let (folder, _) = market("guesses");
    fs::write(folder.join("birds.csv"), "entity,Spot.x,Spot.y,ChildOf\na,1.5,2,\nb,3,4,a\n")
        .unwrap();
    let said = succeed(&folder, "import birds.csv -o birds.sheaf");
    assert!(said.contains("Spot(x: f64, y: i64)"), "{said}");
    let birds = entities(&folder, "birds.sheaf");
    assert_eq!(birds[1]["components"]["Spot"], serde_json::json!({ "x": 3.0, "y": 4 }));
    assert_eq!(birds[1]["parent"], birds[0]["id"]);
}

#[test]
fn a_scene_is_exported_with_its_names_and_a_query_narrows_it() {
    let (folder, _) = market("scene");
    let export = |arguments: &[&str]| {
        let mut command = Command::new(env!("CARGO_BIN_EXE_sheaf"));
        let status = command.current_dir(&folder).args(["export", LEVEL]).args(arguments).output();
        assert!(status.as_ref().unwrap().status.success(), "{status:?}");
    };
    export(&["-o", "all"]);
    succeed(&folder, "import all/entities.parquet -o level.sheaf");
    let escorted = succeed(&folder, "query level.sheaf Escorts(@picket,@flagship),Hull --count");
    assert_ne!(escorted, "0\n");

    export(&["-o", "some", "-f", "csv", "--query", "Hull"]);
    let table = fs::read_to_string(folder.join("some/entities.csv")).unwrap();
    assert!(table.starts_with("\u{feff}entity,Hull.armour,Hull.mass\n"), "{table}");
    assert_eq!(format!("{}\n", table.lines().count() - 1), escorted);
}

#[test]
fn a_failure_writes_nothing_and_replaces_nothing() {
    let (folder, _) = market("failures");
    succeed(&folder, "export market.sheaf -o out -f csv");
    let table = fs::read_to_string(folder.join("out/entities.csv")).unwrap();
    fs::write(folder.join("out/entities.csv"), "Purse.coins\n1\nmany\n").unwrap();
    fs::create_dir(folder.join("other")).unwrap();
    fs::write(folder.join("other/schema.json"), "mine").unwrap();
    fs::write(folder.join("clean.csv"), table).unwrap();
    let save = fs::read(folder.join("market.sheaf")).unwrap();

    for (line, status, cause) in [
        (
            "import out/entities.csv -o new.sheaf",
            1,
            "out/entities.csv: row 3, column `Purse.coins`: `many`",
        ),
        ("import market.sheaf -o new.sheaf", 1, "is a save"),
        ("import absent.csv -o new.sheaf", 2, "cannot read `absent.csv`"),
        ("import clean.csv --update market.sheaf -o market.sheaf", 2, "it exists already"),
        ("export market.sheaf -o out -f csv", 2, "it exists already"),
        ("export market.sheaf -o other", 2, "it exists already"),
        ("export market.sheaf -o new -q Prse", 2, "did you mean `Purse`?"),
    ] {
        let (found, said) = sheaf(&folder, line);
        assert!(found == status && said.contains(cause), "{line}: {found}, {said}");
    }
    assert!(!folder.join("new.sheaf").exists() && !folder.join("new").exists());
    assert_eq!(fs::read(folder.join("market.sheaf")).unwrap(), save);
    assert_eq!(
        fs::read_to_string(folder.join("out/entities.csv")).unwrap(),
        "Purse.coins\n1\nmany\n"
    );
    assert_eq!(folder.join("other").read_dir().unwrap().count(), 1);
}
