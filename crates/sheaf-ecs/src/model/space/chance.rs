//! Drawing cells of a grid at random.

use rand_core::Rng;

use super::lattice::Lattice;
use crate::base::error::{Error, Result};

/// Draws `count` different cells of a grid with this `size`, in random order. Fails if it has fewer.
///
/// O(count), with a bit of memory for each cell.
pub fn random_cells<const D: usize>(
    size: [i32; D],
    count: usize,
    rng: &mut (impl Rng + ?Sized),
) -> Result<Vec<[i32; D]>> {
    let invalid = |problem: String| Error::InvalidSpace { problem: problem.into() };
    let all = Lattice::count(size).map_err(invalid)?;
    if count > all {
        return Err(invalid(format!(
            "cannot draw {count} different cells from the {all} of a grid of size {size:?}\n\
             help: ask for fewer, or make the grid larger"
        )));
    }
    // This is Floyd's way to choose a set, which draws once for each member.
    let lattice = Lattice { size, wraps: false };
    let mut taken = vec![0_u64; all.div_ceil(64)];
    let mut cells = Vec::with_capacity(count);
    for last in all - count..all {
        let drawn = take_below(&mut rng.next_u64(), last + 1);
        let number = if taken[drawn / 64] >> (drawn % 64) & 1 == 0 { drawn } else { last };
        taken[number / 64] |= 1 << (number % 64);
        cells.push(lattice.cell(number));
    }
    for last in 1..count {
        cells.swap(last, take_below(&mut rng.next_u64(), last + 1));
    }
    Ok(cells)
}

/// Takes a number below `bound` out of `bits`, and leaves the rest of their randomness there.
#[inline(always)]
pub(super) fn take_below(bits: &mut u64, bound: usize) -> usize {
    let product = u128::from(*bits) * bound as u128;
    *bits = product as u64;
    (product >> 64) as usize
}

impl<const D: usize> Lattice<D> {
    #[inline(always)]
    pub(super) fn random_neighbour(
        &self,
        cell: [i32; D],
        rng: &mut (impl Rng + ?Sized),
    ) -> [i32; D] {
        let cell = self.nearest(cell);
        let size = self.size;
        let steps = 3_usize.pow(D as u32) - 1;
        while size.iter().any(|side| *side > 1) {
            // The digits of the step in base 3 are its parts. The one in the middle would stay put.
            let mut step = take_below(&mut rng.next_u64(), steps);
            step += usize::from(step >= steps / 2);
            let next = cell.map(|position| {
                let part = (step % 3) as i32 - 1;
                step /= 3;
                position + part
            });
            if self.holds(next) {
                return next;
            }
            // Going round an axis of one or two cells would count a cell twice.
            let is_new = |axis: usize| size[axis] > 2 || (0..size[axis]).contains(&next[axis]);
            if self.wraps && (0..D).all(is_new) {
                return self.nearest(next);
            }
        }
        cell
    }
}
