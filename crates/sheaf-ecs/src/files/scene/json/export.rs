//! Writing the schema file.

use serde_json::{Map, Value as Json, json};

use super::describe::Describer;
use super::{EXTENSION, FORMAT};
use crate::base::error::Result;
use crate::base::schema::codec::{encode_schema, encoded};
use crate::files::scene::types::{self, Known, Place, Role, Type};
use crate::files::scene::write::prefabs_as_text;
use crate::storage::component::{ComponentType, RESERVED_PREFIX};
use crate::world::World;

impl World {
    /// A JSON Schema of the scenes that this world can spawn. TOML editors complete and check
    /// scenes with it, and [`from_json_schema`](Self::from_json_schema) reads it back.
    ///
    /// It has the types and prefabs that the world knows, so call
    /// [`register_all`](Self::register_all) first. The same types give the same text.
    pub fn to_json_schema(&self) -> Result<String> {
        let (known, mut describer) = (Known::of(self), Describer::default());
        let (mut on_entities, mut resources) = (Map::new(), Map::new());
        let mut exact = Vec::new();
        for place in [Place::Entity, Place::Resources] {
            for ty in &known.at(place).all {
                let short = ty.name.strip_prefix(RESERVED_PREFIX);
                if short.is_none() && !ty.is_child_of() {
                    exact.push(self.exact_entry(place, ty)?);
                }
                let Some(schema) = ty.schema.as_ref().filter(|_| !ty.is_child_of()) else {
                    continue;
                };
                let mut described = describer.describe(schema);
                if let Role::Relation(_) = ty.role {
                    let payloads = json!({ "type": "object", "additionalProperties": described });
                    described = json!({ "anyOf": [names(json!({ "type": "string" })), payloads] });
                }
                let list = if place == Place::Entity { &mut on_entities } else { &mut resources };
                list.entry(short.unwrap_or(&ty.name)).or_insert(with_doc(described, schema.doc()));
            }
        }
        let prefabs: Vec<_> = self.prefabs().into_keys().collect();
        let prefab_text = prefabs_as_text(self)?;
        let mut definitions = describer.definitions;
        definitions.insert("sheaf.entity".into(), entity_table(on_entities, &prefabs));
        let tables = json!({ "type": "object", "additionalProperties": entity_reference() });
        let file = json!({
            "$schema": "http://json-schema.org/draft-07/schema#",
            "title": "Sheaf scene",
            "type": "object",
            "properties": {
                "format": with_doc(json!({ "const": crate::files::scene::read::FORMAT }), "The version of the scene format."),
                "entity": with_doc(tables.clone(), "The entities, by their names in this scene."),
                "prefab": with_doc(tables, "Templates for entities, by name."),
                "resource": { "type": "object", "properties": resources, "additionalProperties": false },
            },
            "additionalProperties": false,
            "definitions": definitions,
            EXTENSION: { "format": FORMAT, "types": exact, "prefabs": prefab_text.lines().collect::<Vec<_>>() },
        });
        Ok(format!("{file:#}\n"))
    }

    fn exact_entry(&self, place: Place, ty: &Type) -> Result<Json> {
        let mut entry = json!({ "name": ty.name });
        if let Some(schema) = &ty.schema {
            entry["schema"] = hex(&encoded(|out| encode_schema(schema, out))?);
        }
        let (role, options) = match &ty.role {
            Role::Component(kind) => {
                let required = self.required_values(kind)?;
                if !required.is_empty() {
                    entry["requires"] = required.into();
                }
                let info = self.storage.components.infos().find(|info| info.kind == *kind);
                let options = info.map(|info| {
                    vec![
                        ("sparse", info.is_sparse()),
                        ("tracked", info.tracked),
                        ("transient", info.transient),
                    ]
                });
                ("component", options.unwrap_or_default())
            }
            Role::Relation(info) => {
                let rules = [info.is_exclusive(), info.is_acyclic(), info.cascades()];
                ("relation", ["exclusive", "acyclic", "cascade"].into_iter().zip(rules).collect())
            }
            _ if place == Place::Entity => ("component", Vec::new()),
            _ => ("resource", Vec::new()),
        };
        entry["role"] = role.into();
        options.into_iter().filter(|(_, on)| *on).for_each(|(name, _)| entry[name] = true.into());
        Ok(entry)
    }

    /// The name and the encoded value of each registered `Data` component that `kind` brings along.
    fn required_values(&self, kind: &ComponentType) -> Result<Vec<Json>> {
        let mut values = Vec::new();
        for factory in types::requirements(self, [kind].into_iter()) {
            let ty = Type::component(factory.kind());
            let is_listed =
                self.component_named(&ty.name).is_ok() || ty.name.starts_with(RESERVED_PREFIX);
            if ty.schema.is_some() && is_listed {
                values.push(json!([ty.name, hex(&ty.encode(&factory.sample()?)?)]));
            }
        }
        Ok(values)
    }
}

fn hex(bytes: &[u8]) -> Json {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect::<String>().into()
}

fn entity_reference() -> Json {
    json!({ "$ref": "#/definitions/sheaf.entity" })
}

/// One name, or an array of them.
fn names(name: Json) -> Json {
    json!({ "anyOf": [name, { "type": "array", "items": name }] })
}

pub(super) fn with_doc(schema: Json, doc: &str) -> Json {
    if doc.is_empty() {
        return schema;
    }
    // A validator ignores whatever stands beside a reference.
    let mut schema =
        if schema.get("$ref").is_some() { json!({ "allOf": [schema] }) } else { schema };
    schema["description"] = doc.into();
    schema
}

fn entity_table(mut properties: Map<String, Json>, prefabs: &[String]) -> Json {
    let text = || json!({ "type": "string" });
    let prefab = || names(json!({ "type": "string", "examples": prefabs }));
    let child = json!({ "anyOf": [entity_reference(), { "const": false }] });
    let keywords = [
        ("prefab", prefab(), "The prefab that the entity starts from."),
        ("extends", prefab(), "The prefab that this prefab starts from."),
        ("parent", names(text()), "The name of the entity's parent."),
        ("key", text(), "A name by which the whole world can find the entity."),
        ("remove", names(text()), "Components of the prefab that are left out."),
        ("children", names(text()), "The order of the children, if it is not the file's."),
        ("child", json!({ "type": "object", "additionalProperties": child }), "Children, by name."),
    ];
    properties.extend(keywords.map(|(name, schema, doc)| (name.to_owned(), with_doc(schema, doc))));
    json!({ "type": "object", "properties": properties, "additionalProperties": false })
}
