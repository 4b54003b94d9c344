//! How costs grow with a world's past and its size. The rivals are Sheaf on an easier input.

mod churn;
mod links;
mod rare;
mod scenes;

use bench_harness::{Contender, Digest, Trial, Work};
use sheaf_ecs::prelude::*;

use crate::worlds::plain::standard;

#[derive(Resource, Data)]
struct Terrain(Vec<u32>);

pub fn contenders() -> Vec<Contender> {
    let mut all = vec![
        Contender::new(Work::ChecksumResource, "sheaf", |n| checksum(n, 1 << 21)),
        Contender::new(Work::ChecksumResource, "sheaf/small", |n| checksum(n, 1)),
    ];
    all.extend(churn::contenders());
    all.extend(links::contenders());
    all.extend(rare::contenders());
    all.extend(scenes::contenders());
    all
}

/// Solves `parts` problems that share the size `n` equally. `solve` counts what it did.
fn in_parts<S: 'static>(
    n: usize,
    parts: usize,
    set_up: fn(usize) -> S,
    solve: fn(&mut S, usize) -> usize,
) -> Trial {
    let size = n / parts;
    Trial::with_prepare(
        (Vec::new(), 0),
        move |(problems, _)| *problems = (0..parts).map(|_| set_up(size)).collect(),
        move |(problems, count)| *count = problems.iter_mut().map(|one| solve(one, size)).sum(),
        |(_, count)| Digest::default().and(*count as u64),
    )
}

/// Spawns an entity and takes a checksum, beside a resource of this many words that nothing writes.
fn checksum(n: usize, words: u32) -> Trial {
    let mut world = World::new();
    world.spawn_batch((0..n).map(standard));
    world.insert_resource(Terrain((0..words).collect()));
    Trial::new(
        (world, Vec::new()),
        |(world, checksums)| {
            world.spawn(standard(0));
            checksums.push(world.checksum().unwrap());
        },
        |(_, checksums)| {
            checksums.dedup();
            Digest::default().and(checksums.len() as u64)
        },
    )
}
