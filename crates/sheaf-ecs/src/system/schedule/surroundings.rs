//! What a schedule sets in a world while it runs, and puts back afterwards.

use crate::system::Time;
use crate::system::event::{Clock, EventTime};
use crate::system::time::Shown;
use crate::world::World;
use crate::world::random::Occasion;

/// The world as a schedule found it. A system may be running it in the midst of another schedule.
pub(super) struct Surroundings {
    time: Option<Shown>,
    was_shown: bool,
    were_transients_hidden: bool,
    was_stepping: bool,
    occasion: Occasion,
    /// What a presentation has to leave as it is.
    waiting: Option<Waiting>,
}

struct Waiting {
    has_set_commands_aside: bool,
    had_time: bool,
    /// How many closures were waiting for the end of a frame, and at which moment.
    closures: usize,
    moment: EventTime,
}

impl Surroundings {
    #[inline(always)]
    pub(super) fn enter(world: &mut World, is_presentation: bool) -> Self {
        let had_time = !is_presentation || world.has_resource::<Time>();
        let time = world.time_mut();
        let moment = EventTime::of(time);
        let clock = Clock::of(time);
        let time = time.show(None);
        let was_shown =
            std::mem::replace(&mut world.guard().revisions_mut().shown, is_presentation);
        let were_transients_hidden = world.storage().visibility.hide_transients(!is_presentation);
        let logs = &mut world.guard().systems_mut().logs;
        logs.date_outside_events(clock);
        let was_stepping = std::mem::take(&mut logs.is_stepping);
        // What was staged for the simulation must take effect at the same point, drawn or not.
        let waiting = if is_presentation {
            let has_set_commands_aside = world.set_commands_aside();
            let closures = world.guard().activity_mut().closure_count();
            Some(Waiting { has_set_commands_aside, had_time, closures, moment })
        } else {
            world.bring_commands_back();
            None
        };
        let occasion = std::mem::take(world.occasion_mut());
        Self { time, was_shown, were_transients_hidden, was_stepping, occasion, waiting }
    }

    /// Returns how many of the closures for the end of the frame are not this schedule's to run.
    #[inline(always)]
    pub(super) fn leave(self, world: &mut World) -> usize {
        world.time_mut().show(self.time);
        world.guard().revisions_mut().shown = self.was_shown;
        world.storage().visibility.hide_transients(self.were_transients_hidden);
        world.guard().systems_mut().logs.is_stepping = self.was_stepping;
        *world.occasion_mut() = self.occasion;
        let Some(waiting) = self.waiting else { return 0 };
        if waiting.has_set_commands_aside {
            world.bring_commands_back();
        }
        if !waiting.had_time {
            world.remove_unused_time();
        }
        // If one of its systems has run the simulation, that frame's closures are due.
        if EventTime::of(world.time()) == waiting.moment { waiting.closures } else { 0 }
    }
}
