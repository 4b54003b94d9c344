//! Writes values as bytes.

use std::ops::Range;

use super::{Codec, MAX_DEPTH, Outcome, fixed, too_deep};
use crate::base::memory::append_each;
use crate::base::schema::{DataError, DataErrorKind};
use crate::base::sort;

/// A single value of up to this size is put together in registers.
const SMALL: usize = 64;

/// A buffer that values are written to. After an error, its latest bytes are meaningless.
#[derive(Default)]
#[allow(missing_debug_implementations, reason = "no part of the API")]
pub struct Encoder {
    pub(in crate::base::schema) bytes: Vec<u8>,
    hashing: bool,
    depth: u32,
}

/// The bytes that `write` gives.
pub fn encoded(write: impl FnOnce(&mut Encoder) -> Outcome) -> Outcome<Vec<u8>> {
    let mut out = Encoder::new();
    write(&mut out).map(|()| out.bytes)
}

impl Encoder {
    /// Writes bytes that keep every bit of the values.
    pub fn new() -> Self {
        Self::default()
    }

    /// Writes bytes for a checksum, in which all NaNs are the same.
    pub fn hashing() -> Self {
        Self { hashing: true, ..Self::default() }
    }

    pub(crate) fn is_hashing(&self) -> bool {
        self.hashing
    }

    /// What has been written.
    #[inline]
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// Forgets what has been written, and keeps the memory.
    #[inline]
    pub fn clear(&mut self) {
        self.bytes.clear();
    }

    /// Appends `bytes` as they are.
    #[inline]
    pub fn raw(&mut self, bytes: &[u8]) {
        self.bytes.extend_from_slice(bytes);
    }

    /// Writes a length or a variant's position.
    #[inline]
    pub fn count(&mut self, mut count: usize) {
        while count >= 0x80 {
            self.bytes.push(count as u8 | 0x80);
            count >>= 7;
        }
        self.bytes.push(count as u8);
    }

    /// Writes the values one after another, without their number; in bulk if their size is fixed.
    #[inline]
    pub fn slice<T: Codec>(&mut self, values: &[T]) -> Outcome {
        // Conditions on `T` are `const` here and below, so that the other branch is never compiled.
        if const { !fixed::has_bytes(T::SIZE) } {
            for value in values {
                value.encode(self)?;
            }
        } else if self.hashing {
            // Two calls, so that neither loop tests the mode.
            self.bulk(values, true);
        } else {
            self.bulk(values, false);
        }
        Ok(())
    }

    #[inline]
    pub(super) fn fixed<T: Codec>(&mut self, value: &T) -> Outcome {
        let size = T::SIZE.expect("types of no fixed size have their own `encode`");
        if const { matches!(T::SIZE, Some(..=SMALL)) } {
            let mut bytes = [0; SMALL];
            value.put(&mut bytes[..size], self.hashing);
            self.raw(&bytes[..size]);
        } else {
            self.bulk(std::slice::from_ref(value), self.hashing);
        }
        Ok(())
    }

    #[inline(always)]
    fn bulk<T: Codec>(&mut self, values: &[T], hashing: bool) {
        let size = T::SIZE.unwrap_or(1);
        append_each(&mut self.bytes, values, size, |value, bytes| value.put(bytes, hashing));
    }

    /// Writes a struct, a tuple or an array: in one piece if its size is fixed, else by `parts`.
    #[inline]
    pub fn composite<T: Codec>(
        &mut self,
        value: &T,
        parts: impl FnOnce(&mut Self) -> Outcome,
    ) -> Outcome {
        if const { T::SIZE.is_some() } { self.fixed(value) } else { self.nested(parts) }
    }

    /// Runs `write` one level deeper, so that nothing is written that could not be read.
    #[inline]
    pub fn nested(&mut self, write: impl FnOnce(&mut Self) -> Outcome) -> Outcome {
        self.nested_up_to(MAX_DEPTH, write)
    }

    #[inline]
    pub(super) fn nested_up_to(
        &mut self,
        limit: u32,
        write: impl FnOnce(&mut Self) -> Outcome,
    ) -> Outcome {
        if self.depth >= limit {
            return Err(too_deep());
        }
        self.depth += 1;
        let written = write(self);
        self.depth -= 1;
        written
    }

    /// Writes a list that lies in two pieces.
    pub(in crate::base::schema) fn list<T: Codec>(&mut self, front: &[T], back: &[T]) -> Outcome {
        self.count(front.len() + back.len());
        self.nested(|out| {
            for piece in [front, back] {
                if const { fixed::has_bytes(T::SIZE) } {
                    out.slice(piece)?;
                } else {
                    for item in piece {
                        out.element(|out| item.encode(out))?;
                    }
                }
            }
            Ok(())
        })
    }

    pub(in crate::base::schema) fn set<'a, K: Codec>(
        &mut self,
        keys: impl ExactSizeIterator<Item = &'a K>,
    ) -> Outcome {
        self.map(keys.map(|key| (key, &())))
    }

    pub(in crate::base::schema) fn map<'a, K: Codec, V: Codec>(
        &mut self,
        entries: impl ExactSizeIterator<Item = (&'a K, &'a V)>,
    ) -> Outcome {
        self.nested(|out| {
            out.sorted(entries, |out, (key, value)| {
                key.encode(out)?;
                let key_end = out.bytes.len();
                value.encode(out).map(|()| key_end)
            })
        })
    }

    /// Writes one element of a list, a set or a map, which takes at least a byte.
    #[inline]
    pub(super) fn element<T>(&mut self, write: impl FnOnce(&mut Self) -> Outcome<T>) -> Outcome<T> {
        let start = self.bytes.len();
        let written = write(self)?;
        if self.bytes.len() == start {
            self.bytes.push(0);
        }
        Ok(written)
    }

    /// Writes entries in the order of their bytes. `write` returns where the entry's key ended.
    pub(super) fn sorted<E>(
        &mut self,
        entries: impl ExactSizeIterator<Item = E>,
        mut write: impl FnMut(&mut Self, E) -> Outcome<usize>,
    ) -> Outcome {
        self.count(entries.len());
        let mut spans = Vec::new();
        for entry in entries {
            let start = self.bytes.len();
            let key_end = self.element(|out| write(out, entry))?;
            spans.push((start..self.bytes.len(), key_end));
        }
        self.sort(spans)
    }

    fn sort(&mut self, spans: Vec<(Range<usize>, usize)>) -> Outcome {
        let Some(start) = spans.first().map(|(entry, _)| entry.start) else { return Ok(()) };
        let bytes = &self.bytes;
        let entry = |at: usize| &bytes[spans[at].0.clone()];
        let key = |at: usize| &bytes[spans[at].0.start..spans[at].1];
        let order = sort::positions(spans.len(), &|a, b| entry(a).cmp(entry(b)));
        if !self.hashing && order.windows(2).any(|pair| key(pair[0]) == key(pair[1])) {
            return Err(DataError::new(DataErrorKind::Duplicate, "a set or a map has a key twice")
                .with_help("keys must differ in a field that is not skipped"));
        }
        let end = self.bytes.len();
        for at in order {
            self.bytes.extend_from_within(spans[at].0.clone());
        }
        self.bytes.drain(start..end);
        Ok(())
    }
}
