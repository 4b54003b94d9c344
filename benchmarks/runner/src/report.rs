//! The results of a run, in the shape of the JSON file.

use std::{fs, thread};

use serde::{Deserialize, Serialize};

use crate::case::{Case, is_peer};
use crate::profile::Profile;
use crate::target::Verdict;

#[derive(Serialize, Deserialize)]
pub struct Report {
    pub cpu: String,
    pub threads: usize,
    pub build: String,
    pub outcomes: Vec<Outcome>,
}

/// One case at one size.
#[derive(Serialize, Deserialize)]
pub struct Outcome {
    pub case: String,
    pub size: usize,
    pub unit: String,
    /// Best first.
    pub figures: Vec<Figure>,
    pub verdicts: Vec<Verdict>,
}

/// One contender's samples.
#[derive(Serialize, Deserialize)]
pub struct Figure {
    pub contender: String,
    pub median: f64,
    pub lower_quartile: f64,
    pub upper_quartile: f64,
    pub samples: Vec<f64>,
}

impl Report {
    pub fn new() -> Self {
        Self {
            cpu: cpu_name().unwrap_or_else(|| std::env::consts::ARCH.to_owned()),
            threads: thread::available_parallelism().map_or(1, usize::from),
            build: Profile::current().description().to_owned(),
            outcomes: Vec::new(),
        }
    }
}

impl Outcome {
    pub fn new(case: &Case, size: usize, mut figures: Vec<Figure>) -> Self {
        figures.sort_by(|a, b| a.median.total_cmp(&b.median));
        let verdicts = case.targets.iter().filter_map(|target| target.judge(&figures)).collect();
        Self {
            case: case.name.to_owned(),
            size,
            unit: case.meter.unit().to_owned(),
            figures,
            verdicts,
        }
    }

    /// The outcome of counting instructions. An absolute bound is on time, so it gives no verdict.
    pub fn counted(case: &Case, size: usize, figures: Vec<Figure>) -> Self {
        let mut outcome = Self::new(case, size, figures);
        let unit = if case.meter.is_per_pass() { "pass" } else { "entity" };
        outcome.unit = format!("instructions per {unit}");
        outcome.verdicts.retain(|verdict| verdict.rival.is_some());
        outcome
    }

    /// The peer over which `subject` has the smallest lead, and that lead.
    pub fn closest_peer(&self, subject: &str) -> Option<(&str, f64)> {
        let own = self.figures.iter().find(|figure| figure.contender == subject)?;
        let peers = self.figures.iter().filter(|figure| is_peer(&figure.contender));
        let leads = peers.map(|peer| (peer.contender.as_str(), own.lead_over(peer)));
        leads.min_by(|a, b| a.1.total_cmp(&b.1))
    }
}

impl Figure {
    pub fn new(contender: String, samples: Vec<f64>) -> Self {
        let mut sorted = samples.clone();
        sorted.sort_by(f64::total_cmp);
        let [lower_quartile, median, upper_quartile] = [0.25, 0.5, 0.75].map(|fraction| {
            let rank = fraction * (sorted.len() - 1) as f64;
            let (below, above) = (sorted[rank.floor() as usize], sorted[rank.ceil() as usize]);
            below + (above - below) * rank.fract()
        });
        Self { contender, median, lower_quartile, upper_quartile, samples }
    }

    /// The median, over rounds, of the rival's sample divided by this one's. A busy machine slows
    /// whole rounds, so this is steadier than the ratio of the two medians.
    pub fn lead_over(&self, rival: &Self) -> f64 {
        let ratios = rival.samples.iter().zip(&self.samples).map(|(rival, own)| rival / own);
        Self::new(String::new(), ratios.collect()).median
    }
}

fn cpu_name() -> Option<String> {
    let info = fs::read_to_string("/proc/cpuinfo").ok()?;
    let line = info.lines().find(|line| line.starts_with("model name"))?;
    Some(line.split_once(':')?.1.trim().to_owned())
}

#[cfg(test)]
mod tests {
    use super::Figure;

    #[test]
    fn a_lead_compares_samples_of_the_same_round() {
        let own = Figure::new(String::new(), vec![1.0, 5.0, 5.0]);
        let rival = Figure::new(String::new(), vec![2.0, 2.0, 10.0]);
        assert_eq!(own.lead_over(&rival), 2.0);
    }

    #[test]
    fn quartiles_interpolate_between_sorted_samples() {
        let figure = Figure::new(String::new(), vec![9.0, 1.0, 5.0, 3.0]);
        assert_eq!([figure.lower_quartile, figure.median, figure.upper_quartile], [2.5, 4.0, 6.0]);
    }
}
