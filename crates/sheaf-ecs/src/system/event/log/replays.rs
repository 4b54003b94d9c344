//! Keeping a watcher from reading again what a replay sends again.
//!
//! A restore notes the undone events that each watcher had read. An event that is sent afterwards,
//! at the same moment and with the same fingerprint, is an *echo*, which the watcher passes over.

use std::any::Any;
use std::ops::Range;

use super::progress::Progress;
use super::{Arrival, Jump};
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
    /// The frames before a save that was loaded, at moments that it does not tell.
    #[cfg(feature = "save")]
    Past,
    /// Nobody, as it has turned out. The items stay in the log, hidden from the watchers.
    Undone,
}

/// When the items were sent that come before `end`, and after the previous mark's.
#[derive(Clone, Copy)]
pub(in crate::system) struct DateMark {
    pub(super) end: u64,
    pub(super) moment: EventTime,
    pub(super) sender: Sender,
    pub(super) arrival: Arrival,
}

impl DateMark {
    /// What one of its events has in common with its echo.
    fn key(&self, fingerprint: u64) -> (EventTime, u64) {
        match self.sender {
            // Watchers pass over these unread, so they must not silence what a replay sends.
            #[cfg(feature = "save")]
            Sender::Past => (self.moment, !fingerprint),
            _ => (self.moment, fingerprint),
        }
    }
}

impl Progress {
    /// Marks the items that have no mark yet, and finds the echoes among them.
    #[inline]
    pub(super) fn mark(&mut self, mark: DateMark, events: Events<'_>) {
        let start = self.marked.max(self.first);
        self.push_mark(mark);
        // A restore undoes no transient event that came from outside the simulation.
        if (mark.sender == Sender::Step || !self.is_transient)
            && self.watchers_mut().next().is_some()
        {
            self.find_echoes(start..mark.end, mark, events);
        }
    }

    #[inline]
    pub(super) fn push_mark(&mut self, mark: DateMark) {
        self.marked = mark.end;
        self.marks.push_back(mark);
    }

    #[inline(never)]
    fn find_echoes(&mut self, numbers: Range<u64>, mark: DateMark, events: Events<'_>) {
        let first = self.first;
        let fingerprinter = self.fingerprinter;
        let moment = mark.moment;
        for watcher in self.watchers_mut() {
            let undone = &mut watcher.undone;
            while undone.first_key_value().is_some_and(|((at, _), _)| !at.is_in_reach_of(moment)) {
                undone.pop_first();
            }
            if undone.range((moment, 0)..=(moment, u64::MAX)).next().is_none() {
                continue;
            }
            for number in numbers.clone() {
                let key = mark.key(fingerprinter.fingerprint(events((number - first) as usize)));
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

    /// Has each watcher note which of `numbers`, all of one `mark`, it has read.
    fn note_undone(&mut self, numbers: Range<u64>, mark: DateMark, events: Events<'_>) {
        let first = self.first;
        let fingerprinter = self.fingerprinter;
        for watcher in self.watchers_mut() {
            for number in numbers.clone() {
                if number < watcher.next() || watcher.echoes.binary_search(&number).is_ok() {
                    let fingerprint = fingerprinter.fingerprint(events((number - first) as usize));
                    *watcher.undone.entry(mark.key(fingerprint)).or_default() += 1;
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
            let mark = self.marks[position];
            if mark.sender != Sender::Undone {
                self.note_undone(numbers.start.max(start)..numbers.end, mark, events);
            }
        }
    }

    /// Has the watchers read on from the number `start`. The items of `marks` have taken the place of
    /// the log's own from `floor` on, which is not after `start`.
    pub(super) fn redo_from(
        &mut self,
        floor: u64,
        start: u64,
        marks: &[DateMark],
        arrival: Arrival,
        events: Events<'_>,
    ) {
        // Items that come back from an abandoned timeline are not in the past of what was
        // snapshotted or saved while they were away.
        let have_stayed = marks.last().is_none_or(|last| self.still_has(last));
        for watcher in self.watchers_mut() {
            *watcher.next.get_mut() = watcher.next().min(start);
            watcher.echoes.retain(|echo| *echo < start);
        }
        let whole = self.marks.partition_point(|mark| mark.end < floor);
        self.marks.truncate(if floor > self.first { whole + 1 } else { 0 });
        self.marks.iter_mut().skip(whole).for_each(|mark| mark.end = floor);
        self.marked = floor;
        for &mark in marks {
            let arrival = Arrival { clock: mark.arrival.clock, ..arrival };
            let mark = if have_stayed { mark } else { DateMark { arrival, ..mark } };
            if self.marked < start {
                self.push_mark(DateMark { end: mark.end.min(start), ..mark });
            }
            if mark.end > start {
                self.mark(mark, events);
            }
        }
    }

    /// Whether the items of a snapshot's mark have been in the log ever since.
    fn still_has(&self, mark: &DateMark) -> bool {
        let own = self.marks.get(self.marks.partition_point(|own| own.end < mark.end));
        own.is_some_and(|own| {
            own.end == mark.end && own.arrival == mark.arrival && own.sender != Sender::Undone
        })
    }

    /// Hides from the watchers the items before the number `floor` that the jump undoes, and says
    /// whether there were any. There are none unless it leads to another timeline.
    pub(super) fn undo_before(&mut self, floor: u64, jump: Jump, events: Events<'_>) -> bool {
        if floor <= self.first {
            return false;
        }
        let end = self.marks.len().min(self.marks.partition_point(|mark| mark.end < floor) + 1);
        let is_gone = |mark: &&DateMark| {
            mark.sender == Sender::Undone || jump.undoes(mark.moment, mark.arrival)
        };
        let count = self.marks.range(..end).rev().take_while(is_gone).count();
        let mut has_undone = false;
        for position in end - count..end {
            has_undone |= self.undo_mark(position, jump, events);
        }
        if has_undone {
            // A watcher that joins later must not start among them either.
            self.backlog = floor;
        }
        has_undone
    }

    /// Hides from the watchers the items that stay in the log although the jump undoes them.
    pub(super) fn undo_all(&mut self, jump: Jump, events: Events<'_>) {
        for position in 0..self.marks.len() {
            self.undo_mark(position, jump, events);
        }
    }

    /// Hides the items of the mark at `position` if the jump undoes them, and says whether it does.
    #[inline]
    fn undo_mark(&mut self, position: usize, jump: Jump, events: Events<'_>) -> bool {
        let mark = self.marks[position];
        let is_exempt = match mark.sender {
            Sender::Undone => true,
            Sender::Other => self.is_transient,
            _ => false,
        };
        let is_undone = !is_exempt && jump.undoes(mark.moment, mark.arrival);
        if is_exempt || is_undone {
            self.marks[position].moment = mark.moment.min(jump.to);
        }
        if is_undone {
            let numbers = self.numbers_of(position);
            self.note_undone(numbers.clone(), mark, events);
            self.hide(numbers);
            self.marks[position].sender = Sender::Undone;
        }
        is_undone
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
