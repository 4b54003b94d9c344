//! The columns of an export: what each is called, what type it has and where its values are.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use arrow_array::ArrayRef;
use arrow_schema::{DataType, Field, SchemaRef};
use sheaf_ecs::schema::Scalar;
use sheaf_ecs::{ComponentId, ComponentInfo, Data, Entity, Schema, Value, World};

use super::arrays::{array, lists};
use super::types::{arrow_type, list_of};
use crate::error::{Result, TableError};
use crate::layout::{ENTITY, KEY, ORDER, PAYLOAD, Spread, has_payload};

#[derive(Clone, Debug)]
pub(crate) struct Column {
    pub(super) name: String,
    pub(super) source: Source,
    /// The type of a cell, or of its elements if it `is_list`.
    pub(super) schema: Schema,
    /// Whether a cell has an element for each of the entity's links.
    pub(super) is_list: bool,
    pub(super) data_type: DataType,
}

#[derive(Clone, Debug)]
pub(super) enum Source {
    Entity,
    Key,
    /// Whether the entity has the component.
    Flag(ComponentId),
    /// A part of a component. It has a `plain` type if it can be copied straight out of storage.
    Field {
        component: ComponentId,
        path: String,
        plain: Option<Scalar>,
    },
    Link {
        relation: String,
        part: LinkPart,
    },
    ResourceFlag(String),
    ResourceField {
        resource: String,
        path: String,
    },
    /// A value that the recorder supplies.
    Given,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum LinkPart {
    Target,
    /// The link's place among those that lead to its target.
    Order,
    Payload,
}

/// The order of each link to the targets that were looked at so far, by source and target.
pub(super) type Orders = HashMap<[Entity; 2], u32>;

impl Column {
    fn new(name: &str, source: Source, schema: &Schema) -> Self {
        let data_type = arrow_type(schema);
        Self { name: name.to_owned(), source, schema: schema.clone(), is_list: false, data_type }
    }

    pub(super) fn entity() -> Self {
        Self::new(ENTITY, Source::Entity, Entity::schema())
    }

    pub(super) fn key() -> Self {
        Self::new(KEY, Source::Key, String::schema())
    }

    pub(crate) fn given(name: &str, schema: &Schema) -> Self {
        Self::new(name, Source::Given, schema)
    }

    pub(super) fn of_component(info: &ComponentInfo) -> Result<Vec<Self>> {
        let component = info.id();
        let flag = Source::Flag(component);
        let Some(schema) = info.schema() else {
            if info.size() == 0 {
                return Ok(vec![Self::new(info.name(), flag, bool::schema())]);
            }
            let problem = format!("the component `{}` is not `Data`", info.name());
            let help = "derive `Data` for it, or leave it out with `without`";
            return Err(TableError::new(problem, help).into());
        };
        let plain_fields: HashMap<_, _> = info.plain_fields().collect();
        Ok(Self::spread(info.name(), schema, flag, |path| {
            let plain = plain_fields.get(&*path).copied();
            Source::Field { component, path, plain }
        }))
    }

    pub(crate) fn of_resource(world: &World, name: &str) -> Result<Vec<Self>> {
        let (name, schema) = world.resource_named(name).map(|info| (info.name(), info.schema()))?;
        let schema = schema.ok_or_else(|| {
            TableError::new(format!("the resource `{name}` is not `Data`"), "derive `Data` for it")
        })?;
        let field = |path| Source::ResourceField { resource: name.to_owned(), path };
        Ok(Self::spread(name, schema, Source::ResourceFlag(name.to_owned()), field))
    }

    fn spread(
        name: &str,
        schema: &Schema,
        flag: Source,
        field: impl Fn(String) -> Source,
    ) -> Vec<Self> {
        let Spread { leaves, needs_flag } = Spread::of(name, schema);
        let flag = needs_flag.then(|| Self::new(name, flag, bool::schema()));
        let fields =
            leaves.into_iter().map(|leaf| Self::new(&leaf.name, field(leaf.path), &leaf.schema));
        flag.into_iter().chain(fields).collect()
    }

    pub(super) fn of_relation(world: &World, name: &str) -> Result<Vec<Self>> {
        let info = world.relation_named(name)?;
        let column = |suffix: &str, part, schema: &Schema| {
            let source = Source::Link { relation: info.name().to_owned(), part };
            let one = Self::new(&format!("{}{suffix}", info.name()), source, schema);
            match info.is_exclusive() {
                true => one,
                false => Self { is_list: true, data_type: list_of(one.data_type.clone()), ..one },
            }
        };
        let mut columns = vec![column("", LinkPart::Target, Entity::schema())];
        // The links that lead to an entity of a symmetric relation are listed in its own row.
        if !info.is_symmetric() && !info.is_one_to_one() {
            columns.push(column(ORDER, LinkPart::Order, u32::schema()));
        }
        let payload = info.schema().filter(|schema| has_payload(schema));
        columns.extend(payload.map(|schema| column(PAYLOAD, LinkPart::Payload, schema)));
        Ok(columns)
    }

    /// The cell in the row of `entity`, or `None` if there is nothing to hold it.
    pub(super) fn cell(
        &self,
        world: &World,
        entity: Entity,
        orders: &mut Orders,
    ) -> Result<Option<Value>> {
        Ok(match &self.source {
            Source::Entity => Some(entity.into()),
            Source::Key => world.key(entity).map(Value::from),
            Source::Flag(component) => Some(world.has_id(entity, *component)?.into()),
            Source::Field { component, path, .. } => {
                let read = || world.get_stored_value(entity, *component, path);
                world.has_id(entity, *component)?.then(read).transpose()?
            }
            Source::Link { relation, part } => {
                let targets = world.targets_named(entity, relation)?;
                let parts =
                    targets.map(|target| part.of(world, relation, [entity, target], orders));
                let mut parts = parts.collect::<Result<Vec<_>>>()?;
                if self.is_list { Some(Value::List(parts)) } else { parts.pop() }
            }
            Source::ResourceFlag(resource) => Some(world.has_resource_named(resource)?.into()),
            Source::ResourceField { resource, path } => {
                let read = || world.get_resource_value(resource, path);
                world.has_resource_named(resource)?.then(read).transpose()?
            }
            Source::Given => None,
        })
    }

    /// The cell of a column that belongs to no entity.
    pub(crate) fn resource_cell(&self, world: &World) -> Result<Option<Value>> {
        self.cell(world, Entity::DANGLING, &mut Orders::new())
    }

    pub(crate) fn array(&self, cells: &[Option<&Value>]) -> Result<ArrayRef> {
        let build = if self.is_list { lists } else { array };
        let built = build(&self.schema, &self.data_type, cells);
        Ok(built.map_err(|error| error.in_column(&self.name))?)
    }
}

impl LinkPart {
    fn of(
        self,
        world: &World,
        relation: &str,
        [source, target]: [Entity; 2],
        orders: &mut Orders,
    ) -> Result<Value> {
        match self {
            Self::Target => Ok(target.into()),
            Self::Payload => Ok(world.get_relation_value(source, relation, target, "")?),
            Self::Order => {
                if !orders.contains_key(&[source, target]) {
                    let sources = world.sources_named(target, relation)?;
                    orders.extend(sources.map(|source| [source, target]).zip(0..));
                }
                Ok(orders[&[source, target]].into())
            }
        }
    }
}

/// Fails if two of the columns have one name.
pub(crate) fn arrow_schema<'c>(columns: impl IntoIterator<Item = &'c Column>) -> Result<SchemaRef> {
    let mut names = HashSet::new();
    let mut fields = Vec::new();
    for column in columns {
        if !names.insert(&column.name) {
            let help = "leave out one of the two types, or give it another name";
            let error = TableError::new("two columns would have this name", help);
            return Err(error.in_column(&column.name).into());
        }
        let is_nullable =
            !matches!(column.source, Source::Entity | Source::Flag(_) | Source::Given);
        fields.push(Field::new(&column.name, column.data_type.clone(), is_nullable));
    }
    Ok(Arc::new(arrow_schema::Schema::new(fields)))
}
