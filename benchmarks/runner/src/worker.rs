//! The child process: builds a job's contenders and samples them in turn.

use std::hint::black_box;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use bench_harness::workload::COMPONENT_BYTES;
use bench_harness::{Contender, Trial, heap};
use serde::{Deserialize, Serialize};

use crate::case::{Case, Meter};

/// Passes before allocations are counted: a library may swap between two buffers.
const PASSES_TO_WARM: usize = 3;

#[derive(Serialize, Deserialize)]
pub struct Job {
    pub case: String,
    pub size: usize,
    pub contenders: Vec<String>,
    pub rounds: usize,
}

#[derive(Serialize, Deserialize)]
pub struct Reading {
    pub contender: String,
    pub samples: Vec<f64>,
    pub digest: u64,
}

/// Does the job given as JSON, and prints its readings as JSON.
pub fn serve(job: &str, cases: &[Case], contenders: &[Contender]) -> Result<()> {
    let job: Job = serde_json::from_str(job)?;
    let case = cases.iter().find(|case| case.name == job.case).context("unknown case")?;
    if matches!(case.meter, Meter::Bytes | Meter::Allocations) {
        heap::start_counting();
    }

    let mut trials = Vec::new();
    for name in &job.contenders {
        let contender = contenders.iter().find(|c| c.work == case.work && c.name == name);
        trials.push(((contender.context("unknown contender")?.build)(job.size), Vec::new()));
    }
    let count = trials.len();
    for round in 0..job.rounds {
        // Each round starts one further on, so that no contender always goes first.
        for turn in 0..count {
            let (trial, samples) = &mut trials[(round + turn) % count];
            samples.push(sample(trial, case.meter, job.size)?);
        }
    }

    let reading = |(contender, (trial, samples)): (String, (Trial, _))| Reading {
        contender,
        samples,
        digest: trial.digest().to_bits(),
    };
    let readings: Vec<_> = job.contenders.into_iter().zip(trials).map(reading).collect();
    println!("{}", serde_json::to_string(&readings)?);
    Ok(())
}

fn sample(trial: &mut Trial, meter: Meter, size: usize) -> Result<f64> {
    let entities = size as f64;
    Ok(match meter {
        Meter::Loop(total) => warm_seconds(trial, total.div_ceil(size)) * 1e9 / entities,
        Meter::Pass => warm_seconds(trial, 1) * 1e9 / entities,
        Meter::Frames(passes) => warm_seconds(trial, passes) * 1e6,
        Meter::Fresh => seconds(trial, 1) * 1e9 / entities,
        Meter::Seconds => seconds(trial, 1),
        Meter::Instructions => {
            seconds(trial, 1);
            trial.prepare();
            counted_pass(trial);
            // The parent fills this in from callgrind's output.
            0.0
        }
        Meter::Bytes => {
            trial.prepare();
            let before = heap::bytes();
            trial.run();
            let extra = (heap::bytes() - before) as f64 / entities - COMPONENT_BYTES as f64;
            ensure!(extra >= 0.0, "some components are in memory that the allocator did not see");
            extra
        }
        Meter::Allocations => {
            for _ in 0..PASSES_TO_WARM {
                seconds(trial, 1);
            }
            trial.prepare();
            let before = heap::allocations();
            trial.run();
            (heap::allocations() - before) as f64
        }
    })
}

/// The previous contender has filled the caches with its own data, so warm up first.
fn warm_seconds(trial: &mut Trial, passes: usize) -> f64 {
    seconds(trial, passes.div_ceil(2));
    seconds(trial, passes)
}

/// Prepares once, then returns the mean time of `passes` passes.
fn seconds(trial: &mut Trial, passes: usize) -> f64 {
    trial.prepare();
    let start = Instant::now();
    for _ in 0..passes {
        trial.run();
    }
    start.elapsed().as_secs_f64() / passes as f64
}

/// Callgrind counts only inside this function, which it finds by name.
#[inline(never)]
fn counted_pass(trial: &mut Trial) {
    trial.run();
    // Keeps the call above from becoming a jump.
    black_box(());
}
