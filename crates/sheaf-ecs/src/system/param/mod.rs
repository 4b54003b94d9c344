//! What a system can take as a parameter.

mod local;
mod protocol;
mod single;
mod world;

pub use local::Local;
pub(super) use local::Locals;
pub use protocol::{Context, Fields, ParamSet, Setup, SystemParam};
pub use single::Single;
pub use world::{Res, ResMut};
