//! Resources in a snapshot.

use std::any::Any;

use super::{ResourceTicks, ResourceType, Resources};
use crate::base::error::{Result, TypeKind};
use crate::base::memory::{ArrayId, Capture, Clones, FirstPanic, Pool, Release, Rewind};
use crate::storage::Storage;
use crate::storage::part::Rewindable;

/// Every resource type that the world knew, in the order of its slots, with its value if it had one,
/// and its ticks.
#[derive(Clone, Default)]
pub(crate) struct ResourcesImage(Vec<(ResourceType, ArrayId, ResourceTicks)>);

impl ResourcesImage {
    fn find(&self, position: usize, wanted: &ResourceType) -> (ArrayId, ResourceTicks) {
        // A related world may have registered its types in another order.
        let mut candidates = self.0.get(position).into_iter().chain(&self.0);
        let found = candidates.find(|(kind, ..)| kind == wanted);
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
            let kind = &slot.info.kind;
            let descriptor = kind.descriptor;
            let id = match self.get_at(position).filter(|_| !descriptor.transient) {
                None => ArrayId::default(),
                Some(value) => match (base.find(position, kind).0, &descriptor.clone) {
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
            image.0.push((kind.clone(), id, self.ticks_at(position)));
        }
        Ok(())
    }

    fn adopt(&mut self, image: &ResourcesImage) {
        image.0.iter().for_each(|(kind, ..)| _ = self.register(kind.clone(), 0));
    }

    fn prepare(
        &self,
        images: [&ResourcesImage; 2],
        rewind: Rewind,
        stale: &mut StaleResources,
        pool: &mut Pool,
    ) {
        for (position, slot) in self.slots.iter().enumerate() {
            let ids = images.map(|image| image.find(position, &slot.info.kind).0);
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
            let (value, ticks) = target.find(position, &self.slots[position].info.kind);
            let is_new =
                self.get_at(position).is_none() || self.ticks_at(position).added != ticks.added;
            let now = storage.clock.now().tick;
            let revised = &mut self.slots[position].revised;
            revised.changed = now;
            if is_new {
                revised.added = now;
            }
            let contents = self.contents_mut_at(position);
            *contents.stamp.get_mut() = rewind.now;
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
