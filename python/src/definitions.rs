//! Defines and describes components, relations and resources, and reads and writes resources.

use pyo3::prelude::*;
use sheaf_ecs::relation::RelationInfo;
use sheaf_ecs::runtime::{Definition, RelationDefinition};
use sheaf_ecs::{ComponentId, Data, Entity, Schema, StorageKind, World};

use crate::cells::CELLS;
use crate::element::dtype_of;
use crate::error::{Result, bad_data};
use crate::home::Home;
use crate::value::{from_python, to_python};

/// A field's name, the name of its Rust type, and its default or `None`.
type FieldSpec<'py> = (String, String, Bound<'py, PyAny>);

pub fn component_id(world: &World, name: &str) -> Result<ComponentId> {
    Ok(world.component_named(name)?.id())
}

pub fn component_ids(world: &World, names: &[String]) -> Result<Vec<ComponentId>> {
    names.iter().map(|name| component_id(world, name)).collect()
}

/// The schema of a component, relation or resource, if it is `Data`.
pub fn schema_of(world: &World, kind: &str, name: &str) -> Result<Option<Schema>> {
    let schema = match kind {
        "component" => world.component_named(name)?.schema(),
        "relation" => world.relation_named(name)?.schema(),
        _ => world.resource_named(name)?.schema(),
    };
    Ok(schema.cloned())
}

fn field_type(name: &str) -> Result<&'static Schema> {
    macro_rules! with_wrappers {
        ($($T:ty),*) => { [$(<$T>::schema as fn() -> _, <Vec<$T>>::schema, <Option<$T>>::schema),*] };
    }
    let types =
        with_wrappers!(bool, u8, u16, u32, u64, i8, i16, i32, i64, f32, f64, String, Entity);
    let found = types.into_iter().map(|schema| schema()).find(|schema| schema.name() == name);
    let help = "give a number type, `bool`, `str` or `Entity`, or a `list` or an optional of one";
    found.ok_or_else(|| bad_data(format_args!("a field cannot be a `{name}`"), help))
}

fn record(name: &str, fields: &[FieldSpec]) -> Result<Schema> {
    let mut record = Schema::record(name);
    for (name, type_name, default) in fields {
        let schema = field_type(type_name)?;
        record = record.field_of(name, schema);
        if !default.is_none() {
            record = record.default(from_python(default, Some(schema))?);
        }
    }
    Ok(record.build()?)
}

#[pyfunction]
pub fn define_component(
    py: Python<'_>,
    home: &Home,
    name: &str,
    fields: Vec<FieldSpec>,
    options: Vec<String>,
) -> Result {
    let mut definition = Definition::new(record(name, &fields)?);
    for option in options {
        definition = match &*option {
            "sparse" => definition.sparse(),
            "tracked" => definition.tracked(),
            _ => definition.transient(),
        };
    }
    let world = &mut home.own(py, "define a component")?.world;
    // Another thread may have defined it since Python looked, and a name must stay unambiguous.
    if world.component_named(name).is_err() {
        world.define_component(definition)?;
    }
    Ok(())
}

#[pyfunction]
pub fn define_relation(
    py: Python<'_>,
    home: &Home,
    name: &str,
    fields: Vec<FieldSpec>,
    options: Vec<String>,
) -> Result {
    let definition = relation_definition(record(name, &fields)?, &options);
    home.own(py, "define a relation")?.world.define_relation(definition)?;
    Ok(())
}

pub fn relation_definition(schema: Schema, rules: &[impl AsRef<str>]) -> RelationDefinition {
    rules.iter().fold(RelationDefinition::new(schema), |definition, rule| match rule.as_ref() {
        "exclusive" => definition.exclusive(),
        "one_to_one" => definition.one_to_one(),
        "symmetric" => definition.symmetric(),
        "acyclic" => definition.acyclic(),
        _ => definition.cascade(),
    })
}

pub fn rules_of(info: &RelationInfo) -> Vec<&'static str> {
    those_set([
        ("exclusive", info.is_exclusive()),
        ("one_to_one", info.is_one_to_one()),
        ("symmetric", info.is_symmetric()),
        ("acyclic", info.is_acyclic()),
        ("cascade", info.cascades()),
    ])
}

fn those_set<const N: usize>(options: [(&'static str, bool); N]) -> Vec<&'static str> {
    options.into_iter().filter_map(|(option, is_set)| is_set.then_some(option)).collect()
}

#[pyfunction]
pub fn define_resource(py: Python<'_>, home: &Home, name: &str, fields: Vec<FieldSpec>) -> Result {
    let schema = record(name, &fields)?;
    home.own(py, "define a resource")?.world.define_resource(schema)?;
    Ok(())
}

#[pyfunction]
pub fn type_names(py: Python<'_>, home: &Home, kind: &str) -> Result<Vec<String>> {
    let world = &home.beside_values(py)?.world;
    let names: Vec<_> = match kind {
        "component" => world.component_types().map(|info| info.name()).collect(),
        "relation" => world.relation_types().map(|info| info.name()).collect(),
        _ => world.resource_types().map(|info| info.name()).collect(),
    };
    Ok(names.into_iter().map(str::to_owned).collect())
}

/// A type's fields, its options, and the path and type of each field that NumPy can view.
type Description<'py> = (Vec<FieldSpec<'py>>, Vec<&'static str>, Vec<(String, &'static str)>);

#[pyfunction]
pub fn describe<'py>(
    py: Python<'py>,
    home: &Home,
    kind: &str,
    name: &str,
) -> Result<Description<'py>> {
    let world = &home.beside_values(py)?.world;
    let mut fields = Vec::new();
    for field in schema_of(world, kind, name)?.iter().flat_map(Schema::fields) {
        let default = to_python(py, &field.default_value()?)?;
        fields.push((field.name().to_owned(), field.schema().name().to_owned(), default));
    }
    let mut options = Vec::new();
    let mut columns = Vec::new();
    if kind == "component" {
        let info = world.component_named(name)?;
        options = those_set([
            ("sparse", info.storage() == StorageKind::Sparse),
            ("tracked", info.is_tracked()),
            ("transient", info.is_transient()),
        ]);
        let viewable = info.columns().filter(|(_, scalar)| dtype_of(*scalar).is_some());
        columns.extend(viewable.map(|(path, scalar)| (path.to_owned(), scalar.name())));
    } else if kind == "relation" {
        options = rules_of(world.relation_named(name)?);
    }
    Ok((fields, options, columns))
}

#[pyfunction]
pub fn has_resource(py: Python<'_>, home: &Home, name: &str) -> Result<bool> {
    Ok(home.beside_values(py)?.world.has_resource_named(name)?)
}

#[pyfunction]
pub fn get_resource<'py>(
    py: Python<'py>,
    home: &Home,
    name: &str,
    path: &str,
) -> Result<Bound<'py, PyAny>> {
    let value = home.beside_values(py)?.world.get_resource_value(name, path)?;
    Ok(to_python(py, &value)?)
}

#[pyfunction]
pub fn set_resource(home: &Home, name: &str, field: &str, value: &Bound<'_, PyAny>) -> Result {
    let py = value.py();
    let schema = schema_of(&home.beside_values(py)?.world, "resource", name)?;
    let schema = schema.and_then(|schema| schema.field(field).map(|field| field.schema()));
    let value = from_python(value, schema.as_ref())?;
    // Views can show the arrays in that one resource, and replacing them would free their memory.
    let mut turn =
        if name == CELLS { home.own(py, "replace cell values")? } else { home.beside_values(py)? };
    Ok(turn.world.set_resource_value(name, field, value)?)
}
