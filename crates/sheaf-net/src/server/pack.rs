//! Spending one client's budget for a tick: choosing updates, and putting them in packets.

use std::collections::BTreeSet;

use super::bodies::{Bodies, Body};
use super::capture::Records;
use super::peer::Peer;
use super::view::{SlotId, Transfer, Use, View};
use crate::protocol::Catalogue;
use crate::protocol::values::encoded;
use crate::transport::Channel;
use crate::wire::bits::{BitWriter, count_bits};
use crate::wire::packets::{Ages, FromServer, Header, Lead};
use crate::wire::row::{Baselines, Dated, Row};
use crate::wire::{ACK_WINDOW, MAX_PACKET};
use crate::{ClientId, Result};

/// How much more important resources, removals and predicted entities are than the rest.
const URGENCY: f32 = 64.0;
/// A packet counts as full once this many updates have not fitted.
const MAX_MISFITS: usize = 8;
/// No further packet is begun with fewer bytes than this left.
const SMALLEST_PACKET: usize = 64;
/// The most bytes that a piece of a large update takes besides its share of the update.
const PIECE_HEADER: usize = 6;

type Send<'a> = &'a mut dyn FnMut(Channel, &[u8]);

/// An update that the client needs.
struct Due {
    slot: SlotId,
    /// A removal has no row.
    row: Option<Row>,
    priority: f32,
    is_urgent: bool,
    /// These two are set by `Turn::encode`.
    lead: Lead,
    body: Body,
}

/// The buffers that all clients' packets are made in.
#[derive(Default)]
pub(super) struct Packer {
    bodies: Bodies,
    unsettled: Vec<SlotId>,
    due: Vec<Due>,
    chosen: Vec<Due>,
    out: BitWriter,
}

/// The work for one client.
struct Turn<'a> {
    peer: &'a mut Peer,
    bodies: &'a mut Bodies,
    records: &'a Records,
    catalogue: &'a Catalogue,
    tick: u64,
    /// Its two flags are cleared as soon as an update is held back.
    header: Header,
}

impl Packer {
    pub(super) fn begin_tick(&mut self) {
        self.bodies.clear();
    }

    pub(super) fn pack(
        &mut self,
        client: ClientId,
        peer: &mut Peer,
        records: &Records,
        catalogue: &Catalogue,
        tick: u64,
        send: Send<'_>,
    ) -> Result {
        let Self { bodies, unsettled, due, chosen, out } = self;
        peer.view.list_unsettled(records, unsettled);
        let [newer, older] = peer.view.acknowledged;
        let header = Header {
            sequence: 0,
            tick: tick as u16,
            has_all: true,
            has_predicted: true,
            usual: newer.map_or(Ages::default(), |newer| Ages::new(tick, newer, older)),
            echo: peer.newest.map(|(sequence, arrival)| (sequence, tick - arrival)),
        };
        let mut turn = Turn { peer, bodies, records, catalogue, tick, header };
        turn.list_due(client, unsettled, due)?;

        let budget = turn.peer.budget;
        let reserved = unsent(&turn.peer.view).min(budget / 2);
        let mut spent = 0;
        loop {
            out.clear();
            turn.header.write(out);
            let room = 8 * (budget - reserved - spent).min(MAX_PACKET);
            let capacity = room.saturating_sub(out.len() + count_bits(due.len()));
            let is_first = spent == 0;
            if is_first && turn.all_fit(due, capacity) {
                std::mem::swap(due, chosen);
            } else {
                turn.choose(due, chosen, capacity, is_first);
            }
            if chosen.is_empty() && !is_first {
                break;
            }
            due.iter().for_each(|left| turn.hold_back(left.is_urgent));
            let packet = turn.write(chosen, out);
            send(Channel::Unreliable, &packet);
            spent += packet.len();
            if due.is_empty() || spent + reserved + SMALLEST_PACKET > budget {
                break;
            }
            // A later packet cannot vouch for the first, which may be lost.
            turn.hold_back(true);
        }
        spent += send_pieces(&mut turn.peer.view, budget.saturating_sub(spent), send)?;
        turn.peer.tally.replication_bytes += spent as u64;
        Ok(())
    }
}

impl Turn<'_> {
    fn hold_back(&mut self, is_urgent: bool) {
        self.header.has_all = false;
        self.header.has_predicted &= !is_urgent;
    }

    /// Lists the slots whose present state the client is not known to have, in ascending order.
    fn list_due(&mut self, client: ClientId, unsettled: &[SlotId], due: &mut Vec<Due>) -> Result {
        due.clear();
        for &slot in unsettled {
            let view = &mut self.peer.view;
            let watch = view.watches[slot as usize];
            let record = &self.records.all[watch.record as usize];
            let row = match watch.state {
                Use::Free => continue,
                Use::Leaving => None,
                Use::Visible => {
                    let mut row = self.records.row_for(watch.record, client);
                    if record.names_others {
                        row = view.filter(slot, row, self.catalogue)?;
                    }
                    if row.serial == watch.settled {
                        continue;
                    }
                    let row = row.clone();
                    if view.has_values_of(slot, &row) {
                        continue;
                    }
                    Some(row)
                }
            };
            let is_urgent = row.is_none() || record.is_predicted || record.owner == Some(client);
            let state = &view.slots[slot as usize];
            if state.is_locked {
                self.hold_back(is_urgent);
                continue;
            }
            let importance = record.importance * if is_urgent { URGENCY } else { 1.0 };
            let priority = importance * (self.tick - state.last_sent) as f32;
            let body = Body::default();
            due.push(Due { slot, row, priority, is_urgent, lead: Lead::Removal, body });
        }
        Ok(())
    }

    /// Writes the update's row unless that has been done, and returns the bits after its slot.
    #[inline]
    fn encode(&mut self, due: &mut Due) -> usize {
        if let Some(row) = &due.row {
            let view = &self.peer.view;
            let slot = &view.slots[due.slot as usize];
            let newer = slot.newer.as_ref();
            let older = slot.older.as_ref();
            let baselines = Baselines { tick: self.tick, newer, older };
            due.body = self.bodies.get(&self.catalogue.kinds, row, baselines);
            let record = view.watches[due.slot as usize].record;
            due.lead =
                match newer.map(|one| Ages::new(self.tick, one.tick, older.map(|one| one.tick))) {
                    None => Lead::Fresh(self.records.all[record as usize].id),
                    Some(ages) if ages == self.header.usual => Lead::Usual,
                    Some(ages) => Lead::Against(ages),
                };
        }
        due.lead.bits() + due.body.bits as usize
    }

    fn all_fit(&mut self, due: &mut [Due], capacity: usize) -> bool {
        let mut bits = 0;
        let mut next = 0;
        due.iter_mut().all(|due| {
            if self.waits_to_be_transferred(due) {
                return false;
            }
            bits += count_bits((due.slot - next) as usize) + self.encode(due);
            next = due.slot + 1;
            bits <= capacity
        })
    }

    /// Whether the update is likely to be large while enough large ones are under way. Writing it
    /// would then be a waste of time.
    fn waits_to_be_transferred(&self, due: &Due) -> bool {
        self.peer.view.slots[due.slot as usize].is_large && !self.can_transfer()
    }

    /// Whether another large update may begin. Each is kept until it is confirmed, so none begins
    /// for a client that is far behind with that.
    fn can_transfer(&self) -> bool {
        let view = &self.peer.view;
        let oldest = view.transferred.front();
        unsent(view) < self.peer.budget
            && oldest.is_none_or(|(_, dated)| self.tick - dated.tick < ACK_WINDOW)
    }

    /// Moves the updates with the highest priority that fit in `capacity` bits to `chosen`.
    fn choose(
        &mut self,
        due: &mut Vec<Due>,
        chosen: &mut Vec<Due>,
        capacity: usize,
        is_first: bool,
    ) {
        if is_first {
            due.sort_unstable_by(|a, b| {
                a.priority.total_cmp(&b.priority).then(b.slot.cmp(&a.slot))
            });
        }
        let mut slots = BTreeSet::new();
        let mut misfits = Vec::new();
        let mut used = 0;
        while misfits.len() < MAX_MISFITS
            && let Some(mut update) = due.pop()
        {
            if self.waits_to_be_transferred(&update) {
                self.hold_back(update.is_urgent);
                continue;
            }
            let bits = self.encode(&mut update);
            // What does not fit in a first packet by itself would wait for ever.
            if is_first
                && update.row.is_some()
                && count_bits(update.slot as usize) + bits > capacity
            {
                self.hold_back(update.is_urgent);
                self.transfer(update);
                continue;
            }
            let total = used + bits + gap_bits(&slots, update.slot);
            if total.saturating_sub(split_gap_bits(&slots, update.slot)) <= capacity {
                used = total - split_gap_bits(&slots, update.slot);
                slots.insert(update.slot);
                chosen.push(update);
            } else {
                misfits.push(update);
            }
        }
        due.extend(misfits.into_iter().rev());
        chosen.sort_unstable_by_key(|update| update.slot);
    }

    fn write(&mut self, chosen: &mut Vec<Due>, out: &mut BitWriter) -> Vec<u8> {
        let Peer { view, tally, .. } = self.peer;
        self.header.sequence = (view.sequence + 1) as u16;
        out.clear();
        self.header.write(out);
        out.count(chosen.len());
        let mut next = 0;
        let mut updates = Vec::with_capacity(chosen.len());
        for Due { slot, row, lead, body, .. } in chosen.drain(..) {
            out.count((slot - next) as usize);
            next = slot + 1;
            lead.write(out);
            self.bodies.copy(body, out, &mut tally.value_bits);
            view.note_update(slot, row.as_ref(), self.tick);
            view.slots[slot as usize].is_large = false;
            updates.push((slot, row));
        }
        view.note_packet(self.tick, updates);
        out.to_bytes()
    }

    /// Queues an update for the reliable channel, unless that has enough to do.
    fn transfer(&mut self, update: Due) {
        let can_begin = self.can_transfer();
        let Peer { view, tally, .. } = self.peer;
        view.slots[update.slot as usize].is_large = !can_begin;
        let Some(row) = update.row.filter(|_| can_begin) else { return };
        let mut out = BitWriter::default();
        out.number(self.tick);
        out.count(update.slot as usize);
        match update.lead {
            Lead::Usual => Lead::Against(self.header.usual).write(&mut out),
            lead => lead.write(&mut out),
        }
        self.bodies.copy(update.body, &mut out, &mut tally.value_bits);
        view.note_update(update.slot, Some(&row), self.tick);
        view.slots[update.slot as usize].is_locked = true;
        let dated = Dated { tick: self.tick, row };
        let bytes = out.to_bytes();
        view.transfers.push_back(Transfer { slot: update.slot, dated, bytes, sent: 0 });
    }
}

/// The bits of the gaps before and after `slot`, once it is among `slots`.
fn gap_bits(slots: &BTreeSet<SlotId>, slot: SlotId) -> usize {
    let start = slots.range(..slot).next_back().map_or(0, |before| before + 1);
    let after = slots.range(slot..).next();
    count_bits((slot - start) as usize)
        + after.map_or(0, |after| count_bits((after - slot - 1) as usize))
}

/// The bits of the gap that `slot` would split.
fn split_gap_bits(slots: &BTreeSet<SlotId>, slot: SlotId) -> usize {
    let start = slots.range(..slot).next_back().map_or(0, |before| before + 1);
    slots.range(slot..).next().map_or(0, |after| count_bits((after - start) as usize))
}

/// The bytes that the queued large updates still need.
fn unsent(view: &View) -> usize {
    let rest = |transfer: &Transfer| transfer.bytes.len() - transfer.sent + PIECE_HEADER;
    view.transfers.iter().map(rest).sum()
}

/// Sends up to `room` bytes of the large updates, and returns how many it did.
fn send_pieces(view: &mut View, room: usize, send: Send<'_>) -> Result<usize> {
    let mut spent = 0;
    while let Some(mut transfer) = view.transfers.pop_front_if(|_| spent + PIECE_HEADER < room) {
        let start = transfer.sent;
        let share = (room - spent).min(MAX_PACKET) - PIECE_HEADER;
        transfer.sent = (start + share).min(transfer.bytes.len());
        let is_last = transfer.sent == transfer.bytes.len();
        let bytes = transfer.bytes[start..transfer.sent].to_vec();
        let piece = encoded(&FromServer::Piece { is_first: start == 0, is_last, bytes })?;
        send(Channel::Reliable, &piece);
        spent += piece.len();
        if is_last {
            view.transferred.push_back((transfer.slot, transfer.dated));
        } else {
            view.transfers.push_front(transfer);
        }
    }
    Ok(spent)
}
