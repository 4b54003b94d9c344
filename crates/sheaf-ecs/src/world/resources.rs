//! The verbs for resources.

use super::World;
use crate::base::error::Result;
use crate::base::sort::ColdSort;
use crate::storage::resource::{Resource, ResourceDescriptor, ResourceInfo};

impl World {
    /// Stores the world's one `R`, and returns the one that it replaces.
    pub fn insert_resource<R: Resource>(&mut self, resource: R) -> Option<R> {
        self.recover();
        self.replace_resource(Some(Box::new(resource))).map(|old| *old)
    }

    /// Takes the world's `R` out, if it has one.
    pub fn remove_resource<R: Resource>(&mut self) -> Option<R> {
        self.recover();
        self.replace_resource(None).map(|old| *old)
    }

    /// Whether the world has an `R`.
    pub fn has_resource<R: Resource>(&self) -> bool {
        self.resource::<R>().is_ok()
    }

    /// Borrows the world's `R`. O(1).
    #[inline]
    pub fn resource<R: Resource>(&self) -> Result<&R> {
        self.resources.get()
    }

    /// Borrows the world's `R` mutably. O(1).
    #[inline]
    pub fn resource_mut<R: Resource>(&mut self) -> Result<&mut R> {
        self.recover();
        self.resources.get_mut(self.storage.clock.now().stamp)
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
        self.recover();
        struct Loan<'w, R: Resource>(&'w mut World, Option<Box<R>>);

        impl<R: Resource> Drop for Loan<'_, R> {
            fn drop(&mut self) {
                self.0.recover();
                self.0.replace_resource(self.1.take());
            }
        }

        let (resource, _lent) = self.resources.lend::<R>(self.storage.clock.now().stamp)?;
        let mut loan = Loan(self, None);
        Ok(work(loan.0, loan.1.insert(resource)))
    }

    /// Makes `R` known by name, without giving the world a value of it.
    pub fn register_resource<R: Resource>(&mut self) -> Result<()> {
        self.resources.register(ResourceDescriptor::of::<R>(), self.storage.clock.now().stamp);
        self.registered.insert(std::any::type_name::<R>());
        Ok(())
    }

    /// Every resource type that was registered or inserted, sorted by name.
    pub fn resource_types(&self) -> impl ExactSizeIterator<Item = &ResourceInfo> {
        let mut infos: Vec<_> = self.resources.infos().collect();
        infos.cold_sort_by_key(|info| (info.name(), (info.descriptor.naming.path)()));
        infos.into_iter()
    }

    /// The resource type with this stable name, or failing that with this alias.
    ///
    /// It is an error if several share the name.
    pub fn resource_named(&self, name: &str) -> Result<&ResourceInfo> {
        self.resources.named(name)
    }

    /// Inserts or removes `R` for a caller that does not want the old value, which a transaction
    /// that is open can therefore keep.
    pub(crate) fn set_resource<R: Resource>(&mut self, value: Option<R>) {
        let now = self.storage.clock.now().stamp;
        let position = self.resources.register(ResourceDescriptor::of::<R>(), now);
        self.swap_resource(position, value.map(|value| Box::new(value) as _));
    }

    fn replace_resource<R: Resource>(&mut self, value: Option<Box<R>>) -> Option<Box<R>> {
        self.resources.replace(value, self.storage.clock.now().stamp)
    }
}
