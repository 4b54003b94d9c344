//! Finding and remapping the entities inside a value.

use std::collections::{BTreeSet, HashMap, VecDeque};

use sheaf_ecs::schema::DataErrorKind;
use sheaf_ecs::{Data, Entity, Value};

use super::sample::Tree;
use super::{entity, fault};

#[derive(Data, Debug, PartialEq)]
struct Fleet {
    leader: Option<Box<Entity>>,
    orders: VecDeque<Order>,
    threat: HashMap<Entity, [Entity; 1]>,
    seen: BTreeSet<(u8, Entity)>,
    #[data(skip, default = entity(99))]
    cached: Entity,
}

#[derive(Data, Debug, PartialEq)]
enum Order {
    Follow(Entity),
    Then { next: Vec<Order> },
}

fn fleet(first: u32) -> Fleet {
    let at = |offset| entity(first + offset);
    Fleet {
        leader: Some(Box::new(at(0))),
        orders: [Order::Follow(at(1)), Order::Then { next: vec![Order::Follow(at(2))] }].into(),
        threat: HashMap::from([(at(3), [at(4)]), (at(5), [at(6)])]),
        seen: BTreeSet::from([(0, at(7))]),
        cached: entity(99),
    }
}

fn indexes(value: &impl Data) -> Vec<u32> {
    let mut found = Vec::new();
    value.for_each_entity(|entity| found.push(entity.index()));
    found
}

#[test]
fn every_entity_is_visited_in_a_fixed_order() {
    assert_eq!(indexes(&fleet(0)), [0, 1, 2, 3, 4, 5, 6, 7]);
    assert_eq!(indexes(&fleet(0).to_value().unwrap()), [0, 1, 2, 3, 4, 5, 6, 7]);
}

#[test]
fn every_entity_is_remapped_once() {
    let (mut typed, mut value) = (fleet(0), fleet(0).to_value().unwrap());
    typed.map_entities(|old| entity(old.index() + 2)).unwrap();
    value.map_entities(|old| entity(old.index() + 2)).unwrap();
    assert_eq!(typed, fleet(2));
    assert_eq!(value, fleet(2).to_value().unwrap());
}

#[test]
fn keys_that_would_become_equal_are_an_error_and_no_entry_is_lost() {
    let mut typed: HashMap<_, _> = (0..50).map(|index| (entity(index), index)).collect();
    let mut value = typed.to_value().unwrap();
    let before = typed.clone();
    assert_eq!(fault(typed.map_entities(|_| Entity::DANGLING)).kind(), DataErrorKind::Duplicate);
    assert_eq!(fault(value.map_entities(|_| Entity::DANGLING)).kind(), DataErrorKind::Duplicate);
    assert_eq!(typed, before);
    assert!(matches!(value, Value::Map(entries) if entries.len() == 50));

    let mut pairs = BTreeSet::from([(0_u8, entity(1)), (1, entity(2))]);
    pairs.map_entities(|_| entity(3)).unwrap();
    assert_eq!(pairs, BTreeSet::from([(0, entity(3)), (1, entity(3))]));
}

#[test]
fn a_schema_tells_whether_there_can_be_entities() {
    assert!(Order::schema().may_hold_entities());
    assert!(!Tree::schema().may_hold_entities());
}
