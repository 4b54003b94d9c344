//! The names of the phases of a frame, which errors about schedules carry.

use std::fmt;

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
    /// Runs before the first frame or step. Each of its systems runs once for each world, and that
    /// it has is part of the world's state.
    Startup,
    /// A phase of the program's own. See
    /// [`Schedule::add_phase_after`](crate::Schedule::add_phase_after).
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
