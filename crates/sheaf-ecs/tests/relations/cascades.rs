//! What happens to links, sources and payloads when an entity dies.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use super::*;

#[derive(Relation)]
#[relation(cascade)]
struct BoundTo;

/// Counts as a reference to its token until it is dropped, which may panic.
#[derive(Component, Relation)]
struct Fragile {
    _token: Arc<()>,
    panics: bool,
}

impl Drop for Fragile {
    fn drop(&mut self) {
        assert!(!self.panics, "a fragile value was dropped");
    }
}

fn panics(work: impl FnOnce()) -> bool {
    catch_unwind(AssertUnwindSafe(work)).is_err()
}

#[test]
fn by_default_sources_outlive_their_target() {
    let (mut world, [a, b, c]) = world_of();
    for (source, target) in [(a, b), (a, c), (b, c), (b, b)] {
        world.relate(source, Escorts(0), target).unwrap();
    }
    world.despawn(b).unwrap();
    assert_eq!(list(world.targets::<Escorts>(a)), [c]);
    assert_eq!(list(world.sources::<Escorts>(c)), [a]);
    let successor = world.spawn(());
    assert_eq!(world.targets::<Escorts>(successor).len(), 0);
}

#[test]
fn a_cascade_crosses_relations_diamonds_and_cycles() {
    let (mut world, [above, root, a, b, c, bystander]) = world_of();
    for (source, target) in [(a, root), (b, root), (c, a), (c, b), (root, c), (a, above)] {
        world.relate(source, BoundTo, target).unwrap();
    }
    world.relate(root, ChildOf, above).unwrap();
    world.relate(b, ChildOf, c).unwrap();
    let grandchild = world.spawn_child(c, ()).unwrap();
    world.set_key(grandchild, "doomed").unwrap();
    world.relate(bystander, Escorts(0), grandchild).unwrap();
    world.despawn(root).unwrap();
    assert!(world.len() == 2 && world.contains(above) && world.contains(bystander));
    assert!(world.relations::<BoundTo>().is_empty() && world.relations::<ChildOf>().is_empty());
    assert!(world.relations::<Escorts>().is_empty() && world.keys().is_empty());
}

#[test]
fn an_exclusive_cycle_is_despawned_once() {
    #[derive(Relation)]
    #[relation(exclusive, cascade)]
    struct Follows;

    let (mut world, [a, b, c]) = world_of();
    for (source, target) in [(a, b), (b, a), (c, c)] {
        world.relate(source, Follows, target).unwrap();
    }
    world.despawn(a).unwrap();
    world.despawn(c).unwrap();
    assert!(world.is_empty());
}

#[test]
fn the_ids_after_a_cascade_do_not_depend_on_the_order_of_registration() {
    let next_ids = |register: fn(&mut World) -> sheaf_ecs::Result<()>| {
        let (mut world, [root, a, b]) = world_of();
        register(&mut world).unwrap();
        world.relate(a, ChildOf, root).unwrap();
        world.relate(b, BoundTo, root).unwrap();
        world.despawn(root).unwrap();
        list(world.spawn_batch([(); 3]))
    };
    let bound_first = next_ids(World::register_relation::<BoundTo>);
    assert_eq!(bound_first, next_ids(World::register_relation::<ChildOf>));
}

#[test]
fn panicking_drops_during_a_cascade_leave_everything_consistent() {
    let token = Arc::new(());
    let fragile = |panics| Fragile { _token: token.clone(), panics };
    let (mut world, [root, survivor]) = world_of();
    for n in 0..6 {
        let child = world.spawn_child(root, fragile(n % 2 == 0)).unwrap();
        world.relate(survivor, fragile(n % 3 == 0), child).unwrap();
        world.set_key(child, n.to_string()).unwrap();
    }
    world.relate(survivor, fragile(false), survivor).unwrap();
    assert!(panics(|| world.despawn(root).unwrap()));
    assert_eq!(Arc::strong_count(&token), 2);
    assert_eq!(list(world.query::<Entity>()), [survivor]);
    assert_eq!(list(world.targets::<Fragile>(survivor)), [survivor]);
    assert!(world.keys().is_empty() && world.relations::<ChildOf>().is_empty());
    world.despawn(survivor).unwrap();
    assert_eq!(Arc::strong_count(&token), 1);
}

#[test]
fn every_way_of_losing_payloads_drops_each_once_despite_panics() {
    let ways: [fn(&mut World, Entity); 3] = [
        |world, _| world.clear(),
        |world, _| drop(std::mem::take(world)),
        |world, source| world.unrelate_all::<Fragile>(source).unwrap(),
    ];
    for lose in ways {
        let token = Arc::new(());
        let fragile = || Fragile { _token: token.clone(), panics: true };
        let (mut world, [a, b]) = world_of();
        world.relate(a, fragile(), b).unwrap();
        assert!(panics(|| world.relate(a, fragile(), b).unwrap()));
        world.relate(a, fragile(), a).unwrap();
        assert_eq!(Arc::strong_count(&token), 3);
        assert!(panics(|| lose(&mut world, a)));
        assert_eq!(Arc::strong_count(&token), 1);
        assert!(world.relations::<Fragile>().is_empty());
    }
}

#[test]
fn a_cleared_world_has_no_links_and_takes_new_ones() {
    let (mut world, [a, b]) = world_of();
    world.relate(a, ChildOf, b).unwrap();
    world.relate(a, Escorts(1), b).unwrap();
    world.clear();
    let [c, d] = [(); 2].map(|()| world.spawn(()));
    assert_eq!((world.parent(c), world.target::<Escorts>(c)), (None, None));
    world.relate(d, Escorts(2), c).unwrap();
    assert!(world.relations::<Escorts>().iter().eq([(d, &Escorts(2), c)]));
}
