//! Calling a function, a closure or a struct with the parameters that it asks for.

#![allow(unsafe_code)]

use std::any::{Any, TypeId, type_name};
use std::marker::PhantomData;

use xxhash_rust::xxh3::xxh3_64;

use super::access::ordinal;
use super::memory::Provenance;
use super::param::fetch_all;
use super::{Access, Context, Setup, SystemParam};
use crate::base::error::{AnyError, Error};
use crate::base::name::Short;

/// A system that is a struct, for one that has settings or holds something of its own.
///
/// Its fields are outside the world. State that a simulation depends on belongs in a
/// [`Local`](struct@crate::Local) or a resource.
///
/// ```
/// # use sheaf_ecs::prelude::*;
/// # #[derive(Component)] struct Speed(f32);
/// struct Gravity(f32);
///
/// impl System for Gravity {
///     type Params<'w> = (Query<'w, &'w mut Speed>, Res<'w, Time>);
///     type Output = ();
///
///     fn run(&mut self, (mut bodies, time): Self::Params<'_>) {
///         bodies.for_each(|speed| speed.0 -= self.0 * time.delta_secs());
///     }
/// }
///
/// Schedule::new().add(Phase::FixedUpdate, Gravity(9.8));
/// ```
pub trait System {
    /// One parameter, or a tuple of them.
    type Params<'w>: SystemParam<Item<'w> = Self::Params<'w>>;
    /// An [`Outcome`], or `bool` for a run condition.
    type Output;

    /// Does the system's work.
    fn run(&mut self, params: Self::Params<'_>) -> Self::Output;
}

/// What a system may return: nothing, or `Result<(), E>` with any error that can be boxed.
#[diagnostic::on_unimplemented(
    message = "a system cannot return `{Self}`",
    label = "this system returns `{Self}`",
    note = "return `()`, or `Result<(), E>` where `E` is a string or a `Send + Sync` error",
    note = "pass values on through a resource or an event",
    note = "a function that returns `bool` is a run condition, for `run_if`"
)]
pub trait Outcome: sealed::Sealed {
    #[doc(hidden)]
    fn into_result(self) -> Result<(), AnyError>;
}

mod sealed {
    pub trait Sealed {}
    impl Sealed for () {}
    impl<E> Sealed for Result<(), E> {}
}

#[diagnostic::do_not_recommend]
impl Outcome for () {
    #[inline(always)]
    fn into_result(self) -> Result<(), AnyError> {
        Ok(())
    }
}

#[diagnostic::do_not_recommend]
impl<E: Into<AnyError>> Outcome for Result<(), E> {
    #[inline]
    fn into_result(self) -> Result<(), AnyError> {
        self.map_err(Into::into)
    }
}

/// What a run condition returns.
#[diagnostic::on_unimplemented(
    message = "a run condition returns `bool`, not `{Self}`",
    label = "this condition returns `{Self}`"
)]
pub trait Verdict: Into<bool> {}

impl Verdict for bool {}

/// Why a system did not end well.
#[allow(missing_debug_implementations, reason = "no part of the API")]
pub enum Failure {
    /// The parameter at this position, if the system is a function, could not be had.
    Parameter(Option<u8>, Box<Error>),
    Returned(AnyError),
    Panic(Box<dyn Any + Send>),
}

/// How one run ended. It fits in two registers: copying a larger result makes the processor wait
/// for all of the system's stores, which costs as much as a small system does.
#[derive(Default)]
pub(super) struct RunResult {
    /// A condition's verdict; true for a system that ended well.
    pub(super) passed: bool,
    pub(super) failure: Option<Box<Failure>>,
}

impl From<Result<bool, Failure>> for RunResult {
    #[inline(always)]
    fn from(result: Result<bool, Failure>) -> Self {
        match result {
            Ok(passed) => Self { passed, failure: None },
            Err(failure) => Self { passed: false, failure: Some(Box::new(failure)) },
        }
    }
}

impl Failure {
    #[cold]
    fn parameter(position: Option<u8>, error: Error) -> Self {
        Self::Parameter(position, Box::new(error))
    }

    /// Whether a [`Single`](super::Single) matched no entity, for which a schedule skips the system.
    pub(super) fn is_absence(&self) -> bool {
        matches!(self, Self::Parameter(_, error) if matches!(**error, Error::NotSingle { count: 0 }))
    }

    /// The error of `system`, or what it panicked with.
    pub(super) fn into_error(self, system: &str) -> Result<Error, Box<dyn Any + Send>> {
        let system = system.into();
        match self {
            Self::Parameter(position, error) => {
                let which = position.map_or("one of its parameters".into(), |position| {
                    format!("its {} parameter", ordinal(position.into()))
                });
                Ok(Error::MissingParam { system, problem: format!("{which}: {error}").into() })
            }
            Self::Returned(source) => Ok(Error::SystemFailed { system, source }),
            Self::Panic(payload) => Err(payload),
        }
    }
}

/// Holds for the signature of a system `S` whose parameters are valid.
///
/// The signature is inferred by [`IntoSystems`](super::IntoSystems), which accepts any function.
/// Checking it only afterwards lets the compiler name the parameter that is wrong.
///
/// Name it to pass a system on to [`World::run`](crate::World::run), or with `Output = bool` a
/// condition to [`run_if`](super::IntoSystems::run_if). It cannot be implemented by hand.
///
/// ```
/// # use sheaf_ecs::prelude::*;
/// use sheaf_ecs::system::{Outcome, Signature};
///
/// fn run_alone<M: Signature<S, Output: Outcome>, S: IntoSystems<M>>(system: S) -> bool {
///     World::new().run(system).is_ok()
/// }
/// assert!(run_alone(|| {}));
/// ```
#[diagnostic::on_unimplemented(
    message = "`{S}` is not one system",
    note = "this takes one function, closure or `System`, without ordering or conditions"
)]
pub trait Signature<S> {
    #[doc(hidden)]
    type Params: SystemParam;
    /// What the system returns.
    type Output;

    /// # Safety
    /// As for [`SystemParam::fetch`].
    #[doc(hidden)]
    unsafe fn call(
        system: &mut S,
        states: &mut dyn Any,
        context: Context,
    ) -> Result<Self::Output, Failure>;
}

/// Stands for the signature of a [`System`].
#[derive(Debug)]
pub struct OfStruct;

impl<S: System> Signature<S> for OfStruct {
    type Params = S::Params<'static>;
    type Output = S::Output;

    #[inline(always)]
    unsafe fn call(
        system: &mut S,
        states: &mut dyn Any,
        context: Context,
    ) -> Result<S::Output, Failure> {
        // SAFETY: the states were prepared for this system, and nothing lent clashes with it.
        let params = unsafe { fetch_all::<S::Params<'_>>(own(states), context) };
        Ok(system.run(params.map_err(|error| Failure::parameter(None, error))?))
    }
}

macro_rules! function_signature {
    ($($P:ident $n:tt),*) => {
        #[allow(unused_variables, unused_unsafe, non_snake_case, clippy::too_many_arguments)]
        impl<F, O, $($P: SystemParam),*> Signature<F> for fn($($P),*) -> O
        where
            F: for<'w> FnMut($($P::Item<'w>),*) -> O,
        {
            type Params = ($($P,)*);
            type Output = O;

            #[inline(always)]
            unsafe fn call(system: &mut F, states: &mut dyn Any, context: Context) -> Result<O, Failure> {
                // SAFETY: the states were prepared for this system, so they are of this type.
                let states: &mut ($($P::State,)*) = unsafe { own(states) };
                if const { <($($P,)*)>::MARKS_ROW } {
                    // SAFETY: the state was prepared for this parameter, and a probe keeps nothing.
                    $(unsafe { $P::probe(&mut states.$n, context) }
                        .map_err(|error| Failure::parameter(Some($n), error))?;)*
                }
                // SAFETY: the state was prepared for this parameter, and nothing lent clashes with it.
                $(let $P = match unsafe { $P::fetch(&mut states.$n, context) } {
                    Ok(parameter) => parameter,
                    Err(error) => return Err(Failure::parameter(Some($n), error)),
                };)*
                Ok(system($($P),*))
            }
        }
    };
}

for_tuples!(function_signature);

/// # Safety
/// `states` is a `State`.
#[inline(always)]
unsafe fn own<State: 'static>(states: &mut dyn Any) -> &mut State {
    precondition!(states.is::<State>(), "the states were prepared for this system");
    // SAFETY: the value behind the pointer is a `State`.
    unsafe { &mut *std::ptr::from_mut(states).cast() }
}

/// Makes the states of a system's parameters.
pub(super) type Prepare = fn(&mut Setup) -> Box<dyn Any + Send + Sync>;

fn prepare<P: SystemParam>(setup: &mut Setup) -> Box<dyn Any + Send + Sync> {
    Box::new(P::prepare(setup))
}

/// What is known of a system from its type.
#[derive(Clone, Copy)]
pub(super) struct SystemType {
    /// Identifies the system's type together with its signature, as one type may be callable in
    /// several ways.
    pub(super) id: TypeId,
    pub(super) path: &'static str,
    signature: &'static str,
    /// Whether all values of the type are the same, as those of a function are.
    pub(super) is_plain: bool,
    pub(super) access: fn() -> Access,
    pub(super) prepare: Prepare,
}

impl SystemType {
    #[inline]
    pub(super) fn of<S, M: Signature<S>>() -> Self {
        Self {
            id: typeid::of::<(S, M)>(),
            path: type_name::<S>(),
            signature: type_name::<M::Params>(),
            is_plain: size_of::<S>() == 0,
            access: Access::of::<M::Params>,
            prepare: prepare::<M::Params>,
        }
    }

    /// Whether the system is a function pointer or a trait object, whose type does not say what it
    /// runs.
    pub(super) fn is_opaque(&self) -> bool {
        let mut path = self.path;
        let wrappers = ["&mut ", "&", "alloc::boxed::Box<"];
        while let Some(inner) = wrappers.iter().find_map(|wrapper| path.strip_prefix(wrapper)) {
            path = inner;
        }
        ["fn(", "for<", "dyn "].iter().any(|start| path.starts_with(start))
    }

    /// `place` is any text that says where in its schedule the system is.
    pub(super) fn provenance(&self, label: String, place: &str) -> Provenance {
        // A parameter's type may move to another module, and compilers differ in showing lifetimes.
        let signature = Short(self.signature).to_string().replace("'_, ", "").replace("<'_>", "");
        Provenance {
            label,
            path: self.path.to_owned(),
            signature: xxh3_64(signature.as_bytes()),
            place: xxh3_64(place.as_bytes()),
        }
    }
}

/// A system or a run condition, with its type erased.
pub(super) trait Runnable {
    /// # Safety
    /// As for [`SystemParam::fetch`].
    unsafe fn run(&mut self, states: &mut dyn Any, context: Context) -> RunResult;
}

/// A system with the signature `M`.
pub(super) struct AsSystem<S, M>(pub(super) S, pub(super) PhantomData<M>);

impl<S, M: Signature<S, Output: Outcome>> Runnable for AsSystem<S, M> {
    unsafe fn run(&mut self, states: &mut dyn Any, context: Context) -> RunResult {
        // SAFETY: the states were prepared for this system, and nothing lent clashes with it.
        let outcome = unsafe { M::call(&mut self.0, states, context) };
        let ended = outcome.and_then(|outcome| outcome.into_result().map_err(Failure::Returned));
        ended.map(|()| true).into()
    }
}

/// A system with the signature `M`, and what it has returned.
pub(super) struct AsFunction<S, M: Signature<S>>(pub(super) S, pub(super) Option<M::Output>);

impl<S, M: Signature<S>> Runnable for AsFunction<S, M> {
    unsafe fn run(&mut self, states: &mut dyn Any, context: Context) -> RunResult {
        // SAFETY: the states were prepared for this system, and nothing lent clashes with it.
        let output = unsafe { M::call(&mut self.0, states, context) };
        output.map(|output| self.1 = Some(output)).map(|()| true).into()
    }
}

/// A run condition with the signature `M`, and the answer that lets its systems run.
pub(super) struct AsCondition<S, M>(pub(super) S, pub(super) bool, pub(super) PhantomData<M>);

impl<S, M: Signature<S, Output: Verdict>> Runnable for AsCondition<S, M> {
    unsafe fn run(&mut self, states: &mut dyn Any, context: Context) -> RunResult {
        // SAFETY: the states were prepared for this system, and nothing lent clashes with it.
        let verdict = unsafe { M::call(&mut self.0, states, context) };
        verdict.map(|verdict| verdict.into() == self.1).into()
    }
}

/// A type's path without its modules. A closure is named for the function that it is in.
pub(super) fn system_name(path: &str) -> String {
    let outer = path.trim_end_matches("::{{closure}}");
    let suffix = if outer.len() < path.len() { "::{closure}" } else { "" };
    format!("{}{suffix}", Short(outer))
}
