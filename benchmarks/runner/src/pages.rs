//! The results as Markdown: for the results page, the README and the manual.

use crate::case::{Case, library};
use crate::report::{Outcome, Report};
use crate::table::{number, size};
use crate::target::Verdict;

/// The README's rows: a case, and its size.
pub const HEADLINES: [(&str, usize); 13] = [
    ("whole-frame", 100_000),
    ("move", 10_000),
    ("move-for", 10_000),
    ("orbit", 10_000),
    ("sparse-join", 100_000),
    ("get-one", 100_000),
    ("get-one-query", 100_000),
    ("spawn-reused", 100_000),
    ("spawn-anew", 100_000),
    ("despawn", 100_000),
    ("add-remove", 100_000),
    ("add-remove-sparse", 100_000),
    ("rollback-frame", 10_000),
];

/// Leads between this and its inverse are within the noise of a run.
const LEVEL: f64 = 1.1;

/// How Sheaf did beside the best peer, in one case at one size.
struct Comparison<'a> {
    case: &'a Case,
    size: usize,
    peer: &'a str,
    lead: f64,
}

impl<'a> Comparison<'a> {
    /// Compares the subject of the case's first target, if a peer ran.
    fn new(outcome: &'a Outcome, cases: &'a [Case]) -> Option<Self> {
        let case = cases.iter().find(|case| case.name == outcome.case)?;
        let (peer, lead) = outcome.closest_peer(case.targets.first()?.subject)?;
        // A count of zero gives no ratio.
        lead.is_normal().then_some(Self { case, size: outcome.size, peer: library(peer), lead })
    }

    fn all(report: &'a Report, cases: &'a [Case]) -> Vec<Self> {
        report.outcomes.iter().filter_map(|outcome| Self::new(outcome, cases)).collect()
    }

    fn is_ahead(&self) -> bool {
        self.lead > LEVEL
    }

    fn is_behind(&self) -> bool {
        self.lead < LEVEL.recip()
    }

    fn ratio(&self) -> String {
        let Self { lead, peer, .. } = self;
        // Two significant digits, so that a small ratio does not become zero.
        let decimals = (1.0 - lead.log10().floor()).max(0.0) as usize;
        format!("{lead:.decimals$}× {peer}")
    }
}

/// The README's table, and a count of the wins and losses in all cases.
pub fn headlines(release: &Report, lto: Option<&Report>, cases: &[Case]) -> String {
    let release_rows = Comparison::all(release, cases);
    let lto_rows = lto.map_or_else(Vec::new, |lto| Comparison::all(lto, cases));
    let mut text =
        "| Work | Entities | `--release` | With one codegen unit and fat LTO |\n".to_owned();
    text += "|---|---|---|---|\n";
    for (name, entities) in HEADLINES {
        let is_it = |row: &&Comparison| row.case.name == name && row.size == entities;
        let Some(row) = release_rows.iter().find(is_it) else { continue };
        let with_lto = lto_rows.iter().find(is_it).map_or_else(String::new, Comparison::ratio);
        let entities = size(entities);
        text += &format!("| {} | {entities} | {} | {with_lto} |\n", row.case.about, row.ratio());
    }

    let ahead = release_rows.iter().filter(|row| row.is_ahead()).count();
    let behind = release_rows.iter().filter(|row| row.is_behind()).count();
    let level = release_rows.len() - ahead - behind;
    text + &format!(
        "\nOf all {} comparisons under `--release` ({}, {} threads), Sheaf is ahead in {ahead}, within a tenth\n\
         in {level} and behind in {behind}.\n",
        release_rows.len(),
        release.cpu,
        release.threads,
    )
}

/// The manual's lists of where Sheaf is ahead, level and behind. A case counts at its worst size.
pub fn standing(release: &Report, cases: &[Case]) -> String {
    let mut rows = Comparison::all(release, cases);
    rows.sort_by(|a, b| a.case.name.cmp(b.case.name).then(a.lead.total_cmp(&b.lead)));
    rows.dedup_by_key(|row| row.case.name);
    rows.sort_by(|a, b| a.lead.total_cmp(&b.lead));

    let mut text = "### Behind\n\nThe widest gap comes first.\n\n".to_owned();
    text += "| Work | Case | Best library |\n|---|---|---|\n";
    for Comparison { case, size, peer, .. } in rows.iter().filter(|row| row.is_behind()) {
        let label = if case.sizes.len() > 1 { label(case.name, *size) } else { case.name.into() };
        text += &format!("| {} | {label} | {peer} |\n", case.about);
    }
    let item = |row: &Comparison| format!("- {} ({})\n", row.case.about, row.case.name);
    text += "\n### Within a tenth\n\n";
    text.extend(rows.iter().filter(|row| !row.is_ahead() && !row.is_behind()).map(item));
    text += "\n### Ahead\n\nThe widest lead comes first.\n\n";
    text.extend(rows.iter().rev().filter(|row| row.is_ahead()).map(item));
    text
}

/// What each case does.
pub fn cases(cases: &[Case]) -> String {
    let rows = cases.iter().map(|case| format!("| {} | {} |\n", case.name, case.about));
    "| Case | Work |\n|---|---|\n".to_owned() + &rows.collect::<String>()
}

fn label(case: &str, entities: usize) -> String {
    if entities > 1 { format!("{case}, {}", size(entities)) } else { case.to_owned() }
}

/// Every target of one profile.
pub fn targets(report: &Report) -> String {
    let verdicts = || report.outcomes.iter().flat_map(|o| o.verdicts.iter().map(move |v| (o, v)));
    let met = verdicts().filter(|(_, verdict)| verdict.met).count();
    let Report { cpu, threads, build, .. } = report;
    let mut text = format!(
        "{cpu}, {threads} threads, {build}: {met} of {} targets met.\n\n",
        verdicts().count()
    );
    text += "| Case | Unit | Sheaf | Compared with | Ratio | Target | Met |\n";
    text += "|---|---|---|---|---|---|---|\n";
    text.extend(verdicts().map(|(outcome, verdict)| row(outcome, verdict)));
    text
}

fn row(outcome: &Outcome, verdict: &Verdict) -> String {
    let figure = |name: &str| {
        let Some(figure) = outcome.figures.iter().find(|figure| figure.contender == name) else {
            return String::new();
        };
        let mut text = format!("`{name}` {}", number(figure.median));
        if figure.lower_quartile != figure.upper_quartile {
            text +=
                &format!(" ({}–{})", number(figure.lower_quartile), number(figure.upper_quartile));
        }
        text
    };
    let Outcome { case, unit, .. } = outcome;
    let case = label(case, outcome.size);
    let (rival, ratio) = match &verdict.rival {
        Some(rival) => (figure(rival), number(verdict.measured) + "×"),
        None => Default::default(),
    };
    let (own, target) = (figure(&verdict.subject), &verdict.target);
    let met = if verdict.met { "yes" } else { "**no**" };
    format!("| {case} | {unit} | {own} | {rival} | {ratio} | {target} | {met} |\n")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cases;
    use crate::profile::Profile;
    use crate::report::Figure;

    /// A report in which Sheaf takes 1 in each of these cases, and hecs takes the given time.
    fn report(cases: &[Case], times: &[(&str, f64)]) -> Report {
        let outcome = |&(name, time): &(&str, f64)| {
            let case = cases.iter().find(|case| case.name == name).unwrap();
            let samples = [("sheaf", 1.0), ("hecs/columns", time), ("bevy", 9.0), ("floor", 0.1)];
            let figures = samples.map(|(name, sample)| Figure::new(name.to_owned(), vec![sample]));
            Outcome::new(case, 100_000, figures.into())
        };
        Report { outcomes: times.iter().map(outcome).collect(), ..Report::new() }
    }

    #[test]
    fn the_readme_shows_a_loss_under_either_profile() {
        let cases = cases::all(Profile::Release);
        let release = report(&cases, &[("despawn", 2.0), ("clear", 0.5)]);
        let text = headlines(&release, Some(&report(&cases, &[("despawn", 0.04)])), &cases);
        assert!(text.contains("| 100k | 2.0× hecs | 0.040× hecs |"), "{text}");
        assert!(text.contains("ahead in 1,") && text.contains("behind in 1."), "{text}");
    }

    #[test]
    fn the_manual_sorts_each_case_by_its_worst_result() {
        let cases = cases::all(Profile::Release);
        let times = [("despawn", 2.0), ("despawn", 0.5), ("clear", 1.05), ("get-one", 3.0)];
        let text = standing(&report(&cases, &times), &cases);
        let sections: Vec<_> = text.split("### ").collect();
        assert!(sections[1].contains("| despawn | hecs |") && !sections[3].contains("despawn"));
        assert!(sections[2].contains("(clear)") && sections[3].contains("(get-one)"));
    }

    #[test]
    fn every_headline_runs_under_both_release_profiles() {
        for cases in [Profile::Release, Profile::Lto].map(cases::all) {
            for (name, size) in HEADLINES {
                let case = cases.iter().find(|case| case.name == name).unwrap();
                assert!(case.sizes.contains(&size) && case.turn == crate::case::Turn::Always);
            }
        }
    }
}
