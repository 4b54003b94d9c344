//! Writes a table as Parquet, Arrow, CSV or JSON Lines.

use std::io::{self, Write};

use arrow_array::RecordBatch;
use arrow_ipc::writer::FileWriter;
use arrow_schema::{ArrowError, DataType, SchemaRef};
use parquet::arrow::ArrowWriter;
use parquet::basic::Compression;
use parquet::errors::ParquetError;
use parquet::file::properties::{EnabledStatistics, WriterProperties};
use parquet::schema::types::ColumnPath;
use sheaf_ecs::Value;
use sheaf_ecs::schema::Scalar;

use super::Batches;
use super::columns::Column;
use super::text::{cell_text, write_json, write_list, write_object};
use crate::error::{Error, Result};
use crate::formula::guard;
use crate::layout::scalar_in;

/// A Parquet writer holds a whole group of rows in memory.
const GROUP_ROWS: usize = 1 << 18;

/// A kind of file that holds a table.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// Parquet, compressed with Snappy.
    Parquet,
    /// Arrow's own file format, also known as Feather.
    Arrow,
    /// UTF-8 with commas. No text in it can become a formula.
    Csv,
    /// A JSON object on each line.
    JsonLines,
}

/// Names the file in an error of the system's.
type Failed<'a> = &'a dyn Fn(io::Error) -> Error;
type Output<'a> = &'a mut (dyn Write + Send);

impl Format {
    /// Every format.
    pub const ALL: &[Self] = &[Self::Parquet, Self::Arrow, Self::Csv, Self::JsonLines];

    /// What the name of such a file ends with: `parquet`, `arrow`, `csv` or `jsonl`.
    pub fn extension(self) -> &'static str {
        match self {
            Self::Parquet => "parquet",
            Self::Arrow => "arrow",
            Self::Csv => "csv",
            Self::JsonLines => "jsonl",
        }
    }

    pub(super) fn write(
        self,
        rows: Batches<'_>,
        out: Output<'_>,
        failed: Failed<'_>,
    ) -> Result<()> {
        match self {
            Self::Parquet => write_parquet(rows.schema(), rows, out, failed),
            Self::Arrow => write_arrow(rows, out, failed),
            Self::Csv => write_csv(rows, out, failed),
            Self::JsonLines => write_json_lines(rows, out, failed),
        }
    }
}

pub(crate) fn write_parquet(
    schema: SchemaRef,
    batches: impl Iterator<Item = Result<RecordBatch>>,
    out: Output<'_>,
    failed: Failed<'_>,
) -> Result<()> {
    let failed = |error| match error {
        ParquetError::External(cause) => {
            failed(cause.downcast().map_or_else(io::Error::other, |system| *system))
        }
        other => failed(io::Error::other(other)),
    };
    let mut properties = WriterProperties::builder()
        .set_compression(Compression::SNAPPY)
        .set_statistics_enabled(EnabledStatistics::Chunk)
        .set_max_row_group_row_count(Some(GROUP_ROWS));
    // Floats seldom repeat, so looking each up in a dictionary would only cost time.
    for field in schema.fields() {
        if matches!(field.data_type(), DataType::Float32 | DataType::Float64) {
            let column = ColumnPath::new(vec![field.name().clone()]);
            properties = properties.set_column_dictionary_enabled(column, false);
        }
    }
    let mut writer = ArrowWriter::try_new(out, schema, Some(properties.build())).map_err(failed)?;
    for batch in batches {
        writer.write(&batch?).map_err(failed)?;
    }
    writer.close().map(drop).map_err(failed)
}

fn write_arrow(batches: Batches<'_>, out: Output<'_>, failed: Failed<'_>) -> Result<()> {
    let failed = |error| match error {
        ArrowError::IoError(_, cause) => failed(cause),
        other => failed(io::Error::other(other)),
    };
    let mut writer = FileWriter::try_new(out, &batches.schema()).map_err(failed)?;
    for batch in batches {
        writer.write(&batch?).map_err(failed)?;
    }
    writer.finish().map_err(failed)
}

fn write_csv(mut rows: Batches<'_>, out: Output<'_>, failed: Failed<'_>) -> Result<()> {
    let refused = |error: csv::Error| match error.into_kind() {
        csv::ErrorKind::Io(cause) => failed(cause),
        other => unreachable!("every row has a cell for each column: {other:?}"),
    };
    let columns = rows.columns();
    // A negative number must stay a number, and no number can hold a formula.
    let holds_numbers = |column: &Column| scalar_in(&column.schema).is_some_and(Scalar::is_number);
    let are_numbers: Vec<_> = columns.iter().map(holds_numbers).collect();
    // Without a byte-order mark, Excel takes UTF-8 for the system's old encoding.
    out.write_all("\u{feff}".as_bytes()).map_err(failed)?;
    let mut writer = csv::Writer::from_writer(out);
    let names = columns.iter().map(|column| guard(&column.name).into_owned());
    writer.write_record(names).map_err(refused)?;
    while let Some(cells) = rows.next_row() {
        for ((column, cell), is_number) in columns.iter().zip(cells?).zip(&are_numbers) {
            let text = cell.and_then(|cell| csv_text(column, &cell));
            let safe =
                text.as_deref().map(|text| if *is_number { text.into() } else { guard(text) });
            writer.write_field(&*safe.unwrap_or_default()).map_err(refused)?;
        }
        writer.write_record(None::<&str>).map_err(refused)?;
    }
    writer.flush().map_err(failed)
}

fn csv_text(column: &Column, cell: &Value) -> Option<String> {
    match cell {
        _ if !column.is_list => cell_text(&column.schema, cell),
        Value::List(links) if links.is_empty() => None,
        _ => {
            let mut text = String::new();
            write_cell(column, Some(cell), &mut text);
            Some(text)
        }
    }
}

/// Nulls are written too, since readers take the columns from the first lines.
fn write_json_lines(mut rows: Batches<'_>, out: Output<'_>, failed: Failed<'_>) -> Result<()> {
    let columns = rows.columns();
    let mut line = String::new();
    while let Some(cells) = rows.next_row() {
        let members = columns.iter().zip(cells?).map(|pair| (&*pair.0.name, pair));
        line.clear();
        write_object(members, &mut line, |(column, cell), out| {
            write_cell(column, cell.as_ref(), out);
        });
        line.push('\n');
        out.write_all(line.as_bytes()).map_err(failed)?;
    }
    Ok(())
}

fn write_cell(column: &Column, cell: Option<&Value>, out: &mut String) {
    let write = |value: &Value, out: &mut String| write_json(&column.schema, value, out);
    match cell {
        Some(Value::List(links)) if column.is_list => write_list(links, out, write),
        Some(value) => write(value, out),
        None => out.push_str("null"),
    }
}
