//! A client's socket.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, UdpSocket};
use std::time::Duration;
use std::{fmt, io};

use renet::RenetClient;
use renet_netcode::{ClientAuthentication, NetcodeClientTransport, NetcodeDisconnectReason};

use super::{CHANNELS, PIECE, Ticket, channel_id, screen, since_epoch};
use crate::transport::{Channel, Event, Transport};
use crate::{ClientId, Reason, Result};

/// A client's end of a connection over UDP. Dropping it tells the server.
pub struct UdpClient {
    netcode: Box<NetcodeClientTransport>,
    renet: RenetClient,
    id: ClientId,
    has_connected: bool,
    has_ended: bool,
}

impl UdpClient {
    /// Starts to connect to the server that the ticket names. If that is on the loopback interface,
    /// so is this socket.
    pub fn connect(ticket: &Ticket) -> Result<Self> {
        let local: IpAddr = match ticket.0.server_addresses[0].map(|server| server.ip()) {
            Some(IpAddr::V4(server)) if server.is_loopback() => Ipv4Addr::LOCALHOST.into(),
            Some(IpAddr::V6(server)) if server.is_loopback() => Ipv6Addr::LOCALHOST.into(),
            Some(IpAddr::V6(_)) => Ipv6Addr::UNSPECIFIED.into(),
            _ => Ipv4Addr::UNSPECIFIED.into(),
        };
        let socket = UdpSocket::bind((local, 0))?;
        let authentication = ClientAuthentication::Secure { connect_token: *ticket.0.clone() };
        let netcode = NetcodeClientTransport::new(since_epoch(), authentication, socket);
        Ok(Self {
            netcode: Box::new(netcode.map_err(io::Error::other)?),
            renet: RenetClient::new(screen::config()),
            id: ticket.client(),
            has_connected: false,
            has_ended: false,
        })
    }

    fn reason(&self) -> Option<Reason> {
        use NetcodeDisconnectReason::*;
        let words = match (self.netcode.disconnect_reason(), self.renet.disconnect_reason()) {
            (None, None) => return None,
            (Some(DisconnectedByServer), _) => return Some(Reason::Closed),
            (Some(ConnectionTimedOut), _) => return Some(Reason::TimedOut),
            (Some(ConnectionDenied), _) => "the server is full".to_owned(),
            (None | Some(DisconnectedByClient), Some(reason)) => reason.to_string(),
            (Some(_), _) => "the server did not answer\nhelp: check that it runs, and that the \
                             ticket is its own, unused and under five minutes old"
                .to_owned(),
        };
        Some(Reason::Transport(words))
    }
}

impl Transport for UdpClient {
    fn poll(&mut self, elapsed: Duration, events: &mut Vec<Event>) -> io::Result<()> {
        if self.has_ended {
            return Ok(());
        }
        self.renet.update(elapsed);
        // A socket's error counts as a lost packet, and any other shows in the reason.
        _ = self.netcode.update(elapsed, &mut self.renet);
        if self.renet.is_connected() && !std::mem::replace(&mut self.has_connected, true) {
            events.push(Event::Connected(self.id));
        }
        for channel in CHANNELS.into_iter().filter(|_| self.has_connected) {
            while let Some(bytes) = self.renet.receive_message(channel_id(channel)) {
                events.push(Event::Received(self.id, channel, bytes.into()));
            }
        }
        if let Some(reason) = self.reason() {
            self.close(self.id);
            events.push(Event::Disconnected(self.id, reason));
        }
        Ok(())
    }

    fn send(&mut self, _: ClientId, channel: Channel, bytes: &[u8]) {
        if channel == Channel::Unreliable {
            return self.renet.send_message(screen::UNRELIABLE, bytes.to_vec());
        }
        let last = bytes.len().saturating_sub(1) / PIECE;
        for number in 0..=last {
            let piece = &bytes[number * PIECE..bytes.len().min((number + 1) * PIECE)];
            self.renet.send_message(screen::RELIABLE, screen::wrap(piece, number == last));
        }
    }

    fn flush(&mut self) {
        if self.has_connected && !self.has_ended {
            // What cannot be sent counts as lost.
            _ = self.netcode.send_packets(&mut self.renet);
        }
    }

    fn close(&mut self, _: ClientId) {
        self.has_ended = true;
        self.netcode.disconnect();
    }
}

impl Drop for UdpClient {
    fn drop(&mut self) {
        self.close(self.id);
    }
}

impl fmt::Debug for UdpClient {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("UdpClient").field("id", &self.id).finish_non_exhaustive()
    }
}
