//! Cloning, reading, writing and encoding a component's values when its type is not known.

#![allow(unsafe_code)]

use std::any::Any;
use std::mem::ManuallyDrop;

use super::{Component, ComponentType, Defined, with_room};
use crate::base::entity::Entity;
use crate::base::error::Result;
use crate::base::memory::Values;
use crate::base::schema::codec::{
    Codec, Decoder, Encoder, Outcome, Remap, Visit, decode_value, encode_value, encoded,
};
use crate::base::schema::erased::{DataFns, TypedFns};
use crate::base::schema::places::ErasedPlaces;
use crate::base::schema::plain::{PlainField, with_type};
use crate::base::schema::{Scalar, Schema, Value};

/// What can be done with the values of one `Data` component.
///
/// In every unsafe method, a pointer is to whole, aligned values of that component, which the
/// caller may access in the way that the pointer's type says. A value that is stored in parts is
/// lent as a copy of its bytes. Unless a method that writes succeeds, the original stays valid.
#[allow(dead_code, reason = "which of these are called depends on the crate's features")]
pub(crate) trait DataOps: Send + Sync {
    fn schema(&self) -> &Schema;

    /// Writes `count` adjacent values, without their number.
    unsafe fn encode(&self, values: *const u8, count: usize, out: &mut Encoder) -> Outcome;

    /// Fills `count` adjacent, uninitialised places. After an error or a panic none is filled.
    unsafe fn decode(&self, places: *mut u8, count: usize, input: &mut Decoder<'_>) -> Outcome;

    /// A copy of the part at `path`.
    unsafe fn get(&self, value: *const u8, path: &str) -> Result<Value>;

    /// Replaces the part at `path`. An error changes nothing.
    unsafe fn set(&self, value: *mut u8, path: &str, new: &Value) -> Result<()>;

    unsafe fn for_each_entity(&self, value: *const u8, visit: Visit<'_>);

    unsafe fn map_entities(&self, value: *mut u8, map: Remap<'_>) -> Result<()>;
}

/// The [`DataOps`] of a Rust type. It is a table, so that little code is compiled for each type.
#[derive(Clone, Copy)]
pub(crate) struct RustData {
    pub(crate) fns: &'static DataFns,
    pub(super) places: ErasedPlaces,
    as_any: fn(*mut u8) -> *mut dyn Any,
    encode: unsafe fn(*const u8, usize, &mut Encoder) -> Outcome,
    decode: unsafe fn(*mut u8, usize, &mut Decoder<'_>) -> Outcome,
}

impl RustData {
    pub(super) const fn of<C: Component>() -> Option<Self> {
        let Some(typed) = C::ABILITIES.data else { return None };
        Some(Self {
            fns: typed.erased,
            places: typed.places.erased(),
            as_any: |value| value.cast::<C>(),
            encode: encode::<C>,
            decode: decode::<C>,
        })
    }
}

impl DataOps for RustData {
    fn schema(&self) -> &Schema {
        self.fns.schema()
    }

    unsafe fn encode(&self, values: *const u8, count: usize, out: &mut Encoder) -> Outcome {
        // SAFETY: the values are readable, and of the type that the function was made for.
        unsafe { (self.encode)(values, count, out) }
    }

    unsafe fn decode(&self, places: *mut u8, count: usize, input: &mut Decoder<'_>) -> Outcome {
        // SAFETY: the places are vacant, and for the type that the function was made for.
        unsafe { (self.decode)(places, count, input) }
    }

    unsafe fn get(&self, value: *const u8, path: &str) -> Result<Value> {
        // SAFETY: the value is of the type that `as_any` casts to, and nothing writes it.
        self.fns.get(unsafe { &*(self.as_any)(value.cast_mut()) }, path)
    }

    unsafe fn set(&self, value: *mut u8, path: &str, new: &Value) -> Result<()> {
        // SAFETY: the value is of the type that `as_any` casts to, and nothing else touches it.
        self.fns.set(unsafe { &mut *(self.as_any)(value) }, path, new)
    }

    unsafe fn for_each_entity(&self, value: *const u8, visit: Visit<'_>) {
        // SAFETY: the value is of the type that `as_any` casts to, and nothing writes it.
        self.fns.for_each_entity(unsafe { &*(self.as_any)(value.cast_mut()) }, visit);
    }

    unsafe fn map_entities(&self, value: *mut u8, map: Remap<'_>) -> Result<()> {
        // SAFETY: the value is of the type that `as_any` casts to, and nothing else touches it.
        self.fns.map_entities(unsafe { &mut *(self.as_any)(value) }, map)
    }
}

fn typed<C: Component>() -> TypedFns<C> {
    const { C::ABILITIES.data }.expect("only called for types with `Data`")
}

unsafe fn encode<C: Component>(values: *const u8, count: usize, out: &mut Encoder) -> Outcome {
    // SAFETY: `values` points to `count` values of `C`, which nothing writes.
    let values = unsafe { std::slice::from_raw_parts(values.cast::<C>(), count) };
    (typed::<C>().encode_slice)(values, out)
}

unsafe fn decode<C: Component>(places: *mut u8, count: usize, input: &mut Decoder<'_>) -> Outcome {
    #[cfg(feature = "save")]
    if count != 1 {
        let mut values = Vec::new();
        (typed::<C>().decode_slice)(count, input, &mut values)?;
        assert_eq!(values.len(), count, "a type decoded another number of values than asked for");
        // SAFETY: there are that many places, and the vector gives its values up.
        unsafe {
            places.cast::<C>().copy_from_nonoverlapping(values.as_ptr(), count);
            values.set_len(0);
        }
        return Ok(());
    }
    assert!(count == 1, "only saves decode whole columns");
    let value = (typed::<C>().decode)(input)?;
    // SAFETY: there is one place.
    unsafe { places.cast::<C>().write(value) };
    Ok(())
}

/// In every method, `value` is the place of one value of this component.
impl Defined {
    /// # Safety
    /// The value may be read.
    unsafe fn to_value(&self, value: *const u8) -> Result<Value> {
        if !self.has_rest() {
            // SAFETY: `value` is one readable value of this component.
            let bytes = encoded(|out| unsafe { self.encode(value, 1, out) })?;
            return Ok(decode_value(&self.schema, &mut Decoder::new(&bytes))?);
        }
        // SAFETY: the value starts with its rest.
        let mut whole = unsafe { &*value.cast::<Value>() }.clone();
        for (leaf, route) in self.leaves.iter().zip(&self.routes) {
            // SAFETY: the leaf is one of this value's.
            *whole.at_mut(route) = unsafe { read_leaf(leaf, value) };
        }
        Ok(whole)
    }

    /// Stores `whole`, which has the schema's exact types, without dropping what was there.
    ///
    /// # Safety
    /// Nothing else touches the place.
    unsafe fn store(&self, mut whole: Value, value: *mut u8) {
        for (leaf, route) in self.leaves.iter().zip(&self.routes) {
            let scalar = std::mem::replace(whole.at_mut(route), Value::Bool(false));
            // SAFETY: the leaf is one of this value's.
            assert!(unsafe { write_leaf(leaf, &scalar, value) }, "the value conforms");
        }
        if self.has_rest() {
            // SAFETY: the value starts with its rest.
            unsafe { value.cast::<Value>().write(whole) }
        }
    }
}

/// # Safety
/// `value` has the leaf, and may be read.
unsafe fn read_leaf(leaf: &PlainField, value: *const u8) -> Value {
    // SAFETY: the value has the leaf's type at its offset.
    unsafe { with_type!(leaf.scalar, T => value.add(leaf.offset).cast::<T>().read().into()) }
}

/// Writes `new` if it has exactly the leaf's type, and says whether it has.
///
/// # Safety
/// `value` has a place for the leaf, which nothing else touches.
unsafe fn write_leaf(leaf: &PlainField, new: &Value, value: *mut u8) -> bool {
    macro_rules! write_exact {
        ($($name:ident)*) => {
            match (leaf.scalar, new) {
                // SAFETY: the place at the leaf's offset is for this type.
                $((Scalar::$name, Value::$name(new)) => unsafe {
                    std::ptr::write(value.add(leaf.offset).cast(), *new)
                },)*
                _ => return false,
            }
        };
    }
    write_exact!(Bool U8 U16 U32 U64 U128 I8 I16 I32 I64 I128 F32 F64 Char Entity);
    true
}

/// # Safety
/// `value` has the leaves, and may be read.
#[inline]
unsafe fn encode_leaves(leaves: &[PlainField], value: *const u8, out: &mut Encoder) -> Outcome {
    // SAFETY: the value has each leaf's type at its offset.
    leaves.iter().try_for_each(|leaf| unsafe {
        with_type!(leaf.scalar, T => (*value.add(leaf.offset).cast::<T>()).encode(out))
    })
}

impl DataOps for Defined {
    fn schema(&self) -> &Schema {
        &self.schema
    }

    unsafe fn encode(&self, values: *const u8, count: usize, out: &mut Encoder) -> Outcome {
        // SAFETY: each value has the leaves, and starts with its rest if it has other parts.
        (0..count).try_for_each(|index| unsafe {
            let value = values.add(index * self.layout.size());
            let mut done = 0;
            for other in &self.others {
                encode_leaves(&self.leaves[done..other.leaves_before], value, out)?;
                encode_value(&other.schema, (*value.cast::<Value>()).at(&other.route), out)?;
                done = other.leaves_before;
            }
            encode_leaves(&self.leaves[done..], value, out)
        })
    }

    unsafe fn decode(&self, places: *mut u8, count: usize, input: &mut Decoder<'_>) -> Outcome {
        if self.has_rest() {
            let values = (0..count).map(|_| decode_value(&self.schema, input));
            for (index, value) in values.collect::<Outcome<Vec<_>>>()?.into_iter().enumerate() {
                // SAFETY: there are `count` vacant places.
                unsafe { self.store(value, places.add(index * self.layout.size())) };
            }
            return Ok(());
        }
        for index in 0..count {
            for leaf in &self.leaves {
                let place = places.wrapping_add(index * self.layout.size() + leaf.offset);
                // SAFETY: this is the leaf's place in one of the `count` values.
                unsafe { with_type!(leaf.scalar, T => place.cast::<T>().write(T::decode(input)?)) }
            }
        }
        Ok(())
    }

    unsafe fn get(&self, value: *const u8, path: &str) -> Result<Value> {
        // SAFETY: the value has the leaves, and starts with its rest if any path leads there.
        unsafe {
            if let Some(leaf) = self.leaf(path) {
                Ok(read_leaf(leaf, value))
            } else if self.is_in_rest(path) {
                self.schema.get(&*value.cast(), path).cloned()
            } else if path.is_empty() {
                self.to_value(value)
            } else {
                self.schema.get(&self.to_value(value)?, path).cloned()
            }
        }
    }

    unsafe fn set(&self, value: *mut u8, path: &str, new: &Value) -> Result<()> {
        // SAFETY: the value has the leaves, starts with its rest if it has one, and nothing else
        // touches it. The old rest is dropped only once another has taken its place.
        unsafe {
            // A value of exactly the field's type needs no conversion and no check.
            let unlimited = self.leaf(path).filter(|leaf| matches!(leaf.range, [None, None]));
            if unlimited.is_some_and(|leaf| write_leaf(leaf, new, value)) {
                return Ok(());
            } else if let (Value::String(_), Some(route)) = (new, self.route_to_string(path)) {
                *(*value.cast::<Value>()).at_mut(route) = new.clone();
                return Ok(());
            } else if self.is_in_rest(path) {
                return self.schema.set(&mut *value.cast(), path, new);
            }
            let mut whole = self.to_value(value)?;
            self.schema.set(&mut whole, path, new)?;
            let old = self.has_rest().then(|| value.cast::<ManuallyDrop<Value>>().read());
            self.store(whole, value);
            drop(old.map(ManuallyDrop::into_inner));
        }
        Ok(())
    }

    unsafe fn for_each_entity(&self, value: *const u8, visit: Visit<'_>) {
        if self.has_rest() {
            // SAFETY: the value starts with its rest.
            unsafe { &*value.cast::<Value>() }.visit_entities(visit);
        }
        // SAFETY: the value has an entity at each of these offsets.
        self.entity_offsets().for_each(|offset| visit(unsafe { *value.add(offset).cast() }));
    }

    unsafe fn map_entities(&self, value: *mut u8, map: Remap<'_>) -> Result<()> {
        if self.has_rest() {
            // SAFETY: the value starts with its rest, and nothing else touches it.
            unsafe { &mut *value.cast::<Value>() }.remap_entities(map)?;
        }
        for entity in self.entity_offsets().map(|offset| value.wrapping_add(offset).cast()) {
            // SAFETY: the value has an entity at this offset, and nothing else touches it.
            unsafe { *entity = map(*entity) };
        }
        Ok(())
    }
}

impl ComponentType {
    /// Pushes a clone of `original`. Panics unless [`is_clone`](Self::is_clone).
    ///
    /// # Safety
    /// `original` is a whole, aligned value of this component that the caller may read.
    #[inline]
    pub(crate) unsafe fn push_clone(&self, original: *const u8, values: &mut Values) {
        // SAFETY: `original` is a readable value of this type. A run-time value is plain bytes,
        // apart from the rest that it may start with.
        unsafe {
            match self {
                Self::Rust(descriptor) => {
                    descriptor.clone.expect("the caller checked `is_clone`")(original, values);
                }
                Self::Defined(defined) => {
                    let rest = defined.has_rest().then(|| (*original.cast::<Value>()).clone());
                    let place = values.push_uninit(defined.layout, defined.drop_fn());
                    place.copy_from_nonoverlapping(original, defined.layout.size());
                    rest.into_iter().for_each(|rest| place.cast::<Value>().write(rest));
                }
            }
        }
    }

    /// As [`push_decoded`](Self::push_decoded), for the next value. Panics unless it is `Data`.
    pub(crate) fn push_read(&self, input: &mut Decoder<'_>, values: &mut Values) -> Outcome {
        let data = self.data().expect("the caller checked `data`");
        // SAFETY: the value is decoded into room for one, and moves at once to a place made for one.
        with_room(self.layout(), |room| unsafe {
            data.decode(room, 1, input)?;
            let place = values.push_uninit(self.layout(), self.drop_fn());
            place.copy_from_nonoverlapping(room, self.layout().size());
            Ok(())
        })
    }
}
