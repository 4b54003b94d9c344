//! The world, which owns all state and offers the verbs.

mod access;
mod batch;
mod builder;
mod guard;
mod inspect;
pub(crate) mod journal;
pub(crate) mod keys;
pub(crate) mod observer;
mod recipe;
mod resources;
pub mod staging;
pub(crate) mod state;
mod structure;

use std::fmt;

pub(crate) use batch::Ids;
pub use batch::Spawned;
pub use builder::EntityBuilder;
pub use guard::Guard;
pub(crate) use guard::{TakenLink, Unannounced};
pub use inspect::TableInfo;
pub use recipe::Recipe;
pub(crate) use recipe::Tree;

use self::journal::Journal;
use self::keys::KeyStore;
use self::observer::Observers;
use self::staging::{Activity, Staging};
use self::state::States;
use crate::base::entity::Entity;
use crate::base::memory::Tick;
use crate::history::Timeline;
use crate::history::checksum::KnownHashes;
use crate::model::index::Indexes;
use crate::model::named_bundle::NamedBundles;
use crate::model::prefab::Prefabs;
use crate::model::worlds::{Guests, Siblings};
use crate::storage::Storage;
use crate::storage::resource::Resources;
use crate::system::{Logs, Records};

/// Entities, their components, and resources.
///
/// If user code panics inside a call (a `Drop`, a factory, an iterator), the world stays usable
/// and no value is dropped twice.
#[derive(Default)]
pub struct World {
    pub(crate) storage: Storage,
    /// The paths of the types that the program registered, rather than merely used. A load prefers
    /// these to their namesakes.
    pub(crate) registered: hashbrown::HashSet<&'static str>,
    /// Whether there is an observer, a log of removals or an open transaction. If not, this is all
    /// that a change looks at.
    watched: bool,
    pub(crate) resources: Resources,
    pub(crate) keys: KeyStore,
    pub(crate) indexes: Indexes,
    /// Whether a link or a key was ever made, so that a despawn has more to do than remove a row.
    pub(crate) connected: bool,
    /// Empty between calls; it keeps its memory for the next cascade.
    doomed: Vec<Entity>,
    pub(crate) observers: Observers,
    pub(crate) staging: Staging,
    pub(crate) activity: Activity,
    pub(crate) states: States,
    named_bundles: NamedBundles,
    pub(crate) prefabs: Prefabs,
    pub(crate) systems: Records,
    pub(crate) logs: Logs,
    pub(crate) timeline: Timeline,
    /// The point that it has reached of each feed that a replica applies to it, by the feed's id.
    /// A restore brings these back and a load forgets them, which is how a replica notices either.
    pub(crate) followed: Vec<(u64, u64)>,
    pub(crate) hashes: KnownHashes,
    journal: Journal,
    /// `None` unless the world is on a shared entity index.
    pub(crate) siblings: Option<Siblings>,
    /// By world number: entities that came from that world, and may have died here since. They are
    /// state, so a fork or an isolated world that loads a save has them too.
    pub(crate) guests: Vec<Guests>,
}

impl World {
    /// An empty world.
    pub fn new() -> Self {
        Self::default()
    }

    /// How many entities are alive.
    #[inline]
    pub fn len(&self) -> usize {
        self.storage.entities.len()
    }

    /// Whether no entity is alive.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Gives back the memory that tables and sparse sets do not need for their present rows,
    /// and what the world keeps of its last snapshot.
    pub fn shrink_to_fit(&mut self) {
        let now = self.guard().stamp();
        self.storage.shrink_to_fit();
        self.storage.relations.shrink_to_fit(now);
        self.keys.shrink_to_fit(now);
        self.staging.shrink_to_fit();
        self.doomed = Vec::new();
        self.hashes = KnownHashes::default();
        self.timeline.forget();
    }

    /// Marks this moment, so that [`Query::since`](crate::Query::since) can find later changes.
    pub fn tick(&self) -> Tick {
        self.storage.clock.end_tick()
    }
}

impl fmt::Debug for World {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("World").field("entities", &self.len()).finish_non_exhaustive()
    }
}

impl World {
    #[inline(always)]
    pub(crate) fn storage(&self) -> &Storage {
        &self.storage
    }
    #[inline(always)]
    pub(crate) fn state_stack(&self) -> &States {
        &self.states
    }
    #[inline(always)]
    pub(crate) fn observers(&self) -> &Observers {
        &self.observers
    }
    #[inline(always)]
    pub(crate) fn named_bundles(&self) -> &NamedBundles {
        &self.named_bundles
    }
    #[inline(always)]
    pub(crate) fn prefab_library(&self) -> &Prefabs {
        &self.prefabs
    }
}

impl Guard<'_> {
    pub(crate) fn registered_mut(&mut self) -> &mut hashbrown::HashSet<&'static str> {
        &mut self.world.registered
    }
    pub(crate) fn named_bundles_mut(&mut self) -> &mut NamedBundles {
        &mut self.world.named_bundles
    }
    pub(crate) fn guests_mut(&mut self) -> &mut Vec<Guests> {
        &mut self.world.guests
    }
    #[cfg(feature = "save")]
    pub(crate) fn followed_mut(&mut self) -> &mut Vec<(u64, u64)> {
        &mut self.world.followed
    }
}
