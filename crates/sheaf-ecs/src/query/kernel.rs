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

use super::runs::RowRun;
use super::{Term, VectorWidth};
use crate::base::entity::Entity;

type Bytes<'a> = &'a mut [MaybeUninit<u8>];

/// Calls `work` on the run, compiled for `width`. Lanes beyond the sixteenth are reached through the
/// cursor as it is, which is only slower.
///
/// # Safety
/// The CPU has `width`, the cursor is bound to the run's table, and if `WRITES` the columns that `Q`
/// writes are the caller's alone in the run's rows.
#[inline(always)]
pub(super) unsafe fn dispatch<Q: Term, A, const WRITES: bool>(
    width: VectorWidth,
    cursor: &Q::Cursor,
    run: RowRun,
    state: A,
    work: &mut impl FnMut(A, &Q::Cursor, RowRun) -> A,
) -> A {
    precondition!(width == VectorWidth::current(), "the CPU has the vector width");
    // SAFETY: each kernel needs what this function does. Unused arguments would cost every call.
    unsafe {
        if const { !WRITES || Q::SHAPE.facts.written_lanes == 0 } {
            no_lanes::dispatch::<Q, A>(width, cursor, run, state, work)
        } else if const { Q::SHAPE.facts.written_lanes == 1 } {
            one_lane::dispatch::<Q, A>(width, cursor, run, state, work)
        } else if const { Q::SHAPE.facts.written_lanes == 2 } {
            two_lanes::dispatch::<Q, A>(width, cursor, run, state, work)
        } else if const { Q::SHAPE.facts.written_lanes <= 6 } {
            six_lanes::dispatch::<Q, A>(width, cursor, run, state, work)
        } else {
            sixteen_lanes::dispatch::<Q, A>(width, cursor, run, state, work)
        }
    }
}

macro_rules! kernels {
    ($module:ident: $count:literal $($lane:ident)*) => {
        #[allow(clippy::zero_repeat_side_effects, reason = "one of the kernels has no lanes")]
        mod $module {
            use super::*;

            /// As [`dispatch`](super::dispatch), with this many of the written lanes as arguments.
            #[inline(always)]
            pub(super) unsafe fn dispatch<Q: Term, A>(
                width: VectorWidth,
                cursor: &Q::Cursor,
                RowRun { entities, start: first, end }: RowRun,
                state: A,
                work: &mut impl FnMut(A, &Q::Cursor, RowRun) -> A,
            ) -> A {
                let mut lanes = [const { (std::ptr::dangling_mut::<u8>(), 0) }; $count];
                let mut count = 0;
                Q::each_written_lane(&mut { *cursor }, true, &mut |start: &mut *mut u8, size, bound| {
                    if let Some(lane) = lanes.get_mut(count).filter(|_| bound) {
                        *lane = (start.wrapping_add(first * size), (end - first) * size);
                    }
                    count += 1;
                });
                let [$($lane),*] = lanes;
                // SAFETY: each slice is empty, or covers the run's rows of a lane that is the
                // caller's alone.
                $(let $lane: Bytes = unsafe { std::slice::from_raw_parts_mut($lane.0.cast(), $lane.1) };)*
                match width {
                    #[cfg(target_arch = "x86_64")]
                    // SAFETY: the CPU has the width.
                    VectorWidth::Avx2 => unsafe {
                        avx2::<Q, A>(cursor, first, end, $($lane,)* entities, state, work)
                    },
                    _ => baseline::<Q, A>(cursor, first, end, $($lane,)* entities, state, work),
                }
            }

            kernels!(@one baseline $count $($lane)*);
            kernels!(@one #[cfg(target_arch = "x86_64")] #[target_feature(enable = "avx2")] avx2 $count $($lane)*);
        }
    };
    (@one $(#[$attribute:meta])* $name:ident $count:literal $($lane:ident)*) => {
        $(#[$attribute])*
        #[inline(never)]
        #[allow(clippy::too_many_arguments)]
        fn $name<Q: Term, A>(
            cursor: &Q::Cursor,
            first: usize,
            end: usize,
            $($lane: Bytes,)*
            entities: *const Entity,
            state: A,
            work: &mut impl FnMut(A, &Q::Cursor, RowRun) -> A,
        ) -> A {
            $(#[$attribute])*
            #[inline]
            fn rebuild_and_work<Q: Term, A>(
                $($lane: Bytes,)*
                cursor: &Q::Cursor,
                run: RowRun,
                state: A,
                work: &mut impl FnMut(A, &Q::Cursor, RowRun) -> A,
            ) -> A {
                let lanes: [*mut u8; $count] = [$($lane.as_mut_ptr().cast()),*];
                let mut count = 0;
                let mut cursor = *cursor;
                Q::each_written_lane(&mut cursor, true, &mut |start: &mut *mut u8, size, _| {
                    if let Some(lane) = lanes.get(count) {
                        *start = lane.wrapping_sub(run.start * size);
                    }
                    count += 1;
                });
                work(state, &cursor, run)
            }
            let run = RowRun { entities, start: first, end };
            rebuild_and_work::<Q, A>($($lane,)* cursor, run, state, work)
        }
    };
}

kernels!(no_lanes: 0);
kernels!(one_lane: 1 a);
kernels!(two_lanes: 2 a b);
kernels!(six_lanes: 6 a b c d e f);
kernels!(sixteen_lanes: 16 a b c d e f g h i j k l m n o p);

/// Calls `work` on each of the `rows` whose bit is set in `matches`. A function of its own leaves
/// the loop all the registers.
#[inline(never)]
pub(super) fn each_match<K: Copy, A>(
    cursor: &K,
    rows: RowRun,
    mut matches: u64,
    mut state: A,
    work: &mut impl FnMut(A, &K, RowRun) -> A,
) -> A {
    let cursor = *cursor;
    while matches != 0 {
        let start = rows.start + matches.trailing_zeros() as usize;
        matches &= matches - 1;
        // The mask tells the compiler that the sum cannot wrap, so that the work needs no loop.
        let start = start & usize::MAX >> 1;
        let end = start + 1;
        state = work(state, &cursor, RowRun { start, end, ..rows });
    }
    state
}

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
