//! The client's encoded copy of what the server has sent, and the reading of updates into it.

use std::collections::VecDeque;

use hashbrown::HashMap;
use sheaf_ecs::Entity;

use crate::components::unreachable;
use crate::protocol::{Catalogue, Kind};
use crate::wire::bits::BitReader;
use crate::wire::packets::{Acks, Ages, Header, Lead, is_global};
use crate::wire::row::{self, Baselines, Dated};
use crate::wire::{ACK_WINDOW, MAX_SLOTS, Parsed, widen};
use crate::{Remote, Result};

/// For how many ticks rows are kept to interpolate between.
const SAMPLED_TICKS: u64 = 320;

/// What has arrived of one entity or global value.
pub(super) struct Replica {
    /// The id on the server.
    pub(super) id: Entity,
    pub(super) local: Option<Entity>,
    /// The rows that the server may yet write against, the oldest first. It is never empty.
    rows: VecDeque<Dated>,
    /// The rows to interpolate between, the oldest first. It is empty if they have nothing to blend.
    pub(super) samples: VecDeque<Dated>,
    /// Its newest row has yet to be applied to the world.
    pub(super) is_dirty: bool,
    /// The tick of its first row.
    pub(super) arrived_at: u64,
    /// The tick as of which the world was last made to agree with it.
    pub(super) matched_at: u64,
}

impl Replica {
    pub(super) fn newest(&self) -> &Dated {
        self.rows.back().expect("a replica is made with its first row")
    }

    fn at(&self, tick: Option<u64>) -> Parsed<&Dated> {
        let found = self.rows.iter().find(|dated| Some(dated.tick) == tick);
        found.ok_or("it is written against a row that never arrived")
    }
}

#[derive(Default)]
pub(super) struct Mirror {
    pub(super) slots: Vec<Option<Replica>>,
    by_id: HashMap<Entity, usize>,
    /// The newest tick that has arrived. Packets of earlier ticks are dropped.
    pub(super) tick: u64,
    /// The newest ticks as of which the mirror was known to have everything, and all that is predicted.
    pub(super) whole_at: u64,
    pub(super) predicted_at: u64,
    /// The number of the newest packet that was taken in, and the mask of `Acks`.
    sequence: u64,
    mask: u64,
    pub(super) large_updates: u64,
    /// Something has arrived since the mirror was last applied.
    pub(super) has_news: bool,
    /// The newest tick as of which the world was given the server's states.
    pub(super) states_matched_at: u64,
    /// The predicted spawns that the server has neither confirmed nor refuted, each with the first
    /// tick that could have done so.
    pub(super) pending: HashMap<Entity, u64>,
    /// Rows before this tick are no longer needed for interpolation.
    pub(super) shown: u64,
}

impl Mirror {
    pub(super) fn find(&self, on_server: Entity) -> Option<&Replica> {
        self.slots[*self.by_id.get(&on_server)?].as_ref()
    }

    pub(super) fn replicas(&self) -> impl Iterator<Item = &Replica> {
        self.slots.iter().flatten()
    }

    /// The entities that have copies in the world, with those copies.
    pub(super) fn copies(&self) -> impl Iterator<Item = (Entity, &Replica)> {
        self.replicas().filter_map(|replica| Some((replica.local?, replica)))
    }

    pub(super) fn to_local(&self, on_server: Entity) -> Entity {
        let local = self.find(on_server).and_then(|replica| replica.local);
        local.unwrap_or_else(|| unreachable(on_server))
    }

    /// A value of the server's, with this world's handles in it.
    pub(super) fn translate<'v>(
        &self,
        kind: &Kind,
        value: &'v [u8],
    ) -> Result<std::borrow::Cow<'v, [u8]>> {
        Ok(match &kind.remap {
            Some(remap) => remap(value, &mut |entity| self.to_local(entity))?.into(),
            None => value.into(),
        })
    }

    /// Whether `local` is the copy of the entity that its `Remote` names.
    pub(super) fn is_copy(&self, local: Entity, remote: Remote) -> bool {
        self.find(remote.on_server()).is_some_and(|replica| replica.local == Some(local))
    }

    pub(super) fn acks(&self) -> Acks {
        Acks { newest: self.sequence as u16, mask: self.mask }
    }

    /// Where a packet belongs among the others.
    pub(super) fn place_of(&self, packet: &[u8]) -> Option<u64> {
        widen(u16::from_le_bytes(*packet.first_chunk()?), self.sequence)
    }

    /// Takes in a packet and returns its header, unless it is repeated or has been overtaken.
    pub(super) fn read_packet(
        &mut self,
        packet: &[u8],
        catalogue: &Catalogue,
    ) -> Parsed<Option<Header>> {
        let input = &mut BitReader::new(packet);
        let header = Header::read(input)?;
        let tick = widen(header.tick, self.tick).filter(|tick| *tick >= self.tick.max(1));
        let (Some(tick), Some(sequence)) = (tick, self.place_of(packet)) else { return Ok(None) };
        if sequence > self.sequence {
            self.mask = self.mask.unbounded_shl((sequence - self.sequence) as u32);
            self.sequence = sequence;
        }
        let bit = 1u64.unbounded_shl((self.sequence - sequence) as u32);
        if self.mask & bit == bit {
            return Ok(None);
        }
        self.mask |= bit;

        let mut next = 0;
        for _ in 0..input.count()? {
            let slot = next + input.count()?;
            self.read_update(slot, tick, header.usual, input, catalogue)?;
            next = slot + 1;
        }
        input.finish()?;
        self.tick = tick;
        self.has_news = true;
        if header.has_all {
            self.whole_at = tick;
        }
        if header.has_predicted {
            self.predicted_at = tick;
        }
        Ok(Some(header))
    }

    /// Takes in an update that came in pieces. The server sent nothing else for its slot meanwhile.
    pub(super) fn read_large(&mut self, bytes: &[u8], catalogue: &Catalogue) -> Parsed {
        let input = &mut BitReader::new(bytes);
        let tick = input.number()?;
        if tick > self.tick + u64::from(u16::MAX) {
            return Err("its tick is far in the future");
        }
        let slot = input.count()?;
        self.read_update(slot, tick, Ages::default(), input, catalogue)?;
        self.tick = self.tick.max(tick);
        self.large_updates += 1;
        self.has_news = true;
        input.finish()
    }

    fn read_update(
        &mut self,
        slot: usize,
        tick: u64,
        usual: Ages,
        input: &mut BitReader<'_>,
        catalogue: &Catalogue,
    ) -> Parsed {
        if slot >= MAX_SLOTS {
            return Err("it has too high a slot");
        } else if slot >= self.slots.len() {
            self.slots.resize_with(slot + 1, || None);
        }
        let ages = match Lead::read(input)? {
            Lead::Removal => {
                self.remove(slot);
                return Ok(());
            }
            Lead::Fresh(id) => {
                let baselines = Baselines { tick, newer: None, older: None };
                let row = row::read(&catalogue.kinds, baselines, input)?;
                if self.slots[slot].as_ref().is_none_or(|replica| replica.id != id) {
                    self.add(slot, id, tick)?;
                }
                return self.push(slot, Dated { tick, row }, [None; 2], catalogue);
            }
            Lead::Usual => usual,
            Lead::Against(ages) => ages,
        };
        let replica = self.slots[slot].as_ref().ok_or("it updates an empty slot")?;
        let newer = replica.at(tick.checked_sub(ages.newer))?;
        let older = (ages.between > 0).then(|| replica.at(newer.tick.checked_sub(ages.between)));
        let older = older.transpose()?;
        let row =
            row::read(&catalogue.kinds, Baselines { tick, newer: Some(newer), older }, input)?;
        let used = [Some(newer.tick), older.map(|older| older.tick)];
        self.push(slot, Dated { tick, row }, used, catalogue)
    }

    fn add(&mut self, slot: usize, id: Entity, arrived_at: u64) -> Parsed {
        self.remove(slot);
        if self.by_id.insert(id, slot).is_some() {
            return Err("it has one entity in two slots");
        }
        let rows = VecDeque::new();
        let samples = VecDeque::new();
        self.slots[slot] = Some(Replica {
            id,
            local: None,
            rows,
            samples,
            is_dirty: true,
            arrived_at,
            matched_at: 0,
        });
        Ok(())
    }

    fn remove(&mut self, slot: usize) {
        if let Some(replica) = self.slots[slot].take() {
            self.by_id.remove(&replica.id);
        }
    }

    /// Adds a row that was written against the rows of the ticks `used`, the newer first.
    fn push(
        &mut self,
        slot: usize,
        new: Dated,
        used: [Option<u64>; 2],
        catalogue: &Catalogue,
    ) -> Parsed {
        let Some(replica) = &mut self.slots[slot] else { return Ok(()) };
        let kinds = || new.row.iter().map(|part| &catalogue.kinds[usize::from(part.kind)]);
        let last = replica.rows.back();
        replica.is_dirty |= last.is_none_or(|last| *last.row != *new.row);
        let is_in_order = last.is_none_or(|last| last.tick < new.tick);

        if kinds().any(|kind| kind.blend.is_some()) {
            let samples = &mut replica.samples;
            // An entity that stood still must not start to move at the tick of its previous row.
            if let Some(last) = samples.back()
                && (last.tick + 1..new.tick).contains(&self.whole_at)
            {
                samples.push_back(Dated { tick: self.whole_at, row: last.row.clone() });
            }
            samples.push_back(new.clone());
            let needed = self.shown.max(new.tick.saturating_sub(SAMPLED_TICKS));
            while samples.get(1).is_some_and(|second| second.tick <= needed) {
                samples.pop_front();
            }
        } else {
            replica.samples.clear();
        }
        let is_in_place = kinds().all(|kind| kind.access.is_global() == is_global(replica.id));

        // The server's baselines only move forward, and to rows that it heard of within its window.
        let oldest = used[0].unwrap_or(0).max(new.tick.saturating_sub(ACK_WINDOW + 1));
        replica.rows.retain(|dated| dated.tick >= oldest || used.contains(&Some(dated.tick)));
        replica.rows.push_back(new);
        if is_in_order && is_in_place { Ok(()) } else { Err("an update in it is out of place") }
    }
}
