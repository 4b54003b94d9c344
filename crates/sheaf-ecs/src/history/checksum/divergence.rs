//! What a comparison of two worlds found.

use std::fmt;

use crate::base::entity::Entity;
use crate::base::schema::Value;

/// The places where two worlds differ, from [`World::diff`](crate::World::diff).
///
/// Entities and their components come first, by entity index and then by name.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Diff {
    pub(super) places: Vec<Divergence>,
    pub(super) frame_time: Vec<Divergence>,
}

impl Diff {
    /// Also lists, last, the part of [`Time`](crate::Time) that follows the frames. That makes it a
    /// comparison of all that two saves hold, rather than of what peers must agree on.
    #[must_use]
    pub fn with_frame_time(mut self) -> Self {
        self.places.append(&mut self.frame_time);
        self
    }

    /// Whether the worlds are in the same state.
    pub fn is_empty(&self) -> bool {
        self.places.is_empty()
    }

    /// How many places differ.
    pub fn len(&self) -> usize {
        self.places.len()
    }

    /// The first place that differs.
    pub fn first(&self) -> Option<&Divergence> {
        self.places.first()
    }

    /// Every place that differs.
    pub fn iter(&self) -> std::slice::Iter<'_, Divergence> {
        self.places.iter()
    }
}

impl<'a> IntoIterator for &'a Diff {
    type Item = &'a Divergence;
    type IntoIter = std::slice::Iter<'a, Divergence>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

/// One line for each place.
impl fmt::Display for Diff {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.iter().try_for_each(|divergence| writeln!(f, "{divergence}"))
    }
}

/// The part of a world's state that a [`Divergence`] is in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Aspect {
    /// The entity is alive in one world only.
    Entity,
    /// A component's value, or whether the entity has it.
    Component,
    /// Which systems have yet to see a change to a component.
    Changes,
    /// The entity's targets, their payloads, or its sources.
    Relation,
    /// The entity's key.
    Key,
    /// A resource's value, or whether the world has it.
    Resource,
    /// The stack of states.
    States,
    /// A system's locals, or which changes it has seen.
    System,
    /// The waiting events of one type, or their readers.
    Events,
    /// The waiting removals of one component, or their readers.
    Removals,
    /// The options of a component or a relation.
    Options,
    /// The ids that will be handed out.
    Ids,
    /// The order in which queries visit the same entities.
    Order,
}

/// One place where two worlds differ.
#[derive(Clone, Debug, PartialEq)]
pub struct Divergence {
    pub(super) aspect: Aspect,
    pub(super) entity: Option<Entity>,
    pub(super) name: String,
    pub(super) path: String,
    pub(super) sides: [Option<Value>; 2],
}

impl Divergence {
    /// The part of the state.
    pub fn aspect(&self) -> Aspect {
        self.aspect
    }

    /// The entity, if the place belongs to one.
    pub fn entity(&self) -> Option<Entity> {
        self.entity
    }

    /// The stable name of the component, relation, resource, event or system; otherwise empty.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The field path; empty if the values differ as a whole.
    pub fn path(&self) -> &str {
        &self.path
    }

    /// What the first world has there, if anything.
    pub fn left(&self) -> Option<&Value> {
        self.sides[0].as_ref()
    }

    /// What the second world has there, if anything.
    pub fn right(&self) -> Option<&Value> {
        self.sides[1].as_ref()
    }
}

impl fmt::Display for Divergence {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(entity) = self.entity {
            write!(f, "entity {entity}, ")?;
        }
        f.write_str(match self.aspect {
            Aspect::Entity => "alive",
            Aspect::Component => "component",
            Aspect::Changes => "changes of",
            Aspect::Relation => "relation",
            Aspect::Key => "key",
            Aspect::Resource => "resource",
            Aspect::States => "states",
            Aspect::System => "system",
            Aspect::Events => "events",
            Aspect::Removals => "removals of",
            Aspect::Options => "options of",
            Aspect::Ids => "ids",
            Aspect::Order => "query order",
        })?;
        let (name, path) = (&self.name, &self.path);
        let dot =
            if name.is_empty() || path.is_empty() || path.starts_with('[') { "" } else { "." };
        if !(name.is_empty() && path.is_empty()) {
            write!(f, " `{name}{dot}{path}`")?;
        }
        let show = |side: Option<&Value>| side.map_or("nothing".to_owned(), Value::to_string);
        write!(f, ": {} != {}", show(self.left()), show(self.right()))
    }
}
