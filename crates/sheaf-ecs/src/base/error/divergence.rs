//! One place where two worlds differ, which a comparison lists and a failed sync test carries.

use std::fmt;

use crate::base::entity::Entity;
use crate::base::schema::Value;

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
    /// A prefab that a scene has defined.
    Prefab,
    /// The entities that an instance of a scene owns. The entity is the first that it spawned.
    Scene,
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
    pub(crate) aspect: Aspect,
    pub(crate) entity: Option<Entity>,
    pub(crate) name: String,
    pub(crate) path: String,
    pub(crate) sides: [Option<Value>; 2],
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
            Aspect::Prefab => "prefab",
            Aspect::Scene => "scene",
            Aspect::Options => "options of",
            Aspect::Ids => "ids",
            Aspect::Order => "query order",
        })?;
        let name = &self.name;
        let path = &self.path;
        let dot =
            if name.is_empty() || path.is_empty() || path.starts_with('[') { "" } else { "." };
        if !(name.is_empty() && path.is_empty()) {
            write!(f, " `{name}{dot}{path}`")?;
        }
        let show = |side: Option<&Value>| side.map_or("nothing".to_owned(), Value::to_string);
        write!(f, ": {} != {}", show(self.left()), show(self.right()))
    }
}
