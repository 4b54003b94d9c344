//! The client's end of one connection: all that is received and sent, apart from its effect on the world.

use std::collections::VecDeque;
use std::time::Duration;

use sheaf_ecs::prelude::*;
use sheaf_ecs::schema::decode;

use super::LocalClient;
use super::clock::Clock;
use super::mirror::Mirror;
use crate::components::{original_of, unreachable};
use crate::messages::MESSAGE_COST;
use crate::protocol::Catalogue;
use crate::protocol::values::{self, encoded};
use crate::transport::{Channel, Transport, TransportEvent};
use crate::wire::packets::{FromClient, FromServer, Report, Said, global_id};
use crate::wire::{MAX_INPUTS, MAX_LEAD, MAX_MESSAGE, MAX_PACKET, MAX_ROW};
use crate::{ClientId, Error, Reason, Result};

/// After how many ticks without a packet that has all it needs, the client makes do with what it has.
pub(super) const PATIENCE: u64 = 32;
/// After this many reports without an answer, only one tick in 16 sends one. They may be piling up
/// at a server that has stalled, which would then take them for a flood.
const UNANSWERED: u32 = 64;

struct Incoming {
    kind: usize,
    tick: u64,
    value: Vec<u8>,
}

pub(super) struct Link {
    transport: Box<dyn Transport>,
    pub(super) id: Option<ClientId>,
    pub(super) has_joined: bool,
    ended: Option<Reason>,
    /// The server's step.
    pub(super) step: Duration,
    pub(super) mirror: Mirror,
    pub(super) clock: Clock,
    /// The tick at which the client joined.
    first_tick: u64,
    /// The newest tick that has an input, and the inputs up to it that the server may still need.
    pub(super) present: u64,
    inputs: VecDeque<Said>,
    reported: u64,
    sequence: u16,
    unanswered: u32,
    /// The ticks of time since the last report was due.
    since_report: f64,
    large_update: Vec<u8>,
    incoming: VecDeque<Incoming>,
    /// The encoded messages that wait for the connection.
    outgoing: Vec<Vec<u8>>,
}

impl Link {
    pub(super) fn new(transport: Box<dyn Transport>, step: Duration) -> Self {
        Self {
            transport,
            id: None,
            has_joined: false,
            ended: None,
            step,
            mirror: Mirror::default(),
            clock: Clock::default(),
            first_tick: 0,
            present: 0,
            inputs: VecDeque::new(),
            reported: 0,
            sequence: 0,
            unanswered: 0,
            since_report: 0.0,
            large_update: Vec::new(),
            incoming: VecDeque::new(),
            outgoing: Vec::new(),
        }
    }

    pub(super) fn joined_id(&self) -> Option<ClientId> {
        self.id.filter(|_| self.has_joined)
    }

    /// Whether enough has arrived for the game's systems to run.
    pub(super) fn can_predict(&self, catalogue: &Catalogue) -> bool {
        let has_waited = self.mirror.tick > self.first_tick + 8 * PATIENCE;
        // A large resource can take longer than that, and a system would fail without it.
        let has_globals = || {
            let mut globals = catalogue.numbered().filter(|(_, kind)| kind.access.is_global());
            globals.all(|(number, _)| self.mirror.find(global_id(number)).is_some())
        };
        self.clock.is_set() && (self.mirror.predicted_at > 0 || (has_waited && has_globals()))
    }

    pub(super) fn server_clock(&self, catalogue: &Catalogue) -> Option<values::Clock> {
        let replica = self.mirror.find(global_id(catalogue.clock))?;
        let clock: values::Clock = decode(replica.newest().row.get(catalogue.clock)?).ok()?;
        Some(clock).filter(|clock| !clock.step.is_zero())
    }

    /// What the client said for `tick`.
    pub(super) fn said(&self, tick: u64) -> Option<&Said> {
        let age = usize::try_from(self.present.checked_sub(tick)?).ok()?;
        self.inputs.get(self.inputs.len().checked_sub(age + 1)?)
    }

    /// Takes in what has arrived, and moves the clock on.
    pub(super) fn receive(
        &mut self,
        world: &mut World,
        catalogue: &Catalogue,
        delta: Duration,
        delay: f64,
    ) -> Result {
        let ticks = delta.div_duration_f64(self.step);
        if self.ended.is_none() {
            let mut events = Vec::new();
            self.transport.poll(delta, &mut events)?;
            self.clock.pass(ticks);
            if let Err(reason) = self.handle(events, catalogue) {
                self.id.into_iter().for_each(|id| self.transport.close(id));
                self.ended = Some(reason);
            }
        }
        world.insert_resource(LocalClient(self.joined_id()));
        // A message about an entity that is about to go can still be given its handle.
        self.deliver(world, catalogue, self.ended.is_some())?;
        if let Some(reason) = &self.ended {
            return Err(Error::Disconnected(reason.clone()));
        }
        self.step = self.server_clock(catalogue).map_or(self.step, |clock| clock.step);
        self.clock.steer(ticks, self.mirror.tick, delay);
        self.mirror.shown = self.clock.shown as u64;
        self.since_report += ticks;
        Ok(())
    }

    fn handle(&mut self, events: Vec<TransportEvent>, catalogue: &Catalogue) -> Result<(), Reason> {
        let before = self.mirror.tick;
        let mut packets = Vec::new();
        let mut large_updates = Vec::new();
        for event in events {
            match event {
                TransportEvent::Connected(id) => {
                    self.id = Some(id);
                    let hello = FromClient::Hello(catalogue.manifest.clone());
                    let bytes = encoded(&hello).map_err(Reason::malformed)?;
                    self.transport.send(id, Channel::Reliable, &bytes);
                    self.transport.flush();
                }
                TransportEvent::Disconnected(_, reason) | TransportEvent::Misbehaved(_, reason) => {
                    return Err(reason);
                }
                TransportEvent::Received(_, Channel::Unreliable, packet) => packets.push(packet),
                TransportEvent::Received(_, Channel::Reliable, bytes) => {
                    let notice = decode(&bytes).map_err(Reason::malformed)?;
                    large_updates.extend(self.take_notice(notice, catalogue)?);
                }
            }
        }
        if !self.has_joined {
            return Ok(());
        }
        // In order, none of the packets that arrived together overtakes another.
        packets.sort_by_key(|packet| self.mirror.place_of(packet));
        for packet in packets {
            let header = self.mirror.read_packet(&packet, catalogue).map_err(Reason::malformed)?;
            if let Some((sequence, age)) = header.and_then(|header| header.echo) {
                self.clock.note_echo(self.mirror.tick, sequence, age);
            }
            self.unanswered = 0;
        }
        if self.mirror.tick > before.max(self.first_tick) {
            self.clock.note_tick(self.mirror.tick);
        }
        let mut large_updates = large_updates.iter();
        large_updates
            .try_for_each(|one| self.mirror.read_large(one, catalogue))
            .map_err(Reason::malformed)
    }

    /// Returns the large update that the notice completes, if any.
    fn take_notice(
        &mut self,
        notice: FromServer,
        catalogue: &Catalogue,
    ) -> Result<Option<Vec<u8>>, Reason> {
        match notice {
            FromServer::Goodbye(reason) => return Err(reason),
            FromServer::Welcome { tick, step }
                if !self.has_joined && tick < 1 << 48 && !step.is_zero() =>
            {
                self.has_joined = true;
                self.first_tick = tick;
                self.mirror.tick = tick;
                self.step = step;
            }
            FromServer::Message { kind, tick, value } if self.has_joined => {
                let kind = usize::from(kind);
                if !catalogue.messages.get(kind).is_some_and(|message| message.goes_to_clients) {
                    return Err(Reason::malformed("it has a message that a server may not send"));
                }
                self.incoming.push_back(Incoming { kind, tick, value });
            }
            FromServer::Piece { is_first, is_last, bytes }
                if self.has_joined && self.large_update.len() <= 2 * MAX_ROW =>
            {
                if is_first {
                    self.large_update.clear();
                }
                self.large_update.extend(bytes);
                return Ok(is_last.then(|| std::mem::take(&mut self.large_update)));
            }
            _ => return Err(Reason::malformed("a notice is out of place")),
        }
        Ok(None)
    }

    /// Puts messages in their inboxes. One that names an unknown entity waits for the rest of its tick.
    fn deliver(
        &mut self,
        world: &mut World,
        catalogue: &Catalogue,
        is_last_chance: bool,
    ) -> Result {
        while let Some(message) = self.incoming.pop_front() {
            let access = catalogue.messages[message.kind].access;
            let mut is_whole = true;
            let value = access.remap(&message.value, &mut |entity| {
                let local = self.mirror.to_local(entity);
                // A blank names no entity, so there is nothing to wait for.
                is_whole &= entity == unreachable(entity) || local != unreachable(entity);
                local
            })?;
            let Mirror { whole_at, tick, has_news, .. } = self.mirror;
            let has_waited =
                whole_at >= message.tick || tick.saturating_sub(PATIENCE) >= message.tick;
            if !(is_whole || is_last_chance || (has_waited && !has_news)) {
                self.incoming.push_front(message);
                break;
            }
            access.deliver(world, ClientId::SERVER, value.len().max(MESSAGE_COST), &value)?;
        }
        Ok(())
    }

    /// Gives `input` to each tick that the clock has reached.
    pub(super) fn add_inputs(&mut self, input: &[u8]) {
        let target = (self.clock.predicted as u64).max(self.mirror.tick);
        for tick in self.present.max(target.saturating_sub(MAX_LEAD)) + 1..=target {
            let lag = ((tick as f64 - self.clock.on_screen) * 256.0).round() as u16;
            self.inputs.push_back(Said { input: input.to_vec(), lag });
        }
        self.present = self.present.max(target);
        self.inputs.drain(..self.inputs.len().saturating_sub(MAX_LEAD as usize));
        self.clock.on_screen = self.clock.shown;
    }

    /// Empties the outboxes into the queue of messages to send.
    pub(super) fn collect_messages(&mut self, world: &mut World, catalogue: &Catalogue) -> Result {
        let mut outcome = Ok(());
        for (kind, message) in (0..).zip(&catalogue.messages) {
            for (receiver, value) in message.access.take(world) {
                let name = message.schema.name();
                let checked = value.and_then(|value| {
                    if receiver.is_some_and(|receiver| receiver != ClientId::SERVER) {
                        let problem = format!("a client has sent a `{name}` to another client");
                        return Err(Error::misuse(problem, "let the server pass it on"));
                    } else if value.len() > MAX_MESSAGE {
                        let problem = format!("a message `{name}` has {} bytes", value.len());
                        let help = format!("split it into messages of at most {MAX_MESSAGE}");
                        return Err(Error::misuse(problem, help));
                    }
                    message.access.check(&value)?;
                    let value = message.access.remap(&value, &mut |one| to_server(world, one))?;
                    encoded(&FromClient::Message { kind, value })
                });
                self.outgoing.extend(checked.map_err(|error| outcome = Err(error)));
            }
        }
        outcome
    }

    /// Sends the messages, and a report if one is due.
    pub(super) fn send(&mut self, world: &mut World, catalogue: &Catalogue) -> Result {
        let collected = self.collect_messages(world, catalogue);
        let delivered = self.deliver(world, catalogue, false);
        let has_new_input = self.clock.is_set() && self.present > self.reported;
        let is_due =
            has_new_input || self.since_report >= if self.clock.is_set() { 2.0 } else { 1.0 };
        let Some(id) = self.id.filter(|_| is_due) else { return collected.and(delivered) };
        self.since_report = 0.0;
        self.reported = self.present;
        if self.has_joined {
            for message in self.outgoing.drain(..) {
                self.transport.send(id, Channel::Reliable, &message);
            }
            self.unanswered = self.unanswered.saturating_add(1);
            if self.unanswered <= UNANSWERED || self.unanswered.is_multiple_of(16) {
                let report = self.report(world, catalogue)?;
                self.transport.send(id, Channel::Unreliable, &report);
            }
        }
        self.transport.flush();
        collected.and(delivered)
    }

    fn report(&mut self, world: &World, catalogue: &Catalogue) -> Result<Vec<u8>> {
        self.sequence = self.sequence.wrapping_add(1);
        self.clock.note_report(self.sequence);
        let mut report = Report {
            sequence: self.sequence,
            acks: self.mirror.acks(),
            large_updates: self.mirror.large_updates,
            tick: self.present,
            steps: Vec::new(),
        };
        if let Some(listed) = &catalogue.input {
            let unconfirmed = (self.present - self.mirror.tick) as usize;
            for Said { input, lag } in self.inputs.iter().rev().take(unconfirmed.min(MAX_INPUTS)) {
                let input = (listed.remap)(input, &mut |entity| to_server(world, entity))?;
                report.steps.push(Said { input, lag: *lag });
            }
        }
        loop {
            match report.to_bytes() {
                bytes if bytes.len() <= MAX_PACKET => return Ok(bytes),
                _ => report.steps.pop(),
            };
        }
    }
}

fn to_server(world: &World, local: Entity) -> Entity {
    original_of(world, local).unwrap_or_else(|| unreachable(local))
}
