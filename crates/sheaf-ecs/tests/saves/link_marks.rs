//! The record of changed links outlives its relation's Rust type, and is no reason to refuse a file.

use sheaf_ecs::delta::{Feed, Replica};

use super::*;

#[derive(Relation, Data, Clone)]
#[relation(name = "harbour::Tows")]
struct Tows;

/// The same relation after its struct was renamed.
#[derive(Relation, Data, Clone)]
#[relation(name = "harbour::Tows")]
struct Pulls;

#[derive(Relation, Data, Clone)]
struct Moors;

#[derive(Relation, Data, Clone)]
#[data(alias = "Moors")]
struct Berths;

/// It is generic, so a world that was not told of it does not know it.
#[derive(Relation, Data, Clone)]
#[relation(name = "Hails")]
struct Hails<const CHANNEL: u8>;

fn tracking<R: Relation>() -> World {
    let mut world = World::new();
    world.track_links::<R>();
    world
}

/// Of three entities, the first is linked to the second.
fn linked<R: Relation>(link: R) -> World {
    let mut world = tracking::<R>();
    let [source, target, _] = [(); 3].map(|()| world.spawn(()));
    world.relate(source, link, target).unwrap();
    world
}

#[track_caller]
fn assert_shows_the_change<R: Relation>(world: &World) {
    let sources = world.query::<Entity>().filter::<TargetsChanged<R>>();
    let targets = world.query::<Entity>().filter::<SourcesChanged<R>>();
    assert_eq!([sources.single().unwrap(), targets.single().unwrap()], [nth(0), nth(1)]);
}

/// Takes the state of `old` to worlds from `new` through every kind of file.
fn passed_on(mut old: World, new: fn() -> World) -> Vec<World> {
    let mut from_save = new();
    let report = from_save.load(&*bytes(&old)).unwrap();
    assert_eq!(report, Default::default());
    let mut replica = new();
    Replica::new().apply(&mut replica, &Feed::new().delta(&old).unwrap()).unwrap();
    let mut worlds = vec![from_save, replica];
    #[cfg(feature = "store")]
    {
        let disk = crate::disk::Disk::default();
        worlds.push(new());
        for world in [&mut old, &mut worlds[2]] {
            Store::options().open_backend(disk.clone(), world).unwrap();
        }
    }
    worlds
}

#[test]
fn a_relation_with_a_stable_name_can_be_renamed() {
    assert_eq!(linked(Tows).checksum().unwrap(), linked(Pulls).checksum().unwrap());
    for world in passed_on(linked(Tows), tracking::<Pulls>) {
        assert_shows_the_change::<Pulls>(&world);
    }
}

#[test]
fn marks_follow_an_alias() {
    let worlds = passed_on(linked(Moors), tracking::<Berths>);
    worlds.iter().for_each(assert_shows_the_change::<Berths>);
    assert_eq!(worlds[0].checksum().unwrap(), linked(Berths).checksum().unwrap());
}

#[test]
fn tracking_can_begin_after_the_load_or_never() {
    let worlds = passed_on(linked(ChildOf), World::new);
    assert_same(&worlds[0], &linked(ChildOf));
    for mut world in worlds {
        assert_eq!(world.parent(nth(0)), Some(nth(1)));
        world.snapshot().unwrap();
        world.track_links::<ChildOf>();
        assert_shows_the_change::<ChildOf>(&world);
        assert_shows_the_change::<ChildOf>(&world.snapshot().unwrap().fork());
    }
}

#[test]
#[should_panic = "call `world.track_links::<ChildOf>()` first"]
fn loaded_marks_do_not_pass_for_tracking() {
    assert_shows_the_change::<ChildOf>(&loaded(&bytes(&linked(ChildOf))));
}

#[test]
fn a_fork_tracks_whatever_it_observes_and_shares_observers_whatever_it_tracks() {
    let mut world = tracking::<ChildOf>();
    world.spawn_batch([(); 3]);
    world.on_relate::<ChildOf>(|_, _, _, commands| _ = commands.spawn(()));
    let observing: fn(&mut World) = |world| _ = world.on_relate::<Tows>(|_, _, _, _| {});
    for (set_up, entities) in [(observing, 3), (World::track_links::<Tows>, 4)] {
        let fork = world.snapshot().unwrap().fork_with(|world| {
            set_up(world);
            Ok(())
        });
        let mut fork = fork.unwrap();
        fork.relate(nth(0), ChildOf, nth(1)).unwrap();
        assert_shows_the_change::<ChildOf>(&fork);
        assert_eq!(fork.len(), entities);
    }
}

#[test]
fn the_marks_of_a_dropped_relation_are_passed_over_or_kept_by_a_tool() {
    let mut old = linked(Hails::<16>);
    old.unrelate::<Hails<16>>(nth(0), nth(1)).unwrap();
    let save = bytes(&old);
    assert_eq!(bytes(&tool(&save)), save);
    let mut untracked = World::new();
    untracked.spawn_batch([(); 3]);
    let worlds = passed_on(old, World::new);
    assert!(worlds.iter().all(|world| world.len() == 3));
    assert_same(&worlds[0], &untracked);
}

#[cfg(feature = "store")]
#[test]
fn retiring_a_relation_retires_its_marks() {
    let disk = crate::disk::Disk::default();
    Store::options().open_backend(disk.clone(), &mut linked(Hails::<16>)).unwrap();
    let mut world = World::new();
    Store::options().retire("Hails<16>").open_backend(disk, &mut world).unwrap();
    assert_eq!(world.len(), 3);
}
