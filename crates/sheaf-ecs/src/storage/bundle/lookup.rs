//! Viewing one entity's components.

use std::any::TypeId;

use super::{At, Bundle, Cursor, MutRefs, Read, Refs, Shape, Taken, Write};
use crate::base::entity::{Entity, Location};
use crate::base::error::{Error, Result};
use crate::base::memory::{Now, Tick};
use crate::base::name::TypeName;
use crate::storage::{FrozenRow, Storage};

/// A row that has all of `B`, until the storage's structure changes.
pub(crate) struct Found<B: Bundle> {
    cursor: B::Cursor,
    at: At,
}

impl<B: Bundle> Found<B> {
    /// # Safety
    /// `entity` is at `location` in `storage`.
    #[inline(always)]
    pub(crate) unsafe fn at(storage: &Storage, entity: Entity, location: Location) -> Option<Self> {
        // SAFETY: `entity` is at `location` in `storage`.
        unsafe { Self::bound::<true>(storage, entity, location) }
    }

    /// As [`at`](Self::at); without `MEMBERS`, an archetype needs only its components.
    #[inline(always)]
    unsafe fn bound<const MEMBERS: bool>(
        storage: &Storage,
        entity: Entity,
        location: Location,
    ) -> Option<Self> {
        let mut cursor = B::Cursor::resolve(storage);
        let at = At::untimed(entity, location.row as usize);
        // SAFETY: the location is the entity's, and `select` follows a `bind` that passed.
        let matches = unsafe {
            let table = storage.table(location.table);
            precondition!(table.entities().get(at.row) == Some(&entity), "the entity is there");
            (if MEMBERS { cursor.bind(table) } else { cursor.bind_parts(table) })
                && (!B::Cursor::SPARSE || cursor.select::<false>(at.window(Tick::START), 1) != 0)
        };
        if matches { Some(Self { cursor, at }) } else { None }
    }

    #[inline(always)]
    pub(crate) fn new(storage: &Storage, entity: Entity) -> Result<Self> {
        if let Some(location) = storage.entities.find(entity)
            // SAFETY: the location was just looked up.
            && let Some(found) = unsafe { Self::at(storage, entity, location) }
        {
            return Ok(found);
        }
        Err(missing(storage, entity, B::SHAPE))
    }

    /// As [`new`](Self::new), and quicker if `B` is an archetype. The result cannot be taken.
    #[inline(always)]
    fn declared(storage: &Storage, entity: Entity) -> Result<Self> {
        if let Some(location) = storage.entities.find(entity) {
            // SAFETY: the location was just looked up, and the lanes are the table's for `B`.
            unsafe {
                let table = storage.table(location.table);
                if let Some(mut lanes) = table.lanes_of_archetype(TypeId::of::<B>()) {
                    let at = At::untimed(entity, location.row as usize);
                    return Ok(Self { cursor: B::Cursor::at_lanes(table, &mut lanes), at });
                }
            }
        }
        if const { !B::Cursor::SPARSE } {
            std::hint::cold_path();
        }
        Self::new(storage, entity)
    }

    /// As [`new`](Self::new), but an archetype needs only its components, and not membership.
    #[inline(always)]
    pub(crate) fn parts(storage: &Storage, entity: Entity) -> Result<Self> {
        // SAFETY: the location was just looked up.
        let find = |location| unsafe { Self::bound::<false>(storage, entity, location) };
        match storage.entities.find(entity).and_then(find) {
            Some(found) => Ok(found),
            None => Err(explain(storage, entity, B::SHAPE, false)),
        }
    }

    /// Refuses a bundle that cannot be written or taken, because it holds a component twice.
    #[inline(always)]
    pub(crate) fn check_distinct() -> Result<()> {
        let shape = const { &Shape::write(B::SHAPE) };
        if const { Shape::write(B::SHAPE).may_alias() } { shape.check_aliasing() } else { Ok(()) }
    }

    /// # Safety
    /// The structure is unchanged, and nothing writes these components of the row during `'w`.
    #[inline(always)]
    pub(crate) unsafe fn read<'w>(&self) -> Refs<'w, B> {
        // SAFETY: the cursor matches the row.
        unsafe { B::view::<Read>(&self.cursor, &self.at) }
    }

    /// # Safety
    /// The structure is unchanged, [`check_distinct`](Self::check_distinct) passed, and these
    /// components of the row are the caller's alone during `'w`.
    #[inline(always)]
    pub(crate) unsafe fn write<'w>(&self, now: Now) -> MutRefs<'w, B> {
        // SAFETY: the cursor matches the row.
        unsafe {
            self.cursor.stamp(self.at.row..self.at.row + 1, now);
            B::view::<Write>(&self.cursor, &At { now, ..self.at })
        }
    }

    /// # Safety
    /// As for [`write`](Self::write), and the caller next removes `B` without dropping `taken`.
    #[inline(always)]
    pub(crate) unsafe fn take(self, taken: &mut Taken) -> B {
        // SAFETY: the cursor matches the row.
        unsafe { B::take(&self.cursor, &self.at, taken) }
    }
}

/// A live entity that was looked up. It cannot move while the storage is borrowed.
#[derive(Clone, Copy)]
pub(crate) struct Located<'w> {
    storage: &'w Storage,
    entity: Entity,
    location: Location,
}

impl<'w> Located<'w> {
    #[inline(always)]
    pub(crate) fn new(storage: &'w Storage, entity: Entity) -> Result<Self> {
        Ok(Self { storage, entity, location: storage.entities.locate(entity)? })
    }

    #[inline(always)]
    pub(crate) fn entity(self) -> Entity {
        self.entity
    }

    #[inline(always)]
    pub(crate) fn find<B: Bundle>(self) -> Option<Found<B>> {
        // SAFETY: `new` looked the location up, and the storage has been borrowed since.
        unsafe { Found::at(self.storage, self.entity, self.location) }
    }

    #[inline(always)]
    pub(crate) fn view<B: Bundle>(self) -> Result<Refs<'w, B>> {
        match self.find::<B>() {
            // SAFETY: whoever writes through a shared storage keeps it from safe code meanwhile.
            Some(found) => Ok(unsafe { found.read() }),
            None => Err(missing(self.storage, self.entity, B::SHAPE)),
        }
    }
}

/// Why `entity` does not match `shape`.
#[inline(always)]
pub(crate) fn missing(storage: &Storage, entity: Entity, shape: &Shape) -> Error {
    explain(storage, entity, shape, true)
}

/// The variant is chosen inline. Were it the result of a call, the compiler could not tell it from
/// the `Ok` that shares its tag, and the caller's loop would reload everything after each lookup.
#[inline(always)]
fn explain(storage: &Storage, entity: Entity, shape: &Shape, members: bool) -> Error {
    mismatch(storage, entity, shape, members).into_error(entity)
}

enum Mismatch {
    Dead,
    Archetype(TypeName),
    Component(TypeName),
    Filter,
}

impl Mismatch {
    #[inline(always)]
    fn into_error(self, entity: Entity) -> Error {
        match self {
            Self::Dead => Error::NoSuchEntity { entity },
            Self::Archetype(archetype) => Error::NotAMember { entity, archetype },
            Self::Component(component) => Error::MissingComponent { entity, component },
            Self::Filter => Error::FilteredOut { entity },
        }
    }
}

#[cold]
#[inline(never)]
fn mismatch(storage: &Storage, entity: Entity, shape: &Shape, members: bool) -> Mismatch {
    let Some(location) = storage.entities.find(entity) else { return Mismatch::Dead };
    let has = |component| storage.has(entity, location, storage.components.index_of(component));
    first_lack(shape, members, &has)
}

/// If `members` are needed, a lack of membership is reported before a lack of components.
fn first_lack(shape: &Shape, members: bool, has: &dyn Fn(TypeId) -> bool) -> Mismatch {
    let mut archetype = None;
    let mut component = None;
    shape.each_needed(&mut |descriptor| {
        if !has(descriptor.type_id) {
            match descriptor.membership {
                None => _ = component.get_or_insert(descriptor.name()),
                Some(tag) if members && !tag.exact => _ = archetype.get_or_insert(tag.name()),
                Some(_) => {}
            }
        }
    });
    match (archetype, component) {
        (Some(archetype), _) => Mismatch::Archetype(archetype),
        (None, Some(component)) => Mismatch::Component(component),
        (None, None) => Mismatch::Filter,
    }
}

impl<'s> FrozenRow<'s> {
    pub(crate) fn view<B: Bundle>(&self) -> Result<Refs<'s, B>> {
        let (cursor, matches) = B::Cursor::frozen(self);
        let entity = self.entity;
        if !matches {
            return Err(first_lack(B::SHAPE, true, &|one| self.has(one)).into_error(entity));
        }
        // SAFETY: the cursor matches its row 0. The values are in pages, which nothing writes or
        // frees while their snapshot is borrowed.
        Ok(unsafe { B::view::<Read>(&cursor, &At::untimed(entity, 0)) })
    }
}

impl Storage {
    #[inline(always)]
    pub(crate) fn has_bundle<B: Bundle>(&self, entity: Entity) -> bool {
        // SAFETY: the location was just looked up.
        let find = |location| unsafe { Found::<B>::at(self, entity, location) };
        self.entities.find(entity).and_then(find).is_some()
    }

    #[inline(always)]
    pub(crate) fn view<B: Bundle>(&self, entity: Entity) -> Result<Refs<'_, B>> {
        // A row inside a `Result` would be copied several times by an unoptimised build.
        if let Some(location) = self.entities.find(entity)
            // SAFETY: the location was just looked up.
            && let Some(found) = &unsafe { Found::<B>::at(self, entity, location) }
        {
            // SAFETY: whoever writes through a shared storage keeps it from safe code meanwhile.
            return Ok(unsafe { found.read() });
        }
        Err(missing(self, entity, B::SHAPE))
    }

    #[inline(always)]
    pub(crate) fn view_mut<B: Bundle>(&mut self, entity: Entity) -> Result<MutRefs<'_, B>> {
        Found::<B>::check_distinct()?;
        let now = self.clock.now();
        if let Some(location) = self.entities.find(entity)
            // SAFETY: the location was just looked up.
            && let Some(found) = &unsafe { Found::<B>::at(self, entity, location) }
        {
            // SAFETY: the storage is borrowed mutably for as long as the view lives.
            return Ok(unsafe { found.write(now) });
        }
        Err(missing(self, entity, B::SHAPE))
    }

    /// As [`view`](Self::view), for an archetype.
    #[inline(always)]
    pub(crate) fn view_member<B: Bundle>(&self, entity: Entity) -> Result<Refs<'_, B>> {
        let found = Found::<B>::declared(self, entity)?;
        // SAFETY: whoever writes through a shared storage keeps it from safe code meanwhile.
        Ok(unsafe { found.read() })
    }

    /// As [`view_mut`](Self::view_mut), for an archetype.
    #[inline(always)]
    pub(crate) fn view_member_mut<B: Bundle>(&mut self, entity: Entity) -> Result<MutRefs<'_, B>> {
        Found::<B>::check_distinct()?;
        let now = self.clock.now();
        let found = Found::<B>::declared(self, entity)?;
        // SAFETY: the parts are distinct, and the storage is borrowed mutably while the view lives.
        Ok(unsafe { found.write(now) })
    }
}
