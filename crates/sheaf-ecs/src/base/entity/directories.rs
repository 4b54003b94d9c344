//! The directories of both realms, behind the calls that any entity needs.

use std::ops::Range;

use super::{Directory, Entity, Location, Realms, index_ranges};
use crate::base::error::{Error, Result};
use crate::base::memory::Stamp;

pub(crate) type Directories = Realms<Directory>;

impl Directories {
    /// The directories of a world whose indexes are `range`.
    pub(crate) fn for_range(range: Range<u32>) -> Self {
        let ranges = index_ranges(range);
        Self::new(|realm| Directory::for_range(ranges[realm].clone(), realm))
    }

    /// The directory that knows `entity`.
    #[inline(always)]
    pub(crate) fn of(&self, entity: Entity) -> &Directory {
        &self[entity.realm()]
    }

    #[inline(always)]
    pub(crate) fn of_mut(&mut self, entity: Entity) -> &mut Directory {
        &mut self[entity.realm()]
    }

    /// Most entities are found without asking for their realm. All else is one call, so that a
    /// lookup stays small enough for the closure around it to be inlined.
    #[inline(always)]
    pub(crate) fn find(&self, entity: Entity) -> Option<Location> {
        match self.simulated.find_in_array(entity) {
            Some(location) => Some(location),
            None => self.find_elsewhere(entity),
        }
    }

    // `inline` lets each caller's unit see that this writes nothing.
    #[cold]
    #[inline]
    fn find_elsewhere(&self, entity: Entity) -> Option<Location> {
        self.of(entity).find(entity)
    }

    #[inline(always)]
    pub(crate) fn locate(&self, entity: Entity) -> Result<Location> {
        match self.find(entity) {
            Some(location) => Ok(location),
            None => Err(Error::NoSuchEntity { entity }),
        }
    }

    #[inline(always)]
    pub(crate) fn relocate(&mut self, entity: Entity, location: Location, now: Stamp) {
        self.of_mut(entity).relocate(entity, location, now);
    }
}
