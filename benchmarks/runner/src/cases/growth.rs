//! How costs grow with a world's past and its size. The rivals are easier inputs, or fixed bounds.

use bench_harness::Work;

use super::{K10, K100, M1, M10};
use crate::case::Weight::{Megabytes, TimesTheFile};
use crate::case::{Case, Meter};
use crate::target::Rival::BestOf;
use crate::target::Target;

/// The size of these cases is the number of toggles.
pub fn churn() -> Vec<Case> {
    let like_new = Target::within("sheaf", 1.5, BestOf(&["sheaf/new"]));
    vec![
        Case::new("churned-frame", Work::ChurnedFrame, &[K100], Meter::Frames(4))
            .about("A frame after 1,000 entities have toggled 24 tags")
            .rounds(3)
            .target(like_new),
        Case::new("churned-new-table", Work::ChurnedNewTable, &[K100], Meter::Frames(2))
            .about("Such a frame that makes a table")
            .rounds(3)
            .target(like_new),
        Case::new("churned-snapshot", Work::ChurnedSnapshot, &[K100], Meter::Frames(1))
            .about("A snapshot of that world")
            .rounds(3)
            .target(like_new),
        Case::new("churned-delta", Work::ChurnedDelta, &[K100], Meter::Frames(1))
            .about("A delta of that world")
            .rounds(3)
            .target(like_new),
        Case::new("churned-memory", Work::ChurnedMemory, &[K100], Meter::Kept(Megabytes))
            .about("The memory of that world after `shrink_to_fit`")
            .target(like_new),
    ]
}

pub fn scale() -> Vec<Case> {
    let like_small = |times| Target::within("sheaf", times, BestOf(&["sheaf/small"]));
    vec![
        Case::new("rare-components", Work::RareComponents, &[M1], Meter::Kept(Megabytes))
            .about("200 `sparse` types on ten entities each")
            .target(like_small(2.0)),
        Case::new("rare-snapshot", Work::RareSnapshot, &[M1], Meter::Kept(Megabytes))
            .about("A snapshot of those values")
            .target(like_small(2.0)),
        Case::new("rare-relations", Work::RareRelations, &[M1], Meter::Kept(Megabytes))
            .about("20 relations on ten entities each")
            .target(like_small(2.0)),
        Case::new("acyclic-links", Work::AcyclicLinks, &[K10], Meter::Seconds)
            .about("Linking an acyclic graph in random order")
            .target(Target::within("sheaf", 3.0, BestOf(&["sheaf/tenths"]))),
        Case::new("diff-links", Work::DiffLinks, &[M1], Meter::Peak(Megabytes))
            .about("`diff` of equal worlds with many links")
            .target(Target::within("sheaf", 1.0, BestOf(&["sheaf/save"]))),
        Case::new("replica-reorder", Work::ReplicaReorder, &[M1], Meter::Frames(1))
            .about("Applying a delta that moves one of many children")
            .rounds(3)
            .target(like_small(10.0)),
        Case::new("checksum-resource", Work::ChecksumResource, &[K10], Meter::Frames(4))
            .about("A checksum beside an untouched resource of 8 MB")
            .rounds(6)
            .target(like_small(1.5)),
    ]
}

pub fn scenes() -> Vec<Case> {
    let linear = Target::within("sheaf", 1.5, BestOf(&["sheaf/tenths"]));
    vec![
        Case::new("scene-peak", Work::SceneLoad, &[M10], Meter::Peak(TimesTheFile))
            .about("Loading a scene of 10 MB")
            .target(Target::at_most("sheaf", 15.0)),
        Case::new("scene-kept", Work::SceneLoad, &[M10], Meter::Kept(TimesTheFile))
            .about("Keeping that world and its instance")
            .target(Target::at_most("sheaf", 3.0)),
        Case::new("scene-edit", Work::SceneEdit, &[M10], Meter::Peak(TimesTheFile))
            .about("Loading that scene and writing one edit")
            .target(Target::at_most("sheaf", 15.0)),
        Case::new("scene-largest", Work::SceneLoad, &[65 * M1], Meter::Peak(Megabytes))
            .about("Loading a scene of 62 MiB")
            .slow()
            .target(Target::at_most("sheaf", 2000.0)),
        Case::new("scene-prefabs", Work::ScenePrefabs, &[1000], Meter::Seconds)
            .about("Adding entities to a small scene by `spawn_prefab_in`")
            .target(linear),
        Case::new("scene-update", Work::SceneUpdate, &[K10], Meter::Seconds)
            .about("Writing a scene after half its entities were despawned")
            .target(linear),
        Case::new("scene-refuse-entities", Work::SceneTooManyEntities, &[1], Meter::Seconds)
            .about("Refusing a scene with too many entities")
            .target(Target::at_most("sheaf", 1.0)),
        Case::new("scene-refuse-values", Work::SceneTooManyValues, &[1], Meter::Seconds)
            .about("Refusing a scene with too many values")
            .target(Target::at_most("sheaf", 1.0)),
    ]
}
