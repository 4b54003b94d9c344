//! Copying values before they are written in place, so that the write can be undone.

use hashbrown::HashSet;

use super::{Entry, Original};
use crate::base::entity::Entity;
use crate::base::error::{Copying, Result, TypeKind};
use crate::base::name::TypeName;
use crate::storage::bundle::{Access, Shape};
use crate::storage::component::{ComponentIndex, Descriptor};
use crate::storage::relation::{LinkId, RelationKey};
use crate::world::{Guard, World};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum CopiedValue {
    Component(Entity, ComponentIndex),
    /// Every value of the component.
    Column(ComponentIndex),
    Resource(usize),
    Payload(RelationKey, [Entity; 2]),
}

/// How many copies of one sort are listed before the set takes the rest.
const MOST_LISTED: usize = 8;

/// What the transaction has copied. Most write a few things, which a list finds faster than a set.
#[derive(Default)]
pub(super) struct Copied {
    /// The commonest sort has a list of its own, whose items fit in registers.
    components: Vec<(Entity, ComponentIndex)>,
    first: Vec<CopiedValue>,
    others: HashSet<CopiedValue>,
}

impl Copied {
    #[inline]
    fn lacks_component(&self, entity: Entity, component: ComponentIndex) -> bool {
        !self.components.contains(&(entity, component))
            && (self.others.is_empty() || self.lacks(CopiedValue::Component(entity, component)))
    }

    #[inline]
    fn add_component(&mut self, entity: Entity, component: ComponentIndex) {
        if self.components.len() < MOST_LISTED {
            self.components.push((entity, component));
        } else {
            self.others.insert(CopiedValue::Component(entity, component));
        }
    }

    fn lacks(&self, written: CopiedValue) -> bool {
        !self.first.contains(&written)
            && (self.others.is_empty() || !self.others.contains(&written))
    }

    fn add(&mut self, written: CopiedValue) {
        if self.first.len() < MOST_LISTED {
            self.first.push(written)
        } else {
            _ = self.others.insert(written)
        }
    }

    /// Empties the lists, and says whether that was all.
    #[inline]
    pub(super) fn clear_if_few(&mut self) -> bool {
        self.components.clear();
        self.first.clear();
        self.others.is_empty()
    }
}

/// A value that is copied already or is not versioned is left alone. Any other must be `Clone`.
impl Guard<'_> {
    /// Copies the entity's components that `shape` lists, or only those that it writes.
    #[inline(always)]
    pub(crate) fn copy_components(
        &mut self,
        entity: Entity,
        shape: &Shape,
        only_written: bool,
    ) -> Result<()> {
        if let Some(descriptor) = shape.lone().filter(|_| !only_written) {
            let component = self.world.storage.components.index_of(descriptor.type_id);
            return self.copy_component(entity, component);
        }
        let mut outcome = Ok(());
        shape.each_access(&mut |descriptor, access| {
            if outcome.is_ok() && (access == Access::Write || !only_written) {
                let component = self.world.storage.components.index_of(descriptor.type_id);
                outcome = self.copy_component(entity, component);
            }
        });
        outcome
    }

    /// Copies the component of every entity that has it, if a transaction is open. An entity that
    /// gains it later needs no copy, since undoing takes it away again.
    pub(crate) fn copy_column(&mut self, component: &'static Descriptor) -> Result<()> {
        let component = self.world.storage.components.index_of(component.type_id);
        let column = CopiedValue::Column(component);
        let journal = &self.world.journal;
        if journal.recording && component != ComponentIndex::UNKNOWN && journal.copied.lacks(column)
        {
            let holders = self.world.storage.entities_with(component);
            holders.into_iter().try_for_each(|entity| self.copy_component(entity, component))?;
            self.world.journal.copied.add(column);
        }
        Ok(())
    }

    #[inline]
    fn copy_component(&mut self, entity: Entity, component: ComponentIndex) -> Result<()> {
        if component != ComponentIndex::UNKNOWN
            && self.world.storage.components.info(component).is_versioned()
            && self.world.journal.copied.lacks_component(entity, component)
            && let Some(old) = self.copy_value(entity, component)?
        {
            // With `push`, the entry would be built on the stack, and copying it would stall.
            let entry = std::iter::once_with(|| Entry::Wrote { entity, component, old });
            self.world.journal.entries.extend(entry);
            self.world.journal.copied.add_component(entity, component);
        }
        Ok(())
    }

    /// Has the log hold a clone of the entity's value, even if it has one already. It gives `None`
    /// if there is no value, or if that is neither `Clone` nor versioned.
    #[inline]
    pub(in crate::world) fn copy_value(
        &mut self,
        entity: Entity,
        component: ComponentIndex,
    ) -> Result<Option<Original>> {
        let storage = &self.world.storage;
        let info = storage.components.info(component);
        if info.lanes.is_empty() {
            return Ok(None);
        } else if !info.is_clone() {
            return match info.is_versioned() && storage.check_has(entity, component).is_ok() {
                true => Err(TypeKind::Component.not_clone(info.type_name(), Copying::Write)),
                false => Ok(None),
            };
        }
        let originals = &mut self.world.journal.originals;
        let position = originals.len();
        let changed = storage.clone_value(entity, component, originals);
        Ok(changed.map(|changed| Original { position, changed }))
    }

    /// Copies a resource, if a transaction is open.
    pub(crate) fn copy_resource(&mut self, position: usize) -> Result<()> {
        let kind = self.world.resources.descriptor_at(position);
        let journal = &mut self.world.journal;
        if journal.recording
            && !(kind.transient || kind.single_version)
            && journal.copied.lacks(CopiedValue::Resource(position))
            && let Some(original) = self.world.resources.get_at(position)
        {
            let refused =
                || TypeKind::Resource.not_clone(TypeName::of(&kind.naming), Copying::Write);
            let old = Some((kind.duplicate)(original).ok_or_else(refused)?);
            let ticks = self.world.resources.ticks_at(position);
            journal.record(Entry::Resource { position, old, ticks, is_copy: true });
            journal.copied.add(CopiedValue::Resource(position));
        }
        Ok(())
    }

    /// Copies a link's payload, if a transaction is open, and returns the link.
    pub(in crate::world) fn copy_payload(
        &mut self,
        relation: RelationKey,
        ends: [Entity; 2],
    ) -> Result<LinkId> {
        let stores =
            self.world.storage.relations.find(relation).expect("the world has the relation");
        let store = &stores[ends[0].realm()];
        let link = store.link_between(ends)?;
        let journal = &self.world.journal;
        let written = CopiedValue::Payload(relation, ends);
        if journal.recording && !store.info.single_version && journal.copied.lacks(written) {
            if !store.info.is_clone() {
                return Err(TypeKind::Relation.not_clone(store.info.type_name(), Copying::Write));
            }
            // The log keeps the original, and the link keeps its number.
            self.relate_boxed(relation, ends, store.erased(link).duplicate())?;
            self.world.journal.copied.add(written);
        }
        Ok(link)
    }
}

impl Guard<'_> {
    /// Takes the writes in place to what an observer can write too out of their turn in the log.
    /// Redoing one would put back a whole value, over what the observer had written before.
    ///
    /// It leaves in the log the copies that a rollback needs, which are not to be redone. It returns
    /// the entries to undo and redo, and those that only wait to be dropped: a value that came with
    /// the transaction leaves and returns with its later writes, and needs no copy.
    pub(super) fn take_replayed(&mut self) -> (Vec<Entry>, Vec<Entry>) {
        let World { journal, observers, storage, resources, .. } = &mut *self.world;
        let entries = std::mem::take(&mut journal.entries);
        let types = observers.written_types();
        if types.is_empty() {
            return (entries, Vec::new());
        }
        let components = Vec::from_iter(types.iter().map(|one| storage.components.index_of(*one)));
        let mut replayed = Vec::new();
        let mut spent = Vec::new();
        let mut spawned = HashSet::new();
        // The values that an earlier entry brings back.
        let mut covered = HashSet::new();
        for mut entry in entries {
            let mut keep = |entity, component, old| {
                if storage.components.info(component).is_versioned()
                    && !spawned.contains(&entity)
                    && covered.insert(CopiedValue::Component(entity, component))
                {
                    journal.entries.push(Entry::Wrote { entity, component, old });
                }
            };
            match &mut entry {
                Entry::Wrote { entity, component, old } if components.contains(component) => {
                    keep(*entity, *component, *old);
                    continue;
                }
                Entry::Set { entity, component, old, is_partial: true }
                    if components.contains(component) =>
                {
                    old.take().into_iter().for_each(|old| keep(*entity, *component, old));
                }
                Entry::Set { entity, component, .. } => {
                    covered.insert(CopiedValue::Component(*entity, *component));
                }
                Entry::Spawned(entity) => _ = spawned.insert(*entity),
                Entry::Edited { entity, old } => {
                    let edited = old.parts.iter().map(|part| &part.component).chain(&old.added);
                    covered.extend(edited.map(|one| CopiedValue::Component(*entity, *one)));
                }
                Entry::Resource { position, is_copy, .. } => {
                    let is_first = covered.insert(CopiedValue::Resource(*position));
                    if *is_copy && types.contains(&resources.descriptor_at(*position).type_id) {
                        if is_first { &mut journal.entries } else { &mut spent }.push(entry);
                        continue;
                    }
                }
                _ => {}
            }
            replayed.push(entry);
        }
        (replayed, spent)
    }
}
