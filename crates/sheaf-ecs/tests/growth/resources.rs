//! Checksums and snapshots beside a large resource.

use super::*;

#[derive(Resource, Data, Clone)]
struct Terrain(Vec<u32>);

fn with_terrain(first: u32) -> World {
    let mut world = World::new();
    world.insert_resource(Terrain((first..first + 100_000).collect()));
    world
}

#[test]
fn an_untouched_resource_is_not_encoded_again() {
    let world = with_terrain(0);
    let first = world.checksum().unwrap();
    let again = bytes_allocated_by(|| assert_eq!(world.checksum().unwrap(), first));
    assert!(again < 10_000, "{again}");
}

#[test]
fn every_way_of_changing_a_large_resource_changes_the_checksum() {
    let checksums = [0, 1].map(|first| with_terrain(first).checksum().unwrap());
    let mut world = with_terrain(0);
    let snapshot = world.snapshot().unwrap();
    assert_eq!(world.checksum().unwrap(), checksums[0]);

    world.resource_mut::<Terrain>().unwrap().0.iter_mut().for_each(|height| *height += 1);
    assert_eq!(world.checksum().unwrap(), checksums[1]);
    world.restore(&snapshot).unwrap();
    assert_eq!(world.checksum().unwrap(), checksums[0]);
    world.insert_resource(Terrain((1..100_001).collect()));
    assert_eq!(world.checksum().unwrap(), checksums[1]);
    world.insert_resource(Terrain(Vec::new()));
    assert!(!checksums.contains(&world.checksum().unwrap()));

    #[cfg(feature = "save")]
    for first in [0, 1] {
        let mut save = Vec::new();
        with_terrain(first).save(&mut save).unwrap();
        world.load(&*save).unwrap();
        assert_eq!(world.checksum().unwrap(), checksums[first as usize]);
        let mut tool = World::new();
        tool.loader().keep_unknown().registered_only().load(&*save).unwrap();
        assert_eq!(tool.checksum().unwrap(), checksums[first as usize]);
    }
}

#[cfg(feature = "space")]
#[test]
fn a_snapshot_copies_only_the_page_of_cells_that_was_written() {
    const PAGE: usize = 16 << 10;

    #[derive(Resource, Clone)]
    struct Soil(CellValues<u64, 3>);

    let mut world = World::new();
    world.insert_resource(Soil(CellValues::new([64, 64, 64], 0)));
    let before = world.snapshot().unwrap();
    world.resource_mut::<Soil>().unwrap().0[[1, 2, 3]] = 7;
    let mut after = None;
    let copied = bytes_allocated_by(|| after = world.snapshot().ok());
    assert!((PAGE..2 * PAGE).contains(&copied), "{copied}");
    for (snapshot, value) in [(before, 0), (after.unwrap(), 7)] {
        world.restore(&snapshot).unwrap();
        assert_eq!(world.resource::<Soil>().unwrap().0[[1, 2, 3]], value);
    }
}
