//! Observers of links that are made and broken.

use std::any::TypeId;

use hashbrown::HashSet;

use super::{Bubble, Notice, ObserverId, Subject, Trigger};
use crate::base::entity::{Entity, Realm};
use crate::storage::relation::{Relation, RelationKey, Side, relation_name};
use crate::world::staging::Commands;
use crate::world::{Guard, World};

/// When an observer of links runs.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum LinkTurn {
    Relate,
    Unrelate,
}

impl World {
    /// Calls `observer` with the source and the target after a link of `R` is made. Replacing a
    /// payload or reordering children makes none. A symmetric link is reported once each way.
    pub fn on_relate<R: Relation>(
        &mut self,
        observer: impl FnMut(Entity, Entity, &World, &mut Commands) + Send + 'static,
    ) -> ObserverId {
        self.observe_links(link_subject::<R>(LinkTurn::Relate), observer)
    }

    /// As [`on_relate`](Self::on_relate), before a link is broken: also when another replaces it, or
    /// when one of its ends is despawned. The link and both ends are still there.
    pub fn on_unrelate<R: Relation>(
        &mut self,
        observer: impl FnMut(Entity, Entity, &World, &mut Commands) + Send + 'static,
    ) -> ObserverId {
        self.observe_links(link_subject::<R>(LinkTurn::Unrelate), observer)
    }

    pub(super) fn observe_links<
        O: FnMut(Entity, Entity, &World, &mut Commands) + Send + 'static,
    >(
        &mut self,
        subject: Subject,
        mut observer: O,
    ) -> ObserverId {
        self.add_reading::<O>(subject, move |notice, world, commands| {
            observer(notice.entity, notice.target, world, commands);
            Bubble::Continue
        })
    }

    /// Whether a change to the relation's links would call an observer now.
    pub(crate) fn are_links_heard(&self, relation: RelationKey) -> bool {
        !self.journal.is_muted() && self.observers.of_links.iter().any(|one| one.0 == relation)
    }
}

pub(crate) fn link_subject<R: Relation>(turn: LinkTurn) -> Subject {
    Subject {
        trigger: Trigger::Link(TypeId::of::<R>().into(), turn),
        components: Vec::new(),
        name: relation_name::<R>().to_string(),
        is_transient: false,
    }
}

impl Guard<'_> {
    /// Has [`announce_links`](Self::announce_links) report links. Those of a symmetric relation
    /// come once each way.
    pub(crate) fn note_new_links(
        &mut self,
        relation: RelationKey,
        links: impl IntoIterator<Item = [Entity; 2]>,
    ) {
        if self.are_links_heard(relation) {
            self.world.observers.new_links.extend(links.into_iter().map(|ends| (relation, ends)));
        }
    }

    /// As [`note_new_links`](Self::note_new_links), for one link and its way back.
    pub(in crate::world) fn note_new_link(&mut self, relation: RelationKey, ends: [Entity; 2]) {
        if self.are_links_heard(relation) {
            self.note_new_links(relation, self.each_way(relation, ends));
        }
    }

    /// Calls the observers of the links that were noted as new.
    pub(crate) fn announce_links(&mut self) {
        if self.observers.new_links.is_empty() || self.journal.is_muted() {
            return;
        }
        // The list is out of the world meanwhile, so a panic leaves none of it for a later change.
        let mut links = std::mem::take(&mut self.world.observers.new_links);
        for (relation, ends) in links.drain(..) {
            if self.has_link(relation, ends) {
                self.notify_link(relation, ends, LinkTurn::Relate);
            }
        }
        self.world.observers.new_links = links;
    }

    /// Calls the observers of the link between `ends`, if there is one, as it is about to be removed.
    pub(in crate::world) fn forewarn_cut(&mut self, relation: RelationKey, ends: [Entity; 2]) {
        if self.are_links_heard(relation) && self.has_link(relation, ends) {
            for ends in self.each_way(relation, ends) {
                self.notify_link(relation, ends, LinkTurn::Unrelate);
            }
        }
    }

    /// Calls the observers of each link to or from entities that are about to be despawned, once.
    pub(super) fn forewarn_links_of(&mut self, doomed: &[Entity]) {
        let mut others = None;
        let mut links = Vec::new();
        let stores = Realm::ALL.into_iter().flat_map(|realm| self.storage.relations.iter_in(realm));
        for store in stores.filter(|store| self.are_links_heard(store.info.key())) {
            let relation = store.info.key();
            for &entity in doomed {
                let targets = store.links.neighbours(entity, Side::Source);
                links.extend(targets.map(|target| (relation, [entity, target])));
                for source in store.links.neighbours(entity, Side::Target) {
                    let doomed = others.get_or_insert_with(|| HashSet::<_>::from_iter(doomed));
                    links.extend(
                        (!doomed.contains(&source)).then_some((relation, [source, entity])),
                    );
                }
            }
        }
        self.forewarn_cuts(links);
    }

    /// Calls the observers of the links that lead to `target` from transient entities other than the
    /// `doomed`.
    pub(in crate::world) fn forewarn_transient_sources(
        &mut self,
        target: Entity,
        doomed: &[Entity],
    ) {
        let mut links = Vec::new();
        let stores = self.storage.relations.iter_in(Realm::Transient);
        for store in stores.filter(|store| self.are_links_heard(store.info.key())) {
            let doomed: HashSet<_> = doomed.iter().collect();
            let sources = store.links.neighbours(target, Side::Target);
            let spared = sources.filter(|source| !doomed.contains(source));
            links.extend(spared.map(|source| (store.info.key(), [source, target])));
        }
        self.forewarn_cuts(links);
    }

    fn forewarn_cuts(&mut self, links: Vec<(RelationKey, [Entity; 2])>) {
        for (relation, ends) in links {
            self.notify_link(relation, ends, LinkTurn::Unrelate);
        }
    }

    /// Calls the observers of one link, one way, oldest first.
    pub(crate) fn notify_link(
        &mut self,
        relation: RelationKey,
        [entity, target]: [Entity; 2],
        turn: LinkTurn,
    ) {
        if turn == LinkTurn::Unrelate {
            // No observer may hear of the end of a link before it has heard of its beginning.
            self.announce_links();
        }
        for position in 0..self.observers.of_links.len() {
            let (observed, observed_turn, id) = self.observers.of_links[position];
            if (observed, observed_turn) == (relation, turn) {
                self.tell(id, Notice { entity, target, event: None }, entity.is_transient());
            }
        }
    }

    /// `ends`, and then their way back if the relation has one.
    fn each_way(
        &self,
        relation: RelationKey,
        ends @ [source, target]: [Entity; 2],
    ) -> impl Iterator<Item = [Entity; 2]> + use<> {
        let stores = self.storage.relations.find(relation);
        let is_symmetric = stores.is_some_and(|stores| stores.simulated.info.is_symmetric());
        std::iter::once(ends).chain((is_symmetric && source != target).then_some([target, source]))
    }
}
