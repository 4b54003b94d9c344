//! Spawning many instances in one call.

use std::iter::repeat_n;

use super::*;

fn depot() -> World {
    let mut world = World::new();
    let values = (Position { x: 2.0, y: 3 }, Cargo(vec![4]), Engine, Hostile);
    world.define_prefab("tug").with(values).register().unwrap();
    world
}

#[test]
fn a_batch_gives_the_ids_and_values_of_single_spawns() {
    let rows = |world: &World| -> Vec<_> {
        let query = world.query::<(Entity, &Position, &Cargo, &Hull, &Fuel)>().with::<Hostile>();
        query
            .iter()
            .map(|(e, p, cargo, hull, fuel)| (e, *p, cargo.clone(), *hull, fuel.0))
            .collect()
    };
    for count in [0, 1, 2047, 2048, 2049, 4500] {
        let [mut batched, mut single] = [depot(), depot()];
        for world in [&mut batched, &mut single] {
            let old: Vec<_> = world.spawn_batch(repeat_n((), 9)).collect();
            old.iter().step_by(2).for_each(|entity| world.despawn(entity).unwrap());
        }
        // The filter hides the length.
        let positions = (0..count).map(|n| Position { x: n as f32, y: 1 }).filter(|_| true);
        let ids = batched.spawn_prefab_batch("tug", positions.clone()).unwrap();
        assert!(ids.eq(positions.map(|position| single.spawn_prefab("tug", position).unwrap())));
        let ids = batched.spawn_prefab_batch("tug", repeat_n((), count)).unwrap();
        assert!(ids.eq((0..count).map(|_| single.spawn_prefab("tug", ()).unwrap())));
        assert_eq!(rows(&batched).len(), 2 * count);
        assert_eq!(rows(&batched), rows(&single));
    }
}

#[test]
fn optional_and_repeated_overrides_are_decided_for_each_instance() {
    let mut world = depot();
    let ids = world.spawn_prefab_batch("tug", [Some(Hull(7)), None, Some(Hull(9))]).unwrap();
    assert!(ids.map(|tug| hull(&world, tug)).eq([7, 1, 9]));
    let ids = world.spawn_prefab_batch("tug", repeat_n((Cargo(vec![1]), Cargo(vec![2])), 2));
    assert!(ids.unwrap().all(|tug| world.get::<Cargo>(tug).unwrap().0 == [2]));
}

#[test]
fn the_instances_before_an_iterators_panic_stay() {
    let mut world = depot();
    let hulls = (0..5000).map(|n| if n < 2100 { Hull(n) } else { panic!("no more") });
    assert!(panics(|| world.spawn_prefab_batch("tug", hulls)));
    assert!(world.query::<(&Hull, &Cargo)>().iter().map(|(hull, _)| hull.0).eq(0..2100));
}

#[test]
fn a_clone_that_panics_in_a_batch_drops_every_other_value_once() {
    #[derive(Component, Clone)]
    struct Early(#[allow(dead_code)] Arc<()>);
    #[derive(Component, Clone)]
    struct Given(#[allow(dead_code)] Arc<()>);
    let (early, given) = (Arc::new(()), Arc::new(()));
    let (fragile, budget) = Fragile::with_budget(3000);
    let mut world = World::new();
    world.define_prefab("cup").with((Early(early.clone()), fragile)).register().unwrap();
    assert!(panics(|| world.spawn_prefab_batch("cup", repeat_n(Given(given.clone()), 5000))));
    let finished = world.query::<(&Early, &Fragile, &Given)>().iter().count();
    assert!(finished == world.len() && (1..=3000).contains(&finished));
    let counts = [Arc::strong_count(&early), Arc::strong_count(&budget), Arc::strong_count(&given)];
    assert_eq!(counts, [finished + 2, finished + 2, finished + 1]);
}

#[test]
fn unusual_layouts_are_aligned_and_cloned() {
    static CLONES: AtomicUsize = AtomicUsize::new(0);
    #[derive(Component, Clone)]
    #[repr(align(256))]
    struct Wide(u8);
    #[derive(Component)]
    struct Counted;
    impl Clone for Counted {
        fn clone(&self) -> Self {
            CLONES.fetch_add(1, Relaxed);
            Self
        }
    }
    let mut world = World::new();
    world.define_prefab("wide").with((Wide(3), Counted)).register().unwrap();
    let last = world.spawn_prefab_batch("wide", repeat_n((), 100)).unwrap().next_back().unwrap();
    world.clone_entity(last).unwrap();
    let is_right =
        |wide: &&Wide| wide.0 == 3 && std::ptr::from_ref(*wide).addr().is_multiple_of(256);
    assert_eq!(world.query::<&Wide>().with::<Counted>().iter().filter(is_right).count(), 101);
    assert_eq!(CLONES.load(Relaxed), 101);
}
