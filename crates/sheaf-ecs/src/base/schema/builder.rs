//! Describes a record at run time, for scripts, mods and tools.

use std::fmt;
use std::ops::RangeInclusive;
use std::sync::Arc;

use super::codec::{self, Outcome};
use super::graph::{self, FieldNode, Fields, Graph, Kind, Label, Node, NodeId, Ty};
use super::{Data, DataError, DataErrorKind, Schema, Value};
use crate::base::error::{AnyError, Result};

/// A record's schema in the making; see [`Schema::record`].
///
/// [`doc`](Self::doc) and [`alias`](Self::alias) apply to the latest field, or to the record before
/// it has any. Mistakes are reported by [`build`](Self::build).
///
/// ```
/// use sheaf_ecs::{Schema, Value};
///
/// let heat = Schema::record("Heat")
///     .field::<f32>("kelvin").default(293.0).range(0.0..=6000.0)
///     .field::<Vec<String>>("sources")
///     .build()?;
/// assert_eq!(heat.default_value()?.get("kelvin")?, &Value::F32(293.0));
/// # Ok::<(), sheaf_ecs::Error>(())
/// ```
#[derive(Clone)]
#[must_use]
pub struct RecordBuilder {
    record: Node,
    fields: Vec<PendingField>,
    error: Option<DataError>,
}

#[derive(Clone)]
struct PendingField {
    label: Label,
    schema: Schema,
    default: Option<Value>,
    range: Option<(Value, Value)>,
}

/// A [`Schema`], or a [`RecordBuilder`] that gives one.
pub trait IntoSchema: sealed::Sealed {
    #[doc(hidden)]
    fn into_schema(self) -> Result<Schema>;
}

impl RecordBuilder {
    pub(super) fn new(name: &str) -> Self {
        Self { record: Node::new(name, Kind::Any), fields: Vec::new(), error: None }
    }

    /// Adds a field of a Rust type.
    pub fn field<T: Data>(self, name: &str) -> Self {
        self.field_of(name, T::schema())
    }

    /// Adds a field of any type, such as another record built at run time.
    pub fn field_of(mut self, name: &str, schema: &Schema) -> Self {
        let label = Label::new(name, "", &[]);
        self.fields.push(PendingField {
            label,
            schema: schema.clone(),
            default: None,
            range: None,
        });
        self
    }

    /// Gives the latest field a default other than zero.
    pub fn default(self, value: impl Into<Value>) -> Self {
        self.on_field("default", |field| field.default = Some(value.into()))
    }

    /// Limits the numbers that the latest field can be set to.
    pub fn range(self, range: RangeInclusive<impl Into<Value>>) -> Self {
        let (min, max) = range.into_inner();
        self.on_field("range", |field| field.range = Some((min.into(), max.into())))
    }

    /// Describes the latest field, or the record.
    pub fn doc(mut self, text: &str) -> Self {
        let field = self.fields.last_mut().map(|field| &mut field.label.doc);
        *field.unwrap_or(&mut self.record.doc) = text.to_owned();
        self
    }

    /// Adds a name that the latest field, or the record, had before.
    pub fn alias(mut self, name: &str) -> Self {
        let field = self.fields.last_mut().map(|field| &mut field.label.aliases);
        field.unwrap_or(&mut self.record.aliases).push(name.to_owned());
        self
    }

    /// Sets the heading under which tools list the record.
    pub fn category(mut self, category: &str) -> Self {
        self.record.category = Some(category.to_owned());
        self
    }

    /// Sets the record's version, so that earlier ones refuse its data.
    pub fn version(mut self, version: u32) -> Self {
        self.record.version = version;
        self
    }

    /// Sets the function that upgrades a value from the version that it is given to the next.
    pub fn migrate<E: Into<AnyError>>(
        mut self,
        step: impl Fn(u32, &mut Value) -> Result<(), E> + Send + Sync + 'static,
    ) -> Self {
        self.record.migrate =
            Some(Arc::new(move |version, value| step(version, value).map_err(Into::into)));
        self
    }

    /// Fails if a name is used twice, or a default or a range does not fit its field.
    pub fn build(self) -> Result<Schema> {
        let name = self.record.name.clone();
        self.finish().map_err(|error| error.about(&name).into())
    }

    fn finish(self) -> Outcome<Schema> {
        self.error.map_or(Ok(()), Err)?;
        let mut nodes = vec![self.record];
        let mut fields = Fields::default();
        for pending in self.fields {
            let name = pending.label.name.clone();
            fields.list.push(pending.place(&mut nodes).map_err(|error| error.within(name))?);
        }
        nodes[0].kind = Kind::Record(fields);
        graph::validate(&nodes)?;
        Ok(Schema::new(nodes, NodeId::ROOT))
    }

    fn on_field(mut self, option: &str, change: impl FnOnce(&mut PendingField)) -> Self {
        if let Some(field) = self.fields.last_mut() {
            change(field);
        } else if self.error.is_none() {
            let problem = format!("`{option}` comes before any field");
            let error = DataError::new(DataErrorKind::BadSchema, problem);
            self.error = Some(error.with_help("call it after the `field` that it is for"));
        }
        self
    }
}

impl fmt::Debug for RecordBuilder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let fields: Vec<_> = self.fields.iter().map(|field| &field.label.name).collect();
        let mut builder = f.debug_struct("RecordBuilder");
        builder.field("name", &self.record.name).field("fields", &fields).finish_non_exhaustive()
    }
}

impl PendingField {
    /// Checks the field's options, and adds its type to `nodes`.
    fn place(self, nodes: &mut Vec<Node>) -> Outcome<FieldNode> {
        let ty = self.schema.ty();
        let mut field = FieldNode::plain(self.label, ty.id);
        if let Some((min, max)) = &self.range {
            let number = number_in(ty.graph, ty.id)?;
            let min = codec::conform(number, min)?;
            let max = codec::conform(number, max)?;
            if min.order(&max).is_gt() {
                let problem = format!("the range {min}..={max} is empty");
                return Err(DataError::new(DataErrorKind::BadSchema, problem));
            }
            field.min = Some(min);
            field.max = Some(max);
        }
        if let Some(value) = &self.default {
            field.default = Some(codec::checked_bytes(ty.field(&field), value)?);
        }
        field.node = ty.graph.copy_into(ty.id, nodes);
        Ok(field)
    }
}

/// The number type to which a range on a field of type `id` applies.
fn number_in(graph: &Graph, mut id: NodeId) -> Outcome<Ty<'_>> {
    let problem = format!("`{}` cannot have a range", graph[id].name);
    // Counted, because a schema from a file can be a list of itself.
    for _ in 0..graph.nodes.len() {
        match graph[id].kind {
            Kind::Scalar(scalar) if scalar.is_number() => return Ok(graph.ty(id)),
            Kind::Option(item) | Kind::List(item) | Kind::Array(item, _) => id = item,
            _ => break,
        }
    }
    Err(DataError::new(DataErrorKind::BadSchema, problem)
        .with_help("ranges are for numbers, and for options, arrays and lists of them"))
}

impl IntoSchema for RecordBuilder {
    fn into_schema(self) -> Result<Schema> {
        self.build()
    }
}

impl IntoSchema for Schema {
    fn into_schema(self) -> Result<Schema> {
        Ok(self)
    }
}

impl IntoSchema for &Schema {
    fn into_schema(self) -> Result<Schema> {
        Ok(self.clone())
    }
}

mod sealed {
    pub trait Sealed {}
    impl Sealed for super::RecordBuilder {}
    impl Sealed for super::Schema {}
    impl Sealed for &super::Schema {}
}
