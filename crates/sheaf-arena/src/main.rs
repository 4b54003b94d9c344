//! The command line.

mod party;
mod window;

use std::net::SocketAddr;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use clap::{ArgGroup, ArgMatches, Command, arg, value_parser};
use party::Party;
use sheaf_arena::simulation::{Player, Score};
use sheaf_arena::{Game, Input, Result};
use sheaf_ecs::prelude::*;
use sheaf_inspector::Inspector;

fn command() -> Command {
    let files = [
        arg!(--level <FILE> "Plays this scene instead of the built-in one"),
        arg!(--save <FILE> "Where F5 saves and F9 loads").default_value("arena.sheaf"),
        arg!(--record <FILE> "Writes the buttons that led to the last moment, on quitting"),
        arg!(--replay <FILE> "Plays a recording, and then hands over to the keyboard"),
        arg!(--ticket <FILE> "Where a host keeps a ticket, and a guest reads it")
            .default_value("arena.ticket"),
    ];
    let online = [
        arg!(--host "Starts an online game, and joins it"),
        arg!(--join "Joins an online game").conflicts_with("inspect"),
        arg!(--listen <ADDRESS> "Hosts on this address and port instead of on loopback")
            .value_parser(value_parser!(SocketAddr))
            .conflicts_with("join")
            .requires("online"),
        arg!(--bots <N> "Adds so many players that play by themselves")
            .value_parser(value_parser!(u8).range(..=32))
            .conflicts_with("join")
            .requires("online"),
        arg!(--seconds <N> "Quits an online game after so long")
            .value_parser(value_parser!(u32))
            .requires("online"),
    ];
    Command::new("arena")
        .about("A top-down arena shooter, made with Sheaf")
        .args(files.map(|file| file.value_parser(value_parser!(PathBuf))))
        .args(online)
        .arg(
            arg!(--headless "Plays a recording or an online game with no window")
                .requires("script"),
        )
        .arg(arg!(--inspect "Serves the inspector, and prints its URL"))
        .group(ArgGroup::new("online").args(["host", "join"]).conflicts_with("record"))
        .group(ArgGroup::new("script").args(["host", "join", "replay"]))
}

fn run_online(flags: &ArgMatches, level: Scene) -> Result {
    let ticket = flags.get_one::<PathBuf>("ticket").expect("it has a default");
    let has_window = !flags.get_flag("headless");
    let mut party = if flags.get_flag("host") {
        let bots = flags.get_one("bots").copied().unwrap_or(0);
        Party::host(&level, flags.get_one("listen").copied(), bots, ticket, has_window)?
    } else {
        Party::join(level, ticket)?
    };
    party.inspector = flags.get_flag("inspect").then(Inspector::start).transpose()?;
    let length =
        flags.get_one::<u32>("seconds").map(|seconds| Duration::from_secs((*seconds).into()));
    party.deadline = length.map(|length| Instant::now() + length);
    window::play_online(&mut party, has_window)?;
    if let Some(world) = party.world() {
        let Score { points, kills } = *world.resource()?;
        println!("score {points}, kills {kills}, ships {}", world.query::<&Player>().count());
    }
    Ok(())
}

fn run(flags: &ArgMatches) -> Result {
    let file = |flag| flags.get_one::<PathBuf>(flag);
    let level = match file("level") {
        Some(path) => Scene::from_path(path)?,
        None => Game::default_level()?,
    };
    if flags.get_flag("host") || flags.get_flag("join") {
        return run_online(flags, level);
    } else if flags.get_flag("headless") && flags.get_flag("inspect") {
        return Err(
            "a replay without a window ends too soon to inspect\nhelp: leave out `--headless`"
                .into(),
        );
    }
    let mut game = Game::new(level)?;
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
