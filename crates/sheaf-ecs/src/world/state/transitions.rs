//! Pushing, popping and switching states.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, PoisonError};

use super::definition::Moment;
use super::{Birthplace, Fate, Paused, WhileCovered};
use crate::base::entity::Entity;
use crate::base::error::{Error, Result};
use crate::storage::bundle::Parts;
use crate::storage::component::{ComponentIndex, Descriptor, Disabled, Tag};
use crate::world::staging::Commands;
use crate::world::{Guard, World};

/// A change of state that is refused gives the outer error. One that is made gives the first error
/// of its callbacks.
type Changed = Result<Result<()>>;

impl World {
    /// Puts the state `S` on top of the stack. New entities get its tag, unless they are
    /// [`Stateless`](crate::Stateless).
    ///
    /// It calls blur on the old state, pauses or disables that state's entities if so defined, and
    /// calls enter on `S`. Fails if `S` is on the stack already, or inside a state's callback.
    /// A callback's error is returned once the push is complete.
    pub fn push_state<S: Tag>(&mut self) -> Result<()> {
        self.try_push_state::<S>()?
    }

    /// Takes the top state off the stack.
    ///
    /// It calls exit, despawns the state's entities (those still staged too) unless it keeps them,
    /// and calls focus on the state below. Fails if the stack is empty, or inside a state's callback.
    /// A callback's error is returned once the pop is complete.
    pub fn pop_state(&mut self) -> Result<()> {
        self.try_pop_state()?
    }

    /// Pops the top state, if there is one, and pushes `S` in its place. The state below stays
    /// covered, and hears nothing. If `S` is on top, this restarts it.
    ///
    /// Fails if `S` is further down the stack, or inside a state's callback. A callback's error is
    /// returned once the switch is complete.
    pub fn switch_state<S: Tag>(&mut self) -> Result<()> {
        self.try_switch_state::<S>()?
    }

    fn try_push_state<S: Tag>(&mut self) -> Changed {
        let tag = self.admit_state::<S>(0)?;
        self.change_state(|change| {
            let world = change.call(Moment::Blur)?;
            let covered = world.states.spawn_tag();
            world.states.push(tag);
            change.cover(covered)?;
            change.call(Moment::Enter).map(drop)
        })
    }

    fn try_pop_state(&mut self) -> Changed {
        if self.guard().states.stack.is_empty() {
            return Err(Error::NoState);
        }
        self.change_state(|change| {
            change.call(Moment::Exit)?.discard_top_state();
            change.uncover()?;
            change.call(Moment::Focus).map(drop)
        })
    }

    fn try_switch_state<S: Tag>(&mut self) -> Changed {
        let tag = self.admit_state::<S>(1)?;
        self.change_state(|change| {
            change.call(Moment::Exit)?.discard_top_state();
            change.world()?.states.push(tag);
            change.call(Moment::Enter).map(drop)
        })
    }

    /// The tag of `S`, unless it would still be on the stack after so many `pops`.
    fn admit_state<S: Tag>(&mut self, pops: usize) -> Result<ComponentIndex> {
        let tag = self.guard().world.prepare_state::<S>();
        if self.states.stack.iter().rev().skip(pops).any(|entry| entry.tag == tag) {
            return Err(Error::StateOnStack {
                state: self.storage.components.info(tag).type_name(),
            });
        }
        Ok(tag)
    }

    /// Takes the steps of a change, which give `None` once the world has been replaced.
    fn change_state(&mut self, steps: impl FnOnce(&mut Transition) -> Option<()>) -> Changed {
        if self.states.changing.strong_count() > 0 {
            return Err(Error::StateChanging);
        }
        let claim = Arc::new(AtomicBool::new(true));
        self.states.changing = Arc::downgrade(&claim);
        let mut change = Transition { world: self, claim, failure: None };
        steps(&mut change);
        let failure = change.failure.take();
        drop(change);
        self.apply_reactions();
        Ok(failure.map_or(Ok(()), Err))
    }

    fn discard_top_state(&mut self) {
        let popped = self.states.stack.pop().map_or(ComponentIndex::UNKNOWN, |entry| entry.tag);
        let purged = self.states.definitions.get_mut(&popped).filter(|state| !state.keeps_entities);
        let purged = purged.map(|state| state.purges = state.purges.wrapping_add(1)).is_some();
        self.states.refresh_top();
        if purged {
            // The change of state applies the observers' commands when it ends.
            let mut world = self.guard();
            world.storage.entities_with(popped).into_iter().for_each(|one| _ = world.despawn(one));
        }
    }

    pub(super) fn while_covered(&self, tag: ComponentIndex) -> WhileCovered {
        self.states.definitions.get(&tag).map_or(WhileCovered::Run, |state| state.while_covered)
    }

    /// What the entities of the state get while it is covered.
    pub(super) fn cover_of(&self, tag: ComponentIndex) -> Option<&'static Descriptor> {
        match self.while_covered(tag) {
            WhileCovered::Run => None,
            WhileCovered::Pause => Some(Descriptor::of::<Paused>()),
            WhileCovered::Disable => Some(Descriptor::of::<Disabled>()),
        }
    }

    /// Each `wanted` entity that has a tag only because its state is covered, with that tag.
    pub(crate) fn covers(
        &self,
        wanted: impl Fn(Entity) -> bool,
    ) -> impl Iterator<Item = (Entity, ComponentIndex)> {
        let covered = self.states.stack.iter().filter_map(|entry| {
            let cover = self.storage.components.index_of(self.cover_of(entry.tag)?.type_id);
            Some(entry.covered.iter().map(move |entity| (*entity, cover)))
        });
        covered.flatten().filter(move |(entity, _)| wanted(*entity))
    }
}

impl Guard<'_> {
    pub(crate) fn note_covered(&mut self, tag: ComponentIndex, entity: Entity) {
        if let Some(entry) = self.world.states.stack.iter_mut().find(|entry| entry.tag == tag) {
            entry.covered.push(entity);
        }
    }

    /// The tag that a staged entity gets because its state has been covered since.
    pub(crate) fn cover_tag(&mut self, state: Birthplace) -> Option<ComponentIndex> {
        let cover = self.cover_of(state.tag).filter(|_| self.states.fate(state) == Fate::Covered);
        Some(self.components_mut().register(cover?))
    }

    /// Pauses or disables an entity that is about to be spawned into a covered state.
    pub(crate) fn cover_staged(&mut self, state: Birthplace, entity: Entity, parts: &mut Parts) {
        let Some(cover) = self.cover_tag(state) else { return };
        if parts.attaches(state.tag) && !parts.attaches(cover) {
            parts.step.tags.push(cover);
            parts.end_spawn_step(self.components_mut());
            self.note_covered(state.tag, entity);
        }
    }
}

/// A push or a pop in progress. Callbacks and observers' commands get `&mut World` during it, so
/// each method gives `None` if they have put another world in its place, or another stack.
struct Transition<'w> {
    world: &'w mut World,
    /// Dropping it ends the change, also after a panic and wherever the world has gone.
    claim: Arc<AtomicBool>,
    /// The first error that a callback returned.
    failure: Option<Error>,
}

impl Transition<'_> {
    fn world(&mut self) -> Option<&mut World> {
        self.world.guard();
        let is_same = self.world.states.changing.as_ptr() == Arc::as_ptr(&self.claim);
        (is_same && self.claim.load(Relaxed)).then_some(self.world)
    }

    /// Runs the top state's callbacks.
    fn call(&mut self, moment: Moment) -> Option<&mut World> {
        let states = &self.world()?.states;
        let state = states.definitions.get(&states.spawn_tag());
        let callbacks = state.map(|state| state.callbacks[moment as usize].clone());
        for callback in callbacks.unwrap_or_default() {
            let outcome = callback.lock().unwrap_or_else(PoisonError::into_inner)(self.world()?);
            self.failure = self.failure.take().or(outcome.err());
        }
        self.world()
    }

    fn cover(&mut self, tag: ComponentIndex) -> Option<()> {
        match self.world()?.while_covered(tag) {
            WhileCovered::Run => Some(()),
            WhileCovered::Pause => self.cover_with::<Paused>(tag),
            WhileCovered::Disable => self.cover_with::<Disabled>(tag),
        }
    }

    fn cover_with<T: Tag>(&mut self, tag: ComponentIndex) -> Option<()> {
        for entity in self.world()?.storage.entities_with(tag) {
            // One that the user paused or disabled stays so afterwards.
            if self.world()?.try_add(entity, T::make()).is_ok() {
                self.world()?.guard().note_covered(tag, entity);
            }
        }
        Some(())
    }

    fn uncover(&mut self) -> Option<()> {
        let Some(entry) = self.world()?.states.stack.last_mut() else { return Some(()) };
        let tag = entry.tag;
        let covered = std::mem::take(&mut entry.covered);
        for entity in covered {
            let world = self.world()?;
            let paused = match world.while_covered(tag) {
                WhileCovered::Pause => true,
                WhileCovered::Disable => false,
                // It was covered in a world that defined the state, and came here in a copy.
                WhileCovered::Run => world.has::<Paused>(entity),
            };
            // It may have been despawned meanwhile.
            _ = if paused {
                world.remove::<Paused>(entity)
            } else {
                world.remove::<Disabled>(entity)
            };
        }
        Some(())
    }
}

impl Commands<'_> {
    /// Stages [`World::push_state`]. Ids handed out before the barrier belong to the present state.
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

    /// A refused change counts as skipped. One whose callback fails was made, so it fails the barrier.
    fn change_state(&mut self, change: fn(&mut World) -> Changed) {
        self.queue(move |world| {
            change(world).map(|made| made.unwrap_or_else(|error| world.fail_barrier(error)))
        });
    }
}
