//! A type that uses every shape, and random values of it.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet, VecDeque};
use std::marker::PhantomData;
use std::time::Duration;

use proptest::collection::{btree_map, hash_map, hash_set, vec};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use sheaf_ecs::{Data, Entity};

use super::entity;

type Integers = ((u8, u16, u32, u64, u128, usize), (i8, i16, i32, i64, i128, isize));

#[derive(Data, Clone, Debug, PartialEq)]
pub struct Sample {
    pub integers: Integers,
    pub fixed: Vec<Fixed>,
    pub text: [String; 2],
    pub maybe: Option<Option<Box<char>>>,
    pub queue: VecDeque<i16>,
    pub empties: Vec<()>,
    pub hashed: HashMap<String, HashSet<u32>>,
    pub ordered: BTreeMap<(i8, bool), BTreeSet<u16>>,
    pub tree: Tree,
    pub marker: PhantomData<fn()>,
}

#[derive(Data, Clone, Debug, PartialEq)]
pub struct Fixed(pub [f32; 2], pub f64, pub bool, pub Entity, pub Duration);

#[derive(Data, Clone, Debug, PartialEq)]
pub enum Tree {
    Branch(Vec<Tree>),
    Pair { left: Box<Tree>, right: Box<Tree> },
    Leaf(u8),
    Empty,
}

pub fn seeded(cases: u32) -> ProptestConfig {
    let rng_seed = RngSeed::Fixed(0x5eaf);
    ProptestConfig { cases, rng_seed, failure_persistence: None, ..ProptestConfig::default() }
}

pub fn sample() -> impl Strategy<Value = Sample> {
    let fixed = any::<([f32; 2], f64, bool, u32, Duration)>()
        .prop_map(|(a, b, c, index, time)| Fixed(a, b, c, entity(index), time));
    let text = || vec(any::<char>(), 0..4).prop_map(String::from_iter);
    let leaf = prop_oneof![Just(Tree::Empty), any::<u8>().prop_map(Tree::Leaf)];
    let tree = leaf.prop_recursive(3, 12, 3, |tree| {
        let boxed = tree.clone().prop_map(Box::new);
        let pair = (boxed.clone(), boxed).prop_map(|(left, right)| Tree::Pair { left, right });
        prop_oneof![vec(tree, 0..3).prop_map(Tree::Branch), pair]
    });
    let hashed = hash_map(text(), hash_set(any::<u32>(), 0..4), 0..4);
    let ordered =
        btree_map(any::<(i8, bool)>(), vec(any::<u16>(), 0..4).prop_map(BTreeSet::from_iter), 0..4);
    let lists = (vec(fixed, 0..3), vec(any::<i16>(), 0..4), 0..3usize);
    (any::<(Integers, Option<Option<Box<char>>>)>(), lists, [text(), text()], hashed, ordered, tree)
        .prop_map(|((integers, maybe), (fixed, queue, empties), text, hashed, ordered, tree)| {
            let (queue, empties, marker) = (queue.into(), vec![(); empties], PhantomData);
            Sample { integers, fixed, text, maybe, queue, empties, hashed, ordered, tree, marker }
        })
}
