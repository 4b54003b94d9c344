//! Making, breaking and reordering links.

use std::any::TypeId;

use super::Guard;
use crate::base::entity::{Entity, Realm};
use crate::base::error::{Error, Result};
use crate::base::schema::Value;
use crate::storage::relation::{
    ChildOf, LinkId, Links, Payload, Relation, RelationKey, Rules, Side, Store,
};
use crate::storage::resource::Boxed;
use crate::world::World;
use crate::world::journal::Entry;
#[cfg(feature = "save")]
use crate::{base::memory::Values, storage::relation::RelationInfo};

const KNOWN: &str = "the world knows the relation";

/// A link that is out of its relation.
pub(in crate::world) struct CutLink {
    payload: Boxed,
    /// For the source and then the target, the neighbour that its next link leads to, if it has
    /// one.
    followers: [Option<Entity>; 2],
}

/// Why a link is removed.
#[derive(Clone, Copy, PartialEq)]
pub(in crate::world) enum Cut {
    Alone,
    /// One of its ends is despawned, with which observers have heard of the link.
    WithEntity,
}

impl World {
    /// Fails unless both entities are alive.
    #[inline]
    pub(crate) fn check_ends(&self, [source, target]: [Entity; 2]) -> Result<()> {
        self.locate(source)?;
        self.locate(target).map(drop)
    }

    /// Fails if a link between these entities would cross the boundary of the state where none can.
    #[inline]
    pub(crate) fn check_realms(&self, [entity, target]: [Entity; 2], rules: Rules) -> Result<()> {
        match (entity.realm(), target.realm()) {
            (Realm::Simulated, Realm::Transient) => Err(Error::LinkToTransient { entity, target }),
            (Realm::Transient, Realm::Simulated) if rules.symmetric => {
                Err(Error::SymmetricAcrossState { entity, target })
            }
            (Realm::Transient, Realm::Simulated) => self.check_uncrowded(target),
            _ => Ok(()),
        }
    }

    /// The links among which those of a known relation from `source` are.
    #[inline]
    fn links_from(&self, relation: RelationKey, source: Entity) -> &Links {
        &self.storage.relations.find(relation).expect(KNOWN)[source.realm()].links
    }

    pub(crate) fn has_link(&self, relation: RelationKey, [source, target]: [Entity; 2]) -> bool {
        let stores = self.storage.relations.find(relation);
        stores.is_some_and(|stores| stores[source.realm()].links.find(source, target).is_some())
    }

    /// Whether a change to the relation's links has to be logged or reported.
    #[inline]
    fn are_links_watched(&self, relation: RelationKey) -> bool {
        self.is_watched() && (self.journal.is_recording() || self.are_links_heard(relation))
    }

    /// The links of transient entities are listed by index, so their ends must not share one.
    pub(super) fn check_uncrowded(&self, target: Entity) -> Result<()> {
        match self.storage.entities.transient.own_range().contains(&target.index()) {
            true if !target.is_transient() => Err(Error::CrowdedIds { target }),
            _ => Ok(()),
        }
    }
}

impl<'w> Guard<'w> {
    pub(crate) fn register_relation<R: Relation>(&mut self) {
        self.world.storage.relations.register::<R>();
    }

    /// Makes a link or replaces its payload. Fails if an end is dead or the rules forbid the link.
    pub(crate) fn relate<R: Relation>(&mut self, ends: [Entity; 2], payload: R) -> Result<()> {
        self.register_relation::<R>();
        let relation = TypeId::of::<R>().into();
        if self.are_links_watched(relation) {
            return self.reborrow().relate_boxed(relation, ends, Box::new(payload));
        }
        let now = self.stamp();
        let (store, link) = self.link_unwatched(relation, ends, R::RULES)?;
        drop(store.payload(link, now).replace(payload));
        self.world.storage.displaced.clear();
        Ok(())
    }

    /// As [`relate`](Self::relate), for a payload of any type. The observers of a new link wait for
    /// [`announce_links`](Self::announce_links).
    pub(crate) fn relate_any(
        &mut self,
        ends: [Entity; 2],
        payload: Box<dyn Payload>,
    ) -> Result<()> {
        let relation = payload.key();
        let payload = payload.admit(&mut self.world.storage.relations)?;
        self.relate_unannounced(relation, ends, payload)
    }

    /// As [`relate`](Self::relate), for a relation of this world and a payload as its store holds it.
    pub(crate) fn relate_boxed(
        &mut self,
        relation: RelationKey,
        ends: [Entity; 2],
        payload: Boxed,
    ) -> Result<()> {
        self.relate_unannounced(relation, ends, payload)?;
        self.announce_links();
        Ok(())
    }

    fn relate_unannounced(
        &mut self,
        relation: RelationKey,
        ends: [Entity; 2],
        payload: Boxed,
    ) -> Result<()> {
        let rules = self.links_from(relation, ends[0]).rules;
        if !self.are_links_watched(relation) {
            let now = self.stamp();
            let (store, link) = self.link_unwatched(relation, ends, rules)?;
            drop(store.replace_boxed(link, Some(payload), now));
            self.world.storage.displaced.clear();
            return Ok(());
        }
        self.check_ends(ends)?;
        self.check_realms(ends, rules)?;
        let store = self.world.storage.relations.of_source_mut(relation, ends[0]).expect(KNOWN);
        let followers = check_link(store, ends)?.map(|old| store.links.followers(old));
        while followers.is_none()
            && let links = self.links_from(relation, ends[0])
            && let Some(rival) = links.rival(ends)
        {
            self.cut_link(relation, links.ends(rival));
        }
        let followers = followers.unwrap_or_default();
        self.swap_link(relation, ends, Some(CutLink { payload, followers }), Cut::Alone);
        Ok(())
    }

    /// The link between `ends`, which is made if need be. The caller gives it a payload.
    #[inline]
    fn link_unwatched(
        &mut self,
        relation: RelationKey,
        ends: [Entity; 2],
        rules: Rules,
    ) -> Result<(&mut Store, LinkId)> {
        self.check_ends(ends)?;
        self.check_realms(ends, rules)?;
        let now = self.stamp();
        let storage = &mut self.world.storage;
        let store = storage.relations.of_source_mut(relation, ends[0]).expect(KNOWN);
        let link = check_link(store, ends)?.unwrap_or_else(|| {
            if rules.exclusive {
                store.unlink_all(ends[0], Side::Source, &mut storage.displaced, now);
            }
            if rules.one_to_one {
                store.unlink_all(ends[1], Side::Target, &mut storage.displaced, now);
            }
            self.world.connected = true;
            store.links.link(ends, storage.entities.of(ends[0]).reach(), now)
        });
        Ok((store, link))
    }

    /// Removes a link, and says whether there was one. Fails if an end is dead.
    pub(crate) fn unrelate(&mut self, relation: RelationKey, ends: [Entity; 2]) -> Result<bool> {
        self.check_ends(ends)?;
        let is_there = self.has_link(relation, ends);
        self.cut_link(relation, ends);
        Ok(is_there)
    }

    /// As [`unrelate`](Self::unrelate), and returns the payload unless an open transaction keeps it.
    pub(crate) fn take_payload<R: Relation>(&mut self, ends: [Entity; 2]) -> Result<Option<R>> {
        let relation = TypeId::of::<R>().into();
        if self.world.journal.is_recording() {
            return self.reborrow().unrelate(relation, ends).map(|_| None);
        }
        self.check_ends(ends)?;
        if self.is_watched() {
            self.reborrow().forewarn_cut(relation, ends);
        }
        let now = self.stamp();
        let store = self.world.storage.relations.of_source_mut(relation, ends[0]);
        Ok(store.and_then(|store| {
            let link = store.links.find(ends[0], ends[1])?;
            store.links.unlink(link, now);
            store.payload(link, now).take()
        }))
    }

    /// Removes the links from `source` to all its targets. Fails if it is dead.
    pub(crate) fn unrelate_all<R: Relation>(&mut self, source: Entity) -> Result<()> {
        self.locate(source)?;
        let relation = TypeId::of::<R>().into();
        while self.are_links_watched(relation)
            && let Some(target) = self.target::<R>(source)
        {
            self.cut_link(relation, [source, target]);
        }
        let now = self.stamp();
        let storage = &mut self.world.storage;
        if let Some(store) = storage.relations.of_source_mut(relation, source) {
            store.unlink_all(source, Side::Source, &mut storage.displaced, now);
            storage.displaced.clear();
        }
        Ok(())
    }

    /// Borrows a link's payload, of which an open transaction first keeps a copy.
    pub(crate) fn payload_mut<R: Relation>(mut self, ends: [Entity; 2]) -> Result<&'w mut R> {
        let link = self.relations::<R>().locate(ends[0], ends[1])?;
        if self.world.journal.is_recording() {
            self.copy_payload(TypeId::of::<R>().into(), ends)?;
        }
        let now = self.stamp();
        let payload =
            self.world.storage.relations.register::<R>()[ends[0].realm()].payload(link, now);
        Ok(payload.as_mut().expect("every link has a payload"))
    }

    /// Replaces the part of a link's payload at `path`.
    pub(crate) fn set_payload_value(
        &mut self,
        relation: RelationKey,
        ends: [Entity; 2],
        path: &str,
        new: &Value,
    ) -> Result<()> {
        self.check_ends(ends)?;
        let link = self.copy_payload(relation, ends)?;
        let now = self.stamp();
        self.world
            .storage
            .relations
            .of_source_mut(relation, ends[0])
            .expect(KNOWN)
            .set_part(link, path, new, now)
    }

    /// Lends a relation's store, to make many links that are known to keep its rules. `work` also
    /// gets the reach of the ids and a place for old payloads. No transaction can be open.
    #[cfg(feature = "save")]
    pub(crate) fn link_in_bulk<T>(
        &mut self,
        relation: &RelationInfo,
        work: impl FnOnce(&mut Store, usize, &mut Values) -> T,
    ) -> T {
        assert!(!self.world.journal.is_recording(), "links in bulk cannot be undone");
        self.world.connected = true;
        let storage = &mut self.world.storage;
        let position = storage.relations.admit(relation);
        let store = storage.relations.at_mut(position);
        let outcome = work(store, storage.entities.simulated.reach(), &mut storage.displaced);
        storage.displaced.clear();
        outcome
    }

    /// Moves the link of a child of `realm` to just before that of a sibling of the same realm, or
    /// else to the end of those.
    pub(crate) fn reorder_child(&mut self, realm: Realm, link: LinkId, before: Option<LinkId>) {
        let now = self.stamp();
        if self.world.journal.is_recording() {
            // Relating it again logs its place, and gives the link the number that it had.
            let links = &self.world.storage.relations.register::<ChildOf>()[realm].links;
            let ends = links.ends(link);
            self.relate(ends, ChildOf).expect("the link is there already");
        }
        let links = &mut self.world.storage.relations.register::<ChildOf>()[realm].links;
        links.move_before(link, Side::Target, before, now);
    }

    /// Makes a link the last of its source's. Fails if there is no such link.
    #[cfg(feature = "scene")]
    pub(crate) fn move_link_to_end(
        &mut self,
        relation: RelationKey,
        ends: [Entity; 2],
    ) -> Result<()> {
        self.check_ends(ends)?;
        // An open transaction logs the link's place with the copy.
        let link = self.copy_payload(relation, ends)?;
        let now = self.stamp();
        let store = self.world.storage.relations.of_source_mut(relation, ends[0]).expect(KNOWN);
        store.links.move_before(link, Side::Source, None, now);
        Ok(())
    }

    fn cut_link(&mut self, relation: RelationKey, ends: [Entity; 2]) {
        self.swap_link(relation, ends, None, Cut::Alone);
    }

    /// Makes or removes the link between `ends`, and logs what was there. It makes none that the
    /// rules forbid, and does nothing if an end is dead. The observers of a new link wait for
    /// [`announce_links`](Self::announce_links).
    pub(in crate::world) fn swap_link(
        &mut self,
        relation: RelationKey,
        ends @ [source, target]: [Entity; 2],
        new: Option<CutLink>,
        cut: Cut,
    ) {
        if self.check_ends(ends).is_err() {
            return;
        } else if new.is_none() && cut == Cut::Alone {
            self.forewarn_cut(relation, ends);
        }
        let now = self.stamp();
        let storage = &mut self.world.storage;
        let Some(store) = storage.relations.of_source_mut(relation, source) else { return };
        let old = store.links.find(source, target).and_then(|link| {
            let followers = store.links.followers(link);
            store.links.unlink(link, now);
            Some(CutLink { payload: store.replace_boxed(link, None, now)?, followers })
        });
        let changes = old.is_some() || new.is_some();
        if let Some(CutLink { payload, followers }) = new.filter(|_| store.links.has_room_for(ends))
        {
            self.world.connected = true;
            let link = store.links.link(ends, storage.entities.of(source).reach(), now);
            store.links.place_before(link, followers, now);
            store.replace_boxed(link, Some(payload), now);
            if old.is_none() {
                self.note_new_link(relation, ends);
            }
        }
        if changes {
            self.world.journal.record(Entry::Link { relation, ends, old, cut });
        }
    }
}

/// The link between two live entities, if there is one. Fails if a new one would close a cycle
/// that the relation forbids.
#[inline]
fn check_link(store: &Store, [entity, target]: [Entity; 2]) -> Result<Option<LinkId>> {
    let link = store.links.find(entity, target);
    if link.is_none() && store.links.rules.acyclic && store.links.would_cycle(entity, target) {
        return Err(Error::RelationCycle { entity, relation: store.info.type_name(), target });
    }
    Ok(link)
}
