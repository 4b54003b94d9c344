//! The list of what a written scene leaves out.

use std::fmt;

/// One kind of thing that the world has, and that a scene written from it lacks.
/// See [`Scene::omissions`](crate::Scene::omissions). It displays as a sentence.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Omission {
    pub(super) reason: OmissionReason,
    pub(super) name: String,
    pub(super) count: usize,
}

/// Why a scene leaves something out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum OmissionReason {
    /// The type is not [`Data`](crate::Data), and the writer has
    /// [`skip_non_data`](super::SceneWriter::skip_non_data).
    NotData,
    /// The entity's parent is not in the scene.
    Parent,
    /// The type is not `Data`, but a prefab or a requirement makes a new value at each spawn.
    MadeAfresh,
    /// The type is `transient`.
    Transient,
    /// The tag is that of a state. A scene's entities join the state that it is spawned in.
    State,
    /// The entity is outside the scene, which refers to it by its key or once did.
    Outside,
    /// The resource is [`Time`](crate::Time), which belongs to the running game.
    Clock,
}

impl Omission {
    /// Why it is left out.
    pub fn reason(&self) -> OmissionReason {
        self.reason
    }

    /// The stable name of the type, or the key of an entity outside the scene.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// How many components, links, resources or entities are left out.
    pub fn count(&self) -> usize {
        self.count
    }
}

impl fmt::Display for Omission {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let why = match self.reason {
            OmissionReason::NotData => "it is not `Data`",
            OmissionReason::Parent => "the parent is not in the scene",
            OmissionReason::MadeAfresh => "it is not `Data`, and a spawn makes it afresh",
            OmissionReason::Transient => "it is transient",
            OmissionReason::State => "it is a state",
            OmissionReason::Outside => "that entity is outside the scene",
            OmissionReason::Clock => "it is the running game's clock",
        };
        match self.count {
            1 => write!(f, "`{}` is left out, as {why}", self.name),
            count => write!(f, "`{}` is left out {count} times, as {why}", self.name),
        }
    }
}
