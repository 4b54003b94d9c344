//! The command line: picks cases, has them measured, and reports.

mod case;
mod cases;
mod chart;
mod measure;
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

use case::{Case, answers_to, is_peer};
use report::{Outcome, Report};

/// Whether the whole program was compiled for wide vectors, as `v3.sh` does.
const WIDE_BUILD: bool = cfg!(target_feature = "avx2");
/// Keeps the results of the two builds apart.
const SUFFIX: &str = if WIDE_BUILD { "-v3" } else { "" };

/// The peers take half a minute to build larger worlds, where the target needs only the floor.
const LARGEST_WITH_PEERS: usize = 1_000_000;

/// Runs Sheaf beside other ECS libraries and hand-written loops.
#[derive(Parser)]
struct Options {
    /// Cases to run. `spawn-*` stands for all that start so [default: all but cold-build]
    cases: Vec<String>,
    /// Contenders to run, by library or in full: `sheaf,floor,bevy/each`
    #[arg(short, long, value_delimiter = ',')]
    contenders: Vec<String>,
    /// Sizes to run, as the table shows them: `10k,1M`
    #[arg(short, long, value_delimiter = ',')]
    sizes: Vec<String>,
    /// Samples per contender [default: set by the case]
    #[arg(short, long, value_parser = clap::value_parser!(u16).range(1..))]
    rounds: Option<u16>,
    /// Also run cold-build and the peers at 10M, which take minutes
    #[arg(long)]
    slow: bool,
    /// Also run the cases that have no Sheaf contender
    #[arg(long)]
    unopposed: bool,
    /// List the chosen cases and their contenders, and run nothing
    #[arg(long)]
    list: bool,
    /// The folder for results.json and chart.svg
    #[arg(short, long, default_value = concat!(env!("CARGO_MANIFEST_DIR"), "/../results"), hide_default_value = true)]
    output: PathBuf,
    /// Also put the results of the cases that ran into docs/performance.md and its chart
    #[arg(long, conflicts_with_all = ["contenders", "list"])]
    publish: bool,
    /// A job from the parent process, as JSON
    #[arg(long, hide = true)]
    job: Option<String>,
}

/// Runs the command line on these contenders.
pub fn main(contenders: &[Contender]) -> Result<()> {
    let options = Options::parse();
    let cases = cases::all();
    if let Some(job) = &options.job {
        return worker::serve(job, &cases, contenders);
    }
    options.check_names(&cases, contenders)?;

    let mut report = Report::new();
    let mut chosen = 0;
    for case in cases.iter().filter(|case| options.wants_case(case)) {
        for &size in case.sizes.iter().filter(|&&size| options.wants_size(size)) {
            let names = options.contenders_for(case, size, contenders);
            if names.is_empty() {
                continue;
            }
            chosen += 1;
            if options.list {
                println!("{} {}: {}", case.name, table::size(size), names.join(", "));
                continue;
            }
            ensure!(!cfg!(debug_assertions), "this is a debug build; add `--release`");
            let rounds = options.rounds.map_or(case.rounds, usize::from);
            let samples = measure::measure(case, size, &names, rounds)
                .with_context(|| format!("in {} at {}", case.name, table::size(size)))?;
            let outcome = Outcome::new(case, size, samples);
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
        publish::publish(report, &cases)?;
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
            self.slow || !case.is_slow()
        } else {
            self.cases.iter().any(|pattern| case.matches(pattern))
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
        } else if size > LARGEST_WITH_PEERS && !self.slow && !WIDE_BUILD {
            names.retain(|name| !is_peer(name));
        }
        names
    }

    fn write(&self, report: &Report) -> Result<()> {
        let files = [
            (format!("results{SUFFIX}.json"), serde_json::to_string_pretty(report)?),
            (format!("chart{SUFFIX}.svg"), chart::draw(report)),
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
