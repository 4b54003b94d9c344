//! The outer layer of a delta: its signature, its place in a feed and its checksum.

use super::damaged;
use crate::base::entity::Entity;
use crate::base::error::{Error, Format, Result};
use crate::base::schema::codec::{Codec, Decoder, Encoder};

const SIGNATURE: [u8; 4] = *b"\x89SHD";
const FORMAT: u8 = 1;

/// Which feed a delta is of, and from which of its points to which it leads.
#[derive(Clone, Copy)]
pub(super) struct Envelope {
    pub(super) feed: u64,
    pub(super) from: u64,
    pub(super) to: u64,
}

impl Envelope {
    pub(super) fn seal(self, body: &[u8]) -> Vec<u8> {
        let mut bytes = Vec::with_capacity(body.len() + 33);
        bytes.extend(SIGNATURE.into_iter().chain([FORMAT]));
        bytes.extend([self.feed, self.from, self.to].into_iter().flat_map(u64::to_le_bytes));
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
            let (found, known) = (found.into(), FORMAT.into());
            return Err(Error::NewerFormat { format: Format::Delta, found, known });
        }
        let checked = bytes.split_last_chunk().filter(|(content, crc)| {
            content.len() >= 29 && crc32fast::hash(content).to_le_bytes() == **crc
        });
        let (content, _) =
            checked.ok_or_else(|| damaged("it is cut short or fails its checksum"))?;
        let mut input = Decoder::new(&content[SIGNATURE.len()..]);
        match (u8::decode(&mut input)?, <[u64; 3]>::decode(&mut input)?) {
            (FORMAT, [feed, from, to]) if from < to => Ok((Self { feed, from, to }, input)),
            (FORMAT, _) => Err(damaged("it does not lead forwards")),
            _ => Err(damaged("it is in no format")),
        }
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
