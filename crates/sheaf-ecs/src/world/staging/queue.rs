//! A queue of commands, with their values inline.

use std::alloc::Layout;
use std::sync::Arc;

use super::kind::{BundleKind, ClosureKind, Record, Staged};
use crate::base::entity::Entity;
use crate::base::error::Result;
use crate::base::memory::{Arena, FirstPanic};
use crate::model::recipe::Recipe;
use crate::model::state::Birthplace;
use crate::storage::bundle::{Bundle, EdgeKey};
use crate::world::World;

/// Each command owns the values at its offset, and they are `Send`. Whoever moves them out replaces
/// the command with `Done`, or pops them from its run, first.
#[derive(Default)]
pub(super) struct Queue {
    pub(super) commands: Vec<Command>,
    pub(super) arena: Arena,
}

pub(super) enum Command {
    Done,
    Spawn(SpawnRun),
    Insert {
        entity: Entity,
        kind: &'static BundleKind,
        offset: usize,
    },
    Remove {
        entity: Entity,
        kind: &'static EdgeKey,
    },
    Despawn {
        entity: Entity,
    },
    /// `copy` is reserved for this command alone, as the id of a spawn is.
    Clone {
        original: Entity,
        copy: Entity,
        state: Birthplace,
    },
    Call {
        kind: &'static ClosureKind,
        offset: usize,
        reach: Reach,
    },
}

/// What a closure may do to the world.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Reach {
    /// Only what an open transaction logs.
    Undoable,
    Unlimited,
}

/// Consecutive spawns that are alike. Their [`Record`]s lie evenly spaced.
pub(super) struct SpawnRun {
    pub(super) kind: &'static BundleKind,
    pub(super) recipe: Option<Arc<Recipe>>,
    pub(super) state: Birthplace,
    offset: usize,
    len: usize,
}

impl SpawnRun {
    pub(super) fn len(&self) -> usize {
        self.len
    }

    /// Gives up the first record, and returns its address.
    #[inline(always)]
    pub(super) fn pop(&mut self, arena: &Arena) -> *mut u8 {
        let record = arena.at(self.offset);
        self.len = self.len.checked_sub(1).expect("the run is empty");
        self.offset += self.kind.record_size;
        record
    }

    /// Where the id of each record is.
    pub(super) fn ids(&self, arena: &Arena) -> impl Iterator<Item = *mut Entity> + use<> {
        let (first, size) = (arena.at(self.offset), self.kind.record_size);
        (0..self.len).map(move |index| first.wrapping_add(index * size).cast())
    }

    /// The parent in each record, if the run is of children.
    pub(super) fn parents<'a>(&'a self, arena: &'a Arena) -> impl Iterator<Item = Entity> {
        let records = self.ids(arena).take(if self.kind.has_parent { self.len } else { 0 });
        // SAFETY: the bundle of such a record starts with an entity.
        records.map(|record| unsafe { record.byte_add(self.kind.bundle_offset).read() })
    }
}

impl Command {
    /// The entity of a command that edits one.
    pub(super) fn target(&self) -> Option<Entity> {
        match *self {
            Self::Insert { entity, .. }
            | Self::Remove { entity, .. }
            | Self::Despawn { entity } => Some(entity),
            _ => None,
        }
    }
}

impl Queue {
    #[inline(always)]
    pub(super) fn is_empty(&self) -> bool {
        self.commands.is_empty()
    }

    /// Stores `value`, for the command that is pushed or extended next.
    #[inline(always)]
    fn store<T: Send + 'static>(&mut self, value: T) -> usize {
        let offset = self.arena.push(Layout::new::<T>());
        // SAFETY: the place was just made for a `T`.
        unsafe { self.arena.at(offset).cast::<T>().write(value) };
        offset
    }

    /// Before the queue is applied, `entity` must be, or be replaced by, an id that is reserved
    /// for this spawn alone.
    #[inline(always)]
    pub(super) fn spawn<B: Staged>(
        &mut self,
        entity: Entity,
        bundle: B,
        recipe: Option<&Arc<Recipe>>,
        state: Birthplace,
    ) {
        let offset = self.store(Record { entity, bundle });
        // The last command's values are the last in the arena, so this record follows its run.
        if let Some(Command::Spawn(run)) = self.commands.last_mut()
            && std::ptr::eq(run.kind, B::KIND)
            && run.state == state
            && run.recipe.as_ref().map(Arc::as_ptr) == recipe.map(Arc::as_ptr)
            && run.offset + run.len * size_of::<Record<B>>() == offset
        {
            run.len += 1;
        } else {
            let run = SpawnRun { kind: B::KIND, recipe: recipe.cloned(), state, offset, len: 1 };
            self.commands.push(Command::Spawn(run));
        }
    }

    #[inline]
    pub(super) fn insert<B: Staged>(&mut self, entity: Entity, bundle: B) {
        let offset = self.store(bundle);
        self.commands.push(Command::Insert { entity, kind: B::KIND, offset });
    }

    #[inline]
    pub(super) fn remove<B: Bundle>(&mut self, entity: Entity) {
        self.commands.push(Command::Remove { entity, kind: EdgeKey::remove::<B>() });
    }

    #[inline]
    pub(super) fn despawn(&mut self, entity: Entity) {
        self.commands.push(Command::Despawn { entity });
    }

    #[inline]
    pub(super) fn call<F: FnOnce(&mut World) -> Result<()> + Send + 'static>(
        &mut self,
        reach: Reach,
        closure: F,
    ) {
        let offset = self.store(closure);
        self.commands.push(Command::Call { kind: ClosureKind::of::<F>(), offset, reach });
    }

    /// Moves the commands of `later` to the end of this queue.
    pub(super) fn append(&mut self, later: &mut Self) {
        if later.is_empty() {
            return;
        }
        let shift = self.arena.append(&later.arena);
        later.arena.reset();
        self.commands.extend(later.commands.drain(..).map(|mut command| {
            if let Command::Spawn(SpawnRun { offset, .. })
            | Command::Insert { offset, .. }
            | Command::Call { offset, .. } = &mut command
            {
                *offset += shift;
            }
            command
        }));
    }

    /// Replaces the id of each staged spawn and clone, in order.
    pub(super) fn map_spawned(&mut self, mut replace: impl FnMut(Entity) -> Entity) {
        for command in &mut self.commands {
            match command {
                Command::Spawn(run) => {
                    // SAFETY: each of the run's records starts with an entity.
                    run.ids(&self.arena).for_each(|id| unsafe { *id = replace(*id) });
                }
                Command::Clone { copy, .. } => *copy = replace(*copy),
                _ => {}
            }
        }
    }

    /// Drops the values of the command at `position`, which becomes `Done`.
    pub(super) fn discard(&mut self, position: usize) {
        let mut panic = FirstPanic::default();
        let (first, count, step, drop) = match &self.commands[position] {
            Command::Spawn(SpawnRun { kind, offset, len, .. }) => {
                (offset + kind.bundle_offset, *len, kind.record_size, kind.drop)
            }
            Command::Insert { kind, offset, .. } => (*offset, 1, 0, kind.drop),
            Command::Call { kind, offset, .. } => (*offset, 1, 0, kind.drop),
            _ => (0, 0, 0, None),
        };
        let command = std::mem::replace(&mut self.commands[position], Command::Done);
        if let Some(drop) = drop {
            for index in 0..count {
                // SAFETY: the command owned these values, and is gone.
                panic.catch(|| unsafe { drop(self.arena.at(first + index * step)) });
            }
        }
        std::mem::drop(command);
        panic.resume();
    }

    /// Drops every command, even if a `Drop` panics, and keeps the memory.
    pub(super) fn clear(&mut self) {
        let mut panic = FirstPanic::default();
        for position in 0..self.commands.len() {
            if !matches!(self.commands[position], Command::Done) {
                panic.catch(|| self.discard(position));
            }
        }
        self.commands.clear();
        self.arena.reset();
        panic.resume();
    }
}

impl Drop for Queue {
    fn drop(&mut self) {
        self.clear();
    }
}
