//! The entities that have joined a scene's instance through a call that cannot change the state.
//!
//! A restore or a load can give such an id to another entity, so the world keeps these lists, and
//! strikes out what a jump may have undone. Snapshots hold them, but no file or checksum does.

use std::collections::{BTreeSet, VecDeque};
use std::ops::RangeInclusive;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use crate::base::entity::Entity;
use crate::base::error::Result;
use crate::base::memory::{Capture, Rewind};
use crate::base::serial::next_serial;
use crate::storage::Storage;
use crate::storage::part::{Rewindable, Saved};

/// How many saves, and how many stretches of its past, a world remembers.
const MEMORY: usize = 256;

/// The lists of all of a world's instances. A world without scenes has none.
#[derive(Default)]
pub(crate) struct Adoptions(OnceLock<Arc<Mutex<Lists>>>);

/// The list of one instance. Clones are handles to the same list.
#[derive(Clone)]
pub(crate) struct Adopted {
    serial: u64,
    all: Arc<Mutex<Lists>>,
}

/// The lists as of a snapshot or a save.
#[derive(Clone)]
pub(crate) struct AdoptionsImage {
    /// Tells the worlds of one family apart.
    world: u64,
    /// How many images that world had made before.
    number: u64,
    /// Each entity with the serial of its list. Images share the set until it changes.
    entries: Arc<BTreeSet<(u64, Entity)>>,
}

struct Lists {
    /// What the next image will be.
    now: AdoptionsImage,
    /// The ascending numbers of the images that the present state is known to descend from.
    past: VecDeque<RangeInclusive<u64>>,
    /// The images of the latest saves, by the checksum of their state.
    #[cfg(feature = "save")]
    saves: VecDeque<(u64, AdoptionsImage)>,
}

fn lock(lists: &Mutex<Lists>) -> MutexGuard<'_, Lists> {
    lists.lock().unwrap_or_else(PoisonError::into_inner)
}

fn remember<T>(latest: &mut VecDeque<T>, item: T) {
    if latest.len() == MEMORY {
        latest.pop_front();
    }
    latest.push_back(item);
}

impl Lists {
    fn new() -> Arc<Mutex<Self>> {
        Arc::new(Mutex::new(Self {
            now: AdoptionsImage { world: next_serial(), number: 0, entries: Arc::default() },
            past: [0..=u64::MAX].into(),
            #[cfg(feature = "save")]
            saves: VecDeque::new(),
        }))
    }

    fn image(&mut self) -> AdoptionsImage {
        let image = self.now.clone();
        self.now.number += 1;
        image
    }

    /// Takes on the entries of the jump's target, if that is known. An id that is alive in the
    /// world's own past is still the same entity, so a jump there keeps its later entries too.
    fn follow_jump(&mut self, target: Option<&AdoptionsImage>, storage: &Storage) {
        let number = target.filter(|image| image.world == self.now.world).map(|image| image.number);
        let stretch = number.and_then(|it| self.past.iter().position(|one| one.contains(&it)));
        let first = stretch.map(|position| *self.past[position].start());
        self.past.truncate(stretch.unwrap_or(0));
        self.past.extend(number.map(|number| first.unwrap_or(number)..=number));
        remember(&mut self.past, self.now.number..=u64::MAX);

        let brought = target.into_iter().flat_map(|image| image.entries.iter());
        let is_same = |(_, id): &&(u64, Entity)| {
            let was_handed_out = storage.entities.of(*id).check_claim(*id).is_err();
            was_handed_out && (stretch.is_some() || id.is_transient())
        };
        let entries =
            BTreeSet::from_iter(self.now.entries.iter().filter(is_same).chain(brought).copied());
        if entries != *self.now.entries {
            self.now.entries = Arc::new(entries);
        }
    }
}

impl Adoptions {
    pub(crate) fn new_list(&self) -> Adopted {
        Adopted { serial: next_serial(), all: self.0.get_or_init(Lists::new).clone() }
    }

    /// Whether a save or a load has to tell it the checksum of its state.
    #[cfg(feature = "save")]
    pub(crate) fn wants_checksum(&self) -> bool {
        let lists = self.0.get().map(|lists| lock(lists));
        lists.is_some_and(|lists| !lists.now.entries.is_empty() || !lists.saves.is_empty())
    }

    /// Remembers the lists of a state that is saved.
    #[cfg(feature = "save")]
    pub(crate) fn note_save(&self, checksum: u64) {
        let Some(mut lists) = self.0.get().map(|lists| lock(lists)) else { return };
        if !lists.now.entries.is_empty() {
            let image = lists.image();
            remember(&mut lists.saves, (checksum, image));
        }
    }

    /// Follows a load, whose state has this checksum.
    #[cfg(feature = "save")]
    pub(crate) fn follow_load(&self, checksum: Option<u64>, storage: &Storage) {
        let Some(mut lists) = self.0.get().map(|lists| lock(lists)) else { return };
        let known = lists.saves.iter().rfind(|(own, _)| Some(*own) == checksum).cloned();
        lists.follow_jump(known.as_ref().map(|(_, image)| image), storage);
    }
}

impl Adopted {
    pub(crate) fn contains(&self, entity: Entity) -> bool {
        lock(&self.all).now.entries.contains(&(self.serial, entity))
    }

    pub(crate) fn entities(&self) -> Vec<Entity> {
        let all = lock(&self.all);
        let own = all.now.entries.iter().filter(|(serial, _)| *serial == self.serial);
        own.map(|(_, entity)| *entity).collect()
    }

    pub(crate) fn extend(&self, entities: Vec<Entity>) {
        Arc::make_mut(&mut lock(&self.all).now.entries)
            .extend(entities.into_iter().map(|one| (self.serial, one)));
    }

    pub(crate) fn clear(&self) {
        Arc::make_mut(&mut lock(&self.all).now.entries)
            .retain(|(serial, _)| *serial != self.serial);
    }
}

impl Rewindable for Adoptions {
    type Image = Option<AdoptionsImage>;
    type Prepared = ();

    #[inline]
    fn capture(
        &mut self,
        image: &mut Self::Image,
        _: &Self::Image,
        _: &Storage,
        _: &mut Capture,
    ) -> Result<()> {
        *image = self.0.get().map(|lists| lock(lists).image());
        Ok(())
    }

    #[inline]
    fn restore(
        &mut self,
        [target, _]: [&Self::Image; 2],
        _: Rewind,
        (): &mut (),
        storage: &mut Storage,
    ) {
        // A fork carries the entries, in case its original restores one of its snapshots.
        if self.0.get().is_some() || target.is_some() {
            lock(self.0.get_or_init(Lists::new)).follow_jump(target.as_ref(), storage);
        }
    }
}

/// A load calls [`Adoptions::follow_load`] once it knows the checksum.
impl Saved for Adoptions {
    #[cfg(feature = "save")]
    type Loaded = ();

    #[cfg(feature = "save")]
    fn install(&mut self, (): (), _: &mut Storage) {}
}
