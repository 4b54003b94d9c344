//! The results as text.

use crate::report::{Figure, Outcome, Report};
use crate::target::Verdict;

/// Each contender's median and quartiles, then the verdicts.
pub fn outcome(outcome: &Outcome) -> String {
    let mut text = format!("{} {}, {}\n", outcome.case, size(outcome.size), outcome.unit);
    for figure in &outcome.figures {
        let (median, spread) = (number(figure.median), spread(figure));
        text += format!("  {:<18}{median:>9}  {spread}", figure.contender).trim_end();
        text += "\n";
    }
    for verdict in &outcome.verdicts {
        text += &format!("  {}\n", line(verdict));
    }
    text
}

/// Every verdict of the run, a line each.
pub fn summary(report: &Report) -> String {
    let mut text = format!("{}, {} threads, {}\n", report.cpu, report.threads, report.build);
    let (mut met, mut total) = (0, 0);
    for outcome in &report.outcomes {
        for verdict in &outcome.verdicts {
            text += &format!("{:<28}{:>6}  {}\n", outcome.case, size(outcome.size), line(verdict));
            met += usize::from(verdict.met);
            total += 1;
        }
    }
    text + &format!("{met} of {total} targets met\n")
}

fn spread(figure: &Figure) -> String {
    if figure.samples.len() == 1 {
        return String::new();
    }
    format!("({} to {})", number(figure.lower_quartile), number(figure.upper_quartile))
}

fn line(verdict: &Verdict) -> String {
    let word = if verdict.met { "met" } else { "MISSED" };
    let mut measured = number(verdict.measured);
    let mut target = verdict.target.clone();
    if let Some(rival) = &verdict.rival {
        measured += "×";
        if !target.ends_with(&format!("of {rival}")) {
            target += &format!(" ({rival})");
        }
    }
    format!("{word:<7}{:<15}{measured:>7}  target {target}", verdict.subject)
}

/// Three significant digits, or all those before the point.
pub fn number(value: f64) -> String {
    if value == 0.0 {
        return "0".to_owned();
    }
    let decimals = (2.0 - value.log10().floor()).max(0.0) as usize;
    format!("{value:.decimals$}")
}

pub fn size(size: usize) -> String {
    match size {
        _ if size.is_multiple_of(1_000_000) => format!("{}M", size / 1_000_000),
        _ if size.is_multiple_of(1000) => format!("{}k", size / 1000),
        _ => size.to_string(),
    }
}

/// Reads what [`size`] writes.
pub fn parse_size(text: &str) -> Result<usize, String> {
    let digits = text.to_lowercase().replace('k', "000").replace('m', "000000");
    let size = digits.parse().ok().filter(|&size| size > 0);
    size.ok_or_else(|| "a size is a number above zero, such as 500, 10k or 1M".to_owned())
}
