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

#[derive(Default)]
pub(super) struct Definition {
    pub(super) while_covered: WhileCovered,
    pub(super) keeps_entities: bool,
    /// By [`Moment`], oldest first.
    pub(super) callbacks: [Vec<Callback>; 4],
    /// How often a pop has despawned the state's entities.
    pub(super) purges: u32,
    /// Whether the user gave this definition.
    given: bool,
}

/// Says how a state behaves. See [`World::define_state`].
///
/// A callback returns `()` or a [`Result`](crate::Result). An error does not stop the change of
/// state: the first is returned at its end, or by the barrier if the change was staged.
#[must_use = "nothing is defined until `register` is called"]
pub struct StateBuilder<'w> {
    world: &'w mut World,
    tag: ComponentIndex,
    definition: Definition,
}

impl World {
    /// Gives the state `S` callbacks, or changes what happens to its entities.
    ///
    /// Any tag can be pushed without this. It then has no callbacks, its entities run on while it
    /// is covered, and popping it despawns them.
    pub fn define_state<S: Tag>(&mut self) -> StateBuilder<'_> {
        let tag = self.prepare_state::<S>();
        StateBuilder {
            world: self,
            tag,
            definition: Definition { given: true, ..Definition::default() },
        }
    }

    pub(super) fn prepare_state<S: Tag>(&mut self) -> ComponentIndex {
        let tag = self.storage.add_tag_factory(Factory::new(S::make));
        self.states.definitions.entry(tag).or_default();
        tag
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

    /// Runs `callback` just before another state is pushed on top of this one.
    pub fn on_blur<R: CommandOutcome>(
        self,
        callback: impl FnMut(&mut World) -> R + Send + 'static,
    ) -> Self {
        self.on(Moment::Blur, callback)
    }

    /// Runs `callback` once a pop has put this state on top again.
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

    /// Pauses or disables the state's entities while another state is on top of it.
    pub fn while_covered(mut self, behaviour: WhileCovered) -> Self {
        self.definition.while_covered = behaviour;
        self
    }

    /// Leaves the state's entities alive, with its tag, when it is popped.
    pub fn keep_entities(mut self) -> Self {
        self.definition.keeps_entities = true;
        self
    }

    /// Stores the definition. Fails if the state has one already, or is covered.
    pub fn register(self) -> Result<()> {
        let Self { world, tag, definition } = self;
        let covered = world.states.stack.iter().rev().skip(1).any(|entry| entry.tag == tag);
        let old = world.states.definitions.entry(tag).or_default();
        if old.given || covered {
            return Err(Error::StateDefined {
                state: world.storage.components.info(tag).type_name(),
            });
        }
        *old = Definition { purges: old.purges, ..definition };
        Ok(())
    }
}

debug_by_name! {
    [] StateBuilder<'_>;
}
