//! The transport over UDP, on the loopback interface.

use std::net::{Ipv4Addr, SocketAddr, UdpSocket};
use std::time::{Duration, SystemTime};

use renetcode::{ClientAuthentication, ConnectToken, NetcodeClient};
use renetcode::{NetcodeServer, ServerAuthentication, ServerConfig, ServerResult};
use sheaf_ecs::prelude::*;
use sheaf_net::Error;
use sheaf_net::prelude::*;

use crate::game::*;
use crate::messages::{read, send};
use crate::rig::*;

struct Host {
    world: World,
    rules: Schedule,
    server: Server,
    secret: Secret,
    address: SocketAddr,
}

impl Host {
    fn new(options: UdpOptions) -> Self {
        let transport = UdpServer::bind(options).unwrap();
        let secret = transport.secret().clone();
        let address = transport.address();
        assert!(address.ip().is_loopback());
        let mut world = World::new();
        let server = Server::new(&mut world, &protocol(), transport).unwrap();
        Self { world, rules: rules(), server, secret, address }
    }

    fn ticket(&self, client: ClientId) -> Ticket {
        self.secret.ticket(self.address, client)
    }

    fn step(&mut self) {
        self.server.run(&mut self.world, &mut self.rules, STEP).unwrap();
    }

    /// Steps until `is_done`, and returns the player's error if it has one first.
    fn play(
        &mut self,
        player: &mut Player,
        is_done: impl Fn(&Self, &Player) -> bool,
    ) -> Result<(), Error> {
        for _ in 0..2000 {
            self.step();
            player.frame(STEP)?;
            if is_done(self, player) {
                return Ok(());
            }
            std::thread::sleep(Duration::from_micros(200));
        }
        panic!("it did not come about");
    }
}

fn player(ticket: &Ticket) -> Player {
    let mut world = World::new();
    let client = Client::new(&mut world, &protocol(), UdpClient::connect(ticket).unwrap()).unwrap();
    Player { id: ticket.client(), world, rules: Some(rules()), client, sent: Log::default() }
}

fn has_joined(_: &Host, player: &Player) -> bool {
    player.client.id().is_some()
}

#[test]
fn a_client_plays_sends_large_messages_is_kicked_and_reconnects() {
    let mut host = Host::new(UdpOptions::default());
    let ship = host.world.spawn((ship(ANN), Cargo(Dice(1).bytes(9_000))));
    let mut ann = player(&Ticket::from_bytes(&host.ticket(ANN).to_bytes()).unwrap());
    ann.client.set_input(&Steering { x: 1.0, y: 0.0, fire: false }).unwrap();
    let chats = [0, 990, 40_000].map(|len| Chat("a".repeat(len)));
    chats.iter().for_each(|chat| send(&mut ann.world, chat.clone()));
    let x = |host: &Host| value::<Position>(&host.world, ship).unwrap().x;
    host.play(&mut ann, |host, ann| x(host) > 3.0 && ann.client.copy_of(ship).is_some()).unwrap();
    assert_eq!(ann.value::<Cargo>(ship), value(&host.world, ship));
    assert_eq!(read(&mut host.world), chats.clone().map(|chat| (ANN, chat)));
    chats.iter().for_each(|chat| send(&mut host.world, chat.clone()));
    let tick = host.server.tick();
    host.play(&mut ann, |_, ann| ann.client.confirmed_tick() > tick + 40).unwrap();
    assert_eq!(read(&mut ann.world), chats.map(|chat| (ClientId::SERVER, chat)));

    host.server.kick(ANN, "enough");
    let ended = host.play(&mut ann, |_, _| false).unwrap_err();
    assert!(matches!(ended, Error::Disconnected(Reason::Kicked(_))));
    ann.client.reconnect(UdpClient::connect(&host.ticket(ANN)).unwrap());
    let goal = x(&host) + 3.0;
    host.play(&mut ann, |host, _| x(host) > goal).unwrap();

    drop(host);
    let ended = (0..1000).find_map(|_| ann.frame(STEP).err()).unwrap();
    assert!(matches!(ended, Error::Disconnected(Reason::Closed)));
}

#[test]
fn only_an_unused_ticket_of_this_server_admits_a_client() {
    let mut host = Host::new(UdpOptions { max_clients: 1, ..UdpOptions::default() });
    let ticket = host.ticket(ANN);
    let mut ann = player(&ticket);
    host.play(&mut ann, has_joined).unwrap();
    let mut refusal =
        |ticket: &Ticket| host.play(&mut player(ticket), has_joined).unwrap_err().to_string();
    let forged = Secret::random().ticket(ticket_address(&ticket), BOB);
    assert!(refusal(&forged).contains("did not answer"));
    // Ann has timed out meanwhile, so her place is free.
    assert!(refusal(&ticket).contains("did not answer"));

    let mut bob = player(&host.ticket(BOB));
    host.play(&mut bob, has_joined).unwrap();
    let full = host.play(&mut player(&host.ticket(ANN)), has_joined).unwrap_err();
    assert!(full.to_string().contains("full"));
    assert!(Ticket::from_bytes(b"let me in").is_err());
}

fn token(ticket: &Ticket) -> ConnectToken {
    ConnectToken::read(&mut &*ticket.to_bytes()).unwrap()
}

fn ticket_address(ticket: &Ticket) -> SocketAddr {
    token(ticket).server_addresses[0].unwrap()
}

#[test]
fn nothing_on_the_wire_is_readable() {
    // The relay is the server's public address, so all that the client sends and gets passes it.
    let relay = UdpSocket::bind((Ipv4Addr::LOCALHOST, 0)).unwrap();
    relay.set_nonblocking(true).unwrap();
    let listen = UdpSocket::bind((Ipv4Addr::LOCALHOST, 0)).unwrap().local_addr().unwrap();
    let mut host =
        Host::new(UdpOptions { listen, public: relay.local_addr().ok(), ..UdpOptions::default() });
    let mut ann = player(&host.ticket(ANN));
    let secret = Chat("the password is swordfish".into());
    send(&mut ann.world, secret.clone());
    let mut client_address = None;
    let mut heard = Vec::new();
    for _ in 0..2000 {
        host.step();
        ann.frame(STEP).unwrap();
        let mut buffer = [0; 1500];
        while let Ok((len, from)) = relay.recv_from(&mut buffer) {
            assert!(len <= 1232 && !buffer[..len].windows(9).any(|bytes| bytes == b"swordfish"));
            let client = *client_address.get_or_insert(from);
            relay.send_to(&buffer[..len], if from == listen { client } else { listen }).unwrap();
        }
        read::<Chat>(&mut host.world).into_iter().for_each(|(_, chat)| send(&mut host.world, chat));
        heard = read(&mut ann.world);
        if !heard.is_empty() {
            break;
        }
    }
    assert_eq!(heard, [(ClientId::SERVER, secret)]);
}

/// A client that has a ticket, and writes renet's packets and netcode's datagrams itself.
struct Forger {
    socket: UdpSocket,
    netcode: NetcodeClient,
}

impl Forger {
    fn connect(host: &mut Host) -> Self {
        let socket = UdpSocket::bind((Ipv4Addr::LOCALHOST, 0)).unwrap();
        socket.connect(host.address).unwrap();
        socket.set_read_timeout(Some(Duration::from_millis(5))).unwrap();
        let authentication =
            ClientAuthentication::Secure { connect_token: token(&host.ticket(BOB)) };
        let mut netcode =
            NetcodeClient::new(SystemTime::UNIX_EPOCH.elapsed().unwrap(), authentication).unwrap();
        while !netcode.is_connected() {
            assert!(!netcode.is_disconnected());
            if let Some((datagram, _)) = netcode.update(STEP) {
                socket.send(datagram).unwrap();
            }
            host.step();
            let mut buffer = [0; 1500];
            if let Ok(len) = socket.recv(&mut buffer) {
                netcode.process_packet(&mut buffer[..len]);
            }
        }
        Self { socket, netcode }
    }

    fn send(&mut self, packet: &[u8]) {
        self.socket.send(self.netcode.generate_payload_packet(packet).unwrap().1).unwrap();
    }
}

#[test]
fn packets_that_would_crash_or_fill_the_transport_cost_only_their_sender() {
    let slice_beyond_its_count = [[2, 0, 1, 0, 5, 2, 0x44, 0xb0].as_slice(), &[0; 1200]].concat();
    let empty_reliable_message = vec![0, 0, 1, 0, 1, 9, 0];
    let many_empty_messages = [[1, 0, 0, 4, 0].as_slice(), &[0; 1024]].concat();
    let attacks = [
        (slice_beyond_its_count, 1, "malformed"),
        (empty_reliable_message, 1, "malformed"),
        (many_empty_messages, 40, "too much"),
    ];
    for (packet, times, words) in attacks {
        let mut host = Host::new(UdpOptions::default());
        let mut ann = player(&host.ticket(ANN));
        host.play(&mut ann, has_joined).unwrap();
        let mut forger = Forger::connect(&mut host);
        // These have a sequence number that is too long, or that leaves no room for a signature.
        for prefix in [0xf5, 0x85, 0x75] {
            forger.socket.send(&[[prefix].as_slice(), &[0xff; 18]].concat()).unwrap();
        }
        (0..times).for_each(|_| forger.send(&packet));
        let tick = host.server.tick();
        host.play(&mut ann, |_, ann| ann.client.confirmed_tick() > tick + 20).unwrap();
        let departures = Vec::from_iter(host.server.departures());
        assert!(matches!(&departures[..], [(BOB, reason)] if reason.to_string().contains(words)));
    }
}

#[test]
fn a_client_ignores_forged_datagrams_and_leaves_a_server_whose_packets_would_crash_it() {
    let socket = UdpSocket::bind((Ipv4Addr::LOCALHOST, 0)).unwrap();
    socket.set_read_timeout(Some(Duration::from_millis(5))).unwrap();
    let address = socket.local_addr().unwrap();
    let mut netcode = NetcodeServer::new(ServerConfig {
        current_time: SystemTime::UNIX_EPOCH.elapsed().unwrap(),
        max_clients: 1,
        protocol_id: u64::from_le_bytes(*b"SheafNet"),
        public_addresses: vec![address],
        authentication: ServerAuthentication::Secure { private_key: [7; 32] },
    });
    let mut ann = player(&Secret::from_bytes([7; 32]).ticket(address, ANN));
    while !netcode.is_client_connected(ANN.0) {
        ann.frame(STEP).unwrap();
        let mut buffer = [0; 1500];
        let Ok((len, from)) = socket.recv_from(&mut buffer) else { continue };
        // These have a sequence number that is too long, or that leaves no room for a signature.
        for prefix in [0xf5, 0x85, 0x75] {
            socket.send_to(&[[prefix].as_slice(), &[0xff; 18]].concat(), from).unwrap();
        }
        if let ServerResult::PacketToSend { payload, .. }
        | ServerResult::ClientConnected { payload, .. } =
            netcode.process_packet(from, &mut buffer[..len])
        {
            socket.send_to(payload, from).unwrap();
        }
    }
    ann.frame(STEP).unwrap();

    let slice_beyond_its_count = [[2, 0, 1, 0, 5, 2, 0x44, 0xb0].as_slice(), &[0; 1200]].concat();
    let (to, datagram) = netcode.generate_payload_packet(ANN.0, &slice_beyond_its_count).unwrap();
    socket.send_to(datagram, to).unwrap();
    let ended = (0..1000).find_map(|_| ann.frame(STEP).err()).unwrap();
    assert!(matches!(ended, Error::Disconnected(Reason::Malformed(_))));
}

#[test]
fn a_server_must_know_the_address_that_its_tickets_name() {
    let listen = (Ipv4Addr::UNSPECIFIED, 0).into();
    let error = UdpServer::bind(UdpOptions { listen, ..UdpOptions::default() }).unwrap_err();
    assert!(error.to_string().contains("public address"));
}

#[test]
fn tickets_go_by_the_real_time_whatever_the_game_says_has_passed() {
    let mut host = Host::new(UdpOptions::default());
    host.server.run(&mut host.world, &mut host.rules, Duration::from_secs(3600)).unwrap();
    let mut ann = player(&host.ticket(ANN));
    host.play(&mut ann, has_joined).unwrap();
}

#[test]
fn a_paused_server_lets_a_client_in() {
    let mut host = Host::new(UdpOptions::default());
    let mut ann = player(&host.ticket(ANN));
    let has_joined = (0..500).any(|_| {
        host.server.receive(&mut host.world, STEP).unwrap();
        ann.frame(STEP).unwrap();
        std::thread::sleep(Duration::from_micros(200));
        ann.client.id().is_some()
    });
    assert!(has_joined);
}
