//! Writing a world's prefabs as a scene, for a schema file.

use toml_edit::DocumentMut;

use super::document::subtable;
use super::editor::{Editor, child_name};
use super::section;
use crate::base::entity::Entity;
use crate::base::error::Result;
use crate::files::scene::error::Span;
use crate::files::scene::plan::{Part, References};
use crate::files::scene::read::{Keyword, tree_of_prefab};
use crate::files::scene::types::Catalogue;
use crate::world::World;

/// Each prefab has all that it inherits. What is not `Data`, and links to entities outside the
/// prefab, mean nothing without the game and are left out.
pub(in crate::files::scene) fn prefabs_as_text(world: &World) -> Result<String> {
    let mut document = DocumentMut::new();
    for (name, info) in world.prefabs() {
        let mut references = References::default();
        let tree = tree_of_prefab(&info, &mut references, Span::default())?;
        let names = tree.parts.iter().map(|part| (references.placeholder(&part.path), &*part.path));
        let editor = Editor {
            world,
            types: Catalogue::of(world),
            names: names.collect(),
            key_prefix: "",
            skips_non_data: true,
            keeps_parents: false,
        };
        for part in &tree.parts {
            let owners = std::iter::successors(Some(part), |part| Some(&tree.parts[part.owner?]));
            let mut table = subtable(section(document.as_item_mut(), "prefab"), &name, false);
            for child in owners.collect::<Vec<_>>().into_iter().rev().skip(1) {
                table = subtable(
                    subtable(table, Keyword::Child.name(), true),
                    child_name(child),
                    false,
                );
            }
            let mut contents = part.contents.clone();
            contents.links.retain(|link| editor.names.contains_key(&link.target));
            contents.map_entities(&mut |one| {
                if editor.names.contains_key(&one) { one } else { Entity::DANGLING }
            });
            editor.components(table, &contents, &Part::default())?;
            editor.links(table, &contents, &Part::default(), false)?;
        }
    }
    Ok(document.to_string())
}
