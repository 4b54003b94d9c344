//! Work on a whole world: frames, snapshots and files, and what a world costs.

use bench_harness::Work;

use super::{K10, K100, LOOKUPS, M1, beats_bevy, beats_peers};
use crate::case::{Case, Meter};
use crate::target::Rival::{BestOf, BestPeer};
use crate::target::Target;

pub fn systems() -> Vec<Case> {
    let beats_filter = |times| Target::faster("sheaf", times, BestOf(&["bevy/filter"]));
    vec![
        Case::new("changed-none", Work::ChangedNone, &[M1], Meter::Frames(16))
            .about("Finding that no component has changed")
            .rounds(9)
            .target(beats_filter(100.0))
            .target(beats_bevy(100.0)),
        Case::new("changed-scattered", Work::ChangedScattered, &[M1], Meter::Frames(1))
            .about("Finding the 1% of components that changed")
            .rounds(9)
            .target(beats_filter(4.0))
            .target(beats_bevy(4.0)),
        Case::new("schedule", Work::Schedule, &[1000], Meter::Frames(50))
            .about("A frame of 50 small systems")
            .target(beats_bevy(2.0)),
        Case::new("whole-frame", Work::WholeFrame, &[K100], Meter::Frames(1))
            .about("A whole frame of loops, lookups and commands")
            .rounds(30)
            .target(beats_peers(1.5))
            .target(Target::faster("sheaf/sparse", 1.5, BestPeer)),
    ]
}

pub fn history() -> Vec<Case> {
    let written = Target::within("sheaf", 1.5, BestOf(&["floor/positions"]));
    let unwritten = Target::within("sheaf", 0.02, BestOf(&["floor/full-copy"]));
    vec![
        Case::new("snapshot-everywhere", Work::SnapshotEverywhere, &[K10, M1], Meter::Frames(1))
            .about("A snapshot after all positions were written")
            .rounds(30)
            .target(written),
        Case::new("snapshot-scattered", Work::SnapshotScattered, &[K10, M1], Meter::Frames(1))
            .about("A snapshot after 1% of the positions were written")
            .rounds(30)
            .target(written),
        Case::new("snapshot-nowhere", Work::SnapshotNowhere, &[K10, M1], Meter::Frames(8))
            .about("A snapshot after nothing was written")
            .rounds(9)
            .target(unwritten),
        Case::new("restore-everywhere", Work::RestoreEverywhere, &[K10, M1], Meter::Frames(1))
            .about("A restore after all positions were written")
            .rounds(30)
            .target(written),
        Case::new("restore-scattered", Work::RestoreScattered, &[K10, M1], Meter::Frames(1))
            .about("A restore after 1% of the positions were written")
            .rounds(30)
            .target(written),
        Case::new("restore-nowhere", Work::RestoreNowhere, &[K10, M1], Meter::Frames(8))
            .about("A restore after nothing was written")
            .rounds(9)
            .target(unwritten),
        Case::new("rollback-frame", Work::Rollback, &[K10], Meter::Frames(8))
            .about("Rolling back and replaying 8 ticks")
            .target(beats_peers(3.0)),
    ]
}

pub fn files() -> Vec<Case> {
    vec![
        Case::new("save", Work::Save, &[M1], Meter::Pass)
            .about("Saving a world to memory")
            .rounds(5)
            .target(beats_peers(2.0)),
        Case::new("load", Work::Load, &[M1], Meter::Pass)
            .about("Loading a world from memory")
            .rounds(5)
            .target(beats_peers(2.0)),
        Case::new("transaction", Work::Transaction, &[K10, M1], LOOKUPS)
            .about("Writing by id in a transaction")
            .rounds(9)
            .target(Target::within("sheaf", 5.0, BestOf(&["sheaf/get-mut"]))),
        Case::new("durable-commit", Work::DurableCommit, &[M1], Meter::Frames(50))
            .about("A synced commit of one entity")
            .rounds(9)
            .target(Target::within("sheaf", 1.3, BestOf(&["floor/redb"]))),
    ]
}

pub fn footprint() -> Vec<Case> {
    vec![
        Case::new("memory", Work::Memory, &[M1], Meter::Bytes)
            .about("Memory per entity, beyond its components")
            .target(Target::at_most("sheaf", 24.0)),
        Case::new("memory-tables", Work::MemoryTables, &[K100], Meter::Bytes)
            .about("Memory per table of one entity")
            .target(Target::within("sheaf", 1.0, BestOf(&["bevy"]))),
        Case::new("cold-build", Work::ColdBuild, &[1], Meter::Seconds)
            .about("A first debug build of a one-file program")
            .slow()
            .target(Target::within("sheaf", 0.4, BestOf(&["bevy"]))),
        Case::new("first-run", Work::FirstRun, &[1], Meter::Seconds)
            .about("The README's first command in a new checkout")
            .slow()
            .target(Target::within("sheaf", 0.333, BestOf(&["sheaf/0.1.0"]))),
    ]
}
