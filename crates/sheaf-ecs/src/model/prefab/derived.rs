//! The prefabs that `#[bundle(prefab = "..")]` declares.

use std::any::{TypeId, type_name};

use super::Prefab;
use super::library::{IfTaken, PrefabDefinition};
use crate::base::error::Result;
use crate::base::sort::ColdSort;
use crate::storage::bundle::Bundle;
use crate::world::World;

/// One bundle's `prefab` option.
#[derive(Clone, Copy)]
#[allow(missing_debug_implementations, reason = "no part of the API")]
pub struct BundlePrefab {
    name: &'static str,
    bundle: TypeId,
    path: fn() -> &'static str,
    define: fn() -> Prefab,
}

inventory::collect!(BundlePrefab);

/// `Default`, with an error worded for `prefab`.
#[diagnostic::on_unimplemented(
    message = "the bundle `{Self}` has no default value to make a prefab from",
    note = "derive or implement `Default` for it, or remove the `prefab` option"
)]
pub trait PrefabDefault {
    fn make() -> Self;
}

#[diagnostic::do_not_recommend]
impl<T: Default> PrefabDefault for T {
    fn make() -> Self {
        T::default()
    }
}

impl BundlePrefab {
    /// Names the default value of `B`.
    pub const fn of<B: Bundle + PrefabDefault>(name: &'static str) -> Self {
        Self { name, bundle: TypeId::of::<B>(), path: type_name::<B>, define: || B::make().into() }
    }
}

impl World {
    /// Registers all of the prefabs that the world lacks, or none.
    pub(crate) fn register_bundle_prefabs(&mut self, mut all: Vec<BundlePrefab>) -> Result<()> {
        // `register_all` finds them in link order, which must not show.
        all.cold_sort_by_key(|prefab| (prefab.name, (prefab.path)()));
        all.dedup_by_key(|prefab| prefab.bundle);
        all.retain(|prefab| {
            let holder = self.prefab_library().coded.get(prefab.name).and_then(|old| old.bundle);
            holder.is_none_or(|(bundle, _)| bundle != prefab.bundle)
        });
        let define = |BundlePrefab { name, bundle, path, define }| PrefabDefinition {
            name: name.into(),
            prefab: define(),
            bundle: Some((bundle, path())),
        };
        self.install_prefabs(all.into_iter().map(define).collect(), IfTaken::Fail)
    }
}
