//! The command line of the three agent models, and the loop that runs one.

mod canvas;

use std::error::Error;
use std::fs::File;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::{Duration, Instant};

pub use canvas::{Canvas, Colour};
use clap::{Command, arg, value_parser};
use sheaf_ecs::prelude::*;

/// What the runner needs to know of a model, whose settings are an `S`.
pub struct Model<S> {
    pub name: &'static str,
    pub about: &'static str,
    pub small: S,
    pub large: S,
    pub steps: u32,
    pub start: fn(S, u64) -> sheaf_ecs::Result<(World, Schedule)>,
    /// Says in a few words how things stand.
    pub describe: fn(&World) -> String,
    /// Draws a run from the snapshots of its start and of each step.
    pub draw: fn(S, &[Snapshot]) -> sheaf_ecs::Result<Canvas>,
}

impl<S: Copy> Model<S> {
    pub fn main(&self) -> ExitCode {
        let outcome = self.run().inspect_err(|error| eprintln!("error: {error}"));
        outcome.map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
    }

    fn command(&self) -> Command {
        Command::new(self.name).about(self.about).args([
            arg!(--size <SIZE> "Which settings to use")
                .value_parser(["small", "large"])
                .default_value("large"),
            arg!(--seed <N> "The same seed gives the same run")
                .value_parser(value_parser!(u64))
                .default_value("1"),
            arg!(--output <FILE>)
                .help(format!("Where the PNG goes [default: {}.png]", self.name))
                .value_parser(value_parser!(PathBuf)),
        ])
    }

    fn run(&self) -> Result<(), Box<dyn Error>> {
        let arguments = self.command().get_matches();
        let is_small = arguments.get_one::<String>("size").is_some_and(|size| size == "small");
        let settings = if is_small { self.small } else { self.large };
        let seed = *arguments.get_one("seed").expect("it has a default");
        let output = arguments.get_one::<PathBuf>("output").cloned();
        let output = output.unwrap_or_else(|| format!("{}.png", self.name).into());
        let file = File::create(&output)
            .map_err(|cause| format!("cannot write {}: {cause}", output.display()))?;

        let (mut world, mut schedule) = (self.start)(settings, seed)?;
        let mut history = vec![world.snapshot()?];
        let mut stepping = Duration::ZERO;
        for step in 0..self.steps {
            if step % (self.steps / 10) == 0 {
                eprintln!("step {step:3} of {}: {}", self.steps, (self.describe)(&world));
            }
            let start = Instant::now();
            schedule.step(&mut world)?;
            stepping += start.elapsed();
            history.push(world.snapshot()?);
        }
        println!("after {} steps: {}", self.steps, (self.describe)(&world));
        println!("time in steps: {stepping:.2?}");
        println!("checksum: {:016x}", world.checksum()?);
        (self.draw)(settings, &history)?.write(file)?;
        println!("picture: {}", output.display());
        Ok(())
    }
}

/// Moves every third entity to a table of its own, which must not change the outcome.
#[cfg(test)]
pub fn disturb(world: &mut World) -> sheaf_ecs::Result<()> {
    #[derive(Component)]
    struct Unused;

    let entities = world.query::<()>().ids();
    entities.into_iter().step_by(3).try_for_each(|entity| world.insert(entity, Unused))
}
