//! Why a prefab cannot be registered.

use std::sync::Arc;

use crate::error::Error;
use crate::name::TypeName;

/// A prefab that was refused, and why.
#[derive(Debug, thiserror::Error)]
#[error("cannot register the prefab {prefab:?}: {problem}")]
pub struct InvalidPrefab {
    prefab: Arc<str>,
    problem: PrefabProblem,
}

impl InvalidPrefab {
    /// The prefab's name.
    pub fn prefab(&self) -> &str {
        &self.prefab
    }

    /// What is wrong with it.
    pub fn problem(&self) -> &PrefabProblem {
        &self.problem
    }
}

/// What can be wrong with a prefab.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's message says what its fields are")]
pub enum PrefabProblem {
    /// The name is empty.
    #[non_exhaustive]
    #[error("its name is empty\nhelp: give it one")]
    EmptyName,

    /// Another prefab has the name.
    #[non_exhaustive]
    #[error("the name is taken\nhelp: choose another, or `replace` the prefab that has it")]
    NameInUse,

    /// Two bundles have the same `prefab` option.
    #[non_exhaustive]
    #[error("both `{first}` and `{second}` claim the name\nhelp: change one's `prefab` option")]
    ClaimedTwice { first: Box<str>, second: Box<str> },

    /// It, or one of its children, extends a prefab that does not exist.
    #[non_exhaustive]
    #[error(
        "it needs {base:?}, which is not a prefab\n\
         help: register that first, or both together with `register_prefabs`"
    )]
    NoSuchBase { base: Box<str> },

    /// It extends or contains itself. Each of `chain` needs the next, and the last is the first.
    #[non_exhaustive]
    #[error("it needs itself: {}\nhelp: remove one of these `extends`", chain.join(" -> "))]
    Cycle { chain: Box<[Box<str>]> },

    /// A component or a relation's payload cannot be copied to the instances.
    #[non_exhaustive]
    #[error(
        "`{name}` is not `Clone`\n\
         help: derive `Clone` (for a generic type, also add the `clone` option), \
         or pass it to each spawn as an override"
    )]
    NotClone { name: TypeName },

    /// A child's name is empty or has a `/`.
    #[non_exhaustive]
    #[error("a child is named {name:?}\nhelp: use a name that is not empty and has no `/`")]
    BadChildName { name: Box<str> },

    /// Two children of one entity have the same name.
    #[non_exhaustive]
    #[error("two siblings are named {name:?}\nhelp: rename one")]
    RepeatedChild { name: Box<str> },

    /// A [`Prefab::part`](crate::Prefab::part) names no child.
    #[non_exhaustive]
    #[error(
        "`{holder}` refers to the part {path:?}, which it does not have\n\
         help: give the names of the children from the root down, joined by `/`"
    )]
    NoSuchPart { holder: TypeName, path: Box<str> },

    /// Its links would let an entity reach itself through an acyclic relation.
    #[non_exhaustive]
    #[error("its `{relation}` links form a cycle\nhelp: remove one of them")]
    LinkCycle { relation: TypeName },

    /// An instance would have more entities than the limit.
    #[non_exhaustive]
    #[error("an instance would have over {limit} entities\nhelp: split it into several prefabs")]
    TooLarge { limit: usize },

    /// The run-time components of one of its entities have more columns than the limit.
    #[non_exhaustive]
    #[error(
        "an entity's run-time components would have over {limit} columns\n\
         help: spread them over several entities, or define the widest as `whole` or `sparse`"
    )]
    TooManyColumns { limit: usize },
}

impl PrefabProblem {
    pub(super) fn of(self, prefab: &Arc<str>) -> Error {
        Error::InvalidPrefab(Box::new(InvalidPrefab { prefab: prefab.clone(), problem: self }))
    }
}
