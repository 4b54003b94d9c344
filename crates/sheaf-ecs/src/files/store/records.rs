//! A list of keys and values, and what the first byte of a key means.

use crate::base::entity::Entity;
use crate::files::baseline::differences;

/// The first byte of each kind of record's key.
pub(super) mod kind {
    use crate::storage::canonical::Frame;

    pub(crate) const RANGE: u8 = 0;
    pub(crate) const FREE: u8 = 1;
    pub(crate) const WITHHELD: u8 = 2;
    pub(crate) const TYPE: u8 = 3;
    pub(crate) const TABLE: u8 = 4;
    pub(crate) const SET: u8 = 5;
    pub(crate) const LINK: u8 = 6;
    pub(crate) const KEY: u8 = 7;
    pub(crate) const STATES: u8 = 8;
    pub(crate) const RESOURCE: u8 = 9;
    pub(crate) const SYSTEM: u8 = 10;

    /// The kind of the records that hold whole frames of this kind, which is `System` or later.
    pub(crate) fn of_frame(frame: Frame) -> u8 {
        frame as u8 + 1
    }

    /// The kind of frame that records of this kind hold whole, if they do.
    pub(crate) fn frame(kind: u8) -> Option<Frame> {
        Frame::numbered(kind.checked_sub(1)?).filter(|frame| kind > SYSTEM && *frame != Frame::End)
    }
}

/// A key and its value.
pub(super) type StoreRecord<'a> = (&'a [u8], &'a [u8]);

/// A key and its new value, or `None` to remove its record.
pub(super) type Edit<'a> = (&'a [u8], Option<&'a [u8]>);

/// What stands for a type's name or a table's heading, in whatever order a program meets them.
pub(super) type Digest = [u8; 8];

pub(super) fn digest(bytes: &[u8]) -> Digest {
    xxhash_rust::xxh3::xxh3_64(bytes).to_le_bytes()
}

/// The bytes that a save has for an id.
pub(super) fn id_bytes(entity: Entity) -> [u8; 8] {
    (u64::from(entity.generation()) << 32 | u64::from(entity.index())).to_le_bytes()
}

#[derive(Default)]
pub(super) struct Records {
    bytes: Vec<u8>,
    /// Where each key ends, and where its value does.
    ends: Vec<[usize; 2]>,
}

impl Records {
    /// Adds a record whose key and value are these parts joined.
    pub(super) fn push(&mut self, key: &[&[u8]], value: &[&[u8]]) {
        self.ends.push([key, value].map(|parts| {
            parts.iter().for_each(|part| self.bytes.extend_from_slice(part));
            self.bytes.len()
        }));
    }

    pub(super) fn append(&mut self, other: &Self) {
        other.list().into_iter().for_each(|(key, value)| self.push(&[key], &[value]));
    }

    pub(super) fn is_empty(&self) -> bool {
        self.ends.is_empty()
    }

    /// The edits that turn these records into `other`.
    pub(super) fn edits_to<'a>(&'a self, other: &'a Self) -> Vec<Edit<'a>> {
        differences([self.list(), other.list()])
    }

    pub(super) fn list(&self) -> Vec<StoreRecord<'_>> {
        let mut next = 0;
        let records = self.ends.iter().map(|&[middle, end]| {
            let start = std::mem::replace(&mut next, end);
            (&self.bytes[start..middle], &self.bytes[middle..end])
        });
        records.collect()
    }
}
