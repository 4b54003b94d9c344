//! Adding a save's entities to a world under new ids.

use std::collections::BTreeSet;

use hashbrown::HashMap;

use super::LoadReport;
use super::draft::Draft;
use crate::base::entity::{Entity, Realm};
use crate::base::error::{Error, Result};
use crate::base::schema::{Data, Schema};
use crate::storage::relation::{RelationStores, SavedLink};
use crate::storage::{Storage, bounded_reach};
use crate::world::state::StackEntry;
use crate::world::{Guard, Unannounced, World};

/// The new id of each entity that [`World::merge`] added.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct EntityMap {
    /// Each saved id with its new id, sorted by the saved id's index.
    pairs: Vec<(Entity, Entity)>,
    report: LoadReport,
}

impl EntityMap {
    /// The new id of the entity that was saved as `saved`. O(log entities).
    pub fn get(&self, saved: impl Into<Entity>) -> Option<Entity> {
        let saved = saved.into();
        let at = self.pairs.binary_search_by_key(&saved.index(), |(old, _)| old.index()).ok()?;
        (self.pairs[at].0 == saved).then_some(self.pairs[at].1)
    }

    /// Each saved id with its new one, by the saved id's index.
    pub fn iter(&self) -> EntityMapIter<'_> {
        EntityMapIter(self.pairs.iter())
    }

    /// How many entities were added.
    pub fn len(&self) -> usize {
        self.pairs.len()
    }

    /// Whether the save had no entities.
    pub fn is_empty(&self) -> bool {
        self.pairs.is_empty()
    }

    /// What was dropped or kept on the way.
    pub fn report(&self) -> &LoadReport {
        &self.report
    }
}

/// The saved id and the new one of each entity in an [`EntityMap`].
#[derive(Clone, Debug)]
pub struct EntityMapIter<'a>(std::slice::Iter<'a, (Entity, Entity)>);

impl Iterator for EntityMapIter<'_> {
    type Item = (Entity, Entity);

    fn next(&mut self) -> Option<Self::Item> {
        self.0.next().copied()
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.0.size_hint()
    }
}

impl ExactSizeIterator for EntityMapIter<'_> {}
impl std::iter::FusedIterator for EntityMapIter<'_> {}

impl<'a> IntoIterator for &'a EntityMap {
    type Item = (Entity, Entity);
    type IntoIter = EntityMapIter<'a>;

    fn into_iter(self) -> EntityMapIter<'a> {
        self.iter()
    }
}

impl World {
    pub(super) fn merge_draft(&mut self, draft: Draft, drops_used_keys: bool) -> Result<EntityMap> {
        let Draft { mut storage, mut report, parts, .. } = draft;
        let mut keys = Vec::new();
        for (key, saved) in parts.keys {
            match self.key_holder(&key, Realm::Simulated) {
                None => keys.push((key, saved)),
                Some(_) if drops_used_keys => report.dropped.push(format!("{key:?}")),
                Some(holder) => return Err(Error::KeyInUse { key: key.into(), holder }),
            }
        }
        report.dropped.sort_unstable();
        let mut saved: Vec<_> =
            storage.tables.iter().flat_map(|one| one.entities()).copied().collect();
        saved.sort_unstable_by_key(|entity| entity.index());
        let ids: Vec<_> = self.storage().entities.simulated.upcoming().take(saved.len()).collect();
        if ids.len() < saved.len() {
            let problem =
                format!("it has {} entities, but {} ids are left", saved.len(), ids.len());
            return Err(Error::UnfitSave { problem: problem.into() });
        }
        let map = EntityMap { pairs: saved.into_iter().zip(ids).collect(), report };
        let dead_keys = dead_keys(&mut storage, &map)?;
        let new_id = |saved| {
            map.get(saved).or_else(|| dead_keys.get(&saved).copied()).unwrap_or(Entity::DANGLING)
        };

        storage.remap_entities(Schema::may_hold_entities, &mut |saved| new_id(saved))?;
        let mut relations = std::mem::replace(
            &mut storage.relations,
            RelationStores::starting_at(Default::default()),
        );
        let mut all_links = Vec::new();
        for store in relations.iter_mut(Realm::Simulated).filter(|store| !store.is_empty()) {
            let mut links = Vec::new();
            for link in store.saved_links(&|_| true) {
                links.push((store.take_mapped(link.id, &mut |saved| new_id(saved))?, link));
            }
            all_links.push((&*store, links));
        }

        storage.supply_all_transients();

        // From here on nothing fails, and no user code runs until every entity is whole.
        let mut world = self.guard();
        let mut arrivals = world.absorb(storage, &map.pairs);
        let now = world.stamp();
        for (number, (store, links)) in all_links.into_iter().enumerate() {
            world
                .note_new_links(store.info.key(), links.iter().map(|link| link.1.ends.map(new_id)));
            world.link_in_bulk(&store.info, |own, reach, _| {
                let mut linked = Vec::new();
                for (payload, SavedLink { ends, position, .. }) in links {
                    let ends = ends.map(new_id);
                    let id = own.link_checked(ends, payload, bounded_reach(reach, number), now)?;
                    linked.push(SavedLink { ends, position, id });
                }
                own.order_sources(linked, now)
            })?;
        }
        keys.into_iter().try_for_each(|(key, saved)| world.set_key(new_id(saved), &key))?;
        let stack = parts.states.into_iter().map(|(entry, _)| entry).collect();
        world.join_merged_states(&map, &mut arrivals, stack);
        world.announce_all(arrivals);
        world.finish();
        Ok(map)
    }
}

impl Guard<'_> {
    /// Fits the new entities into this world's states. `stack` is the save's.
    fn join_merged_states(
        &mut self,
        map: &EntityMap,
        arrivals: &mut [Unannounced],
        stack: Vec<StackEntry>,
    ) {
        let known = self.storage().components.infos().map(|info| info.index());
        let mut former: Vec<_> = known.filter(|tag| self.is_state(*tag)).collect();
        let mut covered = HashMap::new();
        for StackEntry { tag, covered: saved } in stack {
            former.extend((!former.contains(&tag)).then_some(tag));
            covered.extend(saved.into_iter().map(|saved| (saved, tag)));
        }
        for ((saved, entity), arrival) in map.iter().zip(arrivals) {
            let cover = covered.get(&saved).map(|state| self.cover_on(entity, *state));
            self.join_states(arrival, &former, cover);
        }
    }
}

/// A handle of its own, which is never alive, for each entity that is not in the save and may be a
/// key of a set or a map. If all became [`Entity::DANGLING`], their entries would become one.
fn dead_keys(storage: &mut Storage, map: &EntityMap) -> Result<HashMap<Entity, Entity>> {
    let mut dead = BTreeSet::new();
    let mut note = |entity| {
        dead.extend(map.get(entity).is_none().then_some(entity));
        entity
    };
    storage.remap_entities(Schema::may_have_entity_keys, &mut note)?;
    for store in storage.relations.iter() {
        if store.info.schema().is_some_and(Schema::may_have_entity_keys) {
            for payload in
                store.saved_links(&|_| true).iter().filter_map(|link| store.held(link.id))
            {
                payload.to_value()?.for_each_entity(|entity| _ = note(entity));
            }
        }
    }
    // Counting down keeps their order, and leaves `DANGLING`, the highest of all, as it is.
    let handles = (1..=u32::MAX).rev().map(|generation| Entity::new(u32::MAX, generation));
    Ok(dead.into_iter().rev().zip(handles).collect())
}
