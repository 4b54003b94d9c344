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
    #[error("its name is empty\nhelp: give it one")]
    EmptyName,

    /// Another prefab has the name.
    #[error("the name is taken\nhelp: choose another, or `replace` the prefab that has it")]
    NameTaken,

    /// Two bundles have the same `prefab` option.
    #[error("both `{first}` and `{second}` claim the name\nhelp: change one's `prefab` option")]
    ClaimedTwice { first: &'static str, second: &'static str },

    /// It, or one of its children, extends a prefab that does not exist.
    #[error(
        "it needs {base:?}, which is not a prefab\n\
         help: register that first, or both together with `register_prefabs`"
    )]
    UnknownBase { base: Arc<str> },

    /// It extends or contains itself. Each of `chain` needs the next, and the last is the first.
    #[error("it needs itself: {}\nhelp: remove one of these `extends`", chain.join(" -> "))]
    Cycle { chain: Vec<Arc<str>> },

    /// A component or a relation's payload cannot be copied to the instances.
    #[error(
        "`{name}` is not `Clone`\n\
         help: derive `Clone` (for a generic type, also add the `clone` option), \
         or pass it to each spawn as an override"
    )]
    NotClone { name: TypeName },

    /// A child's name is empty or has a `/`.
    #[error("a child is named {name:?}\nhelp: use a name that is not empty and has no `/`")]
    BadChildName { name: Arc<str> },

    /// Two children of one entity have the same name.
    #[error("two siblings are named {name:?}\nhelp: rename one")]
    RepeatedChild { name: Arc<str> },

    /// A [`Prefab::part`](crate::Prefab::part) names no child.
    #[error(
        "`{holder}` refers to the part {path:?}, which it does not have\n\
         help: give the names of the children from the root down, joined by `/`"
    )]
    UnknownPart { holder: TypeName, path: Arc<str> },

    /// Its links would let an entity reach itself through an acyclic relation.
    #[error("its `{relation}` links form a cycle\nhelp: remove one of them")]
    LinkCycle { relation: TypeName },

    /// An instance would have more entities than the limit.
    #[error("an instance would have over {limit} entities\nhelp: split it into several prefabs")]
    TooLarge { limit: usize },

    /// The run-time components of one of its entities have more columns than the limit.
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
