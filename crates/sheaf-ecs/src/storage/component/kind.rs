//! A component apart from any world: a Rust type, or a definition made at run time.

use std::alloc::Layout;
use std::mem::MaybeUninit;
use std::sync::Arc;

use super::{DataOps, Defined, Descriptor, Factory};
use crate::base::error::{Result, TypeKind};
use crate::base::memory::{Arena, DropFn, Values};
use crate::base::name::TypeName;
use crate::base::schema::Value;
use crate::base::schema::codec::{Decoder, Outcome};

/// Any world can register one, and gives it an index of its own.
#[derive(Clone)]
pub(crate) enum ComponentType {
    Rust(&'static Descriptor),
    Defined(Arc<Defined>),
}

impl ComponentType {
    pub(crate) fn name(&self) -> TypeName {
        match self {
            Self::Rust(descriptor) => descriptor.name(),
            Self::Defined(defined) => TypeName::text(defined.name.clone()),
        }
    }

    #[inline]
    pub(crate) fn layout(&self) -> Layout {
        match self {
            Self::Rust(descriptor) => descriptor.layout,
            Self::Defined(defined) => defined.layout,
        }
    }

    #[inline]
    pub(crate) fn drop_fn(&self) -> Option<DropFn> {
        match self {
            Self::Rust(descriptor) => descriptor.drop,
            Self::Defined(defined) => defined.drop_fn(),
        }
    }

    pub(crate) fn data(&self) -> Result<&dyn DataOps> {
        match self {
            Self::Rust(Descriptor { data: Some(data), .. }) => Ok(data),
            Self::Rust(_) => Err(TypeKind::Component.not_data(self.name())),
            Self::Defined(defined) => Ok(&**defined),
        }
    }

    pub(crate) fn is_clone(&self) -> bool {
        !matches!(self, Self::Rust(Descriptor { clone: None, .. }))
    }

    /// Pushes a clone of `original`. Panics unless [`is_clone`](Self::is_clone).
    ///
    /// # Safety
    /// `original` is a whole, aligned value of this component that the caller may read.
    #[inline]
    pub(crate) unsafe fn push_clone(&self, original: *const u8, values: &mut Values) {
        // SAFETY: the caller's promise. A run-time value is plain bytes, or else a `Value`.
        unsafe {
            match self {
                Self::Rust(descriptor) => {
                    descriptor.clone.expect("the caller checked `is_clone`")(original, values);
                }
                Self::Defined(defined) if defined.leaves().is_some() => {
                    let place = values.push_uninit(defined.layout, None);
                    place.copy_from_nonoverlapping(original, defined.layout.size());
                }
                Self::Defined(_) => values.push((*original.cast::<Value>()).clone()),
            }
        }
    }

    /// Pushes the value that `bytes` encode. After an error or a panic nothing is pushed.
    pub(crate) fn push_decoded(&self, bytes: &[u8], values: &mut Values) -> Result<()> {
        let name = self.data()?.schema().name();
        Ok(self.push_read(&mut Decoder::new(bytes), values).map_err(|error| error.about(name))?)
    }

    /// As [`push_decoded`](Self::push_decoded), for the next value. Panics unless it is `Data`.
    pub(crate) fn push_read(&self, input: &mut Decoder<'_>, values: &mut Values) -> Outcome {
        let (data, layout) = (self.data().expect("the caller checked `data`"), self.layout());
        // SAFETY: the value is decoded into room for one, and moves at once to a place made for one.
        with_room(layout, |room| unsafe {
            data.decode(room, 1, input)?;
            values
                .push_uninit(layout, self.drop_fn())
                .copy_from_nonoverlapping(room, layout.size());
            Ok(())
        })
    }

    /// Pushes the value that `value` describes, if that fits the schema and its ranges.
    pub(crate) fn push_value(&self, value: &Value, values: &mut Values) -> Result<()> {
        self.push_decoded(&self.data()?.schema().checked_bytes(value)?, values)
    }

    /// Makes what `value` describes, or the default, any number of times.
    pub(crate) fn factory(&self, value: Option<&Value>) -> Result<Factory> {
        let schema = self.data()?.schema();
        let bytes =
            value.map_or_else(|| schema.default_bytes(), |one| schema.checked_bytes(one))?;
        self.decoding_factory(bytes)
    }

    /// Makes the value that `bytes` encode, any number of times.
    pub(crate) fn decoding_factory(&self, bytes: Vec<u8>) -> Result<Factory> {
        // A serde field is only checked by building it.
        self.push_decoded(&bytes, &mut Values::default())?;
        let kind = self.clone();
        let push = move |values: &mut Values| {
            kind.push_decoded(&bytes, values).expect("these bytes were decoded before");
        };
        // SAFETY: `push_decoded` pushes one value of this type if it succeeds.
        Ok(unsafe { Factory::erased(self.clone(), push) })
    }
}

impl PartialEq for ComponentType {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Rust(a), Self::Rust(b)) => a.type_id == b.type_id,
            (Self::Defined(a), Self::Defined(b)) => Arc::ptr_eq(a, b),
            _ => false,
        }
    }
}

/// Lends uninitialised memory for one value of `layout`. What is left there is not dropped.
pub(crate) fn with_room<T>(layout: Layout, work: impl FnOnce(*mut u8) -> T) -> T {
    let mut small = MaybeUninit::<[u128; 16]>::uninit();
    if layout.size() <= size_of_val(&small) && layout.align() <= align_of_val(&small) {
        return work(small.as_mut_ptr().cast());
    }
    let mut arena = Arena::default();
    let offset = arena.push(layout);
    work(arena.at(offset))
}
