//! Keeps a spreadsheet from taking CSV text for a formula, in a way that can be undone.
//!
//! An apostrophe goes in front of the text at risk. Apostrophes that the text has already do not
//! change whether it is at risk, so `unguard` takes away exactly those that `guard` added.

use std::borrow::Cow;

/// A spreadsheet that expects another delimiter starts a cell after these, even inside quotes.
const BREAKS: [char; 4] = [';', '\t', '\n', '\r'];
const FORMULA_SIGNS: [char; 8] = ['=', '+', '-', '@', '＝', '＋', '－', '＠'];

/// The text as a CSV cell holds it. Blank text is guarded too, which tells it from no value.
pub(crate) fn guard(text: &str) -> Cow<'_, str> {
    rewrite(text, |piece, out| out.extend(["'", piece]))
}

/// The reverse of [`guard`].
pub(crate) fn unguard(text: &str) -> Cow<'_, str> {
    if !text.contains('\'') {
        return text.into();
    }
    rewrite(text, |piece, out| out.push_str(piece.strip_prefix('\'').unwrap_or(piece)))
}

/// Passes each piece that is at risk through `change`.
fn rewrite(text: &str, change: impl Fn(&str, &mut String)) -> Cow<'_, str> {
    let first_is_risky = past_padding(text).is_empty()
        || starts_formula(text)
        || text.trim_start_matches('\'').starts_with(['\t', '\r']);
    let mut pieces = text.split_inclusive(BREAKS);
    let first = pieces.next().unwrap_or_default();
    if !first_is_risky && !pieces.clone().any(starts_formula) {
        return text.into();
    }
    let mut out = String::with_capacity(text.len() + 1);
    let later = pieces.map(|piece| (piece, starts_formula(piece)));
    for (piece, is_risky) in [(first, first_is_risky)].into_iter().chain(later) {
        if is_risky { change(piece, &mut out) } else { out.push_str(piece) }
    }
    out.into()
}

fn starts_formula(text: &str) -> bool {
    past_padding(text).starts_with(FORMULA_SIGNS)
}

/// Skips what a spreadsheet may drop from the start of a cell.
fn past_padding(text: &str) -> &str {
    text.trim_start_matches(|letter: char| {
        letter.is_whitespace() || letter.is_control() || matches!(letter, '\'' | '"' | '\u{feff}')
    })
}
