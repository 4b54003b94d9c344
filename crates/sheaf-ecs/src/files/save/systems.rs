//! Reading what systems remember: their last runs, their locals, events and removals.

use std::any::Any;
use std::sync::Arc;

use super::conversion::{Conversion, Form, TypeEntry, padding};
use super::draft::unbox_value;
use super::parts::{FrameInput, ReadFrames};
use super::rows::EraTicks;
use super::types::{Found, Types};
use crate::base::entity::Entity;
use crate::base::error::{Error, Result};
use crate::base::schema::Data;
use crate::base::schema::codec::{Codec, Decoder};
use crate::storage::canonical::Frame;
use crate::storage::component::{ComponentType, Registry};
use crate::storage::resource::Boxed;
use crate::system::{
    Absence, Erased, LoadedLocal, LoadedMemory, MAX_MISSED, Origin, Provenance, SavedLog,
    SavedPositions, SavedSystem, SystemMemory,
};

impl ReadFrames for SystemMemory {
    const KINDS: &[Frame] = &[Frame::System, Frame::Events, Frame::Removals, Frame::Seen];

    fn read(loaded: &mut LoadedMemory, frame: &mut FrameInput) -> Result<()> {
        let FrameInput { kind, input, name, storage, types, rows } = frame;
        match kind {
            Frame::System => loaded.system(input, types, &rows.timeline),
            Frame::Seen => loaded.seen(input),
            Frame::Events => loaded.events(input, types),
            _ => {
                let saved =
                    rows.columns.binary_search_by_key(name, |one| &one.conversion.entry.name);
                // A component that has rows was resolved with the help of its schema, or was just
                // defined.
                let found = match saved.map(|number| &rows.columns[number].info) {
                    Ok(Some(info)) => Found::Known(info.kind.clone()),
                    Ok(None) => Found::Dropped,
                    Err(_) => types.removed(name)?,
                };
                loaded.removals(input, found, &mut storage.components)
            }
        }
    }
}

/// Each method reads one frame.
impl LoadedMemory {
    fn system(
        &mut self,
        input: &mut Decoder<'_>,
        types: &mut Types<'_>,
        timeline: &EraTicks,
    ) -> Result<()> {
        let name = String::decode(input)?.into();
        let first_unseen = input.count()?;
        timeline.tick(first_unseen)?;
        let last_run = first_unseen.checked_sub(1).map(|era| timeline.tick(era)).transpose()?;
        let mut locals = Vec::new();
        for _ in 0..input.length()? {
            let mut local = None;
            if bool::decode(input)? {
                let (found, conversion) = types.local(TypeEntry::read(input, 0)?)?;
                let values = read_values(found, conversion, 1, input, types)?;
                local = values
                    .and_then(|(origin, mut one)| Some(LoadedLocal { origin, value: one.pop()? }));
            }
            locals.push(local);
        }
        // Format 1 has no provenance, and neither has a system that was loaded from it.
        let provenance = (!input.rest().is_empty()).then(|| read_provenance(input)).transpose()?;
        self.systems.push(SavedSystem { name, provenance, last_run, asks: false, locals });
        Ok(())
    }

    fn seen(&mut self, input: &mut Decoder<'_>) -> Result<()> {
        let (name, resources): (String, Vec<(String, bool)>) = Codec::decode(input)?;
        let position = self.systems.binary_search_by_key(&&*name, |system| &system.name);
        let system = position.ok().map(|position| &mut self.systems[position]);
        let Some(SavedSystem { last_run: Some(last_run), asks, .. }) = system else {
            return Err(Error::damaged(format_args!(
                "`{name}` has seen resources, but has not run"
            )));
        };
        *asks = true;
        for (resource, is_unchanged) in resources {
            let earliest = self.seen_resources.entry(resource).or_default();
            for tick in &mut earliest[..1 + usize::from(is_unchanged)] {
                *tick = Some(tick.map_or(*last_run, |other| other.min(*last_run)));
            }
        }
        Ok(())
    }

    fn events(&mut self, input: &mut Decoder<'_>, types: &mut Types<'_>) -> Result<()> {
        let (found, conversion) = types.event(TypeEntry::read(input, 0)?)?;
        let count = input.length()?;
        let is_tag = conversion.is_tag;
        let values = read_values(found, conversion, count, input, types)?;
        padding(if is_tag { count } else { 0 }, input)?;
        let positions = read_positions(count, input)?;
        self.logs
            .events
            .extend(values.map(|(origin, items)| (origin, SavedLog { items, positions })));
        Ok(())
    }

    fn removals(
        &mut self,
        input: &mut Decoder<'_>,
        found: Found<ComponentType>,
        components: &mut Registry,
    ) -> Result<()> {
        let TypeEntry { name, schema, .. } = TypeEntry::read(input, 0)?;
        if schema != *Entity::schema() {
            return Err(Error::damaged(format_args!("the removals of `{name}` are not entities")));
        }
        let entities = Vec::<Entity>::decode(input)?;
        let log = SavedLog { positions: read_positions(entities.len(), input)?, items: entities };
        match found {
            Found::Known(kind) => {
                let component = components.register_type(&kind);
                if self.logs.removals.iter().any(|(other, _)| *other == component) {
                    let problem = format!("several of its components answer to `{}`", kind.name());
                    return Err(Error::UnfitSave { problem: problem.into() });
                }
                self.logs.removals.push((component, log));
            }
            Found::Kept => self.logs.kept_removals.push((name.into(), log)),
            Found::Dropped => {}
        }
        Ok(())
    }
}

/// Reads `count` locals or events; `None` if their type is transient by now.
fn read_values(
    found: Found<Erased>,
    mut conversion: Conversion,
    count: usize,
    input: &mut Decoder<'_>,
    types: &mut Types<'_>,
) -> Result<Option<(Origin, Vec<Boxed>)>> {
    let name = conversion.entry.name.as_str().into();
    let schema = conversion.entry.schema.clone();
    let (origin, form) = match found {
        Found::Known(kind) => (Origin::Rust(kind), Form::Rust(kind.data().expect("it is `Data`"))),
        Found::Kept => (Origin::Kept(name, schema.clone()), Form::Value(&schema)),
        Found::Dropped => return Ok(conversion.skip(count, input).map(|()| None)?),
    };
    let values = conversion.read_boxed(count, input, form)?;
    types.dropped.extend(conversion.dropped());
    let sendable = |value: Box<dyn Any>| match origin {
        Origin::Rust(kind) => kind.sendable(value),
        Origin::Kept(..) => Box::new(unbox_value(value)),
    };
    let values = values.into_iter().map(sendable).collect();
    Ok(Some((origin, values)))
}

fn read_provenance(input: &mut Decoder<'_>) -> Result<Arc<Provenance>> {
    let (label, path, signature, place) = Codec::decode(input)?;
    Ok(Arc::new(Provenance { label, path, signature, place }))
}

/// Reads what follows the items of a log.
fn read_positions(items: usize, input: &mut Decoder<'_>) -> Result<SavedPositions> {
    let earlier = input.count()?;
    let mut readers = Vec::new();
    for _ in 0..input.length()? {
        readers.push((Arc::from(String::decode(input)?), input.count()?, i64::decode(input)?));
    }
    let in_range = readers.iter().all(|reader| (-MAX_MISSED..=items as i64).contains(&reader.2));
    if earlier > items || !in_range || !readers.is_sorted_by(|a, b| (&a.0, a.1) < (&b.0, b.1)) {
        return Err(Error::damaged("a reader of events is listed twice, or is past their end"));
    }
    let mut expired = 0;
    let mut step_ends = Vec::new();
    if !input.rest().is_empty() {
        expired = input.count()?;
        for _ in 0..input.length()? {
            step_ends.push(input.count()?);
        }
    }
    if ![expired].iter().chain(&step_ends).chain(&[items]).is_sorted() {
        return Err(Error::damaged("the ages of events are out of order"));
    }
    let mut absences = Vec::new();
    if !input.rest().is_empty() {
        for _ in &readers {
            let (steps, is_succeeded) = Codec::decode(input)?;
            absences.push(Absence { steps, is_succeeded });
        }
    }
    Ok(SavedPositions { earlier, readers, absences, expired, step_ends })
}
