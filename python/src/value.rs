//! Converts between Python objects and Sheaf's `Value`s.

use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyDict, PyFloat, PyFrozenSet, PyInt, PyList, PySet, PyString, PyTuple};
use sheaf_ecs::schema::{Field, Record, Scalar, Shape};
use sheaf_ecs::{Entity, Schema, Value};

use crate::error::{Result, bad_data};

/// Deeper values are refused, since a list that contains itself would overflow the stack.
const MAX_DEPTH: usize = 64;

/// The value of `object`. The schema tells ids from numbers; the library checks all else.
pub fn from_python(object: &Bound<'_, PyAny>, schema: Option<&Schema>) -> Result<Value> {
    convert(object, schema, 0)
}

fn convert(object: &Bound<'_, PyAny>, schema: Option<&Schema>, depth: usize) -> Result<Value> {
    if depth > MAX_DEPTH {
        return Err(bad_data("the value is nested too deeply", "see whether it contains itself"));
    }
    let part =
        |object: &Bound<'_, PyAny>, schema: Option<&Schema>| convert(object, schema, depth + 1);
    let shape = schema.map(Schema::shape);
    if object.is_none() {
        return Ok(Value::Option(None));
    }
    if let Some(Shape::Option(contents)) = &shape {
        return Ok(Some(part(object, Some(contents))?).into());
    }
    if let Ok(dict) = object.cast::<PyDict>() {
        return convert_dict(dict, shape, depth);
    }
    if object.is_instance_of::<PyList>()
        || object.is_instance_of::<PyTuple>()
        || object.is_instance_of::<PySet>()
        || object.is_instance_of::<PyFrozenSet>()
    {
        let mut items = Vec::new();
        for item in object.try_iter()? {
            let schema = match &shape {
                Some(Shape::List(item) | Shape::Set(item) | Shape::Array(item, _)) => {
                    Some(item.clone())
                }
                Some(Shape::Record(fields)) => fields.get(items.len()).map(Field::schema),
                _ => None,
            };
            items.push(part(&item?, schema.as_ref())?);
        }
        return Ok(Value::List(items));
    }
    if let Some(Shape::Record(fields)) = &shape
        && let [only] = &fields[..]
        && only.name() == "0"
    {
        return part(object, Some(&only.schema()));
    }
    Ok(if object.is_instance_of::<PyBool>() {
        Value::Bool(object.extract()?)
    } else if object.is_instance_of::<PyFloat>() {
        Value::F64(object.extract()?)
    } else if object.is_instance_of::<PyString>() {
        Value::String(object.extract()?)
    } else if object.is_instance_of::<PyInt>() {
        match shape {
            Some(Shape::Scalar(Scalar::Entity)) => Entity::from_bits(object.extract()?)?.into(),
            _ => (object.extract().map(Value::I64))
                .or_else(|_| object.extract().map(Value::I128))
                .or_else(|_| object.extract().map(Value::U128))?,
        }
    } else if object.hasattr("tolist")? {
        part(&object.call_method0("tolist")?, schema)?
    } else {
        let problem = format!("a world cannot hold a `{}`", object.get_type().name()?);
        return Err(bad_data(
            problem,
            "give numbers, strings, `None`, or lists and dicts of those",
        ));
    })
}

fn convert_dict(dict: &Bound<'_, PyDict>, shape: Option<Shape>, depth: usize) -> Result<Value> {
    let mut record = Record::default();
    let mut entries = Vec::new();
    // Converting a value can run Python code, which could change the dict itself.
    for (key, value) in dict.copy()? {
        if let Some(Shape::Map(keys, values)) = &shape {
            let key = convert(&key, Some(keys), depth + 1)?;
            entries.push((key, convert(&value, Some(values), depth + 1)?));
            continue;
        }
        let name: String = key.extract()?;
        let converted = match &shape {
            Some(Shape::Record(fields)) => {
                let field = fields.iter().find(|field| field.name() == name);
                convert(&value, field.map(Field::schema).as_ref(), depth + 1)?
            }
            Some(Shape::Enum(variants)) if value.is_instance_of::<PyDict>() => {
                let variant = variants.iter().find(|variant| variant.name() == name);
                let payload = variant.map(|variant| Shape::Record(variant.fields()));
                convert_dict(value.cast().map_err(PyErr::from)?, payload, depth + 1)?
            }
            _ => convert(&value, None, depth + 1)?,
        };
        record.insert(&name, converted);
    }
    Ok(if matches!(shape, Some(Shape::Map(..))) { Value::Map(entries) } else { record.into() })
}

/// Records become dicts, ids integers and durations seconds. A variant is its name, or a dict from its
/// name to its fields.
pub fn to_python<'py>(py: Python<'py>, value: &Value) -> PyResult<Bound<'py, PyAny>> {
    match value {
        Value::Bool(truth) => truth.into_bound_py_any(py),
        Value::F32(_) | Value::F64(_) => value.as_f64().into_bound_py_any(py),
        Value::U128(number) => number.into_bound_py_any(py),
        Value::Char(letter) => letter.into_bound_py_any(py),
        Value::String(text) => text.into_bound_py_any(py),
        Value::Entity(entity) => entity.to_bits().into_bound_py_any(py),
        Value::Duration(duration) => duration.as_secs_f64().into_bound_py_any(py),
        Value::Option(Some(contents)) => to_python(py, contents),
        Value::Option(None) => Ok(py.None().into_bound(py)),
        Value::List(items) | Value::Set(items) => list_to_python(py, items),
        Value::Map(entries) => {
            let dict = PyDict::new(py);
            for (key, value) in entries {
                dict.set_item(to_key(py, key)?, to_python(py, value)?)?;
            }
            Ok(dict.into_any())
        }
        Value::Record(fields) => record_to_python(py, fields),
        Value::Variant(name, fields) if fields.is_empty() => (**name).into_bound_py_any(py),
        Value::Variant(name, fields) => {
            let dict = PyDict::new(py);
            dict.set_item(&**name, record_to_python(py, fields)?)?;
            Ok(dict.into_any())
        }
        integer => integer.as_i128().into_bound_py_any(py),
    }
}

pub fn list_to_python<'py>(py: Python<'py>, items: &[Value]) -> PyResult<Bound<'py, PyAny>> {
    let items = items.iter().map(|item| to_python(py, item));
    items.collect::<PyResult<Vec<_>>>()?.into_bound_py_any(py)
}

fn record_to_python<'py>(py: Python<'py>, fields: &Record) -> PyResult<Bound<'py, PyAny>> {
    let dict = PyDict::new(py);
    for (name, value) in fields {
        dict.set_item(name, to_python(py, value)?)?;
    }
    Ok(dict.into_any())
}

/// A dict cannot have lists or dicts as keys, so those become tuples.
fn to_key<'py>(py: Python<'py>, key: &Value) -> PyResult<Bound<'py, PyAny>> {
    let parts: PyResult<Vec<_>> = match key {
        Value::List(items) | Value::Set(items) => {
            items.iter().map(|item| to_key(py, item)).collect()
        }
        Value::Record(fields) => fields.iter().map(|(_, field)| to_key(py, field)).collect(),
        _ => return to_python(py, key),
    };
    Ok(PyTuple::new(py, parts?)?.into_any())
}
