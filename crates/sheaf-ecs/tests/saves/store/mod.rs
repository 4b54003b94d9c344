//! The durable store recovers all that a save holds.

mod damage;
mod faults;
mod kills;
mod opening;

use std::time::Duration;

use sheaf_ecs::store::Durability;

use super::churn::Churn;
use super::files::folder;
use super::*;
use crate::disk::Disk;

fn open(disk: &Disk, durability: Durability, world: &mut World) -> sheaf_ecs::Result<Store> {
    Store::options().durability(durability).open_backend(disk.clone(), world)
}

/// The world that a disk holds if the power fails now, and all that was not synced is lost.
#[track_caller]
fn recovered(disk: &Disk) -> World {
    let mut world = World::new();
    open(&disk.after_crash(&mut || false), Durability::Immediate, &mut world).unwrap();
    world
}

#[test]
fn any_changes_are_recovered_as_the_same_save_also_after_reopening() {
    for seed in 0..6 {
        let (disk, mut churn, mut world) = (Disk::default(), Churn::new(seed), game(20));
        let (mut store, mut steps) =
            (open(&disk, Durability::Immediate, &mut world).unwrap(), schedule());
        for round in 1..=24 {
            churn.stir(&mut world, 20);
            if round % 3 == 0 && world.resource::<Tally>().is_ok() {
                steps.step(&mut world).unwrap();
            }
            store.persist(&mut world).unwrap();
            if round % 3 == 1 {
                assert_same(&world, &recovered(&disk));
            } else if round % 9 == 0 {
                let save = bytes(&world);
                drop(store);
                store = open(&disk, Durability::Immediate, &mut world).unwrap();
                assert!(bytes(&world) == save);
            }
        }
    }
}

#[test]
fn a_world_on_a_shared_index_is_recovered_with_its_guests_and_absentees() {
    let (disk, index) = (Disk::default(), EntityIndex::new());
    let (mut other, mut world) = (World::with_index(&index), World::with_index(&index));
    let (guest, absentee) = (other.spawn(Plating(1)), world.spawn(Plating(2)));
    let mut store = open(&disk, Durability::Immediate, &mut world).unwrap();
    other.move_entity(guest, &mut world).unwrap();
    world.move_entity(absentee, &mut other).unwrap();
    store.persist(&mut world).unwrap();
    assert!(bytes(&world) == bytes(&recovered(&disk)));
    world.despawn(guest).unwrap();
    other.move_entity(absentee, &mut world).unwrap();
    store.persist(&mut world).unwrap();
    assert!(bytes(&world) == bytes(&recovered(&disk)));
}

#[test]
fn a_commit_includes_earlier_changes_and_a_rollback_writes_nothing() {
    let (disk, mut world) = (Disk::default(), fleet(8));
    let mut store = open(&disk, Durability::Immediate, &mut world).unwrap();
    assert!(store.recovered().is_none());
    let first = bytes(&world);
    world.get_mut::<Plating>(nth(0)).unwrap().0 = 1;
    store.transaction(&mut world).despawn(nth(1)).unwrap();
    assert!(bytes(&recovered(&disk)) == first);

    world.on_remove::<Pirate>(|_, _, commands| _ = commands.spawn(Plating(77)));
    let mut tx = store.transaction(&mut world);
    tx.despawn(nth(3)).unwrap();
    tx.commit().unwrap();
    assert!(store.is_synced());
    assert_same(&world, &recovered(&disk));

    let mut leaked = store.transaction(&mut world);
    leaked.despawn(nth(0)).unwrap();
    std::mem::forget(leaked);
    store.persist(&mut world).unwrap();
    assert!(recovered(&disk).contains(nth(0)));
}

#[test]
fn what_cannot_be_saved_fails_the_commit_and_rolls_it_back() {
    #[derive(Component)]
    struct Unstorable;

    let (disk, mut world) = (Disk::default(), fleet(8));
    let mut store = open(&disk, Durability::Immediate, &mut world).unwrap();
    let mut tx = store.transaction(&mut world);
    tx.insert(nth(0), Unstorable).unwrap();
    assert_fails(tx.commit(), &["`Unstorable`", "derive `Data`"]);
    assert!(!world.has::<Unstorable>(nth(0)));
    assert_fails(store.persist(&mut World::new()), &["another world"]);
    world.commands().spawn(Pirate);
    assert_fails(store.persist(&mut world), &["staged commands"]);
    world.flush().unwrap();
    store.persist(&mut world).unwrap();
    assert_same(&world, &recovered(&disk));
}

#[test]
fn a_small_commit_writes_little_and_an_empty_one_nothing() {
    let (disk, mut world) = (Disk::default(), World::new());
    world.spawn_batch(vec![(Course::default(), Plating(0)); 10_000]);
    let mut store = open(&disk, Durability::Immediate, &mut world).unwrap();
    let whole = disk.written();
    world.query_mut::<&mut Course>().for_each(|course| course.x *= 2.0);
    store.persist(&mut world).unwrap();
    assert_eq!(disk.written(), whole);
    world.get_mut::<Plating>(nth(5000)).unwrap().0 = 1;
    world.despawn(nth(0)).unwrap();
    store.persist(&mut world).unwrap();
    assert!(
        disk.written() - whole < 64 << 10 && whole > 600 << 10,
        "{} of {whole}",
        disk.written()
    );
}

#[test]
fn the_file_stays_bounded_under_endless_updates() {
    for durability in [Durability::Immediate, Durability::Deferred] {
        let (disk, mut world) = (Disk::default(), fleet(50));
        let mut store = open(&disk, durability, &mut world).unwrap();
        let mut early = 0;
        for round in 0..600 {
            let ship = world.spawn_child(nth(0), Plating(round)).unwrap();
            world.set_key(ship, format!("ship {round}")).unwrap();
            store.persist(&mut world).unwrap();
            world.despawn(ship).unwrap();
            early = if round < 100 { early.max(disk.len()) } else { early };
            assert!(disk.len() <= 2 * early, "{durability:?}: {} after {early}", disk.len());
        }
    }
}

#[test]
fn deferred_commits_are_synced_by_a_flush_a_close_or_a_drop() {
    let finishes: [fn(Store) -> Option<Store>; 3] = [
        |mut store| store.flush().map(|()| store).ok(),
        |store| store.close().map(|()| None).unwrap(),
        |_| None,
    ];
    for finish in finishes {
        let (disk, mut world) = (Disk::default(), fleet(8));
        let mut store = open(&disk, Durability::Deferred, &mut world).unwrap();
        world.despawn(nth(0)).unwrap();
        store.persist(&mut world).unwrap();
        assert!(!store.is_synced() && recovered(&disk).contains(nth(0)));
        let _open = finish(store);
        assert_same(&world, &recovered(&disk));
    }
}

#[test]
fn grouped_commits_are_synced_unasked_and_a_failure_to_is_reported() {
    let (disk, mut world) = (Disk::default(), fleet(8));
    let mut store = open(&disk, Durability::Grouped(Duration::from_millis(4)), &mut world).unwrap();
    world.despawn(nth(0)).unwrap();
    store.persist(&mut world).unwrap();
    while !store.is_synced() {
        std::thread::sleep(Duration::from_millis(1));
    }
    assert_same(&world, &recovered(&disk));

    disk.fail(0, 1, false);
    world.despawn(nth(1)).unwrap();
    store.persist(&mut world).unwrap();
    while !disk.has_failed() {
        std::thread::sleep(Duration::from_millis(1));
    }
    assert_fails(store.flush(), &["cannot write the store", "injected"]);
    assert_same(&world, &recovered(&disk));
    store.close().unwrap();
    drop(open(&disk, Durability::Grouped(Duration::MAX), &mut world).unwrap());
}

#[test]
fn types_may_change_between_openings() {
    mod before {
        use sheaf_ecs::prelude::*;
        #[derive(Component, Data)]
        pub struct Coffer {
            pub coins: u16,
            pub lock: bool,
        }
    }
    #[derive(Component, Data, Debug, PartialEq)]
    #[component(sparse, tracked)]
    #[data(alias = "Coffer")]
    struct Strongbox {
        gems: u8,
        #[data(alias = "coins")]
        gold: u64,
    }

    let (disk, mut world) = (Disk::default(), World::new());
    let retired = world.define_component(Schema::record("Retired")).unwrap();
    let all: Vec<_> =
        world.spawn_batch((0..3).map(|coins| before::Coffer { coins, lock: true })).collect();
    world.add_ids(all[0], &[retired]).unwrap();
    let mut store = open(&disk, Durability::Immediate, &mut world).unwrap();
    let mut stranger = fleet(8);
    let refused = open(&disk.after_crash(&mut || true), Durability::Immediate, &mut stranger);
    assert_fails(refused, &["unknown component `Retired`"]);
    assert_same(&stranger, &fleet(8));
    world.remove_ids(all[0], &[retired]).unwrap();
    store.persist(&mut world).unwrap();
    drop(store);

    let mut world = World::new();
    world.register::<Strongbox>().unwrap();
    let options = Store::options().retire("Strongbox.lock");
    let mut store = options.open_backend(disk.clone(), &mut world).unwrap();
    assert_eq!(store.recovered().unwrap().dropped(), ["Strongbox.lock"]);
    assert_eq!(*world.get::<Strongbox>(all[2]).unwrap(), Strongbox { gems: 0, gold: 2 });
    world.get_mut::<Strongbox>(all[1]).unwrap().gold = 1 << 40;
    store.persist(&mut world).unwrap();
    assert_same(&world, &recovered(&disk));
}

#[test]
fn a_second_opener_is_refused_until_the_first_closes() {
    let (path, mut world) = (folder("second-opener").join("world.store"), fleet(8));
    let store = Store::open(&path, &mut world).unwrap();
    assert_fails(Store::open(&path, &mut World::new()), &["world.store", "open already"]);
    assert_fails(World::new().loader().load_store(&path), &["open already"]);
    store.close().unwrap();
    let mut again = World::new();
    assert!(Store::open(&path, &mut again).unwrap().recovered().is_some());
    assert_same(&world, &again);
}

#[test]
fn other_files_are_refused_and_left_alone() {
    let (folder, fixture) = (folder("other-files"), fixture());
    let mut newer = fixture.clone();
    newer[8] = 3;
    let mut flipped = fixture.clone();
    let title = flipped.windows(5).position(|bytes| bytes == "Ærø".as_bytes()).unwrap();
    flipped[title] ^= 1;
    let cases = [
        (bytes(&fleet(8)), "not a Sheaf store"),
        (b"notes".to_vec(), "not a Sheaf store"),
        (newer, "format 3"),
        (fixture[..4096].to_vec(), "damaged"),
        (fixture[..5000].to_vec(), "damaged"),
        (fixture[..fixture.len() / 2].to_vec(), "damaged"),
        (flipped, "damaged"),
    ];
    for (content, problem) in cases {
        let (path, mut world) = (folder.join("file"), fleet(8));
        std::fs::write(&path, &content).unwrap();
        assert_fails(world.loader().load_store(&path), &[problem]);
        assert_fails(Store::open(&path, &mut world), &[problem]);
        assert!(std::fs::read(&path).unwrap() == content);
        assert_same(&world, &fleet(8));
    }
    assert_fails(
        Store::open(folder.join("no/store"), &mut World::new()),
        &["cannot open", "no/store"],
    );
}

#[test]
fn a_save_does_not_replace_a_store() {
    let path = folder("save-over-store").join("world.store");
    let mut world = fleet(8);
    let mut store = Store::open(&path, &mut world).unwrap();
    assert_fails(world.save_to_path(&path), &["world.store", "it is a store"]);
    world.despawn(nth(0)).unwrap();
    store.persist(&mut world).unwrap();
    store.close().unwrap();
    assert_fails(world.save_to_path(&path), &["it is a store"]);
    let mut again = World::new();
    Store::open(&path, &mut again).unwrap();
    assert_same(&world, &again);
}

#[cfg(unix)]
#[test]
fn a_store_is_made_through_a_link_and_honours_write_protection() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let folder = folder("store-link");
    let link = folder.join("link");
    symlink("real", &link).unwrap();
    drop(Store::open(&link, &mut fleet(8)).unwrap());
    assert!(link.is_symlink() && std::fs::read_dir(&folder).unwrap().count() == 2);
    std::fs::set_permissions(folder.join("real"), PermissionsExt::from_mode(0o444)).unwrap();
    assert_fails(Store::open(&link, &mut World::new()), &["write-protected"]);
    let mut world = World::new();
    world.loader().load_store(&link).unwrap();
    assert_same(&world, &fleet(8));
    assert_fails(Store::open(&folder, &mut world), &["not a regular file"]);
    assert_fails(world.loader().load_store(&folder), &["not a regular file"]);
}

/// A closed store of `game(8)`. Later versions must go on reading it.
fn fixture() -> Vec<u8> {
    include_bytes!("format-1.store").to_vec()
}

#[test]
fn a_store_keeps_its_format_until_the_first_commit() {
    let disk = Disk::holding(fixture());
    let mut world = World::new();
    let mut store = open(&disk, Durability::Immediate, &mut world).unwrap();
    store.flush().unwrap();
    assert_eq!(disk.bytes()[8], 1);
    world.despawn(nth(1)).unwrap();
    store.persist(&mut world).unwrap();
    assert_eq!(disk.bytes()[8], 2);
    assert_same(&world, &recovered(&disk));
}

#[test]
fn the_fixture_of_format_1_is_read_by_the_game_and_by_a_tool() {
    let (path, save) =
        (folder("store-fixture").join("world.store"), include_bytes!("../format-1.sheaf"));
    let save = bytes(&loaded(save));
    std::fs::write(&path, fixture()).unwrap();
    let mut tool = World::new();
    tool.loader().keep_unknown().registered_only().load_store(&path).unwrap();
    // Only the game knows the requirements, which format 1 does not list.
    assert!(bytes(&loaded(&bytes(&tool))) == save && std::fs::read(&path).unwrap() == fixture());

    let mut editor = World::new();
    let mut store =
        Store::options().keep_unknown().registered_only().open(&path, &mut editor).unwrap();
    editor.despawn(nth(1)).unwrap();
    store.persist(&mut editor).unwrap();
    drop(store);
    let (mut world, mut expected) = (World::new(), game(8));
    Store::open(&path, &mut world).unwrap();
    expected.despawn(nth(1)).unwrap();
    assert_same(&world, &expected);
}
