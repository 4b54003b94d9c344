//! The kinds of type and of file that errors speak of, and the errors that many places make of them.

use std::fmt;

use super::Error;
use crate::base::entity::Entity;
use crate::base::name::TypeName;

/// The part that a type plays in a world.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum TypeKind {
    /// A component.
    Component,
    /// A resource.
    Resource,
    /// A relation.
    Relation,
    /// An event.
    Event,
    /// The value of a system's [`Local`](struct@crate::Local).
    Local,
}

/// Shows the kind in lower case, as the derive's attribute is written.
impl fmt::Display for TypeKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Component => "component",
            Self::Resource => "resource",
            Self::Relation => "relation",
            Self::Event => "event",
            Self::Local => "local",
        })
    }
}

/// A kind of file or message that Sheaf writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Format {
    /// What `World::save` writes.
    Save,
    /// What a `Feed` makes.
    Delta,
    /// The database of a `Store`.
    Store,
    /// What `World::to_json_schema` writes.
    JsonSchema,
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Save => "save",
            Self::Delta => "delta",
            Self::Store => "store",
            Self::JsonSchema => "schema file",
        })
    }
}

/// What a copy was needed for, which decides the remedies.
#[derive(Clone, Copy, Debug)]
pub enum Copying {
    Entity(Entity),
    Snapshot,
    /// A transaction's first write.
    Write,
    /// A transaction's `take`.
    Take,
}

impl TypeKind {
    #[cold]
    pub(crate) fn not_clone(self, name: TypeName, copying: Copying) -> Error {
        Error::NotClone { kind: self, name, copying }
    }

    #[cold]
    pub(crate) fn not_in_snapshot(self, name: &str) -> Error {
        self.not_clone(TypeName::text(name.into()), Copying::Snapshot)
    }

    #[cold]
    pub(crate) fn not_data(self, name: TypeName) -> Error {
        Error::NotData { kind: self, name, by_value: true }
    }

    #[cold]
    pub(crate) fn unsavable(self, name: &str) -> Error {
        Error::NotData { kind: self, name: TypeName::text(name.into()), by_value: false }
    }

    #[cold]
    pub(crate) fn ambiguous(self, name: &str, paths: &[&str]) -> Error {
        let types = paths.iter().map(|&path| path.into()).collect();
        Error::AmbiguousName { kind: self, name: TypeName::text(name.into()), types }
    }

    #[cold]
    pub(crate) fn unknown(
        self,
        name: &str,
        suggestion: Option<Box<str>>,
        format: Option<Format>,
    ) -> Error {
        Error::NoSuchType { kind: self, name: TypeName::text(name.into()), suggestion, format }
    }
}

#[cfg(feature = "save")]
impl Error {
    /// The error for a damaged save. The readers of deltas and stores share its code, and then
    /// correct the format.
    #[cold]
    pub(crate) fn damaged(problem: impl fmt::Display) -> Self {
        Format::Save.damaged(problem)
    }

    /// Names the file in an error that says that its bytes are at fault.
    #[cold]
    pub(crate) fn in_file(mut self, file: &std::path::Path) -> Self {
        if let Self::WrongFormat { path, .. }
        | Self::NewerFormat { path, .. }
        | Self::Damaged { path, .. } = &mut self
        {
            *path = Some(file.into());
        }
        self
    }
}

#[cfg(feature = "save")]
impl Format {
    pub(crate) fn damaged(self, problem: impl fmt::Display) -> Error {
        Error::Damaged { format: self, problem: problem.to_string().into(), path: None }
    }

    /// The error for bytes that do not begin as this format does.
    pub(crate) fn expected(self) -> Error {
        Error::WrongFormat { expected: self, path: None }
    }

    pub(crate) fn newer(self, found: u32, known: u32) -> Error {
        Error::NewerFormat { format: self, found, known, path: None }
    }
}
