//! Handles name one entity for ever, wherever their bits came from.

use std::collections::HashSet;

use sheaf_ecs::Error;
use sheaf_ecs::prelude::*;

use crate::allocations::bytes_allocated_by;
use crate::fixtures::*;

fn id(index: u32, generation: u32) -> Entity {
    Entity::from_bits(u64::from(generation) << 32 | u64::from(index)).unwrap()
}

#[test]
fn a_handle_takes_eight_bytes_also_in_an_option() {
    assert_eq!((size_of::<Entity>(), size_of::<Option<Entity>>()), (8, 8));
}

#[test]
fn a_handle_converts_to_bits_and_back() {
    let entity = World::new().spawn(());
    assert_eq!(Entity::from_bits(entity.to_bits()).unwrap(), entity);
    assert_eq!(id(12, 3).to_string(), "12v3");
    assert!(error_of(Entity::from_bits(7)).contains("`Entity::to_bits`"));
}

#[test]
fn no_verb_reaches_the_next_holder_of_an_index_through_a_stale_handle() {
    let mut world = World::new();
    let stale = world.spawn((Hull(1), Burning(1)));
    world.despawn(stale).unwrap();
    let heir = world.spawn((Hull(2), Burning(2)));
    assert_eq!(heir.index(), stale.index());

    assert!(!world.contains(stale) && !world.has::<Burning>(stale) && !world.has::<()>(stale));
    let errors = [
        error_of(world.get::<Burning>(stale)),
        error_of(world.get_mut::<Hull>(stale)),
        error_of(world.query::<&Burning>().get(stale)),
        error_of(world.insert(stale, Hull(9))),
        error_of(world.try_add(stale, Hostile)),
        error_of(world.remove::<Burning>(stale)),
        error_of(world.take::<Hull>(stale)),
        error_of(world.components_of(stale)),
        error_of(world.despawn(stale)),
    ];
    assert_eq!(errors, ["entity 0v1 is not alive"; 9]);
    assert_eq!(world.get::<(Hull, Burning)>(heir).unwrap(), (&Hull(2), &Burning(2)));
}

#[test]
fn clearing_ends_every_handle_for_good() {
    let mut world = World::new();
    let old: Vec<_> = world.spawn_batch((0..50).map(|n| (Hull(n), Burning(n)))).collect();
    world.clear();
    assert!(world.is_empty());
    world.shrink_to_fit();
    world.spawn_batch((0..80).map(Hull));
    assert_eq!(world.len(), 80);
    assert!(old.iter().all(|entity| !world.contains(entity)));
    assert!(world.query::<&Burning>().is_empty());
}

#[test]
fn clearing_frees_ids_as_despawning_from_the_highest_index_down_does() {
    let populated = || {
        let mut world = World::new();
        world.spawn_at(id(700, u32::MAX), ()).unwrap();
        let all: Vec<_> = (0..3000).map(|_| world.spawn(())).collect();
        let is_doomed = |index: u32| index.is_multiple_of(7) || (1000..2100).contains(&index);
        let doomed = all.iter().filter(|entity| is_doomed(entity.index()));
        doomed.for_each(|entity| world.despawn(*entity).unwrap());
        world
    };
    let next_ids = |world: &mut World| Vec::from_iter((0..3100).map(|_| world.spawn(())));
    let mut despawned = populated();
    let mut alive: Vec<_> = despawned.query::<Entity>().iter().collect();
    alive.sort_by_key(|entity| entity.index());
    alive.iter().rev().for_each(|entity| despawned.despawn(*entity).unwrap());

    let mut cleared = populated();
    let before = cleared.snapshot().unwrap();
    cleared.clear();
    assert_eq!(next_ids(&mut cleared), next_ids(&mut despawned));
    cleared.restore(&before).unwrap();
    cleared.clear();
    cleared.restore(&before).unwrap();
    assert!(alive.iter().all(|entity| cleared.contains(*entity)));
    assert_eq!(next_ids(&mut cleared), next_ids(&mut populated()));
}

#[test]
fn an_index_whose_generations_run_out_is_retired() {
    let mut world = World::new();
    world.spawn_at(id(0, u32::MAX - 1), Hull(0)).unwrap();
    world.despawn(id(0, u32::MAX - 1)).unwrap();
    let last = world.spawn(Hull(1));
    assert_eq!(last, id(0, u32::MAX));
    world.despawn(last).unwrap();
    world.shrink_to_fit();

    assert!(world.spawn_batch((0..10).map(Hull)).all(|entity| entity.index() != 0));
    for old in [id(0, 1), last] {
        assert!(!world.contains(old));
        assert!(matches!(world.spawn_at(old, ()), Err(Error::IdUsedUp { .. })));
    }
}

#[test]
fn spawn_at_refuses_ids_that_are_in_use_or_used_up() {
    let (mut world, census) = (World::new(), Census::default());
    world.spawn_at(id(3, 5), Hull(1)).unwrap();
    for generation in [4, 5, 6] {
        let refusal = world.spawn_at(id(3, generation), census.token());
        assert!(matches!(refusal, Err(Error::IdInUse { .. })));
    }
    world.despawn(id(3, 5)).unwrap();
    for used in [id(3, 4), id(3, 5), Entity::DANGLING] {
        assert!(matches!(world.spawn_at(used, census.token()), Err(Error::IdUsedUp { .. })));
    }
    assert_eq!((world.len(), census.alive()), (0, 0));
    world.spawn_at(id(3, 9), Hull(2)).unwrap();
    assert_eq!(world.get::<Hull>(id(3, 9)).unwrap(), &Hull(2));
}

#[test]
fn ordinary_spawns_step_around_chosen_ids() {
    let mut world = World::new();
    let freed: Vec<_> = world.spawn_batch([(); 6]).collect();
    freed.iter().for_each(|entity| world.despawn(entity).unwrap());
    let chosen = [id(2, 7), id(5, 2), id(8, 1), id(9_000, 4)];
    chosen.iter().for_each(|entity| world.spawn_at(*entity, Burning(entity.index())).unwrap());

    let spawned = world.spawn_batch((0..10_000).map(Hull));
    let indexes: HashSet<_> = spawned.chain(chosen).map(Entity::index).collect();
    assert_eq!((indexes.len(), world.len()), (10_004, 10_004));
    assert!(chosen.iter().all(|e| world.get::<Burning>(e).unwrap().0 == e.index()));
}

/// With an array entry for every index, these worlds would need 64 GiB each.
#[test]
fn the_highest_indexes_cost_no_more_than_low_ones() {
    for index in [1 << 20, 1 << 31, u32::MAX - 1] {
        let (mut world, far) = (World::new(), id(index, 77));
        let near = world.spawn((Hull(0), Burning(0)));
        let bytes = bytes_allocated_by(|| {
            assert!(!world.contains(far) && world.get::<Burning>(far).is_err());
            world.spawn_at(far, (Hull(1), Burning(2))).unwrap();
            world.relate(far, ChildOf, near).unwrap();
            world.set_key(far, "far").unwrap();
        });
        assert!(bytes < 64 << 10, "{bytes} bytes for {far}");
        assert!(
            world
                .query::<(Entity, &Burning)>()
                .iter()
                .eq([(near, &Burning(0)), (far, &Burning(2))])
        );
        assert_eq!(world.take::<Hull>(far).unwrap(), Hull(1));
        world.clear();
        assert!(!world.contains(far));
    }
}

#[test]
fn a_handle_from_arbitrary_bits_finds_nothing_and_allocates_nothing() {
    let mut world = World::new();
    world.spawn_batch((0..100).map(|n| (Hull(n), Burning(n))));
    world.despawn(id(7, 1)).unwrap();
    let scattered = (1..2000_u64).map(|n| n.wrapping_mul(0x9e37_79b9_7f4a_7c15));
    let close = [id(7, 1), id(7, 2), id(8, 2), id(100, 1), id(u32::MAX, 1), Entity::DANGLING];
    for forged in scattered.map(|bits| Entity::from_bits(bits).unwrap()).chain(close) {
        let bytes = bytes_allocated_by(|| {
            assert!(!world.contains(forged) && !world.has::<Burning>(forged));
            assert!(world.get::<Hull>(forged).is_err() && world.despawn(forged).is_err());
            assert!(world.insert(forged, Burning(0)).is_err());
        });
        assert_eq!(bytes, 0);
        assert!(!world.query::<&Burning>().contains(forged));
    }
}

#[test]
fn a_batch_returns_its_ids_in_order_also_when_they_are_recycled() {
    let mut world = World::new();
    let first: Vec<_> = world.spawn_batch((0..20).map(Hull)).collect();
    first.iter().step_by(3).for_each(|entity| world.despawn(entity).unwrap());
    let ids = world.spawn_batch((100..120).map(Hull));
    assert_eq!(ids.len(), 20);
    assert!(ids.map(|entity| world.get::<Hull>(entity).unwrap().0).eq(100..120));
}
