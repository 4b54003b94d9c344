//! What the derive puts in a schema, and the types that it accepts.

use std::collections::HashMap;
use std::marker::PhantomData;

use sheaf_ecs::schema::{Scalar, Shape};
use sheaf_ecs::{Component, Data, Entity, Value};

use super::sample::Tree;
use super::{bytes, decode, entity};

/// A light.
///
/// It guides ships.
#[derive(Data, Debug, PartialEq)]
#[data(category = "Signals", alias = "Lamp", alias = "Light", version = 3)]
struct Beacon {
    /// In kilometres.
    #[data(range = 0.0..=500.0)]
    reach: f32,
    #[data(alias = "period", default = 1.5)]
    pulse: f32,
    #[data(skip, default = 9)]
    cache: u8,
    r#type: Colour,
}

impl Default for Beacon {
    fn default() -> Self {
        Self { reach: 20.0, pulse: 0.0, cache: 0, r#type: Colour::Mixed(1, 2) }
    }
}

#[derive(Data, Debug, Default, PartialEq)]
enum Colour {
    /// Port.
    #[data(alias = "Crimson")]
    Red,
    #[default]
    White,
    Mixed(u8, #[data(range = 1..)] u8),
}

#[test]
fn a_schema_has_the_options_and_doc_comments() {
    let schema = Beacon::schema();
    assert_eq!((schema.name(), schema.doc()), ("Beacon", "A light.\n\nIt guides ships."));
    assert_eq!((schema.category(), schema.version()), (Some("Signals"), 3));
    assert_eq!(schema.aliases(), ["Lamp", "Light"]);
    assert_eq!(schema.skipped(), ["cache"]);
    assert_eq!(format!("{:?}", schema.fields()), "[reach: f32, pulse: f32, type: Colour]");

    let reach = schema.field("reach").unwrap();
    assert_eq!((reach.min(), reach.max()), (Some(&Value::F32(0.0)), Some(&Value::F32(500.0))));
    assert_eq!(reach.doc(), "In kilometres.");
    assert!(matches!(reach.schema().shape(), Shape::Scalar(Scalar::F32)));
    assert_eq!(schema.field("period").unwrap().name(), "pulse");
    assert_eq!(&schema.field("type").unwrap().schema(), Colour::schema());
}

#[test]
fn an_enum_lists_its_variants() {
    let Shape::Enum(variants) = Colour::schema().shape() else { panic!("not an enum") };
    assert_eq!(format!("{variants:?}"), "[Red [], White [], Mixed [0: u8, 1: u8]]");
    assert_eq!((variants[0].doc(), variants[0].aliases()), ("Port.", &["Crimson".to_owned()][..]));
    let second = variants[2].fields()[1];
    assert_eq!((second.min(), second.max()), (Some(&Value::U8(1)), None));
}

#[test]
fn defaults_come_from_the_option_then_the_struct_then_the_field_type() {
    #[derive(Data, Debug, PartialEq)]
    struct Bare(u8, String, Entity, Colour, Tree);

    let beacon: Beacon = Value::record([]).to().unwrap();
    assert_eq!(beacon, Beacon { pulse: 1.5, cache: 9, ..Beacon::default() });
    let bare: Bare = Bare::schema().default_value().unwrap().to().unwrap();
    assert_eq!(bare, Bare(0, String::new(), Entity::DANGLING, Colour::White, Tree::Empty));
}

#[test]
fn the_stable_name_honours_name_options_and_shows_arguments() {
    #[derive(Component, Data)]
    #[component(sparse, name = "game/Hull")]
    struct Hull;
    #[derive(Data)]
    #[data(name = "Couple")]
    struct Pair<A, B>(A, B);

    assert_eq!(Hull::schema().name(), "game/Hull");
    assert_eq!(Pair::<Colour, Vec<u8>>::schema().name(), "Couple<Colour, Vec<u8>>");
}

#[test]
fn generic_types_need_data_only_of_what_they_store() {
    #[derive(Debug, Default, PartialEq)]
    struct NotData;
    #[derive(Data, Debug, PartialEq)]
    struct Node<I: Iterator, M, S, const N: usize> {
        items: [I::Item; N],
        children: Vec<Self>,
        marker: PhantomData<M>,
        #[data(skip)]
        scratch: S,
    }
    type Concrete = Node<std::ops::Range<u8>, NotData, NotData, 2>;

    let node =
        |items, children| Concrete { items, children, marker: PhantomData, scratch: NotData };
    let tree = node([1, 2], vec![node([3, 4], vec![])]);
    assert_eq!(decode::<Concrete>(&bytes(&tree)).unwrap(), tree);
}

#[test]
fn generic_types_can_contain_each_other_and_have_defaults() {
    #[derive(Data, Debug, PartialEq)]
    #[data(bound(T: Data))]
    struct Folder<T>(HashMap<String, Entry<T>>);
    #[derive(Data, Debug, PartialEq)]
    #[data(bound(T: Data))]
    enum Entry<T> {
        File(T),
        Folder(Folder<T>),
    }
    #[derive(Data, Default)]
    #[data(default)]
    struct Holder<T>(T);

    let inner = Folder(HashMap::from([("b".to_owned(), Entry::File(7u8))]));
    let outer = Folder(HashMap::from([("a".to_owned(), Entry::Folder(inner))]));
    assert_eq!(outer.get_path("0.a.0.0.b.0").unwrap(), Value::U8(7));
    let default = Holder::<Beacon>::schema().default_value().unwrap();
    assert_eq!(default.get("0.pulse").unwrap(), &Value::F32(0.0));
}

#[test]
fn packed_structs_work_through_copies() {
    #[derive(Data, Clone, Copy, Debug, PartialEq)]
    #[repr(C, packed)]
    struct Packed(u8, [u64; 2], Entity);

    let mut packed = Packed(1, [2, 3], entity(4));
    packed.set_path("1[1]", 9).unwrap();
    packed.map_entities(|_| entity(5)).unwrap();
    assert_eq!(decode::<Packed>(&bytes(&packed)).unwrap(), Packed(1, [2, 9], entity(5)));
}

#[test]
fn empty_types_and_types_from_macros_work() {
    #[derive(Data, Debug, PartialEq)]
    enum Never {}
    macro_rules! wrap {
        ($name:ident, $field:ident, $ty:ty) => {
            #[doc = concat!("A ", stringify!($name))]
            #[derive(Data, Debug, PartialEq)]
            struct $name {
                $field: $ty,
            }
        };
    }
    wrap!(Wrapper, out, Option<Never>);

    assert_eq!(Wrapper::schema().doc(), "A Wrapper");
    assert_eq!(decode::<Wrapper>(&[0]).unwrap(), Wrapper { out: None });
    assert!(decode::<Wrapper>(&[1, 0]).is_err() && Never::schema().default_value().is_err());
}
