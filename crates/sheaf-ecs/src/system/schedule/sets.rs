//! Ordering and conditions for all the systems of a named set.

use std::fmt;

use super::formula::Ask;
use super::label::LabelKey;
use super::order::OrderSide;
use super::{IntoSystems, Label, Schedule, Systems};

/// Gives ordering and conditions to a set of systems. See [`Schedule::configure_set`].
pub struct SetRules<'a> {
    pub(super) schedule: &'a mut Schedule,
    pub(super) key: LabelKey,
}

impl SetRules<'_> {
    /// See [`IntoSystems::after`].
    pub fn after<N>(self, label: impl Label<N>) -> Self {
        self.apply(|set| set.ordered(OrderSide::After, label.key()))
    }

    /// See [`IntoSystems::before`].
    pub fn before<N>(self, label: impl Label<N>) -> Self {
        self.apply(|set| set.ordered(OrderSide::Before, label.key()))
    }

    /// See [`IntoSystems::run_if`]. It is asked once in each phase that has systems of the set.
    pub fn run_if<C, N>(self, condition: C) -> Self
    where
        C: IntoSystems<N> + Send + 'static,
        N: Ask<C>,
    {
        self.apply(|set| set.gated(N::condition(condition), true))
    }

    /// See [`IntoSystems::run_unless`].
    pub fn run_unless<C, N>(self, condition: C) -> Self
    where
        C: IntoSystems<N> + Send + 'static,
        N: Ask<C>,
    {
        self.apply(|set| set.gated(N::condition(condition), false))
    }

    fn apply(self, rule: impl FnOnce(Systems) -> Systems) -> Self {
        self.schedule.insert(None, rule(Systems::empty(self.key.clone())));
        self
    }
}

impl fmt::Debug for SetRules<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "SetRules({})", self.key)
    }
}
