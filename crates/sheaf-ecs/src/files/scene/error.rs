//! Collects the problems of a scene file, and finds the line and column of each.

use std::fmt::Display;
use std::ops::Range;

use super::source::Source;
use crate::base::error::{Error, Result, SceneError, SceneProblem};
use crate::base::schema::closest;

/// How many characters of a long line are kept on each side of a problem's start.
const CONTEXT: usize = 120;
/// How many pairs of short names one file may have compared for its suggestions.
const MAX_EFFORT: usize = 250_000;

/// A range of bytes in a scene's text, which is far shorter than 4 GiB.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Span(u32, u32);

impl Span {
    pub(super) fn range(self) -> Range<usize> {
        self.0 as usize..self.1 as usize
    }
}

impl From<Range<usize>> for Span {
    fn from(range: Range<usize>) -> Self {
        Self(range.start as u32, range.end as u32)
    }
}

/// The problems found so far.
#[derive(Default)]
pub(super) struct Faults {
    found: Vec<(Span, String, String)>,
    /// How much of [`MAX_EFFORT`] is spent.
    effort: usize,
}

impl Faults {
    pub(super) fn add(&mut self, at: Span, problem: impl Display, help: impl Display) {
        self.found.push((at, problem.to_string(), help.to_string()));
    }

    /// As [`add`](Self::add), for a caller that has nothing to return.
    pub(super) fn fail<T>(
        &mut self,
        at: Span,
        problem: impl Display,
        help: impl Display,
    ) -> Option<T> {
        self.add(at, problem, help);
        None
    }

    /// Adds an error from elsewhere in the crate.
    pub(super) fn add_error(&mut self, at: Span, error: &dyn Display) {
        let text = error.to_string();
        let (problem, help) = text.split_once("\nhelp: ").unwrap_or((&text, "change this value"));
        self.add(at, problem, help);
    }

    /// Asks whether one of `known` was meant. The effort for a whole file is bounded, as each of
    /// many entities may have a mistake.
    pub(super) fn suggest<'a>(
        &mut self,
        name: &str,
        known: impl Iterator<Item = &'a str>,
    ) -> Option<String> {
        // Comparing two names takes the product of their lengths.
        let each = (name.len() / 8).clamp(1, 8).pow(2);
        let left = MAX_EFFORT.saturating_sub(self.effort);
        let known: Vec<_> = known.take(left.div_ceil(each)).collect();
        self.effort += each * known.len();
        let meant = closest(name, &known)?;
        // TOML takes a name with a colon only in quotes.
        let quote = if meant.contains("::") { "\"" } else { "" };
        Some(format!("did you mean `{quote}{meant}{quote}`?"))
    }

    pub(super) fn is_empty(&self) -> bool {
        self.found.is_empty()
    }

    pub(super) fn finish(self, source: &Source) -> Result<()> {
        if self.found.is_empty() {
            return Ok(());
        }
        Err(self.into_error(&source.name, source.text()))
    }

    pub(super) fn into_error(mut self, file: &str, text: &str) -> Error {
        // A prefab's fault is found again in each instance.
        self.found.sort_by_key(|(at, ..)| *at);
        self.found.dedup_by_key(|(at, ..)| *at);
        let mut line = 1;
        let mut column = 1;
        let mut reached = 0;
        let locate = |(Span(start, end), message, help): (Span, String, String)| {
            let start = text.floor_char_boundary(start as usize);
            for letter in text[reached..start].chars() {
                (line, column) = if letter == '\n' { (line + 1, 1) } else { (line, column + 1) };
            }
            reached = start;
            let before = reach(text[..start].chars().rev());
            let after = reach(text[start..].chars());
            let length = (text.floor_char_boundary(end as usize).saturating_sub(start)).min(after);
            let excerpt = text[start - before..start + after].to_owned();
            SceneProblem { message, help, line, column, excerpt, marked: before..before + length }
        };
        let problems = self.found.into_iter().map(locate).collect();
        Error::Scene(Box::new(SceneError { file: file.to_owned(), problems }))
    }
}

/// How many bytes of `letters` an excerpt shows.
fn reach(letters: impl Iterator<Item = char>) -> usize {
    letters.take(CONTEXT).take_while(|letter| *letter != '\n').map(char::len_utf8).sum()
}
