//! One log in a snapshot. Its numbers go back with it.

use std::any::Any;
use std::collections::VecDeque;
use std::ops::Range;

use super::{Log, ReadPosition, ReaderKey};
use crate::base::memory::{ArrayId, Capture, Element, Page, Values};
use crate::storage::resource::Boxed;

/// The default is a log that nothing was ever sent to.
#[derive(Clone, Default)]
pub(in crate::system) struct LogImage {
    /// From `floor` on.
    pub(in crate::system) items: ArrayId,
    floor: u64,
    recent: u64,
    readers: Range<usize>,
}

/// The simulation's readers of all logs, each with the number of its next item.
pub(in crate::system) type Readers = Vec<(ReaderKey, u64)>;

/// What a log can do for snapshots, with its type erased.
pub(in crate::system) trait LogHistory {
    fn has_readers(&self) -> bool;
    /// Whether it has items that belong to the world's state.
    fn has_items(&mut self) -> bool;
    fn capture(&mut self, element: &Element, readers: &mut Readers, to: &mut Capture) -> LogImage;
    /// `items` are clones of the image's. Says whether any reader's cursor left its position.
    fn restore(
        &mut self,
        image: (&LogImage, &Readers),
        items: Option<&mut Page>,
        displaced: &mut Values,
    ) -> bool;
}

impl<T: Send + Sync + 'static> LogHistory for Log<T> {
    fn has_readers(&self) -> bool {
        self.slowest(false).is_some()
    }

    fn has_items(&mut self) -> bool {
        self.end() > self.floor
    }

    fn capture(&mut self, element: &Element, readers: &mut Readers, to: &mut Capture) -> LogImage {
        let start = readers.len();
        let cursors = self.cursors.iter_mut().filter(|cursor| !cursor.reader.0.presentation);
        readers.extend(cursors.map(|cursor| (cursor.reader.clone(), *cursor.next.get_mut())));
        let state = self.items.get().range((self.floor - self.first) as usize..);
        let items = to.list(element, state.len(), |push| {
            state.clone().for_each(|item| push(self.event(item)));
        });
        LogImage { items, floor: self.floor, recent: self.recent, readers: start..readers.len() }
    }

    fn restore(
        &mut self,
        (image, readers): (&LogImage, &Readers),
        new: Option<&mut Page>,
        displaced: &mut Values,
    ) -> bool {
        // Earlier items still wait for presentation schedules, if they lead up to the image's.
        let joins = (self.first..=self.end()).contains(&image.floor);
        let kept = if joins { (image.floor - self.first) as usize } else { 0 };
        let items = self.items.get_mut();
        let old = items.drain(kept..).filter(|_| std::mem::needs_drop::<T>());
        old.for_each(|item| displaced.push(item));
        let boxes = (items as &mut dyn Any).downcast_mut::<VecDeque<Boxed>>();
        match (boxes.filter(|_| self.loaded.is_some()), new) {
            (Some(boxes), Some(new)) => boxes.extend(new.drain_boxed()),
            (None, Some(new)) => items.extend(new.drain::<T>()),
            (_, None) => {}
        }
        self.first = image.floor - kept as u64;
        self.floor = image.floor;
        self.recent = image.recent;

        let readers = &readers[image.readers.clone()];
        let end = self.end();
        let count = self.cursors.len();
        self.cursors.retain(|cursor| {
            cursor.reader.0.presentation || readers.iter().any(|(one, _)| *one == cursor.reader)
        });
        let moved = self.cursors.len() < count;
        for cursor in self.cursors.iter_mut().filter(|cursor| cursor.reader.0.presentation) {
            let next = cursor.next.get_mut();
            *next = (*next).clamp(if joins { 0 } else { image.floor }, end);
        }
        for (reader, next) in readers {
            match self.cursors.iter_mut().find(|cursor| cursor.reader == *reader) {
                Some(cursor) => *cursor.next.get_mut() = *next,
                None => {
                    self.cursors.push(ReadPosition { reader: reader.clone(), next: (*next).into() })
                }
            }
        }
        moved
    }
}
