//! Which states of a stack run, and which ones a push, a pop or a switch ends and begins.

use std::ops::Range;

use super::States;
use super::definition::StateDefinitions;
use crate::storage::component::ComponentIndex;

/// The way from one stack to the next.
pub(super) struct Route {
    /// The states that end, top first.
    pub(super) leaving: Vec<ComponentIndex>,
    /// The state that begins. It may be among those that end, and then restarts.
    pub(super) entering: Option<ComponentIndex>,
    /// The stack afterwards, bottom first.
    pub(super) stack: Vec<ComponentIndex>,
}

impl StateDefinitions {
    /// The states of `stack` that nothing covers, top first. A state covers those below it, unless it
    /// is an overlay, and except those that it lies within.
    pub(super) fn running(
        &self,
        stack: impl DoubleEndedIterator<Item = ComponentIndex>,
    ) -> impl Iterator<Item = ComponentIndex> {
        let mut highest = None;
        stack.rev().filter(move |tag| match highest {
            Some(highest) => self.is_within(highest, *tag),
            None => {
                highest = Some(*tag).filter(|tag| !self.is_overlay(*tag));
                true
            }
        })
    }
}

impl States {
    /// Ends `tag`, and the states within it.
    pub(super) fn route_ending(&self, tag: ComponentIndex) -> Route {
        self.route_without(|other| self.definitions.is_within(other, tag))
    }

    /// Begins `tag`. A state that lies within another goes below the overlays, and any other on top.
    pub(super) fn route_pushing(&self, tag: ComponentIndex) -> Route {
        let is_nested = self.definitions.parent(tag).is_some();
        self.entering(self.route_without(|_| false), tag, is_nested)
    }

    /// Begins `tag` in the place of the highest state of its kind, overlay or not. The states that
    /// the old one lies within end too, unless `tag` also lies within them.
    pub(super) fn route_switching(&self, tag: ComponentIndex) -> Route {
        let definitions = &self.definitions;
        let is_overlay = definitions.is_overlay(tag);
        let mut running = self.running.iter().copied();
        let old = running.find(|other| definitions.is_overlay(*other) == is_overlay);
        let is_shared = |outer| outer != tag && definitions.is_within(tag, outer);
        let outermost = old.and_then(|old| {
            let ends = |one: &ComponentIndex| {
                !is_shared(*one) && definitions.is_overlay(*one) == is_overlay
            };
            definitions.lineage(old).take_while(ends).last()
        });
        let route = outermost.map_or(self.route_without(|_| false), |old| self.route_ending(old));
        self.entering(route, tag, true)
    }

    /// Begins `tag` in the place of the states at `places`, which end with those within them.
    pub(super) fn route_replacing(&self, places: Range<usize>, tag: ComponentIndex) -> Route {
        let replaced = self.tags().take(places.end).skip(places.start);
        let ends = |other| replaced.clone().any(|old| self.definitions.is_within(other, old));
        let mut route = self.route_without(ends);
        route.stack.insert(places.start.min(route.stack.len()), tag);
        Route { entering: Some(tag), ..route }
    }

    fn route_without(&self, leaves: impl Fn(ComponentIndex) -> bool) -> Route {
        let (mut leaving, stack): (Vec<_>, _) = self.tags().partition(|tag| leaves(*tag));
        leaving.reverse();
        Route { leaving, entering: None, stack }
    }

    /// Adds `tag` on top, or else below the overlays that are running, unless it is one itself.
    fn entering(&self, mut route: Route, tag: ComponentIndex, below_overlays: bool) -> Route {
        let goes_below = below_overlays && !self.definitions.is_overlay(tag);
        let stays_above = |other: &&ComponentIndex| {
            goes_below && self.definitions.is_overlay(**other) && self.running.contains(other)
        };
        let above = route.stack.iter().rev().take_while(stays_above).count();
        route.stack.insert(route.stack.len() - above, tag);
        Route { entering: Some(tag), ..route }
    }
}
