//! Staging the spawn of a child, which is linked before its observers run.

use super::kind::{BundleKind, Record, Staged, kind};
use super::queue::SpawnRun;
use super::{CommandKind, Commands};
use crate::base::entity::Entity;
use crate::base::memory::Arena;
use crate::storage::Storage;
use crate::storage::bundle::{Bundle, Parts, Typed};
use crate::world::World;

impl Commands<'_> {
    /// Stages [`World::spawn_child`]. The id can be used as that of any staged
    /// [`spawn`](Self::spawn). If `parent` is dead by the barrier, its report lists that, and the
    /// id never comes alive.
    #[inline]
    pub fn spawn_child<B: Bundle>(&mut self, parent: impl Into<Entity>, bundle: B) -> Entity {
        self.stage_spawn(Child { parent: parent.into(), bundle }, None)
    }
}

#[repr(C)]
pub(super) struct Child<B> {
    pub(super) parent: Entity,
    pub(super) bundle: B,
}

// SAFETY: every function is for `Child<B>`, which starts with the parent.
unsafe impl<B: Bundle> Staged for Child<B> {
    const KIND: &'static BundleKind =
        &BundleKind { has_parent: true, spawn: Some(spawn::<B>), ..kind::<Self>(collect::<B>) };
}

unsafe fn collect<B: Bundle>(child: *mut u8, parts: &mut Parts, storage: &mut Storage, _: bool) {
    // SAFETY: the caller gives up the `Child<B>` there.
    parts.add(storage, unsafe { child.cast::<Child<B>>().read() }.bundle, true);
}

/// The run has at least `count` records of `Child<B>`, with ids that `world` reserved.
unsafe fn spawn<B: Bundle>(world: &mut World, arena: &Arena, run: &mut SpawnRun, count: usize) {
    for _ in 0..count {
        // SAFETY: the record leaves the run before it is read, so nothing else drops it.
        let Record { entity, bundle: Child { parent, bundle } } =
            unsafe { run.pop(arena).cast::<Record<Child<B>>>().read() };
        if world.admit_child(entity, parent) {
            let edge = world.edges.spawn(&mut world.storage, &bundle, run.state.tag);
            // SAFETY: the edge was planned for this bundle, and the id is reserved for it.
            unsafe { world.place(edge, linked(entity, Some(parent)), Typed(bundle)) };
        }
    }
}

impl World {
    /// Whether `parent` is alive. If not, this reports it and uses up the reserved id `child`.
    #[inline]
    pub(super) fn admit_child(&mut self, child: Entity, parent: Entity) -> bool {
        let Err(error) = self.locate(parent) else {
            self.connected = true;
            return true;
        };
        self.storage.entities.release(child, self.storage.clock.now().stamp);
        self.staging.report.push(CommandKind::Other, error);
        false
    }
}

/// Gives the id, once it has linked it to any parent.
#[inline]
pub(super) fn linked(child: Entity, parent: Option<Entity>) -> impl FnOnce(&mut Storage) -> Entity {
    move |storage| {
        if let Some(parent) = parent {
            storage.link_new_child(child, parent);
        }
        child
    }
}
