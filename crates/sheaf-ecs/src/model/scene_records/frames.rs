//! The records of scenes in frames.

use std::collections::BTreeMap;
#[cfg(feature = "save")]
use std::sync::Arc;

use super::{InstanceKey, Members, RecordedPrefabs, SceneRecords};
use crate::base::error::{Aspect, Result, TypeKind};
use crate::base::schema::codec::{Codec, Encoder, Outcome, encode_schema};
use crate::base::schema::{Schema, Value};
use crate::model::prefab::{PrefabRecord, RecordedValue};
use crate::storage::Storage;
use crate::storage::canonical::{Choice, Eras, Frame, Legend, Selection, Writer};
use crate::storage::part::{Saved, Section, Visit};

/// The names that the two frames start with.
pub(crate) const INSTANCES: &str = "instances";
pub(crate) const PREFABS: &str = "prefabs";

/// The records of a save.
#[cfg(feature = "save")]
#[derive(Default)]
pub(crate) struct LoadedScenes {
    /// `None` if the save says nothing of prefabs, as one of format 1 does. The world then keeps its own.
    pub(crate) prefabs: Option<Arc<RecordedPrefabs>>,
    pub(crate) instances: BTreeMap<InstanceKey, Arc<Members>>,
}

impl Saved for SceneRecords {
    #[cfg(feature = "save")]
    type Loaded = LoadedScenes;

    fn section<'w>(
        &'w self,
        storage: &'w Storage,
        selection: &Selection<'w>,
    ) -> Result<Box<dyn Section + 'w>> {
        if selection.only.is_some() || selection.choice.is_narrow() {
            return Ok(Box::new(()));
        }
        let instances =
            self.instances.iter().filter(|(_, one)| one.any_alive(&storage.entities.simulated));
        Ok(Box::new(SceneSection {
            prefabs: &self.prefabs,
            choice: selection.choice.leaves_types_out().then(|| selection.choice.clone()),
            instances: instances.map(|(key, members)| (*key, &**members)).collect(),
        }))
    }

    #[cfg(feature = "save")]
    fn install(
        &mut self,
        LoadedScenes { prefabs, instances }: LoadedScenes,
        storage: &mut Storage,
    ) {
        self.instances = Arc::new(instances);
        if let Some(prefabs) = prefabs {
            storage.displaced.push(std::mem::replace(&mut self.prefabs, prefabs));
        }
    }
}

impl RecordedPrefabs {
    fn listed(&self) -> Vec<(&str, &PrefabRecord)> {
        self.by_name.iter().map(|(name, record)| (&**name, &**record)).collect()
    }

    /// All of them, encoded for a checksum or for a file. Fails if a schema is past the limits.
    pub(crate) fn bytes(&self, is_hashing: bool) -> Outcome<&[u8]> {
        let kept = &self.encoded[usize::from(is_hashing)];
        if let Some(bytes) = kept.get() {
            return Ok(bytes);
        }
        let mut out = if is_hashing { Encoder::hashing() } else { Encoder::new() };
        write_prefabs(&self.listed(), &Choice::default(), &mut out)?;
        Ok(kept.get_or_init(|| out.bytes().to_vec()))
    }
}

struct SceneSection<'w> {
    prefabs: &'w RecordedPrefabs,
    /// `None` has every type.
    choice: Option<Choice>,
    instances: Vec<(InstanceKey, &'w Members)>,
}

impl Section for SceneSection<'_> {
    fn write(&self, _: &Legend<'_>, writer: &mut Writer<'_>) -> Result<()> {
        if !self.instances.is_empty() {
            writer.text(INSTANCES);
            writer.out.count(self.instances.len());
            for (key, members) in &self.instances {
                (key.first, key.contents).encode(&mut writer.out)?;
                members.write(&mut writer.out)?;
            }
            writer.send(Frame::Scenes)?;
        }
        // A file says so even if there are no prefabs, which tells it from one that cannot say.
        let is_hashing = writer.out.is_hashing();
        if is_hashing && self.prefabs.by_name.is_empty() {
            return Ok(());
        }
        writer.text(PREFABS);
        match &self.choice {
            Some(choice) => write_prefabs(&self.prefabs.listed(), choice, &mut writer.out)?,
            None => writer.out.raw(self.prefabs.bytes(is_hashing)?),
        }
        writer.send(Frame::Scenes)
    }

    fn facts(&self, _: &Eras, visit: Visit<'_>) -> Result<()> {
        for (name, record) in &self.prefabs.by_name {
            visit(Aspect::Prefab, None, name, record.to_value()?);
        }
        for (key, members) in &self.instances {
            let entities = Value::List(members.iter().map(Value::from).collect());
            visit(Aspect::Scene, Some(key.first), &format!("{:016x}", key.contents), entities);
        }
        Ok(())
    }
}

/// Writes the prefabs, which are sorted by name, with the values of the chosen types.
pub(crate) fn write_prefabs(
    prefabs: &[(&str, &PrefabRecord)],
    choice: &Choice,
    out: &mut Encoder,
) -> Outcome {
    let is_hashing = out.is_hashing();
    let mut types = TypeList::default();
    let mut body = Encoder::new();
    let mut write = |value: &'_ RecordedValue, body: &mut Encoder| {
        body.count(types.number(value, is_hashing));
        if let Some((_, bytes)) = &value.data {
            bytes.encode(body)?;
        }
        // The source of a `Data` value adds only the fields that a checksum leaves out anyway.
        let source = value.source.as_ref().filter(|_| !is_hashing || value.data.is_none());
        source.map(|one| (one.prefab.clone(), one.path.clone(), one.position)).encode(body)
    };
    body.count(prefabs.len());
    for (name, record) in prefabs {
        name.to_string().encode(&mut body)?;
        body.count(record.parts.len());
        for part in &record.parts {
            part.path.encode(&mut body)?;
            body.count(part.parent);
            let values =
                part.values.iter().filter(|one| choice.has_named(TypeKind::Component, &one.name));
            body.count(values.clone().count());
            values.into_iter().try_for_each(|value| write(value, &mut body))?;
            let links = part
                .links
                .iter()
                .filter(|(one, _)| choice.has_named(TypeKind::Relation, &one.name));
            body.count(links.clone().count());
            for (payload, target) in links {
                write(payload, &mut body)?;
                target.encode(&mut body)?;
            }
        }
    }
    out.count(types.all.len());
    for (name, schema) in &types.all {
        name.encode(out)?;
        schema.is_some().encode(out)?;
        schema.iter().try_for_each(|schema| encode_schema(schema, out))?;
    }
    out.raw(body.bytes());
    Ok(())
}

/// Numbers types in the order of their first use. After a load, one name may have several schemas.
#[derive(Default)]
struct TypeList {
    all: Vec<(String, Option<Schema>)>,
    by_name: BTreeMap<String, Vec<usize>>,
}

impl TypeList {
    /// A checksum has no schemas.
    fn number(&mut self, value: &RecordedValue, is_hashing: bool) -> usize {
        let schema = value.data.as_ref().map(|(schema, _)| schema).filter(|_| !is_hashing);
        let numbers = self.by_name.entry(value.name.clone()).or_default();
        let known = numbers.iter().copied().find(|number| self.all[*number].1.as_ref() == schema);
        known.unwrap_or_else(|| {
            numbers.push(self.all.len());
            self.all.push((value.name.clone(), schema.cloned()));
            self.all.len() - 1
        })
    }
}
