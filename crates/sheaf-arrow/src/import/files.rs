//! Tells what kind of table a file holds, and reads it.

use std::fmt::Display;
use std::io::Cursor;
use std::panic;

use arrow_array::{RecordBatch, RecordBatchReader};
use arrow_ipc::reader::{FileReader, StreamReader};
use bytes::Bytes;
use encoding_rs::{Encoding, UTF_8};
use parquet::arrow::arrow_reader::ParquetRecordBatchReaderBuilder;

use super::table::Table;
use super::{ReadOptions, csv, json_lines};
use crate::error::{Quoted, TableError};

type Batches = Result<Vec<RecordBatch>, Box<dyn std::error::Error>>;

/// How other files start that people take for tables, with what they are and what to do.
const OTHERS: [(&[u8], &str, &str); 4] = [
    (b"PK\x03\x04", "a workbook or an archive", "save the sheet as CSV"),
    (b"\xd0\xcf\x11\xe0", "a workbook", "save the sheet as CSV"),
    (b"\x1f\x8b", "compressed", "unpack it first"),
    (b"\x89SH", "a save or a store", "give a table, such as one that `sheaf export` wrote"),
];

/// `is_known` says whether the world has a meaning for the name of a column.
pub(super) fn read(
    bytes: Vec<u8>,
    options: &ReadOptions,
    is_known: &dyn Fn(&str) -> bool,
) -> Result<Table, TableError> {
    if let Some((_, what, help)) = OTHERS.iter().find(|other| bytes.starts_with(other.0)) {
        return Err(TableError::new(format!("the file is {what}"), help));
    }
    match *bytes {
        [b'P', b'A', b'R', b'1', ..] => binary("Parquet", || {
            let builder = ParquetRecordBatchReaderBuilder::try_new(Bytes::from(bytes))?;
            all(builder.with_batch_size(1 << 16).build()?)
        }),
        [b'A', b'R', b'R', b'O', b'W', b'1', ..] => {
            binary("Arrow", || all(FileReader::try_new(Cursor::new(bytes), None)?))
        }
        [0xff, 0xff, 0xff, 0xff, ..] => {
            binary("Arrow", || all(StreamReader::try_new(Cursor::new(bytes), None)?))
        }
        _ => text(&bytes, options, is_known),
    }
}

fn binary(
    format: &str,
    read: impl FnOnce() -> Batches + panic::UnwindSafe,
) -> Result<Table, TableError> {
    let refuse = |cause: &dyn Display| {
        let help = "use an intact copy, compressed with Snappy, Zstandard or LZ4, or not at all";
        TableError::new(format!("cannot read the file as {format}: {cause}"), help)
    };
    // These readers panic on some damage.
    let batches = panic::catch_unwind(read).map_err(|_| refuse(&"it is damaged"))?;
    Table::of_batches(batches.map_err(|cause| refuse(&cause))?)
}

/// An empty batch goes first, so that a table with no rows still has its columns.
fn all(reader: impl RecordBatchReader) -> Batches {
    let empty = RecordBatch::new_empty(reader.schema());
    Ok([Ok(empty)].into_iter().chain(reader).collect::<Result<_, _>>()?)
}

fn text(
    bytes: &[u8],
    options: &ReadOptions,
    is_known: &dyn Fn(&str) -> bool,
) -> Result<Table, TableError> {
    let encoding = options.encoding.as_deref().map_or(Ok(UTF_8), |label| {
        Encoding::for_label(label.as_bytes()).ok_or_else(|| {
            let problem = format!("{} is not an encoding", Quoted(label));
            TableError::new(problem, "give one such as `windows-1252`, `utf-16le` or `shift_jis`")
        })
    })?;
    let (text, _, is_damaged) = encoding.decode(bytes);
    if text.lines().next().is_some_and(|line| line.contains('\0')) {
        return Err(wrong_encoding(&text).in_row(1));
    }
    // JSON below a comment is still JSON, and gets the error that says so.
    let is_comment = |line: &&str| line.starts_with(['/', '#', '`']);
    let first_line = text.lines().find(|line| !is_comment(line));
    let has_objects = first_line.is_some_and(|line| line.starts_with('{'));
    match has_objects || text.trim_start().starts_with(['{', '[']) {
        true => json_lines::read(&text, is_damaged),
        false => csv::read(text.into_owned(), options, is_damaged, is_known),
    }
}

pub(super) fn wrong_encoding(text: &str) -> TableError {
    TableError::new(
        format!("{} has bytes that are no text in this encoding", Quoted(text)),
        "save the table as UTF-8, or give its encoding, such as `windows-1252`, to `ReadOptions::encoding`",
    )
}
