//! The cases of a debug build.

use bench_harness::Work;

use super::{K10, beats_bevy, beats_peers};
use crate::case::{Case, Meter};
use crate::target::Rival::BestOf;
use crate::target::Target;

pub fn all() -> Vec<Case> {
    vec![
        Case::new("move", Work::Move, &[K10], Meter::Pass)
            .about("The move loop in `for_each`")
            .rounds(9)
            .target(beats_bevy(1.0))
            .target(beats_peers(0.5)),
        Case::new("move-for", Work::MoveFor, &[K10], Meter::Pass)
            .about("The move loop in a `for` loop")
            .rounds(9)
            .target(beats_bevy(1.0))
            .target(beats_peers(0.5)),
        Case::new("get-one", Work::GetOne, &[K10], Meter::Pass)
            .about("Reading a component by id")
            .rounds(9)
            .target(beats_bevy(1.0))
            .target(beats_peers(0.5)),
        Case::new("get-one-query", Work::GetOneQuery, &[K10], Meter::Pass)
            .about("Reading by id through a query")
            .rounds(9)
            .target(beats_bevy(1.0))
            .target(beats_peers(0.5)),
        Case::new("spawn-reused", Work::Spawn, &[K10], Meter::Pass)
            .about("Spawning, one call each")
            .rounds(9)
            .target(beats_bevy(1.0))
            .target(beats_peers(0.5)),
        Case::new("despawn", Work::Despawn, &[K10], Meter::Pass)
            .about("Despawning, oldest first")
            .rounds(9)
            .target(beats_bevy(1.0))
            .target(beats_peers(0.5)),
        Case::new("whole-frame", Work::WholeFrame, &[K10], Meter::Frames(1))
            .about("A whole frame")
            .rounds(9)
            .target(beats_bevy(1.0))
            .target(beats_peers(0.5)),
        Case::new("stack", Work::Stack, &[1], Meter::Gauge("× the value"))
            .about("The stack for spawning a nested bundle with a large value")
            .rounds(1)
            .target(Target::within("sheaf", 1.0, BestOf(&["bevy"]))),
    ]
}
