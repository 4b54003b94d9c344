//! Reading one relation: neighbours, payloads, ancestors and descendants.

use std::fmt;
use std::iter::FusedIterator;
use std::marker::PhantomData;

use super::links::LinkId;
use super::store::Store;
use super::{Links, Neighbours, Relation, Side, TreeRelation, relation_name};
use crate::base::entity::{Directories, Entity, Realms};
use crate::base::error::{Error, Result};
use crate::storage::Storage;

/// The links of the relation `R`, from [`World::relations`](crate::World::relations) or as a
/// system's parameter. A dead entity has no links.
pub struct Relations<'w, R: Relation> {
    /// `None` until the world knows `R`.
    stores: Option<&'w Realms<Store>>,
    entities: &'w Directories,
    shows_transients: bool,
    payloads: PhantomData<&'w R>,
}

impl<'w, R: Relation> Relations<'w, R> {
    #[inline]
    pub(crate) fn new(storage: &'w Storage) -> Self {
        Self {
            stores: storage.relations.pair::<R>(),
            entities: &storage.entities,
            shows_transients: storage.shows_transients(),
            payloads: PhantomData,
        }
    }

    /// The links among which those from `source` are.
    #[inline]
    fn links_from(&self, source: Entity) -> Option<&'w Links> {
        self.stores.map(|stores| &stores[source.realm()].links)
    }

    /// The links of each realm that can be seen.
    fn visible_links(&self) -> impl Iterator<Item = &'w Links> + use<'w, R> {
        let stores = self.stores.into_iter().flat_map(Realms::both);
        stores.take(1 + usize::from(self.shows_transients)).map(|store| &store.links)
    }

    #[inline]
    fn payload(&self, source: Entity, link: LinkId) -> &'w R {
        self.stores.expect("a relation with a link is known")[source.realm()].payload_of(link)
    }

    /// `source` is `None` if the neighbours are the sources.
    fn with_payloads(
        self,
        source: Option<Entity>,
        mut neighbours: Neighbours<'w>,
    ) -> impl Iterator<Item = (Entity, &'w R)> {
        let links = std::iter::from_fn(move || neighbours.next_link());
        links.map(move |(link, entity)| (entity, self.payload(source.unwrap_or(entity), link)))
    }

    /// How many links there are. A symmetric one counts once.
    pub fn len(&self) -> usize {
        self.visible_links().map(|links| links.len() / links.numbers_per_link()).sum()
    }

    /// Whether there are no links.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The entities that `source` is linked to, oldest link first. O(1) each.
    #[inline]
    pub fn targets(&self, source: impl Into<Entity>) -> Neighbours<'w> {
        self.stores.map_or(Neighbours::NONE, |stores| Neighbours::targets(stores, source.into()))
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
        let sources = |stores| Neighbours::sources(stores, target.into(), self.shows_transients);
        self.stores.map_or(Neighbours::NONE, sources)
    }

    /// As [`targets`](Self::targets), each with its link's payload.
    pub fn outgoing(&self, source: impl Into<Entity>) -> impl Iterator<Item = (Entity, &'w R)> {
        let source = source.into();
        self.with_payloads(Some(source), self.targets(source))
    }

    /// As [`sources`](Self::sources), each with its link's payload.
    pub fn incoming(&self, target: impl Into<Entity>) -> impl Iterator<Item = (Entity, &'w R)> {
        self.with_payloads(None, self.sources(target))
    }

    /// Every link as its source, payload and target: by the source's index, then oldest first.
    /// A symmetric one comes once, from the end with the lower index. O(entities + links).
    pub fn iter(&self) -> impl Iterator<Item = (Entity, &'w R, Entity)> + use<'w, R> {
        let this = *self;
        self.visible_links().flat_map(Links::all_sources).flat_map(move |source| {
            let links = this.with_payloads(Some(source), this.targets(source));
            let links = links.filter(move |(target, _)| R::RULES.lists([source, *target]));
            links.map(move |(target, payload)| (source, payload, target))
        })
    }

    /// Whether `source` is linked to `target`. O(1).
    #[inline]
    pub fn contains(&self, source: impl Into<Entity>, target: impl Into<Entity>) -> bool {
        let source = source.into();
        self.links_from(source).is_some_and(|links| links.find(source, target.into()).is_some())
    }

    /// Borrows the payload of the link from `source` to `target`. O(1).
    #[inline]
    pub fn get(&self, source: impl Into<Entity>, target: impl Into<Entity>) -> Result<&'w R> {
        let source = source.into();
        Ok(self.payload(source, self.locate(source, target.into())?))
    }

    #[inline]
    pub(crate) fn locate(&self, source: Entity, target: Entity) -> Result<LinkId> {
        if let Some(link) = self.links_from(source).and_then(|links| links.find(source, target)) {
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
        Ancestors(self.stores.zip(self.target(entity)))
    }

    /// Everything below the entity, depth first: each source, in order, followed by its own
    /// descendants. It takes time in proportion to their number, and no memory.
    #[inline]
    pub fn descendants(&self, entity: impl Into<Entity>) -> Descendants<'w> {
        const { R::RULES.assert_tree() };
        let root = entity.into();
        let walk = |stores: &'w Realms<Store>| {
            let has_more = self.shows_transients || root.is_transient();
            let transient = Some(&stores.transient.links).filter(|it| has_more && it.len() != 0);
            let tree = TreeLinks { simulated: &stores.simulated.links, transient };
            Some((tree, tree.first_child(root)?))
        };
        Descendants { root, next: self.stores.and_then(walk) }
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
pub struct Ancestors<'w>(Option<(&'w Realms<Store>, Entity)>);

impl Iterator for Ancestors<'_> {
    type Item = Entity;

    #[inline]
    fn next(&mut self) -> Option<Entity> {
        let (stores, entity) = self.0?;
        self.0 = stores[entity.realm()].links.only_target(entity).map(|parent| (stores, parent));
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
    next: Option<(TreeLinks<'w>, ChildLink<'w>)>,
}

/// The link from a child to its parent, with the links that it is among.
type ChildLink<'w> = (&'w Links, LinkId);

/// The links of a tree, with those of transient children if there are any to show.
#[derive(Clone, Copy)]
struct TreeLinks<'w> {
    simulated: &'w Links,
    transient: Option<&'w Links>,
}

impl<'w> TreeLinks<'w> {
    #[inline(always)]
    fn first_child(self, parent: Entity) -> Option<ChildLink<'w>> {
        let simulated = self.simulated.first(parent, Side::Target);
        simulated.map(|link| (self.simulated, link)).or_else(|| self.first_transient_child(parent))
    }

    #[inline]
    fn first_transient_child(self, parent: Entity) -> Option<ChildLink<'w>> {
        self.transient.and_then(|links| Some((links, links.first(parent, Side::Target)?)))
    }

    /// The link that follows this one and everything below it, as far as `root` reaches.
    #[inline]
    fn after_subtree(
        self,
        (mut links, mut link): ChildLink<'w>,
        root: Entity,
    ) -> Option<ChildLink<'w>> {
        loop {
            if let Some(sibling) = links.next_sibling(link) {
                return Some((links, sibling));
            }
            let parent = links.end(link, Side::Target);
            if std::ptr::eq(links, self.simulated)
                && let Some(sibling) = self.first_transient_child(parent)
            {
                return Some(sibling);
            }
            if parent == root {
                return None;
            }
            links = if parent.is_transient() { links } else { self.simulated };
            link = links.first(parent, Side::Source)?;
        }
    }
}

impl Iterator for Descendants<'_> {
    type Item = Entity;

    #[inline]
    fn next(&mut self) -> Option<Entity> {
        let (tree, child @ (links, link)) = self.next?;
        let entity = links.end(link, Side::Source);
        let next = tree.first_child(entity).or_else(|| tree.after_subtree(child, self.root));
        self.next = next.map(|next| (tree, next));
        Some(entity)
    }
}

impl FusedIterator for Descendants<'_> {}

debug_by_name! {
    [] Ancestors<'_>;
    [] Descendants<'_>;
}
