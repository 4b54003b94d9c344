//! Giving loaded entities the components that their types have come to require since the save.

use hashbrown::HashMap;

use super::draft::Draft;
use super::rows::ColumnReader;
use crate::storage::component::{ComponentIndex, ComponentInfo, ComponentType, Transient};

/// An entity that lacks what one of its components required at the time has had that removed, and
/// stays so. A component whose requirements the save does not list supplies nothing.
pub(super) fn supply_new_requirements(draft: &mut Draft, columns: &[ColumnReader]) {
    let storage = &mut draft.storage;
    let mut earlier: HashMap<ComponentIndex, &[String]> = HashMap::new();
    let mut grown = Vec::new();
    for ColumnReader { conversion, info, .. } in columns {
        let (Some(info), Some(names)) = (info, &conversion.entry.requirements) else { continue };
        earlier.insert(info.index(), names);
        let required = ComponentType::with_requirements([&info.kind]);
        if required[1..].iter().any(|kind| !kind.is_transient() && !is_among(kind, names)) {
            grown.push(info);
        }
    }
    if grown.is_empty() {
        return;
    }
    // No system has seen the new values.
    storage.clock.skip_to(draft.latest);
    for grown in grown {
        let required = ComponentType::with_requirements([&grown.kind]);
        let is_new = |own: &[ComponentIndex], wanted: &ComponentInfo| {
            let mut lists = own.iter().filter_map(|component| earlier.get(component));
            required.contains(&wanted.kind)
                && !wanted.kind.is::<Transient>()
                && !lists.any(|names| is_among(&wanted.kind, names))
        };
        let entities = storage.entities_with(grown.index());
        storage.supply_required(&entities, |info| !info.requirements.is_empty(), &is_new);
    }
}

fn is_among(kind: &ComponentType, names: &[String]) -> bool {
    let aliases = kind.data().map_or(&[][..], |data| data.schema().aliases());
    let own = kind.name().to_string();
    names.iter().any(|name| *name == own || aliases.iter().any(|alias| **alias == **name))
}
