//! Snapshots: immutable copies of a world that share what did not change.

mod capture;
mod image;
mod program;
mod restore;
mod ring;
mod sync_test;
mod timeline;

use std::fmt;
use std::sync::Arc;

pub use ring::SnapshotRing;
pub use sync_test::SyncTest;
pub(crate) use timeline::Timeline;

use self::image::Frozen;
use crate::base::entity::Entity;
use crate::base::error::{Error, Result};
use crate::base::memory::unshared;
use crate::query::{Query, ReadOnly};
use crate::storage::bundle::{Bundle, Refs};
use crate::storage::{FrozenRow, Storage};
use crate::world::World;
use crate::world::parts::StateImage;

/// The whole state of a world at one moment, from [`World::snapshot`].
///
/// Clones are handles to the same copy, and any thread can read one while the world runs on.
///
/// ```
/// # use sheaf_ecs::prelude::*;
/// #[derive(Component, Clone, Copy)]
/// struct Hull(u32);
///
/// let mut world = World::new();
/// let ship = world.spawn(Hull(30));
/// let before = world.snapshot()?;
/// world.despawn(ship)?;
/// assert_eq!(before.get::<Hull>(ship)?.0, 30);
///
/// world.restore(&before)?;
/// assert!(world.contains(ship));
/// # Ok::<(), sheaf_ecs::Error>(())
/// ```
#[derive(Clone)]
pub struct Snapshot(Option<Arc<Frozen>>);

impl Snapshot {
    fn frozen(&self) -> &Frozen {
        self.0.as_deref().expect("only dropping a snapshot empties it")
    }

    fn state(&self) -> &StateImage {
        &self.frozen().image.state
    }

    /// How many entities were alive. O(1).
    pub fn len(&self) -> usize {
        self.state().storage.directory.alive
    }

    /// Whether no entity was alive.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The world as it was, for reading anything: resources, relations, a checksum, a save.
    ///
    /// The first call on a snapshot or any of its clones copies the whole state, on the calling
    /// thread. To read every frame, [`fork`](Self::fork) once and restore each snapshot into the
    /// fork, which copies only what differs.
    pub fn world(&self) -> &World {
        self.frozen().view.get_or_init(|| {
            let mut view = self.fork();
            // Its baseline is this snapshot, which would then never be dropped.
            view.guard().timeline_mut().forget();
            Box::new(view)
        })
    }

    /// As [`World::get`]. It reads the values where they are, and copies nothing else.
    pub fn get<B: Bundle>(&self, entity: impl Into<Entity>) -> Result<Refs<'_, B>> {
        self.row(entity.into())?.view::<B>()
    }

    fn row(&self, entity: Entity) -> Result<FrozenRow<'_>> {
        let image = &self.frozen().image;
        FrozenRow::find(
            (&image.state.storage, &image.state.arrays),
            &image.origin().numbering,
            entity,
        )
        .ok_or(Error::NoSuchEntity { entity })
    }

    /// As [`World::query`], on [`world`](Self::world), so the first call copies the whole state.
    pub fn query<Q: ReadOnly>(&self) -> Query<'_, Q> {
        self.world().query()
    }

    /// A new world in this state, which can exchange snapshots with the original. O(the state).
    ///
    /// It shares what the original had defined when the snapshot was taken: states, named bundles,
    /// prefabs, value indexes and observers. It lacks the original's transient values, and is on no
    /// shared entity index.
    ///
    /// It also lacks each observer whose closure owns something, such as a channel or an `Arc`. Once
    /// one of those would have run, the fork's next barrier fails and names it.
    pub fn fork(&self) -> World {
        self.fork_with(|_| Ok(())).expect("a new fork is related, and has no commands")
    }

    /// As [`fork`](Self::fork), and first lets `set_up` make definitions in the empty world. They take
    /// the place of the original's of the same name or type. If it adds any observer, the fork shares none.
    ///
    /// Fails if `set_up` does, or leaves commands unapplied.
    pub fn fork_with(&self, set_up: impl FnOnce(&mut World) -> Result<()>) -> Result<World> {
        let image = &self.frozen().image;
        let storage = Storage::numbered(&image.origin().numbering, &image.state.storage);
        let mut world = World::around(storage);
        *world.guard().timeline_mut() = Timeline::related_to(image.origin());
        world.set_event_limit(image.state.parts.systems.logs.limit());
        set_up(&mut world)?;
        image.origin().program.share_with(&mut world);
        world.restore(self)?;
        Ok(world)
    }
}

/// The last handle gives the memory back to the world that took the snapshot.
impl Drop for Snapshot {
    #[inline]
    fn drop(&mut self) {
        if let Some(mut frozen) = self.0.take()
            && let Some(buffer_slot) =
                unshared(&mut frozen).and_then(|frozen| frozen.buffer_slot.upgrade())
        {
            buffer_slot.recycle(frozen);
        }
    }
}

impl fmt::Debug for Snapshot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Snapshot").field("entities", &self.len()).finish_non_exhaustive()
    }
}
