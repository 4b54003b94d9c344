//! The Rust side of the case `spawn` in run.py. It prints the median seconds for that many entities.

use std::hint::black_box;
use std::time::Instant;

use sheaf_ecs::prelude::*;

#[derive(Component, Clone, Copy)]
#[allow(dead_code, reason = "only spawning is measured")]
struct Position(f64, f64);

#[derive(Component, Clone, Copy)]
#[allow(dead_code, reason = "only spawning is measured")]
struct Velocity(f64, f64);

fn main() {
    let count = std::env::args().nth(1).and_then(|count| count.parse::<u32>().ok());
    let count = count.expect("the argument is the number of entities");
    let column = |offset| (0..count).map(|row| f64::from(row + offset)).collect::<Vec<_>>();
    let [x, y, dx, dy] = black_box([0, 1, 2, 3].map(column));
    let fill_a_world = |_| {
        let mut world = World::new();
        let start = Instant::now();
        let positions = x.iter().zip(&y).map(|(x, y)| Position(*x, *y));
        let velocities = dx.iter().zip(&dy).map(|(x, y)| Velocity(*x, *y));
        let ids: Vec<_> = world.spawn_batch(positions.zip(velocities)).collect();
        let seconds = start.elapsed().as_secs_f64();
        black_box((world, ids));
        seconds
    };
    let mut seconds: Vec<_> = (0..10).map(fill_a_world).collect();
    let warm = &mut seconds[3..];
    warm.sort_by(f64::total_cmp);
    println!("{}", warm[warm.len() / 2]);
}
