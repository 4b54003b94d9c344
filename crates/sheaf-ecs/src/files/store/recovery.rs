//! Turning a store's records into a save, so that recovery is a load, with its evolution and checks.

use hashbrown::HashMap;

use super::damaged;
use super::records::{Digest, Records, StoreRecord, kind};
use crate::base::entity::Entity;
use crate::base::error::Result;
use crate::base::memory::Tick;
use crate::base::schema::codec::{Codec, Decoder, Encoder};
use crate::files::baseline::Kind;
use crate::files::save::FrameWriter;
use crate::storage::canonical::{Eras, FRAME_ROWS, Frame, Legend, Writer, flags};
use crate::storage::part::Section;
use crate::world::keys::KeySection;

pub(super) fn to_save(stored: &Records) -> Result<Vec<u8>> {
    let mut records = stored.list();
    records.sort_unstable_by_key(|(key, _)| *key);
    let mut save = Vec::new();
    let mut frames = FrameWriter::begin(&mut save)?;
    let writer = Writer::new(Encoder::new(), &mut frames);
    Recovery { records: &records, writer, eras: Eras::default(), components: HashMap::new() }
        .run()?;
    drop(frames);
    Ok(save)
}

struct Recovery<'r, 's> {
    records: &'r [StoreRecord<'r>],
    writer: Writer<'s>,
    eras: Eras,
    /// Each component's number in the save, and whether it is tracked.
    components: HashMap<Digest, (usize, bool)>,
}

/// It sorts by name.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct RecoveredType<'r> {
    name: String,
    flags: u8,
    entry: &'r [u8],
}

impl<'r> Recovery<'r, '_> {
    fn run(mut self) -> Result<()> {
        self.ids()?;
        let mut runs = Vec::new();
        for (_, value) in self.of(kind::SYSTEM) {
            runs.extend(system(value)?.1);
        }
        self.eras = Eras::of(runs);
        let states = self.states()?;
        self.component_types(&states)?;
        for (kind, frame) in [(kind::TABLE, Frame::Table), (kind::SET, Frame::Set)] {
            self.groups(kind).try_for_each(|table| self.table(frame, table))?;
        }
        for (relation, links) in self.by_type(kind::LINK, Kind::Relation)? {
            self.relation(&relation, links)?;
        }
        self.keys()?;
        self.writer.out.count(states.len());
        for (tag, covered) in states {
            self.writer.out.count(self.components[&tag].0);
            self.writer.entities(&covered)?;
        }
        self.writer.send(Frame::States)?;
        for (resource, values) in self.by_type(kind::RESOURCE, Kind::Resource)? {
            self.writer.out.raw(resource.entry);
            values.iter().for_each(|(_, value)| self.writer.out.raw(value));
            self.writer.send(Frame::Resource)?;
        }
        self.memories()?;
        self.writer.send(Frame::End)
    }

    fn of(&self, kind: u8) -> &'r [StoreRecord<'r>] {
        let before = |kind: u8| self.records.partition_point(|(key, _)| key.first() < Some(&kind));
        &self.records[before(kind)..before(kind + 1)]
    }

    /// The records of a kind, grouped by the digest that follows it in their keys.
    fn groups(&self, kind: u8) -> impl Iterator<Item = &'r [StoreRecord<'r>]> + use<'r> {
        self.of(kind).chunk_by(|a, b| a.0.get(..9) == b.0.get(..9))
    }

    /// The groups of records with their types, sorted by the types' names.
    fn by_type(
        &self,
        kind: u8,
        of: Kind,
    ) -> Result<Vec<(RecoveredType<'r>, &'r [StoreRecord<'r>])>> {
        let mut all = Vec::new();
        for group in self.groups(kind) {
            let digest = Digest::decode(&mut Decoder::new(&group[0].0[1..]))?;
            all.push((self.type_of(of, digest)?, group));
        }
        all.sort_unstable_by(|a, b| a.0.cmp(&b.0));
        Ok(all)
    }

    fn type_of(&self, kind: Kind, digest: Digest) -> Result<RecoveredType<'r>> {
        let key = [&[kind::TYPE, kind as u8][..], &digest].concat();
        let at = self.records.binary_search_by_key(&&*key, |(key, _)| key);
        let entry = self.records[at.map_err(|_| damaged("a type is missing"))?].1;
        let (name, flags) = Codec::decode(&mut Decoder::new(entry))?;
        Ok(RecoveredType { name, flags, entry })
    }

    fn ids(&mut self) -> Result<()> {
        let [(_, value)] = self.of(kind::RANGE) else { return Err(damaged("it has no world")) };
        let mut input = Decoder::new(value);
        self.writer.out.raw(input.raw(8)?);
        check_positions(self.of(kind::FREE))?;
        for list in [self.of(kind::FREE), self.of(kind::WITHHELD)] {
            self.writer.out.count(list.len());
            list.iter().for_each(|(_, id)| self.writer.out.raw(id));
        }
        self.writer.out.raw(input.rest());
        self.writer.send(Frame::Ids)
    }

    fn states(&self) -> Result<Vec<(Digest, Vec<Entity>)>> {
        let mut stack = Vec::new();
        for (_, value) in self.of(kind::STATES) {
            let mut input = Decoder::new(value);
            while !input.rest().is_empty() {
                stack.push(Codec::decode(&mut input)?);
            }
        }
        Ok(stack)
    }

    /// Writes the component types. Only the types in use count, so a program may drop a type once
    /// its last value has gone.
    fn component_types(&mut self, states: &[(Digest, Vec<Entity>)]) -> Result<()> {
        let tables = self.groups(kind::TABLE).chain(self.groups(kind::SET));
        let mut used: Vec<Digest> =
            tables.flat_map(|table| table[0].1.as_chunks().0).copied().collect();
        used.extend(states.iter().map(|(tag, _)| tag));
        used.sort_unstable();
        used.dedup();
        let types = used.into_iter().map(|one| Ok((self.type_of(Kind::Component, one)?, one)));
        let mut types = types.collect::<Result<Vec<_>>>()?;
        types.sort_unstable();
        self.writer.out.count(self.eras.latest());
        self.writer.out.count(types.len());
        for (number, (one, digest)) in types.into_iter().enumerate() {
            self.writer.out.raw(one.entry);
            self.components.insert(digest, (number, one.flags & flags::TRACKED != 0));
        }
        self.writer.send(Frame::Types)
    }

    fn table(&mut self, frame: Frame, records: &[StoreRecord<'_>]) -> Result<()> {
        let (heading, rows) = match records {
            [(key, heading), rows @ ..] if key.len() == 9 => (heading.as_chunks().0, rows),
            _ => return Err(damaged("a table has no heading")),
        };
        check_positions(rows)?;
        let columns: Vec<_> = heading.iter().map(|one: &Digest| self.components[one]).collect();
        self.writer.out.count(columns.len());
        columns.iter().for_each(|(number, _)| self.writer.out.count(*number));
        self.writer.out.count(rows.len());
        self.writer.send(frame)?;
        for rows in rows.chunks(FRAME_ROWS) {
            let out = &mut self.writer.out;
            let mut rows: Vec<_> = rows.iter().map(|(_, value)| Decoder::new(value)).collect();
            for row in &mut rows {
                out.raw(row.raw(8)?);
            }
            for &(_, tracked) in &columns {
                for row in &mut rows {
                    let length = row.count()?;
                    out.raw(row.raw(length)?);
                }
                // When each row was added, and then when each last changed.
                for _ in 0..2 * usize::from(tracked) {
                    for row in &mut rows {
                        let era = self.eras.of_change(Tick(u64::decode(row)?));
                        if self.eras.latest() > 0 {
                            out.count(era);
                        }
                    }
                }
            }
            rows.iter().try_for_each(Decoder::finish)?;
            self.writer.send(Frame::Rows)?;
        }
        Ok(())
    }

    fn relation(
        &mut self,
        relation: &RecoveredType<'_>,
        records: &[StoreRecord<'_>],
    ) -> Result<()> {
        // For sources and then for targets, this finds the link that follows each leader.
        let mut followers = [HashMap::new(), HashMap::new()];
        let mut links = Vec::new();
        for (key, value) in records {
            let (_, ends): (Digest, [Entity; 2]) = Codec::decode(&mut Decoder::new(&key[1..]))?;
            let mut input = Decoder::new(value);
            for (side, followers) in followers.iter_mut().enumerate() {
                let leader = Entity::from_bits(u64::decode(&mut input)?).ok();
                followers.insert((ends[side], leader), links.len());
            }
            links.push((ends, [0; 2], input.rest()));
        }
        for (side, mut followers) in followers.into_iter().enumerate() {
            let firsts = followers.keys().filter(|(_, leader)| leader.is_none());
            let mut placed = 0;
            for mut place in firsts.copied().collect::<Vec<_>>() {
                let first = placed;
                while let Some((ends, positions, _)) =
                    followers.remove(&place).map(|at| &mut links[at])
                {
                    positions[side] = placed - first;
                    place.1 = Some(ends[1 - side]);
                    placed += 1;
                }
            }
            if placed != links.len() {
                return Err(damaged(format_args!(
                    "the links of `{}` lack an order",
                    relation.name
                )));
            }
        }
        links.sort_unstable_by_key(|(ends, positions, _)| (ends[0].index(), positions[0]));
        self.writer.out.raw(relation.entry);
        self.writer.out.count(links.len());
        self.writer.send(Frame::Relation)?;
        for links in links.chunks(FRAME_ROWS) {
            for (ends, positions, _) in links {
                ends.encode(&mut self.writer.out)?;
                self.writer.out.count(positions[1]);
            }
            links.iter().for_each(|(_, _, payload)| self.writer.out.raw(payload));
            self.writer.send(Frame::Rows)?;
        }
        Ok(())
    }

    fn keys(&mut self) -> Result<()> {
        let mut keys = Vec::new();
        for (holder, key) in self.of(kind::KEY) {
            let key = str::from_utf8(key).map_err(|_| damaged("a key is not UTF-8"))?;
            keys.push((key, Entity::decode(&mut Decoder::new(&holder[1..]))?));
        }
        keys.sort_unstable();
        KeySection(keys).write(&Legend::default(), &mut self.writer)
    }

    fn memories(&mut self) -> Result<()> {
        for (_, value) in self.of(kind::SYSTEM) {
            let (name, last_run, locals) = system(value)?;
            self.writer.text(&name);
            self.writer.out.count(self.eras.first_unseen(last_run));
            self.writer.out.raw(locals);
            self.writer.send(Frame::System)?;
        }
        for (key, payload) in
            self.records.iter().filter(|(key, _)| key.first() > Some(&kind::SYSTEM))
        {
            let frame =
                kind::frame(key[0]).ok_or_else(|| damaged("a record is of no known kind"))?;
            self.writer.out.raw(payload);
            self.writer.send(frame)?;
        }
        Ok(())
    }
}

/// A system's name, last run and locals.
fn system(value: &[u8]) -> Result<(String, Option<Tick>, &[u8])> {
    let mut input = Decoder::new(value);
    let (tick, name, has_looked): (u64, String, bool) = Codec::decode(&mut input)?;
    Ok((name, has_looked.then_some(Tick(tick)), input.rest()))
}

/// Fails unless the keys end with 0, 1, 2 and so on.
fn check_positions(records: &[StoreRecord<'_>]) -> Result<()> {
    match records.iter().zip(0_u32..).all(|((key, _), at)| key.ends_with(&at.to_be_bytes())) {
        true => Ok(()),
        false => Err(damaged("a row or a free id is missing")),
    }
}
