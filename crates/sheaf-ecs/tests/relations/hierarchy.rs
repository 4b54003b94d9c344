//! Spawning, walking and reordering children.

use sheaf_ecs::Error;

use super::*;

fn numbers(world: &World, entities: impl Iterator<Item = Entity>) -> Vec<u32> {
    entities.map(|entity| world.get::<Number>(entity).unwrap().0).collect()
}

#[test]
fn descendants_come_depth_first_and_stay_within_the_subtree() {
    let mut world = World::new();
    let (mut branch, mut leaf) = (Entity::DANGLING, Entity::DANGLING);
    let root = world.spawn_with_children(Number(0), |root| {
        branch = root.spawn_with_children(Number(1), |branch| {
            branch.spawn_with_children(Number(2), |twig| leaf = twig.spawn(Number(3)));
            branch.spawn(Number(4));
        });
        root.spawn(Number(5));
    });
    assert_eq!(numbers(&world, world.children(root)), [1, 5]);
    assert_eq!(numbers(&world, world.descendants(root)), [1, 2, 3, 4, 5]);
    assert_eq!(numbers(&world, world.descendants(branch)), [2, 3, 4]);
    assert_eq!(numbers(&world, world.ancestors(leaf)), [2, 1, 0]);
    assert_eq!(world.descendants(leaf).count() + world.ancestors(root).count(), 0);
}

#[test]
fn a_child_of_a_dead_parent_is_not_spawned() {
    let (mut world, [parent]) = world_of();
    world.despawn(parent).unwrap();
    assert!(matches!(world.spawn_child(parent, Number(1)), Err(Error::NoSuchEntity { .. })));
    assert!(world.is_empty());
}

#[test]
fn an_entity_cannot_be_its_own_parent_or_its_descendants_child() {
    let (mut world, [a, b, c, d]) = world_of();
    for (child, parent) in [(b, a), (c, b), (d, c)] {
        world.relate(child, ChildOf, parent).unwrap();
    }
    for parent in [b, c, d] {
        let error = world.relate(b, ChildOf, parent).unwrap_err();
        assert!(
            error.to_string().starts_with(&format!("linking {b} to {parent} would make a cycle"))
        );
        assert_eq!(list(world.ancestors(d)), [c, b, a]);
    }
    world.relate(d, ChildOf, a).unwrap();
    world.relate(b, ChildOf, d).unwrap();
    assert_eq!(list(world.descendants(a)), [d, b, c]);
}

#[test]
fn a_child_moves_to_any_position() {
    for (from, to) in (0..4).flat_map(|from| (0..6).map(move |to| (from, to))) {
        let (mut world, [parent]) = world_of();
        let mut expected = list((0..4).map(|_| world.spawn_child(parent, ()).unwrap()));
        let child = expected.remove(from);
        expected.insert(to.min(3), child);
        world.move_child(child, to).unwrap();
        assert_eq!(list(world.children(parent)), expected);
        assert!(world.children(parent).rev().eq(expected.into_iter().rev()));
    }
}

#[test]
fn children_move_before_siblings_and_sort_stably() {
    let (mut world, [parent, a, b, c, stranger]) = world_of();
    [a, b, c].into_iter().for_each(|child| world.relate(child, ChildOf, parent).unwrap());
    world.move_child_before(c, a).unwrap();
    world.move_child_before(b, b).unwrap();
    assert_eq!(list(world.children(parent)), [c, a, b]);
    assert!(matches!(world.move_child_before(a, stranger), Err(Error::NotRelated { .. })));
    assert!(matches!(world.move_child(stranger, 0), Err(Error::NoParent { .. })));
    world.sort_children_by_key(parent, |e, world| world.get::<Number>(e).unwrap().0 % 2).unwrap();
    assert_eq!(list(world.children(parent)), [b, c, a]);
}

#[test]
fn a_chain_a_million_deep_is_walked_propagated_and_despawned() {
    const DEPTH: usize = 1_000_000;
    let mut world = World::new();
    // The leaf is stored first, so propagation has to bring every ancestor forward.
    let chain = list(world.spawn_batch(std::iter::repeat_n(Number(0), DEPTH)));
    chain.windows(2).for_each(|pair| world.relate(pair[0], ChildOf, pair[1]).unwrap());
    let (leaf, root) = (chain[0], chain[DEPTH - 1]);
    assert_eq!(world.ancestors(leaf).count(), DEPTH - 1);
    assert_eq!(world.descendants(root).count(), DEPTH - 1);
    assert!(world.relate(root, ChildOf, leaf).is_err());
    world.query_mut::<&mut Number>().propagate::<ChildOf>(|depth, parent| {
        depth.0 = parent.map_or(1, |parent| parent.0 + 1);
    });
    assert_eq!(world.get::<Number>(leaf).unwrap().0 as usize, DEPTH);
    world.despawn(root).unwrap();
    assert!(world.is_empty());
}

#[test]
fn a_system_walks_a_tree_with_the_worlds_own_words() {
    let mut world = World::new();
    let ship = world.spawn(());
    let masts = [(); 2].map(|()| world.spawn_child(ship, ()).unwrap());
    let walk = |tree: Relations<ChildOf>| {
        assert!(tree.children(ship).eq(masts));
        assert_eq!((tree.parent(masts[1]), tree.parent(ship)), (Some(ship), None));
    };
    world.run(walk).unwrap();
}
