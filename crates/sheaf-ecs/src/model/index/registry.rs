//! The indexes of a world, of whatever kind.

use std::any::{Any, TypeId};

use hashbrown::HashMap;

/// A type that only this index has, and a number that tells apart those of run-time components.
pub(crate) type IndexId = (TypeId, u64);

/// A world's indexes. They are derived from its state, and no part of it.
#[derive(Default)]
pub(crate) struct Indexes {
    all: HashMap<IndexId, Box<dyn AnyIndex>>,
    /// Changes whenever an index comes or goes.
    revision: u64,
}

pub(crate) trait AnyIndex: Any + Send + Sync {
    /// An index with the same definition that has seen nothing yet.
    fn blank(&self) -> Box<dyn AnyIndex>;
}

impl Indexes {
    #[inline]
    pub(crate) fn revision(&self) -> u64 {
        self.revision
    }

    /// Adds an empty index for each of another world's that this one lacks.
    pub(crate) fn inherit(&mut self, theirs: &Self) {
        for (id, index) in &theirs.all {
            self.add(*id, index.blank());
        }
    }

    /// Returns false, and keeps the old index, if the id is in use.
    pub(crate) fn add(&mut self, id: IndexId, index: Box<dyn AnyIndex>) -> bool {
        self.revision += 1;
        self.all.try_insert(id, index).is_ok()
    }

    /// Returns whether there was such an index.
    pub(crate) fn remove(&mut self, id: IndexId) -> bool {
        self.revision += 1;
        self.all.remove(&id).is_some()
    }

    #[inline]
    pub(crate) fn get<I: AnyIndex>(&self, id: IndexId) -> Option<&I> {
        <dyn Any>::downcast_ref(&**self.all.get(&id)?)
    }
}
