//! A damaged store is refused, and is never taken for a new one or for an earlier commit.

use sheaf_ecs::Error;

use super::*;

const PAGE: usize = 4096;
/// The store's header, and that of its database.
const HEADERS: [std::ops::Range<usize>; 2] = [0..24, PAGE..PAGE + 320];

/// The bytes of a store after its last commit, as a kill and as closing leave them, and its state.
fn specimens() -> ([Vec<u8>; 2], Vec<u8>) {
    let disk = Disk::default();
    let mut world = World::new();
    let ship = world.spawn(Plating(0));
    // Closing shrinks the file, which keeps the sweeps short.
    drop(open(&disk, Durability::Immediate, &mut world).unwrap());
    let mut store = open(&disk, Durability::Immediate, &mut world).unwrap();
    for plating in 1..=3 {
        world.get_mut::<Plating>(ship).unwrap().0 = plating;
        store.persist(&mut world).unwrap();
    }
    let killed = disk.bytes();
    store.close().unwrap();
    ([killed, disk.bytes()], bytes(&world))
}

/// Damages both specimens at each of the places, and opens them. Damage to bytes that are not in use
/// must give the latest state, and any other an error that leaves the bytes alone.
#[track_caller]
fn sweep(places: impl Fn(&[u8]) -> Vec<usize>, damage: impl Fn(&mut Vec<u8>, usize)) {
    let (specimens, latest) = specimens();
    for specimen in specimens {
        let mut refusals = 0;
        for place in places(&specimen) {
            let mut damaged = specimen.clone();
            damage(&mut damaged, place);
            let has_format = damaged.get(8..12) == specimen.get(8..12);
            let has_a_signature = [0..8, PAGE..PAGE + 4].into_iter().any(|bytes| {
                damaged.get(bytes.clone()).is_none_or(|part| *part == specimen[bytes])
            });
            let disk = Disk::holding(damaged);
            let mut world = World::new();
            match open(&disk, Durability::Immediate, &mut world) {
                Ok(store) => {
                    assert!(store.recovered().is_some(), "at {place} it counts as new");
                    assert!(bytes(&world) == latest, "at {place} a commit is lost");
                    continue;
                }
                Err(Error::Damaged { .. }) => {}
                Err(Error::NewerFormat { .. }) if !has_format => {}
                Err(Error::WrongFormat { .. }) if !has_a_signature => {}
                Err(other) => panic!("at {place}: {other}"),
            }
            assert!(disk.written() == 0 && world.is_empty(), "at {place}");
            refusals += 1;
        }
        assert!(refusals > 0);
    }
}

fn flip(bytes: &mut [u8], bit: usize) {
    bytes[bit / 8] ^= 1 << (bit % 8);
}

#[test]
fn a_flipped_bit_in_a_header_loses_no_commit() {
    // Every bit of what no checksum covers, and one in each byte of the rest.
    let is_swept = |bit: &usize| bit / 8 < PAGE + 32 || bit % 8 == bit / 8 % 8;
    let bits = HEADERS.into_iter().flat_map(|bytes| bytes.start * 8..bytes.end * 8);
    sweep(|_| bits.clone().filter(is_swept).collect(), |bytes, bit| flip(bytes, bit));
}

#[test]
fn a_flipped_bit_in_a_page_loses_no_commit() {
    let bits = |bytes: &[u8]| {
        let used = (2 * PAGE..bytes.len()).filter(|at| bytes[*at] != 0);
        let step = used.clone().count() / 150;
        used.step_by(step).map(|at| at * 8 + at % 8).collect()
    };
    sweep(bits, |bytes, bit| flip(bytes, bit));
}

/// Each byte of the store's header, some in that of its database, and the starts of some pages.
fn boundaries(bytes: &[u8]) -> Vec<usize> {
    let pages = (0..bytes.len()).step_by(PAGE);
    let pages = pages.filter(|at| bytes[*at] != 0 || at % (16 * PAGE) == 0);
    let [own, database] = HEADERS;
    own.chain([24, 25]).chain(database.step_by(9)).chain(pages).chain([bytes.len() - 1]).collect()
}

#[test]
fn a_truncated_store_is_not_taken_for_a_new_one() {
    // Storage of no size is new by the contract of `StoreBackend`. A file of no size is not.
    sweep(|bytes| boundaries(bytes).into_iter().filter(|at| *at > 0).collect(), Vec::truncate);
}

#[test]
fn a_zeroed_stretch_loses_no_commit() {
    for length in [8, PAGE, usize::MAX] {
        sweep(boundaries, |bytes, start| {
            let end = start.saturating_add(length).min(bytes.len());
            bytes[start..end].fill(0);
        });
    }
}

#[test]
fn a_damaged_file_is_refused_by_readers_and_writers_and_left_alone() {
    let ([killed, _], latest) = specimens();
    let path = folder("damaged-store").join("world.store");
    let row = [&1_u64.rotate_left(32).to_le_bytes()[..], &[4, 3, 0, 0, 0]].concat();
    let mut flipped = killed.clone();
    flipped[killed.windows(row.len()).position(|bytes| bytes == row).unwrap() + 9] ^= 4;
    for content in [&flipped, &killed[..0], &killed[..8], &killed[..24], &killed[..PAGE]] {
        std::fs::write(&path, content).unwrap();
        assert_fails(World::new().loader().load_store(&path), &["the store is damaged"]);
        assert_fails(Store::open(&path, &mut World::new()), &["the store is damaged"]);
        assert!(std::fs::read(&path).unwrap() == content);
    }

    // The mark of a complete store is lost, and the database points to the commit before the last.
    let mut misleading = killed.clone();
    misleading[16..24].fill(0);
    misleading[PAGE + 9] ^= 1;
    std::fs::write(&path, &misleading).unwrap();
    let mut world = World::new();
    world.loader().load_store(&path).unwrap();
    assert!(bytes(&world) == latest);
    let mut store = Store::open(&path, &mut world).unwrap();
    assert!(bytes(&world) == latest);
    world.spawn(());
    store.persist(&mut world).unwrap();
    drop(store);
    assert!(std::fs::read(&path).unwrap()[..24] == killed[..24]);
}

#[test]
fn a_store_of_format_1_that_has_lost_its_mark_is_not_made_anew() {
    let mut unmarked = fixture();
    unmarked[16..24].fill(0);
    assert_same(&recovered(&Disk::holding(unmarked.clone())), &game(8));
    unmarked[PAGE..].fill(0);
    let opened = open(&Disk::holding(unmarked), Durability::Immediate, &mut World::new());
    assert_fails(opened, &["the store is damaged"]);
}

#[test]
fn a_store_of_format_1_that_was_only_begun_is_made_anew() {
    for size in [24, PAGE] {
        let mut begun = fixture()[..16].to_vec();
        begun.resize(size, 0);
        let disk = Disk::holding(begun);
        assert!(open(&disk, Durability::Immediate, &mut fleet(8)).unwrap().recovered().is_none());
        assert_same(&recovered(&disk), &fleet(8));
    }
}
