//! Reading one relation: neighbours, payloads, ancestors and descendants.

use std::fmt;
use std::iter::FusedIterator;
use std::marker::PhantomData;

use super::links::LinkId;
use super::store::Store;
use super::{Links, Neighbours, Relation, Side, TreeRelation, relation_name};
use crate::base::entity::{Directory, Entity};
use crate::base::error::{Error, Result};
use crate::storage::Storage;

/// The links of the relation `R`, from [`World::relations`](crate::World::relations) or as a
/// system's parameter. A dead entity has no links.
pub struct Relations<'w, R: Relation> {
    /// `None` until the world knows `R`.
    store: Option<&'w Store>,
    entities: &'w Directory,
    payloads: PhantomData<&'w R>,
}

impl<'w, R: Relation> Relations<'w, R> {
    #[inline]
    pub(crate) fn new(storage: &'w Storage) -> Self {
        let store = storage.relations.get::<R>();
        Self { store, entities: &storage.entities, payloads: PhantomData }
    }

    #[inline]
    fn links(&self) -> Option<&'w Links> {
        self.store.map(|store| &store.links)
    }

    #[inline]
    fn neighbours(&self, entity: Entity, side: Side) -> Neighbours<'w> {
        self.links().map_or(Neighbours::NONE, |links| links.neighbours(entity, side))
    }

    #[inline]
    fn payload(&self, link: LinkId) -> &'w R {
        let payload = self.store.and_then(|store| store.payloads().get(link.0));
        payload.expect("every link has a payload")
    }

    fn with_payloads(
        self,
        mut neighbours: Neighbours<'w>,
    ) -> impl Iterator<Item = (Entity, &'w R)> {
        let links = std::iter::from_fn(move || neighbours.next_link());
        links.map(move |(link, entity)| (entity, self.payload(link)))
    }

    /// How many links there are.
    pub fn len(&self) -> usize {
        self.links().map_or(0, Links::len)
    }

    /// Whether there are no links.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The entities that `source` is linked to, oldest link first. O(1) each.
    #[inline]
    pub fn targets(&self, source: impl Into<Entity>) -> Neighbours<'w> {
        self.neighbours(source.into(), Side::Source)
    }

    /// The first of [`targets`](Self::targets), which in an exclusive relation is the only one.
    #[inline]
    pub fn target(&self, source: impl Into<Entity>) -> Option<Entity> {
        self.targets(source).next()
    }

    /// The entities that are linked to `target`, oldest link first unless they were reordered.
    /// O(1) each.
    #[inline]
    pub fn sources(&self, target: impl Into<Entity>) -> Neighbours<'w> {
        self.neighbours(target.into(), Side::Target)
    }

    /// As [`targets`](Self::targets), each with its link's payload.
    pub fn outgoing(&self, source: impl Into<Entity>) -> impl Iterator<Item = (Entity, &'w R)> {
        self.with_payloads(self.targets(source))
    }

    /// As [`sources`](Self::sources), each with its link's payload.
    pub fn incoming(&self, target: impl Into<Entity>) -> impl Iterator<Item = (Entity, &'w R)> {
        self.with_payloads(self.sources(target))
    }

    /// Every link as its source, payload and target: by the source's index, then oldest first.
    /// O(entities + links).
    pub fn iter(&self) -> impl Iterator<Item = (Entity, &'w R, Entity)> + use<'w, R> {
        let this = *self;
        self.links().into_iter().flat_map(Links::all_sources).flat_map(move |source| {
            let links = this.with_payloads(this.targets(source));
            links.map(move |(target, payload)| (source, payload, target))
        })
    }

    /// Whether `source` is linked to `target`. O(1).
    #[inline]
    pub fn contains(&self, source: impl Into<Entity>, target: impl Into<Entity>) -> bool {
        self.links().is_some_and(|links| links.find(source.into(), target.into()).is_some())
    }

    /// Borrows the payload of the link from `source` to `target`. O(1).
    #[inline]
    pub fn get(&self, source: impl Into<Entity>, target: impl Into<Entity>) -> Result<&'w R> {
        Ok(self.payload(self.locate(source.into(), target.into())?))
    }

    #[inline]
    pub(crate) fn locate(&self, source: Entity, target: Entity) -> Result<LinkId> {
        if let Some(link) = self.links().and_then(|links| links.find(source, target)) {
            return Ok(link);
        }
        self.entities.locate(source)?;
        self.entities.locate(target)?;
        Err(Error::NotRelated { entity: source, relation: relation_name::<R>(), target })
    }
}

impl<'w, R: TreeRelation> Relations<'w, R> {
    /// The entity above this one, if any: its [`target`](Self::target). O(1).
    #[inline]
    pub fn parent(&self, child: impl Into<Entity>) -> Option<Entity> {
        const { R::RULES.assert_tree() };
        self.target(child)
    }

    /// The entities directly below this one, in order: its [`sources`](Self::sources). O(1) each.
    #[inline]
    pub fn children(&self, parent: impl Into<Entity>) -> Neighbours<'w> {
        const { R::RULES.assert_tree() };
        self.sources(parent)
    }

    /// The entity's target, that one's target, and so on up to the root. O(1) each.
    #[inline]
    pub fn ancestors(&self, entity: impl Into<Entity>) -> Ancestors<'w> {
        const { R::RULES.assert_tree() };
        Ancestors(self.links().zip(self.target(entity)))
    }

    /// Everything below the entity, depth first: each source, in order, followed by its own
    /// descendants. It takes time in proportion to their number, and no memory.
    #[inline]
    pub fn descendants(&self, entity: impl Into<Entity>) -> Descendants<'w> {
        const { R::RULES.assert_tree() };
        let root = entity.into();
        let next = self.links().and_then(|links| Some((links, links.first(root, Side::Target)?)));
        Descendants { root, next }
    }
}

always_copy! {
    [R: Relation] Relations<'_, R>;
}

impl<R: Relation> fmt::Debug for Relations<'_, R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Relations<{}>", relation_name::<R>())
    }
}

/// An entity's ancestors, nearest first. See [`Relations::ancestors`].
#[derive(Clone)]
#[must_use = "iterators are lazy"]
pub struct Ancestors<'w>(Option<(&'w Links, Entity)>);

impl Iterator for Ancestors<'_> {
    type Item = Entity;

    #[inline]
    fn next(&mut self) -> Option<Entity> {
        let (links, entity) = self.0?;
        self.0 = links.only_target(entity).map(|parent| (links, parent));
        Some(entity)
    }
}

impl FusedIterator for Ancestors<'_> {}

/// An entity's descendants, depth first. See [`Relations::descendants`].
#[derive(Clone)]
#[must_use = "iterators are lazy"]
pub struct Descendants<'w> {
    root: Entity,
    /// The link from the next entity to its parent.
    next: Option<(&'w Links, LinkId)>,
}

impl Descendants<'_> {
    /// The link that follows `link` and everything below it.
    #[inline]
    fn after_subtree(&self, links: &Links, mut link: LinkId) -> Option<LinkId> {
        loop {
            if let Some(sibling) = links.next_sibling(link) {
                return Some(sibling);
            }
            let parent = Some(links.end(link, Side::Target)).filter(|end| *end != self.root)?;
            link = links.first(parent, Side::Source)?;
        }
    }
}

impl Iterator for Descendants<'_> {
    type Item = Entity;

    #[inline]
    fn next(&mut self) -> Option<Entity> {
        let (links, link) = self.next?;
        let entity = links.end(link, Side::Source);
        let next = links.first(entity, Side::Target).or_else(|| self.after_subtree(links, link));
        self.next = next.map(|next| (links, next));
        Some(entity)
    }
}

impl FusedIterator for Descendants<'_> {}

debug_by_name! {
    [] Ancestors<'_>;
    [] Descendants<'_>;
}
