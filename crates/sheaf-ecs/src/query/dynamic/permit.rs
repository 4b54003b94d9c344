//! What a run-time system has declared, and so may borrow while others run.

use crate::base::error::{Error, Result, TypeKind};
use crate::base::name::TypeName;
use crate::storage::component::{ComponentInfo, ComponentType};
use crate::storage::resource::ResourceType;

/// The types that a system may read, each with whether it may also write it. It fits every world.
#[derive(Default)]
pub(crate) struct Permit {
    pub(crate) components: Vec<(ComponentType, bool)>,
    pub(crate) resources: Vec<(ResourceType, bool)>,
}

impl Permit {
    pub(crate) fn check_component(&self, info: &ComponentInfo, writes: bool) -> Result<()> {
        check(&self.components, &info.kind, writes)
            .ok_or_else(|| undeclared(TypeKind::Component, info.type_name(), writes))
    }

    pub(crate) fn check_resource(&self, kind: &ResourceType, writes: bool) -> Result<()> {
        check(&self.resources, kind, writes)
            .ok_or_else(|| undeclared(TypeKind::Resource, kind.name(), writes))
    }
}

fn check<T: PartialEq>(declared: &[(T, bool)], wanted: &T, writes: bool) -> Option<()> {
    declared.iter().any(|(kind, may_write)| kind == wanted && (*may_write || !writes)).then_some(())
}

#[cold]
fn undeclared(kind: TypeKind, name: TypeName, writes: bool) -> Error {
    Error::Undeclared { kind, name, writes }
}
