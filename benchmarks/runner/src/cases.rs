//! The list of cases, with Sheaf's targets.

use bench_harness::Work;

use crate::WIDE_BUILD;
use crate::case::{Case, Meter};
use crate::target::Rival::{BestOf, BestPeer};
use crate::target::Target;

const K10: usize = 10_000;
const K100: usize = 100_000;
const M1: usize = 1_000_000;
const M10: usize = 10_000_000;
const LOOP: Meter = Meter::Loop(2 * M1);
const LOOKUPS: Meter = Meter::Loop(3 * K100);

pub fn all() -> Vec<Case> {
    if WIDE_BUILD {
        return loops().into_iter().map(against_wide_peers).collect();
    }
    [loops(), structure(), bundles(), access(), systems(), relations(), history(), footprint()]
        .into_iter()
        .flatten()
        .collect()
}

/// Once the peers have wide vectors too, Sheaf need only keep up.
fn against_wide_peers(mut case: Case) -> Case {
    for target in &mut case.targets {
        *target = Target::faster(target.subject, 1.0, BestPeer);
    }
    case
}

fn beats_peers(times: f64) -> Target {
    Target::faster("sheaf", times, BestPeer)
}

fn loops() -> Vec<Case> {
    vec![
        Case::new("move", Work::Move, &[K10, K100, M1, M10], LOOP)
            .target(Target::within("sheaf", 1.15, BestOf(&["floor/structs"])))
            .target(Target::within("sheaf/soa", 1.15, BestOf(&["floor/fields"]))),
        Case::new("move-for", Work::MoveFor, &[K10, M1], LOOP)
            .target(beats_peers(1.0))
            .target(Target::faster("sheaf/soa", 1.0, BestPeer)),
        Case::new("orbit", Work::Orbit, &[K10, M1], Meter::Loop(M1)).target(Target::faster(
            "sheaf/soa",
            2.5,
            BestPeer,
        )),
        Case::new("orbit-threads", Work::OrbitThreads, &[M1], LOOP).target(Target::faster(
            "sheaf/soa",
            1.7,
            BestOf(&["sheaf/one-thread"]),
        )),
        Case::new("fragmented", Work::Fragmented, &[256 * 20], Meter::Loop(M1))
            .target(beats_peers(1.0)),
    ]
}

fn structure() -> Vec<Case> {
    let case = |name, work, meter| Case::new(name, work, &[K100], meter);
    let table_based = BestOf(&["bevy", "flecs", "hecs", "legion"]);
    vec![
        case("spawn-fresh", Work::Spawn, Meter::Fresh).rounds(9).target(beats_peers(1.5)),
        case("spawn-reused", Work::Spawn, Meter::Pass).rounds(9).target(beats_peers(1.5)),
        case("spawn-batch-fresh", Work::SpawnBatch, Meter::Fresh).target(beats_peers(1.0)),
        case("spawn-batch-reused", Work::SpawnBatch, Meter::Pass).target(beats_peers(1.0)),
        case("despawn", Work::Despawn, Meter::Pass).target(beats_peers(1.2)),
        case("add-remove", Work::AddRemove, Meter::Pass).rounds(9).target(Target::faster(
            "sheaf",
            1.5,
            table_based,
        )),
        case("add-remove-sparse", Work::AddRemoveSparse, Meter::Pass).target(beats_peers(1.5)),
    ]
}

fn bundles() -> Vec<Case> {
    let case = |name, work| Case::new(name, work, &[K10], Meter::Instructions);
    let near_tuple = |subject, times| Target::within(subject, times, BestOf(&["sheaf/tuple"]));
    vec![
        case("bundle-spawn", Work::BundleSpawn)
            .target(near_tuple("sheaf/nested", 1.03))
            .target(near_tuple("sheaf/builder", 1.03)),
        case("bundle-get", Work::BundleGet)
            .target(near_tuple("sheaf/nested", 1.03))
            .target(near_tuple("sheaf/read-all", 1.0)),
        case("bundle-query", Work::BundleQuery).target(near_tuple("sheaf/nested", 1.03)),
    ]
}

fn access() -> Vec<Case> {
    let case = |name, work, meter| Case::new(name, work, &[K100], meter);
    vec![
        case("get-one", Work::GetOne, LOOKUPS).target(beats_peers(1.2)),
        case("get-one-query", Work::GetOneQuery, LOOKUPS).target(beats_peers(1.0)),
        case("write-one", Work::WriteOne, LOOKUPS).target(beats_peers(1.0)),
        case("get-four", Work::GetFour, Meter::Pass).target(beats_peers(1.2)),
    ]
}

fn systems() -> Vec<Case> {
    let beats_bevy = |times| Target::faster("sheaf", times, BestOf(&["bevy"]));
    let beats_filter = |times| Target::faster("sheaf", times, BestOf(&["bevy/filter"]));
    vec![
        Case::new("staged-spawn", Work::StagedSpawn, &[K100], Meter::Pass)
            .rounds(9)
            .target(beats_peers(2.0))
            .target(Target::faster("sheaf/named", 2.0, BestPeer)),
        Case::new("staged-spawn-allocations", Work::StagedSpawn, &[K100], Meter::Allocations)
            .target(Target::at_most("sheaf", 0.0))
            .target(Target::at_most("sheaf/named", 0.0)),
        Case::new("changed-none", Work::ChangedNone, &[M1], Meter::Frames(16))
            .target(beats_filter(100.0))
            .target(beats_bevy(100.0)),
        Case::new("changed-scattered", Work::ChangedScattered, &[M1], Meter::Frames(1))
            .target(beats_filter(4.0))
            .target(beats_bevy(4.0)),
        Case::new("schedule", Work::Schedule, &[1000], Meter::Frames(50)).target(beats_bevy(2.0)),
        Case::new("whole-frame", Work::WholeFrame, &[K100], Meter::Frames(1))
            .rounds(45)
            .target(beats_peers(1.5))
            .target(Target::faster("sheaf/sparse", 1.5, BestPeer)),
    ]
}

fn relations() -> Vec<Case> {
    let hierarchy = |name, work, rounds| {
        Case::new(name, work, &[K100], Meter::Pass).rounds(rounds).target(beats_peers(1.0))
    };
    // Deep forests get few rounds: flecs makes a table per parent, which takes long.
    vec![
        hierarchy("hierarchy-build-wide", Work::BuildWide, 9),
        hierarchy("hierarchy-build-deep", Work::BuildDeep, 3),
        hierarchy("hierarchy-propagate-wide", Work::PropagateWide, 15),
        hierarchy("hierarchy-propagate-deep", Work::PropagateDeep, 9),
        hierarchy("hierarchy-despawn-wide", Work::CascadeWide, 9),
        hierarchy("hierarchy-despawn-deep", Work::CascadeDeep, 3),
        Case::new("prefab", Work::Prefab, &[K100], Meter::Pass).target(beats_peers(2.0)),
    ]
}

fn history() -> Vec<Case> {
    let written = |name, work| {
        let target = Target::within("sheaf", 1.5, BestOf(&["floor/positions"]));
        Case::new(name, work, &[K10, M1], Meter::Frames(1)).rounds(45).target(target)
    };
    let unwritten = |name, work| {
        let target = Target::within("sheaf", 0.02, BestOf(&["floor/full-copy"]));
        Case::new(name, work, &[K10, M1], Meter::Frames(8)).rounds(9).target(target)
    };
    vec![
        written("snapshot-everywhere", Work::SnapshotEverywhere),
        written("snapshot-scattered", Work::SnapshotScattered),
        unwritten("snapshot-nowhere", Work::SnapshotNowhere),
        written("restore-everywhere", Work::RestoreEverywhere),
        written("restore-scattered", Work::RestoreScattered),
        unwritten("restore-nowhere", Work::RestoreNowhere),
        Case::new("rollback-frame", Work::Rollback, &[K10], Meter::Frames(8))
            .target(beats_peers(3.0)),
    ]
}

fn footprint() -> Vec<Case> {
    vec![
        Case::new("save", Work::Save, &[M1], Meter::Pass).rounds(5).target(beats_peers(2.0)),
        Case::new("load", Work::Load, &[M1], Meter::Pass).rounds(5).target(beats_peers(2.0)),
        Case::new("transaction", Work::Transaction, &[K10, M1], LOOKUPS).target(Target::within(
            "sheaf",
            5.0,
            BestOf(&["sheaf/get-mut"]),
        )),
        Case::new("durable-commit", Work::DurableCommit, &[M1], Meter::Frames(50))
            .target(Target::within("sheaf", 1.3, BestOf(&["floor/redb"]))),
        Case::new("memory", Work::Memory, &[M1], Meter::Bytes)
            .target(Target::at_most("sheaf", 24.0)),
        Case::new("memory-tables", Work::MemoryTables, &[K100], Meter::Bytes)
            .target(Target::within("sheaf", 1.0, BestOf(&["bevy"]))),
        Case::new("cold-build", Work::ColdBuild, &[1], Meter::Seconds).target(Target::within(
            "sheaf",
            0.5,
            BestOf(&["bevy"]),
        )),
    ]
}
