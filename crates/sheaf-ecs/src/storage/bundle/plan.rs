//! Working out, once, what a structural change does to an entity of a given table.

use std::any::TypeId;
use std::sync::Arc;

use smallvec::SmallVec;

use super::{EdgeId, Leaf, Shape};
use crate::base::entity::{Entity, TableId};
use crate::base::error::Result;
use crate::storage::component::{
    ComponentIndex, Descriptor, Factory, Membership, Registry, StateGiven, Stateless,
};
use crate::storage::{Migration, NO_LANE, Storage};

/// A structural change, whatever kind of bundle asks for it.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(crate) struct Signature {
    /// The component of each value that the caller passes, in order. Of two values of one
    /// component, the last wins.
    pub(crate) given: Vec<ComponentIndex>,
    /// The components that a recipe makes, with their factories. None of these is given.
    pub(crate) supplied: Vec<(ComponentIndex, Factory)>,
    /// Tags that come without a value: the hidden ones of a spawn, and the state's.
    pub(crate) tags: Vec<ComponentIndex>,
    /// None of these is given.
    pub(crate) removed: Vec<ComponentIndex>,
    /// Whether `given` already includes the requirements, as it must if anything is removed.
    pub(crate) expanded: bool,
}

impl Signature {
    /// Attaches the parts of `shape` that `presence` selects; hidden tags only if `spawning`.
    pub(crate) fn attach(
        components: &mut Registry,
        shape: &Shape,
        presence: u64,
        spawning: bool,
    ) -> Self {
        let mut signature = Self::default();
        shape.each_leaf(presence, &mut |leaf| match leaf {
            Leaf::Value(descriptor) => signature.given.push(components.register(descriptor)),
            Leaf::Tag(tag) if spawning => signature.tags.push(components.register(tag)),
            Leaf::Tag(_) => {}
        });
        signature
    }

    /// Removes every component of `shape`, optional or not.
    pub(crate) fn detach(components: &mut Registry, shape: &Shape) -> Self {
        Self::exactly(Vec::new(), Self::attach(components, shape, u64::MAX, false).given)
    }

    /// Attaches exactly `given`, whose requirements are among them or are not wanted, and removes
    /// `removed`.
    pub(crate) fn exactly(given: Vec<ComponentIndex>, removed: Vec<ComponentIndex>) -> Self {
        Self { given, removed, expanded: true, ..Self::default() }
    }

    /// Makes this the change that does nothing, and keeps its memory.
    pub(crate) fn clear(&mut self) {
        self.given.clear();
        self.supplied.clear();
        self.tags.clear();
        self.removed.clear();
        self.expanded = false;
    }

    /// The state that a spawn chooses for itself, by having its tag. `Stateless` chooses `UNKNOWN`.
    pub(crate) fn chosen_state(&self, components: &mut Registry) -> Option<ComponentIndex> {
        if components.state_tags.is_empty() {
            return None;
        }
        let required = self.requirements(components);
        let has =
            |tag| self.attached().chain(required.iter().map(|one| one.0)).any(|one| one == tag);
        let is_stateless = || has(components.index_of(TypeId::of::<Stateless>()));
        let given = components.state_tags.iter().copied().find(|tag| has(*tag));
        given.or_else(|| is_stateless().then_some(ComponentIndex::UNKNOWN))
    }

    /// Adds the tag of the state `fallback`, unless the spawn chooses for itself. Returns the state
    /// that it belongs to. `UNKNOWN` stands for none.
    pub(crate) fn add_state(
        &mut self,
        components: &mut Registry,
        fallback: ComponentIndex,
    ) -> ComponentIndex {
        let Some(chosen) = self.chosen_state(components) else {
            self.tags.extend((fallback != ComponentIndex::UNKNOWN).then_some(fallback));
            return fallback;
        };
        if chosen != ComponentIndex::UNKNOWN {
            self.tags.push(components.register(Descriptor::of::<StateGiven>()));
        }
        chosen
    }

    /// What the change attaches, apart from requirements.
    pub(crate) fn attached(&self) -> impl Iterator<Item = ComponentIndex> {
        let supplied = self.supplied.iter().map(|(component, _)| component);
        self.given.iter().chain(supplied).chain(&self.tags).copied()
    }

    /// Fails if the change would give an entity of table `from` too many columns.
    #[inline]
    pub(crate) fn check(&self, storage: &Storage, from: TableId) -> Result<()> {
        let gained = self.attached().map(|component| &storage.components.info(component).kind);
        storage.check_change(from, gained, |info| self.removed.contains(&info.index()))
    }

    /// What `tag` alone requires, and the change does not attach.
    pub(crate) fn requirements_of(
        &self,
        tag: ComponentIndex,
        components: &mut Registry,
    ) -> Vec<(ComponentIndex, Factory)> {
        let mut required = Self { tags: vec![tag], ..Self::default() }.requirements(components);
        required.retain(|(component, _)| self.attached().all(|attached| attached != *component));
        required
    }

    /// All that the attached components require, directly or not, except themselves.
    ///
    /// Nearer requirements come first, then those declared first. The first stated value wins, or
    /// else the default.
    pub(crate) fn requirements(&self, components: &mut Registry) -> Vec<(ComponentIndex, Factory)> {
        if self.attached().all(|component| components.info(component).requirements.is_empty()) {
            return Vec::new();
        }
        let mut reached: SmallVec<[_; 16]> = self.attached().collect();
        let mut required = Vec::<(_, Factory)>::new();
        let mut next = 0;
        while let Some(component) = reached.get(next).filter(|_| !self.expanded) {
            for factory in &components.info(*component).clone().requirements {
                let index = components.register_type(factory.kind());
                if !reached.contains(&index) {
                    reached.push(index);
                    required.push((index, factory.clone()));
                } else if let Some((_, earlier)) = required.iter_mut().find(|one| one.0 == index) {
                    earlier.yield_to(factory);
                }
            }
            next += 1;
        }
        required
    }
}

/// Where one value goes.
#[derive(Clone, Copy)]
pub(crate) struct Target {
    pub(crate) component: ComponentIndex,
    /// The first lane in the destination; `NO_LANE` for a bare tag or a sparse component.
    pub(crate) lane: u16,
    /// Whether that column holds a value by the time this one arrives.
    pub(crate) replaces: bool,
}

/// A [`Signature`] applied to one table. A spawn starts from the empty table.
pub(crate) struct Edge {
    pub(crate) migration: Migration,
    pub(crate) targets: Box<[Target]>,
    /// The work that few edges have. It is boxed, so that the usual edge tests only one pointer.
    pub(crate) extras: Option<Box<Extras>>,
    pub(super) signature: Arc<Signature>,
}

pub(crate) struct Extras {
    /// The values that factories make. A sparse component is supplied only to an entity that lacks
    /// it.
    pub(crate) supplied: Vec<(Target, Factory)>,
    pub(crate) sparse_removed: Vec<ComponentIndex>,
    /// Whether `Transient` comes or goes, as only a spawn may have it do.
    pub(crate) changes_realm: bool,
}

impl Edge {
    /// The components that the change gives or removes by name, which leaves out requirements.
    pub(crate) fn named(&self) -> impl Iterator<Item = ComponentIndex> {
        self.signature.attached().chain(self.signature.removed.iter().copied())
    }

    /// Whether all rows of a table can follow it at once, since it cannot fail and runs no factory.
    pub(crate) fn suits_whole_tables(&self) -> bool {
        self.extras
            .as_ref()
            .is_none_or(|extras| extras.supplied.is_empty() && !extras.changes_realm)
    }

    /// The storage has a factory for every tag of the signature that has a lane or a sparse set.
    pub(super) fn plan(storage: &mut Storage, from: TableId, signature: &Arc<Signature>) -> Self {
        let Signature { given, tags, removed, expanded, .. } = &**signature;
        assert!(removed.is_empty() || *expanded, "requirements are expanded before removing");
        let tags = &most_derived(storage, tags);
        let stored_tags =
            tags.iter().filter(|tag| !storage.components.info(**tag).lanes.is_empty());
        let made = |tag: &ComponentIndex| signature.supplied.iter().any(|(other, _)| other == tag);
        let stored_tags = stored_tags.filter(|tag| !given.contains(tag) && !made(tag));
        let factory = |tag| storage.tag_factory(tag).expect("the tag has a factory").clone();
        let mut supplied: Vec<_> = stored_tags.map(|tag| (*tag, factory(*tag))).collect();
        supplied.extend_from_slice(&signature.supplied);
        supplied.extend(signature.requirements(&mut storage.components));
        supplied.retain(|(component, _)| !storage.tables[from.index()].has(*component));

        // `Extras::apply` tells which sparse values were made from what the sets hold by then.
        for (position, (component, factory)) in supplied.iter().enumerate() {
            let mut others =
                given.iter().chain(removed).chain(supplied[..position].iter().map(|one| &one.0));
            let info = storage.components.info(*component);
            assert!(info.kind == *factory.kind(), "the factory makes another component");
            assert!(
                !info.is_sparse() || others.all(|one| one != component),
                "it is supplied twice"
            );
        }
        let added = given.iter().chain(tags).chain(supplied.iter().map(|(component, _)| component));
        let kept = storage.tables[from.index()].components().map(|info| info.index());
        let components: Vec<_> =
            kept.filter(|c| !removed.contains(c)).chain(added.copied()).collect();
        for component in &components {
            let info = storage.components.info(*component);
            if info.is_sparse() {
                storage.sparse.prepare(info);
            }
        }
        let to = storage.table_for(components);

        let source = &storage.tables[from.index()];
        let destination = &storage.tables[to.index()];
        let target = |component, earlier: &[ComponentIndex]| Target {
            component,
            lane: destination.lane_of(component).unwrap_or(NO_LANE),
            replaces: source.has(component) || earlier.contains(&component),
        };
        let is_sparse =
            |component: &ComponentIndex| storage.components.info(*component).is_sparse();
        let extras = Extras {
            supplied: supplied.into_iter().map(|(c, factory)| (target(c, &[]), factory)).collect(),
            sparse_removed: removed.iter().copied().filter(is_sparse).collect(),
            changes_realm: source.realm() != destination.realm(),
        };
        let needed = !extras.supplied.is_empty()
            || !extras.sparse_removed.is_empty()
            || extras.changes_realm;
        Self {
            migration: storage.plan_migration(from, to),
            targets: given.iter().enumerate().map(|(n, c)| target(*c, &given[..n])).collect(),
            extras: needed.then(|| Box::new(extras)),
            signature: signature.clone(),
        }
    }
}

/// What a change does to one component.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Effect {
    Added,
    Replaced,
    Removed,
}

/// A component may be listed more than once.
pub(crate) type Effects = SmallVec<[(ComponentIndex, Effect); 8]>;

impl Storage {
    /// What `edge` would do to the live entity `existing`, or else to a new one.
    pub(crate) fn effects(&self, edge: EdgeId, existing: Option<Entity>) -> Effects {
        let edge = self.edge(edge);
        let existing = existing.and_then(|entity| Some((entity, self.entities.find(entity)?)));
        let had = |component| existing.is_some_and(|(entity, at)| self.has(entity, at, component));
        let stored = |one| (one, if had(one) { Effect::Replaced } else { Effect::Added });
        let mut effects: Effects = edge.targets.iter().map(|to| stored(to.component)).collect();
        let from = &self.tables[edge.migration.from.index()];
        let to = &self.tables[edge.migration.to.index()];
        let gained = to.components().map(|info| info.index()).filter(|one| !from.has(*one));
        effects.extend(gained.map(|component| (component, Effect::Added)));
        let lost = from.components().map(|info| info.index()).filter(|one| !to.has(*one));
        effects.extend(lost.map(|component| (component, Effect::Removed)));
        if let Some(extras) = &edge.extras {
            let supplied = extras.supplied.iter().map(|(target, _)| target.component);
            effects.extend(supplied.filter(|component| !had(*component)).map(stored));
            let lost = extras.sparse_removed.iter().filter(|component| had(**component));
            effects.extend(lost.map(|component| (*component, Effect::Removed)));
        }
        effects
    }
}

/// The tags, except that a spawn of an archetype and a descendant is exactly the descendant only.
fn most_derived(storage: &Storage, tags: &[ComponentIndex]) -> Vec<ComponentIndex> {
    let membership = |tag: &ComponentIndex| storage.components.info(*tag).membership();
    let gives_way =
        |own: &Membership| tags.iter().filter_map(membership).any(|other| own.gives_way_to(other));
    tags.iter().filter(|tag| !membership(tag).is_some_and(gives_way)).copied().collect()
}
