//! Reaching one value by component index, and putting back its bytes, its ticks and its row.

use std::sync::atomic::Ordering::Relaxed;

use super::{Place, Storage, Ticks};
use crate::base::entity::{Entity, Location};
use crate::base::memory::{Stamp, Tick, Values};
use crate::storage::component::{ComponentIndex, ComponentInfo};

impl Storage {
    /// Where the entity at `location` has `component`. For a bare tag the lane dangles.
    #[inline]
    pub(crate) fn place(
        &self,
        entity: Entity,
        location: Location,
        component: ComponentIndex,
    ) -> Option<Place> {
        let table = &self.tables[location.table.index()];
        if let Some(lane) = table.lane_of(component) {
            return Some(Place { lane: table.lane(lane), row: location.row as usize });
        }
        let set = self.sparse.get(component)?;
        Some(Place { lane: set.lane(), row: set.row(entity)? })
    }

    /// Exchanges a live entity with the one at `wanted`, if that is a row of its table. Returns
    /// where it is then.
    pub(crate) fn move_to_row(&mut self, entity: Entity, wanted: Location) -> Location {
        let (current, now) =
            (self.entities.find(entity).expect("it is alive"), self.clock.now().stamp);
        let table = &mut self.tables[current.table.index()];
        let other =
            table.entities().get(wanted.row as usize).filter(|_| wanted.table == current.table);
        let Some(&other) = other.filter(|other| **other != entity) else { return current };
        // SAFETY: the rows hold two different entities.
        unsafe { table.swap_rows([current.row as usize, wanted.row as usize], now) };
        self.entities.relocate(other, current, now);
        self.entities.relocate(entity, wanted, now);
        wanted
    }
}

/// For every method, the place holds a value of `info`, which the caller may access as it asks to.
impl Place {
    /// Pushes a clone of the value. Panics unless the component is `Clone`.
    #[inline]
    pub(crate) unsafe fn push_clone(self, info: &ComponentInfo, values: &mut Values) {
        // SAFETY: the caller's promise. A value that is not stored whole is `Copy`, or has no bytes.
        unsafe {
            match info.is_stored_whole() {
                true => info.kind.push_clone((*self.lane).at(self.row), values),
                false => self.gather(info, values.push_uninit(info.layout, None)),
            }
        }
    }

    /// Exchanges the value with the one at `other`.
    pub(crate) unsafe fn swap(self, info: &ComponentInfo, other: *mut u8, now: Stamp) {
        for (index, part) in info.lanes.iter().enumerate() {
            // SAFETY: the column has a lane for each part, and its first lane has marks.
            unsafe {
                let here = (*self.lane.add(index)).at(self.row);
                std::ptr::swap_nonoverlapping(here, other.add(part.offset), part.layout.size());
                (*self.lane).mark(self.row).store(now, Relaxed);
            }
        }
    }

    /// When the value was added and when it last changed, if the component is tracked.
    #[inline]
    pub(crate) unsafe fn ticks(self, info: &ComponentInfo) -> [Tick; 2] {
        let ticks = Ticks(self.lane.wrapping_add(info.lanes.len()));
        // SAFETY: a tracked column has tick lanes.
        let read =
            || unsafe { [ticks.added(), ticks.changed()].map(|lane| lane.add(self.row).read()) };
        if info.tracked { read() } else { [Tick::START; 2] }
    }

    /// The reverse of [`ticks`](Self::ticks).
    pub(crate) unsafe fn set_ticks(
        self,
        info: &ComponentInfo,
        [added, changed]: [Tick; 2],
        now: Stamp,
    ) {
        if info.tracked {
            // SAFETY: a tracked column has tick lanes, and its first lane has marks.
            unsafe {
                let ticks = Ticks(self.lane.add(info.lanes.len()));
                ticks.added().add(self.row).write(added);
                ticks.changed().add(self.row).write(changed);
                ticks.admit(self.row);
                (*self.lane).mark(self.row).store(now, Relaxed);
            }
        }
    }
}
