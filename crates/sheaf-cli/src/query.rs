//! `sheaf query`: prints the matches of a text query, one line of JSON each.

use std::io::{self, Write};
use std::process::ExitCode;

use clap::{Arg, ArgAction, ArgMatches, Command, value_parser};
use serde_json::{Map, Value as Json};
use sheaf_ecs::runtime::Bindings;
use sheaf_ecs::{Entity, Error, Result};

use crate::dump::Dump;
use crate::failure::{Failure, Outcome, print};
use crate::open::{self, Opened};

pub fn command() -> Command {
    let flag =
        |name: &'static str, help| Arg::new(name).long(name).help(help).action(ArgAction::SetTrue);
    let limit = Arg::new("work-limit").long("work-limit").value_name("STEPS");
    Command::new("query")
        .about("Prints each way to fill a query's variables, as a line of JSON")
        .arg(open::file_argument("FILE", "The scene, the save or the store to search"))
        .arg(Arg::new("QUERY").required(true).help("Such as 'Ship, DockedAt($this, $port)'"))
        .arg(flag("entities", "Print each distinct `$this` with its components, as `dump` does"))
        .arg(flag("count", "Print only how many lines there would be"))
        .arg(limit.help("Give up after this many steps").value_parser(value_parser!(u64)))
        .arg(open::schema_option())
}

pub fn run(arguments: &ArgMatches) -> Outcome<ExitCode> {
    let mut opened = open::open(open::file(arguments, "FILE"), open::schema(arguments))?;
    let borrowed_keys = use_names_as_keys(&mut opened);
    let found = search(&opened, arguments).map_err(explain)?;
    borrowed_keys.into_iter().for_each(|entity| _ = opened.world.remove_key(entity));

    let dump = Dump(&opened);
    // A scene's stand-ins can be the ends of links, but they are not its entities.
    let is_own = |entity| opened.scene.as_ref().is_none_or(|scene| scene.name(entity).is_some());
    let lines: Box<dyn Iterator<Item = Result<Map<_, _>>>> = match &found {
        Found::Entities(entities) => {
            Box::new(entities.iter().filter(|entity| is_own(**entity)).map(|entity| {
                let members = dump.entity(*entity)?.into_iter();
                Ok(members.map(|(name, member)| (name.to_owned(), member)).collect())
            }))
        }
        Found::Bindings(bindings) => {
            Box::new(bindings.iter().filter(|one| is_own(one.entities()[0])).map(|binding| {
                let entities = binding.entities().iter().map(|entity| dump.reference(*entity));
                Ok(bindings.variables().map(String::from).zip(entities).collect())
            }))
        }
    };
    print(|out| write(lines, arguments.get_flag("count"), out))?;
    Ok(ExitCode::SUCCESS)
}

enum Found {
    Entities(Vec<Entity>),
    Bindings(Bindings),
}

fn search(Opened { world, .. }: &Opened, arguments: &ArgMatches) -> Result<Found> {
    let text = arguments.get_one::<String>("QUERY").expect("the argument is required");
    let mut query = world.parse_query(text)?;
    if let Some(steps) = arguments.get_one("work-limit") {
        query = query.work_limit(*steps);
    }
    Ok(match arguments.get_flag("entities") {
        true => Found::Entities(world.select(&query)?.entities().collect()),
        false => Found::Bindings(world.bindings(&query)?),
    })
}

fn write(
    mut lines: impl Iterator<Item = Result<Map<String, Json>>>,
    only_count: bool,
    out: &mut dyn Write,
) -> io::Result<()> {
    if only_count {
        return writeln!(out, "{}", lines.count());
    }
    lines.try_for_each(|line| writeln!(out, "{}", Json::Object(line.map_err(io::Error::other)?)))
}

/// Lets `@name` stand for an entity of a scene. Returns the entities that got a key for that.
pub fn use_names_as_keys(Opened { world, scene }: &mut Opened) -> Vec<Entity> {
    let mut keyed = Vec::new();
    for (name, entity) in scene.iter().flat_map(|scene| scene.entities()) {
        if world.key(entity).is_none() && world.set_key(entity, name).is_ok() {
            keyed.push(entity);
        }
    }
    keyed
}

/// Some of the library's remedies are calls, which a user of the command cannot make.
pub fn explain(error: Error) -> Failure {
    let message = error.to_string();
    let help = match &error {
        Error::QueryTooCostly { .. } => {
            "join its variables with links, narrow them with components, or raise `--work-limit`"
        }
        Error::QueryText(error)
            if ["register", "set_key"].iter().any(|call| error.help().contains(call)) =>
        {
            "`sheaf dump` shows the names that the file has"
        }
        _ => return Failure::trouble(message),
    };
    let (before, _) = message.rsplit_once("help: ").unwrap_or((&message, ""));
    Failure::trouble(format_args!("{before}help: {help}"))
}
