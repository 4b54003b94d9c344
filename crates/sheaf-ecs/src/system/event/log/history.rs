//! One log in a snapshot. Its numbers go back with it.

use std::any::Any;
use std::collections::VecDeque;
use std::ops::Range;

use super::progress::{FIRST_NUMBER, Progress};
use super::replays::{DateMark, Sender};
use super::{Absence, Arrival, EventQueue, Jump, Log, ReaderKey, event_in};
use crate::base::memory::{ArrayId, Capture, Element, Page, Values};
use crate::storage::resource::Boxed;
use crate::system::event::EventTime;
use crate::system::saved::Origin;

#[derive(Clone)]
pub(in crate::system) struct LogImage {
    /// The log's items, from `floor` on.
    pub(in crate::system) items: ArrayId,
    floor: u64,
    recent: u64,
    expired: u64,
    /// The log's parts of the [`LogDetails`].
    readers: Range<usize>,
    marks: Range<usize>,
    step_ends: Range<usize>,
}

/// A log that nothing was ever sent to.
impl Default for LogImage {
    fn default() -> Self {
        Self {
            items: ArrayId::default(),
            floor: FIRST_NUMBER,
            recent: FIRST_NUMBER,
            expired: 0,
            readers: 0..0,
            marks: 0..0,
            step_ends: 0..0,
        }
    }
}

/// The lists of all of a snapshot's logs, one after another, so that their memory can be reused.
#[derive(Clone, Default)]
pub(in crate::system) struct LogDetails {
    /// The simulation's readers, each with the number of its next item.
    pub(in crate::system) readers: Vec<(ReaderKey, u64, Absence)>,
    marks: Vec<DateMark>,
    step_ends: Vec<u64>,
}

impl LogDetails {
    pub(in crate::system) fn clear(&mut self) {
        self.readers.clear();
        self.marks.clear();
        self.step_ends.clear();
    }
}

/// What a log can do for snapshots and saves, with its type erased.
pub(in crate::system) trait LogHistory {
    /// Without an `element`, the image has none of the items.
    fn capture(
        &mut self,
        element: Option<&Element>,
        details: &mut LogDetails,
        to: &mut Capture,
    ) -> LogImage;

    /// Gets a log of events ready for a restore or a load, at the moment `now`.
    fn prepare_jump(&mut self, origin: &Origin, now: EventTime, arrival: Arrival);

    /// `items` are clones of the image's. Says whether the simulation's readers are others now.
    fn restore(
        &mut self,
        image: (&LogImage, &LogDetails),
        items: Option<&mut Page>,
        jump: Jump,
        displaced: &mut Values,
    ) -> bool;

    /// Hides from watchers the transient events of the steps that a jump undoes.
    fn undo_steps(&mut self, jump: Jump);

    /// Puts a save's events in the place of the state's.
    #[cfg(feature = "save")]
    fn load(&mut self, origin: Origin, saved: super::SavedLog<Boxed>, displaced: &mut Values);

    /// Follows [`load`](Self::load), once the saved time is known.
    #[cfg(feature = "save")]
    fn finish_load(&mut self, jump: Jump);
}

impl<T: Send + Sync + 'static> LogHistory for Log<T> {
    fn capture(
        &mut self,
        element: Option<&Element>,
        details: &mut LogDetails,
        to: &mut Capture,
    ) -> LogImage {
        let progress = &self.progress;
        let Some(element) = element else {
            return LogImage { floor: self.end(), recent: self.end(), ..LogImage::default() };
        };
        let state = self.items.get().range((progress.floor - progress.first) as usize..);
        let items = to.list(element, state.len(), |push| {
            state.clone().for_each(|item| push(event_in(item, self.loaded.is_some())));
        });
        progress.capture(items, details)
    }

    fn prepare_jump(&mut self, origin: &Origin, now: EventTime, arrival: Arrival) {
        self.mark(now.next(), Sender::Other, arrival);
        self.progress.learn(origin);
    }

    fn restore(
        &mut self,
        (image, details): (&LogImage, &LogDetails),
        new: Option<&mut Page>,
        jump: Jump,
        displaced: &mut Values,
    ) -> bool {
        let is_loaded = self.loaded.is_some();
        // The items before the image's stay, for the watchers that have not read them.
        self.progress.renumber(image.floor.saturating_sub(self.end()));
        let progress = &mut self.progress;
        let items = self.items.get_mut();
        let event = |index: usize| event_in(&items[index], is_loaded);
        let undone = match progress.undo_before(image.floor, jump, &event) {
            true => image.floor,
            false => image.floor.max(progress.first_in_reach_of(jump.from)),
        };
        progress.undo_from(undone, &event);

        let kept = image.floor.saturating_sub(progress.first);
        displace(items.drain(kept as usize..), displaced);
        let boxes = (items as &mut dyn Any).downcast_mut::<VecDeque<Boxed>>();
        match (boxes.filter(|_| is_loaded), new) {
            (Some(boxes), Some(new)) => boxes.extend(new.drain_boxed()),
            (None, Some(new)) => items.extend(new.drain::<T>()),
            (_, None) => {}
        }
        progress.first = image.floor - kept;

        let end = progress.first + items.len() as u64;
        let marks = &details.marks[image.marks.clone()];
        let event = |index: usize| event_in(&items[index], is_loaded);
        progress.redo_from(image.floor, undone.min(end), marks, jump.arrival, &event);
        progress.restore(image, details)
    }

    fn undo_steps(&mut self, jump: Jump) {
        let items = self.items.get();
        let event = |index: usize| event_in(&items[index], self.loaded.is_some());
        self.progress.undo_all(jump, &event);
    }

    #[cfg(feature = "save")]
    fn load(&mut self, origin: Origin, saved: super::SavedLog<Boxed>, displaced: &mut Values) {
        // A type that the program lacks may have another schema in this save.
        self.loaded = self.loaded.take().and(Some(origin));
        self.load_events(saved, displaced);
    }

    #[cfg(feature = "save")]
    fn finish_load(&mut self, jump: Jump) {
        self.show_load(jump);
    }
}

/// Sets items aside, to be dropped once the world is whole.
pub(super) fn displace<T: Send + Sync + 'static>(
    items: impl Iterator<Item = T>,
    displaced: &mut Values,
) {
    if std::mem::needs_drop::<T>() {
        items.for_each(|item| displaced.push(item));
    }
}

impl Progress {
    fn capture(&self, items: ArrayId, details: &mut LogDetails) -> LogImage {
        let readers = self.cursors().filter(|cursor| !cursor.is_watcher());
        let readers = readers.map(|cursor| (cursor.reader.clone(), cursor.next(), cursor.absence));
        let marks = self.marks.range(self.marks.partition_point(|mark| mark.end <= self.floor)..);
        LogImage {
            items,
            floor: self.floor,
            recent: self.recent,
            expired: self.lifetime.expired,
            readers: append(&mut details.readers, readers),
            marks: append(&mut details.marks, marks.copied()),
            step_ends: append(&mut details.step_ends, self.lifetime.ends.iter().copied()),
        }
    }

    /// Says whether the simulation's readers are others now.
    fn restore(&mut self, image: &LogImage, details: &LogDetails) -> bool {
        self.floor = image.floor;
        self.backlog = self.backlog.clamp(self.first, image.floor);
        self.recent = image.recent;
        self.lifetime.expired = image.expired;
        self.lifetime.ends.clear();
        self.lifetime.ends.extend(&details.step_ends[image.step_ends.clone()]);

        let readers = &details.readers[image.readers.clone()];
        let mut has_changed = self.retain(&mut |cursor| {
            cursor.is_watcher() || readers.iter().any(|(reader, ..)| *reader == cursor.reader)
        });
        for (reader, next, absence) in readers {
            let own = self.cursors_mut().find(|cursor| cursor.reader == *reader);
            if let Some(cursor) = own {
                *cursor.next.get_mut() = *next;
                cursor.absence = *absence;
            } else {
                self.add(reader.clone(), *next).1.absence = *absence;
                has_changed = true;
            }
        }
        has_changed
    }
}

fn append<T>(list: &mut Vec<T>, items: impl Iterator<Item = T>) -> Range<usize> {
    let start = list.len();
    list.extend(items);
    start..list.len()
}
