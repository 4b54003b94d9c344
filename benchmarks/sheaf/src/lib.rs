//! The contenders written on Sheaf, through its public API.

mod access;
#[cfg(feature = "agents")]
mod agents;
#[cfg(feature = "all-cases")]
mod bundles;
mod changed;
#[cfg(feature = "all-cases")]
mod durable;
#[cfg(feature = "all-cases")]
mod everyday;
#[cfg(feature = "export")]
mod export;
#[cfg(feature = "all-cases")]
mod footprint;
mod frame;
#[cfg(feature = "all-cases")]
mod growth;
#[cfg(feature = "all-cases")]
mod hierarchy;
mod history;
#[cfg(feature = "all-cases")]
mod joins;
mod loops;
#[cfg(feature = "all-cases")]
mod mixed;
mod planar;
#[cfg(feature = "all-cases")]
mod saves;
mod schedule;
#[cfg(feature = "space")]
mod space;
mod sparse;
mod spellings;
mod stack;
mod staging;
mod structure;
#[cfg(feature = "all-cases")]
mod suite;
mod threads;
#[cfg(feature = "all-cases")]
mod transactions;
mod worlds;

use bench_harness::Contender;

pub fn contenders() -> Vec<Contender> {
    let mut all = Vec::new();
    all.extend(access::contenders());
    #[cfg(feature = "agents")]
    all.extend(agents::contenders());
    all.extend(changed::contenders());
    #[cfg(feature = "export")]
    all.extend(export::contenders());
    all.extend(frame::contenders());
    all.extend(history::contenders());
    all.extend(loops::contenders());
    all.extend(planar::contenders());
    all.extend(schedule::contenders());
    #[cfg(feature = "space")]
    all.extend(space::contenders());
    all.extend(sparse::contenders());
    all.extend(spellings::contenders());
    all.extend(stack::contenders());
    all.extend(staging::contenders());
    all.extend(structure::contenders());
    all.extend(threads::contenders());
    #[cfg(feature = "all-cases")]
    {
        all.extend(bundles::contenders());
        all.extend(durable::contenders());
        all.extend(everyday::contenders());
        all.extend(footprint::contenders());
        all.extend(growth::contenders());
        all.extend(hierarchy::contenders());
        all.extend(joins::contenders());
        all.extend(mixed::contenders());
        all.extend(saves::contenders());
        all.extend(suite::contenders());
        all.extend(transactions::contenders());
    }
    all
}
