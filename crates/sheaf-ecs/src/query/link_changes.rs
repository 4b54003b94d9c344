//! The filters for entities whose links have changed.

use super::Changed;
use crate::base::name::Short;
use crate::storage::relation::{SourcesMark, TargetsMark};

/// Passes entities that have gained or lost a target in `R`, such as a child with a new parent. It
/// looks as far back as [`Changed`] does.
///
/// # Panics
/// A query with it panics unless [`World::track_links`](crate::World::track_links) was called for `R`.
pub type TargetsChanged<R> = Changed<TargetsMark<R>>;

/// As [`TargetsChanged`], for entities that have gained or lost a source, such as a parent with
/// other children.
pub type SourcesChanged<R> = Changed<SourcesMark<R>>;

/// A filter whose marks are not kept up would pass too little, and so give a wrong result unnoticed.
#[cold]
pub(super) fn untracked(mark_path: &str) -> ! {
    let mark = Short(mark_path).to_string();
    let arguments = mark.split_once('<').and_then(|(_, rest)| rest.rsplit_once(','));
    let relation = arguments.map_or(&*mark, |(relation, _)| relation);
    panic!(
        "changes to the links of `{relation}` are not tracked\n\
         help: call `world.track_links::<{relation}>()` first"
    )
}
