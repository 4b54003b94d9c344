//! Loops over entities, on one thread and on several.

use bench_harness::Work;

use super::{K10, K100, LOOKUPS, LOOP, M1, M10, beats_bevy, beats_peers};
use crate::case::{Case, Meter};
use crate::target::Rival::{BestOf, BestPeer};
use crate::target::Target;

/// The loops that also run in a build for x86-64-v3.
pub fn vectorised() -> Vec<Case> {
    vec![
        Case::new("move", Work::Move, &[K10, K100, M1, M10], LOOP)
            .about("`position += velocity * dt` in `for_each`")
            .target(Target::within("sheaf", 1.15, BestOf(&["floor/structs"])))
            .target(Target::within("sheaf/soa", 1.15, BestOf(&["floor/fields"]))),
        Case::new("move-for", Work::MoveFor, &[K10, M1], LOOP)
            .about("`position += velocity * dt` in a `for` loop")
            .target(beats_peers(1.0))
            .target(Target::faster("sheaf/soa", 1.0, BestPeer)),
        Case::new("orbit", Work::Orbit, &[K10, M1], Meter::Loop(M1))
            .about("An orbit loop with square roots, on `soa` components")
            .rounds(9)
            .target(Target::faster("sheaf/soa", 2.5, BestPeer)),
        Case::new("orbit-threads", Work::OrbitThreads, &[M1], LOOP)
            .about("The orbit loop on all threads")
            .rounds(9)
            .target(Target::faster("sheaf/soa", 1.7, BestOf(&["sheaf/one-thread"]))),
        Case::new("fragmented", Work::Fragmented, &[256 * 20], Meter::Loop(M1))
            .about("The move loop over 256 tables of 20 entities")
            .target(beats_peers(1.0)),
    ]
}

pub fn spellings() -> Vec<Case> {
    let near_floor = |subject| Target::within(subject, 1.15, BestOf(&["floor/structs"]));
    vec![
        Case::new("move-spellings", Work::MoveSpellings, &[K10], LOOP)
            .about("The move loop on fields, glam, a bundle, an `Option`, chunks, and in a system")
            .target(near_floor("sheaf/fields"))
            .target(near_floor("sheaf/glam"))
            .target(near_floor("sheaf/bundle"))
            .target(near_floor("sheaf/option"))
            .target(near_floor("sheaf/chunks"))
            .target(near_floor("sheaf/system")),
        Case::new("move-2d", Work::MovePlanar, &[K10], LOOP)
            .about("The move loop on vectors of two floats")
            .target(beats_peers(1.0)),
        Case::new("move-2d-tracked", Work::MovePlanarTracked, &[K10], LOOP)
            .about("The move loop on two floats, with change tracking")
            .target(beats_peers(1.0)),
    ]
}

pub fn sparse() -> Vec<Case> {
    vec![
        Case::new("sparse-join", Work::SparseJoin, &[K100], LOOKUPS)
            .about("A loop that joins a `sparse` component")
            .target(beats_bevy(1.0)),
        Case::new("sparse-without", Work::SparseWithout, &[K100], LOOKUPS)
            .about("A loop that skips the holders of a `sparse` component")
            .target(beats_bevy(1.0)),
        Case::new("sparse-alone", Work::SparseAlone, &[K100], LOOKUPS)
            .about("A loop over a `sparse` component alone")
            .target(beats_bevy(1.0)),
    ]
}

pub fn threads() -> Vec<Case> {
    vec![
        Case::new("slow-loop", Work::SlowLoop, &[1000], Meter::Frames(2))
            .about("A parallel loop over few entities that take 5 µs each")
            .rounds(9)
            .target(beats_peers(1.0)),
        Case::new("systems-with-commands", Work::SystemsWithCommands, &[1000], Meter::Frames(2))
            .about("Two slow systems that both have `Commands`")
            .rounds(9)
            .target(beats_peers(1.0)),
    ]
}
