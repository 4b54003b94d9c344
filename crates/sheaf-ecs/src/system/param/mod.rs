//! What a system can take as a parameter.

mod local;
mod protocol;
mod resource;
mod single;
mod world;

pub use local::Local;
pub(super) use local::Locals;
pub(super) use protocol::ObserverParams;
pub(super) use protocol::fetch_all;
pub use protocol::{Context, FieldType, Fields, NoParam, ParamSet, Setup, SystemParam};
pub use resource::{Res, ResMut};
pub use single::Single;
pub(super) use world::{Declared, DeclaredWorld};
