//! What can fail, and why a connection ends.

use std::{fmt, io};

use sheaf_ecs::{Data, Phase};

/// A result whose error is this crate's.
pub type Result<T = (), E = Error> = std::result::Result<T, E>;

/// Why a call failed. It converts to Sheaf's own error, so `?` works in either kind of function.
#[derive(Debug)]
#[non_exhaustive]
pub enum Error {
    /// The world or one of the game's systems failed.
    World(sheaf_ecs::Error),
    /// The socket failed.
    Io(io::Error),
    /// The client's connection has ended.
    Disconnected(Reason),
    /// The game asked for something that cannot be done. The text names the cause and the remedy.
    Misuse(String),
    /// The schedule has a system that would never run, since a networked game only takes steps.
    UnfixedSystem {
        /// The system's name.
        system: String,
        /// Its phase.
        phase: Phase,
    },
    /// The state of a predicting client's world was changed between two frames. The change is undone.
    ChangedOutsideStep,
}

impl Error {
    pub(crate) fn misuse(problem: impl fmt::Display, help: impl fmt::Display) -> Self {
        Self::Misuse(format!("{problem}\nhelp: {help}"))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::World(error) => error.fmt(f),
            Self::Io(error) => write!(f, "the socket failed: {error}"),
            Self::Disconnected(reason) => write!(f, "disconnected: {reason}"),
            Self::Misuse(text) => f.write_str(text),
            Self::UnfixedSystem { system, phase } => write!(
                f,
                "the system `{system}` is in the phase {phase}, and a networked game runs only \
                 fixed steps\nhelp: add it to `Phase::FixedUpdate`, or to a presentation schedule"
            ),
            Self::ChangedOutsideStep => f.write_str(
                "the world's state was changed between two calls of `Client::run`, which has undone \
                 that\nhelp: make the change in a fixed-step system or with `Client::edit`, or use \
                 transient types and entities",
            ),
        }
    }
}

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        match self {
            Self::World(error) => error.source(),
            Self::Io(error) => error.source(),
            _ => None,
        }
    }
}

impl From<sheaf_ecs::Error> for Error {
    fn from(error: sheaf_ecs::Error) -> Self {
        Self::World(error)
    }
}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        Self::Io(error)
    }
}

impl From<Error> for sheaf_ecs::Error {
    fn from(error: Error) -> Self {
        match error {
            Error::World(error) => error,
            other => Self::other(other),
        }
    }
}

/// Why a connection ended. Both ends get the same reason, if the network still carries it.
// The order of the variants is part of the wire format.
#[derive(Data, Clone, Debug, PartialEq, Eq)]
#[data(name = "net::Reason")]
#[non_exhaustive]
pub enum Reason {
    /// The two builds have different protocols. The text names each difference.
    OtherProtocol(String),
    /// The other end closed the connection.
    Closed,
    /// The other end was silent for too long.
    TimedOut,
    /// The game sent the client away, with these words.
    Kicked(String),
    /// The other end sent something that no right program sends.
    Malformed(String),
    /// The client sent a packet or a message over the limit.
    TooLarge {
        /// Its size.
        bytes: u64,
        /// The limit.
        limit: u64,
    },
    /// The client sent packets or messages faster than the limits allow.
    TooFrequent,
    /// Too many of the client's messages were waiting in an `Inbox`.
    Unread,
    /// The transport gave up, for this reason.
    Transport(String),
}

impl Reason {
    pub(crate) fn malformed(problem: impl fmt::Display) -> Self {
        Self::Malformed(printable(&problem.to_string(), 200))
    }
}

/// The start of a text that a peer may have chosen, made safe for a terminal or a log.
pub(crate) fn printable(text: &str, letters: usize) -> String {
    let replace = |letter: char| if letter.is_control() { ' ' } else { letter };
    text.chars().take(letters).map(replace).collect()
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::OtherProtocol(differences) => write!(
                f,
                "the server and the client are different builds: {differences}\n\
                 help: run the same version of the game at both ends"
            ),
            Self::Closed => f.write_str("the other end closed the connection"),
            Self::TimedOut => f.write_str("the other end did not answer in time"),
            Self::Kicked(words) => write!(f, "sent away by the server: {words}"),
            Self::Malformed(problem) => write!(f, "a packet was malformed: {problem}"),
            Self::TooLarge { bytes, limit } => {
                write!(f, "the client sent {bytes} bytes at once, and the limit is {limit}")
            }
            Self::TooFrequent => f.write_str(
                "the client sent too much in too short a time\n\
                 help: if the game needs that much, raise the server's `Limits`",
            ),
            Self::Unread => f.write_str(
                "too many of the client's messages were unread\n\
                 help: let the server read every `Inbox` in every step",
            ),
            Self::Transport(problem) => f.write_str(problem),
        }
    }
}
