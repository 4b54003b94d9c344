//! Copying resources and links' payloads before they are written, so that the write can be undone.

use std::any::TypeId;

use super::journal::{Copied, Entry};
use crate::base::entity::Entity;
use crate::base::error::{Copying, Result, TypeKind};
use crate::base::name::TypeName;
use crate::model::relation::{Relation, relation_name};
use crate::storage::resource::{Resource, ResourceDescriptor};
use crate::world::World;

/// Each does nothing if the value is copied already or not versioned, and fails if it is not `Clone`.
impl World {
    pub(crate) fn copy_resource_of<R: Resource>(&mut self) -> Result<()> {
        let now = self.storage.clock.now().stamp;
        let position = self.resources.register(ResourceDescriptor::of::<R>(), now);
        self.copy_resource(position)
    }

    /// Also does nothing outside a transaction.
    pub(crate) fn copy_resource(&mut self, position: usize) -> Result<()> {
        let (kind, journal) = (self.resources.descriptor_at(position), &mut self.journal);
        if journal.recording
            && !(kind.transient || kind.single_version)
            && journal.lacks(Copied::Resource(position))
            && let Some(original) = self.resources.get_at(position)
        {
            let refused =
                || TypeKind::Resource.not_clone(TypeName::of(&kind.naming), Copying::Write);
            let old = Some((kind.duplicate)(original).ok_or_else(refused)?);
            journal.push(Entry::Resource { position, old });
            journal.note_copied(Copied::Resource(position));
        }
        Ok(())
    }

    pub(crate) fn copy_payload<R: Relation>(&mut self, ends: [Entity; 2]) -> Result<()> {
        let (abilities, copied) =
            (const { &R::ABILITIES }, Copied::Payload(TypeId::of::<R>(), ends));
        if !abilities.single_version && self.journal.lacks(copied) {
            let original = self.relation::<R>(ends[0], ends[1])?;
            let clone = abilities.clone.ok_or_else(|| {
                TypeKind::Relation.not_clone(relation_name::<R>(), Copying::Write)
            })?;
            self.relate_recorded(TypeId::of::<R>(), ends, Box::new(clone(original)));
            self.journal.note_copied(copied);
        }
        Ok(())
    }
}
