//! Putting a save's items in a log. They follow its own, which watchers may not have read yet.

use std::any::Any;
use std::collections::VecDeque;
use std::sync::Arc;

use super::history::displace;
use super::progress::{FIRST_NUMBER, Progress};
use super::{Absence, DateMark, EventQueue, Jump, Log, ReaderKey, Retention, Sender, event_in};
use crate::base::entity::Entity;
use crate::base::memory::Values;
use crate::storage::resource::Boxed;
use crate::system::memory::SystemName;

/// A log as a save has it.
pub(crate) struct SavedLog<T> {
    pub(crate) items: Vec<T>,
    pub(crate) positions: SavedPositions,
}

/// See [`LogPositions`](crate::system::section::LogPositions). None is past the number of items.
#[derive(Default)]
pub(crate) struct SavedPositions {
    pub(crate) earlier: usize,
    /// Distinct, with cursors from `-MAX_MISSED` on.
    pub(crate) readers: Vec<(Arc<str>, usize, i64)>,
    /// That of each reader, or none.
    pub(crate) absences: Vec<Absence>,
    pub(crate) expired: usize,
    /// Where each step's items end. The positions ascend, and none is before `expired`.
    pub(crate) step_ends: Vec<usize>,
}

/// The most items that a reader in a save may have missed.
pub(crate) const MAX_MISSED: i64 = FIRST_NUMBER as i64;

impl From<SavedLog<Entity>> for Log<Entity> {
    fn from(saved: SavedLog<Entity>) -> Self {
        let mut log = Self::default();
        log.items.get_mut().extend(saved.items);
        log.progress.load(FIRST_NUMBER, saved.positions);
        log
    }
}

impl<T: Send + Sync + 'static> Log<T> {
    /// The saved events are of this log's type.
    pub(super) fn load_events(&mut self, saved: SavedLog<Boxed>, displaced: &mut Values) {
        let start = self.end();
        let recent = self.progress.recent.min(start);
        self.progress.load(start, saved.positions);
        // The save may bring back what was sent since the last frame, and a watcher may have read it.
        if self.progress.watchers_mut().next().is_some() {
            self.progress.backlog = recent;
        }
        let items = self.items.get_mut();
        let count = self.progress.release(Retention { limit: usize::MAX, rollback_from: None });
        self.progress.backlog = start;
        displace(items.drain(..count), displaced);
        let boxes = (items as &mut dyn Any).downcast_mut::<VecDeque<Boxed>>();
        match boxes.filter(|_| self.loaded.is_some()) {
            Some(boxes) => boxes.extend(saved.items),
            None => items.extend(saved.items.into_iter().map(|event| {
                *event.downcast::<T>().expect("the events are of their origin's type")
            })),
        }
    }

    /// Hides from watchers the events that the load has undone, and the saved ones that are past.
    pub(super) fn show_load(&mut self, jump: Jump) {
        let end = self.end();
        let items = self.items.get();
        let event = |index: usize| event_in(&items[index], self.loaded.is_some());
        let progress = &mut self.progress;
        progress.undo_all(jump, &event);
        if jump.from != jump.to {
            progress.forget_undone();
        }
        progress.hide(progress.floor..progress.recent);
        let mark = |end, moment, sender| DateMark { end, moment, sender, arrival: jump.arrival };
        if progress.recent > progress.marked {
            progress.push_mark(mark(progress.recent, jump.to, Sender::Past));
        }
        // What was sent between the last frame and the save is new, unless a watcher has read it in
        // this very step.
        if end > progress.marked {
            progress.mark(mark(end, jump.to.next(), Sender::Other), &event);
        }
        progress.forget_undone();
    }
}

impl Progress {
    /// Has the state begin at the number `start`, where the saved items are to follow.
    fn load(&mut self, start: u64, saved: SavedPositions) {
        self.floor = start;
        self.backlog = start;
        self.recent = start + saved.earlier as u64;
        self.lifetime.load(start, saved.expired, &saved.step_ends);
        self.retain(&mut |cursor| cursor.is_watcher());
        let mut absences = saved.absences.into_iter();
        self.slots.extend(saved.readers.into_iter().map(|(name, ordinal, next)| {
            let reader = ReaderKey { system: SystemName { name, is_state: true }, ordinal };
            let mut cursor = super::ReadPosition::new(reader, start.saturating_add_signed(next));
            cursor.absence = absences.next().unwrap_or_default();
            Some(cursor)
        }));
        // Every system is prepared anew after a load, so the cursors can close ranks.
        self.slots.retain(Option::is_some);
    }
}
