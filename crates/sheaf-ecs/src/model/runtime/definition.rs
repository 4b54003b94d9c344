//! Defining a component from a schema.

use std::sync::Arc;

use crate::base::error::{Result, TypeKind};
use crate::base::schema::{DataError, DataErrorKind, IntoSchema, Schema};
use crate::storage::component::{
    Component, ComponentId, ComponentInfo, ComponentType, Defined, Descriptor, Options,
    RESERVED_PREFIX,
};
use crate::world::World;

/// A schema with storage options, for [`World::define_component`].
#[derive(Debug)]
#[must_use]
pub struct Definition {
    schema: Result<Schema>,
    options: Options,
}

impl Definition {
    /// A definition with no options. A mistake in the schema is reported when it is defined.
    pub fn new(schema: impl IntoSchema) -> Self {
        Self { schema: schema.into_schema(), options: Options::default() }
    }

    /// Stores it outside the tables, for a component that comes and goes all the time.
    pub fn sparse(mut self) -> Self {
        self.options.sparse = true;
        self
    }

    /// Keeps ticks per row, so that queries can ask what was added or changed.
    pub fn tracked(mut self) -> Self {
        self.options.tracked = true;
        self
    }

    /// Keeps it outside the world's state. It is stored sparse.
    pub fn transient(mut self) -> Self {
        self.options.transient = true;
        self.sparse()
    }

    /// Stores each value as one [`Value`](crate::Value), even if its fields could have columns.
    pub fn whole(mut self) -> Self {
        self.options.whole = true;
        self
    }

    fn check(self) -> Result<ComponentType> {
        let schema = self.schema?;
        check_names(&schema, TypeKind::Component)?;
        Ok(ComponentType::Defined(Arc::new(Defined::new(schema, self.options))))
    }
}

/// Refuses a name or an alias that is blank, or is for the library's own types.
pub(super) fn check_names(schema: &Schema, kind: TypeKind) -> Result<()> {
    for name in schema.aliases().iter().map(String::as_str).chain([schema.name()]) {
        if name.trim().is_empty() || name.starts_with(RESERVED_PREFIX) {
            let problem = format!("a {kind} cannot be called {name:?}");
            let help = format!("give a name that does not start with `{RESERVED_PREFIX}`");
            return Err(DataError::new(DataErrorKind::BadSchema, problem).with_help(help).into());
        }
    }
    Ok(())
}

impl<S: IntoSchema> From<S> for Definition {
    fn from(schema: S) -> Self {
        Self::new(schema)
    }
}

impl World {
    /// Makes a component that has no Rust type, from a schema or a [`Definition`].
    ///
    /// Each number, `bool`, `char` and entity of a record gets a column, a record with no fields is a
    /// tag, and anything else is stored as a [`Value`](crate::Value). The id is the identity: each call makes
    /// another component.
    ///
    /// ```
    /// # use sheaf_ecs::prelude::*;
    /// # let mut world = World::new();
    /// # let e = world.spawn(());
    /// let heat = world.define_component(Schema::record("Heat").field::<f32>("kelvin"))?;
    /// world.add_ids(e, &[heat])?;
    /// world.set_value(e, heat, "kelvin", 300.0f32)?;
    /// assert_eq!(world.get_value(e, heat, "kelvin")?, Value::F32(300.0));
    /// # Ok::<(), sheaf_ecs::Error>(())
    /// ```
    pub fn define_component(&mut self, definition: impl Into<Definition>) -> Result<ComponentId> {
        let kind = definition.into().check()?;
        Ok(self.id_for(&kind))
    }

    /// Defines all of the components, or none if one is at fault. The ids are in the same order.
    pub fn define_components(
        &mut self,
        definitions: impl IntoIterator<Item: Into<Definition>>,
    ) -> Result<Vec<ComponentId>> {
        let checked = definitions.into_iter().map(|definition| definition.into().check());
        let kinds = checked.collect::<Result<Vec<_>>>()?;
        Ok(kinds.iter().map(|kind| self.id_for(kind)).collect())
    }

    /// The id of the Rust component `C`, which is registered if need be.
    pub fn component_id<C: Component>(&mut self) -> ComponentId {
        self.id_for(&ComponentType::Rust(Descriptor::of::<C>()))
    }

    /// This world's id for a component of any world, which is registered here if need be.
    pub fn adopt_component(&mut self, component: &ComponentInfo) -> ComponentId {
        self.id_for(&component.kind)
    }

    /// What the world knows about a component. Fails for the id of another world.
    pub fn component_info(&self, component: ComponentId) -> Result<&ComponentInfo> {
        self.storage().components.resolve(component).map(|info| &**info)
    }

    pub(crate) fn id_for(&mut self, kind: &ComponentType) -> ComponentId {
        let index = self.guard().components_mut().register_type(kind);
        self.storage().components.info(index).id()
    }
}
