//! A client's socket.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, UdpSocket};
use std::time::Duration;
use std::{fmt, io};

use renet::RenetClient;
use renetcode::{ClientAuthentication, DisconnectReason, NETCODE_MAX_PACKET_BYTES, NetcodeClient};

use super::pieces::{self, Pieces};
use super::{CHANNELS, Ticket, channel_id, not_ours, screen, since_epoch, transmit};
use crate::transport::{Channel, Transport, TransportEvent};
use crate::wire::MAX_SERVER_MESSAGE;
use crate::{ClientId, Reason, Result};

/// One poll reads this many datagrams.
const DATAGRAMS_PER_POLL: usize = 4096;
/// The most bytes that a server sends reliably at once: a message with its header.
const MAX_NOTICE: usize = MAX_SERVER_MESSAGE + 64;

/// A client's end of a connection over UDP. Dropping it tells the server.
pub struct UdpClient {
    socket: UdpSocket,
    netcode: Box<NetcodeClient>,
    renet: RenetClient,
    pieces: Pieces,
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
        socket.set_nonblocking(true)?;
        let authentication = ClientAuthentication::Secure { connect_token: *ticket.0.clone() };
        let netcode = NetcodeClient::new(since_epoch(), authentication);
        Ok(Self {
            socket,
            netcode: Box::new(netcode.map_err(io::Error::other)?),
            renet: RenetClient::new(screen::config()),
            pieces: Pieces::default(),
            id: ticket.client(),
            has_connected: false,
            has_ended: false,
        })
    }

    fn read(
        &mut self,
        datagram: &mut [u8],
        events: &mut Vec<TransportEvent>,
    ) -> Result<(), Reason> {
        let payload = self.netcode.process_packet(datagram);
        if self.netcode.is_connected() && !std::mem::replace(&mut self.has_connected, true) {
            self.renet.set_connected();
            events.push(TransportEvent::Connected(self.id));
        }
        let Some(packet) = payload else { return Ok(()) };
        screen::cost(packet).ok_or_else(not_ours)?;
        self.renet.process_packet(packet);
        for channel in CHANNELS {
            while let Some(bytes) = self.renet.receive_message(channel_id(channel)) {
                let whole = self.pieces.join(channel, &bytes, MAX_NOTICE);
                let whole = whole.map_err(|_| not_ours())?;
                events.extend(whole.map(|bytes| TransportEvent::Received(self.id, channel, bytes)));
            }
        }
        Ok(())
    }

    fn read_all(&mut self, events: &mut Vec<TransportEvent>) -> Result<(), Reason> {
        let mut buffer = [0; NETCODE_MAX_PACKET_BYTES];
        for _ in 0..DATAGRAMS_PER_POLL {
            match self.socket.recv_from(&mut buffer) {
                Ok((len, from))
                    if from == self.netcode.server_addr()
                        && screen::is_datagram(&buffer[..len]) =>
                {
                    self.read(&mut buffer[..len], events)?;
                }
                Err(error) if error.kind() == io::ErrorKind::WouldBlock => break,
                // A socket's error counts as a lost packet.
                Ok(_) | Err(_) => {}
            }
        }
        Ok(())
    }

    fn reason(&self) -> Option<Reason> {
        use DisconnectReason::*;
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
    fn poll(&mut self, elapsed: Duration, events: &mut Vec<TransportEvent>) -> io::Result<()> {
        if self.has_ended {
            return Ok(());
        }
        self.renet.update(elapsed);
        let fault = self.read_all(events).err();
        if let Some((datagram, to)) = self.netcode.update(elapsed) {
            transmit(&self.socket, datagram, to);
        }
        if let Some(reason) = fault.or_else(|| self.reason()) {
            self.close(self.id);
            events.push(TransportEvent::Disconnected(self.id, reason));
        }
        Ok(())
    }

    fn send(&mut self, _: ClientId, channel: Channel, bytes: &[u8]) {
        pieces::cut(channel, bytes, |message| {
            self.renet.send_message(channel_id(channel), message)
        });
    }

    fn flush(&mut self) {
        if self.has_connected && !self.has_ended {
            for packet in self.renet.get_packets_to_send() {
                if let Ok((to, datagram)) = self.netcode.generate_payload_packet(&packet) {
                    transmit(&self.socket, datagram, to);
                }
            }
        }
    }

    fn close(&mut self, _: ClientId) {
        self.has_ended = true;
        if !self.netcode.is_disconnected()
            && let Ok((to, datagram)) = self.netcode.disconnect()
        {
            transmit(&self.socket, datagram, to);
        }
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
