//! The public face of a schema: its name, its parts, and checked access to its values.

use std::borrow::Cow;
use std::fmt;
use std::sync::Arc;

use super::codec::{self, Outcome};
use super::graph::{FieldNode, Fields, Graph, Kind, Node, NodeId, Ty, VariantNode};
use super::{DataError, RecordBuilder, Scalar, Value, path};
use crate::base::error::Result;

/// Describes a type: its name, its fields and what they may hold. Cloning one is cheap.
///
/// It comes from [`Data::schema`](super::Data::schema) or from [`Schema::record`]. Two schemas are
/// equal if they agree in everything but their migration functions.
#[derive(Clone)]
pub struct Schema {
    graph: Arc<Graph>,
    root: NodeId,
}

/// What a type is made of.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Shape<'s> {
    /// A number, a string or another value with no parts.
    Scalar(Scalar),
    /// An `Option`.
    Option(Schema),
    /// A `Vec`, a `VecDeque` or a boxed slice.
    List(Schema),
    /// An array, with its length.
    Array(Schema, usize),
    /// A hash set or an ordered set.
    Set(Schema),
    /// A hash map or an ordered map, with its keys' and its values' types.
    Map(Schema, Schema),
    /// A struct or a tuple. Unnamed fields are called `0`, `1` and so on.
    Record(Vec<Field<'s>>),
    /// An enum.
    Enum(Vec<Variant<'s>>),
    /// Any [`Value`]: a field of that type, or one that goes through serde.
    Any,
}

/// A field of a record or of a variant.
#[derive(Clone, Copy)]
pub struct Field<'s> {
    owner: &'s Schema,
    node: &'s FieldNode,
}

/// A variant of an enum.
#[derive(Clone, Copy)]
pub struct Variant<'s> {
    owner: &'s Schema,
    node: &'s VariantNode,
}

impl Schema {
    /// Starts to describe a record that has no Rust type.
    pub fn record(name: &str) -> RecordBuilder {
        RecordBuilder::new(name)
    }

    /// The stable name: the type's identifier or its `name` option, and its arguments if generic.
    pub fn name(&self) -> &str {
        self.ty().name()
    }

    /// The type's doc comment; empty if it has none.
    pub fn doc(&self) -> &str {
        &self.ty().node().doc
    }

    /// The heading under which tools list the type.
    pub fn category(&self) -> Option<&str> {
        self.ty().node().category.as_deref()
    }

    /// The names that the type had before.
    pub fn aliases(&self) -> &[String] {
        &self.ty().node().aliases
    }

    /// The `version` option, which is 1 unless given.
    pub fn version(&self) -> u32 {
        self.ty().node().version
    }

    /// What the type is made of. A `Box` is invisible: it has the shape of its contents.
    pub fn shape(&self) -> Shape<'_> {
        match self.ty().kind() {
            Kind::Scalar(scalar) => Shape::Scalar(*scalar),
            Kind::Option(item) => Shape::Option(self.part(*item)),
            Kind::List(item) => Shape::List(self.part(*item)),
            Kind::Array(item, len) => Shape::Array(self.part(*item), *len),
            Kind::Set(item) => Shape::Set(self.part(*item)),
            Kind::Map(key, value) => Shape::Map(self.part(*key), self.part(*value)),
            Kind::Record(fields) => Shape::Record(self.list(fields)),
            Kind::Enum(variants) => {
                Shape::Enum(variants.iter().map(|node| Variant { owner: self, node }).collect())
            }
            Kind::Any => Shape::Any,
        }
    }

    /// The fields of a record, in order and without the skipped ones. Other shapes have none.
    pub fn fields(&self) -> Vec<Field<'_>> {
        self.own_fields().map_or(Vec::new(), |fields| self.list(fields))
    }

    /// The field of a record that has this name or alias.
    pub fn field(&self, name: &str) -> Option<Field<'_>> {
        let fields = self.own_fields()?;
        Some(Field { owner: self, node: &fields.list[fields.position(name)?] })
    }

    /// The names of a record's `#[data(skip)]` fields.
    pub fn skipped(&self) -> &[String] {
        self.own_fields().map_or(&[], |fields| &fields.skipped)
    }

    /// Whether a value can hold an [`Entity`](crate::Entity), however deeply nested.
    pub fn may_hold_entities(&self) -> bool {
        let holds = |id| matches!(self.graph[id].kind, Kind::Scalar(Scalar::Entity) | Kind::Any);
        self.graph.reachable(self.root).into_iter().any(holds)
    }

    /// Whether a value of the Rust type may change through `&`, which leaves no stamp. Only a
    /// `serde` field can, at any depth. Ask this of a whole type, not of a part.
    pub(crate) fn has_shared_writes(&self) -> bool {
        self.graph.shared_writes
    }

    /// Whether the type has a `serde` field or a [`Value`], of which a schema says nothing more.
    #[cfg(feature = "save")]
    pub(crate) fn has_free_form(&self) -> bool {
        let is_any = |id| matches!(self.graph[id].kind, Kind::Any);
        self.graph.reachable(self.root).into_iter().any(is_any)
    }

    /// Whether an entity can be, or be part of, a key of a set or a map.
    #[cfg(feature = "save")]
    pub(crate) fn may_have_entity_keys(&self) -> bool {
        let keys = self.graph.reachable(self.root).into_iter().filter_map(|id| {
            match self.graph[id].kind {
                Kind::Set(key) | Kind::Map(key, _) => Some(key),
                Kind::Any => Some(id),
                _ => None,
            }
        });
        let holds = |id| matches!(self.graph[id].kind, Kind::Scalar(Scalar::Entity) | Kind::Any);
        self.graph.reachable_from(keys.collect()).into_iter().any(holds)
    }

    /// The value with every field at its default. Fails for an enum with no variants.
    pub fn default_value(&self) -> Result<Value> {
        self.report(codec::default_value(self.ty()))
    }

    /// Checks `value` against the schema, and returns it with exact number types, current names,
    /// fields in order, and defaults for the fields that it leaves out.
    pub fn conform(&self, value: impl Into<Value>) -> Result<Value> {
        self.report(codec::conform(self.ty(), &value.into()))
    }

    /// The part of a conforming `value` at `path`, which may use aliases.
    pub fn get<'v>(&self, value: &'v Value, path: &str) -> Result<&'v Value> {
        self.report(path::parse(path).and_then(|steps| path::get(self.ty(), value, &steps)))
    }

    /// Replaces the part of a conforming `value` at `path`, if `new` fits its type and range.
    pub fn set(&self, value: &mut Value, path: &str, new: impl Into<Value>) -> Result<()> {
        let new = new.into();
        self.report(path::parse(path).and_then(|steps| path::set(self.ty(), value, &steps, &new)))
    }

    /// The encoding of `value`, if it fits the type and its ranges.
    pub(crate) fn checked_bytes(&self, value: &Value) -> Result<Vec<u8>> {
        self.report(codec::checked_bytes(self.ty(), value))
    }

    /// The encoding of the default value.
    pub(crate) fn default_bytes(&self) -> Result<Vec<u8>> {
        self.report(codec::unchecked_bytes(self.ty(), &self.default_value()?))
    }

    pub(super) fn new(nodes: Vec<Node>, root: NodeId) -> Self {
        Self { graph: Arc::new(Graph::new(nodes)), root }
    }

    pub(super) fn ty(&self) -> Ty<'_> {
        self.graph.ty(self.root)
    }

    /// The types that the root reaches, numbered from the root in a fixed order.
    pub(super) fn canonical_nodes(&self) -> Vec<Node> {
        let mut nodes = Vec::new();
        self.graph.copy_into(self.root, &mut nodes);
        nodes
    }

    /// Names this type in the error, if there is one.
    pub(super) fn report<T>(&self, outcome: Outcome<T>) -> Result<T> {
        outcome.map_err(|error: DataError| error.about(self.name()).into())
    }

    /// What equal schemas have in common. It is kept, since every load compares its types again.
    fn compared_bytes(&self) -> Option<Cow<'_, [u8]>> {
        use codec::Codec;
        let encode = || codec::encoded(|out| self.canonical_nodes().encode(out)).ok();
        match self.graph.compared.get_or_init(|| (self.root, encode())) {
            (root, bytes) if *root == self.root => bytes.as_deref().map(Cow::Borrowed),
            _ => encode().map(Cow::Owned),
        }
    }

    fn part(&self, root: NodeId) -> Self {
        Self { graph: self.graph.clone(), root }
    }

    fn own_fields(&self) -> Option<&Fields> {
        if let Kind::Record(fields) = self.ty().kind() { Some(fields) } else { None }
    }

    fn list<'s>(&'s self, fields: &'s Fields) -> Vec<Field<'s>> {
        fields.list.iter().map(|node| Field { owner: self, node }).collect()
    }
}

impl PartialEq for Schema {
    fn eq(&self, other: &Self) -> bool {
        (Arc::ptr_eq(&self.graph, &other.graph) && self.root == other.root)
            || self.compared_bytes() == other.compared_bytes()
    }
}

impl Eq for Schema {}

impl fmt::Debug for Schema {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Schema({})", self.name())
    }
}

impl<'s> Field<'s> {
    /// The field's name, or its position if it has none.
    pub fn name(&self) -> &'s str {
        &self.node.label.name
    }

    /// The field's doc comment; empty if it has none.
    pub fn doc(&self) -> &'s str {
        &self.node.label.doc
    }

    /// The names that the field had before.
    pub fn aliases(&self) -> &'s [String] {
        &self.node.label.aliases
    }

    /// The field's type.
    pub fn schema(&self) -> Schema {
        self.owner.part(self.node.node)
    }

    /// The lowest number that the field's range allows.
    pub fn min(&self) -> Option<&'s Value> {
        self.node.min.as_ref()
    }

    /// The highest number that the field's range allows.
    pub fn max(&self) -> Option<&'s Value> {
        self.node.max.as_ref()
    }

    /// Checks a number of the field's own type against its range.
    #[cfg(feature = "scene")]
    pub(crate) fn admit(&self, number: &Value) -> Outcome {
        codec::check_range(self.node, number)
    }

    /// What the field holds when a value or an old save leaves it out.
    pub fn default_value(&self) -> Result<Value> {
        self.owner.report(codec::default_value(self.owner.ty().field(self.node)))
    }
}

impl fmt::Debug for Field<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.name(), self.schema().name())
    }
}

impl<'s> Variant<'s> {
    /// The variant's name.
    pub fn name(&self) -> &'s str {
        &self.node.label.name
    }

    /// The variant's doc comment; empty if it has none.
    pub fn doc(&self) -> &'s str {
        &self.node.label.doc
    }

    /// The names that the variant had before.
    pub fn aliases(&self) -> &'s [String] {
        &self.node.label.aliases
    }

    /// The fields of its payload, in order and without the skipped ones.
    pub fn fields(&self) -> Vec<Field<'s>> {
        self.owner.list(&self.node.fields)
    }

    /// The names of its `#[data(skip)]` fields.
    pub fn skipped(&self) -> &'s [String] {
        &self.node.fields.skipped
    }
}

impl fmt::Debug for Variant<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {:?}", self.name(), self.fields())
    }
}
