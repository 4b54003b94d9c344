//! The cells of a table, whatever it was read from.

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef, RecordBatch};

use super::cell::Cell;
use super::numbers::{Notation, needed_decimal, truth};
use crate::error::TableError;

const MOST_COLUMNS: usize = 20_000;

pub(super) struct Table {
    pub(super) names: Vec<String>,
    pub(super) syntax: Syntax,
    /// The columns of each batch.
    pub(super) batches: Vec<Vec<ArrayRef>>,
    /// The row after each batch.
    ends: Vec<usize>,
    /// What the file's reader calls each row. It is empty if they are just counted.
    numbers: Vec<u64>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Syntax {
    /// The arrays have the cells' own types.
    Arrow,
    /// The arrays hold text, and nulls for blank cells.
    Csv { delimiter: u8, decimal: Option<char> },
    /// The arrays hold JSON, and nulls for the members that a line lacks.
    Json,
}

impl Table {
    pub(super) fn of_batches(
        batches: impl IntoIterator<Item = RecordBatch>,
    ) -> Result<Self, TableError> {
        let mut table = Self {
            names: Vec::new(),
            syntax: Syntax::Arrow,
            batches: Vec::new(),
            ends: Vec::new(),
            numbers: Vec::new(),
        };
        for batch in batches {
            let (schema, columns, len) = batch.into_parts();
            let names = schema.fields().iter().map(|field| field.name());
            if table.batches.is_empty() {
                table.names = names.cloned().collect();
            } else if !names.eq(&table.names) {
                let number = table.batches.len() + 1;
                let problem = format!("batch {number} has other columns than the first");
                return Err(TableError::new(problem, "import such batches one at a time"));
            }
            table.ends.push(table.len() + len);
            table.batches.push(columns);
        }
        Ok(table)
    }

    pub(super) fn of_text(
        names: Vec<String>,
        syntax: Syntax,
        columns: Vec<ArrayRef>,
        numbers: Vec<u64>,
    ) -> Self {
        Self { names, syntax, batches: vec![columns], ends: vec![numbers.len()], numbers }
    }

    pub(super) fn len(&self) -> usize {
        self.ends.last().copied().unwrap_or(0)
    }

    pub(super) fn is_csv(&self) -> bool {
        matches!(self.syntax, Syntax::Csv { .. })
    }

    pub(super) fn row_number(&self, row: usize) -> u64 {
        self.numbers.get(row).copied().unwrap_or(row as u64 + 1)
    }

    pub(super) fn cell(&self, row: usize, column: usize) -> Result<Cell<'_>, TableError> {
        let batch = self.ends.partition_point(|end| *end <= row);
        let within = row - batch.checked_sub(1).map_or(0, |before| self.ends[before]);
        let array = &self.batches[batch][column];
        let cell = match self.syntax {
            Syntax::Json if array.is_null(within) => Ok(Cell::Missing),
            Syntax::Json => Cell::of_raw(array.as_string::<i64>().value(within), 0),
            _ => Cell::of_array(array, within),
        };
        cell.map_err(|error| self.locate(error, row, column))
    }

    /// Gives the cell to `read`, and its place to any error.
    pub(super) fn read<T>(
        &self,
        row: usize,
        column: usize,
        read: impl FnOnce(&Cell<'_>) -> Result<T, TableError>,
    ) -> Result<T, TableError> {
        read(&self.cell(row, column)?).map_err(|error| self.locate(error, row, column))
    }

    pub(super) fn locate(
        &self,
        error: impl Into<TableError>,
        row: usize,
        column: usize,
    ) -> TableError {
        error.into().in_row(self.row_number(row)).in_column(&self.names[column])
    }

    /// Whether every cell of the column is true, false or blank.
    pub(super) fn holds_flags(&self, column: usize) -> bool {
        (0..self.len()).all(|row| match self.cell(row, column) {
            Ok(Cell::Missing | Cell::Null | Cell::Bool(_)) => true,
            other => other.is_ok_and(|cell| cell.text().and_then(truth).is_some()),
        })
    }

    /// How these columns write their numbers. The first number that only one mark can read decides.
    pub(super) fn notation(&self, columns: &[usize]) -> Notation {
        let Syntax::Csv { delimiter, decimal } = self.syntax else { return Notation::PLAIN };
        let texts = columns.iter().flat_map(|column| self.batches[0][*column].as_string::<i64>());
        let shown = || texts.flatten().find_map(needed_decimal);
        match (decimal, delimiter) {
            (Some(_), _) => Notation { decimal, is_certain: true },
            // Where commas part the cells, one stray `1,5` must not turn `1.234` into a thousand.
            (None, b',') => shown().map_or(Notation::PLAIN, |mark| Notation {
                decimal: Some(mark),
                is_certain: mark == '.',
            }),
            (None, _) => Notation { decimal: shown(), is_certain: true },
        }
    }
}

/// Every column takes memory in every row, so a short text must not have very many of both.
pub(super) fn check_size(columns: usize, rows: usize, text: &str) -> Result<(), TableError> {
    let most_cells = text.len().saturating_mul(16).saturating_add(1 << 24);
    if columns > MOST_COLUMNS || columns.saturating_mul(rows) > most_cells {
        let problem = format!("{columns} columns are too many for this table");
        return Err(TableError::new(problem, "split it into tables with fewer columns"));
    }
    Ok(())
}
