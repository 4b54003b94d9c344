//! Making, changing, finding and despawning entities.

use bench_harness::Work;

use super::{K10, K100, LOOKUPS, M1, beats_bevy, beats_peers};
use crate::case::{Case, Meter};
use crate::target::Rival::{BestOf, BestPeer};
use crate::target::Target;

pub fn structure() -> Vec<Case> {
    let table_based = BestOf(&["bevy", "flecs", "hecs", "legion", "sky"]);
    // sky_ecs grows a table by adding a block, and never moves its rows.
    let contiguous = BestOf(&["bevy", "flecs", "hecs", "legion", "shipyard"]);
    vec![
        Case::new("spawn-fresh", Work::Spawn, &[K100], Meter::Fresh)
            .about("Spawning, one call each, in a new process")
            .target(beats_peers(1.5)),
        Case::new("spawn-anew", Work::Spawn, &[K100], Meter::Anew)
            .about("Spawning, one call each, in a new world")
            .target(beats_peers(1.0)),
        Case::new("spawn-reused", Work::Spawn, &[K100], Meter::Pass)
            .about("Spawning, one call each, in a world that held as many")
            .rounds(9)
            .target(beats_peers(1.5)),
        Case::new("spawn-batch-fresh", Work::SpawnBatch, &[K100], Meter::Fresh)
            .about("Spawning a batch in a new process")
            .target(beats_peers(1.0)),
        Case::new("spawn-batch-anew", Work::SpawnBatch, &[K100], Meter::Anew)
            .about("Spawning a batch in a new world")
            .target(beats_peers(1.0)),
        Case::new("spawn-batch-reused", Work::SpawnBatch, &[K100], Meter::Pass)
            .about("Spawning a batch in a world that held as many")
            .rounds(9)
            .target(beats_peers(1.0)),
        Case::new("spawn-longest", Work::LongestSpawn, &[M1], Meter::Gauge("ms"))
            .about("The slowest of a million spawns")
            .rounds(3)
            .target(Target::faster("sheaf", 1.0, contiguous)),
        Case::new("spawn-observed", Work::ObservedSpawn, &[K100], Meter::Pass)
            .about("Spawning with one `on_add` observer")
            .rounds(9)
            .target(beats_bevy(1.5)),
        Case::new("despawn", Work::Despawn, &[K100], Meter::Pass)
            .about("Despawning, oldest first")
            .rounds(9)
            .target(beats_peers(1.2)),
        Case::new("add-remove", Work::AddRemove, &[K100], Meter::Pass)
            .about("Adding and removing a component")
            .rounds(6)
            .target(Target::faster("sheaf", 1.5, table_based)),
        Case::new("add-remove-sparse", Work::AddRemoveSparse, &[K100], Meter::Pass)
            .about("Adding and removing a `sparse` component")
            .rounds(9)
            .target(beats_peers(1.5)),
    ]
}

pub fn staging() -> Vec<Case> {
    vec![
        Case::new("staged-spawn", Work::StagedSpawn, &[K100], Meter::Pass)
            .about("Spawning through commands")
            .rounds(9)
            .target(beats_peers(2.0))
            .target(Target::faster("sheaf/named", 2.0, BestPeer)),
        Case::new("staged-spawn-anew", Work::StagedSpawn, &[K100], Meter::Anew)
            .about("Spawning through commands in a new world")
            .target(beats_peers(1.0)),
        Case::new("staged-spawn-allocations", Work::StagedSpawn, &[K100], Meter::Allocations)
            .about("The allocations of spawning through commands")
            .target(Target::at_most("sheaf", 0.0))
            .target(Target::at_most("sheaf/named", 0.0)),
        Case::new("staged-mixed", Work::StagedMixed, &[K100], Meter::Pass)
            .about("Staging two kinds of spawn at random, one followed by an insert")
            .rounds(9)
            .target(beats_bevy(1.5)),
        Case::new("staged-despawn", Work::StagedDespawn, &[K100], Meter::Pass)
            .about("Despawning through commands")
            .rounds(9)
            .target(beats_peers(1.0)),
    ]
}

pub fn bundles() -> Vec<Case> {
    let near_tuple = |subject, times| Target::within(subject, times, BestOf(&["sheaf/tuple"]));
    vec![
        Case::new("bundle-spawn", Work::BundleSpawn, &[K10], Meter::Instructions)
            .about("Spawning a nested bundle, and by the builder")
            .target(near_tuple("sheaf/nested", 1.03))
            .target(near_tuple("sheaf/builder", 1.03)),
        Case::new("bundle-get", Work::BundleGet, &[K10], Meter::Instructions)
            .about("Reading a nested bundle, and an archetype")
            .target(near_tuple("sheaf/nested", 1.03))
            .target(near_tuple("sheaf/read-all", 1.0)),
        Case::new("bundle-query", Work::BundleQuery, &[K10], Meter::Instructions)
            .about("The move loop through a nested bundle")
            .target(near_tuple("sheaf/nested", 1.03)),
    ]
}

pub fn access() -> Vec<Case> {
    vec![
        Case::new("get-one", Work::GetOne, &[K100], LOOKUPS)
            .about("Reading a component by id")
            .rounds(9)
            .target(beats_peers(1.2)),
        Case::new("get-one-query", Work::GetOneQuery, &[K100], LOOKUPS)
            .about("Reading by id through a query")
            .rounds(9)
            .target(beats_peers(1.0)),
        Case::new("write-one", Work::WriteOne, &[K100], LOOKUPS)
            .about("Writing a component by id")
            .rounds(9)
            .target(beats_peers(1.0)),
        Case::new("write-one-query", Work::WriteOneQuery, &[K100], LOOKUPS)
            .about("Writing by id through a query")
            .rounds(9)
            .target(beats_peers(1.0)),
        Case::new("get-four", Work::GetFour, &[K100], Meter::Pass)
            .about("Reading four components by id")
            .rounds(9)
            .target(beats_peers(1.2)),
        Case::new("single", Work::Single, &[K10], Meter::Pass)
            .about("Finding a query's only match")
            .target(beats_peers(1.0)),
    ]
}

pub fn relations() -> Vec<Case> {
    // Deep forests get few rounds: flecs makes a table per parent, which takes long.
    vec![
        Case::new("hierarchy-build-wide", Work::BuildWide, &[K100], Meter::Pass)
            .about("Building wide trees")
            .rounds(9)
            .target(beats_peers(1.0)),
        Case::new("hierarchy-build-deep", Work::BuildDeep, &[K100], Meter::Pass)
            .about("Building deep chains")
            .rounds(3)
            .target(beats_peers(1.0)),
        Case::new("hierarchy-propagate-wide", Work::PropagateWide, &[K100], Meter::Pass)
            .about("Propagating positions down wide trees")
            .rounds(9)
            .target(beats_peers(1.0)),
        Case::new("hierarchy-propagate-deep", Work::PropagateDeep, &[K100], Meter::Pass)
            .about("Propagating positions down deep chains")
            .rounds(3)
            .target(beats_peers(1.0)),
        Case::new("hierarchy-despawn-wide", Work::CascadeWide, &[K100], Meter::Pass)
            .about("Despawning wide trees")
            .rounds(9)
            .target(beats_peers(1.0)),
        Case::new("hierarchy-despawn-deep", Work::CascadeDeep, &[K100], Meter::Pass)
            .about("Despawning deep chains")
            .rounds(3)
            .target(beats_peers(1.0)),
        Case::new("join", Work::Join, &[20_000], LOOKUPS)
            .about("Ships read their ports, half of which pass a filter")
            .target(beats_peers(2.0)),
        Case::new("join-text", Work::JoinText, &[20_000], LOOKUPS)
            .about("The same ships, found by a query from text")
            .target(Target::faster("sheaf", 2.0, BestOf(&["flecs/variables"])))
            .target(beats_peers(2.0)),
        Case::new("join-crowded", Work::JoinCrowded, &[20_000], LOOKUPS)
            .about("The join with 200 ships at each port, not 10")
            .target(beats_peers(1.0)),
        Case::new("join-changing", Work::JoinChanging, &[20_000], LOOKUPS)
            .about("The join, with 1% of the ships changing port first")
            .target(beats_peers(1.0)),
        Case::new("ancestor-wide", Work::AncestorWide, &[K100], LOOKUPS)
            .about("Reading the nearest ancestor's component in wide trees")
            .rounds(9)
            .target(beats_peers(1.0)),
        Case::new("ancestor-deep", Work::AncestorDeep, &[K100], LOOKUPS)
            .about("Reading the nearest ancestor's component in deep chains")
            .rounds(3)
            .target(beats_peers(1.0)),
        Case::new("prefab", Work::Prefab, &[K100], Meter::Pass)
            .about("Spawning a prefab many times")
            .rounds(9)
            .target(beats_peers(2.0)),
    ]
}
