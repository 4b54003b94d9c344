//! The results as an SVG chart: a panel per case and size, a bar per library.

use crate::case::library;
use crate::report::{Figure, Outcome, Report};
use crate::table;

const COLUMNS: usize = 4;
const MARGIN: usize = 16;
const HEADER: usize = 64;
const PANEL_WIDTH: usize = 230;
const PANEL_TITLE: usize = 32;
const PANEL_GAP: usize = 16;
const ROW: usize = 15;
const LABEL_WIDTH: usize = 78;
const BAR_WIDTH: f64 = 104.0;

pub fn draw(report: &Report) -> String {
    let panels: Vec<_> = report.outcomes.iter().filter_map(Panel::new).collect();
    let mut body = String::new();
    let mut top = HEADER;
    for row in panels.chunks(COLUMNS) {
        for (column, panel) in row.iter().enumerate() {
            body += &panel.draw(MARGIN + column * PANEL_WIDTH, top);
        }
        let bars = row.iter().map(|panel| panel.bars.len()).max().unwrap_or(0);
        top += PANEL_TITLE + bars * ROW + PANEL_GAP;
    }
    let width = 2 * MARGIN + COLUMNS * PANEL_WIDTH;
    let cpu = report.cpu.replace('&', "&amp;").replace('<', "&lt;");
    let (threads, build) = (report.threads, &report.build);
    // An opaque background keeps the text legible on dark pages.
    format!(
        r##"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{top}" viewBox="0 0 {width} {top}" font-family="Helvetica, Arial, sans-serif" font-size="11" fill="#24292f">
<title>Sheaf beside other ECS libraries</title>
<rect width="{width}" height="{top}" rx="6" fill="#ffffff"/>
<text x="{MARGIN}" y="28" font-size="16" font-weight="bold">Sheaf beside other ECS libraries: shorter is better</text>
<text x="{MARGIN}" y="46" fill="#57606a">Medians of each peer's best variant. The floor is hand-written on plain arrays. {cpu}, {threads} threads, {build}.</text>
{body}</svg>
"##
    )
}

struct Panel<'a> {
    outcome: &'a Outcome,
    bars: Vec<(&'a str, &'a Figure)>,
}

impl<'a> Panel<'a> {
    /// Gives `None` if there are no two libraries to compare.
    fn new(outcome: &'a Outcome) -> Option<Self> {
        let mut bars: Vec<(&str, &Figure)> = Vec::new();
        for figure in &outcome.figures {
            // Both of Sheaf's ways are shown, lest the better be taken for the default.
            let label = match figure.contender.as_str() {
                "sheaf/one-thread" => continue,
                name @ ("sheaf/soa" | "sheaf/sparse") => name,
                name => library(name),
            };
            if bars.iter().all(|&(seen, _)| seen != label) {
                bars.push((label, figure));
            }
        }
        let compares = bars.iter().any(|(label, _)| library(label) != library(bars[0].0));
        compares.then_some(Self { outcome, bars })
    }

    fn draw(&self, left: usize, top: usize) -> String {
        let Outcome { ref case, size, ref unit, .. } = *self.outcome;
        let size = if size > 1 { format!(", {}", table::size(size)) } else { String::new() };
        let mut svg = format!(
            r##"<g transform="translate({left} {top})">
<text y="12" font-size="12" font-weight="bold">{case}{size}</text>
<text y="25" font-size="10" fill="#57606a">{unit}</text>
"##
        );
        let longest = self.bars.iter().map(|(_, bar)| bar.median).fold(f64::MIN_POSITIVE, f64::max);
        for (row, (label, figure)) in self.bars.iter().enumerate() {
            let colour = match library(label) {
                "sheaf" => "#d9820b",
                "floor" => "#424a53",
                _ => "#afb8c1",
            };
            let length = (figure.median / longest * BAR_WIDTH).max(1.0);
            let y = PANEL_TITLE + row * ROW;
            let (baseline, end) = (y + 10, LABEL_WIDTH as f64 + length + 4.0);
            let value = table::number(figure.median);
            svg += &format!(
                r#"<text y="{baseline}">{label}</text><rect x="{LABEL_WIDTH}" y="{y}" width="{length:.1}" height="12" fill="{colour}"/><text x="{end:.1}" y="{baseline}">{value}</text>
"#
            );
        }
        svg + "</g>\n"
    }
}
