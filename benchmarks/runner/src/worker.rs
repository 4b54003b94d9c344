//! The child process: builds a job's contenders and samples them in turn.

use std::hint::black_box;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use bench_harness::workload::COMPONENT_BYTES;
use bench_harness::{Contender, Trial, gauge, heap};
use serde::{Deserialize, Serialize};

use crate::case::{Case, Meter};

/// Passes before allocations or instructions are counted: a library may swap between two buffers.
const PASSES_TO_WARM: usize = 3;
/// Worlds that are filled and dropped before one is measured as `Meter::Anew`.
const WORLDS_TO_WARM: usize = 3;
/// Keeps a sample of a tiny world short, where a pass costs far more than its entities.
const MOST_PASSES: usize = 2000;

#[derive(Serialize, Deserialize)]
pub struct Job {
    pub case: String,
    pub size: usize,
    pub contenders: Vec<String>,
    pub rounds: usize,
    /// Whether the process runs under callgrind, and so does one pass in place of each sample.
    pub counted: bool,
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
    if case.meter.weighs_heap() {
        heap::start_counting();
    }

    let mut trials = Vec::new();
    for name in &job.contenders {
        let contender = contenders.iter().find(|c| c.work == case.work && c.name == name);
        let build = contender.context("unknown contender")?.build;
        if case.meter == Meter::Anew {
            for _ in 0..WORLDS_TO_WARM {
                seconds(&mut build(job.size), 1);
            }
        }
        trials.push((build(job.size), Vec::new()));
    }
    let count = trials.len();
    for round in 0..job.rounds {
        // Each round starts one further on, so that no contender always goes first.
        for turn in 0..count {
            let (trial, samples) = &mut trials[(round + turn) % count];
            if job.counted {
                count_pass(trial, case.meter);
            } else {
                samples.push(sample(trial, case.meter, job.size)?);
            }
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
        Meter::Loop(total) => {
            warm_seconds(trial, total.div_ceil(size).min(MOST_PASSES)) * 1e9 / entities
        }
        Meter::Pass => warm_seconds(trial, 1) * 1e9 / entities,
        Meter::Frames(passes) => warm_seconds(trial, passes) * 1e6,
        Meter::Fresh | Meter::Anew => seconds(trial, 1) * 1e9 / entities,
        Meter::Seconds => seconds(trial, 1),
        Meter::Instructions => unreachable!("the parent has callgrind count these"),
        Meter::Gauge(_) => {
            seconds(trial, 1);
            gauge::take().context("the pass reported no figure")?
        }
        Meter::Kept(weight) => {
            trial.prepare();
            let before = heap::bytes();
            trial.run();
            weight.of(heap::bytes() - before, size)
        }
        Meter::Peak(weight) => {
            trial.prepare();
            let before = heap::bytes();
            heap::take_peak();
            trial.run();
            weight.of(heap::take_peak() - before, size)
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

/// Does one pass for callgrind to count, which is a warm one unless the meter is for first passes.
fn count_pass(trial: &mut Trial, meter: Meter) {
    if meter.repeats() || meter == Meter::Instructions {
        for _ in 0..PASSES_TO_WARM {
            seconds(trial, 1);
        }
    }
    trial.prepare();
    counted_pass(trial);
}

/// Callgrind counts only inside this function, which it finds by name.
#[inline(never)]
fn counted_pass(trial: &mut Trial) {
    trial.run();
    // Keeps the call above from becoming a jump.
    black_box(());
}
