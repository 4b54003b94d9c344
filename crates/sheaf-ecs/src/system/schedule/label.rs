//! The ways to point at systems in a schedule.

use std::any::{TypeId, type_name};
use std::fmt;
use std::sync::Arc;

use crate::base::serial::next_serial;
use crate::system::System;
use crate::system::callable::{OfStruct, system_name};

/// Points at systems: a function or a [`System`] stands for every system of its type, and a string
/// for the set or the systems of that name.
#[diagnostic::on_unimplemented(
    message = "`{Self}` does not name a system or a set",
    note = "pass the system's function, or a string that was given to `in_set` or `named`"
)]
pub trait Label<M> {
    #[doc(hidden)]
    fn key(&self) -> LabelKey;
}

/// A [`Label`] with its type erased.
#[derive(Clone, PartialEq, Eq, Hash)]
#[allow(missing_debug_implementations, reason = "no part of the API")]
pub enum LabelKey {
    /// A system's type, and its path.
    Type(TypeId, &'static str),
    Name(Arc<str>),
    /// The systems of one `Systems` value.
    Group(u64),
}

impl LabelKey {
    pub(super) fn of<S: 'static>() -> Self {
        Self::Type(TypeId::of::<S>(), type_name::<S>())
    }

    pub(super) fn new_group() -> Self {
        Self::Group(next_serial())
    }
}

impl fmt::Display for LabelKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Type(_, path) => f.write_str(&system_name(path)),
            Self::Name(name) => f.write_str(name),
            Self::Group(_) => f.write_str("a tuple of systems"),
        }
    }
}

impl Label<()> for &str {
    fn key(&self) -> LabelKey {
        LabelKey::Name((*self).into())
    }
}

impl<S: System + 'static> Label<OfStruct> for S {
    fn key(&self) -> LabelKey {
        LabelKey::of::<S>()
    }
}

macro_rules! function_label {
    ($($P:ident $n:tt),*) => {
        impl<F: FnMut($($P),*) -> O + 'static, O, $($P),*> Label<fn($($P),*) -> O> for F {
            fn key(&self) -> LabelKey {
                LabelKey::of::<F>()
            }
        }
    };
}

for_tuples!(function_label);
