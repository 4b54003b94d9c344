//! Samples two numeric fields of the entities, for the scatter plot.

use serde::Serialize;
use sheaf_ecs::{Entity, Value, World};

use crate::protocol::{Axis, Id, Result};

/// With more matches than this, an even sample is drawn.
const MAX_POINTS: usize = 4000;

#[derive(Serialize)]
pub(crate) struct Points {
    total: usize,
    points: Vec<(Id, f64, f64)>,
    /// The selection, which is drawn whether or not it is in the sample.
    selected: Vec<(Id, f64, f64)>,
}

pub(crate) fn sample(
    world: &World,
    axes: [Axis; 2],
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
    let stride = total.div_ceil(MAX_POINTS).max(1);
    let sample = chunks.iter().flat_map(|chunk| chunk.entities()).step_by(stride);
    let points = sample.filter_map(point).collect();
    Ok(Points { total, points, selected: selected.iter().filter_map(point).collect() })
}

fn number(value: &Value) -> Option<f64> {
    match value {
        Value::Option(inner) => number(inner.as_deref()?),
        Value::Duration(time) => Some(time.as_secs_f64()),
        other => other.as_f64().filter(|number| number.is_finite()),
    }
}
