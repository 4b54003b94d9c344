//! `sheaf inspect`: edits a scene or a save in the browser.

use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use clap::{Arg, ArgMatches, Command, value_parser};
use sheaf_inspector::{Inspector, InspectorBuilder};

use crate::failure::{Failure, Outcome, note, print};
use crate::open::{self, Opened};

pub fn command() -> Command {
    let help = "Where the page's save button writes [default: FILE]";
    let output = Arg::new("output").long("output").short('o').value_name("PATH").help(help);
    Command::new("inspect")
        .about("Edits a scene or a save in the browser")
        .arg(open::file_argument("FILE", "The file to open"))
        .arg(open::schema_option())
        .arg(output.value_parser(value_parser!(PathBuf)))
        .arg(port_option())
}

pub fn run(arguments: &ArgMatches) -> Outcome<ExitCode> {
    let path = open::file(arguments, "FILE");
    let Opened { mut world, scene, .. } = open::open(path, open::schema(arguments))?;
    let in_place = path.is_file() && (scene.is_some() || open::is_save(path));
    let output = arguments.get_one::<PathBuf>("output").map(PathBuf::as_path);
    let title = path.file_name().unwrap_or(path.as_os_str()).to_string_lossy();
    let options = Inspector::builder().title(title).without_simulation();
    let options = match (output.or(in_place.then_some(path)), scene) {
        (Some(output), Some(scene)) => options.edit_scene(scene, output),
        (Some(output), None) => options.save_file(output),
        (None, _) => {
            note("Edits cannot be written back to this file. Pass `--output PATH` to save them.");
            options
        }
    };
    let mut inspector = start(options, arguments)?;
    loop {
        _ = inspector.poll(&mut world);
        std::thread::sleep(Duration::from_millis(10));
    }
}

pub fn port_option() -> Arg {
    let option = Arg::new("port").long("port").short('p').value_name("N");
    option.help("The port on 127.0.0.1 [default: a free one]").value_parser(value_parser!(u16))
}

/// Starts on the port of the [`port_option`], and prints the URL.
pub fn start(options: InspectorBuilder, arguments: &ArgMatches) -> Outcome<Inspector> {
    let port = arguments.get_one("port").copied().unwrap_or(0);
    let inspector = options.port(port).quiet().start().map_err(Failure::trouble)?;
    note("Open this address in a browser. Ctrl+C stops the server.");
    print(|out| writeln!(out, "{}", inspector.url()))?;
    Ok(inspector)
}
