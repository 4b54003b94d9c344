//! A resource apart from any world: a Rust type, or a name and a schema given at run time.

use std::any::Any;
use std::sync::Arc;

use super::{Boxed, Resource, ResourceDescriptor};
use crate::base::error::{Result, TypeKind};
use crate::base::name::TypeName;
use crate::base::schema::codec::{Decoder, Outcome, decode_value};
use crate::base::schema::{Schema, Value};
use crate::storage::Held;
use crate::storage::component::Abilities;

/// A resource apart from any world. Run-time ones are the same if their names and schemas are.
#[derive(Clone)]
pub(crate) struct ResourceType {
    /// Describes what its slot holds, which is a [`DefinedValue`] for every run-time resource.
    pub(crate) descriptor: &'static ResourceDescriptor,
    defined: Option<Arc<DefinedResource>>,
}

#[derive(PartialEq, Eq)]
struct DefinedResource {
    name: Arc<str>,
    schema: Schema,
}

/// The value of a run-time resource. It conforms to that resource's schema.
#[derive(Clone)]
struct DefinedValue(Value);

impl Resource for DefinedValue {
    const ABILITIES: Abilities<Self> = Abilities { clone: Some(Self::clone), ..Abilities::NONE };
}

impl From<&'static ResourceDescriptor> for ResourceType {
    #[inline]
    fn from(descriptor: &'static ResourceDescriptor) -> Self {
        Self { descriptor, defined: None }
    }
}

impl PartialEq for ResourceType {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        self.descriptor.type_id == other.descriptor.type_id && self.defined == other.defined
    }
}

impl ResourceType {
    /// A saved resource's name need not be that of its schema.
    pub(crate) fn defined(name: &str, schema: Schema) -> Self {
        let defined = Some(Arc::new(DefinedResource { name: name.into(), schema }));
        Self { descriptor: ResourceDescriptor::of::<DefinedValue>(), defined }
    }

    #[inline]
    pub(crate) fn is_runtime(&self) -> bool {
        self.defined.is_some()
    }

    pub(crate) fn name(&self) -> TypeName {
        match &self.defined {
            Some(defined) => TypeName::text(defined.name.clone()),
            None => TypeName::of(&self.descriptor.naming),
        }
    }

    /// The full path of the Rust type.
    pub(crate) fn path(&self) -> &'static str {
        if self.is_runtime() { "a run-time resource" } else { (self.descriptor.naming.path)() }
    }

    pub(crate) fn schema(&self) -> Option<&Schema> {
        match &self.defined {
            Some(defined) => Some(&defined.schema),
            None => self.descriptor.data.map(|data| data.fns.schema()),
        }
    }

    /// Its schema, if it can be read and written by value.
    pub(crate) fn data(&self) -> Result<&Schema> {
        self.schema().ok_or_else(|| TypeKind::Resource.not_data(self.name()))
    }

    /// Reads a value, as its slot holds it. Panics unless it is `Data`.
    pub(crate) fn decode(&self, input: &mut Decoder<'_>) -> Outcome<Boxed> {
        match &self.defined {
            Some(defined) => Ok(Box::new(DefinedValue(decode_value(&defined.schema, input)?))),
            None => (self.descriptor.data.expect("the resource is `Data`").decode)(input),
        }
    }

    /// What its slot holds, if it is `Data`.
    pub(crate) fn hold<'a>(&'a self, value: &'a dyn Any) -> Option<Held<'a>> {
        match (&self.defined, value.downcast_ref()) {
            (Some(defined), Some(DefinedValue(value))) => Some(Held::Kept(&defined.schema, value)),
            _ => Some(Held::Rust(self.descriptor.data?.fns, value)),
        }
    }

    /// Replaces the part at `path` of what its slot holds. Panics unless it is `Data`.
    pub(crate) fn set(&self, value: &mut dyn Any, path: &str, new: &Value) -> Result<()> {
        match (&self.defined, value.downcast_mut()) {
            (Some(defined), Some(DefinedValue(value))) => defined.schema.set(value, path, new),
            _ => self.descriptor.data.expect("the resource is `Data`").fns.set(value, path, new),
        }
    }
}
