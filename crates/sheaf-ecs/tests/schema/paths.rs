//! Reading and writing by field path.

use std::collections::{BTreeSet, HashMap};

use sheaf_ecs::schema::DataErrorKind::{self, *};
use sheaf_ecs::{Data, Entity, Value};

use super::{entity, fault};

#[derive(Data, Clone, Debug, PartialEq)]
struct Ship {
    #[data(alias = "position")]
    pos: Point,
    items: Vec<Item>,
    flag: Option<Box<Item>>,
    spare: Option<Item>,
    order: Order,
    prices: HashMap<String, Item>,
    threat: HashMap<Entity, u8>,
    grid: HashMap<(u8, u8), u8>,
    codes: BTreeSet<u16>,
    #[data(range = 0.0..=0.1)]
    trim: [f32; 2],
}

#[derive(Data, Clone, Debug, PartialEq)]
struct Point {
    x: f32,
    y: f32,
}

#[derive(Data, Clone, Debug, PartialEq)]
struct Item {
    name: String,
    #[data(skip)]
    cache: u8,
    #[data(range = 1..=99)]
    count: u8,
}

#[derive(Data, Clone, Debug, PartialEq)]
enum Order {
    Idle,
    Sail { to: Point },
}

fn ship() -> Ship {
    let item = |name: &str| Item { name: name.to_owned(), cache: 7, count: 1 };
    Ship {
        pos: Point { x: 1.0, y: 2.0 },
        items: vec![item("ore"), item("ice")],
        flag: Some(Box::new(item("flag"))),
        spare: None,
        order: Order::Sail { to: Point { x: 3.0, y: 4.0 } },
        prices: HashMap::from([("ore".to_owned(), item("a")), ("a.\"]".to_owned(), item("b"))]),
        threat: HashMap::from([(entity(12), 5)]),
        grid: HashMap::from([((1, 2), 3)]),
        codes: BTreeSet::from([1, 256]),
        trim: [0.0; 2],
    }
}

/// Makes the edit on the Rust value and on its `Value`, checks that they agree, and returns it.
#[track_caller]
fn edited(path: &str, new: impl Into<Value>) -> Ship {
    let (mut ship, new) = (ship(), new.into());
    let before = ship.to_value().unwrap();
    let mut value = before.clone();
    ship.set_path(path, &new).unwrap();
    Ship::schema().set(&mut value, path, &new).unwrap();
    assert_eq!(ship.to_value().unwrap(), value);
    assert_eq!(&ship.get_path(path).unwrap(), Ship::schema().get(&value, path).unwrap());
    for difference in before.diff(&value) {
        assert_eq!(ship.get_path(difference.path()).ok().as_ref(), difference.right());
    }
    ship
}

#[track_caller]
fn refused(path: &str, new: impl Into<Value>, kind: DataErrorKind) -> String {
    let (mut typed, new) = (ship(), new.into());
    let error = fault(typed.set_path(path, &new));
    let untyped = fault(Ship::schema().set(&mut typed.to_value().unwrap(), path, &new));
    assert_eq!((error.kind(), error.to_string()), (kind, untyped.to_string()));
    assert_eq!(typed, ship());
    error.to_string()
}

#[test]
fn a_path_reaches_into_every_shape() {
    assert_eq!(edited("pos.x", 5).pos.x, 5.0);
    assert_eq!(edited("position.y", 0.5).pos.y, 0.5);
    assert_eq!(edited("items[1].name", "tin").items[1].name, "tin");
    assert_eq!(edited("flag.count", 3).flag.unwrap().count, 3);
    assert_eq!(edited("order.to.y", 9).order, Order::Sail { to: Point { x: 3.0, y: 9.0 } });
    assert_eq!(edited("order", "Idle").order, Order::Idle);
    assert_eq!(edited("prices.ore.count", 4).prices["ore"].count, 4);
    assert_eq!(edited(r#"prices["a.\"]"].count"#, 4).prices["a.\"]"].count, 4);
    assert_eq!(edited("threat[12v1]", 6).threat[&entity(12)], 6);
    assert_eq!(edited("grid[(1, 2)]", 6).grid[&(1, 2)], 6);
    assert_eq!(edited("codes[1]", 300).codes, BTreeSet::from([1, 300]));
    assert_eq!(edited("trim[1]", 0.1).trim, [0.0, 0.1]);
    assert_eq!(edited("spare", Value::record([("count", 2.into())])).spare.unwrap().count, 2);
}

#[test]
fn setting_a_field_keeps_the_skipped_fields_around_it() {
    assert_eq!(edited("items[0].count", 2).items[0].cache, 7);
    assert_eq!(edited("flag.count", 2).flag.unwrap().cache, 7);
    assert_eq!(edited("prices.ore.count", 2).prices["ore"].cache, 7);
}

#[test]
fn a_range_binds_only_the_field_that_is_set() {
    let mut ship = Ship { trim: [5.0, 5.0], ..ship() };
    ship.set_path("trim[0]", 0).unwrap();
    assert_eq!(ship.get_path("trim").unwrap(), Value::from([0.0f32, 5.0]));
}

#[test]
fn errors_name_the_place_the_expectation_and_a_remedy() {
    assert_eq!(
        refused("items[1].nmae", "x", UnknownField),
        "`Ship.items[1]`: unknown field `nmae` in `Item`\nhelp: did you mean `name`?"
    );
    assert_eq!(
        refused("pos.x", "far", WrongType),
        "`Ship.pos.x`: expected `f32`, found the string \"far\"\n\
         help: give a number that the type can hold"
    );
    assert_eq!(
        refused("items[0].count", 100, OutOfRange),
        "`Ship.items[0].count`: 100 is out of range\nhelp: give a number from 1 to 99"
    );
    assert_eq!(
        refused("threat[12v1]", -1, OutOfRange),
        "`Ship.threat[12v1]`: -1 does not fit in `u8`\nhelp: give a whole number from 0 to 255"
    );
    assert!(refused("pos", [Value::U8(1), true.into()], WrongType).starts_with("`Ship.pos.y`"));
    assert!(refused("pos.z", 0, UnknownField).ends_with("its fields are `x`, `y`"));
    assert!(refused("order", "idle", UnknownVariant).ends_with("did you mean `Idle`?"));
    assert!(refused("flag.cache", 0, UnknownField).ends_with("is marked `#[data(skip)]`"));
    assert!(refused("items[2].name", "x", Absent).contains("past the end of 2"));
    assert!(refused("spare.name", "x", Absent).starts_with("`Ship.spare`: `None` has no part"));
    assert!(refused("prices.tin", 0, Absent).contains("no key `tin`"));
    assert!(refused("pos.x.y", 0, UnknownField).contains("has no part `y`"));
    assert!(refused("trim", [0.0], WrongType).ends_with("a list of exactly 2"));
    assert!(refused("trim[0]", f32::NAN, OutOfRange).contains("NaN is out of range"));
    assert!(refused("pos.x", 1e300, OutOfRange).contains("does not fit in `f32`"));
    assert!(refused("items[0].count", 1.0, WrongType).contains("whole number"));
}

#[test]
fn malformed_paths_are_refused() {
    for path in [".pos", "pos.", "pos..x", "items[", "items[]", "items[0]name", "prices[\"a"] {
        assert!(refused(path, 0, BadPath).contains("is not a path"), "{path}");
    }
    assert!(refused("items.name", 0, BadPath).contains("not an index"));
}
