//! Resources in a snapshot.

use std::any::Any;

use super::{ResourceDescriptor, ResourceTicks, Resources};
use crate::base::error::{Result, TypeKind};
use crate::base::memory::{ArrayId, Capture, Clones, FirstPanic, Pool, Release, Rewind};
use crate::storage::Storage;
use crate::storage::part::Rewindable;

/// Every resource type that the world knew, in the order of its slots, with its value if it had one,
/// and its ticks.
#[derive(Clone, Default)]
pub(crate) struct ResourcesImage(Vec<(&'static ResourceDescriptor, ArrayId, ResourceTicks)>);

impl ResourcesImage {
    fn find(&self, position: usize, wanted: &ResourceDescriptor) -> (ArrayId, ResourceTicks) {
        // A related world may have registered its types in another order.
        let mut candidates = self.0.get(position).into_iter().chain(&self.0);
        let found = candidates.find(|(descriptor, ..)| descriptor.type_id == wanted.type_id);
        found.map_or_else(Default::default, |(_, value, ticks)| (*value, *ticks))
    }
}

/// The positions of the resources that differ from the target's, and clones of the target's.
#[derive(Default)]
pub(crate) struct StaleResources {
    positions: Vec<usize>,
    clones: Clones,
}

impl Release for StaleResources {
    #[inline]
    fn release(&mut self, pool: &mut Pool, panic: &mut FirstPanic) {
        self.positions.clear();
        self.clones.release(pool, panic);
    }
}

impl Rewindable for Resources {
    type Image = ResourcesImage;
    type Prepared = StaleResources;

    /// Fails if a resource is neither `Clone` nor transient.
    fn capture(
        &mut self,
        image: &mut ResourcesImage,
        base: &ResourcesImage,
        _: &Storage,
        capture: &mut Capture,
    ) -> Result<()> {
        image.0.clear();
        for (position, slot) in self.slots.iter().enumerate() {
            let descriptor = slot.info.descriptor;
            let id = match self.get_at(position).filter(|_| !descriptor.transient) {
                None => ArrayId::default(),
                Some(value) => match (base.find(position, descriptor).0, &descriptor.clone) {
                    (_, None) => return Err(TypeKind::Resource.not_in_snapshot(slot.info.name())),
                    (base, _)
                        if base != ArrayId::default()
                            && !self.is_written_at(position, capture.since) =>
                    {
                        capture.share(base)
                    }
                    (_, Some(element)) => capture.single(element, value),
                },
            };
            image.0.push((descriptor, id, self.ticks_at(position)));
        }
        Ok(())
    }

    fn adopt(&mut self, image: &ResourcesImage) {
        image.0.iter().for_each(|(descriptor, ..)| _ = self.register(descriptor, 0));
    }

    fn prepare(
        &self,
        images: [&ResourcesImage; 2],
        rewind: Rewind,
        stale: &mut StaleResources,
        pool: &mut Pool,
    ) {
        for (position, slot) in self.slots.iter().enumerate() {
            let ids = images.map(|image| image.find(position, slot.info.descriptor).0);
            let len = self.get_at(position).is_some().into();
            let is_written = || self.is_written_at(position, rewind.since);
            if !slot.info.is_transient() && !rewind.is_current(ids, len, is_written) {
                stale.positions.push(position);
                stale.clones.add_list(rewind.target, ids[0], pool);
            }
        }
    }

    fn restore(
        &mut self,
        [target, _]: [&ResourcesImage; 2],
        rewind: Rewind,
        stale: &mut StaleResources,
        storage: &mut Storage,
    ) {
        for &position in &stale.positions {
            let slot = &mut self.slots[position];
            let contents = self.contents.get_or_insert(slot.info.descriptor.type_id);
            *contents.stamp.get_mut() = rewind.now;
            let (value, ticks) = target.find(position, slot.info.descriptor);
            let now = storage.clock.now().tick;
            slot.revised.changed = now;
            if contents.value.get_mut().is_none() || contents.ticks.get_mut().added != ticks.added {
                slot.revised.added = now;
            }
            *contents.ticks.get_mut() = ticks;
            let new = stale.clones.list(value);
            match (contents.value.get_mut(), new) {
                (Some(old), Some(new)) => _ = new.swap(&mut **old as &mut dyn Any),
                (place, Some(new)) => *place = new.drain_boxed().next(),
                (old, None) => storage.displaced.push(old.take()),
            }
        }
    }
}
