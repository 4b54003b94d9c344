//! Streams of bits, and the two codes for integers. Bits fill each byte from its lowest.

use super::Parsed;

#[derive(Default)]
pub(crate) struct BitWriter {
    words: Vec<u64>,
    len: usize,
}

impl BitWriter {
    /// The number of bits so far.
    pub(crate) fn len(&self) -> usize {
        self.len
    }

    pub(crate) fn clear(&mut self) {
        self.words.clear();
        self.len = 0;
    }

    /// Writes `value`, which must fit in `width` bits.
    #[inline]
    pub(crate) fn bits(&mut self, value: u64, width: u32) {
        debug_assert!(width == 64 || value >> width == 0);
        let used = (self.len % 64) as u32;
        self.len += width as usize;
        match self.words.last_mut() {
            Some(last) if used > 0 => {
                *last |= value << used;
                if used + width > 64 {
                    self.words.push(value >> (64 - used));
                }
            }
            _ if width > 0 => self.words.push(value),
            _ => {}
        }
    }

    #[inline]
    pub(crate) fn flag(&mut self, is_set: bool) {
        self.bits(is_set.into(), 1);
    }

    /// Writes a small integer in the Elias gamma code of its successor.
    #[inline]
    pub(crate) fn count(&mut self, count: usize) {
        let successor = count as u64 + 1;
        let zeros = successor.ilog2();
        self.bits(((successor - (1 << zeros)) << 1 | 1) << zeros, 2 * zeros + 1);
    }

    /// Writes any integer as the count of its bits, and those below the highest.
    #[inline]
    pub(crate) fn number(&mut self, number: u64) {
        let width = 64 - number.leading_zeros();
        self.count(width as usize);
        if width > 1 {
            self.bits(number - (1 << (width - 1)), width - 1);
        }
    }

    #[inline]
    pub(crate) fn signed(&mut self, number: i64) {
        self.number(zigzag(number));
    }

    pub(crate) fn bytes(&mut self, bytes: &[u8]) {
        for chunk in bytes.chunks(8) {
            let mut word = [0; 8];
            word[..chunk.len()].copy_from_slice(chunk);
            self.bits(u64::from_le_bytes(word), 8 * chunk.len() as u32);
        }
    }

    /// Skips to a place that [`append`](Self::append) can copy from, and returns it.
    pub(crate) fn align(&mut self) -> usize {
        self.len = 64 * self.words.len();
        self.words.len()
    }

    /// Copies the `len` bits that `source` wrote between two calls of [`align`](Self::align).
    #[inline]
    pub(crate) fn append(&mut self, source: &Self, place: usize, mut len: usize) {
        for word in &source.words[place..place + len.div_ceil(64)] {
            let width = len.min(64);
            self.bits(*word, width as u32);
            len -= width;
        }
    }

    pub(crate) fn to_bytes(&self) -> Vec<u8> {
        let mut bytes = Vec::with_capacity(8 * self.words.len());
        self.words.iter().for_each(|word| bytes.extend_from_slice(&word.to_le_bytes()));
        bytes.truncate(self.len.div_ceil(8));
        bytes
    }
}

#[inline]
fn zigzag(number: i64) -> u64 {
    (number << 1 ^ number >> 63) as u64
}

#[inline]
pub(crate) fn count_bits(count: usize) -> usize {
    2 * (count as u64 + 1).ilog2() as usize + 1
}

#[inline]
pub(crate) fn number_bits(number: u64) -> usize {
    let width = 64 - number.leading_zeros() as usize;
    count_bits(width) + width.saturating_sub(1)
}

#[inline]
pub(crate) fn signed_bits(number: i64) -> usize {
    number_bits(zigzag(number))
}

pub(crate) struct BitReader<'a> {
    bytes: &'a [u8],
    position: usize,
}

const CUT_SHORT: &str = "it is cut short";

impl<'a> BitReader<'a> {
    pub(crate) fn new(bytes: &'a [u8]) -> Self {
        Self { bytes, position: 0 }
    }

    fn bits_left(&self) -> usize {
        8 * self.bytes.len() - self.position
    }

    /// The next 64 bits, with zeros past the end.
    fn peek(&self) -> u64 {
        let rest = &self.bytes[self.position / 8..];
        let window = rest.first_chunk().copied().unwrap_or_else(|| {
            let mut window = [0; 16];
            window[..rest.len()].copy_from_slice(rest);
            window
        });
        (u128::from_le_bytes(window) >> (self.position % 8)) as u64
    }

    pub(crate) fn bits(&mut self, width: u32) -> Parsed<u64> {
        if width as usize > self.bits_left() {
            return Err(CUT_SHORT);
        }
        let value = self.peek() & u64::MAX.unbounded_shr(64 - width);
        self.position += width as usize;
        Ok(value)
    }

    pub(crate) fn flag(&mut self) -> Parsed<bool> {
        Ok(self.bits(1)? == 1)
    }

    pub(crate) fn count(&mut self) -> Parsed<usize> {
        let zeros = self.peek().trailing_zeros();
        if zeros > 30 {
            return Err("it is cut short, or a count in it is too large");
        }
        let low = self.bits(2 * zeros + 1)? >> (zeros + 1);
        Ok((low + (1 << zeros) - 1) as usize)
    }

    pub(crate) fn number(&mut self) -> Parsed<u64> {
        match self.count()? as u32 {
            0 => Ok(0),
            width @ ..=64 => Ok(self.bits(width - 1)? | 1 << (width - 1)),
            _ => Err("a number in it has over 64 bits"),
        }
    }

    pub(crate) fn signed(&mut self) -> Parsed<i64> {
        let number = self.number()?;
        Ok((number >> 1) as i64 ^ -((number & 1) as i64))
    }

    /// Appends the next `len` bytes to `bytes`.
    pub(crate) fn bytes(&mut self, len: usize, bytes: &mut Vec<u8>) -> Parsed {
        if len > self.bits_left() / 8 {
            return Err(CUT_SHORT);
        }
        for start in (0..len).step_by(8) {
            let taken = (len - start).min(8);
            bytes.extend_from_slice(&self.bits(8 * taken as u32)?.to_le_bytes()[..taken]);
        }
        Ok(())
    }

    /// Fails unless only the zeros that fill the last byte are left.
    pub(crate) fn finish(&self) -> Parsed {
        if self.bits_left() < 8 && self.peek() == 0 {
            Ok(())
        } else {
            Err("it goes on past its end")
        }
    }
}
