//! Writing a world's prefabs as a scene, for a schema file.

use toml_edit::DocumentMut;

use super::document::subtable;
use super::editor::Editor;
use super::live::Live;
use super::section;
use crate::base::entity::Entity;
use crate::base::error::Result;
use crate::files::scene::archetypes;
use crate::files::scene::error::Span;
use crate::files::scene::plan::{PlannedPart, ReferenceTexts, drop_repeated_keys, last_name};
use crate::files::scene::read::{Keyword, tree_of_prefab};
use crate::world::World;

/// Each prefab has all that it inherits. What is not `Data`, and links to entities outside the
/// prefab, mean nothing without the game and are left out.
pub(in crate::files::scene) fn prefabs_as_text(world: &World) -> Result<String> {
    let mut document = DocumentMut::new();
    for (name, info) in world.prefabs() {
        let mut references = ReferenceTexts::default();
        let tree = tree_of_prefab(&info, &mut references, Span::default())?;
        let names = tree.parts.iter().map(|part| (references.placeholder(&part.path), &*part.path));
        let editor = Editor::new(world, names.collect());
        for part in &tree.parts {
            let owners = std::iter::successors(Some(part), |part| Some(&tree.parts[part.owner?]));
            let mut table = subtable(section(document.as_item_mut(), "prefab"), &name, false);
            for child in owners.collect::<Vec<_>>().into_iter().rev().skip(1) {
                table = subtable(
                    subtable(table, Keyword::Child.name(), true),
                    last_name(&child.path),
                    false,
                );
            }
            let mut contents = part.contents.clone();
            contents.values.retain(|given| !archetypes::is_tag(&given.ty.name));
            contents.links.retain(|link| editor.names.contains_key(&link.target));
            contents.map_entities(&mut |one| {
                if editor.names.contains_key(&one) { one } else { Entity::DANGLING }
            });
            // Those keys were outside entities, which the schema file cannot tell apart.
            contents.values_mut().for_each(|value| _ = drop_repeated_keys(value));
            // The table's place gives the parent.
            contents.links.retain(|link| !link.ty.is_child_of());
            let live = Live { contents, archetypes: part.archetypes(), without: Vec::new() };
            editor.contents(table, &live, &PlannedPart::default())?;
        }
    }
    Ok(document.to_string())
}
