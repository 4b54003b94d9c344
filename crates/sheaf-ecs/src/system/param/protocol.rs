//! The trait of system parameters, and the parameters that are made of others.

#![allow(unsafe_code)]

use std::any::Any;
use std::marker::PhantomData;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use super::Locals;
use crate::base::error::{AnyError, Error, Result};
use crate::base::memory::{Now, Tick};
use crate::storage::component::stable_hash;
use crate::system::access::{Access, PathStep};
use crate::world::staging::Seated;
use crate::world::{Guard, World};

/// What a system can take. [`#[derive(SystemParam)]`](macro@crate::SystemParam) makes a struct of
/// parameters one.
///
/// # Safety
/// Only Sheaf and the derive implement this. `declare` lists all that `fetch` lends.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a system parameter",
    label = "this system takes a `{Self}`",
    note = "take components through `Query<..>` or `Single<..>`, a resource through `Res<R>` or `ResMut<R>`, and the system's own state through `Local<T>`",
    note = "the others are `Commands`, `EventReader<E>`, `EventWriter<E>`, `Removed<T>`, `Relations<R>`, `Keys`, `ValueIndex<C, K>`, `ParamSet<(..)>`, `&World`, `&mut World`, and structs with `#[derive(SystemParam)]`"
)]
pub unsafe trait SystemParam {
    /// The same type, borrowing the world for `'w`.
    type Item<'w>;

    /// What the parameter caches in one world. It is rebuilt whenever needed, and never saved.
    #[doc(hidden)]
    type State: Send + Sync + 'static;

    /// Lists what the parameter borrows, beyond what only `&mut World` can change.
    #[doc(hidden)]
    fn declare(access: &mut Access);

    /// Runs before the first system of a schedule does, and perhaps again later.
    #[doc(hidden)]
    fn prepare(setup: &mut Setup) -> Self::State;

    /// # Safety
    /// `state` was prepared for this system in the context's world, and during `'w` nothing that
    /// clashes with what was declared is lent to anyone else.
    #[doc(hidden)]
    unsafe fn fetch<'w>(state: &'w mut Self::State, context: Context<'w>)
    -> Result<Self::Item<'w>>;

    /// Whether fetching it may count as changing a row. All of a system's parameters are then probed
    /// first, so that a system which does not run changes nothing.
    #[doc(hidden)]
    const MARKS_ROW: bool = false;

    /// Fails as `fetch` would, and marks no row.
    ///
    /// # Safety
    /// As for `fetch`.
    #[doc(hidden)]
    #[inline]
    unsafe fn probe(state: &mut Self::State, context: Context<'_>) -> Result<()> {
        // SAFETY: the caller may fetch it.
        unsafe { Self::fetch(state, context) }.map(drop)
    }
}

/// Fetches all of a system's parameters, after a probe if they need one.
///
/// # Safety
/// As for [`SystemParam::fetch`].
#[inline(always)]
pub(in crate::system) unsafe fn fetch_all<'w, P: SystemParam>(
    state: &'w mut P::State,
    context: Context<'w>,
) -> Result<P::Item<'w>> {
    // SAFETY: the caller may fetch them, and a probe keeps nothing.
    unsafe {
        if const { P::MARKS_ROW } {
            P::probe(state, context)?;
        }
        P::fetch(state, context)
    }
}

/// A system whose parameters are being prepared for a world.
#[allow(missing_debug_implementations, reason = "no part of the API")]
pub struct Setup<'a> {
    pub(crate) world: &'a mut World,
    /// The position of the system's record in the world.
    pub(crate) record: usize,
    /// Tells this preparation from every other.
    pub(crate) serial: u64,
    /// The system's name, if its commands may change only what is transient.
    pub(crate) presenter: Option<Arc<str>>,
    /// How many of the system's `Local`s and readers were prepared so far.
    pub(crate) locals: usize,
    pub(crate) readers: usize,
}

/// One run of one system.
#[derive(Clone, Copy)]
#[allow(missing_debug_implementations, reason = "no part of the API")]
pub struct Context<'w> {
    /// May be written through only by a system that runs alone.
    pub(crate) world: *mut World,
    pub(in crate::system) locals: *mut Locals,
    /// The tick of the system's last run.
    pub(crate) since: Tick,
    /// Where it is noted that the system asks whether a resource has changed.
    pub(crate) asks: &'w AtomicBool,
    /// Whether it has asked in an earlier run.
    pub(crate) has_asked: bool,
    pub(crate) now: Now,
    pub(crate) seated: Seated,
    /// What sets the system's streams of random numbers apart.
    pub(crate) key: u64,
    pub(crate) borrow: PhantomData<&'w World>,
}

impl<'w> Context<'w> {
    /// # Safety
    /// The caller is a parameter's `fetch`, and touches only what that parameter declared.
    #[inline(always)]
    pub(crate) unsafe fn world(self) -> &'w World {
        // SAFETY: a system that takes `&mut World` has no other parameter that comes here.
        unsafe { &*self.world }
    }
}

/// The parameters of an observer. They remember nothing, so unlike a system's they need no record.
pub(in crate::system) struct ObserverParams<P: SystemParam> {
    name: String,
    key: u64,
    pub(in crate::system) access: Access,
    /// Whether one of them is `Commands`.
    stages: bool,
    /// For calls in the simulation and then for those that present: the states, with the epoch of
    /// the world that they were prepared in. Forks share an observer.
    states: [Option<(u64, P::State)>; 2],
}

impl<P: SystemParam> ObserverParams<P> {
    pub(in crate::system) fn new(name: String) -> Result<Self> {
        let access = Access::of::<P>();
        access.check(&name)?;
        access.check_observer(&name)?;
        Ok(Self {
            key: stable_hash(&name),
            name,
            stages: access.stages(),
            access,
            states: [None, None],
        })
    }

    /// Lends the parameters to `observer`. It is not called if it would write state as a `presenter`,
    /// or what an open transaction cannot copy. It is skipped if a `Single` matches no entity.
    pub(in crate::system) fn lend<T: Default>(
        &mut self,
        world: &mut Guard<'_>,
        presenter: Option<&str>,
        observer: impl FnOnce(P::Item<'_>) -> Result<T, AnyError>,
    ) -> Result<T> {
        let name = &*self.name;
        if presenter.is_some() {
            self.access.check_presentation(name, None)?;
        }
        if world.is_in_transaction() {
            self.access.copy_written(world)?;
        }
        let states = &mut self.states[usize::from(presenter.is_some())];
        let now = world.now();
        let epoch = world.reborrow().systems_mut().epoch();
        world.lend_to_observer(presenter.is_some(), self.stages, |world| {
            states.take_if(|(prepared, _)| *prepared != epoch);
            let (_, states) = states.get_or_insert_with(|| {
                (epoch, P::prepare(&mut world.setup_of_observer(presenter.map(|_| name))))
            });
            let context = Context {
                world,
                locals: std::ptr::null_mut(),
                since: Tick::START,
                asks: &AtomicBool::new(false),
                has_asked: false,
                now,
                seated: Seated::default(),
                key: self.key,
                borrow: PhantomData,
            };
            // SAFETY: the states were prepared in this world, which is borrowed mutably. The access
            // passed its checks, so no two parameters clash, and none is a `Local` or `&mut World`.
            match unsafe { fetch_all::<P>(states, context) } {
                Ok(params) => observer(params)
                    .map_err(|source| Error::SystemFailed { system: name.into(), source }),
                Err(Error::NotSingle { count: 0 }) => Ok(T::default()),
                Err(error) => {
                    let problem = format!("one of its parameters: {error}").into();
                    Err(Error::MissingParam { system: name.into(), problem })
                }
            }
        })
    }
}

// SAFETY: it borrows what `P` does.
unsafe impl<P: SystemParam> SystemParam for Option<P> {
    type Item<'w> = Option<P::Item<'w>>;
    type State = P::State;

    fn declare(access: &mut Access) {
        P::declare(access);
    }

    fn prepare(setup: &mut Setup) -> P::State {
        P::prepare(setup)
    }

    #[inline]
    unsafe fn fetch<'w>(state: &'w mut P::State, context: Context<'w>) -> Result<Self::Item<'w>> {
        // SAFETY: the state and the declared borrows are those of `P`.
        if_present(unsafe { fetch_all::<P>(state, context) })
    }

    const MARKS_ROW: bool = P::MARKS_ROW;

    #[inline]
    unsafe fn probe(state: &mut P::State, context: Context<'_>) -> Result<()> {
        // SAFETY: the state and the declared borrows are those of `P`.
        if_present(unsafe { P::probe(state, context) }).map(drop)
    }
}

#[inline(always)]
fn if_present<T>(fetched: Result<T>) -> Result<Option<T>> {
    match fetched {
        // `None` says that something is missing, which would hide that there are too many.
        Err(several @ Error::NotSingle { count: 2.. }) => Err(several),
        fetched => Ok(fetched.ok()),
    }
}

// SAFETY: it borrows nothing.
unsafe impl<T: ?Sized> SystemParam for PhantomData<T> {
    type Item<'w> = Self;
    type State = ();

    fn declare(_: &mut Access) {}

    fn prepare(_: &mut Setup) {}

    unsafe fn fetch<'w>(_: &'w mut (), _: Context<'w>) -> Result<Self> {
        Ok(PhantomData)
    }
}

macro_rules! tuple_param {
    ($($P:ident $n:tt),*) => {
        #[allow(unused_variables, unused_unsafe, clippy::unused_unit)]
        // SAFETY: it declares every part.
        unsafe impl<$($P: SystemParam),*> SystemParam for ($($P,)*) {
            type Item<'w> = ($($P::Item<'w>,)*);
            type State = ($($P::State,)*);

            fn declare(access: &mut Access) {
                $(access.nested::<$P>(PathStep::Part($n));)*
            }

            fn prepare(setup: &mut Setup) -> Self::State {
                ($($P::prepare(setup),)*)
            }

            #[inline]
            unsafe fn fetch<'w>(
                state: &'w mut Self::State,
                context: Context<'w>,
            ) -> Result<Self::Item<'w>> {
                // SAFETY: each part gets its own state, and no two declared borrows clash.
                Ok(unsafe { ($($P::fetch(&mut state.$n, context)?,)*) })
            }

            const MARKS_ROW: bool = false $(|| $P::MARKS_ROW)*;

            #[inline]
            unsafe fn probe(state: &mut Self::State, context: Context<'_>) -> Result<()> {
                // SAFETY: each part gets its own state.
                $(unsafe { $P::probe(&mut state.$n, context) }?;)*
                Ok(())
            }
        }
    };
}

for_tuples!(tuple_param);

/// The states of a derived parameter's fields. Their types are erased, as they may be private.
#[derive(Default)]
#[allow(missing_debug_implementations, reason = "no part of the API")]
pub struct Fields(Vec<FieldState>);

struct FieldState {
    state: Box<dyn Any + Send + Sync>,
    probe: unsafe fn(&mut Self, Context<'_>) -> Result<()>,
}

impl FieldState {
    #[inline]
    fn of<P: SystemParam>(&mut self) -> &mut P::State {
        self.state.downcast_mut().expect("the field was prepared as this type")
    }
}

impl Fields {
    /// Prepares the next field.
    pub fn and<P: SystemParam>(mut self, setup: &mut Setup) -> Self {
        self.0.push(FieldState {
            state: Box::new(P::prepare(setup)),
            // SAFETY: only `Fields::probe` calls this, whose caller may fetch the field.
            probe: |field, context| unsafe { P::probe(field.of::<P>(), context) },
        });
        self
    }

    /// # Safety
    /// As for [`SystemParam::fetch`].
    pub unsafe fn probe(&mut self, context: Context<'_>) -> Result<()> {
        // SAFETY: each field gets its own state, and its borrows were declared.
        self.0.iter_mut().try_for_each(|field| unsafe { (field.probe)(field, context) })
    }

    /// Starts fetching the fields, in the order that they were prepared.
    #[inline]
    pub fn lend<'w>(&'w mut self, context: Context<'w>) -> NextField<'w> {
        NextField(self.0.iter_mut(), context)
    }
}

/// Fetches one field after another.
#[allow(missing_debug_implementations, reason = "no part of the API")]
pub struct NextField<'w>(std::slice::IterMut<'w, FieldState>, Context<'w>);

impl<'w> NextField<'w> {
    /// # Safety
    /// As for [`SystemParam::fetch`], and the next field was prepared as a `P`.
    #[inline]
    pub unsafe fn fetch<P: SystemParam>(&mut self) -> Result<P::Item<'w>> {
        let field = self.0.next().expect("the derive prepares each field");
        // SAFETY: the state was prepared as a `P`, whose borrows were declared.
        unsafe { P::fetch(field.of::<P>(), self.1) }
    }
}

/// Gives the derive [`SystemParam::MARKS_ROW`] without one more error for a field that is no parameter.
#[allow(missing_debug_implementations, reason = "no part of the API")]
pub struct FieldType<P>(PhantomData<P>);

#[allow(missing_docs, reason = "no part of the API")]
impl<P: SystemParam> FieldType<P> {
    pub const MARKS_ROW: bool = P::MARKS_ROW;
}

#[allow(missing_docs, reason = "no part of the API")]
pub trait NoParam {
    const MARKS_ROW: bool = false;
}

impl<P> NoParam for FieldType<P> {}

/// A system parameter that holds up to eight others, which may conflict, and lends one at a time.
///
/// ```
/// # use sheaf_ecs::prelude::*;
/// # #[derive(Component)] struct Hull(u32);
/// # #[derive(Component)] struct Flagship;
/// fn level(mut hulls: ParamSet<(Query<&Hull, With<Flagship>>, Query<&mut Hull>)>) {
///     let best = hulls.p0().iter().map(|hull| hull.0).max().unwrap_or(0);
///     hulls.p1().for_each(|hull| hull.0 = best);
/// }
/// # World::new().run(level).unwrap();
/// ```
pub struct ParamSet<'w, Members: SystemParam> {
    states: &'w mut Members::State,
    context: Context<'w>,
}

debug_by_name! { ['w, Members: SystemParam] ParamSet<'w, Members>; }

macro_rules! param_set {
    ([$($P:ident $n:tt $method:ident,)*]) => {
        // SAFETY: it declares every member, and each is lent only under a mutable borrow of the set.
        unsafe impl<$($P: SystemParam),*> SystemParam for ParamSet<'_, ($($P,)*)> {
            type Item<'w> = ParamSet<'w, ($($P,)*)>;
            type State = ($($P::State,)*);

            fn declare(access: &mut Access) {
                $(access.nested::<$P>(PathStep::Member($n));)*
            }

            fn prepare(setup: &mut Setup) -> Self::State {
                ($($P::prepare(setup),)*)
            }

            #[inline]
            unsafe fn fetch<'w>(
                states: &'w mut Self::State,
                context: Context<'w>,
            ) -> Result<Self::Item<'w>> {
                // SAFETY: each member gets its own state, and a probe keeps nothing.
                $(unsafe { $P::probe(&mut states.$n, context) }?;)*
                Ok(ParamSet { states, context })
            }
        }

        impl<$($P: SystemParam),*> ParamSet<'_, ($($P,)*)> {
            $(
                #[doc = concat!("Lends the member at position ", $n, ".")]
                #[inline]
                pub fn $method(&mut self) -> $P::Item<'_> {
                    // SAFETY: no other member is lent while the set is borrowed.
                    let member = unsafe { $P::fetch(&mut self.states.$n, self.context) };
                    member.expect(
                        "a `Single` in a `ParamSet` no longer has the one match that it started with\n\
                         help: make it a `Query`, and call `single()` on it",
                    )
                }
            )*
        }
    };
    ([$($done:tt)*] $P:ident $n:tt $method:ident, $($rest:tt)*) => {
        param_set!([$($done)*]);
        param_set!([$($done)* $P $n $method,] $($rest)*);
    };
}

param_set!([P0 0 p0,] P1 1 p1, P2 2 p2, P3 3 p3, P4 4 p4, P5 5 p5, P6 6 p6, P7 7 p7,);
