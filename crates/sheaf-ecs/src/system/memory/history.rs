//! What the simulation's systems remember, in a snapshot.

use std::ops::Range;
use std::sync::Arc;

use super::{Memory, Presence, Provenance, SystemKey, SystemMemory, SystemName};
use crate::base::error::{Result, TypeKind};
use crate::base::memory::{ArrayId, Capture, Clones, Pool, Rewind, Tick, Values};
use crate::storage::part::Rewindable;
use crate::storage::{Renumbering, Storage};
use crate::system::abilities::KnownAbilities;
use crate::system::event::LogsImage;
use crate::system::saved::{LoadedLocal, Origin, vacancy};

#[derive(Clone, Default)]
pub(crate) struct MemoryImage {
    records: Vec<RecordImage>,
    /// `None` for a transient one.
    locals: Vec<Option<(Origin, ArrayId)>>,
    catalogue: KnownAbilities,
    pub(crate) logs: LogsImage,
}

#[derive(Clone)]
struct RecordImage {
    identity: SystemName,
    position: usize,
    provenance: Option<Arc<Provenance>>,
    system: Option<SystemKey>,
    /// `None` if the system took the snapshot itself, so that its memory was not at hand.
    last_run: Option<Tick>,
    looks_for_changes: bool,
    asks: bool,
    locals: Range<usize>,
}

impl Rewindable for SystemMemory {
    type Image = MemoryImage;
    type Prepared = Clones;

    /// Fails if a local or an event is neither `Clone` nor transient.
    fn capture(
        &mut self,
        image: &mut MemoryImage,
        _: &MemoryImage,
        storage: &Storage,
        capture: &mut Capture,
    ) -> Result<()> {
        image.records.clear();
        image.locals.clear();
        image.catalogue.copy_from(&self.catalogue);
        let records = self.records.iter_mut().enumerate();
        for (position, record) in records.filter(|(_, one)| one.identity.is_state && !one.is_vacant)
        {
            let only_asks = record.only_asks();
            let memory = record.memory.get_mut();
            if only_asks && !*memory.asks.get_mut() {
                continue;
            }
            let start = image.locals.len();
            for local in &mut memory.locals {
                let origin = local.origin(&self.catalogue);
                image.locals.push(match (origin.element(), local.value()) {
                    _ if origin.is_transient() => None,
                    (Some(element), Some(value)) => Some((origin, capture.single(&element, value))),
                    _ => return Err(TypeKind::Local.not_in_snapshot(origin.describe().name())),
                });
            }
            image.records.push(RecordImage {
                identity: record.identity.clone(),
                position,
                provenance: record.provenance.clone(),
                system: record.system,
                last_run: memory.lent.is_none().then_some(memory.last_run),
                looks_for_changes: memory.looks_for_changes,
                asks: *memory.asks.get_mut(),
                locals: start..image.locals.len(),
            });
        }
        self.logs.capture(&mut image.logs, &self.catalogue, &storage.components, capture)?;
        if self.records.iter().any(|record| record.presence() == Presence::Dropped) {
            for (reader, absence) in image.logs.absences_mut() {
                *absence = self.records.absence_of(reader, *absence);
            }
        }
        Ok(())
    }

    /// Learns what the other world was told of the types of events and locals.
    fn adopt(&mut self, image: &MemoryImage) {
        self.catalogue.learn(&image.catalogue);
    }

    fn renumber(image: &mut MemoryImage, renumbering: &Renumbering) {
        image.logs.renumber(renumbering);
    }

    fn prepare(
        &self,
        [target, _]: [&MemoryImage; 2],
        rewind: Rewind,
        clones: &mut Clones,
        pool: &mut Pool,
    ) {
        let locals = target.locals.iter().flatten().map(|(_, value)| *value);
        locals
            .chain(target.logs.lists())
            .for_each(|list| clones.add_list(rewind.target, list, pool));
    }

    fn restore(
        &mut self,
        [target, _]: [&MemoryImage; 2],
        _: Rewind,
        clones: &mut Clones,
        storage: &mut Storage,
    ) {
        self.restore_records(target, clones, &mut storage.displaced);
        if self.logs.restore(&target.logs, &self.catalogue, clones, storage) {
            self.unprepare();
        }
    }
}

impl SystemMemory {
    /// A system that had not run by then starts afresh. One that is running keeps its memory.
    fn restore_records(&mut self, image: &MemoryImage, clones: &mut Clones, old: &mut Values) {
        for saved in &image.records {
            let position = self.position_of(saved);
            let record = &mut self.records[position];
            record.memory.get_mut().is_restored = true;
            if record.memory.get_mut().lent.is_some() {
                continue;
            }
            if record.assign(&saved.provenance, saved.system) {
                self.epoch = 0;
            }
            let Some(last_run) = saved.last_run else { continue };
            let memory = record.memory.get_mut();
            memory.last_run = last_run;
            memory.looks_for_changes |= saved.looks_for_changes;
            *memory.asks.get_mut() = saved.asks;
            let locals = &image.locals[saved.locals.clone()];
            if memory.restore_locals(locals, &self.catalogue, clones, old) {
                self.epoch = 0;
            }
        }
        for record in self.records.iter_mut().filter(|record| record.identity.is_state) {
            let only_asks = record.only_asks();
            let memory = record.memory.get_mut();
            if std::mem::take(&mut memory.is_restored) || memory.lent.is_some() || record.is_vacant
            {
                continue;
            } else if only_asks {
                *memory.asks.get_mut() = false;
                // A load sets this for every system that has a last run, until that is prepared.
                memory.looks_for_changes = false;
            } else {
                // A name that was taken in the undone frames is free again, as it is on a peer.
                memory.restore_locals(&[], &self.catalogue, clones, old);
                record.vacate();
                self.epoch = 0;
            }
        }
    }

    fn position_of(&mut self, saved: &RecordImage) -> usize {
        if self.records.get(saved.position).is_some_and(|own| own.identity == saved.identity) {
            return saved.position;
        }
        self.records.find_or_add(saved.identity.clone())
    }

    /// Has every system prepared anew before it next runs.
    fn unprepare(&mut self) {
        self.epoch = 0;
        self.records.iter_mut().for_each(|record| record.memory.get_mut().cache = None);
    }

    /// The earliest of the last runs of the watchers that have run and still exist.
    #[inline]
    pub(crate) fn oldest_presentation(&mut self) -> Option<Tick> {
        self.records.oldest_watcher()
    }
}

impl Memory {
    /// Says whether the system has to be prepared anew.
    fn restore_locals(
        &mut self,
        saved: &[Option<(Origin, ArrayId)>],
        catalogue: &KnownAbilities,
        clones: &mut Clones,
        old: &mut Values,
    ) -> bool {
        let mut replaced = self.locals.len() < saved.len();
        self.locals.resize_with(self.locals.len().max(saved.len()), vacancy);
        for (position, local) in self.locals.iter_mut().enumerate() {
            let new = match saved.get(position) {
                Some(Some((origin, value))) => {
                    let clone = clones.list(*value).expect("every local was cloned");
                    // Values of types that the program lacks all have one Rust type.
                    if origin.kept_schema().is_none()
                        && local.value().is_some_and(|own| clone.swap(own))
                    {
                        continue;
                    }
                    let value = clone.drain_boxed().next().expect("a local has a value");
                    Box::new(LoadedLocal { origin: origin.clone(), value })
                }
                _ if local.origin(catalogue).is_transient() => continue,
                _ => vacancy(),
            };
            old.push(std::mem::replace(local, new));
            replaced = true;
        }
        self.cache.take_if(|_| replaced);
        replaced
    }
}
