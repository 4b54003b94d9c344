//! Bytes written as the pieces that they share with earlier bytes, and the pieces that are new.

use hashbrown::HashMap;

use super::Parsed;
use super::bits::{BitReader, BitWriter};

/// A shorter copy would take more bits than its bytes.
const SHORTEST_COPY: usize = 3;
/// The length of the blocks by which moved pieces are found.
const BLOCK: usize = 16;
/// Blocks start this far apart. It is prime, so that they start at every offset within an element.
const STRIDE: usize = 17;
/// The search for a moved piece starts after this many bytes without a long copy. A value that was
/// only written in place therefore needs no table of blocks.
const PATIENCE: usize = 24;

pub(super) fn write(old: &[u8], new: &[u8], out: &mut BitWriter) {
    out.signed(new.len() as i64 - old.len() as i64);
    let mut blocks = None;
    // The bytes before `written` are done, and those after it are expected at `cursor` in `old`.
    let mut written = 0;
    let mut cursor = 0;
    let mut last_long_copy = 0;
    let mut at = 0;
    while at < new.len() && !old.is_empty() {
        let expected = cursor + at - written;
        let mut from = expected;
        let mut len = common_prefix(old.get(from..).unwrap_or(&[]), &new[at..]);
        if len < BLOCK
            && at - last_long_copy >= PATIENCE
            && let Some(block) = new[at..].first_chunk::<BLOCK>()
            && let Some(found) = blocks.get_or_insert_with(|| blocks_of(old)).get(block)
        {
            from = *found;
            while at > written && from > 0 && old[from - 1] == new[at - 1] {
                at -= 1;
                from -= 1;
            }
            len = common_prefix(&old[from..], &new[at..]);
        }
        if len < SHORTEST_COPY {
            at += 1;
            continue;
        }
        write_literal(&new[written..at], out);
        out.flag(true);
        out.signed(from as i64 - (cursor + at - written) as i64);
        out.number(len as u64 - 1);
        at += len;
        written = at;
        cursor = from + len;
        if len >= BLOCK {
            last_long_copy = at;
        }
    }
    write_literal(&new[written..], out);
}

fn write_literal(bytes: &[u8], out: &mut BitWriter) {
    if !bytes.is_empty() {
        out.flag(false);
        out.number(bytes.len() as u64 - 1);
        out.bytes(bytes);
    }
}

fn blocks_of(bytes: &[u8]) -> HashMap<&[u8; BLOCK], usize> {
    // Of equal blocks the first wins, since it starts the longest run of them.
    let starts = (0..bytes.len()).step_by(STRIDE).rev();
    starts.filter_map(|start| Some((bytes[start..].first_chunk()?, start))).collect()
}

fn common_prefix(a: &[u8], b: &[u8]) -> usize {
    let chunks = a.as_chunks::<32>().0.iter().zip(b.as_chunks::<32>().0);
    let whole = 32 * chunks.take_while(|(a, b)| a == b).count();
    whole + a[whole..].iter().zip(&b[whole..]).take_while(|(a, b)| a == b).count()
}

/// Reads what [`write`] wrote, if that gives at most `limit` bytes.
pub(super) fn read(old: &[u8], limit: usize, input: &mut BitReader<'_>) -> Parsed<Vec<u8>> {
    let total = (old.len() as u64).checked_add_signed(input.signed()?);
    let total =
        total.filter(|total| *total <= limit as u64).ok_or("a value is too large")? as usize;
    let mut new = Vec::new();
    let mut cursor = 0;
    while new.len() < total {
        let shift = if input.flag()? { Some(input.signed()?) } else { None };
        let len = input.number()?;
        if len >= (total - new.len()) as u64 {
            return Err("a piece overruns its value");
        }
        let len = len as usize + 1;
        if let Some(shift) = shift {
            let from = (cursor as u64).checked_add_signed(shift);
            let from = from.and_then(|from| usize::try_from(from).ok());
            let piece = from.and_then(|from| old.get(from..)?.get(..len));
            new.extend_from_slice(piece.ok_or("a piece lies outside its baseline")?);
            cursor = from.unwrap_or(cursor);
        } else {
            input.bytes(len, &mut new)?;
        }
        cursor += len;
    }
    Ok(new)
}
