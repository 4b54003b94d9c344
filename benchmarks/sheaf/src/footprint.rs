//! Memory and build time.

use bench_harness::workload::{cold_build, first_run, memory, memory_tables};
use bench_harness::{Contender, Work};

use crate::worlds::plain::Sheaf;

const DEPENDENCY: &str =
    concat!("sheaf-ecs = { path = '", env!("CARGO_MANIFEST_DIR"), "/../../crates/sheaf-ecs' }");

/// The commit of version 0.1.0.
const FIRST_RELEASE: &str = "fd93786";

pub fn contenders() -> Vec<Contender> {
    let sheaf = |work, build| Contender::new(work, "sheaf", build);
    vec![
        sheaf(Work::Memory, memory::<Sheaf>),
        sheaf(Work::MemoryTables, memory_tables::<Sheaf>),
        sheaf(Work::ColdBuild, |_| cold_build(DEPENDENCY, include_str!("../examples/on_sheaf.rs"))),
        sheaf(Work::FirstRun, |_| first_run("HEAD")),
        Contender::new(Work::FirstRun, "sheaf/0.1.0", |_| first_run(FIRST_RELEASE)),
    ]
}
