//! What a system can take as a parameter.

#[allow(unsafe_code)]
mod local;
#[allow(unsafe_code)]
mod lookups;
#[allow(unsafe_code)]
mod protocol;
#[allow(unsafe_code)]
mod set;
#[allow(unsafe_code)]
mod world;

pub use local::Local;
pub(super) use local::Locals;
pub use protocol::{Context, Fields, Setup, SystemParam};
pub use set::ParamSet;
pub use world::{Res, ResMut};
