//! The rows that have been written in this tick, for all the clients that share their baselines.

use hashbrown::HashMap;

use crate::protocol::Kind;
use crate::wire::bits::BitWriter;
use crate::wire::row::{self, Baselines, Dated, Row};

/// A row as it is written against some baselines.
#[derive(Clone, Copy, Default)]
pub(super) struct Body {
    place: u32,
    pub(super) bits: u32,
    /// Where its entries in `costs` start and end.
    costs: [u32; 2],
}

#[derive(Default)]
pub(super) struct Bodies {
    bits: BitWriter,
    /// The bits that each kind's value takes in a body.
    costs: Vec<(u16, u32)>,
    /// The key is the serial number of the row, and the serial number and the tick of each baseline.
    known: HashMap<[u64; 5], Body>,
}

impl Bodies {
    pub(super) fn clear(&mut self) {
        self.bits.clear();
        self.costs.clear();
        self.known.clear();
    }

    #[inline]
    pub(super) fn get(&mut self, kinds: &[Kind], row: &Row, baselines: Baselines<'_>) -> Body {
        let name = |dated: Option<&Dated>| dated.map_or([0; 2], |one| [one.row.serial, one.tick]);
        let [newer, older] = [baselines.newer, baselines.older].map(name);
        let key = [row.serial, newer[0], newer[1], older[0], older[1]];
        *self.known.entry(key).or_insert_with(|| {
            let place = self.bits.align();
            let first_cost = self.costs.len();
            let spent = |kind, bits| self.costs.push((kind, bits as u32));
            row::write(kinds, row, baselines, &mut self.bits, spent);
            Body {
                place: place as u32,
                bits: (self.bits.len() - 64 * place) as u32,
                costs: [first_cost as u32, self.costs.len() as u32],
            }
        })
    }

    /// Copies a body to `out`, and adds the bits of its values to their kinds' totals.
    #[inline]
    pub(super) fn copy(&self, body: Body, out: &mut BitWriter, totals: &mut [u64]) {
        out.append(&self.bits, body.place as usize, body.bits as usize);
        for (kind, bits) in &self.costs[body.costs[0] as usize..body.costs[1] as usize] {
            totals[usize::from(*kind)] += u64::from(*bits);
        }
    }
}
