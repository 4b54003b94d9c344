//! Reads what one row says of one component.

use sheaf_ecs::schema::Scalar;
use sheaf_ecs::{Entity, Error, Schema, Value, World};

use super::cell::Cell;
use super::header::{ComponentColumns, Part};
use super::numbers::flag;
use super::table::Table;
use super::values::Reader;
use crate::error::TableError;
use crate::layout::scalar_in;

pub(super) enum Change {
    /// The row does not mention the component.
    None,
    Remove,
    /// The whole value, and the parts of it that the row gave.
    Set {
        value: Value,
        given: Vec<usize>,
    },
}

impl ComponentColumns {
    /// `holder` is the row's entity, if that exists already and has the component.
    pub(super) fn change(
        &self,
        table: &Table,
        row: usize,
        reader: Reader<'_>,
        holder: Option<(&World, Entity)>,
    ) -> Result<Change, TableError> {
        let cells = self.parts.iter().map(|part| table.cell(row, part.column));
        let cells = cells.collect::<Result<Vec<_>, _>>()?;
        let filled = cells.iter().position(|cell| !cell.is_blank());
        let flag_cell = self.flag.map_or(Ok(Cell::Missing), |column| table.cell(row, column))?;
        let is_present = match &flag_cell {
            Cell::Missing | Cell::Null => None,
            // This is how an object of JSON gives a tag.
            Cell::Object(members) if members.is_empty() => Some(true),
            cell => {
                Some(flag(cell).map_err(|error| table.locate(error, row, self.first_column()))?)
            }
        };
        match (is_present, filled) {
            (Some(false), Some(part)) => {
                let name = &table.names[self.first_column()];
                let problem = format!("the cell has a value, but `{name}` is false");
                let error = TableError::new(problem, format!("clear it, or make `{name}` true"));
                return Err(table.locate(error, row, self.parts[part].column));
            }
            (Some(false), None) => return Ok(Change::Remove),
            (None, None) if matches!(flag_cell, Cell::Null) => return Ok(Change::Remove),
            (None, None) if cells.iter().all(|cell| matches!(cell, Cell::Missing)) => {
                return Ok(Change::None);
            }
            // Blanks remove a component only if that loses nothing of which the table is silent.
            (None, None) if holder.is_none() || self.is_blanked(&cells) => {
                return Ok(Change::Remove);
            }
            _ => {}
        }

        let mut value = match holder {
            Some((world, entity)) => world.get_stored_value(entity, self.id, "")?,
            None => self.default.clone(),
        };
        let mut given = Vec::new();
        for (position, (part, cell)) in self.parts.iter().zip(&cells).enumerate() {
            if !matches!(cell, Cell::Missing) {
                let set = self.set(&mut value, part, cell, reader, table.is_csv());
                set.map_err(|error| table.locate(error, row, part.column))?;
                given.push(position);
            }
        }
        Ok(Change::Set { value, given })
    }

    /// Whether the row says that a new entity lacks the component.
    pub(super) fn is_denied(&self, table: &Table, row: usize) -> Result<bool, TableError> {
        let mut is_denied = false;
        for column in self.parts.iter().map(|part| part.column).chain(self.flag) {
            match table.cell(row, column)? {
                Cell::Missing => {}
                Cell::Null => is_denied = true,
                cell => return Ok(Some(column) == self.flag && flag(&cell).is_ok_and(|has| !has)),
            }
        }
        Ok(is_denied)
    }

    fn is_blanked(&self, cells: &[Cell<'_>]) -> bool {
        self.is_complete
            && !self.can_be_blank
            && cells.iter().all(|cell| matches!(cell, Cell::Null))
    }

    fn set(
        &self,
        value: &mut Value,
        part: &Part,
        cell: &Cell<'_>,
        reader: Reader<'_>,
        is_csv: bool,
    ) -> Result<(), TableError> {
        let mut new = match cell {
            Cell::Null if part.is_nullable => reader.read(&part.schema, cell)?,
            // Most writers of CSV cannot tell an empty string from no value.
            Cell::Null if is_csv && scalar_in(&part.schema) == Some(Scalar::String) => "".into(),
            Cell::Null => {
                return Err(TableError::new(
                    "the cell is blank, but the field needs a value",
                    format!(
                        "fill it in; for an entity with no `{}`, have all of its columns blank",
                        self.schema.name()
                    ),
                ));
            }
            _ => reader.read(&part.schema, cell)?,
        };
        if matches!(new, Value::Record(_)) {
            fill_in(&part.schema, &mut new, self.schema.get(value, &part.path)?);
        }
        self.schema.set(value, &part.path, new).map_err(|error| match error {
            // The column's name says already where the fault is.
            Error::Data(ref fault)
                if fault.path() == part.path
                    && let Some(help) = fault.help() =>
            {
                TableError::new(fault.problem(), help)
            }
            other => other.into(),
        })
    }
}

/// Gives a struct the fields of `old` that its cell left out.
fn fill_in(schema: &Schema, new: &mut Value, old: &Value) {
    let (Value::Record(new), Value::Record(old)) = (new, old) else { return };
    for (field, (name, kept)) in schema.fields().iter().zip(old) {
        match new.get_mut(name) {
            Some(given) => fill_in(&field.schema(), given, kept),
            None => _ = new.insert(name, kept),
        }
    }
}
