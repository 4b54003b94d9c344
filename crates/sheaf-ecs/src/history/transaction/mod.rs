//! Transactions: changes that are kept or undone as a whole.

mod verbs;

use std::fmt;
use std::ops::Deref;

use crate::base::error::Result;
use crate::world::{Guard, World};

/// Changes to a world that [`commit`](Self::commit) keeps and anything else undoes.
///
/// It derefs to the [`World`] for reading, and so sees its own writes. Undoing takes time in
/// proportion to what was touched, and also brings back the order of rows and links. The ids that
/// it spawned are used up. If it is leaked, the world's next change rolls it back first.
#[must_use = "dropping a transaction rolls it back"]
pub struct Transaction<'w> {
    world: &'w mut World,
    durable: Option<&'w mut dyn Durable>,
    finished: bool,
}

/// Where a commit must be written before it counts.
pub(crate) trait Durable: Send {
    /// Writes the state of `world`, all or nothing.
    fn write(&mut self, world: &mut World) -> Result<()>;
}

impl World {
    /// Begins a transaction. O(1).
    #[inline]
    pub fn transaction(&mut self) -> Transaction<'_> {
        Transaction::new(self, None)
    }
}

impl<'w> Transaction<'w> {
    #[inline]
    pub(crate) fn new(world: &'w mut World, durable: Option<&'w mut dyn Durable>) -> Self {
        world.begin_transaction();
        Self { world, durable, finished: false }
    }

    /// Keeps the changes.
    ///
    /// Observers run now, once for each change and in order, and see the world as it was then.
    /// Their commands are part of the transaction. If they panic or never stop, or if a store
    /// cannot write the result, the transaction is rolled back.
    ///
    /// A queued closure or a change of state cannot be undone. The first that an observer stages
    /// therefore waits, with every command after it, until the commit has succeeded.
    #[inline]
    pub fn commit(mut self) -> Result<()> {
        self.world.prepare_commit()?;
        if let Some(durable) = &mut self.durable {
            durable.write(self.world)?;
        }
        self.finished = true;
        self.world.complete_commit();
        Ok(())
    }

    /// Undoes the changes, as dropping does.
    pub fn rollback(self) {}

    /// Calls the world's own verbs, which log their changes while the transaction is open.
    #[inline]
    pub(super) fn enter<T>(&mut self, work: impl FnOnce(&mut World) -> T) -> T {
        self.world.within_transaction(work)
    }

    #[inline(always)]
    fn guard(&mut self) -> Guard<'_> {
        self.world.guard_in_transaction()
    }
}

impl Drop for Transaction<'_> {
    #[inline]
    fn drop(&mut self) {
        if !self.finished {
            self.world.roll_back();
        }
    }
}

impl Deref for Transaction<'_> {
    type Target = World;

    #[inline(always)]
    fn deref(&self) -> &World {
        self.world
    }
}

impl fmt::Debug for Transaction<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Transaction").finish_non_exhaustive()
    }
}
