//! A spatial index or a grid as a world keeps it, and lending it for searches or for moves.

use std::any::{Any, TypeId};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::detached::Detached;
use super::follower::{Follower, Sources};
use super::source::{Key, Source};
use super::structure::{HIDDEN, NOWHERE, Structure};
use crate::base::entity::Entity;
use crate::base::error::{Error, Result};
use crate::model::index::{AnyIndex, IndexId};
use crate::query::{Query, With};
use crate::storage::Storage;
use crate::storage::bundle::Refs;
use crate::storage::component::{Component, Descriptor, Disabled, stable_hash};
use crate::world::World;

pub(super) struct Index<S: Structure> {
    sources: Sources<S::Place>,
    blank: S,
    /// Taken out during a refresh and while entities are moved, so that a panic or a leak leaves an
    /// index that starts afresh. The second is for those who see transient entities, while there
    /// are any.
    contents: Mutex<[Option<Contents<S>>; 2]>,
}

struct Contents<S: Structure> {
    follower: Follower<S::Place>,
    /// Shared with the views that are in use.
    structure: Arc<S>,
}

impl<S: Structure> AnyIndex for Arc<Index<S>> {
    fn blank(&self) -> Box<dyn AnyIndex> {
        let Sources { position, radius } = &self.sources;
        let sources = Sources { position: position.clone(), radius: radius.clone() };
        Box::new(Index::new(sources, self.blank.blank()))
    }
}

/// What an index is known by: the type of its view, and for one by fields its component's name.
#[derive(Clone, Copy)]
pub(super) struct IndexName<'a> {
    pub(super) view: TypeId,
    pub(super) component: Option<&'a str>,
    /// Words for an error, given the name of the component.
    pub(super) describe: fn(Option<&str>) -> String,
}

impl IndexName<'_> {
    #[inline]
    pub(super) fn id(self) -> IndexId {
        (self.view, self.component.map_or(0, stable_hash))
    }

    pub(super) fn add<S: Structure>(
        self,
        world: &mut World,
        sources: Sources<S::Place>,
        blank: S,
    ) -> Result<()> {
        if world.guard().indexes_mut().add(self.id(), Box::new(Index::new(sources, blank))) {
            return Ok(());
        }
        Err(Error::SpatialIndexExists { index: (self.describe)(self.component).into() })
    }

    #[inline]
    pub(super) fn find<S: Structure>(self, world: &World) -> Result<&Arc<Index<S>>> {
        let missing =
            || Error::MissingSpatialIndex { index: (self.describe)(self.component).into() };
        world.indexes().get(self.id()).ok_or_else(missing)
    }
}

impl<S: Structure> Index<S> {
    fn new(sources: Sources<S::Place>, blank: S) -> Arc<Self> {
        Arc::new(Self { sources, blank, contents: Mutex::default() })
    }

    fn lock(&self) -> MutexGuard<'_, [Option<Contents<S>>; 2]> {
        self.contents.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn refreshed(&self, kept: &mut Option<Contents<S>>, storage: &Storage) -> Contents<S> {
        let mut contents = kept.take().unwrap_or_else(|| Contents {
            follower: Follower::default(),
            structure: Arc::new(self.blank.blank()),
        });
        contents.follower.refresh(storage, &self.sources, &mut contents.structure);
        contents
    }

    /// Refreshes the index and lends it. Nothing may be writing its components.
    pub(super) fn view<'w>(&'w self, storage: &Storage) -> View<'w, S> {
        let audience = usize::from(storage.shows_transients());
        let kept = &mut self.lock()[audience];
        let contents = self.refreshed(kept, storage);
        View { structure: kept.insert(contents).structure.clone(), index: self, audience }
    }
}

/// An index that is up to date for as long as its components are borrowed.
pub(super) struct View<'w, S: Structure> {
    pub(super) structure: Arc<S>,
    index: &'w Index<S>,
    /// Which of the index's contents it shows.
    audience: usize,
}

impl<S: Structure> View<'_, S> {
    pub(super) fn detach(&self) -> Detached<S> {
        let both = self.index.lock();
        let contents = both[self.audience].as_ref().expect("nothing changes while a view is held");
        Detached::new(contents.follower.all_rows(), S::clone(&self.structure))
    }
}

/// Holds the borrow until the view is gone. A view that lingered past a write would make the next
/// refresh copy the whole index.
impl<S: Structure> Drop for View<'_, S> {
    fn drop(&mut self) {}
}

/// The right to write `C` in every row, disabled or not.
pub(crate) type Writer<'w, C> = Query<'w, &'static mut C, ((), With<Option<Disabled>>)>;

/// An index together with the right to write its component, so that both change at once.
pub(super) struct Mover<'w, C: Component, S: Structure> {
    values: Writer<'w, C>,
    pub(super) structure: S,
    follower: Follower<S::Place>,
    /// The functions of the position and of the radius, if they take a `C`.
    keys: [Option<Key<C, S::Place>>; 2],
    /// The table and the row of each entity that is hidden.
    hidden: Vec<(usize, usize)>,
    index: Arc<Index<S>>,
    audience: usize,
}

impl<'w, C: Component, S: Structure> Mover<'w, C, S> {
    /// The query took its stamp before the refresh here ends that period. So this index does not
    /// read the moves again, while every other reader of the stamps still finds them.
    pub(super) fn new(index: Arc<Index<S>>, values: Writer<'w, C>) -> Self {
        let audience = usize::from(values.storage().shows_transients());
        let contents = index.refreshed(&mut index.lock()[audience], values.storage());
        let key_of = |source: &Arc<dyn Source<_>>| <dyn Any>::downcast_ref(source.key()).cloned();
        Self {
            values,
            structure: Arc::unwrap_or_clone(contents.structure),
            follower: contents.follower,
            keys: [key_of(&index.sources.position), index.sources.radius.as_ref().and_then(key_of)],
            hidden: Vec::new(),
            index,
            audience,
        }
    }

    #[inline(always)]
    pub(super) fn get(&self, entity: Entity) -> Result<Refs<'_, C>> {
        self.values.get(entity)
    }

    /// The follower's table and row of an entity that is in the index.
    #[inline(always)]
    fn locate(&self, entity: Entity) -> Option<(usize, usize)> {
        let storage = self.values.storage();
        let location = storage.entities.find(entity)?;
        let (table, row) = if const { Descriptor::of::<C>().is_sparse() } {
            let component = storage.components.index_of(TypeId::of::<C>());
            (entity.realm() as usize, storage.sparse.get(component, entity.realm())?.row(entity)?)
        } else {
            (location.table.index(), location.row as usize)
        };
        (row < self.follower.tables.get(table)?.slots.len()).then_some((table, row))
    }

    #[inline(always)]
    pub(super) fn set(&mut self, entity: Entity, value: C) -> Result<()> {
        let located = self.locate(entity);
        let mut stored = self.values.get_mut(entity)?;
        let (table, row) = located.expect("every entity with the component has a row");
        let rows = &mut self.follower.tables[table];
        let mut place = rows.places[row];
        self.keys.iter().flatten().for_each(|key| key(&value, &mut place));
        // The old value is dropped last, in case that panics.
        let _old = std::mem::replace(&mut *stored, value);
        rows.place(row, place, &mut self.structure);
        if self.structure.is_worn() {
            self.follower.rebuild(&mut self.structure);
        }
        Ok(())
    }

    #[inline]
    pub(super) fn contains(&self, entity: Entity) -> bool {
        self.locate(entity)
            .is_some_and(|(table, row)| self.follower.tables[table].slots[row] != HIDDEN)
    }

    #[inline]
    pub(super) fn hide(&mut self, entity: Entity) -> bool {
        let Some((table, row)) = self.locate(entity).filter(|_| self.contains(entity)) else {
            return false;
        };
        self.follower.tables[table].vacate(row, HIDDEN, &mut self.structure);
        self.hidden.push((table, row));
        true
    }
}

/// Gives the index back, with every entity in it again.
impl<C: Component, S: Structure> Drop for Mover<'_, C, S> {
    fn drop(&mut self) {
        for &(table, row) in &self.hidden {
            let rows = &mut self.follower.tables[table];
            rows.slots[row] = NOWHERE;
            rows.place(row, rows.places[row], &mut self.structure);
            if self.structure.is_worn() {
                self.follower.rebuild(&mut self.structure);
            }
        }
        let structure = Arc::new(std::mem::replace(&mut self.structure, self.index.blank.blank()));
        let follower = std::mem::take(&mut self.follower);
        self.index.lock()[self.audience] = Some(Contents { follower, structure });
    }
}

/// Implements the methods that every view for moving has.
macro_rules! moving_methods {
    () => {
        /// Reads an entity's component. O(1).
        #[inline(always)]
        pub fn get(&self, entity: impl Into<Entity>) -> Result<Refs<'_, C>> {
            self.mover.get(entity.into())
        }

        /// Overwrites an entity's component, as a write through `&mut` does. The next search finds
        /// it at its new place. Amortised O(1).
        #[inline(always)]
        pub fn set(&mut self, entity: impl Into<Entity>, value: C) -> Result<()> {
            self.mover.set(entity.into(), value)
        }

        /// Leaves an entity out of searches until this view is dropped, as befits one whose despawn
        /// is staged. Returns whether the view [contained](Self::contains) it. O(1).
        #[inline]
        pub fn hide(&mut self, entity: impl Into<Entity>) -> bool {
            self.mover.hide(entity.into())
        }

        /// Whether the entity has the component and is not [hidden](Self::hide). O(1).
        #[inline]
        pub fn contains(&self, entity: impl Into<Entity>) -> bool {
            self.mover.contains(entity.into())
        }
    };
}

pub(super) use moving_methods;
