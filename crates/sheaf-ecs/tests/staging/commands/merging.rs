//! The edits of one entity make at most one move.

use sheaf_ecs::prelude::*;

use crate::fixtures::*;

#[derive(Component, Default)]
#[component(requires(Hull = Hull(7), Burning))]
struct Wreck;

/// The components of every table that the world has made.
fn tables(world: &World) -> Vec<String> {
    let names = |table: sheaf_ecs::TableInfo| {
        Vec::from_iter(table.components().iter().map(|c| c.name())).join(" ")
    };
    sorted(world.tables().map(names))
}

#[test]
fn spawn_then_insert_is_placed_once_in_its_final_table() {
    let mut world = World::new();
    let mut commands = world.commands();
    let ship = commands.spawn((Hull(1), Name("a".into())));
    commands.insert(ship, at(1.0));
    commands.insert_dynamic(ship, &mut DynamicBundle::new().with(Hostile));
    commands.remove::<Name>(ship);
    world.flush().unwrap();
    assert_eq!(tables(&world), ["", "Hostile Hull Position"]);
}

#[test]
fn a_live_entity_moves_once() {
    let mut world = World::new();
    let [ship, other] = [1, 2].map(|n| world.spawn(Hull(n)));
    let mut commands = world.commands();
    commands.insert(ship, at(1.0));
    commands.despawn(other);
    commands.insert(ship, Hostile);
    commands.remove::<Hull>(ship);
    world.flush().unwrap();
    assert_eq!(tables(&world), ["", "Hostile Position", "Hull"]);
}

#[test]
fn the_last_insert_wins_and_the_others_are_dropped() {
    let (mut world, census) = (World::new(), Census::default());
    let ship = world.spawn(census.token());
    let mut commands = world.commands();
    (1..=3).for_each(|n| commands.insert(ship, (Hull(n), census.token())));
    world.flush().unwrap();
    assert_eq!((world.get::<Hull>(ship).unwrap().0, census.alive()), (3, 1));
}

#[test]
fn insert_then_remove_leaves_only_what_it_required() {
    let mut world = World::new();
    let ship = world.spawn(Burning(5));
    let mut commands = world.commands();
    commands.insert(ship, Wreck);
    commands.remove::<Wreck>(ship);
    world.flush().unwrap();
    assert_eq!(world.get::<(Hull, Burning)>(ship).unwrap(), (&Hull(7), &Burning(5)));
    assert_eq!(tables(&world), ["", "Hull"]);
}

#[test]
fn a_requirement_that_is_removed_afterwards_stays_removed() {
    let mut world = World::new();
    let mut commands = world.commands();
    let ship = commands.spawn(Wreck);
    commands.remove::<(Hull, Burning)>(ship);
    world.flush().unwrap();
    assert_eq!(names_of(&world, ship), ["Wreck"]);
}

#[test]
fn a_requirement_that_was_removed_before_gets_its_default() {
    let mut world = World::new();
    let ship = world.spawn((Hull(1), Burning(1)));
    let mut commands = world.commands();
    commands.remove::<(Hull, Burning)>(ship);
    commands.insert(ship, Wreck);
    world.flush().unwrap();
    assert_eq!(world.get::<(Hull, Burning)>(ship).unwrap(), (&Hull(7), &Burning(0)));
}

#[test]
fn spawn_then_despawn_is_never_placed_and_uses_up_its_id() {
    let (mut world, census) = (World::new(), Census::default());
    let mut commands = world.commands();
    let ship = commands.spawn(census.token());
    commands.insert(ship, (Hull(1), census.token()));
    commands.despawn(ship);
    assert!(world.flush().unwrap().is_empty());
    assert_eq!((tables(&world), census.alive()), (vec![String::new()], 0));

    let next = world.spawn(());
    assert_eq!((next.index(), next.generation()), (ship.index(), 2));
}

#[test]
fn a_despawn_keeps_its_place_among_other_commands() {
    let mut world = World::new();
    let [parent, child] = [(); 2].map(|()| world.spawn(()));
    let mut commands = world.commands();
    let staged = commands.spawn(());
    commands.queue(move |world| world.relate(child, ChildOf, staged));
    commands.despawn(staged);
    commands.insert(parent, Hostile);
    commands.insert(child, Hostile);
    assert_eq!(world.flush().unwrap().skipped()[0].entity(), Some(child));
    assert_eq!(world.query::<Entity>().iter().collect::<Vec<_>>(), [parent]);
}

#[test]
fn an_edit_after_a_cascade_is_reported_and_not_merged_with_earlier_ones() {
    let mut world = World::new();
    let [parent, child] = [(); 2].map(|()| world.spawn(()));
    world.relate(child, ChildOf, parent).unwrap();
    let mut commands = world.commands();
    commands.insert(child, Hostile);
    commands.despawn(parent);
    commands.insert(child, Hull(1));
    assert_eq!(world.flush().unwrap().skipped().len(), 1);
    assert_eq!(tables(&world), ["", "Hostile"]);
}

#[test]
fn a_removal_and_an_insert_add_the_component_whatever_lies_between() {
    #[derive(Component)]
    #[component(tracked)]
    struct Ammo(u32);

    for cascades in [false, true] {
        let mut world = World::new();
        let [ship, wreck] = [(); 2].map(|()| world.spawn(()));
        let [gun, debris] = [1, 2].map(|rounds| world.spawn(Ammo(rounds)));
        world.relate(gun, ChildOf, ship).unwrap();
        world.relate(debris, ChildOf, wreck).unwrap();
        let before = world.tick();
        let mut commands = world.commands();
        commands.remove::<Ammo>(gun);
        commands.despawn(if cascades { wreck } else { debris });
        commands.insert(gun, Ammo(3));
        assert!(world.flush().unwrap().is_empty());
        assert_eq!(world.get::<Ammo>(gun).unwrap().0, 3);
        let added = world.query::<Entity>().filter::<Added<Ammo>>().since(before);
        assert_eq!(Vec::from_iter(added), [gun]);
    }
}

#[test]
fn a_child_is_placed_once_with_its_later_edits() {
    let mut world = World::new();
    let mut commands = world.commands();
    let ship = commands.spawn(());
    let guns = [1, 2, 3, 4].map(|n| commands.spawn_child(ship, (Hull(n), Name("gun".into()))));
    for gun in &guns[..3] {
        commands.remove::<Name>(gun);
        commands.insert(gun, Hostile);
    }
    commands.despawn(guns[3]);
    commands.insert(ship, at(1.0));
    assert!(world.flush().unwrap().is_empty());
    assert_eq!(tables(&world), ["", "Hostile Hull", "Position"]);
    assert_eq!(Vec::from_iter(world.children(ship)), guns[..3]);
}

#[test]
fn a_staged_child_dies_with_an_ancestor_at_its_place_in_the_order() {
    for staged_root in [false, true] {
        let (mut world, census) = (World::new(), Census::default());
        let root = if staged_root { world.commands().spawn(()) } else { world.spawn(()) };
        let parent = world.commands().spawn_child(root, ());
        if !staged_root {
            world.flush().unwrap();
        }
        let mut commands = world.commands();
        let child = commands.spawn_child(parent, census.token());
        commands.insert(child, Hostile);
        commands.despawn(root);
        commands.insert(child, Hull(1));
        let orphan = commands.spawn_child(parent, census.token());
        commands.insert(orphan, census.token());
        let report = world.flush().unwrap();
        let dead = report.skipped().iter().map(|skipped| skipped.entity().unwrap());
        assert_eq!(Vec::from_iter(dead), [child, parent, orphan]);
        assert_eq!((world.len(), census.alive()), (0, 0));
        assert_eq!(sorted(world.spawn_batch([(); 4]).map(|id| id.index())), [0, 1, 2, 3]);
    }
}
