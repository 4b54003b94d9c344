//! A bundle whose contents are decided at run time.

use std::fmt;

use super::kinds::presence;
use super::{Bundle, Erased, Leaf, Parts, Signature, Sink, Source};
use crate::base::entity::TableId;
use crate::base::error::Result;
use crate::base::memory::Values;
use crate::base::schema::Value;
use crate::storage::Storage;
use crate::storage::component::{
    Component, ComponentId, ComponentInfo, ComponentType, Descriptor, MAX_COLUMNS, Registry,
    check_distinct,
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
    /// One for each of `parts`.
    values: Values,
    parts: Vec<ComponentType>,
    tags: Vec<&'static Descriptor>,
    /// At least as many as the run-time values that were added have.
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
        B::put(bundle, &mut Collector(self));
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
            check_distinct(&mut self.parts.iter().chain([&component.kind]), 0)?;
        }
        component.kind.push_value(&value.into(), &mut self.values)?;
        self.columns = columns;
        self.parts.push(component.kind.clone());
        Ok(self)
    }

    /// Keeps an archetype's hidden tag apart from the values, since only a spawn attaches it.
    fn add_if_hidden(&mut self, component: &ComponentInfo) -> bool {
        match component.kind {
            ComponentType::Rust(tag) if component.is_membership() => self.tags.push(tag),
            _ => return false,
        }
        true
    }

    /// # Safety
    /// `push` pushes one value of `component`, or panics having pushed none.
    pub(crate) unsafe fn add_with(
        &mut self,
        component: &ComponentInfo,
        push: impl FnOnce(&mut Values),
    ) {
        if !self.add_if_hidden(component) {
            push(&mut self.values);
            self.parts.push(component.kind.clone());
        }
    }

    /// Adds the value that `bytes` encode.
    #[cfg(feature = "scene")]
    pub(crate) fn add_decoded(&mut self, kind: &ComponentType, bytes: &[u8]) -> Result<()> {
        kind.push_decoded(bytes, &mut self.values)?;
        self.parts.push(kind.clone());
        Ok(())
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
        self.parts.contains(&ComponentType::Rust(Descriptor::of::<C>()))
    }

    /// Whether nothing was added.
    pub fn is_empty(&self) -> bool {
        self.parts.is_empty()
    }

    /// Drops the values.
    pub fn clear(&mut self) {
        self.parts.clear();
        self.tags.clear();
        self.columns = 0;
        self.values.clear();
    }

    /// Makes `signature` the change that attaches the values; hidden tags only if `spawning`.
    pub(crate) fn describe(
        &self,
        storage: &mut Storage,
        spawning: bool,
        signature: &mut Signature,
    ) {
        signature.clear();
        signature
            .given
            .extend(self.parts.iter().map(|part| storage.components.register_type(part)));
        if spawning {
            signature.tags.extend(self.tags.iter().map(|tag| storage.components.register(tag)));
        }
    }

    /// What inserting the bundle does to a row of `table`, unless that would pass a limit.
    pub(crate) fn signature_to_insert(
        &self,
        storage: &mut Storage,
        table: TableId,
    ) -> Result<Signature> {
        let mut signature = Signature::default();
        self.describe(storage, false, &mut signature);
        signature.check(storage, table)?;
        Ok(signature)
    }

    /// Adds the values to the current step of `parts`; hidden tags only if `spawning`.
    pub(crate) fn move_to(mut self, parts: &mut Parts, storage: &mut Storage, spawning: bool) {
        let tags = self.tags.iter().filter(|_| spawning);
        parts.step.tags.extend(tags.map(|tag| storage.components.register(tag)));
        for (index, part) in self.parts.iter().enumerate() {
            // SAFETY: the value is of this part, and moves at once into a place made for one.
            unsafe {
                parts.add_with(storage.components.register_type(part), |values| {
                    let place = values.push_uninit(part.layout(), part.drop_fn());
                    place.copy_from_nonoverlapping(self.values.take(index), part.layout().size());
                });
            }
        }
    }

    /// The values, in the order of [`describe`](Self::describe). Writing them empties the bundle.
    pub(crate) fn drain(&mut self) -> impl Source {
        Drain(self)
    }
}

struct Drain<'a>(&'a mut DynamicBundle);

impl Source for Drain<'_> {
    unsafe fn write(self, placer: &mut super::place::Placer) {
        let DynamicBundle { values, parts, .. } = self.0;
        // SAFETY: the caller's promise.
        unsafe { Erased((0..parts.len()).map(|index| values.take(index))).write(placer) };
        self.0.clear();
    }
}

struct Collector<'a>(&'a mut DynamicBundle);

impl Sink for Collector<'_> {
    #[inline]
    fn put<C: Component>(&mut self, value: C) {
        self.0.values.push(value);
        self.0.parts.push(ComponentType::Rust(Descriptor::of::<C>()));
    }
}

impl fmt::Debug for DynamicBundle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.parts.iter().map(|part| part.name())).finish()
    }
}
