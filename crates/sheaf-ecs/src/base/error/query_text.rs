//! What is wrong with the text of a query, and where.

use std::fmt;
use std::ops::Range;

/// What is wrong with the text of a query, and where. It arrives as
/// [`Error::QueryText`](super::Error::QueryText).
#[derive(Clone, Debug)]
pub struct QueryTextError {
    pub(crate) text: String,
    pub(crate) span: Range<usize>,
    pub(crate) problem: String,
    pub(crate) help: String,
}

impl QueryTextError {
    /// The bytes of the text that are at fault; empty at its end.
    pub fn span(&self) -> Range<usize> {
        self.span.clone()
    }

    /// What is wrong, without the place and the remedy.
    pub fn problem(&self) -> &str {
        &self.problem
    }

    /// The remedy.
    pub fn help(&self) -> &str {
        &self.help
    }
}

impl fmt::Display for QueryTextError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let before = &self.text[..self.span.start];
        let line_start = before.rfind('\n').map_or(0, |end| end + 1);
        let source = self.text[line_start..].lines().next().unwrap_or("").replace('\t', " ");
        let line = before.matches('\n').count() + 1;
        let indent = before[line_start..].chars().count();
        let width = self.text[self.span()].lines().next().unwrap_or("").chars().count().max(1);
        writeln!(f, "{}\n --> query:{line}:{}\n  | {source}", self.problem, indent + 1)?;
        write!(f, "  | {}{}\n  = help: {}", " ".repeat(indent), "^".repeat(width), self.help)
    }
}

impl std::error::Error for QueryTextError {}
