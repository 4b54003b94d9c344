//! Filtering queries by their entities' links.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use super::*;

#[test]
fn filters_pass_entities_with_any_target_or_none() {
    let (mut world, [a, b, c]) = world_of();
    assert_eq!(world.query::<Entity>().filter::<Related<Escorts>>().count(), 0);
    assert_eq!(world.query::<Entity>().related_to::<Escorts>(a).count(), 0);
    assert_eq!(list(world.query::<Entity>().filter::<Unrelated<Escorts>>()), [a, b, c]);
    world.relate(b, Escorts(0), a).unwrap();
    world.relate(c, ChildOf, a).unwrap();
    assert_eq!(list(world.query::<Entity>().filter::<Related<Escorts>>()), [b]);
    assert_eq!(list(world.query::<Entity>().filter::<Unrelated<Escorts>>()), [a, c]);
    let either = world.query::<Entity>().filter::<Or<(Related<Escorts>, Related<ChildOf>)>>();
    assert!(!either.contains(a));
    assert_eq!(list(either), [b, c]);
}

#[test]
fn a_given_target_selects_its_sources_in_query_order_however_many_they_are() {
    for step in [2, 97] {
        let (mut world, all) = world_of::<400>();
        let [parent, leader] = [(); 2].map(|()| world.spawn(()));
        for (n, &entity) in all.iter().enumerate().rev() {
            let (to, other) = if n % step == 0 { (parent, leader) } else { (leader, parent) };
            world.relate(entity, ChildOf, to).unwrap();
            world.relate(entity, Escorts(0), if n % 3 == 0 { to } else { other }).unwrap();
            if n % 5 == 0 {
                world.insert(entity, Marked).unwrap();
            }
        }
        let every = || world.query::<Entity>();
        let children = list(every().into_iter().filter(|e| world.parent(e) == Some(parent)));
        assert_eq!(list(every().related_to::<ChildOf>(parent)), children);

        let narrowed = every().related_to::<ChildOf>(parent).without::<Marked>();
        let kept = |e: &Entity| !world.has::<Marked>(e) && world.is_related::<Escorts>(e, leader);
        let expected = list(children.iter().copied().filter(kept));
        assert!(!expected.is_empty());
        assert_eq!(list(narrowed.related_to::<Escorts>(leader)), expected);

        let visits = AtomicU32::new(0);
        world.query_mut::<&mut Number>().related_to::<ChildOf>(parent).par_for_each(|number| {
            number.0 = u32::MAX;
            visits.fetch_add(1, Relaxed);
        });
        assert_eq!(visits.into_inner() as usize, children.len());
        assert!(children.iter().all(|child| world.get::<Number>(child).unwrap().0 == u32::MAX));
    }
}

#[test]
fn lookups_keep_to_a_given_target() {
    let (mut world, [wanted, other, source]) = world_of();
    world.relate(source, Escorts(0), other).unwrap();
    let mut query = world.query_mut::<&mut Number>().related_to::<Escorts>(wanted);
    assert!(query.get(source).is_err());
    assert!(query.get_mut(source).is_err());
    assert!(query.get_many_mut([source]).is_err());
}

#[test]
fn a_dead_target_selects_nothing() {
    let (mut world, [child, old]) = world_of();
    world.despawn(old).unwrap();
    let new = world.spawn(());
    world.relate(child, ChildOf, new).unwrap();
    let query = world.query::<Entity>().related_to::<ChildOf>(old);
    assert!(query.is_empty() && !query.contains(child));
}
