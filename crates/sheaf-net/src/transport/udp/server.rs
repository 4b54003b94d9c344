//! The server's socket.
//!
//! Both ends drive netcode themselves. The loop of the crate renet_netcode reads for as long as
//! datagrams come, and gives renet whatever a peer has sent.

use std::collections::BTreeMap;
use std::net::{Ipv4Addr, SocketAddr, UdpSocket};
use std::time::{Duration, Instant};
use std::{fmt, io};

use renet::RenetServer;
use renetcode::{NETCODE_MAX_PACKET_BYTES, NetcodeServer, ServerResult};
use renetcode::{ServerAuthentication, ServerConfig};

use super::pieces::{self, Pieces};
use super::{CHANNELS, PROTOCOL_ID, Secret, channel_id, not_ours, screen, since_epoch, transmit};
use crate::transport::{Allowance, Channel, Transport, TransportEvent};
use crate::wire::MAX_RELIABLE;
use crate::{ClientId, Error, Reason, Result};

/// Netcode's own limit.
const MAX_CLIENTS: usize = 1024;
/// One poll reads this many datagrams, and so many more for each client.
const DATAGRAMS_PER_POLL: [usize; 2] = [256, 32];
/// What a client's datagrams may count for in a second, and at once. See `screen::cost`.
const RATE: f64 = 16_384.0;

/// Where a [`UdpServer`] listens, and whom it lets in.
#[derive(Clone, Debug)]
pub struct UdpOptions {
    /// The default is a free port of 127.0.0.1, which only this machine can reach.
    pub listen: SocketAddr,
    /// The address that tickets name, if clients reach the server by another than it listens on.
    pub public: Option<SocketAddr>,
    /// The default is 64, and the most is 1,024.
    pub max_clients: usize,
    /// The default is random, so that only this server can make tickets.
    pub secret: Secret,
}

impl Default for UdpOptions {
    fn default() -> Self {
        let listen = (Ipv4Addr::LOCALHOST, 0).into();
        Self { listen, public: None, max_clients: 64, secret: Secret::random() }
    }
}

/// The server's end of connections over UDP. Only the holder of a [`Ticket`](super::Ticket) can connect, and every
/// packet is encrypted. Dropping it tells the clients.
pub struct UdpServer {
    socket: UdpSocket,
    netcode: Box<NetcodeServer>,
    /// Netcode goes by the real time, as tickets do. The game's may be scaled, clamped or fixed.
    polled_at: Instant,
    renet: RenetServer,
    peers: BTreeMap<u64, Peer>,
    secret: Secret,
    public: SocketAddr,
}

struct Peer {
    allowance: Allowance,
    pieces: Pieces,
    /// It has broken a rule, and nothing more is taken from it.
    is_muted: bool,
}

impl UdpServer {
    /// Opens the socket.
    pub fn bind(options: UdpOptions) -> Result<Self> {
        let UdpOptions { listen, public, max_clients, secret } = options;
        if max_clients > MAX_CLIENTS {
            let problem = format!("a server cannot have {max_clients} clients");
            return Err(Error::misuse(problem, format!("allow at most {MAX_CLIENTS}")));
        } else if public.unwrap_or(listen).ip().is_unspecified() {
            let problem = format!("a ticket cannot name {listen} as the server's address");
            return Err(Error::misuse(problem, "give the public address too, or listen on that"));
        }
        let socket = UdpSocket::bind(listen)?;
        socket.set_nonblocking(true)?;
        let public = public.unwrap_or(socket.local_addr()?);
        let netcode = Box::new(NetcodeServer::new(ServerConfig {
            current_time: since_epoch(),
            max_clients,
            protocol_id: PROTOCOL_ID,
            public_addresses: vec![public],
            authentication: ServerAuthentication::Secure { private_key: secret.0 },
        }));
        let renet = RenetServer::new(screen::config());
        let polled_at = Instant::now();
        Ok(Self { socket, netcode, polled_at, renet, peers: BTreeMap::new(), secret, public })
    }

    /// The address that clients reach it by.
    pub fn address(&self) -> SocketAddr {
        self.public
    }

    /// The secret, for making tickets once a [`Server`](crate::Server) has taken this transport.
    pub fn secret(&self) -> &Secret {
        &self.secret
    }

    fn read(&mut self, from: SocketAddr, datagram: &mut [u8], events: &mut Vec<TransportEvent>) {
        match self.netcode.process_packet(from, datagram) {
            ServerResult::None => {}
            ServerResult::PacketToSend { addr, payload } => transmit(&self.socket, payload, addr),
            ServerResult::ClientConnected { client_id, .. }
                if self.peers.contains_key(&client_id) =>
            {
                // Netcode can be led to admit one id twice, and its packets could then not be told apart.
                self.end(client_id, Reason::malformed("the client connected twice"), events);
                self.close(ClientId(client_id));
            }
            ServerResult::ClientConnected { client_id, addr, payload, .. } => {
                transmit(&self.socket, payload, addr);
                let peer = Peer {
                    allowance: Allowance::new(RATE),
                    pieces: Pieces::default(),
                    is_muted: false,
                };
                self.peers.insert(client_id, peer);
                self.renet.add_connection(client_id);
                events.push(TransportEvent::Connected(ClientId(client_id)));
            }
            ServerResult::ClientDisconnected { client_id, .. } => {
                self.end(client_id, Reason::Closed, events);
            }
            ServerResult::Payload { client_id, payload } => {
                let Some(peer) = self.peers.get_mut(&client_id).filter(|peer| !peer.is_muted)
                else {
                    return;
                };
                if let Err(reason) = peer.take_in(client_id, payload, &mut self.renet, events) {
                    peer.is_muted = true;
                    events.push(TransportEvent::Misbehaved(ClientId(client_id), reason));
                }
            }
        }
    }

    fn end(&mut self, client: u64, reason: Reason, events: &mut Vec<TransportEvent>) {
        self.close(ClientId(client));
        events.push(TransportEvent::Disconnected(ClientId(client), reason));
    }
}

impl Peer {
    fn take_in(
        &mut self,
        id: u64,
        packet: &[u8],
        renet: &mut RenetServer,
        events: &mut Vec<TransportEvent>,
    ) -> Result<(), Reason> {
        if !self.allowance.spend(screen::cost(packet).ok_or_else(not_ours)?.into()) {
            return Err(Reason::TooFrequent);
        }
        renet.process_packet_from(packet, id).map_err(|_| not_ours())?;
        for channel in CHANNELS {
            while let Some(bytes) = renet.receive_message(id, channel_id(channel)) {
                let whole = self.pieces.join(channel, &bytes, MAX_RELIABLE)?;
                events.extend(
                    whole.map(|bytes| TransportEvent::Received(ClientId(id), channel, bytes)),
                );
            }
        }
        Ok(())
    }
}

impl Transport for UdpServer {
    fn poll(&mut self, elapsed: Duration, events: &mut Vec<TransportEvent>) -> io::Result<()> {
        let now = Instant::now();
        self.netcode.update(now - std::mem::replace(&mut self.polled_at, now));
        self.renet.update(elapsed);
        self.peers.values_mut().for_each(|peer| peer.allowance.earn(RATE * elapsed.as_secs_f64()));
        let mut buffer = [0; NETCODE_MAX_PACKET_BYTES];
        for _ in 0..DATAGRAMS_PER_POLL[0] + DATAGRAMS_PER_POLL[1] * self.peers.len() {
            match self.socket.recv_from(&mut buffer) {
                Ok((len, from)) if screen::is_datagram(&buffer[..len]) => {
                    self.read(from, &mut buffer[..len], events);
                }
                Err(error) if error.kind() == io::ErrorKind::WouldBlock => break,
                // Some systems report an oversized datagram, or one that a peer refused, as an error.
                Ok(_) | Err(_) => {}
            }
        }
        for client in Vec::from_iter(self.peers.keys().copied()) {
            match self.netcode.update_client(client) {
                ServerResult::PacketToSend { addr, payload } => {
                    transmit(&self.socket, payload, addr)
                }
                ServerResult::ClientDisconnected { .. } => {
                    self.end(client, Reason::TimedOut, events)
                }
                _ => {}
            }
            if let Some(reason) = self.renet.disconnect_reason(client) {
                self.end(client, Reason::Transport(reason.to_string()), events);
            }
        }
        // This transport keeps its own list of connections, and renet's events would pile up.
        while self.renet.get_event().is_some() {}
        Ok(())
    }

    fn send(&mut self, client: ClientId, channel: Channel, bytes: &[u8]) {
        if self.peers.contains_key(&client.0) {
            let send = |message| self.renet.send_message(client.0, channel_id(channel), message);
            pieces::cut(channel, bytes, send);
        }
    }

    fn flush(&mut self) {
        for &client in self.peers.keys() {
            for packet in self.renet.get_packets_to_send(client).unwrap_or_default() {
                if let Ok((to, datagram)) = self.netcode.generate_payload_packet(client, &packet) {
                    transmit(&self.socket, datagram, to);
                }
            }
        }
    }

    fn close(&mut self, client: ClientId) {
        self.peers.remove(&client.0);
        self.renet.remove_connection(client.0);
        if let ServerResult::ClientDisconnected { addr, payload: Some(payload), .. } =
            self.netcode.disconnect(client.0)
        {
            transmit(&self.socket, payload, addr);
        }
    }
}

impl Drop for UdpServer {
    fn drop(&mut self) {
        while let Some(&client) = self.peers.keys().next() {
            self.close(ClientId(client));
        }
    }
}

impl fmt::Debug for UdpServer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("UdpServer").field("address", &self.public).finish_non_exhaustive()
    }
}
