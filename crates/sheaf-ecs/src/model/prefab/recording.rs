//! Making the record of a scene's prefab, and finding again what it inherits from code.

use std::sync::{Arc, OnceLock};

use hashbrown::HashMap;

use super::definition::{EntityDefinition, Prefab};
use super::library::{IfTaken, PrefabDefinition, Prefabs};
use super::outline::{EntityOutline, Origin, bytes, written};
use super::record::{CodedValue, PrefabRecord, RecordedPart, RecordedValue};
use crate::base::entity::Entity;
use crate::base::error::Result;
use crate::base::schema::codec::{encode_value, encoded};
use crate::storage::component::{ComponentType, Descriptor, Transient};
use crate::world::World;

/// Where each value that a scene can inherit was first written, by its address.
type Sources = HashMap<*const (), CodedValue>;

fn address<T: ?Sized>(value: &Arc<T>) -> *const () {
    Arc::as_ptr(value).cast()
}

impl World {
    /// Registers the prefabs in the place of their namesakes, or none. They become part of the state,
    /// except those of transient entities, which only some peers may have.
    pub(crate) fn install_scene_prefabs(
        &mut self,
        prefabs: Vec<(String, Vec<EntityOutline>)>,
    ) -> Result<()> {
        if prefabs.is_empty() {
            return Ok(());
        }
        let transient = ComponentType::Rust(Descriptor::of::<Transient>());
        let is_transient =
            |root: &EntityOutline| root.values.iter().any(|(kind, ..)| *kind == transient);
        let (shown, simulated): (Vec<_>, Vec<_>) =
            prefabs.iter().partition(|(_, outlines)| is_transient(&outlines[0]));
        let shown = shown.into_iter().map(|(name, _)| Arc::from(&**name)).collect();
        let sources = self.coded_values();
        let mut records = Vec::new();
        for (name, outlines) in simulated {
            records.push((Arc::<str>::from(&**name), record(outlines, &sources)?));
        }
        let replaced = self.install_definitions(definitions(prefabs)?, IfTaken::Replace)?;
        let finish = |(name, parts)| {
            let entry = OnceLock::from(self.prefab_library().named[&name].clone());
            (name, Some(Arc::new(PrefabRecord { parts, decode: None, entry })))
        };
        let records = records.into_iter().map(finish).collect();
        self.set_prefab_records(records);
        self.keep_as_coded(shown, Vec::new());
        drop(replaced);
        Ok(())
    }

    /// Registers prefabs that stand for a program's own, and so are no part of the state.
    pub(crate) fn install_imported_prefabs(
        &mut self,
        prefabs: Vec<(String, Vec<EntityOutline>)>,
    ) -> Result<()> {
        self.install_prefabs(definitions(prefabs)?, IfTaken::Replace)
    }

    fn coded_values(&self) -> Sources {
        let mut sources = Sources::new();
        // Several prefabs can share a value, and which of them is named must depend on no hash.
        for (name, definition) in &self.prefab_library().coded {
            for (entity, path) in definition.prefab.entities.iter().zip(definition.prefab.paths()) {
                for listed in [values_of(entity), payloads_of(entity)] {
                    for (at, (type_name, address)) in listed.iter().enumerate() {
                        let position =
                            listed[..at].iter().filter(|one| one.0 == *type_name).count() as u32;
                        let source = || CodedValue {
                            prefab: name.to_string(),
                            path: path.clone(),
                            position,
                        };
                        sources.entry(*address).or_insert_with(source);
                    }
                }
            }
        }
        // What one scene's prefab has inherited, it passes on as a copy.
        for (name, record) in &self.scene_records().prefabs.by_name {
            let Some(entry) = self.prefab_library().named.get(name) else { continue };
            for (entity, part) in entry.definition.prefab.entities.iter().zip(&record.parts) {
                for (type_name, address) in values_of(entity) {
                    let recorded = part.values.iter().find(|value| value.name == type_name);
                    if let Some(source) = recorded.and_then(|value| value.source.clone()) {
                        sources.entry(address).or_insert(source);
                    }
                }
            }
        }
        sources
    }
}

fn values_of(entity: &EntityDefinition) -> Vec<(String, *const ())> {
    entity.values.iter().map(|one| (one.kind().name().to_string(), address(one))).collect()
}

fn payloads_of(entity: &EntityDefinition) -> Vec<(String, *const ())> {
    entity.links.iter().map(|(one, _)| (one.name().to_string(), address(one))).collect()
}

fn definitions(prefabs: Vec<(String, Vec<EntityOutline>)>) -> Result<Vec<PrefabDefinition>> {
    let definition = |(name, outlines): (String, _)| {
        Ok(PrefabDefinition::new(name.into(), Prefab::of_outlines(outlines)?))
    };
    prefabs.into_iter().map(definition).collect()
}

fn record(outlines: &[EntityOutline], sources: &Sources) -> Result<Vec<RecordedPart>> {
    let mut parts = Vec::<RecordedPart>::new();
    for EntityOutline { child_of, values, links, opaque } in outlines {
        let (parent, path) = match child_of {
            Some((parent, name)) => (*parent, joined(&parts[*parent].path, name)),
            None => (0, String::new()),
        };
        let mut part = RecordedPart { path, parent, values: Vec::new(), links: Vec::new() };
        // The other tags of an archetype follow from its exact one.
        for tag in opaque.tags.iter().filter(|tag| tag.membership.is_some_and(|one| one.exact)) {
            let kind = ComponentType::Rust(tag);
            let data = Some((kind.data()?.schema().clone(), Vec::new()));
            part.values.push(RecordedValue { name: tag.name().to_string(), data, source: None });
        }
        for prototype in &opaque.values {
            let source = sources.get(&address(prototype)).cloned();
            part.values.push(RecordedValue {
                name: prototype.kind().name().to_string(),
                data: None,
                source,
            });
        }
        for (kind, value, origin) in values {
            let data = Some((kind.data()?.schema().clone(), bytes(kind.data()?, value)?));
            let source =
                origin.as_ref().and_then(|origin| sources.get(&address(&origin.0))).cloned();
            part.values.push(RecordedValue { name: kind.name().to_string(), data, source });
        }
        for (payload, target) in opaque.links.iter().filter(|(_, to)| *to != Entity::DANGLING) {
            let source = sources.get(&address(payload)).cloned();
            part.links.push((
                RecordedValue { name: payload.name().to_string(), data: None, source },
                *target,
            ));
        }
        for (info, value, target) in links {
            let schema = info.schema().expect("an outline's links are `Data`");
            let data = Some((schema.clone(), encoded(|out| encode_value(schema, value, out))?));
            part.links.push((
                RecordedValue { name: info.name().to_owned(), data, source: None },
                *target,
            ));
        }
        parts.push(part);
    }
    Ok(parts)
}

fn joined(parent: &str, name: &str) -> String {
    if parent.is_empty() { name.to_owned() } else { format!("{parent}/{name}") }
}

impl Prefab {
    pub(crate) fn of_outlines(outlines: Vec<EntityOutline>) -> Result<Self> {
        Ok(Self { entities: outlines.into_iter().map(written).collect::<Result<_>>()? })
    }

    /// The path of each of its entities.
    fn paths(&self) -> Vec<String> {
        let mut paths = Vec::<String>::new();
        for entity in &self.entities {
            let path = entity.child_of.as_ref().map(|(parent, name)| joined(&paths[*parent], name));
            paths.push(path.unwrap_or_default());
        }
        paths
    }
}

impl Prefabs {
    fn written(&self, source: &CodedValue) -> Option<&EntityDefinition> {
        let prefab = &self.coded.get(&*source.prefab)?.prefab;
        Some(&prefab.entities[prefab.paths().iter().position(|path| *path == source.path)?])
    }

    /// The value in code that `value` was inherited from, if the program still defines it.
    pub(crate) fn origin_of(&self, value: &RecordedValue) -> Option<Origin> {
        let source = value.source.as_ref()?;
        let mut alike =
            self.written(source)?.values.iter().filter(|one| one.kind().name() == *value.name);
        alike.nth(source.position as usize).cloned().map(Origin)
    }

    /// Gives `outline` a link whose payload is not `Data`. Says whether the program still defines that.
    pub(crate) fn inherit_link(
        &self,
        payload: &RecordedValue,
        target: Entity,
        outline: &mut EntityOutline,
    ) -> bool {
        let found = payload.source.as_ref().and_then(|source| {
            let mut alike =
                self.written(source)?.links.iter().filter(|(one, _)| one.name() == *payload.name);
            alike.nth(source.position as usize)
        });
        outline.opaque.links.extend(found.map(|(payload, _)| (payload.clone(), target)));
        found.is_some()
    }
}
