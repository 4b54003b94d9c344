//! Turns the columns that Python passes into Sheaf's `Rows`.

use std::ops::Range;

use pyo3::prelude::*;
use pyo3::types::{PyList, PyString};
use sheaf_ecs::runtime::{Cell, Rows};
use sheaf_ecs::schema::{Scalar, Shape};
use sheaf_ecs::{ComponentId, Schema, World};

use crate::element::Element;
use crate::error::{DataError, Result, bad_data};
use crate::memory::Input;
use crate::value::from_python;

/// Each component's name, with an array or a list for some of its fields.
pub type Parts<'py> = Vec<(String, Vec<(String, Bound<'py, PyAny>)>)>;

/// So many rows are worked on between two looks for Ctrl+C.
pub const BATCH_ROWS: usize = 1 << 18;

/// The values of one field.
pub trait Source: Send + Sync {
    fn add_to<'a>(
        &'a self,
        rows: &mut Rows<'a>,
        component: ComponentId,
        path: &'a str,
        range: Range<usize>,
    ) -> Result;
}

impl<T: Cell + Send + Sync> Source for Vec<T> {
    fn add_to<'a>(
        &'a self,
        rows: &mut Rows<'a>,
        component: ComponentId,
        path: &'a str,
        range: Range<usize>,
    ) -> Result {
        rows.column(component, path, &self[range]);
        Ok(())
    }
}

/// Numbers that are read where NumPy has them.
struct Numbers<T>(Input, std::marker::PhantomData<T>);

impl<T: Element> Source for Numbers<T> {
    fn add_to<'a>(
        &'a self,
        rows: &mut Rows<'a>,
        component: ComponentId,
        path: &'a str,
        range: Range<usize>,
    ) -> Result {
        let numbers = T::cast(self.0.raw()?).expect("the elements are numbers");
        rows.column(component, path, &numbers[range]);
        Ok(())
    }
}

/// Components and columns that need no GIL.
#[derive(Default)]
pub struct Columns {
    pub components: Vec<ComponentId>,
    pub fields: Vec<(ComponentId, String, Box<dyn Source>)>,
}

impl Columns {
    /// Arrays are copied if `may_alias`, since they could be views of the very columns to be written.
    pub fn new(world: &World, parts: Parts, may_alias: bool) -> Result<Self> {
        let mut columns = Self::default();
        for (name, fields) in parts {
            let info = world.component_named(&name)?;
            columns.components.push(info.id());
            for (path, data) in fields {
                let source: Box<dyn Source> = if let Ok(list) = data.cast::<PyList>() {
                    let field = info.schema().and_then(|schema| schema.field(&path));
                    listed(list, field.map(|field| field.schema()).as_ref(), &name, &path)?
                } else {
                    let input: Input = data.extract()?;
                    let column = info.columns().find(|column| column.0 == path);
                    let no_column =
                        || bad_data(format!("`{name}.{path}` has no column"), "give a list");
                    with_element!(column.ok_or_else(no_column)?.1, T => if T::IS_NUMBER && !may_alias {
                        Box::new(Numbers::<T>(input, std::marker::PhantomData))
                    } else {
                        Box::new(input.to_vec::<T>()?)
                    }, _ => return Err(no_column()))
                };
                columns.fields.push((info.id(), path, source));
            }
        }
        Ok(columns)
    }

    pub fn rows(&self, range: Range<usize>) -> Result<Rows<'_>> {
        let mut rows = Rows::new(range.len());
        for component in &self.components {
            rows.component(*component);
        }
        for (component, path, source) in &self.fields {
            source.add_to(&mut rows, *component, path, range.clone())?;
        }
        Ok(rows)
    }
}

/// The items of a list, for a field of that schema.
fn listed(
    list: &Bound<'_, PyList>,
    schema: Option<&Schema>,
    component: &str,
    path: &str,
) -> Result<Box<dyn Source>> {
    let is_text = matches!(schema.map(Schema::shape), Some(Shape::Scalar(Scalar::String)));
    if is_text && list.iter().all(|item| item.is_instance_of::<PyString>()) {
        return Ok(Box::new(converted(list, |_, item| Ok(item.extract::<String>()?))?));
    }
    Ok(Box::new(converted(list, |row, item| {
        let value = from_python(item, schema)?;
        // A spawn in several batches must learn of a bad value before the first.
        let Some(schema) = schema.filter(|_| list.len() > BATCH_ROWS) else { return Ok(value) };
        let place = format_args!("row {row} of `{component}.{path}`");
        Ok(schema
            .conform(value)
            .map_err(|cause| DataError::new_err(format!("{place}: {cause}")))?)
    })?))
}

/// Converting needs the GIL, so it lets other threads have a turn now and then, and heeds Ctrl+C.
fn converted<T>(
    list: &Bound<'_, PyList>,
    convert: impl Fn(usize, &Bound<'_, PyAny>) -> Result<T>,
) -> Result<Vec<T>> {
    let mut items = Vec::with_capacity(list.len());
    for (row, item) in list.iter().enumerate() {
        if (row + 1).is_multiple_of(BATCH_ROWS) {
            list.py().detach(|| ());
            list.py().check_signals()?;
        }
        items.push(convert(row, &item)?);
    }
    Ok(items)
}
