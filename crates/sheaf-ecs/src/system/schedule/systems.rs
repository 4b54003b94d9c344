//! Systems on their way into a schedule, with their ordering, sets and conditions.

use std::fmt;

use super::body::Affinity;
use super::formula::{Ask, Condition};
use super::label::{Label, LabelKey, SetName};
use super::node::{NodeRole, SystemNode};
use super::order::{OrderSide, Rule};
use crate::system::access::Borrowed;
use crate::system::callable::{OfStruct, Signature};
use crate::system::{Outcome, System};

/// One or more systems with their ordering, sets and conditions, as [`IntoSystems`] gives them.
#[must_use = "systems do nothing until they are added to a schedule"]
pub struct Systems {
    pub(super) nodes: Vec<SystemNode>,
    pub(super) rules: Vec<Rule>,
    /// The label that all of these systems have.
    group: LabelKey,
    /// The groups of the tuple's parts, if this came from a tuple.
    parts: Vec<LabelKey>,
}

/// Added to a phase like a system, it applies the commands staged so far.
#[derive(Clone, Copy, Debug)]
pub struct Barrier;

/// What a schedule takes: a function or a closure whose arguments are
/// [parameters](crate::SystemParam), a [`System`], a [`Barrier`], or a tuple of these.
///
/// `M` tells the kinds apart, and is always inferred. To pass systems around, use [`Systems`].
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a system",
    note = "a system is a function or a closure with up to 16 parameters, or a struct that implements `System`",
    note = "pass the function itself, as in `drift`, without calling it"
)]
pub trait IntoSystems<M>: Sized {
    /// Erases the type.
    fn into_systems(self) -> Systems
    where
        Self: Sendable,
        M: Build<Self>,
    {
        M::build(self, Affinity::any_thread())
    }

    /// Ties systems to the current thread, so that they can hold something that is not `Send`.
    ///
    /// Other systems still run beside them. On any other thread their schedule refuses to run, and
    /// dropping it leaks them.
    fn on_this_thread(self) -> Systems
    where
        M: Build<Self>,
    {
        let mut systems = M::build(self, Affinity::this_thread());
        // Conditions, and systems whose type was erased earlier, are pinned too.
        systems.nodes.iter_mut().for_each(|node| node.body.pin());
        systems
    }

    /// Runs these after the systems that `label` names. This adds no barrier.
    fn after<N>(self, label: impl Label<N>) -> Systems
    where
        Self: Sendable,
        M: Build<Self>,
    {
        self.into_systems().ordered(OrderSide::After, label.key())
    }

    /// Runs these before the systems that `label` names. This adds no barrier.
    fn before<N>(self, label: impl Label<N>) -> Systems
    where
        Self: Sendable,
        M: Build<Self>,
    {
        self.into_systems().ordered(OrderSide::Before, label.key())
    }

    /// Runs each part of a tuple after the one before it, even if they do not conflict.
    fn chain(self) -> Systems
    where
        Self: Sendable,
        M: Build<Self>,
    {
        self.into_systems().chained()
    }

    /// Puts these in a set, which others can be ordered by. See
    /// [`Schedule::configure_set`](super::Schedule::configure_set).
    fn in_set<N>(self, set: impl SetName<N>) -> Systems
    where
        Self: Sendable,
        M: Build<Self>,
    {
        self.into_systems().labelled(&set.set_key())
    }

    /// Sets the name by which errors, timings, orderings and the world know the system.
    fn named(self, name: &str) -> Systems
    where
        Self: Sendable,
        M: Build<Self>,
    {
        let mut systems = self.into_systems();
        for node in systems.nodes.iter_mut().filter(|node| node.phase().is_some()) {
            node.name = name.into();
            node.is_named = true;
        }
        systems
    }

    /// Runs these only when `condition`, a system that returns `bool`, holds.
    ///
    /// It is asked once, before the first of them, and only if earlier conditions held.
    fn run_if<C, N>(self, condition: C) -> Systems
    where
        Self: Sendable,
        M: Build<Self>,
        C: IntoSystems<N> + Send + 'static,
        N: Ask<C>,
    {
        self.into_systems().gated(N::condition(condition), true)
    }

    /// As [`run_if`](Self::run_if), when `condition` does not hold.
    fn run_unless<C, N>(self, condition: C) -> Systems
    where
        Self: Sendable,
        M: Build<Self>,
        C: IntoSystems<N> + Send + 'static,
        N: Ask<C>,
    {
        self.into_systems().gated(N::condition(condition), false)
    }

    /// For a run condition: one that holds if this and `other` do. `other` is asked only if this holds.
    fn and<C, N>(self, other: C) -> Condition
    where
        M: Ask<Self>,
        C: IntoSystems<N> + Send + 'static,
        N: Ask<C>,
    {
        M::condition(self).joined(N::condition(other), true)
    }

    /// For a run condition: one that holds if this or `other` does. `other` is asked only if this
    /// does not hold.
    fn or<C, N>(self, other: C) -> Condition
    where
        M: Ask<Self>,
        C: IntoSystems<N> + Send + 'static,
        N: Ask<C>,
    {
        M::condition(self).joined(N::condition(other), false)
    }
}

impl Systems {
    pub(super) fn empty(group: LabelKey) -> Self {
        Self { nodes: Vec::new(), rules: Vec::new(), group, parts: Vec::new() }
    }

    fn one(node: SystemNode) -> Self {
        let group = LabelKey::new_group();
        Self { nodes: vec![node], ..Self::empty(group.clone()) }.labelled(&group)
    }

    fn tuple(parts: Vec<Self>) -> Self {
        let group = LabelKey::new_group();
        let mut all = Self::empty(group.clone());
        for part in parts.into_iter().filter(|part| part.nodes.iter().any(|n| n.phase().is_some()))
        {
            all.nodes.extend(part.nodes);
            all.rules.extend(part.rules);
            all.parts.push(part.group);
        }
        all.labelled(&group)
    }

    /// Adds to what one system borrows. Each borrow comes with whether it writes.
    pub(in crate::system) fn also_borrowing(mut self, borrows: Vec<(Borrowed, bool)>) -> Self {
        let [node] = &mut *self.nodes else { unreachable!("the caller has one system") };
        borrows.into_iter().for_each(|(target, writes)| node.access.borrow(target, writes));
        self
    }

    fn labelled(mut self, key: &LabelKey) -> Self {
        for node in &mut self.nodes {
            if let NodeRole::System { labels, .. } = &mut node.role {
                labels.push(key.clone());
            }
        }
        self
    }

    pub(super) fn ordered(mut self, side: OrderSide, target: LabelKey) -> Self {
        self.rules.push(Rule { subject: self.group.clone(), side, target });
        self
    }

    fn chained(mut self) -> Self {
        self.rules.extend(self.parts.array_windows().map(|[earlier, later]| Rule {
            subject: later.clone(),
            side: OrderSide::After,
            target: earlier.clone(),
        }));
        self
    }

    pub(super) fn gated(mut self, condition: Condition, wanted: bool) -> Self {
        self.nodes.extend(condition.into_nodes(wanted, &self.group));
        self
    }
}

impl fmt::Debug for Systems {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.nodes.iter().map(|node| &node.name)).finish()
    }
}

/// `Send`, with an error that names the way out. No other crate can name or implement it.
#[diagnostic::on_unimplemented(
    message = "this system holds something that cannot be sent to another thread",
    label = "not `Send`",
    note = "call `.on_this_thread()` on it first, and it will run on the thread that runs the schedule"
)]
pub trait Sendable {}

#[diagnostic::do_not_recommend]
impl<T: Send> Sendable for T {}

/// Holds for the `M` of an [`IntoSystems`] type `S` whose systems are all valid.
pub trait Build<S> {
    /// Erases the type.
    fn build(systems: S, affinity: Affinity<S>) -> Systems;
}

/// The `M` of [`Systems`] and [`Barrier`].
#[derive(Debug)]
pub struct Ready;

impl IntoSystems<Ready> for Systems {}

impl Build<Systems> for Ready {
    fn build(systems: Systems, _: Affinity<Systems>) -> Systems {
        systems
    }
}

impl IntoSystems<Ready> for Barrier {}

impl Build<Barrier> for Ready {
    fn build(_: Barrier, _: Affinity<Barrier>) -> Systems {
        Systems::one(SystemNode::barrier())
    }
}

impl<S: System> IntoSystems<OfStruct> for S {}

impl<S: System<Output: Outcome> + 'static> Build<S> for OfStruct {
    fn build(system: S, affinity: Affinity<S>) -> Systems {
        Systems::one(SystemNode::system::<S, Self>(system, affinity))
    }
}

macro_rules! function_systems {
    ($($P:ident $n:tt),*) => {
        impl<F: FnMut($($P),*) -> O, O, $($P),*> IntoSystems<fn($($P),*) -> O> for F {}

        impl<F: 'static, O: Outcome + 'static, $($P: 'static),*> Build<F> for fn($($P),*) -> O
        where
            Self: Signature<F, Output = O>,
        {
            fn build(system: F, affinity: Affinity<F>) -> Systems {
                Systems::one(SystemNode::system::<F, Self>(system, affinity))
            }
        }
    };
}

for_tuples!(function_systems);

macro_rules! tuple_systems {
    ([$($S:ident $M:ident $n:tt,)*]) => {
        impl<$($S: IntoSystems<$M>, $M),*> IntoSystems<($($M,)*)> for ($($S,)*) {}

        impl<$($S, $M: Build<$S>),*> Build<($($S,)*)> for ($($M,)*) {
            fn build(parts: ($($S,)*), affinity: Affinity<($($S,)*)>) -> Systems {
                Systems::tuple(vec![$($M::build(parts.$n, affinity.of_part(|all| all.$n))),*])
            }
        }
    };
    ([$($done:tt)*] $S:ident $M:ident $n:tt, $($rest:tt)*) => {
        tuple_systems!([$($done)*]);
        tuple_systems!([$($done)* $S $M $n,] $($rest)*);
    };
}

tuple_systems!([S0 M0 0,]
    S1 M1 1, S2 M2 2, S3 M3 3, S4 M4 4, S5 M5 5, S6 M6 6, S7 M7 7, S8 M8 8,
    S9 M9 9, S10 M10 10, S11 M11 11, S12 M12 12, S13 M13 13, S14 M14 14, S15 M15 15,
);
