//! The contenders written on Sheaf, through its public API with default features.

mod access;
mod bundles;
mod changed;
mod durable;
mod footprint;
mod frame;
mod hierarchy;
mod history;
mod loops;
mod saves;
mod schedule;
mod staging;
mod structure;
mod transactions;
mod worlds;

use bench_harness::Contender;

pub fn contenders() -> Vec<Contender> {
    let mut all = Vec::new();
    all.extend(access::contenders());
    all.extend(bundles::contenders());
    all.extend(changed::contenders());
    all.extend(durable::contenders());
    all.extend(footprint::contenders());
    all.extend(frame::contenders());
    all.extend(hierarchy::contenders());
    all.extend(history::contenders());
    all.extend(loops::contenders());
    all.extend(saves::contenders());
    all.extend(staging::contenders());
    all.extend(schedule::contenders());
    all.extend(structure::contenders());
    all.extend(transactions::contenders());
    all
}
