//! Defining a named bundle.

use std::any::TypeId;
use std::marker::PhantomData;
use std::sync::Arc;

use super::named::leaves;
use super::{BundleInfo, NamedBundle};
use crate::base::error::{Error, Result};
use crate::base::schema::Value;
use crate::storage::bundle::{Bundle, Supply};
use crate::storage::component::{Component, ComponentId, ComponentType, Descriptor, Factory};
use crate::world::{Recipe, World};

/// Lists what a named bundle supplies. See [`World::define_bundle`].
#[must_use = "nothing is defined until `register` is called"]
pub struct BundleBuilder<'w, B> {
    world: &'w mut World,
    name: Arc<str>,
    supplied: Vec<Result<Factory>>,
    arguments: PhantomData<fn(B)>,
}

impl World {
    /// Starts a named bundle: a recipe whose caller passes a `B`, and which supplies the rest.
    ///
    /// ```
    /// # use sheaf_ecs::prelude::*;
    /// # #[derive(Component)] struct Position(f32);
    /// # #[derive(Component)] struct Fuse(f32);
    /// # #[derive(Component, Default)] struct Hostile;
    /// # let mut world = World::new();
    /// let torpedo = world.define_bundle::<Position>("Torpedo")
    ///     .with(|| Fuse(3.0))
    ///     .with_default::<Hostile>()
    ///     .register()?;
    /// let fired = torpedo.spawn(&mut world, Position(0.0));
    /// assert!(world.has::<(Position, Fuse, Hostile)>(fired));
    /// # Ok::<(), sheaf_ecs::Error>(())
    /// ```
    pub fn define_bundle<B: Bundle>(&mut self, name: impl AsRef<str>) -> BundleBuilder<'_, B> {
        BundleBuilder {
            world: self,
            name: name.as_ref().into(),
            supplied: Vec::new(),
            arguments: PhantomData,
        }
    }
}

impl<B: Bundle> BundleBuilder<'_, B> {
    /// Supplies a component that `make` builds anew for each entity.
    pub fn with<C: Component>(mut self, make: impl Fn() -> C + Send + Sync + 'static) -> Self {
        self.supplied.push(Ok(Factory::new(make)));
        self
    }

    /// Supplies `C::default()`.
    pub fn with_default<C: Component>(mut self) -> Self {
        let lacking = Error::NoDefault { component: Descriptor::of::<C>().name() };
        self.supplied.push(const { C::ABILITIES.default }.map(Factory::new).ok_or(lacking));
        self
    }

    /// Supplies the default of a run-time or [`Data`](crate::Data) component.
    pub fn with_id(mut self, component: ComponentId) -> Self {
        let info = self.world.component_info(component);
        self.supplied.push(info.and_then(|info| info.default_factory()));
        self
    }

    /// Supplies a run-time or [`Data`](crate::Data) component, built anew from `value` for each
    /// entity. Fields that `value` leaves out take their defaults.
    pub fn with_value(mut self, component: ComponentId, value: impl Into<Value>) -> Self {
        let info = self.world.component_info(component);
        self.supplied.push(info.and_then(|info| info.kind.factory(Some(&value.into()))));
        self
    }

    /// Stores the recipe and returns a handle to it.
    ///
    /// Fails if the name is taken, a component is listed twice, a default does not exist, or a
    /// value does not fit.
    pub fn register(self) -> Result<NamedBundle<B>> {
        let Self { world, name, supplied, arguments } = self;
        if world.named_bundles().named.contains_key(&name) {
            return Err(Error::BundleNameInUse { name: (*name).into() });
        }
        let factories: Vec<Factory> = supplied.into_iter().collect::<Result<_>>()?;
        let mut listed: Vec<_> =
            leaves(B::SHAPE, u64::MAX).into_iter().map(ComponentType::Rust).collect();
        listed.extend(factories.iter().map(|factory| factory.kind().clone()));
        for (position, component) in listed.iter().enumerate() {
            if listed[..position].contains(component) {
                return Err(Error::ListedTwice { component: component.name() });
            }
        }
        for component in listed {
            world.guard().components_mut().register_type(&component);
        }
        let recipe = Arc::new(Recipe { supply: Supply::new(factories, Vec::new()), tree: None });
        let info = BundleInfo { name, argument_type: TypeId::of::<B>(), shape: B::SHAPE, recipe };
        world.guard().named_bundles_mut().named.insert(info.name.clone(), info.clone());
        Ok(NamedBundle { info, arguments })
    }
}

debug_by_name! {
    [B] BundleBuilder<'_, B>;
}
