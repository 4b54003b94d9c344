//! Builds the schema of a Rust type, once, from what its derive says.

use std::any::{TypeId, type_name};
use std::collections::{HashMap, VecDeque};
use std::error::Error;
use std::sync::{LazyLock, PoisonError, RwLock};

use super::graph::{FieldNode, Fields, Kind, Label, Node, NodeId, VariantNode};
use super::{Schema, Value};
use crate::base::name::Short;

/// Collects a type and the types inside it.
#[derive(Default)]
#[allow(missing_debug_implementations, reason = "no part of the API")]
pub struct Describer {
    nodes: Vec<Node>,
    known: HashMap<TypeId, NodeId>,
}

/// The options of a derived type.
#[allow(missing_docs)]
#[derive(Default)]
#[allow(missing_debug_implementations, reason = "no part of the API")]
pub struct About {
    pub name: Option<&'static str>,
    pub doc: &'static str,
    pub category: Option<&'static str>,
    pub aliases: &'static [&'static str],
    pub version: Option<u32>,
    pub migrate: Option<MigrateStep>,
    /// The encoded default of an enum.
    pub default: Option<Vec<u8>>,
}

/// The schema of the type with this id.
pub(super) fn schema_of(id: TypeId, describe: fn(&mut Describer) -> NodeId) -> &'static Schema {
    static SCHEMAS: LazyLock<RwLock<HashMap<TypeId, &Schema>>> = LazyLock::new(RwLock::default);
    if let Some(schema) = SCHEMAS.read().unwrap_or_else(PoisonError::into_inner).get(&id) {
        return schema;
    }
    // Describing runs the user's `Default`, so no lock is held meanwhile.
    let mut types = Describer::default();
    let root = describe(&mut types);
    let mut schemas = SCHEMAS.write().unwrap_or_else(PoisonError::into_inner);
    schemas.entry(id).or_insert_with(|| Box::leak(Box::new(Schema::new(types.nodes, root))))
}

impl Describer {
    /// Adds `T`, which has no options, unless it is there.
    pub fn plain<T: 'static>(&mut self, kind: fn(&mut Self) -> Kind) -> NodeId {
        self.derived::<T>(About::default, kind)
    }

    /// Adds `T`, unless it is there.
    pub fn derived<T: 'static>(
        &mut self,
        about: fn() -> About,
        kind: fn(&mut Self) -> Kind,
    ) -> NodeId {
        self.add(TypeId::of::<T>(), type_name::<T>(), about, kind)
    }

    /// Adds `T` under exactly this name, without its generic arguments, unless it is there.
    pub(crate) fn named<T: 'static>(&mut self, name: &str, kind: fn(&mut Self) -> Kind) -> NodeId {
        let id = self.plain::<T>(kind);
        self.nodes[id.index()].name = name.into();
        id
    }

    fn add(
        &mut self,
        type_id: TypeId,
        path: &str,
        about: fn() -> About,
        kind: fn(&mut Self) -> Kind,
    ) -> NodeId {
        if let Some(&id) = self.known.get(&type_id) {
            return id;
        }
        let about = about();
        let mut name = Short(path).to_string();
        if let Some(given) = about.name {
            name.replace_range(..name.find('<').unwrap_or(name.len()), given);
        }
        // The type gets its number before its parts are described, since they may refer to it.
        let id = NodeId::at(self.nodes.len());
        self.known.insert(type_id, id);
        self.nodes.push(Node {
            name: name.into(),
            doc: about.doc.to_owned(),
            category: about.category.map(str::to_owned),
            aliases: about.aliases.iter().map(|&alias| alias.to_owned()).collect(),
            version: about.version.unwrap_or(1),
            default: about.default,
            kind: Kind::Any,
            migrate: about.migrate.map(|step| std::sync::Arc::new(step) as _),
        });
        self.nodes[id.index()].kind = kind(self);
        id
    }
}

#[allow(missing_docs)]
impl Fields {
    pub fn new(list: Vec<FieldNode>, skipped: &[&str]) -> Self {
        Self { list, skipped: skipped.iter().map(|&name| name.to_owned()).collect() }
    }
}

#[allow(missing_docs)]
impl FieldNode {
    pub fn new(name: &str, doc: &str, aliases: &[&str], node: NodeId) -> Self {
        Self::plain(Label::new(name, doc, aliases), node)
    }

    pub fn with_shared_writes(self) -> Self {
        Self { shared_writes: true, ..self }
    }

    /// Sets the encoded default, unless the field has one.
    pub fn or_default(mut self, bytes: Option<Vec<u8>>) -> Self {
        self.default = self.default.or(bytes);
        self
    }

    pub fn range<T: Ranged>(self, min: Option<T::Number>, max: Option<T::Number>) -> Self {
        Self { min: min.map(Into::into), max: max.map(Into::into), ..self }
    }
}

#[allow(missing_docs)]
impl VariantNode {
    pub fn new(name: &str, doc: &str, aliases: &[&str], fields: Fields) -> Self {
        Self { label: Label::new(name, doc, aliases), fields }
    }
}

type MigrateStep = fn(u32, &mut Value) -> Result<(), Box<dyn Error + Send + Sync>>;

/// Calls a `migrate` function. Its signature is spelled out here for the compiler's error message.
pub fn migrate<E: Into<Box<dyn Error + Send + Sync>>>(
    function: fn(u32, &mut Value) -> Result<(), E>,
    version: u32,
    value: &mut Value,
) -> Result<(), Box<dyn Error + Send + Sync>> {
    function(version, value).map_err(Into::into)
}

/// A type on which `#[data(range = ..)]` means something.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot have a range",
    note = "`range` is for numbers, and for options, arrays and lists of them; remove it here"
)]
pub trait Ranged {
    /// The type of the bounds.
    type Number: Into<Value>;
}

macro_rules! ranged {
    ($($number:ty)*; $($holder:ident)*) => {
        $(impl Ranged for $number { type Number = Self; })*
        $(impl<T: Ranged> Ranged for $holder<T> { type Number = T::Number; })*
    };
}

ranged!(u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize f32 f64; Option Box Vec VecDeque);

impl<T: Ranged, const N: usize> Ranged for [T; N] {
    type Number = T::Number;
}

/// `Default`, with an error message for skipped fields.
#[diagnostic::on_unimplemented(
    message = "a skipped field of type `{Self}` needs a value to be loaded with",
    note = "implement `Default` for `{Self}`, or write `#[data(skip, default = ...)]`"
)]
pub trait SkippedNeedsDefault {
    /// `Default::default`.
    fn value() -> Self;
}

#[diagnostic::do_not_recommend]
impl<T: Default> SkippedNeedsDefault for T {
    #[inline]
    fn value() -> Self {
        T::default()
    }
}
