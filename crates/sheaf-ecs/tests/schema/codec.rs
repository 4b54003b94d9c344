//! The binary form of values and schemas.

use std::collections::{BTreeMap, HashMap, HashSet, VecDeque};
use std::time::Duration;

use proptest::prelude::*;
use sheaf_ecs::__private::data::{
    Codec, Decoder, Encoder, decode_schema, decode_value, encode_schema, encode_value, encoded,
};
use sheaf_ecs::schema::DataErrorKind;
use sheaf_ecs::{Data, Schema, Value};

use super::sample::{Fixed, Sample, Tree, sample, seeded};
use super::{bytes, decode, entity, fault};

fn schema_bytes(schema: &Schema) -> Vec<u8> {
    encoded(|out| encode_schema(schema, out)).unwrap()
}

proptest! {
    #![proptest_config(seeded(64))]

    #[test]
    fn values_survive_bytes(sample in sample()) {
        prop_assert_eq!(decode::<Sample>(&bytes(&sample)).unwrap(), sample);
    }

    #[test]
    fn values_survive_being_a_value(sample in sample()) {
        let value = sample.to_value().unwrap();
        prop_assert_eq!(&decode::<Value>(&bytes(&value)).unwrap(), &value);
        prop_assert_eq!(value.to::<Sample>().unwrap(), sample);
    }

    #[test]
    fn a_stored_schema_reads_and_rewrites_the_same_bytes(sample in sample()) {
        let schema = decode_schema(&mut Decoder::new(&schema_bytes(Sample::schema()))).unwrap();
        prop_assert_eq!(&schema, Sample::schema());
        let written = bytes(&sample);
        let value = decode_value(&schema, &mut Decoder::new(&written)).unwrap();
        prop_assert_eq!(encoded(|out| encode_value(&schema, &value, out)).unwrap(), written);
    }
}

#[test]
fn values_have_the_documented_bytes() {
    assert_eq!(bytes(&(0x0102u16, true, 1.0f32, 'a')), [2, 1, 1, 0, 0, 0x80, 0x3f, 97, 0, 0, 0]);
    assert_eq!(bytes(&(Some(7u8), None::<u8>, "hi".to_owned())), [1, 7, 0, 2, b'h', b'i']);
    assert_eq!(bytes(&entity(5)), [5, 0, 0, 0, 1, 0, 0, 0]);
    assert_eq!(bytes(&Duration::new(1, 2)), [1, 0, 0, 0, 0, 0, 0, 0, 2, 0, 0, 0]);
    assert_eq!(bytes(&Tree::Branch(vec![Tree::Leaf(9), Tree::Empty])), [0, 2, 2, 9, 3]);
    assert_eq!(bytes(&vec![(); 2]), [2, 0, 0]);
    assert_eq!(bytes(&vec![0u8; 300])[..2], [0xac, 0x02]);
    assert_eq!(bytes(&BTreeMap::from([(1u16, 7u8), (256, 8)])), [2, 0, 1, 8, 1, 0, 7]);
    assert_eq!(bytes(&Value::from([Value::U8(7)])), [65, 1, 1, 7]);
}

#[test]
fn the_bytes_of_a_schema_do_not_change() {
    let schema = Schema::record("R").field::<u8>("a").default(7).range(1..=9).build().unwrap();
    let record = [1, b'R', 0, 0, 0, 1, 0, 0, 0, 0, 6];
    let fields = [1, 1, b'a', 0, 0, 1, 0, 0, 0, 1, 1, 7, 1, 1, 1, 1, 1, 9, 0];
    let byte = [2, b'u', b'8', 0, 0, 0, 1, 0, 0, 0, 0, 0, 1];
    assert_eq!(schema_bytes(&schema), [&[2][..], &record, &fields, &byte].concat());
}

#[test]
fn equal_collections_give_equal_bytes_however_they_were_filled() {
    let entries = || (0..300u32).map(|key| (key, (0..key % 5).collect::<HashSet<_>>()));
    let ordered = bytes(&entries().collect::<BTreeMap<_, _>>());
    assert_eq!(bytes(&entries().collect::<HashMap<_, _>>()), ordered);
    assert_eq!(bytes(&entries().rev().collect::<HashMap<_, _>>()), ordered);

    let mut wrapped = VecDeque::from([2u8, 3]);
    wrapped.push_front(1);
    assert_eq!(bytes(&wrapped), bytes(&vec![1u8, 2, 3]));
}

#[test]
fn nans_keep_their_bits_but_hash_alike() {
    let with = |bits| (vec![f32::from_bits(bits)], Value::F64(f32::from_bits(bits).into()));
    let hash = |bits| {
        let mut out = Encoder::hashing();
        with(bits).encode(&mut out).unwrap();
        out.bytes().to_vec()
    };
    assert_eq!(hash(0x7fc0_0001), hash(0xffc1_2345));
    assert_ne!(hash(0), hash(0x8000_0000));
    let (floats, _): (Vec<f32>, Value) = decode(&bytes(&with(0xffc1_2345))).unwrap();
    assert_eq!(floats[0].to_bits(), 0xffc1_2345);
}

#[test]
fn a_slice_in_bulk_is_its_values_one_by_one() {
    let make =
        |n| Fixed([n as f32, 1.0], 2.0, n % 2 == 0, entity(n), Duration::from_secs(n.into()));
    let values: Vec<_> = (0..1000).map(make).collect();
    assert_eq!(Fixed::SIZE, Some(37));
    let bulk = encoded(|out| out.slice(&values)).unwrap();
    assert_eq!(bulk, values.iter().flat_map(bytes).collect::<Vec<_>>());

    let mut back = Vec::<Fixed>::new();
    Decoder::new(&bulk).slice(values.len(), &mut back).unwrap();
    assert_eq!(back, values);
}

#[test]
fn keys_that_differ_only_in_skipped_fields_are_refused() {
    #[derive(Data, PartialEq, Eq, Hash)]
    struct Key(u8, #[data(skip)] u8);

    let keys = HashSet::from([Key(1, 1), Key(1, 2)]);
    assert_eq!(fault(keys.to_value()).kind(), DataErrorKind::Duplicate);
}
