//! Random edits, immediate and staged, and random queries, against a plain map.

use std::collections::BTreeMap;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use sheaf_ecs::prelude::*;
use sheaf_ecs::runtime::DynamicQuery;
use sheaf_ecs::runtime::{EntityColumn, Optional};

use super::{every_storage, kelvin};

/// The kelvin of each entity's components, and whether that was written since the last query.
type Model = BTreeMap<(Entity, usize), (f32, bool)>;

fn chosen(mask: u8) -> impl Iterator<Item = usize> {
    (0..4).filter(move |n| mask >> n & 1 == 1)
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn edits_and_queries_agree_with_a_map(
        staged: bool,
        rounds in prop::collection::vec((prop::collection::vec((0..4, 0..8usize, 0..16u8), 0..40), any::<[u8; 8]>()), 1..5),
    ) {
        check(staged, rounds);
    }
}

type Round = (Vec<(i32, usize, u8)>, [u8; 8]);

fn check(staged: bool, rounds: Vec<Round>) {
    let mut world = World::new();
    let mut model = Model::new();
    let ids = world.define_components(every_storage()).unwrap();
    let pick = |mask| chosen(mask).map(|n| ids[n]).collect::<Vec<_>>();
    let entities: Vec<_> = (0..8).map(|_| world.spawn(())).collect();
    let mut next = 0.0;
    for (edits, masks) in rounds {
        let tick = world.tick();
        model.values_mut().for_each(|(_, changed)| *changed = false);
        for (verb, entity, mask) in edits {
            macro_rules! edit {
                ($($call:tt)*) => {
                    if staged { world.commands().$($call)* } else { world.$($call)* }.unwrap()
                };
            }
            let e = entities[entity];
            next += 1.0;
            match verb {
                0 => edit!(add_ids(e, &pick(mask))),
                1 => edit!(remove_ids(e, &pick(mask))),
                2 => edit!(insert_values(e, pick(mask).into_iter().map(|id| (id, kelvin(next))))),
                _ => {}
            }
            for n in chosen(mask) {
                match verb {
                    0 => _ = model.entry((e, n)).or_insert((0.0, true)),
                    1 => _ = model.remove(&(e, n)),
                    _ if verb == 2 => _ = model.insert((e, n), (next, true)),
                    _ if model.contains_key(&(e, n)) => {
                        edit!(set_value(e, ids[n], "kelvin", next));
                        model.insert((e, n), (next, true));
                    }
                    _ => {}
                }
            }
        }
        assert!(world.flush().unwrap().is_empty());

        let [all, not, any, changed] = [0, 2, 4, 6].map(|n| masks[n] & masks[n + 1] & 15);
        let mut query =
            DynamicQuery::new().all(pick(all)).not(pick(not)).optional(pick(15)).since(tick);
        query = pick(changed).into_iter().fold(query, DynamicQuery::changed);
        if any != 0 {
            query = query.any(pick(any));
        }
        let passes = |e: &Entity| {
            let has = |n| model.contains_key(&(*e, n));
            chosen(all).all(has)
                && !chosen(not).any(has)
                && (any == 0 || chosen(any).any(has))
                && chosen(changed).all(|n| model.get(&(*e, n)).is_some_and(|(_, changed)| *changed))
        };
        let row =
            |e: Entity| (e, [0, 1, 2, 3].map(|n| model.get(&(e, n)).map(|(kelvin, _)| *kelvin)));
        let expected: Vec<_> = world.query::<Entity>().iter().filter(passes).map(row).collect();

        let flat = [0, 1].map(|n| Optional(world.column::<f32>(ids[n], "kelvin").unwrap()));
        let whole = [2, 3].map(|n| Optional(world.column::<Value>(ids[n], "").unwrap()));
        let mut found = Vec::new();
        let looped = world.select(&query).unwrap().for_each_chunk(
            (EntityColumn, flat, whole),
            |(entities, flat, whole)| {
                for (row, e) in entities.iter().enumerate() {
                    let [a, b] = flat.map(|column| Some(column?[row]));
                    let [c, d] = whole.map(|column| column?[row].get("kelvin").unwrap().to().ok());
                    found.push((*e, [a, b, c, d]));
                }
            },
        );
        looped.unwrap();
        assert_eq!(found, expected);
    }
}
