//! A relation's links and payloads for code that does not know its type.

use std::any::Any;

use super::defined::DefinedPayload;
use super::{LinkId, Payload, Side, Store};
use crate::base::entity::Entity;
use crate::base::error::{Error, Result};
use crate::base::memory::Stamp;
use crate::base::schema::Value;
use crate::base::schema::codec::Remap;
use crate::storage::Held;

/// A link, described without regard to where it is stored.
pub(crate) struct SavedLink {
    /// The source and the target.
    pub(crate) ends: [Entity; 2],
    /// How many of the target's links come before it.
    pub(crate) position: u32,
    pub(crate) id: LinkId,
}

impl Store {
    /// The links between `wanted` entities, by their source's index and then in its order.
    pub(crate) fn saved_links(&self, wanted: &dyn Fn(Entity) -> bool) -> Vec<SavedLink> {
        const UNKNOWN: u32 = u32::MAX;
        let mut saved = Vec::with_capacity(self.links.len());
        let mut positions = vec![UNKNOWN; self.links.numbers_end()];
        for source in self.links.all_sources().filter(|source| wanted(*source)) {
            for (id, target) in self.links_of(source, Side::Source).filter(|link| wanted(link.1)) {
                if positions[id.0 as usize] == UNKNOWN {
                    let siblings = self.links_of(target, Side::Target).filter(|one| wanted(one.1));
                    siblings.zip(0..).for_each(|((id, _), at)| positions[id.0 as usize] = at);
                }
                let position = positions[id.0 as usize];
                saved.push(SavedLink { ends: [source, target], position, id });
            }
        }
        saved
    }

    pub(crate) fn links_of(
        &self,
        entity: Entity,
        side: Side,
    ) -> impl Iterator<Item = (LinkId, Entity)> {
        let mut neighbours = self.links.neighbours(entity, side);
        std::iter::from_fn(move || neighbours.next_link())
    }

    /// The link between two live entities.
    pub(crate) fn link_between(&self, [entity, target]: [Entity; 2]) -> Result<LinkId> {
        let absent = || Error::NotRelated { entity, relation: self.info.type_name(), target };
        self.links.find(entity, target).ok_or_else(absent)
    }

    pub(crate) fn erased(&self, link: LinkId) -> &dyn Payload {
        self.payloads.erased(self.links.slot(link))
    }

    /// Replaces the part of a link's payload at `path`.
    pub(crate) fn set_part(
        &mut self,
        link: LinkId,
        path: &str,
        new: &Value,
        now: Stamp,
    ) -> Result<()> {
        let payload = self.payloads.erased_mut(self.links.slot(link), now);
        if let Some(defined) = &self.info.defined
            && let Some(DefinedPayload { value, .. }) = payload.downcast_mut()
        {
            return defined.schema.set(value, path, new.clone());
        }
        self.info.data.ok_or_else(|| self.info.not_data())?.set(payload, path, new)
    }

    /// Replaces the entities in a payload of the store's type, if that is `Data`.
    pub(crate) fn map_payload(&self, payload: &mut dyn Any, map: Remap<'_>) -> Result<()> {
        match payload.downcast_mut::<DefinedPayload>() {
            Some(defined) => defined.map_entities(map),
            None => self.info.data.map_or(Ok(()), |data| data.map_entities(payload, map)),
        }
    }

    /// A link's payload; `None` if that is not `Data`.
    pub(crate) fn held(&self, link: LinkId) -> Option<Held<'_>> {
        self.hold(self.erased(link))
    }

    /// As [`held`](Self::held), for any payload of the store's type.
    pub(super) fn hold<'a>(&'a self, payload: &'a dyn Any) -> Option<Held<'a>> {
        if let Some(DefinedPayload { value, .. }) = payload.downcast_ref() {
            return Some(Held::Kept(self.info.schema()?, value));
        }
        Some(Held::Rust(self.info.data?, payload))
    }
}
