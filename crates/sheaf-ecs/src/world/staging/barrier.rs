//! The barrier: applying queues, wave after wave, until none has commands left.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use super::apply::Applier;
use super::commands::QueueCell;
use super::postponed::Postponed;
use super::queue::Queue;
use super::{CommandKind, Report};
use crate::base::error::{Error, Result};
use crate::base::serial::next_serial;
use crate::world::World;
use crate::world::observer::Callee;

/// How many times commands may lead to further commands.
const MAX_WAVES: u32 = 64;

/// How many commands a wave may hold, besides its allowance for the size of the work.
const DEFAULT_WAVE_LIMIT: usize = 1 << 22;

/// That allowance, for each entity and each staged command there is once the first wave is applied.
const COMMANDS_PER_ITEM: usize = 8;

/// A world's queues, and what its barriers keep between calls.
#[derive(Default)]
pub(crate) struct Staging {
    pub(super) commands: QueueCell,
    /// The observers' commands. An immediate call applies these and leaves the others staged.
    pub(super) reactions: QueueCell,
    /// The commands of the observers of transient things. They join the reactions once nothing else
    /// waits, as they would otherwise come between edits that merge in a world without them.
    pub(super) presented: QueueCell,
    /// The reactions that wait for a transaction to end, innermost last. Their ids are reserved
    /// only for as long as the world keeps that identity.
    set_aside: Vec<(Identity, [Queue; 2])>,
    /// What waits for the simulation's next barrier while a presentation schedule runs.
    pub(super) postponed: Option<Box<Postponed>>,
    pub(super) seating: super::seating::Seating,
    /// Memory for parallel loops.
    pub(super) piece_queues: Mutex<Vec<Mutex<Queue>>>,
    /// Memory for applying a wave.
    applier: Option<Box<Applier>>,
    pub(super) report: Report,
    /// From a call that could not return it.
    pub(super) deferred: Option<Error>,
    /// 0 unless commands are being applied. A barrier shares it, to take its own waves off again
    /// even if a closure has moved the world away.
    waves: Arc<AtomicU32>,
    /// What the user has set in the place of [`DEFAULT_WAVE_LIMIT`].
    wave_limit: Option<usize>,
    /// The most commands that may wait for the next wave. Set from a barrier's second wave on.
    most_waiting: Option<usize>,
    /// The observers that ran in the last waves before the limit.
    looping: Vec<Callee>,
    pub(super) identity: Identity,
    /// Whether someone who has the world may also hold the queue of `commands`.
    pub(super) lent_beside_world: bool,
}

/// Tells a world's reserved ids from those of any world that user code may put in its place.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Identity(u64);

impl Default for Identity {
    fn default() -> Self {
        Self(next_serial())
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Source {
    Commands,
    Reactions,
}

impl Staging {
    #[inline(always)]
    fn queue(&mut self, source: Source) -> &mut Queue {
        match source {
            Source::Commands => self.commands.get_mut(),
            Source::Reactions => self.reactions.get_mut(),
        }
    }

    #[inline(always)]
    fn reaction_queues(&mut self) -> [&mut Queue; 2] {
        [self.reactions.get_mut(), self.presented.get_mut()]
    }

    #[inline(always)]
    fn has_reactions(&mut self) -> bool {
        !(self.reactions.get_mut().is_empty() && self.presented.get_mut().is_empty())
    }

    /// Swaps the staged commands with those of the observers that present, or of the others.
    pub(in crate::world) fn swap_with_reactions(&mut self, presents: bool) {
        let other = if presents { &mut self.presented } else { &mut self.reactions };
        std::mem::swap(&mut self.commands, other);
    }

    /// Puts the presented commands at the end of the reactions.
    fn admit_presented(&mut self) {
        self.reactions.get_mut().append(self.presented.get_mut());
    }

    #[inline]
    fn wave(&self) -> u32 {
        self.waves.load(Relaxed)
    }

    /// Whether no barrier is running and no reaction is waiting.
    #[inline]
    pub(crate) fn is_idle(&mut self) -> bool {
        self.wave() == 0 && !self.has_reactions()
    }

    /// Whether commands wait for a barrier.
    #[inline(always)]
    pub(crate) fn has_commands(&mut self) -> bool {
        !self.commands.get_mut().is_empty() || self.has_reactions()
    }

    /// How many commands the next report lists so far.
    #[inline]
    pub(crate) fn skipped(&self) -> usize {
        self.report.skipped().len()
    }

    pub(crate) fn is_applying(&self) -> bool {
        self.wave() > 0
    }

    /// Keeps the waiting reactions apart from those of a transaction that begins.
    #[cold]
    pub(crate) fn set_reactions_aside(&mut self) {
        let waiting = self.reaction_queues().map(std::mem::take);
        self.set_aside.push((self.identity, waiting));
    }

    /// Undoes the latest [`set_reactions_aside`](Self::set_reactions_aside).
    #[cold]
    pub(crate) fn bring_reactions_back(&mut self) {
        if let Some((identity, waiting)) = self.set_aside.pop()
            && identity == self.identity
        {
            for (mut earlier, queue) in waiting.into_iter().zip(self.reaction_queues()) {
                earlier.append(queue);
                *queue = earlier;
            }
        }
    }

    #[inline]
    fn waiting(&mut self) -> usize {
        self.commands.get_mut().len()
            + self.reactions.get_mut().len()
            + self.presented.get_mut().len()
    }

    /// Whether the next wave is over its limit.
    #[inline]
    pub(super) fn is_overrun(&mut self) -> bool {
        self.most_waiting.is_some_and(|most| self.waiting() > most)
    }

    /// Whether observers are so close to a limit that they should be named in its error.
    pub(crate) fn suspects_loop(&mut self) -> bool {
        self.wave() > MAX_WAVES / 2
            || self.most_waiting.is_some_and(|most| self.waiting() > most / 2)
    }

    pub(crate) fn suspect(&mut self, observer: Callee) {
        if !self.looping.contains(&observer) {
            self.looping.push(observer);
        }
    }

    /// What the user has set as the limit of a wave.
    #[inline]
    pub(crate) fn wave_limit(&self) -> Option<usize> {
        self.wave_limit
    }

    /// Takes all but the settings away, and leaves a new identity.
    #[cfg(feature = "save")]
    pub(in crate::world) fn take(&mut self) -> Self {
        std::mem::replace(self, Self { wave_limit: self.wave_limit, ..Self::default() })
    }

    /// Gives back the memory of the queues, if nothing is staged.
    pub(crate) fn shrink_to_fit(&mut self) {
        for source in [Source::Commands, Source::Reactions] {
            if self.queue(source).is_empty() {
                *self.queue(source) = Queue::default();
            }
        }
        self.piece_queues = Mutex::default();
        self.seating.queues = Vec::new();
        self.applier = None;
    }
}

impl World {
    /// The barrier: applies the staged commands in order, then any that those gave rise to.
    ///
    /// `Ok` lists the commands that were skipped. It is an error if observers or queued closures
    /// still stage commands after 64 waves or [too many in one](Self::set_wave_limit), here or in an
    /// earlier call; those commands are dropped.
    /// It is also one if a callback of a staged change of state fails.
    /// If user code panics, the commands after the one being applied stay staged.
    ///
    /// Outside a frame it ends with the closures of [`at_frame_end`](Self::at_frame_end).
    #[inline]
    pub fn flush(&mut self) -> Result<Report> {
        if self.pass_idle_barrier() { Ok(Report::default()) } else { self.pass_barrier() }
    }

    /// Does all of a barrier's work if there is nothing to apply or report, and says whether it did.
    #[inline(always)]
    pub(crate) fn pass_idle_barrier(&mut self) -> bool {
        self.guard();
        let staging = &mut self.staging;
        staging.lent_beside_world = false;
        !staging.has_commands()
            && staging.deferred.is_none()
            && staging.report.is_empty()
            && staging.report.unlisted() == 0
            && !self.activity.has_closures()
    }

    pub(crate) fn pass_barrier(&mut self) -> Result<Report> {
        self.apply_commands()?;
        if self.staging.wave() > 0 {
            // A closure called this; the barrier that is running it does the reporting.
            return Ok(Report::default());
        }
        if self.activity.has_closures() {
            let mut errors = self.run_frame_end_closures(0).into_iter();
            if let Some(first) = errors.next() {
                errors.for_each(|error| self.staging.report.push(CommandKind::Other, error));
                return Err(first);
            }
        }
        Ok(std::mem::take(&mut self.staging.report))
    }

    /// Sets how many commands a barrier's third or later wave may hold, so that observers or closures
    /// which multiply their own work fail before memory runs out. The default is 4,194,304.
    ///
    /// A wave may hold 8 more for each entity, and for each staged command, that there is once the
    /// first wave is applied.
    pub fn set_wave_limit(&mut self, commands: usize) {
        self.staging.wave_limit = Some(commands);
    }

    /// Applies the staged commands, and leaves the report for the next [`flush`](Self::flush).
    #[inline]
    pub(super) fn apply_commands(&mut self) -> Result<()> {
        self.guard();
        self.staging.lent_beside_world = false;
        if self.staging.has_commands() {
            self.drain(&[Source::Reactions, Source::Commands]);
        }
        let is_outermost = self.staging.wave() == 0;
        self.staging.deferred.take_if(|_| is_outermost).map_or(Ok(()), Err)
    }

    /// Applies the observers' commands, unless a barrier is running and will.
    #[inline(always)]
    pub(in crate::world) fn apply_reactions(&mut self) {
        if self.staging.has_reactions() {
            self.drain_reactions();
        }
    }

    /// Lets `observe` call observers, and applies their commands, also inside a barrier. Fails if one
    /// of them does, or if the commands never end.
    pub(in crate::world) fn react_or_fail(
        &mut self,
        observe: impl FnOnce(&mut Self),
    ) -> Result<()> {
        let earlier = self.staging.deferred.take();
        observe(self);
        match self.staging.wave() {
            0 => self.apply_reactions(),
            _ => self.drain(&[Source::Reactions]),
        }
        std::mem::replace(&mut self.staging.deferred, earlier).map_or(Ok(()), Err)
    }

    /// Leaves what a barrier has just reported for the next one to report.
    pub(crate) fn keep_report(&mut self, report: Report) {
        // A report is empty unless its barrier took the world's own.
        if !report.skipped().is_empty() {
            self.staging.report = report;
        }
    }

    /// Has the barrier fail with `error`, unless it has an earlier one.
    pub(crate) fn fail_barrier(&mut self, error: Error) {
        self.staging.deferred.get_or_insert(error);
    }

    /// Takes the observers' commands away, to be dropped, and uses up their ids. The report keeps
    /// its `skipped` first entries.
    pub(crate) fn abandon_reactions(&mut self, skipped: usize) -> impl Sized + use<> {
        self.staging.report.truncate(skipped);
        self.abandon(Source::Reactions)
    }

    fn abandon(&mut self, source: Source) -> Queue {
        self.staging.admit_presented();
        let mut queue = std::mem::take(self.staging.queue(source));
        let mut world = self.guard_in_transaction();
        queue.each_id(|id, _| id.take().into_iter().for_each(|id| world.release(id)));
        queue
    }

    #[cold]
    fn drain_reactions(&mut self) {
        if self.staging.wave() == 0 {
            self.hiding_transients(true, |world| world.drain(&[Source::Reactions]));
            self.staging.report.limit(Report::BACKLOG);
        }
    }

    fn drain(&mut self, sources: &[Source]) {
        let mut barrier = Barrier::new(self);
        while barrier.world.staging.identity == barrier.identity {
            let staging = &mut barrier.world.staging;
            if sources.iter().all(|source| staging.queue(*source).is_empty()) {
                if !staging.has_reactions() {
                    break;
                }
                staging.admit_presented();
            }
            barrier.own_waves += 1;
            let wave = barrier.waves.fetch_add(1, Relaxed);
            if wave >= MAX_WAVES || staging.is_overrun() {
                barrier.world.give_up(sources);
                break;
            }
            if wave > 0 && staging.most_waiting.is_none() {
                let items = barrier.world.storage.entities.simulated.len() + staging.waiting();
                let limit = staging.wave_limit.unwrap_or(DEFAULT_WAVE_LIMIT);
                staging.most_waiting =
                    Some(limit.saturating_add(items.saturating_mul(COMMANDS_PER_ITEM)));
            }
            if !barrier.apply_wave(sources) {
                break;
            }
        }
    }

    #[cold]
    fn give_up(&mut self, sources: &[Source]) {
        let looping = std::mem::take(&mut self.staging.looping).into_iter();
        let observers = looping.filter_map(|callee| self.describe_callee(callee)).collect();
        let error = match self.staging.most_waiting.filter(|_| self.staging.is_overrun()) {
            Some(limit) => Error::TooManyCommands { limit, observers },
            None => Error::EndlessCommands { observers },
        };
        self.fail_barrier(error);
        sources.iter().for_each(|source| drop(self.abandon(*source)));
    }
}

/// Puts everything back, also when user code panics.
struct Barrier<'w> {
    world: &'w mut World,
    identity: Identity,
    waves: Arc<AtomicU32>,
    own_waves: u32,
    applier: Option<Box<Applier>>,
    /// Where the applier's batch came from, while it has one.
    source: Option<Source>,
}

impl<'w> Barrier<'w> {
    fn new(world: &'w mut World) -> Self {
        let identity = world.staging.identity;
        let waves = world.staging.waves.clone();
        let applier = world.staging.applier.take();
        Self { world, identity, waves, own_waves: 0, applier, source: None }
    }

    /// Returns false if the rest of the commands must wait for a commit to end.
    fn apply_wave(&mut self, sources: &[Source]) -> bool {
        let [first, Source::Commands] = sources else {
            return sources.iter().all(|source| self.apply(*source));
        };
        let birthplace = self.world.states.birthplace();
        let behind = self.world.staging.commands.get_mut().commands().len();
        if !self.apply(*first) {
            return false;
        }
        // These commands come after a change of state that an observer staged.
        let now = self.world.states.birthplace();
        if now != birthplace && self.world.staging.identity == self.identity {
            self.world.staging.commands.get_mut().set_birthplace(0..behind, now);
        }
        self.world.staging.is_overrun() || self.apply(Source::Commands)
    }

    fn apply(&mut self, source: Source) -> bool {
        if self.world.staging.identity != self.identity
            || self.world.staging.queue(source).is_empty()
        {
            return true;
        }
        let applier = self.applier.get_or_insert_default();
        std::mem::swap(&mut applier.batch, self.world.staging.queue(source));
        self.source = Some(source);
        let finished = applier.apply(self.world.guard());
        self.return_batch();
        finished
    }

    /// What is left of the batch goes before anything staged since. The queue gets its own memory
    /// back either way, so that it is warm from the second frame on.
    fn return_batch(&mut self) {
        let (Some(source), Some(applier)) = (self.source.take(), &mut self.applier) else { return };
        if self.world.staging.identity == self.identity {
            let queue = self.world.staging.queue(source);
            applier.batch.append(queue);
            std::mem::swap(&mut applier.batch, queue);
        }
    }
}

impl Drop for Barrier<'_> {
    fn drop(&mut self) {
        let is_outermost = self.waves.fetch_sub(self.own_waves, Relaxed) == self.own_waves;
        if let Some(applier) = self.applier.as_mut().filter(|_| self.source.is_some()) {
            applier.release_lost_ids(self.world.guard_in_transaction());
        }
        self.return_batch();
        let staging = &mut self.world.staging;
        if staging.identity == self.identity {
            staging.applier = self.applier.take();
            if is_outermost {
                staging.looping.clear();
                staging.most_waiting = None;
            }
        }
    }
}
