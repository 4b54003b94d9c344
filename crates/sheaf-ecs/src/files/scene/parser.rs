//! Building a [`Parsed`] from the events of `toml_parser`, under TOML's rules for defining tables.
//!
//! A document of `toml_edit` takes some fifty times the memory of its text. This accepts the same
//! texts, and gives each table the same entries in the same order.

use std::borrow::Cow;
use std::hash::BuildHasher;
use std::ops::Range;
use std::sync::Arc;

use hashbrown::{DefaultHashBuilder, HashMap, HashTable};
use toml_parser::decoder::{Encoding, ScalarKind};
use toml_parser::lexer::{Token, TokenKind};
use toml_parser::parser::{EventReceiver, ValidateWhitespace, parse_document};
use toml_parser::{ErrorSink, ParseError, Raw, Source, Span as Bytes};

use super::MAX_NESTING;
use super::error::Span;
use super::parsed::{Chain, Form, MadeBy, Node, NodeId, Parsed, ROOT};

/// Tokens take many times the memory of their text, so the statements are parsed in batches that end
/// once they have this many.
const BATCH_TOKENS: usize = 4096;

/// Why a text is no scene.
#[derive(Default)]
pub(super) struct Mistakes {
    /// The first error of grammar, after which little more is read.
    pub(super) grammar: Option<ParseError>,
    /// Repeated keys, and values that do not exist.
    pub(super) of_meaning: Vec<(Range<usize>, String)>,
    /// The first value that lies deeper than [`MAX_NESTING`].
    pub(super) too_deep: Option<Span>,
}

pub(super) fn parse(text: &Arc<String>) -> Result<Parsed, Box<Mistakes>> {
    let source = Source::new(text);
    let mut builder = Builder::new(text);
    let mut grammar = None;
    let mut tokens = Vec::new();
    let mut batch_start = 0;
    for (token, ends_statement) in significant_tokens(text) {
        if tokens.len() == 2 * BATCH_TOKENS {
            // One statement can be most of the file, so its memory is asked for once, and exactly.
            let rest = significant_tokens(&text[batch_start..]).skip(tokens.len());
            let count = 1 + rest.take_while(|(_, ends_statement)| !ends_statement).count();
            tokens.reserve_exact(count);
            builder.parsed.nodes.reserve_exact(count / 2 + 2 * BATCH_TOKENS);
        }
        tokens.push(token);
        if token.kind() == TokenKind::Eof || (ends_statement && tokens.len() >= BATCH_TOKENS) {
            batch_start = token.span().end();
            let mut receiver = ValidateWhitespace::new(&mut builder, source);
            parse_document(&tokens, &mut receiver, &mut grammar);
            tokens.clear();
            if grammar.is_some() {
                break;
            }
        }
    }
    drop(tokens);
    builder.end_line(text.len());
    let Builder { mut parsed, mistakes, .. } = builder;
    if grammar.is_some() || mistakes.too_deep.is_some() || !mistakes.of_meaning.is_empty() {
        return Err(Box::new(Mistakes { grammar, ..mistakes }));
    }
    parsed.nodes.shrink_to_fit();
    Ok(parsed)
}

/// Each token, and whether it ends a line outside all brackets. The space that starts a line or
/// follows a comma is left out, since that would be half the tokens of a long array.
fn significant_tokens(text: &str) -> impl Iterator<Item = (Token, bool)> {
    let mut open_brackets = 0_usize;
    let mut previous = TokenKind::Newline;
    Source::new(text).lex().filter_map(move |token| {
        let may_skip_space = matches!(previous, TokenKind::Comma | TokenKind::Newline);
        let is_line_feed = || &text[token.span().start()..token.span().end()] == "\n";
        match token.kind() {
            TokenKind::LeftSquareBracket | TokenKind::LeftCurlyBracket => open_brackets += 1,
            TokenKind::RightSquareBracket | TokenKind::RightCurlyBracket => {
                open_brackets = open_brackets.saturating_sub(1);
            }
            TokenKind::Whitespace if may_skip_space => return None,
            TokenKind::Newline if may_skip_space && open_brackets > 0 && is_line_feed() => {
                return None;
            }
            _ => {}
        }
        previous = token.kind();
        Some((token, previous == TokenKind::Newline && open_brackets == 0))
    })
}

/// A table or an array that is being filled.
#[derive(Clone, Copy)]
struct Container {
    id: NodeId,
    depth: usize,
}

struct Builder<'t> {
    text: &'t str,
    parsed: Parsed,
    /// The entries of every table, each as the table and the node, by the table and the name.
    entries: HashTable<(NodeId, NodeId)>,
    hasher: DefaultHashBuilder,
    /// The table of the latest header.
    table: Container,
    /// The inline tables and arrays that are open, the innermost last.
    open: Vec<Container>,
    /// The parts of the key that is being read.
    path: Vec<Span>,
    header_start: usize,
    is_in_statement: bool,
    mistakes: Mistakes,
}

impl<'t> Builder<'t> {
    fn new(text: &'t Arc<String>) -> Self {
        let form = Form::Table(MadeBy::Header, Chain::default());
        let root = Node { key: Span::default(), at: Span::default(), next: ROOT, form };
        Self {
            text,
            parsed: Parsed {
                text: text.clone(),
                nodes: vec![root],
                escaped: HashMap::new(),
                headers: Vec::new(),
                end: 0,
            },
            entries: HashTable::new(),
            hasher: DefaultHashBuilder::default(),
            table: Container { id: ROOT, depth: 0 },
            open: Vec::new(),
            path: Vec::new(),
            header_start: 0,
            is_in_statement: false,
            mistakes: Mistakes::default(),
        }
    }

    fn end_line(&mut self, end: usize) {
        if self.open.is_empty() && std::mem::take(&mut self.is_in_statement) {
            self.parsed.end = end;
        }
    }

    fn refuse<T>(&mut self, at: Span, problem: impl Into<String>) -> Option<T> {
        self.mistakes.of_meaning.push((at.range(), problem.into()));
        None
    }

    fn node_mut(&mut self, id: NodeId) -> &mut Node {
        &mut self.parsed.nodes[id as usize]
    }

    /// Makes a node that is no part of another yet. What follows a mistake goes into such a one.
    fn make(&mut self, key: Span, at: Span, form: Form, depth: usize) -> Container {
        if depth > MAX_NESTING {
            self.mistakes.too_deep.get_or_insert(at);
        }
        let nodes = &mut self.parsed.nodes;
        // Doubling would leave hundreds of megabytes unused for the largest files.
        if nodes.len() == nodes.capacity() {
            nodes.reserve_exact(nodes.len() / 4 + 64);
        }
        nodes.push(Node { key, at, next: ROOT, form });
        Container { id: nodes.len() as NodeId - 1, depth }
    }

    fn append(&mut self, parent: Container, key: Span, at: Span, form: Form) -> Container {
        let part = self.make(key, at, form, parent.depth + 1);
        if let Form::Table(_, chain) | Form::Array(chain) | Form::Tables(chain) =
            &mut self.node_mut(parent.id).form
        {
            match std::mem::replace(&mut chain.last, part.id) {
                ROOT => chain.first = part.id,
                previous => self.node_mut(previous).next = part.id,
            }
        }
        part
    }

    /// The entry of `table` that `key` names, and whether it was added now with `form`.
    fn entry(&mut self, table: Container, key: Span, at: Span, form: Form) -> (Container, bool) {
        let Self { parsed, entries, hasher, .. } = self;
        let identity = |(table, id): &(_, _)| (*table, parsed.text_at(parsed.node(*id).key));
        let wanted = (table.id, parsed.text_at(key));
        let is_wanted = |entry: &(NodeId, NodeId)| entry.0 == table.id && identity(entry) == wanted;
        let hash = hasher.hash_one(wanted);
        if let Some(&(_, id)) = entries.find(hash, is_wanted) {
            return (Container { id, depth: table.depth + 1 }, false);
        }
        let entry = (table.id, parsed.nodes.len() as NodeId);
        entries.insert_unique(hash, entry, |entry| hasher.hash_one(identity(entry)));
        (self.append(table, key, at, form), true)
    }

    /// Goes from `table` to the one that `key` names, as a part of a header or of a dotted key.
    fn descend(&mut self, table: Container, key: Span, by: MadeBy) -> Option<Container> {
        let (inner, _) = self.entry(table, key, key, Form::Table(by, Chain::default()));
        let kind = match &mut self.node_mut(inner.id).form {
            Form::Tables(chain) => {
                return Some(Container { id: chain.last, depth: inner.depth + 1 });
            }
            Form::Table(MadeBy::Braces, _) => "inline table",
            Form::Table(..) if by == MadeBy::LongerHeader => return Some(inner),
            Form::Table(MadeBy::Header, _) => return self.refuse(key, "duplicate key"),
            Form::Table(made_by, _) => {
                *made_by = MadeBy::DottedKey;
                return Some(inner);
            }
            Form::Array(_) => "array",
            Form::Text => "string",
            Form::Integer(_) => "integer",
            Form::Float(_) => "float",
            Form::Bool(_) => "boolean",
            Form::Date => "datetime",
        };
        self.refuse(key, format!("cannot extend value of type {kind} with a dotted key"))
    }

    /// Follows the key that was read, and gives its last part and the table that this is in.
    fn follow_path(&mut self, from: Container, by: MadeBy) -> Option<(Container, Span)> {
        let key = self.path.pop()?;
        let table = (0..self.path.len()).try_fold(from, |at, n| self.descend(at, self.path[n], by));
        self.path.clear();
        Some((table?, key))
    }

    fn add_value(&mut self, at: Span, form: Form) -> Container {
        let parent = self.open.last().copied().unwrap_or(self.table);
        if let Form::Array(_) = self.parsed.node(parent.id).form {
            return self.append(parent, Span::default(), at, form);
        }
        let added = self.follow_path(parent, MadeBy::DottedKey).and_then(|(table, key)| {
            // A dotted key can only get to another header's table through an array of tables.
            let has_header =
                matches!(self.parsed.node(table.id).form, Form::Table(MadeBy::Header, _));
            let is_open = table.id == parent.id || !has_header;
            let added = is_open.then(|| self.entry(table, key, at, form)).filter(|entry| entry.1);
            added.map(|entry| entry.0).or_else(|| self.refuse(key, "duplicate key"))
        });
        added.unwrap_or_else(|| self.make(Span::default(), at, form, parent.depth + 1))
    }

    /// Returns false if the parser should skip the contents, which would overflow its stack.
    fn open_value(&mut self, bracket: Bytes, form: Form) -> bool {
        let value = self.add_value(span(bracket), form);
        self.open.push(value);
        value.depth <= MAX_NESTING
    }

    fn close_value(&mut self, bracket: Bytes) {
        if let Some(value) = self.open.pop() {
            let at = &mut self.node_mut(value.id).at;
            *at = Span::from(at.range().start..bracket.end());
        }
    }

    fn close_header(&mut self, bracket: Bytes, is_array: bool) {
        let header = Span::from(self.header_start..bracket.end());
        let empty = Form::Table(MadeBy::Header, Chain::default());
        let root = Container { id: ROOT, depth: 0 };
        let names = self.path.first().copied().zip(self.path.get(1).copied());
        let table = self.follow_path(root, MadeBy::LongerHeader).and_then(|(parent, key)| {
            let form = if is_array { Form::Tables(Chain::default()) } else { empty };
            let (table, is_new) = self.entry(parent, key, key, form);
            match self.node_mut(table.id) {
                Node { form: Form::Tables(_), .. } if is_array => {
                    Some(self.append(table, Span::default(), header, empty))
                }
                _ if is_new => Some(table),
                Node { key: name, at, form: Form::Table(by @ MadeBy::LongerHeader, _), .. }
                    if !is_array =>
                {
                    (*name, *at, *by) = (key, key, MadeBy::Header);
                    Some(table)
                }
                _ => self.refuse(key, "duplicate key"),
            }
        });
        let names = names.filter(|(section, _)| {
            table.is_some() && self.parsed.text_at(*section).eq_ignore_ascii_case("entity")
        });
        let entity = names.and_then(|(section, name)| {
            let section = self.descend(root, section, MadeBy::LongerHeader)?;
            Some(self.entry(section, name, name, empty).0.id)
        });
        self.parsed.headers.push((self.parsed.end as u32, entity));
        self.table = table.unwrap_or_else(|| self.make(header, header, empty, 0));
    }

    /// Keeps what the key or the string at `at` says, unless [`Parsed::text_at`] can tell.
    fn note_text(&mut self, at: Bytes, decoded: Cow<'_, str>) {
        if decoded != self.parsed.text_at(span(at)) {
            self.parsed.escaped.insert(at.start(), decoded.into());
        }
    }
}

fn span(bytes: Bytes) -> Span {
    Span::from(bytes.start()..bytes.end())
}

fn raw(text: &str, at: Bytes, encoding: Option<Encoding>) -> Raw<'_> {
    Raw::new_unchecked(&text[at.start()..at.end()], encoding, at)
}

/// The value of a scalar whose grammar was checked, or why it has none.
fn scalar_form(kind: ScalarKind, decoded: &str) -> Result<Form, String> {
    match kind {
        ScalarKind::String => Ok(Form::Text),
        ScalarKind::Boolean(flag) => Ok(Form::Bool(flag)),
        ScalarKind::DateTime => match decoded.parse::<toml_edit::Datetime>() {
            Ok(_) => Ok(Form::Date),
            Err(error) => Err(error.to_string()),
        },
        ScalarKind::Integer(radix) => match i64::from_str_radix(decoded, radix.value()) {
            Ok(number) => Ok(Form::Integer(number.to_ne_bytes())),
            Err(_) => Err("integer number overflowed".into()),
        },
        ScalarKind::Float => match decoded.parse::<f64>() {
            Ok(number) if number.is_infinite() && !decoded.ends_with("inf") => {
                Err("floating-point number overflowed".into())
            }
            Ok(number) => Ok(Form::Float(number.to_ne_bytes())),
            Err(_) => Err(kind.invalid_description().into()),
        },
    }
}

impl EventReceiver for Builder<'_> {
    fn std_table_open(&mut self, bracket: Bytes, _: &mut dyn ErrorSink) {
        self.header_start = bracket.start();
    }

    fn std_table_close(&mut self, bracket: Bytes, _: &mut dyn ErrorSink) {
        self.close_header(bracket, false);
    }

    fn array_table_open(&mut self, bracket: Bytes, _: &mut dyn ErrorSink) {
        self.header_start = bracket.start();
    }

    fn array_table_close(&mut self, bracket: Bytes, _: &mut dyn ErrorSink) {
        self.close_header(bracket, true);
    }

    fn inline_table_open(&mut self, bracket: Bytes, _: &mut dyn ErrorSink) -> bool {
        self.open_value(bracket, Form::Table(MadeBy::Braces, Chain::default()))
    }

    fn inline_table_close(&mut self, bracket: Bytes, _: &mut dyn ErrorSink) {
        self.close_value(bracket);
    }

    fn array_open(&mut self, bracket: Bytes, _: &mut dyn ErrorSink) -> bool {
        self.open_value(bracket, Form::Array(Chain::default()))
    }

    fn array_close(&mut self, bracket: Bytes, _: &mut dyn ErrorSink) {
        self.close_value(bracket);
    }

    fn simple_key(&mut self, at: Bytes, encoding: Option<Encoding>, errors: &mut dyn ErrorSink) {
        let mut decoded = Cow::Borrowed("");
        raw(self.text, at, encoding).decode_key(&mut decoded, errors);
        if encoding.is_some() {
            self.note_text(at, decoded);
        }
        self.path.push(span(at));
        self.is_in_statement = true;
    }

    fn scalar(&mut self, at: Bytes, encoding: Option<Encoding>, errors: &mut dyn ErrorSink) {
        let mut decoded = Cow::Borrowed("");
        let kind = raw(self.text, at, encoding).decode_scalar(&mut decoded, errors);
        let form =
            scalar_form(kind, &decoded).map_or_else(|problem| self.refuse(span(at), problem), Some);
        if kind == ScalarKind::String {
            self.note_text(at, decoded);
        }
        self.add_value(span(at), form.unwrap_or(Form::Date));
    }

    fn newline(&mut self, at: Bytes, _: &mut dyn ErrorSink) {
        self.end_line(at.end());
    }
}
