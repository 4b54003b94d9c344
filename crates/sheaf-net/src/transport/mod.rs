//! How bytes get from one end to the other: over UDP, in memory, or by a way of the game's own.

mod allowance;
mod memory;
#[cfg(feature = "udp")]
mod udp;

use std::io;
use std::time::Duration;

use crate::{ClientId, Reason};
pub(crate) use allowance::Allowance;
pub use memory::{MemoryNetwork, MemoryTransport, NetworkConditions};
#[cfg(feature = "udp")]
pub use udp::{Secret, Ticket, UdpClient, UdpOptions, UdpServer};

/// One end of a network. Each connection is named by its client's id, at both ends.
///
/// A transport vouches for that id, and bounds the memory and the work that a peer can cause in it.
pub trait Transport: Send {
    /// Lets `elapsed` pass, and appends what has happened since the last call. It never blocks.
    fn poll(&mut self, elapsed: Duration, events: &mut Vec<TransportEvent>) -> io::Result<()>;

    /// Queues bytes for the other end of a connection. If that has ended, they are dropped.
    fn send(&mut self, client: ClientId, channel: Channel, bytes: &[u8]);

    /// Sends what is queued.
    fn flush(&mut self);

    /// Ends a connection. No further event is reported for it.
    fn close(&mut self, client: ClientId);
}

/// What becomes of the bytes of one call of [`Transport::send`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Channel {
    /// They are at most 1,150, and arrive whole. They may be lost, repeated or overtaken.
    Unreliable,
    /// They arrive whole, once and in order, for as long as the connection lasts.
    Reliable,
}

/// What a transport reports.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum TransportEvent {
    /// A connection has begun.
    Connected(ClientId),
    /// Bytes have arrived.
    Received(ClientId, Channel, Vec<u8>),
    /// The peer has broken the transport's rules. The connection stays until it is closed, so that
    /// the peer can be told.
    Misbehaved(ClientId, Reason),
    /// A connection has ended, or could not be made.
    Disconnected(ClientId, Reason),
}
