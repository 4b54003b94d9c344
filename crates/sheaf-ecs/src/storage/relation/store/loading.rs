//! Building a relation's links from a list of them that cannot be trusted.

use std::any::Any;

use hashbrown::HashMap;

use super::kept::KeptPayload;
use super::{LinkId, Links, Payload, RelationStores, SavedLink, Side, Store};
use crate::base::entity::Entity;
use crate::base::error::{Error, Result};
use crate::base::memory::Stamp;
use crate::base::schema::codec::Remap;

impl RelationStores {
    /// The same relations without links, for a world whose first index is `base`.
    pub(crate) fn empty_copy(&self, base: u32, now: Stamp) -> Self {
        let stores = self.stores.iter().map(|store| store.empty_copy(base, now)).collect();
        Self { stores, positions: self.positions.clone(), base }
    }

    pub(crate) fn all_mut(&mut self) -> &mut [Store] {
        &mut self.stores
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
        // Entities that nothing leads to are taken away, until only cycles and their targets remain.
        let (mut free, mut waiting) = (Vec::new(), HashMap::new());
        for source in self.links.all_sources() {
            match self.links.neighbours(source, Side::Target).len() {
                0 => free.push(source),
                sources => _ = waiting.insert(source, sources),
            }
        }
        while let Some(source) = free.pop() {
            for target in self.links.neighbours(source, Side::Source) {
                let Some(sources) = waiting.get_mut(&target) else { continue };
                *sources -= 1;
                if *sources == 0 {
                    waiting.remove(&target);
                    free.push(target);
                }
            }
        }
        // Each that remains has a source that remains, so going back often enough ends on a cycle.
        let back = |entity: Entity| {
            let mut sources = self.links.neighbours(entity, Side::Target);
            sources.find(|source| waiting.contains_key(source))
        };
        let (mut seen, mut at) = (hashbrown::HashSet::new(), waiting.keys().min().copied());
        while let Some((target, source)) = at.and_then(|target| Some((target, back(target)?))) {
            if !seen.insert(target) {
                return Err(self.cycle([source, target]));
            }
            at = Some(source);
        }
        Ok(())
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
