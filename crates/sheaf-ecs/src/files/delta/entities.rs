//! The spawns, despawns and components of a delta: read and checked first, and then applied.

use std::ops::Range;

use hashbrown::HashSet;

use super::envelope::{Rank, rank, read_id, read_list};
use super::types::{Glossary, MatchedType, Resolver, read_slot};
use super::{damaged, unfit};
use crate::base::entity::{Entity, TableId};
use crate::base::error::Result;
use crate::base::schema::codec::{Codec, Decoder};
use crate::files::baseline::Kind;
use crate::storage::bundle::{EdgeId, OwnedRow, Signature};
use crate::storage::component::{ComponentType, Registry, Transient};
use crate::storage::relation::Side;
use crate::world::{Guard, Unannounced, World};

pub(super) struct EntityChanges {
    /// The despawned entities that are alive in the replica, in ascending order.
    despawned: Vec<Entity>,
    /// The entities that are new or have changed, in ascending order of rank.
    changed: Vec<(Rank, EntityChange)>,
    /// The components that are given or removed. No entity lists a component twice.
    slots: Vec<ComponentEdit>,
    /// A value for each of `slots` that gives a component, in the same order.
    values: OwnedRow,
}

/// A component's number, and whether it is given or removed.
type ComponentEdit = (usize, bool);

struct EntityChange {
    entity: Entity,
    is_new: bool,
    slots: Range<usize>,
}

impl EntityChanges {
    pub(super) fn read(input: &mut Decoder<'_>, types: &mut Resolver<'_>) -> Result<Self> {
        let world = types.world;
        let despawned = read_list(input, |input| read_id(input).map(|one| (rank(one), one)))?;
        let despawned = despawned.into_iter().map(|(_, entity)| entity);
        let mut despawned =
            despawned.filter(|entity| world.contains(*entity) && !entity.is_transient()).collect();
        add_own_cascades(&mut despawned, world);
        let mut slots = Vec::new();
        let mut values = OwnedRow::default();
        let changed = read_list(input, |input| {
            let entity = read_id(input)?;
            let is_new = bool::decode(input)?;
            let first = slots.len();
            let mut previous = None;
            for _ in 0..input.length()? {
                let slot @ (number, is_given) = read_slot(input)?;
                if previous.replace(number) >= Some(number) || (is_new && !is_given) {
                    return Err(damaged(format_args!("it contradicts itself about {entity}")));
                }
                match types.get(Kind::Component, number)? {
                    (MatchedType::Component(kind), _) if kind.is::<Transient>() => {
                        return Err(damaged("it has transient entities"));
                    }
                    (MatchedType::Component(kind), conversion) if is_given => {
                        conversion.read(1, input, &mut |input| values.push_read(kind, input))?;
                        slots.push(slot);
                    }
                    (MatchedType::Component(_), _) => slots.push(slot),
                    (_, conversion) => conversion.skip(is_given.into(), input)?,
                }
            }
            Ok((rank(entity), EntityChange { entity, is_new, slots: first..slots.len() }))
        })?;
        let changes = Self { despawned, changed, slots, values };
        changes.check(world)?;
        if !world.storage().components.all_fit_one_entity() {
            changes.check_columns(types.glossary, world)?;
        }
        Ok(changes)
    }

    fn check_columns(&self, glossary: &Glossary, world: &World) -> Result<()> {
        self.changed.iter().try_for_each(|(_, EntityChange { entity, slots, .. })| {
            let from = world.storage().entities.find(*entity).map_or(TableId::EMPTY, |at| at.table);
            let kinds = |given: bool| {
                let slots = self.slots[slots.clone()].iter().filter(move |slot| slot.1 == given);
                slots.map(|slot| component(glossary, slot.0))
            };
            world
                .storage()
                .check_change(from, kinds(true), |info| kinds(false).any(|kind| *kind == info.kind))
        })
    }

    fn check(&self, world: &World) -> Result<()> {
        if let Some(pair) = self.changed.windows(2).find(|pair| pair[0].0.0 == pair[1].0.0) {
            return Err(damaged(format_args!("the index of {} is used twice", pair[0].1.entity)));
        }
        let ids = &world.storage().entities.simulated;
        for (_, EntityChange { entity, is_new, .. }) in &self.changed {
            let is_free = || ids.can_reissue(*entity, world.entity_index().is_some());
            if !is_new {
                self.check_survives(*entity, world)?;
            } else if world.contains(*entity)
                || entity.is_transient()
                || !(self.vacates(*entity) || is_free())
            {
                return Err(unfit(format_args!("it spawns {entity}, whose index is in use")));
            }
        }
        Ok(())
    }

    /// Whether the delta despawns whoever has the index of `entity`.
    fn vacates(&self, entity: Entity) -> bool {
        self.despawned.binary_search_by_key(&entity.index(), |one| one.index()).is_ok()
    }

    /// Whether `entity` is alive in the replica, and not despawned by the delta.
    pub(super) fn survives(&self, entity: Entity, world: &World) -> bool {
        world.storage().entities.simulated.find(entity).is_some()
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
    /// commands wait. Among them, `forewarn` calls those of links. The other observers are for the
    /// caller to notify.
    pub(super) fn apply(
        mut self,
        glossary: &Glossary,
        world: &mut Guard<'_>,
        forewarn: &dyn Fn(&Self, &mut Guard<'_>),
    ) -> Vec<Unannounced> {
        // An observer that stages a spawn must not be handed an id that is still to be placed.
        let is_free = |change: &EntityChange| change.is_new && !self.vacates(change.entity);
        let reserve = |(_, change): &(Rank, EntityChange)| {
            is_free(change).then(|| world.reissue(change.entity))
        };
        let ids: Vec<_> = self.changed.iter().map(reserve).collect();
        let edges = self.edges(glossary, world);
        forewarn(&self, world);
        self.despawned.iter().for_each(|entity| world.shed_transients(*entity));
        world.announce_doomed(&self.despawned);
        let changes = self.changed.iter().map(|(_, change)| change).zip(&edges);
        let warn = |(change, edge): (&EntityChange, _)| {
            (!change.is_new).then(|| world.forewarn(change.entity, edge))
        };
        let edits: Vec<_> = changes.map(|(change, edge)| (change, *edge)).map(warn).collect();
        // The delta lists what died in a cascade, and what was moved out of its way has survived.
        world.despawn_announced(&self.despawned);

        let mut next = 0;
        let mut made = Vec::with_capacity(edges.len());
        for (((_, change), edge), (id, edit)) in
            self.changed.iter().zip(edges).zip(ids.into_iter().zip(edits))
        {
            let values = self.values.moved(edge, next);
            next += world.storage().edge(edge).targets.len();
            made.push(match edit {
                Some(mut edit) => {
                    world.edit_unannounced(&mut edit, values).expect("the delta was checked");
                    edit
                }
                None => {
                    let id = id.unwrap_or_else(|| world.reissue(change.entity));
                    world.spawn_unannounced(Some(id), values)
                }
            });
        }
        made
    }

    /// The edge that each changed entity follows.
    fn edges(&self, glossary: &Glossary, world: &mut Guard<'_>) -> Vec<EdgeId> {
        let mut signature = Signature::default();
        let mut latest: Option<(TableId, &[ComponentEdit], EdgeId)> = None;
        let mut edges = Vec::with_capacity(self.changed.len());
        for (_, change) in &self.changed {
            let slots = &self.slots[change.slots.clone()];
            let at = world.storage().entities.find(change.entity);
            let from = at.map_or(TableId::EMPTY, |at| at.table);
            latest.take_if(|(table, same, _)| (*table, *same) != (from, slots));
            let (_, _, edge) = *latest.get_or_insert_with(|| {
                describe(slots, glossary, world.components_mut(), &mut signature);
                (from, slots, world.find_edge(from, &signature))
            });
            edges.push(edge);
        }
        edges
    }
}

/// Adds the replica's own entities that a cascade takes along, of which the source knows nothing.
/// They are those in the replica's range of ids, if the source's entities lie outside that.
fn add_own_cascades(despawned: &mut Vec<Entity>, world: &World) {
    let range = world.storage().entities.simulated.own_range();
    let is_own = |entity: &Entity| range.contains(&entity.index());
    let mut pending: Vec<_> = despawned.iter().copied().filter(|one| !is_own(one)).collect();
    let mut reached = HashSet::new();
    while let Some(target) = pending.pop() {
        for store in world.storage().relations.iter().filter(|store| store.info.cascades()) {
            let sources = store.links.neighbours(target, Side::Target).filter(is_own);
            pending.extend(sources.filter(|source| reached.insert(*source)));
        }
    }
    despawned.extend(reached);
    despawned.sort_unstable_by_key(|entity| rank(*entity));
    despawned.dedup();
}

fn describe(
    slots: &[ComponentEdit],
    glossary: &Glossary,
    components: &mut Registry,
    signature: &mut Signature,
) {
    signature.clear();
    for &(number, is_given) in slots {
        let list = if is_given { &mut signature.given } else { &mut signature.removed };
        list.push(components.register_type(component(glossary, number)));
    }
    // The source has added whatever its components require, but what is transient does not travel.
    let mut required = signature.requirements(components);
    required.retain(|(component, _)| components.info(*component).transient);
    signature.supplied = required;
    signature.expanded = true;
}

fn component(glossary: &Glossary, number: usize) -> &ComponentType {
    let MatchedType::Component(kind) = glossary.matched(number) else {
        unreachable!("only components have slots")
    };
    kind
}
