//! Changing links while a transaction is open, such that each change can be reverted.

use super::{RelationKey, Side};
use crate::base::entity::Entity;
use crate::base::error::Result;
use crate::history::transaction::Entry;
use crate::storage::resource::Boxed;
use crate::world::World;

/// A link that is out of its relation.
pub(crate) struct CutLink {
    payload: Boxed,
    /// By side: the other end of the next link in that end's order, if there is one.
    followers: [Option<Entity>; 2],
}

impl World {
    /// Makes or removes the link between `ends`, and logs what was there.
    pub(crate) fn swap_link(
        &mut self,
        relation: impl Into<RelationKey>,
        ends: [Entity; 2],
        new: Option<CutLink>,
    ) {
        let relation = relation.into();
        let [source, target] = ends;
        let alive = self.contains(source) && self.contains(target);
        let (now, reach) = (self.storage.clock.now().stamp, self.storage.entities.reach());
        let Some(store) = self.storage.relations.by_key(relation).filter(|_| alive) else {
            return;
        };
        let old = store.links.find(source, target).and_then(|link| {
            let followers = store.links.followers(link);
            store.links.unlink(link, now);
            Some(CutLink { payload: store.replace_boxed(link, None, now)?, followers })
        });
        let (links, changes) = (&mut store.links, old.is_some() || new.is_some());
        let refused = (links.rules.exclusive && links.is_end(source, Side::Source))
            || (links.rules.acyclic && links.would_cycle(source, target));
        if let Some(CutLink { payload, followers }) = new.filter(|_| !refused) {
            self.connected = true;
            let link = links.link(ends, reach, now);
            links.place_before(link, followers, now);
            store.replace_boxed(link, Some(payload), now);
        }
        if changes {
            self.journal.push(Entry::Link { relation, ends, old });
        }
    }

    /// As `unrelate`. The log keeps the payload, so this only says whether there was a link.
    pub(crate) fn unrelate_recorded(
        &mut self,
        relation: impl Into<RelationKey>,
        ends @ [source, target]: [Entity; 2],
    ) -> Result<bool> {
        self.locate(source).and(self.locate(target))?;
        let relation = relation.into();
        let store = self.storage.relations.by_key(relation);
        let present = store.is_some_and(|store| store.links.find(source, target).is_some());
        self.swap_link(relation, ends, None);
        Ok(present)
    }

    /// As `relate`, for a registered relation whose rules allow the link.
    pub(crate) fn relate_recorded(
        &mut self,
        relation: impl Into<RelationKey>,
        ends: [Entity; 2],
        payload: Boxed,
    ) {
        let relation = relation.into();
        let Some(links) = self.storage.relations.by_key(relation).map(|store| &store.links) else {
            return;
        };
        let followers =
            links.find(ends[0], ends[1]).map_or([None; 2], |link| links.followers(link));
        if let Some(other) = links.only_target(ends[0]).filter(|other| *other != ends[1]) {
            self.swap_link(relation, [ends[0], other], None);
        }
        self.swap_link(relation, ends, Some(CutLink { payload, followers }));
    }
}
