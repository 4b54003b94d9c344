//! Putting a save in the place of a world's state.

use std::fmt;
use std::io::{self, Read};
use std::path::Path;

use super::draft::{Draft, Purpose};
use super::progress::{Report, Reporting};
use super::types::Policy;
use super::{EntityMap, file};
use crate::base::error::Result;
use crate::base::memory::FirstPanic;
use crate::world::World;

/// Says how to treat a save's types and keys. See [`World::loader`].
#[must_use = "nothing is read until `load`, `load_from_path` or `merge` is called"]
pub struct Loader<'w> {
    world: &'w mut World,
    policy: Policy,
    drops_used_keys: bool,
    report: Option<Report<'w>>,
}

/// What a load or a merge did not bring in as it was saved.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct LoadReport {
    pub(super) dropped: Vec<String>,
    pub(super) kept: Vec<String>,
}

impl LoadReport {
    /// The data that was left behind, sorted: fields that their type no longer has, as `Type.field`,
    /// and types that are now transient. A merge adds resources, any keys as `"key"`, and the prefabs of
    /// scenes as `prefab "name"`.
    pub fn dropped(&self) -> &[String] {
        &self.dropped
    }

    /// The unknown types that were kept as run-time data, sorted.
    pub fn kept(&self) -> &[String] {
        &self.kept
    }
}

impl World {
    /// Starts a load or a merge with options.
    pub fn loader(&mut self) -> Loader<'_> {
        self.guard();
        let policy = Policy { reports: true, ..Policy::default() };
        Loader { world: self, policy, drops_used_keys: false, report: None }
    }
}

impl<'w> Loader<'w> {
    /// Keeps the types that the program does not have as run-time data, which is saved again intact.
    /// Without this, such a type is an error.
    pub fn keep_unknown(mut self) -> Self {
        self.policy.keep_unknown = true;
        self
    }

    /// Matches only the types that the world knows, and Sheaf's own. A tool needs this so that its
    /// types are not mistaken for those of another program.
    pub fn registered_only(mut self) -> Self {
        self.policy.registered_only = true;
        self
    }

    /// Lets a merge leave out the keys that the world has already, rather than fail.
    pub fn drop_used_keys(mut self) -> Self {
        self.drops_used_keys = true;
        self
    }

    /// Calls `report` now and then with the number of bytes read so far. An error from it ends the
    /// load or the merge, which leaves the world as it was.
    pub fn on_progress(self, report: &'w (dyn Fn(u64) -> io::Result<()> + Sync)) -> Self {
        Self { report: Some(report), ..self }
    }

    /// As [`World::load`].
    pub fn load(mut self, mut input: impl Read) -> Result<LoadReport> {
        let draft = self.read(&mut input, Purpose::Load)?;
        Ok(self.world.become_draft(draft))
    }

    /// As [`World::load_from_path`].
    pub fn load_from_path(mut self, path: impl AsRef<Path>) -> Result<LoadReport> {
        let draft = file::read_whole(path.as_ref(), |input| self.read(input, Purpose::Load))?;
        Ok(self.world.become_draft(draft))
    }

    /// As [`World::merge`].
    pub fn merge(mut self, mut input: impl Read) -> Result<EntityMap> {
        let draft = self.read(&mut input, Purpose::Merge)?;
        self.world.merge_draft(draft, self.drops_used_keys)
    }

    /// As [`load`](Self::load), but fails rather than drop anything that is not `retired`.
    #[cfg(feature = "store")]
    pub(crate) fn load_retiring(
        mut self,
        mut save: &[u8],
        retired: Vec<String>,
    ) -> Result<LoadReport> {
        self.policy.retired = Some(retired);
        let draft = self.read(&mut save, Purpose::Load)?;
        let lost = draft.report.dropped.iter().filter(|name| !self.policy.retires(name));
        let names: Box<[String]> = lost.cloned().collect();
        if !names.is_empty() {
            return Err(crate::base::error::Error::NotRetired { names });
        }
        Ok(self.world.become_draft(draft))
    }

    fn read(&mut self, input: &mut dyn Read, purpose: Purpose) -> Result<Draft> {
        self.world.resources().check_none_lent(&|_| purpose == Purpose::Load)?;
        if purpose == Purpose::Load {
            // The save may be of this very state. A checksum ends the stamp's period, and keeps hashes
            // until a later stamp, so it must come before the draft gets its own.
            self.world.note_saved_state();
        }
        let now = self.world.guard().now();
        let mut input = Reporting::new(input, self.report);
        Draft::read(&mut input, self.world, now, self.policy.clone(), purpose)
    }
}

impl fmt::Debug for Loader<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Loader").field("policy", &self.policy).finish_non_exhaustive()
    }
}

impl World {
    fn wants_checksum(&self) -> bool {
        self.wants_landmark() || self.adoptions().wants_checksum()
    }

    /// Notes the state's checksum, by which a later load knows which events came before it, and
    /// which entities had joined a scene's instance.
    pub(super) fn note_saved_state(&self) {
        if self.wants_checksum()
            && let Ok(checksum) = self.checksum()
        {
            self.adoptions().note_save(checksum);
        }
    }

    fn become_draft(&mut self, Draft { storage, parts, latest, report }: Draft) -> LoadReport {
        // A snapshot's maps of entities count from the first id, so they fit no other range.
        let keeps_range =
            storage.entities.simulated.own_range() == self.storage().entities.simulated.own_range();
        let mut panic = FirstPanic::default();
        let wants_checksum = self.wants_checksum();
        let before = self.before_load();
        self.guard().install(storage, latest, parts, &mut panic);
        let mut checksum = None;
        if wants_checksum {
            panic.catch(|| checksum = self.hash_state().ok());
        }
        self.adoptions().follow_load(checksum, self.storage());
        self.show_load(before, checksum);
        let timeline = self.guard().timeline_mut();
        panic
            .catch(|| if keeps_range { timeline.forget() } else { drop(std::mem::take(timeline)) });
        panic.catch(|| self.follow_prefab_records());
        panic.resume();
        report
    }
}
