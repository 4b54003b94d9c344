//! The ways to point at systems in a schedule.

use std::any::{TypeId, type_name};
use std::fmt;
use std::sync::Arc;

use crate::base::serial::next_serial;
use crate::system::System;
use crate::system::callable::{OfStruct, system_name};

/// Points at systems: a function or a [`System`] stands for every system of its type, a
/// [`SystemSet`] for its members, and a string for the set or the systems of that name.
#[diagnostic::on_unimplemented(
    message = "`{Self}` does not name a system or a set",
    note = "pass the system's function, a `SystemSet`, or a string that was given to `in_set` or `named`"
)]
pub trait Label<M> {
    #[doc(hidden)]
    fn key(&self) -> LabelKey;
}

/// A type whose values name sets of systems. Values that `Debug` shows alike are the same set.
///
/// ```
/// # use sheaf_ecs::prelude::*;
/// # fn steer() {} fn collide() {}
/// #[derive(Debug)]
/// enum Stage { Input, Motion }
///
/// impl SystemSet for Stage {}
///
/// let mut schedule = Schedule::new();
/// schedule.add(Phase::Update, (collide.in_set(Stage::Motion), steer.in_set(Stage::Input)));
/// schedule.configure_set(Stage::Motion).after(Stage::Input);
/// ```
pub trait SystemSet: fmt::Debug + 'static {}

/// What names a set of systems: a string or a [`SystemSet`]. `M` is always inferred.
#[diagnostic::on_unimplemented(
    message = "`{Self}` does not name a set",
    note = "pass a string, or derive `Debug` and write `impl SystemSet for {Self} {{}}`"
)]
pub trait SetName<M> {
    #[doc(hidden)]
    fn set_key(&self) -> LabelKey;
}

/// The `M` of a [`SystemSet`].
#[derive(Debug)]
pub struct OfSet;

/// A [`Label`] with its type erased.
#[derive(Clone, PartialEq, Eq, Hash)]
#[allow(missing_debug_implementations, reason = "no part of the API")]
pub enum LabelKey {
    /// A system's type, and its path.
    Type(TypeId, &'static str),
    Name(Arc<str>),
    /// The type of a [`SystemSet`], and its value as `Debug` shows it.
    Set(TypeId, Arc<str>),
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
            Self::Name(name) | Self::Set(_, name) => f.write_str(name),
            Self::Group(_) => f.write_str("a tuple of systems"),
        }
    }
}

impl Label<()> for &str {
    fn key(&self) -> LabelKey {
        LabelKey::Name((*self).into())
    }
}

impl<T: AsRef<str> + ?Sized> SetName<()> for &T {
    fn set_key(&self) -> LabelKey {
        LabelKey::Name(T::as_ref(self).into())
    }
}

impl<S: SystemSet> SetName<OfSet> for S {
    fn set_key(&self) -> LabelKey {
        LabelKey::Set(TypeId::of::<S>(), format!("{self:?}").into())
    }
}

#[diagnostic::do_not_recommend]
impl<S: SystemSet> Label<OfSet> for S {
    fn key(&self) -> LabelKey {
        self.set_key()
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
