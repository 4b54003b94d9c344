//! Making, breaking and looking up links.

use sheaf_ecs::Error;

use super::*;

#[test]
fn targets_and_sources_come_in_the_order_they_were_related() {
    let (mut world, [a, b, c, d]) = world_of();
    for (source, target) in [(a, d), (a, b), (c, b), (a, c), (d, b)] {
        world.relate(source, Escorts(0), target).unwrap();
    }
    assert_eq!(list(world.targets::<Escorts>(a)), [d, b, c]);
    assert_eq!(list(world.sources::<Escorts>(b)), [a, c, d]);
    assert_eq!(list(world.sources::<Escorts>(b).rev()), [d, c, a]);
    assert_eq!(world.sources::<Escorts>(b).len(), 3);

    assert_eq!(world.unrelate::<Escorts>(a, b).unwrap(), Some(Escorts(0)));
    assert_eq!(world.unrelate::<Escorts>(a, b).unwrap(), None);
    world.relate(a, Escorts(1), b).unwrap();
    assert_eq!(list(world.targets::<Escorts>(a)), [d, c, b]);
    assert_eq!(list(world.sources::<Escorts>(b)), [c, d, a]);
}

#[test]
fn relating_again_replaces_the_payload_and_keeps_the_order() {
    let (mut world, [a, b, c]) = world_of();
    world.relate(a, Escorts(1), b).unwrap();
    world.relate(a, Escorts(2), c).unwrap();
    world.relate(a, Escorts(3), b).unwrap();
    world.relation_mut::<Escorts>(a, c).unwrap().0 += 10;
    let escorts = world.relations::<Escorts>();
    assert!(escorts.outgoing(a).eq([(b, &Escorts(3)), (c, &Escorts(12))]));
    assert!(escorts.incoming(c).eq([(a, &Escorts(12))]));
    assert!(escorts.iter().eq([(a, &Escorts(3), b), (a, &Escorts(12), c)]));
    assert_eq!(escorts.len(), 2);
}

#[test]
fn an_exclusive_relation_keeps_only_the_latest_target() {
    let (mut world, [a, b, c]) = world_of();
    world.relate(a, Aims("mast".into()), b).unwrap();
    world.relate(a, Aims("keel".into()), c).unwrap();
    assert_eq!(list(world.targets::<Aims>(a)), [c]);
    assert_eq!(world.sources::<Aims>(b).len(), 0);
    assert_eq!(world.relation::<Aims>(a, c).unwrap().0, "keel");
    assert_eq!(world.unrelate::<Aims>(a, b).unwrap(), None);
    assert_eq!(world.target::<Aims>(a), Some(c));
}

#[test]
fn dead_entities_and_missing_links_are_errors_that_change_nothing() {
    let (mut world, [a, b, dead]) = world_of();
    world.despawn(dead).unwrap();
    world.relate(a, Aims("mast".into()), b).unwrap();
    for (source, target) in [(a, dead), (dead, a)] {
        let result = world.relate(source, Aims("keel".into()), target);
        assert!(matches!(result, Err(Error::NoSuchEntity { entity, .. }) if entity == dead));
        assert!(world.unrelate::<Aims>(source, target).is_err());
        assert!(matches!(world.relation::<Aims>(source, target), Err(Error::NoSuchEntity { .. })));
    }
    assert_eq!(world.target::<Aims>(a), Some(b));
    let error = world.relation_mut::<Escorts>(a, b).unwrap_err();
    assert_eq!(error.to_string(), "entity 0v1 has no `Escorts` link to 1v1");
}

#[test]
fn a_stale_handle_does_not_see_the_links_of_its_successor() {
    let (mut world, [a, old]) = world_of();
    world.despawn(old).unwrap();
    let new = world.spawn(());
    assert_eq!(new.index(), old.index());
    world.relate(new, ChildOf, a).unwrap();
    world.relate(a, Escorts(0), new).unwrap();
    assert_eq!(world.parent(old), None);
    assert_eq!(world.sources::<Escorts>(old).len(), 0);
    assert!(!world.is_related::<Escorts>(a, old) && !world.is_related::<ChildOf>(old, a));
}

#[test]
fn many_links_make_no_tables_and_stay_findable() {
    let (mut world, all) = world_of::<40>();
    let tables = world.tables().len();
    let pairs = || all.into_iter().flat_map(|source| all.map(|target| (source, target)));
    let number = |source: Entity, target: Entity| source.index() * 41 + target.index();
    pairs().for_each(|(s, t)| world.relate(s, Escorts(number(s, t)), t).unwrap());
    for (source, target) in pairs().filter(|(s, t)| number(*s, *t) % 3 == 0) {
        world.unrelate::<Escorts>(source, target).unwrap().unwrap();
    }
    world.shrink_to_fit();
    for (source, target) in pairs() {
        let expected = Some(number(source, target)).filter(|number| number % 3 != 0);
        assert_eq!(world.relation::<Escorts>(source, target).ok().map(|e| e.0), expected);
    }
    assert_eq!(world.tables().len(), tables);
    world.unrelate_all::<Escorts>(all[1]).unwrap();
    assert_eq!(world.targets::<Escorts>(all[1]).len(), 0);
    assert_ne!(world.sources::<Escorts>(all[1]).len(), 0);
}

#[test]
fn an_acyclic_graph_takes_diamonds_and_refuses_cycles() {
    #[derive(Relation)]
    #[relation(acyclic)]
    struct Needs;

    let (mut world, [a, b, c, d]) = world_of();
    for (source, target) in [(a, b), (a, c), (b, d), (c, d)] {
        world.relate(source, Needs, target).unwrap();
    }
    assert!(matches!(world.relate(d, Needs, a), Err(Error::RelationCycle { .. })));
    world.relate(b, Needs, c).unwrap();
    assert!(world.relate(c, Needs, b).is_err());
}

#[test]
fn far_off_ids_can_be_related() {
    let (mut world, [near]) = world_of();
    world.spawn_at(far(0), ()).unwrap();
    world.spawn_at(far(1), ()).unwrap();
    world.relate(far(1), ChildOf, far(0)).unwrap();
    world.relate(near, ChildOf, far(1)).unwrap();
    assert_eq!(list(world.ancestors(near)), [far(1), far(0)]);
    world.despawn(far(0)).unwrap();
    assert!(world.is_empty());
}

#[test]
fn the_world_describes_its_relations_by_stable_name() {
    #[derive(Relation, Clone)]
    #[relation(name = "Carries", cascade, clone)]
    struct Holds<T>(T);

    let (mut world, [a, b]) = world_of();
    world.relate(a, Holds(1_u8), b).unwrap();
    world.register_relation::<Aims>().unwrap();
    let described = world.relation_types().map(|info| {
        (info.name(), [info.is_exclusive(), info.is_acyclic(), info.cascades(), info.is_clone()])
    });
    let expected =
        [("Aims", [true, false, false, false]), ("Carries<u8>", [false, false, true, true])];
    assert_eq!(described.collect::<Vec<_>>(), expected);
    assert_eq!(world.relation::<Holds<u8>>(a, b).unwrap().0, 1);
}
