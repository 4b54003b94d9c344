//! A file that is not TOML reports each mistake once.

use proptest::prelude::*;
use proptest::sample::select;
use sheaf_ecs::prelude::*;

use super::game::*;

fn places(text: &str) -> Vec<(usize, usize)> {
    problems(text.parse::<Scene>()).iter().map(|one| (one.line(), one.column())).collect()
}

fn lines(text: &str) -> Vec<usize> {
    places(text).into_iter().map(|(line, _)| line).collect()
}

#[test]
fn every_mistake_of_one_table_is_reported() {
    let text = r#"[entity.a]
key = home
Cresset = { reach 1 }
Mooring = { x = 1.e, y = two }
Sundries.label = "open
Trailing = { target = "a"
Piratical = {}
Piratical = {}
Planking.armour = 99999999999999999999
Hauls = ["a",, "b"]
parent
"#;
    assert_eq!(lines(text), [2, 3, 4, 4, 5, 6, 8, 9, 10, 11]);
    assert_eq!(places(text)[..2], [(2, 7), (3, 19)]);
}

#[test]
fn an_integer_that_toml_cannot_hold_has_its_remedy() {
    let found = problems("a = 18446744073709551615".parse::<Scene>());
    assert!(found[0].help().contains("as a string"), "{found:?}");
}

#[test]
fn a_value_of_several_lines_is_one_statement() {
    let list = "a = [\n  { b = 1 },\n[2],\n\n  # Three.\n  3,\n]\n";
    assert_eq!(lines(&format!("{list}c = \n")), [8]);
    assert_eq!(lines(&format!("{}c = \n", list.replace("[2],", "[2]"))), [6, 8]);
    assert_eq!(lines("a = [\n  { b = 1,\n  { b = 2 },\n]\nc = x"), [3, 5]);
    assert_eq!(lines("a = {\n  b = 1,\n  c = 2\n[entity.d]\ne = }").len(), 2);
    assert_eq!(lines("a = '''\n[entity.b\nc\n'''\nd = x"), [5]);
}

#[test]
fn a_bad_or_repeated_header_does_not_join_its_table_to_the_one_above() {
    let text = "[entity.a]\nk = 1\n[entity.b\nk = 1\nj = x\n[entity.a]\nk = 1\n[entity.é]\nk = 1";
    assert_eq!(lines(text), [3, 5, 6, 8]);
}

#[test]
fn one_lost_mark_is_one_error() {
    for (at, _) in LEVEL.match_indices(['[', ']', '{', '}', '=', ',', '"']) {
        let text = format!("{}{}", &LEVEL[..at], &LEVEL[at + 1..]);
        let found = problems(text.parse::<Scene>());
        let line = 1 + LEVEL[..at].matches('\n').count();
        assert!(matches!(&*found, [only] if only.line() == line), "{found:#?}");
    }
}

#[test]
fn a_file_of_bare_carriage_returns_is_one_error() {
    assert_eq!(places(&LEVEL.replace('\n', "\r")), [(1, 11)]);
}

#[test]
fn bad_values_are_all_listed_and_so_are_repeated_keys() {
    assert_eq!(lines(&"a = x\n".repeat(300)).len(), 300);
    assert_eq!(lines(&"a = 1\n".repeat(300)), Vec::from_iter(2..=300));
}

#[derive(Component, Data)]
struct Unshaped {
    any: Value,
}

/// What a field without a schema makes of a TOML value.
fn plain(value: &toml_edit::Value) -> Value {
    use toml_edit::Value::*;
    match value {
        InlineTable(table) => Value::record(table.iter().map(|(name, one)| (name, plain(one)))),
        Array(items) => Value::List(items.iter().map(plain).collect()),
        String(text) => text.value().as_str().into(),
        Integer(number) => (*number.value()).into(),
        Float(number) => (*number.value()).into(),
        Boolean(flag) => (*flag.value()).into(),
        Datetime(_) => unreachable!("the statements have no dates"),
    }
}

fn statement() -> impl Strategy<Value = String> {
    let name = select(&["a", "b", "c", "'a'", "\"\\u0062\"", "\"\""]);
    let path = prop::collection::vec(name, 1..4).prop_map(|names| names.join("."));
    let value = select(&[
        "1",
        "-0x_1",
        "0xf_f",
        "1e999",
        "-inf",
        "true",
        "'\\n'",
        "\"\\n\"",
        "'''\n[x]\n'''",
        "[]",
        "[ 1,\n  [2], # c\n]",
        "{}",
        "{ a.b = 1, a.c = 2 }",
        "{ a = {}, a.b = 1 }",
        "[{ a = 1 }]",
    ]);
    prop_oneof![
        3 => path.clone().prop_map(|path| format!("[entity.e.Unshaped.any.{path}]\n")),
        1 => path.clone().prop_map(|path| format!("  [[entity.e.Unshaped.any.{path}]]\n")),
        4 => (path, value).prop_map(|(path, value)| format!("{path} = {value}\n")),
    ]
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 3000, failure_persistence: None, ..Default::default() })]

    /// Edits go through `toml_edit`, so the two must never disagree.
    #[test]
    fn a_text_means_what_it_does_to_toml_edit(statements in prop::collection::vec(statement(), 0..7)) {
        let text = format!("[entity.e.Unshaped.any]\n{}", statements.concat());
        let document = text.parse::<toml_edit::DocumentMut>();
        let scene = text.parse::<Scene>();
        prop_assert_eq!(scene.is_ok(), document.is_ok(), "{}", text);
        if let (Ok(scene), Ok(document)) = (scene, document) {
            let expected = document["entity"]["e"]["Unshaped"]["any"].clone().into_value().unwrap();
            let mut world = World::new();
            world.spawn_scene(&scene).unwrap();
            prop_assert_eq!(&world.query::<&Unshaped>().single().unwrap().any, &plain(&expected));
        }
    }
}
