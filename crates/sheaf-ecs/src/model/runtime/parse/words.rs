//! Stepping through the text of a query: names, marks and the places of errors.

use std::ops::Range;

use crate::base::error::{Error, QueryTextError, Result};

/// These end a name, unless it is in quotes.
const MARKS: &str = ",|!?()\"";
/// A name may have these, but they may also start what follows it.
const SOFT_MARKS: &str = ".[<>=+";
/// How many of a word's soft marks are tried as the end of a name.
const MOST_CUTS: usize = 16;

#[derive(Clone, Copy)]
pub(super) struct Words<'a> {
    pub(super) text: &'a str,
    pub(super) at: usize,
}

/// A name, spelled as stable names are, and where it stands.
pub(super) struct Name {
    pub(super) text: String,
    pub(super) span: Range<usize>,
    pub(super) is_known: bool,
}

impl<'a> Words<'a> {
    /// Skips white space, and gives what follows.
    pub(super) fn rest(&mut self) -> &'a str {
        let rest =
            self.text[self.at..].trim_start_matches(|c: char| c.is_whitespace() || c == '\u{feff}');
        self.at = self.text.len() - rest.len();
        rest
    }

    pub(super) fn eat(&mut self, mark: &str) -> bool {
        let found = self.rest().starts_with(mark);
        self.at += if found { mark.len() } else { 0 };
        found
    }

    /// Takes the letters that follow at once and pass `test`.
    pub(super) fn take_while(&mut self, test: impl Fn(char) -> bool) -> &'a str {
        let rest = &self.text[self.at..];
        let word = &rest[..rest.find(|letter| !test(letter)).unwrap_or(rest.len())];
        self.at += word.len();
        word
    }

    /// Takes a key, a number or an id.
    pub(super) fn word(&mut self) -> &'a str {
        self.take_while(|c| !(c.is_whitespace() || MARKS.contains(c) || "<>=".contains(c)))
    }

    /// Takes the path that follows at once, such as `.items[2].name`, and gives it without a first dot.
    pub(super) fn path(&mut self) -> Result<&'a str> {
        let start = self.at;
        loop {
            match self.text[self.at..].chars().next() {
                Some('.') => {
                    self.at += 1;
                    let is_mark = |c| MARKS.contains(c) || "<>=.[".contains(c);
                    if self.take_while(|c| !c.is_whitespace() && !is_mark(c)).is_empty() {
                        return Err(self.expected("a field", "write a path like `Hull.armour`"));
                    }
                }
                Some('[') => {
                    self.at += 1;
                    self.quoted()?;
                    self.take_while(|c| c != ']' && c != ',');
                    if !self.eat("]") {
                        return Err(self.expected("`]`", "write a path like `Cargo.items[2]`"));
                    }
                }
                _ => break,
            }
        }
        let path = &self.text[start..self.at];
        Ok(path.strip_prefix('.').unwrap_or(path))
    }

    /// Takes the text between the quotes that follow at once, if any do.
    pub(super) fn quoted(&mut self) -> Result<Option<String>> {
        let Some(rest) = self.text[self.at..].strip_prefix('"') else { return Ok(None) };
        let mut text = String::new();
        let mut letters = rest.chars();
        loop {
            match letters.next() {
                Some('"') => break,
                Some('\\') => match letters.next() {
                    Some(letter) if !matches!(letter, '"' | '\\') => {
                        let end = self.text.len() - letters.as_str().len();
                        let span = end - letter.len_utf8() - 1..end;
                        let help = r#"write `\\` for a backslash, `\"` for a quote, and anything else as it is"#;
                        return Err(self.error(span, "this is not an escape", help));
                    }
                    letter => text.extend(letter),
                },
                Some(letter) => text.push(letter),
                None => return Err(self.never_ends("close it with `\"`")),
            }
        }
        self.at = self.text.len() - letters.as_str().len();
        Ok(Some(text))
    }

    /// Takes the longest name that `is_known`, with any generic arguments, or else the shortest.
    pub(super) fn name(&mut self, is_known: impl Fn(&str) -> bool) -> Result<Name> {
        let rest = self.rest();
        let start = self.at;
        if let Some(text) = self.quoted()? {
            return Ok(Name { is_known: is_known(&text), text, span: start..self.at });
        }
        let (spelled, cuts) = possible_names(rest);
        let known = cuts.iter().rfind(|(len, _)| is_known(&spelled[..*len]));
        let ends_name = |(_, len): &&(usize, usize)| {
            let opens_arguments =
                |after: &str| after.starts_with(|c: char| !"0123456789-=$".contains(c));
            !rest[*len..].strip_prefix('<').is_some_and(opens_arguments)
        };
        let Some(&(spelled_len, len)) = known.or(cuts.iter().find(ends_name)) else {
            return Err(self.never_ends("close it with `>`"));
        };
        if len == 0 {
            let help = "write terms like `A, !B, C | D, changed(E), R($this, $other), F.x < 10`";
            return Err(self.expected("a component", help));
        }
        self.at += len;
        let text = spelled[..spelled_len].to_owned();
        Ok(Name { text, span: start..self.at, is_known: known.is_some() })
    }

    fn never_ends(&self, help: &str) -> Error {
        self.error(self.at..self.text.len(), "this name never ends", help)
    }

    pub(super) fn expected(&mut self, what: &str, help: &str) -> Error {
        let next = self.rest().chars().next();
        let found = next.map_or("the end".to_owned(), |next| format!("`{next}`"));
        let span = self.at..self.at + next.map_or(0, char::len_utf8);
        self.error(span, format!("expected {what}, found {found}"), help)
    }

    pub(super) fn locate(&self, span: Range<usize>, error: &Error) -> Error {
        let message = error.to_string();
        let (problem, help) = message.rsplit_once("\nhelp: ").unwrap_or((&message, ""));
        self.error(span, problem, help)
    }

    pub(super) fn error(
        &self,
        span: Range<usize>,
        problem: impl Into<String>,
        help: &str,
    ) -> Error {
        let text = self.text.to_owned();
        let problem = problem.into();
        Error::QueryText(Box::new(QueryTextError { text, span, problem, help: help.to_owned() }))
    }
}

/// The word that `text` starts with, spelled as stable names are, and where a name could end: in
/// bytes of that spelling, and of `text`.
fn possible_names(text: &str) -> (String, Vec<(usize, usize)>) {
    let mut name = String::new();
    let mut cuts = Vec::new();
    let mut depth = 0_usize;
    for (position, letter) in text.char_indices() {
        if depth == 0 && (letter.is_whitespace() || MARKS.contains(letter)) {
            cuts.push((name.len(), position));
            return (name, cuts);
        }
        if depth == 0 && SOFT_MARKS.contains(letter) && cuts.len() < MOST_CUTS {
            cuts.push((name.len(), position));
        }
        match letter {
            '<' => depth += 1,
            '>' if depth > 0 && !name.ends_with('-') => depth -= 1,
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
    cuts.extend((depth == 0).then_some((name.len(), text.len())));
    (name, cuts)
}
