//! An entity belongs to the state whose tag it is given, else to its parent's, else to the one on top.

use sheaf_ecs::prelude::*;

use crate::fixtures::*;

#[derive(Component, Clone)]
struct Level;
#[derive(Component, Clone)]
struct Menu;
#[derive(Component, Clone)]
#[component(requires(Level = Level))]
struct Pirate;

/// A level with a ship, under a menu.
fn menu_over_level(how: WhileCovered) -> (World, Entity) {
    let mut world = World::new();
    world.define_state::<Level>().while_covered(how).register().unwrap();
    world.push_state::<Level>().unwrap();
    let ship = world.spawn(Hull(1));
    world.push_state::<Menu>().unwrap();
    (world, ship)
}

/// Adds entities to the level in every way there is, while the menu is on top.
fn add_to_the_level(world: &mut World, ship: Entity) {
    world.define_prefab("gun").with(Hull(2)).child("muzzle", ()).register().unwrap();
    world.define_prefab("mast").relate(ChildOf, ship).child("flag", ()).register().unwrap();
    let named = world.define_bundle::<Level>("Named").register().unwrap();
    let child = world.spawn_child(ship, Hull(3)).unwrap();
    world.spawn_child(child, ()).unwrap();
    world.clone_entity(child).unwrap();
    world.spawn(Level);
    world.spawn(Pirate);
    world.spawn_batch(vec![Level; 20]);
    world.spawn_dynamic(&mut DynamicBundle::new().with(Level));
    world.spawn_with_children(Level, |parent| _ = parent.spawn(()));
    world.spawn_prefab("gun", Level).unwrap();
    world.spawn_prefab("mast", ()).unwrap();
    named.spawn(world, Level);

    let mut commands = world.commands();
    commands.spawn_child(ship, ());
    let edited = commands.spawn_child(ship, ());
    commands.insert(edited, Hostile);
    commands.spawn_child(edited, ());
    commands.spawn_batch(vec![Level; 20]);
    commands.spawn_prefab("gun", Level).unwrap();
    commands.spawn_prefab("mast", ()).unwrap();
    commands.clone_entity(child);
    assert!(world.flush().unwrap().is_empty());

    let mut tx = world.transaction();
    tx.spawn_child(ship, ()).unwrap();
    tx.spawn(Level);
    tx.commit().unwrap();
}

#[test]
fn closing_a_menu_spares_what_belongs_to_the_level() {
    let (mut world, ship) = menu_over_level(WhileCovered::Run);
    add_to_the_level(&mut world, ship);
    let count = world.len();
    assert_eq!(world.query::<&Level>().without::<Menu>().count(), count);
    world.pop_state().unwrap();
    assert_eq!(world.len(), count);
    world.pop_state().unwrap();
    assert!(world.is_empty());
}

#[test]
fn what_joins_a_covered_state_is_paused_and_resumes_with_it() {
    let (mut world, ship) = menu_over_level(WhileCovered::Pause);
    world.on_add::<Level>(|entity, world, _| assert!(world.has::<Paused>(entity)));
    add_to_the_level(&mut world, ship);
    let by_hand = world.spawn((Level, Paused));
    assert_eq!(world.query::<&Paused>().count(), world.len());
    world.pop_state().unwrap();
    assert_eq!(world.query::<Entity>().with::<Paused>().single().unwrap(), by_hand);

    // Without observers, batches take another path.
    let (mut world, ship) = menu_over_level(WhileCovered::Disable);
    add_to_the_level(&mut world, ship);
    assert_eq!(world.query::<Entity>().count(), 0);
    world.pop_state().unwrap();
    assert_eq!(world.query::<Entity>().count(), world.len());
}

#[test]
fn a_given_tag_beats_the_parents_state_also_in_a_clone() {
    let (mut world, ship) = menu_over_level(WhileCovered::Run);
    let tooltip = world.spawn_child(ship, Menu).unwrap();
    let text = world.spawn_child(tooltip, ()).unwrap();
    let copy = world.clone_entity(tooltip).unwrap();
    assert!([tooltip, text, copy].iter().all(|one| names_of(&world, *one) == ["Menu"]));
    world.pop_state().unwrap();
    assert_eq!(world.query::<Entity>().single().unwrap(), ship);
}

#[test]
fn the_descendants_of_a_stateless_entity_have_no_state() {
    let mut world = World::new();
    let ship = world.spawn(());
    world.push_state::<Menu>().unwrap();
    let camera = world.spawn(Stateless);
    let lens = world.spawn_child(camera, ()).unwrap();
    world.commands().spawn_child(lens, ());
    // This parent has not opted out, so the state on top comes next.
    let label = world.spawn_child(ship, ()).unwrap();
    world.flush().unwrap();
    world.pop_state().unwrap();
    assert!(world.len() == 4 && !world.contains(label));
}

#[test]
fn a_tag_that_is_inserted_later_hands_the_entity_over_with_its_descendants() {
    let (mut world, _) = menu_over_level(WhileCovered::Pause);
    let gun = world.spawn(());
    let muzzle = world.spawn_child(gun, ()).unwrap();
    world.insert(gun, Level).unwrap();
    let staged = world.commands().spawn(());
    world.commands().insert(staged, Level);
    world.flush().unwrap();

    world.switch_state::<Menu>().unwrap();
    let all = [gun, muzzle, staged];
    assert!(all.iter().all(|one| names_of(&world, *one) == ["Level", "sheaf::Paused"]));
    world.pop_state().unwrap();
    assert!(all.iter().all(|one| names_of(&world, *one) == ["Level"]));
}

#[test]
fn a_defined_state_can_be_given_entities_before_it_begins() {
    let mut world = World::new();
    world.define_state::<Level>().register().unwrap();
    world.push_state::<Menu>().unwrap();
    let preloaded = world.spawn(Level);
    world.switch_state::<Level>().unwrap();
    assert_eq!(names_of(&world, preloaded), ["Level"]);
}

#[test]
fn a_push_that_was_rolled_back_does_not_change_later_spawns() {
    let mut world = World::new();
    world.push_state::<Level>().unwrap();
    let before = world.snapshot().unwrap();
    world.push_state::<Menu>().unwrap();
    world.pop_state().unwrap();
    world.push_state::<Menu>().unwrap();
    world.spawn(Menu);
    world.restore(&before).unwrap();
    let tagged = world.spawn(Menu);
    let copy = world.clone_entity(tagged).unwrap();
    assert_eq!([tagged, copy].map(|one| names_of(&world, one)), [["Level", "Menu"]; 2]);
}

#[test]
fn a_spawn_staged_after_a_change_of_state_joins_the_new_state() {
    let mut world = World::new();
    world.define_prefab("gun").child("muzzle", ()).register().unwrap();
    let original = world.spawn(());
    world.push_state::<Menu>().unwrap();
    let mut commands = world.commands();
    let button = commands.spawn(());
    commands.switch_state::<Level>();
    let level = [
        commands.spawn(()),
        commands.spawn_prefab("gun", ()).unwrap(),
        commands.clone_entity(original),
    ];
    commands.queue(|world| world.push_state::<Menu>());
    let menu = commands.spawn(());
    assert!(world.flush().unwrap().is_empty());
    assert!(!world.contains(button));
    assert_eq!(level.map(|one| names_of(&world, one)), [["Level"]; 3]);
    assert_eq!(names_of(&world, menu), ["Menu"]);
}

#[test]
fn a_spawn_that_waits_behind_an_observers_switch_joins_the_new_state() {
    let mut world = World::new();
    world.push_state::<Menu>().unwrap();
    world.on_add::<Hostile>(|_, _, commands| commands.switch_state::<Level>());
    let mut commands = world.commands();
    commands.spawn(Hostile);
    commands.queue(|world| _ = world.commands().spawn(Hull(1)));
    world.flush().unwrap();
    assert_eq!(world.query::<&Hull>().with::<Level>().count(), 1);
}

#[test]
fn what_observers_spawn_as_a_state_ends_belongs_to_the_next() {
    let mut world = World::new();
    world.push_state::<Level>().unwrap();
    world.spawn(Hull(1));
    world.on_remove::<Hull>(|_, _, commands| _ = commands.spawn(Hostile));
    world.switch_state::<Menu>().unwrap();
    assert_eq!(world.query::<&Hostile>().with::<Menu>().count(), 1);
}

#[test]
fn a_spawn_into_a_covered_state_is_undone_whole() {
    let mut world = World::new();
    world.define_state::<Voyage>().while_covered(WhileCovered::Pause).register().unwrap();
    world.push_state::<Voyage>().unwrap();
    world.push_state::<Chart>().unwrap();
    let other = world.snapshot().unwrap().fork();
    world.transaction().spawn(Voyage);
    let differences = world.diff(&other).unwrap();
    assert!(differences.iter().all(|one| one.aspect() != sheaf_ecs::checksum::Aspect::States));
}

#[test]
fn a_covered_state_does_not_remember_its_dead_for_ever() {
    let (mut world, _) = menu_over_level(WhileCovered::Pause);
    let mut churn = |count| {
        for _ in 0..count {
            let spark = world.spawn(Level);
            world.despawn(spark).unwrap();
        }
    };
    churn(100);
    assert_eq!(crate::allocations::allocations_of(|| churn(10_000)), 0);
}

#[cfg(feature = "scene")]
#[test]
fn a_scenes_entities_follow_their_tags_and_their_parents() {
    let (mut world, ship) = menu_over_level(WhileCovered::Run);
    world.set_key(ship, "ship").unwrap();
    let scene =
        "[entity.muzzle]\nparent = \"gun\"\n[entity.gun]\nparent = \"@ship\"\n[entity.button]\n";
    let instance = world.spawn_scene(&scene.parse().unwrap()).unwrap();
    world.pop_state().unwrap();
    let survives =
        ["muzzle", "gun", "button"].map(|name| world.contains(instance.get(name).unwrap()));
    assert_eq!(survives, [true, true, false]);
}

#[derive(Component, Data, Clone)]
struct Voyage;
#[derive(Component, Data, Clone)]
struct Chart;

/// As [`menu_over_level`], in a world that can be saved.
fn chart_over_voyage() -> (World, Entity) {
    let mut world = World::new();
    world.define_state::<Voyage>().while_covered(WhileCovered::Pause).register().unwrap();
    world.push_state::<Voyage>().unwrap();
    let ship = world.spawn(());
    world.push_state::<Chart>().unwrap();
    (world, ship)
}

#[test]
fn a_spawn_that_is_then_related_joins_its_parents_state_with_its_descendants() {
    let ways: [fn(&mut World, Entity, Entity); 4] = [
        |world, gun, ship| world.relate(gun, ChildOf, ship).unwrap(),
        |world, gun, ship| {
            world.relate_named(gun, "ChildOf", ship, ChildOf.to_value().unwrap()).unwrap()
        },
        |world, gun, ship| {
            world.commands().relate(gun, ChildOf, ship);
            world.flush().unwrap();
        },
        |world, gun, ship| {
            world.on_add::<Level>(|_, _, _| {});
            let mut tx = world.transaction();
            tx.relate(gun, ChildOf, ship).unwrap();
            tx.commit().unwrap();
        },
    ];
    for relate in ways {
        let (mut world, ship) = menu_over_level(WhileCovered::Pause);
        let gun = world.spawn(());
        let muzzle = world.spawn_child(gun, ()).unwrap();
        let flash = world.spawn_child(gun, Transient).unwrap();
        let tooltip = world.spawn_child(gun, Menu).unwrap();
        relate(&mut world, gun, ship);
        assert_eq!([gun, muzzle].map(|one| names_of(&world, one)), [["Level", "sheaf::Paused"]; 2]);
        world.pop_state().unwrap();
        assert_eq!([gun, muzzle].map(|one| names_of(&world, one)), [["Level"]; 2]);
        assert!(
            world.has::<Level>(flash) && !world.has::<Paused>(flash) && !world.contains(tooltip)
        );
    }
}

#[cfg(feature = "save")]
#[test]
fn a_given_tag_beats_a_later_parent_also_in_a_save_a_fork_or_a_replica() {
    use sheaf_ecs::delta::{Feed, Replica};

    let (mut world, ship) = chart_over_voyage();
    let staged = world.commands().spawn(Chart);
    world.flush().unwrap();
    let all = [world.spawn(()), world.spawn(Chart), staged];
    let mut save = Vec::new();
    world.save(&mut save).unwrap();
    let [mut loaded, mut replica] = [(); 2].map(|()| World::new());
    loaded.load(&*save).unwrap();
    Replica::new().apply(&mut replica, &Feed::new().delta(&world).unwrap()).unwrap();
    for mut world in [loaded, replica, world.snapshot().unwrap().fork(), world] {
        all.iter().for_each(|one| world.relate(one, ChildOf, ship).unwrap());
        world.pop_state().unwrap();
        assert_eq!(all.map(|one| world.contains(one)), [true, false, false]);
    }
}

#[test]
fn a_menu_that_holds_an_entity_of_the_level_for_a_while_does_not_take_it() {
    let (mut world, ship) = menu_over_level(WhileCovered::Run);
    let slot = world.spawn(());
    world.relate(ship, ChildOf, slot).unwrap();
    world.unrelate::<ChildOf>(ship, slot).unwrap();
    let camera = world.spawn(Stateless);
    world.relate(slot, ChildOf, camera).unwrap();
    world.pop_state().unwrap();
    assert_eq!((world.len(), names_of(&world, slot)), (3, vec![]));
}

#[test]
fn a_tag_that_the_user_inserts_under_a_cover_stays() {
    let ways: [fn(&mut World, Entity); 6] = [
        |world, ship| world.insert(ship, Paused).unwrap(),
        |world, ship| world.insert_dynamic(ship, &mut DynamicBundle::new().with(Paused)).unwrap(),
        |world, ship| world.commands().insert(ship, Paused),
        |world, ship| {
            world.remove::<Paused>(ship).unwrap();
            world.insert(ship, Paused).unwrap();
        },
        |world, ship| {
            world.commands().insert(ship, Hostile);
            world.commands().insert(ship, Paused);
        },
        |world, ship| {
            world.on_add::<Hostile>(|_, _, _| {});
            let mut tx = world.transaction();
            tx.insert(ship, Paused).unwrap();
            tx.commit().unwrap();
        },
    ];
    for pause in ways {
        let (mut world, ship) = menu_over_level(WhileCovered::Pause);
        let spark = world.spawn((Level, Transient));
        let other = world.spawn(Level);
        world.insert(other, (Hostile, None::<Paused>)).unwrap();
        [ship, spark].into_iter().for_each(|one| pause(&mut world, one));
        world.flush().unwrap();
        world.pop_state().unwrap();
        assert_eq!([ship, spark, other].map(|one| world.has::<Paused>(one)), [true, true, false]);
    }
    let (mut world, ship) = menu_over_level(WhileCovered::Disable);
    world.insert(ship, Disabled).unwrap();
    world.pop_state().unwrap();
    assert!(world.has::<Disabled>(ship));

    let (mut world, ship) = menu_over_level(WhileCovered::Pause);
    world.insert_all::<With<Hull>>(Paused).unwrap();
    world.pop_state().unwrap();
    assert!(world.has::<Paused>(ship));
}

#[test]
fn a_new_parent_and_a_users_pause_are_undone_whole() {
    let (mut world, ship) = chart_over_voyage();
    world.spawn(Voyage);
    let gun = world.spawn(());
    let checksum = world.checksum().unwrap();
    let mut tx = world.transaction();
    tx.insert(ship, Paused).unwrap();
    tx.relate(gun, ChildOf, ship).unwrap();
    drop(tx);
    assert_eq!(world.checksum().unwrap(), checksum);
}
