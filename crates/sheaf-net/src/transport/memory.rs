//! A network in memory, whose delays and losses follow from a seed.

use std::collections::{BTreeMap, VecDeque};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;
use std::{fmt, io};

use super::{Channel, Transport, TransportEvent};
use crate::{ClientId, Reason};

/// How long after a round trip the sender of reliable bytes takes them for lost.
const RESEND_AFTER: Duration = Duration::from_millis(50);

/// How a [`MemoryNetwork`] treats each packet, in each direction. The default is perfect.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct NetworkConditions {
    /// The least time that it takes.
    pub delay: Duration,
    /// The most that it takes on top of that. Packets that are sent closer together get reordered.
    pub jitter: Duration,
    /// The chance that it is lost, from 0 to 1. Reliable bytes then come a round trip later.
    pub loss: f64,
    /// The chance that an unreliable one arrives twice.
    pub duplication: f64,
}

/// A server and its clients in one process, for tests. Clones are handles to the same network.
///
/// It reads no clock, so the same seed and the same calls always give the same run.
#[derive(Clone)]
pub struct MemoryNetwork(Arc<Mutex<Network>>);

struct Network {
    conditions: NetworkConditions,
    dice: u64,
    server_time: Duration,
    /// Every connection that an end still has, by a number that is never reused.
    wires: BTreeMap<u64, Wire>,
    connections: u64,
}

struct Wire {
    client: ClientId,
    client_time: Duration,
    to_server: End,
    to_client: End,
}

/// What waits for one end of a connection. Times are on the clock of that end.
#[derive(Default)]
struct End {
    unreliable: Vec<(Duration, Vec<u8>)>,
    reliable: VecDeque<(Duration, Vec<u8>)>,
    has_heard_of_it: bool,
    is_closed: bool,
}

impl MemoryNetwork {
    /// A perfect network.
    pub fn new(seed: u64) -> Self {
        Self(Arc::new(Mutex::new(Network {
            conditions: NetworkConditions::default(),
            dice: seed,
            server_time: Duration::ZERO,
            wires: BTreeMap::new(),
            connections: 0,
        })))
    }

    /// Changes how packets are treated from now on.
    pub fn set_conditions(&self, conditions: NetworkConditions) {
        self.lock().conditions = conditions;
    }

    /// The server's end. Dropping it closes every connection.
    pub fn server(&self) -> MemoryTransport {
        MemoryTransport { network: self.clone(), wire: None }
    }

    /// A client's end of a new connection, which replaces any that the client has.
    pub fn connect(&self, client: ClientId) -> MemoryTransport {
        let mut network = self.lock();
        for wire in network.wires.values_mut().filter(|wire| wire.client == client) {
            wire.to_server.is_closed = true;
        }
        network.connections += 1;
        let number = network.connections;
        let [to_server, to_client] = [(); 2].map(|()| End::default());
        network
            .wires
            .insert(number, Wire { client, client_time: Duration::ZERO, to_server, to_client });
        MemoryTransport { network: self.clone(), wire: Some(number) }
    }

    fn lock(&self) -> MutexGuard<'_, Network> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// One end of a [`MemoryNetwork`]. Dropping it closes its connections.
#[derive(Debug)]
pub struct MemoryTransport {
    network: MemoryNetwork,
    /// A client has one connection, and the server all.
    wire: Option<u64>,
}

/// A connection as one of its ends has it.
struct Side<'a> {
    client: ClientId,
    near: &'a mut End,
    far: &'a mut End,
    near_time: Duration,
    far_time: Duration,
}

impl MemoryTransport {
    /// Visits the connections that this end has not closed.
    fn each(&self, mut visit: impl FnMut(Side<'_>, &NetworkConditions, &mut u64)) {
        let Network { conditions, dice, server_time, wires, .. } = &mut *self.network.lock();
        for (_, wire) in wires.range_mut(self.wire.map_or(0..=u64::MAX, |wire| wire..=wire)) {
            let mut side = Side {
                client: wire.client,
                near: &mut wire.to_server,
                far: &mut wire.to_client,
                near_time: *server_time,
                far_time: wire.client_time,
            };
            if self.wire.is_some() {
                std::mem::swap(&mut side.near, &mut side.far);
                std::mem::swap(&mut side.near_time, &mut side.far_time);
            }
            if !side.near.is_closed {
                visit(side, conditions, dice);
            }
        }
    }
}

/// A number from 0 up to 1, by SplitMix64.
fn roll(dice: &mut u64) -> f64 {
    *dice = dice.wrapping_add(0x9e37_79b9_7f4a_7c15);
    let mut bits = (*dice ^ *dice >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    bits = (bits ^ bits >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    ((bits ^ bits >> 31) >> 11) as f64 / (1u64 << 53) as f64
}

impl Transport for MemoryTransport {
    fn poll(&mut self, elapsed: Duration, events: &mut Vec<TransportEvent>) -> io::Result<()> {
        let mut network = self.network.lock();
        network.wires.retain(|_, wire| !(wire.to_server.is_closed && wire.to_client.is_closed));
        match self.wire.map(|wire| network.wires.get_mut(&wire)) {
            None => network.server_time += elapsed,
            Some(wire) => wire.into_iter().for_each(|wire| wire.client_time += elapsed),
        }
        drop(network);
        self.each(|Side { client, near, far, near_time, .. }, conditions, dice| {
            if !std::mem::replace(&mut near.has_heard_of_it, true) {
                events.push(TransportEvent::Connected(client));
            }
            while let Some((due, bytes)) = near.reliable.pop_front_if(|(due, _)| *due <= near_time)
            {
                if roll(dice) < conditions.loss {
                    near.reliable.push_front((due + 2 * conditions.delay + RESEND_AFTER, bytes));
                } else {
                    events.push(TransportEvent::Received(client, Channel::Reliable, bytes));
                }
            }
            near.unreliable.sort_by_key(|(due, _)| *due);
            let arrived = near.unreliable.extract_if(.., |(due, _)| *due <= near_time);
            events.extend(
                arrived.map(|(_, one)| TransportEvent::Received(client, Channel::Unreliable, one)),
            );
            if far.is_closed {
                near.is_closed = true;
                events.push(TransportEvent::Disconnected(client, Reason::Closed));
            }
        });
        Ok(())
    }

    fn send(&mut self, client: ClientId, channel: Channel, bytes: &[u8]) {
        self.each(|side, conditions, dice| {
            if side.client != client {
                return;
            }
            let timed = |dice: &mut u64| {
                let delay = conditions.delay + conditions.jitter.mul_f64(roll(dice));
                (side.far_time + delay, bytes.to_vec())
            };
            if channel == Channel::Reliable {
                side.far.reliable.push_back(timed(dice));
            } else if roll(dice) >= conditions.loss {
                side.far.unreliable.push(timed(dice));
                if roll(dice) < conditions.duplication {
                    side.far.unreliable.push(timed(dice));
                }
            }
        });
    }

    fn flush(&mut self) {}

    fn close(&mut self, client: ClientId) {
        // A newer connection of the same client, which this end has yet to hear of, is not meant.
        self.each(|side, _, _| {
            side.near.is_closed = side.client == client && side.near.has_heard_of_it
        });
    }
}

impl Drop for MemoryTransport {
    fn drop(&mut self) {
        self.each(|side, _, _| side.near.is_closed = true);
    }
}

impl fmt::Debug for MemoryNetwork {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let conditions = self.lock().conditions;
        f.debug_struct("MemoryNetwork").field("conditions", &conditions).finish_non_exhaustive()
    }
}
