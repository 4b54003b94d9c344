//! Where a table keeps the components of the archetypes that its entities are members of.

use std::any::TypeId;
use std::sync::Arc;

use super::NO_LANE;
use crate::storage::component::{ComponentInfo, ComponentType};

/// The first lane of each component of one archetype, so that its accessors look none of them up.
pub(super) struct Declared {
    pub(super) archetype: TypeId,
    pub(super) lanes: [u16; 16],
}

impl Declared {
    /// Lists each archetype that the table has the tag and every component of, unless the archetype
    /// has more than 16 components.
    pub(super) fn all(components: &[Arc<ComponentInfo>], lane_of: &[u16]) -> Box<[Self]> {
        let lane = |part: TypeId| {
            let is_part = |info: &&Arc<ComponentInfo>| match info.kind {
                ComponentType::Rust(descriptor) => descriptor.type_id == part,
                ComponentType::Defined(_) => false,
            };
            components.iter().find(is_part).map(|info| lane_of[info.index().get()])
        };
        let tags = components.iter().filter_map(|info| info.membership()).filter(|tag| !tag.exact);
        let declared = tags.filter_map(|tag| {
            let (archetype, parts) = (tag.parts)();
            let mut lanes = [NO_LANE; 16];
            for (position, part) in parts.iter().enumerate() {
                *lanes.get_mut(position)? = lane(part.type_id)?;
            }
            (!parts.is_empty()).then_some(Self { archetype, lanes })
        });
        declared.collect()
    }
}
