//! The encoded rows of tables and sparse sets, in pages that are compared whole first.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use super::{Baseline, Mirror, TypeNumbers};
use crate::base::entity::{Entity, Realm};
use crate::base::error::Result;
use crate::base::memory::Stamp;
use crate::base::sort::ColdSort;
use crate::storage::Table;
use crate::storage::canonical::{Choice, Column, Eras, Writer};
use crate::storage::component::ComponentInfo;
use crate::world::World;

/// The most rows in a page. Only the pages that differ are encoded a second time, row by row.
const PAGE_ROWS: usize = 64;

/// The copy of a table is dropped once this many scans in a row have found it empty.
const EMPTY_SCANS: u64 = 4;

pub(crate) struct TableCopy {
    pub(crate) is_set: bool,
    /// The columns are sorted by name. A column of ticks follows that of its values.
    pub(crate) columns: Vec<ColumnCopy>,
    /// It divides the rows of a chunk.
    pub(crate) page_rows: usize,
    pub(crate) pages: Mirror<MirroredPage>,
    /// The number of the latest scan that found rows in its table.
    last_scan: u64,
}

pub(crate) struct ColumnCopy {
    pub(crate) number: usize,
    /// Whether its cells are the ticks when each row was added and last changed.
    pub(crate) is_ticks: bool,
    info: Arc<ComponentInfo>,
}

pub(crate) struct MirroredPage {
    pub(crate) entities: Arc<[Entity]>,
    columns: Box<[Arc<Cells>]>,
}

/// The values of one column of a page.
struct Cells {
    bytes: Box<[u8]>,
    /// Where each ends; empty if each has `width` bytes.
    ends: Box<[usize]>,
    width: usize,
}

impl MirroredPage {
    pub(crate) fn cell(&self, column: usize, row: usize) -> &[u8] {
        let Cells { bytes, ends, width } = &*self.columns[column];
        match ends.get(row) {
            Some(&end) => &bytes[row.checked_sub(1).map_or(0, |previous| ends[previous])..end],
            None => &bytes[row * width..][..*width],
        }
    }

    /// Whether a row that both pages have holds the same value in `column`.
    pub(crate) fn agrees(&self, other: &MirroredPage, column: usize, row: usize) -> bool {
        Arc::ptr_eq(&self.columns[column], &other.columns[column])
            || self.cell(column, row) == other.cell(column, row)
    }

    /// Each row of either page, and both pages if they have the same entity in it.
    pub(crate) fn rows(
        pair: [Option<&MirroredPage>; 2],
    ) -> impl Iterator<Item = (usize, Option<[&MirroredPage; 2]>)> {
        let rows = pair.iter().flatten().map(|page| page.entities.len()).max().unwrap_or(0);
        let both = pair[0].zip(pair[1]).map(<[_; 2]>::from);
        (0..rows).map(move |row| {
            (row, both.filter(|[old, new]| old.entities.get(row) == new.entities.get(row)))
        })
    }
}

impl Baseline {
    pub(super) fn scan_tables(&mut self, world: &World, writer: &mut Writer<'_>) -> Result<()> {
        let Self { tables, sets, scans, choice, with_ticks, types, seen, .. } = self;
        let storage = &world.storage();
        *scans += 1;
        for (id, table) in storage.occupied_tables(Realm::Simulated) {
            let components = &storage.component_lists[id.index()];
            let copy = match tables.get_mut(components) {
                Some(copy) => copy,
                None => {
                    let copy = TableCopy::new(table, false, choice, *with_ticks, types)?;
                    tables.entry(components.clone()).or_insert(copy)
                }
            };
            copy.last_scan = *scans;
            copy.scan(table, *seen, writer)?;
        }
        tables.retain(|_, copy| {
            if copy.last_scan != *scans {
                (0..copy.pages.end()).for_each(|gone| copy.pages.put(gone, None));
            }
            copy.pages.end() > 0 || *scans - copy.last_scan < EMPTY_SCANS
        });
        if tables.len() < tables.capacity() / 8 {
            tables.shrink_to_fit();
        }

        sets.resize_with(storage.sparse.iter(Realm::Simulated).len(), || None);
        let mut new = Vec::new();
        for (set, copy) in storage.sparse.iter(Realm::Simulated).zip(sets) {
            if let Some(copy) = copy {
                copy.scan(set.table(), *seen, writer)?;
            } else if set.table().len() > 0 && is_followed(set.info(), choice) {
                new.push((set, copy));
            }
        }
        new.cold_sort_by(|a, b| a.0.info().name().cmp(b.0.info().name()));
        for (set, slot) in new {
            let copy = TableCopy::new(set.table(), true, choice, *with_ticks, types)?;
            slot.insert(copy).scan(set.table(), *seen, writer)?;
        }
        Ok(())
    }
}

fn is_followed(info: &ComponentInfo, choice: &Choice) -> bool {
    !info.transient && choice.has(info)
}

impl TableCopy {
    /// A copy of `table` that has no rows yet.
    fn new(
        table: &Table,
        is_set: bool,
        choice: &Choice,
        with_ticks: bool,
        types: &mut TypeNumbers,
    ) -> Result<Self> {
        let mut infos: Vec<_> =
            table.components().filter(|info| is_followed(info, choice)).collect();
        infos.sort_unstable_by_key(|info| info.name());
        let mut columns = Vec::new();
        for info in infos {
            let number = types.component(info)?;
            let column = |is_ticks| ColumnCopy { number, is_ticks, info: info.clone() };
            columns.push(column(false));
            columns.extend((with_ticks && info.tracked).then(|| column(true)));
        }
        let page_rows = table.rows_per_chunk().min(PAGE_ROWS);
        Ok(Self { is_set, columns, page_rows, pages: Mirror::default(), last_scan: 0 })
    }

    fn scan(&mut self, table: &Table, seen: Stamp, writer: &mut Writer<'_>) -> Result<()> {
        let pages = table.len().div_ceil(self.page_rows);
        (pages..self.pages.end()).for_each(|gone| self.pages.put(gone, None));
        // Each written chunk with a column, or with `None` if its rows have changed places.
        let mut written = Vec::new();
        let columns = self.columns.iter().enumerate();
        let columns = columns.map(|(at, column)| (Some(at), Some(column.info.index())));
        for (at, component) in columns.chain([(None, None)]) {
            let stamps = table.stamps(component).iter().enumerate();
            let later = stamps.filter(|(_, stamp)| stamp.load(Relaxed) > seen);
            later.for_each(|(chunk, _)| written.push((chunk, at)));
        }
        let per_chunk = table.rows_per_chunk() / self.page_rows;
        // A write through `&` leaves no stamp, so the values that allow one are always compared.
        for (at, column) in self.columns.iter().enumerate() {
            if !column.is_ticks && column.info.has_shared_writes() {
                written.extend((0..pages.div_ceil(per_chunk)).map(|chunk| (chunk, Some(at))));
            }
        }
        // A table that only got shorter need not have stamped its last chunk.
        if let Some(last) = pages.checked_sub(1)
            && self.pages.get(last).map(|page| page.entities.len())
                != Some(table.len() - last * self.page_rows)
        {
            written.push((last / per_chunk, None));
        }
        written.sort_unstable();
        for chunk in written.chunk_by(|a, b| a.0 == b.0) {
            let first = chunk[0].0 * per_chunk;
            let is_written = |at| chunk[0].1.is_none() || chunk.iter().any(|one| one.1 == Some(at));
            for page in first..pages.min(first + per_chunk) {
                self.scan_page(table, page, &is_written, writer)?;
            }
        }
        Ok(())
    }

    fn scan_page(
        &mut self,
        table: &Table,
        page: usize,
        is_written: &dyn Fn(usize) -> bool,
        writer: &mut Writer<'_>,
    ) -> Result<()> {
        let rows = page * self.page_rows..table.len().min((page + 1) * self.page_rows);
        let entities = &table.entities()[rows.clone()];
        let old = self.pages.get(page).filter(|old| old.entities.len() == rows.len());
        let mut fresh = Vec::new();
        for (at, copy) in self.columns.iter().enumerate() {
            if let Some(old) = old {
                if !is_written(at) {
                    continue;
                }
                writer.out.clear();
                copy.encode(table, rows.clone(), writer)?;
                // No value's bytes begin with another's, so equal runs hold equal values.
                if *writer.out.bytes() == *old.columns[at].bytes {
                    continue;
                }
            }
            fresh.push((at, Arc::new(copy.cells(table, rows.clone(), writer)?)));
        }
        let same_entities = old.map(|old| &old.entities).filter(|old| ***old == *entities);
        if fresh.is_empty() && same_entities.is_some() {
            return Ok(());
        }
        let entities = same_entities.cloned().unwrap_or_else(|| entities.into());
        let columns = match old {
            None => fresh.into_iter().map(|(_, cells)| cells).collect(),
            Some(old) => {
                let mut columns = old.columns.clone();
                fresh.into_iter().for_each(|(at, cells)| columns[at] = cells);
                columns
            }
        };
        self.pages.put(page, Some(MirroredPage { entities, columns }));
        Ok(())
    }
}

impl ColumnCopy {
    fn encode(&self, table: &Table, rows: Range<usize>, writer: &mut Writer<'_>) -> Result<()> {
        let column = Column::new(table, &self.info).expect("the table has this `Data` component");
        if self.is_ticks {
            let lanes = column.ticks();
            let ticks = rows.flat_map(|row| lanes.map(|lane| lane[row]));
            ticks.for_each(|tick| writer.out.raw(&tick.0.to_le_bytes()));
            return Ok(());
        }
        Ok(writer.column(&[(column, rows)], &Eras::default())?)
    }

    fn cells(&self, table: &Table, rows: Range<usize>, writer: &mut Writer<'_>) -> Result<Cells> {
        writer.out.clear();
        let mut ends = [0; PAGE_ROWS];
        let ends = &mut ends[..rows.len()];
        for (row, end) in rows.zip(&mut *ends) {
            self.encode(table, row..row + 1, writer)?;
            *end = writer.out.bytes().len();
        }
        let width = ends[0];
        let is_even = ends.iter().zip(1..).all(|(end, count)| *end == count * width);
        let ends = if is_even { Box::default() } else { Box::from(&*ends) };
        Ok(Cells { bytes: writer.out.bytes().into(), ends, width })
    }
}
