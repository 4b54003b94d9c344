//! Queries that are put together at run time. Their public names are in [`runtime`](crate::runtime).

mod claims;
mod column;
#[allow(unsafe_code)]
mod matches;
pub(crate) mod pattern;
mod permit;
mod select;
#[allow(unsafe_code)]
mod sieve;
mod terms;

pub use column::{Column, EntityColumn, FieldColumn, Optional, SoaColumns, Writing};
pub(crate) use matches::Beside;
pub use matches::{Chunk, Matches};
pub use pattern::{Binding, Bindings};
pub(crate) use permit::Permit;
pub use select::Select;
pub use terms::DynamicQuery;
pub(crate) use terms::Terms;
