//! Resources: the values that a world has only one of.

#![allow(unsafe_code)]

mod history;
mod kind;
mod saved;

use std::any::{Any, TypeId, type_name};
use std::fmt;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

pub(crate) use kind::ResourceType;
#[cfg(feature = "save")]
pub(crate) use saved::{LoadedResources, SeenResources};

use crate::base::error::{Error, Result, TypeKind};
use crate::base::memory::{Element, LendingCell, Now, Stamp, Tick, TypeMap};
use crate::base::name::{Naming, TypeName};
use crate::base::schema::Schema;
use crate::base::schema::codec::{Decoder, Outcome};
use crate::base::schema::erased::DataFns;
use crate::storage::Held;
use crate::storage::component::{Abilities, Names};

/// A type that a world can hold one value of. Implement it with
/// [`#[derive(Resource)]`](macro@crate::Resource).
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a resource",
    note = "add `#[derive(Resource)]` to `{Self}`, or wrap it in a struct that has it"
)]
pub trait Resource: Send + Sync + Sized + 'static {
    #[doc(hidden)]
    const ABILITIES: Abilities<Self>;
}

pub(crate) const fn resource_name<R: Resource>() -> TypeName {
    TypeName::of(const { &Naming::new(R::ABILITIES.name, type_name::<R>) })
}

pub(crate) type Boxed = Box<dyn Any + Send + Sync>;

/// A resource type with the type erased.
#[allow(dead_code, reason = "which of these are read depends on the crate's features")]
pub(crate) struct ResourceDescriptor {
    pub(crate) type_id: TypeId,
    pub(crate) naming: Naming,
    pub(crate) transient: bool,
    pub(crate) single_version: bool,
    pub(crate) no_checksum: bool,
    pub(crate) clone: Option<Element>,
    /// Clones a value of the type, if that is `Clone`.
    pub(crate) duplicate: fn(&dyn Any) -> Option<Boxed>,
    pub(crate) data: Option<ResourceData>,
}

#[derive(Clone, Copy)]
#[allow(dead_code, reason = "which of these are read depends on the crate's features")]
pub(crate) struct ResourceData {
    pub(crate) fns: &'static DataFns,
    pub(crate) decode: fn(&mut Decoder<'_>) -> Outcome<Boxed>,
}

impl ResourceDescriptor {
    pub(crate) const fn of<R: Resource>() -> &'static Self {
        const {
            &Self {
                type_id: TypeId::of::<R>(),
                naming: Naming::new(R::ABILITIES.name, type_name::<R>),
                transient: R::ABILITIES.transient,
                single_version: R::ABILITIES.single_version,
                no_checksum: R::ABILITIES.no_checksum,
                duplicate: |value| {
                    Some(Box::new(const { R::ABILITIES.clone }?(value.downcast_ref()?)))
                },
                clone: match R::ABILITIES.clone {
                    Some(clone) => Some(Element::cloned(clone)),
                    None => None,
                },
                data: match R::ABILITIES.data {
                    Some(data) => {
                        Some(ResourceData { fns: data.erased, decode: decode_boxed::<R> })
                    }
                    None => None,
                },
            }
        }
    }
}

fn decode_boxed<R: Resource>(input: &mut Decoder<'_>) -> Outcome<Boxed> {
    let data = const { R::ABILITIES.data }.expect("only set for types with `Data`");
    Ok(Box::new((data.decode)(input)?))
}

/// What a world knows about a resource type, whether or not it holds a value of it.
pub struct ResourceInfo {
    name: Box<str>,
    pub(crate) kind: ResourceType,
    pub(crate) position: usize,
    /// Whether the value may change through `&`. It is kept since every snapshot asks for it.
    shared_writes: OnceLock<bool>,
}

impl ResourceInfo {
    /// The stable name: the identifier or the `name` option, plus any generic arguments.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// What its value is made of, if it is [`Data`](crate::Data).
    pub fn schema(&self) -> Option<&Schema> {
        self.kind.schema()
    }

    /// Whether it is known to be `Clone`.
    pub fn is_clone(&self) -> bool {
        self.kind.descriptor.clone.is_some()
    }

    /// Whether the resource is outside the world's state.
    pub fn is_transient(&self) -> bool {
        self.kind.descriptor.transient
    }

    /// Whether it has no Rust type: it was [defined](crate::World::define_resource) or kept from a file.
    pub fn is_runtime(&self) -> bool {
        self.kind.is_runtime()
    }

    pub(crate) fn missing(&self) -> Error {
        Error::MissingResource { resource: self.kind.name() }
    }
}

impl fmt::Debug for ResourceInfo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ResourceInfo").field("name", &self.name).finish_non_exhaustive()
    }
}

/// When a resource was inserted, and when it last changed.
#[derive(Clone, Copy, Default)]
pub(crate) struct ResourceTicks {
    pub(crate) added: Tick,
    pub(crate) changed: Tick,
}

impl ResourceTicks {
    #[inline]
    pub(crate) fn max(self, other: Self) -> Self {
        Self { added: self.added.max(other.added), changed: self.changed.max(other.changed) }
    }
}

/// All that a borrow of one resource touches. It lies in the map of types, so finding it is enough.
#[derive(Default)]
struct Contents {
    value: LendingCell<Option<Boxed>>,
    /// They are lent with the value.
    ticks: LendingCell<ResourceTicks>,
    stamp: AtomicU64,
    /// The position of the type's slot plus one, and 0 for a type that has none.
    listed: usize,
}

/// The place of one resource. It stays when its value is removed, so that the removal has a stamp.
struct ResourceSlot {
    /// When a restore last brought the resource back, and last replaced it. Only watchers look here.
    revised: ResourceTicks,
    /// Each loan holds a clone, and so ends even if another world has taken this one's place.
    loans: Arc<()>,
    info: ResourceInfo,
    /// The contents of a run-time resource, which the map of types cannot hold.
    own_contents: Option<Contents>,
}

#[derive(Default)]
pub(crate) struct Resources {
    slots: Vec<ResourceSlot>,
    contents: TypeMap<Contents>,
    /// The first lookup by name makes this, since it builds every schema.
    names: OnceLock<Names>,
}

impl Resources {
    #[inline(always)]
    fn slot<R: Resource>(&self) -> Option<&ResourceSlot> {
        self.slots.get(self.contents.get(TypeId::of::<R>()).listed.wrapping_sub(1))
    }

    #[inline]
    fn contents_at(&self, position: usize) -> &Contents {
        let slot = &self.slots[position];
        let of_type = || self.contents.get(slot.info.kind.descriptor.type_id);
        slot.own_contents.as_ref().unwrap_or_else(of_type)
    }

    #[inline]
    fn contents_mut_at(&mut self, position: usize) -> &mut Contents {
        let slot = &mut self.slots[position];
        match &mut slot.own_contents {
            Some(contents) => contents,
            None => self.contents.get_or_insert(slot.info.kind.descriptor.type_id),
        }
    }

    #[inline(always)]
    pub(crate) fn find<R: Resource>(&self) -> Option<&R> {
        let value = self.contents.read(TypeId::of::<R>(), |own| own.value.get().as_deref())?;
        precondition!(value.is::<R>(), "the slot holds its own type");
        // SAFETY: a slot only ever holds the type that it is listed under.
        Some(unsafe { &*std::ptr::from_ref(value).cast() })
    }

    #[inline]
    pub(crate) fn get<R: Resource>(&self) -> Result<&R> {
        self.find().ok_or_else(missing::<R>)
    }

    /// The value with its ticks, which for a watcher also tell of restores.
    #[inline]
    pub(crate) fn get_dated<R: Resource>(&self, is_watcher: bool) -> Result<(&R, ResourceTicks)> {
        let value = self.get()?;
        let ticks = *self.contents.get(TypeId::of::<R>()).ticks.get();
        let slot = if is_watcher { self.slot::<R>() } else { None };
        Ok((value, slot.map_or(ticks, |slot| ticks.max(slot.revised))))
    }

    /// Borrows the value, which counts as a change.
    #[inline(always)]
    pub(crate) fn get_mut<R: Resource>(&mut self, now: Now) -> Result<&mut R> {
        // SAFETY: every resource is borrowed mutably.
        let (value, ticks) = unsafe { self.get_unchecked_mut(now.stamp) }?;
        ticks.changed = now.tick;
        Ok(value)
    }

    /// As [`get_mut`](Self::get_mut), and stores the default first if there is no value.
    #[inline(always)]
    pub(crate) fn get_mut_or_default<R: Resource + Default>(&mut self, now: Now) -> &mut R {
        #[cold]
        fn add<R: Resource + Default>(resources: &mut Resources, now: Now) -> &mut R {
            resources.replace::<R>(Some(Box::default()), now);
            resources.get_mut(now).expect("it was just added")
        }
        match self.find::<R>() {
            Some(_) => self.get_mut(now).expect("it was just found"),
            None => add(self, now),
        }
    }

    /// The value, and the ticks in which the caller notes a change.
    ///
    /// # Safety
    /// Nothing else touches `R` while the result lives.
    #[inline(always)]
    #[allow(clippy::mut_from_ref)]
    pub(crate) unsafe fn get_unchecked_mut<R: Resource>(
        &self,
        now: Stamp,
    ) -> Result<(&mut R, &mut ResourceTicks)> {
        let contents = self.contents.get(TypeId::of::<R>());
        // All the types that have no slot share their empty contents, which must not be lent.
        if contents.value.get().is_none() {
            return Err(missing::<R>());
        }
        // SAFETY: nothing else touches `R`, and so its contents, while the result lives.
        let (value, ticks) = unsafe { (contents.value.lend(), contents.ticks.lend()) };
        let value = value.as_deref_mut().ok_or_else(missing::<R>)?;
        contents.stamp.store(now, Relaxed);
        precondition!(value.is::<R>(), "the slot holds its own type");
        // SAFETY: a slot only ever holds the type that it is listed under.
        Ok((unsafe { &mut *std::ptr::from_mut(value).cast() }, ticks))
    }

    /// Stores `value`, which may be nothing, and returns what was there.
    pub(crate) fn replace<R: Resource>(
        &mut self,
        value: Option<Box<R>>,
        now: Now,
    ) -> Option<Box<R>> {
        let position = self.register(ResourceDescriptor::of::<R>().into(), now.stamp);
        let old = self.replace_at(position, value.map(|value| value as Boxed), now);
        old.and_then(|old| old.downcast().ok())
    }

    /// Takes the value out. It counts as lent until the second part of the result is dropped.
    pub(crate) fn lend<R: Resource>(&mut self, now: Now) -> Result<(Box<R>, Arc<()>)> {
        let loan = self.slot::<R>().ok_or_else(missing::<R>)?.loans.clone();
        Ok((self.replace(None, now).ok_or_else(missing::<R>)?, loan))
    }

    /// Fails if a resource that is part of the state, and that `matters`, is lent.
    pub(crate) fn check_none_lent(&self, matters: &dyn Fn(&ResourceInfo) -> bool) -> Result<()> {
        let lent = self.slots.iter().filter(|slot| Arc::strong_count(&slot.loans) > 1);
        let infos =
            lent.map(|slot| &slot.info).filter(|info| !info.is_transient() && matters(info));
        match infos.map(ResourceInfo::name).min() {
            Some(name) => Err(Error::ResourceLent { resource: TypeName::text(name.into()) }),
            None => Ok(()),
        }
    }

    /// Gives the type a slot unless it has one, and returns its position.
    pub(crate) fn register(&mut self, kind: ResourceType, now: Stamp) -> usize {
        if let Some(position) = self.position_of(&kind) {
            return position;
        }
        let position = self.slots.len();
        let own_contents = kind.is_runtime().then(Contents::default);
        let name = kind.name().to_string().into();
        let info = ResourceInfo { name, kind, position, shared_writes: OnceLock::new() };
        let revised = ResourceTicks::default();
        self.slots.push(ResourceSlot { revised, loans: Arc::default(), info, own_contents });
        let contents = self.contents_mut_at(position);
        *contents.stamp.get_mut() = now;
        contents.listed = position + 1;
        self.names.take();
        position
    }

    #[inline]
    pub(crate) fn position_of(&self, kind: &ResourceType) -> Option<usize> {
        match kind.is_runtime() {
            true => self.infos().position(|info| info.kind == *kind),
            false => self.contents.get(kind.descriptor.type_id).listed.checked_sub(1),
        }
    }

    /// The resource types in the order of registration, which nothing visible may follow.
    pub(crate) fn infos(&self) -> impl Iterator<Item = &ResourceInfo> {
        self.slots.iter().map(|slot| &slot.info)
    }

    pub(crate) fn descriptor_at(&self, position: usize) -> &'static ResourceDescriptor {
        self.slots[position].info.kind.descriptor
    }

    /// The one resource type with this stable name or alias.
    pub(crate) fn named(&self, name: &str) -> Result<&ResourceInfo> {
        let all = || Names::of(self.infos().map(|info| (info.name(), info.schema())));
        let path = |position: usize| self.slots[position].info.kind.path();
        Ok(&self.slots[self.names.get_or_init(all).find(name, path, TypeKind::Resource)?].info)
    }

    /// Whether the slot may have been written, filled or emptied after `since`.
    pub(crate) fn is_written_at(&self, position: usize, since: Stamp) -> bool {
        let info = &self.slots[position].info;
        let look_up = || !info.is_runtime() && info.schema().is_some_and(Schema::has_shared_writes);
        self.contents_at(position).stamp.load(Relaxed) > since
            || *info.shared_writes.get_or_init(look_up)
    }

    pub(crate) fn get_at(&self, position: usize) -> Option<&dyn Any> {
        Some(self.contents_at(position).value.get().as_deref()?)
    }

    /// The value, if there is one and it is `Data`.
    pub(crate) fn held_at(&self, position: usize) -> Option<Held<'_>> {
        self.slots[position].info.kind.hold(self.get_at(position)?)
    }

    /// As [`get_mut_at`](Self::get_mut_at).
    ///
    /// # Safety
    /// Nothing else touches the resource while the result lives.
    #[allow(clippy::mut_from_ref)]
    pub(crate) unsafe fn get_unchecked_mut_at(
        &self,
        position: usize,
        now: Now,
    ) -> Option<&mut dyn Any> {
        let contents = self.contents_at(position);
        // SAFETY: nothing else touches the resource, and so its contents, while the result lives.
        let (value, ticks) =
            unsafe { (contents.value.lend().as_deref_mut()?, contents.ticks.lend()) };
        contents.stamp.store(now.stamp, Relaxed);
        ticks.changed = now.tick;
        Some(value)
    }

    pub(crate) fn ticks_at(&self, position: usize) -> ResourceTicks {
        *self.contents_at(position).ticks.get()
    }

    pub(crate) fn ticks_mut_at(&mut self, position: usize) -> &mut ResourceTicks {
        self.contents_mut_at(position).ticks.get_mut()
    }

    pub(crate) fn get_mut_at(&mut self, position: usize, now: Now) -> Option<&mut dyn Any> {
        let contents = self.contents_mut_at(position);
        *contents.stamp.get_mut() = now.stamp;
        contents.ticks.get_mut().changed = now.tick;
        Some(contents.value.get_mut().as_deref_mut()?)
    }

    /// As [`replace`](Self::replace). Panics if `value` is not of the slot's type.
    pub(crate) fn replace_at(
        &mut self,
        position: usize,
        value: Option<Boxed>,
        now: Now,
    ) -> Option<Boxed> {
        let slot = &self.slots[position];
        let own = slot.info.kind.descriptor.type_id;
        let is_lent = Arc::strong_count(&slot.loans) > 1;
        assert!(value.as_deref().is_none_or(|value| Any::type_id(value) == own));
        let contents = self.contents_mut_at(position);
        *contents.stamp.get_mut() = now.stamp;
        let ticks = contents.ticks.get_mut();
        ticks.changed = now.tick;
        // A value that comes back from a loan is not new.
        if contents.value.get_mut().is_none() && !is_lent {
            ticks.added = now.tick;
        }
        std::mem::replace(contents.value.get_mut(), value)
    }
}

#[cold]
pub(crate) fn missing<R: Resource>() -> Error {
    Error::MissingResource { resource: resource_name::<R>() }
}
