//! The verbs for resources.

use std::any::Any;

use super::journal::Entry;
use super::{Guard, World};
use crate::base::error::Result;
use crate::base::memory::Tick;
use crate::base::sort::ColdSort;
use crate::storage::resource::{Boxed, Resource, ResourceDescriptor, ResourceInfo, ResourceType};

impl World {
    /// Stores the world's one `R`, and returns the one that it replaces.
    pub fn insert_resource<R: Resource>(&mut self, resource: R) -> Option<R> {
        self.guard().replace_resource(Some(Box::new(resource))).map(|old| *old)
    }

    /// Gives the world `R::default()`, unless it has an `R`.
    pub fn init_resource<R: Resource + Default>(&mut self) {
        let mut world = self.guard();
        if !world.has_resource::<R>() {
            world.set_resource(Some(R::default()));
        }
    }

    /// Takes the world's `R` out, if it has one.
    pub fn remove_resource<R: Resource>(&mut self) -> Option<R> {
        self.guard().replace_resource(None).map(|old| *old)
    }

    /// Whether the world has an `R`.
    #[inline]
    pub fn has_resource<R: Resource>(&self) -> bool {
        self.resources.find::<R>().is_some()
    }

    /// Borrows the world's `R`. O(1).
    #[inline]
    pub fn resource<R: Resource>(&self) -> Result<&R> {
        let resource = self.resources.get()?;
        self.occasion.lend(resource, &self.activity);
        Ok(resource)
    }

    /// Borrows the world's `R` mutably. O(1).
    #[inline]
    pub fn resource_mut<R: Resource>(&mut self) -> Result<&mut R> {
        self.guard().resource_mut()
    }

    /// Whether the world has an `R` that was inserted or borrowed mutably after `since`, which came
    /// from [`tick`](Self::tick).
    pub fn is_resource_changed<R: Resource>(&self, since: Tick) -> bool {
        self.resources.get_dated::<R>(false).is_ok_and(|(_, ticks)| ticks.changed > since)
    }

    /// Lends `R` mutably alongside the rest of the world, which lacks an `R` meanwhile.
    ///
    /// The resource goes back even if `work` panics. It replaces any `R` that `work` inserted.
    /// Unless `R` is transient, whatever copies or replaces the world's whole state, such as a save
    /// or a restore, fails meanwhile with [`Error::ResourceLent`](crate::Error::ResourceLent).
    pub fn resource_scope<R: Resource, T>(
        &mut self,
        work: impl FnOnce(&mut World, &mut R) -> T,
    ) -> Result<T> {
        struct ResourceLoan<'w, R: Resource>(&'w mut World, Option<Box<R>>);

        impl<R: Resource> Drop for ResourceLoan<'_, R> {
            fn drop(&mut self) {
                self.0.guard().replace_resource(self.1.take());
            }
        }

        let now = self.guard().now();
        let (resource, _lent) = self.resources.lend::<R>(now)?;
        self.occasion.lend(&*resource, &self.activity);
        let mut loan = ResourceLoan(self, None);
        Ok(work(loan.0, loan.1.insert(resource)))
    }

    /// Makes `R` known by name, without giving the world a value of it.
    pub fn register_resource<R: Resource>(&mut self) -> Result<()> {
        self.guard().register_resource(ResourceDescriptor::of::<R>());
        self.registered.insert(std::any::type_name::<R>());
        Ok(())
    }

    /// Every resource type that was registered, inserted or defined, sorted by name.
    pub fn resource_types(&self) -> impl ExactSizeIterator<Item = &ResourceInfo> {
        let mut infos: Vec<_> = self.resources.infos().collect();
        infos.cold_sort_by_key(|info| (info.name(), info.kind.path()));
        infos.into_iter()
    }

    /// The resource type with this stable name, or failing that with this alias.
    ///
    /// It is an error if several share the name.
    pub fn resource_named(&self, name: &str) -> Result<&ResourceInfo> {
        self.resources.named(name)
    }
}

impl<'w> Guard<'w> {
    /// Gives the type a position among the world's resources, unless it has one.
    pub(crate) fn register_resource(&mut self, kind: impl Into<ResourceType>) -> usize {
        let now = self.stamp();
        self.world.resources.register(kind.into(), now)
    }

    /// Inserts or removes `R`. An open transaction keeps the old value.
    pub(crate) fn set_resource<R: Resource>(&mut self, value: Option<R>) {
        let position = self.register_resource(ResourceDescriptor::of::<R>());
        self.set_resource_at(position, value.map(|value| Box::new(value) as _));
    }

    /// As [`set_resource`](Self::set_resource), for a value of the type that has this position.
    pub(crate) fn set_resource_at(&mut self, position: usize, value: Option<Boxed>) {
        let now = self.now();
        let ticks = self.world.resources.ticks_at(position);
        let old = self.world.resources.replace_at(position, value, now);
        self.world.journal.record(Entry::Resource { position, old, ticks, is_copy: false });
    }

    /// Inserts or removes `R`, and returns the old value. No transaction offers this.
    fn replace_resource<R: Resource>(&mut self, value: Option<Box<R>>) -> Option<Box<R>> {
        let now = self.now();
        let old = self.world.resources.replace(value, now);
        old.inspect(|old| self.world.occasion.lend(&**old, &self.world.activity))
    }

    /// Borrows `R`, of which an open transaction first keeps a copy.
    #[inline]
    pub(crate) fn resource_mut<R: Resource>(mut self) -> Result<&'w mut R> {
        if self.world.journal.is_recording() {
            self.reborrow().copy_resource_of(ResourceDescriptor::of::<R>())?;
        }
        let now = self.now();
        let resource = self.world.resources.get_mut(now)?;
        self.world.occasion.lend(&*resource, &self.world.activity);
        Ok(resource)
    }

    /// Borrows `R`, which is added if need be. No transaction offers this.
    #[inline(always)]
    pub(crate) fn resource_mut_or_default<R: Resource + Default>(mut self) -> &'w mut R {
        let now = self.now();
        self.world.resources.get_mut_or_default(now)
    }

    #[cold]
    fn copy_resource_of(mut self, descriptor: &'static ResourceDescriptor) -> Result<()> {
        let position = self.register_resource(descriptor);
        self.copy_resource(position)
    }

    /// As [`resource_mut`](Self::resource_mut), for the type that has this position.
    pub(crate) fn resource_mut_at(mut self, position: usize) -> Result<Option<&'w mut dyn Any>> {
        self.copy_resource(position)?;
        let now = self.now();
        Ok(self.world.resources.get_mut_at(position, now))
    }
}
