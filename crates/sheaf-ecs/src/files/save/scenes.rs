//! Reading the records of scenes, from a save or from a delta.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::{FrameInput, ReadFrames};
use crate::base::entity::Entity;
use crate::base::error::{Error, Result};
use crate::base::schema::Schema;
use crate::base::schema::codec::{Codec, Decoder, decode_schema, decode_value};
use crate::model::prefab::{CodedValue, Prefab, PrefabRecord, RecordedPart, RecordedValue};
use crate::model::scene_records::{
    INSTANCES, InstanceKey, LoadedScenes, Members, PREFABS, RecordedPrefabs, SceneRecords,
};
use crate::storage::canonical::Frame;
use crate::world::World;

impl ReadFrames for SceneRecords {
    const KINDS: &[Frame] = &[Frame::Scenes];

    fn read(loaded: &mut LoadedScenes, FrameInput { input, .. }: &mut FrameInput) -> Result<()> {
        match &*String::decode(input)? {
            PREFABS => loaded.prefabs = Some(RecordedPrefabs::new(read_prefabs(input)?)),
            INSTANCES => {
                for _ in 0..input.length()? {
                    let (first, contents) = Codec::decode(input)?;
                    let members = Arc::new(Members::read(input)?);
                    if loaded.instances.insert(InstanceKey { first, contents }, members).is_some() {
                        return Err(Error::damaged("an instance of a scene is listed twice"));
                    }
                }
            }
            other => {
                return Err(Error::damaged(format_args!("scenes have no record of `{other}`")));
            }
        }
        Ok(())
    }
}

/// The program need not have the prefabs' types. One that lacks them keeps the records as they are.
pub(crate) fn read_prefabs(
    input: &mut Decoder<'_>,
) -> Result<BTreeMap<Arc<str>, Arc<PrefabRecord>>> {
    let mut types = Vec::new();
    for _ in 0..input.length()? {
        let name = String::decode(input)?;
        types.push((name, bool::decode(input)?.then(|| decode_schema(input)).transpose()?));
    }
    let mut prefabs = BTreeMap::new();
    for _ in 0..input.length()? {
        let name = String::decode(input)?;
        let mut parts = Vec::new();
        for _ in 0..input.length()? {
            parts.push(read_part(input, &types, &parts)?);
        }
        let is_empty = name.trim().is_empty() || parts.is_empty();
        let record = Arc::new(PrefabRecord::loaded(parts, decode));
        if is_empty || prefabs.insert(name.into(), record).is_some() {
            return Err(Error::damaged("a prefab is empty, has no name, or is listed twice"));
        }
    }
    Ok(prefabs)
}

type TypeEntries = [(String, Option<Schema>)];

fn read_part(
    input: &mut Decoder<'_>,
    types: &TypeEntries,
    earlier: &[RecordedPart],
) -> Result<RecordedPart> {
    let path = String::decode(input)?;
    let parent = input.count()?;
    let above = path.rsplit_once('/').map_or("", |(above, _)| above);
    let fits = match earlier.get(parent) {
        Some(parent) => parent.path == above && !path.is_empty(),
        None => earlier.is_empty() && parent == 0 && path.is_empty(),
    };
    if !fits {
        return Err(Error::damaged(format_args!("the part {path:?} of a prefab has no parent")));
    }
    let mut part = RecordedPart { path, parent, values: Vec::new(), links: Vec::new() };
    for _ in 0..input.length()? {
        part.values.push(read_value(input, types)?);
    }
    for _ in 0..input.length()? {
        part.links.push((read_value(input, types)?, Entity::decode(input)?));
    }
    Ok(part)
}

fn read_value(input: &mut Decoder<'_>, types: &TypeEntries) -> Result<RecordedValue> {
    let entry = types.get(input.count()?);
    let (name, schema) = entry.ok_or_else(|| Error::damaged("a prefab has a value of no type"))?;
    let mut data = None;
    if let Some(schema) = schema {
        let bytes = Vec::<u8>::decode(input)?;
        let value = &mut Decoder::new(&bytes);
        decode_value(schema, value).and_then(|_| value.finish())?;
        data = Some((schema.clone(), bytes));
    }
    let source = Option::decode(input)?;
    let source = source.map(|(prefab, path, position)| CodedValue { prefab, path, position });
    Ok(RecordedValue { name: name.clone(), data, source })
}

#[cfg(not(feature = "scene"))]
fn decode(_: &World, _: &PrefabRecord) -> Result<Prefab> {
    Err(Error::UnfitSave { problem: "the prefabs of scenes need the feature `scene`".into() })
}

/// Builds a prefab from the program's types, which may have evolved since the record was made.
#[cfg(feature = "scene")]
fn decode(world: &World, record: &PrefabRecord) -> Result<Prefab> {
    use super::{Conversion, Found, Policy, TypeEntry, Types};
    use crate::base::schema::Value;
    use crate::model::prefab::EntityOutline;

    fn entry(value: &RecordedValue, schema: &Schema) -> TypeEntry {
        TypeEntry { name: value.name.clone(), flags: 0, schema: schema.clone(), requirements: None }
    }

    fn convert(mut conversion: Conversion, bytes: &[u8], schema: &Schema) -> Result<Value> {
        // A save pads a value that has no bytes with a zero.
        let padded = [bytes, &[0]].concat();
        let value = conversion.read_one(&mut Decoder::new(&padded), super::Form::Value(schema))?;
        Ok(super::unbox_value(value))
    }

    let library = world.prefab_library();
    let lacking = |value: &RecordedValue| Error::NotInherited {
        name: value.name.as_str().into(),
        base: value.source.as_ref().map_or("", |source| &source.prefab).into(),
    };
    let mut types = Types::new(world, Policy { finds_transient: true, ..Policy::default() });
    let mut outlines = Vec::new();
    for part in &record.parts {
        // The values hold placeholders, which stand for a path once that has been asked for.
        Prefab::part(&part.path);
        let name = part.path.rsplit('/').next().filter(|_| !part.path.is_empty());
        let child_of = name.map(|name| (part.parent, name.into()));
        let mut outline = EntityOutline { child_of, ..EntityOutline::default() };
        for value in &part.values {
            let origin = library.origin_of(value);
            let Some((schema, bytes)) = &value.data else {
                outline.opaque.add_value(origin.ok_or_else(|| lacking(value))?);
                continue;
            };
            types.allow_repeats();
            if let (Found::Known(kind), conversion) = types.component(entry(value, schema))? {
                let value = convert(conversion, bytes, kind.data()?.schema())?;
                outline.add_value(kind, value, origin);
            }
        }
        for (payload, target) in &part.links {
            let Some((schema, bytes)) = &payload.data else {
                if !library.inherit_link(payload, *target, &mut outline) {
                    return Err(lacking(payload));
                }
                continue;
            };
            types.allow_repeats();
            if let (Found::Known(store), conversion) = types.relation(entry(payload, schema))? {
                let current = store.info.schema().expect("the relation is `Data`");
                outline.links.push((
                    store.info.clone(),
                    convert(conversion, bytes, current)?,
                    *target,
                ));
            }
        }
        outlines.push(outline);
    }
    Prefab::of_outlines(outlines)
}
