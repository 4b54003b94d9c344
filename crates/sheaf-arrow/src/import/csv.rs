//! Reads CSV as spreadsheets save it: with any delimiter, and with titles and blank rows.

use std::cmp::Reverse;
use std::sync::Arc;

use arrow_array::ArrayRef;
use arrow_array::builder::LargeStringBuilder;
use csv::StringRecord;
use sheaf_ecs::Entity;
use sheaf_ecs::schema::Scalar;

use super::ReadOptions;
use super::csv_rows::{Rows, filled, is_blank};
use super::numbers::number;
use super::table::{Syntax, Table, check_size};
use crate::error::TableError;
use crate::formula::unguard;

const DELIMITERS: [u8; 4] = *b",;\t|";
/// The header is looked for among this many rows, and by this many cells of each.
const SEARCHED: usize = 50;
const TOTALS: [&str; 7] = ["total", "totals", "grand total", "sum", "summe", "gesamt", "totale"];

/// Where the names of the columns are.
struct HeaderPlace {
    delimiter: u8,
    /// How many records come before it.
    position: usize,
}

/// `is_known` says whether the world has a meaning for the name of a column.
pub(super) fn read(
    mut text: String,
    options: &ReadOptions,
    is_damaged: bool,
    is_known: &dyn Fn(&str) -> bool,
) -> Result<Table, TableError> {
    let stated = options.delimiter.or_else(|| stated_delimiter(&text));
    let place = find_header(&text, stated, is_known).ok_or_else(|| {
        TableError::new("the table is empty", "start it with a row of names such as `Position.x`")
    })?;
    // With this line end, a quote that is never closed always gives a cell of several lines.
    text.push('\n');
    let mut rows = Rows::new(&text, place.delimiter).skip(place.position);
    let header = rows.next().expect("the header was found in this text");
    header.check_text(&[], is_damaged)?;
    let names: Vec<_> = header.cells.iter().map(|name| unguard(name.trim()).into_owned()).collect();
    check_size(names.len(), 0, &text)?;
    let is_padded = is_padded(&header.cells);

    let mut columns: Vec<_> =
        names.iter().map(|_| LargeStringBuilder::with_capacity(0, 0)).collect();
    let mut numbers = Vec::new();
    for row in rows.filter(|row| !is_blank(&row.cells)) {
        check_size(names.len(), numbers.len(), &text)?;
        row.check_text(&names, is_damaged)?;
        row.check_is_entity(&header, &names, numbers.last().copied())?;
        for (position, column) in columns.iter_mut().enumerate() {
            let cell = row.cells.get(position).filter(|cell| !cell.trim().is_empty());
            let cell = cell.map(|cell| if is_padded { cell.trim() } else { cell });
            column.append_option(cell.map(unguard));
        }
        numbers.push(row.number);
    }
    let columns = columns.iter_mut().map(|column| Arc::new(column.finish()) as ArrayRef).collect();
    let syntax = Syntax::Csv { delimiter: place.delimiter, decimal: options.decimal };
    let table = Table::of_text(names, syntax, columns, numbers);
    check_totals(&table).map(|()| table)
}

/// Someone who puts a space beside each delimiter in the header does so in the cells too.
fn is_padded(header: &StringRecord) -> bool {
    let mut later = header.iter().skip(1).filter(|name| !name.is_empty()).peekable();
    later.peek().is_some() && later.all(|name| name != name.trim())
}

/// Refuses a last row that has no id, says that it holds totals, and has one.
fn check_totals(table: &Table) -> Result<(), TableError> {
    let Some(last) = table.len().checked_sub(1).filter(|last| *last > 0) else { return Ok(()) };
    if table.cell(last, 0)?.text().is_some_and(|id| id.parse::<Entity>().is_ok()) {
        return Ok(());
    }
    let mut columns = 0..table.names.len();
    let says_total = |column: &usize| {
        let is_total =
            |text: &str| TOTALS.contains(&&*text.trim().trim_end_matches(':').to_lowercase());
        table.cell(last, *column).is_ok_and(|cell| cell.text().is_some_and(is_total))
    };
    let Some(label) = columns.clone().find(says_total) else { return Ok(()) };
    let notation = table.notation(&Vec::from_iter(columns.clone()));
    let is_sum = |column| {
        let read =
            |row| number(&table.cell(row, column).ok()?, Scalar::F64, notation).ok()?.as_f64();
        let sum: f64 = (0..last).filter_map(read).sum();
        // A spreadsheet saves the total as it shows it, rounded.
        read(last).is_some_and(|total| total != 0.0 && (total - sum).abs() <= total.abs() * 1e-3)
    };
    if columns.any(is_sum) {
        let error = TableError::new("the row holds totals, and is no entity", "delete it");
        return Err(table.locate(error, last, label));
    }
    Ok(())
}

/// Excel reads the delimiter from a first line such as `sep=;`.
fn stated_delimiter(text: &str) -> Option<u8> {
    match text.lines().next()?.trim_matches('"').strip_prefix("sep=")?.as_bytes() {
        [delimiter] => Some(*delimiter),
        _ => None,
    }
}

/// The header is the first row of names that is about as wide as the table, or failing that the
/// first row. Of the delimiters, the one wins whose header has the most known names.
fn find_header(
    text: &str,
    stated: Option<u8>,
    is_known: &dyn Fn(&str) -> bool,
) -> Option<HeaderPlace> {
    let known = |record: &StringRecord| {
        filled(record).take(SEARCHED).filter(|name| is_known(&unguard(name))).count()
    };
    let candidate = |delimiter| {
        let records: Vec<_> =
            Rows::new(text, delimiter).take(SEARCHED).map(|row| row.cells).collect();
        let widest = records.iter().map(|record| filled(record).count()).max()?;
        let is_header = |record: &StringRecord| {
            let width = filled(record).count();
            known(record) > 1 || (width * 2 > widest && filled(record).all(is_name))
        };
        let is_filled = |record: &StringRecord| !is_blank(record);
        let position = records.iter().position(is_header).or(records.iter().position(is_filled))?;
        let header = &records[position];
        // A delimiter that only occurs inside a few cells of text gives rows of uneven length.
        let is_even =
            records[position..].iter().all(|row| row.len() == header.len() || is_blank(row));
        let score = (known(header), is_even && header.len() > 1, Reverse(position), header.len());
        Some((score, HeaderPlace { delimiter, position }))
    };
    let delimiters = stated.map_or(DELIMITERS.to_vec(), |stated| vec![stated]);
    // Of equals the last is taken, which is then the comma.
    let best = delimiters.into_iter().rev().filter_map(candidate).max_by_key(|found| found.0);
    best.map(|(_, place)| place)
}

fn is_name(text: &str) -> bool {
    text.starts_with(|letter: char| letter.is_alphabetic() || letter == '_')
        && !text.starts_with("sep=")
}
