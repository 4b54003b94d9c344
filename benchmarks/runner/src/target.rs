//! What Sheaf must reach in a case, and whether it did.

use serde::{Deserialize, Serialize};

use crate::case::{answers_to, is_peer};
use crate::report::Figure;

#[derive(Clone, Copy)]
pub struct Target {
    /// The whole name of the contender that is judged.
    pub subject: &'static str,
    bound: Bound,
}

#[derive(Clone, Copy)]
enum Bound {
    Faster(f64, Rival),
    Within(f64, Rival),
    AtMost(f64),
}

#[derive(Clone, Copy)]
pub enum Rival {
    /// The best contender that is neither Sheaf nor the floor.
    BestPeer,
    /// The best of these contenders or libraries.
    BestOf(&'static [&'static str]),
}

#[derive(Serialize, Deserialize)]
pub struct Verdict {
    pub subject: String,
    pub target: String,
    /// The contender that the subject was compared with, unless the bound is absolute.
    pub rival: Option<String>,
    /// The ratio in the sense of `target`; without a rival, the subject's median.
    pub measured: f64,
    pub met: bool,
}

impl Target {
    /// The rival's figure is at least `times` the subject's.
    pub fn faster(subject: &'static str, times: f64, rival: Rival) -> Self {
        Self { subject, bound: Bound::Faster(times, rival) }
    }

    /// The subject's figure is at most `times` the rival's.
    pub fn within(subject: &'static str, times: f64, rival: Rival) -> Self {
        Self { subject, bound: Bound::Within(times, rival) }
    }

    pub fn at_most(subject: &'static str, limit: f64) -> Self {
        Self { subject, bound: Bound::AtMost(limit) }
    }

    /// Gives no verdict if the subject or every rival is missing from `figures`.
    pub fn judge(&self, figures: &[Figure]) -> Option<Verdict> {
        let own = figures.iter().find(|figure| figure.contender == self.subject)?;
        let (target, rival, measured, met) = match self.bound {
            Bound::Faster(times, rival) => {
                let (best, ratio) = rival.best(own, figures)?;
                let target = format!("≥ {times}× the speed of {}", rival.describe());
                (target, Some(best), ratio, ratio >= times)
            }
            Bound::Within(times, rival) => {
                let (best, lead) = rival.best(own, figures)?;
                let ratio = lead.recip();
                let target = format!("≤ {times}× the cost of {}", rival.describe());
                (target, Some(best), ratio, ratio <= times)
            }
            Bound::AtMost(limit) => (format!("≤ {limit}"), None, own.median, own.median <= limit),
        };
        let rival = rival.map(|figure| figure.contender.clone());
        Some(Verdict { subject: self.subject.to_owned(), target, rival, measured, met })
    }
}

impl Rival {
    /// The rival over which `own` has the smallest lead, and that lead.
    fn best<'a>(self, own: &Figure, figures: &'a [Figure]) -> Option<(&'a Figure, f64)> {
        let counts = |name: &str| match self {
            Self::BestPeer => is_peer(name),
            Self::BestOf(names) => names.iter().any(|given| answers_to(name, given)),
        };
        let rivals = figures.iter().filter(|figure| counts(&figure.contender));
        rivals.map(|rival| (rival, own.lead_over(rival))).min_by(|a, b| a.1.total_cmp(&b.1))
    }

    fn describe(self) -> String {
        match self {
            Self::BestPeer => "the best peer".to_owned(),
            Self::BestOf(names) => names.join(", "),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Rival::{BestOf, BestPeer};
    use super::*;

    fn judge(target: Target) -> Option<(f64, bool)> {
        let medians = [("sheaf", 2.0), ("floor/structs", 1.0), ("bevy", 8.0), ("bevy/each", 3.0)];
        let figures = medians.map(|(name, median)| Figure::new(name.to_owned(), vec![median]));
        target.judge(&figures).map(|verdict| (verdict.measured, verdict.met))
    }

    #[test]
    fn the_best_peer_is_the_best_variant_and_never_the_floor() {
        assert_eq!(judge(Target::faster("sheaf", 1.5, BestPeer)), Some((1.5, true)));
        assert_eq!(judge(Target::faster("sheaf", 2.0, BestPeer)), Some((1.5, false)));
    }

    #[test]
    fn a_cost_over_its_bound_is_missed() {
        assert_eq!(judge(Target::within("sheaf", 1.15, BestOf(&["floor"]))), Some((2.0, false)));
        assert_eq!(judge(Target::at_most("sheaf", 1.0)), Some((2.0, false)));
    }

    #[test]
    fn a_missing_side_gives_no_verdict() {
        assert_eq!(judge(Target::faster("sheaf/soa", 1.0, BestPeer)), None);
        assert_eq!(judge(Target::faster("sheaf", 1.0, BestOf(&["hecs"]))), None);
    }
}
