//! The conditions of a run-time query that components alone do not decide: links and comparisons.

// The parser gives a `Condition`. `plan` turns that into nested searches, once for each query, and
// `solve` runs them on the rows that the query's other terms have selected.

mod bindings;
mod compare;
mod drive;
mod plan;
mod solve;

pub use bindings::{Binding, Bindings};
pub(crate) use compare::{Comparison, Operand, Operator};
pub(super) use solve::Solver;

use self::plan::{Planner, Step};
use crate::base::entity::Entity;
use crate::query::ticks::TickKind;
use crate::storage::component::ComponentId;
use crate::storage::relation::RelationKey;

/// The number of a place that holds one entity while a pattern is solved.
pub(crate) type Slot = usize;
/// A set of slots, as bits.
type Slots = u64;

/// The slot of the entity that is being tested.
pub(crate) const THIS: Slot = 0;
/// How many slots a pattern can have.
pub(crate) const MOST_SLOTS: usize = 32;

/// What fills a slot.
#[derive(Debug, PartialEq)]
pub(crate) enum Filler {
    Variable(Box<str>),
    /// A variable that is mentioned once, and is never reported.
    Wildcard,
    Id(Entity),
    /// The holder of this key at the time when the query runs.
    Key(Box<str>),
}

pub(crate) enum Condition {
    Has(Slot, ComponentId),
    Ticked(Slot, ComponentId, TickKind),
    Link(Link),
    Compare(Comparison),
    All(Vec<Condition>),
    Any(Vec<Condition>),
    Not(Box<Condition>),
}

#[derive(Clone)]
pub(crate) struct Link {
    /// The link may be of any of these, or of any relation at all if this is `None`.
    pub(crate) relations: Option<Vec<RelationKey>>,
    /// The source and the target.
    pub(crate) ends: [Slot; 2],
    /// Whether a chain of links will do. There is exactly one relation then.
    pub(crate) transitive: bool,
}

pub(crate) struct Pattern {
    fillers: Vec<Filler>,
    /// Every component that it mentions.
    pub(super) components: Vec<ComponentId>,
    /// The components whose values or ticks it reads.
    pub(super) read: Vec<ComponentId>,
    root: Step,
    /// How many searches and tests of links the steps have. Each has a number below this.
    numbered: usize,
}

impl Pattern {
    /// The pattern in which all of `parts` hold.
    pub(crate) fn new(parts: Vec<Condition>, fillers: Vec<Filler>) -> Self {
        let slots = |test: fn(&Filler) -> bool| {
            fillers.iter().rev().fold(0, |slots, filler| slots << 1 | Slots::from(test(filler)))
        };
        let mut planner = Planner {
            constants: slots(|filler| matches!(filler, Filler::Id(_) | Filler::Key(_))),
            wildcards: slots(|filler| *filler == Filler::Wildcard),
            components: Vec::new(),
            numbered: 0,
        };
        let whole = Condition::All(parts);
        let mut read = Vec::new();
        whole.list_read(&mut read);
        let root = planner.group(&whole, planner.constants | 1 << THIS);
        Self { fillers, components: planner.components, read, root, numbered: planner.numbered }
    }
}

impl std::fmt::Debug for Pattern {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Pattern").field("entities", &self.fillers).finish_non_exhaustive()
    }
}

impl Condition {
    /// Adds the components whose values or ticks it reads.
    fn list_read(&self, read: &mut Vec<ComponentId>) {
        match self {
            Self::Has(..) | Self::Link(_) => {}
            Self::Ticked(_, component, _) => read.push(*component),
            Self::Compare(Comparison { sides, .. }) => {
                for side in sides {
                    if let Operand::Field(_, component, _) = side {
                        read.push(*component);
                    }
                }
            }
            Self::All(parts) | Self::Any(parts) => {
                parts.iter().for_each(|part| part.list_read(read))
            }
            Self::Not(inner) => inner.list_read(read),
        }
    }

    /// Every slot that it reads.
    fn mentions(&self) -> Slots {
        match self {
            Self::Has(slot, _) | Self::Ticked(slot, ..) => 1 << slot,
            Self::Link(Link { ends: [source, target], .. }) => 1 << source | 1 << target,
            Self::Compare(Comparison { sides: [left, right], .. }) => left.slots() | right.slots(),
            Self::All(parts) | Self::Any(parts) => {
                parts.iter().fold(0, |slots, part| slots | part.mentions())
            }
            Self::Not(inner) => inner.mentions(),
        }
    }

    /// The slots that it shares with the conditions beside it. Any other variable that it mentions is
    /// its own, unless one of those conditions shares it.
    fn shares(&self) -> Slots {
        match self {
            Self::All(parts) => parts.iter().fold(0, |slots, part| slots | part.shares()),
            Self::Any(parts) => parts.iter().fold(Slots::MAX, |slots, part| slots & part.shares()),
            Self::Not(_) => 0,
            _ => self.mentions(),
        }
    }
}
