//! No entry of a set or a map is lost when entities get new ids.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::*;

#[derive(Component, Relation, Data, Clone, Default)]
struct Grudges {
    by_foe: HashMap<Entity, u32>,
    foes: HashSet<(u8, Entity)>,
    free_form: Option<Value>,
}

/// A world in which one entity has grudges against itself, three dead entities and `DANGLING`.
fn feud() -> (World, Entity, Vec<Entity>) {
    let mut world = World::new();
    let mut foes: Vec<_> = world.spawn_batch([(); 4]).collect();
    foes[1..].iter().for_each(|foe| world.despawn(foe).unwrap());
    foes.push(Entity::DANGLING);
    let by_foe: HashMap<_, _> = foes.iter().copied().zip(0..).collect();
    let free_form = Some(by_foe.to_value().unwrap());
    let grudges = Grudges { by_foe, foes: foes.iter().map(|foe| (1, *foe)).collect(), free_form };
    world.relate(foes[0], grudges.clone(), foes[0]).unwrap();
    world.insert(foes[0], (grudges, Aim(foes[2]))).unwrap();
    (world, foes[0], foes)
}

#[track_caller]
fn assert_whole(world: &World, holder: Entity) {
    let payload = world.relation::<Grudges>(holder, holder).unwrap();
    for grudges in [world.get::<Grudges>(holder).unwrap(), payload] {
        let by_rank: BTreeMap<_, _> = grudges.by_foe.iter().map(|(foe, n)| (*n, *foe)).collect();
        assert_eq!((by_rank.len(), by_rank[&0], by_rank[&4]), (5, holder, Entity::DANGLING));
        assert!((1..5).all(|rank| !world.contains(by_rank[&rank])));
        assert_eq!(grudges.foes, by_rank.values().map(|foe| (1, *foe)).collect());
        assert_eq!(grudges.free_form, Some(grudges.by_foe.to_value().unwrap()));
        assert_eq!(world.get::<Aim>(holder).unwrap().0, by_rank[&2]);
    }
}

#[test]
fn a_merge_keeps_dead_keys_apart_and_references_to_them_equal() {
    let (mut world, mut holder, _) = feud();
    for _ in 0..2 {
        let mut host = World::new();
        host.spawn_batch([(); 9]);
        holder = host.merge(&*bytes(&world)).unwrap().get(holder).unwrap();
        assert_whole(&host, holder);
        world = host;
    }
}

#[test]
fn a_merge_of_run_time_data_keeps_dead_keys_apart() {
    let (source, holder, _) = feud();
    let mut host = World::new();
    host.spawn(());
    let map = host.loader().keep_unknown().registered_only().merge(&*bytes(&source)).unwrap();
    assert_whole(&loaded(&bytes(&host)), map.get(holder).unwrap());
}

#[test]
fn a_clone_keeps_dead_keys_and_fails_rather_than_join_two() {
    let (mut world, holder, _) = feud();
    let copy = world.clone_entity(holder).unwrap();
    assert_whole(&world, copy);

    let copy = world.commands().clone_entity(holder);
    world.get_mut::<Grudges>(holder).unwrap().by_foe.insert(copy, 9);
    let report = world.flush().unwrap();
    assert!(report.skipped()[0].to_string().contains("two keys") && !world.contains(copy));
}

#[cfg(feature = "serde")]
#[test]
fn serde_fields_keep_dead_keys_or_fail() {
    #[derive(Component, Data)]
    struct Queue {
        #[data(serde)]
        waiting: indexmap::IndexSet<Entity>,
        #[data(serde)]
        fares: indexmap::IndexMap<Entity, u8>,
    }

    let (mut source, _, mut foes) = feud();
    foes.reverse();
    let mut queue = Queue {
        waiting: foes.iter().copied().collect(),
        fares: foes.into_iter().zip(0..).collect(),
    };
    assert_fails(queue.map_entities(|_| Entity::DANGLING), &["two keys"]);
    let holder = source.spawn(queue);
    let mut host = World::new();
    let copy = host.merge(&*bytes(&source)).unwrap().get(holder).unwrap();
    let queue = host.get::<Queue>(copy).unwrap();
    assert!(queue.fares.values().copied().eq(0..5) && queue.fares.keys().eq(&queue.waiting));
}

#[cfg(feature = "scene")]
#[test]
fn a_scene_that_would_join_two_keys_is_refused() {
    let mut world = World::new();
    let dead: Vec<_> = world.spawn_batch([(); 2]).collect();
    dead.iter().for_each(|entity| world.despawn(entity).unwrap());
    world.spawn(Grudges { by_foe: dead.into_iter().zip(0..).collect(), ..Grudges::default() });
    assert_fails(world.to_scene(), &["`Grudges`", "despawned entities"]);

    let mut world = World::new();
    let player = world.spawn(());
    world.set_key(player, "player").unwrap();
    let text = "[entity.a.Grudges]\nby_foe = { '@nobody' = 1, '' = 2 }\n";
    assert!(world.spawn_scene(&text.parse().unwrap()).is_err() && world.len() == 1);
}
