//! Building a relation's links from a list of them that cannot be trusted.

use std::any::Any;

use super::kept::KeptPayload;
use super::{LinkId, Links, Payload, RelationStores, SavedLink, Side, Store};
use crate::base::entity::{Entity, Realm, Realms};
use crate::base::error::{Error, Result};
use crate::base::graph::{Finding, depth_first};
use crate::base::memory::Stamp;
use crate::base::schema::codec::Remap;

impl RelationStores {
    /// The same relations without links, for a world whose first index is `base`.
    pub(crate) fn empty_copy(&self, base: u32, now: Stamp) -> Self {
        let bases = Realms { simulated: base, ..self.bases };
        let copy = |store: &Store| Realms::new(|realm| store.empty_copy(bases[realm], now));
        Self { stores: self.iter().map(copy).collect(), positions: self.positions.clone(), bases }
    }

    /// The simulated links of the relation that has this position.
    pub(crate) fn at_mut(&mut self, position: usize) -> &mut Store {
        &mut self.stores[position].simulated
    }

    /// Swaps all but the links of transient entities with an [`empty_copy`](Self::empty_copy) that
    /// was filled since.
    pub(crate) fn exchange(&mut self, other: &mut Self) {
        std::mem::swap(self, other);
        for old in other.iter_mut(Realm::Transient) {
            let position = self.admit(&old.info);
            std::mem::swap(old, &mut self.stores[position].transient);
        }
    }
}

impl Store {
    pub(crate) fn empty_copy(&self, base: u32, now: Stamp) -> Self {
        let mut links = Links::new(self.info.rules, base);
        links.clear(now);
        Self { info: self.info.clone(), links, payloads: (self.info.new_payloads)() }
    }

    pub(crate) fn path(&self) -> &'static str {
        self.info.path
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.links.len() == 0
    }

    /// Links two live entities, with a payload of the store's type. Longer cycles than a link from
    /// an entity to itself are left for [`check_acyclic`](Self::check_acyclic).
    pub(crate) fn link_checked(
        &mut self,
        ends @ [source, target]: [Entity; 2],
        payload: Box<dyn Any>,
        reach: usize,
        now: Stamp,
    ) -> Result<LinkId> {
        let name = &self.info.name;
        if self.links.find(source, target).is_some() {
            return Err(Error::damaged(format_args!("`{name}` links {source} to {target} twice")));
        } else if self.info.rules.exclusive && self.links.is_end(source, Side::Source) {
            let problem = format!("{source} has several targets, but `{name}` is `exclusive`");
            return Err(Error::UnfitSave { problem: problem.into() });
        } else if self.info.rules.acyclic && source == target {
            return Err(self.cycle(ends));
        }
        let link = self.links.link(ends, reach, now);
        self.payloads.put(link, payload, now);
        Ok(link)
    }

    /// Gives each target's links their positions. `links` are all that it has, as they were linked.
    pub(crate) fn order_sources(&mut self, mut links: Vec<SavedLink>, now: Stamp) -> Result<()> {
        links.sort_unstable_by_key(|link| (link.ends[1], link.position));
        for to_one in links.chunk_by(|a, b| a.ends[1] == b.ends[1]) {
            let target = to_one[0].ends[1];
            if !to_one.iter().map(|link| link.position as usize).eq(0..to_one.len()) {
                let name = &self.info.name;
                return Err(Error::damaged(format_args!(
                    "`{name}` links to {target} lack an order"
                )));
            }
            if !self.links.neighbours(target, Side::Target).eq(to_one.iter().map(|to| to.ends[0])) {
                to_one.iter().for_each(|link| self.links.reorder(link.id, None, now));
            }
        }
        Ok(())
    }

    /// Fails if the relation is `acyclic` and its links are not. O(links).
    pub(crate) fn check_acyclic(&self) -> Result<()> {
        if !self.info.rules.acyclic {
            return Ok(());
        }
        // An entity's node is the number of its first link. One without a target is on no cycle.
        let node = |entity| self.links.first(entity, Side::Source).map(|link| link.0 as usize);
        let edges = |number: usize| {
            let source = self.links.end(LinkId(number as u32), Side::Source);
            let targets = self.links.neighbours(source, Side::Source);
            targets.filter_map(move |target| Some((node(target)?, [source, target])))
        };
        let sources = self.links.all_sources().filter_map(node);
        depth_first(self.links.numbers_end(), sources, edges, |finding| match finding {
            Finding::Finished(_) => Ok(()),
            Finding::Cycle(_, ends) => Err(self.cycle(ends)),
        })
    }

    fn cycle(&self, [entity, target]: [Entity; 2]) -> Error {
        let relation = self.info.type_name();
        Error::RelationCycle { entity, relation, target }
    }

    /// Takes a link's payload out, with the entities in it replaced. The store is then only fit to
    /// be dropped.
    pub(crate) fn take_mapped(&mut self, link: LinkId, map: Remap<'_>) -> Result<Box<dyn Any>> {
        let mut payload =
            self.payloads.replace_boxed(link, None, 0).expect("every link has a payload");
        match (payload.downcast_mut::<KeptPayload>(), self.info.data) {
            (Some(kept), _) => kept.map_entities(map)?,
            (None, Some(data)) => data.map_entities(&mut *payload, map)?,
            (None, None) => {}
        }
        Ok(payload)
    }
}
