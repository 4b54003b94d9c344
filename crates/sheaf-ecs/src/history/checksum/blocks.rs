//! Hashing a table's columns in blocks, and remembering the hashes of those that were not written.

use std::sync::{Mutex, PoisonError};

use xxhash_rust::xxh3::xxh3_64;

use crate::base::entity::TableId;
use crate::base::error::Result;
use crate::base::memory::Stamp;
use crate::base::schema::codec::Encoder;
use crate::storage::canonical::{Eras, Rows, Scratch};

/// Part of the checksum's definition.
const BLOCK_ROWS: usize = 1024;

/// What the last checksum worked out. It is derived from the world's state, and no part of it.
#[derive(Default)]
pub(crate) struct KnownHashes(Mutex<Option<Box<Blocks>>>);

impl KnownHashes {
    /// They are out of the world while in use, so a panic or an error leaves none half updated.
    pub(super) fn take(&self) -> Box<Blocks> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).take().unwrap_or_default()
    }

    /// Has the next checksum read every value, whatever its stamp.
    pub(crate) fn forget(&self) {
        *self.0.lock().unwrap_or_else(PoisonError::into_inner) = None;
    }

    pub(super) fn put_back(&self, blocks: Box<Blocks>) {
        *self.0.lock().unwrap_or_else(PoisonError::into_inner) = Some(blocks);
    }
}

pub(super) struct Blocks {
    /// The hashes of each table, indexed by the table's id.
    tables: Vec<TableHashes>,
    /// For the slot of each large resource, the hash of its frame and the last stamp from before that.
    pub(super) resources: Vec<Option<(u64, Stamp)>>,
    values: Encoder,
    payload: Encoder,
    scratch: Scratch,
}

impl Default for Blocks {
    fn default() -> Self {
        let [values, payload] = [Encoder::hashing(), Encoder::hashing()];
        Self {
            tables: Vec::new(),
            resources: Vec::new(),
            values,
            payload,
            scratch: Scratch::default(),
        }
    }
}

#[derive(Default)]
struct TableHashes {
    /// For each block, the hash of its entities and then the hash of each column.
    hashes: Vec<u64>,
    rows: usize,
    /// Every write with this stamp or an earlier one is accounted for.
    seen: Stamp,
}

impl Blocks {
    /// Shows the payload of each block of a whole table. Writes from now on get stamps after `now`.
    pub(super) fn hash(
        &mut self,
        (id, Rows { table, columns, .. }): (TableId, &Rows<'_>),
        eras: &Eras,
        now: Stamp,
        mut send: impl FnMut(&[u8]),
    ) -> Result<()> {
        let Self { tables, values, payload, scratch, .. } = self;
        tables.resize_with(tables.len().max(id.index() + 1), TableHashes::default);
        let known = &mut tables[id.index()];
        let width = 1 + columns.len();
        known.hashes.resize(table.len().div_ceil(BLOCK_ROWS) * width, 0);
        for (block, hashes) in known.hashes.chunks_mut(width).enumerate() {
            let start = block * BLOCK_ROWS;
            let limit = (block + 1) * BLOCK_ROWS;
            let rows = start..limit.min(table.len());
            let is_stale = |info| table.is_written(info, rows.clone(), known.seen);
            let moved = rows.end != limit.min(known.rows) || is_stale(None);
            if moved {
                values.clear();
                values.slice(&table.entities()[rows.clone()])?;
                hashes[0] = xxh3_64(values.bytes());
            }
            payload.clear();
            payload.raw(&hashes[0].to_le_bytes());
            for (column, hash) in columns.iter().zip(&mut hashes[1..]) {
                if moved || column.info.has_shared_writes() || is_stale(Some(column.info)) {
                    values.clear();
                    let encoded = column.encode(rows.clone(), scratch, values);
                    encoded.map_err(|error| error.about(column.info.name()))?;
                    *hash = xxh3_64(values.bytes());
                }
                payload.raw(&hash.to_le_bytes());
                if column.info.tracked && eras.latest() > 0 {
                    let ticks = column.ticks().into_iter().flat_map(|ticks| &ticks[rows.clone()]);
                    ticks.for_each(|at| payload.count(eras.of_change(*at)));
                }
            }
            send(payload.bytes());
        }
        known.rows = table.len();
        known.seen = now;
        Ok(())
    }
}
