//! The outer layer of a delta: its signature, its place in a feed and its checksum.

use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::damaged;
use crate::base::entity::Entity;
use crate::base::error::{Format, Result};
use crate::base::schema::codec::{Codec, Decoder, Encoder};

const SIGNATURE: [u8; 4] = *b"\x89SHD";
const FORMAT: u8 = 2;

/// A point of a feed, and what led there.
#[derive(Clone, Copy, Default)]
pub(super) struct Position {
    pub(super) point: u64,
    /// A hash of all deltas up to the point, which is 0 only at point 0. It tells two runs of a
    /// program apart even where they draw the same random ids, as on WebAssembly.
    pub(super) lineage: u64,
}

impl Position {
    /// Where a delta with this body leads from here.
    pub(super) fn after(self, body: &[u8]) -> Self {
        Self { point: self.point + 1, lineage: xxh3_64_with_seed(body, self.lineage).max(1) }
    }
}

/// Which feed a delta is of, and from where to where it leads.
#[derive(Clone, Copy)]
pub(super) struct Envelope {
    pub(super) feed: u64,
    /// Either point 0 or the one before `to`.
    pub(super) from: Position,
    pub(super) to: Position,
    /// Whether the body ends with a summary of the data.
    pub(super) has_summary: bool,
}

/// The bits of the byte that says which of a body's last parts follow.
pub(super) const HAS_STATES: u8 = 1;
pub(super) const HAS_SCENES: u8 = 2;

impl Envelope {
    /// Whether it may be a bookmark. Format 1 has no summaries, and stands a point for its lineage.
    pub(super) fn may_be_bookmark(&self) -> bool {
        self.has_summary || (self.from.point == 0 && self.to.lineage == self.to.point)
    }

    pub(super) fn seal(self, body: &[u8]) -> Vec<u8> {
        let mut bytes = Vec::with_capacity(body.len() + 42);
        bytes.extend(SIGNATURE.into_iter().chain([FORMAT]));
        let numbers = [self.feed, self.from.lineage, self.to.point];
        bytes.extend(numbers.into_iter().flat_map(u64::to_le_bytes));
        if self.from.point == 0 {
            // A joiner has not seen the deltas from which it could work this out.
            bytes.extend(self.to.lineage.to_le_bytes());
            bytes.push(self.has_summary.into());
        }
        bytes.extend_from_slice(body);
        bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
        bytes
    }

    /// Lends the body only once the checksum has held, so damage never reaches a migration.
    pub(super) fn open(bytes: &[u8]) -> Result<(Self, Decoder<'_>)> {
        if !bytes.starts_with(&SIGNATURE) {
            return Err(damaged("it does not begin with a delta's signature"));
        }
        // A later format may be checked in another way.
        if let Some(&found) = bytes.get(SIGNATURE.len()).filter(|found| **found > FORMAT) {
            let found = found.into();
            let known = FORMAT.into();
            return Err(Format::Delta.newer(found, known));
        }
        let checked = bytes.split_last_chunk().filter(|(content, crc)| {
            content.len() >= 29 && crc32fast::hash(content).to_le_bytes() == **crc
        });
        let (content, _) =
            checked.ok_or_else(|| damaged("it is cut short or fails its checksum"))?;
        let mut input = Decoder::new(&content[SIGNATURE.len()..]);
        let format = u8::decode(&mut input)?;
        let [feed, follows, point] = <[u64; 3]>::decode(&mut input)?;
        let mut has_summary = false;
        let (from, lineage) = match (format, follows) {
            // This format has no hashes, so a point stands for its own lineage.
            (1, _) => (Position { point: follows, lineage: follows }, point),
            (FORMAT, 0) => {
                let lineage = u64::decode(&mut input)?;
                has_summary = bool::decode(&mut input)?;
                (Position::default(), lineage)
            }
            (FORMAT, _) => {
                let from = Position { point: point.saturating_sub(1), lineage: follows };
                (from, from.after(input.rest()).lineage)
            }
            _ => return Err(damaged("it is in no format")),
        };
        if from.point >= point {
            return Err(damaged("it does not lead forwards"));
        }
        Ok((Self { feed, from, to: Position { point, lineage }, has_summary }, input))
    }
}

/// Ids as two counts, which is shorter than their usual eight bytes.
pub(super) fn write_id(entity: Entity, out: &mut Encoder) {
    out.count(entity.index() as usize);
    out.count(entity.generation() as usize);
}

pub(super) fn read_id(input: &mut Decoder<'_>) -> Result<Entity> {
    match [input.count()?, input.count()?].map(u32::try_from) {
        [Ok(index), Ok(generation @ 1..)] => Ok(Entity::new(index, generation)),
        _ => Err(damaged("it holds an id that cannot exist")),
    }
}

/// Reads a list whose items' keys ascend, so that none comes twice.
pub(super) fn read_list<K: Ord + Copy, V>(
    input: &mut Decoder<'_>,
    mut read: impl FnMut(&mut Decoder<'_>) -> Result<(K, V)>,
) -> Result<Vec<(K, V)>> {
    let mut list: Vec<(K, V)> = Vec::new();
    for _ in 0..input.length()? {
        let item = read(input)?;
        if list.last().is_some_and(|last| last.0 >= item.0) {
            return Err(damaged("something is listed twice, or out of order"));
        }
        list.push(item);
    }
    Ok(list)
}

/// What ids are sorted by: the index, and then the generation.
pub(super) type Rank = (u32, u32);

pub(super) fn rank(entity: Entity) -> Rank {
    (entity.index(), entity.generation())
}
