//! Lays the fields of a fixed-size value side by side. The sizes are constants, so once inlined
//! this is plain loads and stores.

/// The size of a record with fields of these sizes.
pub const fn sum(mut sizes: &[Option<usize>]) -> Option<usize> {
    let mut total = 0;
    while let [size, rest @ ..] = sizes {
        let Some(size) = size else { return None };
        total += *size;
        sizes = rest;
    }
    Some(total)
}

/// Whether values of this size can be handled in bulk.
pub(super) const fn has_bytes(size: Option<usize>) -> bool {
    matches!(size, Some(1..))
}

/// Splits the bytes of the next field off `bytes`.
#[inline(always)]
pub fn next<'a>(bytes: &mut &'a [u8], size: Option<usize>) -> &'a [u8] {
    let (field, rest) = bytes.split_at(size.unwrap_or(0));
    *bytes = rest;
    field
}

/// Splits the room for the next field off `bytes`.
#[inline(always)]
pub fn next_mut<'a>(bytes: &mut &'a mut [u8], size: Option<usize>) -> &'a mut [u8] {
    let (field, rest) = std::mem::take(bytes).split_at_mut(size.unwrap_or(0));
    *bytes = rest;
    field
}
