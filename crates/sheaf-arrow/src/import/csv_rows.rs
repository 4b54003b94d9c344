//! The rows of CSV as a spreadsheet numbers them, and the faults that one row shows by itself.

use csv::{ReaderBuilder, StringRecord};
use sheaf_ecs::Entity;

use super::files::wrong_encoding;
use crate::error::{Quoted, TableError};

pub(super) struct Row<'t> {
    pub(super) number: u64,
    pub(super) cells: StringRecord,
    /// The row as the file has it.
    text: &'t str,
}

/// The rows of a text, without its empty lines.
pub(super) struct Rows<'t> {
    text: &'t str,
    reader: csv::Reader<&'t [u8]>,
    number: u64,
}

impl Row<'_> {
    /// Finds cells that were read as something other than what was meant.
    pub(super) fn check_text(&self, names: &[String], is_damaged: bool) -> Result<(), TableError> {
        for (column, cell) in self.cells.iter().enumerate() {
            // The reader lets a stray quote swallow the lines up to the next one.
            let in_quotes = || format!("\"{}\"", cell.replace('"', "\"\""));
            if cell.contains(['\r', '\n']) && !self.text.contains(&in_quotes()) {
                let help = "close it; a quote inside a quoted cell is written twice";
                let error = TableError::new("a quote opens here and is never closed", help);
                return Err(self.locate(error, column, names));
            }
            if is_damaged && cell.contains(char::REPLACEMENT_CHARACTER) {
                return Err(self.locate(wrong_encoding(cell), column, names));
            }
        }
        Ok(())
    }

    /// Finds what would quietly be dropped, or quietly become an entity. `above` is the number of
    /// the latest row that is one.
    pub(super) fn check_is_entity(
        &self,
        header: &Self,
        names: &[String],
        above: Option<u64>,
    ) -> Result<(), TableError> {
        if self.cells == header.cells {
            let help = "delete the row; it is left from joining two tables";
            let error = TableError::new("the names of the columns are repeated here", help);
            return Err(error.in_row(self.number));
        }
        let first = self.cells[0].trim();
        let is_alone = names.len() > 1 && !first.is_empty() && filled(&self.cells).count() == 1;
        let is_apart = self.cells.len() == 1 || above.is_some_and(|above| above + 1 < self.number);
        if is_alone && is_apart && first.parse::<Entity>().is_err() {
            let problem = format!("{} stands alone, as a note does", Quoted(first));
            let help = "delete the row; if it is an entity, give it as many cells as the others, \
                        and no blank row above";
            return Err(self.locate(TableError::new(problem, help), 0, names));
        }
        for (column, cell) in self.cells.iter().map(str::trim).enumerate() {
            // pandas and R number the rows in a first column that has no name.
            let is_row_number = column == 0 && cell.parse::<u64>().is_ok();
            if !cell.is_empty() && !is_row_number && names.get(column).is_none_or(String::is_empty)
            {
                let problem = format!("{} is in a column that has no name", Quoted(cell));
                let help =
                    "name the column; if a cell before it holds the delimiter, put that in quotes";
                return Err(self.locate(TableError::new(problem, help), column, names));
            }
        }
        Ok(())
    }

    fn locate(&self, error: TableError, column: usize, names: &[String]) -> TableError {
        let name = names.get(column).filter(|name| !name.is_empty());
        error.in_row(self.number).in_column(&name.cloned().unwrap_or_else(|| letters(column)))
    }
}

impl<'t> Rows<'t> {
    pub(super) fn new(text: &'t str, delimiter: u8) -> Self {
        let mut builder = ReaderBuilder::new();
        builder.delimiter(delimiter).has_headers(false).flexible(true);
        Self { text, reader: builder.from_reader(text.as_bytes()), number: 1 }
    }

    fn offset(&self) -> usize {
        self.reader.position().byte() as usize
    }
}

impl<'t> Iterator for Rows<'t> {
    type Item = Row<'t>;

    fn next(&mut self) -> Option<Row<'t>> {
        // The reader passes over empty lines without a word, so the line ends are counted here.
        let (before, after) = self.text.split_at(self.offset());
        let start = self.text.len() - after.trim_start_matches(['\r', '\n']).len();
        let gap = &self.text[before.trim_end_matches(['\r', '\n']).len()..start];
        self.number += (gap.len() - gap.matches("\r\n").count()) as u64;

        let mut cells = StringRecord::new();
        let is_read = self.reader.read_record(&mut cells);
        let is_read = is_read.expect("the text is UTF-8, and rows may differ in length");
        is_read.then(|| Row { number: self.number, cells, text: &self.text[start..self.offset()] })
    }
}

pub(super) fn filled(record: &StringRecord) -> impl Iterator<Item = &str> {
    record.iter().map(str::trim).filter(|cell| !cell.is_empty())
}

pub(super) fn is_blank(record: &StringRecord) -> bool {
    filled(record).next().is_none()
}

/// What a spreadsheet calls a column: `A` to `Z`, and then `AA`.
fn letters(column: usize) -> String {
    let last = char::from(b'A' + (column % 26) as u8);
    let before = (column / 26).checked_sub(1).map(letters).unwrap_or_default();
    format!("{before}{last}")
}
