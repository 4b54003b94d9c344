//! Listing prefabs and reading what their instances get.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use super::Template;
use super::library::LibraryEntry;
use super::template::TemplateNode;
use crate::base::error::Result;
use crate::base::schema::Value;
use crate::base::sort::ColdSort;
use crate::storage::component::{Component, ComponentInfo};
use crate::world::World;

/// Describes a prefab, or one of its children, with all that it inherits.
#[derive(Clone)]
pub struct PrefabInfo {
    name: Arc<str>,
    pub(super) template: Arc<Template>,
    node: usize,
}

impl World {
    /// Describes the prefab, if there is one.
    pub fn prefab(&self, name: &str) -> Option<PrefabInfo> {
        self.prefab_library().named.get(name).map(|entry| PrefabInfo::of(entry))
    }

    /// Describes every prefab. The map is the caller's own.
    pub fn prefabs(&self) -> BTreeMap<String, PrefabInfo> {
        let entries = self.prefab_library().named.iter();
        entries.map(|(name, entry)| (name.to_string(), PrefabInfo::of(entry))).collect()
    }
}

impl PrefabInfo {
    fn of(entry: &LibraryEntry) -> Self {
        Self { name: entry.definition.name.clone(), template: entry.template.clone(), node: 0 }
    }

    fn node(&self) -> &TemplateNode {
        &self.template.nodes[self.node]
    }

    /// The name of the prefab, or of the child among its siblings.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The stable names of its components, sorted. What they require is not listed.
    pub fn components(&self) -> Vec<String> {
        let values = self.node().values.iter();
        let mut names: Vec<_> =
            values.map(|slot| slot.prototype.kind().name().to_string()).collect();
        names.cold_sort();
        names
    }

    /// The value of `C` that instances get a clone of, if it has one.
    pub fn get<C: Component>(&self) -> Option<&C> {
        self.node().values.iter().find_map(|slot| slot.prototype.row().downcast(0))
    }

    /// A copy of the part at `path` of the value that instances get, if it has the component.
    pub fn get_value(&self, component: &ComponentInfo, path: &str) -> Result<Option<Value>> {
        let slot = self.node().values.iter().find(|slot| slot.prototype.kind() == &component.kind);
        slot.map(|slot| slot.prototype.row().get(0, path)).transpose()
    }

    /// The entity's children, in order. O(the prefab's entities).
    pub fn children(&self) -> impl Iterator<Item = PrefabInfo> {
        self.template.nodes.iter().enumerate().filter_map(|(node, child)| {
            let (_, name) = child.child_of.as_ref().filter(|(parent, _)| *parent == self.node)?;
            Some(Self { name: name.clone(), template: self.template.clone(), node })
        })
    }
}

impl fmt::Debug for PrefabInfo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let children: Vec<_> = self.children().map(|child| child.name).collect();
        let mut info = f.debug_struct("PrefabInfo");
        info.field("name", &self.name).field("components", &self.components());
        info.field("children", &children).finish()
    }
}
