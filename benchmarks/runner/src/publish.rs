//! Writes a run's results into the manual: the table in `performance.md`, its data and its chart.

use std::path::Path;
use std::{fs, io};

use anyhow::{Context, Result, ensure};

use crate::case::Case;
use crate::report::{Outcome, Report};
use crate::table::{number, size};
use crate::target::Verdict;
use crate::{SUFFIX, WIDE_BUILD, chart};

const DOCS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs");

/// Replaces the published outcomes of the cases that ran, and keeps the others.
pub fn publish(run: Report, cases: &[Case]) -> Result<()> {
    let docs = Path::new(DOCS).canonicalize().with_context(|| format!("cannot find {DOCS}"))?;
    let data = docs.join(format!("performance/results{SUFFIX}.json"));
    let earlier = match fs::read_to_string(&data) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => None,
        text => Some(serde_json::from_str(&text?).with_context(|| {
            format!("{} holds no results; delete it and run every case", data.display())
        })?),
    };
    let report = merge(run, earlier, cases);

    let page = docs.join("performance.md");
    let text =
        fs::read_to_string(&page).with_context(|| format!("cannot read {}", page.display()))?;
    let text = replace_section(&text, &format!("results{SUFFIX}"), &markdown(&report))?;
    let mut files = vec![(page, text), (data, serde_json::to_string(&report)? + "\n")];
    if !WIDE_BUILD {
        files.push((docs.join("performance/chart.svg"), chart::draw(&report)));
    }
    fs::create_dir_all(docs.join("performance"))?;
    for (path, text) in files {
        fs::write(&path, text).with_context(|| format!("cannot write {}", path.display()))?;
        println!("wrote {}", path.display());
    }
    Ok(())
}

/// Outcomes from another machine are dropped, since the page names only one.
fn merge(mut run: Report, earlier: Option<Report>, cases: &[Case]) -> Report {
    if let Some(earlier) = earlier.filter(|e| (&e.cpu, e.threads) == (&run.cpu, run.threads)) {
        run.outcomes.extend(earlier.outcomes);
    }
    let position = |outcome: &Outcome| {
        let case = cases.iter().position(|case| case.name == outcome.case)?;
        cases[case].sizes.contains(&outcome.size).then_some((case, outcome.size))
    };
    run.outcomes.retain(|outcome| position(outcome).is_some());
    // The sort is stable, so a new outcome stays ahead of the one that it replaces.
    run.outcomes.sort_by_key(position);
    run.outcomes.dedup_by_key(|outcome| position(outcome));
    run
}

fn markdown(report: &Report) -> String {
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
    let size = if outcome.size > 1 { format!(", {}", size(outcome.size)) } else { String::new() };
    let (rival, ratio) = match &verdict.rival {
        Some(rival) => (figure(rival), number(verdict.measured) + "×"),
        None => Default::default(),
    };
    let (own, target) = (figure(&verdict.subject), &verdict.target);
    let met = if verdict.met { "yes" } else { "**no**" };
    format!("| {case}{size} | {unit} | {own} | {rival} | {ratio} | {target} | {met} |\n")
}

/// Replaces what lies between `<!-- name -->` and `<!-- /name -->`.
fn replace_section(page: &str, name: &str, content: &str) -> Result<String> {
    let (open, close) = (format!("<!-- {name} -->"), format!("<!-- /{name} -->"));
    let (before, rest) = page.split_once(&open).unwrap_or_default();
    ensure!(rest.contains(&close), "performance.md needs the lines `{open}` and `{close}`");
    let (_, after) = rest.split_once(&close).unwrap_or_default();
    Ok(format!("{before}{open}\n\n{content}\n{close}{after}"))
}

#[cfg(test)]
mod tests {
    use bench_harness::Work;

    use super::*;
    use crate::case::Meter;
    use crate::report::Figure;

    #[test]
    fn a_partial_run_replaces_only_its_own_outcomes() {
        let cases = ["a", "b"].map(|name| Case::new(name, Work::Move, &[1], Meter::Pass));
        let report = |cases: &[Case], sample| {
            let figures = || vec![Figure::new("sheaf".to_owned(), vec![sample])];
            let outcomes = cases.iter().map(|case| Outcome::new(case, 1, figures())).collect();
            Report { outcomes, ..Report::new() }
        };
        let medians = |earlier| {
            let merged = merge(report(&cases[1..], 2.0), Some(earlier), &cases);
            merged.outcomes.iter().map(|outcome| outcome.figures[0].median).collect::<Vec<_>>()
        };
        assert_eq!(medians(report(&cases, 1.0)), [1.0, 2.0]);
        assert_eq!(medians(Report { cpu: "another".to_owned(), ..report(&cases, 1.0) }), [2.0]);
    }

    #[test]
    fn only_the_marked_section_is_replaced() {
        let page = "one\n<!-- x -->\nold\n<!-- /x -->\ntwo";
        let replaced = replace_section(page, "x", "new\n").unwrap();
        assert_eq!(replaced, "one\n<!-- x -->\n\nnew\n\n<!-- /x -->\ntwo");
        assert!(replace_section(page, "y", "new\n").is_err());
    }
}
