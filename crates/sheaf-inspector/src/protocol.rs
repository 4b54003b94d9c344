//! What the page can ask. `page/types.d.ts` describes the answers.
//!
//! Entities and the numbers in components travel as text, since JavaScript rounds 64-bit integers.

use serde::{Deserialize, Deserializer, Serialize, Serializer};
use sheaf_ecs::Entity;

/// Why a request failed, in words for the page's user.
#[derive(Debug)]
pub(crate) struct Refusal(pub(crate) String);

pub(crate) type Result<T> = std::result::Result<T, Refusal>;

impl From<sheaf_ecs::Error> for Refusal {
    fn from(error: sheaf_ecs::Error) -> Self {
        Self(error.to_string())
    }
}

pub(crate) fn refuse<T>(reason: impl Into<String>) -> Result<T> {
    Err(Refusal(reason.into()))
}

/// An answer, to be turned into JSON on the server's thread rather than the game's.
pub(crate) type Answer = Box<dyn FnOnce() -> String + Send>;

pub(crate) fn answer(data: impl Serialize + Send + 'static) -> Answer {
    Box::new(move || serde_json::to_string(&data).expect("every key is a string"))
}

/// An entity, written as `12v3`.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Id(pub(crate) Entity);

impl Serialize for Id {
    fn serialize<S: Serializer>(&self, out: S) -> std::result::Result<S::Ok, S::Error> {
        out.collect_str(&self.0)
    }
}

impl<'de> Deserialize<'de> for Id {
    fn deserialize<D: Deserializer<'de>>(input: D) -> std::result::Result<Self, D::Error> {
        let entity = String::deserialize(input)?.parse().ok();
        entity.map(Self).ok_or_else(|| serde::de::Error::custom("an entity looks like `12v3`"))
    }
}

/// The most entities that one request may name.
const MAX_SELECTION: usize = 1000;

pub(crate) fn selection(ids: &[Id]) -> Result<Vec<Entity>> {
    if ids.len() > MAX_SELECTION {
        return refuse(format!("select at most {MAX_SELECTION} entities at once"));
    }
    let mut seen = std::collections::HashSet::new();
    Ok(ids.iter().map(|id| id.0).filter(|entity| seen.insert(*entity)).collect())
}

#[derive(Deserialize)]
#[serde(tag = "do", rename_all = "snake_case")]
pub(crate) enum Request {
    Status,
    Catalogue,
    Outline(Window),
    Details {
        entities: Vec<Id>,
        items: usize,
    },
    Resources {
        items: usize,
    },
    Plot {
        x: Axis,
        y: Axis,
        colour: Option<Axis>,
        query: String,
        selected: Vec<Id>,
    },
    Timings,
    Memory,
    Traffic,
    /// Consecutive edits of one `gesture` are undone together.
    Edit {
        edit: Edit,
        gesture: Option<String>,
    },
    Undo,
    Redo,
    Pause,
    Resume,
    Step,
    Scrub {
        frame: u64,
    },
    /// Moves along the timeline by whole snapshots.
    Seek {
        snapshots: isize,
    },
    Save {
        output: usize,
        /// Who asks. Only a page that was told of a changed file may overwrite it.
        #[serde(default)]
        page: String,
    },
}

/// The rows of the tree that one page has on screen.
#[derive(Deserialize)]
pub(crate) struct Window {
    pub(crate) page: String,
    pub(crate) search: String,
    pub(crate) query: String,
    pub(crate) open: Vec<Id>,
    pub(crate) first: usize,
    pub(crate) count: usize,
    /// An entity whose row number is wanted.
    pub(crate) find: Option<Id>,
}

#[derive(Deserialize)]
pub(crate) struct Axis {
    pub(crate) component: String,
    pub(crate) path: String,
}

#[derive(Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub(crate) enum Edit {
    Field { of: Owner, steps: Vec<Step>, action: Action },
    Add { entities: Vec<Id>, component: String },
    Remove { entities: Vec<Id>, component: String },
    Spawn { prefab: Option<String> },
    Duplicate { entities: Vec<Id> },
    Despawn { entities: Vec<Id> },
    Reparent { entities: Vec<Id>, parent: Option<String> },
    Key { entity: Id, key: String },
    Rename { entity: Id, name: String },
}

impl Edit {
    /// The entities that it changes or copies.
    pub(crate) fn entities(&self) -> &[Id] {
        match self {
            Self::Field { of: Owner::Component { entities, .. }, .. }
            | Self::Add { entities, .. }
            | Self::Remove { entities, .. }
            | Self::Duplicate { entities }
            | Self::Despawn { entities }
            | Self::Reparent { entities, .. } => entities,
            Self::Field { of: Owner::Link { source: entity, .. }, .. }
            | Self::Key { entity, .. }
            | Self::Rename { entity, .. } => std::slice::from_ref(entity),
            Self::Field { of: Owner::Resource { .. }, .. } | Self::Spawn { .. } => &[],
        }
    }
}

/// What holds the value that is edited.
#[derive(Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub(crate) enum Owner {
    Component { name: String, entities: Vec<Id> },
    Resource { name: String },
    Link { name: String, source: Id, target: Id },
}

/// One step into a value.
#[derive(Clone, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Step {
    Field(String),
    /// An element of a list or a set, or the value of a map's entry.
    Item(usize),
    /// The key of a map's entry.
    Key(usize),
    /// The contents of an option.
    Inside,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Action {
    /// Replaces a scalar by what this text says.
    Set(String),
    Variant(String),
    /// Fills an option with the default, or empties it.
    Present(bool),
    Push,
    Delete(usize),
}
