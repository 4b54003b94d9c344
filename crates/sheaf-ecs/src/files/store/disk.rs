//! A store's header, and the redb database that follows it.

use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};
use std::{fmt, io};

use redb::{BackendError, Database, ReadableDatabase, ReadableTable, TableDefinition};

use super::{Records, StoreBackend, damaged};
use crate::base::error::{Error, Format, Result};

pub(super) const SIGNATURE: [u8; 8] = *b"\x89SHFST\r\n";
const FORMAT: u32 = 1;
/// Replaces zeros once the first commit is synced. Until then the database may be anything.
const COMPLETE: [u8; 8] = *b"complete";
const COMPLETE_AT: usize = 16;
const HEADER_BYTES: usize = COMPLETE_AT + COMPLETE.len();
const DATABASE_AT: u64 = 4096;
/// Records are read only on opening, so the cache need hold little more than inner pages.
const CACHE_BYTES: usize = 32 << 20;
const RECORDS: TableDefinition<'_, &[u8], &[u8]> = TableDefinition::new("records");

pub(super) struct Disk {
    /// `None` before it is opened, and after a failure or a panic.
    database: Option<Database>,
    /// Whether it holds the latest commit that succeeded, and no later one.
    sound: bool,
    backend: Arc<dyn StoreBackend>,
    /// What errors call it.
    name: String,
    /// When the earliest commit that is not synced was made.
    unsynced: Option<Instant>,
    /// The failure of a sync that no caller was waiting for.
    pub(super) unreported: Option<Error>,
}

impl Disk {
    pub(super) fn new(backend: Arc<dyn StoreBackend>, path: Option<&Path>) -> Self {
        let name =
            path.map_or("the store".into(), |path| format!("the store `{}`", path.display()));
        Self { database: None, sound: false, backend, name, unsynced: None, unreported: None }
    }

    pub(super) fn is_sound(&self) -> bool {
        self.sound
    }

    pub(super) fn unsynced_for(&self) -> Option<Duration> {
        self.unsynced.map(|since| since.elapsed())
    }

    /// False if it is empty, or making a store in it was cut short. Fails if it is something else.
    pub(super) fn holds_store(&self) -> Result<bool> {
        let size = self.backend.size().map_err(|source| self.cannot("read", source))?;
        let mut found = [0; HEADER_BYTES];
        let part = &mut found[..size.min(HEADER_BYTES as u64) as usize];
        self.backend.read(0, part).map_err(|source| self.cannot("read", source))?;
        let is_torn = found.iter().zip(header()).all(|(found, own)| [0, own].contains(found));
        if size <= HEADER_BYTES as u64 && is_torn {
            return Ok(false);
        }
        match u32::from_le_bytes(std::array::from_fn(|at| found[SIGNATURE.len() + at])) {
            _ if !found.starts_with(&SIGNATURE) => {
                Err(Error::WrongFormat { expected: Format::Store })
            }
            FORMAT if found == header() => Ok(false),
            FORMAT if size > DATABASE_AT => Ok(true),
            0 | FORMAT => Err(damaged("it is cut short, or its header is wrong")),
            found => Err(Error::NewerFormat { format: Format::Store, found, known: FORMAT }),
        }
    }

    /// Replaces the contents by a store, whose first commit `fill` makes and syncs.
    pub(super) fn create(&mut self, fill: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        let backend = self.backend.clone();
        let begin = || {
            backend.resize(HEADER_BYTES as u64)?;
            backend.write(0, &header())?;
            backend.sync()?;
            backend.resize(DATABASE_AT)
        };
        begin().map_err(|source| self.cannot("create", source))?;
        fill(self)?;
        let finished = backend.write(COMPLETE_AT as u64, &COMPLETE).and_then(|()| backend.sync());
        finished.map_err(|source| self.cannot("create", source))
    }

    /// Every record, by key.
    pub(super) fn read(&mut self) -> Result<Records> {
        self.with_database("read", |database| {
            let (table, mut records) =
                (database.begin_read()?.open_table(RECORDS)?, Records::default());
            for record in table.iter()? {
                let (key, value) = record?;
                records.push(&[key.value()], &[value.value()]);
            }
            Ok(records)
        })
    }

    /// Sets or removes records, all or none. The caller has made sure that the outcome is the state
    /// that the store is meant to hold.
    pub(super) fn commit(&mut self, batch: &[(&[u8], Option<&[u8]>)], syncs: bool) -> Result<()> {
        self.sound = false;
        let since = self.unsynced.take();
        self.with_database("write", |database| {
            let mut transaction = database.begin_write()?;
            if !syncs {
                transaction.set_durability(redb::Durability::None)?;
            }
            let mut table = transaction.open_table(RECORDS)?;
            for &(key, value) in batch {
                match value {
                    Some(value) => drop(table.insert(key, value)?),
                    None => drop(table.remove(key)?),
                }
            }
            drop(table);
            Ok(transaction.commit()?)
        })?;
        (self.sound, self.unsynced) = (true, (!syncs).then(|| since.unwrap_or_else(Instant::now)));
        Ok(())
    }

    pub(super) fn sync(&mut self) -> Result<()> {
        if self.unsynced.is_some() { self.commit(&[], true) } else { Ok(()) }
    }

    /// redb refuses all work after a failure, so the database is then closed, to be opened anew.
    fn with_database<T>(
        &mut self,
        verb: &str,
        work: impl FnOnce(&Database) -> Result<T, redb::Error>,
    ) -> Result<T> {
        let database = self.database.take().map_or_else(|| self.open_database(), Ok);
        match database.and_then(|database| Ok((work(&database)?, database))) {
            Ok((outcome, database)) => {
                self.database = Some(database);
                Ok(outcome)
            }
            Err(redb::Error::Io(source)) => match source.kind() {
                io::ErrorKind::InvalidData | io::ErrorKind::UnexpectedEof if verb == "read" => {
                    Err(damaged(source))
                }
                _ => Err(self.cannot(verb, source)),
            },
            Err(other) if verb == "read" => Err(damaged(other)),
            Err(other) => Err(self.cannot(verb, io::Error::other(other.to_string()))),
        }
    }

    fn open_database(&self) -> Result<Database, redb::Error> {
        let mut builder = Database::builder();
        builder.set_cache_size(CACHE_BYTES).set_check_integrity_on_open(true);
        Ok(builder.create_with_backend(AfterHeader(self.backend.clone()))?)
    }

    fn cannot(&self, verb: &str, source: io::Error) -> Error {
        Error::Io { action: format!("{verb} {}", self.name).into(), source }
    }
}

/// That of a store that is not complete yet.
fn header() -> [u8; HEADER_BYTES] {
    let mut header = [0; HEADER_BYTES];
    header[..8].copy_from_slice(&SIGNATURE);
    header[8..12].copy_from_slice(&FORMAT.to_le_bytes());
    header
}

struct AfterHeader(Arc<dyn StoreBackend>);

impl redb::StorageBackend for AfterHeader {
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
