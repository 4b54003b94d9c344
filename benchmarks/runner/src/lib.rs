//! The command line: picks cases, has them measured, and reports.

mod case;
mod cases;
mod chart;
mod measure;
mod pages;
mod profile;
mod publish;
mod report;
mod table;
mod target;
mod worker;

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use bench_harness::Contender;
use clap::Parser;

use case::{Case, Meter, Turn, answers_to, is_peer};
use profile::Profile;
use report::{Outcome, Report};

/// The peers take half a minute to build larger worlds, where the target needs only the floor.
const LARGEST_WITH_PEERS: usize = 1_000_000;

/// Runs Sheaf beside other ECS libraries and hand-written loops.
#[derive(Parser)]
struct Options {
    /// Cases to run. `spawn-*` stands for all that start so [default: those of this profile]
    cases: Vec<String>,
    /// Contenders to run, by library or in full: `sheaf,floor,bevy/each`
    #[arg(short, long, value_delimiter = ',')]
    contenders: Vec<String>,
    /// Sizes to run, as the table shows them: `10k,1M`
    #[arg(short, long, value_delimiter = ',')]
    sizes: Vec<String>,
    /// Run each case at this size in place of its own
    #[arg(long, conflicts_with = "sizes", value_parser = table::parse_size)]
    at: Option<usize>,
    /// Count the instructions of one pass with callgrind, in place of timing
    #[arg(short, long, conflicts_with = "rounds")]
    instructions: bool,
    /// Samples per contender [default: set by the case]
    #[arg(short, long, value_parser = clap::value_parser!(u16).range(1..))]
    rounds: Option<u16>,
    /// Also run the builds, the largest scene and the peers at 10M, which take minutes
    #[arg(long)]
    slow: bool,
    /// Also run the cases that have no Sheaf contender
    #[arg(long)]
    unopposed: bool,
    /// List the chosen cases and their contenders, and run nothing
    #[arg(long)]
    list: bool,
    /// The folder for the JSON, the chart and callgrind's files
    #[arg(short, long, default_value = concat!(env!("CARGO_MANIFEST_DIR"), "/../results"), hide_default_value = true)]
    output: PathBuf,
    /// Also put the results of the cases that ran into results.md, the README and the manual
    #[arg(long, conflicts_with_all = ["at", "contenders", "instructions", "list"])]
    publish: bool,
    /// A job from the parent process, as JSON
    #[arg(long, hide = true)]
    job: Option<String>,
}

/// Runs the command line on these contenders.
pub fn main(contenders: &[Contender]) -> Result<()> {
    let options = Options::parse();
    let cases = cases::all(Profile::current());
    if let Some(job) = &options.job {
        return worker::serve(job, &cases, contenders);
    }
    options.check_names(&cases, contenders)?;

    if Profile::current() == Profile::Debug && !options.list {
        eprintln!("This is a debug build, with its own cases. Add `--release` for the others.\n");
    }

    let mut report = Report::new();
    let mut chosen = 0;
    for case in cases.iter().filter(|case| options.wants_case(case)) {
        for size in options.sizes_of(case) {
            let names = options.contenders_for(case, size, contenders);
            if names.is_empty() {
                continue;
            }
            chosen += 1;
            if options.list {
                println!("{} {}: {}", case.name, table::size(size), names.join(", "));
                continue;
            }
            let outcome = options
                .measure(case, size, &names)
                .with_context(|| format!("in {} at {}", case.name, table::size(size)))?;
            println!("{}", table::outcome(&outcome));
            report.outcomes.push(outcome);
        }
    }
    ensure!(chosen > 0, "nothing to run: loosen the filters, or add `--unopposed`");
    if !options.list {
        print!("{}", table::summary(&report));
        options.write(&report)?;
    }
    if options.publish {
        publish::publish(report, Profile::current())?;
    }
    Ok(())
}

impl Options {
    /// A misspelt filter would otherwise drop rows without a word.
    fn check_names(&self, cases: &[Case], contenders: &[Contender]) -> Result<()> {
        for pattern in &self.cases {
            if !cases.iter().any(|case| case.matches(pattern)) {
                let known: Vec<_> = cases.iter().map(|case| case.name).collect();
                bail!("no case is named `{pattern}`\nthe cases are: {}", known.join(", "));
            }
        }
        for name in &self.contenders {
            let known = contenders.iter().any(|contender| answers_to(contender.name, name));
            ensure!(known, "no contender is named `{name}`; `--list` shows them");
        }
        Ok(())
    }

    fn wants_case(&self, case: &Case) -> bool {
        if self.cases.is_empty() {
            case.turn == Turn::Always || (self.slow && case.turn == Turn::WithSlow)
        } else {
            self.cases.iter().any(|pattern| case.matches(pattern))
        }
    }

    fn measure(&self, case: &Case, size: usize, names: &[&str]) -> Result<Outcome> {
        if case.meter == Meter::Instructions || (self.instructions && case.meter.is_timed()) {
            let figures = measure::count(case, size, names, &self.output.join("callgrind"))?;
            return Ok(Outcome::counted(case, size, figures));
        }
        let rounds = self.rounds.map_or(case.rounds, usize::from);
        Ok(Outcome::new(case, size, measure::measure(case, size, names, rounds)?))
    }

    fn sizes_of(&self, case: &Case) -> Vec<usize> {
        match self.at {
            Some(size) => vec![size],
            None => case.sizes.iter().copied().filter(|&size| self.wants_size(size)).collect(),
        }
    }

    fn wants_size(&self, size: usize) -> bool {
        let label = table::size(size);
        self.sizes.is_empty() || self.sizes.iter().any(|given| given.eq_ignore_ascii_case(&label))
    }

    fn contenders_for(
        &self,
        case: &Case,
        size: usize,
        contenders: &[Contender],
    ) -> Vec<&'static str> {
        let able = contenders.iter().filter(|contender| contender.work == case.work);
        let mut names: Vec<_> = able.map(|contender| contender.name).collect();
        if !self.unopposed && !names.iter().any(|name| answers_to(name, "sheaf")) {
            names.clear();
        }
        if !self.contenders.is_empty() {
            names.retain(|name| self.contenders.iter().any(|given| answers_to(name, given)));
        } else if size > LARGEST_WITH_PEERS && !self.slow && Profile::current() != Profile::Wide {
            names.retain(|name| !is_peer(name));
        }
        names
    }

    fn write(&self, report: &Report) -> Result<()> {
        let profile = Profile::current().name();
        let files = [
            (format!("{profile}.json"), serde_json::to_string_pretty(report)?),
            (format!("{profile}.svg"), chart::draw(report)),
        ];
        fs::create_dir_all(&self.output)
            .with_context(|| format!("cannot create {}", self.output.display()))?;
        for (name, text) in files {
            let path = self.output.canonicalize()?.join(name);
            fs::write(&path, text).with_context(|| format!("cannot write {}", path.display()))?;
            println!("wrote {}", path.display());
        }
        Ok(())
    }
}
