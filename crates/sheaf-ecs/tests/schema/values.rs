//! Values on their own: conversions, editing, display and differences.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use sheaf_ecs::schema::DataErrorKind;
use sheaf_ecs::{Data, Value};

use super::fault;
use super::sample::Tree;

#[test]
fn values_fit_places_as_a_person_would_write_them() {
    #[derive(Data, Debug, PartialEq)]
    struct Metres(f32);

    assert_eq!(Value::from(3).to::<Metres>().unwrap(), Metres(3.0));
    assert_eq!(Value::from(3).to::<Option<u128>>().unwrap(), Some(3));
    assert_eq!(Value::from(1.5).to::<Duration>().unwrap(), Duration::from_millis(1500));
    assert_eq!(Value::from("é").to::<char>().unwrap(), 'é');
    assert_eq!(Value::from([1, 2]).to::<(u8, f64)>().unwrap(), (1, 2.0));
    assert_eq!(Value::from([2, 1]).to::<BTreeSet<u8>>().unwrap(), BTreeSet::from([1, 2]));
    let leaf = Value::record([("Leaf", 4.into())]);
    assert_eq!(leaf.to::<Tree>().unwrap(), Tree::Leaf(4));
    assert_eq!(leaf.to::<BTreeMap<String, u8>>().unwrap()["Leaf"], 4);
}

#[test]
fn a_field_or_key_given_twice_is_refused() {
    let twice = Value::record([("0", 1.into()), ("0", 2.into())]);
    assert_eq!(fault(twice.to::<(u8, u8)>()).kind(), DataErrorKind::Duplicate);
    assert_eq!(fault(Value::from([1, 1]).to::<BTreeSet<u8>>()).kind(), DataErrorKind::Duplicate);
}

#[test]
fn a_value_can_be_reshaped_without_a_schema() {
    let mut value = Value::record([("a", [1, 2].into()), ("b", true.into())]);
    *value.get_mut("a[1]").unwrap() = Value::variant("Go", [("to", Some('x').into())]);
    let fields = value.fields_mut().unwrap();
    assert_eq!(fields.remove("b"), Some(Value::Bool(true)));
    assert_eq!(fields.insert("c", 0.5), None);
    assert_eq!(value.to_string(), "{ a: [1, Go { to: Some('x') }], c: 0.5 }");
    assert_eq!(fault(value.get("a[1].from")).path(), "a[1]");
}

#[test]
fn a_diff_names_the_innermost_places_that_differ() {
    let of = |float: f32, list: &[u8], tree, map: &[(&str, u8)]| {
        let map: BTreeMap<_, _> = map.iter().map(|&(key, n)| (key.to_owned(), n)).collect();
        (float, list.to_vec(), Some(tree), map).to_value().unwrap()
    };
    let left = of(0.0, &[1, 2], Tree::Leaf(1), &[("a", 1), ("b", 2), ("d", 4)]);
    let right = of(-0.0, &[1, 3, 4], Tree::Leaf(2), &[("b", 2), ("c", 3), ("d", 5)]);
    let lines: Vec<_> = left.diff(&right).iter().map(ToString::to_string).collect();
    let expected = [
        "`0`: 0.0 != -0.0",
        "`1[1]`: 2 != 3",
        "`1[2]`: nothing != 4",
        "`2.0`: 1 != 2",
        "`3[\"a\"]`: 1 != nothing",
        "`3[\"c\"]`: nothing != 3",
        "`3[\"d\"]`: 4 != 5",
    ];
    assert_eq!(lines, expected);
}

#[test]
fn a_diff_ignores_what_a_checksum_ignores() {
    assert_eq!(Value::F32(f32::NAN).diff(&Value::F32(-f32::NAN)), []);
    let set = |items: [u8; 2]| Value::Set(items.map(Value::from).into());
    assert_eq!(set([1, 2]).diff(&set([2, 1])), []);
    assert_eq!(set([1, 2]).diff(&set([1, 3])).len(), 1);
}
