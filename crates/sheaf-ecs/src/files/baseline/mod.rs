//! An encoded copy of a world's data, and what has changed since it was made.
//!
//! Deltas and the durable store both [`scan`](Baseline::scan) the stamped chunks, write what
//! differs, and then [`accept`](Baseline::accept) it. A scan that is not accepted leaves no trace.

mod mirror;
mod tables;
mod types;

use hashbrown::HashMap;

pub(crate) use mirror::{Mirror, View, differences};
pub(crate) use tables::{MirroredPage, TableCopy};
pub(crate) use types::{Describing, Kind};

use crate::base::entity::Entity;
use crate::base::error::{Error, Result};
use crate::base::memory::Stamp;
use crate::base::schema::codec::Encoder;
use crate::base::sort::ColdSort;
use crate::model::scene_records::SceneRecords;
use crate::storage::ComponentList;
use crate::storage::canonical::{Choice, Held, Writer, flags};
use crate::storage::relation::Store;
use crate::world::World;
use types::{TypeIdentity, TypeNumbers};

/// Types are known by their numbers in [`types`](Self::types), and values are as in a save.
#[derive(Default)]
pub(crate) struct Baseline {
    /// The types to follow. The names in it are resolved, and it does not change after the first
    /// scan.
    pub(crate) choice: Choice,
    /// Whether tracked columns come with their ticks.
    pub(crate) with_ticks: bool,
    /// Which world it is a copy of, once a scan was accepted.
    world: Option<u64>,
    /// Every write with this stamp or an earlier one is accounted for.
    seen: Stamp,
    /// What those two become if the latest scan is accepted.
    scanned: (Option<u64>, Stamp),
    pub(crate) types: TypeNumbers,
    /// The copies of the tables that have rows, or had some lately. Ids are no keys for them, as
    /// those can change.
    tables: HashMap<ComponentList, TableCopy>,
    /// How many scans have begun.
    scans: u64,
    sets: Vec<Option<TableCopy>>,
    /// The copies of the links, by the number of their relation and then by their own.
    pub(crate) relations: HashMap<usize, Mirror<MirroredLink>>,
    pub(crate) keys: Mirror<(Entity, Box<str>)>,
    /// Each slot's type and value.
    pub(crate) resources: Mirror<(usize, Box<[u8]>)>,
    /// One item, unless the stack is empty: each state's tag and covered entities.
    pub(crate) states: Mirror<Vec<(usize, Vec<Entity>)>>,
    /// One item, unless the choice lists the only types to follow.
    pub(crate) scenes: Mirror<SceneRecords>,
}

/// A copy of one link. Its place in the order is given by its neighbours, so that one change to a
/// long list alters few links.
#[derive(PartialEq)]
pub(crate) struct MirroredLink {
    pub(crate) ends: [Entity; 2],
    /// For the source and then the target, the neighbour that its previous link leads to.
    pub(crate) leaders: [Option<Entity>; 2],
    pub(crate) payload: Box<[u8]>,
}

impl Baseline {
    /// Finds what differs in `world`. O(stamps + the bytes of the stamped chunks).
    pub(crate) fn scan(&mut self, world: &World) -> Result<()> {
        self.end_scan(false);
        let identity = world.storage().clock.identity();
        if self.world.is_some_and(|own| own != identity) {
            return Err(Error::NotItsWorld);
        }
        world.resources().check_none_lent(&|info| self.choice.has(info))?;
        self.scanned = (Some(identity), world.storage().clock.end_stamp());
        let mut sink = Describing;
        let writer = &mut Writer::new(Encoder::new(), &mut sink);
        self.scan_tables(world, writer)?;
        self.scan_relations(world, writer)?;
        if self.choice.has_keys() {
            self.scan_keys(world);
        }
        self.scan_resources(world, writer)?;
        let scenes = world.scene_records();
        if !self.choice.is_narrow() && self.scenes.get(0).is_none_or(|known| !known.is_same(scenes))
        {
            scenes.prefabs.bytes(false)?;
            self.scenes.put(0, Some(scenes.clone()));
        }
        self.scan_states(world)
    }

    /// Takes on what the latest scan, which succeeded, has found.
    pub(crate) fn accept(&mut self) {
        (self.world, self.seen) = self.scanned;
        self.end_scan(true);
    }

    /// Every write with this stamp or an earlier one is in the copy.
    #[cfg(feature = "store")]
    pub(crate) fn seen(&self) -> Stamp {
        self.seen
    }

    /// The tables in no particular order, and then the sparse sets.
    pub(crate) fn tables(&self) -> impl Iterator<Item = &TableCopy> {
        self.tables.values().chain(self.sets.iter().flatten())
    }

    fn end_scan(&mut self, keep: bool) {
        let tables = self.tables.values_mut().chain(self.sets.iter_mut().flatten());
        tables.for_each(|table| table.pages.end_scan(keep));
        self.relations.values_mut().for_each(|links| links.end_scan(keep));
        self.keys.end_scan(keep);
        self.resources.end_scan(keep);
        self.states.end_scan(keep);
        self.scenes.end_scan(keep);
        self.types.end_scan(keep);
    }

    fn scan_relations(&mut self, world: &World, writer: &mut Writer<'_>) -> Result<()> {
        let mut new = Vec::new();
        for store in world.storage().relations.iter() {
            let info = &store.info;
            match self.types.find(info.name(), TypeIdentity::Relation(info.key())) {
                Some(number) => self.scan_links(store, number, writer)?,
                None if !store.is_empty() && self.choice.has(info) => new.push(store),
                None => {}
            }
        }
        new.cold_sort_by(|a, b| a.info.name().cmp(b.info.name()));
        for store in new {
            let info = &store.info;
            let identity = TypeIdentity::Relation(info.key());
            let flags = flags::of_relation(info);
            let number = self.types.number(identity, info.name(), flags, info.schema())?;
            self.scan_links(store, number, writer)?;
        }
        Ok(())
    }

    fn scan_links(&mut self, store: &Store, number: usize, writer: &mut Writer<'_>) -> Result<()> {
        let links = self.relations.entry(number).or_default();
        let end = store.numbers_end();
        for at in links.suspects(store.written_after(self.seen), end) {
            let link = store.numbered(at).map(|(ends, leaders, payload)| {
                encode(payload, writer).map(|payload| MirroredLink { ends, leaders, payload })
            });
            links.update(at, link.transpose()?);
        }
        Ok(())
    }

    fn scan_keys(&mut self, world: &World) {
        let slots = world.key_store().slots();
        for at in self.keys.suspects(slots.written_after(self.seen), slots.end() as usize) {
            let held = slots.get(at as u32);
            self.keys.update(at, held.map(|(key, holder)| (*holder, key.clone())));
        }
    }

    fn scan_resources(&mut self, world: &World, writer: &mut Writer<'_>) -> Result<()> {
        let resources = &world.resources();
        let seen = self.seen;
        let written = resources.infos().filter(|info| resources.is_written_at(info.position, seen));
        let mut copy = |number, position| {
            let value = resources.held_at(position).expect("it has a value and a schema");
            encode(value, writer).map(|bytes| Some((number, bytes)))
        };
        let mut new = Vec::new();
        for info in written.filter(|info| !info.is_transient() && self.choice.has(*info)) {
            let position = info.position;
            match self.types.find(info.name(), TypeIdentity::Resource(position)) {
                _ if resources.get_at(position).is_none() => self.resources.update(position, None),
                Some(number) => self.resources.update(position, copy(number, position)?),
                None => new.push(info),
            }
        }
        new.cold_sort_by(|a, b| a.name().cmp(b.name()));
        for info in new {
            let identity = TypeIdentity::Resource(info.position);
            let number = self.types.number(identity, info.name(), 0, info.schema())?;
            self.resources.update(info.position, copy(number, info.position)?);
        }
        Ok(())
    }

    /// The stack has no stamp, so it is always compared.
    fn scan_states(&mut self, world: &World) -> Result<()> {
        let mut stack = Vec::new();
        for entry in &world.state_stack().stack {
            let tag = world.storage().components.info(entry.tag);
            if !tag.transient && self.choice.has(&**tag) {
                stack.push((self.types.component(tag)?, &entry.covered));
            }
        }
        let known = self.states.get(0).into_iter().flatten().map(|(tag, covered)| (*tag, covered));
        if !known.eq(stack.iter().copied()) {
            let copy = stack.iter().map(|(tag, covered)| (*tag, covered.to_vec()));
            self.states.put(0, (!stack.is_empty()).then(|| copy.collect()));
        }
        Ok(())
    }
}

fn encode(value: Held<'_>, writer: &mut Writer<'_>) -> Result<Box<[u8]>> {
    writer.out.clear();
    writer.values(value.schema(), &[value])?;
    Ok(writer.out.bytes().into())
}
