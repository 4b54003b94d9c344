//! Listing the `Local`s and the queues of events that a world keeps.

use super::abilities::AnyAbilities;
use super::saved::Origin;
use crate::base::name::Short;
use crate::base::sort::ColdSort;
use crate::world::World;

/// A [`Local`](struct@crate::Local) or a queue of events that a world keeps for its systems.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SystemDataInfo {
    name: String,
    system: Option<String>,
    is_clone: bool,
    is_data: bool,
    is_transient: bool,
}

impl SystemDataInfo {
    /// The stable name of the type.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The stable name of the system whose `Local` this is; `None` for events.
    pub fn system(&self) -> Option<&str> {
        self.system.as_deref()
    }

    /// Whether the world knows how to clone the type.
    pub fn is_clone(&self) -> bool {
        self.is_clone
    }

    /// Whether the world knows the type to be [`Data`](trait@crate::Data).
    pub fn is_data(&self) -> bool {
        self.is_data
    }

    /// Whether the data is outside the world's state, by its type or as part of a system that only
    /// watches.
    pub fn is_transient(&self) -> bool {
        self.is_transient
    }
}

impl dyn AnyAbilities {
    pub(crate) fn describe(&self) -> SystemDataInfo {
        SystemDataInfo {
            name: self.given_name().map_or_else(|| Short(self.path()).to_string(), Into::into),
            system: None,
            is_clone: self.is_clone(),
            is_data: self.data().is_some(),
            is_transient: self.is_transient(),
        }
    }
}

impl Origin {
    pub(super) fn describe(&self) -> SystemDataInfo {
        let name = match self {
            Self::Rust(kind) => return kind.describe(),
            Self::Kept(name, _) => name.to_string(),
        };
        SystemDataInfo { name, system: None, is_clone: true, is_data: true, is_transient: false }
    }
}

impl World {
    /// Lists the `Local`s and the queues of events that the world keeps, by system and then name.
    pub fn system_data(&self) -> Vec<SystemDataInfo> {
        let catalogue = &self.systems().catalogue;
        let mut all: Vec<_> =
            self.systems().logs.queues().map(|queue| queue.origin(catalogue).describe()).collect();
        for (identity, memory) in self.systems().iter() {
            all.extend(memory.locals.iter().map(|local| {
                let mut data = local.origin(catalogue).describe();
                data.system = Some(identity.name.to_string());
                data.is_transient |= !identity.is_state;
                data
            }));
        }
        all.cold_sort_by(|a, b| (&a.system, &a.name).cmp(&(&b.system, &b.name)));
        all
    }
}
