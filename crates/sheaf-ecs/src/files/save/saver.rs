//! Saving a world, or a part of one.

use std::fmt;
use std::io::{self, Write};
use std::path::Path;

use hashbrown::HashSet;

use super::frames::FrameWriter;
use super::progress::{Report, Reporting};
use super::{MAX_COMPONENTS, file};
use crate::base::entity::Entity;
use crate::base::error::{Error, Result};
use crate::base::schema::codec::{Decoder, Encoder, Outcome, decode_value};
use crate::base::schema::{Data, Schema};
use crate::storage::canonical::{Choice, Frame, Outline, Selection, Sink, TypePick, Writer};
use crate::storage::component::Component;
use crate::storage::relation::Relation;
use crate::storage::resource::Resource;
use crate::world::World;

/// Says what to leave out of a save. See [`World::saver`].
#[must_use = "nothing is written until `save` or `save_to_path` is called"]
pub struct Saver<'w> {
    world: &'w World,
    entities: Option<HashSet<Entity>>,
    choice: Choice,
    report: Option<Report<'w>>,
}

impl World {
    /// Starts a save that leaves out some entities or types. What is left out need not be `Data`.
    pub fn saver(&self) -> Saver<'_> {
        Saver { world: self, entities: None, choice: Choice::default(), report: None }
    }
}

impl<'w> Saver<'w> {
    /// Saves only these entities, and those of any other call, with the links between them. Dead
    /// ones are ignored. Events and what systems remember are left out too.
    pub fn entities(mut self, entities: impl IntoIterator<Item: Into<Entity>>) -> Self {
        self.entities.get_or_insert_default().extend(entities.into_iter().map(Into::into));
        self
    }

    /// Leaves out the component `C`.
    pub fn without<C: Component>(self) -> Self {
        Self { choice: self.choice.without(TypePick::component::<C>()), ..self }
    }

    /// Leaves out the relation `R`.
    pub fn without_relation<R: Relation>(self) -> Self {
        Self { choice: self.choice.without(TypePick::relation::<R>()), ..self }
    }

    /// Leaves out the resource `R`.
    pub fn without_resource<R: Resource>(self) -> Self {
        Self { choice: self.choice.without(TypePick::resource::<R>()), ..self }
    }

    /// Leaves out any component, relation or resource that has this stable name or alias. If there
    /// is none, saving fails.
    pub fn without_type(self, name: &str) -> Self {
        Self { choice: self.choice.without(TypePick::named(name)), ..self }
    }

    /// Leaves out every resource.
    pub fn without_resources(self) -> Self {
        Self { choice: self.choice.without_resources(), ..self }
    }

    /// Leaves out every key.
    pub fn without_keys(self) -> Self {
        Self { choice: self.choice.keys(false), ..self }
    }

    /// Calls `report` now and then with the number of bytes written so far. An error from it ends
    /// the save, and `save_to_path` then leaves the old file as it was.
    pub fn on_progress(self, report: &'w (dyn Fn(u64) -> io::Result<()> + Sync)) -> Self {
        Self { report: Some(report), ..self }
    }

    /// As [`World::save`].
    pub fn save(&self, mut output: impl Write) -> Result<()> {
        self.write(&mut output)
    }

    /// As [`World::save_to_path`].
    pub fn save_to_path(&self, path: impl AsRef<Path>) -> Result<()> {
        file::replace(path.as_ref(), &mut |file| self.write(file))
    }

    fn write(&self, output: &mut dyn Write) -> Result<()> {
        match self.entities {
            None => self.world.check_between_frames("save")?,
            // Chosen entities come without what systems remember, so a system can save them.
            Some(_) => self.world.check_between_changes("save")?,
        }
        if self.world.may_have_commands() {
            return Err(Error::UnappliedCommands);
        }
        let choice = self.choice.resolved(self.world)?;
        let outline = self.world.outline(&Selection {
            only: self.entities.clone(),
            choice,
            ..Selection::default()
        })?;
        if outline.legend.components.len() > MAX_COMPONENTS {
            return Err(super::too_many_components());
        }
        let ids = &self.world.storage().entities.simulated;
        let (free, withheld) = match &self.entities {
            None => (ids.free_list(), ids.withheld()),
            Some(only) => (&[][..], outsiders(&outline, only)?),
        };
        if self.entities.is_none() {
            self.world.note_saved_state();
        }
        let mut output = Reporting::new(output, self.report);
        let mut frames = FrameWriter::begin(&mut output)?;
        Writer::new(Encoder::new(), &mut frames).world(&outline, free, &withheld)
    }
}

impl fmt::Debug for Saver<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Saver").field("choice", &self.choice).finish_non_exhaustive()
    }
}

/// The entities that a partial save refers to but does not hold, one for each index. Withholding
/// these keeps such references dead, without listing every id of the world.
fn outsiders(outline: &Outline<'_>, only: &HashSet<Entity>) -> Result<Vec<Entity>> {
    let mut mentions = Mentions(Vec::new());
    Writer::new(Encoder::new(), &mut mentions).world(outline, &[], &[])?;
    let saved =
        only.iter().filter(|entity| outline.storage.entities.simulated.find(**entity).is_some());
    let taken: HashSet<u32> = saved.map(|entity| entity.index()).chain([u32::MAX]).collect();
    let mut outsiders = mentions.0;
    outsiders.retain(|entity| !taken.contains(&entity.index()) && !entity.is_transient());
    outsiders.sort_unstable_by_key(|entity| (entity.index(), !entity.generation()));
    outsiders.dedup_by_key(|entity| entity.index());
    Ok(outsiders)
}

/// Collects every entity that a value holds.
struct Mentions(Vec<Entity>);

impl Sink for Mentions {
    fn frame(&mut self, _: Frame, _: &[u8]) -> Result<()> {
        Ok(())
    }

    fn inspect(&mut self, schema: &Schema, count: usize, bytes: &[u8]) -> Outcome {
        if schema.may_hold_entities() {
            let mut input = Decoder::new(bytes);
            for _ in 0..count {
                decode_value(schema, &mut input)?.for_each_entity(|entity| self.0.push(entity));
            }
        }
        Ok(())
    }
}
