//! Building a relation's links from a list of them that cannot be trusted.

use std::any::Any;

use super::{LinkId, Links, RelationStores, SavedLink, Side, Store};
use crate::base::entity::{Entity, Realm, Realms};
use crate::base::error::{Error, Result};
use crate::base::graph::{Finding, depth_first};
use crate::base::memory::Stamp;
use crate::base::schema::codec::{Remap, encoded};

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
    ///
    /// In a symmetric relation, the way back of an earlier link has the same payload or `None`.
    pub(crate) fn link_checked(
        &mut self,
        ends @ [source, target]: [Entity; 2],
        payload: Option<Box<dyn Any>>,
        reach: usize,
        now: Stamp,
    ) -> Result<LinkId> {
        let name = &self.info.name;
        if let Some(link) = self.links.find(source, target) {
            let is_way_back = self.info.rules.symmetric && link.0 % 2 == 1;
            if !is_way_back {
                let problem = format!("`{name}` links {source} to {target} twice");
                return Err(Error::damaged(problem));
            }
            payload.map_or(Ok(()), |payload| self.check_same_payload(link, &*payload))?;
            return Ok(link);
        } else if let Some(rival) = self.links.rival(ends) {
            let rule = if self.info.rules.one_to_one { "one_to_one" } else { "exclusive" };
            let problem = match self.links.end(rival, Side::Source) == source {
                true => format!("{source} has several targets, but `{name}` is `{rule}`"),
                false => format!("{target} has several sources, but `{name}` is `{rule}`"),
            };
            return Err(Error::UnfitSave { problem: problem.into() });
        } else if self.info.rules.acyclic && source == target {
            return Err(self.cycle(ends));
        }
        let payload = payload.expect("only a way back comes without a payload");
        let link = self.links.link(ends, reach, now);
        self.payloads.put(self.links.slot(link), payload, now);
        Ok(link)
    }

    /// The two ways of a pair may differ if the relation was not symmetric when it was saved.
    fn check_same_payload(&self, link: LinkId, other: &dyn Any) -> Result<()> {
        let bytes = |payload| {
            let payload = self.hold(payload).ok_or_else(|| self.info.not_data())?;
            Ok::<_, Error>(encoded(|out| payload.encode(out))?)
        };
        if bytes(self.erased(link))? == bytes(other)? {
            return Ok(());
        }
        let [source, target] = self.links.ends(link);
        let problem = format!(
            "the links between {target} and {source} have different payloads, but `{}` is `symmetric`",
            self.info.name
        );
        Err(Error::UnfitSave { problem: problem.into() })
    }

    /// Gives each target's links their positions. `links` are all that it has, as they were linked.
    pub(crate) fn order_sources(&mut self, mut links: Vec<SavedLink>, now: Stamp) -> Result<()> {
        if self.info.rules.symmetric {
            // An entity's sources are in the order of its targets, which is that of the list.
            for SavedLink { id, .. } in links {
                let back = self.links.way_back(id).unwrap_or(id);
                self.links.move_before(id, Side::Source, None, now);
                self.links.move_before(back, Side::Target, None, now);
            }
            return Ok(());
        }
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
                for link in to_one {
                    self.links.move_before(link.id, Side::Target, None, now);
                }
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
    /// be dropped. It gives `None` if the link's way back has taken the payload.
    pub(crate) fn take_mapped(
        &mut self,
        link: LinkId,
        map: Remap<'_>,
    ) -> Result<Option<Box<dyn Any>>> {
        let Some(mut payload) = self.replace_boxed(link, None, 0) else { return Ok(None) };
        self.map_payload(&mut *payload, map)?;
        Ok(Some(payload))
    }
}
