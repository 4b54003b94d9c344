//! One log in a snapshot. Its numbers go back with it.

use std::any::Any;
use std::ops::Range;

use super::{LoadedEvents, Log, ReadPosition, ReaderKey};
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
#[derive(Clone, Default)]
pub(in crate::system) struct Readers(Vec<(ReaderKey, u64)>);

impl Readers {
    pub(in crate::system) fn clear(&mut self) {
        self.0.clear();
    }
}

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

impl<T: Send + Sync + 'static> Log<T> {
    fn capture_as(
        &mut self,
        (element, erase): (&Element, fn(&T) -> &dyn Any),
        Readers(readers): &mut Readers,
        capture: &mut Capture,
    ) -> LogImage {
        let start = readers.len();
        let cursors = self.cursors.iter_mut().filter(|cursor| !cursor.reader.0.presentation);
        readers.extend(cursors.map(|cursor| (cursor.reader.clone(), *cursor.next.get_mut())));
        let state = self.items.get_mut().range((self.floor - self.first) as usize..);
        let items = capture.list(element, state.len(), |push| {
            state.clone().for_each(|item| push(erase(item)));
        });
        LogImage { items, floor: self.floor, recent: self.recent, readers: start..readers.len() }
    }

    fn restore_from(
        &mut self,
        (image, Readers(readers)): (&LogImage, &Readers),
        new: impl Iterator<Item = T>,
        displaced: &mut Values,
    ) -> bool {
        // Earlier items still wait for presentation schedules, if they lead up to the image's.
        let joins = (self.first..=self.end()).contains(&image.floor);
        let kept = if joins { (image.floor - self.first) as usize } else { 0 };
        let items = self.items.get_mut();
        let old = items.drain(kept..).filter(|_| std::mem::needs_drop::<T>());
        old.for_each(|item| displaced.push(item));
        items.extend(new);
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

impl<T: Send + Sync + 'static> LogHistory for Log<T> {
    fn has_readers(&self) -> bool {
        self.slowest(false).is_some()
    }

    fn has_items(&mut self) -> bool {
        self.end() > self.floor
    }

    fn capture(&mut self, element: &Element, readers: &mut Readers, to: &mut Capture) -> LogImage {
        self.capture_as((element, |item| item), readers, to)
    }

    fn restore(
        &mut self,
        image: (&LogImage, &Readers),
        items: Option<&mut Page>,
        displaced: &mut Values,
    ) -> bool {
        self.restore_from(image, items.into_iter().flat_map(Page::drain), displaced)
    }
}

impl LogHistory for LoadedEvents {
    fn has_readers(&self) -> bool {
        self.log.has_readers()
    }

    fn has_items(&mut self) -> bool {
        self.log.has_items()
    }

    fn capture(&mut self, element: &Element, readers: &mut Readers, to: &mut Capture) -> LogImage {
        self.log.capture_as((element, |item: &Boxed| &**item), readers, to)
    }

    fn restore(
        &mut self,
        image: (&LogImage, &Readers),
        items: Option<&mut Page>,
        displaced: &mut Values,
    ) -> bool {
        self.log.restore_from(image, items.into_iter().flat_map(Page::drain_boxed), displaced)
    }
}
