//! The values of a component that is defined at run time: how they lie in memory, and their codec.

use std::alloc::Layout;
use std::any::TypeId;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::columns::lane_count;
use super::{DataOps, LaneLayout, StorageKind};
use crate::base::entity::Entity;
use crate::base::error::Result;
use crate::base::memory::{DropFn, drop_fn};
use crate::base::schema::codec::{
    Codec, Decoder, Encoder, Outcome, Remap, Visit, decode_value, encode_value, encoded,
};
use crate::base::schema::{Scalar, Schema, Shape, Value};

/// A record with more fields than this, nested ones included, is stored whole.
const MAX_PARTS: usize = 256;
/// So is one that nests more deeply than this.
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
    /// Unique in the process.
    pub(super) serial: u64,
    pub(super) name: Arc<str>,
    pub(super) options: Options,
    pub(super) layout: Layout,
    /// The lanes that it takes in its entity's table.
    pub(super) columns: usize,
    schema: Schema,
    /// The fields of a flat record, which lie in a value as in a C struct. `None` if a value is
    /// a `Value` that conforms to the schema.
    leaves: Option<Box<[Leaf]>>,
}

/// A field that has a column of its own.
pub(crate) struct Leaf {
    pub(crate) path: String,
    pub(crate) scalar: Scalar,
    pub(crate) type_id: TypeId,
    ranged: bool,
    lane: LaneLayout,
}

impl Defined {
    pub(crate) fn new(schema: Schema, options: Options) -> Self {
        static SERIALS: AtomicU64 = AtomicU64::new(0);
        let mut flat = Flattener { leaves: Vec::new(), layout: Layout::new::<()>(), parts: 0 };
        let is_flat = !options.whole && flat.add(&schema, String::new(), false, 0).is_some();
        let mut defined = Self {
            serial: SERIALS.fetch_add(1, Relaxed),
            name: schema.name().into(),
            options,
            layout: if is_flat { flat.layout.pad_to_align() } else { Layout::new::<Value>() },
            columns: 0,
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

    /// One for each lane, unless values are stored whole.
    pub(crate) fn leaves(&self) -> Option<&[Leaf]> {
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

    fn leaf(&self, path: &str) -> Option<&Leaf> {
        self.leaves()?.iter().find(|leaf| leaf.path == path)
    }

    /// Where a flat value holds entities.
    fn entity_offsets(&self) -> impl Iterator<Item = usize> {
        let leaves = self.leaves().into_iter().flatten();
        leaves.filter(|leaf| leaf.scalar == Scalar::Entity).map(|leaf| leaf.lane.offset)
    }

    /// # Safety
    /// `value` is a flat value of this component that may be read.
    unsafe fn unflatten(&self, value: *const u8) -> Result<Value> {
        // SAFETY: the caller's promise.
        let bytes = encoded(|out| unsafe { self.encode(value, 1, out) })?;
        Ok(decode_value(&self.schema, &mut Decoder::new(&bytes))?)
    }
}

impl DataOps for Defined {
    fn schema(&self) -> &Schema {
        &self.schema
    }

    unsafe fn encode(&self, values: *const u8, count: usize, out: &mut Encoder) -> Outcome {
        // SAFETY: each value is a `Value`, or has each leaf's type at that leaf's offset.
        (0..count).try_for_each(|index| unsafe {
            let value = values.add(index * self.layout.size());
            let Some(leaves) = self.leaves() else {
                return encode_value(&self.schema, &*value.cast(), out);
            };
            leaves.iter().try_for_each(|leaf| {
                with_type!(leaf.scalar, T => (*value.add(leaf.lane.offset).cast::<T>()).encode(out))
            })
        })
    }

    unsafe fn decode(&self, places: *mut u8, count: usize, input: &mut Decoder<'_>) -> Outcome {
        let Some(leaves) = self.leaves() else {
            let values = (0..count).map(|_| decode_value(&self.schema, input));
            for (index, value) in values.collect::<Outcome<Vec<_>>>()?.into_iter().enumerate() {
                // SAFETY: there are `count` places for a `Value`.
                unsafe { places.cast::<Value>().add(index).write(value) };
            }
            return Ok(());
        };
        for index in 0..count {
            for leaf in leaves {
                let place = places.wrapping_add(index * self.layout.size() + leaf.lane.offset);
                // SAFETY: this is the leaf's place in one of the `count` values.
                unsafe { with_type!(leaf.scalar, T => place.cast::<T>().write(T::decode(input)?)) }
            }
        }
        Ok(())
    }

    unsafe fn get(&self, value: *const u8, path: &str) -> Result<Value> {
        // SAFETY: as in `encode`.
        unsafe {
            if self.leaves.is_none() {
                self.schema.get(&*value.cast(), path).cloned()
            } else if let Some(leaf) = self.leaf(path) {
                let field = value.add(leaf.lane.offset);
                Ok(with_type!(leaf.scalar, T => field.cast::<T>().read().into()))
            } else {
                self.schema.get(&self.unflatten(value)?, path).cloned()
            }
        }
    }

    unsafe fn set(&self, value: *mut u8, path: &str, new: &Value) -> Result<()> {
        // SAFETY: as in `encode`, and the caller may write the value.
        unsafe {
            if self.leaves.is_none() {
                return self.schema.set(&mut *value.cast(), path, new);
            }
            if let Some(leaf) = self.leaf(path).filter(|leaf| !leaf.ranged) {
                let field = value.add(leaf.lane.offset);
                if with_type!(leaf.scalar, T => T::exact(new).map(|new| field.cast::<T>().write(new)))
                    .is_some()
                {
                    return Ok(());
                }
            }
            let mut whole = self.unflatten(value)?;
            self.schema.set(&mut whole, path, new)?;
            let bytes = encoded(|out| encode_value(&self.schema, &whole, out))?;
            Ok(self.decode(value, 1, &mut Decoder::new(&bytes))?)
        }
    }

    unsafe fn for_each_entity(&self, value: *const u8, visit: Visit<'_>) {
        // SAFETY: as in `encode`.
        unsafe {
            if self.leaves.is_none() {
                (*value.cast::<Value>()).visit_entities(visit);
            }
            self.entity_offsets()
                .for_each(|offset| visit(value.add(offset).cast::<Entity>().read()));
        }
    }

    unsafe fn map_entities(&self, value: *mut u8, map: Remap<'_>) -> Result<()> {
        // SAFETY: as in `set`.
        unsafe {
            if self.leaves.is_none() {
                (*value.cast::<Value>()).remap_entities(map)?;
            }
            for entity in self.entity_offsets().map(|offset| value.add(offset).cast::<Entity>()) {
                *entity = map(*entity);
            }
        }
        Ok(())
    }
}

/// Takes a scalar out of a `Value` that has exactly its type.
trait Exact: Sized {
    fn exact(value: &Value) -> Option<Self>;
}

macro_rules! exact {
    ($($name:ident $rust:ty),*) => {$(
        impl Exact for $rust {
            fn exact(value: &Value) -> Option<Self> {
                if let Value::$name(scalar) = value { Some(*scalar) } else { None }
            }
        }
    )*};
}

exact!(Bool bool, U8 u8, U16 u16, U32 u32, U64 u64, U128 u128, I8 i8, I16 i16, I32 i32, I64 i64);
exact!(I128 i128, F32 f32, F64 f64, Char char, Entity Entity);

/// Lists the scalars of a schema in the order that they are encoded.
struct Flattener {
    leaves: Vec<Leaf>,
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
                let offset;
                (self.layout, offset) = self.layout.extend(layout).ok()?;
                let lane = LaneLayout { offset, layout, type_id: None };
                self.leaves.push(Leaf { path, scalar, type_id, ranged, lane });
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
