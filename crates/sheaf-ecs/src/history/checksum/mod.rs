//! Telling whether two worlds are in the same state, and where they differ.

mod blocks;
mod diff;
mod divergence;

use std::any::TypeId;

use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

pub(crate) use blocks::KnownHashes;
pub use divergence::{Aspect, Diff, Divergence};

use self::blocks::Blocks;
use crate::base::error::Result;
use crate::base::memory::Stamp;
use crate::base::schema::codec::Encoder;
use crate::storage::canonical::{Eras, Frame, Rows, Selection, Sink, Writer};
use crate::system::Time;
use crate::world::World;

/// A resource whose frame is longer counts by its hash, which can be kept. It is part of the
/// checksum's definition.
const LARGE_RESOURCE: usize = 1024;

impl World {
    /// A number that is equal for worlds in the same state, in any process and on any machine.
    /// O(the state's bytes), less the components in tables and the large resources that are known not
    /// to have been written since the last call.
    ///
    /// It covers what a save holds, except the part of [`Time`] that follows the frames and the
    /// types that have the option `no_checksum`. All NaNs count as one value. It shows accidents, but is no defence against forgery.
    ///
    /// Fails if any other type in use is neither [`Data`](trait@crate::Data) nor transient.
    pub fn checksum(&self) -> Result<u64> {
        self.hash_state().inspect(|checksum| self.note_landmark(*checksum))
    }

    pub(crate) fn hash_state(&self) -> Result<u64> {
        // Peers agree only on the part of the time that the fixed steps decide.
        let clock = self.resource().ok().and_then(Time::shared_part);
        let stand_in = Some((TypeId::of::<Time>(), clock.as_ref().map(|clock| clock as _)));
        let outline = self.outline(&Selection { stand_in, ..Selection::for_peers() })?;
        let ids = &self.storage().entities.simulated;
        let now = self.storage().clock.end_stamp();
        let mut hasher =
            Hasher { sum: 0, world: self, blocks: self.hashes().take(), now, slot: None };
        let mut writer = Writer::new(Encoder::hashing(), &mut hasher);
        writer.world(&outline, ids.free_list(), &ids.withheld())?;
        self.hashes().put_back(hasher.blocks);
        Ok(hasher.sum)
    }
}

/// The hash of each frame seeds that of the next.
struct Hasher<'w> {
    sum: u64,
    world: &'w World,
    blocks: Box<Blocks>,
    now: Stamp,
    /// The slot of the resource whose frame comes next.
    slot: Option<usize>,
}

fn add_frame(sum: &mut u64, kind: Frame, payload: &[u8]) {
    *sum = xxh3_64_with_seed(payload, *sum ^ kind as u64);
}

impl Sink for Hasher<'_> {
    fn frame(&mut self, kind: Frame, payload: &[u8]) -> Result<()> {
        let slot = self.slot.take();
        if kind != Frame::Resource || payload.len() <= LARGE_RESOURCE {
            add_frame(&mut self.sum, kind, payload);
            return Ok(());
        }
        let hash = xxh3_64(payload);
        add_frame(&mut self.sum, kind, &hash.to_le_bytes());
        if let Some(slot) = slot {
            let known = &mut self.blocks.resources;
            known.resize(known.len().max(slot + 1), None);
            known[slot] = Some((hash, self.now));
        }
        Ok(())
    }

    fn knows_resource(&mut self, slot: usize) -> bool {
        let known = self.blocks.resources.get(slot).copied().flatten();
        let known = known.filter(|(_, seen)| !self.world.resources().is_written_at(slot, *seen));
        match known {
            Some((hash, _)) => add_frame(&mut self.sum, Frame::Resource, &hash.to_le_bytes()),
            None => self.slot = Some(slot),
        }
        known.is_some()
    }

    fn takes_table(&mut self, rows: &Rows<'_>, eras: &Eras) -> Result<bool> {
        let id = self.world.storage().entities.locate(rows.table.entities()[0])?.table;
        let send = |payload: &[u8]| add_frame(&mut self.sum, Frame::Rows, payload);
        self.blocks.hash((id, rows), eras, self.now, send).map(|()| true)
    }
}
