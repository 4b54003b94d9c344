//! Samples two numeric fields of the entities, and a third for their colour, for the scatter plot.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use serde::Serialize;
use sheaf_ecs::schema::{Scalar, Shape};
use sheaf_ecs::{Entity, Schema, Value, World};

use crate::protocol::{Axis, Id, Result};

/// With more matches than this, a sample is drawn.
const MAX_POINTS: usize = 4000;
/// How many fields of one component the plot offers.
const MAX_AXES: usize = 64;
/// How many elements of one array it offers.
const MAX_ELEMENTS: usize = 16;
/// How deep it looks, since a type can contain itself.
const MAX_DEPTH: usize = 4;

#[derive(Serialize)]
pub(crate) struct Points {
    total: usize,
    points: Vec<(Id, f64, f64)>,
    /// The colouring field of each of the `points`, if there is such a field.
    shades: Vec<Option<Shade>>,
    /// The selection, which is drawn whether or not it is in the sample.
    selected: Vec<(Id, f64, f64)>,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Shade {
    Number(f64),
    Category(String),
}

pub(crate) fn sample(
    world: &World,
    axes: [Axis; 2],
    colour: Option<Axis>,
    query: &str,
    selected: &[Entity],
) -> Result<Points> {
    let [x, y] = &axes;
    let ids =
        [world.component_named(&x.component)?.id(), world.component_named(&y.component)?.id()];
    let read = |entity, axis: usize| {
        number(&world.get_stored_value(entity, ids[axis], &axes[axis].path).ok()?)
    };
    let point = |entity: &Entity| Some((Id(*entity), read(*entity, 0)?, read(*entity, 1)?));

    let chunks: Vec<_> = world.select(&world.parse_query(query)?.all(ids))?.into_chunks().collect();
    let total: usize = chunks.iter().map(|chunk| chunk.entities().len()).sum();
    let mut matches = chunks.iter().flat_map(|chunk| chunk.entities());
    let mut passed = 0;
    let sample = sampled_positions(total).map_while(|position| {
        let skipped = position - passed;
        passed = position + 1;
        matches.nth(skipped)
    });
    let points: Vec<_> = sample.filter_map(point).collect();
    let mut shades = Vec::new();
    if let Some(Axis { component, path }) = &colour {
        let id = world.component_named(component)?.id();
        let read = |entity| shade(&world.get_stored_value(entity, id, path).ok()?, component);
        shades.extend(points.iter().map(|(Id(entity), ..)| read(*entity)));
    }
    Ok(Points { total, points, shades, selected: selected.iter().filter_map(point).collect() })
}

/// One position from each of some equal runs. Its place in the run is random, so that the sample
/// cannot fall in step with a pattern in the order of spawning, and is the same in every frame.
fn sampled_positions(total: usize) -> impl Iterator<Item = usize> {
    let run = total.div_ceil(MAX_POINTS).max(1);
    let hasher = BuildHasherDefault::<DefaultHasher>::new();
    (0..total).step_by(run).map(move |start| start + hasher.hash_one(start) as usize % run)
}

fn number(value: &Value) -> Option<f64> {
    match value {
        Value::Option(inner) => number(inner.as_deref()?),
        Value::Duration(time) => Some(time.as_secs_f64()),
        other => other.as_f64().filter(|number| number.is_finite()),
    }
}

fn shade(value: &Value, component: &str) -> Option<Shade> {
    match value {
        Value::Option(inner) => shade(inner.as_deref()?, component),
        Value::Bool(flag) => Some(Shade::Category(flag.to_string())),
        Value::Variant(name, _) => Some(Shade::Category(name.to_string())),
        Value::Record(_) => Some(Shade::Category(component.to_owned())),
        other => number(other).map(Shade::Number),
    }
}

/// The fields of one component that the plot can show.
#[derive(Default, Serialize)]
pub(crate) struct Axes {
    #[serde(rename = "axes")]
    paths: Vec<String>,
    /// Those that can only give a colour: flags, enums, and the component itself if it is a tag.
    categories: Vec<String>,
    /// Whether a limit has left some out.
    more: bool,
}

impl Axes {
    pub(crate) fn find(&mut self, schema: &Schema, path: String, depth: usize) {
        if depth > MAX_DEPTH || self.paths.len() + self.categories.len() == MAX_AXES {
            self.more = true;
            return;
        }
        match schema.shape() {
            Shape::Scalar(scalar) if scalar.is_number() || scalar == Scalar::Duration => {
                self.paths.push(path);
            }
            Shape::Scalar(Scalar::Bool) | Shape::Enum(_) => self.categories.push(path),
            Shape::Record(fields) if fields.is_empty() && depth == 0 => self.categories.push(path),
            Shape::Option(inner) => self.find(&inner, path, depth + 1),
            Shape::Array(item, length) => {
                self.more |= length > MAX_ELEMENTS;
                for at in 0..length.min(MAX_ELEMENTS) {
                    self.find(&item, format!("{path}[{at}]"), depth + 1);
                }
            }
            Shape::Record(fields) => {
                let dot = if path.is_empty() { "" } else { "." };
                for field in fields {
                    self.find(&field.schema(), format!("{path}{dot}{}", field.name()), depth + 1);
                }
            }
            _ => {}
        }
    }
}
