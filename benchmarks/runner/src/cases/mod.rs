//! The cases of each profile, with Sheaf's targets.

mod agents;
mod debug;
mod entities;
mod everyday;
mod export;
mod growth;
mod loops;
mod space;
mod worlds;

use crate::case::{Case, Meter, Turn};
use crate::pages::HEADLINES;
use crate::profile::Profile;
use crate::target::Rival::{BestOf, BestPeer};
use crate::target::Target;

const K10: usize = 10_000;
const K100: usize = 100_000;
const M1: usize = 1_000_000;
const M10: usize = 10_000_000;
const LOOP: Meter = Meter::Loop(2 * M1);
const LOOKUPS: Meter = Meter::Loop(3 * K100);

pub fn all(profile: Profile) -> Vec<Case> {
    match profile {
        Profile::Release => release(),
        Profile::Lto => release().into_iter().map(narrowed_for_lto).collect(),
        Profile::Debug => with_others_on_request(debug::all()),
        Profile::Wide => loops::vectorised().into_iter().map(against_wide_peers).collect(),
    }
}

fn release() -> Vec<Case> {
    let groups = [
        loops::vectorised(),
        loops::spellings(),
        loops::sparse(),
        loops::threads(),
        entities::structure(),
        entities::staging(),
        entities::bundles(),
        entities::access(),
        entities::relations(),
        agents::models(),
        space::searches(),
        export::tables(),
        worlds::systems(),
        worlds::history(),
        worlds::files(),
        worlds::footprint(),
        everyday::suites(),
        everyday::jobs(),
        growth::churn(),
        growth::scale(),
        growth::scenes(),
    ];
    groups.into_iter().flatten().collect()
}

/// Adds the release profile's other cases, which then run only when they are named.
fn with_others_on_request(mut cases: Vec<Case>) -> Vec<Case> {
    let mut others = release();
    others.retain(|other| cases.iter().all(|case| case.name != other.name));
    cases.extend(others.into_iter().map(|other| Case { turn: Turn::Never, ..other }));
    cases
}

/// Only the loops and the README's rows run unasked, and not at sizes where memory sets the pace.
fn narrowed_for_lto(mut case: Case) -> Case {
    let is_loop = ["move*", "fragmented", "sparse-*"].iter().any(|pattern| case.matches(pattern));
    if is_loop || HEADLINES.iter().any(|(name, _)| case.name == *name) {
        case.sizes = &case.sizes[..case.sizes.partition_point(|&size| size < M1)];
    } else {
        case.turn = Turn::Never;
    }
    case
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

fn beats_bevy(times: f64) -> Target {
    Target::faster("sheaf", times, BestOf(&["bevy"]))
}
