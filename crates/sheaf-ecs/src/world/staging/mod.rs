//! Staged commands: recording them, and applying them at a barrier.

mod apply;
mod barrier;
mod by_id;
#[allow(unsafe_code)]
mod commands;
mod frame_end;
mod kind;
mod parallel;
mod positions;
mod postponed;
mod presenting;
#[allow(unsafe_code)]
mod queue;
mod report;
mod seating;
mod spawner;
mod whole_query;

pub(crate) use barrier::Staging;
pub use commands::{CommandOutcome, Commands};
pub(crate) use frame_end::{Activity, Hold};
pub use parallel::ParCommands;
pub(crate) use presenting::Written;
pub(crate) use queue::CloneEntityFn;
pub use report::{CommandKind, Report, Skipped};
pub(crate) use seating::Seated;
pub use spawner::Spawner;
