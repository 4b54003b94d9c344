//! Getting a world's data out, as Arrow and as Parquet.

use bench_harness::Work;

use super::M1;
use crate::case::{Case, Meter};
use crate::target::Rival::BestOf;
use crate::target::Target;

pub fn tables() -> Vec<Case> {
    let recorded = |case: Case| {
        case.target(Target::within("sheaf", 1.5, BestOf(&["sheaf/unrecorded"])))
            .target(Target::within("sheaf/all", 1.5, BestOf(&["sheaf/unrecorded"])))
    };
    vec![
        Case::new("export", Work::Export, &[M1], Meter::Pass)
            .about("A whole world as an Arrow batch")
            .rounds(9)
            .target(Target::within("sheaf", 2.0, BestOf(&["floor/new"])))
            .target(Target::within("sheaf/soa", 2.0, BestOf(&["floor/new"]))),
        recorded(Case::new("export-flocking", Work::Record, &[400], Meter::Frames(1)))
            .about("A run of large Flocking, with every step recorded to Parquet"),
        recorded(Case::new("export-flocking-100x", Work::Record, &[40_000], Meter::Seconds))
            .about("A run of Flocking, 100 times as large, with every step recorded to Parquet")
            .slow(),
    ]
}
