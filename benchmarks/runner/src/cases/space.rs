//! Searches for neighbours.

use bench_harness::Work;

use super::{K100, M1, beats_peers};
use crate::case::{Case, Meter};
use crate::target::Rival::BestOf;
use crate::target::Target;

pub fn searches() -> Vec<Case> {
    let neighbours =
        |name, work| {
            Case::new(name, work, &[K100], Meter::Pass)
                .target(beats_peers(3.0))
                .target(Target::within("sheaf", 1.2, BestOf(&["floor"])))
        };
    vec![
        neighbours("neighbours-even", Work::NeighboursEven)
            .about("All points move, and each finds its ten or so neighbours"),
        neighbours("neighbours-clustered", Work::NeighboursClustered).about("The same in clusters"),
        // So many frames include the index's occasional rebuild.
        Case::new("few-move", Work::FewMove, &[M1], Meter::Frames(32))
            .about("1% of the points move, and 1,000 searches follow")
            .rounds(3)
            .target(beats_peers(10.0)),
    ]
}
