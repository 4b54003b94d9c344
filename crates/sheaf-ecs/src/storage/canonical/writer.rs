//! Writing a world's state frame by frame.

use std::ops::Range;

use super::outline::Rows;
use super::{Column, Eras, FRAME_ROWS, Frame, Held, Item, Outline, Scratch};
use super::{flags, is_tag};
use crate::base::entity::Entity;
use crate::base::error::Result;
use crate::base::schema::codec::{Codec, Encoder, Outcome};
use crate::base::schema::{Data, Schema};
use crate::base::sort::ColdSort;
use crate::storage::component::ComponentInfo;
use crate::storage::relation::{SavedLink, Store};

/// Where frames go, and what they hold besides the state.
pub(crate) trait Sink {
    fn frame(&mut self, kind: Frame, payload: &[u8]) -> Result<()>;

    /// Adds what a reader needs to know about a type, after its name and flags.
    fn describe(&mut self, _schema: &Schema, _out: &mut Encoder) -> Outcome {
        Ok(())
    }

    /// Is offered the rows of a table, of which there is at least one, and says whether it has dealt
    /// with them in its own way.
    fn takes_table(&mut self, _rows: &Rows<'_>, _eras: &Eras) -> Result<bool> {
        Ok(false)
    }

    /// Is told the slot of the resource that comes next, and says whether it can do without its
    /// frame.
    fn knows_resource(&mut self, _slot: usize) -> bool {
        false
    }

    /// Is shown `count` values once they are encoded.
    fn inspect(&mut self, _schema: &Schema, _count: usize, _bytes: &[u8]) -> Outcome {
        Ok(())
    }
}

/// Each method appends to the current frame, or sends whole frames if it returns a `Result`.
pub(crate) struct Writer<'s> {
    pub(crate) out: Encoder,
    sink: &'s mut dyn Sink,
    scratch: Scratch,
}

impl<'s> Writer<'s> {
    pub(crate) fn new(out: Encoder, sink: &'s mut dyn Sink) -> Self {
        Self { out, sink, scratch: Scratch::default() }
    }

    /// Sends every frame. `free` and `withheld` are the ids that are not alive.
    pub(crate) fn world(
        &mut self,
        outline: &Outline<'_>,
        free: &[Entity],
        withheld: &[Entity],
    ) -> Result<()> {
        let range = outline.storage.entities.simulated.own_range();
        [range.start, range.end].encode(&mut self.out)?;
        self.entities(free)?;
        self.entities(withheld)?;
        outline.sections.iter().try_for_each(|section| section.write_ids(self))?;
        self.send(Frame::Ids)?;
        self.out.count(outline.legend.eras.latest());
        self.component_types(&outline.legend.components)?;
        self.send(Frame::Types)?;
        for (kind, all) in [(Frame::Table, &outline.tables), (Frame::Set, &outline.sets)] {
            let mut tables = all.chunk_by(Rows::has_the_columns_of);
            tables.try_for_each(|alike| self.table(kind, alike, outline))?;
        }
        outline.relations.iter().try_for_each(|(store, links)| self.relation(store, links))?;
        outline.sections.iter().try_for_each(|section| section.write(&outline.legend, self))?;
        self.send(Frame::End)
    }

    pub(crate) fn send(&mut self, kind: Frame) -> Result<()> {
        self.sink.frame(kind, self.out.bytes())?;
        self.out.clear();
        Ok(())
    }

    pub(crate) fn text(&mut self, text: &str) {
        self.out.count(text.len());
        self.out.raw(text.as_bytes());
    }

    pub(crate) fn entities(&mut self, entities: &[Entity]) -> Outcome {
        self.out.count(entities.len());
        let start = self.out.bytes().len();
        self.out.slice(entities)?;
        self.sink.inspect(Entity::schema(), entities.len(), &self.out.bytes()[start..])
    }

    pub(crate) fn type_entry(&mut self, name: &str, flags: u8, schema: &Schema) -> Outcome {
        self.text(name);
        self.out.raw(&[flags]);
        self.sink.describe(schema, &mut self.out).map_err(|error| error.about(name))
    }

    /// The components are `Data`.
    pub(crate) fn component_types(&mut self, components: &[&ComponentInfo]) -> Outcome {
        self.out.count(components.len());
        components.iter().try_for_each(|info| self.component_entry(info))
    }

    /// The type entry of a component that is `Data`, with its requirements unless it is for a checksum.
    pub(crate) fn component_entry(&mut self, info: &ComponentInfo) -> Outcome {
        let schema = info.schema().expect("the outline holds only `Data`");
        let required = if self.out.is_hashing() { None } else { info.kind.required_names() };
        let flags = flags::of_component(info) + u8::from(required.is_some()) * flags::REQUIREMENTS;
        self.type_entry(info.name(), flags, schema)?;
        required.map_or(Ok(()), |names| names.encode(&mut self.out))
    }

    /// The values of one component, and then their eras. There is at least one of the `runs`.
    pub(crate) fn column(&mut self, runs: &[(Column, Range<usize>)], eras: &Eras) -> Outcome {
        let start = self.out.bytes().len();
        for (column, run) in runs {
            let encoded = column.encode(run.clone(), &mut self.scratch, &mut self.out);
            encoded.map_err(|error| error.about(column.info.name()))?;
        }
        let first = runs[0].0;
        self.end_values(first.schema(), runs.iter().map(|(_, run)| run.len()).sum(), start)?;
        if first.info.tracked && eras.latest() > 0 {
            for added_or_changed in 0..2 {
                for (column, run) in runs {
                    let ticks = &column.ticks()[added_or_changed][run.clone()];
                    ticks.iter().for_each(|at| self.out.count(eras.of_change(*at)));
                }
            }
        }
        Ok(())
    }

    /// Values of one type, without their number.
    pub(crate) fn values(&mut self, schema: &Schema, values: &[Held<'_>]) -> Outcome {
        let start = self.out.bytes().len();
        for value in values {
            value.encode(&mut self.out).map_err(|error| error.about(schema.name()))?;
        }
        self.end_values(schema, values.len(), start)
    }

    /// Values take a byte each at least, unless they are tags, so that a file cannot ask for many
    /// more of them than it has bytes.
    fn end_values(&mut self, schema: &Schema, count: usize, start: usize) -> Outcome {
        self.sink.inspect(schema, count, &self.out.bytes()[start..])?;
        if self.out.bytes().len() == start && !is_tag(schema) {
            (0..count).for_each(|_| self.out.raw(&[0]));
        }
        Ok(())
    }

    pub(crate) fn item(&mut self, item: &Item<'_>) -> Outcome {
        self.type_entry(&item.name, 0, item.value.schema())?;
        self.values(item.value.schema(), &[item.value])
    }

    /// Sends the frame of a resource. `slot` is given if the value is all that its slot holds.
    pub(crate) fn resource(&mut self, item: &Item<'_>, slot: Option<usize>) -> Result<()> {
        if slot.is_some_and(|slot| self.sink.knows_resource(slot)) {
            return Ok(());
        }
        self.item(item)?;
        self.send(Frame::Resource)
    }

    /// Writes as one table the rows of those that are `alike`, which have the same columns.
    fn table(&mut self, kind: Frame, alike: &[Rows<'_>], outline: &Outline<'_>) -> Result<()> {
        let eras = &outline.legend.eras;
        let columns = &alike[0].columns;
        self.out.count(columns.len());
        columns.iter().for_each(|column| self.out.count(outline.legend.number(column.info)));
        self.out.count(alike.iter().flat_map(|rows| &rows.runs).map(Range::len).sum());
        self.send(kind)?;
        if let (Frame::Table, [rows]) = (kind, alike)
            && self.sink.takes_table(rows, eras)?
        {
            return Ok(());
        }
        let mut frame = Vec::new();
        let mut room = FRAME_ROWS;
        for (rows, mut run) in joined(alike) {
            while !run.is_empty() {
                let taken = run.len().min(room);
                frame.push((rows, run.start..run.start + taken));
                run.start += taken;
                room -= taken;
                if room == 0 {
                    self.rows(&frame, eras)?;
                    frame.clear();
                    room = FRAME_ROWS;
                }
            }
        }
        if frame.is_empty() { Ok(()) } else { self.rows(&frame, eras) }
    }

    fn rows(&mut self, runs: &[Run<'_>], eras: &Eras) -> Result<()> {
        for (rows, run) in runs {
            self.out.slice(&rows.table.entities()[run.clone()])?;
        }
        let mut column = Vec::new();
        for position in 0..runs[0].0.columns.len() {
            column.clear();
            column.extend(runs.iter().map(|(rows, run)| (rows.columns[position], run.clone())));
            self.column(&column, eras)?;
        }
        self.send(Frame::Rows)
    }

    /// The relation is `Data`.
    pub(crate) fn relation(&mut self, store: &Store, links: &[SavedLink]) -> Result<()> {
        let schema = store.info.schema().expect("the outline holds only `Data`");
        self.type_entry(store.info.name(), flags::of_relation(&store.info), schema)?;
        self.out.count(links.len());
        self.send(Frame::Relation)?;
        let mut payloads = Vec::new();
        for links in links.chunks(FRAME_ROWS) {
            for link in links {
                link.ends.encode(&mut self.out)?;
                self.out.count(link.position as usize);
            }
            payloads.clear();
            payloads.extend(links.iter().filter_map(|link| store.held(link.id)));
            self.values(schema, &payloads)?;
            self.send(Frame::Rows)?;
        }
        Ok(())
    }
}

/// Consecutive rows of one table.
type Run<'w> = (&'w Rows<'w>, Range<usize>);

/// The rows of tables that differ only in components that are left out. Those of several tables go
/// by entity index, since any other order would tell which entities have those components.
fn joined<'w>(alike: &'w [Rows<'w>]) -> Vec<Run<'w>> {
    let runs = alike.iter().flat_map(|rows| rows.runs.iter().map(move |run| (rows, run.clone())));
    if alike.len() == 1 {
        return runs.collect();
    }
    let singles = runs.flat_map(|(rows, run)| run.map(move |row| (rows, row..row + 1)));
    let mut singles: Vec<_> = singles.collect();
    singles.cold_sort_by_key(|(rows, run)| rows.table.entities()[run.start].index());
    singles
}
