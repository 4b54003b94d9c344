//! Recipes: the components that a spawn supplies besides the caller's. Named bundles are recipes.

mod builder;
#[allow(unsafe_code)]
mod spawn;

use std::any::TypeId;
use std::collections::BTreeMap;
use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use hashbrown::HashMap;

pub use builder::BundleBuilder;

use crate::bundle::{Bundle, Leaf, Shape, Signature};
use crate::component::{Descriptor, Factory};
use crate::entity::Entity;
use crate::error::{Error, Result};
use crate::prefab::Template;
use crate::staging::Spawner;
use crate::storage::Storage;
use crate::world::World;

/// Factories for the components that a spawn supplies, unless the caller gives them.
pub struct Recipe {
    /// Unique in the process.
    serial: u64,
    factories: Vec<Factory>,
    /// The hidden tags of a prefab's archetypes.
    tags: Vec<&'static Descriptor>,
    /// Set for a prefab with children, links or references. The factories make only its root, so
    /// it is spawned by [`Template::instantiate`].
    pub(crate) tree: Option<Arc<Template>>,
}

impl Recipe {
    /// No two factories are for one component.
    pub(crate) fn new(factories: Vec<Factory>) -> Arc<Self> {
        Self::for_prefab(factories, Vec::new(), None)
    }

    pub(crate) fn for_prefab(
        factories: Vec<Factory>,
        tags: Vec<&'static Descriptor>,
        tree: Option<Arc<Template>>,
    ) -> Arc<Self> {
        static SERIALS: AtomicU64 = AtomicU64::new(0);
        Arc::new(Self { serial: SERIALS.fetch_add(1, Relaxed), factories, tags, tree })
    }

    /// Adds the factories for the components that `signature` is not given.
    pub(crate) fn supply(&self, storage: &mut Storage, signature: &mut Signature) {
        signature.tags.extend(self.tags.iter().map(|tag| storage.components.register(tag)));
        for factory in &self.factories {
            let component = storage.components.register_type(factory.kind());
            if !signature.given.contains(&component) {
                signature.supplied.push((component, factory.clone()));
            }
        }
    }
}

/// A handle to a named bundle whose arguments are a `B`. See [`World::define_bundle`].
///
/// It is cheap to clone, and works on any world.
pub struct NamedBundle<B> {
    info: BundleInfo,
    arguments: PhantomData<fn(B)>,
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
    name: Arc<str>,
    argument_type: TypeId,
    shape: &'static Shape,
    recipe: Arc<Recipe>,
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
        self.recipe.factories.iter().map(|factory| factory.kind().name().to_string()).collect()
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
        Err(Error::WrongArguments(Box::new(WrongArguments {
            bundle: self.name.clone(),
            expected: list(self.shape),
            given: list(given),
        })))
    }
}

impl fmt::Debug for BundleInfo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut info = f.debug_struct("BundleInfo");
        info.field("name", &self.name).field("arguments", &self.arguments());
        info.field("supplied", &self.supplied()).finish()
    }
}

/// How the arguments of a spawn by name differ from the named bundle's.
#[derive(Debug, thiserror::Error)]
#[error(
    "the bundle \"{bundle}\" takes ({expected}), but was given ({given})\nhelp: pass those components, in that order"
)]
pub struct WrongArguments {
    bundle: Arc<str>,
    expected: String,
    given: String,
}

fn leaves(shape: &Shape, presence: u64) -> Vec<&'static Descriptor> {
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

/// A world's named bundles, and the edges that recipes spawn along.
#[derive(Default)]
pub(crate) struct Recipes {
    named: HashMap<Arc<str>, BundleInfo>,
    edges: spawn::RecipeEdges,
}

impl Recipes {
    /// The recipe of the named bundle, if `B` fits its arguments.
    #[inline]
    pub(crate) fn accepting<B: Bundle>(&self, name: &str) -> Result<&Arc<Recipe>> {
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
        self.recover();
        let recipe = self.recipes.accepting::<B>(name)?.clone();
        Ok(self.spawn_recipe(&recipe, arguments))
    }

    /// Describes the named bundle, if there is one.
    pub fn bundle(&self, name: &str) -> Option<BundleInfo> {
        self.recipes.named.get(name).cloned()
    }

    /// Describes every named bundle. The map is the caller's own.
    pub fn bundles(&self) -> BTreeMap<String, BundleInfo> {
        self.recipes.named.iter().map(|(name, info)| (name.to_string(), info.clone())).collect()
    }
}
