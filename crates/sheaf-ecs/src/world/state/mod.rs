//! The stack of states, and what becomes of each state's entities.

mod arrivals;
mod definition;
mod history;
mod transitions;

use std::any::TypeId;
use std::sync::Weak;
use std::sync::atomic::AtomicBool;

use hashbrown::HashMap;

pub use definition::{StateBuilder, WhileCovered};

use crate::base::entity::Entity;
use crate::storage::component::{ComponentIndex, ComponentInfo, Tag};
use crate::world::World;
use definition::Definition;

/// On the entities of a state that is covered and has [`WhileCovered::Pause`].
///
/// Gameplay systems skip them with `Without<Paused>`, while drawing goes on.
#[derive(crate::Component, crate::Data, Clone, Copy, Debug, Default, PartialEq, Eq)]
#[component(name = "sheaf::Paused")]
pub struct Paused;

#[derive(Default)]
pub(crate) struct States {
    /// Bottom first. No state is on it twice.
    pub(crate) stack: Vec<Entry>,
    /// That of the top of the stack, kept here since every spawn reads it.
    top: Birthplace,
    definitions: HashMap<ComponentIndex, Definition>,
    /// Alive while a push or a pop is running its callbacks, and true until they replace the stack.
    changing: Weak<AtomicBool>,
}

#[derive(Clone)]
pub(crate) struct Entry {
    pub(crate) tag: ComponentIndex,
    /// The entities that were paused or disabled by covering the state, and by nothing else.
    pub(crate) covered: Vec<Entity>,
}

/// The state that was on top when an id was handed out.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) struct Birthplace {
    /// `UNKNOWN` for none.
    pub(crate) tag: ComponentIndex,
    /// How often that state had despawned its entities by then.
    purges: u32,
}

/// What has happened to a staged entity's state since its id was handed out.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Fate {
    Plain,
    /// Its entities are paused or disabled.
    Covered,
    /// Its entities were despawned.
    Ended,
}

impl States {
    #[inline(always)]
    pub(crate) fn birthplace(&self) -> Birthplace {
        self.top
    }

    /// The same state as `old`, as it is now if it is on the stack.
    #[cfg(feature = "scene")]
    pub(crate) fn renewed(&self, old: Birthplace) -> Birthplace {
        let on_stack = self.stack.iter().any(|entry| entry.tag == old.tag);
        let definition = self.definitions.get(&old.tag).filter(|_| on_stack);
        definition.map_or(old, |definition| Birthplace { purges: definition.purges, ..old })
    }

    /// The tag that new entities get; `UNKNOWN` for none.
    #[inline(always)]
    pub(crate) fn spawn_tag(&self) -> ComponentIndex {
        self.top.tag
    }

    #[inline]
    pub(crate) fn fate(&self, birthplace: Birthplace) -> Fate {
        if birthplace == self.top {
            return Fate::Plain;
        }
        let Some(definition) = self.definitions.get(&birthplace.tag) else { return Fate::Plain };
        let on_stack = self.stack.iter().any(|entry| entry.tag == birthplace.tag);
        if definition.purges != birthplace.purges {
            Fate::Ended
        } else if on_stack && definition.while_covered != WhileCovered::Run {
            Fate::Covered
        } else {
            Fate::Plain
        }
    }

    /// Whether the component was ever defined or pushed as a state.
    pub(crate) fn is_state(&self, component: ComponentIndex) -> bool {
        self.definitions.contains_key(&component)
    }

    /// A push or a pop that is under way goes no further.
    #[cfg(feature = "save")]
    fn replace_stack(&mut self, stack: Vec<Entry>) {
        stack.iter().for_each(|entry| _ = self.definitions.entry(entry.tag).or_default());
        if let Some(claim) = self.changing.upgrade() {
            claim.store(false, std::sync::atomic::Ordering::Relaxed);
        }
        self.stack = stack;
        self.refresh_top();
    }

    fn push(&mut self, tag: ComponentIndex) {
        self.stack.push(Entry { tag, covered: Vec::new() });
        self.refresh_top();
    }

    /// Call this after changing the stack.
    pub(crate) fn refresh_top(&mut self) {
        let tag = self.stack.last().map_or(ComponentIndex::UNKNOWN, |entry| entry.tag);
        let purges = self.definitions.get(&tag).map_or(0, |definition| definition.purges);
        self.top = Birthplace { tag, purges };
    }
}

impl World {
    /// Whether `S` is the state on top of the stack.
    #[inline]
    pub fn in_state<S: Tag>(&self) -> bool {
        let tag = self.states.spawn_tag();
        tag != ComponentIndex::UNKNOWN && tag == self.storage.components.index_of(TypeId::of::<S>())
    }

    /// The tag of the state on top of the stack.
    pub fn state(&self) -> Option<&ComponentInfo> {
        self.states().next_back()
    }

    /// The tags of the states on the stack, bottom first.
    pub fn states(&self) -> impl DoubleEndedIterator<Item = &ComponentInfo> + ExactSizeIterator {
        self.states.stack.iter().map(|entry| &**self.storage.components.info(entry.tag))
    }
}

#[cfg(feature = "save")]
impl super::Guard<'_> {
    /// Takes on another world's stack, and calls nothing. Each state comes as what makes its tag,
    /// with its covered entities.
    pub(crate) fn replace_states(
        &mut self,
        stack: impl Iterator<Item = (crate::storage::component::Factory, Vec<Entity>)>,
    ) {
        let storage = &mut self.world.storage;
        let entry = |(factory, covered)| Entry { tag: storage.add_tag_factory(factory), covered };
        self.world.states.replace_stack(stack.map(entry).collect());
    }
}
