//! Every mistake is reported, with its place and a remedy.

use sheaf_ecs::prelude::*;
use sheaf_ecs::scene::SceneInstance;

use super::game::*;

fn load(text: &str) -> sheaf_ecs::Result<SceneInstance> {
    game().spawn_scene(&Scene::from_bytes("level.toml", text)?)
}

#[test]
fn all_problems_are_reported_at_once_and_nothing_is_spawned() {
    let text = r#"resource.Tides.turns = 1
[prefab.fine]
[prefab.a]
extends = "b"
[prefab.b]
extends = "a"
[entity."é"]
Cresste = {}
Figurehead = 1
Cresset = { raech = 1, pulse = "fast" }
Planking.armour = 101
Trailing.target = "harbor"
parent = "harbour"
[entity.harbour]
parent = "é"
prefab = "bsae"
"#;
    let mut world = game();
    let before = world.checksum().unwrap();
    let found = problems(world.spawn_scene(&scene(text)));
    let found: Vec<_> =
        found.iter().map(|one| (one.line(), one.column(), one.message(), one.help())).collect();
    let expected = [
        (6, 11, "prefabs form a cycle: a -> b -> a", "a prefab cannot extend"),
        (8, 1, "unknown component `Cresste`", "did you mean `Cresset`?"),
        (9, 1, "`Figurehead` is not `Data`, so a scene cannot hold it", "add `#[derive(Data)]`"),
        (10, 13, "unknown field `raech` in `Cresset`", "did you mean `reach`?"),
        (10, 32, "expected a number, found the string \"fast\"", "write one such as"),
        (11, 19, "101 is out of range for `armour`", "give a number from 0 to 100"),
        (12, 19, "no entity is called `harbor`", "did you mean `harbour`?"),
        (15, 10, "`parent` forms a cycle: é -> harbour -> é", "remove one"),
        (16, 10, "unknown prefab `bsae`", "did you mean `base`?"),
    ];
    assert_eq!(found.len(), expected.len(), "{found:#?}");
    for (found, (line, column, message, help)) in found.iter().zip(expected) {
        assert_eq!((found.0, found.1, found.2), (line, column, message));
        assert!(found.3.starts_with(help), "{found:?}");
    }
    assert!(world.checksum().unwrap() == before && world.prefab("fine").is_none());
}

#[test]
fn an_error_shows_its_source_line() {
    let error = load("[entity.a]\nCresset = { raech = 1 }").unwrap_err().to_string();
    let parts = [
        "error: unknown field",
        "--> level.toml:2:13",
        "2 | Cresset = { raech = 1 }",
        "^^^^^",
        "= help: did you",
    ];
    assert!(parts.iter().all(|part| error.contains(part)), "{error}");
    let long = format!("entity.a = {{ key = '{}', Nope = 1 }}", "é".repeat(5000));
    let error = load(&long).unwrap_err().to_string();
    assert!(error.contains("level.toml:1:5024\n") && error.len() < 1000, "{error}");
}

#[test]
fn nothing_is_ignored() {
    for (text, message) in [
        ("[entities.a]", "unknown section `entities`"),
        ("[[entity]]", "expected a table"),
        ("entity.a.parent = ''", "name is empty"),
        ("entity.a = 3", "expected a table"),
        ("entity.'@a' = {}", "cannot be called"),
        ("entity.a.Tides = {}", "unknown component `Tides`"),
        ("resource.Cresset = {}", "unknown resource `Cresset`"),
        ("entity.a = { Cresset = {}, cresset = {} }", "`Cresset` is given twice"),
        ("entity.a.Cresset = { pulse = 1, period = 2 }", "`pulse` is given twice"),
        ("entity.a.Cresset.reach = nan", "out of range"),
        ("entity.a.Cresset.pulse = 1e99", "does not fit"),
        ("entity.a.Planking.armour = 1.5", "expected a whole number"),
        ("entity.a.Planking.cache = 1", "is not data"),
        ("entity.a.Piratical = false", "expected `Piratical`"),
        ("entity.a.Sundries.duty = 'Sial'", "unknown variant `Sial`"),
        ("entity.a.Sundries.corners = [1]", "expected `[f64; 2]`"),
        ("entity.a.Sundries.crew = ['a', 'a']", "twice"),
        ("entity.a.Sundries.knot = 1", "expected"),
        ("entity.a.Sundries.wait = 2020-01-01", "found a date"),
        ("entity.a.extends = 'base'", "only a prefab has `extends`"),
        ("entity.a.remove = 'Cresset'", "there is no `Cresset` to remove"),
        ("entity.a.child.b = false", "there is no child `b`"),
        ("entity.a.Hauls = 'a'", "`Hauls` forms a cycle"),
        ("entity = { a.parent = ['b', 'c'], b = {}, c = {} }", "is exclusive"),
        ("entity = { a.key = 'k', b.key = 'k' }", "has the key \"k\" too"),
        ("entity = { a.children = 'b', b = {} }", "not a child of `a`"),
        ("entity = { a.prefab = 'base', 'a/mast' = {} }", "names both"),
        ("prefab.p.key = 'k'", "cannot have a key"),
        ("prefab.p.Trailing.target = './x'", "no entity is called `./x`"),
        ("prefab.p.child.c.prefab = 'p'", "prefabs form a cycle"),
    ] {
        let found = problems(load(text));
        assert!(matches!(&*found, [only] if only.message().contains(message)), "{text}: {found:?}");
    }
}

#[test]
fn a_character_that_only_looks_right_is_named() {
    for (text, help) in [
        ("[entity.a]\rkey = 'k'", "carriage return"),
        ("[entity.a]\nkey\u{a0}= 'k'", "no-break"),
        ("[entity.a]\nkey = “k”", "curly"),
    ] {
        assert!(problems(load(text))[0].help().contains(help), "{text:?}");
    }
}

#[test]
fn names_that_differ_only_in_case_must_be_written_exactly() {
    let mut world = game();
    let pair = Schema::record("Ph").field::<u8>("kb").field::<u8>("kB");
    world.define_components([pair, Schema::record("PH")]).unwrap();
    for text in ["entity.a.ph = {}", "entity.a.Ph.KB = 1"] {
        assert!(problems(scene(text).check(&world))[0].message().contains("could be"));
    }
    scene("entity.a = { Ph.kB = 1, PH = {} }").check(&world).unwrap();
}

#[test]
fn keys_that_begin_with_a_dollar_are_reserved() {
    let mut world = game();
    let id = world.define_component(Schema::record("$tags")).unwrap();
    let text = r#"entity.a."$tags" = {}"#;
    assert!(problems(scene(text).check(&world))[0].message().contains("is reserved"));
    let entity = world.spawn(());
    world.add_ids(entity, &[id]).unwrap();
    let written = world.scene_writer().entities([entity]).write();
    assert!(written.unwrap_err().to_string().contains("is reserved"));
}

#[test]
fn size_nesting_and_expansion_have_limits() {
    let message = |text: &str| problems(load(text))[0].message().to_owned();
    assert!(message(&" ".repeat((64 << 20) + 1)).contains("larger than 64 MiB"));
    assert!(
        message(&format!("a = {}{}", "[".repeat(70), "]".repeat(70))).contains("more than 64 deep")
    );
    assert!(message(&format!("a = {}", "[".repeat(100_000))).contains("recurs"));
    let dotted = format!("{{ {}a = ", "a.".repeat(75));
    assert!(message(&format!("a = {}1{}", dotted.repeat(75), "}".repeat(75))).contains("deep"));
    let level = |n: usize| {
        format!("prefab.p{}.child = {{ a.prefab = 'p{n}', b.prefab = 'p{n}' }}\n", n + 1)
    };
    let doubling = (0..40).map(level).collect::<String>() + "prefab.p0 = {}";
    assert!(message(&doubling).contains("more than 1048576 entities"));
}
