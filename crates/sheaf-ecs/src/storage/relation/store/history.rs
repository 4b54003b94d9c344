//! Relations in a snapshot.

use std::sync::Arc;

use super::{RelationInfo, RelationStores, Store};
use crate::base::entity::Realm;
use crate::base::error::{Result, TypeKind};
use crate::base::memory::{ArrayId, Capture, Clones, Pool, Rewind, Slots, Stamp, Values};
use crate::storage::relation::Payload;
use crate::storage::relation::links::LinksImage;

/// What [`Slots`] can do for snapshots, with their type erased.
pub(super) trait PayloadHistory {
    /// Panics unless the payloads are `Clone`.
    fn capture(&self, base: ArrayId, capture: &mut Capture) -> ArrayId;
    fn prepare(&self, ids: [ArrayId; 2], rewind: Rewind, clones: &mut Clones, pool: &mut Pool);
    fn restore(&mut self, id: ArrayId, rewind: Rewind, clones: &mut Clones, old: &mut Values);
}

impl<R: Payload> PayloadHistory for Slots<R> {
    fn capture(&self, base: ArrayId, capture: &mut Capture) -> ArrayId {
        let clone = R::cloner().expect("the caller checked `is_clone`");
        Slots::capture(self, base, clone, capture)
    }

    fn prepare(&self, ids: [ArrayId; 2], rewind: Rewind, clones: &mut Clones, pool: &mut Pool) {
        Slots::prepare(self, ids, rewind, clones, pool);
    }

    fn restore(&mut self, id: ArrayId, rewind: Rewind, clones: &mut Clones, old: &mut Values) {
        Slots::restore(self, id, rewind, clones, old);
    }
}

impl Store {
    /// The stamp up to which payloads can be taken as unchanged by one who last read them at
    /// `since`. That is 0, before every stamp, if they may change through `&`.
    pub(super) fn trusted_since(&self, since: Stamp) -> Stamp {
        let data = self.info.data.filter(|_| self.links.len() > 0);
        if data.is_some_and(|data| data.schema().has_shared_writes()) { 0 } else { since }
    }
}

#[derive(Clone)]
struct StoreImage {
    info: Arc<RelationInfo>,
    links: LinksImage,
    payloads: ArrayId,
}

#[derive(Clone, Default)]
pub(crate) struct RelationsImage(Vec<StoreImage>);

impl RelationsImage {
    fn find(&self, position: usize, store: &Store) -> Option<&StoreImage> {
        self.0
            .get(position)
            .into_iter()
            .chain(&self.0)
            .find(|image| image.info.key() == store.info.key())
    }
}

fn payloads_of(image: Option<&StoreImage>) -> ArrayId {
    image.map_or_else(ArrayId::default, |image| image.payloads)
}

impl RelationStores {
    /// Overwrites `image`. Fails if a relation that has links is not `Clone`.
    pub(crate) fn capture(
        &self,
        image: &mut RelationsImage,
        base: &RelationsImage,
        capture: &mut Capture,
    ) -> Result<()> {
        image.0.clear();
        let none = LinksImage::default();
        for (position, store) in self.iter().enumerate() {
            let base = base.find(position, store);
            let (links, payloads) = match store.info.is_clone {
                true => {
                    let links =
                        store.links.capture(base.map_or(&none, |base| &base.links), capture);
                    let since = store.trusted_since(capture.since);
                    let Capture { arrays, base: earlier, pool, .. } = capture;
                    let capture = &mut Capture { arrays, base: earlier, since, pool };
                    (links, store.payloads.capture(payloads_of(base), capture))
                }
                false if store.links.len() == 0 => Default::default(),
                false => return Err(TypeKind::Relation.not_in_snapshot(store.info.name())),
            };
            let info = base.map_or_else(|| Arc::new(store.info.clone()), |base| base.info.clone());
            image.0.push(StoreImage { info, links, payloads });
        }
        Ok(())
    }

    /// Adds the relations of another world's image.
    pub(crate) fn adopt(&mut self, image: &RelationsImage) {
        image.0.iter().for_each(|store| _ = self.admit(&store.info));
    }

    /// Makes the clones for [`restore`](Self::restore).
    pub(crate) fn prepare(
        &self,
        images: [&RelationsImage; 2],
        rewind: Rewind,
        clones: &mut Clones,
        pool: &mut Pool,
    ) {
        for (position, store) in self.iter().enumerate() {
            let ids = images.map(|image| payloads_of(image.find(position, store)));
            let since = store.trusted_since(rewind.since);
            store.payloads.prepare(ids, Rewind { since, ..rewind }, clones, pool);
        }
    }

    pub(crate) fn restore(
        &mut self,
        images: [&RelationsImage; 2],
        rewind: Rewind,
        clones: &mut Clones,
        displaced: &mut Values,
    ) {
        let none = LinksImage::default();
        for (position, store) in self.iter_mut(Realm::Simulated).enumerate() {
            let images = images.map(|image| image.find(position, store));
            store.links.restore(images.map(|one| one.map_or(&none, |one| &one.links)), rewind);
            store.payloads.restore(payloads_of(images[0]), rewind, clones, displaced);
        }
    }
}
