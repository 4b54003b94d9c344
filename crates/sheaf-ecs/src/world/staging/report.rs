//! What a barrier could not apply.

use std::fmt;

use crate::base::entity::Entity;
use crate::base::error::Error;

/// The commands that a barrier skipped, in order. See [`World::flush`](crate::World::flush).
#[derive(Debug, Default)]
pub struct Report {
    skipped: Vec<Skipped>,
    unlisted: usize,
}

impl Report {
    /// The most skipped commands that are listed while no barrier collects them.
    pub(super) const BACKLOG: usize = 4096;

    /// Whether every command was applied.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.skipped.is_empty()
    }

    /// The skipped commands.
    #[inline]
    pub fn skipped(&self) -> &[Skipped] {
        &self.skipped
    }

    /// How many more were skipped. Between barriers, only the first 4,096 of the observers'
    /// skipped commands are kept, so that a world that never flushes does not grow.
    #[inline]
    pub fn unlisted(&self) -> usize {
        self.unlisted
    }

    pub(super) fn push(&mut self, command: CommandKind, error: Error) {
        self.skipped.push(Skipped { command, error });
    }

    /// Forgets all but the first `len`, as if the others had not been staged.
    pub(super) fn truncate(&mut self, len: usize) {
        self.skipped.truncate(len);
    }

    pub(super) fn limit(&mut self, len: usize) {
        self.unlisted += self.skipped.len().saturating_sub(len);
        self.skipped.truncate(len);
    }
}

/// A line for each skipped command.
impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some((first, rest)) = self.skipped.split_first() else {
            return f.write_str("no command was skipped");
        };
        write!(f, "{first}")?;
        rest.iter().try_for_each(|skipped| write!(f, "\n{skipped}"))?;
        match self.unlisted {
            0 => Ok(()),
            more => write!(f, "\nskipped {more} more"),
        }
    }
}

/// A command that had no effect, usually because its entity was dead.
#[derive(Debug)]
pub struct Skipped {
    command: CommandKind,
    error: Error,
}

impl Skipped {
    /// What kind of command it was.
    pub fn kind(&self) -> CommandKind {
        self.command
    }

    /// Why it was skipped.
    pub fn error(&self) -> &Error {
        &self.error
    }

    /// The entity, if the reason is that it was not alive.
    pub fn entity(&self) -> Option<Entity> {
        match self.error {
            Error::NoSuchEntity { entity } => Some(entity),
            _ => None,
        }
    }
}

impl fmt::Display for Skipped {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let command = match self.command {
            CommandKind::Insert => "an insert",
            CommandKind::Remove => "a removal",
            CommandKind::Despawn => "a despawn",
            CommandKind::Other => "a command",
        };
        write!(f, "skipped {command}: {}", self.error)
    }
}

/// The kinds of command that can be [`Skipped`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum CommandKind {
    /// [`Commands::insert`](crate::Commands::insert).
    Insert,
    /// [`Commands::remove`](crate::Commands::remove).
    Remove,
    /// [`Commands::despawn`](crate::Commands::despawn).
    Despawn,
    /// A queued closure, or any other command. A later release may give a command a variant of
    /// its own.
    Other,
}
