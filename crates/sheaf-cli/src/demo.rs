//! `sheaf demo`: runs a small simulation in the inspector.

mod harbour;

use std::process::ExitCode;
use std::time::{Duration, Instant};

use clap::{Arg, ArgMatches, Command, value_parser};
use sheaf_inspector::Inspector;

use crate::failure::{Failure, Outcome};
use crate::serve::{port_option, serve};

const FRAME: Duration = Duration::from_micros(16_667);

pub fn command() -> Command {
    let rocks = Arg::new("rocks").long("rocks").value_name("N").help("How many rocks to spawn");
    Command::new("demo")
        .about("Runs a live world in the inspector")
        .arg(rocks.default_value("3000").value_parser(value_parser!(u32).range(..=10_000_000)))
        .arg(port_option())
}

pub fn run(arguments: &ArgMatches) -> Outcome<ExitCode> {
    let rocks = *arguments.get_one("rocks").expect("the option has a default");
    let mut world = harbour::world(rocks).map_err(Failure::trouble)?;
    let mut schedule = harbour::schedule();
    let options = Inspector::builder().title("Harbour");
    let options = options.save_file("sheaf-demo.sheaf").scene_file("sheaf-demo.toml");
    serve(options, arguments, |inspector| {
        let start = Instant::now();
        if inspector.poll(&mut world) {
            schedule.step(&mut world).map_err(Failure::trouble)?;
            inspector.record_timings(&schedule);
        }
        std::thread::sleep(FRAME.saturating_sub(start.elapsed()));
        Ok(())
    })
}
