//! The hidden tags that record membership, which a scene states as `"$archetype"`.
//!
//! They are told by their names, because a world that stands in for a game has them as run-time
//! components. In a plan, the tags of a Rust archetype are opaque, and a run-time one is a value.

use super::plan::{Given, PlannedPart};
use super::types::{self, Type};
use crate::base::schema::Value;
use crate::model::prefab::Opaque;
use crate::storage::bundle::Leaf;
use crate::storage::component::{ComponentType, Descriptor};
use crate::world::World;

const EXACT: &str = "sheaf::Exactly<";
const MEMBER: &str = "sheaf::Is<";

/// The name of the tag of the entities that were spawned as the archetype itself.
pub(super) fn exact_tag(archetype: &str) -> String {
    format!("{EXACT}{archetype}>")
}

/// The name of the tag of all the archetype's members.
pub(super) fn member_tag(archetype: &str) -> String {
    format!("{MEMBER}{archetype}>")
}

/// The archetype whose [`exact_tag`] this is.
pub(super) fn of_exact_tag(tag: &str) -> Option<&str> {
    tag.strip_prefix(EXACT)?.strip_suffix('>')
}

pub(super) fn is_tag(component: &str) -> bool {
    component.starts_with(EXACT) || component.starts_with(MEMBER)
}

/// The member tags that come with the exact tag of a Rust archetype.
fn lineage(exact: &'static Descriptor) -> Vec<&'static Descriptor> {
    let mut tags = Vec::new();
    if let Some(membership) = exact.membership {
        (membership.lineage)()
            .each_leaf(0, &mut |(Leaf::Tag(tag) | Leaf::Value(tag))| tags.push(tag));
    }
    tags
}

/// The names of the archetypes that `archetype` extends, directly or not.
pub(super) fn ancestors(world: &World, archetype: &Type) -> Vec<String> {
    let tags: Vec<_> = match archetype.kind() {
        ComponentType::Rust(exact) => lineage(exact).iter().map(|tag| tag.name()).collect(),
        defined => {
            let required = types::requirements(world, [defined].into_iter());
            required.iter().map(|factory| factory.kind().name()).collect()
        }
    };
    let name = |tag: String| Some(tag.strip_prefix(MEMBER)?.strip_suffix('>')?.to_owned());
    let names = tags.iter().filter_map(|tag| name(tag.to_string()));
    names.filter(|name| *name != archetype.name).collect()
}

impl PlannedPart {
    /// Makes it a member of `archetype` and of that one's ancestors.
    pub(super) fn join(&mut self, archetype: &Type) {
        match archetype.kind() {
            ComponentType::Rust(exact) => {
                self.opaque.extend(Opaque::of_tags([vec![*exact], lineage(exact)].concat()));
            }
            defined => {
                let ty = Type::component(defined);
                self.contents.set(Given { ty, value: Value::record([]), origin: None });
            }
        }
    }

    /// The names of the archetypes that it is spawned as.
    pub(super) fn archetypes(&self) -> Vec<String> {
        let opaque = self.opaque.tags().iter().map(|tag| tag.name().to_string());
        let tags = opaque.chain(self.contents.values.iter().map(|given| given.ty.name.clone()));
        tags.filter_map(|tag| of_exact_tag(&tag).map(str::to_owned)).collect()
    }
}
