//! Tables of text, as spreadsheets save them and people type them.

use sheaf_arrow::{Import, ReadOptions};
use sheaf_ecs::prelude::*;

use crate::support::*;

const CLEAN: &str = "entity,Name,Position.x,Hull.armour,Moored\n\
                     a,Zoë,1234.5,1200,true\n\
                     b,\"Bell, the 2nd\",-0.25,7,false\n";

#[track_caller]
fn assert_as_clean(table: impl AsRef<[u8]>, options: &ReadOptions) {
    let mut world = new_world();
    let expected = spawn(&mut world, CLEAN).unwrap();
    assert_eq!(world.get::<Position>(expected[0]).unwrap().x, 1234.5);
    let import = Import::from_bytes(table.as_ref(), &world, options).unwrap();
    let found = import.spawn(&mut world).unwrap();
    assert_eq!(describe(&world, &found), describe(&world, &expected));
}

#[test]
fn every_way_to_save_a_sheet_gives_the_same_world() {
    let german = "entity;Name;Position.x;Hull.armour;Moored\r\n\
                  a;Zoë;1.234,50;1.200;WAHR\r\n\
                  b;Bell, the 2nd;-0,25;7;FALSCH\r\n";
    for table in [
        german.to_owned(),
        german.replace(';', "\t"),
        german.replace("1.2", "1\u{202f}2").replace('-', "−"),
        format!("\u{feff}sep=;\r\n{german}"),
        format!("Fleet;;;;\r\n;;;;\r\n{german};;;;\r\n;;;;\r\n"),
        format!("Name\nMade on,2024-01-02\n\n{CLEAN}\n\n"),
        CLEAN.replace('\n', "\r"),
        CLEAN.replace('\n', ",,\n"),
        CLEAN.replace("\nb", "\n\n,,,,\nb"),
        CLEAN.trim_end().to_owned(),
        CLEAN.replace(",false", ""),
        CLEAN.replace("1234.5,1200", "\"1,234.50\",\"1,200\""),
        CLEAN.replace("1234.5,1200,true", " 1.2345E+03 ,1200.0,1"),
        CLEAN.replace("entity,Name,Position.x", "Entity, NAME ,position.X"),
        format!(",{}", CLEAN.replace("\na", "\n0,a").replace("\nb", "\n1,b")),
        "entity, Name, Position.x, Hull.armour, Moored\n\
         a, Zoë, 1234.5, 1200, yes\n\
         b,\"Bell, the 2nd\", -0.25, 7, no\n"
            .to_owned(),
    ] {
        assert_as_clean(table, &ReadOptions::new());
    }
    let utf16 =
        format!("\u{feff}{german}").encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>();
    assert_as_clean(utf16, &ReadOptions::new());
    assert_as_clean(windows(CLEAN), &ReadOptions::new().encoding("windows-1252"));
}

#[test]
fn json_is_read_as_lines_or_as_an_array() {
    let first = r#"{"entity": "a", "Name": "Zo\u00eb", "Position": {"x": 1234.5}, "Hull.armour": 1200.0, "Moored": {}}"#;
    let second =
        r#"{"Hull.armour": "7", "Position": [-0.25, 0], "Name": "Bell, the 2nd", "entity": "b"}"#;
    assert_as_clean(format!("\u{feff}{first}\r\n\r\n{second}"), &ReadOptions::new());
    assert_as_clean(format!("[\n  {first},\n  {second}\n]\n"), &ReadOptions::new());
}

#[test]
fn a_cell_with_lines_of_json_leaves_the_table_csv() {
    let mut world = new_world();
    world.spawn(Name("log:\n{\"knots\": 3}".to_owned()));
    let table = written(&world, sheaf_arrow::Format::Csv);
    let ids = spawn(&mut world, table).unwrap();
    assert_eq!(world.get::<Name>(ids[0]).unwrap().0, "log:\n{\"knots\": 3}");
}

#[test]
fn a_variant_can_be_typed_in_a_short_way() {
    let mut world = new_world();
    let ids = spawn(&mut world, "Order\n Idle\n\"{\"\"Sail\"\": {\"\"knots\"\": 3}}\"\n").unwrap();
    let orders: Vec<_> = ids.iter().map(|id| world.get::<Order>(id).unwrap()).collect();
    assert_eq!(orders, [&Order::Idle, &Order::Sail { knots: 3.0, to: None }]);
}

fn windows(text: &str) -> Vec<u8> {
    text.chars().map(|letter| u8::try_from(letter).unwrap()).collect()
}

#[test]
fn a_fault_is_named_with_its_row_its_column_and_its_cause() {
    let mut world = new_world();
    let with = |old: &str, new: &str| CLEAN.replace(old, new);
    for (table, fault) in [
        (with("-0.25", "#DIV/0!"), (3, "Position.x", "mend the formula")),
        (with("-0.25", "25%"), (3, "Position.x", "percent sign")),
        (with("-0.25", "01.02.2024"), (3, "Position.x", "not a number")),
        (with("-0.25", "1e39"), (3, "Position.x", "does not fit in `f32`")),
        (with("-0.25", "\"0,25\""), (3, "Position.x", "the decimal mark is `.`")),
        (with(",7,", ",1.2E+03,"), (3, "Hull.armour", "may have lost digits")),
        (with(",7,", ",7.5,"), (3, "Hull.armour", "not a whole number")),
        (with(",7,", ",-7,"), (3, "Hull.armour", "does not fit in `u32`")),
        (with(",7,", ",5001,"), (3, "Hull.armour", "from 0 to 5000")),
        (with("false", "maybe"), (3, "Moored", "not a flag")),
        (with("\"Bell, the 2nd\"", "Bell, the 2nd"), (3, "F", "has no name")),
        (with("2nd\"", "2nd"), (3, "Name", "never closed")),
        (with("Position.x", "Postion.x"), (0, "Postion.x", "did you mean `Position.x`?")),
        (with("Moored", "Hull.armor"), (0, "Hull.armor", "holds the same")),
        (CLEAN.repeat(2), (4, "", "repeated")),
        (
            format!("Title\r\n\r\n{}", with("Zoë", "\"a\nb\"").replace(",7,", ",x,")),
            (5, "Hull.armour", "`x`"),
        ),
        ("entity,Hull.mass\n0v1,2\n1v1,3\nMean,2.5\n".into(), (4, "entity", "not like the ids")),
        ("Position.x,Position.y\n1,\n".into(), (2, "Position.y", "is blank")),
        ("Order\nIdel\n".into(), (2, "Order", "did you mean `Idle`?")),
        ("{\"Name\": \"a\"}\n\n{\"Name\": \"b\",}\n".into(), (3, "", "JSON is broken")),
        ("{\"Name\": \"a\"}\n{\"Name\": \"b\", \"Name\": \"c\"}".into(), (2, "Name", "twice")),
        ("{\"Name\": \"a\"}\n{\"Name\": [1]}".into(), (2, "Name", "expected text")),
        ("Name,Hull.mass\na,2\nb,3\nTotal,5\n".into(), (4, "Name", "holds totals")),
        ("// fleet\n{\"Name\": \"a\"}".into(), (1, "", "no comments")),
        (format!("{CLEAN}```\n"), (4, "entity", "as a note does")),
        (format!("{CLEAN},,,,\nSource: the log,,,,\n"), (5, "entity", "as a note does")),
        (with("Zoë", "\"Zoë"), (2, "Name", "never closed")),
        (with("entity", ""), (2, "A", "has no name")),
        (String::new(), (0, "", "the table is empty")),
        ("PK\u{3}\u{4}".into(), (0, "", "save the sheet as CSV")),
    ] {
        assert_refused(&mut world, |world| spawn(world, table), fault);
    }
    assert_refused(
        &mut world,
        |world| spawn(world, windows(CLEAN)),
        (2, "Name", "ReadOptions::encoding"),
    );
}

#[test]
fn a_number_that_can_be_read_in_two_ways_is_never_guessed() {
    let mut world = new_world();
    for table in ["Name;Position.x\na;1.234\n", "Name,Position.x\na,\"1,234\"\n"] {
        assert_refused(&mut world, |world| spawn(world, table), (2, "Position.x", "could mean"));
        let readings = [ReadOptions::new().decimal_point(), ReadOptions::new().decimal_comma()];
        let mut xs = readings.map(|options| {
            let import = Import::from_bytes(table, &world, &options).unwrap();
            let ids = import.spawn(&mut world).unwrap();
            world.get::<Position>(ids[0]).unwrap().x
        });
        xs.rotate_left(usize::from(table.contains('"')));
        assert_eq!(xs, [1.234, 1234.0]);
    }
    let stray = "Position.x,Position.y\n\"1,5\",1.234\n";
    assert_refused(&mut world, |world| spawn(world, stray), (2, "Position.y", "could mean"));
}

#[test]
fn text_that_only_looks_guarded_or_delimited_is_kept() {
    let mut world = new_world();
    let ids = spawn(&mut world, "Name\n'Tis\na;b\n'=1\n x \n007\nTotal\n").unwrap();
    let names: Vec<_> = ids.iter().map(|id| &*world.get::<Name>(id).unwrap().0).collect();
    assert_eq!(names, ["'Tis", "a;b", "=1", " x ", "007", "Total"]);
    let noted = text(&world, "Name,notes\na,b\n").unwrap().ignore(["notes"]);
    assert_eq!(noted.spawn(&mut world).unwrap().len(), 1);
}

#[test]
fn a_table_can_bring_its_own_components() {
    let table = "Birds;;;;;;\n\
                 Spot.x;Spot.y;Age;Ring;Nesting;Wing.span[0];Wing.span[1]\n\
                 1,5;;3.000;007;true;1;2\n\
                 2;4;;012;false;3;4\n";
    let mut world = World::new();
    let import = text(&world, table).unwrap();
    let ids = import.define_missing(&mut world).unwrap();
    let bird = import.spawn(&mut world).unwrap()[0];
    let values: Vec<_> = ids.iter().map(|id| world.get_value(bird, *id, "").unwrap()).collect();
    let expected = [
        Value::record([("x", Value::F64(1.5)), ("y", Value::Option(None))]),
        Value::record([("0", Value::I64(3000))]),
        Value::record([("0", "007".into())]),
        Value::record([]),
        Value::record([("span", Value::record([("0", Value::I64(1)), ("1", Value::I64(2))]))]),
    ];
    assert_eq!(values, expected);

    let typo = text(&world, "Eggs\n1\n2\n3x\n").unwrap();
    typo.define_missing(&mut world).unwrap();
    assert_refused(&mut world, |world| typo.spawn(world), (4, "Eggs", "`3x` is not a number"));
    let headless = text(&world, "1,2\n3,4\n").unwrap();
    assert_refused(&mut world, |world| headless.define_missing(world), (0, "1", "no name"));
}

#[test]
fn a_short_text_cannot_ask_for_very_many_cells() {
    let world = new_world();
    let names = |count| (0..count).map(|column| format!("c{column}"));
    let wide = names(20_001).collect::<Vec<_>>().join(",");
    let sparse = String::from_iter(names(5000).map(|name| format!("{{\"{name}\":1}}\n")));
    for table in [wide, sparse] {
        let error = text(&world, table).unwrap_err();
        assert!(error.to_string().contains("columns are too many"), "{error}");
    }
}
