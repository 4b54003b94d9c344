//! Adding a save to a world, and saving part of one.

use super::*;

fn part(saver: sheaf_ecs::save::Saver<'_>) -> Vec<u8> {
    let mut save = Vec::new();
    saver.save(&mut save).unwrap();
    save
}

#[test]
fn a_merge_into_tables_of_the_same_shape_keeps_old_and_new_apart() {
    let (source, mut world) = (fleet(600), fleet(600));
    let save = bytes(&source);
    assert_fails(world.merge(&*save), &["\"flagship\""]);
    assert!(bytes(&world) == save);
    let map = world.loader().drop_used_keys().merge(&*save).unwrap();
    assert_eq!(map.report().dropped(), ["\"flagship\"", "\"trader\"", "Tally"]);
    assert_eq!((map.len(), world.len()), (598, 1196));
    for (old, new) in map.iter() {
        assert!(!source.contains(new));
        let course = *source.get::<Course>(old).unwrap();
        assert!([old, new].iter().all(|one| *world.get::<Course>(one).unwrap() == course));
    }
    let new = |index| map.get(nth(index)).unwrap();
    let leader = |ship| world.get::<Manifest>(ship).unwrap().orders[1].clone();
    assert_eq!(leader(nth(0)), Order::Follow { leader: Some(Box::new(nth(2))) });
    assert_eq!(leader(new(0)), Order::Follow { leader: Some(Box::new(new(2))) });
    assert_eq!(world.get::<Aim>(new(3)).unwrap(), &Aim(new(0)));
    assert!(world.sources::<Trades>(new(0)).eq([new(3), new(1), new(2)]));
    assert!(world.targets::<Trades>(new(1)).eq([new(2), new(0)]));
    assert_eq!(world.relation::<Trades>(new(1), new(2)).unwrap().broker, new(2));
    assert!(world.children(new(4)).eq([new(5), new(2)]));
    assert_eq!(world.find("flagship"), Some(nth(4)));
}

#[test]
fn a_merge_calls_observers_counts_as_a_change_and_remaps_split_components() {
    #[derive(Component, Data, Clone, Copy)]
    #[component(soa)]
    struct Tow(f32, Entity);

    let (mut source, mut world) = (fleet(8), World::new());
    source.insert(nth(5), Tow(1.5, nth(4))).unwrap();
    world.spawn_batch((0..5).map(|_| Plating(1)));
    world.on_add::<Tow>(|entity, world, commands| {
        assert_eq!(Some(world.get::<Tow>(entity).unwrap().1), world.parent(entity));
        commands.insert(entity, Sprite(1));
    });
    let before = world.tick();
    let map = world.merge(&*bytes(&source)).unwrap();
    assert!(world.has::<Sprite>(map.get(nth(5)).unwrap()));
    assert_eq!(world.find("flagship"), map.get(nth(4)));
    assert_eq!(world.query::<Entity>().filter::<Added<Plating>>().since(before).iter().count(), 6);
    assert!(world.state().is_none() && !world.has_resource::<Tally>());
}

#[test]
fn references_to_the_dead_and_to_outsiders_stay_dead() {
    let source = fleet(8);
    for save in [bytes(&source), part(source.saver().entities([nth(1), nth(3)]))] {
        let outsiders = if save == bytes(&source) { &[1][..] } else { &[1, 3] };
        let (mut world, mut host) = (loaded(&save), World::new());
        host.spawn_batch((0..20).map(|_| ()));
        let map = host.merge(&*save).unwrap();
        world.spawn_batch((0..50).map(|_| ()));
        for &index in outsiders {
            assert!(!world.contains(world.get::<Aim>(nth(index)).unwrap().0));
            assert_eq!(host.get::<Aim>(map.get(nth(index)).unwrap()).unwrap().0, Entity::DANGLING);
        }
    }
}

#[test]
fn a_part_holds_only_what_was_chosen() {
    let source = fleet(5000);
    let chosen = [nth(0), nth(2), nth(3), nth(4000), nth(6)];
    let save = part(source.saver().entities(chosen).without::<Plating>().without_resources());
    assert!(save.len() < 2000);
    let world = loaded(&save);
    assert!(order(&world).len() == 4 && chosen[..4].iter().all(|one| world.has::<Course>(one)));
    assert!(!world.has::<Plating>(nth(0)) && !world.has_resource::<Tally>());
    assert!(world.sources::<Trades>(nth(0)).eq([nth(3), nth(2)]));
    assert_eq!((world.parent(nth(2)), world.keys().len()), (None, 1));

    let world = loaded(&part(source.saver().without::<Pirate>().without_type("Trades")));
    assert_eq!((world.len(), world.sources::<Trades>(nth(0)).len()), (source.len(), 0));
    assert!(!world.has::<Pirate>(nth(3)) && world.has::<Aim>(nth(3)));
}
