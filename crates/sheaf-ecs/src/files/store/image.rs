//! The state that a store is meant to hold, and the records that say so.

use super::ids::IdsMirror;
use super::records::{Digest, Records, digest, id_bytes, kind};
use crate::base::entity::Entity;
use crate::base::error::Result;
use crate::base::memory::Tick;
use crate::base::schema::Schema;
use crate::base::schema::codec::{Codec, Decoder, Encoder, Outcome};
use crate::files::baseline::{Baseline, Describing, Mirror, MirroredPage, TableCopy, View};
use crate::storage::canonical::{Frame, Legend, Sink, Writer};
use crate::world::World;

/// A copy of the state as of the latest successful commit.
pub(super) struct Committed {
    baseline: Baseline,
    ids: IdsMirror,
    /// The records of what has no stamps, as accepted and as last scanned.
    unstamped: [Records; 2],
}

impl Committed {
    pub(super) fn new() -> Self {
        let mut baseline = Baseline::default();
        baseline.with_ticks = true;
        Self { baseline, ids: IdsMirror::default(), unstamped: Default::default() }
    }

    /// Becomes the state of `world`.
    pub(super) fn begin(&mut self, world: &World) -> Result<()> {
        self.look(world).map(|()| self.accept())
    }

    /// The old and the new records wherever `world` may differ.
    pub(super) fn scan(&mut self, world: &World) -> Result<[Records; 2]> {
        world.check_between_frames("commit to a store")?;
        self.look(world)?;
        let mut sides = self.describe(View::Changes);
        sides.iter_mut().zip(&self.unstamped).for_each(|(side, more)| side.append(more));
        Ok(sides)
    }

    /// Takes on what the latest scan, which succeeded, has found.
    pub(super) fn accept(&mut self) {
        self.baseline.accept();
        self.ids.accept();
        self.unstamped[0] = std::mem::take(&mut self.unstamped[1]);
    }

    /// Every record.
    pub(super) fn whole(&self) -> Records {
        let [_, mut all] = self.describe(View::Whole);
        all.append(&self.unstamped[0]);
        all
    }

    fn look(&mut self, world: &World) -> Result<()> {
        self.baseline.scan(world)?;
        self.baseline.types.check_fit_for_save()?;
        self.ids.scan(&world.storage().entities.simulated, self.baseline.seen());
        self.unstamped[1] = unstamped(world)?;
        Ok(())
    }

    fn digest(&self, number: usize) -> Digest {
        digest(self.baseline.types.all[number].name.as_bytes())
    }

    fn describe(&self, view: View) -> [Records; 2] {
        let baseline = &self.baseline;
        let mut sides = <[Records; 2]>::default();
        self.ids.describe(view, &mut sides);
        for one in baseline.types.introduced(view) {
            let key = [&[kind::TYPE, one.kind as u8][..], &digest(one.name.as_bytes())];
            sides[1].push(&key, &[one.saved_entry.as_ref().unwrap_or(&one.entry)]);
        }
        baseline.tables().for_each(|table| self.table(table, view, &mut sides));
        for (number, links) in &baseline.relations {
            let relation = self.digest(*number);
            each(links, view, &mut sides, |link, records| {
                let [source, target] = link.ends.map(id_bytes);
                let [first, second] = link.leaders.map(|leader| leader.map_or([0; 8], id_bytes));
                let key = [&[kind::LINK][..], &relation, &source, &target];
                records.push(&key, &[&first, &second, &link.payload]);
            });
        }
        each(&baseline.keys, view, &mut sides, |(holder, key), records| {
            records.push(&[&[kind::KEY], &id_bytes(*holder)], &[key.as_bytes()]);
        });
        each(&baseline.states, view, &mut sides, |stack, records| {
            let mut out = Encoder::new();
            for (tag, covered) in stack {
                out.raw(&self.digest(*tag));
                out.count(covered.len());
                covered.iter().for_each(|entity: &Entity| out.raw(&id_bytes(*entity)));
            }
            records.push(&[&[kind::STATES]], &[out.bytes()]);
        });
        each(&baseline.resources, view, &mut sides, |(number, value), records| {
            records.push(&[&[kind::RESOURCE], &self.digest(*number)], &[value]);
        });
        sides
    }

    fn table(&self, table: &TableCopy, view: View, sides: &mut [Records; 2]) {
        if table.pages.pairs(view).next().is_none() {
            return;
        }
        let values = table.columns.iter().filter(|column| !column.is_ticks);
        let heading: Vec<u8> = values.flat_map(|column| self.digest(column.number)).collect();
        let kind = [if table.is_set { kind::SET } else { kind::TABLE }];
        let id = digest(&heading);
        let columns = 0..table.columns.len();
        let mut out = Encoder::new();
        for (number, pair) in table.pages.pairs(view) {
            for (row, stays) in MirroredPage::rows(pair) {
                if stays
                    .is_some_and(|[old, new]| columns.clone().all(|at| old.agrees(new, at, row)))
                {
                    continue;
                }
                let position = (number * table.page_rows + row) as u32;
                for (side, page) in sides.iter_mut().zip(pair) {
                    let Some(page) = page.filter(|page| row < page.entities.len()) else {
                        continue;
                    };
                    if position == 0 {
                        side.push(&[&kind, &id], &[&heading]);
                    }
                    out.clear();
                    for (at, column) in table.columns.iter().enumerate() {
                        let cell = page.cell(at, row);
                        if !column.is_ticks {
                            out.count(cell.len());
                        }
                        out.raw(cell);
                    }
                    let key = [&kind[..], &id, &position.to_be_bytes()];
                    side.push(&key, &[&id_bytes(page.entities[row]), out.bytes()]);
                }
            }
        }
    }
}

fn each<T>(
    mirror: &Mirror<T>,
    view: View,
    sides: &mut [Records; 2],
    describe: impl Fn(&T, &mut Records),
) {
    for (_, pair) in mirror.pairs(view) {
        for (side, item) in sides.iter_mut().zip(pair) {
            item.inspect(|item| describe(item, side));
        }
    }
}

/// The range of ids, and the parts of the state that the baseline has no copy of.
fn unstamped(world: &World) -> Result<Records> {
    let sections = world.unmirrored_sections()?;
    let last_runs: Vec<_> = sections.iter().flat_map(|section| section.last_runs()).collect();
    let mut sink = FrameRecords { records: Records::default(), last_runs: last_runs.into_iter() };
    let mut writer = Writer::new(Encoder::new(), &mut sink);
    let range = world.storage().entities.simulated.own_range();
    [range.start, range.end].encode(&mut writer.out)?;
    sections.iter().try_for_each(|section| section.write_ids(&mut writer))?;
    writer.send(Frame::Ids)?;
    sections.iter().try_for_each(|section| section.write(&Legend::default(), &mut writer))?;
    Ok(sink.records)
}

/// Makes a record of each frame, under the name that the frame starts with.
struct FrameRecords {
    records: Records,
    /// A store has ticks where a save has eras, so each system's record starts with one of these.
    last_runs: std::vec::IntoIter<Option<Tick>>,
}

impl Sink for FrameRecords {
    fn frame(&mut self, frame: Frame, payload: &[u8]) -> Result<()> {
        if frame == Frame::Ids {
            self.records.push(&[&[kind::RANGE]], &[payload]);
            return Ok(());
        }
        let name = String::decode(&mut Decoder::new(payload))?;
        let key = [&[kind::of_frame(frame)], name.as_bytes()];
        if frame == Frame::System {
            let last_run = self.last_runs.next().flatten().unwrap_or_default();
            self.records.push(&key, &[&last_run.0.to_le_bytes(), payload]);
        } else {
            self.records.push(&key, &[payload]);
        }
        Ok(())
    }

    fn describe(&mut self, schema: &Schema, out: &mut Encoder) -> Outcome {
        Describing.describe(schema, out)
    }
}
