//! Columns of values for many entities, and checking them before any reaches a world.

use std::fmt;
use std::sync::Arc;

use super::OwnedRow;
use crate::base::error::{Error, Result};
use crate::base::schema::Value;
use crate::base::schema::codec::{Decoder, encode_value, encoded};
use crate::base::schema::plain::{Cell, Cells};
use crate::storage::component::{ComponentId, ComponentInfo, PlainColumn, Registry};

/// Borrowed columns for a number of entities, which [`World::spawn_rows`](crate::World::spawn_rows),
/// [`insert_rows`](crate::World::insert_rows) and [`set_rows`](crate::World::set_rows) take.
///
/// A Rust component must be [`Data`](crate::Data). Mistakes are reported by those verbs.
#[derive(Clone)]
pub struct Rows<'a> {
    len: usize,
    entries: Vec<(ComponentId, Entry<'a>)>,
}

#[derive(Clone)]
enum Entry<'a> {
    Default,
    Shared(Value),
    Column(String, Cells<'a>),
}

impl<'a> Rows<'a> {
    /// Rows for `len` entities, with no component yet.
    pub fn new(len: usize) -> Self {
        Self { len, entries: Vec::new() }
    }

    /// How many rows there are.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there is no row.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// Gives the part of a component at `path` a cell for each row. It overrides any column for a
    /// value around that part.
    ///
    /// Cells are converted and checked as by [`World::set_value`](crate::World::set_value). Those of
    /// exactly the type of a [plain field](ComponentInfo::plain_fields) are copied in bulk.
    pub fn column<T: Cell>(
        &mut self,
        component: ComponentId,
        path: &str,
        cells: &'a [T],
    ) -> &mut Self {
        self.add(component, Entry::Column(path.to_owned(), T::cells(cells)))
    }

    /// Gives every row a tag, or a component with its default.
    pub fn component(&mut self, component: ComponentId) -> &mut Self {
        self.add(component, Entry::Default)
    }

    /// Gives every row this value of a component, apart from the fields that have columns.
    pub fn value(&mut self, component: ComponentId, value: impl Into<Value>) -> &mut Self {
        self.add(component, Entry::Shared(value.into()))
    }

    fn add(&mut self, component: ComponentId, entry: Entry<'a>) -> &mut Self {
        self.entries.push((component, entry));
        self
    }

    /// What the rows say of each component, in the order of first mention.
    pub(crate) fn by_component(&self, components: &Registry) -> Result<Vec<Given<'_>>> {
        let mut all: Vec<Given<'_>> = Vec::new();
        for (component, entry) in &self.entries {
            let info = components.resolve(*component)?;
            let position = all.iter().position(|given| given.info.id() == *component);
            let position = position.unwrap_or_else(|| {
                let info = info.clone();
                all.push(Given { info, shared: None, plain: Vec::new(), converted: Vec::new() });
                all.len() - 1
            });
            match entry {
                Entry::Default => {}
                Entry::Shared(value) => all[position].shared = Some(value),
                Entry::Column(path, cells) => all[position].add_column(path, *cells, self.len)?,
            }
        }
        Ok(all)
    }
}

impl fmt::Debug for Rows<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Rows").field("len", &self.len).finish_non_exhaustive()
    }
}

/// What some [`Rows`] give of one component. Each column has a cell for every row.
pub(crate) struct Given<'a> {
    pub(crate) info: Arc<ComponentInfo>,
    shared: Option<&'a Value>,
    /// The columns that were found to fit their fields as they are. No two are for one field.
    pub(crate) plain: Vec<PlainColumn<'a>>,
    /// The others, with those for outer values first.
    converted: Vec<(&'a str, Cells<'a>)>,
}

impl<'a> Given<'a> {
    fn add_column(&mut self, path: &'a str, cells: Cells<'a>, rows: usize) -> Result<()> {
        self.info.kind.data()?.schema().type_at(path)?;
        if cells.len() != rows {
            return Err(Error::WrongLength { column: self.label(path), cells: cells.len(), rows });
        }
        // Of two columns for one part, the last wins.
        let field = self.info.plain_field(path);
        self.plain.retain(|earlier| field.is_none_or(|field| field.path != earlier.path()));
        match field.and_then(|field| self.info.plain_column(field, cells)) {
            Some(column) => self.plain.push(column),
            None => {
                let depth =
                    |path: &str| path.matches(['.', '[']).count() + usize::from(!path.is_empty());
                let outer =
                    self.converted.partition_point(|(other, _)| depth(other) <= depth(path));
                self.converted.insert(outer, (path, cells));
            }
        }
        Ok(())
    }

    fn label(&self, path: &str) -> Box<str> {
        let dot = if path.is_empty() || path.starts_with('[') { "" } else { "." };
        format!("{}{dot}{path}", self.info.name()).into()
    }

    pub(crate) fn bad_cell(&self, row: usize, path: &str, cause: Error) -> Error {
        Error::BadCell { row, column: self.label(path), cause: Box::new(cause) }
    }

    /// Whether the plain columns are all that is given.
    pub(crate) fn is_plain(&self) -> bool {
        self.shared.is_none() && self.converted.is_empty()
    }

    /// The path and the value of all that is given for one row, in the order to write them.
    pub(crate) fn parts(&self, row: usize) -> Vec<(&str, Value)> {
        let shared = self.shared.map(|value| ("", value.clone()));
        let plain = self.plain.iter().map(|column| (column.path(), column.cells()));
        let columns = self.converted.iter().copied().chain(plain);
        shared.into_iter().chain(columns.map(|(path, cells)| (path, cells.value(row)))).collect()
    }

    /// Makes whole values for `count` rows, with defaults for what is not given.
    pub(crate) fn into_values(self, count: usize) -> Result<NewValues<'a>> {
        let kind = &self.info.kind;
        let schema = kind.data()?.schema();
        let base =
            self.shared.map_or_else(|| schema.default_value(), |value| schema.conform(value))?;
        let mut values = OwnedRow::default();
        // Clones of another Rust value might share what a skipped field points to.
        let is_repeated =
            self.converted.is_empty() && (self.info.is_copy() || self.info.is_runtime());
        if self.converted.is_empty() {
            let bytes = encoded(|out| encode_value(schema, &base, out))?;
            for _ in 0..if is_repeated { 1 } else { count } {
                let read = values.push_read(kind, &mut Decoder::new(&bytes));
                read.map_err(|error| error.about(schema.name()))?;
            }
        } else if self.info.is_runtime()
            && self.converted.iter().all(|(path, _)| self.info.plain_field(path).is_none())
        {
            // Strings and lists can be written in place, which spares encoding each row.
            let mut template = OwnedRow::default();
            template.push_decoded(kind, &encoded(|out| encode_value(schema, &base, out))?)?;
            for row in 0..count {
                values.push_clone(&template, 0);
                for (path, cells) in &self.converted {
                    let set = values.set(row, path, &cells.value(row));
                    set.map_err(|cause| self.bad_cell(row, path, cause))?;
                }
            }
        } else {
            for row in 0..count {
                // The type sees only the finished value, so it can refuse a combination of fields.
                let mut value = base.clone();
                for (path, cells) in &self.converted {
                    let set = schema.set(&mut value, path, cells.value(row));
                    set.map_err(|cause| self.bad_cell(row, path, cause))?;
                }
                let bytes = encoded(|out| encode_value(schema, &value, out))?;
                let read = values.push_read(kind, &mut Decoder::new(&bytes));
                read.map_err(|cause| self.bad_cell(row, "", cause.into()))?;
            }
        }
        Ok(NewValues { values, is_repeated, plain: self.plain })
    }
}

/// A whole value of one component for each row, which nothing can refuse any more.
pub(crate) struct NewValues<'a> {
    /// The values, before the plain columns are written into them.
    pub(super) values: OwnedRow,
    /// Whether there is only one of those, of which each row gets a copy.
    pub(super) is_repeated: bool,
    pub(super) plain: Vec<PlainColumn<'a>>,
}

impl NewValues<'_> {
    /// Moves the value of `row` to the end of `out`.
    pub(crate) fn move_to(&mut self, row: usize, out: &mut OwnedRow) {
        match self.is_repeated {
            true => out.push_clone(&self.values, 0),
            false => out.push_moved(&mut self.values, row),
        }
        self.plain.iter().for_each(|column| out.write_cell(out.len() - 1, column, row));
    }
}
