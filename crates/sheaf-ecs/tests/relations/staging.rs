//! Links and keys through commands, and as observers see them.

use std::sync::{Arc, Mutex};

use sheaf_ecs::Error;

use super::*;

#[test]
fn staged_links_and_keys_apply_in_order_at_the_barrier() {
    let (mut world, [other]) = world_of();
    let mut commands = world.commands();
    let mut below = Vec::new();
    let root = commands.spawn_with_children(Number(9), |root| {
        below.push(root.spawn(Number(3)));
        let middle = root.spawn_with_children(Number(2), |middle| below.push(middle.spawn(())));
        below.extend([middle, root.spawn(Number(1))]);
    });
    let [first, grandchild, middle, last] = below[..] else { unreachable!() };
    commands.sort_children_by_key(root, |child, world| world.get::<Number>(child).unwrap().0);
    commands.move_child(middle, 0);
    commands.move_child_before(first, last);
    for target in [first, middle, last] {
        commands.relate(other, Escorts(0), target);
        commands.relate(target, Escorts(0), other);
    }
    commands.unrelate::<Escorts>(other, middle);
    commands.unrelate_all::<Escorts>(first);
    commands.set_key(other, "flagship");
    commands.remove_key(other);
    commands.set_key(root, "flagship");
    assert!(world.keys().is_empty() && world.relations::<Escorts>().is_empty());

    assert!(world.flush().unwrap().is_empty());
    assert_eq!(list(world.descendants(root)), [middle, grandchild, first, last]);
    assert_eq!(list(world.targets::<Escorts>(other)), [first, last]);
    assert_eq!(list(world.sources::<Escorts>(other)), [middle, last]);
    assert_eq!(world.find("flagship"), Some(root));
}

#[test]
fn staged_commands_are_validated_and_their_failures_reported() {
    let (mut world, [parent, child, doomed]) = world_of();
    let doomed_child = world.spawn_child(doomed, ()).unwrap();
    let mut commands = world.commands();
    commands.relate(child, ChildOf, parent);
    commands.relate(parent, ChildOf, child);
    commands.set_key(parent, "flagship");
    commands.set_key(child, "flagship");
    commands.despawn(doomed);
    commands.relate(child, ChildOf, doomed_child);
    commands.spawn_child(doomed, Marked);
    let report = world.flush().unwrap();
    let errors: Vec<_> = report.skipped().iter().map(|skipped| skipped.error()).collect();
    use Error::{KeyInUse, NoSuchEntity, RelationCycle};
    assert!(matches!(
        errors[..],
        [RelationCycle { .. }, KeyInUse { .. }, NoSuchEntity { .. }, NoSuchEntity { .. }]
    ));
    assert_eq!(list(world.query::<Entity>()), [parent, child]);
    assert_eq!(list(world.ancestors(child)), [parent]);
}

#[test]
fn observers_see_a_childs_parent_and_key_at_both_ends_of_its_life() {
    let (mut world, [parent]) = world_of();
    let seen = Arc::new(Mutex::new(Vec::new()));
    let (born, died) = (seen.clone(), seen.clone());
    world.on_add::<Marked>(move |child, world, commands| {
        born.lock().unwrap().push((world.parent(child), world.find("cub")));
        commands.set_key(child, "cub");
    });
    world.on_remove::<Marked>(move |child, world, _| {
        died.lock().unwrap().push((world.parent(child), world.find("cub")));
    });
    let child = world.spawn_child(parent, Marked).unwrap();
    world.despawn(parent).unwrap();
    assert_eq!(*seen.lock().unwrap(), [(Some(parent), None), (Some(parent), Some(child))]);
}

#[test]
fn no_child_outlives_a_parent_that_an_observer_despawns_midway() {
    let mut world = World::new();
    world.on_add::<Marked>(|child, world, commands| commands.despawn(world.parent(child).unwrap()));
    world.spawn_with_children((), |parent| {
        parent.spawn(Marked);
        parent.spawn_with_children(Number(1), |child| _ = child.spawn(Number(2)));
    });
    assert!(world.is_empty());
}

#[test]
fn a_staged_child_is_observed_with_its_parent_or_not_at_all() {
    let (mut world, [parent, doomed]) = world_of();
    let seen = Arc::new(Mutex::new(Vec::new()));
    let born = seen.clone();
    world.on_add::<Marked>(move |child, world, _| {
        born.lock().unwrap().push((child, world.parent(child)));
    });
    let mut commands = world.commands();
    commands.despawn(doomed);
    let [child, orphan] = [parent, doomed].map(|parent| commands.spawn_child(parent, Marked));
    assert_eq!(world.flush().unwrap().skipped()[0].entity(), Some(doomed));
    assert_eq!(*seen.lock().unwrap(), [(child, Some(parent))]);
    assert!(!world.contains(orphan));
}

#[test]
fn a_staged_child_shares_the_fate_of_its_state_unless_it_opts_out() {
    #[derive(Component)]
    struct Level;
    #[derive(Component)]
    struct Menu;
    let (mut world, [parent]) = world_of();
    let stage = |world: &mut World| {
        let mut commands = world.commands();
        [None, Some(Stateless)].map(|opt_out| commands.spawn_child(parent, opt_out))
    };
    world.define_state::<Level>().while_covered(WhileCovered::Pause).register().unwrap();
    world.push_state::<Level>().unwrap();
    let [covered, free] = stage(&mut world);
    world.push_state::<Menu>().unwrap();
    let [_, survivor] = stage(&mut world);
    world.pop_state().unwrap();
    world.push_state::<Menu>().unwrap();

    assert!(world.flush().unwrap().is_empty());
    assert_eq!(list(world.children(parent)), [covered, free, survivor]);
    assert_eq!(list(world.query::<Entity>().with::<(Level, Paused)>()), [covered]);
    world.pop_state().unwrap();
    assert!(!world.has::<Paused>(covered));
}
