//! The world, which owns all state and offers the verbs.

mod access;
mod batch;
mod builder;
pub(crate) mod followed;
mod guard;
mod inspect;
pub(crate) mod journal;
pub(crate) mod keys;
pub(crate) mod observer;
pub(crate) mod parts;
pub(crate) mod random;
mod recipe;
mod resources;
mod row_order;
pub mod staging;
pub(crate) mod state;
mod structure;
mod whole_query;

use std::fmt;

pub(crate) use batch::Ids;
pub use batch::Spawned;
pub use builder::EntityBuilder;
pub use guard::Guard;
pub(crate) use guard::{TakenLink, Unannounced};
pub use inspect::TableInfo;
pub use recipe::Recipe;
pub(crate) use recipe::Tree;

use self::followed::Followed;
use self::journal::Journal;
use self::keys::KeyStore;
use self::observer::Observers;
use self::random::Occasion;
use self::staging::{Activity, Staging};
use self::state::States;
use crate::base::entity::Entity;
use crate::base::memory::Tick;
#[cfg(feature = "save")]
use crate::files::save::{FrameInput, ReadFrames};
use crate::history::Timeline;
use crate::history::checksum::KnownHashes;
use crate::model::index::Indexes;
use crate::model::named_bundle::NamedBundles;
use crate::model::prefab::Prefabs;
use crate::model::scene_records::{Adoptions, SceneRecords};
use crate::model::worlds::{EntityIndex, GuestLists};
use crate::storage::Storage;
use crate::storage::resource::Resources;
use crate::system::{SystemMemory, WorldModules};

parts::assemble! {
    /// Entities, their components, and resources.
    ///
    /// If user code panics inside a call (a `Drop`, a factory, an iterator), the world stays usable
    /// and no value is dropped twice.
    pub struct World;

    // What can change a later result of the simulation, in the order of its frames.
    state {
        guests: GuestLists => guests, guests_mut;
        keys: KeyStore => key_store;
        states: States => state_stack;
        resources: Resources => resources;
        systems: SystemMemory => systems, systems_mut;
        scenes: SceneRecords => scene_records, scene_records_mut;
        adoptions: Adoptions => adoptions;
        followed: Followed => followed, followed_mut;
        activity: Activity => activity, activity_mut;
    }

    // The program, what is derived from the state, and what is empty between frames.
    not_state {
        /// The paths of the types that the program registered, rather than merely used. A load
        /// prefers these to their namesakes.
        registered: hashbrown::HashSet<&'static str> => registered, registered_mut;
        observers: Observers => observers;
        modules: WorldModules => modules, modules_mut;
        named_bundles: NamedBundles => named_bundles, named_bundles_mut;
        prefabs: Prefabs => prefab_library, prefab_library_mut;
        shared_index: Option<EntityIndex> => shared_index, shared_index_mut;
        indexes: Indexes => indexes, indexes_mut;
        transient_keys: KeyStore;
        transient_guests: GuestLists => transient_guests, transient_guests_mut;
        hashes: KnownHashes => hashes;
        timeline: Timeline => timeline, timeline_mut;
        /// Whether a link or a key was ever made, so that a despawn has more to do than remove a row.
        connected: bool;
        /// The entities of a cascade. The list is empty between calls, and keeps its memory for the
        /// next.
        doomed: Vec<Entity>;
        occasion: Occasion => occasion;
        staging: Staging => staging;
        journal: Journal;
    }
}

impl World {
    /// An empty world.
    pub fn new() -> Self {
        Self::around(Storage::default())
    }

    /// A world that holds nothing but `storage`, which has no entities.
    pub(crate) fn around(storage: Storage) -> Self {
        let [keys, transient_keys] =
            storage.entities.both().map(|ids| KeyStore::starting_at(ids.own_range().start));
        Self { keys, transient_keys, ..Self::with_default_fields(storage) }
    }

    /// How many entities are alive. The simulation's systems count no transient ones.
    #[inline]
    pub fn len(&self) -> usize {
        self.storage
            .visibility
            .realms()
            .iter()
            .map(|realm| self.storage.entities[*realm].len())
            .sum()
    }

    /// Whether no entity is alive.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Gives back the memory that tables and sparse sets do not need for their present rows,
    /// and what the world keeps of its last snapshot. It removes the empty tables if they are many.
    /// The state stays the same, and earlier snapshots can still be restored.
    pub fn shrink_to_fit(&mut self) {
        let now = self.guard().stamp();
        self.storage.relations.shrink_to_fit(now);
        self.keys.shrink_to_fit(now);
        self.transient_keys.shrink_to_fit(now);
        self.staging.shrink_to_fit();
        self.doomed = Vec::new();
        self.hashes = KnownHashes::default();
        self.timeline.forget();
        // This comes last, as a drop in it may panic when the tables have their new ids.
        self.storage.shrink_to_fit();
    }

    /// Hides or shows transient entities while `work` runs.
    #[inline]
    pub(crate) fn hiding_transients<T>(
        &mut self,
        hides: bool,
        work: impl FnOnce(&mut Self) -> T,
    ) -> T {
        struct Earlier<'w>(&'w mut World, bool);

        impl Drop for Earlier<'_> {
            #[inline]
            fn drop(&mut self) {
                self.0.storage.visibility.hide_transients(self.1);
            }
        }

        let was_hidden = self.storage.visibility.hide_transients(hides);
        let earlier = Earlier(self, was_hidden);
        work(earlier.0)
    }

    /// Marks this moment, so that [`Query::since`](crate::Query::since) can find later changes.
    pub fn tick(&self) -> Tick {
        self.storage.clock.end_tick()
    }
}

impl Default for World {
    fn default() -> Self {
        Self::new()
    }
}

impl fmt::Debug for World {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("World").field("entities", &self.len()).finish_non_exhaustive()
    }
}
