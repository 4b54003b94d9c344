//! Staged commands: recording them, and applying them at a barrier.

#[allow(unsafe_code)]
mod apply;
#[allow(unsafe_code)]
mod barrier;
#[allow(unsafe_code)]
mod by_id;
mod by_name;
#[allow(unsafe_code)]
mod children;
#[allow(unsafe_code)]
mod commands;
mod frame_end;
#[allow(unsafe_code)]
mod kind;
mod parallel;
mod prefabs;
#[allow(unsafe_code)]
mod queue;
mod report;
mod spawner;

pub(crate) use barrier::Staging;
pub use commands::{CommandOutcome, Commands};
pub(crate) use frame_end::{Activity, Hold};
pub use parallel::ParCommands;
pub use report::{CommandKind, Report, Skipped};
pub use spawner::Spawner;
