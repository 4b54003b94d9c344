//! Ordinary work: the workloads of public suites, and small jobs that most games have.

use bench_harness::Work;

use super::{K10, K100, LOOKUPS, LOOP, M1, beats_bevy, beats_peers};
use crate::case::{Case, Meter};
use crate::target::Rival::BestPeer;
use crate::target::Target;

pub fn suites() -> Vec<Case> {
    vec![
        Case::new("suite-insert", Work::SuiteInsert, &[K10], Meter::Loop(K100))
            .about("Making a world, spawning a batch and dropping it")
            .rounds(9)
            .target(beats_peers(1.0)),
        Case::new("suite-iterate", Work::Move, &[K10], LOOP)
            .about("The move loop, as ecs_bench_suite sizes it")
            .rounds(9)
            .target(beats_peers(1.0)),
        Case::new("suite-fragmented", Work::SuiteFragmented, &[26 * 20], Meter::Loop(M1))
            .about("Doubling one float in 26 tables of 20 entities")
            .rounds(9)
            .target(beats_peers(1.0)),
        Case::new("suite-schedule", Work::SuiteSchedule, &[4 * K10], Meter::Loop(M1))
            .about("Three systems that swap floats in four tables")
            .rounds(9)
            .target(beats_peers(1.0)),
        Case::new("suite-heavy", Work::SuiteHeavy, &[1000], Meter::Frames(2))
            .about("Inverting each matrix 100 times, in parallel")
            .rounds(9)
            .target(beats_peers(1.0)),
        Case::new("suite-add-remove", Work::SuiteAddRemove, &[K10], Meter::Pass)
            .about("Adding a second float and removing it")
            .rounds(9)
            .target(beats_peers(1.0))
            .target(Target::faster("sheaf/sparse", 1.0, BestPeer)),
        Case::new("suite-text", Work::SuiteText, &[1000], Meter::Pass)
            .about("Writing a world as text and reading it back")
            .rounds(9)
            .target(beats_peers(1.0)),
        Case::new("suite-binary", Work::SuiteBinary, &[1000], Meter::Loop(K10))
            .about("Saving a small world and loading it back")
            .rounds(9)
            .target(beats_peers(1.0)),
        Case::new("shattered", Work::Shattered, &[2 * 65_536], Meter::Pass)
            .about("The move loop over 65,536 tables")
            .rounds(9)
            .target(beats_peers(1.0)),
        Case::new("mixed-systems", Work::MixedSystems, &[1, 100, K10, M1], Meter::Loop(K100))
            .about("A frame of seven mixed systems")
            .rounds(9)
            .target(beats_peers(1.0)),
    ]
}

pub fn jobs() -> Vec<Case> {
    vec![
        Case::new("small-query", Work::SmallQuery, &[K10], Meter::Pass)
            .about("Making a query and visiting its 8 entities")
            .rounds(9)
            .target(beats_peers(1.0)),
        Case::new("optional", Work::Optional, &[K100], Meter::Loop(M1))
            .about("A loop with an `Option` term that half the entities have")
            .rounds(9)
            .target(beats_peers(1.0)),
        Case::new("search", Work::Search, &[K100], Meter::Loop(M1))
            .about("Listing the entities that pass a test")
            .rounds(9)
            .target(beats_peers(1.0)),
        Case::new("has", Work::Has, &[K100], LOOKUPS)
            .about("Testing for a component by id")
            .rounds(9)
            .target(beats_peers(1.0)),
        Case::new("follow", Work::Follow, &[K100], LOOKUPS)
            .about("A loop that looks up each entity's target")
            .rounds(9)
            .target(beats_peers(1.0)),
        Case::new("collide", Work::Collide, &[K100], LOOKUPS)
            .about("Writing two entities at once")
            .rounds(9)
            .target(beats_peers(1.0)),
        Case::new("overwrite", Work::Overwrite, &[K100], Meter::Pass)
            .about("Inserting a component that is there already")
            .rounds(9)
            .target(beats_peers(1.0)),
        Case::new("staged-edits", Work::StagedEdits, &[K100], Meter::Pass)
            .about("Adding and removing a component through commands")
            .rounds(9)
            .target(beats_peers(1.0)),
        Case::new("despawn-random", Work::DespawnAtRandom, &[K100], Meter::Pass)
            .about("Despawning in random order")
            .rounds(9)
            .target(beats_peers(1.0)),
        Case::new("labels", Work::Labels, &[K10], Meter::Pass)
            .about("Spawning and despawning entities that own a `String`")
            .rounds(9)
            .target(beats_peers(1.0)),
        Case::new("clear", Work::Clear, &[K100], Meter::Pass)
            .about("Clearing a world")
            .rounds(9)
            .target(beats_peers(1.0)),
        Case::new("events", Work::Events, &[10, K10], Meter::Loop(K100))
            .about("Sending events from one system to another")
            .rounds(9)
            .target(beats_peers(1.0)),
        Case::new("resources", Work::Resources, &[K100], Meter::Pass)
            .about("Reading one resource and writing another")
            .rounds(9)
            .target(beats_peers(1.0)),
        Case::new("descendants", Work::Descendants, &[K100], Meter::Pass)
            .about("Reading a component of each descendant")
            .rounds(9)
            .target(beats_peers(1.0)),
        Case::new("ancestors", Work::Ancestors, &[K100], Meter::Pass)
            .about("Walking from each node to its root")
            .rounds(9)
            .target(beats_peers(1.0)),
        Case::new("reparent", Work::Reparent, &[K100], Meter::Pass)
            .about("Moving children to other parents")
            .rounds(9)
            .target(beats_peers(1.0)),
        Case::new("entity-event", Work::EntityEvent, &[K100], Meter::Pass)
            .about("Triggering an event on each entity, which bubbles through three parents")
            .rounds(9)
            .target(beats_bevy(1.5)),
        Case::new("tiny-systems", Work::Schedule, &[4], Meter::Frames(200))
            .about("A frame of 50 systems on four entities")
            .rounds(9)
            .target(beats_peers(1.0)),
        Case::new("tiny-world", Work::SuiteInsert, &[10], Meter::Loop(200))
            .about("Making a world of ten entities and dropping it")
            .rounds(9)
            .target(beats_peers(1.0)),
        Case::new("small-frame", Work::WholeFrame, &[1000], Meter::Frames(1))
            .about("The whole frame in a small game")
            .rounds(90)
            .target(beats_peers(1.0)),
    ]
}
