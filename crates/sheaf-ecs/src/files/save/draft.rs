//! Reading a whole save into a world of its own, and checking that it is consistent.

use std::any::Any;
use std::io::Read;
use std::ops::Range;
use std::sync::Arc;

use super::conversion::{Conversion, Form, TypeEntry};
use super::frames::{FrameReader, misplaced};
use super::parts::FrameInput;
use super::requirements::supply_new_requirements;
use super::rows::{ColumnReader, EraTicks, MAX_LANES, RowReader, too_many_lanes};
use super::types::{Found, Policy, Types};
use super::{LoadReport, MAX_COMPONENTS, read_prefabs, too_many_components};
use crate::base::entity::{Directory, Entity, TableId};
use crate::base::error::{Error, Result};
use crate::base::memory::{Clock, Now, Tick};
use crate::base::schema::Value;
use crate::base::schema::codec::{Codec, Decoder};
use crate::model::scene_records::PREFABS;
use crate::storage::canonical::{FRAME_ROWS, Frame, flags};
use crate::storage::component::{ComponentType, Defined, MAX_COLUMNS, Options, Transient};
use crate::storage::relation::{RelationInfo, SavedLink};
use crate::storage::{Storage, bounded_reach};
use crate::world::{LoadedParts, World};

/// What a save is read for.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Purpose {
    Load,
    /// Only the entities count, with their components, links, keys and states.
    Merge,
}

/// A save that was read and found valid for one world, which is still untouched.
pub(super) struct Draft {
    /// The entities, components and links. Its registries began as copies of that world's.
    pub(super) storage: Storage,
    pub(super) parts: LoadedParts,
    /// The tick of the changes that no system has seen.
    pub(super) latest: Tick,
    pub(super) report: LoadReport,
}

/// The ids that are not alive.
struct Ledger {
    range: Range<u32>,
    free: Vec<Entity>,
    withheld: Vec<Entity>,
}

struct Reader<'w> {
    draft: Draft,
    purpose: Purpose,
    types: Types<'w>,
    rows: RowReader,
    /// How many sets and relations were read.
    indexed: usize,
}

impl Draft {
    /// Reads a save for `target`, whose clock reads `now`.
    pub(super) fn read(
        input: &mut dyn Read,
        target: &World,
        now: Now,
        policy: Policy,
        purpose: Purpose,
    ) -> Result<Self> {
        let mut frames = FrameReader::begin(input)?;
        let mut ids = frames.expect(Frame::Ids)?;
        let ledger = Ledger::read(&mut ids)?;
        let rest_of_ids = ids.rest().to_vec();
        if purpose == Purpose::Load {
            ledger.check_fits(target)?;
        }
        let types = &mut frames.expect(Frame::Types)?;
        let mut reader = Reader::begin(types, target, ledger.range.clone(), now, policy, purpose)?;
        reader.part(Frame::Ids, Decoder::new(&rest_of_ids), "")?;
        let mut ledger = Some(ledger);
        let mut previous = Frame::Types;
        let mut name = String::new();
        loop {
            let (kind, mut input) = frames.next()?;
            let is_single = matches!(kind, Frame::Types | Frame::Keys | Frame::States);
            if (kind < previous && kind != Frame::End) || (kind == previous && is_single) {
                return Err(misplaced(kind));
            } else if kind != previous {
                previous = kind;
                name = String::new();
            }
            if let Some(ledger) = ledger.take_if(|_| kind > Frame::Set) {
                reader.bring_to_life(&ledger)?;
            }
            if kind == Frame::Relation || (kind >= Frame::Resource && kind != Frame::End) {
                check_order(&mut name, &input)?;
            }
            match kind {
                Frame::Table | Frame::Set => {
                    let heading = reader.rows.heading(kind == Frame::Set, &mut input)?;
                    reader.rows.read(&heading, &mut frames, &mut reader.draft.storage)?;
                }
                Frame::Relation => {
                    let entry = TypeEntry::read(&mut input, flags::RULES)?;
                    let links = input.count()?;
                    input.finish()?;
                    reader.relation(entry, links, &mut frames)?;
                }
                Frame::End => return input.finish().map_err(Into::into).map(|()| reader.finish()),
                _ => reader.part(kind, input, &name)?,
            }
        }
    }
}

/// Frames of one kind start with names that ascend, so that none comes twice.
fn check_order(previous: &mut String, input: &Decoder<'_>) -> Result<()> {
    let name = String::decode(&mut Decoder::new(input.rest()))?;
    if name <= *previous {
        return Err(Error::damaged(format_args!("`{name}` is listed twice, or out of order")));
    }
    *previous = name;
    Ok(())
}

impl Ledger {
    fn read(input: &mut Decoder<'_>) -> Result<Self> {
        let [start, end] = <[u32; 2]>::decode(input)?;
        // An index hands out aligned ranges, and none has the highest index.
        let span = u64::from(end) + u64::from(end == u32::MAX) - u64::from(start.min(end));
        if !(span.is_power_of_two() && span >= 1 << 16 && u64::from(start) % span == 0) {
            return Err(Error::damaged("no world can have its range of ids"));
        }
        let (free, withheld) = Codec::decode(input)?;
        Ok(Self { range: start..end, free, withheld })
    }

    /// An isolated world takes on any range, but one on an index must stay out of the others'.
    fn check_fits(&self, target: &World) -> Result<()> {
        let saved = self.range.clone();
        let own = target.storage().entities.simulated.own_range();
        if target.entity_index().is_some() && saved != own {
            return Err(Error::OtherIdRange { saved, own });
        }
        Ok(())
    }
}

impl<'w> Reader<'w> {
    fn begin(
        input: &mut Decoder<'_>,
        target: &'w World,
        range: Range<u32>,
        now: Now,
        policy: Policy,
        purpose: Purpose,
    ) -> Result<Self> {
        // After a load every row is later than any tick that was handed out before it.
        let start = Now { tick: Tick(now.tick.0 + u64::from(purpose == Purpose::Load)), ..now };
        let timeline =
            EraTicks { start, latest_era: input.count()?, flat: purpose == Purpose::Merge };
        if timeline.latest_era >= u32::MAX as usize {
            return Err(Error::damaged("it counts more systems than it can hold"));
        }
        let mut storage = Storage::for_range(range.clone());
        storage.clock = Clock::starting_at(start);
        storage.components = target.storage().components.clone();
        storage.relations = target.storage().relations.empty_copy(range.start, now.stamp);

        let mut types = Types::new(target, policy);
        let mut columns = Vec::new();
        let mut name = String::new();
        let count = input.length()?;
        if count > MAX_COMPONENTS {
            return Err(too_many_components());
        }
        let mut listed = Vec::new();
        let mut lanes = 0;
        for _ in 0..count {
            check_order(&mut name, input)?;
            let entry =
                TypeEntry::read(input, flags::SPARSE | flags::TRACKED | flags::REQUIREMENTS)?;
            let (found, conversion) = types.component(entry)?;
            let kept = matches!(found, Found::Kept).then(|| kept_component(&conversion.entry));
            let known = if let Found::Known(kind) = found { Some(kind) } else { None };
            lanes += kept.as_ref().map_or(0, Defined::columns);
            lanes += known.as_ref().map_or(0, ComponentType::columns);
            listed.push((known, kept, conversion));
        }
        for (known, kept, conversion) in listed {
            // The world that was saved may have stored these whole, and so have fitted more on an entity.
            let kept = kept.map(|kept| if lanes > MAX_COLUMNS { kept.unmixed() } else { kept });
            let kind = known.or(kept.map(|kept| ComponentType::Defined(Arc::new(kept))));
            if kind.as_ref().is_some_and(ComponentType::is::<Transient>) {
                return Err(Error::damaged("it has transient entities"));
            }
            let components = &mut storage.components;
            let index = kind.map(|kind| components.register_type(&kind));
            let info = index.map(|index| components.info(index).clone());
            columns.push(ColumnReader { conversion, info, unattached: None });
        }
        input.finish()?;
        let latest = timeline.tick(timeline.latest_era)?;
        let draft =
            Draft { storage, parts: LoadedParts::default(), latest, report: LoadReport::default() };
        Ok(Self { draft, purpose, types, rows: RowReader::new(columns, timeline), indexed: 0 })
    }

    /// Enters the tables' entities in the directory, and gives them their other components.
    fn bring_to_life(&mut self, ledger: &Ledger) -> Result<()> {
        let storage = &mut self.draft.storage;
        let tables = (0..).map(TableId).zip(storage.tables.iter().map(|table| table.entities()));
        let tables = tables.collect::<Vec<_>>();
        let now = self.rows.timeline.start.stamp;
        let rebuilt =
            Directory::rebuild(ledger.range.clone(), &tables, &ledger.free, &ledger.withheld, now);
        storage.entities.simulated = rebuilt.map_err(|entity| {
            Error::damaged(format_args!("the id {entity} is listed twice, or cannot exist"))
        })?;
        let all: Vec<_> =
            self.rows.columns.iter_mut().filter_map(|one| one.unattached.take()).collect();
        let moved = all.iter().filter(|unattached| !unattached.info.is_sparse());
        if moved.map(|unattached| unattached.info.lane_count()).sum::<usize>() > MAX_LANES {
            return Err(too_many_lanes());
        }
        for mut unattached in all {
            let reach = bounded_reach(storage.entities.simulated.reach(), self.indexed);
            self.indexed += 1;
            storage.attach(&mut unattached, reach).map_err(|entity| {
                let name = unattached.info.name();
                Error::damaged(format_args!("entity {entity} has `{name}` twice, or is not alive"))
            })?;
        }
        Ok(())
    }

    fn relation(
        &mut self,
        entry: TypeEntry,
        count: usize,
        frames: &mut FrameReader<'_>,
    ) -> Result<()> {
        let (found, mut conversion) = self.types.relation(entry)?;
        let storage = &mut self.draft.storage;
        let now = self.rows.timeline.start.stamp;
        let position = match found {
            Found::Known(store) => storage.relations.admit(&store.info),
            Found::Dropped => return skip_links(conversion, count, frames),
            Found::Kept => {
                let TypeEntry { name, flags: bits, schema, .. } = &conversion.entry;
                let rules = flags::rules(*bits).ok_or_else(|| {
                    Error::damaged(format_args!("`{name}` is both symmetric and acyclic"))
                })?;
                storage.relations.admit(&RelationInfo::defined(name, rules, schema.clone()))
            }
        };
        let store = storage.relations.at_mut(position);
        let entities = &storage.entities;
        let schema = store.info.schema().expect("the relation is `Data`").clone();
        let form = store.info.data.map_or(Form::Value(&schema), Form::Rust);
        let reach = bounded_reach(entities.simulated.reach(), self.indexed);
        let mut links = Vec::new();
        while links.len() < count {
            let size = FRAME_ROWS.min(count - links.len());
            let mut input = frames.expect(Frame::Rows)?;
            let mut headings = Vec::with_capacity(size);
            for _ in 0..size {
                headings.push((<[Entity; 2]>::decode(&mut input)?, input.count()?));
            }
            let payloads = conversion.read_boxed(size, &mut input, form)?;
            input.finish()?;
            for ((ends, position), payload) in headings.into_iter().zip(payloads) {
                if let Some(dead) = ends.iter().find(|end| entities.find(**end).is_none()) {
                    return Err(Error::damaged(format_args!(
                        "a link ends at {dead}, which is not alive"
                    )));
                }
                let payload: Box<dyn Any> = match form {
                    Form::Rust(_) => payload,
                    Form::Value(_) => store.info.defined_payload(unbox_value(payload)),
                };
                let id = store.link_checked(ends, Some(payload), reach, now)?;
                links.push(SavedLink {
                    ends,
                    position: position.try_into().unwrap_or(u32::MAX),
                    id,
                });
            }
        }
        store.order_sources(links, now)?;
        store.check_acyclic()?;
        self.indexed += 1;
        self.types.dropped.extend(conversion.dropped());
        Ok(())
    }

    /// Reads a frame of one of the world's parts. `name` is the one that it starts with, if any.
    fn part(&mut self, kind: Frame, mut input: Decoder<'_>, name: &str) -> Result<()> {
        let Self { draft: Draft { storage, parts, .. }, types, rows, .. } = self;
        if self.purpose == Purpose::Merge && kind >= Frame::Resource {
            types.dropped.extend((kind == Frame::Resource).then(|| name.to_owned()));
            if (kind, name) == (Frame::Scenes, PREFABS) {
                String::decode(&mut input)?;
                let names = read_prefabs(&mut input)?.into_keys();
                types.dropped.extend(names.map(|name| format!("prefab {name:?}")));
            }
            return Ok(());
        }
        let mut frame = FrameInput { kind, input, name, storage, types, rows };
        match parts.read(&mut frame)? {
            true => Ok(frame.input.finish()?),
            false => Err(misplaced(kind)),
        }
    }

    fn finish(mut self) -> Draft {
        supply_new_requirements(&mut self.draft, &self.rows.columns);
        let Types { mut dropped, kept, .. } = self.types;
        dropped.extend(
            self.rows.columns.iter().map(|one| &one.conversion).flat_map(Conversion::dropped),
        );
        let report =
            LoadReport { dropped: dropped.into_iter().collect(), kept: kept.into_iter().collect() };
        Draft { report, ..self.draft }
    }
}

/// Passes over the `count` links of a retired relation.
fn skip_links(mut payloads: Conversion, count: usize, frames: &mut FrameReader<'_>) -> Result<()> {
    for done in (0..count).step_by(FRAME_ROWS) {
        let size = FRAME_ROWS.min(count - done);
        let mut input = frames.expect(Frame::Rows)?;
        for _ in 0..size {
            <[Entity; 2]>::decode(&mut input)?;
            input.count()?;
        }
        payloads.skip(size, &mut input)?;
        input.finish()?;
    }
    Ok(())
}

fn kept_component(entry: &TypeEntry) -> Defined {
    let sparse = entry.flags & flags::SPARSE != 0;
    let tracked = entry.flags & flags::TRACKED != 0;
    let defined =
        Defined::new(entry.schema.clone(), Options { sparse, tracked, ..Options::default() });
    defined.renamed(&entry.name).requiring(entry.requirements.clone())
}

/// The box came from reading a `Form::Value`.
pub(crate) fn unbox_value(value: Box<dyn Any>) -> Value {
    *value.downcast().expect("it was read as a `Value`")
}
