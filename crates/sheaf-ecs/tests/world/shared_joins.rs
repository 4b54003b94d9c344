//! Joining a shared store's values to a query's entities.

use sheaf_ecs::prelude::*;
use sheaf_ecs::{SharedRead, SharedStore, SharedWrite};

#[derive(Component, Clone, Copy)]
#[component(soa)]
struct Warmth(f32);
#[derive(Component)]
#[component(tracked)]
struct Ice(f32);

#[test]
fn a_join_reaches_only_the_entities_that_have_a_value() {
    for is_fixed in [false, true] {
        let index = EntityIndex::new();
        let mut north = World::with_index(&index);
        let mut south = World::with_index(&index);
        let store = match is_fixed {
            true => SharedStore::<Warmth>::with_capacity(&index, 2, 8).unwrap(),
            false => SharedStore::new(&index),
        };
        let gone = north.spawn(Ice(0.0));
        north.despawn(gone).unwrap();
        // The first of these has the index of `gone`, whose value is still there.
        let floes = [1.0, 2.0, 3.0].map(|mass| north.spawn(Ice(mass)));
        let elsewhere = south.spawn(Ice(0.0));
        let mut values = store.write(&north).unwrap();
        for entity in [floes[2], gone, elsewhere, floes[1]] {
            values.insert(entity, Warmth(10.0)).unwrap();
        }
        let since = north.tick();
        let mut joined = Vec::from_iter(values.join_mut(north.query_mut::<&mut Ice>()));
        joined.iter_mut().for_each(|(ice, warmth)| warmth.0 -= ice.0);
        drop(joined);
        let read = values.join(north.query::<Entity>()).map(|(floe, warmth)| (floe, warmth.0));
        assert_eq!(Vec::from_iter(read), [(floes[1], 8.0), (floes[2], 7.0)]);
        assert_eq!(values.get(elsewhere).unwrap().0, 10.0);
        let changed = north.query::<Entity>().filter::<Changed<Ice>>().since(since);
        assert_eq!(Vec::from_iter(changed), floes[1..]);
    }
}

#[test]
fn systems_borrow_the_store_as_a_parameter() {
    fn melt(warmth: SharedRead<Warmth>, floes: Query<&mut Ice>) {
        warmth.join(floes).for_each(|(ice, warmth)| ice.0 -= warmth.0);
    }

    let index = EntityIndex::new();
    let mut world = World::with_index(&index);
    let store = SharedStore::<Warmth>::new(&index);
    let floe = world.spawn(Ice(5.0));
    assert!(world.run(melt).is_err());
    world.insert_resource(store.clone());
    world.run(|mut warmth: SharedWrite<Warmth>| warmth.insert(floe, Warmth(2.0))).unwrap();
    world.run(melt).unwrap();
    assert_eq!(world.get::<Ice>(floe).unwrap().0, 3.0);

    // This system would wait for itself.
    assert!(world.run(|_: SharedRead<Warmth>, _: SharedWrite<Warmth>| {}).is_err());
    let mut stranger = World::with_index(&EntityIndex::new());
    stranger.insert_resource(store);
    assert!(stranger.run(melt).is_err());
}
