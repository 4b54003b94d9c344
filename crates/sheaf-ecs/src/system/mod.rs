//! Systems, what they take and remember, and the schedules that run them.

mod abilities;
mod access;
mod callable;
mod condition;
mod data_info;
pub(crate) mod dynamic;
mod event;
mod memory;
mod observer;
mod one_off;
mod param;
mod resource_changes;
mod run;
mod saved;
mod schedule;
mod section;
mod time;
mod timer;
mod watching;

pub use callable::{Outcome, Signature, System};
pub use condition::{has_state, in_state, resource_exists};
pub use data_info::SystemDataInfo;
pub use event::{ConfirmedEvents, EventReader, EventWriter, Removed};
pub(crate) use memory::SystemMemory;
pub use observer::{Cause, ObserverSystem, On, Reaction};
pub use observer::{OnAdd, OnEnter, OnExit, OnRelate, OnRemove, OnReplace, OnSet, OnUnrelate};
pub use param::{Local, ParamSet, Res, ResMut, Single, SystemParam};
pub(crate) use plumbing::{Access, Context, Setup};
pub use resource_changes::resource_changed;
pub(crate) use schedule::WorldModules;
pub use schedule::{
    Barrier, Condition, Frame, IntoSystems, Label, Module, Phase, Schedule, SetName, SetRules,
    SystemSet, Systems, Timing, not,
};
pub use time::Time;
pub use timer::{Timer, every};
#[cfg(feature = "save")]
pub(crate) use {
    abilities::Erased,
    event::{Absence, MAX_MISSED, SavedLog, SavedPositions},
    memory::{Provenance, SavedSystem},
    saved::{LoadedLocal, LoadedMemory, Origin},
};

/// What the derives' output refers to.
pub(crate) mod plumbing {
    pub use super::abilities::Derived;
    pub use super::access::Access;
    pub use super::event::{EventOptions, HashProbe, LacksHash};
    pub use super::param::{Context, FieldType, Fields, NoParam, Setup};
}
