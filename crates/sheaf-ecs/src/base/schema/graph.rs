//! How a schema is held: numbered types that refer to each other, so that they can recurse.
//!
//! The encoding of `Vec<Node>` is the binary form of a schema. Changing the fields or variants of
//! the types here changes the file format.

use std::collections::HashSet;
use std::ops::Index;
use std::sync::{Arc, OnceLock};

use super::codec::Outcome;
use super::{DataError, DataErrorKind, Scalar, Value};
use crate::Data;
use crate::base::error::AnyError;

/// The most types, fields and variants that a schema may have in all.
const MAX_PARTS: usize = 65_536;
/// The longest name of a field or variant, in bytes.
const MAX_NAME: usize = 256;

/// A type and every type that it contains.
pub(super) struct Graph {
    pub(super) nodes: Vec<Node>,
    /// For each node, how deeply its simplest value nests. Only defaults need it.
    pub(super) heights: OnceLock<Vec<u32>>,
    /// The binary form of the first of its types to be compared, with that type.
    pub(super) compared: OnceLock<(NodeId, Option<Vec<u8>>)>,
    /// Whether any field has [`shared_writes`](FieldNode::shared_writes).
    pub(super) shared_writes: bool,
}

/// The position of a type in its schema.
#[derive(Data, Clone, Copy, PartialEq, Eq, Hash)]
#[allow(missing_debug_implementations, reason = "no part of the API")]
pub struct NodeId(pub(super) u32);

/// Upgrades a value from the version that it is given to the next.
pub(super) type MigrateFn = Arc<dyn Fn(u32, &mut Value) -> Result<(), AnyError> + Send + Sync>;

#[derive(Data, Clone)]
pub(super) struct Node {
    pub(super) name: Arc<str>,
    pub(super) doc: String,
    pub(super) category: Option<String>,
    pub(super) aliases: Vec<String>,
    pub(super) version: u32,
    /// An encoded value. Records have theirs field by field instead.
    pub(super) default: Option<Vec<u8>>,
    pub(super) kind: Kind,
    #[data(skip)]
    pub(super) migrate: Option<MigrateFn>,
}

/// What a type is made of; see [`Shape`](super::Shape).
#[derive(Data, Clone)]
#[allow(missing_docs)]
#[allow(missing_debug_implementations, reason = "no part of the API")]
pub enum Kind {
    Scalar(Scalar),
    Option(NodeId),
    List(NodeId),
    Array(NodeId, usize),
    Set(NodeId),
    Map(NodeId, NodeId),
    Record(Fields),
    Enum(Vec<VariantNode>),
    Any,
}

/// The fields of a record or a variant.
#[derive(Data, Clone, Default)]
#[allow(missing_debug_implementations, reason = "no part of the API")]
pub struct Fields {
    pub(super) list: Vec<FieldNode>,
    pub(super) skipped: Vec<String>,
}

/// One field of a record or a variant.
#[derive(Data, Clone)]
#[allow(missing_debug_implementations, reason = "no part of the API")]
pub struct FieldNode {
    pub(super) label: Label,
    pub(super) node: NodeId,
    /// An encoded value.
    pub(super) default: Option<Vec<u8>>,
    pub(super) min: Option<Value>,
    pub(super) max: Option<Value>,
    /// Whether the Rust field may change through `&`, as an atomic does.
    #[data(skip)]
    pub(super) shared_writes: bool,
}

/// One variant of an enum.
#[derive(Data, Clone)]
#[allow(missing_debug_implementations, reason = "no part of the API")]
pub struct VariantNode {
    pub(super) label: Label,
    pub(super) fields: Fields,
}

/// What a field or a variant is called.
#[derive(Data, Clone)]
pub(super) struct Label {
    pub(super) name: Arc<str>,
    pub(super) doc: String,
    pub(super) aliases: Vec<String>,
}

/// A type within its graph, with the field whose range applies to the numbers in it.
#[derive(Clone, Copy)]
pub(super) struct Ty<'g> {
    pub(super) graph: &'g Graph,
    pub(super) id: NodeId,
    pub(super) holder: Option<&'g FieldNode>,
}

impl Graph {
    pub(super) fn new(nodes: Vec<Node>) -> Self {
        let lists = nodes.iter().flat_map(|node| node.kind.field_lists());
        let shared_writes = lists.flat_map(|fields| &fields.list).any(|field| field.shared_writes);
        Self { nodes, heights: OnceLock::new(), compared: OnceLock::new(), shared_writes }
    }

    pub(super) fn ty(&self, id: NodeId) -> Ty<'_> {
        Ty { graph: self, id, holder: None }
    }

    /// `root` and the types inside it, breadth first.
    pub(super) fn reachable(&self, root: NodeId) -> Vec<NodeId> {
        self.reachable_from(vec![root])
    }

    pub(super) fn reachable_from(&self, mut order: Vec<NodeId>) -> Vec<NodeId> {
        let mut seen = vec![false; self.nodes.len()];
        let mut is_new = |id: &NodeId| !std::mem::replace(&mut seen[id.index()], true);
        order.retain(&mut is_new);
        let mut next = 0;
        while let Some(&id) = order.get(next) {
            order.extend(self[id].kind.children().into_iter().filter(&mut is_new));
            next += 1;
        }
        order
    }

    /// Appends `root` and the types inside it to `nodes`, and returns where `root` went.
    pub(super) fn copy_into(&self, root: NodeId, nodes: &mut Vec<Node>) -> NodeId {
        let order = self.reachable(root);
        let mut renumbered = vec![root; self.nodes.len()];
        for (position, id) in order.iter().enumerate() {
            renumbered[id.index()] = NodeId::at(nodes.len() + position);
        }
        nodes.extend(order.iter().map(|&id| {
            let mut node = self[id].clone();
            node.kind.renumber(&|child| *child = renumbered[child.index()]);
            node
        }));
        renumbered[root.index()]
    }
}

impl Index<NodeId> for Graph {
    type Output = Node;

    fn index(&self, id: NodeId) -> &Node {
        &self.nodes[id.index()]
    }
}

impl NodeId {
    pub(super) const ROOT: Self = Self(0);

    pub(super) fn at(index: usize) -> Self {
        Self(index as u32)
    }

    pub(super) fn index(self) -> usize {
        self.0 as usize
    }
}

impl Node {
    pub(super) fn new(name: &str, kind: Kind) -> Self {
        Self {
            name: name.into(),
            doc: String::new(),
            category: None,
            aliases: Vec::new(),
            version: 1,
            default: None,
            kind,
            migrate: None,
        }
    }
}

impl Kind {
    /// The fields of a record, or of each variant.
    pub(super) fn field_lists(&self) -> Vec<&Fields> {
        match self {
            Self::Record(fields) => vec![fields],
            Self::Enum(variants) => variants.iter().map(|variant| &variant.fields).collect(),
            _ => Vec::new(),
        }
    }

    fn children(&self) -> Vec<NodeId> {
        match *self {
            Self::Option(id) | Self::List(id) | Self::Array(id, _) | Self::Set(id) => vec![id],
            Self::Map(key, value) => vec![key, value],
            _ => self.field_lists().iter().flat_map(|all| &all.list).map(|one| one.node).collect(),
        }
    }

    fn renumber(&mut self, change: &dyn Fn(&mut NodeId)) {
        let each = |fields: &mut Fields| fields.list.iter_mut().for_each(|f| change(&mut f.node));
        match self {
            Self::Scalar(_) | Self::Any => {}
            Self::Option(id) | Self::List(id) | Self::Array(id, _) | Self::Set(id) => change(id),
            Self::Map(key, value) => [key, value].into_iter().for_each(change),
            Self::Record(fields) => each(fields),
            Self::Enum(variants) => variants.iter_mut().for_each(|one| each(&mut one.fields)),
        }
    }
}

impl Fields {
    pub(super) fn position(&self, name: &str) -> Option<usize> {
        self.list.iter().position(|field| field.label.answers_to(name))
    }

    /// The error for a `name` that `position` did not find.
    pub(super) fn unknown(&self, name: &str, owner: &str) -> DataError {
        let known = self.list.iter().map(|field| &*field.label.name);
        let owner = format_args!("`{owner}`");
        let error = DataError::unknown(DataErrorKind::UnknownField, name, owner, known);
        if self.skipped.iter().any(|skipped| skipped == name) {
            return error.with_help(format_args!("`{name}` is marked `#[data(skip)]`"));
        }
        error
    }
}

impl FieldNode {
    /// A field without options.
    pub(super) fn plain(label: Label, node: NodeId) -> Self {
        Self { label, node, default: None, min: None, max: None, shared_writes: false }
    }
}

impl Label {
    pub(super) fn new(name: &str, doc: &str, aliases: &[&str]) -> Self {
        let aliases = aliases.iter().map(|&alias| alias.to_owned()).collect();
        Self { name: name.into(), doc: doc.to_owned(), aliases }
    }

    pub(super) fn answers_to(&self, name: &str) -> bool {
        *self.name == *name || self.aliases.iter().any(|alias| alias == name)
    }
}

impl<'g> Ty<'g> {
    pub(super) fn node(self) -> &'g Node {
        &self.graph[self.id]
    }

    pub(super) fn kind(self) -> &'g Kind {
        &self.node().kind
    }

    pub(super) fn name(self) -> &'g str {
        &self.node().name
    }

    /// An element of this option, list or array, to which the same range applies.
    pub(super) fn item(self, id: NodeId) -> Self {
        Self { id, ..self }
    }

    pub(super) fn field(self, field: &'g FieldNode) -> Self {
        Self { graph: self.graph, id: field.node, holder: Some(field) }
    }
}

/// Checks all that the rest of the code assumes of nodes that come from outside.
pub(super) fn validate(nodes: &[Node]) -> Outcome {
    let bad = |problem: &str| Err(DataError::new(DataErrorKind::BadSchema, problem));
    if nodes.is_empty() {
        return bad("the schema has no types");
    }
    let mut parts = 0;
    for node in nodes {
        let lists = node.kind.field_lists();
        let children = node.kind.children();
        parts += 1 + lists.len() + children.len();
        if parts > MAX_PARTS {
            let problem = format!("the schema has over {MAX_PARTS} types, fields and variants");
            return Err(DataError::new(DataErrorKind::LimitExceeded, problem));
        }
        if node.version == 0 {
            return bad("versions start at 1");
        }
        if children.iter().any(|child| child.index() >= nodes.len()) {
            return bad("the schema refers to a type that it does not have");
        }
        let about = |error: DataError| error.about(&node.name);
        if let Kind::Enum(variants) = &node.kind {
            distinct(variants.iter().map(|variant| &variant.label)).map_err(about)?;
        }
        for fields in lists {
            distinct(fields.list.iter().map(|field| &field.label)).map_err(about)?;
        }
    }
    Ok(())
}

fn distinct<'a>(labels: impl Iterator<Item = &'a Label>) -> Outcome {
    let mut seen = HashSet::new();
    for label in labels {
        for name in label.aliases.iter().map(String::as_str).chain([&*label.name]) {
            if name.is_empty() || name.len() > MAX_NAME {
                let problem = format!("a field's or variant's name takes 1 to {MAX_NAME} bytes");
                return Err(DataError::new(DataErrorKind::BadSchema, problem));
            }
            if !seen.insert(name) {
                let problem = format!("the name `{name}` is used twice");
                return Err(DataError::new(DataErrorKind::BadSchema, problem)
                    .with_help("make every name and alias distinct"));
            }
        }
    }
    Ok(())
}
