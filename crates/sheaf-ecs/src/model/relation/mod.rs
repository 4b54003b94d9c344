//! Relations: typed, ordered links from a source entity to a target.

mod by_name;
#[cfg(feature = "scene")]
mod described;
mod hierarchy;
mod verbs;

pub use hierarchy::ChildSpawner;

pub use crate::storage::relation::{
    Ancestors, ChildOf, Descendants, Neighbours, Relation, RelationInfo, Relations, TreeRelation,
};
