//! Running ahead of the server with the game's own systems, and going back when it has spoken.
//!
//! Each predicted step ends with a snapshot. When a tick arrives, the client restores its own
//! snapshot of that tick, corrects what is replicated, and replays. So locals, events and all else
//! that the server never sends go on from where the client had them.

use std::collections::VecDeque;

use sheaf_ecs::prelude::*;

use super::link::Link;
use super::{apply, states};
use crate::Result;
use crate::protocol::Catalogue;
use crate::protocol::values::Clock;
use crate::wire::MAX_LEAD;

type Edit = Box<dyn Fn(&mut World) -> sheaf_ecs::Result<()> + Send>;

#[derive(Default)]
pub(super) struct Timeline {
    /// The state after each tick, from the newest that has arrived to the present.
    snapshots: VecDeque<(u64, Snapshot)>,
    /// The newest tick whose step has been taken, so that taking it again is a replay.
    stepped: u64,
    /// The server's clock at the first of `snapshots`.
    clock: Option<Clock>,
    /// The game's own changes, each with the tick that it comes before. A new one has none yet.
    edits: Vec<(Option<u64>, Edit)>,
    /// The checksum of the world as the last frame left it.
    shown: Option<u64>,
    pub(super) corrections: u64,
}

impl Timeline {
    pub(super) fn edit(&mut self, edit: Edit) {
        self.edits.push((None, edit));
    }

    pub(super) fn has_begun(&self) -> bool {
        !self.snapshots.is_empty()
    }

    /// Forgets the ticks of a connection that has ended. The world keeps the edits that it has had.
    pub(super) fn forget_ticks(&mut self) {
        self.snapshots.clear();
        self.stepped = 0;
        self.clock = None;
        self.shown = None;
        self.edits.retain(|(tick, _)| tick.is_none());
    }

    /// Whether the game has left the state alone since the last frame. That cannot be told of a
    /// world which has no checksum.
    pub(super) fn is_untouched(&self, world: &World) -> bool {
        self.shown.is_none_or(|shown| world.checksum().is_ok_and(|now| now == shown))
    }

    pub(super) fn note_shown(&mut self, world: &World) {
        self.shown = self.snapshots.back().and_then(|_| world.checksum().ok());
    }

    /// Stops predicting.
    pub(super) fn abandon(&mut self, world: &mut World) -> Result {
        self.forget_ticks();
        Ok(self.edits.drain(..).try_for_each(|(_, edit)| edit(world))?)
    }

    /// Brings the world to the link's present tick.
    pub(super) fn advance(
        &mut self,
        world: &mut World,
        schedule: &mut Schedule,
        link: &mut Link,
        catalogue: &Catalogue,
    ) -> Result {
        let mut outcome = link.collect_messages(world, catalogue);
        if link.mirror.has_news || !self.has_begun() {
            self.correct(world, link, catalogue)?;
            // Observers and states' callbacks may have sent some, which a replay would drop.
            outcome = outcome.and(link.collect_messages(world, catalogue));
        } else if let Some((_, present)) = self.snapshots.back() {
            // This takes back the interpolated values.
            world.restore(present)?;
        }
        let reached = self.snapshots.back().map_or(link.present, |(tick, _)| *tick);
        for tick in reached + 1..=link.present {
            outcome = outcome.and(self.step(tick, world, schedule, link, catalogue));
            self.snapshots.push_back((tick, world.snapshot()?));
        }
        outcome
    }

    fn correct(&mut self, world: &mut World, link: &mut Link, catalogue: &Catalogue) -> Result {
        let tick = link.mirror.tick;
        let clock = link.server_clock(catalogue);
        let has_gone_back = clock.zip(self.clock).is_some_and(|(new, old)| new.is_behind(old));
        self.clock = clock;
        if has_gone_back {
            // The predicted steps will never be confirmed, and their events would hold up all later ones.
            self.snapshots.truncate(1);
            self.edits.iter_mut().for_each(|(before, _)| *before = before.filter(|at| *at > tick));
        }
        let earlier = self.snapshots.iter().rfind(|(other, _)| *other <= tick);
        if let Some((_, snapshot)) = earlier {
            world.restore(snapshot)?;
        }
        let has_predicted = earlier.is_some_and(|(other, _)| *other == tick);
        if has_gone_back {
            world.forget_undone_events();
        }
        if let Some(clock) = clock {
            clock.write(world, tick)?;
        }
        let was_wrong = apply::correct(world, &mut link.mirror, catalogue)?;
        self.corrections += u64::from(was_wrong && has_predicted);
        catalogue.record_past(world, tick, MAX_LEAD)?;
        world.confirm_steps(world.time().steps());
        self.edits.retain(|(before, _)| before.is_none_or(|before| before > tick));
        let snapshot = world.snapshot()?;
        self.snapshots.clear();
        self.snapshots.push_back((tick, snapshot));
        Ok(())
    }

    fn step(
        &mut self,
        tick: u64,
        world: &mut World,
        schedule: &mut Schedule,
        link: &mut Link,
        catalogue: &Catalogue,
    ) -> Result {
        let is_replay = tick <= self.stepped;
        self.stepped = self.stepped.max(tick);
        let entries = states::count_entries(world, catalogue);
        let mut outcome = Ok(());
        for (before, edit) in &mut self.edits {
            if !is_replay {
                before.get_or_insert(tick);
            }
            if *before == Some(tick) {
                outcome = outcome.and(edit(world));
            }
        }
        if let (Some(input), Some(said), Some(id)) = (&catalogue.input, link.said(tick), link.id) {
            for (entity, _) in
                input.access.possessed(world).iter().filter(|(_, owner)| *owner == id)
            {
                input.component.overwrite(world, *entity, &said.input)?;
            }
            catalogue.set_moments(world, &[(id, said.moment(tick))]);
        }
        outcome = outcome.and(schedule.step(world));
        states::note_predicted(world, catalogue, &entries);
        apply::sort_out_spawns(world, link.id);
        catalogue.round(world)?;
        if is_replay {
            catalogue.messages.iter().for_each(|message| drop(message.access.take(world)));
        } else {
            link.collect_messages(world, catalogue)?;
        }
        Ok(outcome?)
    }
}
