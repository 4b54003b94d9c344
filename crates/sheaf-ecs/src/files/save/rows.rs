//! Decoding the rows of tables and sparse sets, straight into their columns.

use std::sync::Arc;

use super::conversion::Conversion;
use super::frames::FrameReader;
use crate::base::entity::Entity;
use crate::base::error::{Error, Result};
use crate::base::memory::{DropFn, FirstPanic, Now, Stamp, Tick};
use crate::base::schema::codec::Decoder;
use crate::history::canonical::{FRAME_ROWS, Frame, Scratch, flags};
use crate::storage::component::{ComponentInfo, DataOps};
use crate::storage::{Loose, Storage, Table, Ticks};

/// The most memory that is set aside for rows that a save has announced and not yet delivered.
const MAX_BYTES_AHEAD: usize = 256 << 20;
/// The most lanes of a table, and of the sets whose components have moved into tables. Together
/// they stay within what a table can have.
pub(super) const MAX_LANES: usize = 30_000;

/// Turns a save's eras into ticks of the world that loads it.
#[derive(Clone, Copy)]
pub(super) struct Timeline {
    /// Its tick is that of era 0.
    pub(super) start: Now,
    pub(super) latest_era: usize,
    /// Whether every row counts as changed at the start, whatever its era.
    pub(super) flat: bool,
}

impl Timeline {
    pub(super) fn tick(&self, era: usize) -> Result<Tick> {
        if era > self.latest_era {
            return Err(Error::damaged("a change or a system's run lies in the future"));
        }
        Ok(Tick(self.start.tick.0 + if self.flat { 0 } else { era as u64 }))
    }
}

/// Reads the values of one of a save's components.
pub(super) struct ColumnReader {
    pub(super) conversion: Conversion,
    /// `None` if the values are passed over. Otherwise it is `Data`.
    pub(super) info: Option<Arc<ComponentInfo>>,
    /// The values that cannot go into their entities' tables as those are read.
    pub(super) loose: Option<Loose>,
}

impl ColumnReader {
    fn has_flag(&self, flag: u8) -> bool {
        self.conversion.entry.flags & flag != 0
    }

    /// The component, if it was in tables and still is.
    fn in_table(&self) -> Option<&Arc<ComponentInfo>> {
        self.info.as_ref().filter(|info| !info.is_sparse() && !self.has_flag(flags::SPARSE))
    }
}

/// Reads tables and sets. The entities that it puts in tables are not in the directory yet.
pub(super) struct RowReader {
    /// By their numbers in the save.
    pub(super) columns: Vec<ColumnReader>,
    pub(super) timeline: Timeline,
    scratch: Scratch,
    entities: Vec<Entity>,
}

/// What a `Table` or `Set` frame announces.
pub(super) struct Heading {
    is_set: bool,
    numbers: Vec<usize>,
    rows: usize,
}

impl RowReader {
    /// The components of `columns` are distinct.
    pub(super) fn new(columns: Vec<ColumnReader>, timeline: Timeline) -> Self {
        Self { columns, timeline, scratch: Scratch::default(), entities: Vec::new() }
    }

    pub(super) fn heading(&self, is_set: bool, input: &mut Decoder<'_>) -> Result<Heading> {
        let numbers: Vec<_> =
            (0..input.length()?).map(|_| input.count()).collect::<Result<_, _>>()?;
        let rows = input.count()?;
        input.finish()?;
        let fits = |number: &usize| {
            self.columns.get(*number).is_some_and(|one| one.has_flag(flags::SPARSE) == is_set)
        };
        if !(numbers.iter().all(fits) && numbers.is_sorted_by(|a, b| a < b))
            || (is_set && numbers.len() != 1)
        {
            return Err(Error::damaged("a table or a set lists components that it cannot have"));
        } else if rows == 0 || rows > u32::MAX as usize {
            return Err(Error::damaged(format_args!("a table or a set has {rows} rows")));
        }
        Ok(Heading { is_set, numbers, rows })
    }

    /// Reads the frames that follow `heading`. `storage` is the one that the components are of.
    pub(super) fn read(
        &mut self,
        heading: &Heading,
        frames: &mut FrameReader<'_>,
        storage: &mut Storage,
    ) -> Result<()> {
        let infos = heading.numbers.iter().filter_map(|number| self.columns[*number].in_table());
        if infos.clone().map(|info| info.lane_count()).sum::<usize>() > MAX_LANES {
            return Err(too_many_lanes());
        }
        let width: usize =
            infos.clone().map(|info| info.size() + 16 * usize::from(info.tracked)).sum();
        let id = storage.table_for(infos.map(|info| info.index()).collect());
        let mut table = (!heading.is_set).then(|| &mut storage.tables[id.index()]);
        let (mut left, mut room) = (heading.rows, 0);
        while left > 0 {
            let (count, mut input) = (left.min(FRAME_ROWS), frames.expect(Frame::Rows)?);
            self.entities.clear();
            input.slice(count, &mut self.entities)?;
            if room < count {
                // One allocation is best, but the count is believed only once some rows have come.
                let trusted = if left < heading.rows { MAX_BYTES_AHEAD / (width + 8) } else { 0 };
                room = left.min(trusted).max(count);
                table.as_deref_mut().map_or(Ok(()), |table| reserve(table, room))?;
            }
            // SAFETY: the table has room, and exactly the columns that are `in_table`.
            unsafe { self.read_frame(&heading.numbers, table.as_deref_mut(), &mut input)? };
            input.finish()?;
            (left, room) = (left - count, room - count);
        }
        Ok(())
    }

    /// Reads the columns of a frame whose entities were read.
    ///
    /// # Safety
    /// `table` has room for them, and its components are those of `numbers` that are `in_table`.
    unsafe fn read_frame(
        &mut self,
        numbers: &[usize],
        table: Option<&mut Table>,
        input: &mut Decoder<'_>,
    ) -> Result<()> {
        let Self { columns, timeline, scratch, entities } = self;
        let mut in_table = table.map(|table| NewRows::new(table, entities));
        for &number in numbers {
            let column = &mut columns[number];
            let (stays, tracked) = (column.in_table().is_some(), column.has_flag(flags::TRACKED));
            let mut source = Source { input, scratch, timeline, tracked };
            let ColumnReader { conversion, info, loose } = column;
            match (&*info, &mut in_table) {
                (None, _) => {
                    conversion.skip(entities.len(), source.input)?;
                    source.eras(entities.len(), &mut |_, _, _| {})?;
                }
                // SAFETY: the caller's promise.
                (Some(info), Some(rows)) if stays => unsafe {
                    rows.fill(info, conversion, &mut source)?
                },
                (Some(info), _) => {
                    let table = &mut loose.get_or_insert_with(|| Loose::new(info)).table;
                    reserve(table, entities.len())?;
                    let mut rows = NewRows::new(table, entities);
                    // SAFETY: the table has room, and this one column.
                    unsafe {
                        rows.fill(info, conversion, &mut source)?;
                        rows.finish(timeline.start.stamp);
                    }
                }
            }
        }
        // SAFETY: every column of the table was filled.
        in_table.into_iter().for_each(|rows| unsafe { rows.finish(timeline.start.stamp) });
        Ok(())
    }
}

pub(super) fn too_many_lanes() -> Error {
    Error::UnfitSave { problem: format!("an entity has over {MAX_LANES} columns").into() }
}

fn reserve(table: &mut Table, rows: usize) -> Result<()> {
    let fits = rows <= u32::MAX as usize - table.len() && table.try_reserve(rows);
    let problem = || format!("there is no memory for {rows} more rows").into();
    if fits { Ok(()) } else { Err(Error::UnfitSave { problem: problem() }) }
}

/// What a column of one frame is read from.
struct Source<'a, 'b> {
    input: &'a mut Decoder<'b>,
    scratch: &'a mut Scratch,
    timeline: &'a Timeline,
    /// Whether the component was tracked when it was saved.
    tracked: bool,
}

impl Source<'_, '_> {
    /// Calls `set` with 0 and each row's added tick, and then with 1 and its changed tick. Rows that
    /// were saved without ticks count as new to every system.
    fn eras(&mut self, count: usize, set: &mut dyn FnMut(usize, usize, Tick)) -> Result<()> {
        let latest = self.timeline.latest_era;
        for lane in 0..2 {
            for row in 0..count {
                let era = if self.tracked && latest > 0 { self.input.count()? } else { latest };
                set(lane, row, self.timeline.tick(era)?);
            }
        }
        Ok(())
    }
}

/// Rows past the end of a table that are being filled. Unless they are finished, an error or a panic
/// drops the values that they have.
struct NewRows<'a> {
    table: &'a mut Table,
    entities: &'a [Entity],
    /// The first value of each filled column that needs dropping, and the size of one.
    filled: Vec<(DropFn, *mut u8, usize)>,
}

impl<'a> NewRows<'a> {
    fn new(table: &'a mut Table, entities: &'a [Entity]) -> Self {
        Self { table, entities, filled: Vec::new() }
    }

    /// # Safety
    /// The table has room for the rows, and a column of `info` that was not filled yet.
    unsafe fn fill(
        &mut self,
        info: &ComponentInfo,
        conversion: &mut Conversion,
        source: &mut Source<'_, '_>,
    ) -> Result<()> {
        let data: &dyn DataOps = info.data.as_deref().expect("the component is `Data`");
        let (count, first) = (self.entities.len(), self.table.place_of(info, self.table.len()));
        let (scratch, filled) = (&mut *source.scratch, &mut self.filled);
        // SAFETY: either way there are `count` places for values. Those that need dropping are
        // stored whole, and so are decoded where they stay.
        conversion.read(count, source.input, &mut |input| unsafe {
            if !info.is_stored_whole() {
                data.decode(scratch.places(info, count), count, input)?;
                scratch.scatter(info, first.lane, first.row..first.row + count);
            } else {
                let places = (*first.lane).at(first.row);
                data.decode(places, count, input)?;
                filled.extend(info.drop.map(|drop| (drop, places, info.size())));
            }
            Ok(())
        })?;
        if info.tracked {
            // SAFETY: the column is tracked, and the rows are within the capacity.
            unsafe {
                let ticks = Ticks(first.lane.add(info.lanes.len()));
                let lanes = [ticks.added(), ticks.changed()];
                source.eras(count, &mut |lane, row, tick| {
                    lanes[lane].add(first.row + row).write(tick)
                })
            }
        } else if source.tracked {
            source.eras(count, &mut |_, _, _| {})
        } else {
            Ok(())
        }
    }

    /// # Safety
    /// Every column of the table was filled.
    unsafe fn finish(mut self, now: Stamp) {
        self.filled.clear();
        // SAFETY: the caller's promise.
        unsafe { self.table.take_in(self.entities, now) }
    }
}

impl Drop for NewRows<'_> {
    fn drop(&mut self) {
        let mut panic = FirstPanic::default();
        for &(drop, first, size) in &self.filled {
            for row in 0..self.entities.len() {
                // SAFETY: the value was decoded, and the table never took it in.
                panic.catch(|| unsafe { drop(first.add(row * size)) });
            }
        }
        if !std::thread::panicking() {
            panic.resume();
        }
    }
}
