//! Pushing, popping, switching and ending states.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, PoisonError};

use super::StackEntry;
use super::definition::Moment;
use super::route::Route;
use crate::base::error::{Error, Result};
use crate::storage::component::{ComponentIndex, ComponentType, Tag};
use crate::world::World;
use crate::world::staging::{Commands, Written};

/// A change of state that is refused gives the outer error. One that is made gives the first error
/// of its callbacks.
type ChangeOutcome = Result<Result<()>>;

impl World {
    /// Puts the state `S` on top of the stack. New entities get its tag, unless they have another
    /// state's, a parent, or [`Stateless`](crate::Stateless).
    ///
    /// It calls blur on the states that `S` covers, pauses or disables their entities if so defined,
    /// and calls enter on `S`. Fails if `S` is on the stack already, if it lies within a state that
    /// does not run, or inside a state's callback. A callback's error is returned once the push is
    /// complete.
    pub fn push_state<S: Tag>(&mut self) -> Result<()> {
        self.try_push_state::<S>()?
    }

    /// Takes the top state off the stack.
    ///
    /// It calls exit, despawns the state's entities (those still staged too) unless it keeps them,
    /// and calls focus on the states that run again. Fails if the stack is empty, or inside a state's
    /// callback. A callback's error is returned once the pop is complete.
    pub fn pop_state(&mut self) -> Result<()> {
        self.try_pop_state()?
    }

    /// Ends the top state, if there is one, and begins `S` in its place. The state below stays
    /// covered, and hears nothing. If `S` is on top, this restarts it.
    ///
    /// An overlay replaces only an overlay, and any other state leaves the overlays above it. The
    /// states that the old one lies within end too, unless `S` also lies within them.
    ///
    /// Fails if `S` is further down the stack, and as [`push_state`](Self::push_state) does.
    pub fn switch_state<S: Tag>(&mut self) -> Result<()> {
        self.try_switch_state::<S>()?
    }

    /// As [`pop_state`](Self::pop_state), for the state `S` wherever it is on the stack. The states
    /// within it end too. Fails if it is not there.
    pub fn end_state<S: Tag>(&mut self) -> Result<()> {
        self.try_end_state::<S>()?
    }

    /// Ends the states at these places of [`states`](Self::states) and those within them, and begins
    /// `S` in their place. The states above stay, so they may cover `S` from its start. An empty
    /// range inserts it.
    ///
    /// Fails as [`push_state`](Self::push_state) would if the states above were not there.
    pub fn replace_states<S: Tag>(&mut self, places: Range<usize>) -> Result<()> {
        let tag = self.guard().world.prepare_state::<S>();
        self.change_state(self.states.route_replacing(places, tag))?
    }

    fn try_push_state<S: Tag>(&mut self) -> ChangeOutcome {
        let tag = self.guard().world.prepare_state::<S>();
        self.change_state(self.states.route_pushing(tag))
    }

    fn try_pop_state(&mut self) -> ChangeOutcome {
        let top = self.guard().states.tags().next_back().ok_or(Error::NoState)?;
        self.change_state(self.states.route_ending(top))
    }

    fn try_switch_state<S: Tag>(&mut self) -> ChangeOutcome {
        let tag = self.guard().world.prepare_state::<S>();
        self.change_state(self.states.route_switching(tag))
    }

    fn try_end_state<S: Tag>(&mut self) -> ChangeOutcome {
        let tag = self.guard().world.prepare_state::<S>();
        if !self.states.is_on_stack(tag) {
            let state = self.storage.components.info(tag).type_name();
            return Err(Error::StateNotOnStack { state });
        }
        self.change_state(self.states.route_ending(tag))
    }

    /// Fails if the state that the route begins cannot be where the route puts it.
    fn check_route(&self, route: &Route) -> Result<()> {
        let Some(tag) = route.entering else { return Ok(()) };
        let name = |tag| self.storage.components.info(tag).type_name();
        if route.stack.iter().filter(|other| **other == tag).count() > 1 {
            return Err(Error::StateOnStack { state: name(tag) });
        }
        if ComponentType::realm_of([&self.storage.components.info(tag).kind]).is_transient() {
            return Err(Error::TransientState { state: name(tag) });
        }
        let definitions = &self.states.definitions;
        let below = route.stack.split(|other| *other == tag).next().unwrap_or_default();
        let others = below.iter().copied();
        match definitions.parent(tag) {
            Some(parent) if !definitions.running(others).any(|other| other == parent) => {
                Err(Error::OutsideParentState { state: name(tag), parent: name(parent) })
            }
            _ => Ok(()),
        }
    }

    fn change_state(&mut self, route: Route) -> ChangeOutcome {
        self.check_route(&route)?;
        if self.states.is_changing() {
            return Err(Error::StateChanging);
        }
        let claim = Arc::new(AtomicBool::new(true));
        self.states.changing = Arc::downgrade(&claim);
        let was_hidden = self.storage.visibility.hide_transients(true);
        let mut change = Transition { world: self, claim, failure: None, was_hidden };
        change.follow(&route);
        let failure = change.failure.take();
        drop(change);
        self.apply_reactions();
        Ok(failure.map_or(Ok(()), Err))
    }

    /// Puts the route's stack in place and despawns the entities of the states that end. Returns
    /// those states' entries. The change of state applies the observers' commands when it ends.
    fn restack(&mut self, route: &Route) -> Vec<StackEntry> {
        let states = &mut self.states;
        let leaves = |entry: &mut StackEntry| route.leaving.contains(&entry.tag);
        let ended: Vec<_> = states.stack.extract_if(.., leaves).collect();
        let heirs: Vec<_> = states.tags().collect();
        if let Some(position) = route.stack.iter().position(|tag| Some(*tag) == route.entering) {
            states
                .stack
                .insert(position, StackEntry { tag: route.stack[position], covered: Vec::new() });
            let entries = states.entries.entry(route.stack[position]).or_default();
            *entries = entries.wrapping_add(1);
        }
        let mut purged = route.leaving.clone();
        purged.retain(|tag| !states.definitions.keeps_entities(*tag));
        for tag in &purged {
            let purges = states.purges.entry(*tag).or_default();
            *purges = purges.wrapping_add(1);
        }
        self.refresh_states();
        let mut world = self.guard();
        purged
            .into_iter()
            .for_each(|tag| world.purge(world.storage.entities_with(tag), tag, &heirs));
        ended
    }
}

/// A change of state in progress. Callbacks and observers' commands get `&mut World` during it, so
/// each method gives `None` if they have put another world in its place, or another stack.
struct Transition<'w> {
    world: &'w mut World,
    /// Dropping it ends the change, also after a panic and wherever the world has gone.
    claim: Arc<AtomicBool>,
    /// The first error that a callback returned.
    failure: Option<Error>,
    /// Whether transient entities were hidden before. The callbacks belong to the simulation.
    was_hidden: bool,
}

impl Transition<'_> {
    fn is_current(&self) -> bool {
        self.world.states.changing.as_ptr() == Arc::as_ptr(&self.claim) && self.claim.load(Relaxed)
    }

    fn world(&mut self) -> Option<&mut World> {
        self.world.guard();
        self.is_current().then_some(self.world)
    }

    fn follow(&mut self, route: &Route) -> Option<()> {
        let states = &self.world.states;
        let after: Vec<_> = states.definitions.running(route.stack.iter().copied()).collect();
        let mut blurred = states.running.clone();
        blurred.retain(|tag| !after.contains(tag) && !route.leaving.contains(tag));
        let mut focused = after;
        focused.retain(|tag| !states.running.contains(tag) && Some(*tag) != route.entering);
        focused.reverse();

        route.leaving.iter().try_for_each(|tag| self.call(*tag, Moment::Exit))?;
        blurred.iter().try_for_each(|tag| self.call(*tag, Moment::Blur))?;
        // A state may end while it is covered, and some of its entities may outlive it.
        let ended = self.world()?.restack(route);
        ended.into_iter().try_for_each(|entry| self.uncover(entry))?;
        blurred.iter().try_for_each(|tag| self.cover(*tag))?;
        for &tag in &focused {
            let covered = std::mem::take(self.world()?.states.covered_mut(tag)?);
            self.uncover(StackEntry { tag, covered })?;
        }
        self.world()?.guard().fit_transients_to_states();
        focused.iter().try_for_each(|tag| self.call(*tag, Moment::Focus))?;
        route.entering.iter().try_for_each(|tag| self.call(*tag, Moment::Enter))
    }

    /// Runs a state's callbacks. What they spawn belongs to that state.
    fn call(&mut self, tag: ComponentIndex, moment: Moment) -> Option<()> {
        let Some(definition) = self.world()?.states.definitions.get(tag) else { return Some(()) };
        for callback in definition.callbacks[moment as usize].clone() {
            self.act_as(Some(tag));
            let outcome = callback.lock().unwrap_or_else(PoisonError::into_inner)(self.world()?);
            self.failure = self.failure.take().or(outcome.err());
        }
        self.act_as(None);
        self.world().map(drop)
    }

    fn act_as(&mut self, tag: Option<ComponentIndex>) {
        if self.is_current() && self.world.states.acting != tag {
            self.world.states.acting = tag;
            self.world.refresh_states();
        }
    }

    fn cover(&mut self, tag: ComponentIndex) -> Option<()> {
        let world = self.world()?;
        let mut coverings = world.states.coverings.iter().copied();
        let Some(covering) = coverings.find(|covering| covering.state == tag) else {
            return Some(());
        };
        for entity in world.storage.entities_with(tag) {
            let mut world = self.world()?.guard();
            world.cover(entity, covering);
            world.finish();
        }
        Some(())
    }

    fn uncover(&mut self, StackEntry { tag, covered }: StackEntry) -> Option<()> {
        for entity in covered {
            let mut world = self.world()?.guard();
            world.uncover(entity, tag);
            world.finish();
        }
        Some(())
    }
}

impl Drop for Transition<'_> {
    fn drop(&mut self) {
        // A callback may have panicked.
        self.act_as(None);
        self.world.storage.visibility.hide_transients(self.was_hidden);
    }
}

impl Commands<'_> {
    /// Stages [`World::push_state`]. Later spawns of this queue belong to the new state.
    pub fn push_state<S: Tag>(&mut self) {
        self.change_state(World::try_push_state::<S>);
    }

    /// Stages [`World::pop_state`].
    pub fn pop_state(&mut self) {
        self.change_state(World::try_pop_state);
    }

    /// Stages [`World::switch_state`].
    pub fn switch_state<S: Tag>(&mut self) {
        self.change_state(World::try_switch_state::<S>);
    }

    /// Stages [`World::end_state`].
    pub fn end_state<S: Tag>(&mut self) {
        self.change_state(World::try_end_state::<S>);
    }

    /// A refused change counts as skipped. One whose callback fails was made, so it fails the barrier.
    fn change_state(&mut self, change: fn(&mut World) -> ChangeOutcome) {
        if !self.may_write(|_| Written(Some("the stack of states".into()))) {
            return;
        }
        self.queue(move |world| {
            change(world).map(|made| made.unwrap_or_else(|error| world.fail_barrier(error)))
        });
    }
}
