//! Saves, checksums and diffs.

#![cfg(feature = "save")]

#[cfg(feature = "store")]
#[path = "../common/disk.rs"]
mod disk;

mod checksums;
mod churn;
mod damage;
mod dead_keys;
mod deltas;
mod evolution;
mod files;
mod forge;
mod formats;
mod frames;
mod joining;
mod link_marks;
mod loading;
mod merging;
mod namesakes;
mod pairs;
mod round_trips;
#[cfg(all(feature = "random", feature = "scene", feature = "space", feature = "store"))]
mod routes;
mod sample;
#[cfg(feature = "serde")]
mod serde_fields;
#[cfg(feature = "store")]
mod store;

use sheaf_ecs::prelude::*;

use sample::*;

fn loaded(save: &[u8]) -> World {
    let mut world = World::new();
    world.load(save).unwrap();
    world
}

/// A world that has none of the game's types.
fn tool(save: &[u8]) -> World {
    let mut world = World::new();
    world.loader().keep_unknown().registered_only().load(save).unwrap();
    world
}

/// Every entity, in query order.
fn order(world: &World) -> Vec<Entity> {
    world.tables().flat_map(|table| table.entities()).copied().collect()
}

/// The entity with this index, in its first generation.
fn nth(index: u32) -> Entity {
    Entity::from_bits(1 << 32 | u64::from(index)).unwrap()
}

/// Gives `check` a copy of `source` by each way that state travels, in a world that `target` makes.
fn each_copy(source: &mut World, target: impl Fn() -> World, mut check: impl FnMut(&str, World)) {
    let mut copy = target();
    copy.load(&*bytes(source)).unwrap();
    check("load", copy);

    let mut copy = target();
    let delta = sheaf_ecs::delta::Feed::new().delta(source).unwrap();
    sheaf_ecs::delta::Replica::new().apply(&mut copy, &delta).unwrap();
    check("delta", copy);

    #[cfg(feature = "store")]
    {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("world.store");
        Store::open(&path, source).unwrap().close().unwrap();
        let mut copy = target();
        Store::open(&path, &mut copy).unwrap();
        check("store", copy);
    }
}

#[track_caller]
fn assert_same(left: &World, right: &World) {
    assert_eq!(left.diff(right).unwrap().to_string(), "");
    assert_eq!(left.checksum().unwrap(), right.checksum().unwrap());
}

#[track_caller]
fn assert_fails<T>(result: sheaf_ecs::Result<T>, parts: &[&str]) {
    let message = result.map(drop).expect_err("it should fail").to_string();
    assert!(parts.iter().all(|part| message.contains(part)), "{message}");
}
