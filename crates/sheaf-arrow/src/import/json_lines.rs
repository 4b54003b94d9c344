//! Reads JSON Lines, and also the same objects in an array or spread over several lines.

use std::collections::HashMap;
use std::sync::Arc;

use arrow_array::ArrayRef;
use arrow_array::builder::{ArrayBuilder, LargeStringBuilder};
use serde_json::Deserializer;
use serde_json::value::RawValue;

use super::cell::Members;
use super::files::wrong_encoding;
use super::table::{Syntax, Table, check_size};
use crate::error::{Quoted, TableError};

#[derive(Default)]
struct Columns {
    names: Vec<String>,
    positions: HashMap<String, usize>,
    cells: Vec<LargeStringBuilder>,
    lines: Vec<u64>,
}

pub(super) fn read(text: &str, is_damaged: bool) -> Result<Table, TableError> {
    let mut columns = Columns::default();
    let mut counted = 0;
    let mut line = 1;
    for value in Deserializer::from_str(text).into_iter::<&RawValue>() {
        let value = value.map_err(|cause| not_json(text, &cause))?;
        let objects = serde_json::from_str(value.get()).unwrap_or_else(|_| vec![value]);
        for object in objects {
            let start = object.get().as_ptr().addr() - text.as_ptr().addr();
            line += text[counted..start].matches('\n').count() as u64;
            counted = start;
            columns
                .push(object.get(), text, line, is_damaged)
                .map_err(|error| error.in_row(line))?;
        }
    }
    check_size(columns.names.len(), columns.lines.len(), text)?;
    let Columns { names, cells, lines, .. } = columns;
    let finish = |mut column: LargeStringBuilder| {
        column.append_nulls(lines.len() - column.len());
        Arc::new(column.finish()) as ArrayRef
    };
    let cells = cells.into_iter().map(finish).collect();
    Ok(Table::of_text(names, Syntax::Json, cells, lines))
}

impl Columns {
    /// `object` is a part of `text`.
    fn push(
        &mut self,
        object: &str,
        text: &str,
        line: u64,
        is_damaged: bool,
    ) -> Result<(), TableError> {
        let Members(members) = serde_json::from_str(object).map_err(|_| {
            let help = r#"write each entity as in `{"Position.x": 1.5}`"#;
            TableError::new(format!("{} is not an object", Quoted(object)), help)
        })?;
        let row = self.lines.len();
        for (name, member) in members {
            let is_unreadable =
                |text: &&str| is_damaged && text.contains(char::REPLACEMENT_CHARACTER);
            if let Some(text) = [&*name, member.get()].into_iter().find(is_unreadable) {
                return Err(wrong_encoding(text).in_column(&name));
            }
            check_size(self.names.len(), row, text)?;
            let column = self.column(&name);
            if column.len() > row {
                let error = TableError::new("the member is given twice", "delete one of the two");
                return Err(error.in_column(&name));
            }
            column.append_nulls(row - column.len());
            column.append_value(member.get());
        }
        self.lines.push(line);
        Ok(())
    }

    fn column(&mut self, name: &str) -> &mut LargeStringBuilder {
        if let Some(position) = self.positions.get(name) {
            return &mut self.cells[*position];
        }
        self.positions.insert(name.to_owned(), self.names.len());
        self.names.push(name.to_owned());
        self.cells.push_mut(LargeStringBuilder::with_capacity(0, 0))
    }
}

fn not_json(text: &str, cause: &serde_json::Error) -> TableError {
    let line = text.split('\n').nth(cause.line().saturating_sub(1)).unwrap_or_default();
    let near = line.floor_char_boundary(cause.column().saturating_sub(24));
    let problem = format!("the JSON is broken near {}: {cause}", Quoted(line[near..].trim()));
    let help = r#"write one object on each line, with no comments, and `NaN` as `"NaN"`"#;
    TableError::new(problem, help).in_row(cause.line() as u64)
}
