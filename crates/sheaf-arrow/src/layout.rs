//! How a schema is spread over columns, which export and import must agree on.

use std::time::Duration;

use sheaf_ecs::schema::{Field, Scalar, Shape};
use sheaf_ecs::{Data, Entity, Schema};

pub(crate) const ENTITY: &str = "entity";
pub(crate) const KEY: &str = "key";
/// The ends of the names of a relation's other two columns.
pub(crate) const ORDER: &str = ".order";
pub(crate) const PAYLOAD: &str = ".value";
/// The member of an enum's struct that names the variant.
pub(crate) const VARIANT: &str = "variant";
/// The member that holds the contents of an option, if those can be null themselves.
pub(crate) const SOME: &str = "Some";
/// The text of [`Entity::DANGLING`].
pub(crate) const DANGLING: &str = "dangling";

/// A longer array is one column of lists.
const MOST_SPREAD_ELEMENTS: usize = 16;
/// A schema from a file can have exponentially many parts, or contain itself.
const MOST_SPREAD_PARTS: usize = 2048;
pub(crate) const MOST_SPREAD_DEPTH: usize = 16;

/// A part of a component or a resource that has a column.
#[derive(Clone, Debug)]
pub(crate) struct Leaf {
    pub(crate) name: String,
    /// The field path in the value.
    pub(crate) path: String,
    pub(crate) schema: Schema,
}

/// The columns of a component or a resource.
#[derive(Clone, Debug)]
pub(crate) struct Spread {
    pub(crate) leaves: Vec<Leaf>,
    /// Whether the leaves can all be null in a value, so that a flag must say who has one.
    pub(crate) needs_flag: bool,
}

impl Spread {
    pub(crate) fn of(name: &str, schema: &Schema) -> Self {
        let whole = Leaf { name: name.to_owned(), path: String::new(), schema: schema.clone() };
        let mut leaves = Vec::new();
        let mut budget = MOST_SPREAD_PARTS;
        spread(whole, 0, &mut budget, &mut leaves);
        let needs_flag = leaves.iter().all(|leaf| is_nullable(&leaf.schema));
        // The flag takes the bare name.
        if let [only] = &mut *leaves
            && needs_flag
            && only.name == name
        {
            only.name.push_str(".0");
        }
        Self { leaves, needs_flag }
    }
}

fn spread(part: Leaf, depth: usize, budget: &mut usize, leaves: &mut Vec<Leaf>) {
    let inner: Vec<_> = match part.schema.shape() {
        Shape::Record(fields) => {
            let leaf = |field: &Field<'_>| {
                let name = match only_field(&fields) {
                    Some(_) => part.name.clone(),
                    None => format!("{}.{}", part.name, field.name()),
                };
                Leaf { name, path: field_path(&part.path, field.name()), schema: field.schema() }
            };
            fields.iter().map(leaf).collect()
        }
        Shape::Array(item, len @ ..=MOST_SPREAD_ELEMENTS) => {
            let leaf = |index| Leaf {
                name: format!("{}[{index}]", part.name),
                path: format!("{}[{index}]", part.path),
                schema: item.clone(),
            };
            (0..len).map(leaf).collect()
        }
        _ => return leaves.push(part),
    };
    if depth == MOST_SPREAD_DEPTH || inner.len() > *budget {
        return leaves.push(part);
    }
    *budget -= inner.len();
    inner.into_iter().for_each(|leaf| spread(leaf, depth + 1, budget, leaves));
}

/// The path of a field of the record at `outer`. A run-time field can have any name.
pub(crate) fn field_path(outer: &str, field: &str) -> String {
    if field.is_empty() || field.contains(['.', '[', ']']) {
        return format!("{outer}[\"{}\"]", field.replace('\\', "\\\\").replace('"', "\\\""));
    }
    if outer.is_empty() { field.to_owned() } else { format!("{outer}.{field}") }
}

/// Whether the path `outer` leads to `inner` or to something that contains it.
pub(crate) fn covers(outer: &str, inner: &str) -> bool {
    let is_a_step = |rest: &str| rest.is_empty() || rest.starts_with(['.', '[']);
    outer.is_empty() || inner.strip_prefix(outer).is_some_and(is_a_step)
}

/// The type inside a struct or a variant of one unnamed field, which a table shows bare.
pub(crate) fn only_field(fields: &[Field<'_>]) -> Option<Schema> {
    match fields {
        [only] if only.name() == "0" => Some(only.schema()),
        _ => None,
    }
}

/// The type without the structs of one unnamed field around it.
pub(crate) fn bare(schema: &Schema) -> Schema {
    let inside = |outer: &Schema| only_field(&outer.fields());
    // No value nests deeper, but a schema can wrap itself for ever.
    let layers = std::iter::successors(Some(schema.clone()), inside).take(300);
    layers.last().expect("the first layer is the schema itself")
}

/// Whether null is one of the type's values.
pub(crate) fn is_nullable(schema: &Schema) -> bool {
    matches!(bare(schema).shape(), Shape::Option(_))
}

/// The scalar that a cell of this type holds, unless it is null.
pub(crate) fn scalar_in(schema: &Schema) -> Option<Scalar> {
    let scalar = |schema: &Schema| match bare(schema).shape() {
        Shape::Scalar(scalar) => Some(scalar),
        _ => None,
    };
    match bare(schema).shape() {
        Shape::Option(inner) => scalar(&inner),
        _ => scalar(schema),
    }
}

/// Whether a link of this type holds anything.
pub(crate) fn has_payload(schema: &Schema) -> bool {
    !matches!(schema.shape(), Shape::Record(fields) if fields.is_empty())
}

macro_rules! scalars {
    ($($name:ident $ty:ty),*) => {
        pub(crate) const SCALARS: &[Scalar] = &[$(Scalar::$name),*];

        /// The schema of a scalar, and that of an option of it.
        pub(crate) fn schemas_of(scalar: Scalar) -> (&'static Schema, &'static Schema) {
            match scalar {
                $(Scalar::$name => (<$ty>::schema(), <Option<$ty>>::schema()),)*
                _ => unreachable!("the crates are released together, and know the same scalars"),
            }
        }
    };
}

scalars! {
    Bool bool, U8 u8, U16 u16, U32 u32, U64 u64, U128 u128, I8 i8, I16 i16, I32 i32, I64 i64,
    I128 i128, F32 f32, F64 f64, Char char, String String, Entity Entity, Duration Duration
}
