//! `sheaf diff`: lists where two saves differ.

use std::process::ExitCode;

use clap::{ArgMatches, Command};

use crate::failure::{Failure, INVALID, Outcome, print};
use crate::{open, progress};

pub fn command() -> Command {
    Command::new("diff")
        .about("Lists where two saves or stores differ, one place a line")
        .arg(open::file_argument("LEFT", "The first save"))
        .arg(open::file_argument("RIGHT", "The second save"))
}

pub fn run(arguments: &ArgMatches) -> Outcome<ExitCode> {
    let side = |name| open::open_saved(open::file(arguments, name)).map_err(Failure::into_trouble);
    let (left, right) = (side("LEFT")?, side("RIGHT")?);
    let spinner = progress::spinner("comparing", left.len().max(right.len()) > 100_000);
    let diff =
        left.diff(&right).map_err(Failure::trouble)?.with_frame_time().with_scene_instances();
    drop(spinner);
    print(|out| write!(out, "{diff}"))?;
    Ok(if diff.is_empty() { ExitCode::SUCCESS } else { INVALID.into() })
}
