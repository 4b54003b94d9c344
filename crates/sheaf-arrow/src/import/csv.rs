//! Reads CSV as spreadsheets save it: with any delimiter, and with titles and blank rows.

use std::cmp::Reverse;
use std::sync::Arc;

use arrow_array::ArrayRef;
use arrow_array::builder::LargeStringBuilder;
use csv::{ReaderBuilder, StringRecord};
use sheaf_ecs::Entity;
use sheaf_ecs::schema::Scalar;

use super::ReadOptions;
use super::numbers::number;
use super::table::{Syntax, Table, check_size};
use crate::error::{Quoted, TableError};
use crate::formula::unguard;

const DELIMITERS: [u8; 4] = *b",;\t|";
/// The header is looked for among this many rows.
const SEARCHED_ROWS: usize = 50;
const TOTALS: [&str; 7] = ["total", "totals", "grand total", "sum", "summe", "gesamt", "totale"];
/// A row that is added to the text. A quote that is never closed swallows it.
const END: &str = "\u{1}end";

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
    text.extend(["\n", END]);
    let mut rows = Rows::new(&text, place.delimiter).skip(place.position).peekable();
    let (header_row, header) = rows.next().expect("the header was found in this text");
    // Someone who puts a space after each delimiter in the header does so in the cells too.
    let is_padded = header.iter().any(|name| name != name.trim() && !name.trim().is_empty());
    let is_padded =
        is_padded && header.iter().skip(1).all(|name| name.is_empty() || name != name.trim());
    let names: Vec<_> = header.iter().map(|name| unguard(name.trim()).into_owned()).collect();
    check_size(names.len(), 0, &text)?;
    let mut columns: Vec<_> =
        names.iter().map(|_| LargeStringBuilder::with_capacity(0, 0)).collect();
    let mut numbers = Vec::new();

    let check = |row, record: &StringRecord, is_last| {
        let fault = record.iter().enumerate().find_map(|(column, cell)| {
            let is_named = column == 0 || names.get(column).is_some_and(|name| !name.is_empty());
            let error = check_cell(cell, is_named, is_last, is_damaged).err()?.in_row(row);
            Some(match names.get(column).filter(|name| !name.is_empty() && row != header_row) {
                Some(name) => error.in_column(name),
                None => error.in_column(&letters(column)),
            })
        });
        fault.map_or(Ok(()), Err)
    };
    check(header_row, &header, rows.peek().is_none())?;
    while let Some((row, record)) = rows.next() {
        let is_last = rows.peek().is_none();
        if (is_last && &record[0] == END) || is_blank(&record) {
            continue;
        }
        check(row, &record, is_last)?;
        check_size(names.len(), numbers.len(), &text)?;
        let follows_gap = numbers.last().is_some_and(|above| above + 1 < row);
        if names.len() > 1 && is_note(&record, follows_gap) {
            let problem = format!("{} stands alone, as a note does", Quoted(&record[0]));
            let help = "delete the row; if it is an entity, give it as many cells as the others, \
                        and no blank row above";
            return Err(TableError::new(problem, help).in_row(row).in_column(&names[0]));
        }
        if record == header {
            let help = "delete the row; it is left from joining two tables";
            return Err(
                TableError::new("the names of the columns are repeated here", help).in_row(row)
            );
        }
        for (position, column) in columns.iter_mut().enumerate() {
            let cell = record.get(position).filter(|cell| !cell.trim().is_empty());
            column.append_option(
                cell.map(|cell| unguard(if is_padded { cell.trim() } else { cell })),
            );
        }
        numbers.push(row);
    }
    let columns = columns.iter_mut().map(|column| Arc::new(column.finish()) as ArrayRef).collect();
    let syntax = Syntax::Csv { delimiter: place.delimiter, decimal: options.decimal };
    let table = Table::of_text(names, syntax, columns, numbers);
    check_totals(&table).map(|()| table)
}

/// Refuses a last row that says that it holds totals, and has one.
fn check_totals(table: &Table) -> Result<(), TableError> {
    let Some(last) = table.len().checked_sub(1).filter(|last| *last > 0) else { return Ok(()) };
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

fn check_cell(
    cell: &str,
    is_named: bool,
    is_last: bool,
    is_damaged: bool,
) -> Result<(), TableError> {
    if is_last && cell.ends_with(END) {
        let help = "close it; a quote inside a quoted cell is written twice";
        return Err(TableError::new("a quote opens here and is never closed", help));
    }
    if is_damaged && cell.contains(char::REPLACEMENT_CHARACTER) {
        return Err(super::files::wrong_encoding(cell));
    }
    if !is_named && !cell.trim().is_empty() {
        let problem = format!("{} is in a column that has no name", Quoted(cell));
        let help = "name the column; if a cell before it holds the delimiter, put that in quotes";
        return Err(TableError::new(problem, help));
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
    let known =
        |record: &StringRecord| filled(record).filter(|name| is_known(&unguard(name))).count();
    let candidate = |delimiter| {
        let records: Vec<_> =
            Rows::new(text, delimiter).take(SEARCHED_ROWS).map(|row| row.1).collect();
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

fn filled(record: &StringRecord) -> impl Iterator<Item = &str> {
    record.iter().map(str::trim).filter(|cell| !cell.is_empty())
}

fn is_name(text: &str) -> bool {
    text.starts_with(|letter: char| letter.is_alphabetic() || letter == '_')
        && !text.starts_with("sep=")
}

/// Whether the row is one cell of text, and is set apart from the table.
fn is_note(record: &StringRecord, follows_gap: bool) -> bool {
    let is_alone = record.iter().skip(1).all(|cell| cell.trim().is_empty());
    is_alone && (record.len() == 1 || follows_gap) && record[0].trim().parse::<Entity>().is_err()
}

fn is_blank(record: &StringRecord) -> bool {
    filled(record).next().is_none()
}

/// What a spreadsheet calls a column: `A` to `Z`, and then `AA`.
fn letters(column: usize) -> String {
    let last = char::from(b'A' + (column % 26) as u8);
    let before = (column / 26).checked_sub(1).map(letters).unwrap_or_default();
    format!("{before}{last}")
}

/// The records of a text, each with the number of its row in a spreadsheet.
struct Rows<'t> {
    text: &'t [u8],
    reader: csv::Reader<&'t [u8]>,
    row: u64,
}

impl<'t> Rows<'t> {
    fn new(text: &'t str, delimiter: u8) -> Self {
        let text = text.as_bytes();
        let mut builder = ReaderBuilder::new();
        builder.delimiter(delimiter).has_headers(false).flexible(true);
        Self { text, reader: builder.from_reader(text), row: 1 }
    }
}

impl Iterator for Rows<'_> {
    type Item = (u64, StringRecord);

    fn next(&mut self) -> Option<Self::Item> {
        // The reader passes over empty lines without a word, so the line ends are counted here.
        let (before, after) = self.text.split_at(self.reader.position().byte() as usize);
        let is_line_end = |byte: &&u8| matches!(byte, b'\r' | b'\n');
        let start = before.len() - before.iter().rev().take_while(is_line_end).count();
        let gap = &self.text[start..before.len() + after.iter().take_while(is_line_end).count()];
        self.row += (gap.len() - gap.windows(2).filter(|pair| pair == b"\r\n").count()) as u64;

        let mut record = StringRecord::new();
        let is_read = self.reader.read_record(&mut record);
        is_read
            .expect("the text is UTF-8, and rows may differ in length")
            .then_some((self.row, record))
    }
}
