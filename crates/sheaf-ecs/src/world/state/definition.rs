//! Saying how a state behaves.

use std::sync::{Arc, Mutex};

use crate::base::error::{Error, Result};
use crate::storage::component::{ComponentIndex, Factory, Tag};
use crate::world::World;
use crate::world::staging::CommandOutcome;

/// What happens to a state's entities while another state is on top of it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum WhileCovered {
    /// Nothing.
    #[default]
    Run,
    /// They get [`Paused`](crate::Paused).
    Pause,
    /// They get [`Disabled`](crate::Disabled), so queries skip them.
    Disable,
}

#[derive(Clone, Copy)]
pub(super) enum Moment {
    Enter,
    Blur,
    Focus,
    Exit,
}

pub(super) type Callback = Arc<Mutex<dyn FnMut(&mut World) -> Result<()> + Send>>;

#[derive(Clone, Default)]
pub(super) struct StateDefinition {
    /// `None` follows the state that it lies within.
    pub(super) while_covered: Option<WhileCovered>,
    pub(super) keeps_entities: bool,
    pub(super) is_overlay: bool,
    /// The state that it lies within. No chain of these is a cycle.
    pub(super) parent: Option<ComponentIndex>,
    /// What makes its tag and its parent's, for a world that shares the definition.
    tags: Vec<Factory>,
    /// The callbacks for each [`Moment`], oldest first.
    pub(super) callbacks: [Vec<Callback>; 4],
}

/// The definitions that the user gave, oldest first. They are the program's, and no part of the state.
#[derive(Clone, Default)]
pub(crate) struct StateDefinitions(Vec<(ComponentIndex, StateDefinition)>);

impl StateDefinitions {
    /// No definition is ever removed, so this changes whenever they do.
    #[inline]
    pub(crate) fn len(&self) -> usize {
        self.0.len()
    }

    pub(super) fn get(&self, tag: ComponentIndex) -> Option<&StateDefinition> {
        self.0.iter().find(|(defined, _)| *defined == tag).map(|(_, definition)| definition)
    }

    pub(super) fn tags(&self) -> impl Iterator<Item = ComponentIndex> + Clone {
        self.0.iter().map(|(tag, _)| *tag)
    }

    pub(super) fn parent(&self, tag: ComponentIndex) -> Option<ComponentIndex> {
        self.get(tag)?.parent
    }

    /// The state, the one that it lies within, and so on.
    pub(super) fn lineage(&self, tag: ComponentIndex) -> impl Iterator<Item = ComponentIndex> {
        std::iter::successors(Some(tag), |tag| self.parent(*tag))
    }

    /// Whether `tag` is `outer`, or lies within it at any depth.
    pub(super) fn is_within(&self, tag: ComponentIndex, outer: ComponentIndex) -> bool {
        self.lineage(tag).any(|one| one == outer)
    }

    /// Whether the state is an overlay, or lies within one.
    pub(super) fn is_overlay(&self, tag: ComponentIndex) -> bool {
        self.lineage(tag).any(|one| self.get(one).is_some_and(|state| state.is_overlay))
    }

    pub(super) fn keeps_entities(&self, tag: ComponentIndex) -> bool {
        self.get(tag).is_some_and(|state| state.keeps_entities)
    }

    pub(super) fn while_covered(&self, tag: ComponentIndex) -> WhileCovered {
        self.lineage(tag).find_map(|one| self.get(one)?.while_covered).unwrap_or_default()
    }
}

/// Says how a state behaves. See [`World::define_state`].
///
/// A callback returns `()` or a [`Result`](crate::Result). An error does not stop the change of
/// state: the first is returned at its end, or by the barrier if the change was staged.
#[must_use = "nothing is defined until `register` is called"]
pub struct StateBuilder<'w> {
    world: &'w mut World,
    tag: ComponentIndex,
    definition: StateDefinition,
}

impl World {
    /// Gives the state `S` callbacks, or changes what happens to its entities.
    ///
    /// Any tag can be pushed without this. It then has no callbacks, its entities run on while it
    /// is covered, and popping it despawns them.
    pub fn define_state<S: Tag>(&mut self) -> StateBuilder<'_> {
        let tag = self.prepare_state::<S>();
        let definition =
            StateDefinition { tags: vec![Factory::new(S::make)], ..StateDefinition::default() };
        StateBuilder { world: self, tag, definition }
    }

    /// Shares the definitions of a world that numbers its components alike, where this one has none.
    pub(crate) fn inherit_states(&mut self, theirs: &StateDefinitions) {
        for (tag, definition) in &theirs.0 {
            definition.tags.iter().for_each(|one| _ = self.storage.add_tag_factory(one.clone()));
            // This fails only for a state that is defined here, or that would contradict one.
            _ = StateBuilder { world: self, tag: *tag, definition: definition.clone() }.register();
        }
    }

    pub(super) fn prepare_state<S: Tag>(&mut self) -> ComponentIndex {
        self.storage.add_tag_factory(Factory::new(S::make))
    }
}

impl StateBuilder<'_> {
    /// Runs `callback` once the state is pushed. What it spawns belongs to the state.
    pub fn on_enter<R: CommandOutcome>(
        self,
        callback: impl FnMut(&mut World) -> R + Send + 'static,
    ) -> Self {
        self.on(Moment::Enter, callback)
    }

    /// Runs `callback` just before another state covers this one.
    pub fn on_blur<R: CommandOutcome>(
        self,
        callback: impl FnMut(&mut World) -> R + Send + 'static,
    ) -> Self {
        self.on(Moment::Blur, callback)
    }

    /// Runs `callback` once this state runs again, after it was covered.
    pub fn on_focus<R: CommandOutcome>(
        self,
        callback: impl FnMut(&mut World) -> R + Send + 'static,
    ) -> Self {
        self.on(Moment::Focus, callback)
    }

    /// Runs `callback` just before the state is popped, while its entities are still there.
    pub fn on_exit<R: CommandOutcome>(
        self,
        callback: impl FnMut(&mut World) -> R + Send + 'static,
    ) -> Self {
        self.on(Moment::Exit, callback)
    }

    fn on<R: CommandOutcome>(
        mut self,
        moment: Moment,
        mut callback: impl FnMut(&mut World) -> R + Send + 'static,
    ) -> Self {
        let callback = move |world: &mut World| callback(world).into_result();
        self.definition.callbacks[moment as usize].push(Arc::new(Mutex::new(callback)));
        self
    }

    /// Pauses or disables the state's entities while another state covers it. Without this, a state
    /// does as the one that it lies [`within`](Self::within).
    pub fn while_covered(mut self, behaviour: WhileCovered) -> Self {
        self.definition.while_covered = Some(behaviour);
        self
    }

    /// Leaves the state's entities alive, with its tag, when it is popped.
    pub fn keep_entities(mut self) -> Self {
        self.definition.keeps_entities = true;
        self
    }

    /// Makes the state an overlay, such as a chat box or a console. It covers nothing: the state
    /// below runs on, and still owns what is spawned.
    ///
    /// An overlay owns what its callbacks spawn, what is given its tag, and their children.
    pub fn overlay(mut self) -> Self {
        self.definition.is_overlay = true;
        self
    }

    /// Nests the state in `P`, as a battle lies within a level. It can begin only while `P` runs,
    /// does not cover `P`, and ends when `P` does.
    pub fn within<P: Tag>(mut self) -> Self {
        self.definition.parent = Some(self.world.prepare_state::<P>());
        self.definition.tags.push(Factory::new(P::make));
        self
    }

    /// Stores the definition. Fails if the state has one already, is covered, or would lie within
    /// itself.
    pub fn register(self) -> Result<()> {
        let Self { world, tag, definition } = self;
        let states = &mut world.states;
        let state = world.storage.components.info(tag).type_name();
        let is_covered = states.is_on_stack(tag) && !states.running.contains(&tag);
        if states.definitions.get(tag).is_some() || is_covered {
            return Err(Error::StateDefined { state });
        }
        if definition.parent.is_some_and(|parent| states.definitions.is_within(parent, tag)) {
            return Err(Error::StateWithinItself { state });
        }
        states.definitions.0.push((tag, definition));
        world.refresh_states();
        Ok(())
    }
}

debug_by_name! {
    [] StateBuilder<'_>;
}
