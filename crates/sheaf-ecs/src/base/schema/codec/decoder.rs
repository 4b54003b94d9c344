//! Reads values from bytes that may be damaged.

use std::any::type_name;

use super::{Codec, MAX_DEPTH, MAX_DYNAMIC_DEPTH, Outcome, fixed, too_deep};
use crate::base::name::Short;
use crate::base::schema::{DataError, DataErrorKind};

/// How many parts a schema may make of each byte, and of each value that the caller asks for.
/// Parts can take no bytes, so without this a small schema could describe an endless value.
const PARTS_PER_BYTE: usize = 16;
/// The parts that are allowed besides, whatever the input's length.
const FREE_PARTS: usize = 4096;

/// A position in encoded bytes. After an error, the position is meaningless.
#[allow(missing_debug_implementations, reason = "no part of the API")]
pub struct Decoder<'a> {
    rest: &'a [u8],
    depth: u32,
    parts_left: usize,
}

impl<'a> Decoder<'a> {
    /// Starts at the first byte.
    #[inline]
    pub fn new(bytes: &'a [u8]) -> Self {
        let parts_left = bytes.len().saturating_mul(PARTS_PER_BYTE).saturating_add(FREE_PARTS);
        Self { rest: bytes, depth: 0, parts_left }
    }

    /// The bytes that have not been read.
    #[inline]
    pub fn rest(&self) -> &'a [u8] {
        self.rest
    }

    /// Fails if any bytes have not been read.
    pub fn finish(&self) -> Outcome {
        match self.rest.len() {
            0 => Ok(()),
            extra => Err(DataError::corrupt(format_args!("{extra} bytes follow the last value"))),
        }
    }

    /// The next `len` bytes.
    #[inline]
    pub fn raw(&mut self, len: usize) -> Outcome<&'a [u8]> {
        self.rest.split_off(..len).ok_or_else(cut_short)
    }

    /// Reads what [`Encoder::count`](super::Encoder::count) wrote.
    #[inline]
    pub fn count(&mut self) -> Outcome<usize> {
        match self.raw(1)?[0] {
            first @ ..0x80 => Ok(first.into()),
            first => self.long_count(first),
        }
    }

    fn long_count(&mut self, first: u8) -> Outcome<usize> {
        let mut count = u128::from(first & 0x7f);
        for shift in (7..64).step_by(7) {
            let byte = self.raw(1)?[0];
            count |= u128::from(byte & 0x7f) << shift;
            match (byte, usize::try_from(count)) {
                (0x80.., _) => {}
                (1.., Ok(count)) => return Ok(count),
                _ => break,
            }
        }
        Err(DataError::corrupt("a count is malformed"))
    }

    /// Reads a count of things that take at least a byte each.
    #[inline]
    pub fn length(&mut self) -> Outcome<usize> {
        let length = self.count()?;
        if length > self.rest.len() { Err(cut_short()) } else { Ok(length) }
    }

    /// Appends `count` values; in bulk if their size is fixed.
    ///
    /// Values may take no bytes, so the caller must have bounded `count`.
    #[inline]
    pub fn slice<T: Codec>(&mut self, count: usize, values: &mut Vec<T>) -> Outcome {
        // Conditions on `T` are `const` here and below, so that the other branch is never compiled.
        if const { fixed::has_bytes(T::SIZE) } {
            return self.bulk(count, values);
        }
        values.reserve(cautious::<T>(count));
        for _ in 0..count {
            values.push(T::decode(self)?);
        }
        Ok(())
    }

    #[inline]
    fn bulk<T: Codec>(&mut self, count: usize, values: &mut Vec<T>) -> Outcome {
        let size = T::SIZE.unwrap_or(1);
        let bytes = self.raw(count.saturating_mul(size))?;
        if !bytes.chunks_exact(size).all(T::valid) {
            return Err(invalid(type_name::<T>()));
        }
        values.extend(bytes.chunks_exact(size).map(T::take));
        Ok(())
    }

    /// Reads a struct, a tuple or an array: in one piece if its size is fixed, else by `parts`.
    #[inline]
    pub fn composite<T: Codec>(
        &mut self,
        parts: impl FnOnce(&mut Self) -> Outcome<T>,
    ) -> Outcome<T> {
        if const { T::SIZE.is_some() } { self.fixed() } else { self.nested(parts) }
    }

    /// Runs `read` one level deeper, so that input cannot exhaust the stack.
    #[inline]
    pub fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Outcome<T>) -> Outcome<T> {
        self.nested_up_to(MAX_DEPTH, read)
    }

    /// The error for bytes that are no `T`, such as a variant that it does not have.
    pub fn invalid<T>(&self) -> Outcome<T> {
        Err(invalid(type_name::<T>()))
    }

    #[inline]
    pub(super) fn fixed<T: Codec>(&mut self) -> Outcome<T> {
        let bytes = self.raw(T::SIZE.expect("types of no fixed size have their own `decode`"))?;
        if T::valid(bytes) { Ok(T::take(bytes)) } else { self.invalid() }
    }

    pub(in crate::base::schema) fn list<T: Codec>(&mut self) -> Outcome<Vec<T>> {
        let length = self.length()?;
        let mut items = Vec::new();
        self.nested(|input| {
            if const { fixed::has_bytes(T::SIZE) } {
                return input.bulk(length, &mut items);
            }
            items.reserve_exact(cautious::<T>(length));
            for _ in 0..length {
                items.push(input.element(T::decode)?);
            }
            Ok(())
        })?;
        Ok(items)
    }

    /// Calls `read` for each entry of a set or a map.
    pub(in crate::base::schema) fn each(
        &mut self,
        mut read: impl FnMut(&mut Self) -> Outcome,
    ) -> Outcome {
        let length = self.length()?;
        self.nested(|input| (0..length).try_for_each(|_| input.element(&mut read)))
    }

    /// Reads one element of a list, a set or a map, which takes at least a byte.
    #[inline]
    pub(super) fn element<T>(&mut self, read: impl FnOnce(&mut Self) -> Outcome<T>) -> Outcome<T> {
        let before = self.rest.len();
        let element = read(self)?;
        if self.rest.len() == before && self.raw(1)? != [0] {
            return Err(DataError::corrupt("an empty element is not a zero byte"));
        }
        Ok(element)
    }

    /// Notes that the caller, rather than the input, asks for another value.
    pub(super) fn begin_value(&mut self) {
        self.parts_left = self.parts_left.saturating_add(PARTS_PER_BYTE);
    }

    pub(super) fn parts_left(&self) -> usize {
        self.parts_left
    }

    /// Runs `read` for one part that a schema describes.
    pub(super) fn part<T>(&mut self, read: impl FnOnce(&mut Self) -> Outcome<T>) -> Outcome<T> {
        self.parts_left = self.parts_left.checked_sub(1).ok_or_else(|| {
            let problem = format!("the data expands to over {PARTS_PER_BYTE} values per byte");
            DataError::new(DataErrorKind::LimitExceeded, problem)
                .with_help("skip fields that hold many values of no size")
        })?;
        self.nested_up_to(MAX_DYNAMIC_DEPTH, read)
    }

    /// Runs `read` for a typed value inside a [`part`](Self::part), which has counted its level.
    pub(super) fn same_level<T>(&mut self, read: fn(&mut Self) -> Outcome<T>) -> Outcome<T> {
        self.depth -= 1;
        let value = read(self);
        self.depth += 1;
        value
    }

    #[inline]
    fn nested_up_to<T>(
        &mut self,
        limit: u32,
        read: impl FnOnce(&mut Self) -> Outcome<T>,
    ) -> Outcome<T> {
        if self.depth >= limit {
            return Err(too_deep());
        }
        self.depth += 1;
        let value = read(self);
        self.depth -= 1;
        value
    }
}

/// How many of `count` values to make room for before they have proved to be there.
fn cautious<T>(count: usize) -> usize {
    count.min(16 * 1024 / size_of::<T>().max(1))
}

#[cold]
fn cut_short() -> DataError {
    DataError::corrupt("the data ends in the middle of a value")
}

#[cold]
fn invalid(path: &str) -> DataError {
    DataError::corrupt(format_args!("the bytes are not a valid `{}`", Short(path)))
}
