//! Queries: terms, filters, and the loops over what they match.

#[allow(unsafe_code)]
mod changes;
#[allow(unsafe_code)]
mod filter;
#[allow(unsafe_code)]
mod iter;
#[allow(unsafe_code)]
mod kernel;
#[allow(unsafe_code)]
mod later;
#[allow(unsafe_code)]
mod lookup;
#[allow(unsafe_code)]
mod loops;
mod parallel;
#[allow(unsafe_code)]
mod propagate;
#[allow(unsafe_code)]
mod related;
#[allow(unsafe_code)]
mod runs;
#[allow(unsafe_code)]
mod state;
#[allow(unsafe_code)]
mod survey;
#[allow(unsafe_code)]
mod term;
#[cfg(feature = "parallel")]
mod threads;
mod width;

pub use changes::{Added, Changed, Mut};
pub use filter::{Filter, Or, With, Without};
pub use iter::{Iter, IterMut, Pairs};
pub use loops::ReadLoops;
pub use related::{Related, Unrelated};
pub use state::Query;
pub(crate) use state::Scope;
pub use term::{Has, ReadOnly, Term};
#[cfg(feature = "parallel")]
pub(crate) use threads::Threads;
pub use width::VectorWidth;

pub use crate::storage::bundle::{Columns, ColumnsMut};
pub use crate::storage::component::{SoaMut, SoaRef};
#[cfg(feature = "glam")]
pub use crate::storage::component::{Xy, Xyz, Xyzw};
