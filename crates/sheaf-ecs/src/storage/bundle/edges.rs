//! The cache of planned structural changes.

use std::any::TypeId;
use std::marker::PhantomData;
use std::sync::Arc;

use hashbrown::HashMap;

use super::{Additions, Bundle, Edge, Shape, Signature, Supply};
use crate::base::entity::{Realm, TableId};
use crate::base::memory::TypeMap;
use crate::storage::Storage;
use crate::storage::component::{ComponentIndex, Descriptor, Factory, Transient};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct EdgeId(u32);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
struct SignatureId(u32);

#[derive(Clone, Copy, PartialEq)]
enum Verb {
    Spawn,
    Insert,
    Remove,
}

/// Its `TypeId` stands for one verb on one bundle type.
struct VerbOn<B, const VERB: u8>(PhantomData<B>);

/// One verb on one bundle type.
pub(super) struct EdgeKey(TypeId, &'static Shape, Verb);

impl EdgeKey {
    const fn spawn<B: Bundle>() -> &'static Self {
        const { &Self(TypeId::of::<VerbOn<B, 0>>(), B::SHAPE, Verb::Spawn) }
    }

    pub(super) const fn insert<B: Bundle>() -> &'static Self {
        const { &Self(TypeId::of::<VerbOn<B, 1>>(), B::SHAPE, Verb::Insert) }
    }

    pub(super) const fn remove<B: Bundle>() -> &'static Self {
        const { &Self(TypeId::of::<VerbOn<B, 2>>(), B::SHAPE, Verb::Remove) }
    }

    pub(super) fn shape(&self) -> &'static Shape {
        self.1
    }
}

/// The edge that a typed verb used last.
#[derive(Clone, Copy)]
struct Recent {
    /// The source table; for a spawn, the state's tag.
    origin: u64,
    presence: u64,
    signature: SignatureId,
    edge: EdgeId,
}

impl Recent {
    const NEVER: u64 = u64::MAX;
}

impl Default for Recent {
    fn default() -> Self {
        Self { origin: Self::NEVER, presence: 0, signature: SignatureId(0), edge: EdgeId(0) }
    }
}

/// A spawn of one bundle type with one supply.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct SupplyKey {
    supply: u64,
    bundle: TypeId,
    presence: u64,
    state: ComponentIndex,
}

/// Every edge that was planned. Their ids stay valid as long as the storage keeps its serial.
#[derive(Default)]
pub(crate) struct Edges {
    edges: Vec<Edge>,
    recent: TypeMap<Recent>,
    /// The signature for each verb on a bundle type, given its present parts and the state's tag.
    typed: HashMap<(TypeId, u64, ComponentIndex), SignatureId>,
    signature_ids: HashMap<Arc<Signature>, SignatureId>,
    /// It is dropped after the map, which would leak its other entries if a value's drop panicked.
    signatures: Vec<Arc<Signature>>,
    by_source: HashMap<(TableId, SignatureId), EdgeId>,
    supplied: HashMap<SupplyKey, EdgeId>,
    recent_supplied: Option<(SupplyKey, EdgeId)>,
    tag_factories: HashMap<ComponentIndex, Factory>,
    /// For the edge of a spawn, the one that also gives `Transient`.
    transient: HashMap<EdgeId, EdgeId>,
}

impl Edges {
    fn intern(&mut self, signature: &Signature) -> SignatureId {
        if let Some(id) = self.signature_ids.get(signature) {
            return *id;
        }
        let id = SignatureId(self.signatures.len() as u32);
        let signature = Arc::new(signature.clone());
        self.signatures.push(signature.clone());
        self.signature_ids.insert(signature, id);
        id
    }

    /// Takes out every edge, as their tables are about to get other ids. An edge may be the last to
    /// hold a replaced prefab's values, so dropping the result can run the user's code.
    #[must_use]
    pub(crate) fn take(&mut self) -> Self {
        let tag_factories = std::mem::take(&mut self.tag_factories);
        std::mem::replace(self, Self { tag_factories, ..Self::default() })
    }

    pub(crate) fn shrink_to_fit(&mut self) {
        self.edges.shrink_to_fit();
        self.signatures.shrink_to_fit();
    }
}

impl Storage {
    #[inline(always)]
    pub(crate) fn edge(&self, id: EdgeId) -> &Edge {
        &self.edges.edges[id.0 as usize]
    }

    /// The edge for a change that is only known at run time.
    pub(crate) fn find_edge(&mut self, from: TableId, signature: &Signature) -> EdgeId {
        let signature = self.edges.intern(signature);
        self.follow(from, signature)
    }

    /// The edge that spawns a transient entity with the same targets as the spawn along `edge`.
    #[inline(never)]
    pub(super) fn transient_edge(&mut self, edge: EdgeId) -> EdgeId {
        if let Some(known) = self.edges.transient.get(&edge) {
            return *known;
        }
        let mut signature = Signature::clone(&self.edge(edge).signature);
        signature.tags.push(self.components.register(Descriptor::of::<Transient>()));
        let found = self.find_edge(TableId::EMPTY, &signature);
        self.edges.transient.insert(edge, found);
        found
    }

    /// The realm of the table that `edge` leads to.
    #[inline]
    pub(crate) fn realm_after(&self, edge: EdgeId) -> Realm {
        self.tables[self.edge(edge).migration.to.index()].realm()
    }

    /// Lets signatures list the tag that `factory` makes, even if it has a lane or a sparse set.
    pub(crate) fn add_tag_factory(&mut self, factory: Factory) -> ComponentIndex {
        let tag = self.components.register_type(factory.kind());
        self.edges.tag_factories.entry(tag).or_insert(factory);
        tag
    }

    /// Says which tags are states. Spawns are planned anew if that has changed, since one that is
    /// given such a tag joins no other state.
    pub(crate) fn set_state_tags(&mut self, tags: impl Iterator<Item = ComponentIndex> + Clone) {
        let known = &mut self.components.state_tags;
        if tags.clone().count() != known.len() || tags.clone().any(|tag| !known.contains(&tag)) {
            self.edges.recent.values_mut().for_each(|recent| *recent = Recent::default());
            self.edges.typed.clear();
            self.edges.supplied.clear();
            self.edges.recent_supplied = None;
        }
        known.clear();
        known.extend(tags);
    }

    pub(crate) fn tag_factory(&self, tag: ComponentIndex) -> Option<&Factory> {
        self.edges.tag_factories.get(&tag)
    }

    /// The edge that spawns the parts of `B` that `presence` selects, with `additions`.
    #[inline(always)]
    pub(super) fn spawn_edge<B: Bundle>(&mut self, presence: u64, additions: Additions) -> EdgeId {
        let Additions { state, supply } = additions;
        let Some(supply) = supply else {
            return self.typed_edge(EdgeKey::spawn::<B>(), presence, TableId::EMPTY, state);
        };
        let key = SupplyKey { supply: supply.serial(), bundle: TypeId::of::<B>(), presence, state };
        match self.edges.recent_supplied {
            Some((recent, edge)) if recent == key => edge,
            _ => self.find_supplied_edge(supply, B::SHAPE, key),
        }
    }

    /// The edge that inserts the parts of `B` that `presence` selects.
    #[inline(always)]
    pub(crate) fn insert_edge<B: Bundle>(&mut self, presence: u64, from: TableId) -> EdgeId {
        self.edit_edge(EdgeKey::insert::<B>(), presence, from)
    }

    #[inline(always)]
    pub(super) fn edit_edge(
        &mut self,
        key: &'static EdgeKey,
        presence: u64,
        from: TableId,
    ) -> EdgeId {
        self.typed_edge(key, presence, from, ComponentIndex::UNKNOWN)
    }

    #[inline(always)]
    fn typed_edge(
        &mut self,
        key: &'static EdgeKey,
        presence: u64,
        from: TableId,
        state: ComponentIndex,
    ) -> EdgeId {
        let recent = self.edges.recent.get(key.0);
        let same_parts = key.1.options() == 0 || recent.presence == presence;
        if recent.origin == origin(key.2, from, state) && same_parts {
            return recent.edge;
        }
        self.find_typed_edge(key, presence, from, state)
    }

    #[inline(never)]
    fn find_typed_edge(
        &mut self,
        &EdgeKey(key, shape, verb): &EdgeKey,
        presence: u64,
        from: TableId,
        state: ComponentIndex,
    ) -> EdgeId {
        let recent = *self.edges.recent.get(key);
        let same_change = recent.origin != Recent::NEVER && recent.presence == presence;
        let signature = if same_change && verb != Verb::Spawn {
            recent.signature
        } else if let Some(signature) = self.edges.typed.get(&(key, presence, state)) {
            *signature
        } else {
            let components = &mut self.components;
            let mut change = match verb {
                Verb::Remove => Signature::detach(components, shape),
                _ => Signature::attach(components, shape, presence, verb == Verb::Spawn),
            };
            if verb == Verb::Spawn {
                change.add_state(components, state);
            }
            let signature = self.edges.intern(&change);
            self.edges.typed.insert((key, presence, state), signature);
            signature
        };
        let edge = self.follow(from, signature);
        let origin = origin(verb, from, state);
        *self.edges.recent.get_or_insert(key) = Recent { origin, presence, signature, edge };
        edge
    }

    #[inline(never)]
    fn find_supplied_edge(&mut self, supply: &Supply, shape: &Shape, key: SupplyKey) -> EdgeId {
        let edge = self.edges.supplied.get(&key).copied().unwrap_or_else(|| {
            let mut signature = Signature::attach(&mut self.components, shape, key.presence, true);
            supply.add_to(&mut signature, &mut self.components);
            signature.add_state(&mut self.components, key.state);
            let edge = self.find_edge(TableId::EMPTY, &signature);
            self.edges.supplied.insert(key, edge);
            edge
        });
        self.edges.recent_supplied = Some((key, edge));
        edge
    }

    #[inline]
    fn follow(&mut self, from: TableId, signature: SignatureId) -> EdgeId {
        if let Some(edge) = self.edges.by_source.get(&(from, signature)) {
            return *edge;
        }
        let id = EdgeId(u32::try_from(self.edges.edges.len()).expect("too many table edges"));
        let change = self.edges.signatures[signature.0 as usize].clone();
        let edge = Edge::plan(self, from, &change);
        self.edges.edges.push(edge);
        self.edges.by_source.insert((from, signature), id);
        id
    }
}

#[inline(always)]
fn origin(verb: Verb, from: TableId, state: ComponentIndex) -> u64 {
    if matches!(verb, Verb::Spawn) { state.get() as u64 } else { u64::from(from.0) }
}
