//! The channels, and the checks that a datagram passes before netcode and renet read it.
//!
//! Those libraries index and subtract with some of a packet's numbers unchecked, and count an empty
//! message as no memory. No right peer sends such a packet.

use std::time::Duration;

use renet::{ChannelConfig, ConnectionConfig, SendType};

pub(super) const UNRELIABLE: u8 = 0;
pub(super) const RELIABLE: u8 = 1;

/// What a datagram counts for against its sender's rate, where each message in it counts 1.
const DATAGRAM_COST: u32 = 8;

pub(super) fn config() -> ConnectionConfig {
    let channels = |reliable_bytes| {
        let reliable = SendType::ReliableOrdered { resend_time: Duration::from_millis(200) };
        let channel = |channel_id, max_memory_usage_bytes, send_type| ChannelConfig {
            channel_id,
            max_memory_usage_bytes,
            send_type,
        };
        vec![
            channel(UNRELIABLE, 1 << 20, SendType::Unreliable),
            channel(RELIABLE, reliable_bytes, reliable),
        ]
    };
    ConnectionConfig {
        available_bytes_per_tick: 60_000,
        server_channels_config: channels(8 << 20),
        client_channels_config: channels(384 << 10),
    }
}

/// Whether netcode can safely be given a datagram from anyone.
pub(super) fn is_datagram(bytes: &[u8]) -> bool {
    const SIGNATURE: usize = 16;
    // The sequence number's length is in the first byte. No connection lasts for 2^56 packets.
    let sequence_len = usize::from(bytes.first().map_or(u8::MAX, |prefix| prefix >> 4));
    sequence_len < 8 && bytes.len() > sequence_len + SIGNATURE
}

/// What a decrypted packet counts for against its sender's rate, if renet can safely be given it.
pub(super) fn cost(mut packet: &[u8]) -> Option<u32> {
    const RELIABLE_MESSAGES: u8 = 0;
    const UNRELIABLE_MESSAGES: u8 = 1;
    const ACKNOWLEDGEMENT: u8 = 4;
    /// Messages wait in a tree until the earlier ones have come, so each must count for some memory.
    const SHORTEST_RELIABLE: u64 = 8;

    let packet = &mut packet;
    let is_reliable = match *packet.split_off_first()? {
        RELIABLE_MESSAGES => true,
        UNRELIABLE_MESSAGES => false,
        ACKNOWLEDGEMENT => return Some(DATAGRAM_COST),
        // The others are slices of large messages, and each end cuts up its own.
        _ => return None,
    };
    let _sequence = varint(packet)?;
    let [_channel, high, low] = *packet.split_off(..3)? else { return None };
    let count = u16::from_be_bytes([high, low]);
    for _ in 0..count {
        if is_reliable {
            let _message_id = varint(packet)?;
        }
        let len = varint(packet).filter(|len| !is_reliable || *len >= SHORTEST_RELIABLE)?;
        packet.split_off(..usize::try_from(len).ok()?)?;
    }
    Some(DATAGRAM_COST + u32::from(count))
}

/// Reads an integer as QUIC writes it.
fn varint(bytes: &mut &[u8]) -> Option<u64> {
    let first = *bytes.split_off_first()?;
    let rest = bytes.split_off(..(1 << (first >> 6)) - 1)?;
    Some(rest.iter().fold(u64::from(first & 0x3f), |number, byte| number << 8 | u64::from(*byte)))
}

/// Wraps a piece of a reliable message: a byte that says whether it is the last, and how
/// many zeros pad it to the shortest length.
pub(super) fn wrap(piece: &[u8], is_last: bool) -> Vec<u8> {
    let padding = 7usize.saturating_sub(piece.len());
    [&[(padding as u8) << 1 | u8::from(is_last)], piece, &[0; 7][..padding]].concat()
}

/// The reverse of [`wrap`].
pub(super) fn unwrap(message: &[u8]) -> Option<(&[u8], bool)> {
    let (first, rest) = message.split_first()?;
    Some((rest.get(..rest.len().checked_sub(usize::from(first >> 1))?)?, first & 1 == 1))
}
