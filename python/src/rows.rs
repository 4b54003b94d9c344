//! Turns the columns that Python passes into Sheaf's `Rows`.

use pyo3::prelude::*;
use pyo3::types::PyList;
use sheaf_ecs::runtime::{Cell, Rows};
use sheaf_ecs::{ComponentId, World};

use crate::element::Element;
use crate::error::{Result, bad_data};
use crate::memory::Input;
use crate::value::from_python;

/// Each component's name, with an array or a list for some of its fields.
pub type Parts<'py> = Vec<(String, Vec<(String, Bound<'py, PyAny>)>)>;

/// The values of one field.
pub trait Source: Send + Sync {
    fn add_to<'a>(&'a self, rows: &mut Rows<'a>, component: ComponentId, path: &'a str) -> Result;
}

impl<T: Cell + Send + Sync> Source for Vec<T> {
    fn add_to<'a>(&'a self, rows: &mut Rows<'a>, component: ComponentId, path: &'a str) -> Result {
        rows.column(component, path, self);
        Ok(())
    }
}

/// Numbers that are read where NumPy has them.
struct Numbers<T>(Input, std::marker::PhantomData<T>);

impl<T: Element> Source for Numbers<T> {
    fn add_to<'a>(&'a self, rows: &mut Rows<'a>, component: ComponentId, path: &'a str) -> Result {
        rows.column(component, path, T::cast(self.0.raw()?).expect("the elements are numbers"));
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
                    let schema = field.map(|field| field.schema());
                    let values = list.iter().map(|item| from_python(&item, schema.as_ref()));
                    Box::new(values.collect::<Result<Vec<_>>>()?)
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

    pub fn rows(&self, len: usize) -> Result<Rows<'_>> {
        let mut rows = Rows::new(len);
        for component in &self.components {
            rows.component(*component);
        }
        for (component, path, source) in &self.fields {
            source.add_to(&mut rows, *component, path)?;
        }
        Ok(rows)
    }
}
