//! Compiling a loop over a run of rows once for each vector width.
//!
//! The compiler vectorises a loop only if it knows that its stores overlap nothing else that the
//! loop reads. It learns that from `&mut` arguments alone, so each written lane travels as one,
//! and the cursor is rebuilt from them on the other side of a call that is never inlined.
//!
//! The loop itself is one call further in. The optimiser first simplifies it there, which lifts the
//! loads of captured values out of it, and once more after inlining it. Only that second pass gives
//! `v.x * dt` and `v.y * dt` one order of operands. With two orders, the vectoriser takes the fields
//! apart with shuffles, at twice the cost.

use std::mem::MaybeUninit;
use std::ptr::NonNull;

use super::runs::RowRun;
use super::{Term, VectorWidth};

type Bytes<'a> = &'a mut [MaybeUninit<u8>];

macro_rules! kernels {
    ($($lane:ident)*) => {
        /// Calls `work` on the run, compiled for `width`. Lanes beyond those passed as arguments
        /// are reached through the cursor as it is, which is only slower.
        ///
        /// # Safety
        /// The CPU has `width`, the cursor is bound to the run's table, and if `WRITES` the columns
        /// that `Q` writes are the caller's alone in the run's rows.
        #[inline(always)]
        pub(super) unsafe fn dispatch<Q: Term, A, const WRITES: bool>(
            width: VectorWidth,
            cursor: &Q::Cursor,
            run: RowRun,
            state: A,
            work: &mut impl FnMut(A, &Q::Cursor, RowRun) -> A,
        ) -> A {
            precondition!(width == VectorWidth::current(), "the CPU has the vector width");
            $(let $lane = (NonNull::<u8>::dangling().as_ptr(), 0);)*
            let mut lanes = [$($lane),*];
            let mut count = 0;
            Q::each_written_lane(&mut { *cursor }, true, &mut |start: &mut *mut u8, size, bound| {
                if let Some(lane) = lanes.get_mut(count).filter(|_| WRITES && bound) {
                    *lane = (start.wrapping_add(run.start * size), run.rows().len() * size);
                }
                count += 1;
            });
            let [$($lane),*] = lanes;
            // SAFETY: each slice is empty, or covers the run's rows of a lane that is the caller's
            // alone, and the CPU has the width.
            unsafe {
                $(let $lane: Bytes = std::slice::from_raw_parts_mut($lane.0.cast(), $lane.1);)*
                match width {
                    #[cfg(target_arch = "x86_64")]
                    VectorWidth::Avx2 => avx2::<Q, A, WRITES>($($lane,)* cursor, run, state, work),
                    _ => baseline::<Q, A, WRITES>($($lane,)* cursor, run, state, work),
                }
            }
        }

        kernels!(@one baseline $($lane)*);
        kernels!(@one #[cfg(target_arch = "x86_64")] #[target_feature(enable = "avx2")] avx2 $($lane)*);
    };
    (@one $(#[$attribute:meta])* $name:ident $($lane:ident)*) => {
        $(#[$attribute])*
        #[inline(never)]
        #[allow(clippy::too_many_arguments)]
        fn $name<Q: Term, A, const WRITES: bool>(
            $($lane: Bytes,)*
            cursor: &Q::Cursor,
            run: RowRun,
            state: A,
            work: &mut impl FnMut(A, &Q::Cursor, RowRun) -> A,
        ) -> A {
            $(#[$attribute])*
            #[inline]
            fn rebuild_and_work<Q: Term, A, const WRITES: bool>(
                $($lane: Bytes,)*
                cursor: &Q::Cursor,
                run: RowRun,
                state: A,
                work: &mut impl FnMut(A, &Q::Cursor, RowRun) -> A,
            ) -> A {
                let lanes = [$($lane.as_mut_ptr().cast::<u8>()),*];
                let mut count = 0;
                let mut cursor = *cursor;
                Q::each_written_lane(&mut cursor, true, &mut |start: &mut *mut u8, size, _| {
                    if let Some(lane) = lanes.get(count).filter(|_| WRITES) {
                        *start = lane.wrapping_sub(run.start * size);
                    }
                    count += 1;
                });
                work(state, &cursor, run)
            }
            rebuild_and_work::<Q, A, WRITES>($($lane,)* cursor, run, state, work)
        }
    };
}

kernels!(a b c d e f g h i j k l m n o p);

/// Calls `work`, compiled for the current vector width. It suits a loop whose lanes already reach
/// it as `&mut` slices.
#[inline(always)]
pub(super) fn at_current_width(mut work: impl FnMut()) {
    let mut work = std::convert::identity(
        #[inline(always)]
        move |(), _: &(), _: RowRun| work(),
    );
    // SAFETY: the CPU has its current width, and the empty term has no lanes to lend.
    unsafe { dispatch::<(), (), false>(VectorWidth::current(), &(), RowRun::NONE, (), &mut work) }
}
