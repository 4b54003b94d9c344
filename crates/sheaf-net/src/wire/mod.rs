//! The bytes that travel, which `docs/formats.md` specifies, and their limits.

pub(crate) mod bits;
pub(crate) mod packets;
mod patch;
pub(crate) mod row;

/// The most bytes in an unreliable packet. With the transport's headers it fits in 1,280.
pub(crate) const MAX_PACKET: usize = 1150;
/// The most bytes in a client's encoded message.
pub(crate) const MAX_MESSAGE: usize = 64 << 10;
/// The most bytes in a server's encoded message.
pub(crate) const MAX_SERVER_MESSAGE: usize = 1 << 20;
/// The most bytes that a client may send on the reliable channel at once.
pub(crate) const MAX_RELIABLE: usize = MAX_MESSAGE + 16;
/// The most bytes in an encoded input.
pub(crate) const MAX_INPUT: usize = 256;
/// The most steps whose inputs one packet has.
pub(crate) const MAX_INPUTS: usize = 16;
/// The most bytes in the values of one entity or resource.
pub(crate) const MAX_ROW: usize = 16 << 20;
/// The most entities and resources that one client can see.
pub(crate) const MAX_SLOTS: usize = 1 << 20;
/// For how many ticks the server takes a packet's acknowledgement.
pub(crate) const ACK_WINDOW: u64 = 128;
/// How many ticks a client runs ahead of the newest that it has received, at most.
pub(crate) const MAX_LEAD: u64 = 64;

/// The result of reading bytes that may be wrong. The error says what is wrong with them.
pub(crate) type Parsed<T = ()> = Result<T, &'static str>;

/// The number nearest to `near` whose low 16 bits are `low`.
pub(crate) fn widen(low: u16, near: u64) -> Option<u64> {
    near.checked_add_signed((low.wrapping_sub(near as u16) as i16).into())
}
