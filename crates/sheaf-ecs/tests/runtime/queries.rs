//! Run-time queries and their slices.

use sheaf_ecs::Error;
use sheaf_ecs::prelude::*;
use sheaf_ecs::runtime::{Definition, DynamicQuery};
use sheaf_ecs::runtime::{EntityColumn, Optional};

use super::{Mass, Opaque, Spot, heat, kelvin, matches};

/// `count` entities with `Heat`, whose `kelvin` is their number.
fn warm_world(count: usize, definition: Definition) -> (World, ComponentId, Vec<Entity>) {
    let mut world = World::new();
    let id = world.define_component(definition).unwrap();
    let all = (0..count).map(|n| world.spawn_values([(id, kelvin(n as f32))]).unwrap()).collect();
    (world, id, all)
}

#[test]
fn slices_mix_run_time_fields_with_rust_components() {
    let (mut world, id, all) = warm_world(3, heat().into());
    world.insert(all[1], Spot::default()).unwrap();
    world.insert(all[2], (Spot::default(), Mass(10.0))).unwrap();
    let spots = world.soa_columns::<Spot>();
    let mass = world.component_id::<Mass>();
    let kelvins = world.column::<f32>(id, "kelvin").unwrap();
    let masses = world.column::<Mass>(mass, "").unwrap();
    let query = world.parse_query("Heat, Spot, ?Mass").unwrap();
    let tick = world.tick();
    let mut found = world.select_mut(&query).unwrap();
    let looped = found.for_each_chunk(
        (spots.write(), kelvins, Optional(masses)),
        |(spots, kelvins, masses)| {
            for (row, y) in spots.y.iter_mut().enumerate() {
                *y = kelvins[row] + masses.map_or(0.0, |masses| masses[row].0);
            }
        },
    );
    looped.unwrap();
    assert_eq!([1, 2].map(|n| world.get::<Spot>(all[n]).unwrap().y), [1.0, 12.0]);
    let typed = world.query::<Entity>().filter::<Changed<Spot>>().since(tick);
    assert_eq!(matches(&world, &query), typed.iter().collect::<Vec<_>>());
}

#[test]
fn threads_share_and_split_slices() {
    let (mut world, id, all) = warm_world(100, heat().into());
    let kelvins = world.column::<f32>(id, "kelvin").unwrap();
    let levels = world.column::<u8>(id, "level").unwrap();
    let chunks = world.select_mut(&DynamicQuery::new().all([id])).unwrap().into_chunks();
    std::thread::scope(|scope| {
        for mut chunk in chunks {
            let kelvins = chunk.get(kelvins).unwrap();
            let levels = chunk.get(levels.write()).unwrap();
            for (piece, levels) in levels.chunks_mut(30).enumerate() {
                scope.spawn(move || levels.fill(kelvins[piece * 30] as u8));
            }
        }
    });
    assert_eq!(world.get_value(all[61], id, "level").unwrap(), Value::U8(60));
}

#[test]
fn a_parallel_loop_visits_and_marks_each_row_once() {
    for definition in [Definition::new(heat()), Definition::new(heat()).sparse()] {
        let (mut world, id, all) = warm_world(5000, definition.tracked());
        all.iter().step_by(700).for_each(|e| world.insert(e, Opaque).unwrap());
        let kelvins = world.column::<f32>(id, "kelvin").unwrap();
        let changed = DynamicQuery::new().changed(id).since(world.tick());
        let mut found = world.select_mut(&DynamicQuery::new().all([id])).unwrap();
        found
            .par_for_each_chunk(kelvins.write(), |kelvins| {
                kelvins.iter_mut().for_each(|k| *k += 1.0)
            })
            .unwrap();
        let mut found = world.select(&changed).unwrap();
        assert_eq!(found.len(), all.len());
        let checked = found.for_each_chunk((EntityColumn, kelvins), |(entities, kelvins)| {
            assert!(entities.iter().map(|e| e.index() as f32 + 1.0).eq(kelvins.iter().copied()));
        });
        checked.unwrap();
    }
}

#[test]
fn columns_that_alias_or_are_not_promised_are_refused() {
    let (mut world, id, _) = warm_world(1, heat().into());
    let kelvins = world.column::<f32>(id, "kelvin").unwrap();
    let levels = world.column::<u8>(id, "level").unwrap();
    let mut found = world.select_mut(&DynamicQuery::new().all([id])).unwrap();
    let aliased = |result| matches!(result, Err(Error::Aliased { .. }));
    assert!(aliased(
        found.for_each_chunk((kelvins, Optional(kelvins.write())), |_| unreachable!())
    ));
    assert!(aliased(found.par_for_each_chunk(&[kelvins.write(); 2][..], |_| unreachable!())));
    let mut chunk = found.into_chunks().next().unwrap();
    chunk.get([kelvins; 2]).unwrap();
    assert!(aliased(chunk.get((levels.write(), kelvins.write())).map(drop)));
    assert_eq!(chunk.get(levels.write()).unwrap(), [0], "a failed borrow holds on to nothing");
    assert!(aliased(chunk.get(levels).map(drop)));

    for query in [DynamicQuery::new(), DynamicQuery::new().optional([id])] {
        let looped = world.select(&query).unwrap().for_each_chunk(kelvins, |_| unreachable!());
        assert!(matches!(looped, Err(Error::NotQueried { .. })));
    }
    assert!(matches!(world.select(&DynamicQuery::new().added(id)), Err(Error::NotTracked { .. })));
}

#[test]
fn a_column_is_only_given_as_its_own_type() {
    let (mut world, id, _) = warm_world(1, heat().into());
    let [mass, spot, tag] = [
        world.component_id::<Mass>(),
        world.component_id::<Spot>(),
        world.component_id::<Opaque>(),
    ];
    let refusals = [
        (world.column::<f64>(id, "kelvin").map(drop), "holds `f32`, not `f64`"),
        (world.column::<f32>(id, "kelvn").map(drop), "did you mean `kelvin`?"),
        (world.column::<f32>(mass, "").map(drop), "holds `Mass`"),
        (world.column::<f64>(mass, "0").map(drop), "holds `f32`"),
        (world.column::<Spot>(spot, "").map(drop), "`soa_columns`"),
        (world.column::<Opaque>(tag, "").map(drop), "a tag has no columns"),
    ];
    for (result, expected) in refusals {
        let message = result.unwrap_err().to_string();
        assert!(message.contains(expected), "{message}");
    }
}

#[test]
fn whole_values_are_lent_for_reading_only() {
    let (mut world, id, _) = warm_world(2, Definition::new(heat()).whole());
    let values = world.column::<Value>(id, "").unwrap();
    let mut chunk =
        world.select_mut(&DynamicQuery::new().all([id])).unwrap().into_chunks().next().unwrap();
    assert!(matches!(chunk.get(values.write()), Err(Error::ReadOnlyColumn { .. })));
    assert_eq!(chunk.get(values).unwrap()[1].get("kelvin").unwrap(), &Value::F32(1.0));
}

#[test]
fn a_kept_query_follows_new_tables_and_skips_disabled_entities_unless_asked() {
    let (mut world, id, all) = warm_world(2, heat().into());
    let query = DynamicQuery::new().all([id]);
    assert_eq!(matches(&world, &query), all);
    world.insert(all[0], Disabled).unwrap();
    world.insert(all[1], Opaque).unwrap();
    assert_eq!(matches(&world, &query), [all[1]]);
    let query = query.optional([world.component_id::<Disabled>()]);
    assert_eq!(matches(&world, &query).len(), 2);

    let everything = DynamicQuery::new();
    let mut other = World::new();
    let strangers = [other.spawn(Opaque), other.spawn(Mass(0.0)), other.spawn(Spot::default())];
    assert_eq!(matches(&world, &everything), [all[1]]);
    assert_eq!(matches(&other, &everything).len(), strangers.len());
}

#[test]
fn the_order_does_not_depend_on_the_order_of_definitions() {
    let order = |names: [&str; 4]| {
        let mut world = World::new();
        world.define_components(names.map(Schema::record)).unwrap();
        for name in ["A", "B", "C", "D"] {
            let id = world.component_named(name).unwrap().id();
            world.spawn_values([(id, Value::record([]))]).unwrap();
        }
        matches(&world, &DynamicQuery::new())
    };
    assert_eq!(order(["A", "B", "C", "D"]), order(["D", "B", "A", "C"]));
}

#[test]
fn a_rare_sparse_component_gives_its_entities_in_query_order() {
    let (mut world, _, all) = warm_world(200, heat().into());
    let rare = world.define_component(Definition::new(Schema::record("Rare")).sparse()).unwrap();
    all.iter().step_by(2).for_each(|e| world.insert(e, Opaque).unwrap());
    [150, 3, 4, 5, 90].iter().for_each(|n| world.add_ids(all[*n], &[rare]).unwrap());
    let mut expected: Vec<_> = world.query::<Entity>().iter().collect();
    expected.retain(|e| world.has_id(e, rare).unwrap());
    assert_eq!(matches(&world, &DynamicQuery::new().all([rare])), expected);
}
