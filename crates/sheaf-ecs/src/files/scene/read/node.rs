//! One view of a TOML value, whether it was written inline, with dots or under a header.

use crate::files::scene::error::Span;
use crate::files::scene::parsed::{Chain, Form, MadeBy, Node, NodeId, Parsed, ROOT};

#[derive(Clone, Copy)]
pub(in crate::files::scene) struct TomlNode<'a> {
    pub(super) form: NodeForm<'a>,
    pub(in crate::files::scene) at: Span,
}

#[derive(Clone, Copy)]
pub(super) enum NodeForm<'a> {
    Table(NodeParts<'a>),
    Array(NodeParts<'a>),
    Tables(NodeParts<'a>),
    Text(&'a str),
    Integer(i64),
    Float(f64),
    Bool(bool),
    Date,
}

/// What a table or an array holds.
#[derive(Clone, Copy, Default)]
pub(super) struct NodeParts<'a> {
    parsed: Option<&'a Parsed>,
    first: NodeId,
    is_inline: bool,
}

impl<'a> NodeParts<'a> {
    fn iter(self) -> impl Iterator<Item = (&'a Parsed, &'a Node)> + Clone {
        let at = move |id| self.parsed.filter(|_| id != ROOT).map(|all| (all, all.node(id)));
        std::iter::successors(at(self.first), move |(_, node)| at(node.next))
    }
}

#[derive(Clone, Copy)]
pub(in crate::files::scene) struct TomlEntry<'a> {
    pub(in crate::files::scene) name: &'a str,
    /// Where the name is.
    pub(super) at: Span,
    pub(in crate::files::scene) value: TomlNode<'a>,
}

impl<'a> TomlNode<'a> {
    pub(in crate::files::scene) fn root(parsed: &'a Parsed) -> Self {
        Self::of(parsed, parsed.node(ROOT))
    }

    fn of(parsed: &'a Parsed, node: &Node) -> Self {
        let parts = |chain: Chain, is_inline| NodeParts {
            parsed: Some(parsed),
            first: chain.first,
            is_inline,
        };
        let form = match node.form {
            Form::Table(by, chain) => NodeForm::Table(parts(chain, by == MadeBy::Braces)),
            Form::Array(chain) => NodeForm::Array(parts(chain, true)),
            Form::Tables(chain) => NodeForm::Tables(parts(chain, false)),
            Form::Text => NodeForm::Text(parsed.text_at(node.at)),
            Form::Integer(bytes) => NodeForm::Integer(i64::from_ne_bytes(bytes)),
            Form::Float(bytes) => NodeForm::Float(f64::from_ne_bytes(bytes)),
            Form::Bool(flag) => NodeForm::Bool(flag),
            Form::Date => NodeForm::Date,
        };
        Self { form, at: node.at }
    }

    pub(in crate::files::scene) fn entries(self) -> Option<Vec<TomlEntry<'a>>> {
        let NodeForm::Table(parts) = self.form else { return None };
        let mut entries = Vec::with_capacity(parts.iter().count());
        entries.extend(parts.iter().map(|(parsed, node)| TomlEntry {
            name: parsed.text_at(node.key),
            at: node.key,
            value: Self::of(parsed, node),
        }));
        // A table whose header follows one of the tables inside it takes its place from that header.
        entries.sort_unstable_by_key(|entry| entry.at);
        Some(entries)
    }

    /// The entry that is called `name` in any letter case.
    pub(in crate::files::scene) fn section(self, name: &str) -> Option<TomlEntry<'a>> {
        self.entries()?.into_iter().find(|entry| entry.name.eq_ignore_ascii_case(name))
    }

    pub(in crate::files::scene) fn items(self) -> Option<impl Iterator<Item = Self> + Clone> {
        let (NodeForm::Array(parts) | NodeForm::Tables(parts)) = self.form else { return None };
        Some(parts.iter().map(|(parsed, node)| Self::of(parsed, node)))
    }

    /// The items of an array, but no more than three, for a pattern of up to two.
    pub(super) fn few_items(self) -> Option<Vec<Self>> {
        Some(self.items()?.take(3).collect())
    }

    /// Whether it is one value in the text, to which no later statement can add.
    pub(in crate::files::scene) fn is_inline(self) -> bool {
        match self.form {
            NodeForm::Table(parts) | NodeForm::Tables(parts) => parts.is_inline,
            _ => true,
        }
    }

    /// A few words on what it is.
    pub(super) fn summary(self) -> String {
        match self.form {
            NodeForm::Table(_) => "a table".to_owned(),
            NodeForm::Array(parts) => format!("an array of {}", parts.iter().count()),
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
