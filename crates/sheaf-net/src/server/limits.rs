//! What a client is allowed.

use std::time::Duration;

/// What the server allows each client. One that goes past a rate or a size loses its connection.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Limits {
    /// Packets for each step of elapsed time. The default is 4, and a right client sends 1. It may
    /// send 256 more at once, since a network can hold packets back.
    pub packets_per_step: u32,
    /// Bytes of messages in a second, where each counts as at least 64. The default is 65,536. A
    /// client may send 262,144 more at once.
    pub message_bytes_per_second: u32,
    /// Bytes of a client's messages that may wait in inboxes, counted alike. The default is 524,288.
    pub unread_bytes: usize,
    /// How long a client may take to present its protocol, or go without acknowledging a packet.
    /// The default is 10 seconds.
    pub timeout: Duration,
    /// How far back a [`Past`](crate::Past) reaches, whatever a client claims to have seen. The
    /// default is half a second.
    pub rewind: Duration,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            packets_per_step: 4,
            message_bytes_per_second: 64 << 10,
            unread_bytes: 512 << 10,
            timeout: Duration::from_secs(10),
            rewind: Duration::from_millis(500),
        }
    }
}
