//! Tables whose lanes outgrow their shared block, and values too large to copy about freely.

use super::*;

#[derive(Component, Clone, Copy, Debug, PartialEq)]
#[component(tracked)]
struct Wide([u32; 250]);

#[derive(Component, Clone, Debug, PartialEq)]
#[repr(align(512))]
struct Aligned(Box<u32>);

fn parts(number: u32) -> (Number, Wide, Aligned) {
    (Number(number), Wide([number; 250]), Aligned(Box::new(number)))
}

#[track_caller]
fn assert_holds(world: &World, count: u32) {
    let query = world.query::<(&Number, &Wide, &Aligned)>();
    assert_eq!(query.count(), count as usize);
    for (expected, (number, wide, aligned)) in (0..).zip(&query) {
        assert!(std::ptr::from_ref(aligned).is_aligned());
        assert_eq!((*number, *wide, aligned.clone()), parts(expected));
    }
}

#[test]
fn values_survive_growing_shrinking_and_growing_again() {
    let mut world = World::new();
    let empty = world.snapshot().unwrap();
    (0..9_000).for_each(|number| _ = world.spawn(parts(number)));
    let earlier = world.snapshot().unwrap();
    (9_000..20_000).for_each(|number| _ = world.spawn(parts(number)));
    assert_holds(&world, 20_000);
    let later = world.snapshot().unwrap();

    world.restore(&earlier).unwrap();
    world.shrink_to_fit();
    assert_holds(&world, 9_000);
    world.spawn_batch((9_000..12_000).map(parts));
    assert_holds(&world, 12_000);

    world.restore(&empty).unwrap();
    world.shrink_to_fit();
    world.restore(&later).unwrap();
    assert_holds(&world, 20_000);
}

#[test]
fn a_dropped_world_gives_back_the_blocks_of_its_lanes() {
    let kept = bytes_kept_by(|| {
        let mut world = World::new();
        (0..9_000).for_each(|number| _ = world.spawn(parts(number)));
    });
    assert!(kept < 10_000, "{kept}");
}

#[test]
fn a_nested_bundle_is_copied_to_the_stack_only_a_few_times() {
    const SIZE: usize = 256 << 10;

    #[derive(Component)]
    struct Terrain([u8; SIZE]);

    #[derive(Bundle)]
    struct Land {
        terrain: Terrain,
    }

    let spawn = || {
        let mut world = World::new();
        let island = world.spawn((Land { terrain: Terrain([7; SIZE]) }, Number(1)));
        assert_eq!(world.get::<Terrain>(island).unwrap().0[SIZE - 1], 7);
    };
    std::thread::Builder::new().stack_size(8 * SIZE).spawn(spawn).unwrap().join().unwrap();
}

#[test]
fn shrinking_gives_back_the_padding_of_a_table_that_is_exactly_full() {
    let mut world = World::new();
    let kept = bytes_kept_by(|| {
        world.spawn_batch((0..20_000).map(|number| Wide([number; 250])));
        world.shrink_to_fit();
    });
    assert!(kept < 20_000 * (size_of::<Wide>() + 48), "{kept}");
}
