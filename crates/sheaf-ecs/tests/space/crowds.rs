//! No arrangement of the entities makes an index slow or large.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};

use sheaf_ecs::prelude::*;

use crate::{Dice, Position, world_of_points};

const COUNT: usize = 30_000;

/// Places a point, given numbers from 0 to 1, and says how far apart such points are.
type Arrangement = fn(usize, [f32; 2]) -> ([f32; 2], f32);

/// The time to build an index and to make some searches around its points.
fn time_searches(arrange: Arrangement) -> Duration {
    let dice = &mut Dice(1);
    let mut world = world_of_points();
    let mut draw = || [(); 2].map(|()| dice.between(0.0, 1.0) as f32);
    let points: Vec<_> = (0..COUNT).map(|number| arrange(number, draw())).collect();
    world.spawn_batch(points.iter().map(|point| Position(point.0)));
    let start = Instant::now();
    let space = world.spatial_index::<Position, [f32; 2]>().unwrap();
    for (point, spacing) in points.iter().step_by(23) {
        assert!(space.within([point[0] + 2.0 * spacing, point[1]], *spacing).len() < 500);
        assert_eq!(space.nearest(*point, 3).len(), 3);
    }
    start.elapsed()
}

#[test]
fn clusters_piles_and_outliers_take_about_as_long_as_an_even_spread() {
    let arrangements: [(&str, Arrangement); 5] = [
        ("outliers", |number, at| match number % 100 {
            0 => (at.map(|it| (it - 0.5) * 1e15), 1.0),
            _ => (at, 0.01),
        }),
        ("far clusters", |number, at| (at.map(|it| it + (number % 3) as f32 * 3e3), 0.01)),
        ("nested clusters", |number, at| {
            let scale = 1e-3_f32.powi(number as i32 % 5);
            (at.map(|it| it * scale), 0.01 * scale)
        }),
        ("a line", |_, at| ([at[0], at[0]], 1e-4)),
        ("piles", |number, _| ([(number % 2) as f32, 0.0], 0.1)),
    ];
    let even = time_searches(|_, at| (at, 0.01));
    for (name, arrange) in arrangements {
        // Looking at every point would take over a hundred times as long.
        let is_quick = (0..3).any(|_| time_searches(arrange) < 25 * even);
        assert!(is_quick, "{name}");
    }
}

#[test]
fn a_single_move_reads_one_value_and_the_next_refresh_none() {
    let reads = Arc::new(AtomicUsize::new(0));
    let counter = reads.clone();
    let counted = move |position: &Position| {
        counter.fetch_add(1, Relaxed);
        position.0
    };
    let mut world = World::new();
    world.add_spatial_index(counted).unwrap();
    let row = (0..COUNT).map(|number| Position([number as f32, 0.0]));
    let entities: Vec<_> = world.spawn_batch(row).collect();
    let mut space = world.spatial_index_mut::<Position, [f32; 2]>().unwrap();
    assert_eq!(reads.swap(0, Relaxed), COUNT);
    for (number, entity) in entities.iter().enumerate().step_by(3) {
        let target = [7.0, 1.0 + number as f32];
        space.set(entity, Position(target)).unwrap();
        assert_eq!(crate::list(space.within(target, 0.5)), [*entity]);
    }
    drop(space);
    assert_eq!(world.spatial_index::<Position, [f32; 2]>().unwrap().len(), COUNT);
    assert_eq!(reads.swap(0, Relaxed), COUNT / 3);

    world.get_mut::<Position>(entities[5]).unwrap().0[1] = -9.0;
    let space = world.spatial_index::<Position, [f32; 2]>().unwrap();
    assert_eq!(crate::list(space.within([5.0, -9.0], 1.0)), [entities[5]]);
    assert!(reads.load(Relaxed) <= COUNT / 10, "only the chunk that was written is read");
}
