//! Why a prefab cannot be registered.

use std::sync::Arc;

use super::{Error, messages};
use crate::base::name::TypeName;

/// A prefab that was refused, and why.
#[derive(Debug)]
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
#[derive(Debug)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's message says what its fields are")]
pub enum PrefabProblem {
    /// The name is empty.
    #[non_exhaustive]
    EmptyName,

    /// Another prefab has the name.
    #[non_exhaustive]
    NameInUse,

    /// Two bundles have the same `prefab` option.
    #[non_exhaustive]
    ClaimedTwice { first: Box<str>, second: Box<str> },

    /// It, or one of its children, extends a prefab that does not exist.
    #[non_exhaustive]
    NoSuchBase { base: Box<str> },

    /// It extends or contains itself. Each of `chain` needs the next, and the last is the first.
    #[non_exhaustive]
    Cycle { chain: Box<[Box<str>]> },

    /// A component or a relation's payload cannot be copied to the instances.
    #[non_exhaustive]
    NotClone { name: TypeName },

    /// A child's name is empty or has a `/`.
    #[non_exhaustive]
    BadChildName { name: Box<str> },

    /// Two children of one entity have the same name.
    #[non_exhaustive]
    RepeatedChild { name: Box<str> },

    /// A [`Prefab::part`](crate::Prefab::part) names no child.
    #[non_exhaustive]
    NoSuchPart { holder: TypeName, path: Box<str> },

    /// Its links would let an entity reach itself through an acyclic relation.
    #[non_exhaustive]
    LinkCycle { relation: TypeName },

    /// An instance would have more entities than the limit.
    #[non_exhaustive]
    TooLarge { limit: usize },

    /// The run-time components of one of its entities have more columns than the limit.
    #[non_exhaustive]
    TooManyColumns { limit: usize },
}

impl PrefabProblem {
    pub(crate) fn of(self, prefab: &Arc<str>) -> Error {
        Error::InvalidPrefab(Box::new(InvalidPrefab { prefab: prefab.clone(), problem: self }))
    }
}

impl std::error::Error for InvalidPrefab {}
impl std::error::Error for PrefabProblem {}

messages! {
    InvalidPrefab {
        Self { prefab, problem } => "cannot register the prefab {prefab:?}: {problem}";
    }
}

messages! {
    PrefabProblem {
        Self::EmptyName => "its name is empty\nhelp: give it one";
        Self::NameInUse =>
            "the name is taken\nhelp: choose another, or `replace` the prefab that has it";
        Self::ClaimedTwice { first, second } =>
            "both `{first}` and `{second}` claim the name\nhelp: change one's `prefab` option";
        Self::NoSuchBase { base } =>
            "it needs {base:?}, which is not a prefab\n\
             help: register that first, or both together with `register_prefabs`";
        Self::Cycle { chain } =>
            "it needs itself: {}\nhelp: remove one of these `extends`", chain.join(" -> ");
        Self::NotClone { name } =>
            "`{name}` is not `Clone`\n\
             help: derive `Clone` (for a generic type, also add the `clone` option), \
             or pass it to each spawn as an override";
        Self::BadChildName { name } =>
            "a child is named {name:?}\nhelp: use a name that is not empty and has no `/`";
        Self::RepeatedChild { name } => "two siblings are named {name:?}\nhelp: rename one";
        Self::NoSuchPart { holder, path } =>
            "`{holder}` refers to the part {path:?}, which it does not have\n\
             help: give the names of the children from the root down, joined by `/`";
        Self::LinkCycle { relation } =>
            "its `{relation}` links form a cycle\nhelp: remove one of them";
        Self::TooLarge { limit } =>
            "an instance would have over {limit} entities\nhelp: split it into several prefabs";
        Self::TooManyColumns { limit } =>
            "an entity's run-time components would have over {limit} columns\n\
             help: spread them over several entities, or define the widest as `whole` or `sparse`";
    }
}
