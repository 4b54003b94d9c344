//! A store of one component that the worlds of an index share.

use std::fmt;
use std::sync::{Arc, PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};

use super::EntityIndex;
use super::segment::{Buffer, Segments, is_numeric};
use crate::base::entity::Entity;
use crate::base::error::{Error, Result};
use crate::query::{Filter, Query, Term};
use crate::storage::bundle::{Columns, ColumnsMut, MutRefs, Refs};
use crate::storage::component::{Abilities, Component, Descriptor};
use crate::storage::resource::Resource;
use crate::world::World;

/// Values of `C` by entity id, stored once for all the worlds of an [`EntityIndex`].
///
/// Clones are handles to the same store, and any thread can use one. The store is outside every
/// world's state: queries, observers, saves and snapshots do not see it, and a despawned entity's
/// value stays until it is removed or another entity takes its row.
pub struct SharedStore<C: Component> {
    index: EntityIndex,
    segments: Arc<RwLock<Segments<C>>>,
}

impl<C: Component> SharedStore<C> {
    /// A store that grows as needed.
    pub fn new(index: &EntityIndex) -> Self {
        Self { index: index.clone(), segments: Arc::new(RwLock::new(Segments::growing())) }
    }

    /// A store with `rows` rows for each of the index's first `worlds` worlds. Its memory is zeroed
    /// now and never moves, and its columns can be borrowed as slices.
    ///
    /// `C` must be `soa`, and its leaf fields numbers, `bool` or `Option<Entity>`.
    pub fn with_capacity(index: &EntityIndex, worlds: usize, rows: usize) -> Result<Self> {
        Self::fixed(index, worlds, rows, None)
    }

    /// As [`with_capacity`](Self::with_capacity), inside the caller's buffer, which needs
    /// [`buffer_size`](Self::buffer_size) bytes. It is dropped with the last handle.
    pub fn in_buffer(
        index: &EntityIndex,
        worlds: usize,
        rows: usize,
        buffer: impl AsMut<[u8]> + Send + Sync + 'static,
    ) -> Result<Self> {
        Self::fixed(index, worlds, rows, Some(Box::new(buffer)))
    }

    /// How many bytes such a store takes, with room to align it; `usize::MAX` if more than that.
    pub fn buffer_size(worlds: usize, rows: usize) -> usize {
        Segments::<C>::buffer_size(worlds, rows).unwrap_or(usize::MAX)
    }

    fn fixed(
        index: &EntityIndex,
        worlds: usize,
        rows: usize,
        buffer: Option<Box<Buffer>>,
    ) -> Result<Self> {
        if !is_numeric::<C>() {
            return Err(Error::NotNumeric { component: Descriptor::of::<C>().name() });
        }
        let segments = Segments::fixed(worlds.min(index.limit() as usize), rows, buffer);
        let segments = segments.ok_or(Error::NoRoom { bytes: Self::buffer_size(worlds, rows) })?;
        Ok(Self { index: index.clone(), segments: Arc::new(RwLock::new(segments)) })
    }

    /// Borrows the values to read them on behalf of `world`, which must be on the store's index.
    /// It waits for any writer.
    pub fn read(&self, world: &World) -> Result<SharedRead<'_, C>> {
        let world = self.index.number_of(world)?;
        let segments = self.segments.read().unwrap_or_else(PoisonError::into_inner);
        Ok(SharedRead { index: &self.index, world, segments })
    }

    /// As [`read`](Self::read), to write them. It waits for every other borrow, so a thread that
    /// holds one must not call this.
    pub fn write(&self, world: &World) -> Result<SharedWrite<'_, C>> {
        let world = self.index.number_of(world)?;
        let segments = self.segments.write().unwrap_or_else(PoisonError::into_inner);
        Ok(SharedWrite { index: &self.index, world, segments })
    }
}

impl<C: Component> Clone for SharedStore<C> {
    fn clone(&self) -> Self {
        Self { index: self.index.clone(), segments: self.segments.clone() }
    }
}

impl<C: Component> fmt::Debug for SharedStore<C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "SharedStore<{}>", Descriptor::of::<C>().name())
    }
}

/// A handle can be kept in a world, outside its state.
impl<C: Component> Resource for SharedStore<C> {
    const ABILITIES: Abilities<Self> = Abilities { transient: true, ..Abilities::NONE };
}

/// A [`SharedStore`], borrowed for reading. As a system parameter, it borrows the world's resource
/// `SharedStore<C>`.
pub struct SharedRead<'s, C: Component> {
    index: &'s EntityIndex,
    world: usize,
    segments: RwLockReadGuard<'s, Segments<C>>,
}

/// A [`SharedStore`], borrowed for writing. It is a system parameter, as [`SharedRead`] is.
pub struct SharedWrite<'s, C: Component> {
    index: &'s EntityIndex,
    world: usize,
    segments: RwLockWriteGuard<'s, Segments<C>>,
}

macro_rules! readers {
    ($($guard:ident),*) => {$(
        impl<C: Component> $guard<'_, C> {
            /// The value of an entity of any of the worlds. O(1).
            pub fn get(&self, entity: impl Into<Entity>) -> Result<Refs<'_, C>> {
                let entity = entity.into();
                self.segments.get(entity, self.segments.locate(entity, self.index.origin(entity))).ok_or_else(|| missing::<C>(entity))
            }

            /// Pairs the terms of each of the query's entities with its value here, in query order.
            /// Entities that have no value are skipped. O(the query's entities).
            pub fn join<'w, Q: Term, F: Filter>(
                &self,
                query: Query<'w, Q, F>,
            ) -> impl Iterator<Item = (Q::Item<'w>, Refs<'_, C>)> {
                let value = |entity| {
                    self.segments.get(entity, self.segments.locate(entity, self.index.origin(entity)))
                };
                let items = query.into_items_where(&|entity| value(entity).is_some());
                items.filter_map(move |(entity, item)| Some((item, value(entity)?)))
            }

            /// The entity that has each row of [`columns`](Self::columns), if any.
            pub fn owners(&self) -> &[Option<Entity>] {
                self.segments.capacity().map_or(&[], |_| self.segments.owners(self.world))
            }

            /// A slice per field, over the rows of the entities that this world spawned. Rows that
            /// were never written are zero. Fails unless the store has a fixed capacity.
            pub fn columns(&self) -> Result<Columns<'_, C>> {
                self.segments.slices(self.world).ok_or(Error::NoColumns)
            }
        }

        impl<C: Component> fmt::Debug for $guard<'_, C> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.debug_struct(stringify!($guard)).field("world", &self.world).finish_non_exhaustive()
            }
        }
    )*};
}

readers!(SharedRead, SharedWrite);

impl<C: Component> SharedWrite<'_, C> {
    /// As [`get`](Self::get), mutably.
    pub fn get_mut(&mut self, entity: impl Into<Entity>) -> Result<MutRefs<'_, C>> {
        let entity = entity.into();
        let at = self.segments.locate(entity, self.index.origin(entity));
        self.segments.get_mut(entity, at).ok_or_else(|| missing::<C>(entity))
    }

    /// As [`join`](Self::join), and lends the values mutably.
    pub fn join_mut<'w, Q: Term, F: Filter>(
        &mut self,
        query: Query<'w, Q, F>,
    ) -> impl Iterator<Item = (Q::Item<'w>, MutRefs<'_, C>)> {
        self.segments.join_mut(query, self.index)
    }

    /// Stores the value of an entity of any of the worlds.
    ///
    /// Fails if its row is past a fixed capacity, or if a later entity has taken the row.
    pub fn insert(&mut self, entity: impl Into<Entity>, value: C) -> Result<()> {
        let entity = entity.into();
        let origin = self.index.origin(entity);
        let at @ (world, row) = self.segments.locate(entity, origin);
        let owner = self.segments.owners(world).get(row).copied().flatten();
        if !self.index.has_world(origin.0)
            || owner.is_some_and(|owner| owner.generation() > entity.generation())
        {
            return Err(Error::NoSuchEntity { entity });
        }
        let (worlds, rows) = self.segments.capacity().unwrap_or_default();
        let replaced = self.segments.insert(entity, at, value);
        replaced.map(drop).map_err(|_| Error::PastCapacity { entity, worlds, rows })
    }

    /// Takes an entity's value out. In a fixed store its row becomes zero.
    pub fn remove(&mut self, entity: impl Into<Entity>) -> Option<C> {
        let entity = entity.into();
        let at = self.segments.locate(entity, self.index.origin(entity));
        self.segments.remove(entity, at)
    }

    /// As [`columns`](Self::columns), mutably. The slices can be split among threads.
    pub fn columns_mut(&mut self) -> Result<ColumnsMut<'_, C>> {
        self.segments.slices_mut(self.world).ok_or(Error::NoColumns)
    }
}

fn missing<C: Component>(entity: Entity) -> Error {
    Error::MissingComponent { entity, component: Descriptor::of::<C>().name() }
}
