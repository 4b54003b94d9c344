//! Schemas built at run time.

use sheaf_ecs::__private::data::{encode_value, encoded};
use sheaf_ecs::schema::DataErrorKind::{BadSchema, OutOfRange, WrongType};
use sheaf_ecs::{Data, Schema, Value};

use super::sample::Tree;
use super::{bytes, fault};

#[test]
fn a_built_schema_equals_the_derived_one() {
    /// Warmth.
    #[derive(Data)]
    #[data(category = "Physics", alias = "Temperature", version = 2)]
    struct Heat {
        /// Absolute.
        #[data(alias = "k", default = 293.0, range = 0.0..=6000.0)]
        kelvin: f32,
        tree: Tree,
    }

    let record = Schema::record("Heat").doc("Warmth.").alias("Temperature");
    let kelvin = record.category("Physics").version(2).field::<f32>("kelvin").doc("Absolute.");
    let built = kelvin.alias("k").default(293).range(0..=6000).field::<Tree>("tree");
    let built = built.build().unwrap();
    assert_eq!(&built, Heat::schema());

    let value = built.default_value().unwrap();
    let written = encoded(|out| encode_value(&built, &value, out)).unwrap();
    assert_eq!(written, bytes(&Heat { kelvin: 293.0, tree: Tree::Empty }));
}

#[test]
fn records_nest_and_start_at_zero() {
    let item = Schema::record("Item").field::<String>("name").field::<u8>("count").default(1);
    let bag = Schema::record("Bag").field::<bool>("open").field_of("item", &item.build().unwrap());
    let bag = bag.build().unwrap();
    let mut value = bag.default_value().unwrap();
    bag.set(&mut value, "item.name", "ore").unwrap();
    assert_eq!(value.to_string(), "{ open: false, item: { name: \"ore\", count: 1 } }");
    assert_eq!(
        bag.conform(Value::record([("item", Value::record([("name", "ore".into())]))])).unwrap(),
        value
    );
}

#[test]
fn mistakes_are_reported_when_building() {
    let with_byte = || Schema::record("R").field::<u8>("a");
    let error = fault(with_byte().default("one").build());
    assert_eq!((error.kind(), error.path()), (WrongType, "a"));
    assert_eq!(fault(with_byte().default(9).range(1..=5).build()).kind(), OutOfRange);
    for builder in [
        with_byte().field::<u8>("a"),
        with_byte().field::<u8>("b").alias("a"),
        with_byte().field::<u8>(""),
        with_byte().field::<String>("b").range(0..=1),
        with_byte().range(std::ops::RangeInclusive::new(2, 1)),
        with_byte().version(0),
        Schema::record("R").default(1),
    ] {
        assert_eq!(fault(builder.build()).kind(), BadSchema);
    }
}
