//! Forging saves and deltas whose checksums hold, as `docs/formats.md` specifies. The fuzz targets
//! build on it too.

use sheaf_ecs::delta::Replica;
use sheaf_ecs::prelude::*;

use super::sample::{Course, Tally, bytes, schedule};

const HEADER: &[u8] = b"\x89SHEAF\r\n\x01\0\0\0";

/// Each frame's kind and payload, as far as `save` has whole ones. Checksums are ignored.
pub fn frames(save: &[u8]) -> Vec<(u8, Vec<u8>)> {
    let (mut rest, mut frames) = (save.get(HEADER.len()..).unwrap_or_default(), Vec::new());
    while let [kind, a, b, c, d, after @ ..] = rest
        && let length = u32::from_le_bytes([*a, *b, *c, *d]) as usize
        && after.len().checked_sub(4).is_some_and(|room| room >= length)
    {
        frames.push((*kind, after[..length].to_vec()));
        rest = &after[length + 4..];
    }
    frames
}

/// A save of these frames, whose checksums hold.
pub fn seal(frames: &[(u8, Vec<u8>)]) -> Vec<u8> {
    let (mut save, mut crc) = (HEADER.to_vec(), crc32fast::Hasher::new());
    crc.update(HEADER);
    for (kind, payload) in frames {
        let start = save.len();
        save.push(*kind);
        save.extend((payload.len() as u32).to_le_bytes());
        save.extend(payload);
        crc.update(&save[start..]);
        save.extend(crc.clone().finalize().to_le_bytes());
    }
    save
}

/// Loads and merges bytes of any origin, as the game and as a tool. Each either fails and changes
/// nothing, or gives a world that works. Returns whether the game could load them.
pub fn survive(save: &[u8]) -> bool {
    let mut world = World::new();
    world.spawn(Course::default());
    world.insert_resource(Tally::default());
    let before = world.checksum().unwrap();
    let loaded = world.load(save).is_ok();
    if loaded {
        play(&mut world);
    } else {
        assert_eq!(world.checksum().unwrap(), before);
    }

    let mut tool = World::new();
    if tool.loader().keep_unknown().registered_only().load(save).is_ok() {
        exercise(&mut tool);
        let (before, count) = (tool.checksum().unwrap(), tool.len());
        match tool.loader().keep_unknown().registered_only().drop_used_keys().merge(save) {
            Ok(map) => assert_eq!((map.len(), tool.len()), (count, 2 * count)),
            Err(_) => assert_eq!(tool.checksum().unwrap(), before),
        }
        empty(&mut tool);
    }
    loaded
}

/// Mends a delta's checksum.
pub fn reseal(delta: &mut [u8]) {
    if let Some((content, crc)) = delta.split_last_chunk_mut() {
        *crc = crc32fast::hash(content).to_le_bytes();
    }
}

/// Applies bytes of any origin after the `earlier` deltas. That either fails and changes nothing,
/// or gives a world that works. Returns whether they were applied.
pub fn survive_delta(earlier: &[&[u8]], delta: &[u8]) -> bool {
    let (mut world, mut replica) = (World::new(), Replica::new());
    earlier.iter().for_each(|delta| replica.apply(&mut world, delta).unwrap());
    let before = (world.checksum().unwrap(), replica.point());
    let applied = replica.apply(&mut world, delta).is_ok();
    if applied {
        play(&mut world);
    } else {
        assert_eq!((world.checksum().unwrap(), replica.point()), before);
    }
    applied
}

/// The game goes on in this world, and then ends.
fn play(world: &mut World) {
    exercise(world);
    let mut schedule = schedule();
    (0..2).for_each(|_| _ = schedule.step(world));
    while world.pop_state().is_ok() {}
    empty(world);
}

/// The world can be saved again, and hands out only new ids.
fn exercise(world: &mut World) {
    let (saved, mut copy) = (bytes(world), World::new());
    copy.loader().keep_unknown().registered_only().load(&*saved).unwrap();
    assert!(bytes(&copy) == saved);
    let count = copy.len();
    let fresh: Vec<_> = (0..8).map(|_| copy.spawn(())).collect();
    assert!(fresh.iter().all(|entity| copy.contains(*entity) && !world.contains(*entity)));
    assert_eq!(copy.tables().map(|table| table.rows()).sum::<usize>(), count + 8);
}

fn empty(world: &mut World) {
    let all: Vec<_> = world.tables().flat_map(|table| table.entities()).copied().collect();
    assert_eq!(all.len(), world.len());
    for entity in all {
        assert!(world.ancestors(entity).take(world.len() + 1).count() <= world.len());
        _ = world.despawn(entity);
    }
    assert!(world.is_empty() && world.keys().is_empty());
}
