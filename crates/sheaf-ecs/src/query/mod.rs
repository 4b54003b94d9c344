//! Queries: terms, filters, and the loops over what they match.

// Typed and run-time queries share one engine. `spans` lists the rows that may match, `runs` tests
// them with the help of `scan` and `ticks`, `parallel` divides them among threads, and `kernel`
// compiles the loops over them.

#[allow(unsafe_code)]
mod access;
mod changes;
pub(crate) mod derived;
pub(crate) mod dynamic;
#[allow(unsafe_code)]
mod filter;
#[allow(unsafe_code)]
mod iter;
mod join;
#[allow(unsafe_code)]
mod kernel;
mod link_changes;
mod lookup;
mod loops;
pub(crate) mod members;
mod ordered;
mod parallel;
#[allow(unsafe_code)]
mod propagate;
mod related;
#[allow(unsafe_code)]
mod runs;
mod scan;
#[cfg(feature = "parallel")]
mod sharing;
#[cfg(feature = "random")]
mod shuffle;
mod spans;
#[allow(unsafe_code)]
mod term;
#[cfg(feature = "parallel")]
mod threads;
#[allow(unsafe_code)]
mod ticks;

pub use access::Query;
pub(crate) use access::Scope;
pub use changes::{Added, Changed, Mut};
pub use filter::{Filter, Not, Or, With, Without};
pub use iter::{Iter, IterMut, Pairs};
pub use join::{
    Ancestor, AnyAncestor, AnySource, AnyTarget, LinkedItems, Sources, Target, Targets,
};
pub use link_changes::{SourcesChanged, TargetsChanged};
pub use loops::ReadLoops;
pub use related::{Related, Unrelated};
#[cfg(feature = "random")]
pub use shuffle::{Shuffled, shuffle_ids};
pub use term::{Has, ReadOnly, Term};
#[cfg(feature = "parallel")]
pub(crate) use threads::Threads;
pub(crate) use ticks::TickKind;

pub use crate::base::width::VectorWidth;
pub use crate::storage::bundle::{Columns, ColumnsMut};
pub use crate::storage::component::{SoaMut, SoaRef};
#[cfg(feature = "glam")]
pub use crate::storage::component::{Xy, Xyz, Xyzw};
