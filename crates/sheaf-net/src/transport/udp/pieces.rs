//! Cutting reliable bytes into messages that renet need not slice, and joining them again.

use super::{not_ours, screen};
use crate::Reason;
use crate::transport::Channel;

/// The most bytes in a piece.
const LONGEST: usize = 1000;

/// Passes `send` the messages that carry `bytes` over the channel.
pub(super) fn cut(channel: Channel, bytes: &[u8], mut send: impl FnMut(Vec<u8>)) {
    if channel == Channel::Unreliable {
        return send(bytes.to_vec());
    }
    let last = bytes.len().saturating_sub(1) / LONGEST;
    for number in 0..=last {
        let piece = &bytes[number * LONGEST..bytes.len().min((number + 1) * LONGEST)];
        send(screen::wrap(piece, number == last));
    }
}

/// The pieces so far of what one peer is sending reliably.
#[derive(Default)]
pub(super) struct Pieces(Vec<u8>);

impl Pieces {
    /// Takes in a message, and returns the bytes that it completes. Those may be at most `limit`.
    pub(super) fn join(
        &mut self,
        channel: Channel,
        message: &[u8],
        limit: usize,
    ) -> Result<Option<Vec<u8>>, Reason> {
        if channel == Channel::Unreliable {
            return Ok(Some(message.to_vec()));
        }
        let (piece, is_last) = screen::unwrap(message).ok_or_else(not_ours)?;
        self.0.extend_from_slice(piece);
        if self.0.len() > limit {
            let bytes = std::mem::take(&mut self.0).len() as u64;
            return Err(Reason::TooLarge { bytes, limit: limit as u64 });
        }
        Ok(is_last.then(|| std::mem::take(&mut self.0)))
    }
}
