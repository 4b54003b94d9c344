//! What systems remember, as frames and as facts to compare.

use super::event::Absence;
use super::memory::Provenance;
use crate::base::error::{Aspect, Result};
use crate::base::memory::Tick;
use crate::base::schema::codec::Codec;
use crate::base::schema::{Schema, Value};
use crate::storage::canonical::{Eras, Frame, Held, Item, Legend, Writer};
use crate::storage::part::{Section, Visit};

/// Each list is sorted by name.
pub(super) struct MemorySection<'w> {
    pub(super) systems: Vec<SystemState<'w>>,
    pub(super) events: Vec<LogState<'w>>,
    pub(super) removals: Vec<LogState<'w>>,
}

/// What a world remembers of one system of the simulation.
pub(super) struct SystemState<'w> {
    pub(super) name: &'w str,
    pub(super) provenance: Option<&'w Provenance>,
    /// `None` if it has not run, or does not look for changes.
    pub(super) last_run: Option<Tick>,
    /// `None` for a transient one.
    pub(super) locals: Vec<Option<Item<'w>>>,
}

/// The events of one type, or the removals of one component, that the simulation may yet read.
pub(super) struct LogState<'w> {
    pub(super) name: String,
    pub(super) schema: &'w Schema,
    pub(super) items: Vec<Held<'w>>,
    pub(super) positions: LogPositions<'w>,
}

/// Places among the items of a [`LogState`].
pub(super) struct LogPositions<'w> {
    /// How many of them came before the current frame.
    pub(super) earlier: usize,
    /// Each reader's system, which of that system's readers it is, and the next item that it will
    /// read; that is negative if it has missed some. Sorted.
    pub(super) readers: Vec<(&'w str, usize, i64)>,
    /// That of each reader, in the same order.
    pub(super) absences: Vec<Absence>,
    /// How many have outlived their type's lifetime.
    pub(super) expired: usize,
    /// How many had been sent when each of the latest steps ended, if their type has a lifetime.
    pub(super) step_ends: Vec<usize>,
}

impl Section for MemorySection<'_> {
    fn write(&self, legend: &Legend<'_>, writer: &mut Writer<'_>) -> Result<()> {
        self.systems.iter().try_for_each(|system| system.write(&legend.eras, writer))?;
        self.events.iter().try_for_each(|log| log.write(Frame::Events, writer))?;
        self.removals.iter().try_for_each(|log| log.write(Frame::Removals, writer))
    }

    fn facts(&self, eras: &Eras, visit: Visit<'_>) -> Result<()> {
        for system in &self.systems {
            visit(Aspect::System, None, system.name, system.describe(eras)?);
        }
        for (aspect, logs) in [(Aspect::Events, &self.events), (Aspect::Removals, &self.removals)] {
            for log in logs {
                visit(aspect, None, &log.name, log.describe()?);
            }
        }
        Ok(())
    }

    fn last_runs(&self) -> Vec<Option<Tick>> {
        self.systems.iter().map(|system| system.last_run).collect()
    }
}

impl SystemState<'_> {
    fn write(&self, eras: &Eras, writer: &mut Writer<'_>) -> Result<()> {
        writer.text(self.name);
        writer.out.count(eras.first_unseen(self.last_run));
        writer.out.count(self.locals.len());
        for local in &self.locals {
            local.is_some().encode(&mut writer.out)?;
            local.iter().try_for_each(|item| writer.item(item))?;
        }
        if let Some(provenance) = self.provenance {
            writer.text(&provenance.label);
            writer.text(&provenance.path);
            [provenance.signature, provenance.place].encode(&mut writer.out)?;
        }
        writer.send(Frame::System)
    }

    fn describe(&self, eras: &Eras) -> Result<Value> {
        let mut locals = Vec::new();
        for local in &self.locals {
            locals.push(Value::from(local.as_ref().map(|one| one.value.to_value()).transpose()?));
        }
        let types = self.locals.iter().map(|local| local.as_ref().map(|one| &*one.name));
        Ok(Value::record([
            ("first_unseen", eras.first_unseen(self.last_run).into()),
            ("locals", locals.into()),
            ("types", types.collect::<Vec<_>>().into()),
        ]))
    }
}

impl LogState<'_> {
    fn write(&self, kind: Frame, writer: &mut Writer<'_>) -> Result<()> {
        writer.type_entry(&self.name, 0, self.schema)?;
        writer.out.count(self.items.len());
        let start = writer.out.bytes().len();
        writer.values(self.schema, &self.items)?;
        if writer.out.bytes().len() == start {
            // Unlike a row or a link, an event has no id that would pay for a tag.
            self.items.iter().for_each(|_| writer.out.raw(&[0]));
        }
        let LogPositions { earlier, readers, absences, expired, step_ends } = &self.positions;
        writer.out.count(*earlier);
        writer.out.count(readers.len());
        for (system, reader, next) in readers {
            writer.text(system);
            writer.out.count(*reader);
            next.encode(&mut writer.out)?;
        }
        let has_absences = absences.iter().any(|absence| *absence != Absence::default());
        if *expired > 0 || !step_ends.is_empty() || has_absences {
            writer.out.count(*expired);
            writer.out.count(step_ends.len());
            step_ends.iter().for_each(|end| writer.out.count(*end));
        }
        for absence in absences.iter().filter(|_| has_absences) {
            (absence.steps, absence.is_succeeded).encode(&mut writer.out)?;
        }
        writer.send(kind)
    }

    fn describe(&self) -> Result<Value> {
        let items: Result<Vec<_>> = self.items.iter().map(|item| item.to_value()).collect();
        let readers = self.positions.readers.iter();
        let readers = readers.map(|(system, reader, next)| {
            (format!("{system}#{reader}").into(), Value::from(*next))
        });
        Ok(Value::record([
            ("items", items?.into()),
            ("earlier", self.positions.earlier.into()),
            ("step_ends", self.positions.step_ends.clone().into()),
            ("readers", Value::Map(readers.collect())),
        ]))
    }
}
