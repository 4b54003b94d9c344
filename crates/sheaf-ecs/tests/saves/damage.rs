//! Saves that are cut short, corrupt or forged.

use std::sync::atomic::{AtomicIsize, Ordering::Relaxed};

use super::forge::{frames, seal, survive};
use super::*;

const ROWS: u8 = 0;
const IDS: u8 = 1;
const TYPES: u8 = 2;
const TABLE: u8 = 3;
const SET: u8 = 4;
const RELATION: u8 = 5;
const KEYS: u8 = 6;
const STATES: u8 = 7;
const RESOURCE: u8 = 8;

/// Loading fails with these words, and leaves the world as it was.
#[track_caller]
fn assert_refused(save: &[u8], parts: &[&str]) {
    let mut world = fleet(9);
    let before = (bytes(&world), world.tables().len(), world.component_types().len());
    assert_fails(world.load(save), parts);
    assert!(before == (bytes(&world), world.tables().len(), world.component_types().len()));
}

/// The save of `world` after `edit` has changed the frame `after` the first one of a kind.
fn forged(world: &World, (kind, after): (u8, usize), edit: impl FnOnce(&mut Vec<u8>)) -> Vec<u8> {
    let mut frames = frames(&bytes(world));
    let first = frames.iter().position(|frame| frame.0 == kind).unwrap();
    edit(&mut frames[first + after].1);
    seal(&frames)
}

fn put(entity: Entity, at: usize) -> impl FnOnce(&mut Vec<u8>) {
    move |payload| payload[at..at + 8].copy_from_slice(&entity.to_bits().to_le_bytes())
}

#[test]
fn cuts_and_flipped_bits_are_noticed_all_through_a_save() {
    let (save, mut world) = (bytes(&game(8)), fleet(9));
    let before = bytes(&world);
    // The signature and the first frame in full, and a sample of the rest.
    for at in (0..64).chain((64..save.len()).step_by(13)) {
        let mut flipped = save.clone();
        flipped[at] ^= 1 << (at % 8);
        assert!(world.load(&save[..at]).is_err() && world.load(&*flipped).is_err(), "byte {at}");
    }
    assert!(bytes(&world) == before);
    assert_refused(&save[..save.len() - 1], &["cut short"]);
    assert_refused(b"", &["not a Sheaf save"]);
    assert_refused(b"[entity.harbour]\n", &["not a Sheaf save"]);
    assert_refused(b"\x89SHEAF\r\n\x03\0\0\0", &["format 3", "newer program"]);
}

#[test]
fn ids_that_clash_are_named() {
    let mut world = World::new();
    world.spawn_batch((0..4).map(|n| (Plating(n), Aim(nth(0)))));
    world.despawn(nth(3)).unwrap();
    let later = |index: u64| Entity::from_bits(2 << 32 | index).unwrap();
    assert_refused(&forged(&world, (ROWS, 0), put(nth(1), 0)), &["1v1", "twice"]);
    assert_refused(&forged(&world, (ROWS, 0), put(later(0), 8)), &["0v2", "twice"]);
    assert_refused(&forged(&world, (ROWS, 0), put(Entity::DANGLING, 0)), &["cannot exist"]);
    assert_refused(&forged(&world, (IDS, 0), put(later(2), 9)), &["2v2", "twice"]);
    assert_refused(&forged(&world, (IDS, 0), put(nth(3), 9)), &["3v1", "cannot exist"]);
    assert_refused(&forged(&world, (SET, 1), put(nth(1), 0)), &["1v1", "`Aim` twice"]);
    assert_refused(&forged(&world, (SET, 1), put(later(0), 0)), &["0v2", "not alive"]);
}

#[test]
fn links_keys_states_and_time_that_cannot_be_are_refused() {
    let mut world = World::new();
    let root = world.spawn(Plating(1));
    let child = world.spawn_child(root, ()).unwrap();
    world.spawn_child(child, ()).unwrap();
    world.set_key(root, "a").and(world.set_key(child, "b")).unwrap();
    world.insert_resource(Time::default());
    let links = (RELATION, 1);
    assert_refused(&forged(&world, links, put(nth(2), 8)), &["cycle of `ChildOf`"]);
    assert_refused(&forged(&world, links, put(nth(9), 8)), &["9v1", "not alive"]);
    assert_refused(&forged(&world, links, put(nth(2), 0)), &["2v1", "several targets"]);
    assert_refused(&forged(&world, links, |link| link[16] = 1), &["lack an order"]);
    assert_refused(&forged(&world, (KEYS, 0), |keys| keys[12] = b'a'), &["\"a\" is held twice"]);
    assert_refused(&forged(&world, (KEYS, 0), put(root, 13)), &["0v1 cannot hold"]);
    assert_refused(
        &forged(&world, (STATES, 0), |all| *all = vec![1, 0, 0]),
        &["`Plating`", "not a tag"],
    );
    let stop = |time: &mut Vec<u8>| time.iter_mut().rev().take(92).for_each(|byte| *byte = 0);
    assert_refused(&forged(&world, (RESOURCE, 0), stop), &["clock cannot run"]);
}

#[test]
fn counts_are_not_believed() {
    let mut world = World::new();
    world.spawn_batch((0..512).map(Plating));
    let billions = [0xff, 0xff, 0xff, 0xff, 0x0f];
    let rows = |table: &mut Vec<u8>| *table = [&[1, 0][..], &billions].concat();
    assert_refused(&forged(&world, (TABLE, 0), rows), &["out of place"]);
    assert_refused(&forged(&world, (KEYS, 0), |keys| *keys = billions.to_vec()), &["damaged"]);
    assert_refused(b"\x89SHEAF\r\n\x01\0\0\0\x01\xff\xff\xff\xff", &["cut short"]);
}

#[test]
fn values_are_dropped_once_wherever_a_load_fails() {
    static ALIVE: AtomicIsize = AtomicIsize::new(0);
    struct Counted(#[expect(dead_code)] Box<u8>);
    impl Default for Counted {
        fn default() -> Self {
            ALIVE.fetch_add(1, Relaxed);
            Self(Box::new(0))
        }
    }
    impl Drop for Counted {
        fn drop(&mut self) {
            ALIVE.fetch_sub(1, Relaxed);
        }
    }
    #[derive(Component, Resource, Relation, Data, Default)]
    struct Anchor {
        set: bool,
        #[data(skip)]
        _count: Counted,
    }
    #[derive(Component, Data, Default)]
    #[component(sparse)]
    struct Buoy {
        set: bool,
        #[data(skip)]
        _count: Counted,
    }

    let mut world = World::new();
    world.spawn_batch((0..300).map(|n| (Anchor::default(), Buoy::default(), Plating(n))));
    world.relate(nth(0), Anchor::default(), nth(1)).unwrap();
    world.insert_resource(Anchor::default());
    let whole = frames(&bytes(&world));
    for cut in 0..whole.len() - 1 {
        let mut frames = whole.clone();
        frames[cut].1.pop();
        assert!(world.load(&*seal(&frames)).is_err());
        assert_eq!(ALIVE.load(Relaxed), 602);
    }
    world.load(&*seal(&whole)).and(world.merge(&*seal(&whole))).unwrap();
    assert_eq!(ALIVE.load(Relaxed), 1203);
    drop(world);
    assert_eq!(ALIVE.load(Relaxed), 0);
}

#[test]
fn mutated_saves_with_good_checksums_fail_cleanly_or_work() {
    let original = frames(&bytes(&game(8)));
    let mut state = 0x5eaf_u64;
    let mut below = |end: usize| {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (state >> 33) as usize % end
    };
    let mut loaded = 0;
    for _ in 0..800 {
        let mut frames = original.clone();
        let (one, other) = (below(frames.len() - 1), below(frames.len()));
        let payload = &mut frames[one].1;
        let (at, from) = (below(payload.len()), below(payload.len()));
        match below(10) {
            0..=2 => payload[at] ^= 1 << below(8),
            3..=4 => payload[at] = [0, 1, 2, 0x7f, 0x80, 0xff][below(6)],
            5 => payload[at] = payload[from],
            6 => _ = payload.remove(at),
            7 => payload.insert(at, below(256) as u8),
            8 if other % 2 == 0 => frames.insert(one, frames[one].clone()),
            8 => _ = frames.remove(one),
            _ => frames.swap(one, other),
        }
        loaded += usize::from(survive(&seal(&frames)));
    }
    assert!((50..750).contains(&loaded), "{loaded} were loaded");
}

#[test]
fn no_change_is_missed_or_invented_as_the_clock_outgrows_32_bits() {
    #[derive(Component)]
    #[component(tracked)]
    struct Fuel(u32);

    // A load skips a tick for each era that its save claims: here 2³² - 10.
    let eras = |types: &mut Vec<u8>| _ = types.splice(..1, [0xf6, 0xff, 0xff, 0xff, 0x0f]);
    let mut world = loaded(&forged(&World::new(), (TYPES, 0), eras));
    let reading = |world: &World| -> u64 {
        format!("{:?}", world.tick()).trim_matches(|c: char| !c.is_numeric()).parse().unwrap()
    };
    let tanks: Vec<_> = world.spawn_batch((0..1000).map(Fuel)).collect();
    let changed = |world: &mut World| {
        let mut seen = Vec::new();
        world.run(|tanks: Query<Entity, Changed<Fuel>>| seen.extend(tanks)).unwrap();
        seen
    };
    assert!(changed(&mut world) == tanks && reading(&world) < 1 << 32);
    for &tank in tanks.iter().step_by(50) {
        world.get_mut::<Fuel>(tank).unwrap().0 += 1;
        assert_eq!([changed(&mut world), changed(&mut world)], [vec![tank], vec![]]);
    }
    assert!(reading(&world) > 1 << 32);
}
