//! The three agent models, beside the same on plain `Vec`s. A size is the agents at the start.

use bench_harness::Work;

use crate::case::{Case, Meter};
use crate::target::Rival::BestOf;
use crate::target::Target;

pub fn models() -> Vec<Case> {
    // A frame of these cases is a whole run.
    let declared = |name, work, sizes| Case::new(name, work, sizes, Meter::Frames(2)).rounds(9);
    let enlarged = |name, work, sizes| Case::new(name, work, sizes, Meter::Seconds).rounds(3);
    let cases = [
        declared("agents-schelling", Work::Schelling, &[1000, 8000])
            .about("A run of Schelling's model, small and large"),
        enlarged("agents-schelling-100x", Work::Schelling, &[800_000])
            .about("A run of Schelling's model, 100 times as large"),
        declared("agents-wolf-sheep", Work::WolfSheep, &[100, 1500])
            .about("A run of Wolf-Sheep, small and large"),
        enlarged("agents-wolf-sheep-100x", Work::WolfSheep, &[150_000])
            .about("A run of Wolf-Sheep, 100 times as large"),
        declared("agents-flocking", Work::Flocking, &[200, 400])
            .about("A run of Flocking, small and large"),
        enlarged("agents-flocking-100x", Work::Flocking, &[40_000])
            .about("A run of Flocking, 100 times as large"),
    ];
    cases.map(|case| case.target(Target::within("sheaf", 1.2, BestOf(&["floor"])))).into()
}
