//! Plain scalars, the fields that hold them, and slices whose type is known only at run time.

use std::alloc::Layout;
use std::any::TypeId;

use super::{Data, Field, Scalar, Value};
use crate::base::entity::Entity;
use crate::base::error::Result;

/// A type has plain fields among its first this many fields and elements, nested ones included.
pub(crate) const MAX_PARTS: usize = 256;

/// What a column that is given or asked for can hold: a [`Plain`] type, `String` or [`Value`].
/// The trait is sealed.
pub trait Cell: Data + Send + Sync {
    /// The scalar whose Rust type this is, if it is plain.
    #[doc(hidden)]
    const PLAIN: Option<Scalar>;

    // Other crates cannot name `Cells`, so they cannot implement this method.
    #[doc(hidden)]
    fn cells(slice: &[Self]) -> Cells<'_>;

    #[doc(hidden)]
    fn of(value: Value) -> Result<Self>;
}

/// An integer, a float, `bool`, `char` or [`Entity`]. The trait is sealed.
pub trait Plain: Cell + Copy {
    /// How a schema names the type.
    const SCALAR: Scalar;
}

macro_rules! cells {
    ($($name:ident $ty:ty),*) => {
        /// A slice of any [`Cell`].
        #[derive(Clone, Copy, Debug)]
        #[allow(missing_docs, reason = "no part of the API")]
        pub enum Cells<'a> {
            $($name(&'a [$ty]),)*
            String(&'a [String]),
            Value(&'a [Value]),
        }

        $(impl Plain for $ty {
            const SCALAR: Scalar = Scalar::$name;
        }

        impl Cell for $ty {
            const PLAIN: Option<Scalar> = Some(Scalar::$name);

            fn cells(slice: &[Self]) -> Cells<'_> {
                Cells::$name(slice)
            }

            #[inline]
            fn of(value: Value) -> Result<Self> {
                if let Value::$name(exact) = value { Ok(exact) } else { value.to() }
            }
        })*

        impl Cells<'_> {
            pub(crate) fn len(self) -> usize {
                match self {
                    $(Self::$name(cells) => cells.len(),)*
                    Self::String(cells) => cells.len(),
                    Self::Value(cells) => cells.len(),
                }
            }

            pub(crate) fn value(self, row: usize) -> Value {
                match self {
                    $(Self::$name(cells) => cells[row].into(),)*
                    Self::String(cells) => cells[row].as_str().into(),
                    Self::Value(cells) => cells[row].clone(),
                }
            }

            /// Where the cells start, if each has exactly the type of `field` and is in its range.
            pub(crate) fn fitting(self, field: &PlainField) -> Option<*const u8> {
                match (self, field.scalar) {
                    $((Self::$name(cells), Scalar::$name) => {
                        let holds = |bound: &Option<Value>, test: fn(&$ty, &$ty) -> bool| match bound {
                            None => true,
                            Some(Value::$name(bound)) => cells.iter().all(|cell| test(cell, bound)),
                            Some(_) => false,
                        };
                        let [min, max] = &field.range;
                        let fits = holds(min, PartialOrd::ge) && holds(max, PartialOrd::le);
                        fits.then_some(cells.as_ptr().cast())
                    })*
                    _ => None,
                }
            }
        }

        impl Scalar {
            /// The layout and the id of the Rust type, if it is [`Plain`].
            pub(crate) fn plain_type(self) -> Option<(Layout, TypeId)> {
                match self {
                    $(Self::$name => Some((Layout::new::<$ty>(), TypeId::of::<$ty>())),)*
                    _ => None,
                }
            }
        }

        /// Evaluates `$body` with `$alias` as the Rust type of a plain scalar.
        macro_rules! with_type {
            ($scalar:expr, $alias:ident => $body:expr) => {
                match $scalar {
                    $(Scalar::$name => { type $alias = $ty; $body })*
                    _ => unreachable!("the scalar is plain"),
                }
            };
        }
    };
}

cells!(Bool bool, U8 u8, U16 u16, U32 u32, U64 u64, U128 u128, I8 i8, I16 i16, I32 i32, I64 i64,
    I128 i128, F32 f32, F64 f64, Char char, Entity Entity);

pub(crate) use with_type;

impl Cell for String {
    const PLAIN: Option<Scalar> = None;

    fn cells(slice: &[Self]) -> Cells<'_> {
        Cells::String(slice)
    }

    fn of(value: Value) -> Result<Self> {
        if let Value::String(text) = value { Ok(text) } else { value.to() }
    }
}

impl Cell for Value {
    const PLAIN: Option<Scalar> = None;

    fn cells(slice: &[Self]) -> Cells<'_> {
        Cells::Value(slice)
    }

    fn of(value: Value) -> Result<Self> {
        Ok(value)
    }
}

/// The lowest and the highest number that a field allows.
pub(crate) type Bounds = [Option<Value>; 2];

pub(crate) fn bounds_of(field: &Field<'_>) -> Bounds {
    [field.min().cloned(), field.max().cloned()]
}

/// A field that holds a plain scalar at the same place in every value. Any scalar of its type can
/// be written there.
#[derive(Clone)]
pub(crate) struct PlainField {
    pub(crate) path: String,
    pub(crate) scalar: Scalar,
    pub(crate) layout: Layout,
    pub(crate) offset: usize,
    pub(crate) range: Bounds,
}

/// The path to the field `name` of what is at `path`.
pub(crate) fn field_path(path: &str, name: &str) -> String {
    if name.is_empty() || name.contains(['.', '[', ']']) {
        format!("{path}[\"{}\"]", name.replace('\\', "\\\\").replace('"', "\\\""))
    } else if path.is_empty() {
        name.to_owned()
    } else {
        format!("{path}.{name}")
    }
}
