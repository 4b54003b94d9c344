//! Naming entities.

use sheaf_ecs::Error;

use super::*;

#[test]
fn a_second_use_of_a_key_names_the_holder_and_changes_nothing() {
    let mut world = World::new();
    let [a, b] = [(); 2].map(|()| world.spawn(()));
    world.set_key(a, "flagship").unwrap();
    world.set_key(a, "flagship").unwrap();
    world.set_key(b, String::from("tender")).unwrap();
    let error = world.set_key(b, "flagship").unwrap_err();
    assert!(error.to_string().starts_with("the key \"flagship\" is held by entity 0v1\nhelp:"));
    assert!(world.keys().iter().eq([("flagship", a), ("tender", b)]));
}

#[test]
fn a_key_is_freed_by_renaming_removal_despawn_and_clear() {
    let ways: [fn(&mut World, Entity); 4] = [
        |world, holder| world.set_key(holder, "hulk").unwrap(),
        |world, holder| assert_eq!(world.remove_key(holder).unwrap().unwrap(), "flagship"),
        |world, holder| world.despawn(holder).unwrap(),
        |world, _| world.clear(),
    ];
    for free in ways {
        let mut world = World::new();
        let holder = world.spawn(());
        world.set_key(holder, "flagship").unwrap();
        free(&mut world, holder);
        world.shrink_to_fit();
        assert_eq!(world.find("flagship"), None);
        let next = world.spawn(());
        assert_eq!(world.key(next), None);
        assert_eq!(world.remove_key(next).unwrap(), None);
        world.set_key(next, "flagship").unwrap();
        assert_eq!(world.find("flagship"), Some(next));
        assert_ne!(world.key(holder), Some("flagship"));
    }
}

#[test]
fn a_dead_entity_can_neither_take_nor_free_a_key() {
    let mut world = World::new();
    let dead = world.spawn(());
    world.despawn(dead).unwrap();
    let successor = world.spawn(());
    world.set_key(successor, "flagship").unwrap();
    assert!(matches!(world.set_key(dead, "ghost"), Err(Error::NoSuchEntity { .. })));
    assert!(matches!(world.remove_key(dead), Err(Error::NoSuchEntity { .. })));
    assert!(world.keys().iter().eq([("flagship", successor)]));
}

#[test]
fn many_keys_survive_moves_and_each_others_removal() {
    let mut world = World::new();
    let all = list(world.spawn_batch([(); 3000]));
    all.iter().for_each(|entity| world.set_key(entity, entity.to_string()).unwrap());
    for (n, entity) in all.iter().enumerate() {
        if n % 3 == 0 { world.despawn(entity) } else { world.insert(entity, Team(0)) }.unwrap();
    }
    for (n, entity) in all.iter().enumerate() {
        assert_eq!(world.find(entity.to_string()), (n % 3 != 0).then_some(*entity));
    }
    assert_eq!(world.keys().len(), 2000);
}
