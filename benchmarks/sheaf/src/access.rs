//! Reads and writes by id.

use bench_harness::kernel::{read, read_four};
use bench_harness::workload::{asking, lookups, lookups_with, writes, writes_through};
use bench_harness::{Contender, Trial, Work};
use sheaf_ecs::prelude::*;

use crate::worlds::plain::{Mark, Position, Sheaf, Standard, add_marks};

pub fn contenders() -> Vec<Contender> {
    let sheaf = |work, build| Contender::new(work, "sheaf", build);
    vec![
        sheaf(Work::GetOne, get_one),
        sheaf(Work::GetOneQuery, |n| lookups_with(n, |_, _| get_through_query)),
        sheaf(Work::WriteOne, write_one),
        sheaf(Work::GetFour, get_four),
        sheaf(Work::WriteOneQuery, |n| writes_through(n, |_| write_through_query)),
        sheaf(Work::Single, |n| asking(n, 1, add_marks, |_| single)),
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

fn write_through_query(Sheaf(world): &mut Sheaf, ids: &[Entity]) {
    let mut positions = world.query_mut::<&mut Position>();
    for &id in ids {
        positions.get_mut(id).unwrap().x += 1.0;
    }
}

fn single(Sheaf(world): &mut Sheaf) -> u64 {
    read(world.query::<&Position>().with::<Mark>().single().unwrap())
}
