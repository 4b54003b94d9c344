//! A disk in memory that fails on demand, and knows what a crash could leave of it.

#![allow(dead_code, reason = "each test program uses a part of this")]

use std::io;
use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard};

use sheaf_ecs::store::StoreBackend;

const SECTOR: usize = 512;

#[derive(Clone, Default)]
pub struct Disk(Arc<Mutex<State>>);

#[derive(Default)]
struct State {
    bytes: Vec<u8>,
    synced: Vec<u8>,
    /// Writes, syncs and resizes so far.
    operations: usize,
    failing: Range<usize>,
    /// Whether the first that fails is carried out in part, or for a sync in full.
    tears: bool,
    limit: Option<usize>,
    written: usize,
}

impl State {
    /// Counts an operation. Says whether it takes effect at all, and what it returns.
    fn begin(&mut self) -> (bool, io::Result<()>) {
        let number = self.operations;
        self.operations += 1;
        match self.failing.contains(&number) {
            true => (self.tears && number == self.failing.start, Err(io::Error::other("injected"))),
            false => (true, Ok(())),
        }
    }
}

impl Disk {
    /// A healthy disk on which these bytes are synced.
    pub fn holding(bytes: Vec<u8>) -> Self {
        Self(Arc::new(Mutex::new(State { synced: bytes.clone(), bytes, ..State::default() })))
    }

    pub fn bytes(&self) -> Vec<u8> {
        self.state().bytes.clone()
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap()
    }

    /// Lets `after` more operations succeed, and fails the next `count`.
    pub fn fail(&self, after: usize, count: usize, tears: bool) {
        let mut state = self.state();
        let first = state.operations + after;
        (state.failing, state.tears) = (first..first.saturating_add(count), tears);
    }

    pub fn has_failed(&self) -> bool {
        let state = self.state();
        state.operations > state.failing.start
    }

    pub fn set_limit(&self, limit: Option<usize>) {
        self.state().limit = limit;
    }

    pub fn len(&self) -> usize {
        self.state().bytes.len()
    }

    pub fn written(&self) -> usize {
        self.state().written
    }

    /// A healthy disk with what was synced. `keeps` decides for the length and for each later sector.
    pub fn after_crash(&self, keeps: &mut dyn FnMut() -> bool) -> Self {
        let state = self.state();
        let mut bytes = state.synced.clone();
        if keeps() {
            bytes.resize(state.bytes.len(), 0);
        }
        for (old, new) in bytes.chunks_mut(SECTOR).zip(state.bytes.chunks(SECTOR)) {
            let len = old.len().min(new.len());
            if old != new && keeps() {
                old[..len].copy_from_slice(&new[..len]);
            }
        }
        Self::holding(bytes)
    }
}

impl StoreBackend for Disk {
    fn size(&self) -> io::Result<u64> {
        Ok(self.len() as u64)
    }

    fn resize(&self, size: u64) -> io::Result<()> {
        let (mut state, size) = (self.state(), size as usize);
        if state.limit.is_some_and(|limit| size > limit) {
            return Err(io::ErrorKind::StorageFull.into());
        }
        let (happens, outcome) = state.begin();
        if happens {
            let zeros = vec![0; size.saturating_sub(state.bytes.len())];
            state.bytes.truncate(size);
            state.bytes.extend_from_slice(&zeros);
        }
        outcome
    }

    fn read(&self, offset: u64, out: &mut [u8]) -> io::Result<()> {
        let (state, start) = (self.state(), offset as usize);
        let bytes =
            state.bytes.get(start..start + out.len()).ok_or(io::ErrorKind::UnexpectedEof)?;
        out.copy_from_slice(bytes);
        Ok(())
    }

    fn write(&self, offset: u64, bytes: &[u8]) -> io::Result<()> {
        let mut state = self.state();
        let (happens, outcome) = state.begin();
        let part =
            if outcome.is_ok() { bytes } else { &bytes[..usize::from(happens) * bytes.len() / 2] };
        state.bytes[offset as usize..][..part.len()].copy_from_slice(part);
        state.written += part.len();
        outcome
    }

    fn sync(&self) -> io::Result<()> {
        let mut state = self.state();
        let (happens, outcome) = state.begin();
        if happens {
            state.synced = state.bytes.clone();
        }
        outcome
    }
}
