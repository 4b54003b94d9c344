//! What can go wrong between a world and a table.

use std::fmt::{self, Display};
use std::io;
use std::path::Path;

/// A result whose error is this crate's.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why an export, an import or a recording failed.
#[derive(Debug)]
#[non_exhaustive]
pub enum Error {
    /// The world refused a query, an id or a name.
    World(sheaf_ecs::Error),
    /// A file or a folder could not be read or written.
    Io {
        /// What was tried, such as ``write `run/birds` ``.
        action: String,
        /// What the system answered.
        source: io::Error,
    },
    /// A table, or what was asked of one, is at fault.
    Table(TableError),
}

/// A fault in a table, with its place and its remedy.
#[derive(Clone, Debug)]
pub struct TableError(Box<Details>);

#[derive(Clone, Debug)]
struct Details {
    row: Option<u64>,
    column: Option<String>,
    problem: String,
    help: Option<String>,
}

impl TableError {
    /// The row at fault, from 1. In CSV it is the spreadsheet's row, and in JSON Lines the line.
    pub fn row(&self) -> Option<u64> {
        self.0.row
    }

    /// The name of the column at fault.
    pub fn column(&self) -> Option<&str> {
        self.0.column.as_deref()
    }

    /// What is wrong, without the place and the remedy.
    pub fn problem(&self) -> &str {
        &self.0.problem
    }

    /// The remedy, if one is known.
    pub fn help(&self) -> Option<&str> {
        self.0.help.as_deref()
    }

    #[cold]
    pub(crate) fn new(problem: impl Display, help: impl Display) -> Self {
        let problem = problem.to_string();
        let help = Some(help.to_string());
        Self(Box::new(Details { row: None, column: None, problem, help }))
    }

    pub(crate) fn in_row(mut self, row: u64) -> Self {
        self.0.row = Some(row);
        self
    }

    pub(crate) fn in_column(mut self, column: &str) -> Self {
        self.0.column = Some(column.to_owned());
        self
    }
}

impl From<sheaf_ecs::Error> for TableError {
    fn from(error: sheaf_ecs::Error) -> Self {
        let message = error.to_string();
        let (problem, help) = match message.split_once("\nhelp: ") {
            Some((problem, help)) => (problem.to_owned(), Some(help.to_owned())),
            None => (message, None),
        };
        Self(Box::new(Details { row: None, column: None, problem, help }))
    }
}

impl Display for TableError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.row(), self.column()) {
            (Some(row), Some(column)) => write!(f, "row {row}, column {}: ", Quoted(column))?,
            (Some(row), None) => write!(f, "row {row}: ")?,
            (None, Some(column)) => write!(f, "column {}: ", Quoted(column))?,
            (None, None) => {}
        }
        f.write_str(self.problem())?;
        self.help().map_or(Ok(()), |help| write!(f, "\nhelp: {help}"))
    }
}

impl std::error::Error for TableError {}

impl Error {
    pub(crate) fn io(verb: &str, path: &Path, source: io::Error) -> Self {
        Self::Io { action: format!("{verb} `{}`", path.display()), source }
    }
}

impl Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::World(error) => error.fmt(f),
            Self::Io { action, source } => write!(f, "cannot {action}: {source}"),
            Self::Table(error) => error.fmt(f),
        }
    }
}

impl std::error::Error for Error {}

impl From<sheaf_ecs::Error> for Error {
    fn from(error: sheaf_ecs::Error) -> Self {
        Self::World(error)
    }
}

impl From<TableError> for Error {
    fn from(error: TableError) -> Self {
        Self::Table(error)
    }
}

/// Lets `?` pass an error of this crate out of a system or a queued closure.
impl From<Error> for sheaf_ecs::Error {
    fn from(error: Error) -> Self {
        match error {
            Error::World(error) => error,
            other => Self::other(other),
        }
    }
}

/// Text from a table, in backticks. It is cut short and escaped, so that it keeps to its line.
pub(crate) struct Quoted<'a>(pub(crate) &'a str);

impl Display for Quoted<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const MOST_LETTERS: usize = 80;
        f.write_str("`")?;
        for letter in self.0.chars().take(MOST_LETTERS) {
            match letter.is_control() {
                true => letter.escape_default().fmt(f)?,
                false => letter.fmt(f)?,
            }
        }
        f.write_str(if self.0.chars().nth(MOST_LETTERS).is_some() { "…`" } else { "`" })
    }
}
