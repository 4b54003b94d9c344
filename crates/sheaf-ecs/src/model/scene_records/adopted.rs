//! The entities that have joined a scene's instance through a call that cannot change the state.
//!
//! A restore or a load can give such an id to another entity, so the world keeps these lists, and
//! strikes out what a jump undoes. Snapshots hold them, but no file or checksum does.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use crate::base::entity::Entity;
use crate::base::error::Result;
use crate::base::memory::{Capture, Rewind};
use crate::base::serial::next_serial;
use crate::storage::Storage;
use crate::storage::part::{Rewindable, Saved};

/// Each entity with the serial of its list. Snapshots share the set until it changes.
type Entries = Arc<BTreeSet<(u64, Entity)>>;

/// The lists of all of a world's instances. A world without scenes has none.
#[derive(Default)]
pub(crate) struct Adoptions(OnceLock<Arc<Mutex<Entries>>>);

/// The list of one instance. Clones are handles to the same list.
#[derive(Clone)]
pub(crate) struct Adopted {
    serial: u64,
    all: Arc<Mutex<Entries>>,
}

fn lock(entries: &Mutex<Entries>) -> MutexGuard<'_, Entries> {
    entries.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Adoptions {
    pub(crate) fn new_list(&self) -> Adopted {
        Adopted { serial: next_serial(), all: self.0.get_or_init(Arc::default).clone() }
    }

    /// Strikes out the ids that the world has yet to hand out, and adds those of the jump's target.
    #[inline]
    fn follow_jump(&self, target: Option<&Entries>, storage: &Storage) {
        let Some(mut own) = self.0.get().map(|own| lock(own)) else { return };
        if !own.is_empty() || target.is_some() {
            let was_handed_out =
                |(_, id): &&(u64, Entity)| storage.entities.of(*id).check_claim(*id).is_err();
            let kept = own.iter().filter(was_handed_out);
            *own = Arc::new(
                kept.chain(target.into_iter().flat_map(|all| all.iter())).copied().collect(),
            );
        }
    }
}

impl Adopted {
    pub(crate) fn contains(&self, entity: Entity) -> bool {
        lock(&self.all).contains(&(self.serial, entity))
    }

    pub(crate) fn entities(&self) -> Vec<Entity> {
        let all = lock(&self.all);
        let own = all.iter().filter(|(serial, _)| *serial == self.serial);
        own.map(|(_, entity)| *entity).collect()
    }

    pub(crate) fn extend(&self, entities: Vec<Entity>) {
        Arc::make_mut(&mut lock(&self.all))
            .extend(entities.into_iter().map(|one| (self.serial, one)));
    }

    pub(crate) fn clear(&self) {
        Arc::make_mut(&mut lock(&self.all)).retain(|(serial, _)| *serial != self.serial);
    }
}

impl Rewindable for Adoptions {
    type Image = Option<Entries>;
    type Prepared = ();

    #[inline]
    fn capture(
        &mut self,
        image: &mut Self::Image,
        _: &Self::Image,
        _: &Storage,
        _: &mut Capture,
    ) -> Result<()> {
        *image =
            self.0.get().and_then(|own| Some(&*lock(own)).filter(|all| !all.is_empty()).cloned());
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
        self.follow_jump(target.as_ref(), storage);
    }
}

impl Saved for Adoptions {
    #[cfg(feature = "save")]
    type Loaded = ();

    #[cfg(feature = "save")]
    fn install(&mut self, (): (), storage: &mut Storage) {
        self.follow_jump(None, storage);
    }
}
