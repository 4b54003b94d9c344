//! `sheaf dump`: prints a world's entities and resources as JSON.

use std::io::{self, IsTerminal, Write};
use std::process::ExitCode;

use clap::{ArgMatches, Command};
use serde_json::{Map, Value as Json, json};
use sheaf_ecs::{Entity, Result, Value};

use crate::failure::{Outcome, print};
use crate::json::to_json;
use crate::open::{self, Opened};
use crate::progress;

pub fn command() -> Command {
    Command::new("dump")
        .about("Prints a scene, a save or a store as JSON, with every field")
        .arg(open::file_argument("FILE", "The file to print"))
        .arg(open::schema_option())
}

pub fn run(arguments: &ArgMatches) -> Outcome<ExitCode> {
    let opened = open::open(open::file(arguments, "FILE"), open::schema(arguments))?;
    print(|out| Dump(&opened).write(out))?;
    Ok(ExitCode::SUCCESS)
}

pub struct Dump<'a>(pub &'a Opened);

impl Dump<'_> {
    /// One entity at a time, so that a large world is not held twice.
    fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        let entities = self.entities();
        let is_long = entities.len() > 20_000 && !io::stdout().is_terminal();
        let bar = progress::bar("printing", entities.len() as u64, is_long);
        write!(out, "{{\n  \"entities\": [")?;
        for (position, entity) in bar.wrap_iter(entities.iter()).enumerate() {
            write!(out, "{}\n    {{", if position == 0 { "" } else { "," })?;
            let members = self.entity(*entity).map_err(io::Error::other)?;
            for (position, (name, member)) in members.iter().enumerate() {
                let comma = if position == 0 { "" } else { "," };
                write!(out, "{comma}\n      \"{name}\": {}", indented(member, "\n      "))?;
            }
            write!(out, "\n    }}")?;
        }
        let resources = self.resources().map_err(io::Error::other)?;
        writeln!(out, "\n  ],\n  \"resources\": {}\n}}", indented(&resources, "\n  "))
    }

    /// In the scene's order, or else by index.
    fn entities(&self) -> Vec<Entity> {
        if let Some(scene) = &self.0.scene {
            return scene.entities().map(|(_, entity)| entity).collect();
        }
        let mut all: Vec<_> =
            self.0.world.tables().flat_map(|table| table.entities()).copied().collect();
        all.sort_unstable_by_key(|entity| entity.index());
        all
    }

    pub fn entity(&self, entity: Entity) -> Result<Vec<(&'static str, Json)>> {
        let world = &self.0.world;
        let mut members = vec![("id", entity.to_string().into())];
        let name = self.0.scene.as_ref().and_then(|scene| scene.name(entity));
        members.extend(name.map(|name| ("name", name.into())));
        members.extend(world.key(entity).map(|key| ("key", key.into())));
        members.extend(world.parent(entity).map(|parent| ("parent", self.reference(parent))));
        let (mut components, mut relations) = (Map::new(), Map::new());
        for info in world.components_of(entity)? {
            components
                .insert(info.name().into(), self.json(&world.get_value(entity, info.id(), "")?));
        }
        for name in world.relation_types().map(|info| info.name()).filter(|name| !is_child_of(name))
        {
            let link = |target| {
                let payload = world.get_relation_value(entity, name, target, "")?;
                Ok(json!({ "target": self.reference(target), "value": self.json(&payload) }))
            };
            let links = world.targets_named(entity, name)?.map(link).collect::<Result<Vec<_>>>()?;
            relations.extend((!links.is_empty()).then(|| (name.to_owned(), links.into())));
        }
        members.push(("components", components.into()));
        members.extend((!relations.is_empty()).then(|| ("relations", relations.into())));
        Ok(members)
    }

    fn resources(&self) -> Result<Json> {
        let world = &self.0.world;
        let mut all = Map::new();
        for info in world.resource_types().filter(|info| info.schema().is_some()) {
            if world.has_resource_named(info.name())? {
                all.insert(
                    info.name().into(),
                    self.json(&world.get_resource_value(info.name(), "")?),
                );
            }
        }
        Ok(all.into())
    }

    /// As the scene writes it, or else as its id.
    pub fn reference(&self, entity: Entity) -> Json {
        let outside = || self.0.world.key(entity).map(|key| format!("@{key}"));
        let named = self
            .0
            .scene
            .as_ref()
            .and_then(|scene| scene.name(entity).map(String::from).or_else(outside));
        if entity == Entity::DANGLING {
            Json::Null
        } else {
            named.unwrap_or(entity.to_string()).into()
        }
    }

    fn json(&self, value: &Value) -> Json {
        to_json(value, &|entity| self.reference(entity))
    }
}

fn is_child_of(relation: &str) -> bool {
    relation.trim_start_matches("sheaf::") == "ChildOf"
}

fn indented(json: &Json, line_start: &str) -> String {
    format!("{json:#}").replace('\n', line_start)
}
