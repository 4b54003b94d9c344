//! Decoding the rows of tables and sparse sets, straight into their columns.

use std::sync::Arc;

use super::conversion::Conversion;
use super::frames::FrameReader;
use crate::base::entity::Entity;
use crate::base::error::{Error, Result};
use crate::base::memory::{Now, Tick};
use crate::base::schema::codec::Decoder;
use crate::storage::canonical::{FRAME_ROWS, Frame, flags};
use crate::storage::component::ComponentInfo;
use crate::storage::{NewRows, Scratch, Storage, Table, Unattached};

/// The most memory that is set aside for rows that a save has announced and not yet delivered.
const MAX_BYTES_AHEAD: usize = 256 << 20;
/// The most lanes of a table, and of the sets whose components have moved into tables. Together
/// they stay within what a table can have.
pub(super) const MAX_LANES: usize = 30_000;

/// Turns a save's eras into ticks of the world that loads it.
#[derive(Clone, Copy)]
pub(super) struct EraTicks {
    /// The reading of the clock for era 0.
    pub(super) start: Now,
    pub(super) latest_era: usize,
    /// Whether every row counts as changed at the start, whatever its era.
    pub(super) flat: bool,
}

impl EraTicks {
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
    pub(super) unattached: Option<Unattached>,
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
    /// The reader of each component, by its number in the save.
    pub(super) columns: Vec<ColumnReader>,
    pub(super) timeline: EraTicks,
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
    pub(super) fn new(columns: Vec<ColumnReader>, timeline: EraTicks) -> Self {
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
        let mut table = (!heading.is_set).then(|| storage.awake_table(id));
        let mut left = heading.rows;
        let mut room = 0;
        while left > 0 {
            let count = left.min(FRAME_ROWS);
            let mut input = frames.expect(Frame::Rows)?;
            self.entities.clear();
            input.slice(count, &mut self.entities)?;
            if room < count {
                // One allocation is best, but the count is believed only once some rows have come.
                let trusted = if left < heading.rows { MAX_BYTES_AHEAD / (width + 8) } else { 0 };
                room = left.min(trusted).max(count);
                table.as_deref_mut().map_or(Ok(()), |table| reserve(table, room))?;
            }
            self.read_frame(&heading.numbers, table.as_deref_mut(), &mut input)?;
            input.finish()?;
            left -= count;
            room -= count;
        }
        Ok(())
    }

    /// Reads the columns of a frame whose entities were read. `table` has room for them, and its
    /// components are those of `numbers` that are `in_table`.
    fn read_frame(
        &mut self,
        numbers: &[usize],
        table: Option<&mut Table>,
        input: &mut Decoder<'_>,
    ) -> Result<()> {
        let Self { columns, timeline, scratch, entities } = self;
        let mut in_table = table.map(|table| NewRows::new(table, entities));
        for &number in numbers {
            let column = &mut columns[number];
            let stays = column.in_table().is_some();
            let tracked = column.has_flag(flags::TRACKED);
            let mut source =
                ColumnInput { input, scratch, timeline, tracked, rows: entities.len() };
            let ColumnReader { conversion, info, unattached } = column;
            match (&*info, &mut in_table) {
                (None, _) => {
                    conversion.skip(entities.len(), source.input)?;
                    source.skip_ticks()?;
                }
                (Some(info), Some(rows)) if stays => source.fill(rows, info, conversion)?,
                (Some(info), _) => {
                    let table = &mut unattached.get_or_insert_with(|| Unattached::new(info)).table;
                    reserve(table, entities.len())?;
                    let mut rows = NewRows::new(table, entities);
                    source.fill(&mut rows, info, conversion)?;
                    rows.finish(timeline.start.stamp);
                }
            }
        }
        in_table.into_iter().for_each(|rows| rows.finish(timeline.start.stamp));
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
struct ColumnInput<'a, 'b> {
    input: &'a mut Decoder<'b>,
    scratch: &'a mut Scratch,
    timeline: &'a EraTicks,
    /// Whether the component was tracked when it was saved.
    tracked: bool,
    rows: usize,
}

impl ColumnInput<'_, '_> {
    fn fill(
        &mut self,
        rows: &mut NewRows,
        info: &ComponentInfo,
        conversion: &mut Conversion,
    ) -> Result<()> {
        let decode = &mut |input: &mut Decoder<'_>| rows.decode(info.index(), self.scratch, input);
        conversion.read(self.rows, self.input, decode)?;
        if info.tracked { rows.set_ticks(info.index(), || self.tick()) } else { self.skip_ticks() }
    }

    /// The next of the rows' added ticks, or after those of their changed ticks. Rows that were
    /// saved without ticks count as new to every system.
    #[inline]
    fn tick(&mut self) -> Result<Tick> {
        let latest = self.timeline.latest_era;
        self.timeline.tick(if self.tracked && latest > 0 { self.input.count()? } else { latest })
    }

    fn skip_ticks(&mut self) -> Result<()> {
        let count = if self.tracked { 2 * self.rows } else { 0 };
        (0..count).try_for_each(|_| self.tick().map(drop))
    }
}
