//! The transport over UDP: renet's channels inside netcode's authentication and encryption.

mod client;
mod pieces;
mod screen;
mod server;
mod ticket;

use std::net::{SocketAddr, UdpSocket};
use std::time::{Duration, SystemTime};

use super::Channel;
use crate::Reason;
pub use client::UdpClient;
pub use server::{UdpOptions, UdpServer};
pub use ticket::{Secret, Ticket};

/// Tells this crate's packets from those of other programs that use netcode.
const PROTOCOL_ID: u64 = u64::from_le_bytes(*b"SheafNet");

const CHANNELS: [Channel; 2] = [Channel::Reliable, Channel::Unreliable];

fn channel_id(channel: Channel) -> u8 {
    match channel {
        Channel::Unreliable => screen::UNRELIABLE,
        Channel::Reliable => screen::RELIABLE,
    }
}

/// Why a peer must go whose packet this transport would not have sent.
fn not_ours() -> Reason {
    Reason::malformed("it is not what this transport sends")
}

fn transmit(socket: &UdpSocket, datagram: &[u8], to: SocketAddr) {
    // What cannot be sent counts as lost.
    _ = socket.send_to(datagram, to);
}

fn since_epoch() -> Duration {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default()
}
