//! Keeping a watcher from reading again what a replay sends again.
//!
//! A restore notes the undone events that each watcher had read. An event that is sent afterwards,
//! at the same moment and with the same fingerprint, is an *echo*, which the watcher passes over.

use std::any::Any;
use std::ops::Range;

use super::progress::Progress;
use crate::system::event::moment::EventTime;
use crate::system::event::options::Fingerprinter;
use crate::system::saved::Origin;

/// Lends the event at an index of the log's queue.
pub(super) type Events<'a> = &'a dyn Fn(usize) -> &'a dyn Any;

/// Who sent some events.
#[derive(Clone, Copy, PartialEq)]
pub(in crate::system) enum Sender {
    /// The systems of a step, which a replay runs again.
    Step,
    /// Anyone else.
    Other,
    /// Nobody, as it has turned out. The items stay in the log, hidden from the watchers.
    Undone,
}

/// When the items were sent that come before `end`, and after the previous mark's.
#[derive(Clone, Copy)]
pub(in crate::system) struct DateMark {
    pub(super) end: u64,
    moment: EventTime,
    sender: Sender,
}

/// A restore or a load, as the clock sees it.
#[derive(Clone, Copy)]
pub(in crate::system) struct Jump {
    pub(in crate::system) from: EventTime,
    pub(in crate::system) to: EventTime,
}

impl Progress {
    /// Marks the items that have no mark yet, and finds the echoes among them.
    pub(super) fn mark(&mut self, end: u64, moment: EventTime, sender: Sender, events: Events<'_>) {
        let start = self.marked.max(self.first);
        self.push_mark(end, moment, sender);
        // A restore undoes no transient event that came from outside the simulation.
        if sender == Sender::Step || !self.is_transient {
            self.find_echoes(start..end, moment, events);
        }
    }

    pub(super) fn push_mark(&mut self, end: u64, moment: EventTime, sender: Sender) {
        self.marked = end;
        self.marks.push_back(DateMark { end, moment, sender });
    }

    fn find_echoes(&mut self, numbers: Range<u64>, moment: EventTime, events: Events<'_>) {
        let first = self.first;
        let fingerprinter = self.fingerprinter;
        for watcher in self.watchers_mut() {
            let undone = &mut watcher.undone;
            while undone.first_key_value().is_some_and(|((at, _), _)| !at.is_in_reach_of(moment)) {
                undone.pop_first();
            }
            if undone.range((moment, 0)..=(moment, u64::MAX)).next().is_none() {
                continue;
            }
            for number in numbers.clone() {
                let key = (moment, fingerprinter.fingerprint(events((number - first) as usize)));
                let Some(count) = undone.get_mut(&key) else { continue };
                *count -= 1;
                if *count == 0 {
                    undone.remove(&key);
                }
                watcher.echoes.push(number);
            }
        }
    }

    /// The number of the first item that a rollback from `now` could undo.
    pub(super) fn first_in_reach_of(&self, now: EventTime) -> u64 {
        let old = self.marks.partition_point(|mark| !mark.moment.is_in_reach_of(now));
        old.checked_sub(1).map_or(self.first, |last| self.marks[last].end)
    }

    /// The number of the first item from `start` on that was sent after the `confirmed` moment.
    pub(super) fn first_unconfirmed(&self, start: u64, confirmed: EventTime) -> u64 {
        let read = self.marks.partition_point(|mark| mark.end <= start);
        let is_settled =
            |mark: &&DateMark| mark.moment <= confirmed || mark.sender == Sender::Undone;
        let marks = self.marks.range(read..).take_while(is_settled);
        marks.last().map_or(start, |mark| mark.end)
    }

    /// Learns how to compare the events, before a jump. Only watchers need that.
    pub(in crate::system) fn learn(&mut self, origin: &Origin) {
        self.is_transient = origin.is_transient();
        if self.watchers_mut().next().is_some() {
            self.fingerprinter = Fingerprinter::of(origin);
        }
    }

    /// Has each watcher note which of `numbers`, all sent at `moment`, it has read.
    fn note_undone(&mut self, numbers: Range<u64>, moment: EventTime, events: Events<'_>) {
        let first = self.first;
        let fingerprinter = self.fingerprinter;
        for watcher in self.watchers_mut() {
            for number in numbers.clone() {
                if number < watcher.next() || watcher.echoes.binary_search(&number).is_ok() {
                    let fingerprint = fingerprinter.fingerprint(events((number - first) as usize));
                    *watcher.undone.entry((moment, fingerprint)).or_default() += 1;
                }
            }
        }
    }

    /// The numbers of the items of the mark at `position`.
    fn numbers_of(&self, position: usize) -> Range<u64> {
        let start = position.checked_sub(1).map_or(self.first, |before| self.marks[before].end);
        start.max(self.first)..self.marks[position].end
    }

    /// Notes what the watchers have read from the number `start` on, before those items go.
    pub(super) fn undo_from(&mut self, start: u64, events: Events<'_>) {
        for position in self.marks.partition_point(|mark| mark.end <= start)..self.marks.len() {
            let numbers = self.numbers_of(position);
            let moment = self.marks[position].moment;
            self.note_undone(numbers.start.max(start)..numbers.end, moment, events);
        }
    }

    /// Has the watchers read on from the number `start`. The items of `marks` have taken the place of
    /// the log's own from `floor` on, which is not after `start`.
    pub(super) fn redo_from(
        &mut self,
        floor: u64,
        start: u64,
        marks: &[DateMark],
        events: Events<'_>,
    ) {
        for watcher in self.watchers_mut() {
            *watcher.next.get_mut() = watcher.next().min(start);
            watcher.echoes.retain(|echo| *echo < start);
        }
        let whole = self.marks.partition_point(|mark| mark.end < floor);
        self.marks.truncate(if floor > self.first { whole + 1 } else { 0 });
        self.marks.iter_mut().skip(whole).for_each(|mark| mark.end = floor);
        self.marked = floor;
        for mark in marks {
            if self.marked < start {
                self.push_mark(mark.end.min(start), mark.moment, mark.sender);
            }
            if mark.end > start {
                self.mark(mark.end, mark.moment, mark.sender, events);
            }
        }
    }

    /// Hides from the watchers the items that stay in the log although they were sent after the
    /// moment `to`. Only those of `sender` go, if one is given.
    pub(super) fn undo_after(&mut self, to: EventTime, sender: Option<Sender>, events: Events<'_>) {
        for position in 0..self.marks.len() {
            let mark = self.marks[position];
            if mark.moment <= to {
                continue;
            }
            self.marks[position].moment = to;
            if mark.sender != Sender::Undone && sender.is_none_or(|sender| sender == mark.sender) {
                let numbers = self.numbers_of(position);
                self.note_undone(numbers.clone(), mark.moment, events);
                self.hide(numbers);
                self.marks[position].sender = Sender::Undone;
            }
        }
    }

    /// Has the watchers pass over these items.
    pub(super) fn hide(&mut self, numbers: Range<u64>) {
        for watcher in self.watchers_mut() {
            watcher.echoes.extend(numbers.start.max(watcher.next())..numbers.end);
            watcher.echoes.sort_unstable();
            watcher.echoes.dedup();
            watcher.pass_echoes();
        }
    }

    /// Makes whatever is sent from now on new to the watchers.
    pub(in crate::system) fn forget_undone(&mut self) {
        self.watchers_mut().for_each(|watcher| watcher.undone.clear());
    }

    /// Adds `gap` to the numbers of all items, which only watchers are still waiting for.
    pub(super) fn renumber(&mut self, gap: u64) {
        self.first += gap;
        self.marked += gap;
        self.marks.iter_mut().for_each(|mark| mark.end += gap);
        for watcher in self.watchers_mut() {
            *watcher.next.get_mut() += gap;
            watcher.echoes.iter_mut().for_each(|echo| *echo += gap);
        }
    }
}
