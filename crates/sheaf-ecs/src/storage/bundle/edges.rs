//! The cache of planned structural changes.

use std::any::TypeId;
use std::marker::PhantomData;
use std::ops::Index;

use hashbrown::HashMap;

use super::kinds::presence;
use super::{Bundle, Edge, Shape, Signature};
use crate::base::entity::TableId;
use crate::base::memory::TypeMap;
use crate::storage::Storage;
use crate::storage::component::{ComponentIndex, Factory};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct EdgeId(u32);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct SignatureId(u32);

#[derive(Clone, Copy)]
enum Verb {
    Spawn,
    Insert,
    Remove,
}

/// Its `TypeId` stands for one verb on one bundle type.
struct Key<B, const VERB: u8>(PhantomData<B>);

/// One verb on one bundle type.
pub(crate) struct EdgeKey(TypeId, &'static Shape, Verb);

impl EdgeKey {
    pub(crate) const fn remove<B: Bundle>() -> &'static Self {
        const { &Self(TypeId::of::<Key<B, 2>>(), B::SHAPE, Verb::Remove) }
    }

    pub(crate) fn shape(&self) -> &'static Shape {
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
        let (signature, edge) = Default::default();
        Self { origin: Self::NEVER, presence: 0, signature, edge }
    }
}

/// Every method takes the one storage that the edges belong to.
#[derive(Default)]
pub(crate) struct Edges {
    edges: Vec<Edge>,
    recent: TypeMap<Recent>,
    /// By verb and bundle type, presence and state.
    typed: HashMap<(TypeId, u64, ComponentIndex), SignatureId>,
    signatures: Vec<Signature>,
    signature_ids: HashMap<Signature, SignatureId>,
    by_source: HashMap<(TableId, SignatureId), EdgeId>,
    /// Makes the tags of states, for those that have a lane or a sparse set.
    pub(crate) tag_factories: HashMap<ComponentIndex, Factory>,
}

impl Edges {
    /// The edge that spawns `bundle` with the tag `state`, which is `UNKNOWN` for none.
    #[inline(always)]
    pub(crate) fn spawn<B: Bundle>(
        &mut self,
        storage: &mut Storage,
        bundle: &B,
        state: ComponentIndex,
    ) -> EdgeId {
        let key = const { &EdgeKey(TypeId::of::<Key<B, 0>>(), B::SHAPE, Verb::Spawn) };
        self.typed(storage, key, presence(bundle), TableId::EMPTY, state)
    }

    #[inline(always)]
    pub(crate) fn insert<B: Bundle>(
        &mut self,
        storage: &mut Storage,
        bundle: &B,
        from: TableId,
    ) -> EdgeId {
        let key = const { &EdgeKey(TypeId::of::<Key<B, 1>>(), B::SHAPE, Verb::Insert) };
        self.typed(storage, key, presence(bundle), from, ComponentIndex::UNKNOWN)
    }

    #[inline(always)]
    pub(crate) fn remove<B: Bundle>(&mut self, storage: &mut Storage, from: TableId) -> EdgeId {
        self.remove_by_key(storage, EdgeKey::remove::<B>(), from)
    }

    /// `key` is from [`EdgeKey::remove`].
    #[inline(always)]
    pub(crate) fn remove_by_key(
        &mut self,
        storage: &mut Storage,
        key: &'static EdgeKey,
        from: TableId,
    ) -> EdgeId {
        self.typed(storage, key, 0, from, ComponentIndex::UNKNOWN)
    }

    #[inline(always)]
    fn typed(
        &mut self,
        storage: &mut Storage,
        key: &'static EdgeKey,
        presence: u64,
        from: TableId,
        state: ComponentIndex,
    ) -> EdgeId {
        let recent = self.recent.get(key.0);
        let same_parts = key.1.options() == 0 || recent.presence == presence;
        if recent.origin == origin(key.2, from, state) && same_parts {
            return recent.edge;
        }
        self.find_typed(storage, key, presence, from, state)
    }

    #[inline(never)]
    fn find_typed(
        &mut self,
        storage: &mut Storage,
        &EdgeKey(key, shape, verb): &EdgeKey,
        presence: u64,
        from: TableId,
        state: ComponentIndex,
    ) -> EdgeId {
        let recent = *self.recent.get(key);
        let same_change = recent.origin != Recent::NEVER && recent.presence == presence;
        let signature = if same_change && !matches!(verb, Verb::Spawn) {
            recent.signature
        } else if let Some(signature) = self.typed.get(&(key, presence, state)) {
            *signature
        } else {
            let mut change = match verb {
                Verb::Spawn => Signature::attach(storage, shape, presence, true),
                Verb::Insert => Signature::attach(storage, shape, presence, false),
                Verb::Remove => Signature::detach(storage, shape),
            };
            change.add_state(storage, state);
            let signature = self.intern(&change);
            self.typed.insert((key, presence, state), signature);
            signature
        };
        let edge = self.follow(storage, from, signature);
        let origin = origin(verb, from, state);
        *self.recent.get_or_insert(key) = Recent { origin, presence, signature, edge };
        edge
    }

    /// The edge for a change that is only known at run time.
    pub(crate) fn find(
        &mut self,
        storage: &mut Storage,
        from: TableId,
        signature: &Signature,
    ) -> EdgeId {
        let signature = self.intern(signature);
        self.follow(storage, from, signature)
    }

    fn intern(&mut self, signature: &Signature) -> SignatureId {
        if let Some(id) = self.signature_ids.get(signature) {
            return *id;
        }
        let id = SignatureId(self.signatures.len() as u32);
        self.signatures.push(signature.clone());
        self.signature_ids.insert(signature.clone(), id);
        id
    }

    #[inline]
    fn follow(&mut self, storage: &mut Storage, from: TableId, signature: SignatureId) -> EdgeId {
        if let Some(edge) = self.by_source.get(&(from, signature)) {
            return *edge;
        }
        let id = EdgeId(u32::try_from(self.edges.len()).expect("too many table edges"));
        let change = &self.signatures[signature.0 as usize];
        self.edges.push(Edge::plan(storage, from, change, &self.tag_factories));
        self.by_source.insert((from, signature), id);
        id
    }

    /// Forgets nothing, so that ids stay valid.
    pub(crate) fn shrink_to_fit(&mut self) {
        self.edges.shrink_to_fit();
        self.signatures.shrink_to_fit();
    }
}

#[inline(always)]
fn origin(verb: Verb, from: TableId, state: ComponentIndex) -> u64 {
    if matches!(verb, Verb::Spawn) { state.get() as u64 } else { u64::from(from.0) }
}

impl Index<EdgeId> for Edges {
    type Output = Edge;

    #[inline(always)]
    fn index(&self, id: EdgeId) -> &Edge {
        &self.edges[id.0 as usize]
    }
}
