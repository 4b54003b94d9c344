//! A scene's TOML as a tree that is only read. It points into the text, and takes 32 bytes for a value.

use std::ops::Range;
use std::sync::Arc;

use hashbrown::HashMap;

use super::error::Span;

/// A position among the nodes. The root is nobody's part, so its position also stands for none.
pub(super) type NodeId = u32;

pub(super) const ROOT: NodeId = 0;

pub(super) struct Parsed {
    pub(super) text: Arc<String>,
    pub(super) nodes: Vec<Node>,
    /// The keys and strings that are more than what stands between their quotes, by where they start.
    pub(super) escaped: HashMap<usize, Box<str>>,
    /// For each header, where the statement before it ends, and the entity that it is a table of.
    pub(super) headers: Vec<(u32, Option<NodeId>)>,
    /// Where the line of the last statement ends.
    pub(super) end: usize,
}

#[derive(Clone, Copy)]
pub(super) struct Node {
    /// Where its name is, if it is in a table.
    pub(super) key: Span,
    /// For a table that is not inline, this is where its name is.
    pub(super) at: Span,
    pub(super) next: NodeId,
    pub(super) form: Form,
}

/// Numbers are bytes, whose alignment keeps a node small.
#[derive(Clone, Copy)]
pub(super) enum Form {
    Table(MadeBy, Chain),
    Array(Chain),
    Tables(Chain),
    Text,
    Integer([u8; 8]),
    Float([u8; 8]),
    Bool(bool),
    Date,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum MadeBy {
    Header,
    /// A header of one of the tables inside it.
    LongerHeader,
    DottedKey,
    Braces,
}

/// The parts of a table or an array, which are linked by [`Node::next`].
#[derive(Clone, Copy, Default)]
pub(super) struct Chain {
    pub(super) first: NodeId,
    pub(super) last: NodeId,
}

impl Parsed {
    pub(super) fn node(&self, id: NodeId) -> &Node {
        &self.nodes[id as usize]
    }

    /// What the key or the string at `at` says.
    pub(super) fn text_at(&self, at: Span) -> &str {
        let written = &self.text[at.range()];
        if !written.starts_with(['"', '\'']) {
            return written;
        }
        let between_quotes = || written.get(1..written.len() - 1).unwrap_or_default();
        self.escaped.get(&at.range().start).map_or_else(between_quotes, Box::as_ref)
    }

    /// The name and the text of each entity that is written as tables under consecutive headers, and
    /// nowhere else. The text starts with the comments above the first header.
    pub(super) fn self_contained_entities(&self) -> Vec<(&str, Range<usize>)> {
        let mut groups = Vec::new();
        let mut rest = &self.headers[..];
        while let [(start, entity), ..] = *rest {
            rest = &rest[rest.iter().take_while(|header| header.1 == entity).count()..];
            let end = rest.first().map_or(self.end, |next| next.0 as usize);
            groups.extend(entity.map(|entity| (entity, start as usize..end)));
        }
        let mut counts = vec![0_u8; self.nodes.len()];
        for (entity, _) in &groups {
            counts[*entity as usize] = counts[*entity as usize].saturating_add(1);
        }
        groups.retain(|(entity, _)| {
            let is_dotted = matches!(self.node(*entity).form, Form::Table(MadeBy::DottedKey, _));
            counts[*entity as usize] == 1 && !is_dotted
        });
        groups
            .into_iter()
            .map(|(entity, text)| (self.text_at(self.node(entity).key), text))
            .collect()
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
