//! Preparing components and tables ahead of their first use.

use crate::base::error::Result;
use crate::model::prefab::BundlePrefab;
use crate::storage::bundle::Bundle;
use crate::storage::component::Probe;
use crate::world::World;

/// Registers one derived type. The derives submit one for every type that is not generic.
#[allow(missing_debug_implementations, reason = "no part of the API")]
pub struct Registration(pub fn(&mut World) -> Result<()>);

inventory::collect!(Registration);

/// Stands in for a type whose derive failed, so that its registration adds no second error.
#[allow(missing_docs)]
pub trait Unregistrable {
    const REGISTRATION: Registration = Registration(|_| Ok(()));
}

impl<T> Unregistrable for Probe<T> {}

#[allow(missing_docs)]
impl<B: Bundle> Probe<B> {
    pub const REGISTRATION: Registration = Registration(World::register::<B>);
}

impl World {
    /// Registers the components of `B`, and makes the table for a `B` whose options are `None`.
    ///
    /// It also registers the prefab of each bundle in `B` that has `#[bundle(prefab = "..")]`, and
    /// fails if one is refused. A load prefers a registered type to others of its name. Otherwise
    /// this only moves work out of the first use.
    pub fn register<B: Bundle>(&mut self) -> Result<()> {
        let mut prefabs = Vec::new();
        B::prefabs(&mut prefabs);
        let prefabs = prefabs.iter().filter_map(|prefab| prefab.downcast_ref::<BundlePrefab>());
        self.register_bundle_prefabs(prefabs.copied().collect())?;
        let mut world = self.guard();
        world.prepare_table(B::SHAPE, 0);
        B::SHAPE.each_access(&mut |one, _| {
            _ = world.reborrow().registered_mut().insert((one.naming.path)())
        });
        Ok(())
    }

    /// Calls [`register`](Self::register) for every derived component, bundle, relation and
    /// resource that is linked into the program. Generic types are left out, as their arguments
    /// are not known.
    pub fn register_all(&mut self) -> Result<()> {
        self.register_bundle_prefabs(inventory::iter::<BundlePrefab>().copied().collect())?;
        inventory::iter::<Registration>().try_for_each(|Registration(register)| register(self))
    }

    /// Registers the components of `B`, and makes room to spawn `additional` more of it.
    ///
    /// # Panics
    /// If there is no memory for that many.
    pub fn reserve<B: Bundle>(&mut self, additional: usize) {
        self.guard().prepare_table(B::SHAPE, additional);
    }
}
