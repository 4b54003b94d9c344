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
            Ok(Opened { world, outside_keys, .. }) => {
                let (path, count) = (path.display(), world.len() - outside_keys.len());
                for key in outside_keys {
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
