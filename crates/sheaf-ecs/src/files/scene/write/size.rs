//! Refusing a world that is too large for a scene, before its text is built.

use toml_edit::{Item, Table};
use xxhash_rust::xxh3::xxh3_64;

use super::editor::Editor;
use super::unfit;
use crate::base::entity::Entity;
use crate::base::error::{Error, Result};
use crate::files::scene::plan::{Contents, PlannedPart, weight};
use crate::files::scene::{MAX_BYTES, MAX_ENTITIES, MAX_VALUES};

/// How many entities are measured to estimate the size of many.
const SAMPLE: usize = 2048;

/// How much of its limit a scene has used, in bytes and in values. The limits are both 1.
#[derive(Clone, Copy, Default)]
pub(super) struct Size([f64; 2]);

impl Size {
    pub(super) fn of_values(contents: &Contents) -> Self {
        let values = contents.values.iter().map(|given| &given.value);
        let all = values.chain(contents.links.iter().map(|link| &link.payload));
        Self([0.0, all.map(weight).sum::<usize>() as f64 / MAX_VALUES as f64])
    }

    pub(super) fn of_table(name: &str, table: &Item) -> Self {
        Self::of_bytes("[entity.]\n\n".len() + name.len() + table.to_string().len())
    }

    pub(super) fn of_bytes(bytes: usize) -> Self {
        Self([bytes as f64 / MAX_BYTES as f64, 0.0])
    }

    /// Fails once a limit is passed.
    pub(super) fn add(&mut self, other: Self) -> Result<()> {
        *self = self.plus(other);
        match self.0 {
            [bytes, _] if bytes > 1.0 => Err(too_large(MAX_BYTES >> 20, "MiB")),
            [_, values] if values > 1.0 => Err(too_large(MAX_VALUES, "values")),
            _ => Ok(()),
        }
    }

    fn plus(self, other: Self) -> Self {
        Self([self.0[0] + other.0[0], self.0[1] + other.0[1]])
    }
}

pub(super) fn check_count(entities: usize) -> Result<()> {
    if entities > MAX_ENTITIES { Err(too_large(MAX_ENTITIES, "entities")) } else { Ok(()) }
}

fn too_large(limit: usize, unit: &str) -> Error {
    let help = "write a part of the world with `entities`, or the whole of it as a save";
    unfit(format_args!("the world is too large: a scene holds at most {limit} {unit}"), help)
}

impl Editor<'_> {
    /// Writing up to a limit takes seconds, so many new entities are measured first.
    /// A sample settles it, unless the scene is near a limit.
    pub(super) fn check_size(&self, entities: &[(Entity, String)]) -> Result<()> {
        if entities.len() < 4 * SAMPLE {
            return Ok(());
        }
        let scale = entities.len() as f64 / SAMPLE as f64;
        let mut likely = Size::default();
        let mut least = Size::default();
        for number in 0..SAMPLE {
            // A fixed stride could fall in step with the order of spawning.
            let position = xxh3_64(&(number as u64).to_le_bytes()) % entities.len() as u64;
            let size = self.measure(&entities[position as usize])?.0.map(|share| share * scale);
            likely = likely.plus(Size(size));
            // With the cap, no few large entities decide, and the margin of a fifth is more than
            // five standard errors.
            least.add(Size(size.map(|share| 0.8 * share.min(4.0 / SAMPLE as f64))))?;
        }
        if likely.0.iter().any(|share| *share > 0.5) {
            let mut exact = Size::default();
            entities.iter().try_for_each(|entity| exact.add(self.measure(entity)?))?;
        }
        // Writing finds these again.
        self.omissions.take();
        Ok(())
    }

    fn measure(&self, (entity, name): &(Entity, String)) -> Result<Size> {
        let part = PlannedPart::default();
        let live = self.live(*entity, &part)?;
        let mut table = Item::Table(Table::new());
        self.contents(&mut table, &live, &part)?;
        Ok(Size::of_values(&live.contents).plus(Size::of_table(name, &table)))
    }
}
