//! A store's storage: reading it without a write, committing to it, and knowing what is synced.

use std::io;
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::database::{AfterHeader, Database};
use super::header::Header;
use super::records::Edit;
use super::{Records, StoreBackend, damaged};
use crate::base::error::{Error, Result};

pub(super) struct Disk {
    /// `None` before the first commit, and after a failure or a panic.
    database: Option<Database>,
    /// Whether the storage holds the latest commit that succeeded, and no later one.
    sound: bool,
    /// Whether the header is known to be that of a complete store in the current format.
    has_current_header: bool,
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
        Self {
            database: None,
            sound: false,
            has_current_header: false,
            backend,
            name,
            unsynced: None,
            unreported: None,
        }
    }

    pub(super) fn is_sound(&self) -> bool {
        self.sound
    }

    pub(super) fn unsynced_for(&self) -> Option<Duration> {
        self.unsynced.map(|since| since.elapsed())
    }

    /// The records of its store. `None` if it is empty, or making a store in it was cut short.
    pub(super) fn find_store(&mut self) -> Result<Option<Records>> {
        let header =
            Header::read(&*self.backend).map_err(|source| self.cannot("read", source))??;
        self.has_current_header = header == Header::COMPLETE;
        if header == Header::CREATING {
            return Ok(None);
        }
        let records = self.read()?;
        match records.is_empty() {
            false => Ok(Some(records)),
            true if header == Header::UNMARKED => Ok(None),
            true => Err(damaged("its records are missing")),
        }
    }

    /// Replaces the contents by a store of these records.
    pub(super) fn create(&mut self, records: &[Edit<'_>]) -> Result<()> {
        Header::start_anew(&*self.backend).map_err(|source| self.cannot("create", source))?;
        self.commit(records, true)?;
        self.update_header()
    }

    /// Makes the header that of a complete store in the current format. Only the first call syncs.
    pub(super) fn update_header(&mut self) -> Result<()> {
        if !self.has_current_header {
            Header::COMPLETE
                .write(&*self.backend)
                .map_err(|source| self.cannot("write", source))?;
            self.has_current_header = true;
        }
        Ok(())
    }

    /// Every record, by key, while the database is closed. redb writes to whatever it opens, so it
    /// gets a copy, in which only damage can make it fail.
    pub(super) fn read(&self) -> Result<Records> {
        debug_assert!(self.database.is_none());
        let copy = self.after_header().copy().map_err(|source| self.cannot("read", source))?;
        Database::open(copy).and_then(|database| database.records()).map_err(damaged)
    }

    /// Makes the edits in order, all or none. The caller has made sure that the outcome is the state
    /// that the store is meant to hold.
    pub(super) fn commit(&mut self, edits: &[Edit<'_>], syncs: bool) -> Result<()> {
        self.sound = false;
        let since = self.unsynced.take();
        // redb refuses all work after a failure, so the database is then closed, to be opened anew.
        let database = self.database.take().map_or_else(|| Database::open(self.after_header()), Ok);
        match database.and_then(|database| database.commit(edits, syncs).map(|()| database)) {
            Ok(database) => self.database = Some(database),
            Err(redb::Error::Io(source)) => return Err(self.cannot("write", source)),
            Err(other) => return Err(self.cannot("write", io::Error::other(other.to_string()))),
        }
        self.sound = true;
        self.unsynced = (!syncs).then(|| since.unwrap_or_else(Instant::now));
        Ok(())
    }

    pub(super) fn sync(&mut self) -> Result<()> {
        if self.unsynced.is_some() { self.commit(&[], true) } else { Ok(()) }
    }

    fn after_header(&self) -> AfterHeader {
        AfterHeader(self.backend.clone())
    }

    fn cannot(&self, verb: &str, source: io::Error) -> Error {
        Error::Io { action: format!("{verb} {}", self.name).into(), source }
    }
}
