//! What one client sees, what it is known to have, and what is on its way to it.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};

use hashbrown::HashMap;
use sheaf_ecs::Entity;

use super::capture::{RecordId, Records};
use crate::components::{Blanks, unreachable};
use crate::protocol::values::{links, push_link};
use crate::protocol::{Catalogue, Kind};
use crate::wire::packets::{Report, is_global};
use crate::wire::row::{Bytes, Dated, Part, Parts, Row};
use crate::wire::{ACK_WINDOW, MAX_SLOTS, Parsed, widen};
use crate::{Error, Result};

/// The short number by which one client knows an entity.
pub(super) type SlotId = u32;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Use {
    Free,
    Visible,
    /// The client has yet to acknowledge that the entity has left.
    Leaving,
}

/// The part of a slot that every tick reads.
#[derive(Clone, Copy)]
pub(super) struct Watch {
    pub(super) record: RecordId,
    pub(super) state: Use,
    /// The serial number of the last row that was sent if the client is known to have it, or else 0.
    pub(super) settled: u64,
}

#[derive(Default)]
pub(super) struct Slot {
    /// Acknowledgements of earlier ticks concern an earlier use of the slot.
    epoch: u64,
    pub(super) last_sent: u64,
    /// The last row that was sent, with the tick at which it first was.
    latest: Option<Dated>,
    pub(super) newer: Option<Dated>,
    pub(super) older: Option<Dated>,
    /// A large update is on its way, and nothing else may be sent until that has arrived.
    pub(super) is_locked: bool,
    /// An update is too large for a packet, and has to wait for its turn.
    pub(super) is_large: bool,
    /// An update has gone out, so the client must be told when the entity leaves.
    may_be_known: bool,
    filtered: Option<Box<Filtered>>,
}

/// A row without its links and handles to entities that the client does not see.
struct Filtered {
    row: Row,
    /// The serial number of the whole row.
    whole: u64,
    /// Each entity that the whole row names, and whether the client saw it in this version of the view.
    named: Vec<(Entity, bool)>,
    version: u64,
}

struct Sent {
    sequence: u64,
    tick: u64,
    /// A removal has no row.
    updates: Vec<(SlotId, Option<Row>)>,
}

/// An update that goes over the reliable channel in pieces.
pub(super) struct Transfer {
    pub(super) slot: SlotId,
    pub(super) dated: Dated,
    pub(super) bytes: Vec<u8>,
    pub(super) sent: usize,
}

#[derive(Default)]
pub(super) struct View {
    pub(super) watches: Vec<Watch>,
    pub(super) slots: Vec<Slot>,
    by_id: HashMap<Entity, SlotId>,
    /// The lowest are reused first, which keeps the gaps between updates short.
    free: BinaryHeap<Reverse<SlotId>>,
    /// It goes up whenever an entity comes or goes.
    version: u64,
    /// How many packets have been sent.
    pub(super) sequence: u64,
    in_flight: VecDeque<Sent>,
    /// The two latest ticks that were acknowledged, the newer first.
    pub(super) acknowledged: [Option<u64>; 2],
    /// The tick at which the client last acknowledged a packet.
    pub(super) last_heard: u64,
    /// The large updates that have pieces left to send.
    pub(super) transfers: VecDeque<Transfer>,
    /// Those that were sent whole and are not confirmed, and how many are.
    pub(super) transferred: VecDeque<(SlotId, Dated)>,
    confirmed_transfers: u64,
}

impl View {
    pub(super) fn visible(&self) -> impl Iterator<Item = (SlotId, RecordId)> {
        let watches = (0..).zip(&self.watches);
        watches
            .filter(|(_, watch)| watch.state == Use::Visible)
            .map(|(slot, one)| (slot, one.record))
    }

    /// Lists the slots that may need an update. The loop has no branch, since none could be predicted.
    pub(super) fn list_unsettled(&self, records: &Records, slots: &mut Vec<SlotId>) {
        slots.resize(self.watches.len(), 0);
        let mut len = 0;
        for (slot, watch) in (0..).zip(&self.watches) {
            slots[len] = slot;
            let is_unsettled = records.serials[watch.record as usize] != watch.settled;
            len += usize::from(is_unsettled & (watch.state != Use::Free));
        }
        slots.truncate(len);
    }

    pub(super) fn sees(&self, entity: Entity) -> bool {
        let slot = self.by_id.get(&entity).filter(|_| !is_global(entity));
        slot.is_some_and(|slot| self.watches[*slot as usize].state == Use::Visible)
    }

    /// Whether the client sees the entity, or may not have heard yet that it has left.
    pub(super) fn knows(&self, entity: Entity) -> bool {
        self.by_id.contains_key(&entity) && !is_global(entity)
    }

    /// The entity that a client may mean by a handle. It cannot name one that it does not see.
    pub(super) fn admit(&self, entity: Entity) -> Entity {
        if self.sees(entity) { entity } else { unreachable(entity) }
    }

    pub(super) fn show(&mut self, record: RecordId, records: &mut Records, tick: u64) -> Result {
        let id = records.all[record as usize].id;
        let watch = Watch { record, state: Use::Visible, settled: 0 };
        let slot = match self.by_id.get(&id) {
            Some(slot) => *slot,
            None if self.by_id.len() == MAX_SLOTS => {
                let problem = format!("a client would see over {MAX_SLOTS} entities");
                return Err(Error::misuse(problem, "limit its interest by distance or by a rule"));
            }
            None => {
                let slot = self.free.pop().map_or(self.slots.len() as SlotId, |Reverse(slot)| slot);
                if slot as usize == self.slots.len() {
                    self.watches.push(watch);
                    self.slots.push(Slot::default());
                }
                self.by_id.insert(id, slot);
                records.watch(record);
                slot
            }
        };
        self.watches[slot as usize] = watch;
        self.restart(slot, tick);
        Ok(())
    }

    pub(super) fn hide(&mut self, slot: SlotId, records: &mut Records, tick: u64) {
        self.watches[slot as usize].state = Use::Leaving;
        self.watches[slot as usize].settled = 0;
        if let Some(position) = self.transfers.iter().position(|transfer| transfer.slot == slot) {
            self.transfers.remove(position);
            self.slots[slot as usize].is_locked = false;
        }
        self.restart(slot, tick);
        if !self.slots[slot as usize].may_be_known {
            self.vacate(slot, records);
        }
    }

    fn vacate(&mut self, slot: SlotId, records: &mut Records) {
        let watch = &mut self.watches[slot as usize];
        watch.state = Use::Free;
        self.slots[slot as usize] = Slot { epoch: u64::MAX, ..Slot::default() };
        self.by_id.remove(&records.all[watch.record as usize].id);
        self.free.push(Reverse(slot));
        records.unwatch(watch.record);
    }

    fn restart(&mut self, slot: SlotId, tick: u64) {
        let slot = &mut self.slots[slot as usize];
        let Slot { is_locked, may_be_known, .. } = *slot;
        *slot =
            Slot { epoch: tick, last_sent: tick - 1, is_locked, may_be_known, ..Slot::default() };
        self.version += 1;
    }

    /// Lets go of the records, for a client that has left.
    pub(super) fn release(self, records: &mut Records) {
        let used = self.watches.iter().filter(|watch| watch.state != Use::Free);
        used.for_each(|watch| records.unwatch(watch.record));
    }

    /// The row without its links and handles to entities that the client does not see.
    pub(super) fn filter(
        &mut self,
        slot: SlotId,
        whole: &Row,
        catalogue: &Catalogue,
    ) -> Result<&Row> {
        let holds = |known: &Filtered| {
            let is_unchanged = |&(entity, was_seen): &_| self.sees(entity) == was_seen;
            known.whole == whole.serial
                && (known.version == self.version || known.named.iter().all(is_unchanged))
        };
        let is_current = self.slots[slot as usize].filtered.as_deref().is_some_and(holds);
        let mut filtered = match self.slots[slot as usize].filtered.take() {
            Some(known) if is_current => known,
            _ => {
                let mut named = Vec::new();
                let parts = self.visible_parts(whole, catalogue, &mut named)?;
                let row = if *parts == **whole { whole.clone() } else { Row::new(&parts) };
                Box::new(Filtered { row, whole: whole.serial, named, version: 0 })
            }
        };
        filtered.version = self.version;
        Ok(&self.slots[slot as usize].filtered.insert(filtered).row)
    }

    /// Whether the client is known to have the values of a row whose serial number it has not
    /// settled. Even an empty update would tell it that something hidden has changed.
    #[inline]
    pub(super) fn has_values_of(&mut self, slot: SlotId, row: &Row) -> bool {
        let latest = self.slots[slot as usize].latest.as_mut();
        let Some(latest) = latest.filter(|latest| *latest.row == **row) else { return false };
        latest.row = row.clone();
        let settled = &mut self.watches[slot as usize].settled;
        if *settled != 0 {
            *settled = row.serial;
        }
        *settled != 0
    }

    fn visible_parts(
        &self,
        whole: &Row,
        catalogue: &Catalogue,
        named: &mut Vec<(Entity, bool)>,
    ) -> Result<Parts> {
        let mut sees = |entity| {
            let is_seen = self.sees(entity);
            named.push((entity, is_seen));
            is_seen
        };
        let mut parts = Parts::new();
        for part in whole.iter() {
            let kind = &catalogue.kinds[usize::from(part.kind)];
            let Some(fewest) = kind.access.fewest_links() else {
                let value = blank_out(kind, &part.value, &mut sees)?;
                let value = value.map_or_else(|| part.value.clone(), |value| Bytes::new(&value));
                parts.push(Part { kind: part.kind, value });
                continue;
            };
            let mut list = Vec::new();
            let mut count = 0;
            for (target, payload) in links(&part.value) {
                if sees(target) {
                    let blanked = blank_out(kind, payload, &mut sees)?;
                    push_link(&mut list, target, blanked.as_deref().unwrap_or(payload));
                    count += 1;
                }
            }
            if count >= fewest {
                parts.push(Part { kind: part.kind, value: Bytes::new(&list) });
            }
        }
        Ok(parts)
    }

    /// Notes that an update of the slot goes out in `tick`.
    #[inline]
    pub(super) fn note_update(&mut self, slot: SlotId, row: Option<&Row>, tick: u64) {
        self.watches[slot as usize].settled = 0;
        let slot = &mut self.slots[slot as usize];
        slot.last_sent = tick;
        slot.may_be_known = true;
        if let Some(row) = row
            && slot.latest.as_ref().is_none_or(|latest| latest.row.serial != row.serial)
        {
            slot.latest = Some(Dated { tick, row: row.clone() });
        }
    }

    pub(super) fn note_packet(&mut self, tick: u64, updates: Vec<(SlotId, Option<Row>)>) {
        while self.in_flight.front().is_some_and(|sent| tick - sent.tick >= ACK_WINDOW) {
            self.in_flight.pop_front();
        }
        self.sequence += 1;
        self.in_flight.push_back(Sent { sequence: self.sequence, tick, updates });
    }

    pub(super) fn acknowledge(
        &mut self,
        report: &Report,
        tick: u64,
        records: &mut Records,
    ) -> Parsed {
        let newest = widen(report.acks.newest, self.sequence).unwrap_or(u64::MAX);
        let confirmed = report.large_updates.saturating_sub(self.confirmed_transfers);
        if (newest > self.sequence && report.acks.mask != 0)
            || confirmed > self.transferred.len() as u64
        {
            return Err("it acknowledges what was never sent");
        }
        let is_acknowledged = |sent: &Sent| {
            let age = newest.checked_sub(sent.sequence).filter(|age| *age < 64);
            age.is_some_and(|age| report.acks.mask >> age & 1 == 1)
        };
        let mut position = 0;
        while let Some(sent) = self.in_flight.get(position).filter(|sent| sent.sequence <= newest) {
            if !is_acknowledged(sent) {
                position += 1;
            } else if let Some(sent) = self.in_flight.remove(position) {
                self.last_heard = tick;
                if self.acknowledged[0] < Some(sent.tick) {
                    self.acknowledged = [Some(sent.tick), self.acknowledged[0]];
                }
                for (slot, row) in sent.updates {
                    self.confirm(slot, sent.tick, row, records);
                }
            }
        }
        for _ in 0..confirmed {
            let Some((slot, Dated { tick, row })) = self.transferred.pop_front() else { break };
            self.confirmed_transfers += 1;
            self.slots[slot as usize].is_locked = false;
            self.confirm(slot, tick, Some(row), records);
        }
        Ok(())
    }

    /// Notes that the client has had an update.
    #[inline]
    fn confirm(&mut self, id: SlotId, tick: u64, row: Option<Row>, records: &mut Records) {
        let watch = &mut self.watches[id as usize];
        let slot = &mut self.slots[id as usize];
        if tick < slot.epoch || slot.newer.as_ref().is_some_and(|newer| newer.tick >= tick) {
            return;
        }
        if let Some(row) = row {
            if let Some(latest) = slot.latest.as_ref().filter(|latest| latest.tick <= tick) {
                watch.settled = latest.row.serial;
            }
            slot.older = slot.newer.replace(Dated { tick, row });
        } else {
            self.vacate(id, records);
        }
    }
}

/// The value with blanks for the handles that the client does not see, if its type can hold any.
fn blank_out(
    kind: &Kind,
    value: &[u8],
    mut sees: impl FnMut(Entity) -> bool,
) -> Result<Option<Vec<u8>>> {
    let mut blanks = Blanks::default();
    let mut blank = |entity| blanks.unless(sees(entity), entity);
    kind.remap.as_ref().map(|remap| remap(value, &mut blank)).transpose()
}
