//! `sheaf check`: reports every error in some files.

use std::path::PathBuf;
use std::process::ExitCode;

use clap::{ArgMatches, Command};

use crate::failure::{Outcome, note, print};
use crate::open::{self, Opened};

pub fn command() -> Command {
    Command::new("check")
        .about("Reports every error in scenes, and whether saves and stores are intact")
        .arg(open::file_argument("FILE", "The files to check").num_args(1..))
        .arg(open::schema_option())
}

pub fn run(arguments: &ArgMatches) -> Outcome<ExitCode> {
    let mut status = 0;
    for path in arguments.get_many::<PathBuf>("FILE").into_iter().flatten() {
        match open::open(path, open::schema(arguments)) {
            Ok(Opened { world, scene }) => {
                let path = path.display();
                let stand_ins = scene.as_ref().map_or(&[][..], |scene| scene.stand_ins());
                let count = world.len() - stand_ins.len();
                for key in stand_ins.iter().filter_map(|stand_in| world.key(stand_in)) {
                    note(format_args!("note: {path} needs a world that has the key {key:?}"));
                }
                let noun = if count == 1 { "entity" } else { "entities" };
                print(|out| writeln!(out, "{path}: ok, {count} {noun}"))?;
            }
            Err(failure) => status = status.max(failure.report()),
        }
    }
    Ok(status.into())
}
