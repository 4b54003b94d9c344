//! The `sheaf` command, which works on a game's scenes and saves without the game's code.

mod check;
mod demo;
mod diff;
mod dump;
mod export;
mod failure;
mod import;
mod inspect;
mod json;
mod open;
mod progress;
mod query;
mod serve;

use std::process::ExitCode;

use clap::{ArgMatches, Command};
use failure::Outcome;

/// A subcommand's arguments, and what it does with them.
type Subcommand = (fn() -> Command, fn(&ArgMatches) -> Outcome<ExitCode>);

const SUBCOMMANDS: &[Subcommand] = &[
    (check::command, check::run),
    (dump::command, dump::run),
    (query::command, query::run),
    (diff::command, diff::run),
    (export::command, export::run),
    (import::command, import::run),
    (inspect::command, inspect::run),
    (demo::command, demo::run),
];

fn main() -> ExitCode {
    let matches = Command::new("sheaf")
        .about("Works on a Sheaf game's scenes and saves, without the game's code")
        .version(env!("CARGO_PKG_VERSION"))
        .subcommands(SUBCOMMANDS.iter().map(|(command, _)| command()))
        .subcommand_required(true)
        .arg_required_else_help(true)
        .after_help(
            "Exit status: 0 for success, 1 for a file with errors or saves that differ, \
             2 for anything else.",
        )
        .get_matches();
    let (name, arguments) = matches.subcommand().expect("a subcommand is required");
    let chosen = SUBCOMMANDS.iter().find(|(command, _)| command().get_name() == name);
    let (_, run) = chosen.expect("only these were offered");
    run(arguments).unwrap_or_else(|failure| failure.report().into())
}
