//! Writing the schema file.

use std::sync::Arc;

use serde_json::{Value as Json, json};

use super::describe::JsonDescriber;
use super::names::Entries;
use super::{EXTENSION, FORMAT};
use crate::base::error::Result;
use crate::base::schema::codec::{encode_schema, encoded};
use crate::files::scene::types::{self, Known, Role, Type, TypePlace};
use crate::files::scene::write::prefabs_as_text;
use crate::files::scene::{archetypes, read};
use crate::storage::component::{ComponentType, Descriptor, RESERVED_PREFIX, Stateless};
use crate::world::World;
use crate::world::state::Paused;

impl World {
    /// A JSON Schema of the scenes that this world can spawn. TOML editors complete and check
    /// scenes with it, and [`from_json_schema`](Self::from_json_schema) reads it back.
    ///
    /// It has the types and prefabs that the world knows, so call
    /// [`register_all`](Self::register_all) first. The same types give the same text.
    /// It lists the resource `Random` only if the world has one.
    pub fn to_json_schema(&self) -> Result<String> {
        let known = Known::of(self);
        let mut exact = Vec::new();
        for place in [TypePlace::Entity, TypePlace::Resources] {
            let own = known.at(place).all.iter().filter(|ty| !ty.name.starts_with(RESERVED_PREFIX));
            for ty in own.filter(|ty| !ty.is_child_of()) {
                exact.push(self.exact_entry(place, ty)?);
            }
        }
        let archetypes = &known.at(TypePlace::Archetypes).all;
        exact.extend(archetypes.iter().map(|archetype| {
            let extends = archetypes::ancestors(self, archetype);
            json!({ "name": archetype.name, "role": "archetype", "extends": extends })
        }));
        let prefab_text = prefabs_as_text(self)?;
        let own = json!({
            "format": if archetypes.is_empty() { 1 } else { FORMAT },
            "types": exact,
            "prefabs": prefab_text.lines().collect::<Vec<_>>(),
        });

        let mut describer = JsonDescriber::default();
        let mut entity = keywords(&self.prefabs().into_keys().collect::<Vec<_>>(), archetypes);
        add_types(&mut entity, &with_own_tags(&known.at(TypePlace::Entity).all), &mut describer);
        let mut resources = Entries::default();
        let mut listed = known.at(TypePlace::Resources).all.clone();
        // Any crate of a build can turn on the feature behind one of the library's resources, and that
        // alone must not change the text.
        let is_present = |name: &str| self.has_resource_named(name).unwrap_or(false);
        listed.retain(|ty| !ty.name.starts_with(RESERVED_PREFIX) || is_present(&ty.name));
        add_types(&mut resources, &listed, &mut describer);
        describer.definitions.insert("sheaf.entity".into(), entity.into_table());
        describer.definitions.insert("sheaf.resources".into(), resources.into_table());

        let format = json!({ "type": "integer", "minimum": 1, "maximum": read::FORMAT });
        let tables = json!({ "type": "object", "additionalProperties": entity_reference() });
        let mut sections = Entries::default();
        sections.add("format", &with_doc(format, "The version of the scene format."));
        sections.add(
            "entity",
            &with_doc(tables.clone(), "The entities, by their names in this scene."),
        );
        sections.add("prefab", &with_doc(tables, "Templates for entities, by name."));
        sections.add("resource", &json!({ "$ref": "#/definitions/sheaf.resources" }));
        let mut file = sections.into_table();
        file["$schema"] = "http://json-schema.org/draft-07/schema#".into();
        file["title"] = "Sheaf scene".into();
        file["definitions"] = describer.definitions.into();
        file[EXTENSION] = own;
        Ok(format!("{file:#}\n"))
    }

    fn exact_entry(&self, place: TypePlace, ty: &Type) -> Result<Json> {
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
                let info = self.storage().components.infos().find(|info| info.kind == *kind);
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
                let rules = vec![
                    ("exclusive", info.is_exclusive()),
                    ("acyclic", info.is_acyclic()),
                    ("cascade", info.cascades()),
                    ("one_to_one", info.is_one_to_one()),
                    ("symmetric", info.is_symmetric()),
                ];
                ("relation", rules)
            }
            _ if place == TypePlace::Entity => ("component", Vec::new()),
            _ => ("resource", Vec::new()),
        };
        entry["role"] = role.into();
        options.into_iter().filter(|(_, on)| *on).for_each(|(name, _)| entry[name] = true.into());
        Ok(entry)
    }

    /// The name and the encoded value of each registered `Data` component that `kind` brings along,
    /// and whether that value is stated.
    fn required_values(&self, kind: &ComponentType) -> Result<Vec<Json>> {
        let mut values = Vec::new();
        for factory in types::requirements(self, [kind].into_iter()) {
            let ty = Type::component(factory.kind());
            let is_listed =
                self.component_named(&ty.name).is_ok() || ty.name.starts_with(RESERVED_PREFIX);
            if ty.schema.is_some() && is_listed {
                let value = hex(&ty.encode(&factory.sample()?)?);
                values.push(match factory.is_stated {
                    true => json!([ty.name, value, true]),
                    false => json!([ty.name, value]),
                });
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

/// The types with the library's tags, which a scene can name even if the world has not used them.
fn with_own_tags(types: &[Arc<Type>]) -> Vec<Arc<Type>> {
    let tags = [Descriptor::of::<Paused>(), Descriptor::of::<Stateless>()];
    let tags = tags.into_iter().map(|tag| Type::component(&ComponentType::Rust(tag)));
    let unused = tags.filter(|tag| types.iter().all(|ty| ty.name != tag.name));
    let mut all: Vec<_> = types.iter().cloned().chain(unused).collect();
    all.sort_by(|a, b| a.name.cmp(&b.name));
    all
}

fn add_types(entries: &mut Entries, types: &[Arc<Type>], describer: &mut JsonDescriber) {
    let mut aliases = Vec::new();
    for (ty, schema) in types.iter().filter_map(|ty| Some((ty, ty.schema.as_ref()?))) {
        let targets = || names(json!({ "type": "string" }));
        let described = match ty.role {
            _ if ty.is_child_of() => targets(),
            Role::Relation(_) => {
                let payload = describer.describe(schema);
                json!({ "anyOf": [targets(), { "type": "object", "additionalProperties": payload }] })
            }
            _ => describer.describe(schema),
        };
        let described = with_doc(described, schema.doc());
        entries.add(&ty.name, &described);
        aliases.extend(ty.aliases().map(|alias| (alias, described.clone())));
    }
    // One type's name wins over another's alias.
    aliases.iter().for_each(|(alias, described)| entries.add(alias, described));
}

/// The entries of an entity's table that are not types.
fn keywords(prefabs: &[String], archetypes: &[Arc<Type>]) -> Entries {
    let text = || json!({ "type": "string" });
    let prefab = || names(json!({ "type": "string", "examples": prefabs }));
    let archetypes: Vec<_> = archetypes.iter().map(|archetype| &archetype.name).collect();
    let archetype = names(json!({ "type": "string", "examples": archetypes }));
    let child = json!({ "anyOf": [entity_reference(), { "const": false }] });
    let mut entries = Entries::default();
    for (name, schema, doc) in [
        ("prefab", prefab(), "The prefab that the entity starts from."),
        ("extends", prefab(), "The prefab that this prefab starts from."),
        ("parent", names(text()), "The name of the entity's parent."),
        ("key", text(), "A name by which the whole world can find the entity."),
        ("remove", names(text()), "Components of the prefab that are left out."),
        ("children", names(text()), "The order of the children, if it is not the file's."),
        ("child", json!({ "type": "object", "additionalProperties": child }), "Children, by name."),
        ("$archetype", archetype, "The archetype that the entity is spawned as."),
        ("$without", names(text()), "Components that are left out, even if another requires them."),
    ] {
        entries.add(name, &with_doc(schema, doc));
    }
    entries
}
