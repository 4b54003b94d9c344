//! Whether the world is between frames, and the closures that wait until it is.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, PoisonError};

use super::{CommandOutcome, Commands};
use crate::base::error::{Error, Result};
use crate::base::memory::{Capture, Rewind};
use crate::storage::Storage;
use crate::storage::part::{Rewindable, Saved};
use crate::world::World;

type Closure = Box<dyn FnOnce(&mut World) -> Result<()> + Send>;

/// What is under way in a world. A load leaves it in place, as it does not end the frame.
#[derive(Default)]
pub(crate) struct Activity {
    /// Each [`Hold`] shares this or one of the next two, and so keeps the closures waiting.
    holds: Arc<()>,
    /// Shared by each one-off system during which the state is incomplete.
    simulating: Arc<()>,
    /// Shared by each schedule of the simulation that is running.
    scheduling: Arc<()>,
    observing: AtomicBool,
    /// Whether the state is that of a snapshot from inside a frame, and no frame has ended since.
    pub(crate) is_restored_mid_frame: bool,
    /// The mutex is never locked. It makes the world `Sync` although the closures are not.
    closures: Mutex<VecDeque<Closure>>,
}

/// Marks a world as busy until it is dropped, also by a panic and wherever the world has gone.
pub(crate) struct Hold {
    _share: Arc<()>,
}

impl Activity {
    /// `simulates` says whether the state is incomplete while the hold lasts.
    #[inline]
    pub(crate) fn hold(&self, simulates: bool) -> Hold {
        Hold { _share: Arc::clone(if simulates { &self.simulating } else { &self.holds }) }
    }

    /// As [`hold`](Self::hold), for a schedule.
    #[inline]
    pub(crate) fn hold_for_schedule(&self, simulates: bool) -> Hold {
        Hold { _share: Arc::clone(if simulates { &self.scheduling } else { &self.holds }) }
    }

    fn is_held(&self) -> bool {
        let shares = [&self.holds, &self.simulating, &self.scheduling];
        shares.into_iter().any(|share| Arc::strong_count(share) > 1)
    }

    /// Whether a schedule of the simulation is running.
    #[inline]
    pub(crate) fn is_in_schedule(&self) -> bool {
        Arc::strong_count(&self.scheduling) > 1
    }

    /// Marks an observer as running until the result is dropped.
    #[inline]
    pub(crate) fn observe(&self) -> impl Sized {
        struct Observing<'a>(&'a AtomicBool);

        impl Drop for Observing<'_> {
            #[inline]
            fn drop(&mut self) {
                self.0.store(false, Relaxed);
            }
        }

        self.observing.store(true, Relaxed);
        Observing(&self.observing)
    }

    /// As [`observe`](Self::observe), for an observer that borrows the world mutably.
    #[inline]
    pub(crate) fn set_observing(&mut self, is_observing: bool) {
        *self.observing.get_mut() = is_observing;
    }

    #[cfg(feature = "random")]
    #[inline]
    pub(crate) fn is_observing(&self) -> bool {
        self.observing.load(Relaxed)
    }

    /// Whether the state is that of a frame which has not ended.
    pub(crate) fn is_mid_frame(&self) -> bool {
        Arc::strong_count(&self.simulating) > 1
            || self.is_in_schedule()
            || self.is_restored_mid_frame
    }

    #[inline]
    pub(crate) fn has_closures(&mut self) -> bool {
        !self.closures().is_empty()
    }

    pub(crate) fn closure_count(&mut self) -> usize {
        self.closures().len()
    }

    #[inline]
    fn closures(&mut self) -> &mut VecDeque<Closure> {
        self.closures.get_mut().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Rewindable for Activity {
    /// Whether the snapshot was taken inside a frame, so that no save may be made of it.
    type Image = bool;
    type Prepared = ();

    fn capture(&mut self, image: &mut bool, _: &bool, _: &Storage, _: &mut Capture) -> Result<()> {
        *image = self.is_mid_frame();
        Ok(())
    }

    fn restore(&mut self, [target, _]: [&bool; 2], _: Rewind, (): &mut (), _: &mut Storage) {
        self.is_restored_mid_frame = *target;
    }
}

/// Every save is of a whole frame.
impl Saved for Activity {
    #[cfg(feature = "save")]
    type Loaded = ();

    #[cfg(feature = "save")]
    fn install(&mut self, (): (), _: &mut Storage) {
        self.is_restored_mid_frame = false;
    }
}

impl World {
    /// Stages a closure for when the schedule's `run` or `step` is over. The state is whole then, so
    /// this is the place to save it or to commit it to a store.
    ///
    /// Where schedules run inside one another, it waits for the outermost. Outside a frame it runs at
    /// the end of the next frame or [`flush`](Self::flush). Closures run in order, each followed by a
    /// barrier, and the call that runs them returns their first error.
    pub fn at_frame_end<R: CommandOutcome>(
        &mut self,
        closure: impl FnOnce(&mut World) -> R + Send + 'static,
    ) {
        self.activity.closures().push_back(Box::new(move |world| closure(world).into_result()));
    }

    /// Runs the waiting closures, unless something is still under way, and returns their errors.
    /// Those that they stage in turn wait for the next frame, as do the first `skipped`.
    #[cold]
    pub(crate) fn run_frame_end_closures(&mut self, skipped: usize) -> Vec<Error> {
        let mut errors = Vec::new();
        if self.activity.is_held() || self.change_under_way().is_some() {
            return errors;
        }
        let _hold = self.activity.hold(false);
        for _ in skipped..self.activity.closures().len() {
            let Some(closure) = self.activity.closures().remove(skipped) else { break };
            errors.extend(closure(self).err());
            errors.extend(self.apply_commands().err());
        }
        errors
    }

    /// The place in which user code has the world while a change is half made.
    fn change_under_way(&self) -> Option<&'static str> {
        if self.activity.observing.load(Relaxed) {
            Some("an observer")
        } else if self.states.is_changing() {
            Some("a state's callback")
        } else if self.staging.is_applying() {
            Some("a queued closure")
        } else if self.journal.is_parked() && self.is_listening() {
            Some("a transaction whose observers have yet to run")
        } else {
            None
        }
    }

    /// Fails while a change is half made. `action` completes "cannot".
    pub(crate) fn check_between_changes(&self, action: &str) -> Result<()> {
        self.change_under_way().map_or(Ok(()), |place| Err(mid_change(action, place)))
    }

    /// Fails unless a world that is given this state would go on as this one does.
    #[cfg(feature = "save")]
    pub(crate) fn check_between_frames(&self, action: &str) -> Result<()> {
        self.check_between_changes(action)?;
        if self.activity.is_restored_mid_frame {
            Err(mid_change(action, "the frame that a snapshot was taken in"))
        } else if self.activity.is_mid_frame() {
            Err(mid_change(action, "a system"))
        } else if self.may_have_commands() {
            Err(Error::UnappliedCommands)
        } else {
            Ok(())
        }
    }
}

#[cold]
fn mid_change(action: &str, place: &str) -> Error {
    Error::MidChange { problem: format!("cannot {action} inside {place}").into() }
}

impl Commands<'_> {
    /// Stages [`World::at_frame_end`], which is the way to save from a system or an observer.
    pub fn at_frame_end<R: CommandOutcome>(
        &mut self,
        closure: impl FnOnce(&mut World) -> R + Send + 'static,
    ) {
        self.queue(move |world| world.at_frame_end(closure));
    }
}
