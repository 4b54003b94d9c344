//! The command line.

mod window;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::{ArgMatches, Command, arg, value_parser};
use sheaf_arena::simulation::Score;
use sheaf_arena::{Game, Input, Result};
use sheaf_ecs::prelude::*;
use sheaf_inspector::Inspector;

fn command() -> Command {
    let files = [
        arg!(--level <FILE> "Plays this scene instead of the built-in one"),
        arg!(--save <FILE> "Where F5 saves and F9 loads").default_value("arena.sheaf"),
        arg!(--record <FILE> "Writes the buttons that led to the last moment, on quitting"),
        arg!(--replay <FILE> "Plays a recording, and then hands over to the keyboard"),
    ];
    Command::new("arena")
        .about("A top-down arena shooter, made with Sheaf")
        .args(files.map(|file| file.value_parser(value_parser!(PathBuf))))
        .arg(arg!(--headless "Plays the recording at once, with no window").requires("replay"))
        .arg(arg!(--inspect "Serves the inspector, and prints its URL").conflicts_with("headless"))
}

fn run(flags: &ArgMatches) -> Result {
    let file = |flag| flags.get_one::<PathBuf>(flag);
    let mut game = Game::new(match file("level") {
        Some(path) => Scene::from_path(path)?,
        None => Game::default_level()?,
    })?;
    let replay = file("replay").map(|path| Input::read(path)).transpose()?.unwrap_or_default();

    let played = if flags.get_flag("headless") {
        replay.steps().try_for_each(|buttons| game.step(buttons))
    } else {
        let inspector = flags.get_flag("inspect").then(Inspector::start).transpose()?;
        window::play(&mut game, &replay, file("save").expect("it has a default"), inspector)
    };
    // A recording that ends in an error is the most useful kind.
    if let Some(path) = file("record") {
        game.input()?.write(path)?;
    }
    played?;

    let Score { points, kills } = *game.world.resource()?;
    println!("score {points}, kills {kills}, checksum {:016x}", game.world.checksum()?);
    Ok(())
}

fn main() -> ExitCode {
    match run(&command().get_matches()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("{error}");
            ExitCode::FAILURE
        }
    }
}
