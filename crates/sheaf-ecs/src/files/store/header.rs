//! The bytes before a store's database, which tell a store that is being made from a damaged one.

use std::io;

use super::{StoreBackend, damaged};
use crate::base::error::{Format, Result};
use crate::files::save::file::STORE_SIGNATURE;

/// Format 1 differs only in its mark, and in the forms that serde fields can take.
const FORMAT: u32 = 2;
const FORMAT_AT: usize = STORE_SIGNATURE.len();
const MARK_AT: usize = 16;
const HEADER_BYTES: usize = MARK_AT + 8;
pub(super) const DATABASE_AT: u64 = 4096;

#[derive(Clone, Copy, PartialEq)]
pub(super) struct Header {
    format: u32,
    mark: [u8; 8],
}

impl Header {
    /// The first commit is not synced yet, so the database may be anything. The mark is a word
    /// because damage can leave zeros.
    pub(super) const CREATING: Self = Self { format: FORMAT, mark: *b"creating" };
    pub(super) const COMPLETE: Self = Self { format: FORMAT, mark: *b"complete" };
    /// Format 1 has this in place of `CREATING`.
    pub(super) const UNMARKED: Self = Self { format: 1, mark: [0; 8] };

    /// Reads the header of `backend`, or gives `CREATING` if it has none yet. The inner error says
    /// that it holds something else, or a damaged store.
    pub(super) fn read(backend: &dyn StoreBackend) -> io::Result<Result<Self>> {
        let size = backend.size()?;
        let mut start = vec![0; size.min(DATABASE_AT + 4) as usize];
        backend.read(0, &mut start)?;
        Ok(Self::parse(&start))
    }

    fn parse(start: &[u8]) -> Result<Self> {
        // A crash can tear the first write. No part of a complete store is like that and as long.
        let mut pairs = start.iter().zip(Self::CREATING.bytes());
        let is_torn =
            start.len() == HEADER_BYTES && pairs.all(|(byte, own)| [0, own].contains(byte));
        if start.is_empty() || is_torn {
            return Ok(Self::CREATING);
        }
        if !start.iter().zip(&STORE_SIGNATURE).all(|(byte, own)| byte == own) {
            let has_database = start.get(DATABASE_AT as usize..) == Some(b"redb");
            return Err(match has_database {
                true => damaged("its signature is wrong"),
                false => Format::Store.expected(),
            });
        }
        if start.len() < HEADER_BYTES {
            return Err(damaged("it is cut short"));
        }
        match u32::from_le_bytes(std::array::from_fn(|at| start[FORMAT_AT + at])) {
            0 => Err(damaged("its header has no format")),
            format @ 1..=FORMAT => {
                Ok(Self { format, mark: std::array::from_fn(|at| start[MARK_AT + at]) })
            }
            found => Err(Format::Store.newer(found, FORMAT)),
        }
    }

    pub(super) fn bytes(self) -> [u8; HEADER_BYTES] {
        let mut bytes = [0; HEADER_BYTES];
        bytes[..FORMAT_AT].copy_from_slice(&STORE_SIGNATURE);
        bytes[FORMAT_AT..][..4].copy_from_slice(&self.format.to_le_bytes());
        bytes[MARK_AT..].copy_from_slice(&self.mark);
        bytes
    }

    /// Writes and syncs it.
    pub(super) fn write(self, backend: &dyn StoreBackend) -> io::Result<()> {
        backend.write(0, &self.bytes())?;
        backend.sync()
    }

    /// Leaves `backend` with the header `CREATING` and no database.
    pub(super) fn start_anew(backend: &dyn StoreBackend) -> io::Result<()> {
        backend.resize(HEADER_BYTES as u64)?;
        Self::CREATING.write(backend)?;
        backend.resize(DATABASE_AT)
    }
}
