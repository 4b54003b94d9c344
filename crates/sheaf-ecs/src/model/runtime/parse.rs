//! Reading a query from text, and saying where it is wrong.

use std::ops::Range;

use super::DynamicQuery;
use crate::base::error::{Error, QueryTextError, Result};
use crate::storage::component::{ComponentId, RESERVED_PREFIX};
use crate::world::World;

impl World {
    /// Reads a query such as `Position, !Dead`. Terms are separated by commas.
    ///
    /// | Term | Matches entities that |
    /// |---|---|
    /// | `A` | have `A` |
    /// | `!A` | lack `A` |
    /// | `?A` | may have `A` |
    /// | `A \| B` | have at least one of them |
    /// | `added(A)`, `changed(A)` | gained or changed it after [`DynamicQuery::since`] |
    ///
    /// Names are stable names or aliases. One with spaces or punctuation goes in double quotes.
    pub fn parse_query(&self, text: &str) -> Result<DynamicQuery> {
        let mut parser = QueryParser { world: self, text, at: 0 };
        let mut query = DynamicQuery::new();
        while !parser.rest().is_empty() {
            query = parser.term(query)?;
            if !parser.eat(',') && !parser.rest().is_empty() {
                let help = match parser.rest().starts_with('|') {
                    true => "`|` joins plain names only; give this term its own comma",
                    false => {
                        "separate terms with commas, and put a name with spaces in double quotes"
                    }
                };
                return Err(parser.expected("`,`", help));
            }
        }
        Ok(query)
    }
}

struct QueryParser<'a> {
    world: &'a World,
    text: &'a str,
    at: usize,
}

impl<'a> QueryParser<'a> {
    fn term(&mut self, query: DynamicQuery) -> Result<DynamicQuery> {
        if self.eat('!') {
            return Ok(query.not([self.component()?]));
        }
        if self.eat('?') {
            return Ok(query.optional([self.component()?]));
        }
        let (name, span) = self.name()?;
        if self.eat('(') {
            return self.test(query, &name, span);
        }
        let mut group = vec![self.look_up(&name, span)?];
        while self.eat('|') {
            // A doubled `|` means the same as a single one.
            self.eat('|');
            group.push(self.component()?);
        }
        Ok(if group.len() == 1 { query.all(group) } else { query.any(group) })
    }

    /// The rest of `added(A)` or `changed(A)`.
    fn test(
        &mut self,
        query: DynamicQuery,
        word: &str,
        span: Range<usize>,
    ) -> Result<DynamicQuery> {
        let add = match &*word.to_ascii_lowercase() {
            "added" => DynamicQuery::added,
            "changed" => DynamicQuery::changed,
            _ => {
                let help = "the tests are `added(..)` and `changed(..)`";
                return Err(self.error(span, format!("unknown test `{word}`"), help));
            }
        };
        let (name, span) = self.name()?;
        let info = self.world.component_info(self.look_up(&name, span.clone())?)?;
        if !info.is_tracked() {
            return Err(self.locate(span, &Error::NotTracked { component: info.type_name() }));
        }
        if !self.eat(')') {
            return Err(self.expected("`)`", "a test takes one component"));
        }
        Ok(add(query, info.id()))
    }

    fn component(&mut self) -> Result<ComponentId> {
        let (name, span) = self.name()?;
        self.look_up(&name, span)
    }

    fn look_up(&self, name: &str, span: Range<usize>) -> Result<ComponentId> {
        let found = self.world.component_named(name).or_else(|error| match error {
            // The library's own tags need no prefix, unless a user's component has their name.
            Error::NoSuchType { .. } => {
                self.world.component_named(&format!("{RESERVED_PREFIX}{name}")).or(Err(error))
            }
            _ => Err(error),
        });
        found.map(|info| info.id()).map_err(|error| self.locate(span, &error))
    }

    /// A name, spelled as stable names are, and where it stands.
    fn name(&mut self) -> Result<(String, Range<usize>)> {
        let rest = self.rest();
        let start = self.at;
        let is_quoted = rest.starts_with('"');
        let Some((name, len)) = (if is_quoted { quoted(rest) } else { bare(rest) }) else {
            let help = if is_quoted { "close it with `\"`" } else { "close it with `>`" };
            return Err(self.error(start..self.text.len(), "this name never ends".into(), help));
        };
        if len == 0 {
            return Err(
                self.expected("a component", "write terms like `A, !B, ?C, D | E, changed(F)`")
            );
        }
        self.at += len;
        Ok((name, start..self.at))
    }

    /// Skips white space, and gives what follows.
    fn rest(&mut self) -> &'a str {
        let rest =
            self.text[self.at..].trim_start_matches(|c: char| c.is_whitespace() || c == '\u{feff}');
        self.at = self.text.len() - rest.len();
        rest
    }

    fn eat(&mut self, mark: char) -> bool {
        let found = self.rest().starts_with(mark);
        self.at += usize::from(found);
        found
    }

    fn expected(&mut self, what: &str, help: &str) -> Error {
        let next = self.rest().chars().next();
        let found = next.map_or("the end".to_owned(), |next| format!("`{next}`"));
        let span = self.at..self.at + next.map_or(0, char::len_utf8);
        self.error(span, format!("expected {what}, found {found}"), help)
    }

    fn locate(&self, span: Range<usize>, error: &Error) -> Error {
        let message = error.to_string();
        let (problem, help) = message.rsplit_once("\nhelp: ").unwrap_or((&message, ""));
        self.error(span, problem.to_owned(), help)
    }

    fn error(&self, span: Range<usize>, problem: String, help: &str) -> Error {
        let text = self.text.to_owned();
        Error::QueryText(Box::new(QueryTextError { text, span, problem, help: help.to_owned() }))
    }
}

/// The name between the quotes that `text` starts with, and how many bytes it takes.
fn quoted(text: &str) -> Option<(String, usize)> {
    let mut name = String::new();
    let mut letters = text[1..].chars();
    loop {
        match letters.next()? {
            '"' => return Some((name, text.len() - letters.as_str().len())),
            '\\' => name.push(letters.next()?),
            letter => name.push(letter),
        }
    }
}

/// The name that `text` starts with, with any generic arguments, and how many bytes it takes.
fn bare(text: &str) -> Option<(String, usize)> {
    let mut name = String::new();
    let mut depth = 0_usize;
    for (position, letter) in text.char_indices() {
        match letter {
            '<' => depth += 1,
            '>' if depth > 0 && !name.ends_with('-') => depth -= 1,
            _ if depth == 0 && (letter.is_whitespace() || ",|!?()\"".contains(letter)) => {
                return Some((name, position));
            }
            _ => {}
        }
        if letter == ',' {
            name.push_str(", ");
        } else if !letter.is_whitespace() {
            name.push(letter);
        } else if !name.ends_with([' ', '<']) {
            name.push(' ');
        }
    }
    (depth == 0).then_some((name, text.len()))
}
