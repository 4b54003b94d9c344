//! `sheaf import`: makes a save from a table, alone or together with another save.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::{Arg, ArgAction, ArgMatches, Command, value_parser};
use sheaf_arrow::{Import, ReadOptions};
use sheaf_ecs::{ChildOf, ComponentId, Paused, Stateless, World};

use crate::export::TYPES;
use crate::failure::{Failure, Outcome, note, print};
use crate::{open, progress};

pub fn command() -> Command {
    let option =
        |name: &'static str, value, help| Arg::new(name).long(name).value_name(value).help(help);
    let path = |name, help| option(name, "FILE", help).value_parser(value_parser!(PathBuf));
    let types = "The game's types [default: `schema.json` beside the table, or else a guess]";
    let encoding = "For text with no byte-order mark, such as `windows-1252` [default: UTF-8]";
    let keep = Arg::new("keep-references").long("keep-references");
    let keep = keep.help("Take ids outside the table for entities of the save of `--into`");
    Command::new("import")
        .about("Makes a save from a table: Parquet, Arrow, CSV or JSON Lines")
        .arg(open::file_argument("TABLE", "The table, with a row for each entity"))
        .arg(path("output", "The save to make, which must not exist").short('o').required(true))
        .arg(open::schema_option().help(types).conflicts_with_all(["into", "update"]))
        .arg(path("into", "Add the rows to a copy of this save or store").conflicts_with("update"))
        .arg(path("update", "Write the rows over the entities in a copy of this save or store"))
        .arg(keep.action(ArgAction::SetTrue).requires("into"))
        .arg(option("ignore", "COLUMN", "Pass over this column").action(ArgAction::Append))
        .arg(option("encoding", "NAME", encoding))
        .arg(
            option("delimiter", "SIGN", "What parts the cells of CSV, or `tab`")
                .value_parser(delimiter),
        )
        .arg(option("decimal", "MARK", "The decimal mark in CSV").value_parser([".", ","]))
}

pub fn run(arguments: &ArgMatches) -> Outcome<ExitCode> {
    let table = open::file(arguments, "TABLE");
    let output = open::file(arguments, "output");
    if output.symlink_metadata().is_ok() {
        return Err(Failure::exists(output));
    }
    let bytes = fs::read(table).map_err(|cause| Failure::unreadable(table, &cause))?;
    let base = |name| arguments.get_one::<PathBuf>(name).map(PathBuf::as_path);
    let beside = table.with_file_name(TYPES);
    let types = open::schema(arguments).or(beside.exists().then_some(&beside));
    let (mut world, has_types) = match (base("into").or(base("update")), types) {
        (Some(save), _) => (open::open_saved(save)?, true),
        (None, Some(types)) => (open::types(types)?, true),
        (None, None) => (World::new(), false),
    };
    add_own_types(&mut world);

    let failed = |error| Failure::in_table(table, error);
    let spinner = progress::spinner("importing", bytes.len() > 4 << 20);
    let ignored = arguments.get_many::<String>("ignore").into_iter().flatten();
    let import = Import::from_bytes(bytes, &world, &options(arguments)).map_err(failed)?;
    let mut import = import.ignore(ignored);
    if arguments.get_flag("keep-references") {
        import = import.keep_references();
    }
    let guessed =
        if has_types { Vec::new() } else { import.define_missing(&mut world).map_err(failed)? };
    let rows = if base("update").is_some() {
        import.update(&mut world).map_err(failed)?.len()
    } else if base("into").is_some() {
        import.spawn(&mut world).map_err(failed)?.len()
    } else {
        world = import.spawn_with_ids(world).map_err(failed)?;
        world.len()
    };
    world.save_to_path(output).map_err(Failure::trouble)?;
    drop(spinner);

    note_guesses(&world, table, &guessed);
    let noun = if rows == 1 { "row" } else { "rows" };
    print(|out| writeln!(out, "{}: {rows} {noun} imported", output.display()))?;
    Ok(ExitCode::SUCCESS)
}

/// A table can have columns for these in any world.
fn add_own_types(world: &mut World) {
    if world.relation_named("ChildOf").is_err() {
        _ = world.register_relation::<ChildOf>();
    }
    world.component_id::<Paused>();
    world.component_id::<Stateless>();
}

fn options(arguments: &ArgMatches) -> ReadOptions {
    let mut options = ReadOptions::new();
    if let Some(label) = arguments.get_one::<String>("encoding") {
        options = options.encoding(label);
    }
    if let Some(delimiter) = arguments.get_one("delimiter") {
        options = options.delimiter(*delimiter);
    }
    match arguments.get_one::<String>("decimal").map(String::as_str) {
        Some(",") => options.decimal_comma(),
        Some(_) => options.decimal_point(),
        None => options,
    }
}

fn delimiter(text: &str) -> Result<u8, &'static str> {
    match text.as_bytes() {
        b"tab" | b"\\t" => Ok(b'\t'),
        [sign] => Ok(*sign),
        _ => Err("give one ASCII sign, or `tab`"),
    }
}

fn note_guesses(world: &World, table: &Path, guessed: &[ComponentId]) {
    if guessed.is_empty() {
        return;
    }
    let table = table.display();
    note(format_args!("note: `{table}` has no `{TYPES}` beside it, so these types are a guess:"));
    for schema in guessed.iter().filter_map(|id| world.component_info(*id).ok()?.schema()) {
        let fields: Vec<_> = schema.fields().iter().map(|field| format!("{field:?}")).collect();
        note(format_args!("  {}({})", schema.name(), fields.join(", ")));
    }
    note(
        "help: for a save that a game loads, pass its `--schema FILE`, or `--into` one of its saves",
    );
}
