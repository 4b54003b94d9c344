//! The phases of a frame.

use std::fmt;

use crate::base::error::{Error, Result};

/// A part of a frame. Its systems all finish, and a barrier applies their commands, before the
/// next phase begins.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Phase {
    /// The start of a frame, for input.
    First,
    /// Runs once for each fixed step, which can be none or several times in a frame.
    FixedUpdate,
    /// The work of each frame.
    Update,
    /// What follows from that work.
    PostUpdate,
    /// The end of a frame, for output.
    Last,
    /// A phase of the program's own. See
    /// [`Schedule::add_phase_after`](super::Schedule::add_phase_after).
    Custom(&'static str),
}

impl fmt::Display for Phase {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Custom(name) => f.write_str(name),
            built_in => fmt::Debug::fmt(built_in, f),
        }
    }
}

/// A schedule's phases in order, and whether each is part of the fixed step. Those are adjacent.
pub(super) struct Phases(Vec<(Phase, bool)>);

impl Default for Phases {
    fn default() -> Self {
        let all = [Phase::First, Phase::FixedUpdate, Phase::Update, Phase::PostUpdate, Phase::Last];
        Self(all.map(|phase| (phase, phase == Phase::FixedUpdate)).into())
    }
}

impl Phases {
    pub(super) fn iter(&self) -> impl Iterator<Item = (Phase, bool)> {
        self.0.iter().copied()
    }

    pub(super) fn position(&self, phase: Phase) -> Result<usize> {
        self.0.iter().position(|(known, _)| *known == phase).ok_or(Error::NoSuchPhase { phase })
    }

    /// Adds `phase` at `offset` from the position of `neighbour`.
    pub(super) fn insert(&mut self, phase: Phase, neighbour: Phase, offset: usize) -> Result<()> {
        let position = self.position(neighbour)?;
        if self.position(phase).is_ok() {
            return Err(Error::PhaseInUse { phase });
        }
        self.0.insert(position + offset, (phase, self.0[position].1));
        Ok(())
    }
}
