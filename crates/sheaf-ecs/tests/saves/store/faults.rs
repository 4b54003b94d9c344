//! Each write, sync and resize fails or tears in turn.

use sheaf_ecs::store::Durability;

use super::*;

const COMMITS: usize = 3;

fn start() -> World {
    let mut world = World::new();
    world.spawn_batch([Plating(50); 4]);
    world
}

/// Changes several records, and the third time makes the file grow.
fn commit(store: &mut Store, world: &mut World, number: usize) -> sheaf_ecs::Result<()> {
    let mut tx = store.transaction(world);
    tx.get_mut::<Plating>(nth(0))?.0 -= 7;
    tx.get_mut::<Plating>(nth(3))?.0 += 7;
    let title = "x".repeat(if number == 2 { 100_000 } else { 10 });
    tx.insert(nth(number as u32), Manifest { title, ..Manifest::default() })?;
    tx.commit()
}

/// The checksum after each number of commits.
fn history() -> Vec<u64> {
    let (mut world, mut sums) = (start(), vec![start().checksum().unwrap()]);
    let mut store = open(&Disk::default(), Durability::Deferred, &mut world).unwrap();
    for number in 0..COMMITS {
        commit(&mut store, &mut world, number).unwrap();
        sums.push(world.checksum().unwrap());
    }
    sums
}

#[test]
fn a_crash_at_any_operation_leaves_whole_commits_and_all_that_were_synced() {
    let (history, mut dice) = (history(), Churn::new(7));
    for (durability, tears) in [(Durability::Immediate, true), (Durability::Deferred, false)] {
        for operation in 0.. {
            let (disk, mut world) = (Disk::default(), start());
            disk.fail(operation, usize::MAX, tears);
            // How many commits were acknowledged as synced, once the store was; and how many began.
            let (mut synced, mut begun) = (None, 0);
            let _ = (|| {
                let mut store = open(&disk, durability, &mut world)?;
                synced = Some(0);
                for (number, before) in history[..COMMITS].iter().enumerate() {
                    begun += 1;
                    commit(&mut store, &mut world, number).inspect_err(|_| {
                        assert_eq!(world.checksum().unwrap(), *before, "it is rolled back")
                    })?;
                    synced = if store.is_synced() { Some(begun) } else { synced };
                    if number == 1 {
                        // Recovery writes too, and may be cut short like anything else.
                        store.close()?;
                        synced = Some(begun);
                        store = open(&disk, durability, &mut world)?;
                    }
                }
                store.close().map(|()| synced = Some(begun))
            })();
            for odds in [0, 1, 2] {
                let (remains, mut world) =
                    (disk.after_crash(&mut || dice.below(2) < odds), start());
                let store = open(&remains, durability, &mut world);
                let store = store.unwrap_or_else(|error| panic!("{operation}, {odds}: {error}"));
                assert!(synced.is_none() || store.recovered().is_some());
                let possible = &history[synced.unwrap_or(0)..=begun];
                assert!(possible.contains(&world.checksum().unwrap()), "{operation}, {odds}");
            }
            if !disk.has_failed() {
                assert!(operation > 20 && synced == Some(COMMITS));
                break;
            }
        }
    }
}

#[test]
fn a_commit_that_fails_once_is_taken_back_and_the_store_goes_on() {
    let history = history();
    for tears in [false, true] {
        for operation in 0.. {
            let (disk, mut world) = (Disk::default(), start());
            let mut store = open(&disk, Durability::Immediate, &mut world).unwrap();
            disk.fail(operation, 1, tears);
            for (number, before) in history[..COMMITS].iter().enumerate() {
                if let Err(error) = commit(&mut store, &mut world, number) {
                    assert_eq!(error.to_string(), "cannot write the store: injected");
                    assert_eq!(world.checksum().unwrap(), *before);
                    assert_same(&world, &recovered(&disk));
                    commit(&mut store, &mut world, number).unwrap();
                }
            }
            assert_eq!(recovered(&disk).checksum().unwrap(), history[COMMITS]);
            if !disk.has_failed() {
                assert!(operation > 8);
                break;
            }
        }
    }
}

#[test]
fn a_full_disk_fails_the_commit_and_leaves_the_store_openable() {
    let (disk, mut world) = (Disk::default(), start());
    let mut store = open(&disk, Durability::Immediate, &mut world).unwrap();
    disk.set_limit(Some(disk.len()));
    commit(&mut store, &mut world, 0).unwrap();
    let full = commit(&mut store, &mut world, 2).unwrap_err();
    let kind = std::io::ErrorKind::StorageFull;
    assert!(matches!(full, sheaf_ecs::Error::Io { source, .. } if source.kind() == kind));
    drop(store);

    let mut again = World::new();
    let mut store = open(&disk, Durability::Immediate, &mut again).unwrap();
    assert_same(&world, &again);
    disk.set_limit(None);
    commit(&mut store, &mut again, 2).unwrap();
    assert_same(&again, &recovered(&disk));
}
