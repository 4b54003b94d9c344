//! Whatever round-trips through serde_json round-trips as a `#[data(serde)]` field.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::net::IpAddr;

use indexmap::{IndexMap, IndexSet};
use proptest::collection::{btree_map, hash_map, hash_set, vec};
use proptest::option;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde::de::{self, DeserializeOwned};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::*;

/// A value that can use each part of serde's data model inside each other part.
#[derive(Serialize, Deserialize, Clone, Debug, PartialEq)]
enum Any {
    Unit,
    Nothing((), Marker, Empty, Sparse),
    Small(bool, u8, i16, u32, i64, f32, f64, char, String),
    Wide(u128, i128),
    Bytes(Blob),
    Readable(IpAddr),
    Twice(Twice),
    Json(serde_json::Value),
    Target(Entity),
    NoFields {},
    Nested(Option<Option<Box<Any>>>),
    List(Vec<Any>),
    Pair { left: Box<Any>, right: Name },
    HashSet(HashSet<u16>),
    IndexSet(InOrder<IndexSet<u16>>),
    HashMap(HashMap<Name, Any>),
    BTreeMap(BTreeMap<Side, Any>),
    ByText(InOrder<IndexMap<String, Any>>),
    ByNumber(InOrder<IndexMap<i32, Any>>),
    ByPair(InOrder<IndexMap<(bool, u8), Any>>),
    Pairs(Pairs),
    Tagged(Box<Tagged>),
    Adjacent(Box<Adjacent>),
    Untagged(Box<Untagged>),
    FlatHash(Box<Flat<HashMap<String, u8>>>),
    FlatIndex(Box<Flat<InOrder<IndexMap<String, u8>>>>),
    FlatEnum(Box<Flat<Adjacent>>),
}

#[derive(Serialize, Deserialize, Clone, Debug, PartialEq)]
struct Marker;

#[derive(Serialize, Deserialize, Clone, Debug, PartialEq)]
struct Empty {}

#[derive(Serialize, Deserialize, Clone, Debug, Default, PartialEq)]
struct Sparse {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    fire: Option<u32>,
}

#[derive(Serialize, Deserialize, Clone, Debug, PartialEq, Eq, Hash)]
struct Name(String);

#[derive(Serialize, Deserialize, Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Side {
    Starboard,
    Port,
}

#[derive(Serialize, Deserialize, Clone, Debug, PartialEq)]
#[serde(tag = "type")]
enum Tagged {
    Unit,
    Sparse(Sparse),
    Map(HashMap<String, u8>),
    Fields { inner: Any, bonus: Sparse },
}

#[derive(Serialize, Deserialize, Clone, Debug, PartialEq)]
#[serde(tag = "t", content = "c")]
enum Adjacent {
    Unit,
    One(Any),
    Two(Any, Empty),
}

#[derive(Serialize, Deserialize, Clone, Debug, PartialEq)]
#[serde(untagged)]
enum Untagged {
    Unit,
    Number(u64),
    Inner { inner: Any },
    Sparse(Sparse),
}

#[derive(Serialize, Deserialize, Clone, Debug, PartialEq)]
struct Flat<T> {
    #[serde(rename = "Z")]
    own: Any,
    #[serde(flatten)]
    rest: T,
}

/// The usual way to tell a field that is left out from one that is null.
#[derive(Serialize, Deserialize, Clone, Debug, PartialEq)]
struct Twice {
    #[serde(default, skip_serializing_if = "Option::is_none", deserialize_with = "present")]
    patch: Option<Option<u8>>,
}

fn present<'de, D: Deserializer<'de>, T: Deserialize<'de>>(
    input: D,
) -> Result<Option<Option<T>>, D::Error> {
    Option::deserialize(input).map(Some)
}

/// A collection whose order counts in comparisons.
#[derive(Serialize, Deserialize, Clone, Debug)]
#[serde(transparent)]
struct InOrder<C>(C);

impl<C> PartialEq for InOrder<C>
where
    for<'c> &'c C: IntoIterator<Item: PartialEq>,
{
    fn eq(&self, other: &Self) -> bool {
        (&self.0).into_iter().eq(&other.0)
    }
}

/// Written with `serialize_bytes`.
#[derive(Clone, Debug, PartialEq)]
struct Blob(Vec<u8>);

/// Written as a map, whose keys may repeat.
#[derive(Clone, Debug, PartialEq)]
struct Pairs(Vec<(String, u8)>);

impl Serialize for Blob {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        out.serialize_bytes(&self.0)
    }
}

impl Serialize for Pairs {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        let mut map = out.serialize_map(None)?;
        for (key, value) in &self.0 {
            serde::ser::SerializeMap::serialize_entry(&mut map, key, value)?;
        }
        serde::ser::SerializeMap::end(map)
    }
}

impl<'de> de::Visitor<'de> for Blob {
    type Value = Self;

    fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("bytes")
    }

    fn visit_bytes<E>(self, bytes: &[u8]) -> Result<Self, E> {
        Ok(Self(bytes.into()))
    }

    fn visit_seq<A: de::SeqAccess<'de>>(self, bytes: A) -> Result<Self, A::Error> {
        Vec::deserialize(de::value::SeqAccessDeserializer::new(bytes)).map(Self)
    }
}

impl<'de> de::Visitor<'de> for Pairs {
    type Value = Self;

    fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("a map")
    }

    fn visit_map<A: de::MapAccess<'de>>(self, mut map: A) -> Result<Self, A::Error> {
        std::iter::from_fn(|| map.next_entry().transpose()).collect::<Result<_, _>>().map(Self)
    }
}

impl<'de> Deserialize<'de> for Blob {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        input.deserialize_byte_buf(Self(Vec::new()))
    }
}

impl<'de> Deserialize<'de> for Pairs {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        input.deserialize_map(Self(Vec::new()))
    }
}

fn anything() -> impl Strategy<Value = Any> {
    let word = || "[a-d$]{1,2}";
    let sparse = || any::<Option<u32>>().prop_map(|fire| Sparse { fire });
    let numbers = any::<(bool, u8, i16, u32, i64, i16, i32, char)>();
    let leaf = prop_oneof![
        Just(Any::Unit),
        Just(Any::NoFields {}),
        Just(Any::Target(nth(0))),
        sparse().prop_map(|sparse| Any::Nothing((), Marker, Empty {}, sparse)),
        (numbers, ".{0,3}").prop_map(|((a, b, c, d, e, x, y, letter), text)| {
            Any::Small(a, b, c, d, e, f32::from(x) / 7.0, f64::from(y) / 8.0, letter, text)
        }),
        any::<(u128, i128)>().prop_map(|(a, b)| Any::Wide(a, b)),
        vec(any::<u8>(), 0..3).prop_map(|bytes| Any::Bytes(Blob(bytes))),
        any::<IpAddr>().prop_map(Any::Readable),
        any::<Option<Option<u8>>>().prop_map(|patch| Any::Twice(Twice { patch })),
        (word(), any::<i32>())
            .prop_map(|(key, n)| Any::Json(serde_json::json!({ key: [n, null, {}] }))),
        hash_set(any::<u16>(), 0..5).prop_map(Any::HashSet),
        vec(any::<u16>(), 0..5).prop_map(|all| Any::IndexSet(InOrder(all.into_iter().collect()))),
        vec((word(), any::<u8>()), 0..4).prop_map(|pairs| Any::Pairs(Pairs(pairs))),
    ];
    leaf.prop_recursive(3, 12, 3, move |inner| {
        let inner = || inner.clone();
        let counts = || hash_map(word(), any::<u8>(), 0..4);
        let adjacent = || {
            prop_oneof![
                Just(Adjacent::Unit),
                inner().prop_map(Adjacent::One),
                inner().prop_map(|one| Adjacent::Two(one, Empty {})),
            ]
        };
        let tagged = prop_oneof![
            Just(Tagged::Unit),
            sparse().prop_map(Tagged::Sparse),
            counts().prop_map(Tagged::Map),
            (inner(), sparse()).prop_map(|(inner, bonus)| Tagged::Fields { inner, bonus }),
        ];
        let untagged = prop_oneof![
            Just(Untagged::Unit),
            any::<u64>().prop_map(Untagged::Number),
            inner().prop_map(|inner| Untagged::Inner { inner }),
            sparse().prop_map(Untagged::Sparse),
        ];
        let side = prop_oneof![Just(Side::Starboard), Just(Side::Port)];
        prop_oneof![
            option::of(option::of(inner().prop_map(Box::new))).prop_map(Any::Nested),
            vec(inner(), 0..3).prop_map(Any::List),
            (inner(), word())
                .prop_map(|(left, name)| Any::Pair { left: left.into(), right: Name(name) }),
            hash_map(word().prop_map(Name), inner(), 0..3).prop_map(Any::HashMap),
            btree_map(side, inner(), 0..2).prop_map(Any::BTreeMap),
            vec((word(), inner()), 0..4)
                .prop_map(|all| Any::ByText(InOrder(all.into_iter().collect()))),
            vec((any::<i32>(), inner()), 0..4)
                .prop_map(|all| Any::ByNumber(InOrder(all.into_iter().collect()))),
            vec((any::<(bool, u8)>(), inner()), 0..3)
                .prop_map(|all| Any::ByPair(InOrder(all.into_iter().collect()))),
            tagged.prop_map(|one| Any::Tagged(one.into())),
            adjacent().prop_map(|one| Any::Adjacent(one.into())),
            untagged.prop_map(|one| Any::Untagged(one.into())),
            (inner(), counts()).prop_map(|(own, rest)| Any::FlatHash(Flat { own, rest }.into())),
            (inner(), vec((word(), any::<u8>()), 0..4)).prop_map(|(own, rest)| {
                Any::FlatIndex(Flat { own, rest: InOrder(rest.into_iter().collect()) }.into())
            }),
            (inner(), adjacent()).prop_map(|(own, rest)| Any::FlatEnum(Flat { own, rest }.into())),
        ]
    })
}

#[derive(Component, Data, Clone, Debug, PartialEq)]
struct Cargo {
    #[data(serde, default = Any::Unit)]
    any: Any,
}

fn holding(any: Any) -> World {
    let mut world = World::new();
    world.spawn(Cargo { any });
    world
}

fn through_json<T: Serialize + DeserializeOwned>(value: &T) -> Option<T> {
    serde_json::from_str(&serde_json::to_string(value).ok()?).ok()
}

fn seeded(cases: u32) -> ProptestConfig {
    let rng_seed = RngSeed::Fixed(0x5eaf);
    ProptestConfig { cases, rng_seed, failure_persistence: None, ..ProptestConfig::default() }
}

proptest! {
    // `PROPTEST_CASES` sets the default, for a longer run.
    #![proptest_config(seeded(ProptestConfig::default().cases))]

    #[test]
    fn what_json_keeps_a_save_keeps_with_the_same_bytes_and_checksum(any in anything()) {
        let suits_json = through_json(&any).as_ref() == Some(&any);
        let world = holding(any);
        let mut save = Vec::new();
        let saved = world.save(&mut save);
        prop_assert!(saved.is_ok() || !suits_json, "{saved:?}");
        if saved.is_ok() {
            // Even a value that JSON does not keep must load, once it was saved.
            let mut copy = World::new();
            let report = copy.load(&*save).unwrap();
            if suits_json {
                prop_assert!(report.dropped().is_empty(), "{report:?}");
                prop_assert_eq!(copy.get::<Cargo>(nth(0)).unwrap(), world.get::<Cargo>(nth(0)).unwrap());
                prop_assert!(bytes(&copy) == save && bytes(&tool(&save)) == save);
                assert_same(&world, &copy);
            }
        }
    }
}

proptest! {
    #![proptest_config(seeded(12))]

    #[test]
    fn what_json_keeps_deltas_stores_and_scenes_keep(all in vec(anything(), 12)) {
        let kept = all.into_iter().filter(|any| through_json(any).as_ref() == Some(any));
        let cargo = Cargo { any: Any::List(kept.collect()) };
        let mut world = holding(cargo.any.clone());
        each_copy(&mut world, World::new, |way, copy| {
            assert_eq!(copy.get::<Cargo>(nth(0)).unwrap(), &cargo, "{way}");
        });
        #[cfg(feature = "scene")]
        {
            let text = world.to_scene().unwrap().text().to_owned();
            let mut copy = World::new();
            copy.spawn_scene(&text.parse().unwrap()).unwrap();
            prop_assert_eq!(copy.get::<Cargo>(nth(0)).unwrap(), &cargo, "{}", text);
        }
    }
}

fn turns(names: [&str; 3]) -> Any {
    Any::ByText(InOrder(names.map(|name| (name.to_owned(), Any::Unit)).into()))
}

#[test]
fn a_maps_order_counts_and_paths_find_its_keys() {
    let mut world = holding(turns(["zed", "amy", "max"]));
    let other = holding(turns(["zed", "max", "amy"]));
    assert_ne!(world.checksum().unwrap(), other.checksum().unwrap());
    assert!(!world.diff(&other).unwrap().is_empty());

    let cargo = world.get_mut::<Cargo>(nth(0)).unwrap();
    cargo.set_path("any.ByText.amy", Value::record([("Target", nth(5).into())])).unwrap();
    let Any::ByText(InOrder(map)) = &cargo.any else { panic!("{cargo:?}") };
    assert_eq!(map.get_index(1), Some((&"amy".to_owned(), &Any::Target(nth(5)))));
}

#[test]
fn what_json_cannot_hold_is_kept_too() {
    let by_pair = [((true, 2), Any::Nested(Some(None))), ((false, 1), Any::Nested(None))];
    let any = Any::ByPair(InOrder(by_pair.into()));
    assert_eq!(loaded(&bytes(&holding(any.clone()))).get::<Cargo>(nth(0)).unwrap().any, any);
}

#[test]
fn a_reading_that_succeeds_with_another_value_is_not_taken() {
    // If `Inner` refuses the value, `Untagged` goes on to `Sparse`, which takes any map.
    for patch in [None, Some(None), Some(Some(3))] {
        let any = Any::Untagged(Untagged::Inner { inner: Any::Twice(Twice { patch }) }.into());
        each_copy(&mut holding(any.clone()), World::new, |way, copy| {
            assert_eq!(copy.get::<Cargo>(nth(0)).unwrap().any, any, "{way}");
        });
    }

    #[derive(Serialize, Deserialize, Default)]
    struct Lenient(#[serde(deserialize_with = "present")] Option<Option<serde_json::Value>>);
    #[derive(Component, Data)]
    struct Note(#[data(serde)] Lenient);

    let mut world = World::new();
    let note = world.spawn(Note(Lenient(Some(None))));
    assert_eq!(loaded(&bytes(&world)).get::<Note>(note).unwrap().0.0, Some(None));
}

#[test]
fn a_field_that_could_not_be_loaded_is_not_saved() {
    #[derive(Serialize, Deserialize, Default)]
    struct Lopsided {
        #[serde(skip_serializing_if = "Vec::is_empty")]
        loot: Vec<u8>,
    }
    #[derive(Component, Data)]
    struct Chest(#[data(serde)] Lopsided);

    let mut world = World::new();
    world.spawn(Chest(Lopsided::default()));
    let words = ["`Chest`", "missing field `loot`", "`default`"];
    assert_fails(world.save(Vec::new()), &words);
    assert_fails(sheaf_ecs::delta::Feed::new().delta(&world), &words[1..]);
}

#[test]
fn a_load_reports_the_fields_that_serde_passes_over() {
    #[derive(Component, Data)]
    #[data(name = "Locker")]
    struct Old(#[data(serde)] Sparse);
    #[derive(Component, Data)]
    #[data(name = "Locker")]
    struct New(#[data(serde, default = Empty {})] Empty);

    let mut source = World::new();
    source.spawn(Old(Sparse { fire: Some(3) }));
    let mut world = World::new();
    world.register::<New>().unwrap();
    assert_eq!(world.load(&*bytes(&source)).unwrap().dropped(), ["Locker.0.fire"]);
}

#[test]
fn a_struct_without_fields_is_read_in_the_form_of_format_1() {
    let fields =
        [("type", "Fields".into()), ("inner", "Unit".into()), ("bonus", Value::record([]))];
    let value = Value::record([("any", Value::record([("Tagged", Value::record(fields))]))]);
    let expected = Tagged::Fields { inner: Any::Unit, bonus: Sparse::default() };
    assert_eq!(value.to::<Cargo>().unwrap().any, Any::Tagged(expected.into()));
}

/// `specimen-2.sheaf` has each form that format 2 added. Later versions must go on reading it.
#[test]
fn the_specimen_of_format_2_is_read_whole() {
    let nothing = Any::Nothing((), Marker, Empty {}, Sparse::default());
    let any =
        Any::List(vec![turns(["zed", "amy", "max"]), nothing, Any::HashSet((0..9).collect())]);
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/saves/formats/specimen-2.sheaf");
    let specimen = std::fs::read(path).unwrap();
    assert_eq!(specimen[8], 2);
    assert_eq!(loaded(&specimen).get::<Cargo>(nth(0)).unwrap().any, any);
}
