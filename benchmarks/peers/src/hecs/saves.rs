//! hecs: its column serializer, writing postcard or RON.

use bench_harness::workload::{load, round_trip, save};
use bench_harness::{Contender, Work};
use hecs::serialize::column::{
    self, DeserializeContext, SerializeContext, deserialize_column, try_serialize, try_serialize_id,
};
use hecs::{Archetype, ColumnBatchBuilder, ColumnBatchType, World};
use serde::de::SeqAccess;
use serde::ser::SerializeTuple;
use serde::{Deserialize, Serialize, Serializer};

use super::{Hecs, Position, Rotation, Transform, Velocity};

pub fn contenders() -> [Contender; 4] {
    let hecs = |work, build| Contender::new(work, "hecs", build);
    [
        hecs(Work::Save, |n| save(n, write, read)),
        hecs(Work::Load, |n| load(n, write, read)),
        hecs(Work::SuiteBinary, |n| round_trip(n, write, read)),
        hecs(Work::SuiteText, |n| round_trip(n, write_text, read_text)),
    ]
}

fn write(Hecs(world): &Hecs, bytes: &mut Vec<u8>) {
    postcard::to_io(&Saved(world), bytes).unwrap();
}

fn read(Hecs(world): &mut Hecs, bytes: &[u8]) {
    let mut input = postcard::Deserializer::from_bytes(bytes);
    *world = column::deserialize(&mut Reader::default(), &mut input).unwrap();
}

fn write_text(Hecs(world): &Hecs, bytes: &mut Vec<u8>) {
    *bytes = ron::to_string(&Saved(world)).unwrap().into_bytes();
}

fn read_text(Hecs(world): &mut Hecs, bytes: &[u8]) {
    let mut input = ron::Deserializer::from_bytes(bytes).unwrap();
    *world = column::deserialize(&mut Reader::default(), &mut input).unwrap();
}

#[derive(Clone, Copy, Serialize, Deserialize)]
enum Column {
    Transform,
    Position,
    Rotation,
    Velocity,
}

struct Saved<'a>(&'a World);

impl Serialize for Saved<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        column::serialize(self.0, &mut Writer, serializer)
    }
}

struct Writer;

impl SerializeContext for Writer {
    fn component_count(&self, table: &Archetype) -> usize {
        table.component_types().len()
    }

    fn serialize_component_ids<S: SerializeTuple>(
        &mut self,
        table: &Archetype,
        mut out: S,
    ) -> Result<S::Ok, S::Error> {
        try_serialize_id::<Transform, _, _>(table, &Column::Transform, &mut out)?;
        try_serialize_id::<Position, _, _>(table, &Column::Position, &mut out)?;
        try_serialize_id::<Rotation, _, _>(table, &Column::Rotation, &mut out)?;
        try_serialize_id::<Velocity, _, _>(table, &Column::Velocity, &mut out)?;
        out.end()
    }

    fn serialize_components<S: SerializeTuple>(
        &mut self,
        table: &Archetype,
        mut out: S,
    ) -> Result<S::Ok, S::Error> {
        try_serialize::<Transform, _>(table, &mut out)?;
        try_serialize::<Position, _>(table, &mut out)?;
        try_serialize::<Rotation, _>(table, &mut out)?;
        try_serialize::<Velocity, _>(table, &mut out)?;
        out.end()
    }
}

/// Holds the columns that the current table has announced and not yet given.
#[derive(Default)]
struct Reader(Vec<Column>);

impl DeserializeContext for Reader {
    fn deserialize_component_ids<'de, A: SeqAccess<'de>>(
        &mut self,
        mut input: A,
    ) -> Result<ColumnBatchType, A::Error> {
        let mut types = ColumnBatchType::new();
        while let Some(column) = input.next_element()? {
            self.0.push(column);
            match column {
                Column::Transform => types.add::<Transform>(),
                Column::Position => types.add::<Position>(),
                Column::Rotation => types.add::<Rotation>(),
                Column::Velocity => types.add::<Velocity>(),
            };
        }
        Ok(types)
    }

    fn deserialize_components<'de, A: SeqAccess<'de>>(
        &mut self,
        rows: u32,
        mut input: A,
        batch: &mut ColumnBatchBuilder,
    ) -> Result<(), A::Error> {
        self.0.drain(..).try_for_each(|column| match column {
            Column::Transform => deserialize_column::<Transform, _>(rows, &mut input, batch),
            Column::Position => deserialize_column::<Position, _>(rows, &mut input, batch),
            Column::Rotation => deserialize_column::<Rotation, _>(rows, &mut input, batch),
            Column::Velocity => deserialize_column::<Velocity, _>(rows, &mut input, batch),
        })
    }
}
