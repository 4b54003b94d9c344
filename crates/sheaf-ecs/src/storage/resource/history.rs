//! Resources in a snapshot.

use std::any::Any;

use super::{ResourceDescriptor, Resources};
use crate::base::error::{Result, TypeKind};
use crate::base::memory::{ArrayId, Capture, Clones, Rewind, Values};

/// Every resource type that the world knew, in the order of its slots, with its value if it had one.
#[derive(Clone, Default)]
pub(crate) struct ResourcesImage(Vec<(&'static ResourceDescriptor, ArrayId)>);

impl ResourcesImage {
    fn find(&self, position: usize, wanted: &ResourceDescriptor) -> ArrayId {
        // A related world may have registered its types in another order.
        let mut candidates = self.0.get(position).into_iter().chain(&self.0);
        let found = candidates.find(|(descriptor, _)| descriptor.type_id == wanted.type_id);
        found.map_or_else(ArrayId::default, |(_, value)| *value)
    }
}

impl Resources {
    /// Overwrites `image`. Fails if a resource is neither `Clone` nor transient.
    pub(crate) fn capture(
        &self,
        image: &mut ResourcesImage,
        base: &ResourcesImage,
        capture: &mut Capture,
    ) -> Result<()> {
        image.0.clear();
        for (position, slot) in self.slots.iter().enumerate() {
            let descriptor = slot.info.descriptor;
            let id = match self.get_at(position).filter(|_| !descriptor.transient) {
                None => ArrayId::default(),
                Some(value) => match (base.find(position, descriptor), &descriptor.clone) {
                    (_, None) => return Err(TypeKind::Resource.not_in_snapshot(slot.info.name())),
                    (base, _) if base != ArrayId::default() && !slot.is_written(capture.since) => {
                        capture.share(base)
                    }
                    (_, Some(element)) => capture.single(element, value),
                },
            };
            image.0.push((descriptor, id));
        }
        Ok(())
    }

    /// Gives a slot to every type of another world's image.
    pub(crate) fn adopt(&mut self, image: &ResourcesImage) {
        image.0.iter().for_each(|(descriptor, _)| _ = self.register(descriptor, 0));
    }

    /// Makes the clones for [`restore`](Self::restore).
    pub(crate) fn prepare(
        &self,
        images: [&ResourcesImage; 2],
        rewind: Rewind,
        clones: &mut Clones,
    ) {
        for (position, slot) in self.slots.iter().enumerate() {
            let ids = images.map(|image| image.find(position, slot.info.descriptor));
            let len = self.get_at(position).is_some().into();
            let is_written = || slot.is_written(rewind.since);
            if !slot.info.is_transient() && !rewind.is_current(ids, len, is_written) {
                clones.note(Some(position));
                clones.add_list(rewind.target, ids[0]);
            }
        }
        clones.note(None);
    }

    pub(crate) fn restore(
        &mut self,
        target: &ResourcesImage,
        rewind: Rewind,
        clones: &mut Clones,
        displaced: &mut Values,
    ) {
        while let Some(position) = clones.next_note() {
            let slot = &mut self.slots[position];
            *slot.stamp.get_mut() = rewind.now;
            let new = clones.take_list(target.find(position, slot.info.descriptor));
            match (slot.value.get_mut(), new) {
                (Some(old), Some(new)) => _ = new.swap(&mut **old as &mut dyn Any),
                (place, Some(new)) => *place = new.drain_boxed().next(),
                (old, None) => displaced.push(old.take()),
            }
        }
    }
}
