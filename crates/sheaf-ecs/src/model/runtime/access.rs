//! Reading and writing a component by value and field path.

use std::sync::atomic::Ordering::Relaxed;

use crate::base::entity::Entity;
use crate::base::error::{Error, Result};
use crate::base::memory::Values;
use crate::base::schema::Value;
use crate::base::schema::codec::{Decoder, decode_value, encode_value, encoded};
use crate::history::transaction::Entry;
use crate::storage::component::{ComponentId, ComponentInfo, with_room};
use crate::storage::{Place, Ticks};
use crate::world::World;
use crate::world::observer::Trigger;

impl World {
    /// A copy of the part of a component at `path`, such as `"pos.x"`; `""` is all of it.
    ///
    /// A Rust component must be [`Data`](crate::Data). Its [`on_get`](Self::on_get) observers may
    /// adjust the result.
    pub fn get_value(
        &self,
        entity: impl Into<Entity>,
        component: ComponentId,
        path: &str,
    ) -> Result<Value> {
        let (entity, info) = (entity.into(), self.component_info(component)?);
        let mut getters = self.observers.getters(info.index()).peekable();
        if getters.peek().is_none() {
            return self.get_stored_value(entity, component, path);
        }
        let schema = info.kind.data()?.schema();
        let mut whole = self.get_stored_value(entity, component, "")?;
        for adjust in getters {
            adjust(entity, self, &mut whole);
            // Whoever comes next can count on the schema's exact types.
            let bytes = encoded(|out| encode_value(schema, &whole, out))?;
            whole = decode_value(schema, &mut Decoder::new(&bytes))?;
        }
        schema.get(&whole, path).cloned()
    }

    /// As [`get_value`](Self::get_value), without running `on_get` observers.
    pub fn get_stored_value(
        &self,
        entity: impl Into<Entity>,
        component: ComponentId,
        path: &str,
    ) -> Result<Value> {
        let info = self.component_info(component)?;
        let (data, place) = (info.kind.data()?, self.place_of(entity.into(), info)?);
        // SAFETY: the place holds a value of the component, and the world is borrowed.
        unsafe { lend(place, info, |value| data.get(value, path)) }
    }

    /// Replaces the part of a component at `path`, if `value` fits its type and range.
    ///
    /// It counts as overwriting the component: `on_replace` and `on_set` observers run, and a
    /// tracked component is marked as changed. The entity must have the component already.
    pub fn set_value(
        &mut self,
        entity: impl Into<Entity>,
        component: ComponentId,
        path: &str,
        value: impl Into<Value>,
    ) -> Result<()> {
        self.recover();
        let (entity, new) = (entity.into(), value.into());
        let info = &*self.storage.components.resolve(component)?.clone();
        let (data, place) = (info.kind.data()?, self.place_of(entity, info)?);
        let logs = self.journal.recording;
        // SAFETY: the place is of the component.
        let old = if logs { unsafe { self.copy_value(place, info.index())? } } else { None };
        if !self.journal.muted && self.observers.any(info.index(), Trigger::Replace) {
            // These run first, so a copy must show that the write will succeed.
            let mut copy = Values::default();
            // SAFETY: the place holds a value of the component, and so does `copy`.
            unsafe {
                let bytes = lend(place, info, |old| encoded(|out| data.encode(old, 1, out)))?;
                info.kind.push_decoded(&bytes, &mut copy)?;
                data.set(copy.at(0), path, &new)?;
            }
            self.notify_one(entity, info.index(), Trigger::Replace);
        }
        if logs {
            self.journal.push(Entry::Set { entity, component: info.index(), old });
        }
        let (now, stored) = (self.storage.clock.now(), !info.lanes.is_empty());
        // SAFETY: observers only read, so the place still holds the value, and the world is
        // borrowed mutably. A column's first lane has marks, and tick lanes follow if it is tracked.
        unsafe {
            if stored {
                (*place.lane).mark(place.row).store(now.stamp, Relaxed);
            }
            let written = lend(place, info, |value| {
                data.set(value, path, &new)?;
                if !info.is_stored_whole() {
                    place.scatter(info, value);
                }
                Ok::<_, Error>(())
            });
            if logs && written.is_err() {
                self.journal.pop();
            }
            written?;
            if info.tracked {
                Ticks(place.lane.add(info.lanes.len())).record(place.row, false, now.tick);
            }
        }
        if self.observers.active {
            self.notify_one(entity, info.index(), Trigger::Set);
            self.settle();
        }
        Ok(())
    }

    /// Where `entity`'s value is. The lane dangles for a bare tag.
    fn place_of(&self, entity: Entity, info: &ComponentInfo) -> Result<Place> {
        let at = self.storage.entities.locate(entity)?;
        let place = self.storage.place(entity, at, info.index());
        place.ok_or_else(|| Error::MissingComponent { entity, component: info.type_name() })
    }
}

/// Lends the whole value: in place if it is stored so, and otherwise as a copy.
///
/// # Safety
/// `place` holds a value of `info`, which may be read.
unsafe fn lend<T>(place: Place, info: &ComponentInfo, work: impl FnOnce(*mut u8) -> T) -> T {
    // SAFETY: the caller's promise. A value that is not stored whole is `Copy` or has no bytes.
    unsafe {
        if info.is_stored_whole() {
            return work((*place.lane).at(place.row));
        }
        with_room(info.layout, |room| {
            room.write_bytes(0, info.layout.size());
            place.gather(info, room);
            work(room)
        })
    }
}
