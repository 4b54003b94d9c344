//! Whatever would give an entity too many columns is refused, and changes nothing.

use sheaf_ecs::Error;
use sheaf_ecs::delta::{Feed, Replica};
use sheaf_ecs::prefab::PrefabProblem;
use sheaf_ecs::prelude::*;
use sheaf_ecs::runtime::Definition;

use super::Mass;

/// How many of the components of [`wide`] fit one entity.
const FITS: usize = 80;

/// Components `W0`, `W1` and so on, of 250 columns each. All together would overflow a table.
fn wide() -> (World, Vec<ComponentId>) {
    let mut world = World::new();
    let schema = |n| Schema::record(&format!("W{n}")).field::<[u8; 250]>("cells");
    let ids = world.define_components((0..270).map(schema)).unwrap();
    (world, ids)
}

fn defaults(ids: &[ComponentId]) -> Vec<(ComponentId, Value)> {
    ids.iter().map(|id| (*id, Value::record([]))).collect()
}

#[track_caller]
fn assert_refused<T>(result: Result<T, Error>) {
    assert!(matches!(result.err(), Some(Error::TooManyColumns { limit: 20_000, .. })));
}

#[test]
fn a_full_entity_takes_only_what_adds_no_run_time_column() {
    let (mut world, ids) = wide();
    let full = world.spawn(());
    assert_refused(world.add_ids(full, &ids));
    assert_refused(world.spawn_values(defaults(&ids)));
    world.add_ids(full, &ids[..FITS]).unwrap();
    assert_refused(world.add_ids(full, &ids[FITS..=FITS]));
    assert_refused(world.insert_values(full, defaults(&ids[FITS..=FITS])));
    assert_refused(world.transaction().add_ids(full, &ids[FITS..=FITS]));
    let mut bundle = DynamicBundle::new();
    bundle.add_value(world.component_info(ids[FITS]).unwrap(), Value::record([])).unwrap();
    assert_refused(world.insert_dynamic(full, &mut bundle));
    assert_refused(world.transaction().insert_dynamic(full, &mut bundle));
    assert!(!bundle.is_empty());
    assert_eq!((world.len(), world.has_id(full, ids[FITS]).unwrap()), (1, false));

    let sparse = Definition::new(Schema::record("Rare").field::<u8>("level")).sparse();
    let others = [world.define_component(sparse).unwrap(), world.component_id::<Mass>()];
    world.add_ids(full, &others).unwrap();
    world.insert_values(full, defaults(&[ids[0]; 2 * FITS])).unwrap();
}

#[test]
fn the_barrier_skips_only_the_inserts_that_do_not_fit() {
    let (mut world, ids) = wide();
    let old = world.spawn(());
    let mut commands = world.commands();
    let new = commands.spawn(());
    for entity in [old, new] {
        ids.chunks(FITS).for_each(|some| commands.add_ids(entity, some).unwrap());
        commands.insert(entity, Mass(1.0));
    }
    let report = world.flush().unwrap();
    assert_eq!(report.skipped().len(), 6);
    assert!(report.skipped().iter().all(|one| matches!(one.error(), Error::TooManyColumns { .. })));
    for entity in [old, new] {
        let held = ids.iter().take_while(|id| world.has_id(entity, **id).unwrap());
        assert!(held.count() == FITS && world.has::<Mass>(entity));
    }
}

#[test]
fn a_prefab_is_counted_with_its_bases() {
    let (mut world, ids) = wide();
    let mut define = |name, bases: &[&str], ids| {
        let start = bases.iter().fold(world.define_prefab(name), |all, base| all.extends(base));
        let values = defaults(ids).into_iter();
        values.fold(start, |all, (id, value)| all.with_value(id, value)).register()
    };
    define("full", &[], &ids[..FITS]).unwrap();
    let Err(Error::InvalidPrefab(error)) = define("over", &["full"], &ids[FITS..=FITS]) else {
        panic!("the prefab was not refused");
    };
    assert!(matches!(error.problem(), PrefabProblem::TooManyColumns { limit: 20_000, .. }));
}

#[cfg(feature = "save")]
#[test]
fn a_delta_is_counted_with_what_the_replica_added() {
    let ((mut source, theirs), (mut copy, ids)) = (wide(), wide());
    let mut feed = Feed::new();
    let mut replica = Replica::new();
    let entity = source.spawn_values(defaults(&theirs[..FITS])).unwrap();
    replica.apply(&mut copy, &feed.delta(&source).unwrap()).unwrap();
    source.remove_ids(entity, &theirs[..2]).unwrap();
    source.add_ids(entity, &theirs[FITS..=FITS]).unwrap();
    replica.apply(&mut copy, &feed.delta(&source).unwrap()).unwrap();

    copy.add_ids(entity, &ids[..1]).unwrap();
    source.add_ids(entity, &theirs[1..2]).unwrap();
    let delta = feed.delta(&source).unwrap();
    assert_refused(replica.apply(&mut copy, &delta));
    copy.remove_ids(entity, &ids[..1]).unwrap();
    replica.apply(&mut copy, &delta).unwrap();
}

#[cfg(feature = "scene")]
#[test]
fn a_scene_names_the_entity_that_has_too_many() {
    let (mut world, ids) = wide();
    let scene = |count| {
        let lines: String = (0..count).map(|n| format!("W{n} = {{}}\n")).collect();
        format!("[entity.slim]\n[entity.wide]\n{lines}").parse::<Scene>().unwrap()
    };
    let Err(Error::Scene(error)) = world.spawn_scene(&scene(ids.len())) else {
        panic!("the scene was not refused");
    };
    let [only] = error.problems() else { panic!("{error}") };
    assert_eq!((only.line(), only.column(), world.len()), (2, 9, 0));
    assert!(only.message().ends_with("67500 columns, and the limit is 20000"));

    let mut level = world.spawn_scene(&scene(FITS - 1)).unwrap();
    world.add_ids(level.get("wide").unwrap(), &ids[FITS..=FITS]).unwrap();
    assert_refused(world.reload_scene(&mut level, &scene(FITS)));
}
