//! Makes up components for the columns of a table whose types nobody has stated.

use arrow_schema::DataType;
use sheaf_ecs::schema::Scalar;
use sheaf_ecs::{Data, Entity, Schema, Value, World};

use super::cell::Cell;
use super::header::{Vocabulary, wanted_columns};
use super::numbers::{Notation, flag, is_number, number, truth};
use super::table::{Syntax, Table};
use crate::error::TableError;
use crate::layout::{DANGLING, MOST_SPREAD_DEPTH, schemas_of};

/// A column, with the steps of its name that are left.
struct Named<'t> {
    column: usize,
    steps: Vec<&'t str>,
}

/// A schema for each component that the table names and the world lacks.
pub(super) fn missing_components(
    table: &Table,
    world: &World,
    ignored: &[String],
) -> Result<Vec<Schema>, TableError> {
    let vocabulary = Vocabulary::of(world);
    let mut unknown = Vec::new();
    for (column, name) in wanted_columns(table, ignored) {
        let steps: Vec<_> = name.split(['.', '[']).map(|step| step.trim_end_matches(']')).collect();
        if vocabulary.knows_type(name) {
            continue;
        }
        if steps.contains(&"") || steps.len() > MOST_SPREAD_DEPTH || is_number(name) {
            let help = "start the table with a row of names such as `Position.x`";
            return Err(TableError::new("this is no name for a column", help).in_column(name));
        }
        unknown.push(Named { column, steps });
    }
    let notation = table.notation(&Vec::from_iter(0..table.names.len()));
    let component = |(name, columns): (&str, Vec<Named<'_>>)| {
        let first = &table.names[columns[0].column];
        Component::new(table, notation, &columns)
            .schema(name, columns)
            .map_err(|error| error.in_column(first))
    };
    by_first_step(unknown).into_iter().map(component).collect()
}

/// The columns of one component.
struct Component<'t> {
    table: &'t Table,
    notation: Notation,
    /// The column that says which rows have it, if one has its bare name and only flags.
    flag: Option<usize>,
    /// Whether each row has it.
    is_present: Vec<bool>,
}

impl<'t> Component<'t> {
    fn new(table: &'t Table, notation: Notation, columns: &[Named<'_>]) -> Self {
        let bare = columns.iter().find(|named| named.steps.is_empty()).map(|named| named.column);
        let flags = bare.filter(|column| table.holds_flags(*column));
        let has = |row, column| match table.cell(row, column) {
            Ok(cell) if Some(column) == flags => flag(&cell).unwrap_or(false),
            other => other.is_ok_and(|cell| !cell.is_blank()),
        };
        let is_present = |row| columns.iter().any(|named| has(row, named.column));
        Self {
            table,
            notation,
            flag: flags,
            is_present: (0..table.len()).map(is_present).collect(),
        }
    }

    fn schema(&self, name: &str, mut columns: Vec<Named<'_>>) -> Result<Schema, TableError> {
        columns.retain(|named| Some(named.column) != self.flag);
        for named in columns.iter_mut().filter(|named| named.steps.is_empty()) {
            named.steps.push("0");
        }
        self.record(name, columns)
    }

    fn record(&self, name: &str, columns: Vec<Named<'_>>) -> Result<Schema, TableError> {
        let mut record = Schema::record(name);
        for (field, inner) in by_first_step(columns) {
            // If other columns go further, the header's own check says that they overlap.
            let schema = match inner.iter().find(|named| named.steps.is_empty()) {
                Some(named) => self.field(named.column)?.clone(),
                None => self.record(&format!("{name}.{field}"), inner)?,
            };
            record = record.field_of(field, &schema);
        }
        Ok(record.build()?)
    }

    /// What most cells are decides, so that one mistyped number is an error and not a column of text.
    fn field(&self, column: usize) -> Result<&'static Schema, TableError> {
        let notation = self.notation;
        let mut votes: Vec<(Option<Scalar>, usize)> = Vec::new();
        let mut has_blanks = false;
        let mut has_fractions = false;
        for row in (0..self.table.len()).filter(|row| self.is_present[*row]) {
            let cell = self.table.cell(row, column)?;
            if cell.is_blank() {
                has_blanks = true;
                continue;
            }
            let kind = kind_of(&cell, self.table.is_csv());
            let is_whole = || {
                let has_point = matches!(&cell, Cell::Digits(text) | Cell::Text(text)
                    if text.trim_end().rsplit(notation.decimal.unwrap_or('.')).count() > 1);
                !has_point && number(&cell, Scalar::I64, notation).is_ok()
            };
            has_fractions |= kind == Some(Scalar::I64) && !is_whole();
            match votes.iter_mut().find(|vote| vote.0 == kind) {
                Some(vote) => vote.1 += 1,
                None => votes.push((kind, 1)),
            }
        }
        let most_common = votes.iter().max_by_key(|vote| (vote.1, vote.0 != Some(Scalar::String)));
        let scalar = match (self.stated_type(column), most_common.map(|vote| vote.0)) {
            (Some(stated), _) => stated,
            (None, Some(Some(Scalar::I64))) if has_fractions => Scalar::F64,
            (None, Some(Some(scalar))) => scalar,
            (None, None) => Scalar::String,
            (None, Some(None)) if has_blanks => return Ok(Option::<Value>::schema()),
            (None, Some(None)) => return Ok(Value::schema()),
        };
        let (plain, optional) = schemas_of(scalar);
        Ok(if has_blanks { optional } else { plain })
    }

    fn stated_type(&self, column: usize) -> Option<Scalar> {
        let batch = self.table.batches.first().filter(|_| self.table.syntax == Syntax::Arrow)?;
        Some(match batch[column].data_type() {
            DataType::UInt8 => Scalar::U8,
            DataType::UInt16 => Scalar::U16,
            DataType::UInt32 => Scalar::U32,
            DataType::UInt64 => Scalar::U64,
            DataType::Int8 => Scalar::I8,
            DataType::Int16 => Scalar::I16,
            DataType::Int32 => Scalar::I32,
            DataType::Int64 => Scalar::I64,
            DataType::Float16 | DataType::Float32 => Scalar::F32,
            DataType::Float64 => Scalar::F64,
            DataType::Duration(_) => Scalar::Duration,
            _ => return None,
        })
    }
}

/// Every number counts as an `I64`, and `None` stands for a nested value.
fn kind_of(cell: &Cell<'_>, is_csv: bool) -> Option<Scalar> {
    let is_code = |text: &str| text.starts_with('0') && text[1..].starts_with(char::is_numeric);
    Some(match cell.text().map(str::trim) {
        Some(text) if text == DANGLING || text.parse::<Entity>().is_ok() => Scalar::Entity,
        Some(text) if is_csv && truth(text).is_some() => Scalar::Bool,
        Some(text) if is_csv && is_number(text) && !is_code(text) => Scalar::I64,
        Some(_) => Scalar::String,
        None if matches!(cell, Cell::Bool(_)) => Scalar::Bool,
        None if matches!(cell, Cell::List(_) | Cell::Object(_)) => return None,
        None => Scalar::I64,
    })
}

/// Groups the columns by their next step, which each gives up, in the order of the table.
fn by_first_step(columns: Vec<Named<'_>>) -> Vec<(&str, Vec<Named<'_>>)> {
    let mut groups: Vec<(&str, Vec<_>)> = Vec::new();
    for mut named in columns {
        let step = named.steps.remove(0);
        match groups.iter_mut().find(|group| group.0 == step) {
            Some(group) => group.1.push(named),
            None => groups.push((step, vec![named])),
        }
    }
    groups
}
