//! A component that is defined at run time, and how its values lie in memory.

use std::alloc::Layout;
use std::any::TypeId;
use std::sync::Arc;

use super::columns::lane_count;
use super::{LaneLayout, StorageKind};
use crate::base::entity::Entity;
use crate::base::memory::{DropFn, drop_fn};
use crate::base::schema::{Scalar, Schema, Shape, Value};
use crate::base::serial::next_serial;

/// A record with more fields than this, nested ones included, is stored whole.
const MAX_PARTS: usize = 256;
/// A record that nests more deeply than this is stored whole too.
const MAX_DEPTH: usize = 16;

/// Evaluates `$body` with `$ty` as the Rust type of a scalar that can have a column.
macro_rules! with_type {
    ($scalar:expr, $ty:ident => $body:expr, _ => $other:expr) => {
        with_type!(@ $scalar, $ty, $body, $other; Bool bool, U8 u8, U16 u16, U32 u32, U64 u64,
            U128 u128, I8 i8, I16 i16, I32 i32, I64 i64, I128 i128, F32 f32, F64 f64, Char char,
            Entity Entity)
    };
    ($scalar:expr, $ty:ident => $body:expr) => {
        with_type!($scalar, $ty => $body, _ => unreachable!("a leaf's scalar has a column"))
    };
    (@ $scalar:expr, $ty:ident, $body:expr, $other:expr; $($name:ident $rust:ty),*) => {
        match $scalar {
            $(Scalar::$name => { type $ty = $rust; $body })*
            _ => $other,
        }
    };
}

pub(super) use with_type;

/// How a run-time component is to be stored.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Options {
    pub(crate) sparse: bool,
    pub(crate) tracked: bool,
    pub(crate) transient: bool,
    pub(crate) whole: bool,
}

/// One definition. It is to a run-time component what a `Descriptor` is to a Rust type.
pub(crate) struct Defined {
    /// A number that no other definition has.
    pub(super) serial: u64,
    pub(super) name: Arc<str>,
    pub(in crate::storage) options: Options,
    pub(super) layout: Layout,
    /// The lanes that it takes in its entity's table.
    pub(super) columns: usize,
    pub(super) schema: Schema,
    /// What a save said that it requires, to be saved again.
    pub(super) saved_requirements: Option<Vec<String>>,
    /// The fields of a flat record, which lie in a value as in a C struct. `None` if a value is
    /// a `Value` that conforms to the schema.
    leaves: Option<Box<[FlatField]>>,
}

/// A field that has a column of its own.
pub(crate) struct FlatField {
    pub(crate) path: String,
    pub(crate) scalar: Scalar,
    pub(crate) type_id: TypeId,
    /// Whether the schema limits its values.
    pub(super) ranged: bool,
    pub(super) lane: LaneLayout,
}

impl Defined {
    pub(crate) fn new(schema: Schema, options: Options) -> Self {
        let mut flat = Flattener { leaves: Vec::new(), layout: Layout::new::<()>(), parts: 0 };
        let is_flat = !options.whole && flat.add(&schema, String::new(), false, 0).is_some();
        let mut defined = Self {
            serial: next_serial(),
            name: schema.name().into(),
            options,
            layout: if is_flat { flat.layout.pad_to_align() } else { Layout::new::<Value>() },
            columns: 0,
            saved_requirements: None,
            schema,
            leaves: is_flat.then(|| flat.leaves.into()),
        };
        if !options.sparse {
            defined.columns = lane_count(defined.lanes().len(), options.tracked);
        }
        defined
    }

    /// A saved component's name need not be that of its schema.
    #[cfg(feature = "save")]
    pub(crate) fn renamed(self, name: &str) -> Self {
        Self { name: name.into(), ..self }
    }

    #[cfg(feature = "save")]
    pub(crate) fn requiring(self, saved_requirements: Option<Vec<String>>) -> Self {
        Self { saved_requirements, ..self }
    }

    /// The field in each lane, unless values are stored whole.
    pub(crate) fn leaves(&self) -> Option<&[FlatField]> {
        self.leaves.as_deref()
    }

    pub(super) fn drop_fn(&self) -> Option<DropFn> {
        if self.leaves.is_some() { None } else { drop_fn::<Value>() }
    }

    pub(super) fn storage(&self) -> StorageKind {
        match self.leaves() {
            _ if self.options.sparse => StorageKind::Sparse,
            Some([_, ..]) => StorageKind::Soa,
            _ => StorageKind::Table,
        }
    }

    pub(super) fn lanes(&self) -> Box<[LaneLayout]> {
        match self.leaves() {
            Some(leaves @ [_, ..]) => leaves.iter().map(|leaf| leaf.lane).collect(),
            Some([]) if !self.options.sparse && !self.options.tracked => Box::default(),
            _ => Box::new([LaneLayout { offset: 0, layout: self.layout, type_id: None }]),
        }
    }

    pub(super) fn leaf(&self, path: &str) -> Option<&FlatField> {
        self.leaves()?.iter().find(|leaf| leaf.path == path)
    }

    /// Where a flat value holds entities.
    pub(super) fn entity_offsets(&self) -> impl Iterator<Item = usize> {
        let leaves = self.leaves().into_iter().flatten();
        leaves.filter(|leaf| leaf.scalar == Scalar::Entity).map(|leaf| leaf.lane.offset)
    }
}

/// Lists the scalars of a schema in the order that they are encoded.
struct Flattener {
    leaves: Vec<FlatField>,
    layout: Layout,
    parts: usize,
}

impl Flattener {
    /// `None` if the type is not flat.
    fn add(&mut self, schema: &Schema, path: String, ranged: bool, depth: usize) -> Option<()> {
        if self.parts > MAX_PARTS || depth > MAX_DEPTH {
            return None;
        }
        self.parts += 1;
        match schema.shape() {
            Shape::Scalar(scalar) => {
                let (layout, type_id) = with_type!(scalar, T => (Layout::new::<T>(), TypeId::of::<T>()), _ => return None);
                let (extended, offset) = self.layout.extend(layout).ok()?;
                self.layout = extended;
                let lane = LaneLayout { offset, layout, type_id: None };
                self.leaves.push(FlatField { path, scalar, type_id, ranged, lane });
                Some(())
            }
            Shape::Record(fields) => fields.iter().try_for_each(|field| {
                let ranged = field.min().or(field.max()).is_some();
                self.add(&field.schema(), step(&path, field.name()), ranged, depth + 1)
            }),
            Shape::Array(item, len) => (0..len).try_for_each(|index| {
                self.add(&item, format!("{path}[{index}]"), ranged, depth + 1)
            }),
            _ => None,
        }
    }
}

/// The path to the field `name` of what is at `path`.
fn step(path: &str, name: &str) -> String {
    if name.contains(['.', '[', ']']) {
        format!("{path}[\"{}\"]", name.replace('\\', "\\\\").replace('"', "\\\""))
    } else if path.is_empty() {
        name.to_owned()
    } else {
        format!("{path}.{name}")
    }
}
