//! The tables of functions that descriptors carry.

use sheaf_ecs::__private::data::{DataFns, Decoder, TypedFns, encoded};
use sheaf_ecs::{Data, Entity, Value};

use super::entity;

#[derive(Data, Debug, PartialEq)]
struct Follow {
    target: Entity,
    gap: f32,
}

const TYPED: TypedFns<Follow> = TypedFns::NEW;
const ERASED: &DataFns = TYPED.erased;

#[test]
fn the_erased_table_does_what_the_trait_does() {
    assert_eq!(ERASED.schema(), Follow::schema());
    let mut any = Box::new(Follow { target: entity(1), gap: 0.0 });
    ERASED.set(&mut *any, "gap", &2.into()).unwrap();
    ERASED.map_entities(&mut *any, &mut |old| entity(old.index() + 1)).unwrap();
    assert_eq!(ERASED.get(&*any, "gap").unwrap(), Value::F32(2.0));
    let mut found = Vec::new();
    ERASED.for_each_entity(&*any, &mut |entity| found.push(entity));
    assert_eq!(found, [entity(2)]);

    let written = encoded(|out| ERASED.encode(&*any, out)).unwrap();
    let other = ERASED.decode(&mut Decoder::new(&written)).unwrap();
    assert_eq!(other.downcast_ref(), Some(&Follow { target: entity(2), gap: 2.0 }));
}

#[test]
#[cfg(feature = "save")]
fn the_typed_table_handles_whole_columns() {
    let column = [Follow { target: entity(1), gap: 1.0 }, Follow { target: entity(2), gap: 2.0 }];
    let written = encoded(|out| (TYPED.encode_slice)(&column, out)).unwrap();
    assert_eq!(written, super::bytes(&column));
    let (mut input, mut rest) = (Decoder::new(&written), Vec::new());
    assert_eq!((TYPED.decode)(&mut input).unwrap(), column[0]);
    (TYPED.decode_slice)(1, &mut input, &mut rest).unwrap();
    assert_eq!(rest, column[1..]);
}

#[test]
#[should_panic = "the functions of `Follow` were given a value of another type"]
fn a_value_of_another_type_panics() {
    _ = ERASED.get(&1u8, "");
}
