//! A server and its clients on a network in memory, stepped together.

use std::io;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use sheaf_ecs::prelude::*;
use sheaf_net::prelude::*;
use sheaf_net::transport::{Channel, Transport, TransportEvent};

pub const STEP: Duration = Duration::from_nanos(1_000_000_000 / 60);
pub const ANN: ClientId = ClientId(1);
pub const BOB: ClientId = ClientId(2);

pub fn delay(ticks: u32) -> NetworkConditions {
    NetworkConditions { delay: STEP * ticks, ..NetworkConditions::default() }
}

pub fn stormy(loss: f64) -> NetworkConditions {
    NetworkConditions { delay: STEP * 2, jitter: STEP * 3, loss, duplication: 0.1 }
}

/// What has gone through a [`Tap`].
pub type Log = Arc<Mutex<Vec<(ClientId, Channel, Vec<u8>)>>>;

/// A transport that notes all that is sent through it.
pub struct Tap<T>(pub T, pub Log);

impl<T: Transport> Transport for Tap<T> {
    fn poll(&mut self, elapsed: Duration, events: &mut Vec<TransportEvent>) -> io::Result<()> {
        self.0.poll(elapsed, events)
    }

    fn send(&mut self, client: ClientId, channel: Channel, bytes: &[u8]) {
        self.1.lock().unwrap().push((client, channel, bytes.to_vec()));
        self.0.send(client, channel, bytes);
    }

    fn flush(&mut self) {
        self.0.flush();
    }

    fn close(&mut self, client: ClientId) {
        self.0.close(client);
    }
}

pub struct Player {
    pub id: ClientId,
    pub world: World,
    /// A player without rules only follows.
    pub rules: Option<Schedule>,
    pub client: Client,
    pub sent: Log,
}

impl Player {
    pub fn frame(&mut self, delta: Duration) -> sheaf_net::Result {
        match &mut self.rules {
            Some(rules) => self.client.run(&mut self.world, rules, delta),
            None => self.client.run_without_prediction(&mut self.world, delta),
        }
    }

    #[track_caller]
    pub fn copy(&self, on_server: Entity) -> Entity {
        self.client.copy_of(on_server).expect("the client should see the entity")
    }

    #[track_caller]
    pub fn value<C: Component + Data>(&self, on_server: Entity) -> Option<C> {
        value(&self.world, self.copy(on_server))
    }
}

pub fn value<C: Component + Data>(world: &World, entity: Entity) -> Option<C> {
    let mut bytes = Vec::new();
    sheaf_ecs::schema::encode::<C>(&*world.get::<C>(entity).ok()?, &mut bytes).unwrap();
    Some(sheaf_ecs::schema::decode(&bytes).unwrap())
}

pub struct Rig {
    pub network: MemoryNetwork,
    pub protocol: Protocol,
    pub world: World,
    pub rules: Schedule,
    pub server: Server,
    pub players: Vec<Player>,
    pub sent: Log,
    set_up: fn(&mut World),
}

impl Rig {
    pub fn new(protocol: Protocol) -> Self {
        Self::seeded(protocol, 1)
    }

    pub fn seeded(protocol: Protocol, seed: u64) -> Self {
        Self::with_set_up(protocol, seed, |_| {})
    }

    /// `set_up` is given the world of each end, before that end is made.
    pub fn with_set_up(protocol: Protocol, seed: u64, set_up: fn(&mut World)) -> Self {
        let network = MemoryNetwork::new(seed);
        let mut world = World::new();
        set_up(&mut world);
        let sent = Log::default();
        let server =
            Server::new(&mut world, &protocol, Tap(network.server(), sent.clone())).unwrap();
        Self {
            network,
            protocol,
            world,
            rules: Schedule::new(),
            server,
            players: Vec::new(),
            sent,
            set_up,
        }
    }

    pub fn join(&mut self, id: ClientId, rules: Option<Schedule>) -> &mut Player {
        let mut world = World::new();
        (self.set_up)(&mut world);
        let sent = Log::default();
        let transport = Tap(self.network.connect(id), sent.clone());
        let client = Client::new(&mut world, &self.protocol, transport).unwrap();
        self.players.push(Player { id, world, rules, client, sent });
        self.players.last_mut().unwrap()
    }

    #[track_caller]
    pub fn run(&mut self, ticks: usize) {
        for _ in 0..ticks {
            self.server.run(&mut self.world, &mut self.rules, STEP).unwrap();
            for player in &mut self.players {
                player.frame(STEP).unwrap();
            }
        }
    }

    /// The bytes that the server has sent since the last call.
    pub fn take_bytes(&self) -> usize {
        self.sent.lock().unwrap().drain(..).map(|(.., bytes)| bytes.len()).sum()
    }
}

/// Seeded random numbers.
pub struct Dice(pub u64);

impl Dice {
    pub fn roll(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let bits = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        (bits ^ bits >> 27).wrapping_mul(0x94d0_49bb_1331_11eb) >> 16
    }

    pub fn below(&mut self, end: usize) -> usize {
        (self.roll() % end as u64) as usize
    }

    pub fn bytes(&mut self, len: usize) -> Vec<u8> {
        (0..len).map(|_| self.roll() as u8).collect()
    }
}

/// The seeds of a random test. `SHEAF_NET_CASES` asks for another number of them, and
/// `SHEAF_NET_SEED` for another first one.
pub fn seeds(usual: u64) -> std::ops::Range<u64> {
    let number = |name, usual| std::env::var(name).map_or(usual, |text| text.parse().unwrap());
    let first = number("SHEAF_NET_SEED", 0);
    first..first + number("SHEAF_NET_CASES", usual)
}
