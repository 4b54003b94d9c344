//! A queue whose items are numbered, with a cursor for each reader.

mod cursor;
mod history;
mod lifetime;
#[cfg(feature = "save")]
mod loading;
mod progress;
mod replays;
mod saved;
mod unread;

use std::any::{Any, TypeId};
use std::collections::VecDeque;

pub(crate) use cursor::Absence;
pub(super) use cursor::{ReadPosition, ReaderKey};
pub(super) use history::{LogDetails, LogHistory, LogImage};
#[cfg(feature = "save")]
pub(crate) use loading::{MAX_MISSED, SavedLog, SavedPositions};
pub(super) use progress::{Progress, Retention};
use replays::DateMark;
pub(super) use replays::Sender;
pub(super) use unread::Unread;

use super::jump::{Arrival, Jump};
use super::moment::EventTime;
use super::options::EventOptions;
use crate::base::memory::{LendingCell, Values};
use crate::storage::resource::Boxed;
use crate::system::abilities::Describe;
use crate::system::saved::Origin;

/// Items are numbered in the order sent.
pub(in crate::system) struct Log<T> {
    pub(in crate::system) items: LendingCell<VecDeque<T>>,
    pub(super) progress: Progress,
    /// The type of the events, if they came from a save or another world. They are boxed until code
    /// that knows the type takes them over.
    pub(super) loaded: Option<Origin>,
}

impl<T> Default for Log<T> {
    fn default() -> Self {
        Self { items: LendingCell::default(), progress: Progress::default(), loaded: None }
    }
}

impl<T> Log<T> {
    /// An empty log of the events of type `subject`.
    pub(super) fn of_events(subject: TypeId) -> Self {
        let lifetime = EventOptions::of(subject).and_then(|options| options.lifetime);
        Self { progress: Progress::with_lifetime(lifetime), ..Self::default() }
    }

    /// An empty log of the removals of a component.
    pub(super) fn of_removals() -> Self {
        Self {
            progress: Progress { can_be_undone: false, ..Progress::default() },
            ..Self::default()
        }
    }

    #[inline]
    pub(super) fn push(&mut self, item: T) {
        self.items.get_mut().push_back(item);
    }

    /// The number of the next item.
    #[inline]
    fn next_number(&self) -> u64 {
        self.progress.first + self.items.get().len() as u64
    }
}

impl Log<Boxed> {
    /// An empty log for boxes of events of that type.
    pub(super) fn holding(origin: Origin) -> Self {
        let log = match &origin {
            Origin::Rust(kind) => Self::of_events(kind.subject()),
            Origin::Kept(..) => Self::default(),
        };
        Self { loaded: Some(origin), ..log }
    }

    /// Takes the log out, if its items are boxes of `E`.
    pub(super) fn unbox<E: 'static>(&mut self) -> Option<Log<E>> {
        self.loaded.as_ref().filter(|origin| origin.is::<E>())?;
        let Self { mut items, progress, .. } = std::mem::take(self);
        let unbox = |item: Boxed| *item.downcast().expect("the events are of their origin's type");
        let items = LendingCell::new(items.get_mut().drain(..).map(unbox).collect());
        Some(Log { items, progress, loaded: None })
    }
}

/// The event that an item stands for.
#[inline]
fn event_in<T: 'static>(item: &T, is_loaded: bool) -> &dyn Any {
    let boxed = (item as &dyn Any).downcast_ref::<Boxed>().filter(|_| is_loaded);
    boxed.map_or(item, |boxed| &**boxed)
}

/// A [`Log`] with its type erased.
pub(in crate::system) trait EventQueue: Describe + LogHistory {
    /// Whether its events are of that type.
    fn holds(&self, origin: &Origin) -> bool;
    /// The number of the next item.
    fn end(&self) -> u64;
    fn progress(&self) -> &Progress;
    fn progress_mut(&mut self) -> &mut Progress;
    /// Notes that the items since the last call were sent at `moment`.
    fn mark(&mut self, moment: EventTime, sender: Sender, arrival: Arrival);
    /// As [`mark`](Self::mark), at the end of a step that makes the items older.
    fn end_step(&mut self, moment: EventTime, sender: Sender, arrival: Arrival);
    /// Lets go of what has been read, has expired or is over the limit. Says whether a reader needs
    /// [attention](ReadPosition::needs_attention).
    fn end_frame(&mut self, retention: Retention) -> bool;
    /// As [`end_frame`](Self::end_frame), for a world in which no frame may ever end.
    fn bound(&mut self, retention: Retention) -> bool;
    /// As [`end_frame`](Self::end_frame), for what is outside the state.
    fn tidy(&mut self, retention: Retention) -> bool;
    /// Whether a reader needs attention.
    fn has_stragglers(&self) -> bool;
    /// The events from the number `start` on.
    fn events(&self, start: u64) -> Vec<&dyn Any>;
    /// Moves the latest item to `displaced`.
    fn retract(&mut self, displaced: &mut Values);
}

impl<T: Send + Sync + 'static> EventQueue for Log<T> {
    fn holds(&self, origin: &Origin) -> bool {
        self.loaded.as_ref().map_or_else(|| origin.is::<T>(), |own| own.is_same(origin))
    }

    fn end(&self) -> u64 {
        self.next_number()
    }

    fn progress(&self) -> &Progress {
        &self.progress
    }

    fn progress_mut(&mut self) -> &mut Progress {
        &mut self.progress
    }

    #[inline]
    fn mark(&mut self, moment: EventTime, sender: Sender, arrival: Arrival) {
        let end = self.next_number();
        if end > self.progress.marked {
            let items = self.items.get();
            let event = |index: usize| event_in(&items[index], self.loaded.is_some());
            self.progress.mark(DateMark { end, moment, sender, arrival }, &event);
        }
    }

    fn end_step(&mut self, moment: EventTime, sender: Sender, arrival: Arrival) {
        self.mark(moment, sender, arrival);
        let end = self.next_number();
        self.progress.lifetime.end_step(end);
    }

    fn end_frame(&mut self, retention: Retention) -> bool {
        let end = self.next_number();
        self.progress.end_frame(end, retention.limit);
        self.tidy(retention)
    }

    fn bound(&mut self, retention: Retention) -> bool {
        let end = self.next_number();
        self.progress.bound(end, retention.limit);
        self.tidy(retention)
    }

    #[inline]
    fn tidy(&mut self, retention: Retention) -> bool {
        // The numbers are right before any `Drop` can panic.
        let count = self.progress.release(retention);
        if count > 0 {
            self.items.get_mut().drain(..count);
        }
        self.has_stragglers()
    }

    #[inline]
    fn has_stragglers(&self) -> bool {
        self.progress.has_stragglers(self.next_number())
    }

    fn events(&self, start: u64) -> Vec<&dyn Any> {
        self.events_from(start).collect()
    }

    fn retract(&mut self, displaced: &mut Values) {
        if self.next_number() > self.progress.floor {
            displaced.push(self.items.get_mut().pop_back());
        }
    }
}
