//! The server: its calls, and the order of its work in a tick.

mod bodies;
mod capture;
mod distance;
mod inputs;
mod interest;
mod limits;
mod pack;
mod peer;
mod traffic;
mod view;

use std::collections::{BTreeMap, VecDeque};
use std::fmt;
use std::time::Duration;

use hashbrown::HashSet;
use sheaf_ecs::prelude::*;

use crate::components::Blanks;
use crate::end::{NetworkEnd, Role};
use crate::protocol::values::encoded;
use crate::protocol::{Catalogue, Message, check_phases};
use crate::transport::{Channel, Transport, TransportEvent};
use crate::wire::packets::FromServer;
use crate::wire::{MAX_PACKET, MAX_SERVER_MESSAGE};
use crate::{ClientId, Connection, Error, Protocol, Reason, Result};
use capture::Records;
use interest::Interest;
pub use limits::Limits;
use pack::Packer;
use peer::{Peer, Stage};
pub use traffic::Traffic;

/// How many departures wait for [`Server::departures`].
const MAX_DEPARTURES: usize = 1024;
/// The budgets that a client can have. An acknowledgement covers the packets of four of the largest.
const BUDGETS: std::ops::RangeInclusive<usize> = 64..=16 * MAX_PACKET;

/// Runs the game, and sends each client what it may see of it.
///
/// The server counts its own *ticks*, one for each [`send`](Self::send). They only go forward, so
/// its world can be restored, loaded or rolled back between any two.
pub struct Server {
    end: NetworkEnd,
    transport: Box<dyn Transport>,
    catalogue: Catalogue,
    limits: Limits,
    budget: usize,
    tick: u64,
    /// The time that frames have built up towards the next step.
    built_up: Duration,
    /// No tick has been sent since the last call of `receive`.
    is_paused: bool,
    peers: BTreeMap<ClientId, Peer>,
    departures: VecDeque<(ClientId, Reason)>,
    /// The entities that got a client's input in the last tick.
    driven: Vec<Entity>,
    records: Records,
    interest: Interest,
    packer: Packer,
}

impl Server {
    /// Starts to serve `world`, which gets the protocol's types, inboxes and outboxes. Every
    /// later call takes that world, which any earlier server or client loses.
    ///
    /// Fails if the protocol has a mistake.
    pub fn new(
        world: &mut World,
        protocol: &Protocol,
        transport: impl Transport + 'static,
    ) -> Result<Self> {
        let catalogue = Catalogue::new(protocol, world)?;
        Ok(Self {
            end: NetworkEnd::claim(world, &catalogue, Role::Server),
            transport: Box::new(transport),
            records: Records::new(&catalogue),
            catalogue,
            limits: Limits::default(),
            budget: MAX_PACKET,
            tick: 0,
            built_up: Duration::ZERO,
            is_paused: false,
            peers: BTreeMap::new(),
            departures: VecDeque::new(),
            driven: Vec::new(),
            interest: Interest::default(),
            packer: Packer::default(),
        })
    }

    /// Lets `delta` pass, in place of `schedule.run`. For each whole step that has built up, it
    /// applies the clients' inputs, takes the step and sends the result.
    ///
    /// Fails if the schedule has systems outside the start-up and the fixed phases. A system's error
    /// is returned after its step has been sent. Nothing that a client does is an error.
    pub fn run(&mut self, world: &mut World, schedule: &mut Schedule, delta: Duration) -> Result {
        check_phases(schedule)?;
        self.poll(world, delta)?;
        let most = world.time().step().saturating_mul(world.time().max_steps());
        self.built_up = self.built_up.saturating_add(delta).min(most + world.time().step() / 2);
        while let Some(rest) = self.built_up.checked_sub(world.time().step()) {
            self.built_up = rest;
            self.prepare_step(world)?;
            let stepped = schedule.step(world);
            self.send(world)?;
            stepped?;
        }
        Ok(())
    }

    /// The first half of a tick, for a game that takes its steps itself. It takes in what has
    /// arrived, and applies the inputs of the next step. `elapsed` is the time since the last call.
    ///
    /// A paused server keeps its connections by calling this alone.
    pub fn receive(&mut self, world: &mut World, elapsed: Duration) -> Result {
        self.poll(world, elapsed)?;
        if std::mem::replace(&mut self.is_paused, true) {
            // Welcomes and the transport's acknowledgements cannot wait for a tick.
            self.transport.flush();
        }
        self.prepare_step(world)
    }

    /// The second half of a tick. It rounds the values that have a precision, and sends each client
    /// its packet and its messages.
    pub fn send(&mut self, world: &mut World) -> Result {
        self.end.check(world)?;
        self.tick += 1;
        self.is_paused = false;
        let Self { catalogue, records, interest, packer, tick, .. } = self;
        let step = world.time().step();
        records.capture(world, catalogue, *tick)?;
        catalogue.record_past(world, *tick, self.limits.rewind.div_duration_f64(step) as u64)?;
        interest.survey(world, records)?;
        packer.begin_tick();
        let patience = self.limits.timeout.div_duration_f64(step) as u64;
        let mut silent = Vec::new();
        for (&client, peer) in self.peers.iter_mut().filter(|(_, peer)| peer.has_joined()) {
            interest.update(client, &mut peer.view, world, records, *tick)?;
            let mut send = |channel, bytes: &[u8]| self.transport.send(client, channel, bytes);
            packer.pack(client, peer, records, catalogue, *tick, &mut send)?;
            if *tick - peer.view.last_heard > patience {
                silent.push(client);
            }
        }
        silent.into_iter().for_each(|client| self.dismiss(client, Reason::TimedOut));
        let sent = self.send_messages(world);
        self.transport.flush();
        sent
    }

    /// Shows a client only the entities for which `rule` holds, besides those that it owns. The rule
    /// is asked in every tick, about each entity that passes the tests of distance and of
    /// [`VisibleTo`](crate::VisibleTo). An entity that fails hides its descendants too.
    pub fn limit_by_rule(
        &mut self,
        rule: impl Fn(&World, ClientId, Entity) -> bool + Send + 'static,
    ) {
        self.interest.rule = Some(Box::new(rule));
    }

    /// Sets how many bytes of replication each client may get in a tick, from 64 to 18,400. The
    /// default is 1,150, which is one packet. Messages and the transport's own bytes are not counted.
    pub fn set_budget(&mut self, bytes: usize) -> Result {
        self.budget = check_budget(bytes)?;
        self.peers.values_mut().for_each(|peer| peer.budget = bytes);
        Ok(())
    }

    /// As [`set_budget`](Self::set_budget), for the present connection of one client.
    pub fn set_budget_of(&mut self, client: ClientId, bytes: usize) -> Result {
        let peer = self.peers.get_mut(&client).ok_or_else(|| {
            Error::misuse(format!("{client} is not connected"), "wait for its `Connection`")
        })?;
        peer.budget = check_budget(bytes)?;
        Ok(())
    }

    /// What clients are allowed, to read or to change.
    pub fn limits_mut(&mut self) -> &mut Limits {
        &mut self.limits
    }

    /// The clients that have joined, in ascending order.
    pub fn clients(&self) -> impl Iterator<Item = ClientId> {
        self.peers.iter().filter(|(_, peer)| peer.has_joined()).map(|(client, _)| *client)
    }

    /// Whether `entity` was in the client's view in the last tick.
    pub fn is_visible(&self, client: ClientId, entity: Entity) -> bool {
        self.peers.get(&client).is_some_and(|peer| peer.view.sees(entity))
    }

    /// Ends a client's connection, and tells it why. It does nothing if the client has left.
    pub fn kick(&mut self, client: ClientId, words: impl Into<String>) {
        self.dismiss(client, Reason::Kicked(words.into()));
    }

    /// Takes the clients that have left or been refused since the last call, each with the reason.
    /// Only the latest 1,024 are kept.
    pub fn departures(&mut self) -> impl Iterator<Item = (ClientId, Reason)> {
        self.departures.drain(..)
    }

    /// How many ticks have been sent.
    pub fn tick(&self) -> u64 {
        self.tick
    }

    /// What has been sent to each client that has joined, and what for. The inspector's
    /// `record_traffic` takes these.
    pub fn traffic(&self) -> impl Iterator<Item = Traffic<'_>> {
        let joined = self.peers.iter().filter(|(_, peer)| peer.has_joined());
        joined.flat_map(|(client, peer)| peer.tally.list(*client, &self.catalogue))
    }

    fn poll(&mut self, world: &mut World, elapsed: Duration) -> Result {
        self.end.check(world)?;
        let mut events = Vec::new();
        self.transport.poll(elapsed, &mut events)?;
        let step = world.time().step();
        let mut overdue = Vec::new();
        self.peers.retain(|&client, peer| {
            let is_overdue = peer.pass_time(elapsed, step, &self.limits);
            if is_overdue && peer.stage == Stage::Leaving {
                self.transport.close(client);
                return false;
            }
            overdue.extend(Some((client, Reason::TimedOut)).filter(|_| is_overdue));
            true
        });
        for message in &self.catalogue.messages {
            message.access.each_unread(world, &mut |client, cost| {
                if let Some(peer) = self.peers.get_mut(&client) {
                    peer.unread += cost;
                }
            });
        }
        events.into_iter().for_each(|event| self.handle(world, event));
        for (client, reason) in overdue {
            if self.peers.get(&client).is_some_and(|peer| !peer.has_joined()) {
                self.dismiss(client, reason);
            }
        }
        Ok(())
    }

    fn handle(&mut self, world: &mut World, event: TransportEvent) {
        match event {
            TransportEvent::Connected(ClientId::SERVER) => self.transport.close(ClientId::SERVER),
            TransportEvent::Connected(client) => {
                self.forget(client, Reason::Closed);
                self.peers.insert(client, Peer::new(self.budget, &self.catalogue));
            }
            TransportEvent::Disconnected(client, reason) => self.forget(client, reason),
            TransportEvent::Misbehaved(client, reason) => self.dismiss(client, reason),
            TransportEvent::Received(client, channel, bytes) => {
                let Some(peer) = self.peers.get_mut(&client) else { return };
                let had_joined = peer.has_joined();
                let context = peer::Context {
                    client,
                    catalogue: &self.catalogue,
                    limits: &self.limits,
                    tick: self.tick,
                };
                match peer.take_in(channel, &bytes, &context, world, &mut self.records) {
                    Err(reason) => self.dismiss(client, reason),
                    Ok(()) if peer.has_joined() && !had_joined => {
                        let step = world.time().step();
                        self.tell(client, &FromServer::Welcome { tick: self.tick, step });
                    }
                    Ok(()) => {}
                }
            }
        }
    }

    /// Stops serving a client. Its connection stays for a moment, so that the reason can reach it.
    fn dismiss(&mut self, client: ClientId, reason: Reason) {
        let Some(peer) = self.peers.get_mut(&client).filter(|peer| peer.stage != Stage::Leaving)
        else {
            return;
        };
        peer.leave(&mut self.records);
        self.tell(client, &FromServer::Goodbye(reason.clone()));
        self.transport.flush();
        self.note_departure(client, reason);
    }

    fn forget(&mut self, client: ClientId, reason: Reason) {
        if let Some(mut peer) = self.peers.remove(&client)
            && peer.stage != Stage::Leaving
        {
            peer.leave(&mut self.records);
            self.note_departure(client, reason);
        }
    }

    fn note_departure(&mut self, client: ClientId, reason: Reason) {
        if self.departures.len() == MAX_DEPARTURES {
            self.departures.pop_front();
        }
        self.departures.push_back((client, reason));
    }

    fn tell(&mut self, client: ClientId, notice: &FromServer) {
        let bytes = encoded(notice).expect("a notice is shallow and has no serde field");
        self.transport.send(client, Channel::Reliable, &bytes);
    }

    fn prepare_step(&mut self, world: &mut World) -> Result {
        let gone = self.match_connections(world);
        inputs::apply(self, world, &gone)
    }

    /// Gives each client one `Connection`, and returns the clients of the others that there were. A
    /// restore or a load may have brought those.
    fn match_connections(&mut self, world: &mut World) -> Vec<ClientId> {
        let mut found = HashSet::new();
        let connections = world.query::<(Entity, &Connection, Has<Disabled>)>();
        let is_current = |client| {
            self.peers.get(&client).is_some_and(|peer| peer.has_joined() && peer.has_entity)
        };
        let stale = connections.iter().filter_map(|(entity, &Connection(client), _)| {
            (!(is_current(client) && found.insert(client))).then_some((entity, client))
        });
        let (entities, gone): (Vec<_>, Vec<_>) = stale.unzip();
        for entity in entities {
            // It may have been the child of another.
            _ = world.despawn(entity);
        }
        for (client, peer) in &mut self.peers {
            if peer.has_joined() && !found.contains(client) {
                peer.has_entity = true;
                world.spawn((Connection(*client), Stateless));
            }
        }
        gone
    }

    fn send_messages(&mut self, world: &mut World) -> Result {
        let mut outcome = Ok(());
        for (kind, message) in (0..).zip(&self.catalogue.messages) {
            for (receiver, value) in message.access.take(world) {
                let range = receiver.map_or(ClientId(0)..=ClientId::SERVER, |one| one..=one);
                let mut joined = self.peers.range_mut(range).filter(|(_, peer)| peer.has_joined());
                let sent = value.and_then(|value| {
                    check_message(message, &value)?;
                    joined.try_for_each(|(client, peer)| {
                        let value = without_hidden(message, &value, &peer.view)?;
                        let bytes = encoded(&FromServer::Message { kind, tick: self.tick, value })?;
                        peer.tally.add_message(kind, bytes.len());
                        self.transport.send(*client, Channel::Reliable, &bytes);
                        Ok(())
                    })
                });
                outcome = outcome.and(sent);
            }
        }
        outcome
    }
}

fn check_message(message: &Message, value: &[u8]) -> Result {
    if value.len() > MAX_SERVER_MESSAGE {
        let problem = format!("a message `{}` has {} bytes", message.schema.name(), value.len());
        let help = format!("split it into messages of at most {MAX_SERVER_MESSAGE}");
        return Err(Error::misuse(problem, help));
    }
    Ok(())
}

/// The message with blanks for the entities that a client does not know.
fn without_hidden(message: &Message, value: &[u8], view: &view::View) -> Result<Vec<u8>> {
    if !message.schema.may_hold_entities() {
        return Ok(value.to_vec());
    }
    let mut blanks = Blanks::default();
    message.access.remap(value, &mut |entity| blanks.unless(view.knows(entity), entity))
}

fn check_budget(bytes: usize) -> Result<usize> {
    Some(bytes).filter(|bytes| BUDGETS.contains(bytes)).ok_or_else(|| {
        let help = format!("give from {} to {} bytes", BUDGETS.start(), BUDGETS.end());
        Error::misuse(format!("a client cannot have a budget of {bytes} bytes a tick"), help)
    })
}

impl fmt::Debug for Server {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let clients = self.clients().count();
        f.debug_struct("Server")
            .field("tick", &self.tick)
            .field("clients", &clients)
            .finish_non_exhaustive()
    }
}
