//! The redb database that follows a store's header, used so that damage never undoes a commit.

use std::sync::Arc;
use std::{fmt, io};

use redb::backends::InMemoryBackend;
use redb::{BackendError, ReadableDatabase, ReadableTable, StorageBackend, TableDefinition};
use xxhash_rust::xxh3::xxh3_128;

use super::header::DATABASE_AT;
use super::records::Edit;
use super::{Records, StoreBackend};

/// Records are read only on opening, so the cache need hold little more than inner pages.
const CACHE_BYTES: usize = 32 << 20;
const RECORDS: TableDefinition<'_, &[u8], &[u8]> = TableDefinition::new("records");

pub(super) struct Database(redb::Database);

impl Database {
    /// Verifies every checksum. It writes to `bytes`, even if that fails.
    pub(super) fn open(bytes: impl StorageBackend) -> Result<Self, redb::Error> {
        prefer_later_commit(&bytes)?;
        let mut builder = redb::Database::builder();
        builder.set_cache_size(CACHE_BYTES).set_check_integrity_on_open(true);
        Ok(Self(builder.create_with_backend(bytes)?))
    }

    /// Every record, by key; none if nothing was ever committed.
    pub(super) fn records(&self) -> Result<Records, redb::Error> {
        let mut records = Records::default();
        let table = match self.0.begin_read()?.open_table(RECORDS) {
            Err(redb::TableError::TableDoesNotExist(_)) => return Ok(records),
            table => table?,
        };
        for record in table.iter()? {
            let (key, value) = record?;
            records.push(&[key.value()], &[value.value()]);
        }
        Ok(records)
    }

    /// Makes the edits in order, all or none.
    pub(super) fn commit(&self, edits: &[Edit<'_>], syncs: bool) -> Result<(), redb::Error> {
        let mut transaction = self.0.begin_write()?;
        // With one phase, redb takes a damaged commit for a torn one, and goes back to the one before.
        transaction.set_two_phase_commit(true);
        if !syncs {
            transaction.set_durability(redb::Durability::None)?;
        }
        let mut table = transaction.open_table(RECORDS)?;
        for &(key, value) in edits {
            match value {
                Some(value) => drop(table.insert(key, value)?),
                None => drop(table.remove(key)?),
            }
        }
        drop(table);
        Ok(transaction.commit()?)
    }
}

/// redb's header has two slots for commits. One bit, which no checksum covers, says which is current,
/// so flipping it would undo the latest commit. If the current slot is the earlier one, this clears
/// the flag for two phases, and redb then takes the later commit provided that it is whole. That is
/// also right after a crash between the two phases.
fn prefer_later_commit(bytes: &impl StorageBackend) -> Result<(), BackendError> {
    // The layout of version 3 of redb's file format.
    const FLAGS_AT: usize = 9;
    const CURRENT_SLOT: u8 = 1;
    const TWO_PHASES: u8 = 4;
    const SLOTS_AT: usize = 64;
    const SLOT_BYTES: usize = 128;
    const NUMBER_AT: usize = 104;
    const CHECKSUM_AT: usize = 112;

    let mut header = [0; SLOTS_AT + 2 * SLOT_BYTES];
    if bytes.len()? < header.len() as u64 {
        return Ok(());
    }
    bytes.read(0, &mut header)?;
    let commit_number = |slot: u8| {
        let slot = &header[SLOTS_AT + usize::from(slot) * SLOT_BYTES..][..SLOT_BYTES];
        let (content, checksum) = slot.split_at(CHECKSUM_AT);
        let number = u64::from_le_bytes(std::array::from_fn(|at| content[NUMBER_AT + at]));
        (xxh3_128(content).to_le_bytes() == checksum).then_some(number)
    };
    let flags = header[FLAGS_AT];
    match (commit_number(flags & CURRENT_SLOT), commit_number(!flags & CURRENT_SLOT)) {
        (Some(current), Some(other)) if current < other => {
            bytes.write(FLAGS_AT as u64, &[flags & !TWO_PHASES])
        }
        _ => Ok(()),
    }
}

/// The part of a store's bytes that is the database.
pub(super) struct AfterHeader(pub(super) Arc<dyn StoreBackend>);

impl AfterHeader {
    pub(super) fn copy(&self) -> io::Result<InMemoryBackend> {
        const STEP: usize = 1 << 20;
        let size = usize::try_from(self.len()?).map_err(io::Error::other)?;
        // The copy would abort the process if there were no room for it.
        Vec::<u8>::new().try_reserve_exact(size)?;
        let copy = InMemoryBackend::new();
        copy.set_len(size as u64)?;
        let mut buffer = vec![0; size.min(STEP)];
        for offset in (0..size).step_by(STEP) {
            let part = &mut buffer[..STEP.min(size - offset)];
            self.read(offset as u64, part)?;
            copy.write(offset as u64, part)?;
        }
        Ok(copy)
    }
}

impl StorageBackend for AfterHeader {
    fn len(&self) -> Result<u64, BackendError> {
        Ok(self.0.size()?.saturating_sub(DATABASE_AT))
    }

    fn read(&self, offset: u64, out: &mut [u8]) -> Result<(), BackendError> {
        Ok(self.0.read(offset.saturating_add(DATABASE_AT), out)?)
    }

    fn set_len(&self, len: u64) -> Result<(), BackendError> {
        Ok(self.0.resize(len.saturating_add(DATABASE_AT))?)
    }

    fn sync_data(&self) -> Result<(), BackendError> {
        Ok(self.0.sync()?)
    }

    fn write(&self, offset: u64, data: &[u8]) -> Result<(), BackendError> {
        Ok(self.0.write(offset.saturating_add(DATABASE_AT), data)?)
    }
}

impl fmt::Debug for AfterHeader {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("AfterHeader")
    }
}
