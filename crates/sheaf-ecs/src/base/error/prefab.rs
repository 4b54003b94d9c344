//! Why a prefab cannot be registered.

use std::fmt;
use std::sync::Arc;

use super::{Error, errors};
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

errors! {
    /// What can be wrong with a prefab.
    pub enum PrefabProblem {
        /// The name is empty.
        EmptyName => "its name is empty\nhelp: give it one";

        /// Another prefab has the name.
        NameInUse => "the name is taken\nhelp: choose another, or `replace` the prefab that has it";

        /// Two bundles have the same `prefab` option.
        ClaimedTwice { first: Box<str>, second: Box<str> } =>
            "both `{first}` and `{second}` claim the name\nhelp: change one's `prefab` option";

        /// It, or one of its children, extends a prefab that does not exist.
        NoSuchBase { base: Box<str> } =>
            "it needs {base:?}, which is not a prefab\n\
             help: register that first, or both together with `register_prefabs`";

        /// It extends or contains itself. Each of `chain` needs the next, and the last is the first.
        Cycle { chain: Box<[Box<str>]> } =>
            "it needs itself: {}\nhelp: remove one of these `extends`", chain.join(" -> ");

        /// A component or a relation's payload cannot be copied to the instances.
        NotClone { name: TypeName } =>
            "`{name}` is not `Clone`\n\
             help: derive `Clone` (for a generic type, also add the `clone` option), \
             or pass it to each spawn as an override";

        /// A child's name is empty or has a `/`.
        BadChildName { name: Box<str> } =>
            "a child is named {name:?}\nhelp: use a name that is not empty and has no `/`";

        /// Two children of one entity have the same name.
        RepeatedChild { name: Box<str> } => "two siblings are named {name:?}\nhelp: rename one";

        /// A [`Prefab::part`](crate::Prefab::part) names no child.
        NoSuchPart { holder: TypeName, path: Box<str> } =>
            "`{holder}` refers to the part {path:?}, which it does not have\n\
             help: give the names of the children from the root down, joined by `/`";

        /// Its links would let an entity reach itself through an acyclic relation.
        LinkCycle { relation: TypeName } =>
            "its `{relation}` links form a cycle\nhelp: remove one of them";

        /// An instance would have more entities than the limit.
        TooLarge { limit: usize } =>
            "an instance would have over {limit} entities\nhelp: split it into several prefabs";

        /// The run-time components of one of its entities have more columns than the limit.
        TooManyColumns { limit: usize } =>
            "an entity's run-time components would have over {limit} columns\n\
             help: spread them over several entities, or define the widest as `whole` or `sparse`";
    }
}

impl PrefabProblem {
    pub(crate) fn of(self, prefab: &Arc<str>) -> Error {
        Error::InvalidPrefab(Box::new(InvalidPrefab { prefab: prefab.clone(), problem: self }))
    }
}

impl std::error::Error for InvalidPrefab {}
impl std::error::Error for PrefabProblem {}

impl fmt::Display for InvalidPrefab {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "cannot register the prefab {:?}: {}", self.prefab, self.problem)
    }
}
