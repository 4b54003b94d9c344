//! A prefab as the user writes it.

use std::fmt;
use std::sync::Arc;

use super::library::{IfTaken, PrefabDefinition};
use super::placeholder;
use crate::base::entity::Entity;
use crate::base::error::Result;
use crate::base::schema::Value;
use crate::storage::bundle::{Bundle, Leaf, presence};
use crate::storage::bundle::{OwnedRow, Prototype};
use crate::storage::component::{ComponentId, ComponentInfo, Descriptor};
use crate::storage::relation::{Payload, Relation};
use crate::world::World;

/// Describes an entity and its children, without a name and apart from any world.
///
/// It is the argument of [`child`](Self::child) and of [`World::register_prefabs`]. Every bundle
/// converts into one.
#[derive(Clone)]
#[must_use]
pub struct Prefab {
    /// The root, then its descendants depth first. Flat, so that no depth overflows the stack.
    pub(super) entities: Vec<EntityDefinition>,
}

/// What a definition says about one entity.
#[derive(Clone, Default)]
pub(super) struct EntityDefinition {
    /// The position of the entity's parent, and its name there. The root has neither.
    pub(super) child_of: Option<(usize, Arc<str>)>,
    pub(super) bases: Vec<Arc<str>>,
    pub(super) values: Vec<Arc<Prototype>>,
    pub(super) tags: Vec<&'static Descriptor>,
    pub(super) links: Vec<(Arc<dyn Payload>, Entity)>,
}

impl Prefab {
    /// Stands for the root of each instance. See [`part`](Self::part).
    pub const ROOT: Entity = placeholder::ROOT;

    /// Stands for one entity of each instance. `path` is the names of the children from the root of
    /// the prefab being registered, joined by `/`, such as `"turret/muzzle"`.
    ///
    /// Use it as the target of [`relate`](Self::relate), or anywhere inside a value that is
    /// [`Data`](crate::Data). That includes a spawn's overrides, if the prefab has children, links
    /// or such handles of its own. Elsewhere it is a dead handle.
    pub fn part(path: &str) -> Entity {
        placeholder::for_path(path)
    }

    /// An entity without components.
    pub fn new() -> Self {
        Self { entities: vec![EntityDefinition::default()] }
    }

    /// Starts from the values, children and links of the prefab named `base`. This one's own win,
    /// whenever they are added. Of several bases, the last wins.
    pub fn extends(mut self, base: impl AsRef<str>) -> Self {
        self.entities[0].bases.push(base.as_ref().into());
        self
    }

    /// Adds a component or a bundle, which every instance gets a clone of. Of two values of one
    /// component, the last wins.
    pub fn with<B: Bundle>(mut self, bundle: B) -> Self {
        let root = &mut self.entities[0];
        B::SHAPE.each_leaf(presence(&bundle), &mut |leaf| {
            if let Leaf::Tag(tag) = leaf {
                root.tags.push(tag);
            }
        });
        crate::storage::bundle::put_all(bundle, &mut root.values);
        self
    }

    /// As [`with`](Self::with), for a run-time or [`Data`](crate::Data) component. Fields that
    /// `value` leaves out take their defaults. Fails if it does not fit.
    pub fn with_value(
        mut self,
        component: &ComponentInfo,
        value: impl Into<Value>,
    ) -> Result<Self> {
        let mut row = OwnedRow::default();
        row.push_value(&component.kind, &value.into())?;
        self.entities[0].values.push(Prototype::new(row, None));
        Ok(self)
    }

    /// Adds the next child: a bundle, or a [`Prefab`]. If a base has a child of this name, this
    /// adds to that child and overrides its values.
    pub fn child(mut self, name: impl AsRef<str>, child: impl Into<Prefab>) -> Self {
        let start = self.entities.len();
        self.entities.extend(child.into().entities.into_iter().map(|mut entity| {
            match &mut entity.child_of {
                Some((parent, _)) => *parent += start,
                None => entity.child_of = Some((0, name.as_ref().into())),
            }
            entity
        }));
        self
    }

    /// Links the entity to `target`: a [`part`](Self::part) of the same instance, or an entity that
    /// must be alive at each spawn.
    pub fn relate<R: Relation>(mut self, relation: R, target: impl Into<Entity>) -> Self {
        self.entities[0].links.push((Arc::new(relation), target.into()));
        self
    }

    /// The prefabs that it, or any of its children, extends.
    pub(super) fn needs(&self) -> impl Iterator<Item = &Arc<str>> {
        self.entities.iter().flat_map(|entity| &entity.bases)
    }
}

impl Default for Prefab {
    fn default() -> Self {
        Self::new()
    }
}

impl<B: Bundle> From<B> for Prefab {
    fn from(bundle: B) -> Self {
        Self::new().with(bundle)
    }
}

impl fmt::Debug for Prefab {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let root = &self.entities[0];
        let components: Vec<_> =
            root.values.iter().map(|prototype| prototype.kind().name()).collect();
        let mut prefab = f.debug_struct("Prefab");
        prefab.field("extends", &root.bases).field("components", &components);
        prefab.field("descendants", &(self.entities.len() - 1)).finish()
    }
}

/// A [`Prefab`] with a name, on its way into a world. See [`World::define_prefab`].
#[derive(Debug)]
#[must_use = "nothing is defined until `register` is called"]
pub struct PrefabBuilder<'w> {
    world: &'w mut World,
    name: Arc<str>,
    /// Or the first fault in a value, which waits for `register`.
    prefab: Result<Prefab>,
}

impl World {
    /// Starts a prefab: a named template of an entity and its children. It is not an entity, so no
    /// query sees it.
    ///
    /// ```
    /// # use sheaf_ecs::prelude::*;
    /// # #[derive(Component, Clone)] struct Hull(u32);
    /// # #[derive(Component, Clone)] struct Turret;
    /// # let mut world = World::new();
    /// world.define_prefab("base").with(Hull(10)).child("turret", Turret).register()?;
    /// world.define_prefab("corvette").extends("base").with(Hull(30)).register()?;
    /// let ship = world.spawn_prefab("corvette", ())?;
    /// assert_eq!((world.get::<Hull>(ship)?.0, world.children(ship).len()), (30, 1));
    /// # Ok::<(), sheaf_ecs::Error>(())
    /// ```
    pub fn define_prefab(&mut self, name: impl AsRef<str>) -> PrefabBuilder<'_> {
        PrefabBuilder { world: self, name: name.as_ref().into(), prefab: Ok(Prefab::new()) }
    }

    /// Registers all the prefabs or none, as [`PrefabBuilder::register`] does. They may name each
    /// other in any order.
    pub fn register_prefabs(
        &mut self,
        prefabs: impl IntoIterator<Item = (impl AsRef<str>, Prefab)>,
    ) -> Result<()> {
        self.guard();
        let all =
            prefabs.into_iter().map(|(name, one)| PrefabDefinition::new(name.as_ref().into(), one));
        self.install_prefabs(all.collect(), IfTaken::Fail)
    }
}

impl PrefabBuilder<'_> {
    /// See [`Prefab::extends`].
    pub fn extends(self, base: impl AsRef<str>) -> Self {
        Self { prefab: self.prefab.map(|prefab| prefab.extends(base)), ..self }
    }

    /// See [`Prefab::with`].
    pub fn with<B: Bundle>(self, bundle: B) -> Self {
        Self { prefab: self.prefab.map(|prefab| prefab.with(bundle)), ..self }
    }

    /// See [`Prefab::with_value`]. A value that does not fit fails [`register`](Self::register).
    pub fn with_value(self, component: ComponentId, value: impl Into<Value>) -> Self {
        let info = self.world.component_info(component);
        Self { prefab: self.prefab.and_then(|prefab| prefab.with_value(info?, value)), ..self }
    }

    /// See [`Prefab::child`].
    pub fn child(self, name: impl AsRef<str>, child: impl Into<Prefab>) -> Self {
        Self { prefab: self.prefab.map(|prefab| prefab.child(name, child)), ..self }
    }

    /// See [`Prefab::relate`].
    pub fn relate<R: Relation>(self, relation: R, target: impl Into<Entity>) -> Self {
        Self { prefab: self.prefab.map(|prefab| prefab.relate(relation, target)), ..self }
    }

    /// Stores the prefab. The prefabs that it extends must be registered already.
    ///
    /// Fails, changing nothing, with any [`PrefabProblem`](crate::prefab::PrefabProblem).
    pub fn register(self) -> Result<()> {
        self.world
            .install_prefabs(vec![PrefabDefinition::new(self.name, self.prefab?)], IfTaken::Fail)
    }

    /// As [`register`](Self::register), but takes the place of any prefab of this name.
    ///
    /// The prefabs that extend it follow; if one of them cannot, nothing changes. Instances that
    /// are alive or staged keep what they have.
    pub fn replace(self) -> Result<()> {
        self.world
            .install_prefabs(vec![PrefabDefinition::new(self.name, self.prefab?)], IfTaken::Replace)
    }
}
