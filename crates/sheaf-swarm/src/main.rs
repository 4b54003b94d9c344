//! Two galaxies pass each other while their stars are born and die. Writes a picture of the result.

mod picture;
mod simulation;

use std::error::Error;
use std::fs::File;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Instant;

use clap::{Command, arg, value_parser};
use indicatif::{ProgressBar, ProgressStyle};
use sheaf_ecs::query::VectorWidth;

fn command() -> Command {
    let at_least = |least: i64| value_parser!(u32).range(least..);
    Command::new("swarm").about("Simulates two passing galaxies and draws them").args([
        arg!(--entities <COUNT> "Stars, including the two galactic cores")
            .value_parser(at_least(2))
            .default_value("200000"),
        arg!(--frames <COUNT> "Steps to simulate").value_parser(at_least(1)).default_value("600"),
        arg!(--threads <COUNT> "Threads to use [default: one per core]").value_parser(at_least(1)),
        arg!(--output <FILE> "Where the PNG goes")
            .value_parser(value_parser!(PathBuf))
            .default_value("swarm.png"),
    ])
}

fn main() -> ExitCode {
    match run() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

fn run() -> Result<(), Box<dyn Error>> {
    let arguments = command().get_matches();
    // A schedule takes 0 threads to mean one per core.
    let count = |name| arguments.get_one::<u32>(name).copied().unwrap_or(0);
    let (entities, frames, threads) = (count("entities"), count("frames"), count("threads"));
    let output: &PathBuf = arguments.get_one("output").expect("it has a default");
    let file = File::create(output)
        .map_err(|cause| format!("cannot write {}: {cause}", output.display()))?;

    let mut world = simulation::new_world(entities as usize);
    let mut schedule = simulation::new_schedule();
    schedule.set_threads(threads as usize);
    let style = ProgressStyle::with_template("{bar:40} frame {pos} of {len}")?;
    let progress = ProgressBar::new(frames.into()).with_style(style);
    let start = Instant::now();
    for _ in 0..frames {
        schedule.step(&mut world)?;
        progress.inc(1);
    }
    let frame_time = start.elapsed() / frames;
    progress.finish_and_clear();

    let reborn = world.resource::<simulation::Nursery>()?.born + 2 - world.len();
    println!("entities: {} ({reborn} died and were replaced)", world.len());
    println!("threads: {}", schedule.threads());
    println!("vector width: {}", VectorWidth::current());
    println!("time per frame: {frame_time:.2?} over {frames} frames");
    println!("state hash: {:016x}", simulation::state_hash(&world));
    picture::write(&world, file)?;
    println!("picture: {}", output.display());
    Ok(())
}

#[test]
fn the_state_is_the_same_at_any_thread_count() {
    let [one, two, eight] = [1, 2, 8].map(|threads| {
        let mut world = simulation::new_world(10_000);
        let start = simulation::state_hash(&world);
        let mut schedule = simulation::new_schedule();
        schedule.set_threads(threads).set_always_parallel(true);
        (0..10).try_for_each(|_| schedule.step(&mut world)).unwrap();
        assert_eq!(schedule.last_frame().used_threads(), schedule.threads() > 1);
        assert_eq!(world.len(), 10_000);
        assert!(world.query::<sheaf_ecs::Entity>().iter().any(|star| star.generation() > 1));
        assert_ne!(simulation::state_hash(&world), start);
        simulation::state_hash(&world)
    });
    assert_eq!([two, eight], [one; 2]);
}
