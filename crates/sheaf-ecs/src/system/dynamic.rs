//! Systems that say at run time what they read and write.

use std::fmt;

use super::access::Borrowed;
use super::param::{Declared, DeclaredWorld};
use super::{IntoSystems, System, Systems, Time};
use crate::base::entity::Entity;
use crate::base::error::Result;
use crate::base::schema::Value;
use crate::base::schema::plain::Cell;
use crate::query::dynamic::{Bindings, DynamicQuery, Matches, Permit};
use crate::storage::component::{ComponentId, ComponentInfo};
use crate::storage::relation::Neighbours;
use crate::world::World;
use crate::world::staging::Commands;

/// Declares what a system reads and writes, by id and by name. A schedule runs it beside the systems
/// that it does not conflict with, as it does a typed one.
///
/// ```
/// # use sheaf_ecs::prelude::*;
/// use sheaf_ecs::runtime::{DynamicQuery, DynamicSystem};
/// # let mut world = World::new();
/// let heat = world.define_component(Schema::record("Heat").field::<f32>("kelvin"))?;
/// let kelvin = world.column::<f32>(heat, "kelvin")?;
/// let hot = DynamicQuery::new().all([heat]);
/// let cool = DynamicSystem::new("cool").writes([heat]).run(&world, move |world| {
///     world.select_mut(&hot)?.for_each_chunk(kelvin.write(), |all| all.fill(0.0))
/// })?;
/// Schedule::new().add(Phase::Update, cool);
/// # Ok::<(), sheaf_ecs::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use = "call `run`, and add the result to a schedule"]
pub struct DynamicSystem {
    name: String,
    /// Each with whether it is written.
    components: Vec<(ComponentId, bool)>,
    resources: Vec<(String, bool)>,
}

impl DynamicSystem {
    /// A system that declares nothing yet. Errors, timings, orderings and the world know it by `name`.
    pub fn new(name: &str) -> Self {
        Self { name: name.to_owned(), components: Vec::new(), resources: Vec::new() }
    }

    /// Lets it read these components, of any entity, and test their changes.
    pub fn reads(mut self, components: impl IntoIterator<Item = ComponentId>) -> Self {
        self.components.extend(components.into_iter().map(|component| (component, false)));
        self
    }

    /// Lets it read and write these components, of any entity.
    pub fn writes(mut self, components: impl IntoIterator<Item = ComponentId>) -> Self {
        self.components.extend(components.into_iter().map(|component| (component, true)));
        self
    }

    /// Lets it read the resource with this stable name or alias.
    pub fn reads_resource(mut self, name: &str) -> Self {
        self.resources.push((name.to_owned(), false));
        self
    }

    /// Lets it read and write the resource with this stable name or alias.
    pub fn writes_resource(mut self, name: &str) -> Self {
        self.resources.push((name.to_owned(), true));
        self
    }

    /// Makes the system that calls `work`. Fails unless `world` knows all that was declared.
    pub fn run(
        self,
        world: &World,
        work: impl FnMut(&mut SystemWorld<'_>) -> Result<()> + Send + 'static,
    ) -> Result<Systems> {
        let permit = self.permit(world)?;
        let borrows = borrows_of(&permit);
        let systems = match tracks_changes(&permit) {
            true => Plain::<true>(permit, Box::new(work)).named(&self.name),
            false => Plain::<false>(permit, Box::new(work)).named(&self.name),
        };
        Ok(systems.also_borrowing(borrows))
    }

    /// As [`run`](Self::run), for a system that also stages changes. Those need no declaration.
    pub fn run_with_commands(
        self,
        world: &World,
        work: impl FnMut(&mut SystemWorld<'_>, &mut Commands<'_>) -> Result<()> + Send + 'static,
    ) -> Result<Systems> {
        let permit = self.permit(world)?;
        let borrows = borrows_of(&permit);
        let systems = match tracks_changes(&permit) {
            true => Staging::<true>(permit, Box::new(work)).named(&self.name),
            false => Staging::<false>(permit, Box::new(work)).named(&self.name),
        };
        Ok(systems.also_borrowing(borrows))
    }

    fn permit(&self, world: &World) -> Result<Permit> {
        let mut permit = Permit::default();
        for (component, writes) in &self.components {
            permit.components.push((world.component_info(*component)?.kind.clone(), *writes));
        }
        for (name, writes) in &self.resources {
            permit.resources.push((world.resource_named(name)?.kind.clone(), *writes));
        }
        Ok(permit)
    }
}

/// What a schedule has to know of a system, so that its permit holds.
fn borrows_of(permit: &Permit) -> Vec<(Borrowed, bool)> {
    let components = permit.components.iter().cloned();
    let resources = permit.resources.iter().cloned();
    let components = components.map(|(kind, writes)| (Borrowed::Values(kind), writes));
    components.chain(resources.map(|(kind, writes)| (Borrowed::Resource(kind), writes))).collect()
}

fn tracks_changes(permit: &Permit) -> bool {
    permit.components.iter().any(|(kind, _)| kind.is_tracked())
}

type PlainWork = dyn FnMut(&mut SystemWorld<'_>) -> Result<()> + Send;
type StagingWork = dyn FnMut(&mut SystemWorld<'_>, &mut Commands<'_>) -> Result<()> + Send;

/// A run-time system without commands. Its node also borrows all that the permit lists.
struct Plain<const TRACKS: bool>(Permit, Box<PlainWork>);

/// As [`Plain`], with commands.
struct Staging<const TRACKS: bool>(Permit, Box<StagingWork>);

impl<const TRACKS: bool> System for Plain<TRACKS> {
    type Params<'w> = Declared<'w, TRACKS>;
    type Output = Result<()>;

    fn run(&mut self, declared: Self::Params<'_>) -> Result<()> {
        self.1(&mut SystemWorld(declared.with(&self.0)))
    }
}

impl<const TRACKS: bool> System for Staging<TRACKS> {
    type Params<'w> = (Declared<'w, TRACKS>, Commands<'w>);
    type Output = Result<()>;

    fn run(&mut self, (declared, mut commands): Self::Params<'_>) -> Result<()> {
        self.1(&mut SystemWorld(declared.with(&self.0)), &mut commands)
    }
}

/// The world as a [`DynamicSystem`] sees it while others may be running.
///
/// Reading or writing what the system has not declared fails with
/// [`Error::Undeclared`](crate::Error::Undeclared). Which entities exist, which components they have,
/// their links, their keys and the time need no declaration.
pub struct SystemWorld<'w>(DeclaredWorld<'w>);

impl<'w> SystemWorld<'w> {
    /// See [`World::select`]. Without a [`since`](DynamicQuery::since) of its own, the query looks for
    /// changes since the system last ran.
    pub fn select(&self, query: &DynamicQuery) -> Result<Matches<'_>> {
        self.0.select(query)
    }

    /// See [`World::select_mut`] and [`select`](Self::select).
    pub fn select_mut(&mut self, query: &DynamicQuery) -> Result<Matches<'_, true>> {
        self.0.select_mut(query)
    }

    /// See [`World::bindings`] and [`select`](Self::select).
    pub fn bindings(&self, query: &DynamicQuery) -> Result<Bindings> {
        self.0.bindings(query)
    }

    /// See [`World::get_stored_value`].
    pub fn get_stored_value(
        &self,
        entity: impl Into<Entity>,
        component: ComponentId,
        path: &str,
    ) -> Result<Value> {
        self.0.reading(component)?.get_stored_value(entity, component, path)
    }

    /// See [`World::get_column`].
    pub fn get_column<T: Cell>(
        &self,
        entities: &[Entity],
        component: ComponentId,
        path: &str,
    ) -> Result<Vec<T>> {
        self.0.reading(component)?.get_column(entities, component, path)
    }

    /// As [`World::set_value`], except that no observer runs, as for a write through `&mut`.
    pub fn write_value(
        &mut self,
        entity: impl Into<Entity>,
        component: ComponentId,
        path: &str,
        value: impl Into<Value>,
    ) -> Result<()> {
        self.0.write_value(entity.into(), component, path, &value.into())
    }

    /// See [`World::get_resource_value`].
    pub fn get_resource_value(&self, name: &str, path: &str) -> Result<Value> {
        self.0.reading_resource(name)?.get_resource_value(name, path)
    }

    /// See [`World::set_resource_value`].
    pub fn set_resource_value(
        &mut self,
        name: &str,
        path: &str,
        value: impl Into<Value>,
    ) -> Result<()> {
        self.0.set_resource_value(name, path, &value.into())
    }

    /// The resource `sheaf::Random`, with the streams of this system. It must be declared.
    #[cfg(feature = "random")]
    pub fn random(&mut self) -> Result<&'w crate::world::random::Random> {
        self.0.random()
    }

    /// See [`World::time`].
    pub fn time(&self) -> Time {
        self.0.structure().time().clone()
    }

    /// See [`World::contains`].
    pub fn contains(&self, entity: impl Into<Entity>) -> bool {
        self.0.structure().contains(entity)
    }

    /// See [`World::has_id`].
    pub fn has_id(&self, entity: impl Into<Entity>, component: ComponentId) -> Result<bool> {
        self.0.structure().has_id(entity, component)
    }

    /// See [`World::component_named`].
    pub fn component_named(&self, name: &str) -> Result<&'w ComponentInfo> {
        self.0.structure().component_named(name)
    }

    /// See [`World::find`].
    pub fn find(&self, key: &str) -> Option<Entity> {
        self.0.structure().find(key)
    }

    /// See [`World::targets_named`].
    pub fn targets_named(
        &self,
        source: impl Into<Entity>,
        relation: &str,
    ) -> Result<Neighbours<'w>> {
        self.0.structure().targets_named(source, relation)
    }

    /// See [`World::sources_named`].
    pub fn sources_named(
        &self,
        target: impl Into<Entity>,
        relation: &str,
    ) -> Result<Neighbours<'w>> {
        self.0.structure().sources_named(target, relation)
    }

    /// See [`World::get_relation_value`].
    pub fn get_relation_value(
        &self,
        source: impl Into<Entity>,
        relation: &str,
        target: impl Into<Entity>,
        path: &str,
    ) -> Result<Value> {
        self.0.structure().get_relation_value(source, relation, target, path)
    }
}

impl fmt::Debug for SystemWorld<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SystemWorld").finish_non_exhaustive()
    }
}
