//! `sheaf inspect`: edits a scene or a save in the browser.

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;

use clap::{Arg, ArgMatches, Command, value_parser};
use sheaf_inspector::Inspector;

use crate::failure::{Failure, Outcome, note};
use crate::open::{self, Opened};
use crate::serve::{port_option, serve};

pub fn command() -> Command {
    let help = "A new file for the page's save button to write [default: FILE]";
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
    let output = match arguments.get_one::<PathBuf>("output") {
        Some(output) => Some(check_output(path, output)?),
        None => (path.is_file() && !open::is_store(path)).then_some(path),
    };
    // The button starts to watch its file here, before the load, so that it also notices a save
    // that the game writes meanwhile.
    let with_save_button = output.map(|output| Inspector::builder().save_file(output));
    let Opened { mut world, scene } = open::open(path, open::schema(arguments))?;
    let options = match (output, scene, with_save_button) {
        (Some(output), Some(scene), _) => Inspector::builder().edit_scene(scene, output),
        (_, None, Some(options)) => options,
        _ => {
            note("Edits cannot be written back to this file. Pass `--output PATH` to save them.");
            Inspector::builder()
        }
    };
    let title = path.file_name().unwrap_or(path.as_os_str()).to_string_lossy();
    serve(options.title(title).without_simulation(), arguments, |inspector| {
        _ = inspector.poll(&mut world);
        std::thread::sleep(Duration::from_millis(10));
        Ok(())
    })
}

/// Fails unless `output` is a new file, or is the scene or the save that is being edited.
fn check_output<'a>(input: &Path, output: &'a Path) -> Outcome<&'a Path> {
    let is_input = output.is_file() && output.canonicalize().ok() == input.canonicalize().ok();
    let folder = output.parent().filter(|folder| *folder != Path::new(""));
    let (problem, help) = if open::is_store(output) {
        ("it is a store", "give the path of a new file, which will be a save")
    } else if output.exists() && !is_input {
        ("it exists already", "give the path of a new file, or remove that one first")
    } else if folder.is_some_and(|folder| !folder.is_dir()) {
        ("its folder does not exist", "create the folder first")
    } else {
        return Ok(output);
    };
    let output = output.display();
    Err(Failure::trouble(format_args!("cannot save to `{output}`: {problem}\nhelp: {help}")))
}
