//! Components of unusual size and alignment get aligned references and one drop each.

use std::fmt::Debug;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use sheaf_ecs::prelude::*;

use crate::fixtures::*;

/// Takes 20 values through both ways of spawning, growth, moves, overwrites and shrinking.
fn exercise<C: Component + PartialEq + Debug>(make: fn(u8) -> C) {
    let mut world = World::new();
    let mut ids: Vec<_> = (0..10).map(|n| world.spawn((Hull(n.into()), make(n)))).collect();
    for n in 10..20 {
        ids.push(world.spawn_dynamic(&mut DynamicBundle::new().with((Hull(n.into()), make(n)))));
    }
    world.insert(ids[3], (Hostile, make(3))).unwrap();
    world.insert(ids[4], Hostile).unwrap();
    world.despawn(ids[5]).unwrap();
    world.remove::<C>(ids[6]).unwrap();
    assert_eq!(world.take::<C>(ids[7]).unwrap(), make(7));
    world.shrink_to_fit();
    let mut query = world.query_mut::<(&Hull, &mut C)>();
    assert_eq!(query.count(), 17);
    query.for_each(|(hull, value)| {
        assert!(std::ptr::from_mut(value).is_aligned());
        assert_eq!(*value, make(hull.0 as u8));
    });
}

/// Without optimisation, every move of a large value takes stack space of its own.
fn with_a_roomy_stack(check: fn()) {
    std::thread::Builder::new().stack_size(64 << 20).spawn(check).unwrap().join().unwrap();
}

#[test]
fn an_alignment_of_256_holds_in_every_storage_kind() {
    #[derive(Clone, Copy, Debug, PartialEq)]
    #[repr(align(256))]
    struct Wide(u8);
    #[derive(Component, Debug, PartialEq)]
    struct Whole(Wide, String);
    #[derive(Component, Debug, PartialEq)]
    #[component(sparse, tracked)]
    struct Apart(Wide, String);
    #[derive(Component, Clone, Copy, Debug, PartialEq)]
    #[component(soa)]
    struct Fields(u8, Wide);
    #[derive(Component, Debug, PartialEq)]
    #[repr(align(256))]
    struct Empty;

    exercise(|n| Whole(Wide(n), n.to_string()));
    exercise(|n| Apart(Wide(n), n.to_string()));
    exercise(|n| Fields(n, Wide(n)));
    exercise(|_| Empty);
}

#[test]
fn a_component_of_64_kib_has_one_row_per_chunk() {
    #[derive(Component, Debug, PartialEq)]
    struct Map([u8; 64 << 10]);

    with_a_roomy_stack(|| {
        exercise(|n| Map([n; 64 << 10]));
        let mut world = World::new();
        world.register::<Map>().unwrap();
        assert_eq!(table_of(&world, &["Map"]).unwrap().rows_per_chunk(), 1);
    });
}

#[test]
fn a_tag_with_drop_and_every_other_unusual_layout_is_dropped_once() {
    static MADE: AtomicUsize = AtomicUsize::new(0);
    static DROPPED: AtomicUsize = AtomicUsize::new(0);
    #[derive(Debug, PartialEq)]
    struct Counted;
    impl Drop for Counted {
        fn drop(&mut self) {
            DROPPED.fetch_add(1, Relaxed);
        }
    }
    fn counted() -> Counted {
        MADE.fetch_add(1, Relaxed);
        Counted
    }
    #[derive(Component, Debug, PartialEq)]
    struct Flag(Counted);
    #[derive(Component, Debug, PartialEq)]
    #[component(sparse)]
    struct SparseFlag(Counted);
    #[derive(Component, Debug, PartialEq)]
    #[repr(align(256))]
    struct Wide(u8, Counted);
    #[derive(Component, Debug, PartialEq)]
    struct Map([u8; 64 << 10], Counted);
    #[derive(Component)]
    #[repr(C, packed)]
    struct Packed(u8, #[allow(dead_code)] Box<Counted>);
    impl PartialEq for Packed {
        fn eq(&self, other: &Self) -> bool {
            self.0 == other.0
        }
    }
    impl Debug for Packed {
        fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
            self.0.fmt(f)
        }
    }

    exercise(|n| Wide(n, counted()));
    exercise(|n| Packed(n, Box::new(counted())));
    with_a_roomy_stack(|| exercise(|n| Map([n; 64 << 10], counted())));
    exercise(|_| Flag(counted()));
    exercise(|_| SparseFlag(counted()));
    assert_eq!(DROPPED.load(Relaxed), MADE.load(Relaxed));
}

#[test]
fn a_packed_struct_is_stored_whole_or_split_into_aligned_slices() {
    #[derive(Component, Clone, Copy, Debug, PartialEq)]
    #[repr(C, packed)]
    struct Whole(u8, u64);
    #[derive(Component, Clone, Copy, Debug, PartialEq)]
    #[component(soa)]
    #[repr(C, packed)]
    struct Fields(u8, u64);
    #[derive(Component, Clone, Copy, Debug, PartialEq)]
    #[component(soa)]
    #[repr(C, packed)]
    struct Empty([u64; 0]);

    exercise(|n| Whole(n, n.into()));
    exercise(|n| Fields(n, n.into()));
    let mut world = World::new();
    world.spawn((Fields(1, 2), Empty([])));
    let mut seen = Vec::new();
    world.query::<(&Fields, &Empty)>().for_each_chunk(|(fields, empty)| {
        seen.push((fields.1[0], fields.1.as_ptr().is_aligned(), empty.0.as_ptr().is_aligned()));
    });
    assert_eq!(seen, [(2, true, true)]);
}
