//! The stack of states, and what becomes of each state's entities.

mod arrivals;
mod cover;
mod definition;
mod history;
#[cfg(feature = "save")]
mod mirror;
mod ownership;
mod route;
mod transitions;

use std::any::TypeId;
use std::collections::BTreeMap;
use std::sync::Weak;
use std::sync::atomic::AtomicBool;

use hashbrown::HashMap;

pub(super) use cover::CoverChange;
pub use cover::Paused;
pub(crate) use definition::StateDefinitions;
pub use definition::{StateBuilder, WhileCovered};

use crate::base::entity::Entity;
use crate::storage::Storage;
use crate::storage::component::{ComponentIndex, ComponentInfo, Tag};
use crate::world::World;
use cover::Covering;

#[derive(Default)]
pub(crate) struct States {
    /// Bottom first. No state is on it twice.
    pub(crate) stack: Vec<StackEntry>,
    pub(crate) definitions: StateDefinitions,
    /// How often each state has ended and despawned its entities.
    purges: HashMap<ComponentIndex, u32>,
    /// How often each state has begun. No restore takes these counts back.
    entries: HashMap<ComponentIndex, u32>,
    /// Alive while a change of state is running its callbacks, and true until they replace the stack.
    changing: Weak<AtomicBool>,
    /// The state whose callback is running.
    acting: Option<ComponentIndex>,
    /// The transient entities that covering a state paused or disabled, each with that state. Unlike
    /// the lists on the stack, this is no part of the state.
    covered_transients: BTreeMap<Entity, ComponentIndex>,
    /// The stack from before the latest restore or load.
    before_jump: Vec<ComponentIndex>,

    // The rest follows from the above, and is kept since spawns and conditions read it.
    /// The state that a new entity joins by default.
    top: Birthplace,
    /// The states that nothing covers, top first.
    running: Vec<ComponentIndex>,
    /// The covered states that pause or disable their entities.
    coverings: Vec<Covering>,
}

#[derive(Clone)]
pub(crate) struct StackEntry {
    pub(crate) tag: ComponentIndex,
    /// The entities that were paused or disabled by covering the state, and by nothing else.
    pub(crate) covered: Vec<Entity>,
}

/// The state that new entities joined at some moment, and which run of it that was.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) struct Birthplace {
    /// `UNKNOWN` for none.
    pub(crate) tag: ComponentIndex,
    /// How often that state had despawned its entities by then.
    purges: u32,
}

impl States {
    #[inline(always)]
    pub(crate) fn birthplace(&self) -> Birthplace {
        self.top
    }

    fn birthplace_in(&self, tag: ComponentIndex) -> Birthplace {
        Birthplace { tag, purges: self.purges.get(&tag).copied().unwrap_or(0) }
    }

    /// The same state as `old`, as it is now. Off the stack it has ended, unless it keeps its entities.
    #[cfg(feature = "scene")]
    pub(crate) fn renewed(&self, old: Birthplace) -> Birthplace {
        // No restore takes back the counts of purges, so they cannot say what has ended.
        let now = self.birthplace_in(old.tag);
        let goes_on = old.tag == ComponentIndex::UNKNOWN
            || self.is_on_stack(old.tag)
            || self.definitions.keeps_entities(old.tag);
        Birthplace { purges: now.purges.wrapping_sub(u32::from(!goes_on)), ..now }
    }

    /// The tag that new entities get by default; `UNKNOWN` for none.
    #[inline(always)]
    pub(crate) fn spawn_tag(&self) -> ComponentIndex {
        self.top.tag
    }

    /// Whether the state has despawned its entities since.
    #[inline]
    pub(crate) fn has_ended(&self, birthplace: Birthplace) -> bool {
        birthplace != self.top && birthplace != self.birthplace_in(birthplace.tag)
    }

    fn tags(&self) -> impl DoubleEndedIterator<Item = ComponentIndex> + Clone {
        self.stack.iter().map(|entry| entry.tag)
    }

    fn is_on_stack(&self, tag: ComponentIndex) -> bool {
        self.tags().any(|other| other == tag)
    }

    /// Works out what follows from the stack and the definitions. Call this after changing either.
    fn refresh(&mut self, storage: &mut Storage) {
        let definitions = &self.definitions;
        let waiting = definitions.tags().filter(|tag| !self.is_on_stack(*tag));
        storage.set_state_tags(self.tags().chain(waiting));

        let acting = self.acting.filter(|_| self.is_changing());
        let owner = acting.or_else(|| self.tags().rfind(|tag| !definitions.is_overlay(*tag)));
        self.top = self.birthplace_in(owner.unwrap_or_default());
        self.running.clear();
        self.running.extend(definitions.running(self.stack.iter().map(|entry| entry.tag)));
        self.refresh_coverings(&mut storage.components);
    }

    /// A change of state that is under way goes no further.
    #[cfg(feature = "save")]
    fn replace_stack(&mut self, stack: Vec<StackEntry>, storage: &mut Storage) {
        if let Some(claim) = self.changing.upgrade() {
            claim.store(false, std::sync::atomic::Ordering::Relaxed);
        }
        self.stack = stack;
        self.acting = None;
        self.refresh(storage);
    }
}

impl World {
    /// Whether the state `S` runs: it is on top of the stack, or all above it are overlays or lie
    /// within it.
    #[inline]
    pub fn in_state<S: Tag>(&self) -> bool {
        self.states.running.contains(&self.storage.components.index_of(TypeId::of::<S>()))
    }

    /// Whether the state `S` is anywhere on the stack, covered or not.
    #[inline]
    pub fn has_state<S: Tag>(&self) -> bool {
        self.states.is_on_stack(self.storage.components.index_of(TypeId::of::<S>()))
    }

    /// How often the state `S` has begun in this world, which tells a restart from a state that goes
    /// on. Like [`tick`](Self::tick), it runs on through a restore or a load.
    pub fn times_entered<S: Tag>(&self) -> u32 {
        let tag = self.storage.components.index_of(TypeId::of::<S>());
        self.states.entries.get(&tag).copied().unwrap_or(0)
    }

    /// The tag of the state on top of the stack.
    pub fn state(&self) -> Option<&ComponentInfo> {
        self.states().next_back()
    }

    /// The tags of the states on the stack, bottom first.
    pub fn states(&self) -> impl DoubleEndedIterator<Item = &ComponentInfo> + ExactSizeIterator {
        self.states.stack.iter().map(|entry| &**self.storage.components.info(entry.tag))
    }

    /// Whether the component is the tag of a state that is defined or on the stack.
    pub(crate) fn is_state(&self, component: ComponentIndex) -> bool {
        self.storage.components.state_tags.contains(&component)
    }

    fn refresh_states(&mut self) {
        self.states.refresh(&mut self.storage);
    }
}
