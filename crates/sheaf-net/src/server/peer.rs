//! One connection, and the checks on all that comes from it.

use std::time::Duration;

use sheaf_ecs::World;
use sheaf_ecs::schema::decode;

use super::Limits;
use super::capture::Records;
use super::inputs::Inputs;
use super::traffic::Tally;
use super::view::View;
use crate::messages::MESSAGE_COST;
use crate::protocol::Catalogue;
use crate::transport::{Allowance, Channel};
use crate::wire::packets::{FromClient, Report};
use crate::wire::{MAX_PACKET, MAX_RELIABLE};
use crate::{ClientId, Reason};

const PACKET_BURST: f64 = 256.0;
const MESSAGE_BURST: f64 = (256 << 10) as f64;
/// How long a dismissed client stays connected to hear the reason.
const FAREWELL: Duration = Duration::from_secs(1);

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Stage {
    /// The client has yet to present its protocol.
    Arriving,
    Joined,
    Leaving,
}

pub(super) struct Peer {
    pub(super) stage: Stage,
    time_in_stage: Duration,
    /// Until it has been given a `Connection`, any with its id is that of an earlier connection.
    pub(super) has_entity: bool,
    packets: Allowance,
    message_bytes: Allowance,
    /// What the client's messages in the inboxes count for. Each poll counts it anew.
    pub(super) unread: usize,
    /// The client's newest packet, and the tick that came next when it arrived.
    pub(super) newest: Option<(u16, u64)>,
    pub(super) budget: usize,
    pub(super) inputs: Inputs,
    pub(super) view: View,
    pub(super) tally: Tally,
}

pub(super) struct Context<'a> {
    pub(super) client: ClientId,
    pub(super) catalogue: &'a Catalogue,
    pub(super) limits: &'a Limits,
    /// The last tick that was sent.
    pub(super) tick: u64,
}

impl Peer {
    pub(super) fn new(budget: usize, catalogue: &Catalogue) -> Self {
        Self {
            stage: Stage::Arriving,
            time_in_stage: Duration::ZERO,
            has_entity: false,
            packets: Allowance::new(PACKET_BURST),
            message_bytes: Allowance::new(MESSAGE_BURST),
            unread: 0,
            newest: None,
            budget,
            inputs: Inputs::default(),
            view: View::default(),
            tally: Tally::new(catalogue),
        }
    }

    pub(super) fn has_joined(&self) -> bool {
        self.stage == Stage::Joined
    }

    /// Says whether the peer has been arriving or leaving for too long.
    pub(super) fn pass_time(&mut self, elapsed: Duration, step: Duration, limits: &Limits) -> bool {
        self.time_in_stage = self.time_in_stage.saturating_add(elapsed);
        self.packets.earn(elapsed.div_duration_f64(step) * f64::from(limits.packets_per_step));
        self.message_bytes.earn(elapsed.as_secs_f64() * f64::from(limits.message_bytes_per_second));
        self.unread = 0;
        match self.stage {
            Stage::Arriving => self.time_in_stage > limits.timeout,
            Stage::Joined => false,
            Stage::Leaving => self.time_in_stage > FAREWELL,
        }
    }

    pub(super) fn leave(&mut self, records: &mut Records) {
        self.stage = Stage::Leaving;
        self.time_in_stage = Duration::ZERO;
        self.inputs = Inputs::default();
        std::mem::take(&mut self.view).release(records);
    }

    /// Acts on what the client has sent, or says why it must go.
    pub(super) fn take_in(
        &mut self,
        channel: Channel,
        bytes: &[u8],
        context: &Context<'_>,
        world: &mut World,
        records: &mut Records,
    ) -> Result<(), Reason> {
        let cost = bytes.len().max(MESSAGE_COST);
        let (limit, allowance, spent) = match channel {
            Channel::Unreliable => (MAX_PACKET, &mut self.packets, 1),
            Channel::Reliable => (MAX_RELIABLE, &mut self.message_bytes, cost),
        };
        if self.stage == Stage::Leaving {
            return Ok(());
        } else if bytes.len() > limit {
            return Err(Reason::TooLarge { bytes: bytes.len() as u64, limit: limit as u64 });
        } else if !allowance.spend(spent as f64) {
            return Err(Reason::TooFrequent);
        }
        if channel == Channel::Unreliable {
            // One that comes before the greeting was sent on an earlier connection.
            return if self.has_joined() { self.report(bytes, context, records) } else { Ok(()) };
        }
        match (decode(bytes).map_err(Reason::malformed)?, self.stage) {
            (FromClient::Hello(manifest), Stage::Arriving) => {
                if let Some(differences) = context.catalogue.manifest.differences(&manifest) {
                    return Err(Reason::OtherProtocol(differences));
                }
                self.stage = Stage::Joined;
                self.view.last_heard = context.tick;
                Ok(())
            }
            (FromClient::Message { kind, value }, Stage::Joined) => {
                self.message(kind, &value, cost, context, world)
            }
            _ => Err(Reason::malformed("a greeting must come first, and only once")),
        }
    }

    fn report(
        &mut self,
        bytes: &[u8],
        context: &Context<'_>,
        records: &mut Records,
    ) -> Result<(), Reason> {
        let report = Report::read(bytes).map_err(Reason::malformed)?;
        let is_newer = |(newest, _): (u16, _)| report.sequence.wrapping_sub(newest) as i16 > 0;
        if self.newest.is_none_or(is_newer) {
            self.newest = Some((report.sequence, context.tick + 1));
        }
        self.view.acknowledge(&report, context.tick, records).map_err(Reason::malformed)?;
        self.inputs.take_in(report, context, &self.view).map_err(Reason::malformed)
    }

    fn message(
        &mut self,
        kind: u16,
        value: &[u8],
        cost: usize,
        context: &Context<'_>,
        world: &mut World,
    ) -> Result<(), Reason> {
        let message = context.catalogue.messages.get(usize::from(kind));
        let access = message
            .filter(|message| message.goes_to_server)
            .ok_or_else(|| Reason::malformed("it has a message that clients may not send"))?
            .access;
        self.unread += cost;
        if self.unread > context.limits.unread_bytes {
            return Err(Reason::Unread);
        }
        access
            .check(value)
            .and_then(|()| access.remap(value, &mut |entity| self.view.admit(entity)))
            .and_then(|value| access.deliver(world, context.client, cost, &value))
            .map_err(Reason::malformed)
    }
}
