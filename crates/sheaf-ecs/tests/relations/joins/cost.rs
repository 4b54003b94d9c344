//! Shapes on which a join that forgot what it had found would take hours.

use super::*;

const MANY: usize = 60_000;

/// A red entity, and a chain that leads to it. The far end comes first in query order.
fn chain<R: Relation>(link: impl Fn() -> R) -> (World, Vec<Entity>) {
    let mut world = World::new();
    let mut all = Vec::from_iter((0..MANY).map(|_| world.spawn(())));
    all.push(world.spawn((Red, Serial(5))));
    all.windows(2).for_each(|pair| world.relate(pair[0], link(), pair[1]).unwrap());
    (world, all)
}

#[test]
fn a_long_chain_or_cycle_is_walked_once() {
    let (mut world, all) = chain(|| Follows);
    let serials = world.query::<Ancestor<Follows, &Serial>>();
    assert_eq!(serials.iter().map(|serial| serial.0 as usize).sum::<usize>(), 5 * MANY);
    let lookups = world.query::<Ancestor<Follows, &Red>>();
    assert_eq!(all.iter().filter(|one| lookups.contains(**one)).count(), MANY);

    world.relate(all[MANY - 1], Follows, all[0]).unwrap();
    assert_eq!(
        world.query::<()>().filter::<Not<AnyAncestor<Follows, With<Red>>>>().count(),
        MANY + 1
    );
}

#[test]
fn a_graph_with_cycles_is_searched_once() {
    let (mut world, all) = chain(|| Likes { much: 0 });
    all.windows(2).for_each(|pair| world.relate(pair[1], Likes { much: 0 }, pair[0]).unwrap());
    assert_eq!(world.query::<()>().filter::<AnyAncestor<Likes, With<Red>>>().count(), MANY + 1);
    assert_eq!(
        world.query::<()>().filter::<Not<AnyAncestor<Likes, With<Rare>>>>().count(),
        MANY + 1
    );
}

#[test]
fn siblings_are_searched_once() {
    let mut world = World::new();
    let parents = [world.spawn(()), world.spawn(())];
    (0..MANY).for_each(|child| _ = world.spawn_child(parents[child % 2], ()));
    type HasRedSibling = AnyTarget<ChildOf, AnySource<ChildOf, With<Red>>>;
    assert_eq!(world.query::<()>().filter::<Not<HasRedSibling>>().count(), MANY + 2);
}
