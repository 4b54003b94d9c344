//! Checks that whatever passes the UDP transport's screen is safe to give to netcode and to renet.
//!
//! The input is a series of packets, each after a byte with its length. Each is tried as a datagram
//! of a connected client, and as what such a datagram holds once it is decrypted.

#![no_main]

#[allow(dead_code)]
#[path = "../crates/sheaf-net/src/transport/udp/screen.rs"]
mod screen;

use std::net::{Ipv4Addr, SocketAddr};
use std::sync::{LazyLock, Mutex};
use std::time::Duration;

use renet::RenetServer;
use renetcode::{ClientAuthentication, NetcodeClient, NetcodeServer};
use renetcode::{ServerAuthentication, ServerConfig, ServerResult};

/// No socket is opened, so this is only a name.
const ADDRESS: SocketAddr = SocketAddr::new(std::net::IpAddr::V4(Ipv4Addr::LOCALHOST), 1);
const CLIENT: u64 = 1;
const STEP: Duration = Duration::from_millis(250);

fn server_with_a_client() -> NetcodeServer {
    let mut server = NetcodeServer::new(ServerConfig {
        current_time: Duration::ZERO,
        max_clients: 1,
        protocol_id: 0,
        public_addresses: vec![ADDRESS],
        authentication: ServerAuthentication::Unsecure,
    });
    let authentication = ClientAuthentication::Unsecure {
        protocol_id: 0,
        client_id: CLIENT,
        server_addr: ADDRESS,
        user_data: None,
    };
    let mut client = NetcodeClient::new(Duration::ZERO, authentication).unwrap();
    while !server.is_client_connected(CLIENT) {
        let (datagram, _) = client.update(STEP).unwrap();
        if let ServerResult::PacketToSend { payload, .. } = server.process_packet(ADDRESS, datagram)
        {
            client.process_packet(payload);
        }
    }
    server
}

/// The handshake is slow, and no forged datagram can change what it has set up.
static NETCODE: LazyLock<Mutex<NetcodeServer>> = LazyLock::new(|| server_with_a_client().into());

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut rest = bytes;
    let mut netcode = NETCODE.lock().unwrap();
    let mut renet = RenetServer::new(screen::config());
    renet.add_connection(CLIENT);
    while let Some(len) = rest.split_off_first() {
        let packet = rest.split_off(..rest.len().min((*len).into())).unwrap();
        if screen::is_datagram(packet) {
            netcode.process_packet(ADDRESS, &mut packet.to_vec());
        }
        if screen::cost(packet).is_some() {
            renet.process_packet_from(packet, CLIENT).unwrap();
            while let Some(message) = renet.receive_message(CLIENT, screen::RELIABLE) {
                screen::unwrap(&message);
            }
            while renet.receive_message(CLIENT, screen::UNRELIABLE).is_some() {}
            renet.send_message(CLIENT, screen::RELIABLE, vec![0; 50 * packet.len()]);
            renet.update(STEP);
            renet.get_packets_to_send(CLIENT).unwrap();
        }
    }
    assert!(netcode.is_client_connected(CLIENT));
});
