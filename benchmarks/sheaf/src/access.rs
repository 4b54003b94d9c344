//! Reads and writes by id.

use bench_harness::kernel::{read, read_four};
use bench_harness::workload::{lookups, lookups_with, writes};
use bench_harness::{Contender, Trial, Work};
use sheaf_ecs::prelude::*;

use crate::worlds::plain::{Position, Sheaf, Standard};

pub fn contenders() -> Vec<Contender> {
    let sheaf = |work, build| Contender::new(work, "sheaf", build);
    vec![
        sheaf(Work::GetOne, get_one),
        sheaf(Work::GetOneQuery, |n| lookups_with(n, |_, _| get_through_query)),
        sheaf(Work::WriteOne, write_one),
        sheaf(Work::GetFour, get_four),
    ]
}

fn get_one(n: usize) -> Trial {
    lookups(n, |Sheaf(world), id| read(world.get::<Position>(id).unwrap()))
}

fn get_through_query(Sheaf(world): &mut Sheaf, ids: &[Entity]) -> u64 {
    let positions = world.query::<&Position>();
    ids.iter().map(|&id| read(positions.get(id).unwrap())).sum()
}

pub fn write_one(n: usize) -> Trial {
    writes(n, |Sheaf(world), id| world.get_mut::<Position>(id).unwrap().x += 1.0)
}

pub fn get_four(n: usize) -> Trial {
    lookups(n, |Sheaf(world), id| {
        let (t, p, r, v) = world.get::<Standard>(id).unwrap();
        read_four(&t.0, p, r, v)
    })
}
