//! `sheaf export`: writes a world's entities as a table, with its types beside it.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::builder::PossibleValuesParser;
use clap::{Arg, ArgMatches, Command, value_parser};
use sheaf_arrow::{Export, Format};
use sheaf_ecs::World;

use crate::failure::{Failure, Outcome, print};
use crate::open::{self, Opened};
use crate::{progress, query};

/// The file beside a table in which `import` looks for its types.
pub const TYPES: &str = "schema.json";

pub fn command() -> Command {
    let output = Arg::new("output").long("output").short('o').value_name("DIR").required(true);
    let formats = PossibleValuesParser::new(Format::ALL.iter().map(|format| format.extension()));
    let format = Arg::new("format").long("format").short('f').value_name("FORMAT");
    let query = Arg::new("query").long("query").short('q').value_name("QUERY");
    Command::new("export")
        .about("Writes the entities of a scene, a save or a store as a table")
        .arg(open::file_argument("FILE", "The file to export"))
        .arg(output.help("The folder for `entities.parquet`").value_parser(value_parser!(PathBuf)))
        .arg(format.help("The kind of table").value_parser(formats).default_value("parquet"))
        .arg(query.help("Only these entities and components, such as 'Position, ?Hull'"))
        .arg(open::schema_option())
}

pub fn run(arguments: &ArgMatches) -> Outcome<ExitCode> {
    let file = open::file(arguments, "FILE");
    let mut opened = open::open(file, open::schema(arguments))?;
    query::use_names_as_keys(&mut opened);
    let Opened { world, .. } = &opened;
    let export = match arguments.get_one::<String>("query") {
        Some(text) => Export::query(world.parse_query(text).map_err(query::explain)?),
        None => Export::world(),
    };
    let extension = arguments.get_one::<String>("format").expect("the option has a default");
    let format = Format::ALL.iter().find(|format| format.extension() == extension);
    let format = *format.expect("only these were offered");

    let folder = open::file(arguments, "output");
    let table = folder.join("entities").with_extension(extension);
    let types = folder.join(TYPES);
    let schema = world.to_json_schema().map_err(|error| Failure::in_file(file, error))?;
    // Another format of the same world may be there already, and shares the file of types.
    let has_types = types.symlink_metadata().is_ok();
    if has_types && !fs::read(&types).is_ok_and(|held| held == schema.as_bytes()) {
        return Err(Failure::exists(&types));
    }
    fs::create_dir_all(folder).map_err(|cause| Failure::unwritable(folder, &cause))?;
    write_table(&export, world, &table, format)?;
    if !has_types && let Err(cause) = write_types(&types, &schema) {
        _ = fs::remove_file(&table);
        return Err(Failure::unwritable(&types, &cause));
    }
    print(|out| writeln!(out, "{}", table.display()))?;
    Ok(ExitCode::SUCCESS)
}

fn write_table(export: &Export, world: &World, path: &Path, format: Format) -> Outcome {
    let _spinner = progress::spinner("writing", world.len() > 100_000);
    export.write_to_path(world, path, format).map_err(|error| match error {
        sheaf_arrow::Error::World(error) => query::explain(error),
        other => Failure::trouble(other),
    })
}

fn write_types(path: &Path, schema: &str) -> io::Result<()> {
    let written = File::create_new(path)?.write_all(schema.as_bytes());
    written.inspect_err(|_| _ = fs::remove_file(path))
}
