//! The transport over UDP: renet's channels inside netcode's authentication and encryption.

mod client;
mod screen;
mod server;
mod ticket;

use std::time::{Duration, SystemTime};

use super::Channel;
pub use client::UdpClient;
pub use server::{UdpOptions, UdpServer};
pub use ticket::{Key, Ticket};

/// Tells this crate's packets from those of other programs that use netcode.
const PROTOCOL_ID: u64 = u64::from_le_bytes(*b"SheafNet");
/// The most bytes of a client's reliable message that go in one of renet's.
const PIECE: usize = 1000;

const CHANNELS: [Channel; 2] = [Channel::Reliable, Channel::Unreliable];

fn channel_id(channel: Channel) -> u8 {
    match channel {
        Channel::Unreliable => screen::UNRELIABLE,
        Channel::Reliable => screen::RELIABLE,
    }
}

fn since_epoch() -> Duration {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default()
}
