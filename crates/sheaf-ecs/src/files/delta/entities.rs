//! The spawns, despawns and components of a delta: read and checked first, and then applied.

use std::ops::Range;

use hashbrown::HashSet;

use super::envelope::{Rank, rank, read_id, read_list};
use super::types::{Glossary, Match, Resolver, read_slot};
use super::{damaged, unfit};
use crate::base::entity::{Entity, TableId};
use crate::base::error::Result;
use crate::base::memory::Values;
use crate::base::schema::codec::{Codec, Decoder};
use crate::files::baseline::Kind;
use crate::model::relation::Side;
use crate::storage::Storage;
use crate::storage::bundle::{EdgeId, Erased, Signature};
use crate::storage::component::ComponentType;
use crate::world::World;
use crate::world::observer::Notice;

pub(super) struct EntityChanges {
    /// Those that are alive in the replica, ascending.
    despawned: Vec<Entity>,
    /// Ascending.
    changed: Vec<(Rank, Change)>,
    /// Those of one entity are distinct.
    slots: Vec<Slot>,
    /// One for each slot that gives a component, in order.
    values: Values,
}

/// A component's number, and whether it is given or removed.
type Slot = (usize, bool);

struct Change {
    entity: Entity,
    is_new: bool,
    slots: Range<usize>,
}

impl EntityChanges {
    pub(super) fn read(input: &mut Decoder<'_>, types: &mut Resolver<'_>) -> Result<Self> {
        let world = types.world;
        let despawned = read_list(input, |input| read_id(input).map(|one| (rank(one), one)))?;
        let despawned = despawned.into_iter().map(|(_, entity)| entity);
        let mut despawned = despawned.filter(|entity| world.contains(*entity)).collect();
        add_own_cascades(&mut despawned, world);
        let (mut slots, mut values) = (Vec::new(), Values::default());
        let changed = read_list(input, |input| {
            let (entity, is_new, first) = (read_id(input)?, bool::decode(input)?, slots.len());
            let mut previous = None;
            for _ in 0..input.length()? {
                let slot @ (number, is_given) = read_slot(input)?;
                if previous.replace(number) >= Some(number) || (is_new && !is_given) {
                    return Err(damaged(format_args!("it contradicts itself about {entity}")));
                }
                match types.get(Kind::Component, number)? {
                    (Match::Component(kind), conversion) if is_given => {
                        conversion
                            .read(1, input, &mut |input| kind.push_read(input, &mut values))?;
                        slots.push(slot);
                    }
                    (Match::Component(_), _) => slots.push(slot),
                    (_, conversion) => conversion.skip(is_given.into(), input)?,
                }
            }
            Ok((rank(entity), Change { entity, is_new, slots: first..slots.len() }))
        })?;
        let changes = Self { despawned, changed, slots, values };
        changes.check(world)?;
        if !world.storage.components.all_fit_one_entity() {
            changes.check_columns(types.glossary, world)?;
        }
        Ok(changes)
    }

    fn check_columns(&self, glossary: &Glossary, world: &World) -> Result<()> {
        self.changed.iter().try_for_each(|(_, Change { entity, slots, .. })| {
            let from = world.storage.entities.find(*entity).map_or(TableId::EMPTY, |at| at.table);
            let kinds = |given: bool| {
                let slots = self.slots[slots.clone()].iter().filter(move |slot| slot.1 == given);
                slots.map(|slot| component(glossary, slot.0))
            };
            world
                .storage
                .check_change(from, kinds(true), |info| kinds(false).any(|kind| *kind == info.kind))
        })
    }

    fn check(&self, world: &World) -> Result<()> {
        if let Some(pair) = self.changed.windows(2).find(|pair| pair[0].0.0 == pair[1].0.0) {
            return Err(damaged(format_args!("the index of {} is used twice", pair[0].1.entity)));
        }
        for (_, Change { entity, is_new, .. }) in &self.changed {
            let is_free =
                || world.storage.entities.can_reissue(*entity, world.entity_index().is_some());
            if !is_new {
                self.check_survives(*entity, world)?;
            } else if world.contains(*entity) || !(self.vacates(*entity) || is_free()) {
                return Err(unfit(format_args!("it spawns {entity}, whose index is in use")));
            }
        }
        Ok(())
    }

    /// Whether the delta despawns whoever has the index of `entity`.
    fn vacates(&self, entity: Entity) -> bool {
        self.despawned.binary_search_by_key(&entity.index(), |one| one.index()).is_ok()
    }

    /// Reserves the new ids whose indexes the delta vacates, or else the others.
    fn reserve_ids(&self, vacated: bool, world: &mut World) {
        let now = world.storage.clock.now().stamp;
        let new = self.changed.iter().map(|(_, change)| change).filter(|change| change.is_new);
        for change in new.filter(|change| self.vacates(change.entity) == vacated) {
            world.storage.entities.reissue(change.entity, now);
        }
    }

    /// Whether `entity` is alive in the replica, and not despawned by the delta.
    pub(super) fn survives(&self, entity: Entity, world: &World) -> bool {
        world.contains(entity)
            && self.despawned.binary_search_by_key(&rank(entity), |one| rank(*one)).is_err()
    }

    fn check_survives(&self, entity: Entity, world: &World) -> Result<()> {
        match self.survives(entity, world) {
            true => Ok(()),
            false => Err(unfit(format_args!("it changes {entity}, which is not alive"))),
        }
    }

    /// Fails unless `entity` will be alive once the delta is applied.
    pub(super) fn check_alive(&self, entity: Entity, world: &World) -> Result<()> {
        match self.changed.binary_search_by_key(&rank(entity), |(rank, _)| *rank) {
            Ok(_) => Ok(()),
            Err(_) => self.check_survives(entity, world),
        }
    }

    /// `world` is as it was when these were read. The observers of what goes run first, and their
    /// commands wait. The other observers are for the caller to notify.
    pub(super) fn apply(mut self, glossary: &Glossary, world: &mut World) -> Vec<Notice> {
        // An observer that stages a spawn must not be handed an id that is still to be placed.
        self.reserve_ids(false, world);
        let edges = self.edges(glossary, world);
        let mut notices = Vec::new();
        if !world.is_unwatched() {
            world.notify_despawning(&self.despawned);
            let changes = self.changed.iter().zip(&edges);
            notices.extend(changes.map(|((_, change), edge)| world.announce(*edge, change.entity)));
        }
        // The delta lists what died in a cascade, and what was moved out of its way has survived.
        world.end_entities(&self.despawned);
        self.reserve_ids(true, world);
        world.storage.displaced.clear();

        let mut next = 0;
        for ((_, Change { entity, is_new, .. }), edge) in self.changed.iter().zip(edges) {
            let edge = &world.edges[edge];
            let at = world.storage.entities.find(*entity);
            assert!(at.is_none() == *is_new, "the delta was checked against this world");
            let given = next..next + edge.targets.len();
            next = given.end;
            let values = Erased(given.map(|index| self.values.take(index)));
            // SAFETY: the edge starts at the entity's table, which neither an observer nor a change
            // to another entity can alter. Its targets are the components of these values, in order.
            // The id of a new entity is reserved.
            unsafe {
                match at {
                    Some(at) => edge.apply(&mut world.storage, (*entity, at), values, &[]),
                    None => _ = edge.spawn(&mut world.storage, |_| *entity, values),
                }
            }
            world.storage.displaced.clear();
        }
        notices
    }

    /// The edge that each changed entity follows.
    fn edges(&self, glossary: &Glossary, world: &mut World) -> Vec<EdgeId> {
        let mut signature = Signature::default();
        let mut latest: Option<(TableId, &[Slot], EdgeId)> = None;
        let mut edges = Vec::with_capacity(self.changed.len());
        for (_, change) in &self.changed {
            let slots = &self.slots[change.slots.clone()];
            let at = world.storage.entities.find(change.entity);
            let from = at.map_or(TableId::EMPTY, |at| at.table);
            latest.take_if(|(table, same, _)| (*table, *same) != (from, slots));
            let (_, _, edge) = *latest.get_or_insert_with(|| {
                describe(slots, glossary, &mut world.storage, &mut signature);
                (from, slots, world.edges.find(&mut world.storage, from, &signature))
            });
            edges.push(edge);
        }
        edges
    }
}

/// Adds the replica's own entities that a cascade takes along, of which the source knows nothing.
/// They are those in the replica's range of ids, if the source's entities lie outside that.
fn add_own_cascades(despawned: &mut Vec<Entity>, world: &World) {
    let range = world.storage.entities.own_range();
    let is_own = |entity: &Entity| range.contains(&entity.index());
    let mut pending: Vec<_> = despawned.iter().copied().filter(|one| !is_own(one)).collect();
    let mut reached = HashSet::new();
    while let Some(target) = pending.pop() {
        for store in world.storage.relations.iter().filter(|store| store.info.cascades()) {
            let sources = store.links.neighbours(target, Side::Target).filter(is_own);
            pending.extend(sources.filter(|source| reached.insert(*source)));
        }
    }
    despawned.extend(reached);
    despawned.sort_unstable_by_key(|entity| rank(*entity));
    despawned.dedup();
}

fn describe(slots: &[Slot], glossary: &Glossary, storage: &mut Storage, signature: &mut Signature) {
    signature.clear();
    for &(number, is_given) in slots {
        let list = if is_given { &mut signature.given } else { &mut signature.removed };
        list.push(storage.components.register_type(component(glossary, number)));
    }
    // The source has added whatever its components require, but what is transient does not travel.
    let mut required = signature.requirements(storage);
    required.retain(|(component, _)| storage.components.info(*component).transient);
    signature.supplied = required;
    signature.expanded = true;
}

fn component(glossary: &Glossary, number: usize) -> &ComponentType {
    let Match::Component(kind) = glossary.matched(number) else {
        unreachable!("only components have slots")
    };
    kind
}
