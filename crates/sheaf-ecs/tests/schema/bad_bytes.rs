//! Damaged input gives an error, at a bounded cost.

use std::collections::{HashMap, HashSet};
use std::time::Duration;

use proptest::prelude::*;
use proptest::sample::Index;
use sheaf_ecs::__private::data::{
    Codec, Decoder, Evolution, MAX_DEPTH, Outcome, decode_schema, decode_value, encode_schema,
    encoded,
};
use sheaf_ecs::schema::DataErrorKind::{BadSchema, Corrupt, LimitExceeded};
use sheaf_ecs::{Data, Entity, Schema, Value};

use super::sample::{Sample, Tree, sample, seeded};
use super::{bytes, decode, fault};

fn as_value(schema: &Schema, bytes: &[u8]) -> Outcome<Value> {
    let mut input = Decoder::new(bytes);
    let value = decode_value(schema, &mut input)?;
    input.finish().map(|()| value)
}

fn mutated(mut bytes: Vec<u8>, edits: &[(Index, u8)]) -> Vec<u8> {
    edits.iter().for_each(|(at, byte)| *at.get_mut(&mut bytes) = *byte);
    bytes
}

fn edits() -> impl Strategy<Value = Vec<(Index, u8)>> {
    proptest::collection::vec((any::<Index>(), prop_oneof![0..12u8, any::<u8>()]), 1..4)
}

proptest! {
    #![proptest_config(seeded(256))]

    #[test]
    fn typed_and_untyped_readers_agree_on_mutated_bytes(sample in sample(), edits in edits()) {
        let bytes = mutated(bytes(&sample), &edits);
        match (decode::<Sample>(&bytes), as_value(Sample::schema(), &bytes)) {
            (Ok(typed), Ok(value)) => prop_assert_eq!(typed.to_value().unwrap().diff(&value), []),
            (typed, value) => prop_assert_eq!(typed.is_err(), value.is_err()),
        }
    }

    #[test]
    fn what_a_mutated_schema_reads_is_a_valid_value(sample in sample(), edits in edits()) {
        let stored = mutated(encoded(|out| encode_schema(Sample::schema(), out)).unwrap(), &edits);
        let Ok(schema) = decode_schema(&mut Decoder::new(&stored)) else { return Ok(()) };
        let written = bytes(&sample);
        for value in [as_value(&schema, &written).ok(), schema.default_value().ok()].iter().flatten() {
            prop_assert_eq!(schema.conform(value).unwrap().diff(value), []);
        }
        if let Ok(mut evolution) = Evolution::plan(&schema, Sample::schema()) {
            let mut values = Vec::<Sample>::new();
            let read = evolution.decode(1, &mut Decoder::new(&written), &mut values);
            prop_assert_eq!(values.len(), usize::from(read.is_ok()));
        }
    }

    #[test]
    fn a_truncated_value_is_corrupt(sample in sample(), end in any::<Index>()) {
        let bytes = bytes(&sample);
        let bytes = &bytes[..end.index(bytes.len())];
        prop_assert_eq!(fault(decode::<Sample>(bytes)).kind(), Corrupt);
        prop_assert_eq!(fault(as_value(Sample::schema(), bytes)).kind(), Corrupt);
    }
}

#[track_caller]
fn corrupt<T: Data>(bytes: &[u8]) {
    assert_eq!(fault(decode::<T>(bytes)).kind(), Corrupt);
    assert_eq!(fault(as_value(T::schema(), bytes)).kind(), Corrupt);
}

#[test]
fn bytes_that_no_value_has_are_refused() {
    corrupt::<Vec<bool>>(&[2, 1, 2]);
    corrupt::<char>(&[0, 0xd8, 0, 0]);
    corrupt::<String>(&[1, 0xff]);
    corrupt::<Entity>(&[1, 0, 0, 0, 0, 0, 0, 0]);
    corrupt::<Duration>(&[0xff; 12]);
    corrupt::<Tree>(&[4]);
    corrupt::<Value>(&[200]);
    corrupt::<HashSet<u8>>(&[2, 5, 5]);
    corrupt::<HashMap<u8, u8>>(&[2, 5, 1, 5, 2]);
    corrupt::<Vec<u8>>(&[0x80, 0]);
    corrupt::<Vec<u8>>(&[0xff; 20]);
}

#[test]
fn a_huge_length_is_refused_even_for_elements_of_no_size() {
    let huge = [0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0x7f];
    corrupt::<Vec<()>>(&huge);
    corrupt::<Vec<Box<()>>>(&huge);
    corrupt::<Vec<u64>>(&huge);
    corrupt::<HashMap<(), ()>>(&huge);
    corrupt::<String>(&huge);
}

#[test]
fn a_schema_cannot_make_much_of_no_bytes() {
    type Endless = [[[(); 1 << 10]; 1 << 10]; 1 << 10];
    assert_eq!(fault(as_value(Endless::schema(), &[])).kind(), LimitExceeded);
    assert_eq!(fault(Endless::schema().default_value()).kind(), LimitExceeded);
}

#[test]
fn deep_input_cannot_exhaust_the_stack() {
    let branches = [0, 1].repeat(100_000);
    assert_eq!(fault(decode::<Tree>(&branches)).kind(), LimitExceeded);
    assert_eq!(fault(as_value(Tree::schema(), &branches)).kind(), LimitExceeded);
    let mut evolution = Evolution::plan(Tree::schema(), Option::<Tree>::schema()).unwrap();
    let translated = encoded(|out| evolution.translate(1, &mut Decoder::new(&branches), out));
    assert_eq!(fault(translated).kind(), LimitExceeded);
    for level in [&[64, 1][..], &[65, 1], &[66, 1], &[67, 1], &[68, 1, 0], &[69, 0, 1, 0]] {
        assert_eq!(fault(decode::<Value>(&level.repeat(100_000))).kind(), LimitExceeded);
    }
}

#[test]
fn whatever_depth_can_be_written_can_be_read() {
    let nest = |levels| (0..levels).fold(Tree::Leaf(1), |inner, _| Tree::Branch(vec![inner]));
    let deepest = nest(MAX_DEPTH / 2 - 1);
    assert_eq!(deepest.to_value().unwrap().to::<Tree>().unwrap(), deepest);
    assert_eq!(fault(encoded(|out| nest(MAX_DEPTH / 2).encode(out))).kind(), LimitExceeded);
}

#[test]
fn a_stored_schema_with_a_dangling_or_endless_type_is_harmless() {
    // One type, named `A`, that is an array of one element of type number `item`.
    let stored = |item| {
        let bytes = [1, 1, b'A', 0, 0, 0, 1, 0, 0, 0, 0, 3, item, 0, 0, 0, 1, 0, 0, 0, 0, 0, 0, 0];
        decode_schema(&mut Decoder::new(&bytes))
    };
    assert_eq!(fault(stored(1)).kind(), BadSchema);
    let endless = stored(0).unwrap();
    assert_eq!(fault(as_value(&endless, &[0; 64])).kind(), LimitExceeded);
    assert_eq!(fault(endless.default_value()).kind(), LimitExceeded);
}
