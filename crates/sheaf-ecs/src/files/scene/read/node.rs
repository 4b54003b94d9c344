//! One view of a TOML value, whether it was written inline, with dots or under a header.

use crate::files::scene::error::Span;
use crate::files::scene::parsed::{Parsed, ParsedEntry, ParsedForm};

#[derive(Clone, Copy)]
pub(in crate::files::scene) struct TomlNode<'a> {
    pub(super) form: NodeForm<'a>,
    pub(in crate::files::scene) at: Span,
}

#[derive(Clone, Copy)]
pub(super) enum NodeForm<'a> {
    Table(&'a [ParsedEntry]),
    Array(&'a [Parsed]),
    Tables(&'a [Parsed]),
    Text(&'a str),
    Integer(i64),
    Float(f64),
    Bool(bool),
    Date,
}

#[derive(Clone, Copy)]
pub(in crate::files::scene) struct TomlEntry<'a> {
    pub(super) name: &'a str,
    /// Where the name is.
    pub(super) at: Span,
    pub(in crate::files::scene) value: TomlNode<'a>,
}

impl<'a> TomlNode<'a> {
    pub(in crate::files::scene) fn root(entries: &'a [ParsedEntry]) -> Self {
        Self { form: NodeForm::Table(entries), at: Span::default() }
    }

    fn of(parsed: &'a Parsed) -> Self {
        let form = match &parsed.form {
            ParsedForm::Table(entries) | ParsedForm::InlineTable(entries) => {
                NodeForm::Table(entries)
            }
            ParsedForm::Array(items) => NodeForm::Array(items),
            ParsedForm::Tables(tables) => NodeForm::Tables(tables),
            ParsedForm::Text(text) => NodeForm::Text(text),
            ParsedForm::Integer(number) => NodeForm::Integer(*number),
            ParsedForm::Float(number) => NodeForm::Float(*number),
            ParsedForm::Bool(flag) => NodeForm::Bool(*flag),
            ParsedForm::Date => NodeForm::Date,
        };
        Self { form, at: parsed.at }
    }

    pub(in crate::files::scene) fn entries(self) -> Option<Vec<TomlEntry<'a>>> {
        let NodeForm::Table(entries) = self.form else { return None };
        let entry = |entry: &'a ParsedEntry| TomlEntry {
            name: &entry.name,
            at: entry.at,
            value: Self::of(&entry.value),
        };
        Some(entries.iter().map(entry).collect())
    }

    pub(in crate::files::scene) fn items(self) -> Option<Vec<Self>> {
        let (NodeForm::Array(items) | NodeForm::Tables(items)) = self.form else { return None };
        Some(items.iter().map(Self::of).collect())
    }

    /// A few words on what it is.
    pub(super) fn summary(self) -> String {
        match self.form {
            NodeForm::Table(_) => "a table".to_owned(),
            NodeForm::Array(items) => format!("an array of {}", items.len()),
            NodeForm::Tables(_) => "an array of tables".to_owned(),
            NodeForm::Text(text) if text.len() > 40 => "a string".to_owned(),
            NodeForm::Text(text) => format!("the string {text:?}"),
            NodeForm::Integer(number) => format!("the number {number}"),
            NodeForm::Float(number) => format!("the number {number:?}"),
            NodeForm::Bool(flag) => format!("`{flag}`"),
            NodeForm::Date => "a date or a time".to_owned(),
        }
    }
}

impl<'a> TomlEntry<'a> {
    /// The name, as if it were a string value.
    pub(super) fn key(self) -> TomlNode<'a> {
        TomlNode { form: NodeForm::Text(self.name), at: self.at }
    }
}
