//! Run conditions that are joined by `and`, `or` and `not`.
//!
//! Each part stays a node of its own. So the parts cannot conflict, and one that is not asked keeps
//! its place among changes and events.

use std::fmt;
use std::sync::atomic::Ordering::Relaxed;

use super::IntoSystems;
use super::label::LabelKey;
use super::node::{NodeRole, SystemNode};
use crate::system::callable::{Signature, Verdict};

/// A run condition that [`and`](IntoSystems::and), [`or`](IntoSystems::or) or [`not`] has made.
#[must_use = "a condition does nothing until it is given to `run_if`"]
pub struct Condition(Box<AddNodes>);

/// Adds a condition's nodes to the list, and says what must hold of them for it to give that answer.
type AddNodes = dyn FnOnce(bool, &mut Vec<SystemNode>) -> Formula + Send;

/// A run condition that holds when `condition` does not.
pub fn not<C, N>(condition: C) -> Condition
where
    C: IntoSystems<N> + Send + 'static,
    N: Ask<C>,
{
    let Condition(inner) = N::condition(condition);
    Condition(Box::new(|wanted, nodes| inner(!wanted, nodes)))
}

impl Condition {
    /// Holds if `both` hold, or else if either does.
    pub(super) fn joined(self, other: Self, both: bool) -> Self {
        Self(Box::new(move |wanted, nodes| {
            // A negation goes down to the parts, so that one which fails lets nothing run.
            let parts = vec![self.0(wanted, nodes), other.0(wanted, nodes)];
            if both == wanted { Formula::All(parts) } else { Formula::Any(parts) }
        }))
    }

    /// The nodes that let the systems labelled `subject` run if the condition gives `wanted`.
    pub(super) fn into_nodes(self, wanted: bool, subject: &LabelKey) -> Vec<SystemNode> {
        let mut nodes = Vec::new();
        let mut formula = Some(self.0(wanted, &mut nodes));
        for node in &mut nodes {
            node.role = NodeRole::Condition { subject: subject.clone(), formula: formula.take() };
        }
        nodes
    }
}

impl fmt::Debug for Condition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Condition").finish_non_exhaustive()
    }
}

/// Holds for the `M` of an [`IntoSystems`] type `C` that is a run condition.
pub trait Ask<C> {
    /// Erases the type.
    fn condition(condition: C) -> Condition;
}

impl<C: Send + 'static, N: Signature<C, Output: Verdict> + 'static> Ask<C> for N {
    fn condition(condition: C) -> Condition {
        Condition(Box::new(|wanted, nodes| {
            nodes.push(SystemNode::condition::<C, N>(condition, wanted));
            Formula::Passed(nodes.len() - 1)
        }))
    }
}

/// The `M` of a [`Condition`].
#[derive(Debug)]
pub struct Joined;

impl IntoSystems<Joined> for Condition {}

impl Ask<Condition> for Joined {
    fn condition(condition: Condition) -> Condition {
        condition
    }
}

/// A statement about which nodes passed in their latest turn.
#[derive(Clone)]
pub(super) enum Formula {
    Passed(usize),
    All(Vec<Self>),
    Any(Vec<Self>),
    Not(Box<Self>),
}

impl Formula {
    #[inline]
    pub(super) fn holds(&self, nodes: &[SystemNode]) -> bool {
        match self {
            Self::Passed(node) => nodes[*node].passed.load(Relaxed),
            joined => joined.holds_jointly(nodes),
        }
    }

    fn holds_jointly(&self, nodes: &[SystemNode]) -> bool {
        match self {
            Self::Passed(_) => self.holds(nodes),
            Self::All(parts) => parts.iter().all(|part| part.holds(nodes)),
            Self::Any(parts) => parts.iter().any(|part| part.holds(nodes)),
            Self::Not(part) => !part.holds(nodes),
        }
    }

    /// The same formula, for nodes that are numbered from `first`.
    pub(super) fn starting_at(&self, first: usize) -> Self {
        let moved = |parts: &[Self]| parts.iter().map(|part| part.starting_at(first)).collect();
        match self {
            Self::Passed(node) => Self::Passed(first + node),
            Self::All(parts) => Self::All(moved(parts)),
            Self::Any(parts) => Self::Any(moved(parts)),
            Self::Not(part) => Self::Not(Box::new(part.starting_at(first))),
        }
    }

    /// The nodes in the order to ask them, each with what must hold for its answer to matter.
    /// `gates` must hold for all of them.
    pub(super) fn questions(&self, mut gates: Vec<Self>) -> Vec<(usize, Vec<Self>)> {
        let parts = match self {
            Self::Passed(node) => return vec![(*node, gates)],
            Self::Not(part) => return part.questions(gates),
            Self::All(parts) | Self::Any(parts) => parts,
        };
        let mut questions = Vec::new();
        for part in parts {
            questions.extend(part.questions(gates.clone()));
            gates.push(match self {
                Self::Any(_) => Self::Not(Box::new(part.clone())),
                _ => part.clone(),
            });
        }
        questions
    }

    /// The nodes that it speaks of.
    #[cfg(feature = "parallel")]
    pub(super) fn nodes(&self) -> impl Iterator<Item = usize> + use<> {
        self.questions(Vec::new()).into_iter().map(|(node, _)| node)
    }
}
