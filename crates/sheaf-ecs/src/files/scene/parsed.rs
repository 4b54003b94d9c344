//! A scene's TOML as a tree that is only read, and so takes a tenth of the memory of a document.
//!
//! A large text is parsed in pieces, each of which starts at the header of an entity. If the pieces
//! are not all valid and independent, the text is parsed whole, so the result is always the same.

use std::ops::Range;

use hashbrown::HashSet;
use toml_edit::{Document, Item, Table, TableLike, TomlError, Value};

use super::MAX_NESTING;
use super::error::Span;

/// A piece ends at the first entity's header after this many bytes.
const PIECE_BYTES: usize = 32 << 10;

pub(super) struct ParsedEntry {
    pub(super) name: Box<str>,
    /// Where the name is.
    pub(super) at: Span,
    pub(super) value: Parsed,
}

pub(super) struct Parsed {
    pub(super) form: ParsedForm,
    /// For a table that is not inline, this is where its name is.
    pub(super) at: Span,
}

pub(super) enum ParsedForm {
    /// A table that headers or dotted keys make.
    Table(Box<[ParsedEntry]>),
    InlineTable(Box<[ParsedEntry]>),
    Array(Box<[Parsed]>),
    Tables(Box<[Parsed]>),
    Text(Box<str>),
    Integer(i64),
    Float(f64),
    Bool(bool),
    Date,
}

/// The entries at the top of `text`.
pub(super) fn parse(text: &str) -> Result<Box<[ParsedEntry]>, TomlError> {
    match parse_in_pieces(text) {
        Some(entries) => Ok(entries),
        None => Ok(Piece::at(0).entries(Document::parse(text)?.as_table(), Span::default())),
    }
}

/// Each line that is plainly `[entity.NAME]`, though it may be inside a string.
pub(super) fn entity_headers(text: &str) -> impl Iterator<Item = Range<usize>> {
    let mut end = 0;
    text.split_inclusive('\n').filter_map(move |line| {
        let start = end;
        end += line.len();
        let (name, _) = line.strip_prefix("[entity.")?.split_once(']')?;
        (!name.contains('.')).then_some(start..start + "[entity.]".len() + name.len())
    })
}

/// Gives `None` if the text is one piece, or if only a parse of the whole can tell what it means.
/// A cut inside a string or an array leaves that open, so the piece before it is not valid.
fn parse_in_pieces(text: &str) -> Option<Box<[ParsedEntry]>> {
    let mut starts = vec![0];
    for header in entity_headers(text) {
        if header.start >= starts[starts.len() - 1] + PIECE_BYTES {
            starts.push(header.start);
        }
    }
    if starts.len() == 1 {
        return None;
    }
    starts.push(text.len());
    let mut sections = Vec::<Section>::new();
    for bounds in starts.windows(2) {
        let piece = Piece::at(bounds[0]);
        let document = Document::parse(&text[bounds[0]..bounds[1]]).ok()?;
        let entries = piece.entries(document.as_table(), Span::default());
        for (entry, (_, item)) in entries.into_iter().zip(document.iter()) {
            let table = item.as_table().filter(|table| !table.is_dotted());
            match sections.iter_mut().find(|section| section.first.name == entry.name) {
                Some(section) if section.is_open && table.is_some_and(Table::is_implicit) => {
                    let ParsedForm::Table(more) = entry.value.form else { return None };
                    section.later.push(more);
                }
                Some(_) => return None,
                None => {
                    let is_open = table.is_some();
                    sections.push(Section { first: entry, is_open, later: Vec::new() });
                }
            }
            // A scene has few sections, and the search above must stay short.
            if sections.len() > 16 {
                return None;
            }
        }
    }
    sections.into_iter().map(Section::joined).collect()
}

/// An entry at the top of a file, to which several pieces may add.
struct Section {
    first: ParsedEntry,
    /// Whether it is a table that headers made, so that later headers may add to it.
    is_open: bool,
    later: Vec<Box<[ParsedEntry]>>,
}

impl Section {
    /// Gives `None` if two pieces name the same entry.
    fn joined(mut self) -> Option<ParsedEntry> {
        if let ParsedForm::Table(entries) = &mut self.first.value.form {
            let mut all = std::mem::take(entries).into_vec();
            all.reserve_exact(self.later.iter().map(|more| more.len()).sum());
            all.extend(self.later.into_iter().flatten());
            let mut names = HashSet::with_capacity(all.len());
            if !all.iter().all(|entry| names.insert(&*entry.name)) {
                return None;
            }
            drop(names);
            *entries = all.into();
        }
        Some(self.first)
    }
}

/// Converts the document of a part of the text.
#[derive(Clone, Copy)]
struct Piece {
    start: usize,
    /// How many more levels are converted. A text that has more is refused for its nesting, and
    /// must not overflow the stack before that.
    levels: usize,
}

impl Piece {
    fn at(start: usize) -> Self {
        Self { start, levels: MAX_NESTING + 1 }
    }

    /// Converts the parts of a table or an array, unless they lie too deep.
    fn parts<T, U>(
        self,
        parts: impl Iterator<Item = T>,
        convert: impl Fn(Self, T) -> U,
    ) -> Box<[U]> {
        let Some(levels) = self.levels.checked_sub(1) else { return Box::default() };
        parts.map(|part| convert(Self { levels, ..self }, part)).collect()
    }

    /// `near` stands in for the place of what is only implied.
    fn place(self, span: Option<Range<usize>>, near: Span) -> Span {
        span.map_or(near, |span| Span::from(self.start + span.start..self.start + span.end))
    }

    fn entries(self, table: &dyn TableLike, near: Span) -> Box<[ParsedEntry]> {
        self.parts(table.iter(), |inner, (name, item)| {
            let at = self.place(table.key(name).and_then(|key| key.span()), near);
            ParsedEntry { name: name.into(), at, value: inner.item(item, at) }
        })
    }

    fn table(self, table: &Table, at: Span) -> Parsed {
        Parsed { form: ParsedForm::Table(self.entries(table, at)), at }
    }

    fn item(self, item: &Item, near: Span) -> Parsed {
        match item {
            Item::Value(value) => self.value(value, near),
            Item::Table(table) => self.table(table, near),
            Item::ArrayOfTables(tables) => {
                let tables = self.parts(tables.iter(), |inner, table| {
                    inner.table(table, self.place(table.span(), near))
                });
                Parsed { form: ParsedForm::Tables(tables), at: near }
            }
            Item::None => unreachable!("a table does not list empty items"),
        }
    }

    fn value(self, value: &Value, near: Span) -> Parsed {
        let at = self.place(value.span(), near);
        let form = match value {
            Value::String(text) => ParsedForm::Text(text.value().as_str().into()),
            Value::Integer(number) => ParsedForm::Integer(*number.value()),
            Value::Float(number) => ParsedForm::Float(*number.value()),
            Value::Boolean(flag) => ParsedForm::Bool(*flag.value()),
            Value::Datetime(_) => ParsedForm::Date,
            Value::Array(items) => {
                ParsedForm::Array(self.parts(items.iter(), |inner, item| inner.value(item, at)))
            }
            Value::InlineTable(table) => ParsedForm::InlineTable(self.entries(table, at)),
        };
        Parsed { form, at }
    }
}
