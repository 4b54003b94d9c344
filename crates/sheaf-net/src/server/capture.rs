//! The server's encoded copy of all that is replicated, brought up to date once a tick.
//!
//! It compares values and trusts no record of changes, so a restore or a load is an ordinary change.

use hashbrown::HashMap;
use sheaf_ecs::prelude::*;

use crate::components::owner_of;
use crate::protocol::{Catalogue, Kind};
use crate::wire::MAX_ROW;
use crate::wire::packets::global_id;
use crate::wire::row::{Bytes, Part, Parts, Row};
use crate::{ClientId, Error, Importance, Owner, Replicated, Result, VisibleTo};

/// The position of a record.
pub(super) type RecordId = u32;

/// What every client's packet needs to know of an entity or a global value.
pub(super) struct Record {
    pub(super) id: Entity,
    /// What a client other than the owner gets, before what names hidden entities is taken out.
    pub(super) public: Row,
    pub(super) owner: Option<ClientId>,
    pub(super) importance: f32,
    /// It is false for a record that only waits for its watchers to hear that the entity is gone.
    pub(super) is_alive: bool,
    pub(super) is_predicted: bool,
    /// It has links, or values that may hold handles.
    pub(super) names_others: bool,
    /// It has a `VisibleTo`, or a parent that is not replicated and may be hidden.
    pub(super) has_audience: bool,
    pub(super) has_parent: bool,
    pub(super) has_children: bool,
}

/// The rest of what is known of a record.
#[derive(Default)]
struct Details {
    parts: Parts,
    /// The latest pass that found the entity.
    found_in: u64,
    has_new_public: bool,
    has_new_private: bool,
    /// What the owner gets, if there is one.
    private: Option<Row>,
    /// How many clients have a slot for it.
    watchers: u32,
    is_free: bool,
}

pub(super) struct Records {
    pub(super) all: Vec<Record>,
    details: Vec<Details>,
    by_id: HashMap<Entity, RecordId>,
    free: Vec<RecordId>,
    /// How many records, from the first, are those of global values.
    pub(super) globals: usize,
    pass: u64,
    /// For each kind, and last for all entities, the records in the order that its last pass found
    /// them. That order seldom changes, so it spares most lookups.
    orders: Vec<Vec<RecordId>>,
    /// How many records have a part of each kind.
    holders: Vec<usize>,
    empty: Row,
    /// The next two spare each client's turn most visits to `all`, which is too large for a cache.
    /// This has most of the entities that have no replicated parent or child and no `VisibleTo`, each
    /// at the low bits of its index.
    simple: Vec<(Entity, RecordId)>,
    /// For each record, the serial number of the row that every client gets, or else `u64::MAX`.
    pub(super) serials: Vec<u64>,
}

impl Records {
    pub(super) fn new(catalogue: &Catalogue) -> Self {
        let mut records = Self {
            all: Vec::new(),
            details: Vec::new(),
            by_id: HashMap::new(),
            free: Vec::new(),
            globals: 0,
            pass: 0,
            orders: vec![Vec::new(); catalogue.kinds.len() + 1],
            holders: vec![0; catalogue.kinds.len()],
            empty: Row::new(&[]),
            simple: Vec::new(),
            serials: Vec::new(),
        };
        for (number, _) in catalogue.numbered().filter(|(_, kind)| kind.access.is_global()) {
            records.add(global_id(number));
            records.globals += 1;
        }
        records
    }

    /// The record of a live, replicated entity.
    #[inline]
    pub(super) fn find(&self, entity: Entity) -> Option<RecordId> {
        self.by_id.get(&entity).copied().filter(|record| self.all[*record as usize].is_alive)
    }

    /// The record of an entity that is known to have no replicated parent or child and no `VisibleTo`.
    #[inline]
    pub(super) fn find_simple(&self, entity: Entity) -> Option<RecordId> {
        let (id, record) = self.simple[entity.index() as usize & (self.simple.len() - 1)];
        (id == entity).then_some(record)
    }

    /// The row that `client` gets, before what names hidden entities is taken out.
    #[inline]
    pub(super) fn row_for(&self, record: RecordId, client: ClientId) -> &Row {
        let Record { public, owner, .. } = &self.all[record as usize];
        match *owner == Some(client) {
            true => self.details[record as usize].private.as_ref().unwrap_or(public),
            false => public,
        }
    }

    pub(super) fn watch(&mut self, record: RecordId) {
        self.details[record as usize].watchers += 1;
    }

    pub(super) fn unwatch(&mut self, record: RecordId) {
        self.details[record as usize].watchers -= 1;
    }

    pub(super) fn capture(
        &mut self,
        world: &mut World,
        catalogue: &Catalogue,
        tick: u64,
    ) -> Result {
        self.list_entities(world);
        self.follow_parents(world);
        for (number, kind) in catalogue.numbered() {
            self.capture_kind(number, kind, world, catalogue, tick)?;
        }
        self.make_rows(catalogue)?;
        self.summarise();
        Ok(())
    }

    fn summarise(&mut self) {
        let places = self.all.len().next_power_of_two();
        self.simple.clear();
        self.simple.resize(places, (Entity::DANGLING, 0));
        self.serials.clear();
        for (record, position) in self.all.iter().zip(0..) {
            let is_shared = record.owner.is_none() && !record.names_others;
            self.serials.push(if is_shared { record.public.serial } else { u64::MAX });
            if record.is_alive && !(record.has_parent || record.has_children || record.has_audience)
            {
                self.simple[record.id.index() as usize & (places - 1)] = (record.id, position);
            }
        }
    }

    fn add(&mut self, id: Entity) -> RecordId {
        let record = Record {
            id,
            public: self.empty.clone(),
            owner: None,
            importance: 1.0,
            is_alive: true,
            is_predicted: true,
            names_others: false,
            has_audience: false,
            has_parent: false,
            has_children: false,
        };
        let details = Details { has_new_public: true, ..Details::default() };
        let position = self.free.pop().unwrap_or(self.all.len() as RecordId);
        if position as usize == self.all.len() {
            self.all.push(record);
            self.details.push(details);
        } else {
            self.all[position as usize] = record;
            self.details[position as usize] = details;
        }
        self.by_id.insert(id, position);
        position
    }

    /// The record of the entity that a pass finds in its turn `turn`.
    #[inline]
    fn look_up(&self, entity: Entity, order: &mut Vec<RecordId>, turn: usize) -> Option<RecordId> {
        if turn == order.len() {
            order.push(0);
        }
        if self.all[order[turn] as usize].id != entity {
            order[turn] = *self.by_id.get(&entity)?;
        }
        Some(order[turn])
    }

    fn list_entities(&mut self, world: &World) {
        type Facts<'a> =
            (Entity, Option<&'a Owner>, Option<&'a Importance>, Has<VisibleTo>, Has<Disabled>);
        self.pass += 1;
        let mut order = self.orders.pop().unwrap_or_default();
        let mut turn = 0;
        let entities = world.query::<Facts<'_>>().with::<Replicated>();
        entities.for_each(|(entity, owner, importance, has_audience, _)| {
            if entity.is_transient() {
                return;
            }
            let found = self.look_up(entity, &mut order, turn);
            let position = found.unwrap_or_else(|| self.add(entity)) as usize;
            turn += 1;
            self.details[position].found_in = self.pass;
            let record = &mut self.all[position];
            record.is_alive = true;
            record.owner = owner.map(|owner| owner.0);
            let stated = importance.map(|importance| importance.0).filter(|one| !one.is_nan());
            record.importance = stated.map_or(1.0, |importance| importance.clamp(0.01, 100.0));
            record.has_audience = has_audience;
            record.has_parent = false;
            record.has_children = false;
        });
        self.orders.push(order);

        let records = self.all.iter_mut().zip(&mut self.details).zip(0..).skip(self.globals);
        for ((record, details), position) in records {
            if details.found_in != self.pass && !details.is_free {
                record.is_alive = false;
                record.owner = None;
                // A restore can bring the entity back, and no client may then get a second slot for it.
                if details.watchers == 0 && details.parts.is_empty() {
                    self.by_id.remove(&std::mem::replace(&mut record.id, Entity::DANGLING));
                    self.free.push(position);
                    details.is_free = true;
                }
            }
        }
    }

    fn follow_parents(&mut self, world: &World) {
        for (child, _, parent) in world.relations::<ChildOf>().iter() {
            let Some(lower) = self.find(child) else { continue };
            if let Some(upper) = self.find(parent) {
                self.all[upper as usize].has_children = true;
                self.all[lower as usize].has_parent = true;
                self.all[lower as usize].owner = owner_of(world, child);
            } else {
                self.all[lower as usize].has_audience = true;
            }
        }
    }

    fn capture_kind(
        &mut self,
        number: u16,
        kind: &Kind,
        world: &mut World,
        catalogue: &Catalogue,
        tick: u64,
    ) -> Result {
        self.pass += 1;
        let mut order = std::mem::take(&mut self.orders[usize::from(number)]);
        let mut found = 0;
        let mut rounded = Vec::new();
        let mut to_write_back = Vec::new();
        let mut visit = |entity: Entity, value: &[u8]| {
            let Some(record) = self.look_up(entity, &mut order, found) else { return };
            found += 1;
            let details = &mut self.details[record as usize];
            details.found_in = self.pass;
            let place = details.parts.binary_search_by_key(&number, |part| part.kind);
            let is_known = |value: &[u8]| place.is_ok_and(|at| *details.parts[at].value == *value);
            if is_known(value) {
                return;
            }
            let is_rounded = kind.layout.has_precision && kind.layout.round(value, &mut rounded);
            let value = if is_rounded { &rounded } else { value };
            if is_rounded {
                to_write_back.push((entity, Bytes::new(value)));
                if is_known(value) {
                    return;
                }
            }
            let part = Part { kind: number, value: Bytes::new(value) };
            match place {
                Ok(at) => details.parts[at] = part,
                Err(at) => {
                    details.parts.insert(at, part);
                    self.holders[usize::from(number)] += 1;
                }
            }
            details.note_change(kind);
        };
        kind.access.each(world, &mut visit)?;
        if let Some(value) = catalogue.global(kind, world, tick)? {
            visit(global_id(number), &value);
        }
        self.orders[usize::from(number)] = order;

        if std::mem::replace(&mut self.holders[usize::from(number)], found) != found {
            for details in self.details.iter_mut().filter(|one| one.found_in != self.pass) {
                if let Ok(at) = details.parts.binary_search_by_key(&number, |part| part.kind) {
                    details.parts.remove(at);
                    details.note_change(kind);
                }
            }
        }
        kind.overwrite(world, &to_write_back)
    }

    fn make_rows(&mut self, catalogue: &Catalogue) -> Result {
        let kind = |part: &Part| &catalogue.kinds[usize::from(part.kind)];
        let records = self.all.iter_mut().zip(&mut self.details).enumerate();
        for (position, (record, details)) in records {
            let is_owned = record.owner.is_some();
            if !details.has_new_public
                && !details.has_new_private
                && is_owned == details.private.is_some()
            {
                continue;
            }
            let parts = &details.parts;
            let size: usize = parts.iter().map(|part| part.value.len()).sum();
            if size > MAX_ROW {
                let largest = parts.iter().max_by_key(|part| part.value.len());
                let name = largest.map_or("", |part| &*kind(part).name);
                let problem = format!("a `{name}` and the values beside it take {size} bytes");
                let help = format!("split it among entities of at most {MAX_ROW} bytes each");
                return Err(Error::misuse(problem, help));
            }
            let predicted = parts.binary_search_by_key(&catalogue.predicted, |part| part.kind);
            record.is_predicted = predicted.is_ok() || position < self.globals;
            let names_others =
                |one: &Kind| one.access.fewest_links().is_some() || one.remap.is_some();
            record.names_others = parts.iter().map(kind).any(names_others);
            if details.has_new_public && parts.iter().any(|part| kind(part).is_owner_only) {
                let public = parts.iter().filter(|part| !kind(part).is_owner_only);
                record.public = Row::new(&Parts::from_iter(public.cloned()));
            } else if details.has_new_public {
                record.public = Row::new(parts);
            }
            details.private = is_owned.then(|| {
                let mut parts = parts.clone();
                if let Err(at) = predicted {
                    parts.insert(at, Part { kind: catalogue.predicted, value: Bytes::new(&[]) });
                }
                Row::new(&parts)
            });
            details.has_new_public = false;
            details.has_new_private = false;
        }
        Ok(())
    }
}

impl Details {
    fn note_change(&mut self, kind: &Kind) {
        self.has_new_private = true;
        self.has_new_public |= !kind.is_owner_only;
    }
}
