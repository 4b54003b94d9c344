//! Keys in snapshots and in frames.

use super::KeyStore;
use crate::base::entity::Entity;
use crate::base::error::{Aspect, Result};
use crate::base::memory::{ArrayId, Capture, ChainsImage, Clones, MapImage, Pool, Rewind};
use crate::base::schema::codec::Codec;
use crate::base::sort::ColdSort;
use crate::storage::Storage;
use crate::storage::canonical::{Eras, Frame, Legend, Selection, Writer};
use crate::storage::part::{Rewindable, Saved, Section, Visit};

#[derive(Clone, Default)]
pub(crate) struct KeysImage {
    slots: ArrayId,
    free: ArrayId,
    by_entity: MapImage,
    by_text: ChainsImage,
}

impl Rewindable for KeyStore {
    type Image = KeysImage;
    type Prepared = Clones;

    fn capture(
        &mut self,
        image: &mut KeysImage,
        base: &KeysImage,
        _: &Storage,
        capture: &mut Capture,
    ) -> Result<()> {
        *image = KeysImage {
            slots: self.slots.capture(base.slots, Clone::clone, capture),
            free: self.free.capture(base.free, capture),
            by_entity: self.by_entity.capture(base.by_entity, capture),
            by_text: self.by_text.capture(&base.by_text, capture),
        };
        Ok(())
    }

    fn prepare(
        &self,
        images: [&KeysImage; 2],
        rewind: Rewind,
        clones: &mut Clones,
        pool: &mut Pool,
    ) {
        self.slots.prepare(images.map(|image| image.slots), rewind, clones, pool);
    }

    fn restore(
        &mut self,
        images: [&KeysImage; 2],
        rewind: Rewind,
        clones: &mut Clones,
        storage: &mut Storage,
    ) {
        self.slots.restore(images[0].slots, rewind, clones, &mut storage.displaced);
        self.free.restore(images.map(|image| image.free), rewind);
        self.by_entity.restore(images.map(|image| image.by_entity), rewind);
        self.by_text.restore(images.map(|image| &image.by_text), rewind);
    }
}

impl Saved for KeyStore {
    /// Distinct keys, sorted, with distinct live holders.
    #[cfg(feature = "save")]
    type Loaded = Vec<(String, Entity)>;

    #[cfg(feature = "store")]
    const IS_MIRRORED: bool = true;

    fn section<'w>(&'w self, _: &Storage, selection: &Selection) -> Result<Box<dyn Section + 'w>> {
        let keys = self.iter().filter(|_| selection.choice.has_keys());
        let mut keys: Vec<_> = keys.filter(|(_, holder)| selection.has(*holder)).collect();
        keys.cold_sort();
        Ok(Box::new(KeySection(keys)))
    }

    #[cfg(feature = "save")]
    fn install(&mut self, loaded: Self::Loaded, storage: &mut Storage) {
        let now = storage.clock.now().stamp;
        *self = Self::starting_at(storage.entities.simulated.own_range().start);
        // This stamps the maps, which would otherwise look older than they are.
        self.clear(now);
        for (key, holder) in loaded {
            self.insert(&key, holder, storage.entities.simulated.reach(), now);
        }
    }
}

/// Keys with their holders, sorted by key.
pub(crate) struct KeySection<'w>(pub(crate) Vec<(&'w str, Entity)>);

impl Section for KeySection<'_> {
    fn write(&self, _: &Legend<'_>, writer: &mut Writer<'_>) -> Result<()> {
        writer.out.count(self.0.len());
        for (key, holder) in &self.0 {
            writer.text(key);
            holder.encode(&mut writer.out)?;
        }
        writer.send(Frame::Keys)
    }

    fn facts(&self, _: &Eras, visit: Visit<'_>) -> Result<()> {
        self.0
            .iter()
            .for_each(|(key, holder)| visit(Aspect::Key, Some(*holder), "", (*key).into()));
        Ok(())
    }
}
