//! Named bundles: their handles, their descriptions, and spawning one by name.

use std::any::TypeId;
use std::collections::BTreeMap;
use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;

use super::NamedBundles;
use crate::base::entity::Entity;
use crate::base::error::{Error, Result};
use crate::storage::bundle::{Bundle, Leaf, Shape};
use crate::storage::component::Descriptor;
use crate::world::staging::{Commands, ParCommands, Spawner};
use crate::world::{Recipe, World};

/// A handle to a named bundle whose arguments are a `B`. See [`World::define_bundle`].
///
/// It is cheap to clone, and works on any world.
pub struct NamedBundle<B> {
    pub(super) info: BundleInfo,
    pub(super) arguments: PhantomData<fn(B)>,
}

impl<B: Bundle> NamedBundle<B> {
    /// Spawns the arguments and what the recipe supplies: at once on a [`World`], at the barrier on
    /// [`Commands`](crate::Commands). The factories run then.
    #[inline]
    pub fn spawn(&self, target: &mut impl Spawner, arguments: B) -> Entity {
        target.spawn_from(&self.info.recipe, arguments)
    }

    /// What the bundle takes and supplies.
    pub fn info(&self) -> &BundleInfo {
        &self.info
    }
}

impl<B> Clone for NamedBundle<B> {
    fn clone(&self) -> Self {
        Self { info: self.info.clone(), arguments: PhantomData }
    }
}

impl<B> fmt::Debug for NamedBundle<B> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.info.fmt(f)
    }
}

/// Describes a named bundle.
#[derive(Clone)]
pub struct BundleInfo {
    pub(super) name: Arc<str>,
    pub(super) argument_type: TypeId,
    pub(super) shape: &'static Shape,
    pub(super) recipe: Arc<Recipe>,
}

impl BundleInfo {
    /// The name that it was defined under.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The stable names of the components that the caller passes, in order.
    pub fn arguments(&self) -> Vec<String> {
        leaves(self.shape, u64::MAX).iter().map(|argument| argument.name().to_string()).collect()
    }

    /// The stable names of the components that the recipe supplies, in order.
    pub fn supplied(&self) -> Vec<String> {
        self.recipe
            .supply
            .factories()
            .iter()
            .map(|factory| factory.kind().name().to_string())
            .collect()
    }

    /// Accepts a bundle of another type if it flattens to the same components.
    #[cold]
    fn check_arguments(&self, given: &Shape) -> Result<()> {
        let types = |shape, presence| leaves(shape, presence).into_iter().map(|leaf| leaf.type_id);
        if [0, u64::MAX]
            .into_iter()
            .all(|options| types(self.shape, options).eq(types(given, options)))
        {
            return Ok(());
        }
        let problem = format!("takes ({}), but was given ({})", list(self.shape), list(given));
        Err(Error::WrongArguments { bundle: (*self.name).into(), problem: problem.into() })
    }
}

impl fmt::Debug for BundleInfo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut info = f.debug_struct("BundleInfo");
        info.field("name", &self.name).field("arguments", &self.arguments());
        info.field("supplied", &self.supplied()).finish()
    }
}

pub(super) fn leaves(shape: &Shape, presence: u64) -> Vec<&'static Descriptor> {
    let mut leaves = Vec::new();
    shape.each_leaf(presence, &mut |leaf| {
        if let Leaf::Value(descriptor) = leaf {
            leaves.push(descriptor);
        }
    });
    leaves
}

/// The components of a shape as a user would write them.
fn list(shape: &Shape) -> String {
    let required = leaves(shape, 0);
    let names = leaves(shape, u64::MAX).into_iter().map(|leaf| {
        match required.iter().any(|other| other.type_id == leaf.type_id) {
            true => leaf.name().to_string(),
            false => format!("Option<{}>", leaf.name()),
        }
    });
    names.collect::<Vec<_>>().join(", ")
}

impl NamedBundles {
    /// The recipe of the named bundle, if `B` fits its arguments.
    #[inline]
    fn accepting<B: Bundle>(&self, name: &str) -> Result<&Arc<Recipe>> {
        let info = self.named.get(name).ok_or_else(|| Error::NoSuchBundle { name: name.into() })?;
        if info.argument_type != TypeId::of::<B>() {
            info.check_arguments(B::SHAPE)?;
        }
        Ok(&info.recipe)
    }
}

impl World {
    /// Spawns the named bundle. Fails if there is none, or if `arguments` are not its components,
    /// in its order.
    #[inline]
    pub fn spawn_named<B: Bundle>(&mut self, name: &str, arguments: B) -> Result<Entity> {
        let recipe = self.named_bundles().accepting::<B>(name)?.clone();
        Ok(self.spawn_recipe(&recipe, arguments))
    }

    /// Describes the named bundle, if there is one.
    pub fn bundle(&self, name: &str) -> Option<BundleInfo> {
        self.named_bundles().named.get(name).cloned()
    }

    /// Describes every named bundle. The map is the caller's own.
    pub fn bundles(&self) -> BTreeMap<String, BundleInfo> {
        self.named_bundles()
            .named
            .iter()
            .map(|(name, info)| (name.to_string(), info.clone()))
            .collect()
    }
}

impl Commands<'_> {
    /// Stages [`World::spawn_named`]. The name and the arguments are checked at once.
    #[inline]
    pub fn spawn_named<B: Bundle>(&mut self, name: &str, arguments: B) -> Result<Entity> {
        let recipe = self.definitions().named_bundles().accepting::<B>(name)?;
        Ok(self.spawn_recipe(recipe, arguments))
    }
}

impl ParCommands<'_> {
    /// See [`Commands::spawn_named`].
    #[inline]
    pub fn spawn_named<B: Bundle>(&mut self, name: &str, arguments: B) -> Result<()> {
        let recipe = self.commands().definitions().named_bundles().accepting::<B>(name)?;
        self.spawn_recipe(recipe, arguments);
        Ok(())
    }
}
