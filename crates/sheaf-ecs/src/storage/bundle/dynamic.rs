//! A bundle whose contents are decided at run time.

use std::fmt;

use super::{Bundle, Leaf, OwnedRow, Parts, Placement, Signature, presence};
use crate::base::entity::TableId;
use crate::base::error::Result;
use crate::base::schema::Value;
use crate::storage::Storage;
use crate::storage::component::{
    Component, ComponentId, ComponentIndex, ComponentInfo, ComponentType, Descriptor, MAX_COLUMNS,
    Registry, check_distinct,
};

/// Collects bundles for one entity, for [`World::spawn_dynamic`](crate::World::spawn_dynamic) and
/// [`World::insert_dynamic`](crate::World::insert_dynamic).
///
/// Using it empties it and keeps its memory. Of two values of one component, the last wins.
///
/// ```
/// # use sheaf_ecs::prelude::*;
/// # #[derive(Component)] struct Hull(u32);
/// # #[derive(Component)] struct Hostile;
/// # let (mut world, at_war) = (World::new(), true);
/// let mut parts = DynamicBundle::new();
/// parts.add(Hull(30));
/// if at_war {
///     parts.add(Hostile);
/// }
/// let ship = world.spawn_dynamic(&mut parts);
/// assert!(world.has::<(Hull, Hostile)>(ship));
/// ```
#[derive(Default)]
pub struct DynamicBundle {
    values: OwnedRow,
    tags: Vec<&'static Descriptor>,
    /// An upper bound on the number of columns of the run-time values that were added.
    columns: usize,
}

impl DynamicBundle {
    /// An empty bundle. It does not allocate.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a component or a bundle.
    pub fn add<B: Bundle>(&mut self, bundle: B) -> &mut Self {
        B::SHAPE.each_leaf(presence(&bundle), &mut |leaf| {
            if let Leaf::Tag(tag) = leaf {
                self.tags.push(tag);
            }
        });
        super::put_all(bundle, &mut self.values);
        self
    }

    /// Adds a component or a bundle, for chaining.
    #[must_use]
    pub fn with<B: Bundle>(mut self, bundle: B) -> Self {
        self.add(bundle);
        self
    }

    /// Adds a run-time or [`Data`](crate::Data) component. Fields that `value` leaves out take
    /// their defaults. If it does not fit, or no entity could have so many columns, the bundle is
    /// unchanged.
    ///
    /// A world that does not know the component [adopts](crate::World::adopt_component) it.
    pub fn add_value(
        &mut self,
        component: &ComponentInfo,
        value: impl Into<Value>,
    ) -> Result<&mut Self> {
        if self.add_if_hidden(component) {
            return Ok(self);
        }
        let columns = self.columns + component.kind.columns();
        if columns > MAX_COLUMNS {
            check_distinct(&mut self.values.kinds().chain([&component.kind]), 0)?;
        }
        self.values.push_value(&component.kind, &value.into())?;
        self.columns = columns;
        Ok(self)
    }

    pub(crate) fn kinds(&self) -> impl Iterator<Item = &ComponentType> {
        self.values.kinds()
    }

    /// Keeps an archetype's hidden tag apart from the values, since only a spawn attaches it.
    fn add_if_hidden(&mut self, component: &ComponentInfo) -> bool {
        match component.kind {
            ComponentType::Rust(tag) if component.is_membership() => self.tags.push(tag),
            _ => return false,
        }
        true
    }

    /// Adds the value of `component` that `push` pushes, unless that is a hidden tag.
    pub(crate) fn add_with(&mut self, component: &ComponentInfo, push: impl FnOnce(&mut OwnedRow)) {
        if !self.add_if_hidden(component) {
            push(&mut self.values);
        }
    }

    /// Adds the value that `bytes` encode.
    #[cfg(feature = "scene")]
    pub(crate) fn add_decoded(&mut self, kind: &ComponentType, bytes: &[u8]) -> Result<()> {
        self.values.push_decoded(kind, bytes)
    }

    pub(crate) fn of_values(
        components: &Registry,
        values: impl IntoIterator<Item = (ComponentId, Value)>,
    ) -> Result<Self> {
        let mut bundle = Self::new();
        for (component, value) in values {
            bundle.add_value(components.resolve(component)?, value)?;
        }
        Ok(bundle)
    }

    /// Whether a `C` was added.
    pub fn has<C: Component>(&self) -> bool {
        self.values.kinds().any(|kind| *kind == ComponentType::Rust(Descriptor::of::<C>()))
    }

    /// Whether nothing was added.
    pub fn is_empty(&self) -> bool {
        self.values.kinds().next().is_none()
    }

    /// Drops the values.
    pub fn clear(&mut self) {
        self.tags.clear();
        self.columns = 0;
        self.values.clear();
    }

    /// The change that attaches the values, without the hidden tags.
    fn signature(&self, components: &mut Registry) -> Signature {
        let given = self.values.kinds().map(|kind| components.register_type(kind)).collect();
        Signature { given, ..Signature::default() }
    }

    /// The values, for a new entity in `state`. Call this inside [`drain`](Self::drain).
    pub(crate) fn for_spawn<'a>(
        &'a mut self,
        storage: &mut Storage,
        state: ComponentIndex,
    ) -> impl Placement + use<'a> {
        let mut signature = self.signature(&mut storage.components);
        signature.tags.extend(self.tags.iter().map(|tag| storage.components.register(tag)));
        signature.add_state(&mut storage.components, state);
        self.values.moved(storage.find_edge(TableId::EMPTY, &signature), 0)
    }

    /// The values, for an entity of `table`, unless they would take it past a limit.
    pub(crate) fn for_insert<'a>(
        &'a mut self,
        storage: &mut Storage,
        table: TableId,
    ) -> Result<impl Placement + use<'a>> {
        let signature = self.signature(&mut storage.components);
        signature.check(storage, table)?;
        Ok(self.values.moved(storage.find_edge(table, &signature), 0))
    }

    /// Adds the values to the current step of `parts`, and the hidden tags if `spawning`.
    pub(crate) fn move_to(mut self, parts: &mut Parts, components: &mut Registry, spawning: bool) {
        let tags = self.tags.iter().filter(|_| spawning);
        parts.step.tags.extend(tags.map(|tag| components.register(tag)));
        parts.add_with(components, |values| {
            (0..self.values.len()).for_each(|at| values.push_moved(&mut self.values, at));
        });
    }

    /// Calls `place` with the bundle, and clears it if that has moved the values out, even if it
    /// then panics.
    pub(crate) fn drain<T>(&mut self, place: impl FnOnce(&mut Self) -> T) -> T {
        struct Draining<'a>(&'a mut DynamicBundle);

        impl Drop for Draining<'_> {
            fn drop(&mut self) {
                if self.0.is_empty() {
                    self.0.clear();
                }
            }
        }

        place(Draining(self).0)
    }
}

impl fmt::Debug for DynamicBundle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.values.kinds().map(ComponentType::name)).finish()
    }
}
