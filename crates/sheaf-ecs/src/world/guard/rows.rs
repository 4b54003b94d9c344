//! Spawning entities, and changing their components.

use std::any::TypeId;

use super::Guard;
use crate::base::entity::{Entity, Realm, Reserved, TableId};
use crate::base::error::Result;
use crate::base::memory::{FirstPanic, Stamp, hand_over};
use crate::base::schema::Value;
use crate::storage::Storage;
use crate::storage::bundle::{
    Additions, AnyPlacement, Batch, Bundle, DynamicBundle, EdgeId, Insert, NewId, OwnedRow, Parts,
    Placement, Remove, Shape, Signature,
};
use crate::storage::component::ComponentIndex;
use crate::storage::relation::ChildOf;
use crate::world::World;
use crate::world::journal::Entry;
use crate::world::observer::{Due, Trigger};

/// A change to an entity that observers have yet to hear the end of.
#[must_use = "pass it to `Guard::announce`"]
pub(crate) struct Unannounced {
    entity: Entity,
    news: News,
}

enum News {
    /// The entity is new. The edge is the one that it came along, while that still says which
    /// components it has.
    Spawned(Option<EdgeId>),
    Edited(Due),
}

impl Unannounced {
    pub(crate) fn entity(&self) -> Entity {
        self.entity
    }

    /// Leaves it to the caller to log what the change removes.
    pub(in crate::world) fn forget_removals(&mut self) {
        if let News::Edited(due) = &mut self.news {
            due.forget_removals();
        }
    }
}

/// An id that is linked to a live parent just before it comes alive, so observers find it linked.
pub(crate) struct UnderParent(Option<Reserved>, Entity);

impl NewId for UnderParent {
    #[inline]
    fn is_transient(&self) -> bool {
        self.0.is_transient() || self.1.is_transient()
    }

    #[inline]
    fn may_be_transient(&self) -> bool {
        self.0.may_be_transient()
    }

    #[inline]
    fn reserve(self, storage: &mut Storage, realm: Realm, now: Stamp) -> Reserved {
        let child = self.0.reserve(storage, realm, now);
        let store = &mut storage.relations.register::<ChildOf>()[realm];
        // The child is about to get a slot, which may extend the reach by one.
        let link = store.links.link_leaf(
            [child.entity(), self.1],
            storage.entities[realm].reach() + 1,
            now,
        );
        *store.payload(link, now) = Some(ChildOf);
        child
    }
}

impl Guard<'_> {
    /// Every spawn ends here, in [`spawn_unannounced`](Self::spawn_unannounced) or in a batch.
    #[inline(always)]
    pub(crate) fn spawn(&mut self, id: impl NewId, values: impl Placement) -> Entity {
        let (entity, edge) = self.world.storage.spawn(id, values);
        if self.is_watched() | self.world.states.covers_any() {
            self.reborrow().after_watched_spawn(entity, edge);
        } else {
            self.world.storage.displaced.clear();
        }
        entity
    }

    #[inline(never)]
    fn after_watched_spawn(mut self, entity: Entity, edge: EdgeId) {
        let World { journal, states, storage, .. } = &*self.world;
        let is_logged = journal.is_recording() || journal.is_muted();
        if !(is_logged || states.covers_any() || storage.displaced.len() > 0) {
            return self.notify_spawned(entity, Some(edge));
        }
        self.world.journal.record(Entry::Spawned(entity));
        let mut spawned = Unannounced { entity, news: News::Spawned(Some(edge)) };
        self.cover_new(&mut spawned);
        self.announce(spawned);
    }

    /// The id for a spawn that is to be the last child of `parent`: `id`, or else the next one. If
    /// the parent is dead or cannot have a child of `realm`, this fails and uses up `id`.
    #[inline]
    pub(crate) fn under_parent(
        &mut self,
        id: Option<Reserved>,
        realm: Realm,
        parent: Entity,
    ) -> Result<UnderParent> {
        let fits = |_| if realm.is_transient() { self.check_uncrowded(parent) } else { Ok(()) };
        if let Err(error) = self.locate(parent).and_then(fits) {
            id.into_iter().for_each(|id| self.release(id));
            return Err(error);
        }
        self.world.connected = true;
        Ok(UnderParent(id, parent))
    }

    /// As [`spawn`](Self::spawn), and then calls the observers of the link to the parent.
    #[inline(always)]
    pub(crate) fn spawn_child(&mut self, id: UnderParent, values: impl Placement) -> Entity {
        let parent = id.1;
        let child = self.spawn(id, values);
        if self.is_watched() {
            let mut world = self.reborrow();
            world.note_new_link(TypeId::of::<ChildOf>().into(), [child, parent]);
            world.announce_links();
        }
        child
    }

    /// Spawns the bundle's values, and leaves it empty.
    pub(crate) fn spawn_dynamic(&mut self, bundle: &mut DynamicBundle) -> Entity {
        bundle.drain(|bundle| {
            let values = bundle.for_spawn(&mut self.world.storage, self.world.states.spawn_tag());
            self.spawn(None, values)
        })
    }

    /// A quicker way to spawn more `B`s after `first`, unless each must be reported or covered, or
    /// may differ in its parts.
    #[inline]
    pub(crate) fn batch_like<B: Bundle>(
        &mut self,
        first: Entity,
        additions: Additions<'_>,
    ) -> Option<Batch<'_, B>> {
        let is_plain = !self.is_watched() && self.covering(first).is_none();
        if is_plain { self.world.storage.batch(additions) } else { None }
    }

    /// Makes room for `count` entities in the table of `entity`, if there is memory for them.
    pub(crate) fn make_room_like(&mut self, entity: Entity, count: usize) {
        if let Some(location) = self.world.storage.entities.find(entity) {
            self.world.storage.make_room(location.table, count);
        }
    }

    /// Registers the components of `shape`, makes the table of a spawn without its optional parts,
    /// and makes room there for `additional` entities. Panics if there is no memory for them.
    pub(crate) fn prepare_table(&mut self, shape: &Shape, additional: usize) {
        let state = self.world.states.spawn_tag();
        let storage = &mut self.world.storage;
        let components = &mut storage.components;
        Signature::attach(components, shape, u64::MAX, true).requirements(components);
        let mut signature = Signature::attach(components, shape, 0, true);
        signature.add_state(components, state);
        let edge = storage.find_edge(TableId::EMPTY, &signature);
        let table = storage.edge(edge).migration.to;
        if additional > 0 {
            storage.awake_table(table).reserve(additional);
        }
        storage.entities[storage.tables[table.index()].realm()].make_room(additional);
    }

    /// Brings an entity to life without running any user code after its factories, so that several
    /// can be made whole before the observers hear of the first.
    pub(crate) fn spawn_unannounced(
        &mut self,
        id: impl NewId,
        values: impl Placement,
    ) -> Unannounced {
        let (entity, edge) = self.world.storage.spawn(id, values);
        self.world.journal.record(Entry::Spawned(entity));
        Unannounced { entity, news: News::Spawned(Some(edge)) }
    }

    /// What merged steps add up to, for a new entity.
    pub(crate) fn plan_spawn<'p>(&mut self, parts: &'p mut Parts) -> impl Placement + use<'p> {
        parts.placement(&mut self.world.storage, TableId::EMPTY)
    }

    /// Calls the observers that come before a live entity follows `edge`. The caller then makes that
    /// change with [`edit_unannounced`](Self::edit_unannounced).
    pub(crate) fn forewarn(&mut self, entity: Entity, edge: EdgeId) -> Unannounced {
        let is_heard = self.is_watched() && !self.world.journal.is_muted();
        let due = if is_heard { self.notify_before_edit(entity, edge) } else { Due::default() };
        Unannounced { entity, news: News::Edited(due) }
    }

    /// Adds to an entity that was just spawned, as a part of that spawn for observers and for a
    /// transaction.
    pub(in crate::world) fn amend_spawn(&mut self, spawned: &mut Unannounced, bundle: impl Bundle) {
        hand_over!(bundle);
        spawned.news = News::Spawned(None);
        _ = self.world.storage.edit(spawned.entity, Insert(bundle));
    }

    /// Makes a change that observers were forewarned of, or any to an entity that is new to them.
    pub(crate) fn edit_unannounced(
        &mut self,
        change: &mut Unannounced,
        values: impl Placement,
    ) -> Result<()> {
        if let News::Spawned(edge) = &mut change.news {
            *edge = None;
        }
        let entity = change.entity;
        if self.world.journal.is_recording() {
            let old = Box::new(self.world.storage.edit_keeping(entity, values)?);
            self.world.journal.record(Entry::Edited { entity, old });
            return Ok(());
        }
        self.world.storage.edit(entity, values)
    }

    /// Drops what the change displaced, logs its removals, and calls the observers that follow it.
    pub(crate) fn announce(&mut self, Unannounced { entity, news }: Unannounced) {
        // The change stands even if a `Drop` panics, so its observers must still hear of it.
        let mut panic = FirstPanic::default();
        panic.catch(|| self.world.storage.displaced.clear());
        match news {
            News::Edited(due) => self.notify_after_edit(entity, due),
            News::Spawned(edge) if self.is_watched() && !self.world.journal.is_muted() => {
                self.notify_spawned(entity, edge);
            }
            News::Spawned(_) => {}
        }
        panic.resume();
    }

    /// Announces the changes, and then the links that were made with them.
    pub(crate) fn announce_all(&mut self, changes: impl IntoIterator<Item = Unannounced>) {
        changes.into_iter().for_each(|change| self.announce(change));
        self.announce_links();
    }

    /// Moves in every row of `other`, as `Storage::absorb` does. No transaction can be open.
    #[cfg(feature = "save")]
    pub(crate) fn absorb(&mut self, other: Storage, ids: &[(Entity, Entity)]) -> Vec<Unannounced> {
        assert!(!self.world.journal.is_recording(), "a merge cannot be undone");
        self.world.storage.absorb(other, ids);
        ids.iter().map(|&(_, entity)| Unannounced { entity, news: News::Spawned(None) }).collect()
    }

    /// Adds or overwrites components. Fails if the entity is dead.
    #[inline(always)]
    pub(crate) fn insert<B: Bundle>(&mut self, entity: Entity, bundle: B) -> Result<()> {
        hand_over!(bundle);
        if self.may_overrule_cover::<B>() {
            return self.edit(entity, Insert(bundle));
        }
        match self.is_watched() {
            true => self.reborrow().edit_watched(entity, &mut Some(Insert(bundle))),
            false if const { B::SHAPE.facts.may_have_hooks } => {
                self.world.storage.insert(entity, bundle)?;
                self.call_first_hooks(entity);
                Ok(())
            }
            false => self.world.storage.insert(entity, bundle),
        }
    }

    /// Follows an edit that began while the world was not watched. If it is now, the edit has
    /// registered the first components that have hooks, so any that the entity has are new.
    #[inline(always)]
    fn call_first_hooks(&mut self, entity: Entity) {
        if self.is_watched() && !self.world.journal.is_muted() {
            self.reborrow().notify_spawned(entity, None);
        }
    }

    /// Removes and drops components. Fails if the entity is dead.
    #[inline(always)]
    pub(crate) fn remove<B: Bundle>(&mut self, entity: Entity) -> Result<()> {
        if self.may_overrule_cover::<B>() {
            return self.edit(entity, Remove::of::<B>());
        }
        match self.is_watched() {
            true => self.reborrow().edit_watched(entity, &mut Some(Remove::of::<B>())),
            false => self.world.storage.remove::<B>(entity),
        }
    }

    /// Makes any change to an entity's components. Fails if the entity is dead.
    #[inline]
    pub(crate) fn edit(&mut self, entity: Entity, values: impl Placement) -> Result<()> {
        match self.world.states.covers_any() {
            true => self.reborrow().edit_under_cover(entity, &mut Some(values)),
            false => self.edit_components(entity, values),
        }
    }

    /// Whether `B` has a tag that covering a state may have given to some entity.
    #[inline(always)]
    pub(super) fn may_overrule_cover<B: Bundle>(&self) -> bool {
        let has_tag = const { B::SHAPE.facts.mentions_disabled || B::SHAPE.facts.mentions_paused };
        has_tag && self.world.states.covers_any()
    }

    #[inline(never)]
    fn edit_under_cover(mut self, entity: Entity, values: &mut dyn AnyPlacement) -> Result<()> {
        let (_, location) = self.locate(entity)?;
        let edge = values.any_edge(&mut self.world.storage, location.table);
        self.storage.check_realm_stays(entity, edge)?;
        self.overrule_cover(entity, edge);
        self.edit_watched(entity, values)
    }

    /// As [`edit`](Self::edit), and leaves the states' lists of covered entities alone.
    #[inline]
    pub(in crate::world) fn edit_components(
        &mut self,
        entity: Entity,
        values: impl Placement,
    ) -> Result<()> {
        if self.is_watched() {
            return self.reborrow().edit_watched(entity, &mut Some(values));
        }
        self.world.storage.edit(entity, values)?;
        self.world.storage.displaced.clear();
        self.call_first_hooks(entity);
        Ok(())
    }

    /// As [`edit`](Self::edit), by a signature that gives no values.
    pub(crate) fn edit_without_values(&mut self, entity: Entity, change: &Signature) -> Result<()> {
        let (_, location) = self.locate(entity)?;
        change.check(&self.world.storage, location.table)?;
        let edge = self.find_edge(location.table, change);
        self.edit(entity, OwnedRow::default().moved(edge, 0))
    }

    /// Inserts the bundle's values. On success it leaves the bundle empty.
    pub(crate) fn insert_dynamic(
        &mut self,
        entity: Entity,
        bundle: &mut DynamicBundle,
    ) -> Result<()> {
        let (_, location) = self.locate(entity)?;
        bundle.drain(|bundle| {
            let values = bundle.for_insert(&mut self.world.storage, location.table)?;
            self.edit(entity, values)
        })
    }

    #[inline(never)]
    fn edit_watched(mut self, entity: Entity, values: &mut dyn AnyPlacement) -> Result<()> {
        let (_, location) = self.locate(entity)?;
        let edge = values.any_edge(&mut self.world.storage, location.table);
        self.storage.check_realm_stays(entity, edge)?;
        let mut change = self.forewarn(entity, edge);
        self.edit_unannounced(&mut change, values)?;
        self.announce(change);
        Ok(())
    }

    /// Removes `B` and returns it. An open transaction keeps a clone, so every part must be `Clone`.
    #[inline]
    pub(crate) fn take<B: Bundle>(&mut self, entity: Entity) -> Result<B> {
        let mut change = None;
        if self.is_watched() {
            self.world.storage.check_take::<B>(entity)?;
            change = Some(self.reborrow().before_take(entity, Remove::of::<B>())?);
        }
        let bundle = self.world.storage.take(entity)?;
        match change {
            Some(change) => self.reborrow().announce(change),
            None => self.world.storage.displaced.clear(),
        }
        Ok(bundle)
    }

    /// As [`take`](Self::take), for components of any types. No transaction can be open.
    pub(crate) fn take_values(
        &mut self,
        entity: Entity,
        removed: Vec<ComponentIndex>,
    ) -> Result<OwnedRow> {
        assert!(!self.world.journal.is_recording(), "a transaction needs clones of what is taken");
        let (_, location) = self.locate(entity)?;
        let edge = self.find_edge(location.table, &Signature::exactly(Vec::new(), removed));
        self.storage.check_realm_stays(entity, edge)?;
        let change = self.forewarn(entity, edge);
        let old = self.world.storage.edit_keeping(entity, OwnedRow::default().moved(edge, 0))?;
        self.announce(change);
        Ok(old.values)
    }

    fn before_take(mut self, entity: Entity, removal: Remove) -> Result<Unannounced> {
        let (_, location) = self.locate(entity)?;
        let edge = removal.edge(&mut self.world.storage, location.table);
        self.storage.check_realm_stays(entity, edge)?;
        let change = self.forewarn(entity, edge);
        if self.world.journal.is_recording() {
            let old = Box::new(self.world.storage.clone_former_row(entity, edge));
            self.world.journal.record(Entry::Edited { entity, old });
        }
        Ok(change)
    }

    /// Replaces the part of a component at each path, which counts as overwriting the component once.
    pub(crate) fn set_parts(
        &mut self,
        entity: Entity,
        component: ComponentIndex,
        parts: &[(&str, &Value)],
    ) -> Result<()> {
        self.world.storage.components.info(component).kind.data()?;
        self.world.storage.check_has(entity, component)?;
        let old = match self.world.journal.is_recording() {
            true => self.copy_value(entity, component)?,
            false => None,
        };
        if self.is_observed(component, Trigger::Replace) {
            // These observers run first, so a copy must show that the write will succeed.
            let mut copy = OwnedRow::default();
            self.world.storage.recode_value(entity, component, &mut copy)?;
            parts.iter().try_for_each(|(path, new)| copy.set(0, path, new))?;
            self.notify_one(entity, component, Trigger::Replace);
        }
        // The entry comes first, since the write may panic when it is half done.
        let is_partial = parts.iter().all(|(path, _)| !path.is_empty());
        self.world.journal.record(Entry::Set { entity, component, old, is_partial });
        for (written, (path, new)) in parts.iter().enumerate() {
            if let Err(error) = self.world.storage.write_value(entity, component, path, new) {
                match written {
                    0 => self.world.journal.forget_latest(),
                    _ => self.notify_one(entity, component, Trigger::Set),
                }
                return Err(error);
            }
        }
        self.notify_one(entity, component, Trigger::Set);
        Ok(())
    }
}
