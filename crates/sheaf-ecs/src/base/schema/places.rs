//! Where the plain fields of a Rust type lie in its values.
//!
//! `Codec` is a safe trait, so nothing that it says may be trusted with memory. A [`Places`] is made
//! only by `unsafe` code or from its parts', and is good for one type. A hand-written `Codec` has
//! none, so its values are reached only through its own `decode`, which can keep any invariant.

#![allow(unsafe_code)]

use std::alloc::Layout;
use std::marker::PhantomData;

use super::codec::Codec;
use super::plain::{Bounds, MAX_PARTS, Plain, PlainField, bounds_of, field_path};
use super::{Scalar, Schema, Shape};
use crate::base::memory::{Block, Fit};

/// Knows where the plain fields of a `T` are.
#[allow(missing_debug_implementations, reason = "no part of the API")]
pub struct Places<T>(Arrangement, PhantomData<fn(T) -> T>);

always_copy! {
    [T] Places<T>;
}

/// A [`Places`] with its type erased.
#[derive(Clone, Copy)]
pub(crate) struct ErasedPlaces(Arrangement, Layout);

#[derive(Clone, Copy)]
enum Arrangement {
    Unknown,
    Scalar(Scalar),
    Fields(ListFields<u8>),
    Array { item: &'static Arrangement, size: usize, len: usize },
}

/// Shows each field to the lister. The pointer is to room for a `T`, which need not hold one.
type ListFields<T> = unsafe fn(*const T, &mut FieldLister);

impl<T> Places<T> {
    /// Knows of no field.
    pub const UNKNOWN: Self = Self(Arrangement::Unknown, PhantomData);

    /// # Safety
    /// `list` reads nothing, and shows only separate fields that every `T` has. Writing any value of
    /// its type to one of them leaves a valid `T`.
    pub const unsafe fn of_fields(list: ListFields<T>) -> Self {
        // SAFETY: the two types of function differ only in what a thin pointer points to.
        let list = unsafe { std::mem::transmute::<ListFields<T>, ListFields<u8>>(list) };
        Self(Arrangement::Fields(list), PhantomData)
    }

    pub(crate) const fn erased(self) -> ErasedPlaces {
        ErasedPlaces(self.0, Layout::new::<T>())
    }
}

impl<T: Plain> Places<T> {
    pub(super) const SCALAR: Self = Self(Arrangement::Scalar(T::SCALAR), PhantomData);
}

/// The integers of a pointer's width are the 64-bit ones where they have their layout.
macro_rules! pointer_sized {
    ($($ty:ident $scalar:ident),*) => {$(
        impl Places<$ty> {
            pub(super) const POINTER_SIZED: Self = match size_of::<$ty>() {
                8 => Self(Arrangement::Scalar(Scalar::$scalar), PhantomData),
                _ => Self::UNKNOWN,
            };
        }
    )*};
}

pointer_sized!(usize U64, isize I64);

impl<T: Codec, const N: usize> Places<[T; N]> {
    pub(super) const ARRAY: Self =
        Self(Arrangement::Array { item: &T::PLACES.0, size: size_of::<T>(), len: N }, PhantomData);
}

/// The `Places` of a tuple, or of one of glam's vectors or quaternions.
macro_rules! places {
    (tuple $($index:tt)*) => {{
        #[allow(unsafe_code)]
        // SAFETY: any values of its fields make a tuple.
        unsafe {
            $crate::base::schema::plumbing::Places::<Self>::of_fields(|start, lister| {
                $(lister.field(stringify!($index), Codec::PLACES, &raw const (*start).$index);)*
            })
        }
    }};
    (coordinates $scalar:ty: $($name:ident)*) => {{
        #[allow(unsafe_code)]
        // SAFETY: glam lays these types out as their coordinates in order, and any are valid.
        unsafe {
            $crate::base::schema::plumbing::Places::<Self>::of_fields(|start, lister| {
                for (position, name) in [$(stringify!($name)),*].into_iter().enumerate() {
                    lister.field(name, Codec::PLACES, start.cast::<$scalar>().add(position));
                }
            })
        }
    }};
}

pub(super) use places;

impl ErasedPlaces {
    /// The plain fields, in the order of `schema`, which is the type's. They need not be aligned.
    pub(crate) fn list(self, schema: &Schema) -> Vec<PlainField> {
        let Self(arrangement, layout) = self;
        if let Arrangement::Unknown = arrangement {
            return Vec::new();
        }
        let room = Block::new(layout, Fit::Exact);
        let site = Site { path: String::new(), schema: schema.clone(), range: [None, None] };
        let mut lister = FieldLister { start: room.start(), site, found: Vec::new(), parts: 0 };
        // SAFETY: the block has room for a value of the arrangement's type.
        unsafe { lister.visit(arrangement, room.start()) };
        lister.found
    }
}

/// Collects the plain fields of one type.
#[allow(missing_debug_implementations, reason = "no part of the API")]
pub struct FieldLister {
    start: *const u8,
    site: Site,
    found: Vec<PlainField>,
    parts: usize,
}

/// The part of the value that a lister is in.
struct Site {
    path: String,
    schema: Schema,
    range: Bounds,
}

impl FieldLister {
    /// Shows one field of the struct that is being listed.
    ///
    /// # Safety
    /// `place` is that field's, within the room that came with the lister.
    #[inline]
    pub unsafe fn field<T>(&mut self, name: &str, places: Places<T>, place: *const T) {
        // SAFETY: `place` is room for a `T`.
        unsafe { self.erased_field(name, places.0, place.cast()) }
    }

    /// # Safety
    /// `place` is room for a value of the arrangement's type, within the whole value.
    unsafe fn erased_field(&mut self, name: &str, arrangement: Arrangement, place: *const u8) {
        let Some(field) = self.site.schema.field(name) else { return };
        let path = field_path(&self.site.path, name);
        let site = Site { path, schema: field.schema(), range: bounds_of(&field) };
        // SAFETY: `place` is room for a value of the arrangement's type.
        unsafe { self.enter(site, arrangement, place) }
    }

    /// # Safety
    /// As for [`erased_field`](Self::erased_field).
    unsafe fn enter(&mut self, site: Site, arrangement: Arrangement, place: *const u8) {
        self.parts += 1;
        if self.parts <= MAX_PARTS {
            let outer = std::mem::replace(&mut self.site, site);
            // SAFETY: `place` is room for a value of the arrangement's type.
            unsafe { self.visit(arrangement, place) };
            self.site = outer;
        }
    }

    /// # Safety
    /// As for [`erased_field`](Self::erased_field).
    unsafe fn visit(&mut self, arrangement: Arrangement, place: *const u8) {
        match arrangement {
            Arrangement::Unknown => {}
            Arrangement::Scalar(scalar) => self.found.push(PlainField {
                path: self.site.path.clone(),
                scalar,
                layout: scalar.plain_type().expect("the scalar is plain").0,
                offset: place.addr() - self.start.addr(),
                range: self.site.range.clone(),
            }),
            // SAFETY: `place` is room for a value of the type that the function was made for.
            Arrangement::Fields(list) => unsafe { list(place, self) },
            // A long array would crowd out the fields that follow it.
            Arrangement::Array { len, .. } if len > MAX_PARTS - self.parts => {}
            Arrangement::Array { item, size, len } => {
                let Shape::Array(schema, _) = self.site.schema.shape() else { return };
                for index in 0..len {
                    let path = format!("{}[{index}]", self.site.path);
                    let site =
                        Site { path, schema: schema.clone(), range: self.site.range.clone() };
                    // SAFETY: the array's room holds `len` elements of that size.
                    unsafe { self.enter(site, *item, place.add(index * size)) }
                }
            }
        }
    }
}
