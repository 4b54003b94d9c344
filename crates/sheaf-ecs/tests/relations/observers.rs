//! Observers of links, and the filters for entities whose links have changed.

use std::sync::{Arc, Mutex};

use sheaf_ecs::prelude::*;

use super::{Escorts, Marked, Number, world_of};

#[derive(Relation, Clone)]
#[relation(one_to_one)]
struct Drives;

#[derive(Relation, Clone)]
#[relation(symmetric)]
struct Adjoins;

/// Observes `R`, and gives a function that takes what was heard so far, by the entities' numbers.
fn listen<R: Relation>(world: &mut World) -> impl Fn() -> String + use<R> {
    let heard = Arc::new(Mutex::new(Vec::new()));
    let note = |sign: char| {
        let heard = heard.clone();
        move |source: Entity, target: Entity, world: &World, _: &mut Commands| {
            assert!(world.is_related::<R>(source, target));
            let [source, target] = [source, target].map(|end| world.get::<Number>(end).unwrap().0);
            heard.lock().unwrap().push(format!("{source}{sign}{target}"));
        }
    };
    world.on_relate::<R>(note('+'));
    world.on_unrelate::<R>(note('-'));
    move || std::mem::take(&mut *heard.lock().unwrap()).join(" ")
}

#[test]
fn a_replaced_link_is_reported_before_the_new_one() {
    let (mut world, [a, b, c, d]) = world_of();
    let heard = listen::<Drives>(&mut world);
    world.relate(a, Drives, c).unwrap();
    world.relate(b, Drives, d).unwrap();
    world.relate(a, Drives, d).unwrap();
    world.relate(a, Drives, d).unwrap();
    assert_eq!(heard(), "0+2 1+3 0-2 1-3 0+3");
}

#[test]
fn a_symmetric_link_is_reported_once_each_way() {
    let (mut world, [a, b]) = world_of();
    let heard = listen::<Adjoins>(&mut world);
    world.relate(b, Adjoins, a).unwrap();
    world.relate(a, Adjoins, a).unwrap();
    assert_eq!(heard(), "1+0 0+1 0+0");
    world.despawn(a).unwrap();
    assert_eq!(heard(), "0-1 0-0 1-0");
}

#[test]
fn a_tree_is_reported_as_it_is_spawned_cloned_taken_and_despawned() {
    let (mut world, [root]) = world_of();
    let heard = listen::<ChildOf>(&mut world);
    let child = world.spawn_child(root, Number(1)).unwrap();
    world.commands().spawn_child(child, Number(2));
    world.flush().unwrap();
    assert_eq!(heard(), "1+0 2+1");

    let twin = world.clone_entity(child).unwrap();
    world.move_child(twin, 0).unwrap();
    assert_eq!(heard(), "1+0 2+1");
    let taken = world.take_entities([twin]).unwrap();
    assert_eq!(heard(), "1-0 2-1");
    world.put_back_entities(taken, |other| other);
    assert_eq!(heard(), "2+1 1+0");
    world.despawn(child).unwrap();
    assert_eq!(heard(), "1-0 2-1");
}

#[test]
fn a_commit_reports_each_link_in_order_and_a_rollback_none() {
    let (mut world, [a, b]) = world_of();
    let heard = listen::<ChildOf>(&mut world);
    for commits in [false, true] {
        let mut attempt = world.transaction();
        let child = attempt.spawn_child(a, Number(2)).unwrap();
        attempt.relate(child, ChildOf, b).unwrap();
        attempt.despawn(b).unwrap();
        assert_eq!(heard(), "");
        if commits {
            attempt.commit().unwrap();
        }
    }
    assert_eq!(heard(), "2+0 2-0 2+1 2-1");
}

#[test]
fn commands_apply_before_the_verb_returns() {
    let (mut world, [a, b]) = world_of();
    world.on_relate::<Escorts>(|_, target, _, commands| commands.insert(target, Marked));
    world.on_unrelate::<Escorts>(|_, target, _, commands| commands.remove::<Marked>(target));
    let breaks: [fn(&mut World, Entity, Entity); 3] = [
        |world, a, b| _ = world.unrelate::<Escorts>(a, b).unwrap(),
        |world, a, _| world.unrelate_all::<Escorts>(a).unwrap(),
        |world, a, b| _ = world.unrelate_named(a, "Escorts", b).unwrap(),
    ];
    for cut in breaks {
        world.relate(a, Escorts(1), b).unwrap();
        assert!(world.has::<Marked>(b));
        cut(&mut world, a, b);
        assert!(!world.has::<Marked>(b));
    }
}

#[test]
fn the_observer_of_a_transient_link_cannot_change_the_state() {
    let (mut world, [ship]) = world_of();
    world.on_relate::<Escorts>(|_, target, _, commands| commands.insert(target, Marked));
    let camera = world.spawn(Transient);
    world.relate(camera, Escorts(1), ship).unwrap();
    assert!(!world.has::<Marked>(ship));
    assert!(matches!(world.flush(), Err(sheaf_ecs::Error::WritesState { .. })));
}

#[test]
fn the_links_of_transient_entities_are_reported_when_their_target_leaves_the_world() {
    let index = EntityIndex::new();
    let mut world = World::with_index(&index);
    let ship = world.spawn(Number(0));
    let camera = world.spawn((Transient, Number(1)));
    world.relate(camera, Escorts(1), ship).unwrap();
    let heard = listen::<Escorts>(&mut world);
    world.move_entity(ship, &mut World::with_index(&index)).unwrap();
    assert_eq!(heard(), "1-0");
}

#[test]
fn a_panic_before_a_link_is_broken_keeps_it() {
    let (mut world, [a, b, c]) = world_of();
    world.relate(a, Drives, b).unwrap();
    world.on_unrelate::<Drives>(|_, _, _, _| panic!("planned"));
    let replace = std::panic::AssertUnwindSafe(|| world.relate(a, Drives, c));
    assert!(std::panic::catch_unwind(replace).is_err());
    assert_eq!(world.target::<Drives>(a), Some(b));
}

/// The numbers of the entities whose targets have changed since this was last called, and of those
/// whose sources have.
fn relinked(world: &mut World) -> [Vec<u32>; 2] {
    let look = |children: Query<&Number, TargetsChanged<ChildOf>>,
                parents: Query<&Number, SourcesChanged<ChildOf>>| {
        [children.iter().collect::<Vec<_>>(), parents.iter().collect()].map(|found| {
            let mut numbers: Vec<_> = found.into_iter().map(|number| number.0).collect();
            numbers.sort_unstable();
            numbers
        })
    };
    world.call(look).unwrap()
}

#[test]
fn filters_pass_the_ends_of_links_that_were_made_or_broken() {
    let (mut world, [a, b, c, _]) = world_of();
    world.track_links::<ChildOf>();
    world.relate(a, ChildOf, b).unwrap();
    assert_eq!(relinked(&mut world), [vec![0], vec![1]]);
    let before = world.snapshot().unwrap();

    world.relate(a, ChildOf, b).unwrap();
    world.spawn_child(b, Transient).unwrap();
    world.transaction().relate(c, ChildOf, b).unwrap();
    assert_eq!(relinked(&mut world), [[0; 0]; 2]);
    world.relate(a, ChildOf, c).unwrap();
    assert_eq!(relinked(&mut world), [vec![0], vec![1, 2]]);
    world.despawn(a).unwrap();
    assert_eq!(relinked(&mut world), [vec![], vec![2]]);
    assert!(world.flush().unwrap().is_empty());

    world.restore(&before).unwrap();
    assert_eq!(relinked(&mut world), [vec![0], vec![1]]);
}

#[test]
#[should_panic = "call `world.track_links::<ChildOf>()` first"]
fn a_filter_on_links_that_are_not_tracked_says_so() {
    relinked(&mut World::new());
}

#[cfg(feature = "scene")]
#[test]
fn a_scene_has_no_trace_of_tracking() {
    let texts = [false, true].map(|tracks| {
        let mut world = World::new();
        if tracks {
            world.track_links::<ChildOf>();
        }
        world.spawn_with_children((), |children| _ = children.spawn(()));
        world.scene_writer().everything().write().unwrap().text().to_owned()
    });
    assert_eq!(texts[0], texts[1]);
}
