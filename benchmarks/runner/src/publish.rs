//! Stores a run's results in the repository, and rewrites the pages that show them.

use std::path::Path;
use std::{fs, io};

use anyhow::{Context, Result, ensure};

use crate::case::Case;
use crate::profile::Profile;
use crate::report::{Outcome, Report};
use crate::{cases, chart, pages};

const REPOSITORY: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");

/// Replaces the published outcomes of the cases that ran, and keeps the others.
pub fn publish(run: Report, profile: Profile) -> Result<()> {
    let root = Path::new(REPOSITORY).canonicalize().context("cannot find the repository")?;
    let cases = cases::all(profile);
    let report = merge(run, published(&root, profile)?, &cases);
    write(&root.join(data_file(profile)), &(serde_json::to_string(&report)? + "\n"))?;
    let results = root.join("benchmarks/results.md");
    rewrite(&results, profile.name(), &pages::targets(&report))?;
    if profile == Profile::Release {
        write(&root.join("benchmarks/published/chart.svg"), &chart::draw(&report))?;
        rewrite(&results, "cases", &pages::cases(&cases))?;
    }

    if let Some(release) = published(&root, Profile::Release)? {
        let lto = published(&root, Profile::Lto)?.filter(|lto| same_machine(lto, &release));
        let cases = cases::all(Profile::Release);
        rewrite(
            &root.join("README.md"),
            "speed",
            &pages::headlines(&release, lto.as_ref(), &cases),
        )?;
        rewrite(&root.join("docs/performance.md"), "standing", &pages::standing(&release, &cases))?;
    }
    Ok(())
}

fn data_file(profile: Profile) -> String {
    format!("benchmarks/published/{}.json", profile.name())
}

fn published(root: &Path, profile: Profile) -> Result<Option<Report>> {
    let path = root.join(data_file(profile));
    match fs::read_to_string(&path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        text => serde_json::from_str(&text?).map(Some).with_context(|| {
            format!("{} holds no results; delete it and run every case", path.display())
        }),
    }
}

fn rewrite(page: &Path, section: &str, content: &str) -> Result<()> {
    let text =
        fs::read_to_string(page).with_context(|| format!("cannot read {}", page.display()))?;
    let text = replace_section(&text, section, content)
        .with_context(|| format!("cannot update {}", page.display()))?;
    write(page, &text)
}

fn write(path: &Path, text: &str) -> Result<()> {
    fs::write(path, text).with_context(|| format!("cannot write {}", path.display()))?;
    println!("wrote {}", path.display());
    Ok(())
}

fn same_machine(one: &Report, other: &Report) -> bool {
    (&one.cpu, one.threads) == (&other.cpu, other.threads)
}

/// Outcomes from another machine are dropped, since the page names only one.
fn merge(mut run: Report, earlier: Option<Report>, cases: &[Case]) -> Report {
    if let Some(earlier) = earlier.filter(|earlier| same_machine(earlier, &run)) {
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

/// Replaces what lies between `<!-- name -->` and `<!-- /name -->`.
fn replace_section(page: &str, name: &str, content: &str) -> Result<String> {
    let (open, close) = (format!("<!-- {name} -->"), format!("<!-- /{name} -->"));
    let (before, rest) = page.split_once(&open).unwrap_or_default();
    ensure!(rest.contains(&close), "the page needs the lines `{open}` and `{close}`");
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
