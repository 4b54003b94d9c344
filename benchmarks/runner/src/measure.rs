//! Splits a case into jobs for new processes, and checks that their contenders agree.

use std::path::Path;
use std::process::{Command, Stdio};
use std::{env, fs};

use anyhow::{Context, Result, ensure};

use crate::case::{Case, Meter};
use crate::report::Figure;
use crate::worker::{Job, Reading};

/// Where a world lands in memory shifts the time of small cases, so their rounds are spread over
/// this many processes. Larger worlds average it out, and take long to build.
const PLACEMENTS: usize = 3;
const SMALL: usize = 100_000;

pub fn measure(case: &Case, size: usize, names: &[&str], rounds: usize) -> Result<Vec<Figure>> {
    let mut readings = Vec::new();
    for job in jobs(case, size, names, rounds) {
        readings.extend(run(Command::new(env::current_exe()?), &job)?);
    }
    figures(names, &readings)
}

/// Counts the instructions of one pass of each contender, and leaves callgrind's files in `folder`.
pub fn count(case: &Case, size: usize, names: &[&str], folder: &Path) -> Result<Vec<Figure>> {
    fs::create_dir_all(folder).with_context(|| format!("cannot create {}", folder.display()))?;
    let divisor = if case.meter.is_per_pass() { 1 } else { size };
    let mut readings = Vec::new();
    for &name in names {
        let contenders = vec![name.to_owned()];
        let job = Job { case: case.name.to_owned(), size, contenders, rounds: 1, counted: true };
        let file = format!("{}.{size}.{}.out", case.name, name.replace('/', "-"));
        readings.push(count_instructions(&job, &folder.join(file), divisor)?);
    }
    figures(names, &readings)
}

fn figures(names: &[&str], readings: &[Reading]) -> Result<Vec<Figure>> {
    check_digests(readings)?;
    let figure = |&name: &&str| {
        let own = readings.iter().filter(|reading| reading.contender == name);
        Figure::new(name.to_owned(), own.flat_map(|reading| &reading.samples).copied().collect())
    };
    Ok(names.iter().map(figure).collect())
}

fn jobs(case: &Case, size: usize, names: &[&str], rounds: usize) -> Vec<Job> {
    let job = |names: &[&str], rounds| Job {
        case: case.name.to_owned(),
        size,
        contenders: names.iter().map(|&name| name.to_owned()).collect(),
        rounds,
        counted: false,
    };
    match case.meter {
        Meter::Loop(_) | Meter::Pass | Meter::Frames(_) => {
            let processes = if size <= SMALL { PLACEMENTS.min(rounds.div_ceil(3)) } else { 1 };
            let share = |process| {
                // Each process builds the worlds in another order.
                let mut names = names.to_vec();
                let first = process * names.len() / processes;
                names.rotate_left(first);
                job(&names, (rounds + process) / processes)
            };
            (0..processes).map(share).collect()
        }
        _ => (0..rounds).flat_map(|_| names.chunks(1)).map(|name| job(name, 1)).collect(),
    }
}

fn run(mut command: Command, job: &Job) -> Result<Vec<Reading>> {
    command.arg("--job").arg(serde_json::to_string(job)?).stderr(Stdio::inherit());
    let output = command
        .output()
        .with_context(|| format!("cannot start `{}`", command.get_program().display()))?;
    let names = job.contenders.join(", ");
    ensure!(output.status.success(), "the process for {names} ended with {}", output.status);
    Ok(serde_json::from_slice(&output.stdout)?)
}

fn count_instructions(job: &Job, profile: &Path, divisor: usize) -> Result<Reading> {
    let mut valgrind = Command::new("valgrind");
    valgrind
        .args(["--quiet", "--tool=callgrind", "--toggle-collect=*counted_pass*"])
        .arg(format!("--callgrind-out-file={}", profile.display()))
        .arg(env::current_exe()?);
    let mut reading = run(valgrind, job)?.pop().context("the process gave no reading")?;
    let profile = fs::read_to_string(profile)?;
    let total = profile.lines().find_map(|line| line.strip_prefix("totals:"));
    let total: u64 = total.context("callgrind wrote no total")?.trim().parse()?;
    ensure!(total > 0, "callgrind did not find the pass; is the binary stripped?");
    reading.samples = vec![total as f64 / divisor as f64];
    Ok(reading)
}

/// Contenders that did as many rounds must have reached the same state.
fn check_digests(readings: &[Reading]) -> Result<()> {
    for (index, one) in readings.iter().enumerate() {
        let alike = readings[..index].iter().find(|other| other.samples.len() == one.samples.len());
        if let Some(other) = alike {
            ensure!(
                one.digest == other.digest,
                "{} and {} computed different results: digests {:016x} and {:016x}",
                other.contender,
                one.contender,
                other.digest,
                one.digest
            );
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use bench_harness::Work;

    use super::*;

    #[test]
    fn contenders_that_disagree_are_named() {
        let reading =
            |name: &str, digest| Reading { contender: name.to_owned(), samples: vec![1.0], digest };
        assert!(check_digests(&[reading("a", 1), reading("b", 1)]).is_ok());
        let error =
            check_digests(&[reading("a", 1), reading("b", 1), reading("c", 2)]).unwrap_err();
        assert!(error.to_string().starts_with("a and c computed different results"));
    }

    #[test]
    fn the_jobs_add_up_to_the_rounds() {
        let case = Case::new("move", Work::Move, &[10], Meter::Pass);
        for rounds in 1..20 {
            let jobs = jobs(&case, 10, &["a", "b"], rounds);
            assert_eq!(jobs.iter().map(|job| job.rounds).sum::<usize>(), rounds);
            assert!(jobs.iter().all(|job| job.rounds > 0));
        }
    }
}
