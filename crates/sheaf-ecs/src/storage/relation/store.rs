//! The relations that one world knows, each with its links and their payloads.

mod defined;
#[cfg(feature = "scene")]
mod described;
mod erased;
mod history;
#[cfg(feature = "save")]
mod loading;
#[cfg(feature = "save")]
mod mirrored;

use std::any::{Any, TypeId, type_name};
use std::fmt;
use std::sync::Arc;

pub(crate) use erased::SavedLink;
pub(crate) use history::RelationsImage;

use super::links::LinkId;
use super::{Links, Payload, Relation, Rules, Side, relation_name};
use crate::base::entity::{Entity, Realm, Realms};
use crate::base::error::{Error, Result, TypeKind};
use crate::base::memory::{Slots, Stamp, TypeMap, Values};
use crate::base::schema::Schema;
use crate::base::schema::codec::Decoder;
use crate::base::schema::erased::DataFns;
use crate::storage::component::Names;
use crate::storage::resource::Boxed;

/// What a world knows about a relation.
#[derive(Clone)]
pub struct RelationInfo {
    name: String,
    pub(crate) path: &'static str,
    type_id: TypeId,
    rules: Rules,
    is_clone: bool,
    pub(crate) data: Option<&'static DataFns>,
    /// Whether a transaction leaves writes to its payloads as they are.
    pub(crate) single_version: bool,
    pub(crate) no_checksum: bool,
    /// Its marks of changed links, which a file may hold before the world tracks them. `None` if it
    /// has no Rust type.
    #[cfg(feature = "save")]
    pub(crate) marks: Option<[&'static crate::storage::component::Descriptor; 2]>,
    decode: fn(&Self, &mut Decoder<'_>) -> Result<Boxed>,
    new_payloads: fn() -> Box<dyn Payloads>,
    /// The definition, if it has no Rust type.
    defined: Option<Arc<defined::DefinedRelation>>,
    needs_drop: bool,
}

/// Identifies a relation: its type, and for a run-time one, the identity of its definition.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct RelationKey(TypeId, u64);

impl From<TypeId> for RelationKey {
    fn from(type_id: TypeId) -> Self {
        Self(type_id, 0)
    }
}

impl RelationInfo {
    pub(crate) fn of<R: Relation>() -> Self {
        Self {
            name: relation_name::<R>().to_string(),
            path: type_name::<R>(),
            type_id: TypeId::of::<R>(),
            rules: R::RULES,
            is_clone: const { R::ABILITIES.clone.is_some() },
            data: const { R::ABILITIES.data }.map(|data| data.erased),
            single_version: const { R::ABILITIES.single_version },
            no_checksum: const { R::ABILITIES.no_checksum },
            #[cfg(feature = "save")]
            marks: Some(super::marks::descriptors::<R>()),
            decode: |info, input| {
                let data = const { R::ABILITIES.data }.ok_or_else(|| info.not_data())?;
                Ok(Box::new((data.decode)(input)?))
            },
            new_payloads: || Box::new(Slots::<R>::default()),
            defined: None,
            needs_drop: std::mem::needs_drop::<R>(),
        }
    }

    /// The payload that `bytes` encode, as the relation's store holds it.
    pub(crate) fn decode(&self, bytes: &[u8]) -> Result<Boxed> {
        (self.decode)(self, &mut Decoder::new(bytes))
    }

    pub(crate) fn not_data(&self) -> Error {
        TypeKind::Relation.not_data(self.type_name())
    }

    pub(crate) fn key(&self) -> RelationKey {
        RelationKey(self.type_id, self.defined.as_ref().map_or(0, |defined| defined.identity))
    }

    pub(crate) fn type_name(&self) -> crate::base::name::TypeName {
        crate::base::name::TypeName::text(self.name.as_str().into())
    }

    /// The stable name: the identifier or the `name` option, plus any generic arguments.
    pub fn name(&self) -> &str {
        &self.name
    }

    pub(crate) fn rules(&self) -> Rules {
        self.rules
    }

    /// Whether it has no Rust type: it was [defined](crate::World::define_relation) or kept from a file.
    pub fn is_runtime(&self) -> bool {
        self.defined.is_some()
    }

    /// Whether a source has at most one target.
    pub fn is_exclusive(&self) -> bool {
        self.rules.exclusive
    }

    /// Whether a source has at most one target, and a target at most one source.
    pub fn is_one_to_one(&self) -> bool {
        self.rules.one_to_one
    }

    /// Whether every link holds both ways.
    pub fn is_symmetric(&self) -> bool {
        self.rules.symmetric
    }

    /// Whether links that would form a cycle are refused.
    pub fn is_acyclic(&self) -> bool {
        self.rules.acyclic
    }

    /// Whether sources are despawned with their target.
    pub fn cascades(&self) -> bool {
        self.rules.cascade
    }

    /// Whether the payload is known to be `Clone`.
    pub fn is_clone(&self) -> bool {
        self.is_clone
    }

    /// What the payload is made of, if it is [`Data`](crate::Data).
    pub fn schema(&self) -> Option<&Schema> {
        self.data.map(DataFns::schema).or(self.defined.as_ref().map(|defined| &defined.schema))
    }

    /// The one among `all` with this stable name or alias.
    pub(crate) fn named<'w>(all: &[&'w Self], name: &str) -> Result<&'w Self> {
        let names = Names::of(all.iter().map(|info| (info.name(), info.schema())));
        Ok(all[names.find(name, |position| all[position].path, TypeKind::Relation)?])
    }
}

impl fmt::Debug for RelationInfo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("RelationInfo").field("name", &self.name).finish_non_exhaustive()
    }
}

/// One relation's payloads, by [slot](Links::slot), with their type erased.
///
/// A payload leaves through `displaced`, so that no `Drop` runs while links are being changed. A
/// payload that needs no dropping may stay in its slot until the link's number is used again.
trait Payloads: history::PayloadHistory + Any + Send + Sync {
    fn erased(&self, slot: u32) -> &dyn Payload;
    fn erased_mut(&mut self, slot: u32, now: Stamp) -> &mut dyn Any;
    fn displace(&mut self, slot: u32, displaced: &mut Values, now: Stamp);
    fn displace_all(&mut self, displaced: &mut Values);
    /// Panics if `payload` is of another type.
    fn replace_boxed(&mut self, slot: u32, payload: Option<Boxed>, now: Stamp) -> Option<Boxed>;
    fn shrink_to_fit(&mut self);
    /// Panics if `payload` is of another type.
    #[cfg(feature = "save")]
    fn put(&mut self, slot: u32, payload: Box<dyn Any>, now: Stamp);
    #[cfg(feature = "save")]
    fn written_after(&self, seen: Stamp) -> Vec<std::ops::Range<usize>>;
}

impl<R: Payload> Payloads for Slots<R> {
    fn erased(&self, slot: u32) -> &dyn Payload {
        self.get(slot).expect("every link has a payload")
    }

    fn erased_mut(&mut self, slot: u32, now: Stamp) -> &mut dyn Any {
        self.entry(slot, now).as_mut().expect("every link has a payload")
    }

    fn displace(&mut self, slot: u32, displaced: &mut Values, now: Stamp) {
        if let Some(payload) = self.entry(slot, now).take() {
            displaced.push(payload);
        }
    }

    fn replace_boxed(&mut self, slot: u32, payload: Option<Boxed>, now: Stamp) -> Option<Boxed> {
        let payload = payload.map(|payload| *payload.downcast().expect(OWN_TYPE));
        std::mem::replace(self.entry(slot, now), payload).map(|old| Box::new(old) as Boxed)
    }

    fn displace_all(&mut self, displaced: &mut Values) {
        let owning = self.drain().filter(|_| std::mem::needs_drop::<R>());
        owning.for_each(|payload| displaced.push(payload));
    }

    fn shrink_to_fit(&mut self) {
        Slots::shrink_to_fit(self);
    }

    #[cfg(feature = "save")]
    fn put(&mut self, slot: u32, payload: Box<dyn Any>, now: Stamp) {
        *self.entry(slot, now) = Some(*payload.downcast().expect(OWN_TYPE));
    }

    #[cfg(feature = "save")]
    fn written_after(&self, seen: Stamp) -> Vec<std::ops::Range<usize>> {
        Slots::written_after(self, seen).collect()
    }
}

/// The links of one relation whose sources are of one realm.
pub(crate) struct Store {
    pub(crate) info: RelationInfo,
    pub(crate) links: Links,
    payloads: Box<dyn Payloads>,
}

const OWN_TYPE: &str = "a store is listed under the type of its payloads";

impl Store {
    pub(crate) fn replace_boxed(
        &mut self,
        link: LinkId,
        payload: Option<Boxed>,
        now: Stamp,
    ) -> Option<Boxed> {
        self.payloads.replace_boxed(self.links.slot(link), payload, now)
    }

    #[inline]
    pub(crate) fn payload_of<R: Relation>(&self, link: LinkId) -> &R {
        let payloads = (&*self.payloads as &dyn Any).downcast_ref::<Slots<R>>().expect(OWN_TYPE);
        payloads.get(slot_of::<R>(link)).expect("every link has a payload")
    }

    #[inline]
    pub(crate) fn payload<R: Relation>(&mut self, link: LinkId, now: Stamp) -> &mut Option<R> {
        let payloads = (&mut *self.payloads as &mut dyn Any).downcast_mut::<Slots<R>>();
        payloads.expect(OWN_TYPE).entry(slot_of::<R>(link), now)
    }

    #[inline]
    pub(crate) fn unlink(&mut self, link: LinkId, displaced: &mut Values, now: Stamp) {
        self.links.unlink(link, now);
        if self.info.needs_drop {
            self.payloads.displace(self.links.slot(link), displaced, now);
        }
    }

    /// Removes every link of which the live `entity` is the `side`.
    #[inline(always)]
    pub(crate) fn unlink_all(
        &mut self,
        entity: Entity,
        side: Side,
        displaced: &mut Values,
        now: Stamp,
    ) {
        if !self.links.is_end(entity, side) {
            return;
        }
        if side == Side::Target && !self.links.rules.symmetric {
            return self.links.unlink_sources(entity, now, |link| {
                if self.info.needs_drop {
                    self.payloads.displace(link.0, displaced, now);
                }
            });
        }
        while let Some(link) = self.links.first(entity, side) {
            self.unlink(link, displaced, now);
        }
    }

    fn clear(&mut self, displaced: &mut Values, now: Stamp) {
        self.links.clear(now);
        self.payloads.displace_all(displaced);
    }
}

/// As [`Links::slot`], where the relation is known.
#[inline(always)]
fn slot_of<R: Relation>(link: LinkId) -> u32 {
    link.0 >> u32::from(R::RULES.symmetric)
}

/// The relations of a world. Only a mutable borrow of the world changes them.
pub(crate) struct RelationStores {
    /// The relations are sorted by name, since a cascade's order decides which ids are handed out
    /// next.
    stores: Vec<Realms<Store>>,
    /// Each type's position in `stores` plus one, and 0 for a type that has no store.
    positions: TypeMap<usize>,
    /// The first index that each realm hands out.
    bases: Realms<u32>,
}

impl RelationStores {
    pub(crate) fn starting_at(bases: Realms<u32>) -> Self {
        Self { stores: Vec::new(), positions: TypeMap::default(), bases }
    }

    #[inline(always)]
    fn position<R: Relation>(&self) -> Option<usize> {
        self.positions.get(TypeId::of::<R>()).checked_sub(1)
    }

    #[inline(always)]
    pub(crate) fn pair<R: Relation>(&self) -> Option<&Realms<Store>> {
        self.stores.get(self.position::<R>()?)
    }

    #[inline(always)]
    pub(crate) fn register<R: Relation>(&mut self) -> &mut Realms<Store> {
        let position = self.position::<R>().unwrap_or_else(|| self.add(RelationInfo::of::<R>()));
        &mut self.stores[position]
    }

    /// The position of the relation, which may be another world's and is added if need be.
    /// Positions last until the next is added.
    pub(crate) fn admit(&mut self, info: &RelationInfo) -> usize {
        let known = self.iter().position(|store| store.info.key() == info.key());
        known.unwrap_or_else(|| self.add(info.clone()))
    }

    #[cold]
    fn add(&mut self, info: RelationInfo) -> usize {
        let is_earlier =
            |other: &&Store| (&other.info.name, other.info.path) < (&info.name, info.path);
        let added = self.iter().take_while(is_earlier).count();
        let pair = Realms::new(|realm| Store {
            links: Links::new(info.rules, self.bases[realm]),
            payloads: (info.new_payloads)(),
            info: info.clone(),
        });
        self.stores.insert(added, pair);
        for (position, pair) in self.stores.iter().enumerate().skip(added) {
            *self.positions.get_or_insert(pair.simulated.info.type_id) = position + 1;
        }
        added
    }

    #[inline]
    pub(crate) fn position_by_key(&self, key: RelationKey) -> Option<usize> {
        match key {
            RelationKey(rust, 0) => self.positions.get(rust).checked_sub(1),
            _ => self.iter().position(|store| store.info.key() == key),
        }
    }

    /// The target of the live `source` in the exclusive relation that has this position.
    #[inline]
    pub(crate) fn target_at(&self, position: usize, source: Entity) -> Option<Entity> {
        self.stores[position][source.realm()].links.only_target(source)
    }

    /// The store that has the relation's links from `source`.
    #[inline]
    pub(crate) fn of_source_mut(&mut self, key: RelationKey, source: Entity) -> Option<&mut Store> {
        let position = self.position_by_key(key)?;
        Some(&mut self.stores[position][source.realm()])
    }

    pub(crate) fn find(&self, key: RelationKey) -> Option<&Realms<Store>> {
        Some(&self.stores[self.position_by_key(key)?])
    }

    /// Each relation, with the links that are part of the state.
    pub(crate) fn iter(&self) -> impl ExactSizeIterator<Item = &Store> + Clone {
        self.iter_in(Realm::Simulated)
    }

    pub(crate) fn iter_in(&self, realm: Realm) -> impl ExactSizeIterator<Item = &Store> + Clone {
        self.stores.iter().map(move |pair| &pair[realm])
    }

    pub(crate) fn iter_mut(&mut self, realm: Realm) -> impl Iterator<Item = &mut Store> {
        self.stores.iter_mut().map(move |pair| &mut pair[realm])
    }

    pub(crate) fn iter_all_mut(&mut self) -> impl Iterator<Item = &mut Store> {
        self.stores.iter_mut().flat_map(Realms::both_mut)
    }

    #[inline]
    pub(crate) fn has_transient_links(&self) -> bool {
        self.iter_in(Realm::Transient).any(|store| store.links.len() != 0)
    }

    /// A relation in which the live `entity` has a link to or from an entity of its own realm, or
    /// to a simulated one.
    pub(crate) fn linking(&self, entity: Entity) -> Option<&RelationInfo> {
        let mut stores = self.iter_in(entity.realm());
        stores.find(|store| store.links.is_either_end(entity)).map(|store| &store.info)
    }

    /// False only if none of the live entities has a link, of either realm.
    pub(crate) fn may_link_any(&self, entities: &[Entity]) -> bool {
        let stores = Realm::ALL.into_iter().flat_map(|realm| self.iter_in(realm));
        let mut used = stores.map(|store| &store.links).filter(|links| links.len() != 0);
        used.any(|links| entities.iter().any(|entity| links.is_either_end(*entity)))
    }

    /// The payload and the target of every link from the live `source`, by relation and in order.
    pub(crate) fn outgoing(&self, source: Entity) -> impl Iterator<Item = (&dyn Payload, Entity)> {
        self.iter_in(source.realm()).flat_map(move |store| {
            let mut targets = store.links.neighbours(source, Side::Source);
            let links = std::iter::from_fn(move || targets.next_link());
            links.map(|(link, target)| (store.erased(link), target))
        })
    }

    /// Removes every link to or from the live `entities`. It is quickest if targets come before
    /// their sources.
    pub(crate) fn isolate(&mut self, entities: &[Entity], displaced: &mut Values, now: Stamp) {
        self.isolate_in(Realm::Simulated, entities, displaced, now);
        if self.has_transient_links() {
            self.isolate_in(Realm::Transient, entities, displaced, now);
        }
    }

    /// As [`isolate`](Self::isolate), for the links whose sources are of `realm`.
    #[inline(always)]
    pub(crate) fn isolate_in(
        &mut self,
        realm: Realm,
        entities: &[Entity],
        displaced: &mut Values,
        now: Stamp,
    ) {
        for store in self.iter_mut(realm).filter(|store| store.links.len() != 0) {
            for &entity in entities {
                // In a cascade, most are leaves whose one link went with their parent's.
                let is_simulated = !(realm.is_transient() || entity.is_transient());
                if store.links.is_either_end(entity)
                    && (is_simulated || store.links.owns_index(entity))
                {
                    store.unlink_all(entity, Side::Source, displaced, now);
                    store.unlink_all(entity, Side::Target, displaced, now);
                }
            }
        }
    }

    pub(crate) fn clear(&mut self, realms: &[Realm], displaced: &mut Values, now: Stamp) {
        for realm in realms {
            self.iter_mut(*realm).for_each(|store| store.clear(displaced, now));
        }
    }

    pub(crate) fn shrink_to_fit(&mut self, now: Stamp) {
        for store in self.iter_all_mut() {
            if store.links.len() == 0 {
                store.clear(&mut Values::default(), now);
            }
            store.links.shrink_to_fit();
            store.payloads.shrink_to_fit();
        }
    }
}
