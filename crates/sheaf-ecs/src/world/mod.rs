//! The world, which owns all state and offers the verbs.

pub(crate) mod observer;
pub mod staging;

mod access;
#[allow(unsafe_code)]
mod batch;
mod builder;
mod inspect;
mod registration;
mod resources;
#[allow(unsafe_code)]
mod structure;

use std::fmt;

pub use batch::Spawned;
pub(crate) use batch::{Ids, ROUND_ROWS, TRUSTED_HINT};
pub use builder::EntityBuilder;
pub use inspect::TableInfo;
pub use registration::{Registration, Unregistrable};
pub(crate) use structure::next_id;

use crate::base::entity::Entity;
use crate::base::memory::Tick;
use crate::history::Timeline;
use crate::history::checksum::KnownHashes;
use crate::history::transaction::Journal;
use crate::model::index::{Indexes, KeyStore};
use crate::model::prefab::Prefabs;
use crate::model::recipe::Recipes;
use crate::model::state::States;
use crate::model::worlds::{Guests, Siblings};
use crate::storage::Storage;
use crate::storage::bundle::Edges;
use crate::storage::resource::Resources;
use crate::system::{Logs, Records};
use crate::world::observer::Observers;
use crate::world::staging::{Activity, Staging};

/// Entities, their components, and resources.
///
/// If user code panics inside a call (a `Drop`, a factory, an iterator), the world stays usable
/// and no value is dropped twice.
#[derive(Default)]
pub struct World {
    pub(crate) storage: Storage,
    pub(crate) edges: Edges,
    /// The paths of the types that the program registered, rather than merely used. A load prefers
    /// these to their namesakes.
    pub(crate) registered: hashbrown::HashSet<&'static str>,
    pub(crate) resources: Resources,
    pub(crate) keys: KeyStore,
    pub(crate) indexes: Indexes,
    /// Whether a link or a key was ever made, so that a despawn has more to do than remove a row.
    pub(crate) connected: bool,
    /// Empty between calls; it keeps its memory for the next cascade.
    pub(crate) doomed: Vec<Entity>,
    pub(crate) observers: Observers,
    pub(crate) staging: Staging,
    pub(crate) activity: Activity,
    pub(crate) states: States,
    pub(crate) recipes: Recipes,
    pub(crate) prefabs: Prefabs,
    pub(crate) systems: Records,
    pub(crate) logs: Logs,
    pub(crate) timeline: Timeline,
    /// The point that it has reached of each feed that a replica applies to it, by the feed's id.
    /// A restore brings these back and a load forgets them, which is how a replica notices either.
    pub(crate) followed: Vec<(u64, u64)>,
    pub(crate) hashes: KnownHashes,
    pub(crate) journal: Journal,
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

    /// Despawns every entity. Resources, states and staged commands stay, and so does the memory.
    pub fn clear(&mut self) {
        self.recover();
        if self.observers.active {
            let all: Vec<_> = self.tables().flat_map(|table| table.entities()).copied().collect();
            if self.journal.recording {
                return self.despawn_recorded(&all);
            }
            self.notify_despawning(&all);
        }
        self.clear_connections();
        self.storage.clear();
        self.settle();
    }

    /// Gives back the memory that tables and sparse sets do not need for their present rows,
    /// and what the world keeps of its last snapshot.
    pub fn shrink_to_fit(&mut self) {
        self.recover();
        self.storage.shrink_to_fit();
        self.edges.shrink_to_fit();
        self.staging.shrink_to_fit();
        self.shrink_connections();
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
