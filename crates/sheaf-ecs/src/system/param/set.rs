//! Parameters that conflict, lent one at a time.

use std::fmt;

use super::{Context, Setup, SystemParam};
use crate::base::error::Result;
use crate::system::access::{Access, Step};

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

impl<Members: SystemParam> fmt::Debug for ParamSet<'_, Members> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ParamSet").finish_non_exhaustive()
    }
}

macro_rules! param_set {
    ([$($P:ident $n:tt $method:ident,)*]) => {
        // SAFETY: it declares every member, and each is lent only under a mutable borrow of the set.
        unsafe impl<$($P: SystemParam),*> SystemParam for ParamSet<'_, ($($P,)*)> {
            type Item<'w> = ParamSet<'w, ($($P,)*)>;
            type State = ($($P::State,)*);

            fn declare(access: &mut Access) {
                $(access.nested::<$P>(Step::Member($n));)*
            }

            fn prepare(setup: &mut Setup) -> Self::State {
                ($($P::prepare(setup),)*)
            }

            #[inline]
            unsafe fn fetch<'w>(
                states: &'w mut Self::State,
                context: Context<'w>,
            ) -> Result<Self::Item<'w>> {
                // SAFETY: the caller's promise, and each member is dropped before the next.
                $(drop(unsafe { $P::fetch(&mut states.$n, context) }?);)*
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
                    member.expect("it was there when the system started")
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
