//! Making a world from a schema file.

use std::fmt::Display;
use std::sync::Arc;

use serde_json::Value as Json;

use super::{EXTENSION, FORMAT, Imported};
use crate::base::error::{Error, Format, Result};
use crate::base::schema::Schema;
use crate::base::schema::codec::{Decoder, decode_schema};
use crate::files::scene::{MAX_BYTES, Scene, archetypes};
use crate::storage::component::{
    ComponentType, Defined, Factory, Options, RESERVED_PREFIX, Stateless, check_columns,
};
use crate::storage::relation::{ChildOf, RelationInfo, Rules};
use crate::storage::resource::ResourceType;
use crate::world::World;
use crate::world::state::Paused;

/// The most types in one file. Listing them by name takes time for each.
const MAX_TYPES: usize = 16_384;

impl World {
    /// An empty world with the components, relations, resources and prefabs of the one whose
    /// [`to_json_schema`](Self::to_json_schema) this is, as run-time types.
    ///
    /// It checks, spawns and writes scenes as that one does, and never takes a name in a scene for
    /// a type that this program happens to have.
    pub fn from_json_schema(file: impl AsRef<[u8]>) -> Result<Self> {
        if file.as_ref().len() > MAX_BYTES {
            return Err(bad(format_args!("it is larger than {} MiB", MAX_BYTES >> 20)));
        }
        let file: Json =
            serde_json::from_str(&encoding_rs::UTF_8.decode(file.as_ref()).0).map_err(bad)?;
        let own =
            file.get(EXTENSION).ok_or_else(|| bad(format_args!("it has no `{EXTENSION}`")))?;
        match own["format"].as_u64().and_then(|format| u32::try_from(format).ok()) {
            Some(1..=FORMAT) => {}
            Some(found @ 1..) => return Err(Format::JsonSchema.newer(found, FORMAT)),
            _ => {
                return Err(bad(format_args!(
                    "its format is {}, not 1 to {FORMAT}",
                    own["format"]
                )));
            }
        }
        let mut world = Self::new();
        world.component_id::<Stateless>();
        world.component_id::<Paused>();
        world.register_relation::<ChildOf>()?;
        world.import(own).map_err(|error| match error {
            Error::BadJsonSchema { .. } => error,
            other => bad(other.to_string().lines().next().unwrap_or_default()),
        })?;
        Ok(world)
    }

    fn import(&mut self, file: &Json) -> Result<()> {
        let mut imported = Imported::default();
        let mut requiring = Vec::new();
        let types = list(&file["types"])?;
        if types.len() > MAX_TYPES {
            return Err(bad(format_args!("it has over {MAX_TYPES} types")));
        }
        for entry in types {
            let name = text(&entry["name"])?;
            let is_on = |option: &str| entry[option] == true;
            if name.starts_with(RESERVED_PREFIX) {
                return Err(bad(format_args!("a type cannot be called `{name}`")));
            }
            let schema = entry.get("schema").map(schema).transpose()?;
            match (text(&entry["role"])?, schema) {
                ("component", Some(schema)) => {
                    let [sparse, tracked, transient] =
                        ["sparse", "tracked", "transient"].map(is_on);
                    let options =
                        Options { sparse: sparse || transient, tracked, transient, whole: false };
                    let defined = Defined::new(schema, options).unmixed().renamed(name);
                    let id = self.id_for(&ComponentType::Defined(Arc::new(defined)));
                    requiring.extend(entry.get("requires").map(|required| (id, required)));
                }
                ("relation", Some(schema)) => {
                    let names = ["exclusive", "acyclic", "cascade", "one_to_one", "symmetric"];
                    let rules = Rules::stated(names.map(is_on)).ok_or_else(|| {
                        bad(format_args!("`{name}` is both symmetric and acyclic"))
                    })?;
                    self.guard().admit_relation(&RelationInfo::defined(name, rules, schema));
                }
                ("archetype", None) => self.import_archetype(name, list(&entry["extends"])?)?,
                ("resource", Some(schema)) => {
                    self.guard().register_resource(ResourceType::defined(name, schema));
                }
                ("component" | "relation", None) => {
                    imported.opaque_components.push(name.to_owned())
                }
                ("resource", None) => imported.opaque_resources.push(name.to_owned()),
                (role, _) => {
                    return Err(bad(format_args!("`{name}` has the unknown role `{role}`")));
                }
            }
        }
        for (id, required) in requiring {
            let factory = |pair: &Json| -> Result<Factory> {
                let kind = &self.component_named(text(&pair[0])?)?.kind;
                Ok(kind.decoding_factory(bytes(&pair[1])?)?.stated(pair[2] == true))
            };
            let mut factories: Vec<_> =
                list(required)?.iter().map(factory).collect::<Result<_>>()?;
            // A tool edits every entity of a scene alike, and only a Rust type can bring this tag along.
            factories.retain(|factory| !ComponentType::realm_of([factory.kind()]).is_transient());
            self.guard().components_mut().set_requirements(id.index(), factories);
        }
        // No later check of an entity's columns counts what its components bring along.
        let required = self.storage().components.infos().flat_map(|info| &info.requirements);
        check_columns(required.map(Factory::kind).collect::<Vec<_>>().into_iter())?;
        self.insert_resource(imported);
        let lines = list(&file["prefabs"])?.iter().map(text).collect::<Result<Vec<_>>>()?;
        self.import_prefabs(&Scene::from_bytes("prefabs", lines.join("\n"))?)
    }

    /// Defines an archetype's tags. Its exact tag requires the others, so that a scene need only
    /// give that one.
    fn import_archetype(&mut self, name: &str, ancestors: &[Json]) -> Result<()> {
        if self.storage().components.infos().count() + ancestors.len() > MAX_TYPES {
            return Err(bad(format_args!("it has over {MAX_TYPES} types")));
        }
        let mut lineage = Vec::new();
        for archetype in [Ok(name)].into_iter().chain(ancestors.iter().map(text)) {
            lineage.push(self.import_tag(&archetypes::member_tag(archetype?))?.factory(None)?);
        }
        let exact = self.import_tag(&archetypes::exact_tag(name))?;
        let exact = self.id_for(&exact);
        self.guard().components_mut().set_requirements(exact.index(), lineage);
        Ok(())
    }

    fn import_tag(&mut self, name: &str) -> Result<ComponentType> {
        if let Ok(known) = self.component_named(name) {
            return Ok(known.kind.clone());
        }
        let options = Options { sparse: false, tracked: false, transient: false, whole: false };
        let defined = Defined::new(Schema::record(name).build()?, options);
        let kind = ComponentType::Defined(Arc::new(defined));
        self.id_for(&kind);
        Ok(kind)
    }
}

fn bad(problem: impl Display) -> Error {
    Error::BadJsonSchema { problem: problem.to_string().into() }
}

fn list(json: &Json) -> Result<&Vec<Json>> {
    json.as_array().ok_or_else(|| bad(format_args!("`{EXTENSION}` lacks a list")))
}

fn text(json: &Json) -> Result<&str> {
    json.as_str().ok_or_else(|| bad(format_args!("`{EXTENSION}` lacks a string")))
}

fn bytes(hex: &Json) -> Result<Vec<u8>> {
    let byte = |pair: &[u8]| u8::from_str_radix(str::from_utf8(pair).ok()?, 16).ok();
    let all = text(hex)?.as_bytes().chunks(2).map(byte).collect::<Option<_>>();
    all.ok_or_else(|| bad(format_args!("`{EXTENSION}` has bytes that are not hexadecimal")))
}

fn schema(hex: &Json) -> Result<Schema> {
    Ok(decode_schema(&mut Decoder::new(&bytes(hex)?))?)
}
