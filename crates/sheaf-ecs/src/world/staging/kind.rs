//! What a queue needs to know about the type of a value that it holds.

use std::any::TypeId;

use super::queue::SpawnRun;
use crate::base::entity::{Entity, Location};
use crate::base::error::Result;
use crate::base::memory::{Arena, DropFn, drop_fn};
use crate::storage::Storage;
use crate::storage::bundle::{Bundle, DynamicBundle, Parts, Typed};
use crate::world::{ROUND_ROWS, World};

/// A shorter run is not worth setting up the columns for.
const BULK_FROM: usize = 8;

/// One staged spawn. The entity is at the start, whatever `B` is.
#[repr(C)]
pub(super) struct Record<B> {
    pub(super) entity: Entity,
    pub(super) bundle: B,
}

/// The functions for one type of bundle. Each that takes a bundle's address moves it out first.
#[allow(clippy::type_complexity)]
pub(super) struct BundleKind {
    /// Never read: it keeps two types from sharing the address of one kind.
    pub(super) _type: TypeId,
    pub(super) record_size: usize,
    /// Where the bundle lies in a [`Record`].
    pub(super) bundle_offset: usize,
    pub(super) drop: Option<DropFn>,
    /// Adds the bundle to the current step, with its hidden tags if the flag is set.
    pub(super) collect: unsafe fn(*mut u8, &mut Parts, &mut Storage, bool),
    /// Whether it stands for a removal, and is reported as one.
    pub(super) removes: bool,
    /// Whether it starts with the entity that a spawn of it is the child of.
    pub(super) has_parent: bool,
    /// These two copy bundles from the queue straight into their columns. Without them, a bundle
    /// goes through `collect`. This one spawns so many records from the front of the run.
    pub(super) spawn: Option<unsafe fn(&mut World, &Arena, &mut SpawnRun, usize)>,
    pub(super) insert: Option<unsafe fn(&mut World, (Entity, Location), *mut u8)>,
}

/// A value that a queue can spawn or insert.
///
/// # Safety
/// `KIND` describes `Self`.
pub(super) unsafe trait Staged: Send + Sized + 'static {
    const KIND: &'static BundleKind;
}

pub(super) const fn kind<B: 'static>(
    collect: unsafe fn(*mut u8, &mut Parts, &mut Storage, bool),
) -> BundleKind {
    BundleKind {
        _type: TypeId::of::<B>(),
        record_size: size_of::<Record<B>>(),
        bundle_offset: std::mem::offset_of!(Record<B>, bundle),
        drop: drop_fn::<B>(),
        collect,
        removes: false,
        has_parent: false,
        spawn: None,
        insert: None,
    }
}

// SAFETY: every function is for `Typed<B>`.
unsafe impl<B: Bundle> Staged for Typed<B> {
    const KIND: &'static BundleKind = &BundleKind {
        spawn: Some(spawn::<B>),
        insert: Some(insert::<B>),
        ..kind::<Self>(collect::<B>)
    };
}

// SAFETY: the function is for `DynamicBundle`.
unsafe impl Staged for DynamicBundle {
    const KIND: &'static BundleKind = &kind::<Self>(collect_dynamic);
}

unsafe fn collect<B: Bundle>(
    bundle: *mut u8,
    parts: &mut Parts,
    storage: &mut Storage,
    spawning: bool,
) {
    // SAFETY: the caller gives up the `Typed<B>` there.
    parts.add(storage, unsafe { bundle.cast::<Typed<B>>().read() }.0, spawning);
}

unsafe fn collect_dynamic(
    bundle: *mut u8,
    parts: &mut Parts,
    storage: &mut Storage,
    spawning: bool,
) {
    // SAFETY: the caller gives up the `DynamicBundle` there.
    unsafe { bundle.cast::<DynamicBundle>().read() }.move_to(parts, storage, spawning);
}

/// The run has at least `count > 0` records of `Typed<B>`, with ids that `world` reserved.
unsafe fn spawn<B: Bundle>(world: &mut World, arena: &Arena, run: &mut SpawnRun, count: usize) {
    // SAFETY: each record leaves the run before it is read, so nothing else drops it.
    let pop = |run: &mut SpawnRun| unsafe { run.pop(arena).cast::<Record<Typed<B>>>().read() };
    let Record { entity, bundle } = pop(run);
    let mut edge = world.spawn_edge(&bundle.0, run.recipe.as_deref(), run.state.tag);
    if count > 1 {
        world.make_room(edge, count);
    }
    // SAFETY: each edge is planned for its bundle, or for one with the same parts.
    unsafe {
        world.place(edge, |_| entity, bundle);
        if count > BULK_FROM && world.supplies_in_bulk::<B>(edge) {
            for first in (1..count).step_by(ROUND_ROWS) {
                let rows = ROUND_ROWS.min(count - first);
                let records = (0..rows).map(|_| pop(run));
                world.place_supplied(
                    edge,
                    rows,
                    records.map(|record| (Some(record.entity), record.bundle.0)),
                );
            }
            return;
        }
        for _ in 1..count {
            let Record { entity, bundle } = pop(run);
            if B::SHAPE.options() != 0 {
                edge = world.spawn_edge(&bundle.0, run.recipe.as_deref(), run.state.tag);
            }
            world.place(edge, |_| entity, bundle);
        }
    }
}

/// The entity is at the location, and the caller gives up the `Typed<B>`.
unsafe fn insert<B: Bundle>(world: &mut World, at: (Entity, Location), bundle: *mut u8) {
    // SAFETY: the caller's promise, and the edge is planned for this bundle and table.
    unsafe {
        let bundle = bundle.cast::<Typed<B>>().read();
        let edge = world.edges.insert(&mut world.storage, &bundle.0, at.1.table);
        world.edit(edge, at, bundle, &[]);
    }
}

/// The functions for one type of closure.
pub(super) struct ClosureKind {
    pub(super) call: unsafe fn(*mut u8, &mut World) -> Result<()>,
    pub(super) drop: Option<DropFn>,
}

impl ClosureKind {
    pub(super) const fn of<F: FnOnce(&mut World) -> Result<()>>() -> &'static Self {
        unsafe fn call<F: FnOnce(&mut World) -> Result<()>>(
            closure: *mut u8,
            world: &mut World,
        ) -> Result<()> {
            // SAFETY: the caller gives up the `F` there.
            let closure = unsafe { closure.cast::<F>().read() };
            closure(world)
        }
        const { &Self { call: call::<F>, drop: drop_fn::<F>() } }
    }
}
